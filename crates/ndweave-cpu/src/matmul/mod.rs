//! Batched matrix products: single-threaded kernels, mostly faer's, on blocks that our threads share.

mod blocks;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
mod packed;

use std::sync::Mutex;

use ndweave_core::number::Complex;
use ndweave_core::{DType, Layout, Native, Number, Scalar};
use ndweave_faer::product::{Matrix, Multiply};

use self::blocks::PRODUCTS_PER_ADDITION;
use crate::memory::{Buffer, OutOfMemory, SharedPtr};
use crate::threads;

/// Multiplies `[batch.., m, k]` by `[batch.., k, n]`, in `F32`, `F64`, `C64` or `C128`.
///
/// `k` must not be zero. The result is row-major.
pub fn matmul(a: (&Buffer, &Layout), b: (&Buffer, &Layout)) -> Result<Buffer, OutOfMemory> {
    let (dtype, last, mut shape) = (a.0.dtype(), a.1.shape.len() - 1, a.1.shape.clone());
    shape[last] = b.1.shape[last];
    let layout = Layout::row_major(&shape);
    let mut out = Buffer::new(dtype, layout.size())?;
    let [zero, one] = [false, true].map(|value| Scalar::new(Number::Bool(value), dtype));
    gemm(one, a, b, zero, (&mut out, &layout))?;
    Ok(out)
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
    let coefficients = [alpha, beta];
    match a.0.dtype() {
        DType::F32 => multiply_add::<f32>(coefficients, a, b, out, packed::kernel()),
        DType::F64 => multiply_add::<f64>(coefficients, a, b, out, packed::kernel()),
        DType::C64 => multiply_add::<Complex<f32>>(coefficients, a, b, out, None),
        _ => multiply_add::<Complex<f64>>(coefficients, a, b, out, None),
    }
}

fn multiply_add<T: Multiply + Native>(
    coefficients: [Scalar; 2],
    a: (&Buffer, &Layout),
    b: (&Buffer, &Layout),
    out: (&mut Buffer, &Layout),
    packed: Option<packed::Kernel<T>>,
) -> Result<(), OutOfMemory> {
    let ([batch @ .., m, k], [.., n]) = (&a.1.shape[..], &b.1.shape[..]) else {
        panic!("matmul takes matrices");
    };
    let (m, k, n, matrices) = (*m, *k, *n, batch.iter().product::<usize>());
    for (buffer, layout, sides) in [(a.0, a.1, [m, k]), (b.0, b.1, [k, n]), (out.0, out.1, [m, n])]
    {
        buffer.check(T::STORED_AS, layout);
        assert_eq!(layout.shape.split_last_chunk(), Some((batch, &sides)));
    }
    assert!(k > 0 && !out.1.may_overlap());
    if out.1.size() == 0 {
        return Ok(());
    }
    let [alpha, beta] = coefficients.map(|scalar| T::from_number(scalar.number()));
    let [a, b] = [a, b].map(|(buffer, layout)| Batch(SharedPtr::new(buffer.as_ptr()), layout));
    let out = Batch(SharedPtr::new(out.0.as_mut_ptr()), out.1);

    let work = blocks::cost([m, k, n]).saturating_mul(matrices) / PRODUCTS_PER_ADDITION;
    let (fixed, threads) = (blocks::fixed(matrices, [m, k, n]), threads::useful(work));
    let packed = packed.filter(|_| fixed[1] == k && packed::suits([m, k, n]));
    let [height, depth, width] =
        if packed.is_some() { blocks::for_threads(matrices, [m, k, n], threads) } else { fixed };
    let [down, deep, across] = [m.div_ceil(height), k.div_ceil(depth), n.div_ceil(width)];

    // Blocks that cut the inner axis give partial results: `[matrices, deep, m, n]`.
    let mut partials =
        Buffer::new(T::STORED_AS, if deep > 1 { matrices * deep * m * n } else { 0 })?;
    let partials = SharedPtr::new(partials.as_mut_ptr());
    let partial = |start: usize, shape, step: usize| Matrix {
        ptr: partials.get::<T>().wrapping_add(start),
        shape,
        strides: [step as isize, 1],
    };
    let room = packed.map_or(0, |_| packed::scratch_len::<T>(height.max(width)));
    let mut scratch = Buffer::new(T::STORED_AS, threads * room)?;
    let scratch = Mutex::new(scratch.as_mut_slice::<T>().chunks_mut(room.max(1)));

    let blocks = matrices * deep * down * across;
    let per_task = threads::task_size(blocks, work, 1);
    threads::share(blocks.div_ceil(per_task), work, &|tasks| {
        let own = packed.map(|kernel| Some((kernel, scratch.lock().ok()?.next()?)));
        // The thread count has just been raised, so the others will take this thread's share.
        let mut packed = match own {
            Some(None) => return,
            _ => own.flatten(),
        };
        for block in tasks.flat_map(|task| task * per_task..blocks.min((task + 1) * per_task)) {
            let (layer, place) = (block / (down * across), block % (down * across));
            let (matrix, p) = (layer / deep, layer % deep * depth);
            let (i, j) = (place / across * height, place % across * width);
            let (rows, inner, columns) = (height.min(m - i), depth.min(k - p), width.min(n - j));
            let (target, alpha, beta) = match deep {
                1 => (out.matrix(matrix), alpha, beta),
                _ => (partial(layer * m * n, [m, n], n), T::ONE, T::ZERO),
            };
            let target = target.part([i, j], [rows, columns]);
            let a = a.matrix(matrix).part([i, p], [rows, inner]);
            let b = b.matrix(matrix).part([p, j], [inner, columns]);
            // SAFETY: the layouts were checked against their buffers, and each block writes a part
            // of a result, whole or partial, that no other block has.
            unsafe {
                match &mut packed {
                    Some((kernel, scratch)) => kernel(target, alpha, a, b, beta, scratch),
                    None => T::multiply_add(target, alpha, a, b, beta),
                }
            }
        }
    });

    if deep > 1 {
        let mut one = T::ONE;
        let ones = Matrix { ptr: &raw mut one, shape: [1, deep], strides: [0, 0] };
        for (matrix, i) in (0..matrices * m).map(|row| (row / m, row % m)) {
            let rows = partial((matrix * deep * m + i) * n, [deep, n], m * n);
            // SAFETY: the threads have finished, and these are row `i` of each partial result.
            unsafe {
                T::multiply_add(out.matrix(matrix).part([i, 0], [1, n]), alpha, ones, rows, beta)
            };
        }
    }
    Ok(())
}

/// The start of a buffer, and the layout of the matrices in it.
struct Batch<'a>(SharedPtr, &'a Layout);

impl Batch<'_> {
    /// Matrix `number`, counting in row-major order.
    fn matrix<T>(&self, mut number: usize) -> Matrix<T> {
        let Layout { shape, strides, offset } = self.1;
        let (batch, mut position) = (shape.len() - 2, *offset as isize);
        for axis in (0..batch).rev() {
            position += (number % shape[axis]) as isize * strides[axis];
            number /= shape[axis];
        }
        Matrix {
            ptr: self.0.get::<T>().wrapping_offset(position),
            shape: [shape[batch], shape[batch + 1]],
            strides: [strides[batch], strides[batch + 1]],
        }
    }
}
