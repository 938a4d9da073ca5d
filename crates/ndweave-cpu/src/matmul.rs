//! Batched matrix products: faer's single-threaded kernels on blocks that our threads share.

use ndweave_core::number::Complex;
use ndweave_core::{DType, Layout, Native};
use ndweave_faer::product::{Matrix, Multiply};

use crate::memory::{Buffer, OutOfMemory, SharedPtr};
use crate::threads;

/// Multiply-adds that take about as long as one streamed addition.
const PRODUCTS_PER_ADDITION: usize = 8;

/// Multiplies `[batch.., m, k]` by `[batch.., k, n]`, in `F32`, `F64`, `C64` or `C128`.
///
/// `k` must not be zero. The result is row-major.
pub fn matmul(a: (&Buffer, &Layout), b: (&Buffer, &Layout)) -> Result<Buffer, OutOfMemory> {
    match a.0.dtype() {
        DType::F32 => multiply::<f32>(a, b),
        DType::F64 => multiply::<f64>(a, b),
        DType::C64 => multiply::<Complex<f32>>(a, b),
        _ => multiply::<Complex<f64>>(a, b),
    }
}

fn multiply<T: Multiply + Native>(
    a: (&Buffer, &Layout),
    b: (&Buffer, &Layout),
) -> Result<Buffer, OutOfMemory> {
    let ([batch @ .., m, k], [b_batch @ .., b_k, n]) = (&a.1.shape[..], &b.1.shape[..]) else {
        panic!("matmul takes matrices");
    };
    assert!(batch == b_batch && k == b_k && *k > 0);
    a.0.check(T::STORED_AS, a.1);
    b.0.check(T::STORED_AS, b.1);
    let (m, k, n, matrices) = (*m, *k, *n, batch.iter().product::<usize>());
    let mut out = Buffer::new(T::STORED_AS, matrices * m * n)?;
    if out.size() == 0 {
        return Ok(out);
    }

    let [height, width] = block_shape(matrices, m, k, n);
    let (across, blocks) = (n.div_ceil(width), m.div_ceil(height) * n.div_ceil(width));
    let work = out.size().saturating_mul(k.div_ceil(PRODUCTS_PER_ADDITION));
    let batch_per_task = (matrices * blocks / (threads::useful(work) * 8)).max(1);
    let result = SharedPtr::new(out.as_mut_ptr());
    threads::share((matrices * blocks).div_ceil(batch_per_task), work, &|tasks| {
        for task in tasks {
            for number in
                task * batch_per_task..(matrices * blocks).min((task + 1) * batch_per_task)
            {
                let (matrix, block) = (number / blocks, number % blocks);
                let (row, column) = (block / across * height, block % across * width);
                let (rows, columns) = (height.min(m - row), width.min(n - column));
                let ptr = result.get::<T>().wrapping_add((matrix * m + row) * n + column);
                let out = Matrix { ptr, shape: [rows, columns], strides: [n as isize, 1] };
                // SAFETY: the operands' layouts were checked against their buffers, and each block
                // is a part of the result that no other block has.
                unsafe {
                    T::multiply(
                        out,
                        part(a, matrix, [row, 0], [rows, k]),
                        part(b, matrix, [0, column], [k, columns]),
                    )
                };
            }
        }
    });
    Ok(out)
}

/// The rectangle of `shape` at `corner` of matrix `number` in a batch.
fn part<T>(
    (buffer, layout): (&Buffer, &Layout),
    mut number: usize,
    corner: [usize; 2],
    shape: [usize; 2],
) -> Matrix<T> {
    let batch = layout.shape.len() - 2;
    let strides = [layout.strides[batch], layout.strides[batch + 1]];
    let mut position =
        layout.offset as isize + corner[0] as isize * strides[0] + corner[1] as isize * strides[1];
    for axis in (0..batch).rev() {
        position += (number % layout.shape[axis]) as isize * layout.strides[axis];
        number /= layout.shape[axis];
    }
    Matrix { ptr: buffer.as_ptr().cast::<T>().wrapping_offset(position).cast_mut(), shape, strides }
}

/// Halves the result's longer side for as long as another task is worth the packing it repeats.
///
/// The blocks depend on the shapes alone, so the thread count cannot change a result's bits.
fn block_shape(matrices: usize, m: usize, k: usize, n: usize) -> [usize; 2] {
    /// The multiply-adds in a block that is not worth halving to get a second task.
    const SMALLEST: usize = 1 << 19;
    let (mut block, mut tasks) = ([m, n], matrices);
    // Each halving asks for four times the work in a block, as there are ever fewer idle threads.
    while (block[0] * block[1]).saturating_mul(k) / tasks.saturating_mul(tasks).min(1 << 10)
        > SMALLEST
    {
        let longer = usize::from(block[1] > block[0]);
        if block[longer] < 64 {
            break;
        }
        block[longer] =
            block[longer].div_ceil(2).next_multiple_of(if longer == 0 { 4 } else { 16 });
        tasks = tasks.saturating_mul(2);
    }
    block
}
