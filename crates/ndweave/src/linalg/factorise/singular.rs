//! The singular value decomposition.

use ndweave_engine::cpu::{Routine, Vectors};

use super::batch::run;
use crate::array::NdArray;
use crate::error::{Result, named};

/// What [`svd`] finds for an `m` by `n` matrix, with `k` the lesser of the two.
///
/// ```
/// assert_eq!(ndweave::linalg::svd(ndweave::array![[0, 2], [-4, 0]])?.s, ndweave::array![4, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Svd {
    /// The left singular vectors, as `k` orthonormal columns, or `m` from [`svd_full`].
    pub u: NdArray,
    /// The `k` singular values, which are real, in descending order.
    pub s: NdArray,
    /// The conjugates of the right ones, as `k` orthonormal rows, or `n` from [`svd_full`].
    pub vh: NdArray,
}

/// The thin singular value decomposition: NumPy's with `full_matrices=False`.
///
/// # Errors
///
/// Fails below rank 2, if a matrix is not finite, or if the iteration does not converge.
///
/// ```
/// let a = ndweave::array![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
/// let svd = ndweave::linalg::svd(&a)?;
/// assert!((&svd.u * &svd.s).matmul(&svd.vh)?.allclose(&a, 1e-14, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn svd(a: impl AsRef<NdArray>) -> Result<Svd> {
    named("svd", || decompose(a.as_ref(), Vectors::Thin))
}

/// As [`svd`], with a square `u` and a square `vh`.
///
/// # Errors
///
/// As for [`svd`].
///
/// ```
/// let a = ndweave::array![[1.0, 2.0, 2.0]];
/// let null_space = ndweave::linalg::svd_full(&a)?.vh.slice(1..)?;
/// assert!(a.matmul(null_space.t())?.allclose(ndweave::array![[0, 0]], 0.0, 1e-15)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn svd_full(a: impl AsRef<NdArray>) -> Result<Svd> {
    named("svd_full", || decompose(a.as_ref(), Vectors::Full))
}

/// The singular values alone, in descending order.
///
/// # Errors
///
/// As for [`svd`].
///
/// ```
/// assert_eq!(ndweave::linalg::svdvals(ndweave::array![[3, 4]])?, ndweave::array![5.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn svdvals(a: impl AsRef<NdArray>) -> Result<NdArray> {
    named("svdvals", || Ok(decompose(a.as_ref(), Vectors::None)?.s))
}

pub(super) fn decompose(a: &NdArray, vectors: Vectors) -> Result<Svd> {
    let [s, u, w] = run(Routine::Svd(vectors), a)?;
    Ok(Svd { u, s: s.squeeze(-1)?, vh: w.matrix_transpose()? })
}
