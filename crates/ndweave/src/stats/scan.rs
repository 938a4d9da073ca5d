//! Running totals and extremes, and differences.

use ndweave_core::{DType, Kind, Reduction};

use crate::array::NdArray;
use crate::error::{Result, named};
use crate::vocabulary::Integer;
use ndweave_engine::Primitive;

impl NdArray {
    /// The running sum along `axis`, in the dtype of [`sum`](NdArray::sum).
    ///
    /// Floats are summed in blocks, so a long lane drifts far less than in NumPy. A sum that
    /// overflows doesn't spoil later ones that fit.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].cumsum(0)?, ndweave::array![[1, 2], [4, 6]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("cumsumi", "cumulative_sum"))]
    pub fn cumsum(&self, axis: impl Integer) -> Result<NdArray> {
        named("cumsum", || self.running_sum(self.axis(axis)?, self.total_dtype()))
    }

    /// The running product along `axis`, in the dtype of [`prod`](NdArray::prod).
    ///
    /// A product that overflows or underflows doesn't spoil later ones that fit.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![2, 3, 4].cumprod(0)?, ndweave::array![2, 6, 24]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "cumulative_prod")]
    pub fn cumprod(&self, axis: impl Integer) -> Result<NdArray> {
        named("cumprod", || self.scan(Reduction::Prod, self.axis(axis)?, self.total_dtype()))
    }

    /// The running sum along `axis`, in `dtype` as with [`sum_as`](NdArray::sum_as).
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// use ndweave::{DType::U8, array};
    ///
    /// assert_eq!(array![200u8, 100, 1].cumsum_as(0, U8)?, array![200, 44, 45]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn cumsum_as(&self, axis: impl Integer, dtype: DType) -> Result<NdArray> {
        named("cumsum", || self.cast(dtype).running_sum(self.axis(axis)?, dtype))
    }

    /// The running product along `axis`, in `dtype` as with [`prod_as`](NdArray::prod_as).
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// use ndweave::{DType::U8, array};
    ///
    /// assert_eq!(array![20u8, 13, 2].cumprod_as(0, U8)?, array![20, 4, 8]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn cumprod_as(&self, axis: impl Integer, dtype: DType) -> Result<NdArray> {
        named("cumprod", || self.cast(dtype).scan(Reduction::Prod, self.axis(axis)?, dtype))
    }

    /// The running maximum along `axis`. After a NaN it stays NaN.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1, 3, 2, 5].cummax(0)?, array![1, 3, 3, 5]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn cummax(&self, axis: impl Integer) -> Result<NdArray> {
        named("cummax", || self.scan(Reduction::Max, self.axis(axis)?, self.dtype()))
    }

    /// The running minimum along `axis`. After a NaN it stays NaN.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![3, 1, 2, 0].cummin(0)?, array![3, 1, 1, 0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn cummin(&self, axis: impl Integer) -> Result<NdArray> {
        named("cummin", || self.scan(Reduction::Min, self.axis(axis)?, self.dtype()))
    }

    /// Each entry of `axis` less the one before, `order` times over. `Bool`s give whether they differ.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 4, 9, 16].diff(1, 0)?, ndweave::array![3, 5, 7]);
    /// assert_eq!(ndweave::array![1, 4, 9, 16].diff(2, 0)?, ndweave::array![2, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn diff(&self, order: usize, axis: impl Integer) -> Result<NdArray> {
        named("diff", || self.differences(order, self.axis(axis)?))
    }

    /// The dtype of a sum or a product of the elements.
    fn total_dtype(&self) -> DType {
        let dtype = self.dtype();
        if Kind::of(dtype) < Kind::Float { Reduction::Sum.operand(dtype) } else { dtype }
    }

    /// The running sum in `dtype`, which for floats is their own.
    fn running_sum(&self, axis: usize, dtype: DType) -> Result<NdArray> {
        if Kind::of(dtype) < Kind::Float || self.size() == 0 {
            return self.scan(Reduction::Sum, axis, dtype);
        }
        // What overflows on the way is carried to the end of its lane.
        let ends = |sums: &NdArray| sums.range(axis, self.shape()[axis] - 1, 1);
        self.without_overflow(&|x| x.scan(Reduction::Sum, axis, x.dtype()), &ends)
    }

    fn scan(&self, reduction: Reduction, axis: usize, dtype: DType) -> Result<NdArray> {
        self.apply(Primitive::Scan { reduction, axis, dtype })
    }

    fn differences(&self, order: usize, axis: usize) -> Result<NdArray> {
        let len = self.shape()[axis];
        if order >= len || self.size() == 0 {
            return Ok(self.range(axis, 0, len.saturating_sub(order)));
        }
        (len - order..len).rev().try_fold(self.clone(), |array, shorter| {
            // Each order reads the last twice, so fusing them all would cost more than it saves.
            if shorter + 2 < len {
                array.eval()?;
            }
            let (later, earlier) = (array.range(axis, 1, shorter), array.range(axis, 0, shorter));
            if self.dtype() == DType::Bool {
                later.not_equal(earlier)
            } else {
                later.try_sub(earlier)
            }
        })
    }
}
