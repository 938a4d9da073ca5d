//! Matrix products.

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

/// `f32`, `f64` and their complex forms.
pub trait Multiply: Sized {
    /// Overwrites `out` with the product of `a` and `b`.
    ///
    /// # Safety
    ///
    /// All three address initialised elements. Nothing else touches those of `out`, or writes to
    /// those of `a` and `b`, during the call.
    unsafe fn multiply(out: Matrix<Self>, a: Matrix<Self>, b: Matrix<Self>);
}

macro_rules! multiply {
    ($($T:ty),*) => {$(
        impl Multiply for $T {
            unsafe fn multiply(out: Matrix<Self>, a: Matrix<Self>, b: Matrix<Self>) {
                // SAFETY: passed on to the caller.
                unsafe { multiply(out, a, b) }
            }
        }
    )*};
}

multiply!(f32, f64, c32, c64);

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
