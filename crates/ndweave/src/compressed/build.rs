//! Making a sparse matrix. This is where indices are checked.

use ndweave_core::DType::I64;

use super::Matrix;
use super::pattern::{Pattern, Sorted, check_shape, is_ascending, rows_of};
use crate::array::{Arg, NdArray, Operand, arange, filled, zeros};
use crate::assemble::concat;
use crate::error::{Result, ensure, failure, named};
use crate::select::{Indices, integer_range};
use crate::vocabulary::{Context, Integer};

impl Matrix {
    /// The matrix of `shape` with each of `values` at its row and column. They may come in any order, and those at one
    /// place are added, in the order that they came.
    ///
    /// # Errors
    ///
    /// Fails unless the three are vectors of one length, and the rows and columns are integers within `shape`.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// assert_eq!(Matrix::from_coo([1, 2, 3], [1, 0, 1], [0, 1, 0], [2, 2])?.to_dense()?, array![[0, 2], [4, 0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("coo_array", "from_triplets"))]
    pub fn from_coo(
        values: impl Into<NdArray>,
        rows: impl Indices,
        columns: impl Indices,
        shape: [usize; 2],
    ) -> Result<Matrix> {
        let values = &values.into();
        let context = values.context();
        named("Matrix::from_coo", || {
            Matrix::of_coordinates(
                values,
                &rows.to_array(context)?,
                &columns.to_array(context)?,
                shape,
            )
        })
    }

    /// The matrix of `shape` whose row `i` has the `values` from `pointers[i]` up to `pointers[i + 1]`, each in the
    /// column that `indices` gives. Those may come in any order, and values at one place are added.
    ///
    /// For a matrix that is compressed by columns, make its transpose and call [`t`](Matrix::t).
    ///
    /// # Errors
    ///
    /// Fails unless there is an index within `shape` for each value, and one more pointer than there are rows. The
    /// pointers must go from 0 to the number of values, and never fall.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// assert_eq!(Matrix::from_csr(array![5, 6], [1, 0], [0, 0, 2], [2, 2])?.to_dense()?, array![[0, 0], [6, 5]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn from_csr(
        values: impl Into<NdArray>,
        indices: impl Indices,
        pointers: impl Indices,
        shape: [usize; 2],
    ) -> Result<Matrix> {
        let values = &values.into();
        let context = values.context();
        named("Matrix::from_csr", || {
            Matrix::of_rows(
                values,
                &indices.to_array(context)?,
                &pointers.to_array(context)?,
                shape,
            )
        })
    }

    /// The matrix whose entries are the elements of `dense` that are not zero.
    ///
    /// # Errors
    ///
    /// Fails unless it has two axes.
    ///
    /// ```
    /// assert_eq!(ndweave::sparse::Matrix::from_dense(ndweave::array![[0, 3], [0, 0]])?.nnz(), 1);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn from_dense(dense: impl AsRef<NdArray>) -> Result<Matrix> {
        fn body(dense: &NdArray) -> Result<Matrix> {
            let (shape, places) = (dense.dims()?, dense.nonzero()?);
            let pointers = dense.count_nonzero(1)?.cumsum(0)?.pad([(1, 0)], 0)?;
            Ok(Matrix::by_rows(
                dense.take_points(&places, 0)?,
                Pattern::new(shape, &places[1], &pointers)?,
            ))
        }
        named("Matrix::from_dense", || body(dense.as_ref()))
    }

    /// The matrix of `shape` with each of `diagonals` at its offset, which is positive above the main one. A diagonal
    /// is a vector of its length, or one number for all of it. The dtypes promote.
    ///
    /// # Errors
    ///
    /// Fails unless there are some diagonals and as many offsets, each within `shape`, and each diagonal fits.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// let a = Matrix::from_diagonals([-1, 2], [-1, 0], [3, 3])?;
    /// assert_eq!(a.to_dense()?, array![[2, 0, 0], [-1, 2, 0], [0, -1, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("diags", "diags_array", "eye"))]
    pub fn from_diagonals(
        diagonals: impl IntoIterator<Item = impl Operand>,
        offsets: impl IntoIterator<Item = impl Integer>,
        shape: [usize; 2],
    ) -> Result<Matrix> {
        let array = |diagonal: Arg<'_>| match diagonal {
            Arg::Array(array) => Ok(array.clone()),
            Arg::Number(_, dtype) => {
                filled([].into(), diagonal, (dtype, Context::current()).into())
            }
        };
        named("Matrix::from_diagonals", || {
            let diagonals = diagonals
                .into_iter()
                .map(|diagonal| array(diagonal.arg()))
                .collect::<Result<Vec<_>>>()?;
            of_diagonals(
                &diagonals,
                &Vec::from_iter(offsets.into_iter().map(|offset| offset.widen())),
                shape,
            )
        })
    }

    pub(super) fn of_coordinates(
        values: &NdArray,
        rows: &NdArray,
        columns: &NdArray,
        shape: [usize; 2],
    ) -> Result<Matrix> {
        check_shape(shape)?;
        let rows = checked(values, rows, "row", shape[0])?;
        Matrix::summing(values, &rows, &checked(values, columns, "column", shape[1])?, shape)
    }

    pub(super) fn of_rows(
        values: &NdArray,
        indices: &NdArray,
        pointers: &NdArray,
        shape: [usize; 2],
    ) -> Result<Matrix> {
        check_shape(shape)?;
        let (indices, pointers) =
            (checked(values, indices, "index", shape[1])?, pointers.to(values.context())?);
        check_pointers(&pointers, shape[0], values.size())?;
        match is_ascending(&indices, &pointers)?.all(..)?.item()? {
            true => {
                Ok(Matrix::by_rows(values.row_major()?, Pattern::new(shape, &indices, &pointers)?))
            }
            false => Matrix::summing(values, &rows_of(&pointers)?, &indices, shape),
        }
    }

    /// As [`Matrix::from_coo`], for coordinates that are known to suit.
    pub(super) fn summing(
        values: &NdArray,
        rows: &NdArray,
        columns: &NdArray,
        shape: [usize; 2],
    ) -> Result<Matrix> {
        let Sorted { indices, pointers, sources } = Sorted::of(rows, columns, shape)?;
        let is_first = is_ascending(&indices, &pointers)?;
        let (pattern, repeats) = Pattern::kept(shape, [&indices, &pointers], &is_first)?;
        let firsts =
            if repeats.size() == 0 { sources.clone() } else { sources.filter(is_first)? };
        let mut sums = values.take(firsts, 0)?;
        if repeats.size() > 0 {
            // Each goes to the last entry before it that is kept.
            let targets = &repeats - arange(1, repeats.size() + 1, 1, &repeats)?;
            sums.put_add(targets, values.take(sources.take(&repeats, 0)?, 0)?, 0)?;
        }
        sums.eval().map(|()| Matrix::by_rows(sums, pattern))
    }
}

/// The `indices`, on the device of `values`, if there is one from 0 up to `len` for each value. `what` is one of them.
pub(super) fn checked(
    values: &NdArray,
    indices: &NdArray,
    what: &str,
    len: usize,
) -> Result<NdArray> {
    ensure!(
        values.ndim() == 1 && values.shape() == indices.shape(),
        Shape,
        "the values must be a vector with one {what} for each, but the shapes are {} and {}",
        values.shape(),
        indices.shape()
    );
    if integer_range(indices)?
        .is_some_and(|range| *range.start() < 0 || *range.end() >= len as i128)
    {
        let wide = indices.cast(I64);
        let entry: usize = wide.less(0)?.try_bitor(wide.greater_equal(len)?)?.argmax(0)?.item()?;
        let index = indices.slice(entry)?;
        return Err(failure!(
            Index,
            "entry {entry} has the {what} {index}, which is not in 0..{len}"
        ));
    }
    indices.to(values.context())
}

pub(super) fn check_pointers(pointers: &NdArray, lanes: usize, entries: usize) -> Result<()> {
    let (count, shape) = (lanes + 1, pointers.shape());
    ensure!(
        *shape == [count],
        Shape,
        "there must be {count} pointers, but they have shape {shape}"
    );
    integer_range(pointers)?;
    let falls = pointers.range(0, 1, lanes).less(pointers.range(0, 0, lanes))?;
    if falls.any(..)?.item()? {
        let at = falls.argmax(0)?.item::<usize>()? + 1;
        let (before, after) = (pointers.slice(at - 1)?, pointers.slice(at)?);
        return Err(failure!(Value, "pointer {at} falls from {before} to {after}"));
    }
    let (first, last) = (pointers.slice(0)?, pointers.slice(-1)?);
    ensure!(
        first.item::<f64>()? == 0.0 && last.item::<f64>()? == entries as f64,
        Value,
        "the pointers go from {first} to {last}, but must go from 0 to {entries}, the number of entries"
    );
    Ok(())
}

fn of_diagonals(diagonals: &[NdArray], offsets: &[i128], shape: [usize; 2]) -> Result<Matrix> {
    check_shape(shape)?;
    let (count, [height, width]) = (diagonals.len(), shape.map(|len| len as i128));
    ensure!(
        count > 0 && count == offsets.len(),
        Value,
        "there are {count} diagonals for {} offsets",
        offsets.len()
    );
    let mut parts = [const { Vec::new() }; 3];
    for (diagonal, &offset) in diagonals.iter().zip(offsets) {
        ensure!(
            (-height..=width).contains(&offset),
            Index,
            "the offset {offset} is outside shape {shape:?}"
        );
        let (top, left) = ((-offset).max(0), offset.max(0));
        let len = (height - top).min(width - left) as usize;
        ensure!(
            diagonal.ndim() <= 1 && [1, len].contains(&diagonal.size()),
            Shape,
            "the diagonal at offset {offset} has {len} elements, not shape {}",
            diagonal.shape()
        );
        let steps = arange(0, len, 1, diagonal.spec(I64))?;
        parts[0].push(if len == 0 { zeros(0, diagonal)? } else { diagonal.broadcast_to(len)? });
        parts[1].push(&steps + top as i64);
        parts[2].push(steps + left as i64);
    }
    let [values, rows, columns] = parts.map(|part| concat(part, 0));
    Matrix::summing(&values?, &rows?, &columns?, shape)
}
