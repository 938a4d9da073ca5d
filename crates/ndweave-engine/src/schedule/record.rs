//! Noting an operation for later, within the limits on what may be pending.

use std::sync::Arc;

use smallvec::SmallVec;

use super::store::prepare;
use super::{policy, together};
use crate::error::Result;
use crate::value::{Job, Node, State, Value, Weight};

/// The value of a new pending `node`, which has this `weight`. If memory runs out, whoever reads its
/// elements is told.
#[inline(always)]
pub(crate) fn record(node: Arc<Node>, weight: Weight) -> Value {
    let header = &node.header;
    if policy::runs_at_once(header.size(), header)
        || policy::may_hoard(weight, header)
        || policy::is_too_large(weight)
    {
        return settle(&node, weight).unwrap_or_else(|error| Value::failed(header.clone(), error));
    }
    node.into()
}

/// Stores a new `node` of this `weight` if it is small, or else the sources that it cannot keep.
#[inline(never)]
fn settle(node: &Arc<Node>, weight: Weight) -> Result<Value> {
    let value = Value::from(Arc::clone(node));
    if policy::runs_at_once(node.header.size(), &node.header) {
        return value.stored().map(Value::from);
    }
    if policy::may_hoard(weight, &node.header) {
        for source in
            pending_sources(node).iter().filter(|source| policy::hoards(source, &node.header))
        {
            // This only frees memory, so it doesn't matter if there is no room.
            let _ = source.eval();
        }
    }
    if policy::is_too_large(weight) && policy::is_too_large(reweigh(node)?) {
        together::store_all_or_none(&policy::variables(&value));
        let operations = |source: &Value| source.weight().operations;
        while policy::is_too_large(reweigh(node)?)
            && let Some(largest) = pending_sources(node).into_iter().max_by_key(operations)
        {
            largest.eval()?;
        }
    }
    Ok(value)
}

fn pending_sources(node: &Node) -> SmallVec<[Value; 3]> {
    let State::Pending(expr, _) = &*node.read() else { return SmallVec::new() };
    expr.sources().filter(|source| source.is_pending()).cloned().collect()
}

/// Replaces a new node's bounds by exact figures, which count shared parts once.
fn reweigh(node: &Arc<Node>) -> Result<Weight> {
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
    let bytes = job.inputs.iter().flatten().map(|storage| storage.buffer.bytes()).sum();
    let exact = Weight { operations, inputs: job.inputs.len() as u32, bytes };
    if let State::Pending(_, weight) = &mut *node.write() {
        *weight = exact;
    }
    Ok(exact)
}
