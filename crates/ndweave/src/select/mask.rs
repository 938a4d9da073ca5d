//! Reading and writing by mask.

use ndweave_core::DType;
use ndweave_engine::Primitive;

use crate::array::{Arg, NdArray, Operand, SliceMut};
use crate::error::{Result, ensure, named};
use crate::vocabulary::Shape;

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

    /// Overwrites what [`filter`](NdArray::filter) would read: NumPy's `a[mask] = values`.
    ///
    /// `values` broadcasts to the shape that `filter` gives, and converts as in
    /// [`set`](NdArray::set). For values that have the array's own shape, use
    /// [`set_where`](NdArray::set_where).
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, as `filter` or `set` does.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// let mut a = array![[1, 2], [3, 4]];
    /// let large = a.greater(1)?;
    /// a.set_filtered(&large, a.filter(&large)? * 10)?;
    /// assert_eq!(a, array![[1, 20], [30, 40]]);
    /// a.set_filtered(array![true, false], 0)?;
    /// assert_eq!(a, array![[0, 0], [30, 40]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("boolean_mask_assign", "masked_scatter"))]
    #[track_caller]
    pub fn set_filtered(&mut self, mask: impl AsRef<NdArray>, values: impl Operand) -> Result<()> {
        self.whole_mut().set_filtered(mask, values)
    }

    fn keep_where(&self, mask: &NdArray) -> Result<NdArray> {
        check_filter(self.shape(), mask)?;
        if mask.ndim() < self.ndim() {
            let slices = Shape::from(mask.size()).concat(self.shape().drop(mask.ndim()));
            return self.reshape_to(&slices.checked()?)?.take(mask.true_positions()?, 0);
        }
        NdArray::call(Primitive::Compress, &[self.arg(), mask.arg()])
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
            self.cast(DType::Bool).true_positions()?.unravelled(self.shape())
        })
    }

    /// The row-major positions of a `Bool` array's true elements.
    fn true_positions(&self) -> Result<NdArray> {
        self.apply(Primitive::NonZero)
    }
}

impl SliceMut<'_> {
    /// As [`NdArray::set_filtered`], within this part.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// let mut a = array![[1, 2, 3], [4, 5, 6]];
    /// a.row_mut(1)?.set_filtered(array![true, false, true], array![7, 8])?;
    /// assert_eq!(a, array![[1, 2, 3], [7, 5, 8]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn set_filtered(&mut self, mask: impl AsRef<NdArray>, values: impl Operand) -> Result<()> {
        named("set_filtered", || {
            check_filter(&self.shape(), mask.as_ref())?;
            let is_single = !matches!(values.arg(), Arg::Array(array) if array.shape().rank() > 0);
            match mask.as_ref().ndim() {
                // One fused pass, with no need to find the positions.
                rank if rank == self.shape().rank() && is_single => self.set_where(mask, values),
                0 => {
                    self.slice_mut(crate::NewAxis)?.put(mask.as_ref().true_positions()?, values, 0)
                }
                _ => self.put_points(mask.as_ref().nonzero()?, values, 0),
            }
        })
    }
}

fn check_filter(shape: &Shape, mask: &NdArray) -> Result<()> {
    mask.check_is_mask()?;
    ensure!(
        shape.starts_with(mask.shape()),
        Shape,
        "the mask's shape {} must be the start of shape {shape}",
        mask.shape()
    );
    Ok(())
}
