//! Norms of matrices.

use ndweave_core::dtype::real;

#[cfg(feature = "linalg")]
use super::svdvals;
use super::{field, matrix_dims, vector_norm};
use crate::array::NdArray;
use crate::error::{Result, named};
use crate::math::fractional;

/// Which norm [`matrix_norm`] takes. Each names NumPy's `ord` for it.
///
/// ```
/// use ndweave::{array, linalg::{MatrixNorm, matrix_norm}};
///
/// assert_eq!(matrix_norm(array![[1, -2], [3, 4]], MatrixNorm::MaxRowSum)?.item::<f64>()?, 7.0);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// The root of the sum of squared magnitudes: `"fro"`.
    Frobenius,
    /// The sum of the singular values: `"nuc"`.
    #[cfg(feature = "linalg")]
    Nuclear,
    /// The greatest singular value, or spectral norm: 2.
    #[cfg(feature = "linalg")]
    MaxSingularValue,
    /// The least singular value: -2.
    #[cfg(feature = "linalg")]
    MinSingularValue,
    /// The greatest sum of magnitudes in a column: 1.
    MaxColumnSum,
    /// The least such sum: -1.
    MinColumnSum,
    /// The greatest sum of magnitudes in a row: `inf`.
    MaxRowSum,
    /// The least such sum: `-inf`.
    MinRowSum,
}

/// A norm of each matrix, without overflow or underflow on the way. Integers give `F64`.
///
/// The greatest of no values is 0, and the least is infinite.
///
/// # Errors
///
/// Fails below rank 2, and as [`svd`](super::svd) does for a norm of the singular values.
///
/// ```
/// use ndweave::{array, linalg::{MatrixNorm, matrix_norm}};
///
/// let a = array![[3e200, 0.0], [0.0, -4e200]];
/// assert!(matrix_norm(&a, MatrixNorm::Frobenius)?.allclose(5e200, 1e-15, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn matrix_norm(a: impl AsRef<NdArray>, norm: MatrixNorm) -> Result<NdArray> {
    fn body(a: &NdArray, norm: MatrixNorm) -> Result<NdArray> {
        const MAX: f64 = f64::INFINITY;
        matrix_dims(a)?;
        let x = a.cast(field(a.dtype()));
        let sums = |axis| vector_norm(&x, 1.0, axis);
        let norms = match norm {
            MatrixNorm::Frobenius => vector_norm(&x, 2.0, [-2, -1]),
            #[cfg(feature = "linalg")]
            MatrixNorm::Nuclear => vector_norm(svdvals(&x)?, 1.0, -1),
            #[cfg(feature = "linalg")]
            MatrixNorm::MaxSingularValue => vector_norm(svdvals(&x)?, MAX, -1),
            #[cfg(feature = "linalg")]
            MatrixNorm::MinSingularValue => vector_norm(svdvals(&x)?, -MAX, -1),
            MatrixNorm::MaxColumnSum => vector_norm(sums(-2)?, MAX, -1),
            MatrixNorm::MinColumnSum => vector_norm(sums(-2)?, -MAX, -1),
            MatrixNorm::MaxRowSum => vector_norm(sums(-1)?, MAX, -1),
            MatrixNorm::MinRowSum => vector_norm(sums(-1)?, -MAX, -1),
        };
        Ok(norms?.cast(real(fractional(a.dtype()))))
    }
    named("matrix_norm", || body(a.as_ref(), norm))
}
