//! Batched matrix products: single-threaded kernels on blocks that our threads share.
//!
//! The kernels are faer's, but for the real products that `tiled` and `thin` do better.

mod blocks;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
mod panel;
mod thin;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_variables))]
mod tiled;
mod whole;

use std::ops::Range;

use ndweave_core::number::Complex;
use ndweave_core::{DType, Layout, Native, Number, Scalar, dims};
use ndweave_faer::product::{Matrix, Multiply};

pub(crate) use self::thin::dot as short_dot;
pub use self::whole::Whole;
use crate::memory::{Buffer, OutOfMemory, Scratch, SharedPtr};
use crate::{packing, threads};

/// Multiplies `[batch.., m, k]` by `[batch.., k, n]`, in `F32`, `F64`, `C64` or `C128`.
///
/// `k` must not be zero. The result is row-major.
pub fn matmul(a: (&Buffer, &Layout), b: (&Buffer, &Layout)) -> Result<Buffer, OutOfMemory> {
    let (dtype, last, mut shape) = (a.0.dtype(), a.1.shape.len() - 1, dims(&a.1.shape));
    shape[last] = b.1.shape[last];
    let layout = Layout::row_major(&shape);
    let mut out = Buffer::new(dtype, layout.size())?;
    part(Whole::of(&a.1.shape, &b.1.shape), a, b, (&mut out, &layout))?;
    Ok(out)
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
    multiply(Whole::of(&a.1.shape, &b.1.shape), [alpha, beta], a, b, out)
}

/// Overwrites `out` with some rows or matrices of a `whole` product, with the bits that they have there.
/// That [may be cut](Whole::may_be_cut_at) where they start and end.
pub(crate) fn part(
    whole: Whole,
    a: (&Buffer, &Layout),
    b: (&Buffer, &Layout),
    out: (&mut Buffer, &Layout),
) -> Result<(), OutOfMemory> {
    multiply(
        whole,
        [true, false].map(|value| Scalar::new(Number::Bool(value), a.0.dtype())),
        a,
        b,
        out,
    )
}

fn multiply(
    whole: Whole,
    scalars: [Scalar; 2],
    a: (&Buffer, &Layout),
    b: (&Buffer, &Layout),
    out: (&mut Buffer, &Layout),
) -> Result<(), OutOfMemory> {
    match a.0.dtype() {
        DType::F32 => run::<f32>(whole, scalars, [a, b], out, thin::multiply_add, tiled::kernel),
        DType::F64 => run::<f64>(whole, scalars, [a, b], out, thin::multiply_add, tiled::kernel),
        DType::C64 => run::<Complex<f32>>(whole, scalars, [a, b], out, by_faer, |_| None),
        _ => run::<Complex<f64>>(whole, scalars, [a, b], out, by_faer, |_| None),
    }
}

/// As [`Multiply::multiply_add`].
type Kernel<T> = unsafe fn(Matrix<T>, T, Matrix<T>, Matrix<T>, T);

/// # Safety
///
/// As for [`Multiply::multiply_add`].
unsafe fn by_faer<T: Multiply>(out: Matrix<T>, alpha: T, a: Matrix<T>, b: Matrix<T>, beta: T) {
    packing::offer([a.shape[0], a.shape[1], b.shape[1]]);
    // SAFETY: passed on to the caller.
    unsafe { T::multiply_add(out, alpha, a, b, beta) }
}

fn run<T: Multiply + Native>(
    whole: Whole,
    scalars: [Scalar; 2],
    [a, b]: [(&Buffer, &Layout); 2],
    out: (&mut Buffer, &Layout),
    kernel: Kernel<T>,
    tiled: fn([usize; 3]) -> Option<tiled::Kernel<T>>,
) -> Result<(), OutOfMemory> {
    let ([batch @ .., m, k], [.., n]) = (&a.1.shape[..], &b.1.shape[..]) else {
        panic!("matmul takes matrices");
    };
    let (m, k, n, matrices) = (*m, *k, *n, batch.iter().product::<usize>());
    for (buffer, layout, sides) in [(a.0, a.1, [m, k]), (b.0, b.1, [k, n]), (out.0, out.1, [m, n])]
    {
        buffer.check(T::STORED_AS, layout);
        assert!(layout.shape.iter().eq(batch.iter().chain(&sides)));
    }
    assert!(k > 0 && !out.1.may_overlap());
    if out.1.size() == 0 {
        return Ok(());
    }
    let [alpha, beta] = scalars.map(|scalar| T::from_number(scalar.number()));
    let [a, b] = [a, b].map(|(buffer, layout)| Batch(SharedPtr::new(buffer.as_ptr()), layout));
    let out = Batch(SharedPtr::new(out.0.as_mut_ptr()), out.1);

    let tiled = tiled(whole.sides);
    if whole.matrices == 1 && tiled.is_none() && blocks::is_one(whole.sides) {
        // SAFETY: the layouts were checked above, and `out` is borrowed mutably.
        unsafe { kernel(out.matrix(0), alpha, a.matrix(0), b.matrix(0), beta) };
        return Ok(());
    }

    let product = Product { alpha, a, b, beta, out, matrices, sides: [m, k, n] };
    // A vector's product is quickest on long runs of the matrix's memory.
    let gapless = |x: &Batch, axis: usize| x.1.strides[batch.len() + axis] == 1;
    let inner_first =
        (whole.sides[0] == 1 && gapless(&product.b, 1)) || (n == 1 && gapless(&product.a, 0));
    let block = blocks::fixed(whole.matrices, whole.sides, inner_first);
    if block[1] < k {
        return product.in_partial_sums(block, kernel, tiled);
    }
    let threads = threads::useful(product.work());
    let block =
        if tiled.is_some() { blocks::for_threads(matrices, product.sides, threads) } else { block };
    // The inner axis is whole, so no two blocks share any of `out`.
    product.multiply(block, kernel, tiled, &|x| (x.out, alpha, beta))
}

/// `out ← alpha a b + beta out` on layouts that were checked against their buffers.
struct Product<'a, T> {
    alpha: T,
    a: Batch<'a>,
    b: Batch<'a>,
    beta: T,
    out: Batch<'a>,
    matrices: usize,
    sides: [usize; 3],
}

/// Matching parts of the three matrices, all within their buffers. Only blocks that differ in
/// `layer` alone share any of `out`.
#[derive(Clone, Copy)]
struct Block<T> {
    a: Matrix<T>,
    b: Matrix<T>,
    out: Matrix<T>,
    /// Counts the pieces of the inner axis, through the whole batch.
    layer: usize,
    /// Where `out` starts in its matrix.
    corner: [usize; 2],
}

type Blocks<'a, T> = &'a mut dyn Iterator<Item = Block<T>>;

/// Gives the matrix that a block writes, which no other shares, and its `alpha` and `beta`.
type Target<'a, T> = &'a (dyn Fn(&Block<T>) -> (Matrix<T>, T, T) + Sync);

impl<T: Multiply + Native> Product<'_, T> {
    /// The whole cost, in additions.
    fn work(&self) -> usize {
        Whole { matrices: self.matrices, sides: self.sides }.work()
    }

    /// Calls `worker` on some threads, and between them hands out each block of this shape once.
    fn share(&self, [height, depth, width]: [usize; 3], worker: &(dyn Fn(Blocks<'_, T>) + Sync)) {
        let [m, k, n] = self.sides;
        let [down, deep, across] = [m.div_ceil(height), k.div_ceil(depth), n.div_ceil(width)];
        let block = |number: usize| {
            let (layer, place) = split(number, down * across);
            let ((matrix, p), (i, j)) = (split(layer, deep), split(place, across));
            let (i, p, j) = (i * height, p * depth, j * width);
            let (rows, inner, columns) = (height.min(m - i), depth.min(k - p), width.min(n - j));
            Block {
                a: self.a.matrix(matrix).part([i, p], [rows, inner]),
                b: self.b.matrix(matrix).part([p, j], [inner, columns]),
                out: self.out.matrix(matrix).part([i, j], [rows, columns]),
                layer,
                corner: [i, j],
            }
        };
        let count = self.matrices * deep * down * across;
        threads::share_runs(count, self.work(), &|numbers| worker(&mut numbers.map(&block)));
    }

    /// Multiplies each block, with `tiled` if there is one.
    fn multiply(
        &self,
        block: [usize; 3],
        kernel: Kernel<T>,
        tiled: Option<tiled::Kernel<T>>,
        target: Target<'_, T>,
    ) -> Result<(), OutOfMemory> {
        let Some(tiled) = tiled else {
            self.share(block, &|blocks| {
                for (x, (out, alpha, beta)) in blocks.map(|x| (x, target(&x))) {
                    // SAFETY: `run` checked the layouts that the block is part of, `share` hands it
                    // out once, and `target` gives it an `out` of its own.
                    unsafe { kernel(out, alpha, x.a, x.b, beta) }
                }
            });
            return Ok(());
        };
        let scratch = Scratch::new(threads::useful(self.work()), [tiled::scratch_len::<T>(block)])?;
        self.share(block, &|blocks| {
            scratch.lend(|[room]| {
                for (x, (out, alpha, beta)) in blocks.map(|x| (x, target(&x))) {
                    // SAFETY: as above, and `tiled::kernel` chose the kernel for this CPU.
                    unsafe { tiled(out, alpha, x.a, x.b, beta, room) }
                }
            })
        });
        Ok(())
    }

    /// Gives each piece of the inner axis a result of its own, then adds those up.
    fn in_partial_sums(
        &self,
        block: [usize; 3],
        kernel: Kernel<T>,
        tiled: Option<tiled::Kernel<T>>,
    ) -> Result<(), OutOfMemory> {
        let [m, k, n] = self.sides;
        let deep = k.div_ceil(block[1]);
        let mut sums = Buffer::new(T::STORED_AS, self.matrices * deep * m * n)?;
        let start = SharedPtr::new(sums.as_mut_ptr());
        let sum = |layer: usize| Matrix {
            ptr: start.get::<T>().wrapping_add(layer * m * n),
            shape: [m, n],
            strides: [n as isize, 1],
        };
        self.multiply(block, kernel, tiled, &|x| {
            (sum(x.layer).part(x.corner, x.out.shape), T::ONE, T::ZERO)
        })?;

        let mut one = T::ONE;
        let ones = Matrix { ptr: &raw mut one, shape: [1, deep], strides: [0, 0] };
        for (matrix, i) in (0..self.matrices * m).map(|row| (row / m, row % m)) {
            let (ptr, strides) = (sum(matrix * deep).at(i, 0), [(m * n) as isize, 1]);
            let rows = Matrix { ptr, shape: [deep, n], strides };
            let out = self.out.matrix(matrix).part([i, 0], [1, n]);
            // SAFETY: the threads have finished, and `rows` is row `i` of each of this matrix's sums.
            unsafe { kernel(out, self.alpha, ones, rows, self.beta) };
        }
        Ok(())
    }
}

/// The start of a buffer, and the layout of the matrices in it.
struct Batch<'a>(SharedPtr, &'a Layout);

impl Batch<'_> {
    /// Matrix `number`, counting in row-major order.
    fn matrix<T>(&self, mut number: usize) -> Matrix<T> {
        let Layout { shape, strides, offset } = self.1;
        let (batch, mut position) = (shape.len() - 2, *offset as isize);
        for axis in (0..batch).rev() {
            let index;
            (number, index) = split(number, shape[axis]);
            position += index as isize * strides[axis];
        }
        Matrix {
            ptr: self.0.get::<T>().wrapping_offset(position),
            shape: [shape[batch], shape[batch + 1]],
            strides: [strides[batch], strides[batch + 1]],
        }
    }
}

/// The quotient and the remainder. Dividing would take as long as a tiny product.
#[inline(always)]
fn split(number: usize, len: usize) -> (usize, usize) {
    match len {
        1 => (number, 0),
        _ if number < len => (0, number),
        _ => (number / len, number % len),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
