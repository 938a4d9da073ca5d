//! Noting an operation for later, within the limits on what may be pending.
//!
//! A node's weight starts as the sum of its sources', which counts a shared part once for each use. Only
//! if that looks too heavy is it made more exact: first by a look at the inputs, and then by flattening.

use std::sync::Arc;

use ndweave_core::Program;
use smallvec::SmallVec;

use super::store::prepare;
use super::{policy, together};
use crate::error::Result;
use crate::value::{Expr, Held, Job, Leaf, Node, State, Value, Weight};

type Leaves = SmallVec<[Leaf; 8]>;

/// The value of a new pending `node`, which has this `weight`. If memory runs out, whoever reads its
/// elements is told.
#[inline(always)]
pub(crate) fn record(node: Arc<Node>, weight: Weight) -> Value {
    let header = &node.header;
    if policy::runs_at_once(header.size(), header)
        || policy::may_hoard(weight, header)
        || policy::may_be_too_large(weight, header)
    {
        return settle(&node, weight).unwrap_or_else(|error| Value::failed(header.clone(), error));
    }
    node.into()
}

/// Stores a new `node` of this `weight` if it is small, or else the sources that it cannot keep.
#[inline(never)]
fn settle(node: &Arc<Node>, mut weight: Weight) -> Result<Value> {
    let (value, header) = (Value::from(Arc::clone(node)), &node.header);
    if policy::runs_at_once(header.size(), header) {
        return value.stored().map(Value::from);
    }
    let mut leaves = leaves_of(&value);
    weight = leaves.as_ref().map_or(weight, |leaves| weight.with(leaves));
    if policy::may_hoard(weight, header) {
        for source in pending_sources(node) {
            if !policy::hoards(&source, header, weight) {
                continue;
            }
            // This only frees memory, so it doesn't matter if there is no room.
            let _ = source.eval();
            leaves = leaves_of(&value);
            weight = leaves.as_ref().map_or(weight, |leaves| weight.with(leaves));
        }
    }
    if policy::may_be_too_large(weight, header) {
        let exact = lighten(&value, node)?;
        (weight, leaves) = (exact.0, Some(exact.1));
    }
    if let State::Pending(_, old) = &mut *node.write() {
        *old = weight;
    }
    if let Some(leaves) = leaves {
        node.leaves.get_or_init(|| leaves[..].into());
    }
    Ok(value)
}

/// Stores what it takes for a new `node`'s formula not to be too large, and weighs what is left.
fn lighten(value: &Value, node: &Arc<Node>) -> Result<(Weight, Leaves)> {
    let mut exact = weigh(node)?;
    if (policy::is_too_large(exact.0, &node.header) || policy::is_ripe(exact.0))
        && together::store_all_or_none(&policy::variables(value))
    {
        exact = weigh(node)?;
    }
    let size = |source: &Value| (source.weight().depth, source.weight().operations);
    while policy::is_too_large(exact.0, &node.header)
        && let Some(largest) = pending_sources(node).into_iter().max_by_key(size)
    {
        largest.eval()?;
        exact = weigh(node)?;
    }
    Ok(exact)
}

fn pending_sources(node: &Node) -> SmallVec<[Value; 3]> {
    let State::Pending(expr, _) = &*node.read() else { return SmallVec::new() };
    expr.sources().filter(|source| source.is_pending()).cloned().collect()
}

/// The distinct inputs of `value`, unless a view of a pending value may read one in several ways.
fn leaves_of(value: &Value) -> Option<Leaves> {
    fn add(value: &Value, leaves: &mut Leaves) -> Option<()> {
        let mut insert = |leaf: Leaf| leaves.extend((!leaves.contains(&leaf)).then_some(leaf));
        let node = match &value.0 {
            Held::Whole(storage) => {
                insert(Leaf::new(storage, &value.whole(), storage.buffer.bytes()));
                return Some(());
            }
            Held::Node(node) => node,
        };
        match (&*node.read(), node.leaves.get()) {
            (State::Ready(listed), _) => insert(Leaf::new(
                &listed.stored.storage,
                &listed.stored.layout,
                listed.bytes_kept(value),
            )),
            (_, Some(known)) => known.iter().copied().for_each(insert),
            (State::Pending(expr @ (Expr::Apply(..) | Expr::Cast(_)), _), None) => {
                expr.sources().try_for_each(|source| add(source, leaves))?
            }
            _ => return None,
        }
        Some(())
    }
    let mut leaves = Leaves::new();
    add(value, &mut leaves).map(|()| leaves)
}

/// The exact weight of a new node, and its inputs.
fn weigh(node: &Arc<Node>) -> Result<(Weight, Leaves)> {
    let (mut job, mut operations) = (Job::new(&node.header.shape, node.header.context), 0);
    prepare(&mut job, true, |flattener| {
        if let State::Pending(expr, _) = &*node.read() {
            flattener.formula(&node.header, expr)?;
        }
        // Nothing is run, so nothing counts as computed.
        flattener.visits.clear();
        operations = flattener.operations;
        Ok(())
    })?;
    let inputs = job.inputs.iter().flatten().zip(job.program.inputs());
    let leaves: Leaves = inputs
        .map(|(storage, input)| Leaf::new(storage, &input.layout, storage.buffer.bytes()))
        .collect();
    let has_views = pending_sources(node).iter().any(|source| source.weight().has_views);
    let weight = Weight { operations, depth: depth(&job.program), has_views, ..Weight::default() };
    Ok((weight.with(&leaves), leaves))
}

/// The most operations on a path from an input to the result.
fn depth(program: &Program) -> u8 {
    let mut depths = Vec::<u8>::with_capacity(program.instrs().len());
    for (instr, _) in program.instrs() {
        depths.push(
            instr
                .operands()
                .iter()
                .map(|&operand| depths[operand].saturating_add(1))
                .max()
                .unwrap_or(0),
        );
    }
    depths[program.result()]
}
