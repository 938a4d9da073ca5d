//! Matrix products.

use ndweave_core::dtype::{promote, working};
use ndweave_core::{DType, Kind, Layout, View};

use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
use crate::graph::Stored;
use crate::vocabulary::Shape;

impl NdArray {
    /// The matrix product over the last two axes. Leading axes are a batch, and broadcast.
    ///
    /// A vector is a row on the left and a column on the right, and that axis is then dropped.
    /// Half floats accumulate in `f32`, and integers wrap.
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
}

fn dot(a: &NdArray, b: &NdArray) -> Result<NdArray> {
    match (a.ndim(), b.ndim()) {
        (0, _) | (_, 0) => a.try_mul(b),
        (_, 1 | 2) => matmul(a, b),
        _ => {
            let k = inner_length(a.shape(), b.shape())?;
            let columns = b.move_axis(-2, 0)?;
            let others = columns.shape().drop(1);
            let shape = a.shape().slice(0, -1).concat(&others).checked()?;
            matmul(a, &columns.reshape_to(&[k, others.product()].into())?)?.reshape_to(&shape)
        }
    }
}

fn matmul(a: &NdArray, b: &NdArray) -> Result<NdArray> {
    let (left, right) = (a.shape(), b.shape());
    ensure!(
        a.ndim() > 0 && b.ndim() > 0,
        Shape,
        "cannot multiply {left} by {right}: use `*` for rank 0"
    );
    inner_length(left, right)?;
    match (a.ndim(), b.ndim()) {
        (1, 1) => multiply(&a.expand_dims(0)?, &b.expand_dims(1)?)?.squeeze(..),
        (1, _) => multiply(&a.expand_dims(0)?, b)?.squeeze(-2),
        (_, 1) => multiply(a, &b.expand_dims(1)?)?.squeeze(-1),
        _ => multiply(a, b),
    }
}

/// The length that a product sums over. Neither shape has rank 0.
fn inner_length(left: &Shape, right: &Shape) -> Result<usize> {
    let (k, rows) = (left[left.rank() - 1], right[right.rank().saturating_sub(2)]);
    ensure!(
        k == rows,
        Shape,
        "cannot multiply {left} by {right}: inner lengths {k} and {rows} must match"
    );
    Ok(k)
}

fn multiply(a: &NdArray, b: &NdArray) -> Result<NdArray> {
    let batch = a.shape().slice(0, -2).broadcast(&b.shape().slice(0, -2))?;
    let (m, k, n) = (a.dim(-2)?, a.dim(-1)?, b.dim(-1)?);
    let (shape, dtype) = (batch.concat([m, n]).checked()?, promote(a.dtype(), b.dtype()));
    if k == 0 || shape.contains(&0) {
        return zeros(shape, (dtype, a.context()));
    }
    if Kind::of(dtype) < Kind::Float {
        let products = a.expand_dims(-1)?.try_mul(b.expand_dims(-3)?)?;
        return Ok(if dtype == DType::Bool {
            products.any(-2)?
        } else {
            products.sum(-2)?.cast(dtype)
        });
    }

    let (a, b) = (a.cast(working(dtype)).0.stored()?, b.cast(working(dtype)).0.stored()?);
    let stretch = |x: &Stored, matrix| -> Result<Layout> {
        let shape: Shape = batch.concat(matrix).checked()?;
        Ok(x.layout.view(&View::broadcast(&x.layout.shape, &shape)))
    };
    // A batch times one matrix is one tall product.
    let tall =
        (b.layout.shape.len() == 2).then(|| a.layout.reshape(&[batch.product() * m, k])).flatten();
    let (a_layout, b_layout) = match tall {
        Some(tall) => (tall, b.layout.clone()),
        None => (stretch(&a, [m, k])?, stretch(&b, [k, n])?),
    };
    let product = ndweave_cpu::matmul::matmul((a.buffer(), &a_layout), (b.buffer(), &b_layout));
    Ok(NdArray::from_stored(Stored::from_kernel(product, &shape, dtype)?).cast(dtype))
}
