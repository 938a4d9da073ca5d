//! The frequency of each entry of a spectrum, and putting them in order.

use ndweave_core::{DType, Kind};

use crate::array::{NdArray, Spec, arange};
use crate::error::{Result, ensure, named};
use crate::vocabulary::Axes;

/// The frequency of each entry of an [`fft`](super::fft) of `len` samples that are `spacing` apart,
/// in cycles per unit of spacing: zero, the positive ones, then the negative ones, both ascending.
///
/// # Errors
///
/// Fails if `len` is 0, if `spacing` is 0 or not finite, or if the dtype is not a real float.
///
/// ```
/// let hertz = ndweave::fft::fftfreq(4, 0.125, ndweave::DType::F32)?;
/// assert_eq!(hertz, ndweave::array![0, 2, -4, -2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn fftfreq(len: usize, spacing: f64, spec: impl Into<Spec>) -> Result<NdArray> {
    let half = (len / 2) as i64;
    named("fftfreq", || ifftshift(frequencies(-half, len, len, spacing, spec.into())?, 0))
}

/// As [`fftfreq`], for the `len / 2 + 1` entries of an [`rfft`](super::rfft).
///
/// # Errors
///
/// As for [`fftfreq`].
///
/// ```
/// let hertz = ndweave::fft::rfftfreq(4, 0.125, ndweave::DType::F32)?;
/// assert_eq!(hertz, ndweave::array![0, 2, 4]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn rfftfreq(len: usize, spacing: f64, spec: impl Into<Spec>) -> Result<NdArray> {
    named("rfftfreq", || frequencies(0, len / 2 + 1, len, spacing, spec.into()))
}

/// Rolls a spectrum so that frequencies ascend along `axes`, with zero in the middle.
///
/// # Errors
///
/// Fails if an axis is out of range or repeated.
///
/// ```
/// let sorted = ndweave::fft::fftshift(ndweave::array![0, 1, 2, -2, -1], ..)?;
/// assert_eq!(sorted, ndweave::array![-2, -1, 0, 1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn fftshift(a: impl AsRef<NdArray>, axes: impl Into<Axes>) -> Result<NdArray> {
    named("fftshift", || roll_by_half(a.as_ref(), &axes.into(), 1))
}

/// The inverse of [`fftshift`], from which it differs at odd lengths.
///
/// # Errors
///
/// Fails if an axis is out of range or repeated.
///
/// ```
/// let standard = ndweave::fft::ifftshift(ndweave::array![-2, -1, 0, 1, 2], ..)?;
/// assert_eq!(standard, ndweave::array![0, 1, 2, -2, -1]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn ifftshift(a: impl AsRef<NdArray>, axes: impl Into<Axes>) -> Result<NdArray> {
    named("ifftshift", || roll_by_half(a.as_ref(), &axes.into(), -1))
}

/// `count` successive frequencies of a transform of `len`, the lowest of which has `first` cycles.
fn frequencies(first: i64, count: usize, len: usize, spacing: f64, spec: Spec) -> Result<NdArray> {
    let dtype = spec.dtype;
    ensure!(Kind::of(dtype) == Kind::Float, DType, "the dtype must be a real float, not {dtype}");
    ensure!(len > 0, Value, "the length is 0, but must be at least 1");
    ensure!(
        spacing.is_finite() && spacing != 0.0,
        Value,
        "the spacing is {spacing:?}, but must be finite and not 0"
    );
    let cycles = arange(0, count, 1, (DType::F64, spec.context))?.try_add(first)?;
    Ok(cycles.try_div(len as f64)?.try_div(spacing)?.cast(dtype))
}

fn roll_by_half(a: &NdArray, axes: &Axes, sign: i64) -> Result<NdArray> {
    let roll = |a: NdArray, axis: usize| a.roll(sign * (a.shape()[axis] / 2) as i64, axis);
    axes.resolve(a.ndim())?.into_iter().try_fold(a.clone(), roll)
}
