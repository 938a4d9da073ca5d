//! Counting elements.

use ndweave_core::DType;

use crate::array::{NdArray, Operand, zeros};
use crate::error::{Result, ensure, named};
use crate::select::integer_range;
use crate::vocabulary::Axes;

impl NdArray {
    /// The number of elements along `axes` that are true or not zero, as `I64`.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[0, 5], [6, 7]].count_nonzero(1)?, ndweave::array![1, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn count_nonzero(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("count_nonzero", || self.cast(DType::Bool).sum(axes))
    }

    /// How many elements are 0, 1 and so on up to the greatest, as at least `min_len` `I64`s.
    ///
    /// # Errors
    ///
    /// Fails unless the elements are `Bool`s or integers from 0 up, or if the result is too large.
    ///
    /// ```
    /// assert_eq!(ndweave::array![2, 0, 2].bincount(4)?, ndweave::array![1, 0, 2, 0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn bincount(&self, min_len: usize) -> Result<NdArray> {
        named("bincount", || self.tally(1, DType::I64, min_len))
    }

    /// As [`bincount`](NdArray::bincount), with each element counting as its weight. The sums are `F64`.
    ///
    /// # Errors
    ///
    /// Fails as `bincount` does, or unless the weights are real and broadcast to the array's shape.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![2, 0, 2].bincount_weighted(array![0.5, 1.0, 2.0], 0)?, array![1.0, 0.0, 2.5]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn bincount_weighted(
        &self,
        weights: impl AsRef<NdArray>,
        min_len: usize,
    ) -> Result<NdArray> {
        named("bincount_weighted", || self.tally(weights.as_ref(), DType::F64, min_len))
    }

    fn tally(&self, weights: impl Operand, dtype: DType, min_len: usize) -> Result<NdArray> {
        let values = if self.dtype() == DType::Bool { self.cast(DType::U8) } else { self.clone() };
        let (least, greatest) = integer_range(&values)?.map_or((0, -1), |range| range.into_inner());
        ensure!(least >= 0, Value, "an element is {least}, but must be at least 0");
        let len = usize::try_from(greatest + 1).unwrap_or(usize::MAX).max(min_len);
        let mut counts = zeros(len, self.spec(dtype))?;
        counts.put_add(values, weights, 0)?;
        Ok(counts)
    }
}
