//! Linear algebra, with no system library.
//!
//! The last two axes are a matrix, and leading axes are a batch. Factorisations take `F32`,
//! `F64`, `C64` and `C128`: integers give `F64`, and half floats `F32`. They refuse NaN and
//! infinity, and the error says which matrix of the batch is at fault. [`eig`], [`eigvals`] and all
//! that take `C64` work in double precision, and round their results.
//!
//! Without the `linalg` feature there is no factorisation, nor anything that needs one.

pub mod blas;
#[cfg(feature = "linalg")]
mod factorise;
mod matrix_norm;
mod norms;
mod polynomial;
mod products;

#[cfg(feature = "linalg")]
pub use factorise::*;
pub use matrix_norm::{MatrixNorm, matrix_norm};
pub use norms::{
    cosine_similarity, euclidean, manhattan, normalize, squared_euclidean, vector_norm,
};
#[cfg(feature = "linalg")]
pub use polynomial::polyfit;
pub use polynomial::{polyval, vander};
pub use products::{SummedAxes, cross, kron, outer, tensordot, trace, vecdot};

use ndweave_core::DType;
use ndweave_core::dtype::working;

use crate::array::NdArray;
use crate::error::{Result, failure};
use crate::math::fractional;

/// The dtype that matrices of `dtype` are factorised in.
pub(crate) fn field(dtype: DType) -> DType {
    working(fractional(dtype))
}

/// The numbers of rows and columns.
fn matrix_dims(a: &NdArray) -> Result<[usize; 2]> {
    let shape = a.shape();
    let dims = shape.last_chunk().copied();
    dims.ok_or_else(|| failure!(Shape, "shape {shape} is not that of matrices: it needs two axes"))
}
