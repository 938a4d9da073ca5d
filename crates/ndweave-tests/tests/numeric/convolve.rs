//! Convolution against its definition, at sizes that take the direct way and the way by FFT.

use std::cell::Cell;

use fastrand::Rng;
use ndweave::DType::{self, *};
use ndweave::signal::{Mode, convolve, convolve_axes, correlate, correlate_axes};
use ndweave::{self as nd, ErrorKind, NdArray, Result, array, runtime};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{DTYPES, Naive, Value, epsilon, indices, is_complex, is_exact};
use ndweave_tests::turn::{for_each_seed, turn};

use crate::fft::pairwise;

const MODES: [Mode; 3] = [Mode::Full, Mode::Same, Mode::Valid];

/// The shapes of a signal and a kernel, and the axes to convolve.
type Shapes = (&'static [usize], &'static [usize], &'static [usize]);

/// Up to `most` elements of the convolution, each with its index, by adding up its terms.
fn by_definition(
    [a, kernel]: [&Naive; 2],
    mode: Mode,
    axes: &[usize],
    most: usize,
    rng: &mut Rng,
) -> (Vec<usize>, Vec<(Vec<usize>, Value)>) {
    let (starts, shape): (Vec<usize>, Vec<usize>) = (0..a.shape.len())
        .map(|axis| match (a.shape[axis], kernel.shape[axis], mode) {
            (n, k, _) if !axes.contains(&axis) => (0, n.max(k)),
            (n, k, Mode::Full) => (0, n + k - 1),
            (n, k, Mode::Same) => ((k - 1) / 2, n),
            (n, k, _) => (n.min(k) - 1, n.abs_diff(k) + 1),
        })
        .unzip();
    let lengths = |axis| if axes.contains(&axis) { kernel.shape[axis] } else { 1 };
    let taps: Vec<_> = indices(&(0..shape.len()).map(lengths).collect::<Vec<_>>()).collect();
    let sum = |index: &[usize]| {
        let (mut exact, mut inexact) = (0i64, Vec::new());
        let (mut from, mut tap_index) = (index.to_vec(), index.to_vec());
        for tap in &taps {
            for &axis in axes {
                from[axis] = (starts[axis] + index[axis]).wrapping_sub(tap[axis]);
                tap_index[axis] = tap[axis];
            }
            if axes.iter().all(|&axis| from[axis] < a.shape[axis]) {
                match (a.at(&from), kernel.at(&tap_index)) {
                    (Value::Int(x), Value::Int(y)) => {
                        exact = exact.wrapping_add(x.wrapping_mul(y) as i64)
                    }
                    (x, y) => inexact.push(x.complex() * y.complex()),
                }
            }
        }
        if is_exact(a.dtype) { Value::Int(exact.into()) } else { Value::Float(pairwise(&inexact)) }
            .cast(a.dtype)
    };
    let mut chosen: Vec<_> = indices(&shape).collect();
    let ends = [chosen[0].clone(), chosen[chosen.len() - 1].clone()];
    rng.shuffle(&mut chosen);
    let chosen = chosen.into_iter().take(most / taps.len()).chain(ends);
    (shape, chosen.map(|index| (index.clone(), sum(&index))).collect())
}

/// Checks one case, in any layout and at two thread counts. Returns how many kernels it ran.
fn check(seed: u64, rng: &mut Rng, shapes: Shapes, dtype: DType, rarity: u32) -> usize {
    let (mut pair, axes) = ([shapes.0, shapes.1], shapes.2);
    if rng.u8(..4) == 0 {
        pair.reverse();
    }
    let fits = |[x, y]: [&[usize]; 2]| axes.iter().all(|&axis| x[axis] >= y[axis]);
    let mode = pick(rng, &MODES[..if fits(pair) || fits([pair[1], pair[0]]) { 3 } else { 2 }]);
    let [a, kernel] = pair.map(|shape| random::values(rng, shape, dtype, rarity));
    // The sums of values near the top of the range overflow or not, by their order.
    let [a, kernel] = [a, kernel].map(|mut naive| {
        let huge = |x: &&mut Value| !is_exact(dtype) && (1e4..1e39).contains(&x.complex().norm());
        naive.values.iter_mut().filter(huge).for_each(|x| *x = Value::real(1.0));
        naive
    });
    let what = format!("seed {seed}: {dtype} {pair:?} {mode:?}");

    runtime::set_num_threads(1).unwrap();
    let (x, y) = (a.array(), kernel.array());
    let (found, work) = runtime::profile(|| convolve_axes(&x, &y, mode, axes).unwrap());
    let found = Naive::of(&found);
    runtime::set_num_threads(pick(rng, &[2, 5])).unwrap();
    let (x, y) = (random::layout(rng, &a), random::layout(rng, &kernel).flip(axes).unwrap().conj());
    found.assert_is(&correlate_axes(x, y, mode, axes).unwrap(), &what);

    let (shape, wanted) = by_definition([&a, &kernel], mode, axes, 400_000, rng);
    assert_eq!((&found.shape, found.dtype), (&shape, dtype), "{what}");
    // A sum of `terms` products of values below 4 is a random walk, and so is its error.
    let terms: usize = axes.iter().map(|&axis| pair[0][axis].min(pair[1][axis])).product();
    for (index, wanted) in wanted {
        let found = found.at(&index);
        let (x, y) = (found.complex(), wanted.complex());
        let bound = epsilon(dtype) * 16.0 * (terms as f64).sqrt() * (4.0 + (terms as f64).log2());
        let agrees = match is_exact(dtype) {
            true => found.is(wanted),
            false => (x - y).norm() <= bound || !(x.is_finite() || y.is_finite()),
        };
        assert!(agrees, "{what}: {index:?} is {found:?}, not {wanted:?}");
    }
    work.kernels()
}

/// Several tiles, rows along every axis, batches of kernels, and more taps than one chunk has.
const DIRECT: [Shapes; 14] = [
    (&[20_011], &[7], &[0]),
    (&[70], &[33], &[0]),
    (&[300], &[290], &[0]),
    (&[37, 1100], &[5, 5], &[0, 1]),
    (&[300, 21], &[40, 1], &[0, 1]),
    (&[3000, 3], &[4, 2], &[0, 1]),
    (&[20, 19], &[18, 17], &[0, 1]),
    (&[30, 2], &[3, 25], &[0, 1]),
    (&[9, 20, 33], &[3, 2, 4], &[0, 1, 2]),
    (&[200, 5, 6], &[1, 3, 3], &[1, 2]),
    (&[40, 50, 3], &[3, 3, 3], &[0, 1]),
    (&[60, 40], &[60, 4], &[1]),
    (&[1, 3, 500], &[4, 1, 9], &[2]),
    (&[2, 3, 2, 3, 2, 3], &[2, 2, 2, 2, 1, 2], &[0, 1, 2, 3, 4, 5]),
];

/// One transform or blocks of them, along the last axis or another, alone or in a batch.
const LARGE: [Shapes; 7] = [
    (&[9000], &[4001], &[0]),
    (&[50_001], &[1500], &[0]),
    (&[40_000, 2], &[1200, 1], &[0]),
    (&[150, 141], &[60, 47], &[0, 1]),
    (&[24, 26_000], &[3, 1000], &[0, 1]),
    (&[3, 1, 5000], &[1, 2, 2000], &[2]),
    (&[30, 29, 40], &[15, 16, 17], &[0, 1, 2]),
];

#[test]
fn small_kernels_agree_with_the_definition() {
    for_each_seed(14 * 15, |seed, rng| {
        let (shapes, dtype) = (DIRECT[seed as usize % 14], DTYPES[seed as usize % 15]);
        let rarity = if is_exact(dtype) { 10 } else { pick(rng, &[u32::MAX, 60, 3000]) };
        check(seed, rng, shapes, dtype, rarity);
    });
}

#[test]
fn large_kernels_agree_with_the_definition_by_fft() {
    let by_fft = Cell::new(0);
    for_each_seed(42, |seed, rng| {
        let dtype = [F32, F64, I64, I16, C64, C128][seed as usize % 6];
        let kernels = check(seed, rng, LARGE[seed as usize % 7], dtype, u32::MAX);
        // Real direct sums take one kernel, after at most two casts.
        by_fft.set(by_fft.get() + usize::from(!is_complex(dtype) && kernels > 3));
    });
    assert!(by_fft.get() >= 21, "only {} of the 28 real cases took the FFT", by_fft.get());
}

#[test]
fn large_kernels_keep_extreme_integers_exact_and_nan_local() {
    for_each_seed(12, |seed, rng| {
        let dtype = [F32, I64, C64, U32][seed as usize % 4];
        check(seed, rng, LARGE[seed as usize % 3], dtype, 2500);
    });
}

#[test]
fn a_nan_reaches_exactly_as_far_as_the_kernel() -> Result<()> {
    let _turn = turn();
    let (signal, kernel) = (nd::ones(20_000, F32)?, nd::ones(3000, F32)?);
    let spoil = |mut a: NdArray, at: usize, with: f32| a.set(at, with).map(|()| a);
    let places = nd::arange(0, 22_999, 1, I32)?;
    let within = |start: i32, len: i32| -> Result<NdArray> {
        Ok(places.greater_equal(start)? & places.less(start + len)?)
    };
    let sums = convolve(spoil(signal.clone(), 5000, f32::NAN)?, &kernel, Mode::Full)?;
    assert_eq!(sums.isnan(), within(5000, 3000)?);
    // The zeros that stand for what is beyond the signal would make NaN of this.
    let sums = convolve(&signal, spoil(kernel, 100, f32::INFINITY)?, Mode::Full)?;
    assert_eq!((sums.isinf(), sums.isfinite()), (within(100, 20_000)?, !within(100, 20_000)?));
    Ok(())
}

#[test]
fn the_ends_of_the_range_neither_overflow_nor_underflow() -> Result<()> {
    let _turn = turn();
    let counts = convolve(nd::ones(8000, I32)?, nd::ones(4000, I32)?, Mode::Full)?;
    let scales =
        [(F32, 120, -30), (F32, 57, 57), (F32, -145, 100), (F64, 1020, -20), (F64, 505, 505)];
    for (dtype, high, low) in scales {
        let [a, kernel] =
            [(8000, high), (4000, low)].map(|(n, e)| nd::full(n, 2f64.powi(e), dtype));
        let found = convolve(a?, kernel?, Mode::Full)?.cast(F64) / 2f64.powi(high + low);
        assert!(found.allclose(&counts, 0.0, 4000.0 * 16.0 * epsilon(dtype))?, "{high} {low}");
    }
    Ok(())
}

#[test]
fn integers_are_exact_at_every_magnitude() -> Result<()> {
    let _turn = turn();
    let counts = convolve(nd::ones(8000, I64)?, nd::ones(4000, I64)?, Mode::Full)?;
    assert_eq!((counts.get::<i64>(0)?, counts.max(..)?.item::<i64>()?), (1, 4000));
    for bits in (1..40).step_by(2) {
        let x = (1i64 << bits) - 1;
        let found = convolve(nd::full(8000, x, I64)?, nd::full(4000, -x, I64)?, Mode::Full)?;
        assert_eq!(found, &counts * x * -x, "{bits} bits");
    }
    let mut flags = nd::zeros(8000, Bool)?;
    flags.set([7999], true)?;
    let reached = convolve(&flags, nd::ones(4000, Bool)?, Mode::Full)?;
    assert_eq!(reached, nd::arange(0, 11_999, 1, I32)?.greater_equal(7999)?);
    Ok(())
}

#[test]
fn a_long_sum_does_not_stall() -> Result<()> {
    let _turn = turn();
    let tenths = nd::full(300_000, 0.1, F32)?;
    for sums in [1, 40] {
        let found = correlate(&tenths, nd::ones(300_001 - sums, F32)?, Mode::Valid)?;
        assert!(found.allclose(0.1 * (300_001 - sums) as f64, 256.0 * epsilon(F32), 0.0)?);
    }
    Ok(())
}

#[test]
fn an_even_kernel_is_centred_as_in_scipy() -> Result<()> {
    let _turn = turn();
    assert_eq!(convolve(array![1, 2, 3, 4], array![1, 10], Mode::Same)?, array![1, 12, 23, 34]);
    let sums = MODES.map(|mode| convolve(array![1, 2, 3], array![1, 1], mode).unwrap());
    assert_eq!(sums, [array![1, 3, 5, 3], array![1, 3, 5], array![3, 5]]);
    Ok(())
}

#[test]
fn enormous_operands_are_refused_unless_the_batch_is_empty() -> Result<()> {
    let _turn = turn();
    let endless = nd::scalar(1.0f32).broadcast_to(1 << 57)?;
    for (kernel, mode) in
        [(&array![1.0f32, 2.0], Mode::Full), (&endless, Mode::Same), (&endless, Mode::Valid)]
    {
        assert_eq!(convolve(&endless, kernel, mode).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    let none = convolve_axes(nd::zeros([0, 1 << 50], U8)?, array![1i8, 2], Mode::Valid, 1)?;
    assert_eq!((none.dtype(), none.shape()), (I16, &[0, (1 << 50) - 1].into()));
    Ok(())
}

#[test]
fn errors_name_the_shapes_and_the_rule() -> Result<()> {
    let _turn = turn();
    let (wide, tall) = (nd::ones([2, 3], F32)?, nd::ones([3, 2], F32)?);
    let errors = [
        (convolve(&wide, &tall, Mode::Valid), "convolve: neither of (2,3) and (3,2) fits within"),
        (correlate(&wide, nd::ones(0, F32)?, Mode::Full), "correlate: axis 1 of (2,3) and (0) "),
        (convolve_axes(&wide, &tall, Mode::Full, 1), "convolve_axes: cannot broadcast (2,3) with"),
        (correlate_axes(&wide, &tall, Mode::Full, 2), "correlate_axes: axis 2 is out of range"),
    ];
    for (result, start) in errors {
        let message = result.unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
    Ok(())
}
