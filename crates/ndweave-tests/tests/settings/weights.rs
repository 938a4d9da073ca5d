//! Products with weights of fewer bytes.

use ndweave::DType::{self, BF16, F16, F32, F64, I8};
use ndweave::{self as nd, NdArray, Result, runtime, s};
use ndweave_tests::turn::{for_each_seed, turn};

fn noise(rng: &mut fastrand::Rng, shape: &[usize], dtype: DType) -> Result<NdArray> {
    let size = shape.iter().product::<usize>();
    let values = Vec::from_iter(
        (0..size).map(|_| (rng.f32() - 0.5) * if dtype == I8 { 254.0 } else { 4.0 }),
    );
    let array = NdArray::from_vec(values, shape)?.cast(dtype);
    array.eval().map(|()| array)
}

/// A `[k, n]` matrix of `dtype`, in some layout.
fn laid_out(rng: &mut fastrand::Rng, [k, n]: [usize; 2], dtype: DType) -> Result<NdArray> {
    match rng.usize(..6) {
        0 | 1 => noise(rng, &[k, n], dtype),
        2 | 3 => Ok(noise(rng, &[n, k], dtype)?.t()),
        4 => noise(rng, &[k + 1, n + 3], dtype)?.slice(s![1.., 3..]),
        _ => noise(rng, &[k, 2 * n], dtype)?.slice(s![.., ..;2]),
    }
}

#[test]
fn products_match_double_precision_and_no_bit_depends_on_the_threads() {
    for_each_seed(160, |seed, rng| {
        let mut check = || -> Result<()> {
            let dtype = [F16, BF16, I8, F32][rng.usize(..4)];
            let m = [1, 1, 2, 3, 5, 8, 16, 17, 70][rng.usize(..9)];
            let [k, n] = [
                [64, 4200],
                [1030, 65],
                [557, 500],
                [520, 131],
                [9000, 70],
                [3, 5000],
                [20_000, 1],
            ][rng.usize(..7)];
            let stored = laid_out(rng, [k, n], dtype)?;
            let scale = match rng.usize(..5) {
                0 => Some(noise(rng, &[k, 1], F32)?),
                1 => Some(noise(rng, &[n], F32)?),
                2 => Some(noise(rng, &[k, 1], F16)?),
                3 => Some(nd::scalar(0.3f32)),
                _ => None,
            };
            let weights = || scale.iter().fold(stored.clone(), |w, scale| w.cast(F32) * scale);
            let x = if rng.usize(..4) == 0 {
                noise(rng, &[2, m, k], F32)?
            } else {
                laid_out(rng, [m, k], F32)?
            };
            let is_left = rng.usize(..3) == 0;
            let product = |x: &NdArray, w: NdArray| {
                let product =
                    if is_left { w.t().matmul(x.matrix_transpose()?)? } else { x.matmul(w)? };
                product.eval().map(|()| product)
            };

            runtime::set_num_threads(1)?;
            let (found, wide) = (product(&x, weights())?, weights().cast(F64));
            let bound = product(&x.cast(F64).abs(), wide.abs())? * (4.0 * f64::from(f32::EPSILON));
            assert_eq!(found.dtype(), F32);
            assert!(
                (&found - product(&x.cast(F64), wide)?).abs().less_equal(bound)?.all(..)?.item()?,
                "seed {seed}"
            );
            runtime::set_num_threads(2 + seed as usize % 6)?;
            assert!(product(&x, weights())? == found, "seed {seed}");
            Ok(())
        };
        check().unwrap();
    });
}

#[test]
fn no_widened_copy_is_made() -> Result<()> {
    let (_turn, rng) = (turn(), &mut fastrand::Rng::with_seed(0));
    let scale = noise(rng, &[2048, 1], F32)?;
    for (dtype, rows) in
        [F16, BF16, I8].into_iter().flat_map(|dtype| [1, 8, 40].map(|rows| (dtype, rows)))
    {
        let (w, x) = (noise(rng, &[2048, 2048], dtype)?, noise(rng, &[rows, 2048], F32)?);
        let factors = [
            (&x, w.clone()),
            (&x, w.t()),
            (&x, w.cast(F32)),
            (&x, &w * &scale),
            (&x, (&w * &scale).t()),
        ];
        let half = x.cast(if dtype == I8 { F16 } else { dtype }).copy();
        for (case, (x, w)) in factors.into_iter().chain([(&half, w.clone())]).enumerate() {
            let (outcome, profile) = runtime::profile(|| x.matmul(&w)?.eval());
            outcome?;
            assert!(
                profile.bytes_allocated() < 1 << 20,
                "{dtype}, {rows} rows, case {case}: {profile}"
            );
        }
    }
    Ok(())
}

#[test]
fn an_infinite_or_nan_weight_reaches_only_its_own_sum() -> Result<()> {
    let _turn = turn();
    for (dtype, is_transposed) in [(F16, false), (F16, true), (BF16, false), (BF16, true)] {
        let mut w = nd::ones([300, 300], dtype)?;
        w.set(s![299, 299], f32::INFINITY)?;
        w.set(s![7, 7], f32::NAN)?;
        let sums =
            nd::ones(300, F32)?.matmul(if is_transposed { w.t() } else { w })?.to_vec::<f32>()?;
        assert!(sums[7].is_nan() && sums[299] == f32::INFINITY);
        assert_eq!(sums.iter().filter(|&&sum| sum == 300.0).count(), 298);
    }
    Ok(())
}

#[test]
fn a_cast_that_changes_values_is_not_skipped() -> Result<()> {
    let (_turn, x) = (turn(), nd::ones([1, 128], F32)?.copy());
    let (bytes, halves) =
        (nd::full([128, 128], -1, I8)?.copy(), nd::full([128, 128], 1.001, F16)?.copy());
    for (w, dtype, sum) in [
        (&bytes, DType::U8, 32640.0),
        (&bytes, DType::Bool, 128.0),
        (&halves, BF16, 128.0),
        (&halves, I8, 128.0),
    ] {
        for weights in [w.cast(dtype) * &x, w.cast(dtype).cast(F32)] {
            assert_eq!(x.matmul(weights)?.get::<f32>([0, 0])?, sum, "{dtype}");
        }
    }
    Ok(())
}
