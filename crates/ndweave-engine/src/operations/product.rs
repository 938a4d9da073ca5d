//! Matrix products and convolutions.

use ndweave_core::{Layout, Scalar};
use smallvec::SmallVec;

use super::kernel::result;
use crate::backend::{Array, Kernel, Target, making};
use crate::context::Context;
use crate::error::Result;
use crate::schedule::narrow::{self, Factor};
use crate::schedule::{defer, grouping, small};
use crate::shape::Shape;
use crate::sides::Sides;
use crate::value::{Deferred, Expr, Header, State, Stored, Value, run};

pub(crate) fn matmul(a: &Value, b: &Value) -> Result<Value> {
    let (context, dtype) = (a.context.shared_with(b.context)?, a.dtype);
    let narrow = [narrow::factor(a)?, narrow::factor(b)?];
    let is_dot = a.shape.rank() == 1 && b.shape.rank() == 1;
    if is_dot && narrow.iter().all(Option::is_none) && context.supports(&Kernel::Dot, dtype) {
        return dot(a, b);
    }
    let sides = Sides::of(&a.shape, &b.shape)?;
    // A group converts its left factor a block at a time.
    if narrow[1].is_none() && grouping::defers_product(&sides, a, b) {
        // A view is read where its elements are, as it would be by a product that ran now.
        let is_view =
            a.node().is_some_and(|node| matches!(*node.read(), State::Pending(Expr::View(..), _)));
        [b].into_iter().chain(is_view.then_some(a)).try_for_each(Value::eval)?;
        let header = Header { shape: sides.result, dtype, context };
        return defer(header, Deferred::MatMul([a, b].map(held_still)));
    }
    if narrow.iter().any(Option::is_some)
        && let Some(product) = of_narrow(&sides, [a, b], narrow)?
    {
        return Ok(product);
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

/// The product of two `values`, of which some are `narrow`, unless their scales cannot take the kernel's shapes.
fn of_narrow(
    sides: &Sides,
    values: [&Value; 2],
    narrow: [Option<Factor>; 2],
) -> Result<Option<Value>> {
    let factor = |narrow: Option<Factor>, value: &Value| {
        narrow.map_or_else(|| value.stored().map(|elements| Factor { elements, scales: None }), Ok)
    };
    let ([a, b], out) = (narrow, Layout::row_major(&sides.result));
    let factors = [factor(a, values[0])?, factor(b, values[1])?];
    let elements = factors.each_ref().map(|factor| &factor.elements);
    let scales =
        factors.each_ref().map(|factor| factor.scales.as_ref().unwrap_or(&factor.elements));
    let layouts = |[a, b]: [&Stored; 2]| sides.layouts(&a.layout, &b.layout, &out);
    let (places, mut scale_places) = (layouts(elements)?, layouts(scales)?);

    let mut arrays =
        SmallVec::<[_; 4]>::from_iter([0, 1].map(|k| (elements[k].buffer(), &places[k])));
    for (k, place) in
        scale_places.iter_mut().enumerate().take(2).filter(|(k, _)| factors[*k].scales.is_some())
    {
        place
            .strides
            .iter_mut()
            .zip(&place.shape)
            .filter(|(_, len)| **len == 1)
            .for_each(|(step, _)| *step = 0);
        if place.shape != places[k].shape
            || !matches!(place.strides[..], [.., 0, 0 | 1] | [.., 1, 0])
        {
            return Ok(None);
        }
        arrays.push((scales[k].buffer(), place));
    }
    let kernel = Kernel::NarrowMatMul {
        is_scaled: factors.each_ref().map(|factor| factor.scales.is_some()),
    };
    let (dtype, context) = (values[0].dtype, values[0].context);
    result(run(context, kernel, &[], &arrays, None), &sides.result, dtype, context).map(Some)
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
