//! Reading by mask.

use ndweave_core::DType;

use crate::array::NdArray;
use crate::backend::{self, Buffer, Fault};
use crate::error::{Result, ensure, named};
use crate::graph::Stored;

impl NdArray {
    /// The elements where `mask` is true, in row-major order: NumPy's `a[mask]`.
    ///
    /// A mask with fewer axes covers the leading ones, which become one, and chooses whole slices.
    ///
    /// # Errors
    ///
    /// Fails unless `mask` is `Bool`, and its shape is the start of the array's.
    ///
    /// ```
    /// let a = ndweave::array![[1, 2], [3, 4]];
    /// assert_eq!(a.filter(a.greater(1)?)?, ndweave::array![2, 3, 4]);
    /// assert_eq!(a.filter(ndweave::array![false, true])?, ndweave::array![[3, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("compress", "masked_select"))]
    pub fn filter(&self, mask: impl AsRef<NdArray>) -> Result<NdArray> {
        named("filter", || self.keep_where(mask.as_ref()))
    }

    fn keep_where(&self, mask: &NdArray) -> Result<NdArray> {
        ensure!(
            mask.dtype() == DType::Bool,
            DType,
            "the mask must be Bool, not {}: for indices, use `take`",
            mask.dtype()
        );
        ensure!(
            self.shape().starts_with(mask.shape()),
            Shape,
            "the mask's shape {} must be the start of shape {}",
            mask.shape(),
            self.shape()
        );
        if mask.ndim() < self.ndim() {
            let slices = crate::Shape::from(mask.size()).concat(self.shape().drop(mask.ndim()));
            return self.reshape_to(&slices.checked()?)?.take(mask.true_positions()?, 0);
        }
        let mask = mask.row_major()?;
        vector(self.job()?.feed(|values| backend::compress(values, mask.array())), self.dtype())
    }

    /// The indices of the elements that are true or not zero: an `I64` vector for each axis.
    ///
    /// # Errors
    ///
    /// Fails at rank 0.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![[0, 7], [8, 9]].nonzero()?, [array![0, 1, 1], array![1, 0, 1]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nonzero(&self) -> Result<Vec<NdArray>> {
        named("nonzero", || {
            ensure!(self.ndim() > 0, Shape, "an array of rank 0 has no indices");
            let (mut rest, mut indices) = (self.cast(DType::Bool).true_positions()?, Vec::new());
            for &len in self.shape()[1..].iter().rev() {
                let outer = rest.floor_divide(len)?;
                outer.eval()?;
                indices.push(rest.try_sub(outer.try_mul(len)?)?);
                rest = outer;
            }
            indices.push(rest);
            indices.reverse();
            Ok(indices)
        })
    }

    /// The row-major positions of a `Bool` array's true elements.
    fn true_positions(&self) -> Result<NdArray> {
        vector(backend::positions_of(self.row_major()?.array()), DType::I64)
    }
}

/// Wraps a result whose length only its kernel knows.
fn vector(result: Result<Buffer, Fault>, dtype: DType) -> Result<NdArray> {
    let len = result.as_ref().map_or_else(|fault| fault.bytes() / dtype.itemsize(), Buffer::size);
    Stored::from_kernel(result, &[len], dtype).map(NdArray::from_stored)
}
