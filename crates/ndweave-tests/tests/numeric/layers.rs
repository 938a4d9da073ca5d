//! `Conv2d`, `Pool` and resampling against naive loops.

use fastrand::Rng;
use ndweave::DType::*;
use ndweave::runtime::{self, profile};
use ndweave::signal::{Conv2d, Pool, center, downsample, upsample};
use ndweave::{self as nd, DType, ErrorKind, NdArray, Result, array, s};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{C, DTYPES, Naive, Value, epsilon, indices, is_exact};
use ndweave_tests::turn::{for_each_seed, turn};

/// The sizes and options of a convolution layer.
#[derive(Clone, Copy, Debug)]
struct Layer {
    batch: usize,
    groups: usize,
    /// In each group.
    channels: usize,
    /// In each group.
    filters: usize,
    image: [usize; 2],
    window: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
    dilation: [usize; 2],
}

impl Layer {
    /// A layer of at most `most` products, with sizes on both sides of those of tiles and blocks.
    fn random(rng: &mut Rng, most: usize) -> Layer {
        loop {
            let mut pair = |choices: &[usize]| match rng.bool() {
                true => [pick(rng, choices); 2],
                false => [pick(rng, choices), pick(rng, choices)],
            };
            let layer = Layer {
                image: pair(&[1, 2, 3, 5, 7, 8, 14, 23, 40, 70, 300, 1100]),
                window: pair(&[1, 1, 2, 3, 3, 3, 5, 14, 170]),
                stride: pair(&[1, 1, 1, 1, 2, 2, 3, 4]),
                padding: pair(&[0, 0, 1, 1, 1, 2, 7]),
                dilation: pair(&[1, 1, 1, 1, 2, 3, 6]),
                batch: pick(rng, &[1, 1, 2, 3, 50]),
                groups: pick(rng, &[1, 1, 2, 5]),
                channels: pick(rng, &[1, 1, 2, 3, 19, 170]),
                filters: pick(rng, &[1, 1, 3, 4, 6, 17, 40, 261]),
            };
            let [images, weights] = layer.shapes().map(|shape| shape.iter().product::<usize>());
            if let [Some(rows), Some(columns)] = [0, 1].map(|axis| layer.outputs(axis))
                && (layer.batch * rows * columns * weights).max(images * 20) <= most
            {
                return layer;
            }
        }
    }

    fn outputs(&self, axis: usize) -> Option<usize> {
        let reach = self.dilation[axis] as u128 * (self.window[axis] as u128 - 1);
        let room =
            (self.image[axis] as u128 + 2 * self.padding[axis] as u128).checked_sub(reach + 1)?;
        (room.checked_div(self.stride[axis] as u128)? + 1).try_into().ok()
    }

    /// Those of the images and the weights.
    fn shapes(&self) -> [[usize; 4]; 2] {
        let Layer { batch, groups, channels, filters, image, window, .. } = *self;
        [
            [batch, groups * channels, image[0], image[1]],
            [groups * filters, channels, window[0], window[1]],
        ]
    }

    fn apply(&self, x: &NdArray, w: &NdArray) -> Result<NdArray> {
        let conv = Conv2d::new().stride(self.stride).padding(self.padding);
        conv.dilation(self.dilation).groups(self.groups).apply(x, w)
    }

    /// Folds, for each output, the samples and weights that meet there. Padding is left out.
    fn fold<T: Copy>(
        &self,
        x: &Naive,
        w: &Naive,
        zero: T,
        add: impl Fn(T, Value, Value) -> T,
    ) -> Vec<T> {
        let Layer { batch, groups, channels, filters, image, window, .. } = *self;
        let place = |axis: usize, output: usize, tap: usize| {
            let padded = output * self.stride[axis] + tap * self.dilation[axis];
            padded.checked_sub(self.padding[axis]).filter(|&at| at < image[axis])
        };
        let [rows, columns] = [0, 1].map(|axis| self.outputs(axis).unwrap());
        let output = |at: Vec<usize>| {
            let mut sum = zero;
            for (i, j) in (0..window[0]).flat_map(|i| (0..window[1]).map(move |j| (i, j))) {
                let (Some(row), Some(column)) = (place(0, at[3], i), place(1, at[4], j)) else {
                    continue;
                };
                for c in 0..channels {
                    let plane = (at[0] * groups + at[1]) * channels + c;
                    let slice = (at[1] * filters + at[2]) * channels + c;
                    let sample = x.values[(plane * image[0] + row) * image[1] + column];
                    sum = add(sum, sample, w.values[(slice * window[0] + i) * window[1] + j]);
                }
            }
            sum
        };
        indices(&[batch, groups, filters, rows, columns]).map(output).collect()
    }

    /// Panics unless `found` is this layer's result, but for rounding.
    fn check(&self, x: &Naive, w: &Naive, found: &NdArray) {
        let (found, dtype) = (Naive::of(found), x.dtype);
        let [rows, columns] = [0, 1].map(|axis| self.outputs(axis).unwrap());
        assert_eq!(
            found.shape,
            [self.batch, self.groups * self.filters, rows, columns],
            "{self:?}"
        );
        assert_eq!(found.dtype, dtype);
        if is_exact(dtype) {
            let sums =
                self.fold(x, w, 0i128, |sum, a, b| sum.wrapping_add(int(a).wrapping_mul(int(b))));
            let low_bits = sums.into_iter().map(|sum| Value::Int(sum as i64 as i128).cast(dtype));
            assert!(low_bits.zip(found.values).all(|(a, b)| a.is(b)), "{dtype} {self:?}");
            return;
        }
        let sums = self.fold(x, w, (C::ZERO, 0.0), |(sum, size), a, b| {
            let (a, b) = (a.complex(), b.complex());
            let product = if a.im == 0.0 && b.im == 0.0 { (a.re * b.re).into() } else { a * b };
            (sum + product, size + a.l1_norm() * b.l1_norm())
        });
        // Each sum, ours and the naive one, rounds once for each tap. A half float rounds once more.
        let taps = (self.channels * self.window[0] * self.window[1]) as f64;
        let drift = (taps + 2.0) * epsilon(dtype).min(epsilon(F32));
        for (at, ((sum, size), found)) in sums.into_iter().zip(found.values).enumerate() {
            let bound =
                drift * size + epsilon(dtype) * sum.norm().max(ndweave_tests::model::tiny(dtype));
            let near = size.is_finite() && (found.complex() - sum).norm() <= bound;
            assert!(
                near || found.is(Value::Float(sum)),
                "{dtype} {self:?}: [{at}] is {found:?}, not {sum}"
            );
        }
    }
}

fn int(value: Value) -> i128 {
    let Value::Int(x) = value else { panic!("{value:?} is not an integer") };
    x
}

/// Finite floats, or integers some of which are extreme.
fn samples(rng: &mut Rng, shape: &[usize], dtype: DType) -> Naive {
    random::values(rng, shape, dtype, if is_exact(dtype) { 10 } else { u32::MAX })
}

#[test]
fn conv2d_agrees_with_a_naive_loop() {
    for_each_seed(500, |_, rng| {
        let layer = Layer::random(rng, 400_000);
        let dtype = if rng.bool() { pick(rng, &[F32, F64]) } else { pick(rng, &DTYPES) };
        let [x, w] = layer.shapes().map(|shape| samples(rng, &shape, dtype));
        runtime::set_num_threads(rng.usize(1..5)).unwrap();
        let found = layer.apply(&random::layout(rng, &x), &random::layout(rng, &w));
        layer.check(&x, &w, &found.unwrap());
    });
}

#[test]
fn conv2d_keeps_nan_and_infinity_to_their_windows() {
    for_each_seed(100, |_, rng| {
        let (layer, dtype) = (Layer::random(rng, 200_000), pick(rng, &[F16, F32, F64]));
        let [mut x, w] = layer.shapes().map(|shape| samples(rng, &shape, dtype));
        for odd in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            let at = rng.usize(..x.values.len());
            x.values[at] = Value::real(odd);
        }
        layer.check(&x, &w, &layer.apply(&x.array(), &w.array()).unwrap());
    });
}

#[test]
fn conv2d_has_the_same_bits_for_any_threads_layout_and_batch() {
    for_each_seed(40, |_, rng| {
        let layer = Layer::random(rng, 3_000_000);
        let [x, w] = layer.shapes().map(|shape| samples(rng, &shape, F32));
        runtime::set_num_threads(1).unwrap();
        let alone = layer.apply(&x.array(), &w.array()).unwrap();
        for threads in [2, 7] {
            runtime::set_num_threads(threads).unwrap();
            let (x, w) = (random::layout(rng, &x), random::layout(rng, &w));
            assert!(layer.apply(&x, &w).unwrap() == alone, "{layer:?}");
            assert!(layer.apply(&x.row(-1).unwrap(), &w).unwrap() == alone.row(-1).unwrap());
        }
    });
}

#[test]
fn conv2d_with_extreme_options_is_right_or_refused() {
    for_each_seed(3000, |_, rng| {
        let mut pair = || {
            let extremes = [1 << 31, 1 << 40, 1 << 57, 1 << 58, 1 << 62, 1 << 63, !1, !0];
            [0, 1].map(|_| if rng.u8(..3) == 0 { pick(rng, &extremes) } else { rng.usize(..4) })
        };
        let (stride, padding, dilation) = (pair(), pair(), pair());
        let layer = Layer { stride, padding, dilation, ..Layer::random(rng, 2000) };
        // A result is small enough to check, or too large for any machine.
        let outputs = [0, 1].map(|axis| layer.outputs(axis).filter(|_| dilation[axis] > 0));
        let size = outputs[0].zip(outputs[1]).map(|(rows, columns)| rows.saturating_mul(columns));
        if size.is_some_and(|size| (10_000..1 << 50).contains(&size)) {
            return;
        }
        let [x, w] = layer.shapes().map(|shape| samples(rng, &shape, I32));
        match layer.apply(&random::layout(rng, &x), &w.array()) {
            Ok(found) => layer.check(&x, &w, &found),
            Err(error) => {
                let too_large = padding.iter().any(|&padding| padding >= 1 << 58);
                assert!(too_large || size.is_none_or(|size| size >= 1 << 50), "{layer:?}: {error}");
                assert!(error.to_string().starts_with("Conv2d::apply: "), "{error}");
            }
        }
    });
}

#[test]
fn conv2d_sums_half_floats_in_f32() -> Result<()> {
    let _turn = turn();
    for dtype in [F16, BF16] {
        let ones = nd::ones([1, 4096, 1, 1], dtype)?;
        assert_eq!(Conv2d::new().apply(&ones, &ones)?.item::<f32>()?, 4096.0);
    }
    Ok(())
}

#[test]
fn conv2d_of_nothing_is_zeros() -> Result<()> {
    let _turn = turn();
    let layer = Conv2d::new().padding(1);
    let conv = |x: [usize; 4], w: [usize; 4]| layer.apply(nd::ones(x, F32)?, nd::ones(w, F32)?);
    assert_eq!(conv([2, 0, 3, 3], [4, 0, 3, 3])?, nd::zeros([2, 4, 3, 3], F32)?);
    assert_eq!(conv([2, 1, 0, 3], [4, 1, 1, 3])?, nd::zeros([2, 4, 2, 3], F32)?);
    assert_eq!(conv([2, 1, 3, 3], [0, 1, 3, 3])?.shape(), [2, 0, 3, 3]);
    assert_eq!(conv([0, 1, 1 << 40, 3], [4, 1, 3, 3])?.shape(), [0, 4, 1 << 40, 3]);
    Ok(())
}

/// The entries that each window holds along an axis of `len`, found by stepping along it.
fn windows(len: usize, [window, stride, padding]: [usize; 3], partial: bool) -> Vec<Vec<usize>> {
    let [len, window, stride, padding] = [len, window, stride, padding].map(|n| n as i128);
    let (mut all, mut start) = (Vec::new(), -padding);
    while start < len && (partial || start + window <= len + padding) {
        all.push((start.max(0) as usize..(start + window).min(len) as usize).collect());
        if start + window >= len + padding {
            break;
        }
        start += stride;
    }
    all
}

/// The maximum, the sum and the mean of each box, given the windows along every axis.
fn pooled(x: &Naive, windows: &[Vec<Vec<usize>>]) -> [Vec<f64>; 3] {
    let shape: Vec<usize> = windows.iter().map(Vec::len).collect();
    let mut results = [const { Vec::new() }; 3];
    for index in indices(&shape) {
        let held: Vec<_> = index.iter().zip(windows).map(|(&i, axis)| axis[i].clone()).collect();
        let values: Vec<f64> =
            random::take(x, &held).values.iter().map(|v| v.complex().re).collect();
        let sum: f64 = values.iter().sum();
        results[0].push(values.iter().copied().fold(f64::NEG_INFINITY, f64::max));
        results[1].push(sum);
        results[2].push(sum / values.len() as f64);
    }
    results
}

/// Whole numbers, whose sums are exact in any order, in a dtype that divides as `f64` does.
fn whole_numbers(rng: &mut Rng, shape: &[usize]) -> Naive {
    let dtype = pick(rng, &[I8, I32, F64, F64]);
    Naive::from_fn(shape, dtype, |_| Value::Int(rng.i128(-100..20)))
}

#[test]
fn pooling_agrees_with_a_naive_loop() {
    for_each_seed(600, |_, rng| {
        let shape = [rng.usize(1..4), pick(rng, &[1, 2, 5, 9, 24]), pick(rng, &[1, 3, 8, 21, 70])];
        let sizes = [1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 9, 16, 17, 20, 1 << 40, 1 << 63, !0];
        let axes = [0, 1].map(|_| {
            let window = pick(rng, &sizes);
            let stride = if rng.bool() { rng.usize(1..4) } else { pick(rng, &sizes) };
            [window, stride, pick(rng, &[0, 0, 1, 2, !0]).min(window / 2)]
        });
        let [window, stride, padding] = [0, 1, 2].map(|option| axes.map(|axis| axis[option]));
        let (x, partial) = (whole_numbers(rng, &shape), rng.bool());
        let pool = Pool::new(window).stride(stride).padding(padding).keep_partial(partial);
        let all = [[1, 1, 0], axes[0], axes[1]];
        let held: Vec<_> = (0..3).map(|k| windows(shape[k], all[k], partial)).collect();

        runtime::set_num_threads(rng.usize(1..4)).unwrap();
        let images = random::layout(rng, &x);
        let found = [pool.max(&images), pool.sum(&images), pool.mean(&images)];
        for (found, wanted) in found.into_iter().zip(pooled(&x, &held)) {
            if wanted.is_empty() {
                assert_eq!(found.unwrap_err().kind(), ErrorKind::Shape, "{pool:?} {shape:?}");
                continue;
            }
            let found = found.unwrap();
            assert_eq!(*found.shape(), held.iter().map(Vec::len).collect::<Vec<_>>(), "{pool:?}");
            assert_eq!(found.to_vec::<f64>().unwrap(), wanted, "{pool:?} {shape:?}");
        }
    });
}

#[test]
fn downsampling_agrees_with_a_naive_loop_and_undoes_upsampling() {
    for_each_seed(200, |_, rng| {
        let shape = random::shape(rng, 1500);
        let x = whole_numbers(rng, &shape);
        let kept = rng.usize(..=shape.len()).max(shape.len().saturating_sub(3));
        let factor = |axis| if axis < kept { 1 } else { pick(rng, &[1, 2, 2, 3, 9]) };
        let factors: Vec<usize> = (0..shape.len()).map(factor).collect();
        let blocks = |(&len, &factor): (&usize, &usize)| windows(len, [factor, factor, 0], false);
        let [.., means] = pooled(&x, &shape.iter().zip(&factors).map(blocks).collect::<Vec<_>>());

        let (a, factors) = (random::layout(rng, &x), &factors[kept..]);
        assert_eq!(downsample(&a, factors).unwrap().to_vec::<f64>().unwrap(), means);
        assert!(downsample(upsample(&a, factors).unwrap(), factors).unwrap() == a);
    });
}

#[test]
fn pooling_fuses_with_what_comes_before_and_after() -> Result<()> {
    let _turn = turn();
    let x = nd::arange(0, 1 << 16, 1, F32)?.reshape([4, 128, 128])?;
    let (total, counts) = profile(|| Pool::new(2).max((&x - 65_530.0).relu())?.sum(..));
    assert_eq!(total?.item::<f32>()?, 1.0 + 3.0 + 5.0);
    assert_eq!((counts.kernels(), counts.bytes_allocated()), (1, 4));
    Ok(())
}

#[test]
fn half_floats_are_pooled_in_f32() -> Result<()> {
    let _turn = turn();
    let large = nd::full([4, 4], 60_000, F16)?;
    assert_eq!(Pool::new(3).stride(1).padding(1).mean(&large)?, large);
    assert_eq!(Pool::new([1, 3]).sum(array![[2048, 1, 1, 0, 0, 0]].cast(F16))?, array![[2050, 0]]);
    Ok(())
}

#[test]
fn enormous_arrays_are_refused_or_cost_nothing() -> Result<()> {
    let _turn = turn();
    let x = nd::scalar(1.0f32).broadcast_to([1, 1 << 25, 1 << 25])?;
    let refused = [
        Conv2d::new().apply(&x, array![[[[1.0f32]]]]),
        Conv2d::new().apply(&x, x.expand_dims(0)?),
        Pool::new(3).stride(1).padding(1).max(&x),
        Pool::new(1 << 20).stride(1).padding(1 << 19).mean(&x),
        Pool::new(2).sum(&x),
        upsample(&x, [2, 2]),
    ];
    for result in refused {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    let sparse = Conv2d::new().stride(1 << 24).apply(&x, array![[[[1.0f32, 2.0]]]])?;
    assert_eq!(sparse, array![[[3, 3], [3, 3]]]);
    assert_eq!(Pool::new(2).max(&x)?.slice(s![0, -1, -2..])?, array![1, 1]);
    assert_eq!(center(&x, [1, 2])?, array![[[1, 1]]]);
    Ok(())
}

#[test]
fn nd4j_examples() -> Result<()> {
    let _turn = turn();
    assert_eq!(downsample(array![1, 2, 3, 4, 5], 2)?, array![1.5, 3.5]);
    assert_eq!(upsample(array![1, 2], 2)?, array![1, 1, 2, 2]);
    assert_eq!(center(array![0, 1, 2, 3, 4, 5], 3)?, array![1, 2, 3]);

    let image = array![[-1, -2, -3], [-4, -5, -6], [-7, -8, -9]];
    let (whole, partial) = (Pool::new([2, 2]), Pool::new([2, 2]).keep_partial(true));
    assert_eq!(whole.max(&image)?, array![[-1]]);
    assert_eq!(partial.max(&image)?, array![[-1, -3], [-7, -9]]);
    assert_eq!(partial.sum(&image)?, array![[-12, -9], [-15, -9]]);
    assert_eq!(partial.mean(&image)?, array![[-3.0, -4.5], [-7.5, -9.0]]);
    Ok(())
}

#[test]
fn errors_name_the_value_and_the_rule() -> Result<()> {
    let _turn = turn();
    let (x, w) = (nd::ones([4, 5, 6], F32)?, nd::ones([3, 4, 3, 3], F32)?);
    let conv = Conv2d::new;
    let cases = [
        (conv().apply(x.row(0)?, &w), "Conv2d::apply: the images have shape (5,6), but must be"),
        (conv().apply(&x, &x), "Conv2d::apply: the weights have shape (4,5,6), but must be"),
        (
            conv().groups(2).apply(&x, &w),
            "Conv2d::apply: images of shape (4,5,6) have 4 channels, but",
        ),
        (
            conv().groups(2).apply(&x, w.slice(s![.., ..2])?),
            "Conv2d::apply: weights of shape (3,2,3,3) have 3",
        ),
        (conv().groups(0).apply(&x, &w), "Conv2d::apply: the number of groups cannot be 0"),
        (
            conv().stride([1, 0]).apply(&x, &w),
            "Conv2d::apply: the stride is (1,0), but must be at least 1",
        ),
        (
            conv().padding([1; 3]).apply(&x, &w),
            "Conv2d::apply: the padding is (1,1,1), but must be 1 or 2",
        ),
        (
            conv().dilation(3).apply(&x, &w),
            "Conv2d::apply: filters of 3 rows with a dilation of 3 don't",
        ),
        (Pool::new(2).max(array![1, 2]), "Pool::max: shape (2) needs at least 2 axes"),
        (Pool::new([2, 7]).sum(&x), "Pool::sum: a window of 7 columns doesn't fit shape (4,5,6)"),
        (Pool::new(3).padding(2).mean(&x), "Pool::mean: a padding of 2 is more than half a window"),
        (center(&x, 7), "center: a block of (7) doesn't fit shape (4,5,6)"),
        (upsample(&x, [1; 4]), "upsample: (1,1,1,1) has more numbers than shape (4,5,6) has axes"),
        (downsample(&x, [2, 0]), "downsample: the factors are (2,0), but must be at least 1"),
    ];
    for (result, start) in cases {
        let message = result.unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
    Ok(())
}
