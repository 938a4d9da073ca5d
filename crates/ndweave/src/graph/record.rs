//! Checking an operation, then noting it for later or, if it is small, doing it now.

use std::sync::Arc;

use ndweave_core::dtype::{promote, promote_weak};
use ndweave_core::{DType, Kind, Number, Op, Scalar, Signature, View};
use ndweave_cpu::TILE;
use smallvec::SmallVec;

use super::flatten::Flat;
use super::node::{Expr, Node, State, Term, Weight};
use super::survey::Survey;
use super::{Stored, direct, together};
use crate::error::{Result, ensure, failure};
use crate::vocabulary::{Context, Shape};

/// The largest expression that is left pending. This also bounds every recursion over the graph.
const MAX_OPERATIONS: usize = 64;
const MAX_INPUTS: usize = 16;
/// Keeping fewer bytes than this alive is not worth a look at who else holds them.
const NEGLIGIBLE_BYTES: usize = 256 << 10;

/// An operand as the user gave it.
#[derive(Clone, Copy)]
pub(crate) enum Arg<'a> {
    Node(&'a Arc<Node>),
    /// A Rust number, and the dtype of its type.
    Number(Number, DType),
}

/// The dtype in which `args` meet. Numbers are weak beside arrays.
#[inline]
pub(crate) fn common_dtype(args: &[Arg<'_>]) -> DType {
    let arrays = args
        .iter()
        .filter_map(|arg| if let Arg::Node(node) = arg { Some(node.dtype) } else { None });
    let numbers = args
        .iter()
        .filter_map(|arg| if let Arg::Number(_, dtype) = arg { Some(*dtype) } else { None });
    match arrays.reduce(promote) {
        Some(dtype) => numbers.fold(dtype, |dtype, number| promote_weak(dtype, Kind::of(number))),
        None => numbers.fold(DType::Bool, promote),
    }
}

/// The context that the arrays among `args` share, or the current one if there are only numbers.
#[inline]
pub(crate) fn common_context(args: &[Arg<'_>]) -> Result<Context> {
    let mut contexts = args
        .iter()
        .filter_map(|arg| if let Arg::Node(node) = arg { Some(node.context) } else { None });
    let first = contexts.next().unwrap_or_else(Context::current);
    contexts.try_fold(first, Context::shared_with)
}

/// Converts a number that the user gave, unless that loses more than rounding or a fraction.
#[inline]
pub(crate) fn fit(number: Number, dtype: DType) -> Result<Scalar> {
    let scalar = Scalar::new(number, dtype);
    let fits = match (number, Kind::of(dtype)) {
        (Number::Complex(z), kind) if kind != Kind::Complex && kind != Kind::Bool => {
            z.im == 0.0 && fit(Number::Float(z.re), dtype).is_ok()
        }
        (Number::Int(_), kind) if kind.is_integer() => scalar.number() == number,
        (Number::Float(x), kind) if kind.is_integer() => {
            x.is_finite() && scalar.number() == Number::Int(x as i128)
        }
        _ => true,
    };
    ensure!(fits, Value, "the number {number} does not fit {dtype}");
    Ok(scalar)
}

/// Applies an element-wise operation.
pub(crate) fn apply(op: Op, args: &[Arg<'_>]) -> Result<Arc<Node>> {
    let common = common_dtype(&args[op.conditions()..]);
    let signature =
        op.signature(common).ok_or_else(|| failure!(DType, "not defined for {common}"))?;
    direct::apply(op, signature, args).map_or_else(|| defer(op, signature, args), Ok)
}

#[inline(never)]
fn defer(op: Op, signature: Signature, args: &[Arg<'_>]) -> Result<Arc<Node>> {
    let (mut shape, mut terms) = (Shape::default(), SmallVec::new());
    for (k, arg) in args.iter().enumerate() {
        let dtype = op.operand_dtype(k, signature.operand);
        terms.push(match *arg {
            Arg::Number(number, _) => Term::Const(fit(number, dtype)?),
            Arg::Node(node) => {
                if node.shape != shape {
                    shape = shape.broadcast(&node.shape)?;
                }
                Term::Node(Arc::clone(node))
            }
        });
    }
    let expr = Expr::Apply(op, signature.operand, terms);
    Ok(record(shape, signature.result, common_context(args)?, expr))
}

/// Converts to another dtype.
pub(crate) fn cast(node: &Arc<Node>, dtype: DType) -> Arc<Node> {
    if node.dtype == dtype {
        return Arc::clone(node);
    }
    record(node.shape.clone(), dtype, node.context, Expr::Cast(Arc::clone(node)))
}

/// Selects part of a node, without computing or copying anything.
pub(crate) fn view(node: &Arc<Node>, view: View) -> Arc<Node> {
    let shape = Shape(view.shape());
    let state = match node.snapshot() {
        State::Ready(stored) => {
            return Node::sharing(Stored { layout: stored.layout.view(&view), ..stored });
        }
        State::Pending(Expr::View(source, inner), _) => {
            return self::view(&source, inner.then(&view));
        }
        State::Pending(_, weight) => {
            State::Pending(Expr::View(Arc::clone(node), Arc::new(view)), weight)
        }
        failed @ State::Failed(_) => failed,
    };
    Node::new(shape, node.dtype, node.context, state)
}

/// Makes a node for `expr`. If memory runs out, whoever reads its values is told.
fn record(shape: Shape, dtype: DType, context: Context, expr: Expr) -> Arc<Node> {
    let weight = weigh(&expr);
    let node = Node::new(shape, dtype, context, State::Pending(expr, weight));
    match settle(&node, weight) {
        Ok(()) => node,
        Err(error) => Node::failed(node.shape.clone(), dtype, context, error),
    }
}

impl Node {
    /// Whether an operation with this result runs at its call. On a GPU, starting a kernel takes
    /// longer than recording many operations, however small they are.
    pub fn is_computed_at_once(&self) -> bool {
        self.size() <= if self.context.is_cpu() { TILE } else { 0 }
    }
}

/// Evaluates a new `node` of this `weight` if it is small, or else the sources that it cannot keep.
fn settle(node: &Arc<Node>, weight: Weight) -> Result<()> {
    if node.is_computed_at_once() {
        return node.eval();
    }
    if weight.bytes > NEGLIGIBLE_BYTES {
        for source in &pending_sources(node) {
            let allowed = (2 * node.bytes().max(source.bytes())).max(NEGLIGIBLE_BYTES);
            if source.weight().bytes > allowed && bytes_held_only_by(source) > allowed {
                // This only frees memory, so it doesn't matter if there is no room.
                let _ = source.eval();
            }
        }
    }
    if is_too_large(weight) && is_too_large(reweigh(node)?) {
        together::store_variables(node);
        let operations = |source: &Arc<Node>| source.weight().operations;
        while is_too_large(reweigh(node)?)
            && let Some(largest) = pending_sources(node).into_iter().max_by_key(operations)
        {
            largest.eval()?;
        }
    }
    Ok(())
}

fn pending_sources(node: &Node) -> SmallVec<[Arc<Node>; 3]> {
    let State::Pending(expr, _) = &*node.read() else { return SmallVec::new() };
    expr.sources().filter(|source| source.is_pending()).cloned().collect()
}

fn is_too_large(weight: Weight) -> bool {
    weight.operations > MAX_OPERATIONS || weight.inputs > MAX_INPUTS
}

fn weigh(expr: &Expr) -> Weight {
    expr.sources().map(|source| source.weight()).fold(
        Weight { operations: 1, ..Weight::default() },
        |a, b| Weight {
            operations: a.operations + b.operations,
            inputs: a.inputs + b.inputs,
            bytes: a.bytes.saturating_add(b.bytes),
        },
    )
}

/// Replaces a new node's bounds by exact figures, which count shared parts once.
fn reweigh(node: &Arc<Node>) -> Result<Weight> {
    let survey = Survey::new(node, node.snapshot());
    let flat = Flat::new(&survey, &node.shape)?;
    let computes = |&number: &usize| survey.entries[number].state.computes();
    let exact = Weight {
        operations: (0..survey.entries.len())
            .filter(computes)
            .map(|number| flat.visits_to(number))
            .sum(),
        inputs: flat.job.inputs.len(),
        bytes: flat.job.inputs.iter().flatten().map(|storage| storage.buffer.bytes()).sum(),
    };
    if let State::Pending(_, weight) = &mut *node.write() {
        *weight = exact;
    }
    Ok(exact)
}

fn bytes_held_only_by(node: &Arc<Node>) -> usize {
    Survey::new(node, node.snapshot())
        .exclusive_storage()
        .map(|storage| storage.buffer.bytes())
        .sum()
}
