//! Reading by index.

use super::Indices;
use super::selection::Selection;
use crate::array::{NdArray, zeros};
use crate::error::{Result, named};
use crate::vocabulary::Integer;

impl NdArray {
    /// The slices at `indices` of `axis`, whose place the indices' own axes take.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, or if an index is out of range or not an integer.
    ///
    /// ```
    /// let a = ndweave::array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(a.take([-1, 0], 1)?, ndweave::array![[3, 1], [6, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("getRows", "getColumns", "index_select"))]
    pub fn take(&self, indices: impl Indices, axis: impl Integer) -> Result<NdArray> {
        named("take", || self.take_points([indices], axis))
    }

    /// As [`take`](NdArray::take), with a list of indices for each of several axes from `axis` on:
    /// NumPy's `a[:, rows, columns]`. The lists broadcast, and their axes take the place of those.
    ///
    /// # Errors
    ///
    /// Fails as `take` does, if the lists don't broadcast, or if there are none or too many.
    ///
    /// ```
    /// let a = ndweave::array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(a.take_points([[0, 1], [-1, 0]], 0)?, ndweave::array![3, 4]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "gather_nd")]
    pub fn take_points(
        &self,
        indices: impl IntoIterator<Item: Indices>,
        axis: impl Integer,
    ) -> Result<NdArray> {
        named("take_points", || self.gather(&Selection::slices(self, indices, axis)?))
    }

    /// From each lane along `axis`, the elements at that lane of `indices`.
    ///
    /// # Errors
    ///
    /// Fails as [`take`](NdArray::take) does, or unless `indices` has the array's rank and
    /// broadcasts with it on the other axes.
    ///
    /// ```
    /// let a = ndweave::array![[1, 9], [8, 2]];
    /// assert_eq!(a.take_along_axis(a.argmax(ndweave::keep(1))?, 1)?, ndweave::array![[9], [8]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "gather")]
    pub fn take_along_axis(&self, indices: impl Indices, axis: impl Integer) -> Result<NdArray> {
        named("take_along_axis", || {
            self.gather(&Selection::along(
                self.shape(),
                &indices.to_array(self.context())?,
                self.axis(axis)?,
            )?)
        })
    }

    fn gather(&self, selection: &Selection) -> Result<NdArray> {
        if selection.shape.contains(&0) {
            return zeros(&selection.shape, self);
        }
        let source = self.0.stored()?;
        selection.places(&source.layout, self.context())?.gather(source.buffer(), &selection.shape)
    }
}
