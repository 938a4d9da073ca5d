//! The transforms. One over several axes is a transform along each in turn.

use ndweave_core::Kind;
use ndweave_core::dtype::{complex, real, working};
use ndweave_core::fft::{Direction, Transform};
use smallvec::SmallVec;

use super::Fft;
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
use crate::math::fractional;
use crate::vocabulary::Shape;
use ndweave_engine::Primitive;

/// The discrete Fourier transform, `X[k] = Σ x[j] exp(-2πi jk / n)`, along each of the axes.
///
/// The result is complex, with frequencies in the order of [`fftfreq`](super::fftfreq). With no
/// axes, it is `a` itself.
///
/// # Errors
///
/// Fails if an axis is out of range or repeated, if a length is 0, or if there is neither one
/// length for each axis nor one for all.
///
/// ```
/// use ndweave::{array, fft::fft};
///
/// assert_eq!(fft(array![[1, 2], [3, 4]], -1)?, array![[3, -1], [7, -1]]);
/// assert_eq!(fft(array![[1, 2], [3, 4]], ..)?, array![[10, -2], [-4, 0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("fft2", "fftn", "VectorFFT", "getFftOp"))]
pub fn fft(a: impl AsRef<NdArray>, options: impl Into<Fft>) -> Result<NdArray> {
    named("fft", || transform(a.as_ref(), &options.into(), Direction::Forward, false))
}

/// The inverse of [`fft`]: `x[j] = Σ X[k] exp(2πi jk / n) / n`.
///
/// # Errors
///
/// As for [`fft`].
///
/// ```
/// assert_eq!(ndweave::fft::ifft(ndweave::array![3, -1], 0)?, ndweave::array![1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("ifft2", "ifftn", "VectorIFFT", "getIfftOp"))]
pub fn ifft(a: impl AsRef<NdArray>, options: impl Into<Fft>) -> Result<NdArray> {
    named("ifft", || transform(a.as_ref(), &options.into(), Direction::Inverse, true))
}

/// The [`fft`] of a real signal, with only the first `n / 2 + 1` frequencies of the last axis listed.
/// The others are their conjugates.
///
/// # Errors
///
/// As for [`fft`], and if `a` is complex or there are no axes.
///
/// ```
/// assert_eq!(ndweave::fft::rfft(ndweave::array![4, 1, 2, 1], 0)?, ndweave::array![8, 2, 4]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("rfft2", "rfftn"))]
pub fn rfft(a: impl AsRef<NdArray>, options: impl Into<Fft>) -> Result<NdArray> {
    named("rfft", || transform(a.as_ref(), &options.into(), Direction::FromReal, false))
}

/// The inverse of [`rfft`], which is real.
///
/// From `m` frequencies it makes `2(m - 1)` values, so a signal of odd length needs [`Fft::len`].
/// Imaginary parts that no real signal's spectrum has are ignored.
///
/// # Errors
///
/// As for [`fft`], and if there are no axes.
///
/// ```
/// assert_eq!(ndweave::fft::irfft(ndweave::array![8, 2, 4], 0)?, ndweave::array![4, 1, 2, 1]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("irfft2", "irfftn"))]
pub fn irfft(a: impl AsRef<NdArray>, options: impl Into<Fft>) -> Result<NdArray> {
    named("irfft", || transform(a.as_ref(), &options.into(), Direction::ToReal, true))
}

/// The [`fft`] of a signal with Hermitian symmetry, from its first half along the last axis listed.
/// The result is real, and as long as that of [`irfft`].
///
/// # Errors
///
/// As for [`irfft`].
///
/// ```
/// assert_eq!(ndweave::fft::hfft(ndweave::array![4, 1, 2], 0)?, ndweave::array![8, 2, 4, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("hfft2", "hfftn"))]
pub fn hfft(a: impl AsRef<NdArray>, options: impl Into<Fft>) -> Result<NdArray> {
    named("hfft", || transform(&a.as_ref().conj(), &options.into(), Direction::ToReal, false))
}

/// The inverse of [`hfft`]: the first `n / 2 + 1` values of the signal that has this real spectrum.
///
/// # Errors
///
/// As for [`rfft`].
///
/// ```
/// assert_eq!(ndweave::fft::ihfft(ndweave::array![8, 2, 4, 2], 0)?, ndweave::array![4, 1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("ihfft2", "ihfftn"))]
pub fn ihfft(a: impl AsRef<NdArray>, options: impl Into<Fft>) -> Result<NdArray> {
    named("ihfft", || Ok(transform(a.as_ref(), &options.into(), Direction::FromReal, true)?.conj()))
}

/// Goes in `direction`, with the scale that the norm gives a forward transform or an `inverse` one.
fn transform(a: &NdArray, options: &Fft, direction: Direction, inverse: bool) -> Result<NdArray> {
    let dtype = a.dtype();
    ensure!(
        direction != Direction::FromReal || Kind::of(dtype) != Kind::Complex,
        DType,
        "the input must be real, not {dtype}"
    );
    let steps = steps(a.shape(), options, direction)?;
    let (mut a, mut shape) = (a.clone(), a.shape().clone());
    for &(axis, step) in &steps {
        a = a.range(axis, 0, shape[axis].min(step.input_len()));
        shape.0[axis] = step.output_len();
    }
    shape.checked()?;
    steps
        .into_iter()
        .try_fold(a, |a, (axis, step)| along(&a, axis, step, options.norm.scale(step.len, inverse)))
}

/// Each axis with its transform, in the order that they run.
fn steps(
    shape: &Shape,
    options: &Fft,
    direction: Direction,
) -> Result<SmallVec<[(usize, Transform); 2]>> {
    use Direction::*;

    let axes = options.axes.resolve(shape.rank())?;
    ensure!(
        !axes.is_empty() || matches!(direction, Forward | Inverse),
        Axis,
        "there must be an axis of shape {shape} to transform"
    );
    if let Some(lengths) = &options.lengths {
        ensure!(
            lengths.rank() == 1 || lengths.rank() == axes.len(),
            Shape,
            "the lengths {lengths} must be one number, or one for each of the axes {axes:?}"
        );
    }
    let mut steps = SmallVec::new();
    for (k, &axis) in axes.iter().enumerate() {
        let direction = match direction {
            FromReal if k + 1 < axes.len() => Forward,
            ToReal if k + 1 < axes.len() => Inverse,
            _ => direction,
        };
        let len = match &options.lengths {
            Some(lengths) => lengths[k % lengths.rank()],
            None if direction == ToReal => {
                ensure!(
                    shape[axis] > 1,
                    Value,
                    "axis {axis} of shape {shape} needs at least 2 entries, unless a length is given"
                );
                2 * (shape[axis] - 1)
            }
            None => shape[axis],
        };
        ensure!(
            len > 0,
            Value,
            "the transform along axis {axis} of shape {shape} has length 0, but needs at least 1"
        );
        steps.push((axis, Transform { direction, len }));
    }
    // The last axis goes first, since pending work fuses into it, unless it makes the result real.
    if direction != ToReal {
        steps.reverse();
    }
    Ok(steps)
}

/// Transforms one axis, which is no longer than the transform's input.
fn along(a: &NdArray, axis: usize, step: Transform, scale: f64) -> Result<NdArray> {
    let given = fractional(a.dtype());
    let (from, to) = match step.direction {
        Direction::FromReal => (working(given), complex(given)),
        Direction::ToReal => (complex(given), real(given)),
        _ => (complex(given), complex(given)),
    };
    let mut shape = a.shape().clone();
    shape.0[axis] = step.output_len();
    if a.size() == 0 {
        return zeros(shape, (to, a.context()));
    }
    Ok(a.apply(Primitive::Fft { axis, transform: step, scale, operand: from })?.cast(to))
}
