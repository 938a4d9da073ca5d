//! Diagonals and triangles of matrices, which are an array's last two axes.

use ndweave_core::{DType, Layout};

use crate::array::{NdArray, Operand, arange, zeros};
use crate::error::{Result, ensure, named};
use crate::graph::Node;
use crate::math::select;
use crate::vocabulary::{Integer, Shape};

/// The square matrix with `vector` on diagonal `k`: above the main one if `k` is positive.
///
/// For the opposite, see [`NdArray::diagonal`].
///
/// # Errors
///
/// Fails unless `vector` has rank 1, or if the result is too large.
///
/// ```
/// assert_eq!(ndweave::diag(ndweave::array![7], -1)?, ndweave::array![[0, 0], [7, 0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn diag(vector: impl AsRef<NdArray>, k: impl Integer) -> Result<NdArray> {
    fn body(vector: &NdArray, k: i128) -> Result<NdArray> {
        ensure!(
            vector.ndim() == 1,
            Shape,
            "shape {} is not a vector's: to read a diagonal, use `diagonal`",
            vector.shape()
        );
        let side = vector.size().saturating_add(k.unsigned_abs() as usize);
        let mut matrix = zeros([side, side], vector)?;
        matrix.write_region(vector.shape(), vector, false, &|layout| diagonal_of(layout, k))?;
        Ok(matrix)
    }
    named("diag", || body(vector.as_ref(), k.widen()))
}

/// The layout of diagonal `k` of each matrix.
fn diagonal_of(matrices: &Layout, k: i128) -> Layout {
    let (mut diagonal, last) = (matrices.clone(), matrices.shape.len() - 1);
    let (columns, across) = (diagonal.shape.remove(last), diagonal.strides.remove(last));
    let (rows, down) = (diagonal.shape[last - 1], diagonal.strides[last - 1]);
    let (row, column) =
        ((-k).clamp(0, rows as i128) as usize, k.clamp(0, columns as i128) as usize);
    (diagonal.shape[last - 1], diagonal.strides[last - 1]) =
        ((rows - row).min(columns - column), down + across);
    if diagonal.size() == 0 {
        return Layout::row_major(&diagonal.shape);
    }
    diagonal.offset =
        matrices.offset.wrapping_add_signed(row as isize * down + column as isize * across);
    diagonal
}

impl NdArray {
    /// Diagonal `k` of the last two axes, which become one: above the main one if `k` is positive.
    ///
    /// # Errors
    ///
    /// Fails below rank 2.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2, 3], [4, 5, 6]].diagonal(1)?, ndweave::array![2, 6]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn diagonal(&self, k: impl Integer) -> Result<NdArray> {
        named("diagonal", || {
            self.matrix_dims()?;
            let stored = self.0.stored()?;
            Ok(NdArray(Node::sharing(stored.with_layout(diagonal_of(&stored.layout, k.widen())))))
        })
    }

    /// Overwrites the main diagonal of the last two axes, as [`set`](NdArray::set) does a region.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, below rank 2 or as `set` does.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2], [3, 4]];
    /// a.set_diagonal(a.diagonal(0)? * 10)?;
    /// assert_eq!(a, ndweave::array![[10, 2], [3, 40]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("doAlongDiagonal", "fill_diagonal"))]
    pub fn set_diagonal(&mut self, values: impl Operand) -> Result<()> {
        named("set_diagonal", || {
            let [rows, columns] = self.matrix_dims()?;
            let shape: Shape = self.shape().slice(0, -2).concat(rows.min(columns));
            self.write_region(&shape, values, false, &|layout| diagonal_of(layout, 0))
        })
    }

    /// Zeroes what is above diagonal `k` of the last two axes.
    ///
    /// # Errors
    ///
    /// Fails below rank 2.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].tril(0)?, ndweave::array![[1, 0], [3, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn tril(&self, k: impl Integer) -> Result<NdArray> {
        named("tril", || select(self.on_or_below(k.widen())?, self, false))
    }

    /// Zeroes what is below diagonal `k` of the last two axes.
    ///
    /// # Errors
    ///
    /// Fails below rank 2.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].triu(1)?, ndweave::array![[0, 2], [0, 0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn triu(&self, k: impl Integer) -> Result<NdArray> {
        named("triu", || select(self.on_or_below(k.widen() - 1)?, false, self))
    }

    /// The mask of diagonal `k` and all below it.
    fn on_or_below(&self, k: i128) -> Result<NdArray> {
        let [rows, columns] = self.matrix_dims()?;
        if self.size() == 0 {
            return zeros([], (DType::Bool, self.context()));
        }
        // Each row is a window on one list, which has an entry for each diagonal.
        let k = k.clamp(-(rows as i128), columns as i128) as i64;
        let diagonals = arange(1 - rows as i64, columns as i64, 1, (DType::I64, self.context()))?;
        diagonals.less_equal(k)?.windows(columns, 1, 0)?.flip(0)
    }

    fn matrix_dims(&self) -> Result<[usize; 2]> {
        ensure!(
            self.ndim() >= 2,
            Shape,
            "shape {} is not that of a matrix, or of a batch of them",
            self.shape()
        );
        Ok([self.dim(-2)?, self.dim(-1)?])
    }
}
