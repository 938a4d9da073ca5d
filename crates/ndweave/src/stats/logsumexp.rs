//! The logarithm of a sum of exponentials.

use ndweave_core::Kind;
use ndweave_core::dtype::working;

use crate::array::NdArray;
use crate::array::trace::Rule;
use crate::error::{Result, ensure, named};
use crate::math::{fractional, select};
use crate::vocabulary::{Axes, keep};

impl NdArray {
    /// `log(Σ exp(x))` along `axes`, without overflow; -∞ if they are empty. Integers give `F64`.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated, or if the array is complex.
    ///
    /// ```
    /// let total = ndweave::array![1000.0, 1000.0].logsumexp(0)?;
    /// assert!(total.allclose(1000.0 + 2f64.ln(), 1e-15, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn logsumexp(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        let (axes, dtype) = (&axes.into(), fractional(self.dtype()));
        named("logsumexp", || {
            ensure!(Kind::of(dtype) == Kind::Float, DType, "not defined for {dtype}");
            let x = self.cast(working(dtype));
            if x.size() == 0 {
                return Ok(x.sum(axes)?.log().cast(dtype));
            }
            let max = x.stop_gradient().max(keep(axes))?;
            let shift = select(max.isfinite(), &max, 0)?;
            shift.eval()?;
            let total = x.try_sub(&shift)?.exp().sum(axes)?;
            // A lane that is all -∞ has no gradient.
            let log = total.with_rule(
                |total| Ok(total.log()),
                |total, _| {
                    let total = total.as_divisor()?;
                    Ok(Rule::of_one(move |g| g.try_div(&total)))
                },
            )?;
            Ok(log.try_add(shift.reshape_to(total.shape())?)?.cast(dtype))
        })
    }
}
