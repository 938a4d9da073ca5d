//! The instances of faer's generic routines that ndweave uses, each on one thread.
//!
//! They take long to compile. In a crate that depends on no other part of ndweave, they are built
//! once, and in parallel with the rest. This crate is internal and has no stable interface.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par, c32, c64};

/// A matrix at any strides, counted in elements.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<T> {
    /// The first element.
    pub ptr: *mut T,
    /// The numbers of rows and columns.
    pub shape: [usize; 2],
    /// The steps to the next row and the next column.
    pub strides: [isize; 2],
}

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
    /// Overwrites `out` with the product of `a` and `b`.
    ///
    /// # Safety
    ///
    /// All three address initialised elements. Nothing else touches those of `out`, or writes to
    /// those of `a` and `b`, during the call.
    unsafe fn multiply(out: Matrix<Self>, a: Matrix<Self>, b: Matrix<Self>);

    /// Decomposes a row-major Hermitian matrix, from its lower triangle, into ascending `values`
    /// and consecutive `vectors`.
    fn eigh(matrix: &[Self], values: &mut [Self], vectors: &mut [Self]) -> Result<(), Failure>;
}

macro_rules! fields {
    ($($T:ty),*) => {$(
        impl Field for $T {
            unsafe fn multiply(out: Matrix<Self>, a: Matrix<Self>, b: Matrix<Self>) {
                // SAFETY: passed on to the caller.
                unsafe { multiply(out, a, b) }
            }

            fn eigh(matrix: &[Self], values: &mut [Self], vectors: &mut [Self]) -> Result<(), Failure> {
                eigh(matrix, values, vectors)
            }
        }
    )*};
}

fields!(f32, f64, c32, c64);

unsafe fn multiply<T: ComplexField>(out: Matrix<T>, a: Matrix<T>, b: Matrix<T>) {
    // faer's kernels are built for column-major results, so compute the transpose.
    // SAFETY: passed on to the caller.
    let (out, [a, b]) = unsafe {
        let read = |m: Matrix<T>| {
            MatRef::from_raw_parts(m.ptr, m.shape[1], m.shape[0], m.strides[1], m.strides[0])
        };
        (
            MatMut::from_raw_parts_mut(
                out.ptr,
                out.shape[1],
                out.shape[0],
                out.strides[1],
                out.strides[0],
            ),
            [a, b].map(read),
        )
    };
    faer::linalg::matmul::matmul(out, Accum::Replace, b, a, T::one_impl(), Par::Seq);
}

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
