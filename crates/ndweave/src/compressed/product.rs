//! Products of a sparse matrix with a dense array or with another, and their derivatives.

use ndweave_core::DType::{self, I64};
use ndweave_core::Kind;
use ndweave_core::dtype::{promote, working};
use ndweave_engine::{Primitive, call};

use super::Matrix;
use super::pattern::{Pattern, check_shape, index_dtype};
use crate::array::trace::{Call, Rule, record};
use crate::array::{NdArray, zeros};
use crate::assemble::concat;
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Context, Order, Shape};

/// What a sparse matrix can be [multiplied](Matrix::matmul) by: an array or another one, or a reference to either.
pub trait Factor: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        type Product;

        #[doc(hidden)]
        fn after(&self, left: &super::Matrix) -> crate::Result<Self::Product>;
    }
}

macro_rules! factors {
    ($($T:ty => $Product:ty, $method:ident;)*) => {$(
        impl Factor for $T {}

        impl sealed::Sealed for $T {
            type Product = $Product;

            fn after(&self, left: &Matrix) -> Result<$Product> {
                left.$method(self)
            }
        }
    )*};
}

factors! {
    NdArray => NdArray, times_batch;
    &NdArray => NdArray, times_batch;
    Matrix => Matrix, times_sparse;
    &Matrix => Matrix, times_sparse;
}

impl Matrix {
    /// The matrix product. With a vector, a matrix or a batch of matrices it is an array, as in
    /// [`NdArray::matmul`]. With a sparse matrix it is sparse, and has no entries that are zero.
    ///
    /// The dtypes promote, and half floats are summed in `f32`. Only entries are multiplied, so a NaN in `other` reaches
    /// only the rows that have an entry for it. The bits don't depend on the number of threads.
    ///
    /// # Errors
    ///
    /// Fails if the inner lengths or the devices differ.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// let a = Matrix::from_dense(array![[0.0, 2.0], [3.0, 0.0]])?;
    /// assert_eq!(a.matmul(array![1.0, 10.0])?, array![20.0, 3.0]);
    /// assert_eq!(*a.matmul(&a)?.values(), array![6.0, 6.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("dot", "spmv", "spmm"))]
    pub fn matmul<F: Factor>(&self, other: F) -> Result<F::Product> {
        named("Matrix::matmul", || other.after(self))
    }

    /// The product of `dense`, on the left, and this matrix.
    ///
    /// # Errors
    ///
    /// Fails as [`matmul`](Matrix::matmul) does.
    ///
    /// ```
    /// use ndweave::{array, sparse::Matrix};
    ///
    /// assert_eq!(Matrix::from_dense(array![[0, 2], [3, 0]])?.rmatmul(array![[1, 10]])?, array![[30, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn rmatmul(&self, dense: impl AsRef<NdArray>) -> Result<NdArray> {
        let dense = dense.as_ref();
        named("Matrix::rmatmul", || {
            check_inner(
                [dense.shape(), &self.shape().into()],
                dense.shape().last(),
                self.shape().first(),
            )?;
            self.t().times_along(dense, dense.ndim() - 1)
        })
    }

    fn times_batch(&self, dense: &NdArray) -> Result<NdArray> {
        let axis = dense.ndim().saturating_sub(2);
        check_inner(
            [&self.shape().into(), dense.shape()],
            self.shape().last(),
            dense.shape().get(axis),
        )?;
        self.times_along(dense, axis)
    }

    /// Multiplies each lane along `axis`.
    fn times_along(&self, dense: &NdArray, axis: usize) -> Result<NdArray> {
        if axis == 0 && dense.ndim() <= 2 {
            return self.times_dense(dense);
        }
        let (lanes, [rows, inner]) = (dense.moveaxis(axis, 0)?, self.shape());
        let others = lanes.shape().drop(1);
        let product = self.times_dense(&lanes.reshape_to(&[inner, others.product()].into())?)?;
        product.reshape_to(&Shape::from(rows).concat(others))?.moveaxis(0, axis)
    }

    /// The product with a vector or a matrix of the right length.
    pub(crate) fn times_dense(&self, dense: &NdArray) -> Result<NdArray> {
        self.check()?;
        let (context, dtype) =
            (self.values.context_with(dense)?, promote(self.dtype(), dense.dtype()));
        if self.is_transposed && context != Context::cpu() {
            return self.to_order(Order::C)?.times_dense(dense);
        }
        let (rows, is_transposed) = (self.shape()[0], self.is_transposed);
        let shape = Shape::from(rows).concat(dense.shape().drop(1)).checked()?;
        let [values, x] =
            [&self.values, dense].map(|x| x.stop_gradient().cast(dtype).cast(summed_in(dtype)));
        let mut product = [match self.nnz() == 0 || shape.contains(&0) {
            true => zeros(shape, (dtype, context))?,
            false => {
                let inputs = [&values, self.indices(), self.pointers(), &x].map(NdArray::arg);
                NdArray::call(Primitive::SparseTimesDense { rows, is_transposed }, &inputs)?
                    .cast(dtype)
            }
        }];
        record(&[self.values.arg(), dense.arg()], &mut product, &|call| self.rule(call))?;
        let [product] = product;
        Ok(product)
    }

    /// The derivative of a product of some values for these entries and a dense array.
    fn rule(&self, call: &Call<'_>) -> Result<Rule> {
        if call.is_forward {
            let factors = [
                call.tangent(0).zip(Some(call.input(1))),
                Some(call.input(0)).zip(call.tangent(1)),
            ];
            let terms = factors
                .into_iter()
                .flatten()
                .map(|(values, x)| self.holding(values.clone()).times_dense(x));
            return terms
                .reduce(|a, b| a?.try_add(b?))
                .map_or(Ok(Rule::Constant), |sum| sum.map(Rule::Tangent));
        }
        let a = self.holding(call.input(0).kept()?);
        let x = call.is_traced(0).then(|| call.input(1).kept()).transpose()?;
        Ok(Rule::pullback(move |flow| {
            let g = flow.cotangent()?;
            flow.give(1, || a.adjoint().times_dense(&g))?;
            x.as_ref().map_or(Ok(()), |x| flow.give(0, || a.sampled_product(&g, x)))
        }))
    }

    /// The elements of `left rightᴴ` at the entries, from two vectors or two matrices.
    pub(crate) fn sampled_product(&self, left: &NdArray, right: &NdArray) -> Result<NdArray> {
        /// The rows that are gathered at a time stay in cache.
        const AT_ONCE: usize = 1 << 16;
        self.pattern.keep_rows()?;
        crate::eval([left, right])?;
        let ([rows, columns], width) =
            (self.coordinates()?, left.shape().get(1).copied().unwrap_or(1));
        let step = if self.context() == Context::cpu() { AT_ONCE } else { AT_ONCE << 8 }
            .div_ceil(width.max(1));
        let part = |first: usize| {
            let [rows, columns] =
                [&rows, &columns].map(|all| all.range(0, first, step.min(self.nnz() - first)));
            let terms = left.take(rows, 0)?.try_mul(right.take(columns, 0)?.conj())?;
            let sums = if terms.ndim() == 1 { terms } else { terms.sum(1)? };
            sums.eval().map(|()| sums)
        };
        concat((0..self.nnz().max(1)).step_by(step).map(part).collect::<Result<Vec<_>>>()?, 0)
    }

    fn times_sparse(&self, other: &Matrix) -> Result<Matrix> {
        let ([rows, inner], [len, columns]) = (self.shape(), other.shape());
        check_inner([&self.shape().into(), &other.shape().into()], Some(&inner), Some(&len))?;
        if self.is_transposed && other.is_transposed {
            return Ok(other.t().times_sparse(&self.t())?.t());
        }
        let (shape, dtype) = ([rows, columns], promote(self.dtype(), other.dtype()));
        check_shape(shape)?;
        let (a, b) = (self.to_order(Order::C)?, other.to_order(Order::C)?);
        let [left, right] = [&a, &b].map(|x| x.values.cast(dtype).cast(summed_in(dtype)));
        let terms = b.pattern.counts()?.take(a.indices(), 0)?;

        let product = if left.is_traced() || right.is_traced() {
            // Every term is written out, so that the derivative is composed.
            let sources = b.pattern.entries_of(a.indices())?.1;
            let values = left.repeat(&terms, 0)?.try_mul(right.take(&sources, 0)?)?;
            Matrix::summing(
                &values,
                &a.pattern.rows()?.repeat(&terms, 0)?,
                &b.indices().take(&sources, 0)?,
                shape,
            )?
        } else {
            let most = terms.sum(..)?.item::<usize>()?.min(rows * columns);
            let index = index_dtype(shape, most.max(inner).max(a.nnz()).max(b.nnz()));
            let [p, q, r, s] =
                [a.indices(), a.pointers(), b.indices(), b.pointers()].map(|x| x.cast(index));
            let inputs = [&left, &p, &q, &right, &r, &s].map(NdArray::arg);
            let [values, indices, pointers] =
                call(Primitive::SparseTimesSparse { columns }, &inputs)?.map(NdArray::plain);
            Matrix::by_rows(values, Pattern::new(shape, &indices, &pointers)?)
        };
        product.holding(product.values.cast(dtype)).pruned()
    }
}

/// The dtype in which the kernels sum products of `dtype`. Narrower integers wrap as they would have.
fn summed_in(dtype: DType) -> DType {
    if Kind::of(dtype) < Kind::Float { I64 } else { working(dtype) }
}

fn check_inner([a, b]: [&Shape; 2], left: Option<&usize>, right: Option<&usize>) -> Result<()> {
    ensure!(
        left.is_some() && left == right,
        Shape,
        "cannot multiply {a} by {b}: the inner lengths must match"
    );
    Ok(())
}
