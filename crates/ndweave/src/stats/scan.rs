//! Running totals, and their inverse.

use ndweave_core::dtype::working;
use ndweave_core::{DType, Reduction};

use crate::array::NdArray;
use crate::error::{Result, named};
use crate::graph::Stored;
use crate::vocabulary::Integer;

impl NdArray {
    /// The running sum along `axis`, in the dtype of [`sum`](NdArray::sum).
    ///
    /// Floats are summed in blocks, so a long lane drifts far less than in NumPy.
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
        named("cumsum", || self.scan(Reduction::Sum, self.axis(axis)?))
    }

    /// The running product along `axis`, in the dtype of [`prod`](NdArray::prod).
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
        named("cumprod", || self.scan(Reduction::Prod, self.axis(axis)?))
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

    fn scan(&self, reduction: Reduction, axis: usize) -> Result<NdArray> {
        let dtype = reduction.operand(self.dtype());
        let scanned = self.job()?.cast(dtype).feed(|values| values.scan(reduction, axis));
        let result = NdArray::from_stored(Stored::from_laid(scanned, self.shape(), dtype)?);
        // Half floats were scanned in `f32`.
        Ok(if dtype == working(self.dtype()) { result.cast(self.dtype()) } else { result })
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
