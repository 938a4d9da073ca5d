//! Matrix products.

mod blocks;
mod exact;

use ndweave_core::dtype::{promote, working};
use ndweave_core::{DType, Kind};
use ndweave_engine::backend::Kernel;
use ndweave_engine::{Primitive, Sides};

use super::blocks::budget;
use crate::array::{NdArray, zeros};
use crate::error::{Result, named};
use crate::vocabulary::{Context, Shape};

impl NdArray {
    /// The matrix product over the last two axes. Leading axes are a batch, and broadcast.
    ///
    /// A vector is a row on the left and a column on the right, and that axis is then dropped.
    /// The dtypes promote. Half floats accumulate in `f32`, integers are exact until they wrap, and
    /// `Bool` gives whether any product is true. An inner length of 0 gives zeros.
    ///
    /// On the CPU, a product that accumulates in `f32` reads `F16`, `BF16` and `I8` operands as they are, with no
    /// widened copy. So it does a pending [`cast`](NdArray::cast) of one, times a scale for each row or column.
    ///
    /// # Errors
    ///
    /// Fails at rank 0, if the inner lengths differ, or if the batches don't broadcast.
    ///
    /// ```
    /// let a = ndweave::array![[1.0, 2.0], [3.0, 4.0]];
    /// assert_eq!(a.matmul(a.t())?, ndweave::array![[5.0, 11.0], [11.0, 25.0]]);
    /// assert_eq!(a.matmul(ndweave::array![1.0, -1.0])?, ndweave::array![-1.0, -1.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "mmul")]
    pub fn matmul(&self, other: impl AsRef<NdArray>) -> Result<NdArray> {
        named("matmul", || matmul(self, other.as_ref()))
    }

    /// NumPy's `dot`: the sum of products over this array's last axis and `other`'s last but one, or
    /// only one. It is [`matmul`](NdArray::matmul) up to rank 2, and `*` at rank 0.
    ///
    /// # Errors
    ///
    /// Fails if those two axes differ in length.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 2].dot(ndweave::array![3, 4])?.item::<i32>()?, 11);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "Dot")]
    pub fn dot(&self, other: impl AsRef<NdArray>) -> Result<NdArray> {
        named("dot", || dot(self, other.as_ref()))
    }

    /// The shape of `self.matmul(other)`.
    pub(crate) fn product_shape(&self, other: &NdArray) -> Result<Shape> {
        Ok(Sides::of(self.shape(), other.shape())?.result)
    }

    /// This array and `other` as the factors of a product in `dtype`.
    pub(crate) fn factors(&self, other: &NdArray, dtype: DType) -> Result<[NdArray; 2]> {
        let Sides { m, n, .. } = Sides::of(self.shape(), other.shape())?;
        // The kernel is much quicker on a gapless vector, which repays a copy if it is read often.
        let factor = |x: &NdArray, reads: usize| match x.ndim() {
            1 if reads > 1 => x.cast(dtype).row_major(),
            _ => Ok(x.cast(dtype)),
        };
        Ok([factor(self, n)?, factor(other, m)?])
    }
}

fn dot(a: &NdArray, b: &NdArray) -> Result<NdArray> {
    match (a.ndim(), b.ndim()) {
        (0, _) | (_, 0) => a.try_mul(b),
        (_, 1 | 2) => matmul(a, b),
        _ => {
            let k = Sides::inner(a.shape(), b.shape())?;
            let columns = b.moveaxis(-2, 0)?;
            let others = columns.shape().drop(1);
            let shape = a.shape().slice(0, -1).concat(&others).checked()?;
            matmul(a, &columns.reshape_to(&[k, others.product()].into())?)?.reshape_to(&shape)
        }
    }
}

fn matmul(a: &NdArray, b: &NdArray) -> Result<NdArray> {
    // Two vectors that the kernel takes as they are need nothing more checked.
    if matches!((&a.shape()[..], &b.shape()[..]), (&[k], &[len]) if k == len && k > 0)
        && a.dtype() == b.dtype()
        && matches!(a.dtype(), DType::F32 | DType::F64)
    {
        return NdArray::call(Primitive::MatMul, &[a.arg(), b.arg()]);
    }
    let (sides, dtype) = (Sides::of(a.shape(), b.shape())?, promote(a.dtype(), b.dtype()));
    let context = a.context_with(b)?;
    if sides.k == 0 || sides.result.contains(&0) {
        return zeros(sides.result, (dtype, context));
    }
    let matrices = || -> Result<_> {
        Ok([a.with_rank(2), if b.ndim() == 1 { b.expand_dims(1)? } else { b.clone() }])
    };
    if Kind::of(dtype) < Kind::Float {
        let [a, b] = matrices()?;
        return exact::multiply(&a, &b, dtype)?.reshape_to(&sides.result);
    }
    let wide = multiplies_in(context, dtype);
    // The CPU reads half floats as they are, so only the result is ever wide there.
    let copied = if context == Context::cpu() { 0 } else { a.size() + b.size() };
    let elements = || copied + sides.result.product();
    if wide != dtype && elements() > budget(&sides.result, a.spec(dtype)) / wide.itemsize() {
        let [a, b] = matrices()?;
        crate::eval([&a, &b])?;
        let product = |a: &NdArray, b: &NdArray| matmul(&a.cast(wide), &b.cast(wide));
        return blocks::multiply([&a, &b], [dtype, wide], &product)?.reshape_to(&sides.result);
    }
    let [a, b] = a.factors(b, wide)?;
    Ok(NdArray::call(Primitive::MatMul, &[a.arg(), b.arg()])?.cast(dtype))
}

/// The dtype in which `context` multiplies matrices of a float or complex `dtype`.
pub(crate) fn multiplies_in(context: Context, dtype: DType) -> DType {
    if context.supports(&Kernel::MatMul, dtype) { dtype } else { working(dtype) }
}
