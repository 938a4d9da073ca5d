//! Running one operation without a program, where building that would be most of the work.

use std::sync::Arc;

use ndweave_core::{Layout, Op, Scalar, Signature};
use ndweave_cpu::threads::LEAST_PLANNED;
use ndweave_cpu::{Buffer, Operand, TILE};

use super::node::{Expr, Node, State, Term};
use super::record::{Arg, fit};
use super::storage::Storage;
use super::{Stored, Tally};
use crate::vocabulary::Shape;

/// Applies `op` at its call, if the arrays are small.
#[inline]
pub(super) fn apply(op: Op, signature: Signature, args: &[Arg<'_>]) -> Option<Arc<Node>> {
    let node =
        |k: usize| if let Some(Arg::Node(node)) = args.get(k) { Some(&***node) } else { None };
    let first = node(0).or(node(1)).filter(|first| first.size() <= TILE)?;
    let number = |k: usize| match args[k] {
        Arg::Number(number, _) => fit(number, op.operand_dtype(k, signature.operand)).ok(),
        Arg::Node(_) => None,
    };
    let stored = laid_out(run(op, signature, first, node, number)?, first);
    Some(Node::new(
        Shape::from(&first.shape),
        signature.result,
        first.context,
        State::Ready(stored),
    ))
}

/// Computes `node` from its `expr`, if that is one operation with little work.
pub(super) fn evaluate(node: &Node, expr: &Expr) -> Option<Stored> {
    let Expr::Apply(op, dtype, terms) = expr else { return None };
    // A program could write over an operand that nothing else holds.
    let uses = |source| expr.sources().filter(|other| Arc::ptr_eq(other, source)).count();
    if node.size().saturating_mul(1 + op.cost() as usize) >= LEAST_PLANNED
        || expr.sources().any(|source| Arc::strong_count(source) == uses(source))
    {
        return None;
    }
    let source =
        |k: usize| if let Some(Term::Node(node)) = terms.get(k) { Some(&**node) } else { None };
    let number = |k: usize| if let Term::Const(scalar) = terms[k] { Some(scalar) } else { None };
    run(*op, Signature { operand: *dtype, result: node.dtype }, node, source, number)
        .map(|storage| laid_out(storage, node))
}

/// Calls `op`'s loop once, if its arrays are stored on the CPU, contiguous and shaped `like` that node.
/// Operand `k` is `node(k)`, or else `number(k)`.
///
/// At this size moving a struct costs as much as the arithmetic, so each is built where it stays.
#[inline(always)]
fn run<'a>(
    op: Op,
    signature: Signature,
    like: &Node,
    node: impl Fn(usize) -> Option<&'a Node>,
    number: impl Fn(usize) -> Option<Scalar>,
) -> Option<Arc<Storage>> {
    if !like.context.is_cpu() {
        return None;
    }
    // Only tried, because these locks are in no particular order.
    let lock = |k: usize| node(k)?.state.try_read().ok();
    let states = [lock(0), lock(1), lock(2)];
    let mut scalars = [None; 3];
    let mut operands = [None; 3];
    for (k, (scalar, operand)) in scalars.iter_mut().zip(&mut operands).enumerate().take(op.arity())
    {
        *operand = Some(match (node(k), states[k].as_deref()) {
            (Some(node), Some(State::Ready(stored)))
                if node.shape.iter().eq(&like.shape)
                    && node.context.is_cpu()
                    && stored.layout.is_row_major() =>
            {
                Operand::Run(stored.buffer().host(), stored.layout.offset)
            }
            (Some(_), _) => return None,
            (None, _) => Operand::Scalar(scalar.insert(number(k)?)),
        });
    }

    let size = like.size();
    let call = ndweave_cpu::Call::new(op, signature, size, &operands)?;
    let mut storage = Storage::new(Buffer::blank(signature.result, size).ok()?.into());
    call.run(Arc::get_mut(&mut storage)?.buffer.host_mut());
    let bytes_allocated = size * signature.result.itemsize();
    Tally { operations: size, bytes_allocated, ..Tally::KERNEL }.count();
    Some(storage)
}

#[inline(always)]
fn laid_out(storage: Arc<Storage>, like: &Node) -> Stored {
    super::events::note(&storage, || Some(Layout::row_major(&like.shape)));
    Stored { storage, layout: Layout::row_major(&like.shape) }
}
