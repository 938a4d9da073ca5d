//! Convolution layers, pooling and resampling.

use ndweave::signal::{Conv2d, Pool, center, downsample, upsample};
use ndweave::{Element, Integer, NdArray};

use super::{Call, Source};

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    let functions = calls! { |s|
        center => center(s.array(), s.shape());
        upsample => upsample(s.array(), s.shape());
        downsample => downsample(s.array(), s.shape());
    };
    let methods: [(&str, Call<I>); _] = [
        ("Conv2d::apply", |s| {
            let (images, weights) = (at_least(3, s.array()), at_least(4, s.array()));
            Ok(vec![layer(s).apply(images, weights)?])
        }),
        ("Pool::max", |s| {
            let images = s.array();
            Ok(vec![pool(s).max(images)?])
        }),
        ("Pool::sum", |s| {
            let images = s.array();
            Ok(vec![pool(s).sum(images)?])
        }),
        ("Pool::mean", |s| {
            let images = s.array();
            Ok(vec![pool(s).mean(images)?])
        }),
    ];
    [functions, methods.into()].concat()
}

/// Adds leading axes, as a fuzzer's arrays seldom have enough.
fn at_least(rank: usize, array: NdArray) -> NdArray {
    (array.ndim()..rank).fold(array, |array, _| array.expand_dims(0).unwrap())
}

/// `default`, or a word and then the stride, the padding, the dilation and the groups.
fn layer<I: Integer + Element>(s: &mut dyn Source<I>) -> Conv2d {
    if s.is("default") {
        return Conv2d::new();
    }
    Conv2d::new().stride(s.shape()).padding(s.shape()).dilation(s.shape()).groups(s.count())
}

/// The window's sides and whether it may be `partial`. Then `default`, or a word and then the
/// stride and the padding.
fn pool<I: Integer + Element>(s: &mut dyn Source<I>) -> Pool {
    let pool = Pool::new([s.count(), s.count()]).keep_partial(s.is("partial"));
    if s.is("default") { pool } else { pool.stride(s.shape()).padding(s.shape()) }
}
