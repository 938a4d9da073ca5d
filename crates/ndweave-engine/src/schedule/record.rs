//! Noting an operation for later, within the limits on what may be pending.
//!
//! A node's weight starts as the sum of its sources', which counts a shared part once for each use. Only
//! if that looks too heavy is it made more exact: first by a look at the inputs, and then by flattening.

use std::sync::Arc;

use ndweave_core::Program;
use smallvec::SmallVec;

use super::store::prepare;
use super::{grouping, outstanding, policy, together};
use crate::error::Result;
use crate::value::register::Ticket;
use crate::value::{Deferred, Expr, Header, Held, Job, Leaf, Node, State, Value, Watch, Weight};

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

/// The value of a `kernel` that [`grouping`] has chosen to defer. It runs now after all if too much is pending
/// under it.
pub(crate) fn defer(header: Header, kernel: Deferred<Value>) -> Result<Value> {
    let assembles = matches!(kernel, Deferred::Assemble(_));
    if assembles {
        kernel
            .sources()
            .filter_map(grouping::stored_before_assembly)
            .try_for_each(|source| source.eval())?;
    }
    let weight = Weight::of_kernel(kernel.sources().map(Value::weight), assembles);
    let state = State::Pending(Expr::Kernel(Box::new(kernel), Ticket::new()), weight);
    let value = Value::from(Node::new(header, state, Watch::default()));
    if grouping::is_too_deep(weight) || !outstanding::add(&value) {
        value.eval()?;
    }
    Ok(value)
}

/// Stores a new `node` of this `weight` if it is small, or else the sources that it cannot keep.
#[inline(never)]
fn settle(node: &Arc<Node>, mut weight: Weight) -> Result<Value> {
    let (value, header) = (Value::from(Arc::clone(node)), &node.header);
    if policy::runs_at_once(header.size(), header) && weight.kernels == 0 {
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
                insert(Leaf::new(value, &value.whole(), storage.buffer.bytes()));
                return Some(());
            }
            Held::Node(node) => node,
        };
        match (&*node.read(), node.leaves.get()) {
            (State::Ready(listed), _) => insert(Leaf::new(
                &listed.stored.storage.header,
                &listed.stored.layout,
                listed.bytes_kept(value),
            )),
            (State::Pending(Expr::Kernel(..), weight), _) => {
                insert(Leaf::new(value, &value.whole(), weight.bytes))
            }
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
    let (mut job, mut operations, mut stages) =
        (Job::new(&node.header.shape, node.header.context), 0, Vec::new());
    prepare(&mut job, true, |flattener| {
        if let State::Pending(expr, _) = &*node.read() {
            flattener.formula(&node.header, expr)?;
        }
        // Nothing is run, so nothing counts as computed, and nothing needs to be stored first.
        flattener.visits.clear();
        stages = std::mem::take(&mut flattener.stages);
        operations = u16::try_from(flattener.operations).unwrap_or(u16::MAX);
        Ok(())
    })?;
    let stored = job.inputs.iter().zip(job.program.inputs()).filter_map(|(storage, input)| {
        storage
            .as_ref()
            .map(|storage| Leaf::new(&storage.header, &input.layout, storage.buffer.bytes()))
    });
    let mut leaves: Leaves = stored.collect();
    let has_views = pending_sources(node).iter().any(|source| source.weight().has_views);
    let own = depth(&job.program);
    let mut weight = Weight { operations, depth: own, has_views, ..Weight::default() };
    for (input, kernel) in stages {
        let under = kernel.weight();
        leaves.push(Leaf::new(&kernel.header, job.layout_of(input), under.bytes));
        weight.depth = weight.depth.max(own.saturating_add(under.depth));
        weight.kernels = weight.kernels.max(under.kernels);
        weight.has_pieces |= under.has_pieces;
    }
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
