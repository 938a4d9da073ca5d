//! The instances of faer's generic routines that ndweave uses, each on one thread.
//!
//! They take long to compile. In a crate that depends on no other part of ndweave, they are built
//! once, and in parallel with the rest. This crate is internal and has no stable interface.

pub mod product;

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::traits::ComplexField;
use faer::{MatMut, MatRef, Par, c32, c64};

/// Why a factorisation failed.
#[derive(Clone, Copy, Debug)]
pub enum Failure {
    /// The iteration did not converge.
    NoConvergence,
    /// The workspace could not be allocated.
    NoWorkspace {
        /// Its size.
        bytes: usize,
    },
}

/// `f32`, `f64` and their complex forms.
pub trait Field: Sized {
    /// Decomposes a row-major Hermitian matrix, from its lower triangle, into ascending `values`
    /// and consecutive `vectors`.
    fn eigh(matrix: &[Self], values: &mut [Self], vectors: &mut [Self]) -> Result<(), Failure>;
}

macro_rules! fields {
    ($($T:ty),*) => {$(
        impl Field for $T {
            fn eigh(matrix: &[Self], values: &mut [Self], vectors: &mut [Self]) -> Result<(), Failure> {
                eigh(matrix, values, vectors)
            }
        }
    )*};
}

fields!(f32, f64, c32, c64);

fn eigh<T: ComplexField>(matrix: &[T], values: &mut [T], vectors: &mut [T]) -> Result<(), Failure> {
    let n = values.len();
    let needed = evd::self_adjoint_evd_scratch::<T>(
        n,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    let mut workspace = MemBuffer::try_new(needed)
        .map_err(|_| Failure::NoWorkspace { bytes: needed.size_bytes() })?;
    evd::self_adjoint_evd(
        MatRef::from_row_major_slice(matrix, n, n),
        DiagMut::from_slice_mut(values),
        Some(MatMut::from_column_major_slice_mut(vectors, n, n)),
        Par::Seq,
        MemStack::new(&mut workspace),
        Default::default(),
    )
    .map_err(|_| Failure::NoConvergence)
}
