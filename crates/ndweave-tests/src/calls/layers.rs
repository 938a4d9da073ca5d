//! Convolution layers, pooling and resampling.

use ndweave::signal::{Conv, Interpolation, Pool, center, downsample, resize, upsample};
use ndweave::{Element, Integer, NdArray, Result};

use super::{Call, Source};

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    let functions = calls! { |s|
        center => center(s.array(), s.shape());
        resize => resize(s.array(), s.shape(), if s.is("nearest") { Interpolation::Nearest } else { Interpolation::Linear });
        upsample => upsample(s.array(), s.shape());
        downsample => downsample(s.array(), s.shape());
    };
    let methods: [(&str, Call<I>); _] = [
        ("Conv1d::apply", apply::<1, I>),
        ("Conv1d::transposed", transposed::<1, I>),
        ("Conv2d::apply", apply::<2, I>),
        ("Conv2d::transposed", transposed::<2, I>),
        ("Conv3d::apply", apply::<3, I>),
        ("Conv3d::transposed", transposed::<3, I>),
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

fn apply<const N: usize, I: Integer + Element>(s: &mut dyn Source<I>) -> Result<Vec<NdArray>> {
    let (images, weights) = (at_least(N + 1, s.array()), at_least(N + 2, s.array()));
    Ok(vec![layer::<N, I>(s).apply(images, weights)?])
}

/// The output padding comes before the other options.
fn transposed<const N: usize, I: Integer + Element>(s: &mut dyn Source<I>) -> Result<Vec<NdArray>> {
    let (images, weights) = (at_least(N + 1, s.array()), at_least(N + 2, s.array()));
    let extra = if s.is("exact") { 0.into() } else { s.shape() };
    Ok(vec![layer::<N, I>(s).output_padding(extra).transposed(images, weights)?])
}

/// Adds leading axes, as a fuzzer's arrays seldom have enough.
fn at_least(rank: usize, array: NdArray) -> NdArray {
    (array.ndim()..rank).fold(array, |array, _| array.expand_dims(0).unwrap())
}

/// `default`, or a word and then the stride, the padding, the dilation and the groups.
fn layer<const N: usize, I: Integer + Element>(s: &mut dyn Source<I>) -> Conv<N> {
    if s.is("default") {
        return Conv::new();
    }
    Conv::new().stride(s.shape()).padding(s.shape()).dilation(s.shape()).groups(s.count())
}

/// The window's sides and whether it may be `partial`. Then `default`, or a word and then the
/// stride and the padding.
fn pool<I: Integer + Element>(s: &mut dyn Source<I>) -> Pool {
    let window = s.shape();
    let pool = Pool::new(&window).spatial_axes(window.rank()).keep_partial(s.is("partial"));
    if s.is("default") { pool } else { pool.stride(s.shape()).padding(s.shape()) }
}
