//! Matrix products and convolutions.

use ndweave_core::{Layout, Scalar};

use super::kernel::result;
use crate::backend::{Array, Kernel, Target, making};
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::schedule::small;
use crate::shape::Shape;
use crate::value::{Value, run};

/// The lengths in a product of `[batch.., m, k]` by `[batch.., k, n]`. A vector counts as one row on the
/// left, and as one column on the right.
#[expect(missing_docs, reason = "the struct describes them")]
pub struct Sides {
    pub batch: Shape,
    pub m: usize,
    pub k: usize,
    pub n: usize,
    /// The shape of the product, which has no axis for a vector.
    pub result: Shape,
}

impl Sides {
    /// Checks that arrays of these shapes can be multiplied.
    pub fn of(left: &Shape, right: &Shape) -> Result<Sides> {
        ensure!(
            left.rank() > 0 && right.rank() > 0,
            Shape,
            "cannot multiply {left} by {right}: use `*` for rank 0"
        );
        let k = Sides::inner(left, right)?;
        let batch = left.slice(0, -2).broadcast(&right.slice(0, -2))?;
        let m = left.iter().copied().nth_back(1);
        let n = right.last().copied().filter(|_| right.rank() > 1);
        let result = batch.iter().copied().chain(m).chain(n).collect::<Shape>().checked()?;
        Ok(Sides { batch, m: m.unwrap_or(1), k, n: n.unwrap_or(1), result })
    }

    /// Checks `k` alone. Neither shape has rank 0.
    pub fn inner(left: &Shape, right: &Shape) -> Result<usize> {
        let (k, rows) = (left[left.rank() - 1], right[right.rank().saturating_sub(2)]);
        ensure!(
            k == rows,
            Shape,
            "cannot multiply {left} by {right}: inner lengths {k} and {rows} must match"
        );
        Ok(k)
    }

    /// The layouts of the factors and of the result, as the kernel wants them: of one rank and batch.
    fn layouts(&self, a: &Layout, b: &Layout, out: &Layout) -> Result<[Layout; 3]> {
        let Sides { m, k, n, .. } = *self;
        let stretch = |layout: &Layout, matrix: [usize; 2]| {
            Ok(layout.broadcast(&self.batch.concat(matrix).checked()?))
        };
        let reshape = |layout: &Layout, shape: &[usize]| {
            layout.reshape(shape).expect("only axes of length 1 are added")
        };
        let b = if b.shape.len() == 1 { &reshape(b, &[k, 1]) } else { b };
        // A batch times one matrix is one tall product.
        let rows = self.batch.product() * m;
        if b.shape.len() == 2
            && let (Some(a), Some(out)) = (a.reshape(&[rows, k]), out.reshape(&[rows, n]))
        {
            return Ok([a, b.clone(), out]);
        }
        let [a, b]: [Result<_>; 2] = [stretch(a, [m, k]), stretch(b, [k, n])];
        Ok([a?, b?, reshape(out, &self.batch.concat([m, n]))])
    }
}

pub(crate) fn matmul(a: &Value, b: &Value) -> Result<Value> {
    let (context, dtype) = (a.context.shared_with(b.context)?, a.dtype);
    if a.shape.rank() == 1 && b.shape.rank() == 1 && context.supports(&Kernel::Dot, dtype) {
        return dot(a, b);
    }
    let (left, right) = (a.stored()?, b.stored()?);
    let sides = Sides::of(&a.shape, &b.shape)?;
    let product = |arrays: [Array<'_>; 2]| run(context, Kernel::MatMul, &[], &arrays, None);
    let outputs = if a.shape.rank() == 2 && b.shape.rank() == 2 {
        product([left.array(), right.array()])
    } else {
        let [a, b, _] =
            sides.layouts(&left.layout, &right.layout, &Layout::row_major(&sides.result))?;
        product([(left.buffer(), &a), (right.buffer(), &b)])
    };
    result(outputs, &sides.result, dtype, context)
}

fn dot(a: &Value, b: &Value) -> Result<Value> {
    if let Some(product) = small::dot(a, b) {
        return Ok(product);
    }
    let (left, right) = (a.stored()?, b.stored()?);
    result(
        run(a.context, Kernel::Dot, &[], &[left.array(), right.array()], None),
        &[],
        a.dtype,
        a.context,
    )
}

/// Overwrites `target` with `alpha` times the product of `a` and `b`, plus `beta` times itself.
pub(super) fn gemm(
    context: Context,
    [alpha, beta]: [Scalar; 2],
    [a, b]: [Array<'_>; 2],
    (out, layout): Target<'_>,
) -> Result<()> {
    let (sides, dtype) = (Sides::of(&a.1.shape[..].into(), &b.1.shape[..].into())?, out.dtype());
    let [left, right, place] = sides.layouts(a.1, b.1, layout)?;
    let done = run(
        context,
        Kernel::Gemm { alpha, beta },
        &[],
        &[(a.0, &left), (b.0, &right)],
        Some((out, &place)),
    );
    done.map(drop).map_err(making(&sides.result, dtype))
}

/// Runs a convolution `kernel`, whose result has this `shape`. Its second operand is made row-major.
pub(crate) fn on_pair(kernel: Kernel<'_>, [a, b]: [&Value; 2], shape: &Shape) -> Result<Value> {
    let context = a.context.shared_with(b.context)?;
    let (signal, taps) = (a.stored()?, b.row_major()?);
    result(
        run(context, kernel, &[], &[signal.array(), taps.array()], None),
        shape,
        a.dtype,
        context,
    )
}
