//! Linear algebra, with no system library.
//!
//! The last two axes are a matrix, and leading axes are a batch. Factorisations take `F32`,
//! `F64`, `C64` and `C128`: integers give `F64`, and half floats `F32`. They refuse NaN and
//! infinity, and the error says which matrix of the batch is at fault. [`eig`], [`eigvals`] and all
//! that take `C64` work in double precision, and round their results.

mod adjugate;
mod batch;
pub mod blas;
mod eigen;
mod factors;
mod gradients;
mod least_squares;
mod matrix_norm;
mod norms;
mod polynomial;
mod products;
mod singular;
mod solve;

pub(crate) use batch::field;
pub use eigen::{Eigen, eig, eigh, eigh_generalized, eigvals, eigvalsh};
pub use factors::{Lu, Qr, cholesky, lu, qr, qr_full};
pub use least_squares::{Lstsq, lstsq, matrix_rank, pinv};
pub use matrix_norm::{MatrixNorm, matrix_norm};
pub use norms::{
    cosine_similarity, euclidean, manhattan, normalize, squared_euclidean, vector_norm,
};
pub use polynomial::{polyfit, polyval, vander};
pub use products::{SummedAxes, cross, kron, outer, tensordot, trace, vecdot};
pub use singular::{Svd, svd, svd_full, svdvals};
pub use solve::{Slogdet, Triangle, det, inv, matrix_power, slogdet, solve, solve_triangular};
