//! Kinds of fault that other array libraries shipped, looked for in every operation that could
//! have them. `numerics.rs` has the original reports, and the oracle tries NaN and every layout.

use ndweave::DType::{BF16, F16, F32, F64, I64, U8};
use ndweave::{self as nd, NdArray, Result, Side, array, linalg, s};

#[test]
fn a_batch_with_a_zero_stride_multiplies() -> Result<()> {
    let a = array![[1.0, 2.0], [3.0, 4.0]].broadcast_to([2, 2, 2])?;
    let b = nd::arange(0, 8, 1, F64)?.reshape([2, 2, 2])?;
    assert_eq!(a.matmul(b)?, array![[[4, 7], [8, 15]], [[16, 19], [36, 43]]]);
    Ok(())
}

#[test]
fn flattening_ignores_the_order_in_memory() -> Result<()> {
    assert_eq!(
        nd::arange(0, 6, 1, I64)?.reshape([2, 3])?.t().reshape(6)?,
        array![0, 3, 1, 4, 2, 5]
    );
    Ok(())
}

#[test]
fn nan_sorts_last_whatever_its_sign() -> Result<()> {
    let a = array![2.0, -f64::NAN, f64::NEG_INFINITY, 0.5];
    for (dtype, copies) in [(F16, 1), (BF16, 700), (F32, 1), (F32, 700), (F64, 1), (F64, 700)] {
        let a = a.cast(dtype).tile(copies)?;
        let sorted = a.sort(0)?.slice(s![..;copies])?;
        assert_eq!(sorted.slice(..3)?, array![f64::NEG_INFINITY, 0.5, 2.0]);
        assert!(sorted.get::<f64>(3)?.is_nan() && a.median(0)?.item::<f64>()?.is_nan());
        assert_eq!(a.argsort(0)?.slice(s![..;copies])?, array![2, 3, 0, 1]);
        assert_eq!(a.top_k(1, 0)?.indices, array![1]);
        assert_eq!(sorted.searchsorted(a.slice(..2)?, Side::Left)?, array![2, 3]);
    }
    Ok(())
}

#[test]
fn every_write_reads_its_own_array_first() -> Result<()> {
    type Write = fn(&mut NdArray, NdArray) -> Result<()>;
    let writes: [Write; 8] = [
        |a, b| a.set(.., b),
        |a, b| a.try_sub_assign(b),
        |a, b| a.set_where(b.greater(3)?, b),
        |a, b| a.set_filtered(b.greater(-1)?, b.ravel()),
        |a, b| a.set_diagonal(b.row(0)?),
        |a, b| a.put(b.row(0)? % b.dim(0)?, b, 1),
        |a, b| a.put_add(b.row(0)? % 2, b, 0),
        |a, b| a.set_strided(b.shape().clone(), [1, b.dim(0)?], 0, b),
    ];
    for (write, n) in writes.into_iter().flat_map(|write| [(write, 3), (write, 300)]) {
        let fresh = || nd::arange(0, n * n, 1, I64)?.reshape([n, n]);
        let (mut overlapping, mut separate) = (fresh()?, fresh()?);
        let itself = overlapping.t().flip(0)?;
        write(&mut overlapping, itself)?;
        write(&mut separate, fresh()?.t().flip(0)?.copy())?;
        assert_eq!(overlapping, separate);
    }
    Ok(())
}

#[test]
fn no_total_stalls_where_its_dtype_stops_counting() -> Result<()> {
    for (dtype, n) in [(BF16, 1024), (F16, 4096), (F32, 17_000_000)] {
        let ones = nd::ones([], dtype)?.broadcast_to([n, 2])?;
        let column = ones.column(0)?;
        let totals = [
            ones.nansum(0)?,
            ones.cumsum(0)?.row(-1)?,
            linalg::vector_norm(&ones, 1.0, 0)?,
            linalg::squared_euclidean(&column, nd::zeros([], dtype)?, 0)?,
            ones.count_nonzero(0)?,
            column.matmul(&column)?,
        ];
        for (k, total) in totals.iter().enumerate() {
            assert!(total.equal(n)?.all(..)?.item::<bool>()?, "total {k} of {dtype} is {total}");
        }
        assert_eq!(ones.nanmean(0)?, array![1, 1]);
    }
    Ok(())
}

#[test]
fn results_that_fit_do_not_overflow_on_the_way() -> Result<()> {
    for (dtype, most) in [(F16, 65504.0), (F32, f32::MAX.into()), (F64, f64::MAX)] {
        let (a, b) = (nd::full(4, most, dtype)?, nd::full(4, -most, dtype)?);
        for same in [a.logsumexp(0)?, a.median(0)?, a.quantile(0.4, 0)?, a.logaddexp(&a)?] {
            assert!(same.equal(most)?.all(..)?.item::<bool>()?);
        }
        assert_eq!(nd::concat([&a, &b], 0)?.quantile(0.5, 0)?, nd::scalar(0));
        assert_eq!([a.softmax(0)?, b.softmax(0)?], [array![0.25; 4], array![0.25; 4]]);
        assert_eq!([a.sigmoid(), b.sigmoid()], [array![1; 4], array![0; 4]]);
        assert_eq!(linalg::vector_norm(&a / 4, 2.0, 0)?, nd::scalar(most / 2.0));
        assert_eq!(linalg::normalize(&a, 0)?, array![0.5; 4]);
        assert_eq!(linalg::cosine_similarity(&a, &b, 0)?, nd::scalar(-1));
        assert_eq!(nd::linspace(-most, most, 3, dtype)?, array![-most, 0.0, most]);
        assert_eq!(nd::arange(-most, most, most, dtype)?, array![-most, 0.0]);
    }
    Ok(())
}

#[test]
fn the_least_numbers_have_a_direction() -> Result<()> {
    for least in [nd::full(2, f32::from_bits(1), F32)?, nd::full(2, 5e-324, F64)?] {
        assert!(linalg::normalize(least, 0)?.allclose(0.5f64.sqrt(), 1e-7, 0.0)?);
    }
    Ok(())
}

#[test]
fn integers_past_two_to_the_53_are_never_rounded() -> Result<()> {
    let big = (1i64 << 60) + 1;
    let a = array![big, big + 1, big - 1];
    assert_eq!(
        [a.argsort(0)?, a.unique_values()?],
        [array![2, 0, 1], array![big - 1, big, big + 1]]
    );
    assert_eq!(a.isin(array![big as u64])?, array![true, false, false]);
    assert_eq!(a.sort(0)?.searchsorted(big, Side::Right)?, nd::scalar(2));
    assert_eq!(a.clip(big, big)?, array![big; 3]);
    assert_eq!([a.diff(1, 0)?, a.cumsum(0)? - big], [array![1, -2], array![0, big + 1, 2 * big]]);
    assert_eq!(a.matmul(array![1, -1, 0])?, nd::scalar(-1));
    assert_eq!(array![3i64].pow(39)?, array![3i64.pow(39)]);
    assert_eq!(nd::linspace(0, i64::MAX, 2, I64)?, array![0, i64::MAX]);
    Ok(())
}

#[test]
fn positions_past_two_to_the_32_are_never_cut_short() -> Result<()> {
    let len = (1usize << 32) + 8;
    let a = array![[3u8], [5]].broadcast_to([2, len])?;
    assert_eq!(a.take([len - 3], 1)?, array![[3], [5]]);
    assert_eq!(a.slice(s![.., len - 3..])?.shape(), [2, 3]);
    assert_eq!(a.lanes(0)?.nth(len - 1), Some(array![3, 5]));
    assert_eq!(a.windows(2, 1usize << 31, 1)?.shape(), [2, 3, 2]);
    assert!(array![1, 2].take([1i64 << 32], 0).is_err());
    assert_eq!(array![1i64 << 32].one_hot(2, U8)?, array![[0, 0]]);
    assert_eq!(array![1, 2, 3].roll(1i64 << 32, 0)?, array![3, 1, 2]);
    Ok(())
}

#[test]
fn a_place_that_is_written_endlessly_is_written_once() -> Result<()> {
    let mut a = array![0, 0, 0];
    a.set_strided([1 << 50, 2, 2], [0, 0, 2], 0, array![[1, 2], [3, 4]])?;
    assert_eq!(a, array![3, 0, 4]);
    Ok(())
}
