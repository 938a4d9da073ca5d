//! Adding and removing the slices at some indices.

use ndweave_core::DType;

use super::concat;
use crate::array::{NdArray, Operand, arange, ones};
use crate::error::{Result, ensure, named};
use crate::math::select;
use crate::select::{Indices, integer_range};
use crate::vocabulary::Integer;

impl NdArray {
    /// The array without the slices at `indices` of `axis`.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, or if an index is out of range.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![5, 6, 7, 8].delete([0, -2], 0)?, array![6, 8]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn delete(&self, indices: impl Indices, axis: impl Integer) -> Result<NdArray> {
        named("delete", || {
            let (axis, indices) = (self.axis(axis)?, indices.to_array(self.context())?);
            let len = self.shape()[axis];
            if let Some(at) = indices.only_index(len, len)? {
                return concat(
                    [self.range(axis, 0, at), self.range(axis, at + 1, len - at - 1)],
                    axis,
                );
            }
            let mut stays = ones(len, self.spec(DType::Bool))?;
            stays.put(indices, false, 0)?;
            self.take(stays.nonzero()?.remove(0), axis)
        })
    }

    /// The array with a slice of `values` before each of `indices` of `axis`, which may also be its length.
    ///
    /// The values take the array's dtype, and broadcast to its shape with one slice for each index. With a
    /// single index, all the slices that they have go there.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, if an index is out of range, or if the values don't broadcast.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![5, 6].insert([0, 2], array![4, 7], 0)?, array![4, 5, 6, 7]);
    /// assert_eq!(array![5, 6].insert(1, array![0, 0], 0)?, array![5, 0, 0, 6]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn insert(
        &self,
        indices: impl Indices,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<NdArray> {
        named("insert", || {
            let values = NdArray::from_arg(values.arg(), self.into())?.with_rank(self.ndim());
            self.inserted(&indices.to_array(self.context())?.ravel(), &values, self.axis(axis)?)
        })
    }

    fn inserted(&self, indices: &NdArray, values: &NdArray, axis: usize) -> Result<NdArray> {
        let (len, mut shape) = (self.shape()[axis], self.shape().clone());
        if let Some(at) = indices.only_index(len, len.saturating_add(1))? {
            shape.0[axis] = values.shape()[axis];
            return concat(
                [
                    self.range(axis, 0, at),
                    values.broadcast_to(shape)?,
                    self.range(axis, at, len - at),
                ],
                axis,
            );
        }
        shape.0[axis] = indices.size();
        let (all, indices) =
            (concat([&values.broadcast_to(shape)?, self], axis)?, indices.cast(DType::I64));
        // The sort is stable, so a new slice comes before the old one that has its index.
        let places = [
            select(indices.less(0)?, indices.try_add(len)?, &indices)?,
            arange(0, len, 1, &indices)?,
        ];
        all.take(concat(places, 0)?.argsort(0)?, axis)
    }

    /// The index, counted from the start, if there is just one. Fails unless all are from `-len` up to `end`.
    fn only_index(&self, len: usize, end: usize) -> Result<Option<usize>> {
        let Some((least, greatest)) = integer_range(self)?.map(|range| range.into_inner()) else {
            return Ok(None);
        };
        let stray = if least < -(len as i128) { least } else { greatest };
        ensure!(
            (-(len as i128)..end as i128).contains(&stray),
            Index,
            "index {stray} is out of range for length {len}"
        );
        Ok((self.size() == 1).then(|| if least < 0 { least + len as i128 } else { least } as usize))
    }
}
