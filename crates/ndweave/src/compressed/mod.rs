//! The sparse matrix type. It is apart from [`sparse`](crate::sparse), whose files need [`io`](crate::io), which needs it.

mod arithmetic;
mod build;
mod pattern;
mod product;
#[cfg(feature = "io")]
mod schemes;
mod select;

use std::fmt;
use std::sync::Arc;

use ndweave_core::DType;

use self::pattern::Pattern;
pub use self::product::Factor;
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
use crate::tree::{Arrays, Name};
use crate::vocabulary::{Context, Order};

/// A matrix that stores only some of its elements, its *entries*. All the others are zero.
///
/// It is three vectors. [`values`](Matrix::values) has the entries row by row, [`indices`](Matrix::indices) has the
/// column of each, and [`pointers`](Matrix::pointers) says where each row starts among those. The columns of a row
/// ascend, and none is repeated. An entry may be zero. A [transpose](Matrix::t) shares the vectors, and so is
/// compressed by columns instead.
///
/// Like an array it is a value, which is cheap to clone. As a tree of [`Arrays`] it has one array, its values, so its
/// gradient is a matrix with the same entries.
///
/// ```
/// use ndweave::{array, sparse::Matrix};
///
/// let a = Matrix::from_coo(array![1.0, 2.0, 3.0], [0, 1, 1], [2, 0, 1], [2, 3])?;
/// assert_eq!((a.shape(), a.nnz(), a.dtype()), ([2, 3], 3, ndweave::DType::F64));
/// assert_eq!((a.indices(), a.pointers()), (&array![2, 0, 1], &array![0, 1, 3]));
/// assert_eq!(a.t().order(), ndweave::Order::F);
/// assert_eq!(a.t().to_dense()?, array![[0.0, 2.0], [0.0, 3.0], [1.0, 0.0]]);
/// assert_eq!(a.to(a.context())?.values(), a.values());
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
#[doc(alias("csr_array", "csr_matrix", "csc_array", "CSRNDArray"))]
pub struct Matrix {
    values: NdArray,
    pattern: Arc<Pattern>,
    /// Whether the pattern's rows are its columns.
    is_transposed: bool,
}

impl Matrix {
    /// The numbers of rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.oriented(self.pattern.shape)
    }

    /// The number of entries, with any that are zero.
    pub fn nnz(&self) -> usize {
        self.pattern.len()
    }

    /// The dtype of the values.
    pub fn dtype(&self) -> DType {
        self.values.dtype()
    }

    /// The device that it is on.
    pub fn context(&self) -> Context {
        self.pattern.indices.context()
    }

    /// `C` if it is compressed by rows, and `F` if by columns.
    pub fn order(&self) -> Order {
        if self.is_transposed { Order::F } else { Order::C }
    }

    /// The value of each entry.
    #[doc(alias = "data")]
    pub fn values(&self) -> &NdArray {
        &self.values
    }

    /// The column of each entry, or in [`Order::F`] its row. They are `I32` if that holds the shape and the number of
    /// entries, and otherwise `I64`.
    pub fn indices(&self) -> &NdArray {
        &self.pattern.indices
    }

    /// Where each row, or in [`Order::F`] each column, starts among the entries, and then their number.
    #[doc(alias = "indptr")]
    pub fn pointers(&self) -> &NdArray {
        &self.pattern.pointers
    }

    /// The row and the column of each entry.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for them.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// assert_eq!(Matrix::from_dense(array![[0, 5], [6, 0]])?.coordinates()?, [array![0, 1], array![1, 0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "tocoo")]
    pub fn coordinates(&self) -> Result<[NdArray; 2]> {
        named("Matrix::coordinates", || {
            Ok(self.oriented([self.pattern.rows()?, self.indices().clone()]))
        })
    }

    /// The matrix with the same entries and other `values`, of any dtype.
    ///
    /// # Errors
    ///
    /// Fails unless they are a vector with one for each entry, on the same device.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// let a = Matrix::from_dense(array![[0.0, 4.0]])?;
    /// assert_eq!(a.with_values(a.values().sqrt())?.to_dense()?, array![[0.0, 2.0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn with_values(&self, values: impl AsRef<NdArray>) -> Result<Matrix> {
        let matrix = self.holding(values.as_ref().clone());
        named("Matrix::with_values", || matrix.check()).map(|()| matrix)
    }

    /// The transpose, which copies nothing.
    #[doc(alias = "transpose")]
    pub fn t(&self) -> Matrix {
        Matrix { is_transposed: !self.is_transposed, ..self.clone() }
    }

    /// The same matrix, compressed by rows for `C` and by columns for `F`.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for it.
    ///
    /// ```
    /// use ndweave::{Order, array, sparse::Matrix};
    ///
    /// assert_eq!(*Matrix::from_dense(array![[1, 2], [3, 0]])?.to_order(Order::F)?.values(), array![1, 3, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("tocsr", "tocsc"))]
    pub fn to_order(&self, order: Order) -> Result<Matrix> {
        named("Matrix::to_order", || {
            self.check()?;
            if order == self.order() {
                return Ok(self.clone());
            }
            let (pattern, sources) = self.pattern.transposed()?;
            Ok(Matrix {
                values: self.values.take(sources, 0)?,
                pattern,
                is_transposed: !self.is_transposed,
            })
        })
    }

    /// The same matrix on another device.
    ///
    /// # Errors
    ///
    /// Fails if that has no room for it.
    pub fn to(&self, context: Context) -> Result<Matrix> {
        if context == self.context() {
            return Ok(self.clone());
        }
        let pattern = Pattern::new(
            self.pattern.shape,
            &self.indices().to(context)?,
            &self.pointers().to(context)?,
        )?;
        Ok(Matrix { values: self.values.to(context)?, pattern, is_transposed: self.is_transposed })
    }

    /// An array of all the elements.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for it.
    #[doc(alias("toarray", "todense"))]
    pub fn to_dense(&self) -> Result<NdArray> {
        named("Matrix::to_dense", || {
            let mut dense = zeros(self.shape(), &self.values)?;
            dense.put_points(self.coordinates()?, &self.values, 0).map(|()| dense)
        })
    }

    /// The same matrix, without the entries that are zero.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for it.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// assert_eq!(Matrix::from_coo(array![0, 7], [0, 0], [0, 1], [1, 2])?.without_zeros()?.nnz(), 1);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "eliminate_zeros")]
    pub fn without_zeros(&self) -> Result<Matrix> {
        named("Matrix::without_zeros", || {
            self.check()?;
            let is_kept = self.values.not_equal(0)?;
            if is_kept.all(..)?.item()? {
                return Ok(self.clone());
            }
            let pattern =
                Pattern::kept(self.pattern.shape, [self.indices(), self.pointers()], &is_kept)?.0;
            Ok(Matrix {
                values: self.values.filter(is_kept)?,
                pattern,
                is_transposed: self.is_transposed,
            })
        })
    }

    /// The result of arithmetic drops its zeros, unless they may have a derivative.
    fn pruned(self) -> Result<Matrix> {
        if self.values.is_traced() { Ok(self) } else { self.without_zeros() }
    }

    fn by_rows(values: NdArray, pattern: Arc<Pattern>) -> Matrix {
        Matrix { values, pattern, is_transposed: false }
    }

    /// As [`Matrix::with_values`], for values that are known to suit.
    pub(crate) fn holding(&self, values: NdArray) -> Matrix {
        Matrix { values, pattern: Arc::clone(&self.pattern), is_transposed: self.is_transposed }
    }

    /// The conjugate transpose.
    pub(crate) fn adjoint(&self) -> Matrix {
        self.holding(self.values.conj()).t()
    }

    /// Turns a pair for the pattern's rows and columns into one for the matrix's, or back.
    fn oriented<T>(&self, [major, minor]: [T; 2]) -> [T; 2] {
        if self.is_transposed { [minor, major] } else { [major, minor] }
    }

    /// Passes if the values suit the entries. Visiting it as a tree can put any array in their place.
    pub(crate) fn check(&self) -> Result<()> {
        let (nnz, shape) = (self.nnz(), self.values.shape());
        ensure!(
            *shape == [nnz],
            Shape,
            "the matrix has {nnz} entries, but the values have shape {shape}"
        );
        self.values.context_with(self.indices()).map(drop)
    }
}

impl AsRef<Matrix> for Matrix {
    fn as_ref(&self) -> &Matrix {
        self
    }
}

impl Arrays for Matrix {
    fn visit<'a>(&'a self, name: Name<'_>, visit: &mut dyn FnMut(Name<'_>, &'a NdArray)) {
        visit(name, &self.values)
    }

    fn visit_mut<'a>(
        &'a mut self,
        name: Name<'_>,
        visit: &mut dyn FnMut(Name<'_>, &'a mut NdArray),
    ) {
        visit(name, &mut self.values)
    }
}

/// The shape, the dtype and the number of entries. `Debug` shows the three vectors.
///
/// ```
/// let a = ndweave::sparse::Matrix::from_diagonals([2.0], [0], [3, 4])?;
/// assert_eq!(a.to_string(), "a sparse 3 by 4 matrix of F64, with 3 entries");
/// # Ok::<(), ndweave::Error>(())
/// ```
impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([rows, columns], dtype, count) = (self.shape(), self.dtype(), self.nnz());
        let entries = if count == 1 { "entry" } else { "entries" };
        write!(f, "a sparse {rows} by {columns} matrix of {dtype}, with {count} {entries}")
    }
}

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Matrix").field("shape", &self.shape()).field("order", &self.order()))
            .field("values", self.values())
            .field("indices", self.indices())
            .field("pointers", self.pointers())
            .finish()
    }
}
