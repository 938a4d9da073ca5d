//! Resampling images to any size.

use ndweave_core::dtype::{real, working};

use super::resample::last_axes;
use crate::DType;
use crate::array::{NdArray, arange, zeros};
use crate::error::{Result, ensure, named};
use crate::math::{fractional, select};
use crate::vocabulary::Shape;

/// How [`resize`] makes a value between samples. Each names PyTorch's `mode` for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// Output `i` of `m` is sample `i * n / m` of `n`, rounded down, in the same dtype: `"nearest"`.
    Nearest,
    /// A straight line between the two nearest samples, each of which is at the centre of its cell: `"bilinear"`
    /// and its kin, with `align_corners=False`. Integers give `F64`.
    Linear,
}

/// The images with their last axes, one for each length, resampled to `shape`.
///
/// Nothing is smoothed first, so shrinking by more than half skips samples. [`downsample`](super::downsample)
/// averages them all.
///
/// # Errors
///
/// Fails if there are more lengths than axes, if an empty axis is to have samples, or if the result is too large.
///
/// ```
/// use ndweave::{array, signal::{Interpolation, resize}};
///
/// assert_eq!(resize(array![[0, 4]], [1, 4], Interpolation::Linear)?, array![[0, 1, 3, 4]]);
/// assert_eq!(resize(array![[0, 4]], [2, 3], Interpolation::Nearest)?, array![[0, 0, 4], [0, 0, 4]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("interpolate", "BilinearResize2D", "UpSampling"))]
pub fn resize(
    images: impl AsRef<NdArray>,
    shape: impl Into<Shape>,
    interpolation: Interpolation,
) -> Result<NdArray> {
    fn body(images: &NdArray, shape: &Shape, interpolation: Interpolation) -> Result<NdArray> {
        let (given, mut axes) = (images.shape(), Vec::from_iter(last_axes(images, shape)?));
        let result = given.slice(0, given.rank() - shape.rank()).concat(shape).checked()?;
        for &(axis, len) in &axes {
            ensure!(
                given[axis] > 0 || len == 0,
                Shape,
                "axis {axis} of shape {given} has no samples to make {len} from"
            );
        }
        let dtype = if interpolation == Interpolation::Nearest {
            images.dtype()
        } else {
            fractional(images.dtype())
        };
        if result.contains(&0) {
            return zeros(result, images.spec(dtype));
        }
        // Axes that shrink go first, and of those that grow the inner ones, so that the larger copies are of rows.
        axes.retain(|&(axis, len)| len != given[axis]);
        axes.sort_by_key(|&(axis, len)| if len < given[axis] { axis } else { usize::MAX - axis });
        let resized = match interpolation {
            Interpolation::Nearest => axes.into_iter().try_fold(images.clone(), nearest),
            Interpolation::Linear => axes.into_iter().try_fold(images.cast(working(dtype)), linear),
        };
        Ok(resized?.cast(dtype))
    }
    named("resize", || body(images.as_ref(), &shape.into(), interpolation))
}

fn nearest(x: NdArray, (axis, len): (usize, usize)) -> Result<NdArray> {
    let outputs = arange(0, len, 1, x.spec(DType::F64))?;
    x.take(outputs.try_mul(x.shape()[axis] as f64)?.try_div(len as f64)?.cast(DType::I64), axis)
}

fn linear(x: NdArray, (axis, len): (usize, usize)) -> Result<NdArray> {
    let (samples, centres) =
        (x.shape()[axis] as f64, arange(0, len, 1, x.spec(DType::F64))?.try_add(0.5)?);
    let places =
        centres.try_mul(samples)?.try_div(len as f64)?.try_sub(0.5)?.clip(0.0, samples - 1.0)?;
    let [low, high] = [places.floor(), places.ceil()].map(|at| x.take(at.cast(DType::I64), axis));
    let share = places.try_sub(places.floor())?.cast(real(x.dtype()));
    let (low, share) = (low?, share.arrange((axis..x.ndim()).map(|k| (k == axis).then_some(0))));
    // On a sample, an infinite one stays so.
    select(share.equal(0)?, &low, low.try_mul(1.0 - &share)?.try_add(high?.try_mul(share)?)?)
}
