//! Reading by index.

use ndweave_core::{DType, Kind};
use ndweave_engine::Primitive;

use super::Indices;
use super::selection::Selection;
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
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
        named("take_points", || {
            self.gather(&Selection::slices(self.shape(), self.context(), indices, axis)?)
        })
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

    /// From each lane along `axis`, the one element at that lane's index. The axis is dropped.
    ///
    /// For a matrix and axis 1, element `i` is `a[i, indices[i]]`: each example's score for its
    /// label. The indices may have any real dtype, and fractions truncate towards zero, as in
    /// [`one_hot`](NdArray::one_hot). A negative one counts from the end.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, if an index is out of range, NaN or complex, or unless
    /// `indices` has one axis for each of the array's others, and broadcasts with them.
    ///
    /// ```
    /// let scores = ndweave::array![[0.1, 0.9], [0.8, 0.2], [0.3, 0.7]];
    /// let labels = ndweave::array![1.0f32, 0.0, 0.0];
    /// assert_eq!(scores.pick(&labels, 1)?, ndweave::array![0.9, 0.8, 0.3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn pick(&self, indices: impl Indices, axis: impl Integer) -> Result<NdArray> {
        named("pick", || self.one_per_lane(&indices.to_array(self.context())?, self.axis(axis)?))
    }

    fn one_per_lane(&self, labels: &NdArray, axis: usize) -> Result<NdArray> {
        let (shape, given) = (self.shape(), labels.shape());
        let lanes = shape.slice(0, axis).concat(shape.drop(axis + 1));
        ensure!(
            given.rank() == lanes.rank() && lanes.broadcast(given).is_ok(),
            Shape,
            "indices of shape {given} must match {lanes}, which is shape {shape} without axis {axis}"
        );
        let indices = whole_numbers(labels)?.expand_dims(axis)?;
        self.gather(&Selection::along(shape, &indices, axis)?)?.squeeze(axis)
    }

    fn gather(&self, selection: &Selection) -> Result<NdArray> {
        if selection.shape.contains(&0) {
            return zeros(&selection.shape, self);
        }
        let inputs = [self].into_iter().chain(&selection.indices).map(NdArray::arg);
        NdArray::call(Primitive::Gather(&selection.places), &inputs.collect::<Vec<_>>())
    }
}

/// Real `labels` in an integer dtype.
fn whole_numbers(labels: &NdArray) -> Result<NdArray> {
    let kind = Kind::of(labels.dtype());
    ensure!(kind != Kind::Complex, DType, "the indices must be real, not {}", labels.dtype());
    if kind.is_integer() {
        return Ok(labels.clone());
    }
    // Stored first, so that an enormous broadcast is refused rather than searched for NaN.
    let whole = labels.cast(DType::I64);
    whole.eval()?;
    ensure!(!labels.isnan().any(..)?.item::<bool>()?, Index, "an index is NaN");
    Ok(whole)
}
