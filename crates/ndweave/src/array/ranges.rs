//! Arrays made from their own indices.

use ndweave_core::{DType, Kind, Native, Number, with_native};

use super::{Element, NdArray, Spec};
use crate::Complex;
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Context, Shape};
use ndweave_engine::{Primitive, fit};

/// A vector of `value(0)` to `value(len - 1)`, converted as `cast` does.
fn sequence(len: usize, spec: Spec, value: impl Fn(usize) -> Number) -> Result<NdArray> {
    let (shape, mut count) = (Shape::from(len).checked()?, 0..);
    let mut next = || value(count.next().unwrap_or_default());
    with_native!(spec.dtype, T => NdArray::generate(&shape, spec.context, || T::from_number(next())))
}

/// `start`, `start + step` and so on, stopping before `stop`. Integers are exact at any size.
///
/// # Errors
///
/// Fails if `step` is zero, if an argument is complex or not finite, if a value doesn't fit the
/// dtype, or if the result is too large.
///
/// ```
/// use ndweave::{DType, arange, array};
///
/// assert_eq!(arange(5, 0, -2, DType::I32)?, array![5, 3, 1]);
/// assert_eq!(arange(0.0, 1.0, 0.25, DType::F32)?, array![0.0, 0.25, 0.5, 0.75]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn arange(
    start: impl Element,
    stop: impl Element,
    step: impl Element,
    spec: impl Into<Spec>,
) -> Result<NdArray> {
    named("arange", || range([start.to_number(), stop.to_number(), step.to_number()], spec.into()))
}

fn range(numbers: [Number; 3], spec: Spec) -> Result<NdArray> {
    let checked = |len: usize, value: &dyn Fn(usize) -> Number| {
        [0, len.saturating_sub(1)]
            .into_iter()
            .take(len)
            .try_for_each(|end| fit(value(end), spec.dtype).map(drop))
    };
    let [start, stop, step] = numbers;
    ensure!(bool::from_number(step), Value, "the step cannot be 0");
    let real =
        |number| !matches!(number, Number::Complex(_)) && f64::from_number(number).is_finite();
    ensure!(
        numbers.into_iter().all(real),
        Value,
        "start {start}, stop {stop} and step {step} must be real and finite"
    );
    if let Some([start, stop, step]) = integer_range(numbers, spec.dtype) {
        let len = (((stop - start) * step.signum()).max(0) as u128).div_ceil(step.unsigned_abs());
        let (len, value) =
            (len.try_into().unwrap_or(usize::MAX), |i| Number::Int(start + i as i128 * step));
        checked(len, &value)?;
        if spec.context != Context::cpu()
            && [start, stop].iter().all(|&end| i64::try_from(end).is_ok())
        {
            return stepped_on_device(len, [start as i64, step as i64], spec);
        }
        return sequence(len, spec, value);
    }
    let [start, stop, step] = numbers.map(f64::from_number);
    let unit = unit_for(start.into(), stop.into());
    // The quotient can underflow, though `start` is before `stop`.
    let least = usize::from(if step > 0.0 { start < stop } else { start > stop });
    let len = least.max(((stop / unit - start / unit) / step * unit).ceil() as usize);
    let value = |i| Number::Float((start / unit + i as f64 * (step / unit)) * unit);
    checked(len, &value)?;
    sequence(len, spec, value)
}

/// `number` as an integer, if it is one and leaves `i128` room for arithmetic.
fn whole(number: Number) -> Option<i128> {
    match (number, Complex::<f64>::from_number(number)) {
        (Number::Int(n), _) => Some(n),
        (_, z) => (z.im == 0.0 && z.re.fract() == 0.0 && z.re.abs() < 1e30).then_some(z.re as i128),
    }
}

/// The same range in integers, if its arguments are all such, or its values are and must stay so.
fn integer_range([start, stop, step]: [Number; 3], dtype: DType) -> Option<[i128; 3]> {
    let are_integers = [start, stop, step].iter().all(|number| matches!(number, Number::Int(_)));
    let (start, step) = (whole(start)?, whole(step)?);
    let stop = whole(match stop {
        Number::Float(x) => Number::Float(if step > 0 { x.ceil() } else { x.floor() }),
        other => other,
    })?;
    (are_integers || Kind::of(dtype).is_integer()).then_some([start, stop, step])
}

/// A range of integers, made where it is wanted. Its values fit `I64`, so wrapping does no harm.
fn stepped_on_device(len: usize, [start, step]: [i64; 2], spec: Spec) -> Result<NdArray> {
    Shape::from(len).checked()?;
    let indices = NdArray::call(Primitive::Iota { len, context: spec.context }, &[])?;
    let range = indices.try_mul(step)?.try_add(start)?.cast(spec.dtype);
    range.eval()?;
    Ok(range)
}

/// `count` evenly spaced values from `start` to `stop`, both included. An integer dtype rounds down,
/// and between whole numbers does so exactly at any size.
///
/// # Errors
///
/// Fails if an end doesn't fit the dtype, or if the result is too large.
///
/// ```
/// let a = ndweave::linspace(0, 1, 3, ndweave::DType::F32)?;
/// assert_eq!(a, ndweave::array![0.0, 0.5, 1.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn linspace(
    start: impl Element,
    stop: impl Element,
    count: usize,
    spec: impl Into<Spec>,
) -> Result<NdArray> {
    named("linspace", || spaced([start.to_number(), stop.to_number()], count, spec.into()))
}

/// What to measure in, so that the distance between two finite ends is finite.
fn unit_for(start: Complex<f64>, stop: Complex<f64>) -> f64 {
    if (stop - start).is_finite() { 1.0 } else { 2.0 }
}

fn spaced(ends: [Number; 2], count: usize, spec: Spec) -> Result<NdArray> {
    let dtype = spec.dtype;
    ends.into_iter().try_for_each(|end| fit(end, dtype).map(drop))?;
    let (steps, is_integer) = (count.saturating_sub(1).max(1), Kind::of(dtype).is_integer());
    if let (true, [Some(start), Some(stop)]) = (is_integer, ends.map(whole)) {
        // Apart, the whole step and what it leaves over cannot overflow.
        let (span, steps) = (stop - start, steps as i128);
        let (step, rest) = (span.div_euclid(steps), span.rem_euclid(steps) as u128);
        return sequence(count, spec, |i| {
            Number::Int(start + i as i128 * step + (i as u128 * rest / steps as u128) as i128)
        });
    }
    let [start, stop] = ends.map(Complex::<f64>::from_number);
    let unit = unit_for(start, stop);
    let span = stop / unit - start / unit;
    let step = span / steps as f64;
    // A step that underflows has too few digits to be multiplied.
    let is_fine = step.l1_norm() < f64::MIN_POSITIVE;
    sequence(count, spec, |i| {
        let offset = if is_fine { span * (i as f64 / steps as f64) } else { step * i as f64 };
        let number = match i {
            0 => ends[0],
            _ if i == steps => ends[1],
            _ => Number::Complex((start / unit + offset) * unit),
        };
        match number {
            Number::Float(x) | Number::Complex(Complex { re: x, .. }) if is_integer => {
                Number::Float(x.floor())
            }
            number => number,
        }
    })
}

/// The `n` by `n` identity matrix.
///
/// # Errors
///
/// Fails if it is too large.
///
/// ```
/// assert_eq!(ndweave::eye(2, ndweave::DType::F32)?, ndweave::array![[1, 0], [0, 1]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn eye(n: usize, spec: impl Into<Spec>) -> Result<NdArray> {
    named("eye", || {
        let mut matrix = super::zeros([n, n], spec)?.reshape(-1)?;
        matrix.set(crate::s![..;n + 1], true)?;
        matrix.reshape([n, n])
    })
}
