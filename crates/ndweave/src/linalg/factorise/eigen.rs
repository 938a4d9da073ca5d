//! Eigenvalues and eigenvectors.

use ndweave_core::dtype::promote;
use ndweave_engine::cpu::{Part, Routine, Vectors};

use super::batch::{adjoint, order, run, run_with};
use super::solve::solve_part;
use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::linalg::field;

/// Eigenvalues and their eigenvectors.
///
/// ```
/// assert_eq!(ndweave::linalg::eigh(ndweave::array![[2, 0], [0, 1]])?.values, ndweave::array![1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigen {
    /// The eigenvalues, each as often as it occurs.
    pub values: NdArray,
    /// The eigenvectors, as columns in the same order. The sign or phase of each is arbitrary.
    pub vectors: NdArray,
}

/// The eigenvalues of a square matrix, in no particular order, and its unit right eigenvectors.
///
/// Both are always complex. A defective matrix gives some vectors that are nearly parallel.
///
/// # Errors
///
/// Fails if a matrix is not square or not finite, or if the iteration does not converge.
///
/// ```
/// let a = ndweave::array![[0.0, -1.0], [1.0, 0.0]];
/// let eigen = ndweave::linalg::eig(&a)?;
/// assert!(a.matmul(&eigen.vectors)?.allclose(&eigen.vectors * &eigen.values, 0.0, 1e-15)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "eigenvectors")]
pub fn eig(a: impl AsRef<NdArray>) -> Result<Eigen> {
    named("eig", || eigen(run(Routine::Eig(Vectors::Full), a.as_ref())?))
}

/// The values of [`eig`] alone, which is quicker.
///
/// # Errors
///
/// As for [`eig`].
///
/// ```
/// let values = ndweave::linalg::eigvals(ndweave::array![[0, -1], [4, 0]])?;
/// assert!(values.imag().sort(0)?.allclose(ndweave::array![-2, 2], 1e-15, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "eigenvalues")]
pub fn eigvals(a: impl AsRef<NdArray>) -> Result<NdArray> {
    named("eigvals", || Ok(eigen(run(Routine::Eig(Vectors::None), a.as_ref())?)?.values))
}

/// The real, ascending eigenvalues and the orthonormal eigenvectors of a symmetric or Hermitian
/// matrix, from its lower triangle.
///
/// # Errors
///
/// Fails if a matrix is not square, if its lower triangle is not finite, or if the iteration does
/// not converge.
///
/// ```
/// let a = ndweave::array![[2.0, 1.0], [1.0, 2.0]];
/// let eigen = ndweave::linalg::eigh(&a)?;
/// assert!(eigen.values.allclose(ndweave::array![1.0, 3.0], 1e-12, 0.0)?);
/// assert!(a.matmul(&eigen.vectors)?.allclose(&eigen.vectors * &eigen.values, 1e-12, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("syevr", "syevx"))]
pub fn eigh(a: impl AsRef<NdArray>) -> Result<Eigen> {
    named("eigh", || eigen(run(Routine::Eigh(Vectors::Full), a.as_ref())?))
}

/// The values of [`eigh`] alone, which is quicker.
///
/// # Errors
///
/// As for [`eigh`].
///
/// ```
/// assert_eq!(ndweave::linalg::eigvalsh(ndweave::array![[2, 1], [1, 2]])?, ndweave::array![1, 3]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn eigvalsh(a: impl AsRef<NdArray>) -> Result<NdArray> {
    named("eigvalsh", || Ok(eigen(run(Routine::Eigh(Vectors::None), a.as_ref())?)?.values))
}

/// The real, ascending `λ` and the `x` of `a x = λ b x`, where `a` and `b` are symmetric or
/// Hermitian and `b` is positive definite, from their lower triangles. Their batches broadcast.
///
/// The vectors are orthonormal under `b`: `xᴴ b x` is the identity.
///
/// # Errors
///
/// Fails as [`eigh`] does for `a` and [`cholesky`](super::cholesky) for `b`, if their orders
/// differ, or if a value overflows.
///
/// ```
/// use ndweave::{array, linalg::eigh_generalized};
///
/// let eigen = eigh_generalized(array![[2, 0], [0, 12]], array![[1, 0], [0, 4]])?;
/// assert_eq!((eigen.values, eigen.vectors.abs()), (array![2, 3], array![[1.0, 0.0], [0.0, 0.5]]));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "symmetricGeneralizedEigenvalues")]
pub fn eigh_generalized(a: impl AsRef<NdArray>, b: impl AsRef<NdArray>) -> Result<Eigen> {
    fn body(a: &NdArray, b: &NdArray) -> Result<Eigen> {
        ensure!(
            order(a)? == order(b)?,
            Shape,
            "the matrices of shapes {} and {} must have the same order",
            a.shape(),
            b.shape()
        );
        let dtype = field(promote(a.dtype(), b.dtype()));
        let [l, ..] = run_with(Routine::Cholesky, "second matrix", &b.cast(dtype), None)?;

        // With b = l lᴴ, the values are those of l⁻¹ a l⁻ᴴ.
        let a = a.cast(dtype);
        let below = a.tril(-1)?;
        let mut whole = below.try_add(adjoint(&below)?)?;
        whole.set_diagonal(a.diagonal(0)?.real())?;
        let half = solve_part(&l, &whole, Part::Lower)?;
        let reduced = solve_part(&l, &adjoint(&half)?, Part::Lower)?;
        let finite = |x: &NdArray| x.isfinite().all(..)?.item::<bool>();
        ensure!(finite(&reduced)? || !finite(&whole)?, LinAlg, "an eigenvalue overflows {dtype}");
        let found = eigen(run_with(Routine::Eigh(Vectors::Full), "first matrix", &reduced, None)?)?;
        Ok(Eigen { vectors: solve_part(&adjoint(&l)?, &found.vectors, Part::Upper)?, ..found })
    }
    named("eigh_generalized", || body(a.as_ref(), b.as_ref()))
}

fn eigen([values, vectors, _]: [NdArray; 3]) -> Result<Eigen> {
    Ok(Eigen { values: values.squeeze(-1)?, vectors })
}
