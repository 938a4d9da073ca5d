//! Ranges, weighted means and covariances.

use ndweave_core::DType;
use ndweave_core::dtype::{promote, working};

use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::math::fractional;
use crate::vocabulary::{Axes, keep};

impl NdArray {
    /// The greatest value along `axes` less the least. Integers wrap.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range, repeated or empty.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![[1, 5], [4, 3]].ptp(1)?, array![4, 1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn ptp(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        let axes = axes.into();
        named("ptp", || self.max(&axes)?.try_sub(self.min(&axes)?))
    }

    /// The mean along `axes`, with `weights` that broadcast to the array's shape. It is not finite where
    /// they sum to 0.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated, or if the weights don't broadcast.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![[0, 8], [4, 4]].average(array![1, 3], 1)?, array![6, 4]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn average(&self, weights: impl AsRef<NdArray>, axes: impl Into<Axes>) -> Result<NdArray> {
        let (weights, axes) = (weights.as_ref(), axes.into());
        named("average", || {
            let dtype = promote(fractional(self.dtype()), weights.dtype());
            let weights = weights.cast(working(dtype)).broadcast_to(self.shape())?;
            Ok(self.try_mul(&weights)?.sum(&axes)?.try_div(weights.sum(&axes)?)?.cast(dtype))
        })
    }

    /// The covariance of each row of a matrix with each, in double precision. A row is a variable, and a
    /// column an observation. The divisor is the number of those less `ddof`.
    ///
    /// # Errors
    ///
    /// Fails unless the array is a matrix.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![[1, 2, 3], [2, 6, 4]].cov(1)?, array![[1, 1], [1, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn cov(&self, ddof: usize) -> Result<NdArray> {
        named("cov", || {
            ensure!(self.ndim() == 2, Shape, "shape {} is not that of a matrix", self.shape());
            let x = self.cast(promote(self.dtype(), DType::F64));
            let centred = x.try_sub(x.mean(keep(1))?)?;
            centred.eval()?;
            centred.matmul(centred.conj().t())?.try_div(self.shape()[1].saturating_sub(ddof) as f64)
        })
    }

    /// Pearson's correlation of each row of a matrix with each, in double precision. It is NaN for a
    /// constant row.
    ///
    /// # Errors
    ///
    /// Fails unless the array is a matrix.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert!(array![[1, 2, 3], [2, 6, 4]].corrcoef()?.allclose(array![[1.0, 0.5], [0.5, 1.0]], 1e-12, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn corrcoef(&self) -> Result<NdArray> {
        named("corrcoef", || {
            let products = self.cov(1)?;
            let deviations = products.diagonal(0)?.real().sqrt();
            let ratios = products.try_div(deviations.expand_dims(1)?)?.try_div(deviations)?;
            ratios.each_part(|part| part.clip(-1, 1))?.with_gradient_of(|| Ok(ratios))
        })
    }
}
