//! Numbers that are evenly spaced on a logarithmic scale.

use ndweave_core::DType;

use crate::array::{NdArray, Spec, linspace};
use crate::error::{Result, ensure, named};
use crate::math::pow;

/// `base` to each of the powers that [`linspace`] gives. They are computed in `F64`.
///
/// # Errors
///
/// Fails if there is no room for them.
///
/// ```
/// use ndweave::array;
///
/// assert_eq!(ndweave::logspace(0.0, 3.0, 4, 2.0, ndweave::DType::F32)?, array![1, 2, 4, 8]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn logspace(
    start: f64,
    stop: f64,
    count: usize,
    base: f64,
    spec: impl Into<Spec>,
) -> Result<NdArray> {
    let Spec { dtype, context } = spec.into();
    named("logspace", || {
        Ok(pow(base, linspace(start, stop, count, (DType::F64, context))?)?.cast(dtype))
    })
}

/// `count` numbers from `start` to `stop`, each a fixed multiple of the one before. The ends are exact.
///
/// # Errors
///
/// Fails unless the ends are both positive or both negative.
///
/// ```
/// use ndweave::array;
///
/// assert!(ndweave::geomspace(1.0, 1000.0, 4, ndweave::DType::F64)?.allclose(array![1, 10, 100, 1000], 1e-12, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn geomspace(start: f64, stop: f64, count: usize, spec: impl Into<Spec>) -> Result<NdArray> {
    let Spec { dtype, context } = spec.into();
    named("geomspace", || {
        let sign = start.signum();
        ensure!(
            start * sign > 0.0 && stop * sign > 0.0,
            Value,
            "no ratio leads from {start:?} to {stop:?}"
        );
        let [first, last] = [start, stop].map(|end| end.abs().log10());
        let mut numbers =
            logspace(first, last, count, 10.0, (DType::F64, context))?.try_mul(sign)?;
        numbers.set(-1.., stop)?;
        numbers.set(..1, start)?;
        Ok(numbers.cast(dtype))
    })
}
