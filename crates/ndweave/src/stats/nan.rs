//! Reductions and scans that skip NaN.

use ndweave_core::dtype::{real, working};
use ndweave_core::{DType, Kind};

use crate::Complex;
use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::math::select;
use crate::vocabulary::{Axes, Integer, keep};

impl NdArray {
    /// As [`sum`](NdArray::sum), with NaN counting as 0.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1.0, f64::NAN, 2.0].nansum(0)?.item::<f64>()?, 3.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nansum(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("nansum", || self.nan_as(false)?.sum(axes))
    }

    /// As [`mean`](NdArray::mean), of the elements that are not NaN; NaN if there are none.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1.0, f64::NAN, 2.0].nanmean(0)?.item::<f64>()?, 1.5);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nanmean(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        let (axes, dtype) = (&axes.into(), self.dtype());
        named("nanmean", || {
            if Kind::of(dtype) < Kind::Float {
                return self.mean(axes);
            }
            let count = self.isnan().try_not()?.sum(axes)?.cast(DType::F64);
            let mean = |x: &NdArray| {
                Ok(x.cast(working(dtype)).nansum(axes)?.try_div(&count)?.cast(x.dtype()))
            };
            self.without_overflow(&mean, &NdArray::clone)
        })
    }

    /// As [`max`](NdArray::max), of the elements that are not NaN; NaN if there are none.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range, repeated or empty.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1.0, f64::NAN, 2.0].nanmax(0)?.item::<f64>()?, 2.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nanmax(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("nanmax", || {
            self.extreme(&axes.into(), f64::NEG_INFINITY, |array, axes| array.max(axes))
        })
    }

    /// As [`min`](NdArray::min), of the elements that are not NaN; NaN if there are none.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range, repeated or empty.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1.0, f64::NAN, 2.0].nanmin(0)?.item::<f64>()?, 1.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nanmin(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("nanmin", || self.extreme(&axes.into(), f64::INFINITY, |array, axes| array.min(axes)))
    }

    /// As [`prod`](NdArray::prod), with NaN counting as 1.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![2.0, f64::NAN, 3.0].nanprod(0)?.item::<f64>()?, 6.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nanprod(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("nanprod", || self.nan_as(true)?.prod(axes))
    }

    /// As [`cumsum`](NdArray::cumsum), with NaN counting as 0.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![2.0, f64::NAN, 3.0].nancumsum(0)?, array![2, 2, 5]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nancumsum(&self, axis: impl Integer) -> Result<NdArray> {
        named("nancumsum", || self.nan_as(false)?.cumsum(axis))
    }

    /// As [`cumprod`](NdArray::cumprod), with NaN counting as 1.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![2.0, f64::NAN, 3.0].nancumprod(0)?, array![2, 2, 6]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nancumprod(&self, axis: impl Integer) -> Result<NdArray> {
        named("nancumprod", || self.nan_as(true)?.cumprod(axis))
    }

    /// As [`var`](NdArray::var), of the elements that are not NaN; NaN unless there are more than `ddof`.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1.0, f64::NAN, 3.0].nanvar(0, 1)?.item::<f64>()?, 2.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nanvar(&self, axes: impl Into<Axes>, ddof: usize) -> Result<NdArray> {
        named("nanvar", || self.nan_spread(&axes.into(), ddof, false))
    }

    /// The square root of [`nanvar`](NdArray::nanvar).
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1.0, f64::NAN, 3.0].nanstd(0, 0)?.item::<f64>()?, 1.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nanstd(&self, axes: impl Into<Axes>, ddof: usize) -> Result<NdArray> {
        named("nanstd", || self.nan_spread(&axes.into(), ddof, true))
    }

    /// As [`argmax`](NdArray::argmax), of the elements that are not NaN.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range, repeated or empty, or if a lane is all NaN.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1.0, f64::NAN, 3.0].nanargmax(0)?.item::<i64>()?, 2);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nanargmax(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("nanargmax", || self.position_of(&axes.into(), |x, axes| x.nanmax(axes)))
    }

    /// As [`argmin`](NdArray::argmin), of the elements that are not NaN.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range, repeated or empty, or if a lane is all NaN.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![f64::NAN, 1.0, 3.0].nanargmin(0)?.item::<i64>()?, 1);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nanargmin(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("nanargmin", || self.position_of(&axes.into(), |x, axes| x.nanmin(axes)))
    }

    fn nan_as(&self, neutral: bool) -> Result<NdArray> {
        select(self.isnan(), neutral, self)
    }

    fn position_of(
        &self,
        axes: &Axes,
        extreme: fn(&NdArray, Axes) -> Result<NdArray>,
    ) -> Result<NdArray> {
        let found = extreme(&self.stop_gradient(), keep(axes))?;
        ensure!(!found.isnan().any(..)?.item::<bool>()?, Value, "a lane has nothing but NaN");
        self.equal(found)?.argmax(axes)
    }

    /// A mean in the place of each NaN adds nothing to the squares. Where those may be out of range, `std` scales them.
    fn nan_spread(&self, axes: &Axes, ddof: usize, root: bool) -> Result<NdArray> {
        if Kind::of(self.dtype()) < Kind::Float {
            return if root { self.std(axes, ddof) } else { self.var(axes, ddof) };
        }
        let (wide, missing) = (self.cast(working(self.dtype())), self.isnan());
        let filled = select(&missing, wide.nanmean(keep(axes))?, &wide)?;
        let len: usize =
            axes.resolve(self.ndim())?.iter().map(|&axis| self.shape()[axis]).product();
        let divisor = missing.try_not()?.sum(axes)?.try_sub(ddof as f64)?;
        let ratio = select(divisor.greater(0)?, len as f64 / &divisor, f64::NAN)?;
        let variance = filled.var(axes, 0)?.try_mul(&ratio)?;
        let spread = if !root {
            variance
        } else if variance.less(1e-30)?.try_bitor(variance.greater(1e30)?)?.any(..)?.item()? {
            filled.std(axes, 0)?.try_mul(ratio.sqrt())?
        } else {
            variance.sqrt()
        };
        Ok(spread.cast(real(self.dtype())))
    }

    /// Reduces with NaN replaced by `worst`, which every other value beats or equals.
    fn extreme(
        &self,
        axes: &Axes,
        worst: f64,
        reduce: fn(&NdArray, &Axes) -> Result<NdArray>,
    ) -> Result<NdArray> {
        let found = match Kind::of(self.dtype()) {
            Kind::Float => reduce(&select(self.isnan(), worst, self)?, axes)?,
            Kind::Complex => {
                reduce(&select(self.isnan(), Complex::new(worst, worst), self)?, axes)?
            }
            _ => return reduce(self, axes),
        };
        // Only a lane that gave `worst` can be all NaN, so a second pass is rare.
        if found.real().not_equal(worst)?.all(..)?.item()? {
            return Ok(found);
        }
        select(self.isnan().all(axes)?, f64::NAN, found)
    }
}
