//! Results that array libraries are known to get wrong.

use ndweave::DType::{self, BF16, C64, C128, F16, F32, F64, I32, I64, U64};
use ndweave::learn::{Loss, Pca, Scaler};
use ndweave::signal::Pool;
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
    Ok(())
}

#[test]
fn an_integer_to_a_negative_power_is_an_error() -> Result<()> {
    let (a, none) = (array![2, 10], nd::zeros(0, I32)?);
    for refused in [a.pow(-3), a.pow(-&a), nd::pow(10, &a - 3), a.cast(DType::U8).pow(array![-1i8])]
    {
        assert_eq!(refused.unwrap_err().kind(), nd::ErrorKind::Value);
    }
    assert_eq!((a.pow(-1.0)?, none.pow(-1)?), (array![0.5, 0.1], none));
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

/// A power of two whose square overflows `dtype`, and one whose double does.
fn extremes(dtype: DType) -> (f64, f64) {
    let top = if matches!(dtype, F64 | C128) { 1023 } else { 127 };
    (2f64.powi(top * 3 / 4), 2f64.powi(top))
}

/// `lane` as a vector, and as the columns of narrow and wide matrices, which take other loops.
fn layouts(lane: &[f64], dtype: DType) -> Result<[NdArray; 3]> {
    let column = NdArray::from_slice(lane, [lane.len(), 1])?.cast(dtype);
    Ok([1, 20, 600].map(|width| column.broadcast_to([lane.len(), width]).unwrap().copy()))
}

#[track_caller]
fn assert_near(found: Result<NdArray>, expected: impl nd::Operand) {
    let found = found.unwrap();
    let rtol = if matches!(found.dtype(), F64 | C128) { 1e-14 } else { 4e-6 };
    assert!(found.cast(C128).allclose(expected, rtol, 0.0).unwrap(), "{found:?}");
}

#[test]
fn a_product_overflows_only_if_its_result_does() -> Result<()> {
    assert_eq!(nd::arange(0, 400, 1, F64)?.prod(..)?.item::<f64>()?, 0.0);
    assert_eq!(nd::arange(399, -1, -1, F32)?.cumprod(0)?.get::<f32>(-1)?, 0.0);
    assert!(array![f64::INFINITY, 1e-300, 0.0].prod(0)?.isnan().item()?);
    assert_eq!(array![5e-324, 0.75, 0.75, 0.75, 8.0].prod(0)?.item::<f64>()?, 1.5e-323);
    for dtype in [BF16, F32, F64, C64, C128] {
        let (big, _) = extremes(dtype);
        for len in [2, 16, 700] {
            let [up, down] = [big, big.recip()].map(|x| vec![x; len]);
            let turns = [big, big.recip()].repeat(len);
            for lane in [[&up[..], &down].concat(), [down, up].concat(), turns] {
                for a in layouts(&[&lane[..], &[-3.0]].concat(), dtype)? {
                    assert_near(a.prod(0), -3);
                    assert_near(a.cumprod(0)?.row(-1), -3);
                }
            }
        }
    }
    assert_eq!(array![1e200, 1e200].prod(0)?.item::<f64>()?, f64::INFINITY);
    Ok(())
}

#[test]
fn a_sum_overflows_only_if_its_result_does() -> Result<()> {
    for dtype in [BF16, F32, F64, C64, C128] {
        let (_, top) = extremes(dtype);
        for len in [2, 16, 700] {
            for a in layouts(&vec![top; len], dtype)? {
                assert_near(a.mean(0), top);
                assert_near(a.nanmean(0), top);
                assert_near(Pool::new([2, 1]).mean(&a), top);
                assert!(a.sum(0)?.isinf().all(..)?.item()?);
            }
            for a in layouts(&[vec![top; len + 1], vec![-top; len]].concat(), dtype)? {
                assert_near(a.sum(0), top);
                assert_near(a.cumsum(0)?.row(-1), top);
            }
        }
    }
    assert_eq!(array![1e308, 1e308, f64::NEG_INFINITY].sum(0)?.item::<f64>()?, f64::NEG_INFINITY);
    // Only the lanes that overflow are scaled, so the others keep their least digits.
    assert_eq!(array![[1e308, 5e-324], [1e308, 5e-324]].mean(0)?, array![1e308, 5e-324]);
    Ok(())
}

#[test]
fn a_spread_is_right_at_any_scale() -> Result<()> {
    for dtype in [F32, F64] {
        let (big, top) = extremes(dtype);
        for (size, len) in [(big, 1), (big.recip(), 1), (top, 300), (top.recip(), 300)] {
            let signs = NdArray::from_slice(&[1.0, -1.0].repeat(len), [2 * len, 1])?;
            for a in layouts(&[size, -size].repeat(len), dtype)? {
                assert_near(a.std(0, 0), size);
                assert_near(nd::complex(&a, 0)?.std(0, 0), size);
                assert_near(a.standardize(0, 0.0), &signs);
                assert_near(a.t().standardize(1, 0.0), signs.t());
            }
        }
        let root = top.sqrt();
        for a in layouts(&[root, -root].repeat(50), dtype)? {
            assert_near(a.var(0, 0), top);
        }
        let constant = nd::full([3, 3], top, dtype)?;
        for axis in 0..2 {
            assert_eq!(constant.standardize(axis, 1e-5)?, constant.zeros_like());
        }
    }
    assert_eq!(array![f64::MAX, f64::MIN].var(0, 0)?.item::<f64>()?, f64::INFINITY);
    Ok(())
}

#[test]
fn losses_and_scalers_are_right_at_any_scale() -> Result<()> {
    let (zeros, large) = (nd::zeros(4, F32)?, array![2e19f32, 0.0, 0.0, 0.0]);
    assert_near(Loss::Squared.score(&zeros, large), 1e38);
    assert_near(Loss::Absolute.score(&zeros + 1e38, &zeros - 1e38), 2e38);

    let x = array![[3e38f32], [-3e38], [-3e38], [-3e38], [-3e38]];
    let scaler = Scaler::standard(&x, 0)?;
    let z = array![[2.0f32], [-0.5], [-0.5], [-0.5], [-0.5]];
    assert_near(scaler.transform(&x), &z);
    assert_near(scaler.inverse_transform(z), x);
    assert_near(
        Scaler::standard(array![[1.5e308], [1.7e308]], 0).map(|s| s.center().clone()),
        1.6e308,
    );
    Ok(())
}

#[test]
fn nearly_equal_columns_keep_the_variance_between_them() -> Result<()> {
    let gap = 2f64.powi(-30);
    let x = NdArray::from_fn([400, 2], |ix| {
        let [common, own] = [ix[0] % 2, ix[0] / 2 % 2].map(|bit| 2.0 * bit as f64 - 1.0);
        common + if ix[1] == 0 { own * gap } else { -own * gap }
    })?;
    let expected = array![2.0, 2.0 * gap * gap] * (400.0 / 399.0);
    assert!(Pca::fit(&x, 2)?.explained_variance().allclose(expected, 1e-5, 0.0)?);
    Ok(())
}

#[test]
fn integers_do_not_pass_through_floats() -> Result<()> {
    let big = (1i64 << 55) + 3;
    assert_eq!(nd::linspace(0, big, 3, I64)?, array![0, big / 2, big]);
    assert_eq!(nd::linspace(big, 0.0, 3, I64)?, array![big, big / 2, 0]);
    assert_eq!(nd::linspace(0.5, big, 2, I64)?, array![0, big]);
    assert_eq!(nd::linspace(i64::MAX, i64::MIN, 3, I64)?, array![i64::MAX, -1, i64::MIN]);
    assert_eq!(nd::linspace(0, u64::MAX, 4, U64)?.get::<u64>(1)?, u64::MAX / 3);
    assert_eq!(nd::linspace(0, 2, 99, I32)?.get::<i32>(49)?, 1);
    assert_eq!(nd::arange(big, big + 3, 1.0, I64)?, array![big, big + 1, big + 2]);
    assert_eq!(nd::arange(3, 0.5, -1, I64)?, array![3, 2, 1]);

    assert_eq!(array![big, big + 2].isclose(big, 0.0, 1.0)?, array![true, false]);
    let unsigned = array![big as u64 + 1, u64::MAX];
    let gaps = nd::linalg::manhattan(unsigned, array![big, i64::MIN], [0; 0])?;
    assert_eq!(gaps, array![1.0, 3.0 * 2f64.powi(63)]);
    Ok(())
}

#[test]
fn a_range_of_subnormal_numbers_is_evenly_spaced() -> Result<()> {
    assert_eq!(nd::linspace(0.0, 1e-323, 9, F64)?.get::<f64>(4)?, 5e-324);
    Ok(())
}

#[test]
fn an_update_does_not_drop_fractions() {
    let mut a = array![1, 2, 3];
    assert_eq!(a.update(1.., |rest| Ok(rest * 0.5)).unwrap_err().kind(), nd::ErrorKind::DType);
    assert_eq!(a, array![1, 2, 3]);
}

#[test]
fn a_number_is_not_rounded_to_be_looked_up() -> Result<()> {
    let a = array![2048.0, 2050.0, f64::INFINITY].cast(F16);
    assert_eq!(a.searchsorted(2049, nd::Side::Left)?.item::<i64>()?, 1);
    assert_eq!(a.searchsorted(7e4, nd::Side::Right)?.item::<i64>()?, 2);
    assert!(!(a.isin(2049)? | a.isin(7e4)?).any(..)?.item::<bool>()?);
    assert_eq!(array![0.1f32].isin(0.1)?, array![true]);
    Ok(())
}
