//! Eigendecompositions of batches of Hermitian matrices.

use std::sync::Mutex;

use ndweave_core::number::Complex;
use ndweave_core::{DType, Native};
use ndweave_faer::{Failure, Field};

use crate::memory::{Buffer, OutOfMemory};
use crate::threads;

/// Why [`eigh`] failed.
#[derive(Clone, Copy, Debug)]
pub enum EighError {
    /// There was no room for the result or the workspace.
    OutOfMemory(OutOfMemory),
    /// The iteration did not converge.
    NoConvergence,
}

/// Decomposes consecutive row-major `n` by `n` matrices, of `F32`, `F64`, `C64` or `C128`, from
/// their lower triangles.
///
/// Returns each one's eigenvalues, ascending, and its eigenvectors, one after the other.
pub fn eigh(matrices: &Buffer, n: usize) -> Result<[Buffer; 2], EighError> {
    match matrices.dtype() {
        DType::F32 => decompose::<f32>(matrices.as_slice(), n),
        DType::F64 => decompose::<f64>(matrices.as_slice(), n),
        DType::C64 => decompose::<Complex<f32>>(matrices.as_slice(), n),
        _ => decompose::<Complex<f64>>(matrices.as_slice(), n),
    }
}

fn decompose<T: Field + Native>(matrices: &[T], n: usize) -> Result<[Buffer; 2], EighError> {
    let allocate = |len| Buffer::new(T::STORED_AS, len).map_err(EighError::OutOfMemory);
    let (mut values, mut vectors) = (allocate(matrices.len() / n)?, allocate(matrices.len())?);
    let outputs =
        values.as_mut_slice::<T>().chunks_mut(n).zip(vectors.as_mut_slice::<T>().chunks_mut(n * n));
    let (queue, failure) = (Mutex::new(matrices.chunks(n * n).zip(outputs)), Mutex::new(None));
    threads::share(matrices.len() / (n * n), matrices.len().saturating_mul(n + 64), &|tasks| {
        for _ in tasks {
            let next = queue.lock().expect("no panic under it").next();
            let (matrix, (values, vectors)) = next.expect("one matrix per task");
            if let Err(error) = T::eigh(matrix, values, vectors) {
                *failure.lock().expect("no panic under it") = Some(error);
            }
        }
    });
    match failure.into_inner().expect("no panic under it") {
        None => Ok([values, vectors]),
        Some(Failure::NoConvergence) => Err(EighError::NoConvergence),
        Some(Failure::NoWorkspace { bytes }) => Err(EighError::OutOfMemory(OutOfMemory { bytes })),
    }
}
