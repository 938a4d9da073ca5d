//! Matrix products and convolutions.

use ndweave_core::{Layout, Scalar};

use super::kernel::result;
use crate::backend::{Array, Kernel, Target, making};
use crate::context::Context;
use crate::error::Result;
use crate::schedule::{defer, grouping, small};
use crate::shape::Shape;
use crate::sides::Sides;
use crate::value::{Deferred, Expr, Header, State, Value, run};

pub(crate) fn matmul(a: &Value, b: &Value) -> Result<Value> {
    let (context, dtype) = (a.context.shared_with(b.context)?, a.dtype);
    if a.shape.rank() == 1 && b.shape.rank() == 1 && context.supports(&Kernel::Dot, dtype) {
        return dot(a, b);
    }
    let sides = Sides::of(&a.shape, &b.shape)?;
    if grouping::defers_product(&sides, a, b) {
        // A view is read where its elements are, as it would be by a product that ran now.
        let is_view =
            a.node().is_some_and(|node| matches!(*node.read(), State::Pending(Expr::View(..), _)));
        [b].into_iter().chain(is_view.then_some(a)).try_for_each(Value::eval)?;
        let header = Header { shape: sides.result, dtype, context };
        return defer(header, Deferred::MatMul([a, b].map(held_still)));
    }
    let (left, right) = (a.stored()?, b.stored()?);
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

/// A factor whose layout, on which the product's last bits depend, can no longer change.
fn held_still(factor: &Value) -> Value {
    factor.ready().map_or_else(|| factor.clone(), Value::from)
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
