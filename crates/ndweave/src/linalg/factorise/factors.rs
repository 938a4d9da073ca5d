//! Factorisations with a triangular factor.

use ndweave_engine::cpu::{Routine, Vectors};

use super::batch::run;
use crate::array::NdArray;
use crate::error::{Result, named};
use crate::linalg::matrix_dims;

/// What [`lu`] finds for an `m` by `n` matrix, with `k` the lesser of the two.
///
/// ```
/// let lu = ndweave::linalg::lu(ndweave::array![[1, 2], [4, 4]])?;
/// assert_eq!(lu.u, ndweave::array![[4, 4], [0, 1]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lu {
    /// `m` indices, of `I64`: row `i` of the matrix is row `p[i]` of `l.matmul(u)`.
    pub p: NdArray,
    /// `m` by `k` and lower triangular, with ones on its diagonal.
    pub l: NdArray,
    /// `k` by `n` and upper triangular.
    pub u: NdArray,
}

/// What [`qr`] finds for an `m` by `n` matrix, with `k` the lesser of the two, or `m` for
/// [`qr_full`].
///
/// ```
/// assert_eq!(ndweave::linalg::qr(ndweave::array![[3], [4]])?.r, ndweave::array![[-5]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Qr {
    /// `m` by `k`, with orthonormal columns.
    pub q: NdArray,
    /// `k` by `n` and upper triangular. Its diagonal is real, and of either sign.
    pub r: NdArray,
}

/// The LU factorisation with row pivoting, of a matrix of any shape and rank.
///
/// # Errors
///
/// Fails below rank 2, or if a matrix is not finite.
///
/// ```
/// let a = ndweave::array![[1.0, 2.0], [4.0, 4.0], [2.0, 8.0]];
/// let lu = ndweave::linalg::lu(&a)?;
/// assert!(lu.l.matmul(&lu.u)?.take(&lu.p, 0)?.allclose(&a, 1e-15, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn lu(a: impl AsRef<NdArray>) -> Result<Lu> {
    fn body(a: &NdArray) -> Result<Lu> {
        let ([m, n], [packed, p, _]) = (matrix_dims(a)?, run(Routine::Lu, a)?);
        let mut l = packed.slice_axis(-1, ..m.min(n))?.tril(-1)?;
        l.set_diagonal(1)?;
        Ok(Lu { p: p.squeeze(-1)?, l, u: packed.slice_axis(-2, ..m.min(n))?.triu(0)? })
    }
    named("lu", || body(a.as_ref()))
}

/// The lower triangular `l` with a positive diagonal for which `l lᴴ` is a symmetric or Hermitian
/// matrix, from its lower triangle.
///
/// # Errors
///
/// Fails if a matrix is not square or not positive definite, or its lower triangle is not finite.
///
/// ```
/// let l = ndweave::linalg::cholesky(ndweave::array![[4, 2], [2, 10]])?;
/// assert!(l.allclose(ndweave::array![[2, 0], [1, 3]], 1e-15, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn cholesky(a: impl AsRef<NdArray>) -> Result<NdArray> {
    named("cholesky", || run(Routine::Cholesky, a.as_ref()).map(|[l, ..]| l))
}

/// The thin QR factorisation, by Householder reflections.
///
/// # Errors
///
/// Fails below rank 2, or if a matrix is not finite.
///
/// ```
/// let a = ndweave::array![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
/// let qr = ndweave::linalg::qr(&a)?;
/// assert!(qr.q.shape() == [3, 2] && qr.q.matmul(&qr.r)?.allclose(&a, 1e-14, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn qr(a: impl AsRef<NdArray>) -> Result<Qr> {
    named("qr", || run(Routine::Qr(Vectors::Thin), a.as_ref()).map(|[r, q, _]| Qr { q, r }))
}

/// As [`qr`], with a square `q`.
///
/// # Errors
///
/// As for [`qr`].
///
/// ```
/// let qr = ndweave::linalg::qr_full(ndweave::array![[1.0], [2.0], [2.0]])?;
/// assert!(qr.q.shape() == [3, 3] && qr.r.allclose(ndweave::array![[-3], [0], [0]], 1e-15, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn qr_full(a: impl AsRef<NdArray>) -> Result<Qr> {
    named("qr_full", || run(Routine::Qr(Vectors::Full), a.as_ref()).map(|[r, q, _]| Qr { q, r }))
}
