//! Lengths of vectors, and distances between them. Each lane along some axes is a vector.

use ndweave_core::dtype::{promote, real, working};
use ndweave_core::{AxisSet, DType, Kind};

use crate::array::NdArray;
use crate::array::trace::Rule;
use crate::error::{Result, ensure, named};
use crate::math::{fractional, gaps, select};
use crate::vocabulary::{Axes, Shape, keep};

/// `(Σ |x|ᵖ)^(1/p)` along `axes`, without overflow or underflow. Integers give `F64`.
///
/// An infinite `p` gives the greatest magnitude, or the least if it is negative, and 0 counts the
/// elements that are not zero.
///
/// # Errors
///
/// Fails if an axis is out of range or repeated, or if `p` is NaN.
///
/// ```
/// let a = ndweave::array![3e30f32, -4e30];
/// assert!(ndweave::linalg::vector_norm(&a, 2.0, ..)?.allclose(5e30, 1e-6, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("norm1", "Norm1", "norm2", "Norm2", "normmax", "NormMax"))]
pub fn vector_norm(a: impl AsRef<NdArray>, p: f64, axes: impl Into<Axes>) -> Result<NdArray> {
    let dtype = fractional(a.as_ref().dtype());
    named("vector_norm", || {
        Ok(norm(&a.as_ref().cast(working(dtype)), p, &axes.into())?.cast(real(dtype)))
    })
}

/// `Σ |a - b|` along `axes`.
///
/// # Errors
///
/// Fails if the shapes don't broadcast, or if an axis is out of range or repeated.
///
/// ```
/// use ndweave::{array, linalg::manhattan};
///
/// assert_eq!(manhattan(array![1u8, 9], array![4u8, 5], 0)?.item::<f64>()?, 7.0);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("distance1", "ManhattanDistance"))]
pub fn manhattan(
    a: impl AsRef<NdArray>,
    b: impl AsRef<NdArray>,
    axes: impl Into<Axes>,
) -> Result<NdArray> {
    named("manhattan", || vector_norm(gaps(a.as_ref(), b.as_ref())?, 1.0, axes))
}

/// `√Σ |a - b|²` along `axes`.
///
/// # Errors
///
/// As for [`manhattan`].
///
/// ```
/// use ndweave::{array, linalg::euclidean};
///
/// assert_eq!(euclidean(array![1, 9], array![4, 5], 0)?.item::<f64>()?, 5.0);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("distance2", "EuclideanDistance"))]
pub fn euclidean(
    a: impl AsRef<NdArray>,
    b: impl AsRef<NdArray>,
    axes: impl Into<Axes>,
) -> Result<NdArray> {
    named("euclidean", || vector_norm(gaps(a.as_ref(), b.as_ref())?, 2.0, axes))
}

/// `Σ |a - b|²` along `axes`.
///
/// # Errors
///
/// As for [`manhattan`].
///
/// ```
/// use ndweave::{array, linalg::squared_euclidean};
///
/// assert_eq!(squared_euclidean(array![1, 9], array![4, 5], 0)?.item::<f64>()?, 25.0);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "squaredDistance")]
pub fn squared_euclidean(
    a: impl AsRef<NdArray>,
    b: impl AsRef<NdArray>,
    axes: impl Into<Axes>,
) -> Result<NdArray> {
    named("squared_euclidean", || {
        let gaps = gaps(a.as_ref(), b.as_ref())?;
        Ok(squares(&gaps.cast(working(gaps.dtype())))?.sum(axes)?.cast(real(gaps.dtype())))
    })
}

/// `Σ conj(a) b / (‖a‖ ‖b‖)` along `axes`; 0 if either vector is zero.
///
/// # Errors
///
/// As for [`manhattan`].
///
/// ```
/// use ndweave::{array, linalg::cosine_similarity};
///
/// assert!(cosine_similarity(array![3, 4], array![8, 6], 0)?.allclose(0.96, 1e-15, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("cosineSim", "CosineSimilarity"))]
pub fn cosine_similarity(
    a: impl AsRef<NdArray>,
    b: impl AsRef<NdArray>,
    axes: impl Into<Axes>,
) -> Result<NdArray> {
    fn body(a: &NdArray, b: &NdArray, axes: &Axes) -> Result<NdArray> {
        let shape = a.shape().broadcast(b.shape())?;
        let dtype = fractional(promote(a.dtype(), b.dtype()));
        let unit = |x: &NdArray| normalize(x.cast(working(dtype)).broadcast_to(&shape)?, axes);
        Ok(unit(a)?.conj().try_mul(unit(b)?)?.sum(axes)?.cast(dtype))
    }
    named("cosine_similarity", || body(a.as_ref(), b.as_ref(), &axes.into()))
}

/// Each vector along `axes` over its length. A zero vector stays zero.
///
/// # Errors
///
/// Fails if an axis is out of range or repeated.
///
/// ```
/// let unit = ndweave::linalg::normalize(ndweave::array![[3, 4], [0, 0]], 1)?;
/// assert_eq!(unit, ndweave::array![[0.6, 0.8], [0.0, 0.0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "unitVec")]
pub fn normalize(a: impl AsRef<NdArray>, axes: impl Into<Axes>) -> Result<NdArray> {
    fn body(a: &NdArray, axes: &Axes) -> Result<NdArray> {
        let dtype = fractional(a.dtype());
        let mut a = a.cast(working(dtype));
        let mut length = norm(&a, 2.0, axes)?;
        // A length that overflowed, or lost digits to underflow, is taken again on another scale.
        let (long, short) = (length.isinf(), length.greater(0)?.try_bitand(length.less(1e-30)?)?);
        if long.try_bitor(&short)?.any(..)?.item()? {
            let factor = select(long, 2f64.powi(-64), select(short, 2f64.powi(64), 1)?)?;
            a = a.try_mul(factor.cast(length.dtype()))?;
            length = norm(&a, 2.0, axes)?;
        }
        Ok(a.try_div(select(length.equal(0)?, 1, &length)?)?.cast(dtype))
    }
    named("normalize", || body(a.as_ref(), &keep(axes)))
}

/// `|x|²`
fn squares(x: &NdArray) -> Result<NdArray> {
    if Kind::of(x.dtype()) == Kind::Complex {
        x.real().square().try_add(x.imag().square())
    } else {
        Ok(x.square())
    }
}

/// The norm of `x`, whose dtype is one that arithmetic is carried out in.
fn norm(x: &NdArray, p: f64, axes: &Axes) -> Result<NdArray> {
    ensure!(!p.is_nan(), Value, "p cannot be NaN");
    match p {
        0.0 => x.count_nonzero(axes),
        1.0 => x.abs().sum(axes),
        _ if x.size() == 0 => x.abs().sum(axes)?.try_add(if p > 0.0 { 0.0 } else { f64::INFINITY }),
        f64::INFINITY => x.abs().max(axes),
        f64::NEG_INFINITY => x.abs().min(axes),
        _ => x.with_rule(|x| finite_norm(x, p, axes), |x, y| of_norm(x, y, p, axes)),
    }
}

/// The same for any other `p`.
fn finite_norm(x: &NdArray, p: f64, axes: &Axes) -> Result<NdArray> {
    match p {
        2.0 => {
            // One pass will do, unless a square overflowed or too many of them underflowed.
            let sum = squares(x)?.sum(axes)?;
            let least = if sum.dtype() == DType::F32 { 1e-25 } else { 1e-280 };
            let sound = sum.greater(least)?.try_bitand(sum.isfinite())?;
            if sound.all(..)?.item()? {
                Ok(sum.sqrt())
            } else {
                select(sound, sum.sqrt(), rescaled_norm(x, p, axes)?)
            }
        }
        _ => rescaled_norm(x, p, axes),
    }
}

/// Divides each vector by its dominant magnitude first, so that no power is out of range.
fn rescaled_norm(x: &NdArray, p: f64, axes: &Axes) -> Result<NdArray> {
    let scale = norm(x, f64::INFINITY.copysign(p), &keep(axes))?;
    let scale = select(scale.greater(0)?.try_bitand(scale.isfinite())?, &scale, 1)?;
    scale.eval()?;
    let sum = x.abs().try_div(&scale)?.pow(p)?.sum(axes)?;
    let scale = scale.reshape_to(sum.shape())?;
    if p.abs() < 1.0 {
        // The root alone may be out of range.
        let half = sum.pow(0.5 / p)?;
        return half.try_mul(scale)?.try_mul(half);
    }
    if p == 2.0 { sum.sqrt() } else { sum.pow(p.recip())? }.try_mul(scale)
}

/// The rule for the norm `y` of `x`. Its gradient is zero at a zero.
fn of_norm(x: &NdArray, y: &NdArray, p: f64, axes: &Axes) -> Result<Rule> {
    let set: AxisSet = axes.resolve(x.ndim())?.into_iter().collect();
    let (x, y, kept) = (x.kept()?, y.kept()?, Shape(set.collapsed(x.shape())));
    Ok(Rule::of_one(move |g| {
        let (g, y) = (g.reshape_to(&kept)?, y.as_divisor()?.reshape_to(&kept)?);
        if p == 2.0 {
            return x.try_div(y)?.try_mul(g);
        }
        let shares = x.abs().try_div(y)?;
        let is_zero = shares.equal(0)?;
        let slopes = x.sign().try_mul(select(&is_zero, 1, shares)?.pow(p - 1.0)?)?;
        select(is_zero, false, slopes.try_mul(g)?)
    }))
}
