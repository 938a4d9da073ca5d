//! The derivative of each primitive.
//!
//! Rules are written with array operations, so they fuse, run on any device, and can be differentiated in turn.
//! For a complex `z = x + iy`, the cotangent of a real loss `L` is `∂L/∂x + i ∂L/∂y`, so a pullback is the
//! conjugate transpose of the derivative.

mod elementwise;
mod lanes;
mod products;
mod write;

use ndweave_core::kernel::Combine;
use ndweave_core::{DType, Number, Reduction};
use ndweave_engine::{Primitive, Write, call};

use crate::array::trace::{Call, Rule, record};
use crate::array::{Arg, NdArray, OwnedArg, zeros};
use crate::error::{Result, failure};

const ZERO: Arg<'static> = Arg::Number(Number::Bool(false), DType::Bool);

impl NdArray {
    /// As [`NdArray::call`], for inputs that may be traced.
    #[cold]
    #[inline(never)]
    pub(crate) fn call_traced(primitive: Primitive<'_>, inputs: &[Arg<'_>]) -> Result<NdArray> {
        let mut results = call(primitive.clone(), inputs).map(|[value]| [NdArray::plain(value)])?;
        record(inputs, &mut results, &|call| rule(&primitive, call))?;
        let [result] = results;
        Ok(result)
    }
}

fn rule(primitive: &Primitive<'_>, call: &Call<'_>) -> Result<Rule> {
    use Primitive::*;
    use Reduction::{Mean, Sum};

    Ok(match *primitive {
        Map(op) => elementwise::of_op(op, call)?,
        Random { stream, distribution, .. } => elementwise::of_draw(stream, distribution, call)?,

        MatMul | Convolve { .. } | Conv2d { .. } if call.is_forward => bilinear(primitive, call)?,
        MatMul => products::matmul(call)?,
        Convolve { wanted, .. } => products::convolve(wanted, call)?,
        Conv2d { slides, .. } => products::conv2d(slides, call)?,

        Reduce { reduction: Sum | Mean, .. }
        | Scan { reduction: Sum, .. }
        | Fft { .. }
        | Cast(_)
        | Compact
        | Fill(_)
        | View(_)
        | Transfer(_)
        | Concat { .. }
        | Pad { .. }
        | Gather(_)
        | Compress
            if call.is_forward =>
        {
            linear(primitive, call)?
        }
        Reduce { reduction, axes, .. } => lanes::reduce(reduction, axes, call)?,
        Scan { reduction, axis, .. } => lanes::scan(reduction, axis, call)?,
        Fft { axis, transform, scale, .. } => lanes::fft(axis, transform, scale, call),
        Cast(_) | Compact | Fill(_) => Rule::of_one(Ok),
        View(window) => {
            let window = window.clone();
            Rule::pullback(move |flow| {
                let terms = flow.terms();
                flow.sum(0).map_or(Ok(()), |sum| sum.add_through(&window, *terms))
            })
        }
        Transfer(_) => {
            let home = call.input(0).context();
            Rule::of_one(move |g| g.to(home))
        }
        Concat { axis, .. } => concat(axis, call),
        Pad { before, .. } => pad(before, call),
        Gather(selection) => {
            let (selection, indices) = (selection.clone(), kept(&call.inputs[1..])?);
            Rule::pullback(move |flow| {
                let add =
                    Write::Scatter(&selection, Combine::Add, OwnedArg::Array(flow.cotangent()?));
                let indices: Vec<_> = indices.iter().map(NdArray::arg).collect();
                flow.sum(0).map_or(Ok(()), |sum| sum.in_place()?.write(None, add, &indices, None))
            })
        }
        Compress => {
            let mask = call.input(1).kept()?;
            Rule::of_one(move |g| {
                let mut spread = zeros(mask.size(), &g)?;
                spread.set_filtered(mask.ravel(), g)?;
                spread.reshape_to(mask.shape())
            })
        }

        // Their callers compose them from others, or have rules of their own, when an input is traced.
        Sort(_)
        | Select { .. }
        | SparseTimesDense { .. }
        | SparseTimesSparse { .. }
        | Custom { .. } => return Err(underived()),
        #[cfg(feature = "linalg")]
        Factor(_) => return Err(underived()),
        Empty(_) | Iota { .. } | NonZero | ArgSort { .. } | Search(_) | SortEntries { .. } => {
            Rule::Constant
        }
    })
}

fn underived() -> crate::error::Error {
    failure!(Gradient, "the operation has no derivative")
}

/// The arrays among `args`, to be held until the backward pass.
fn kept(args: &[Arg<'_>]) -> Result<Vec<NdArray>> {
    args.iter()
        .filter_map(|arg| if let Arg::Array(array) = arg { Some(array.kept()) } else { None })
        .collect()
}

/// A linear primitive does to tangents what it does to values.
fn linear(primitive: &Primitive<'_>, call: &Call<'_>) -> Result<Rule> {
    let has_indices = matches!(primitive, Primitive::Gather(_) | Primitive::Compress);
    let operand = |(k, &input): (usize, &Arg<'_>)| match (call.tangent(k), input) {
        (Some(tangent), _) => Ok(tangent.arg().into()),
        (None, _) if has_indices => Ok(input.into()),
        (None, Arg::Array(array)) => zeros([], array)?.broadcast_like(array).map(OwnedArg::Array),
        (None, Arg::Number(..)) => Ok(ZERO.into()),
    };
    let operands: Vec<OwnedArg> =
        call.inputs.iter().enumerate().map(operand).collect::<Result<_>>()?;
    NdArray::call(primitive.clone(), &Vec::from_iter(operands.iter().map(OwnedArg::arg)))
        .map(Rule::Tangent)
}

/// The product rule.
fn bilinear(primitive: &Primitive<'_>, call: &Call<'_>) -> Result<Rule> {
    let product = |a: &NdArray, b: &NdArray| NdArray::call(primitive.clone(), &[a.arg(), b.arg()]);
    // A convolution wants its operands row-major, which a tangent need not be.
    let dense = |tangent: &NdArray| match primitive {
        Primitive::Convolve { .. } => tangent.row_major(),
        _ => Ok(tangent.clone()),
    };
    let left = call.tangent(0).map(|tangent| product(&dense(tangent)?, call.input(1)));
    let right = call.tangent(1).map(|tangent| product(call.input(0), tangent));
    let sum = left.into_iter().chain(right).reduce(|a, b| a?.try_add(b?));
    sum.map_or(Ok(Rule::Constant), |sum| sum.map(Rule::Tangent))
}

fn concat(axis: usize, call: &Call<'_>) -> Rule {
    let result = &call.results[0];
    let across = result.size() / result.shape()[axis].max(1);
    let lengths: Vec<_> =
        (0..call.inputs.len()).map(|k| call.input(k).size() / across.max(1)).collect();
    Rule::pullback(move |flow| {
        let (g, mut start) = (flow.cotangent()?, 0);
        for (k, &len) in lengths.iter().enumerate() {
            if let Some(like) = flow.like(k).filter(|like| like.size() > 0) {
                flow.give(k, || g.range(axis, start, len).reshape_to(&like.shape))?;
            }
            start += len;
        }
        Ok(())
    })
}

fn pad(before: &[usize], call: &Call<'_>) -> Rule {
    let inner = call.results[0].window().piece(before, call.input(0).shape());
    Rule::pullback(move |flow| {
        let mut g = flow.cotangent()?;
        flow.give(0, || Ok(g.view(&inner)))?;
        flow.give(1, || g.write(Some(&inner), Write::Assign(ZERO.into()), &[], None).map(|()| g))
    })
}
