//! Calculus on the samples of a function: values between them, slopes and areas.

use ndweave_core::dtype::{promote, real, working};
use ndweave_core::{DType, Kind};
use ndweave_engine::common_dtype;

use crate::array::{Arg, NdArray, Operand};
use crate::assemble::concat;
use crate::error::{Result, ensure, named};
use crate::math::{fractional, select};
use crate::order::Side;
use crate::vocabulary::Integer;

/// The straight lines through the points (`knots`, `values`) at each of `x`, in double precision. The knots
/// must rise. Beyond them it gives the first or the last value.
///
/// # Errors
///
/// Fails unless the knots and the values are vectors of one length that are not empty, or if `x` or the
/// knots are complex.
///
/// ```
/// use ndweave::array;
///
/// let y = ndweave::signal::interp(array![-5.0, 0.5, 2.0], array![0, 1, 3], array![0, 10, 0])?;
/// assert_eq!(y, array![0, 5, 5]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn interp(
    x: impl AsRef<NdArray>,
    knots: impl AsRef<NdArray>,
    values: impl AsRef<NdArray>,
) -> Result<NdArray> {
    fn body(x: &NdArray, knots: &NdArray, values: &NdArray) -> Result<NdArray> {
        let (len, dtype) = (knots.size(), promote(x.dtype(), knots.dtype()));
        ensure!(Kind::of(dtype) != Kind::Complex, DType, "the places must be real, not {dtype}");
        ensure!(
            knots.ndim() == 1 && len > 0 && knots.shape() == values.shape(),
            Shape,
            "the knots and the values must be vectors of one length above 0, not shapes {} and {}",
            knots.shape(),
            values.shape()
        );
        let (knots, values) =
            (knots.cast(DType::F64), values.cast(promote(values.dtype(), DType::F64)));
        let x = x.cast(DType::F64);
        let after = knots.searchsorted(&x, Side::Right)?;
        let (left, right) = (after.try_sub(1)?.maximum(0)?, after.minimum(len - 1)?);
        let (x0, x1) = (knots.take(&left, 0)?, knots.take(&right, 0)?);
        let is_outside = left.equal(&right)?;
        let width = select(&is_outside, 1, x1.try_sub(&x0)?)?;
        let line = values.each_part(|values| {
            let (y0, y1) = (values.take(&left, 0)?, values.take(&right, 0)?);
            let slope = y1.try_sub(&y0)?.try_div(&width)?;
            let from = |x0: &NdArray, y0: &NdArray| slope.try_mul(x.try_sub(x0)?)?.try_add(y0);
            // An infinity spoils the line from its own side only.
            let (forwards, is_level) = (from(&x0, &y0)?, y0.equal(&y1)?.try_bitor(x.equal(&x0)?)?);
            let line = select(forwards.isnan(), from(&x1, &y1)?, &forwards)?;
            select(is_level.try_bitor(&is_outside)?, &y0, line)?.with_gradient_of(|| Ok(forwards))
        })?;
        select(x.isnan().try_bitand(len > 1)?, &x, line)
    }
    named("interp", || body(x.as_ref(), knots.as_ref(), values.as_ref()))
}

/// The slope at each of the samples along `axis`, by central differences. The two ends have one-sided ones
/// of `edge_order` 1 or 2. `spacing` is the distance between samples, or a vector of their places.
///
/// # Errors
///
/// Fails if there is no such axis, if it has no more than `edge_order` samples, or if the places are not as
/// many.
///
/// ```
/// use ndweave::array;
///
/// assert_eq!(ndweave::signal::gradient(array![1, 4, 9, 16], 1, 0, 2)?, array![2, 4, 6, 8]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn gradient(
    y: impl AsRef<NdArray>,
    spacing: impl Operand,
    axis: impl Integer,
    edge_order: usize,
) -> Result<NdArray> {
    fn body(y: &NdArray, spacing: Arg<'_>, axis: usize, order: usize) -> Result<NdArray> {
        let (len, dtype) = (y.shape()[axis], fractional(y.dtype()));
        ensure!(matches!(order, 1 | 2), Value, "edge_order must be 1 or 2, not {order}");
        ensure!(len > order, Shape, "axis {axis} has {len} samples, and needs {}", order + 1);
        let y = y.cast(working(dtype));
        let widths = widths(&y, spacing, axis, real(y.dtype()))?;
        let width = |start, count| {
            if widths.ndim() == 0 { widths.clone() } else { widths.range(axis, start, count) }
        };
        let chord = |start, count| {
            y.range(axis, start + 1, count)
                .try_sub(y.range(axis, start, count))?
                .try_div(width(start, count))
        };
        // The parabola through three samples has the slope of each chord at that chord's middle.
        let towards = |near, far, count, sign: f64| {
            let share =
                width(near, count).try_div(width(near, count).try_add(width(far, count))?)?;
            chord(near, count)?.try_add(
                chord(far, count)?.try_sub(chord(near, count)?)?.try_mul(share.try_mul(sign)?)?,
            )
        };
        let inner = match widths.ndim() {
            0 => y
                .range(axis, 2, len - 2)
                .try_sub(y.range(axis, 0, len - 2))?
                .try_div(widths.try_mul(2)?)?,
            _ => towards(0, 1, len - 2, 1.0)?,
        };
        let [first, last] = match order {
            1 => [chord(0, 1)?, chord(len - 2, 1)?],
            _ => [towards(0, 1, 1, -1.0)?, towards(len - 2, len - 3, 1, -1.0)?],
        };
        Ok(concat([first, inner, last], axis)?.cast(dtype))
    }
    named("gradient", || body(y.as_ref(), spacing.arg(), y.as_ref().axis(axis)?, edge_order))
}

/// The area under the samples along `axis`, by the trapezoidal rule. `spacing` is the distance between
/// them, or their places: a vector, or an array that has the same axis.
///
/// # Errors
///
/// Fails if there is no such axis, or if the places don't match the samples.
///
/// ```
/// use ndweave::array;
///
/// assert_eq!(ndweave::signal::trapezoid(array![0, 2, 2], array![0, 1, 4], 0)?.item::<f64>()?, 7.0);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "trapz")]
pub fn trapezoid(
    y: impl AsRef<NdArray>,
    spacing: impl Operand,
    axis: impl Integer,
) -> Result<NdArray> {
    fn body(y: &NdArray, spacing: Arg<'_>, axis: usize) -> Result<NdArray> {
        let dtype = fractional(common_dtype(&[y.arg(), spacing]));
        let y = y.cast(working(dtype));
        let heights = y.slice_axis(axis, 1..)?.try_add(y.slice_axis(axis, ..-1)?)?;
        Ok(widths(&y, spacing, axis, y.dtype())?
            .try_mul(heights)?
            .try_div(2)?
            .sum(axis)?
            .cast(dtype))
    }
    named("trapezoid", || body(y.as_ref(), spacing.arg(), y.as_ref().axis(axis)?))
}

/// The distances between the samples `y` along `axis`: one for all, or an array of their rank.
fn widths(y: &NdArray, spacing: Arg<'_>, axis: usize, dtype: DType) -> Result<NdArray> {
    let places = match spacing {
        Arg::Array(places) if places.ndim() == 1 => {
            places.arrange((0..y.ndim()).map(|k| (k == axis).then_some(0)))
        }
        Arg::Array(places) if places.ndim() > 1 => places.clone(),
        _ => return NdArray::from_arg(spacing, y.spec(dtype)),
    };
    ensure!(
        places.ndim() == y.ndim() && places.shape()[axis] == y.shape()[axis],
        Shape,
        "places of shape {} don't match axis {axis} of shape {}",
        places.shape(),
        y.shape()
    );
    Ok(places.cast(fractional(places.dtype())).diff(1, axis)?.cast(dtype))
}

/// Phases along `axis`, each moved by whole periods so that none is more than half a `period` from the one
/// before.
///
/// # Errors
///
/// Fails if there is no such axis, or if the phases are complex.
///
/// ```
/// use ndweave::array;
///
/// assert_eq!(ndweave::signal::unwrap(array![300.0, 350.0, 20.0], 360.0, 0)?, array![300, 350, 380]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn unwrap(phases: impl AsRef<NdArray>, period: f64, axis: impl Integer) -> Result<NdArray> {
    fn body(phases: &NdArray, period: f64, axis: usize) -> Result<NdArray> {
        ensure!(
            Kind::of(phases.dtype()) != Kind::Complex,
            DType,
            "not defined for {}",
            phases.dtype()
        );
        let phases = phases.cast(fractional(phases.dtype()));
        let turns = phases.stop_gradient().diff(1, axis)?.try_div(period)?;
        // A step of just half a period stays as it is.
        let jumps = turns.abs().try_sub(0.5)?.ceil().copysign(&turns)?;
        let mut widths = vec![(0, 0); phases.ndim()];
        widths[axis].0 = phases.shape()[axis].min(1);
        let total = jumps.cast(DType::F64).cumsum(axis)?.pad(widths, 0)?;
        Ok(phases.try_sub(total.try_mul(period)?)?.cast(phases.dtype()))
    }
    named("unwrap", || body(phases.as_ref(), period, phases.as_ref().axis(axis)?))
}
