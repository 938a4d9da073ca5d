//! A result of a narrow dtype takes little more memory than its own, though it is computed wide.

use ndweave::DType::{self, BF16, Bool, F16, F32, I8, I16, I64, U8};
use ndweave::random::Rng;
use ndweave::runtime::{memory, memory_limit, set_memory_limit};
use ndweave::signal::{Conv2d, Mode, convolve};
use ndweave::{self as nd, NdArray, Result};
use ndweave_tests::turn::turn;

/// Small whole numbers, whose sums here are exact in `F32`.
fn values<const N: usize>(shape: [usize; N], dtype: DType) -> Result<NdArray> {
    let high = if dtype == Bool { 2 } else { 7 };
    Ok(Rng::new(N as u64).integers(0, high, shape, U8)?.cast(dtype).copy())
}

/// Passes if `narrow` gives `wide` cast to `dtype`, in the result's memory and `spare` bytes.
fn check(dtype: DType, spare: usize, wide: NdArray, narrow: impl FnOnce() -> Result<NdArray>) {
    let whole = if matches!(dtype, F16 | BF16) { wide } else { wide.cast(I64) };
    let (expected, limit) = (whole.cast(dtype).copy(), memory_limit());
    drop(whole);
    set_memory_limit(memory().in_use + expected.size() * dtype.itemsize() + spare);
    let found = narrow().and_then(|found| found.eval().map(|()| found));
    set_memory_limit(limit);
    let found = found.unwrap();
    assert!(found.dtype() == dtype && found == expected, "{dtype} {}", expected.shape());
}

/// What the blocks of a result of `dtype` may take, with room for each one's narrow copy.
fn blocks(dtype: DType) -> usize {
    (5 << 20) * dtype.itemsize()
}

#[test]
fn a_scan_takes_only_its_result() -> Result<()> {
    let _turn = turn();
    for (dtype, shape, axis) in [(U8, [1, 200_000], 1), (I16, [600, 300], 0), (Bool, [9000, 9], 1)]
    {
        let a = values(shape, dtype)?;
        check(dtype, 4096, a.cumsum(axis)?, || a.cumsum_as(axis, dtype));
        let odd = (&a | true).copy();
        check(dtype, 4096, odd.cumprod(axis)?, || odd.cumprod_as(axis, dtype));
    }
    let a = values([20, 5000], F16)?;
    check(F16, 4096, a.cast(F32).cumsum(1)?, || a.cumsum(1));
    Ok(())
}

#[test]
fn reductions_go_by_blocks() -> Result<()> {
    let _turn = turn();
    let a = values([2, 1501, 1001], I8)?;
    check(I8, blocks(I8), a.sum(0)?, || a.sum_as(0, I8));
    check(I8, blocks(I8), a.prod(0)?, || a.prod_as(0, I8));
    check(I8, blocks(I8), a.sum(0)?.t(), || nd::einsum("ijk->kj", [&a]));
    let a = values([3_000_001, 2], BF16)?;
    check(BF16, blocks(BF16), a.cast(F32).mean(1)?, || a.mean(1));
    check(BF16, blocks(BF16), a.cast(F32).softmax(1)?, || a.softmax(1));
    Ok(())
}

#[test]
fn products_go_by_blocks() -> Result<()> {
    let _turn = turn();
    for dtype in [U8, Bool, F16] {
        let pairs = [
            (values([2001, 9], dtype)?, values([9, 1503], dtype)?),
            (values([3, 1, 700, 9], dtype)?, values([2, 9, 600], dtype)?),
            (values([9, 200_001], dtype)?, values([200_001, 8], dtype)?),
            (values([2000, 1], dtype)?, values([1, 1500], dtype)?),
        ];
        for (a, b) in pairs {
            check(dtype, blocks(dtype), a.cast(F32).matmul(b.cast(F32))?, || a.matmul(&b));
        }
    }
    Ok(())
}

#[test]
fn convolutions_go_by_blocks() -> Result<()> {
    let _turn = turn();
    let (image, kernel) = (values([1501, 1203], U8)?, values([3, 4], U8)?);
    for mode in [Mode::Full, Mode::Same, Mode::Valid] {
        let wide = convolve(image.cast(F32), &kernel, mode)?;
        check(U8, blocks(U8), wide, || convolve(&image, &kernel, mode));
    }
    let (images, weights) = (values([37, 2, 128, 128], U8)?, values([3, 2, 3, 3], U8)?);
    let layer = Conv2d::new().padding(1);
    let wide = layer.apply(images.cast(F32), &weights)?;
    check(U8, blocks(U8), wide, || layer.apply(&images, &weights));
    Ok(())
}
