//! Each kernel over seeded shapes and layouts. A kernel serves them all, so these compile few.

use fastrand::Rng;
use ndweave::DType::{self, *};
use ndweave::fft::{self, Fft};
use ndweave::linalg::blas;
use ndweave::signal::{self, Conv2d, Mode};
use ndweave::{self as nd, NdArray, Result, s};
use ndweave_tests::calls::Outcome;
use ndweave_tests::model::random::{self, pick};

use crate::both::{Within, agree, agree_or_refuse, check_each};

/// Values of which one in `rarity` is special, in any layout.
fn array(rng: &mut Rng, shape: &[usize], dtype: DType, rarity: u32) -> NdArray {
    let values = random::values(rng, shape, dtype, rarity);
    random::layout(rng, &values)
}

fn tame(rng: &mut Rng, shape: &[usize], dtype: DType) -> NdArray {
    array(rng, shape, dtype, u32::MAX)
}

/// A shape with an axis, and one of its axes.
fn shape_and_axis(rng: &mut Rng, most: usize) -> (Vec<usize>, usize) {
    let shape = std::iter::repeat_with(|| random::shape(rng, most)).find(|shape| !shape.is_empty());
    let shape = shape.unwrap();
    let axis = rng.usize(..shape.len());
    (shape, axis)
}

/// Runs `body` with each seed. Both sides may refuse a case, but not most of them.
fn for_seeds<T: Outcome>(seeds: u64, within: Within, body: impl Fn(&mut Rng) -> Result<T> + Sync) {
    let passes = (0..20).filter(|&seed| body(&mut Rng::with_seed(seed)).is_ok()).count();
    assert!(passes >= 10, "only {passes} of the first 20 cases get past their checks");
    check_each(0..seeds, |gpu, seed| agree_or_refuse(gpu, within, (seed, ()), &body));
}

pub fn reduce(name: &str, a: &NdArray, axes: &[usize]) -> Result<NdArray> {
    match name {
        "var" => a.var(axes, 1),
        "std" => a.std(axes, 0),
        _ => nd::ops::get(name)?.apply_along([a], axes),
    }
}

#[test]
fn expressions_read_and_write_any_layout() {
    for_seeds(150, Within::Bits, |rng| {
        let (shape, dtype) = (random::shape(rng, 6000), pick(rng, &[F32, F32, U8, F16, C128]));
        let narrow = random::narrower(rng, &shape);
        let [mut a, b, c] = [&shape, &shape, &narrow].map(|shape| array(rng, shape, dtype, 20));
        let fused = (&a * &b + &c) * 3;
        fused.eval()?;
        let (region, _) = random::region(rng, &shape);
        a.update(&region, |part| Ok(part - b.slice(&region)?))?;
        Ok(vec![fused, a])
    });
}

#[test]
fn tiles_cover_every_margin_and_direction() {
    for_seeds(40, Within::Bits, |rng| {
        let shape = [rng.usize(15..70), rng.usize(1..3), rng.usize(15..70)];
        let (a, b) = (tame(rng, &shape, F32), tame(rng, &[shape[2], shape[1], shape[0]], I16));
        Ok(vec![(&a + b.t()).copy(), b.t().flip(0)?.copy()])
    });
}

#[test]
fn values_that_share_inputs_share_a_kernel() {
    for_seeds(2, Within::Bits, |rng| {
        let (a, b) = (tame(rng, &[300, 231], F32).copy(), tame(rng, &[231], F64));
        let results = [&a * 2.0, &a + &b, a.less(0.0)?];
        assert_eq!(nd::runtime::profile(|| nd::eval(&results)).1.kernels(), 1);
        Ok(results.to_vec())
    });
}

#[test]
fn reductions_have_the_cpus_bits_over_any_axes() {
    for_seeds(200, Within::Bits, |rng| {
        let (shape, name) =
            (random::shape(rng, 12_000), pick(rng, &["sum", "var", "argmax", "min"]));
        let narrow = random::narrower(rng, &shape);
        let (a, b) = (array(rng, &shape, F32, 5000), tame(rng, &narrow, F32));
        let values = if rng.bool() { a } else { (a - b).floor() };
        reduce(name, &values, &random::axes(rng, shape.len()))
    });
}

/// A block takes 32,768 values of a lane that runs along memory, or 512 of one that crosses it. A
/// second pass takes 256 of those, and a third the rest.
#[test]
fn long_reductions_take_several_passes() {
    let cases: [(&[usize], usize, &[&str]); 5] = [
        (&[32_769], 0, &["sum", "var", "argmax"]),
        (&[2, 100_001], 1, &["sum", "var", "argmax"]),
        (&[1100, 70], 0, &["sum", "var", "argmax"]),
        (&[9000, 3], 0, &["sum", "var", "argmax"]),
        (&[131_700, 33], 0, &["var"]),
    ];
    check_each(cases, |gpu, (shape, axis, names)| {
        agree(gpu, Within::Bits, (0, shape), |rng| {
            let a = NdArray::from_fn(shape, |_| rng.f32())?;
            names.iter().map(|name| reduce(name, &a, &[axis])).collect::<Result<Vec<_>>>()
        })
    });
}

#[test]
fn normalizations_take_any_lanes() {
    for_seeds(80, Within::OfAll(16.0), |rng| {
        let (shape, first) = shape_and_axis(rng, 9000);
        let trailing: Vec<_> = (first..shape.len()).collect();
        let axes = if rng.u8(..4) == 0 { vec![first] } else { trailing };
        let a = array(rng, &shape, F32, 1 << 14).clip(-30.0, 30.0)?;
        Ok(vec![a.softmax(&axes)?, a.log_softmax(&axes)?, a.standardize(&axes, 1e-2)?])
    });
}

#[test]
fn scans_take_any_axis() {
    for_seeds(80, Within::Bits, |rng| {
        let (shape, axis) = shape_and_axis(rng, 9000);
        // Whole numbers, whose sums are exact in any order. Float products have the CPU's order.
        let (a, b) = (tame(rng, &shape, I32), tame(rng, &shape, F64));
        Ok(vec![a.cumsum(axis)?, a.cumprod(axis)?, b.floor().cumsum(axis)?, b.cumprod(axis)?])
    });
}

#[test]
fn a_float_scan_has_the_same_bits_in_any_layout() {
    for_seeds(20, Within::Bits, |rng| {
        let (shape, axis) = shape_and_axis(rng, 9000);
        let a = tame(rng, &shape, F32);
        let same = a.cumsum(axis)? == a.to_order(nd::Order::F)?.cumsum(axis)?;
        assert!(same && a.cumsum(axis)? == a.copy().cumsum(axis)?);
        Ok(same)
    });
}

#[test]
fn gathers_and_scatters_keep_the_order_of_repeats() {
    for_seeds(80, Within::Bits, |rng| {
        let ((mut shape, axis), dtype) = (shape_and_axis(rng, 2000), pick(rng, &[F32, I64, U8]));
        let (a, len) = (tame(rng, &shape, dtype), shape[axis] as i64);
        shape[axis] = rng.usize(..=(3000 * shape[axis] / a.size().max(1)).min(1500));
        let mut index = || rng.i64(-len..len.max(1));
        let picks: Vec<_> = (0..shape[axis]).map(|_| index()).collect();
        let each = NdArray::from_fn(&shape, |_| index())?;
        let (values, [mut put, mut added, mut along]) =
            (tame(rng, &shape, dtype), [(); 3].map(|()| a.clone()));
        put.put(&picks, &values, axis)?;
        added.put_add(&picks, &values, axis)?;
        along.put_along_axis(&each, &values, axis)?;
        Ok(vec![a.take(&picks, axis)?, a.take_along_axis(&each, axis)?, put, added, along])
    });
}

#[test]
fn points_of_two_axes() {
    for_seeds(10, Within::Bits, |rng| {
        let mut a = tame(rng, &[3, 20, 30, 2], F32);
        let [rows, columns] =
            [20, 30].map(|len| Vec::from_iter((0..50).map(|_| rng.i64(-len..len))));
        let taken = a.take_points([&rows, &columns], 1)?;
        a.put_points([&rows, &columns], -&taken, 1)?;
        Ok(vec![taken, a])
    });
}

#[test]
fn the_last_of_overlapping_windows_wins() {
    for_seeds(10, Within::Bits, |rng| {
        let (mut a, len) = (tame(rng, &[200], F32), rng.usize(2..40));
        a.set_strided([20, len], [rng.usize(1..8), 1], 3, tame(rng, &[20, len], F32)).map(|()| a)
    });
}

#[test]
fn filters_keep_row_major_order() {
    for_seeds(50, Within::Bits, |rng| {
        let (shape, _) = shape_and_axis(rng, 40_000);
        let a = tame(rng, &shape, F32);
        let mask = a.greater(pick(rng, &[-5.0, 0.0, 3.9, 5.0]))?;
        Ok([vec![(&a * 2.0).filter(&mask)?], mask.nonzero()?].concat())
    });
}

#[test]
fn sorts_are_stable_along_any_axis() {
    for_seeds(50, Within::Bits, |rng| {
        let ((shape, axis), dtype) = (shape_and_axis(rng, 9000), pick(rng, &[F32, I8, F64, C128]));
        let a = array(rng, &shape, dtype, 5);
        let top = a.top_k(shape[axis] / 3, axis)?;
        Ok(vec![a.sort(axis)?, a.argsort(axis)?, top.indices])
    });
}

#[test]
fn products_take_any_layout_and_batch() {
    for_seeds(150, Within::OfAll(16.0), |rng| {
        let dtype = pick(rng, &[F32, F64, F16, C64]);
        let [m, k, n] = [(); 3].map(|()| pick(rng, &[1, 2, 5, 17]));
        let batch: Vec<_> = (0..rng.usize(..4)).map(|_| rng.usize(1..4)).collect();
        let mut matrices = |sides: [usize; 2]| {
            let shape = [random::narrower(rng, &batch), sides.to_vec()].concat();
            tame(rng, &shape, dtype)
        };
        let (a, b) = (matrices([m, k]), matrices([k, n]));
        let product = a.matmul(&b)?;
        let mut c = tame(rng, product.shape(), dtype);
        blas::gemm(0.5, &a, &b, pick(rng, &[0.0, 2.0]), &mut c)?;
        Ok(vec![product, c, a.matmul(b.slice(s![nd::Ellipsis, 0])?.ravel().slice(..k)?)?])
    });
}

#[test]
fn transforms_take_any_axis_and_length() {
    for_seeds(60, Within::OfAll(32.0), |rng| {
        let (shape, axis) = shape_and_axis(rng, 500);
        let (real, complex) = (tame(rng, &shape, F32), tame(rng, &shape, C128));
        let len = pick(rng, &[1, 2, 7, 16, shape[axis].max(1)]);
        let options = || Fft::axes(axis).len(len);
        let inverse = fft::irfft(&complex, options())?;
        Ok(vec![fft::rfft(real, options())?, fft::fft(&complex, options())?, inverse, complex])
    });
}

#[test]
fn convolutions_reach_every_border() {
    for_seeds(60, Within::Bits, |rng| {
        let (rank, mode) = (rng.usize(1..4), pick(rng, &[Mode::Full, Mode::Same, Mode::Valid]));
        let [a, kernel] = [4..14, 1..4].map(|lens| {
            let shape: Vec<_> = (0..rank).map(|_| rng.usize(lens.clone())).collect();
            tame(rng, &shape, I32)
        });
        let batched = signal::correlate_axes(&a, kernel.slice(..1)?, mode, rank - 1);
        Ok([signal::convolve(&a, &kernel, mode)?].into_iter().chain(batched).collect::<Vec<_>>())
    });
}

#[test]
fn layers_take_any_stride_padding_and_groups() {
    for_seeds(40, Within::Bits, |rng| {
        let [images, groups, depth, rows, columns] = [(); 5].map(|()| rng.usize(1..4));
        let [stride, padding, dilation] =
            [1..4, 0..4, 1..3].map(|range| [(); 2].map(|()| rng.usize(range.clone())));
        let shape = [images, groups * depth, rng.usize(5..30), rng.usize(5..30)];
        let bank = [groups * pick(rng, &[1, 3, 8, 11]), depth, rows, columns];
        let layer = Conv2d::new().stride(stride).padding(padding).dilation(dilation).groups(groups);
        layer.apply(tame(rng, &shape, I32), tame(rng, &bank, I32))
    });
}

#[test]
fn more_axes_than_a_space_has_by_default() {
    for_seeds(6, Within::Bits, |rng| {
        let shape = vec![2; rng.usize(5..8)];
        let a = tame(rng, &shape, F32).t();
        Ok(vec![a.copy(), a.sum(..)?, a.cumprod(2)?])
    });
}

#[test]
fn offsets_pass_32_bits() {
    const STEP: usize = (1 << 26) + 3;
    check_each([()], |gpu, ()| {
        agree(gpu, Within::Bits, (0, ()), |rng| {
            let mut all = nd::zeros(65 * STEP, U8)?;
            all.set(s![..;STEP], tame(rng, &[65], U8))?;
            all.put_add([64 * STEP, 0, 64 * STEP], 7, 0)?;
            let (far, back) =
                (all.slice(s![..;STEP])?, all.slice(s![64 * STEP..;-(STEP as isize)])?);
            let (sums, taken) = (back.cumsum(0)?, all.take([64 * STEP, 40 * STEP], 0)?);
            Ok(vec![(&far + &back).copy(), far.argmax(0)?, sums, taken])
        })
    });
}
