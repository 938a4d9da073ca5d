//! Results that array libraries are known to get wrong.

use ndweave::DType::{BF16, F16, F32, I32, I64};
use ndweave::{self as nd, NdArray, Result, array, s};

#[test]
fn empty_axes_reduce_to_identities() -> Result<()> {
    let e = nd::zeros([0, 3], F32)?;
    assert_eq!((e.sum(0)?, e.prod(0)?), (array![0, 0, 0], array![1, 1, 1]));
    assert!(e.max(0).is_err() && e.mean(0)?.isnan().all(..)?.item()?);
    assert_eq!(e.max(1)?.shape(), [0]);
    Ok(())
}

#[test]
fn the_order_of_listed_axes_does_not_matter() -> Result<()> {
    let v = nd::arange(0, 24, 1, I32)?.reshape([2, 3, 4])?.slice(s![.., ..;-1, ..;2])?;
    assert_eq!([v.sum([0, 2])?, v.sum([2, 0])?], [array![60, 44, 28], array![60, 44, 28]]);
    Ok(())
}

#[test]
fn long_sums_do_not_stall_along_any_axis() -> Result<()> {
    assert_eq!(nd::ones([17_000_000, 2], F32)?.sum(0)?, array![17_000_000, 17_000_000]);
    assert_eq!(nd::ones(5000, F16)?.sum(..)?.item::<f32>()?, 5000.0);
    assert_eq!(nd::ones([4096, 3], BF16)?.mean(0)?, array![1, 1, 1]);
    let tenths = nd::scalar(0.1f32).broadcast_to([3_000_000, 3])?;
    assert!(tenths.mean(0)?.allclose(0.1, 4.0 * f64::from(f32::EPSILON), 0.0)?);
    Ok(())
}

#[test]
fn variance_survives_a_large_mean() -> Result<()> {
    assert_eq!(array![[10001.0f32], [10002.0], [10003.0]].var(0, 1)?, array![1.0]);
    let a = NdArray::from_fn([3000, 3], |ix| 1e7 + ((ix[0] * 7 + ix[1]) % 3) as f32)?;
    for var in [a.var(0, 0)?, a.var(1, 0)?, a.var(.., 0)?] {
        assert!(var.allclose(2.0 / 3.0, 1e-6, 0.0)?);
    }
    let b = NdArray::from_fn([2, 3000], |ix| 1e7 + (ix[1] % 2) as f32)?;
    for z in [b.standardize(1, 0.0)?, b.t().standardize(0, 0.0)?] {
        assert!(z.abs().allclose(1.0, 1e-6, 0.0)?);
    }
    Ok(())
}

#[test]
fn softmax_neither_overflows_nor_hides_nan() -> Result<()> {
    let a = array![[900.0f32, 900.0], [-900.0, -900.0]];
    assert!(
        a.softmax(1)?.equal(0.5)?.all(..)?.item()?
            && a.t().softmax(0)?.equal(0.5)?.all(..)?.item()?
    );
    for (len, position) in [(3, 0), (3, 2), (100, 17), (40_000, 9)] {
        let mut a = nd::zeros(len, F32)?;
        a.set(position, f32::NAN)?;
        assert!((a.softmax(0)?.isnan() & a.log_softmax(0)?.isnan()).all(..)?.item()?);
    }
    Ok(())
}

#[test]
fn nan_wins_every_extreme() -> Result<()> {
    let x = array![4.0, f64::NAN, 9.0, f64::NAN];
    assert_eq!((x.argmax(..)?.item::<i64>()?, x.argmin(..)?.item::<i64>()?), (1, 1));
    assert!(x.max(..)?.item::<f64>()?.is_nan() && x.min(..)?.item::<f64>()?.is_nan());
    assert!(array![1.0, f64::INFINITY].var(0, 0)?.item::<f64>()?.is_nan());
    Ok(())
}

#[test]
fn integer_division_never_traps() -> Result<()> {
    let (a, b) = (array![i32::MIN, -7, 5], array![-1, 2, 0]);
    assert_eq!((a.floor_divide(&b)?, &a % &b), (array![i32::MIN, -4, 0], array![0, 1, 0]));
    assert_eq!(array![1, -1, 2, 0].pow(-3)?, array![1, -1, 0, 0]);
    Ok(())
}

#[test]
fn integer_ranges_are_exact() -> Result<()> {
    let step = 1i64 << 55;
    assert_eq!(nd::arange(0, 3 * step + 1, step, I64)?, array![0, step, 2 * step, 3 * step]);
    assert_eq!(nd::arange(3, 0, 1, I64)?.size(), 0);
    assert_eq!(nd::linspace(-1, 1, 4, I64)?, array![-1, -1, 0, 1]);
    Ok(())
}

#[test]
fn half_floats_round_after_every_operation() -> Result<()> {
    let big = nd::full(5000, 2048, F16)?;
    assert_eq!((&big + 1.0 + 1.0).max(..)?.item::<f32>()?, 2048.0);
    Ok(())
}

#[test]
fn extreme_values_give_numpys_answers() -> Result<()> {
    assert!(array![-0.0].sum(..)?.item::<f64>()?.is_sign_positive());
    assert_eq!(ndweave::linalg::eigh(array![[f64::MAX]])?.values, array![f64::MAX]);
    Ok(())
}

#[test]
fn a_whole_number_as_exponent_agrees_with_the_general_power() -> Result<()> {
    use nd::DType::{C64, F64};
    let edges = array![0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, 1e-30, -1e30, 6e4];
    let bases = nd::concat([nd::linspace(-3.0, 3.0, 2001, F64)?, edges], 0)?;
    for (dtype, epsilon) in [(F16, 1e-3), (BF16, 8e-3), (F32, 1.2e-7), (F64, 2.3e-16)] {
        let x = bases.cast(dtype);
        for n in (-9..=9).chain([-64, 31, 64, 65]) {
            let (quick, general) = (x.pow(n)?, x.pow(nd::scalar(n).cast(dtype))?);
            assert_eq!(
                (quick.dtype(), quick.signbit()),
                (dtype, general.signbit()),
                "{dtype}, {n}"
            );
            // The general power of a half float is more exact where the result is subnormal.
            let least = if dtype == F16 { 1.2e-7 } else { 1e-40 };
            assert!(quick.cast(F64).allclose(&general, 4.0 * epsilon, least)?, "{dtype}, {n}");
        }
    }
    let z = nd::complex(array![-0.0f32, 0.0, 1.5, 1e5], array![0.0f32, -0.0, -0.25, 3.0])?;
    for n in 3..=7 {
        let general = z.pow(nd::scalar(n).cast(C64))?;
        assert_eq!(format!("{:?}", z.pow(n)?), format!("{general:?}"));
    }
    Ok(())
}
