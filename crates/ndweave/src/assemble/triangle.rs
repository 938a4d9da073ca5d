//! Diagonals and triangles of matrices, which are an array's last two axes.

use ndweave_core::DType;

use crate::array::{NdArray, Operand, SliceMut, arange, zeros};
use crate::error::{Result, ensure, failure, named};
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
        matrix.part(matrix.window().diagonal(k)).assign(vector)?;
        Ok(matrix)
    }
    named("diag", || body(vector.as_ref(), k.widen()))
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
            matrix_dims(self.shape())?;
            Ok(self.view(&self.window().diagonal(k.widen())))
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
    #[track_caller]
    pub fn set_diagonal(&mut self, values: impl Operand) -> Result<()> {
        self.whole_mut().set_diagonal(values)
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
        let [rows, columns] = matrix_dims(self.shape())?;
        if self.size() == 0 {
            return zeros([], (DType::Bool, self.context()));
        }
        // Each row is a window on one list, which has an entry for each diagonal.
        let k = k.clamp(-(rows as i128), columns as i128) as i64;
        let diagonals = arange(1 - rows as i64, columns as i64, 1, (DType::I64, self.context()))?;
        diagonals.less_equal(k)?.windows(columns, 1, 0)?.flip(0)
    }
}

impl SliceMut<'_> {
    /// As [`NdArray::set_diagonal`], within this part.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2, 3], [4, 5, 6]];
    /// a.slice_axis_mut(1, 1..)?.set_diagonal(0)?;
    /// assert_eq!(a, ndweave::array![[1, 0, 3], [4, 5, 0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn set_diagonal(&mut self, values: impl Operand) -> Result<()> {
        named("set_diagonal", || {
            matrix_dims(&self.shape())?;
            self.part(self.window().diagonal(0)).assign(values)
        })
    }
}

fn matrix_dims(shape: &Shape) -> Result<[usize; 2]> {
    let dims = shape.last_chunk().copied();
    dims.ok_or_else(|| {
        failure!(Shape, "shape {shape} is not that of a matrix, or of a batch of them")
    })
}
