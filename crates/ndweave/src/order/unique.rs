//! Distinct elements.

use super::lexsort;
use crate::array::{NdArray, arange, empty, full, ones};
use crate::error::{Result, named};
use crate::vocabulary::Integer;
use crate::{DType, s};

/// What [`unique_all`](NdArray::unique_all) finds. All but `values` are `I64`.
///
/// ```
/// assert_eq!(ndweave::array![7, 5, 7].unique_all()?.counts, ndweave::array![1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unique {
    /// The distinct elements, in ascending order.
    pub values: NdArray,
    /// Where each first occurs, counting in row-major order.
    pub indices: NdArray,
    /// In the array's shape, where each of its elements is in `values`.
    pub inverse_indices: NdArray,
    /// How often each occurs.
    pub counts: NdArray,
}

impl NdArray {
    /// The distinct elements, as a vector in the order of [`sort`](NdArray::sort).
    ///
    /// Every NaN is distinct. Of -0 and +0, whichever comes first stands for both.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for a sorted copy.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[3, 1], [3, 2]].unique_values()?, ndweave::array![1, 2, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "unique")]
    pub fn unique_values(&self) -> Result<NdArray> {
        named("unique_values", || {
            let sorted = self.ravel().sort(0)?;
            sorted.filter(sorted.run_starts()?)
        })
    }

    /// As [`unique_values`](NdArray::unique_values), with where and how often each element occurs.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for the results.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// let unique = array![7, 5, 7, 7].unique_all()?;
    /// assert_eq!((unique.values, unique.counts), (array![5, 7], array![1, 3]));
    /// assert_eq!((unique.indices, unique.inverse_indices), (array![1, 0], array![1, 0, 1, 1]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("unique_counts", "unique_inverse"))]
    pub fn unique_all(&self) -> Result<Unique> {
        named("unique_all", || {
            let flat = self.ravel();
            let order = flat.argsort(0)?;
            let is_start = flat.take(&order, 0)?.run_starts()?;
            let all = flat.runs(order, &is_start, 0)?;
            Ok(Unique { inverse_indices: all.inverse_indices.reshape_to(self.shape())?, ..all })
        })
    }

    /// As [`unique_all`](NdArray::unique_all), for the slices along `axis`. They are sorted by their first
    /// elements, then their second, and so on.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// let found = array![[2, 0], [1, 5], [2, 0]].unique_along(0)?;
    /// assert_eq!((found.values, found.counts), (array![[1, 5], [2, 0]], array![1, 2]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn unique_along(&self, axis: impl Integer) -> Result<Unique> {
        named("unique_along", || {
            let axis = self.axis(axis)?;
            let len = self.shape()[axis];
            let rows = self
                .stop_gradient()
                .moveaxis(axis, 0)?
                .reshape_to(&[len, self.size() / len.max(1)].into())?;
            let order = match rows.size() {
                0 => arange(0, len, 1, self.spec(DType::I64))?,
                _ => lexsort(rows.row_major()?.flip(1)?.axis_iter(1)?, 0)?,
            };
            let (sorted, mut is_start) =
                (rows.take(&order, 0)?, ones(len, self.spec(DType::Bool))?);
            is_start.set(1.., sorted.slice(1..)?.not_equal(sorted.slice(..-1)?)?.any(1)?)?;
            self.runs(order, &is_start, axis)
        })
    }

    /// Describes the runs of equal slices along `axis`, given the `order` that sorts them and where each starts.
    fn runs(&self, order: NdArray, is_start: &NdArray, axis: usize) -> Result<Unique> {
        let (len, indices) = (order.size(), order.filter(is_start)?);
        let mut inverse_indices = empty(len, &order)?;
        inverse_indices.put(order, is_start.cumsum(0)?.try_sub(1)?, 0)?;

        let starts = is_start.nonzero()?.remove(0);
        let mut ends = full(starts.size(), len, &starts)?;
        ends.set(s![..-1], starts.slice(s![1..])?)?;
        Ok(Unique {
            values: self.take(&indices, axis)?,
            indices,
            inverse_indices,
            counts: ends.try_sub(starts)?,
        })
    }

    /// Which elements of this vector differ from the one before.
    pub(super) fn run_starts(&self) -> Result<NdArray> {
        let mut starts = ones(self.size(), self.spec(DType::Bool))?;
        starts.set(s![1..], self.slice(s![1..])?.not_equal(self.slice(s![..-1])?)?)?;
        Ok(starts)
    }
}
