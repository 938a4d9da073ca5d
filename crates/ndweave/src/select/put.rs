//! Writing by index. Every index is checked before anything is written.

use ndweave_core::dtype::working;
use ndweave_core::kernel::Combine;
use ndweave_core::{Kind, Op};
use ndweave_engine::{Write, common_dtype};

use super::Indices;
use super::selection::Selection;
use crate::array::{Arg, NdArray, Operand, SliceMut, check_assignable};
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Integer, resolve_axis};

impl NdArray {
    /// Overwrites the slices that [`take`](NdArray::take) would read, as [`set`](NdArray::set) does
    /// a region. Of repeated indices, the last wins.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, as either of those does.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2], [3, 4], [5, 6]];
    /// a.put([0, -1], ndweave::array![0, 9], 0)?;
    /// assert_eq!(a, ndweave::array![[0, 9], [3, 4], [0, 9]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[track_caller]
    pub fn put(
        &mut self,
        indices: impl Indices,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<()> {
        self.whole_mut().put(indices, values, axis)
    }

    /// As [`put`](NdArray::put), for the slices that [`take_points`](NdArray::take_points) would read.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, as `take_points` or `put` does.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2], [3, 4]];
    /// a.put_points([[0, 1], [1, 0]], 0, 0)?;
    /// assert_eq!(a, ndweave::array![[1, 0], [0, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "scatter_nd")]
    #[track_caller]
    pub fn put_points(
        &mut self,
        indices: impl IntoIterator<Item: Indices>,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<()> {
        self.whole_mut().put_points(indices, values, axis)
    }

    /// Adds `values` to the slices that [`take`](NdArray::take) would read. A repeated index gets
    /// each of its values, in order.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, as [`put`](NdArray::put) does, or if the values are of a higher
    /// kind: floats for an integer array, say.
    ///
    /// ```
    /// let mut counts = ndweave::array![0, 0, 0];
    /// counts.put_add([2, 0, 2], 1, 0)?;
    /// assert_eq!(counts, ndweave::array![1, 0, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("index_add", "scatter_add"))]
    #[track_caller]
    pub fn put_add(
        &mut self,
        indices: impl Indices,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<()> {
        self.whole_mut().put_add(indices, values, axis)
    }

    /// Overwrites the elements that [`take_along_axis`](NdArray::take_along_axis) would read. Of
    /// repeated indices, the last wins.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, as that does or as [`set`](NdArray::set) does.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 9], [8, 2]];
    /// a.put_along_axis(a.argmax(ndweave::keep(1))?, 0, 1)?;
    /// assert_eq!(a, ndweave::array![[1, 0], [0, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "scatter")]
    #[track_caller]
    pub fn put_along_axis(
        &mut self,
        indices: impl Indices,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<()> {
        self.whole_mut().put_along_axis(indices, values, axis)
    }
}

impl NdArray {
    /// As [`put_add`](NdArray::put_add), with another operation.
    pub(crate) fn put_with(
        &mut self,
        op: Op,
        indices: impl Indices,
        values: Arg<'_>,
        axis: impl Integer,
    ) -> Result<()> {
        let (dtype, common) = (self.dtype(), common_dtype(&[self.arg(), values]));
        let is_closed = op.signature(common).is_some_and(|s| [s.operand, s.result] == [dtype; 2]);
        ensure!(
            is_closed && op != Op::Ldexp,
            DType,
            "{} in {common} does not give {dtype}",
            op.name()
        );
        let values = NdArray::from_arg(values, (&*self).into())?;
        for array in [&*self, &values] {
            array.check_untraced(&format!("applying {} at indices", op.name()))?;
        }
        let selection = Selection::slices(self.shape(), self.context(), [indices], axis)?;
        if dtype == working(dtype) {
            return self.whole_mut().scatter(&selection, values, Combine::Apply(op));
        }
        let mut wide = self.cast(working(dtype)).copied()?;
        wide.whole_mut().scatter(&selection, values, Combine::Apply(op))?;
        self.set(.., wide)
    }
}

impl SliceMut<'_> {
    /// As [`NdArray::put`], within this part.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2, 3], [4, 5, 6]];
    /// a.row_mut(1)?.put([0, 2], 9, 0)?;
    /// assert_eq!(a, ndweave::array![[1, 2, 3], [9, 5, 9]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn put(
        &mut self,
        indices: impl Indices,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<()> {
        named("put", || self.put_points([indices], values, axis))
    }

    /// As [`NdArray::put_points`], within this part.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2, 3], [4, 5, 6]];
    /// a.row_mut(1)?.put_points([[1]], 9, 0)?;
    /// assert_eq!(a, ndweave::array![[1, 2, 3], [4, 9, 6]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn put_points(
        &mut self,
        indices: impl IntoIterator<Item: Indices>,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<()> {
        named("put_points", || {
            self.scatter(
                &Selection::slices(&self.shape(), self.context(), indices, axis)?,
                values,
                Combine::Replace,
            )
        })
    }

    /// As [`NdArray::put_add`], within this part.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2, 3], [4, 5, 6]];
    /// a.row_mut(1)?.put_add([0, 0], 1, 0)?;
    /// assert_eq!(a, ndweave::array![[1, 2, 3], [6, 5, 6]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn put_add(
        &mut self,
        indices: impl Indices,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<()> {
        named("put_add", || {
            let (sum, dtype) = (common_dtype(&[self.like(), values.arg()]), self.dtype());
            ensure!(
                Kind::of(sum) <= Kind::of(dtype),
                DType,
                "the sums are {sum}, which an array of {dtype} cannot hold: cast it first"
            );
            self.scatter(
                &Selection::slices(&self.shape(), self.context(), [indices], axis)?,
                values,
                Combine::Add,
            )
        })
    }

    /// As [`NdArray::put_along_axis`], within this part.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2, 3], [4, 5, 6]];
    /// a.row_mut(1)?.put_along_axis([2], 9, 0)?;
    /// assert_eq!(a, ndweave::array![[1, 2, 3], [4, 5, 9]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn put_along_axis(
        &mut self,
        indices: impl Indices,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<()> {
        named("put_along_axis", || {
            let selection = Selection::along(
                &self.shape(),
                &indices.to_array(self.context())?,
                resolve_axis(axis.widen(), self.shape().rank())?,
            )?;
            self.scatter(&selection, values, Combine::Replace)
        })
    }

    fn scatter(
        &mut self,
        selection: &Selection,
        values: impl Operand,
        combine: Combine,
    ) -> Result<()> {
        check_assignable(values.arg(), &selection.shape, self.spec())?;
        let indices: Vec<_> = selection.indices.iter().map(NdArray::arg).collect();
        self.write(Write::Scatter(&selection.places, combine, values.into_arg()), &indices)
    }
}
