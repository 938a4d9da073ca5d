//! Batched matrix products: single-threaded kernels on blocks that our threads share.
//!
//! The kernel is the `general` one, but for the real products that `tiled`, `thin`, `one_row` and `few_rows` do better.

mod blocks;
mod few_rows;
mod general;
mod matrix;
mod matvec;
mod narrow;
mod one_row;
mod panel;
mod product;
mod thin;
mod tiled;
mod weights;
mod whole;

use std::ops::Range;

use ndweave_core::number::Complex;
use ndweave_core::{DType, Layout, Native, Number, Scalar, dims};

use self::general::Multiply;
use self::matrix::Matrix;
pub use self::narrow::Factor;
use self::product::{Batch, Product};
pub(crate) use self::thin::dot as short_dot;
pub use self::whole::Whole;
use crate::memory::{Buffer, OutOfMemory, SharedPtr};

/// Multiplies `[batch.., m, k]` by `[batch.., k, n]`, in `F32`, `F64`, `C64` or `C128`.
///
/// `k` must not be zero. The result is row-major.
pub fn matmul(a: (&Buffer, &Layout), b: (&Buffer, &Layout)) -> Result<Buffer, OutOfMemory> {
    of_factors(a.0.dtype(), [a, b].map(Factor::plain))
}

/// What [`matmul`] gives for `F32` copies of the two `factors`, which are not made.
pub fn narrow(factors: [Factor<'_>; 2]) -> Result<Buffer, OutOfMemory> {
    of_factors(DType::F32, factors)
}

fn of_factors(dtype: DType, factors: [Factor<'_>; 2]) -> Result<Buffer, OutOfMemory> {
    let [a, b] = factors.map(|factor| factor.elements.1);
    let (last, mut shape) = (a.shape.len() - 1, dims(&a.shape));
    shape[last] = b.shape[last];
    let layout = Layout::row_major(&shape);
    let mut out = Buffer::new(dtype, layout.size())?;
    multiply(Whole::of(&a.shape, &b.shape), overwriting(dtype), factors, (&mut out, &layout))?;
    Ok(out)
}

/// The `alpha` and `beta` that give the product alone.
fn overwriting(dtype: DType) -> [Scalar; 2] {
    [true, false].map(|value| Scalar::new(Number::Bool(value), dtype))
}

/// The one-element product of two vectors of one length, with the bits that [`matmul`] gives for them
/// as a row and a column. The length must not be zero.
#[inline]
pub fn dot(a: (&Buffer, &Layout), b: (&Buffer, &Layout)) -> Result<Buffer, OutOfMemory> {
    match (a.0.dtype(), run_of(a.1), run_of(b.1)) {
        (DType::F32, Some(x), Some(y)) if x.len() == y.len() => {
            Buffer::from_slice(&[thin::dot::<f32>(&a.0.as_slice()[x], &b.0.as_slice()[y])])
        }
        (DType::F64, Some(x), Some(y)) if x.len() == y.len() => {
            Buffer::from_slice(&[thin::dot::<f64>(&a.0.as_slice()[x], &b.0.as_slice()[y])])
        }
        _ => dot_as_matrices(a, b),
    }
}

/// The positions of a gapless vector that is short enough to be multiplied in one block.
#[inline]
fn run_of(layout: &Layout) -> Option<Range<usize>> {
    let (&[len @ 1..=usize::MAX], [1]) = (&layout.shape[..], &layout.strides[..]) else {
        return None;
    };
    blocks::is_one([1, len, 1]).then(|| layout.offset..layout.offset + len)
}

fn dot_as_matrices(a: (&Buffer, &Layout), b: (&Buffer, &Layout)) -> Result<Buffer, OutOfMemory> {
    let as_matrix = |vector: &Layout, axis: usize| {
        let (&[len], &[stride]) = (&vector.shape[..], &vector.strides[..]) else {
            panic!("dot takes vectors");
        };
        let mut matrix = Layout { offset: vector.offset, ..Layout::row_major(&[1, 1]) };
        (matrix.shape[axis], matrix.strides[axis], matrix.strides[1 - axis]) = (len, stride, 0);
        matrix
    };
    matmul((a.0, &as_matrix(a.1, 1)), (b.0, &as_matrix(b.1, 0)))
}

/// Overwrites `out` with `alpha` times what [`matmul`] gives, plus `beta` times `out`, which is not
/// read if `beta` is zero. A failure leaves it as it was.
pub fn gemm(
    alpha: Scalar,
    a: (&Buffer, &Layout),
    b: (&Buffer, &Layout),
    beta: Scalar,
    out: (&mut Buffer, &Layout),
) -> Result<(), OutOfMemory> {
    multiply(Whole::of(&a.1.shape, &b.1.shape), [alpha, beta], [a, b].map(Factor::plain), out)
}

/// Overwrites `out` with some rows or matrices of a `whole` product, with the bits that they have there.
/// That [may be cut](Whole::may_be_cut_at) where they start and end.
pub(crate) fn part(
    whole: Whole,
    a: (&Buffer, &Layout),
    b: (&Buffer, &Layout),
    out: (&mut Buffer, &Layout),
) -> Result<(), OutOfMemory> {
    multiply(whole, overwriting(a.0.dtype()), [a, b].map(Factor::plain), out)
}

fn multiply(
    whole: Whole,
    scalars: [Scalar; 2],
    factors: [Factor<'_>; 2],
    out: (&mut Buffer, &Layout),
) -> Result<(), OutOfMemory> {
    let arrays @ [a, b] = factors.map(|factor| factor.elements);
    let ([batch @ .., m, k], [.., n]) = (&a.1.shape[..], &b.1.shape[..]) else {
        panic!("matmul takes matrices");
    };
    let (m, k, n, dtype) = (*m, *k, *n, out.0.dtype());
    for (buffer, layout, sides) in [(a.0, a.1, [m, k]), (b.0, b.1, [k, n]), (out.0, out.1, [m, n])]
    {
        buffer.check(if dtype == DType::F32 { buffer.dtype() } else { dtype }, layout);
        assert!(layout.shape.iter().eq(batch.iter().chain(&sides)));
    }
    assert!(k > 0 && !out.1.may_overlap());
    if out.1.size() == 0 {
        return Ok(());
    }
    let out = Batch(SharedPtr::new(out.0.as_mut_ptr()), out.1);
    let own = Whole { matrices: batch.iter().product(), sides: [m, k, n] };
    match dtype {
        DType::F32 => {
            let product = Product::new(own, scalars, out, thin::multiply_add);
            match a.0.dtype() != dtype || b.0.dtype() != dtype || narrow::takes(whole) {
                true => narrow::run(whole, &product, factors),
                false => run(whole, &product, arrays, tiled::kernel(whole.sides)),
            }
        }
        DType::F64 => {
            let product = Product::<f64>::new(own, scalars, out, thin::multiply_add);
            run(whole, &product, arrays, tiled::kernel(whole.sides))
        }
        DType::C64 => run::<Complex<f32>>(
            whole,
            &Product::new(own, scalars, out, Multiply::multiply_add),
            arrays,
            None,
        ),
        DType::C128 => run::<Complex<f64>>(
            whole,
            &Product::new(own, scalars, out, Multiply::multiply_add),
            arrays,
            None,
        ),
        _ => panic!("matmul takes floats"),
    }
}

/// As [`Multiply::multiply_add`].
type Kernel<T> = unsafe fn(Matrix<T>, T, Matrix<T>, Matrix<T>, T);

/// Runs `product` on two factors of `T`s, whose layouts were checked against their buffers.
fn run<T: Multiply + Native>(
    whole: Whole,
    product: &Product<'_, T>,
    factors: [(&Buffer, &Layout); 2],
    tiled: Option<tiled::Kernel<T>>,
) -> Result<(), OutOfMemory> {
    let ([a, b], &Product { alpha, beta, kernel, .. }) = (factors.map(Batch::of), product);
    if whole.matrices == 1 && tiled.is_none() && blocks::is_one(whole.sides) {
        // SAFETY: the layouts were checked, and the result is borrowed mutably.
        unsafe { kernel(product.out.matrix(0), alpha, a.matrix(0), b.matrix(0), beta) };
        return Ok(());
    }
    let gapless = [a.matrix::<T>(0).strides[0] == 1, b.matrix::<T>(0).strides[1] == 1];
    let shape = product.block(whole, gapless, tiled.is_some());
    product.run(shape, tiled.map_or(0, |_| tiled::scratch_len::<T>(shape)), &|block, scratch| {
        let ([i, p, j], [m, n]) = (block.start, block.out.shape);
        let a = a.matrix(block.matrix).part([i, p], [m, block.depth]);
        let b = b.matrix(block.matrix).part([p, j], [block.depth, n]);
        // SAFETY: the block lies within those layouts, and has an `out` of its own. `tiled::kernel` chose its
        // kernel for this CPU.
        unsafe {
            match tiled {
                Some(tiled) => tiled(block.out, block.alpha, a, b, block.beta, scratch),
                None => kernel(block.out, block.alpha, a, b, block.beta),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Level;

    /// The entries are small whole numbers, so that every order of summing is exact.
    #[test]
    fn the_kernels_that_need_no_faer_agree_with_a_loop() {
        for (m, k, n) in [(1, 3, 9), (7, 5, 3), (13, 600, 17), (40, 33, 70)] {
            let entries = |len: usize, step: usize| {
                Vec::from_iter((0..len).map(|i| (i * step % 11) as f32 - 5.0))
            };
            let (mut a, mut b, old) = (entries(m * k, 3), entries(k * n, 7), entries(m * n, 2));
            let expected = Vec::from_iter((0..m * n).map(|at| {
                let sum: f32 = (0..k).map(|p| a[at / n * k + p] * b[at % n * k + p]).sum();
                2.0 * sum - old[at]
            }));
            let rows = |values: &mut [f32], shape: [usize; 2]| Matrix {
                ptr: values.as_mut_ptr(),
                shape,
                strides: [shape[1] as isize, 1],
            };
            let (a, b) = (rows(&mut a, [m, k]), rows(&mut b, [n, k]).t());
            for level in Level::available().iter().copied().map(Some).chain([None]) {
                let mut got = old.clone();
                let mut scratch = vec![0.0; tiled::scratch_len::<f32>([m, k, n])];
                let out = rows(&mut got, [m, n]);
                // SAFETY: each matrix has a vector of its own, and this CPU has the level.
                unsafe {
                    match level {
                        Some(level) => tiled::of_level(level)(out, 2.0, a, b, -1.0, &mut scratch),
                        None => general::plainly(out, 2.0, a, b, -1.0),
                    }
                }
                assert_eq!(got, expected, "{m} by {k} by {n} on {level:?}");
            }
        }
    }

    #[test]
    fn a_dot_has_the_bits_of_a_product_of_matrices() {
        let mut x = 0.0f64;
        let mut next = || {
            x += 1.0;
            x.sin()
        };
        let doubles = Buffer::from_fn(70_003, &mut next).unwrap();
        let singles = Buffer::from_fn(70_003, || next() as f32).unwrap();
        let _level = crate::simd::hold_level();
        for buffer in [&singles, &doubles] {
            for len in (1..200).chain([1000, 65_536, 65_537, 70_000]) {
                let [a, b] = [0, 3].map(|offset| Layout { offset, ..Layout::row_major(&[len]) });
                let (a, b) = ((buffer, &a), (buffer, &b));
                assert_eq!(
                    dot(a, b).unwrap().as_bytes(),
                    dot_as_matrices(a, b).unwrap().as_bytes()
                );
            }
        }
    }
}
