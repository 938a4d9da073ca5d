//! The factorisations, and what is computed from them.

mod adjugate;
mod batch;
mod eigen;
mod factors;
mod gradients;
mod least_squares;
mod singular;
mod solve;

pub use eigen::{Eigen, eig, eigh, eigh_generalized, eigvals, eigvalsh};
pub use factors::{Lu, Qr, cholesky, lu, qr, qr_full};
pub use least_squares::{Lstsq, lstsq, matrix_rank, pinv};
pub use singular::{Svd, svd, svd_full, svdvals};
pub use solve::{Slogdet, Triangle, det, inv, matrix_power, slogdet, solve, solve_triangular};
