//! Reading rows and elements of a sparse matrix.

use ndweave_core::DType::I64;

use super::Matrix;
use super::pattern::{Pattern, check_shape, spans};
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
use crate::math::select;
use crate::order::Side;
use crate::select::{Indices, integer_range};

impl Matrix {
    /// The matrix of these `rows`, which may come in any order, be repeated, or count from the end. It is compressed
    /// as this one is.
    ///
    /// # Errors
    ///
    /// Fails unless they are one integer or a vector of them, each within range.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// let a = Matrix::from_dense(array![[1, 0], [0, 2]])?;
    /// assert_eq!(a.take_rows([-1, 0, 1])?.to_dense()?, array![[0, 2], [1, 0], [0, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn take_rows(&self, rows: impl Indices) -> Result<Matrix> {
        named("Matrix::take_rows", || {
            self.rows_at(&self.positions(&rows.to_array(self.context())?, 0)?)
        })
    }

    /// The array of the elements at some `rows` and `columns`, which broadcast and may count from the end.
    ///
    /// # Errors
    ///
    /// Fails unless they are integers within range, whose shapes broadcast.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// assert_eq!(Matrix::from_dense(array![[1, 0], [0, 2]])?.take_points(1, [0, -1])?, array![0, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "get")]
    pub fn take_points(&self, rows: impl Indices, columns: impl Indices) -> Result<NdArray> {
        named("Matrix::take_points", || {
            let (rows, columns) =
                (rows.to_array(self.context())?, columns.to_array(self.context())?);
            self.elements_at(
                self.oriented([self.positions(&rows, 0)?, self.positions(&columns, 1)?]),
            )
        })
    }

    /// `indices` along `axis`, as `I64`s from its start on this device.
    fn positions(&self, indices: &NdArray, axis: usize) -> Result<NdArray> {
        self.check()?;
        let len = self.shape()[axis] as i64;
        for index in
            integer_range(indices)?.into_iter().flat_map(|range| <[_; 2]>::from(range.into_inner()))
        {
            let is_within = (-i128::from(len)..len.into()).contains(&index);
            ensure!(
                is_within,
                Index,
                "index {index} is out of range for axis {axis} of length {len}"
            );
        }
        let indices = indices.cast(I64).to(self.context())?;
        select(indices.less(0)?, &indices + len, &indices)
    }

    fn rows_at(&self, rows: &NdArray) -> Result<Matrix> {
        ensure!(
            rows.ndim() <= 1,
            Shape,
            "the rows must be a vector, not of shape {}",
            rows.shape()
        );
        let (rows, shape) = (rows.ravel(), [rows.size(), self.shape()[1]]);
        check_shape(shape)?;
        if !self.is_transposed {
            let (pointers, entries) = self.pattern.entries_of(&rows)?;
            let pattern = Pattern::new(shape, &self.indices().take(&entries, 0)?, &pointers)?;
            return Ok(Matrix::by_rows(self.values.take(&entries, 0)?, pattern));
        }
        // Each entry is looked up among the rows that are wanted, and copied for each time that it is there.
        let order = rows.argsort(0)?;
        let sorted = rows.take(&order, 0)?;
        let (starts, ends) = (
            sorted.searchsorted(self.indices(), Side::Left)?,
            sorted.searchsorted(self.indices(), Side::Right)?,
        );
        let (copies, new_rows) = (&ends - &starts, order.take(spans(&starts, &ends)?.1, 0)?);
        let (values, columns) =
            (self.values.repeat(&copies, 0)?, self.pattern.rows()?.repeat(&copies, 0)?);
        Ok(Matrix::summing(&values, &columns, &new_rows, [shape[1], shape[0]])?.t())
    }

    /// Bisects all the rows of the pattern at once, each for its column.
    fn elements_at(&self, [rows, columns]: [NdArray; 2]) -> Result<NdArray> {
        let shape = rows.shape().broadcast(columns.shape())?;
        if self.nnz() == 0 || shape.contains(&0) {
            return zeros(shape, &self.values);
        }
        let (start, end) =
            (self.pointers().take(&rows, 0)?.cast(I64), self.pointers().take(rows + 1, 0)?);
        let longest = (&end - &start).max(..)?.item::<u64>()?;
        // It ends at the last entry whose column is no greater, or else at the row's start.
        let (mut found, last) = (start, self.nnz() - 1);
        for bit in (0..u64::BITS - longest.leading_zeros()).rev() {
            let next = &found + (1i64 << bit);
            let is_before = next.less(&end)?
                & self.indices().take(next.minimum(last)?, 0)?.less_equal(&columns)?;
            found = select(is_before, next, found)?;
        }
        let at = found.minimum(last)?;
        let is_entry = found.less(end)? & self.indices().take(&at, 0)?.equal(columns)?;
        select(is_entry, self.values.take(at, 0)?, zeros([], &self.values)?)
    }
}
