//! Cases that between them reach the CPU's unsafe code, and are small enough for Miri to run.
//!
//! Lengths are odd, so that every loop has a ragged end. `tools/release/sanitize` runs these.

use ndweave::DType::{C64, F16, F32, F64, I64, U8};
use ndweave::random::Rng;
use ndweave::signal::{self, Conv2d, Mode};
use ndweave::{self as nd, DType, NdArray, Result, fft, keep, linalg, runtime, s};

/// Small whole numbers in no simple order, on which all arithmetic here is exact.
fn value(i: usize) -> f64 {
    (i * i % 11) as f64
}

fn sample<const N: usize>(shape: [usize; N], dtype: DType) -> Result<NdArray> {
    let values: NdArray = (0..shape.iter().product()).map(value).collect();
    Ok(values.reshape(shape)?.cast(dtype).copy())
}

#[track_caller]
fn assert_each(array: &NdArray, expected: impl Fn(usize) -> f64) -> Result<()> {
    assert!(array.size() > 0);
    for (i, found) in array.to_vec::<f64>()?.into_iter().enumerate() {
        assert_eq!(found, expected(i), "element {i}");
    }
    Ok(())
}

#[test]
fn chains_in_place_and_with_several_results() -> Result<()> {
    for (len, dtype) in [(1031, F32), (1100, F64)] {
        let mut a = sample([len], dtype)?;
        let gap = (&a - 4.0).abs();
        let chosen = nd::select(gap.less(3.0)?, &gap * &gap, &gap * 2.0 + 1.0)?;
        let other = chosen.maximum(&a)?;
        nd::eval([&chosen, &other])?;
        drop(gap);
        a += &other * 2.0;
        assert_each(&a, |i| {
            let gap = (value(i) - 4.0).abs();
            value(i) + 2.0 * (if gap < 3.0 { gap * gap } else { gap * 2.0 + 1.0 }).max(value(i))
        })?;
    }
    let a = sample([1027], F32)?;
    assert!((&a + 1.0).log().exp().allclose(&a + 1.0, 1e-5, 0.0)?);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "Miri lacks the conversions")]
fn half_floats() -> Result<()> {
    let a = sample([1027], F16)?;
    assert_each(&(&a * 2.0 - 1.0).abs(), |i| (value(i) * 2.0 - 1.0).abs())
}

#[test]
fn strided_reads_and_writes() -> Result<()> {
    for dtype in [U8, F32, F64] {
        let a = sample([35, 67], dtype)?;
        assert_each(&a.t().copy(), |i| value(i % 35 * 67 + i / 35))?;
        for step in [2, 3, 4, 5] {
            let columns = 67usize.div_ceil(step);
            let stepped = a.slice(s![..3, ..;step])?.copy();
            assert_each(&stepped, |i| value(i / columns * 67 + i % columns * step))?;
        }
        assert_each(&(a.slice(s![.., ..3])? + a.slice(s![.., ..1])?), |i| {
            value(i / 3 * 67 + i % 3) + value(i / 3 * 67)
        })?;
        assert_each(&sample([9], dtype)?.expand_dims(1)?.broadcast_to([9, 3])?, |i| value(i / 3))?;
        let mut b = a.slice(..17)?.copy();
        b.set(s![.., ..;-1], a.slice(..17)? + 1)?;
        assert_each(&b, |i| value(i / 67 * 67 + 66 - i % 67) + 1.0)?;
    }
    Ok(())
}

#[test]
fn reductions_scans_and_normalisation() -> Result<()> {
    let a = sample([19, 70], F32)?;
    let row = |i: usize| (0..70).map(move |j| value(i * 70 + j));
    assert_each(&a.sum(1)?, |i| row(i).sum())?;
    assert_each(&a.sum(0)?, |j| (0..19).map(|i| value(i * 70 + j)).sum())?;
    assert_each(&a.argmax(1)?, |i| row(i).position(|x| x == 9.0).unwrap() as f64)?;
    assert_eq!(a.cumsum(1)?.column(-1)?, a.sum(1)?);
    assert_eq!(a.cumsum(0)?.row(-1)?, a.sum(0)?);
    assert!(a.softmax(1)?.sum(1)?.allclose(nd::ones(19, F32)?, 1e-5, 0.0)?);
    let by_hand = (&a - a.mean(keep(1))?) / a.std(keep(1), 0)?;
    assert!(a.standardize(1, 0.0)?.allclose(by_hand, 1e-4, 1e-5)?);
    Ok(())
}

#[test]
fn sorting_selecting_and_mapping() -> Result<()> {
    for dtype in [F32, I64] {
        let a = sample([611], dtype)?;
        let mut sorted: Vec<f64> = (0..611).map(value).collect();
        sorted.sort_by(f64::total_cmp);
        assert_each(&a.sort(0)?, |i| sorted[i])?;
        assert_each(&a.take(a.argsort(0)?, 0)?, |i| sorted[i])?;
        let large: Vec<f64> = (0..611).map(value).filter(|&x| x > 3.0).collect();
        assert_each(&a.filter(a.greater(3)?)?, |i| large[i])?;
        assert_each(&a.map(|x: f64| x + 0.5)?, |i| value(i) + 0.5)?;
    }
    let draws = Rng::new(1).uniform(2.0, 3.0, 131, F32)?;
    assert!(draws.greater_equal(2.0)?.all(..)?.item()? && draws.less(3.0)?.all(..)?.item()?);
    Ok(())
}

#[test]
fn threads_share_one_result() -> Result<()> {
    runtime::set_num_threads(3)?;
    let a = sample([4099], F32)?;
    let sum = a.pow(&a * 0.0 + 1.0)?.copy();
    assert_each(&sum, value)
}

#[test]
fn products_with_a_vector_or_a_narrow_factor() -> Result<()> {
    check_products(&[[17, 37, 1], [1, 17, 37], [9, 3, 4], [2, 5, 2]], F32)
}

#[test]
fn tiled_products() -> Result<()> {
    check_products(&[[13, 9, 21], [7, 5, 9]], F32)?;
    check_products(&[[13, 9, 11]], F64)
}

fn check_products(shapes: &[[usize; 3]], dtype: DType) -> Result<()> {
    for &[m, k, n] in shapes {
        let (a, b) = (sample([m, k], dtype)?, sample([k, n], dtype)?);
        let entry = |i: usize| (0..k).map(|p| value(i / n * k + p) * value(p * n + i % n)).sum();
        assert_each(&a.matmul(&b)?, entry)?;
        assert_each(&a.t().copy().t().matmul(b.t().copy().t())?, entry)?;
    }
    Ok(())
}

#[test]
fn convolutions_and_transforms() -> Result<()> {
    let (image, kernel) = (sample([7, 21], F32)?, sample([3, 3], F32)?);
    let entry = |i: usize| {
        (0..9).map(|tap| value((i / 19 + tap / 3) * 21 + i % 19 + tap % 3) * value(tap)).sum()
    };
    assert_each(&signal::correlate(&image, &kernel, Mode::Valid)?, entry)?;
    let filters = kernel.broadcast_to([5, 1, 3, 3])?;
    let layer = Conv2d::new().apply(image.reshape([1, 1, 7, 21])?, filters)?;
    assert_each(&layer, |i| entry(i % (5 * 19)))?;

    let z = sample([8, 9], C64)?;
    for axis in [0, 1] {
        let spectrum = fft::fft(&z, axis)?;
        assert!(spectrum.take(0, axis)?.allclose(z.sum(axis)?, 1e-5, 1e-5)?);
        assert!(fft::ifft(spectrum, axis)?.allclose(&z, 1e-5, 1e-5)?);
    }
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "faer's products are in assembly")]
fn factorisations() -> Result<()> {
    check_products(&[[13, 9, 21]], C64)?;
    let a = sample([37, 37], F64)? + nd::eye(37, F64)? * 99.0;
    assert!(a.matmul(linalg::inv(&a)?)?.allclose(nd::eye(37, F64)?, 0.0, 1e-12)?);
    let svd = linalg::svd(&a)?;
    assert!((svd.u * svd.s).matmul(svd.vh)?.allclose(&a, 0.0, 1e-10)?);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too large to interpret")]
fn results_written_around_the_cache() -> Result<()> {
    let (rows, columns) = (8193, 1025);
    let large = (sample([columns], F32)?.broadcast_to([rows, columns])? + 1.0).copy();
    assert_each(&large.row(-1)?, |i| value(i) + 1.0)?;
    let taken = large.take(nd::arange(0, rows, 1, I64)?, 0)?;
    assert_each(&taken.row(-1)?, |i| value(i) + 1.0)
}
