//! Positions in row-major order, and the indices along each axis that they stand for.

use ndweave_core::DType;

use super::stack;
use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::select::integer_range;
use crate::vocabulary::Shape;

impl NdArray {
    /// The indices of the elements that are true or not zero: a row for each.
    ///
    /// # Errors
    ///
    /// Fails for an array of rank 0.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![[0, 7], [5, 0]].argwhere()?, array![[0, 1], [1, 0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn argwhere(&self) -> Result<NdArray> {
        named("argwhere", || stack(self.nonzero()?, 1))
    }

    /// For these positions in the row-major order of `shape`, the `I64` indices along each axis.
    ///
    /// # Errors
    ///
    /// Fails unless the elements are integers from 0 up to the size of `shape`.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1, 5].unravel_index([2, 3])?, [array![0, 1], array![1, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn unravel_index(&self, shape: impl Into<Shape>) -> Result<Vec<NdArray>> {
        named("unravel_index", || {
            let shape = shape.into().checked()?;
            self.below(shape.product())?.unravelled(&shape)
        })
    }

    /// As [`unravel_index`](NdArray::unravel_index), for `I64`s that are in range.
    pub(crate) fn unravelled(mut self, shape: &[usize]) -> Result<Vec<NdArray>> {
        let mut indices = Vec::new();
        for &len in shape.iter().skip(1).rev() {
            let outer = self.floor_divide(len)?;
            outer.eval()?;
            indices.push(self.try_sub(outer.try_mul(len)?)?);
            self = outer;
        }
        indices.extend((!shape.is_empty()).then_some(self));
        indices.reverse();
        Ok(indices)
    }

    /// The elements as `I64`s, if they are integers from 0 up to `len`.
    fn below(&self, len: usize) -> Result<NdArray> {
        if let Some((least, greatest)) = integer_range(self)?.map(|range| range.into_inner()) {
            let stray = if least < 0 { least } else { greatest };
            ensure!((0..len as i128).contains(&stray), Value, "{stray} is not from 0 up to {len}");
        }
        Ok(self.cast(DType::I64))
    }
}

/// The positions in the row-major order of `shape` that have these `indices` along each axis. They
/// broadcast.
///
/// # Errors
///
/// Fails unless there is an array for each axis, of integers from 0 up to its length.
///
/// ```
/// use ndweave::array;
///
/// assert_eq!(ndweave::ravel_multi_index([array![0, 1], array![1, 2]], [2, 3])?, array![1, 5]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn ravel_multi_index(
    indices: impl IntoIterator<Item: AsRef<NdArray>>,
    shape: impl Into<Shape>,
) -> Result<NdArray> {
    fn body(indices: &[NdArray], shape: &Shape) -> Result<NdArray> {
        let count = indices.len();
        ensure!(
            count == shape.rank() && count > 0,
            Shape,
            "{count} arrays of indices don't suit shape {shape}"
        );
        let first = indices[0].below(shape[0])?;
        (1..count).try_fold(first, |outer, k| {
            outer.try_mul(shape[k])?.try_add(indices[k].below(shape[k])?)
        })
    }
    named("ravel_multi_index", || {
        body(&crate::assemble::collect(indices), &shape.into().checked()?)
    })
}
