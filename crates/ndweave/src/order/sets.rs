//! Arrays as sets. A result is a sorted vector without repeats, and NaN is in no two sets.

use crate::array::NdArray;
use crate::assemble::concat;
use crate::error::{Result, named};

impl NdArray {
    /// The values that are in either array, sorted. As in NumPy, one NaN stands for all.
    ///
    /// # Errors
    ///
    /// Fails if the arrays are on different devices.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![3, 1].union1d(array![2, 3])?, array![1, 2, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn union1d(&self, other: impl AsRef<NdArray>) -> Result<NdArray> {
        named("union1d", || concat([self.ravel(), other.as_ref().ravel()], 0)?.distinct())
    }

    /// The values that are in both arrays, sorted.
    ///
    /// # Errors
    ///
    /// Fails if the arrays are on different devices.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![3, 1, 3].intersect1d(array![2, 3])?, array![3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn intersect1d(&self, other: impl AsRef<NdArray>) -> Result<NdArray> {
        named("intersect1d", || {
            let merged = self.merged(other.as_ref())?;
            merged.filter(merged.run_starts()?.try_not()?)
        })
    }

    /// The values that are not in `other`, sorted.
    ///
    /// # Errors
    ///
    /// Fails if the arrays are on different devices.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![3, 1, 1].setdiff1d(array![2, 3])?, array![1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn setdiff1d(&self, other: impl AsRef<NdArray>) -> Result<NdArray> {
        named("setdiff1d", || {
            let own = self.distinct()?;
            own.filter(own.isin(other.as_ref())?.try_not()?)
        })
    }

    /// The values that are in just one of the arrays, sorted.
    ///
    /// # Errors
    ///
    /// Fails if the arrays are on different devices.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![3, 1].setxor1d(array![2, 3])?, array![1, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn setxor1d(&self, other: impl AsRef<NdArray>) -> Result<NdArray> {
        named("setxor1d", || {
            let merged = self.merged(other.as_ref())?;
            let starts = merged.run_starts()?;
            merged.filter(starts.try_bitand(starts.roll(-1, 0)?)?)
        })
    }

    /// The distinct values of each array, sorted together.
    fn merged(&self, other: &NdArray) -> Result<NdArray> {
        concat([self.distinct()?, other.distinct()?], 0)?.sort(0)
    }

    /// The distinct values, with at most one NaN.
    fn distinct(&self) -> Result<NdArray> {
        let values = self.unique_values()?;
        let spare = values.isnan().sum(0)?.item::<usize>()?.saturating_sub(1);
        Ok(values.range(0, 0, values.size() - spare))
    }
}
