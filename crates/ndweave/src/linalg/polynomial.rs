//! Polynomials, as vectors of coefficients from the highest power down.

use ndweave_core::DType;
use ndweave_core::dtype::promote;

#[cfg(feature = "linalg")]
use super::{lstsq, vector_norm};
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
#[cfg(feature = "linalg")]
use crate::math::select;

/// The matrix whose row for each element of the vector `x` is its powers from `columns - 1` down to 0. Its
/// dtype is that of `x` beside an `I64`.
///
/// # Errors
///
/// Fails unless `x` is a vector.
///
/// ```
/// use ndweave::array;
///
/// assert_eq!(ndweave::linalg::vander(array![2, 3], 3)?, array![[4, 2, 1], [9, 3, 1]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn vander(x: impl AsRef<NdArray>, columns: usize) -> Result<NdArray> {
    fn body(x: &NdArray, columns: usize) -> Result<NdArray> {
        ensure!(x.ndim() == 1, Shape, "shape {} is not that of a vector", x.shape());
        let factors = x
            .cast(promote(x.dtype(), DType::I64))
            .broadcast_to([columns.saturating_sub(1), x.size()])?;
        Ok(factors.pad([(columns.min(1), 0), (0, 0)], 1)?.cumprod(0)?.flip(0)?.t())
    }
    named("vander", || body(x.as_ref(), columns))
}

/// The polynomial with these `coefficients` at each element of `x`, by Horner's rule. A coefficient may be
/// a slice that broadcasts with `x`.
///
/// # Errors
///
/// Fails if the coefficients have rank 0, or if their slices don't broadcast with `x`.
///
/// ```
/// use ndweave::array;
///
/// assert_eq!(ndweave::linalg::polyval(array![1, 0, -1], array![2, 3])?, array![3, 8]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn polyval(coefficients: impl AsRef<NdArray>, x: impl AsRef<NdArray>) -> Result<NdArray> {
    let (coefficients, x) = (coefficients.as_ref(), x.as_ref());
    named("polyval", || {
        let start = zeros([], x)?.broadcast_like(x)?;
        // One step settles the shape and the dtype of an empty result.
        let steps = if coefficients.size() == 0 || x.size() == 0 { 1 } else { usize::MAX };
        coefficients
            .axis_iter(0)?
            .take(steps)
            .try_fold(start, |sum, coefficient| sum.try_mul(x)?.try_add(coefficient))
    })
}

/// The coefficients of the polynomial of `degree` that fits `y` at `x` best, by least squares in double
/// precision. For a matrix `y`, each column is fitted.
///
/// # Errors
///
/// Fails unless `x` is a vector that is not empty, and `y` has as many rows, or if a value is not finite.
///
/// ```
/// use ndweave::array;
///
/// let line = ndweave::linalg::polyfit(array![0, 1, 2], array![1, 3, 5], 1)?;
/// assert!(line.allclose(array![2, 1], 1e-12, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[cfg(feature = "linalg")]
pub fn polyfit(x: impl AsRef<NdArray>, y: impl AsRef<NdArray>, degree: usize) -> Result<NdArray> {
    fn body(x: &NdArray, y: &NdArray, degree: usize) -> Result<NdArray> {
        ensure!(
            x.size() > 0 && y.ndim() <= 2,
            Shape,
            "shape {} cannot be fitted at shape {}",
            y.shape(),
            x.shape()
        );
        let powers = vander(x.cast(promote(x.dtype(), DType::F64)), degree.saturating_add(1))?;
        // Columns of one length make the system far better conditioned.
        let lengths = vector_norm(powers.stop_gradient(), 2.0, 0)?;
        let lengths = select(lengths.equal(0)?, 1, &lengths)?;
        lstsq(powers.try_div(&lengths)?, y, None)?.x.t().try_div(lengths).map(|fitted| fitted.t())
    }
    named("polyfit", || body(x.as_ref(), y.as_ref(), degree))
}
