//! Element-wise arithmetic on sparse matrices, and their sums.

use std::ops;
use std::sync::Arc;

use ndweave_core::DType::{self, I64};
use ndweave_core::Op;
use ndweave_core::dtype::working;
use ndweave_engine::Primitive;

use super::Matrix;
use super::pattern::{Sorted, check_shape, is_ascending};
use crate::array::{Arg, NdArray, Operand, ones, zeros};
use crate::assemble::concat;
use crate::error::{Result, ensure, named};
use crate::math::or_panic;
use crate::vocabulary::Axes;

impl Matrix {
    /// `self + other`, which has no entries that are zero. The dtypes promote.
    ///
    /// # Errors
    ///
    /// Fails if the shapes or the devices differ. The operator panics instead.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// let a = Matrix::from_dense(array![[1, 2], [0, 0]])?;
    /// assert_eq!(a.try_add(a.t())?.to_dense()?, array![[2, 2], [2, 0]]);
    /// assert_eq!(a.try_sub(a.t())?.nnz(), 2);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn try_add(&self, other: impl AsRef<Matrix>) -> Result<Matrix> {
        named("Matrix::add", || self.plus(other.as_ref()))
    }

    /// `self - other`, as in [`try_add`](Matrix::try_add).
    ///
    /// # Errors
    ///
    /// Fails as that does.
    pub fn try_sub(&self, other: impl AsRef<Matrix>) -> Result<Matrix> {
        let other = other.as_ref();
        named("Matrix::subtract", || {
            self.plus(&other.holding(zeros([], &self.values)?.try_sub(&other.values)?))
        })
    }

    /// `self * factor`, at the entries alone. That is a number, or an array that broadcasts to this shape: a vector
    /// scales the columns, and a matrix with one column scales the rows.
    ///
    /// # Errors
    ///
    /// Fails if it doesn't broadcast, or is on another device. The operator panics instead.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// let a = Matrix::from_dense(array![[1.0, 3.0], [0.0, 2.0]])?;
    /// assert_eq!(*a.try_mul(array![10, 1])?.values(), array![10.0, 3.0, 2.0]);
    /// assert_eq!(*a.try_div(a.sum(ndweave::keep(1))?)?.values(), array![0.25, 0.75, 1.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn try_mul(&self, factor: impl Operand) -> Result<Matrix> {
        named("Matrix::multiply", || self.scaled(Op::Multiply, factor.arg()))
    }

    /// `self / divisor`, as in [`try_mul`](Matrix::try_mul). What is not an entry stays zero, even over zero.
    ///
    /// # Errors
    ///
    /// Fails as that does.
    pub fn try_div(&self, divisor: impl Operand) -> Result<Matrix> {
        named("Matrix::divide", || self.scaled(Op::Divide, divisor.arg()))
    }

    /// The element-wise product with another sparse matrix, at the entries that both have.
    ///
    /// # Errors
    ///
    /// Fails if the shapes or the devices differ.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// let a = Matrix::from_dense(array![[3, 2], [0, 0]])?;
    /// assert_eq!(*a.multiply(a.t())?.values(), array![9]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "hadamard")]
    pub fn multiply(&self, other: impl AsRef<Matrix>) -> Result<Matrix> {
        named("Matrix::multiply", || {
            let [values, rows, columns] = self.entries_with(other.as_ref())?;
            let Sorted { indices, pointers, sources } =
                Sorted::of(&rows, &columns, self.pattern.shape)?;
            // An entry that both have comes twice in a row.
            let seconds = is_ascending(&indices, &pointers)?.try_not()?.nonzero()?.remove(0);
            let (ours, theirs) = (sources.take(&seconds - 1, 0)?, sources.take(&seconds, 0)?);
            let products = values.take(&ours, 0)?.try_mul(values.take(theirs, 0)?)?;
            self.combined(&products, &rows.take(&ours, 0)?, &columns.take(&ours, 0)?)
        })
    }

    /// The Kronecker product: a copy of `other` for each entry, times that entry.
    ///
    /// # Errors
    ///
    /// Fails if the devices differ, or if the result is too large.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// let a = Matrix::from_dense(array![[1, 2]])?;
    /// assert_eq!(a.kron(a.t())?.to_dense()?, array![[1, 2], [2, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn kron(&self, other: impl AsRef<Matrix>) -> Result<Matrix> {
        let other = other.as_ref();
        named("Matrix::kron", || {
            let shape = [0, 1].map(|axis| self.shape()[axis].saturating_mul(other.shape()[axis]));
            check_shape(shape).and(self.check()).and(other.check())?;
            let (outer, inner) = (self.coordinates()?, other.coordinates()?);
            let along = |axis: usize| {
                (outer[axis].cast(I64).expand_dims(1)? * other.shape()[axis]).try_add(&inner[axis])
            };
            let values = self.values.expand_dims(1)?.try_mul(&other.values)?;
            Matrix::summing(&values.ravel(), &along(0)?.ravel(), &along(1)?.ravel(), shape)
        })
    }

    /// The array of sums along `axes`, as in [`NdArray::sum`].
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// assert_eq!(Matrix::from_dense(array![[1, 2], [0, 3]])?.sum(0)?, array![1, 5]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn sum(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        let axes = axes.into();
        named("Matrix::sum", || {
            let dtype = zeros(0, &self.values)?.sum(..)?.dtype();
            let partial = match axes.resolve(2)?[..] {
                [] => self.to_dense()?,
                [0] => self.t().row_sums(working(dtype))?.expand_dims(0)?,
                [1] => self.row_sums(working(dtype))?.expand_dims(1)?,
                _ => self.values.expand_dims(0)?,
            };
            Ok(partial.sum(&axes)?.cast(dtype))
        })
    }

    /// The vector of the elements on the main diagonal.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for it.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// assert_eq!(Matrix::from_dense(array![[1, 2], [3, 0]])?.diagonal()?, array![1, 0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn diagonal(&self) -> Result<NdArray> {
        named("Matrix::diagonal", || {
            let ([rows, columns], [height, width]) = (self.coordinates()?, self.shape());
            let (is_on, mut diagonal) =
                (rows.equal(columns)?, zeros(height.min(width), &self.values)?);
            diagonal.put(rows.filter(&is_on)?, self.values.filter(&is_on)?, 0).map(|()| diagonal)
        })
    }

    fn row_sums(&self, dtype: DType) -> Result<NdArray> {
        let ([rows, columns], spec) = (self.shape(), self.values.spec(dtype));
        if columns <= self.nnz() {
            return self.times_dense(&ones(columns, spec)?);
        }
        let ([places, _], mut sums) = (self.coordinates()?, zeros(rows, spec)?);
        sums.put_add(places, self.values.cast(dtype), 0).map(|()| sums)
    }

    fn plus(&self, other: &Matrix) -> Result<Matrix> {
        if Arc::ptr_eq(&self.pattern, &other.pattern) && self.order() == other.order() {
            return self.holding(self.values.try_add(&other.values)?).pruned();
        }
        let [values, rows, columns] = self.entries_with(other)?;
        self.combined(&values, &rows, &columns)
    }

    /// The matrix of this shape and order with some `values`, at rows and columns of the pattern.
    fn combined(&self, values: &NdArray, rows: &NdArray, columns: &NdArray) -> Result<Matrix> {
        Matrix {
            is_transposed: self.is_transposed,
            ..Matrix::summing(values, rows, columns, self.pattern.shape)?
        }
        .pruned()
    }

    /// The values of its entries and then of another's of this shape, and their rows and columns in its pattern.
    fn entries_with(&self, other: &Matrix) -> Result<[NdArray; 3]> {
        let (ours, theirs) = (self.shape(), other.shape());
        ensure!(ours == theirs, Shape, "the shapes {ours:?} and {theirs:?} must match");
        self.check().and(other.check())?;
        let ([a, b], [c, d]) =
            (self.oriented(self.coordinates()?), self.oriented(other.coordinates()?));
        Ok([concat([&self.values, &other.values], 0)?, concat([a, c], 0)?, concat([b, d], 0)?])
    }

    fn scaled(&self, op: Op, factor: Arg<'_>) -> Result<Matrix> {
        let apply = |factor: Arg<'_>| {
            self.with_values(NdArray::call(Primitive::Map(op), &[self.values.arg(), factor])?)
        };
        match factor {
            Arg::Array(array) if array.ndim() > 0 => {
                array.eval()?;
                apply(array.broadcast_to(self.shape())?.take_points(self.coordinates()?, 0)?.arg())
            }
            number => apply(number),
        }
    }
}

macro_rules! operators {
    (@one $Trait:ident $method:ident $twin:ident, $Left:ty, $Right:path) => {
        impl<Right: $Right> ops::$Trait<Right> for $Left {
            type Output = Matrix;

            #[track_caller]
            fn $method(self, other: Right) -> Matrix {
                or_panic(self.$twin(other))
            }
        }
    };
    ($($Left:ty),*) => {$(
        operators!(@one Add add try_add, $Left, AsRef<Matrix>);
        operators!(@one Sub sub try_sub, $Left, AsRef<Matrix>);
        operators!(@one Mul mul try_mul, $Left, Operand);
        operators!(@one Div div try_div, $Left, Operand);

        impl ops::Neg for $Left {
            type Output = Matrix;

            #[track_caller]
            fn neg(self) -> Matrix {
                self.holding(-&self.values)
            }
        }

        impl ops::Mul<$Left> for f64 {
            type Output = Matrix;

            #[track_caller]
            fn mul(self, matrix: $Left) -> Matrix {
                matrix * self
            }
        }
    )*};
}

operators!(Matrix, &Matrix);
