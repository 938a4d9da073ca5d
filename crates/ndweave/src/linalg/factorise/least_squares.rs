//! Ranks, pseudo-inverses and least squares, which all discard the small singular values.

use ndweave_core::DType;
use ndweave_engine::cpu::Vectors;

use super::batch::adjoint;
use super::gradients::of_pinv;
use super::singular::{Svd, decompose};
use super::solve::{like, system};
use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::linalg::{matrix_dims, squared_euclidean};
use crate::math::select;
use crate::vocabulary::keep;

/// A power of two that brings the length of any finite vector into range.
const SHRINK: f64 = 1.0 / (1u64 << 32) as f64;

/// What [`lstsq`] finds.
///
/// ```
/// use ndweave::{array, linalg::lstsq};
///
/// let fit = lstsq(array![[1], [1]], array![1, 3], None)?;
/// assert!(fit.x.allclose(2.0, 1e-15, 0.0)? && fit.residuals.allclose(2.0, 1e-15, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lstsq {
    /// The solution: a vector if `b` is one, and otherwise a column for each of `b`'s.
    pub x: NdArray,
    /// The sum of squares of each column of `b - a x`, whatever the shape and rank of `a`.
    pub residuals: NdArray,
    /// How many singular values were kept, as `I64`.
    pub rank: NdArray,
    /// All the singular values of `a`, in descending order.
    pub s: NdArray,
}

/// The number of singular values above `rtol` times the greatest, as `I64`.
///
/// By default `rtol` is the dtype's epsilon times the matrix's longer side.
///
/// # Errors
///
/// Fails as [`svd`](super::svd) does, or if `rtol` is negative or NaN.
///
/// ```
/// use ndweave::{array, linalg::matrix_rank};
///
/// let a = array![[1.0, 0.0], [0.0, 1e-9]];
/// assert_eq!(matrix_rank(&a, None)?.item::<i64>()?, 2);
/// assert_eq!(matrix_rank(&a, Some(1e-6))?.item::<i64>()?, 1);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn matrix_rank(a: impl AsRef<NdArray>, rtol: Option<f64>) -> Result<NdArray> {
    named("matrix_rank", || {
        Truncated::new(&a.as_ref().stop_gradient(), rtol, Vectors::None)?.rank()
    })
}

/// The Moore-Penrose pseudo-inverse, from the singular values that [`matrix_rank`] counts.
///
/// # Errors
///
/// As for [`matrix_rank`].
///
/// ```
/// let inverse = ndweave::linalg::pinv(ndweave::array![[3, 4]], None)?;
/// assert!(inverse.allclose(ndweave::array![[0.12], [0.16]], 1e-15, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn pinv(a: impl AsRef<NdArray>, rtol: Option<f64>) -> Result<NdArray> {
    named("pinv", || {
        let truncated = Truncated::new(a.as_ref(), rtol, Vectors::Thin)?;
        truncated.inverse()?.with_gradient_of(|| truncated.inverse_of(a.as_ref()))
    })
}

/// The shortest `x` that minimises the length of `b - a x`, from the singular values that
/// [`matrix_rank`] counts. `b` is as for [`solve`](super::solve).
///
/// # Errors
///
/// Fails as [`matrix_rank`] does, or unless `b` has as many rows as `a`.
///
/// ```
/// use ndweave::{array, linalg::lstsq};
///
/// let line = lstsq(array![[0, 1], [1, 1], [2, 1]], array![1, 3, 5], None)?;
/// assert!(line.x.allclose(array![2, 1], 1e-14, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn lstsq(a: impl AsRef<NdArray>, b: impl AsRef<NdArray>, rtol: Option<f64>) -> Result<Lstsq> {
    fn body(a: &NdArray, b: &NdArray, rtol: Option<f64>) -> Result<Lstsq> {
        let [a, sides] = system(a, b)?;
        let truncated = Truncated::new(&a, rtol, Vectors::Thin)?;
        let solve = |b: &NdArray| truncated.unproject(&adjoint(&truncated.svd.u)?.matmul(b)?);
        let mut x = solve(&sides)?;
        // The length of a column of `b` can overflow where its solution does not.
        let sound = x.isfinite().all(keep(-2))?;
        if !sound.all(..)?.item::<bool>()? {
            x = select(sound, &x, solve(&sides.try_mul(SHRINK)?)?.try_div(SHRINK)?)?;
        }
        let x = x.with_gradient_of(|| truncated.inverse_of(&a)?.matmul(&sides))?;
        let residuals = squared_euclidean(&sides, a.matmul(&x)?, -2)?;
        Ok(Lstsq {
            x: like(b, x)?,
            residuals: like(b, residuals)?,
            rank: truncated.rank()?,
            s: truncated.svd.s.try_div(truncated.shrink)?,
        })
    }
    named("lstsq", || body(a.as_ref(), b.as_ref(), rtol))
}

/// The decomposition of a matrix times `shrink`, and which of its values count.
struct Truncated {
    svd: Svd,
    /// 1, unless the greatest singular value would overflow.
    shrink: NdArray,
    kept: NdArray,
    /// The greatest value that rounding could make of a zero.
    noise: NdArray,
}

impl Truncated {
    fn new(a: &NdArray, rtol: Option<f64>, vectors: Vectors) -> Result<Truncated> {
        let [m, n] = matrix_dims(a)?;
        if let Some(rtol) = rtol {
            ensure!(rtol >= 0.0, Value, "rtol must be 0 or more, not {rtol}");
        }
        let greatest = |svd: &Svd| svd.s.slice_axis(-1, ..1);
        let mut svd = decompose(a, vectors)?;
        let (dtype, overflowed) = (svd.s.dtype(), greatest(&svd)?.isinf());
        let shrink = select(&overflowed, SHRINK, 1)?.cast(dtype);
        if overflowed.any(..)?.item()? {
            svd = decompose(&a.try_mul(shrink.expand_dims(-1)?)?, vectors)?;
        }
        let epsilon = if dtype == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let noise = greatest(&svd)?.stop_gradient().try_mul(m.max(n) as f64 * epsilon)?;
        let cutoff = rtol.map_or(Ok(noise.clone()), |rtol| greatest(&svd)?.try_mul(rtol))?;
        Ok(Truncated { kept: svd.s.greater(cutoff)?, noise, svd, shrink })
    }

    fn rank(&self) -> Result<NdArray> {
        self.kept.count_nonzero(-1)
    }

    fn inverse(&self) -> Result<NdArray> {
        self.unproject(&adjoint(&self.svd.u)?)
    }

    /// The inverse, as a function of the matrix `a`. The singular vectors have no derivative where two values are
    /// equal, so they are gone through only if the values that were dropped are more than rounding errors.
    fn inverse_of(&self, a: &NdArray) -> Result<NdArray> {
        let inverse = self.inverse()?;
        if self.svd.s.greater(&self.noise)?.try_bitand(!&self.kept)?.any(..)?.item()? {
            return Ok(inverse);
        }
        a.with_rule(|_| Ok(inverse.stop_gradient()), of_pinv)
    }

    /// `V Σ⁺ y`, for coordinates `y` along the left singular vectors.
    fn unproject(&self, y: &NdArray) -> Result<NdArray> {
        let scaled = y
            .try_div(self.svd.s.as_divisor()?.expand_dims(-1)?)?
            .try_mul(self.shrink.expand_dims(-1)?)?;
        adjoint(&self.svd.vh)?.matmul(select(self.kept.expand_dims(-1)?, scaled, 0)?)
    }
}
