//! Putting a table's columns on one scale.

use super::{check_columns, table_dims};
use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::math::select;

/// A shift and a scale for each column, fitted on one table and applied to any.
///
/// ```
/// let scaler = ndweave::learn::Scaler::standard(ndweave::array![[0.0], [4.0]], 0)?;
/// assert_eq!(scaler.transform(ndweave::array![[2.0]])?, ndweave::array![[0.0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scaler {
    center: NdArray,
    spread: NdArray,
}

impl Scaler {
    /// Fits a scaler that gives each column of `x` mean 0 and standard deviation 1, as
    /// [`NdArray::std`] measures it with `ddof`. A constant column gives 0.
    ///
    /// # Errors
    ///
    /// Fails unless `x` is a real matrix with more than `ddof` rows.
    ///
    /// ```
    /// let x = ndweave::array![[1.0, 0.1], [5.0, 0.1]];
    /// let z = ndweave::learn::Scaler::standard(&x, 0)?.transform(&x)?;
    /// assert_eq!(z, ndweave::array![[-1.0, 0.0], [1.0, 0.0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("normalizeZeroMeanAndUnitVariance", "normalizeMatrix", "StandardScaler"))]
    pub fn standard(x: impl AsRef<NdArray>, ddof: usize) -> Result<Scaler> {
        let x = x.as_ref();
        named("Scaler::standard", || {
            let [rows, _] = table_dims(x)?;
            ensure!(rows > ddof, Shape, "{rows} rows are too few for ddof {ddof}");
            let std = x.std(0, ddof)?;
            let constant = std.equal(0)?;
            // The mean of a constant may be off by a rounding error; its first value is not.
            let center = select(&constant, x.row(0)?.cast(std.dtype()), x.mean(0)?)?;
            let spread = select(&constant, 1, std)?;
            crate::eval([&center, &spread])?;
            Ok(Scaler { center, spread })
        })
    }

    /// Rescales the columns of `x`, which are its last axis.
    ///
    /// # Errors
    ///
    /// Fails unless there are as many as were fitted.
    ///
    /// ```
    /// let scaler = ndweave::learn::Scaler::standard(ndweave::array![[1.0], [5.0]], 0)?;
    /// assert_eq!(scaler.transform(ndweave::array![7.0])?, ndweave::array![2.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn transform(&self, x: impl AsRef<NdArray>) -> Result<NdArray> {
        named("Scaler::transform", || {
            check_columns(x.as_ref(), self.center.size())?;
            x.as_ref().try_sub(&self.center)?.try_div(&self.spread)
        })
    }
}
