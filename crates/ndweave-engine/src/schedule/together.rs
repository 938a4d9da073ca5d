//! Storing several values in one pass, which does their common work and reads their inputs once.

use std::sync::Arc;

use ndweave_core::{Layout, Value as Register};

use super::flatten::{Flattener, Obstacle};
use super::graph::Graph;
use super::policy::{self, MAX_RESULTS};
use super::store::prepare;
use crate::backend::Kernel;
use crate::error::Result;
use crate::value::{Job, Node, State, Stored, Value, run};

/// Computes and stores each value. Neighbours that have work or large inputs in common share a pass.
pub fn eval_all(mut values: &[Value]) -> Result<()> {
    while let [first, ..] = values {
        let stored = store_together(values).unwrap_or(0);
        first.eval()?;
        values = &values[stored.max(1)..];
    }
    Ok(())
}

/// Stores the first few `values` in one pass, unless there are too many for one. Says whether it did.
pub(super) fn store_all_or_none(values: &[Value]) -> bool {
    values.len() <= MAX_RESULTS && store_together(values).is_some()
}

/// Stores two or more of the first `values` in one pass, if that is worth it, and says how many.
fn store_together(values: &[Value]) -> Option<usize> {
    let [first, _, ..] = values else { return None };
    let joins = |value: &Value| {
        let node = value.node().filter(|node| node.read().computes())?;
        (value.shape == first.shape && value.context == first.context && value.size() > 0)
            .then(|| Arc::clone(node))
    };
    let most = values.iter().take(MAX_RESULTS).map_while(joins).count();
    // A long list of unrelated arrays must not pay for planning every group of them.
    if most < 2 || !Graph::of(&values[..1]).overlaps(&Graph::of(&values[1..2])) {
        return None;
    }
    let (values, layout) =
        (2..=most).rev().find_map(|len| Some((&values[..len], common_layout(&values[..len])?)))?;
    let (job, results) = fuse_all(values).ok()?;

    // These are dropped after the guards, as they may be the last to hold a buffer.
    let mut old = Vec::new();
    // Only tried, because these locks are in no particular order.
    let lock =
        |node| Arc::<Node>::as_ref(node).state.try_write().ok().filter(|state| state.computes());
    let mut states: Vec<_> =
        values.iter().map(|value| lock(value.node()?)).collect::<Option<_>>()?;
    let outputs = run(
        job.context,
        Kernel::Evaluate { results: &results, layout: &layout },
        &[&job],
        &[],
        None,
    )
    .ok()?;
    for (state, output) in states.iter_mut().zip(outputs) {
        let stored = Stored::new(output.buffer, layout.clone(), job.context);
        old.push(std::mem::replace(&mut **state, State::from(stored)));
    }
    Some(values.len())
}

/// The job that gives `values`, which have one shape and context, and its register for each.
pub(crate) fn fuse_all(values: &[Value]) -> Result<(Job, Vec<Register>)> {
    let (mut job, mut results) = (Job::new(&values[0].shape, values[0].context), Vec::new());
    prepare(&mut job, true, |flattener| flatten(flattener, values).map(|all| results = all))?;
    Ok((job, results))
}

/// Adds `values` to the job, all of which it is to store, and gives their registers.
fn flatten(flattener: &mut Flattener<'_>, values: &[Value]) -> Result<Vec<Register>, Obstacle> {
    let register = |value| flattener.root(value).map(|()| flattener.job.program.result());
    let results = values.iter().map(register).collect();
    let is_result = |node: &Arc<Node>| {
        values.iter().filter_map(Value::node).any(|other| Arc::ptr_eq(node, other))
    };
    flattener.visits.retain(|visit| !is_result(&visit.node));
    results
}

/// The layout that suits each of `values`, if there is one and a single pass is worth it.
fn common_layout(values: &[Value]) -> Option<Layout> {
    let has_spare_buffer = Graph::of(values).exclusive_bytes() > 0;
    let mut job = Job::new(&values[0].shape, values[0].context);
    let results = flatten(&mut Flattener::new(&mut job), values).ok()?;
    let parts: Vec<_> = results.iter().map(|&result| job.program.part(result).0).collect();
    let layout = parts[0].natural_layout();
    let suits_all = parts.iter().all(|part| part.natural_layout() == layout);
    (suits_all && policy::shares_a_pass(&job, &parts, has_spare_buffer)).then_some(layout)
}
