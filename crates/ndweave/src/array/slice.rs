//! Taking part of an array, in constant time.

use ndweave_engine::cpu::memory;

use super::NdArray;
use crate::error::{Result, ensure, named, no_room};
use crate::vocabulary::{AxisIndex, Index, Integer};

impl NdArray {
    /// The region that `index` selects; see [`s!`](crate::s). A write to it changes it alone: to
    /// change this array, use [`slice_mut`](NdArray::slice_mut).
    ///
    /// # Errors
    ///
    /// Fails if a position is out of range, a step is 0, or there are more indices than axes.
    ///
    /// ```
    /// use ndweave::{array, s};
    ///
    /// assert_eq!(array![[1, 2, 3], [4, 5, 6]].slice(s![-1, ..;2])?, array![4, 6]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn slice(&self, index: impl Into<Index>) -> Result<NdArray> {
        named(
            "slice",
            #[inline(always)]
            || Ok(self.view(&index.into().resolve(&self.window())?)),
        )
    }

    /// Applies `index` to `axis`, and takes the other axes whole. For a list of positions, use
    /// [`take`](NdArray::take).
    ///
    /// # Errors
    ///
    /// As for [`slice`](NdArray::slice), if there is no such axis, or unless `index` has one item.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2, 3]].slice_axis(-1, 1..)?, ndweave::array![[2, 3]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn slice_axis(&self, axis: impl Integer, index: impl AxisIndex) -> Result<NdArray> {
        named("slice_axis", || {
            Ok(self.view(&index.into().resolve_on(axis.widen(), &self.window())?))
        })
    }

    /// The slice at `index` on axis 0.
    ///
    /// # Errors
    ///
    /// Fails if there is no such row.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].row(1)?, ndweave::array![3, 4]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "getRow")]
    pub fn row(&self, index: impl Integer) -> Result<NdArray> {
        named(
            "row",
            #[inline(always)]
            || Ok(self.view(&Index::row(index.widen(), &self.window())?)),
        )
    }

    /// The slice at `index` on axis 1.
    ///
    /// # Errors
    ///
    /// Fails if there is no such column.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].column(1)?, ndweave::array![2, 4]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "getColumn")]
    pub fn column(&self, index: impl Integer) -> Result<NdArray> {
        named("column", || self.slice_axis(1, index))
    }

    /// Cuts `axis` into `N` equal parts.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, or if `N` doesn't divide its length.
    ///
    /// ```
    /// let [left, right] = ndweave::array![1, 2, 3, 4].split(0)?;
    /// assert_eq!(left + right, ndweave::array![4, 6]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn split<const N: usize>(&self, axis: impl Integer) -> Result<[NdArray; N]> {
        named("split", || {
            let axis = self.axis(axis)?;
            let len = self.shape()[axis];
            ensure!(
                N > 0 && len.is_multiple_of(N),
                Shape,
                "axis {axis} of shape {} has no {N} equal parts",
                self.shape()
            );
            Ok(std::array::from_fn(|part| self.range(axis, part * (len / N), len / N)))
        })
    }

    /// Cuts `axis` before each of `positions`, which are clamped as the bounds of a slice are.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, or no room for so many parts.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1, 2, 3, 4].split_at([1, -1], 0)?, [array![1], array![2, 3], array![4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "array_split")]
    pub fn split_at<I: Integer>(
        &self,
        positions: impl AsRef<[I]>,
        axis: impl Integer,
    ) -> Result<Vec<NdArray>> {
        let axis = named("split_at", || self.axis(axis))?;
        let len = self.shape()[axis];
        let clamp =
            |at: i128| (if at < 0 { at + len as i128 } else { at }).clamp(0, len as i128) as usize;
        let cuts = positions.as_ref().iter().map(|at| clamp(at.widen()));
        let bounds = [0].into_iter().chain(cuts.clone()).zip(cuts.chain([len]));
        let mut parts = Vec::new();
        named("split_at", || {
            memory::reserve(&mut parts, positions.as_ref().len() + 1).map_err(no_room)
        })?;
        for (start, end) in bounds {
            parts.push(named("split_at", || {
                Ok(self.range(axis, start, end.saturating_sub(start)))
            })?);
        }
        Ok(parts)
    }

    /// `len` positions of `axis` from `start` on, all in range.
    pub(crate) fn range(&self, axis: usize, start: usize, len: usize) -> NdArray {
        self.view(&self.window().narrowed(axis, start..start + len))
    }
}
