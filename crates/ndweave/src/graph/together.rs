//! Storing several values in one pass, which does their common work and reads their inputs once.

use std::sync::Arc;

use ndweave_core::Layout;

use super::eval::{COSTLY, prepare};
use super::flatten::Flat;
use super::node::{Node, State};
use super::survey::Survey;
use crate::error::Result;

/// Below this many elements, the inputs of one pass are still in cache for the next.
const MIN_SIZE: usize = 1 << 16;
/// More results than this would crowd their inputs out of the cache.
const MAX_RESULTS: usize = 6;

/// Evaluates each node.
pub(crate) fn eval_all(mut nodes: &[Arc<Node>]) -> Result<()> {
    while let [first, ..] = nodes {
        let stored = store_together(nodes).unwrap_or(0);
        first.eval()?;
        nodes = &nodes[stored.max(1)..];
    }
    Ok(())
}

/// Stores, in one pass, the values under `root` that something else holds and that took some work.
///
/// In a loop that updates several arrays from each other, those are its variables. Storing just one
/// would leave the others to repeat every step that led to it.
pub(super) fn store_variables(root: &Arc<Node>) {
    /// A value this few operations away from stored ones is left pending.
    const FEW: usize = 8;

    let survey = Survey::new(root, root.snapshot());
    let (is_held, mut variables) = (survey.held_elsewhere(), Vec::new());
    // The length of the longest path from each entry down to what is, or will be, stored.
    let mut depths = vec![0; is_held.len()];
    for (number, entry) in
        survey.entries.iter().enumerate().filter(|(_, entry)| !Arc::ptr_eq(&entry.node, root))
    {
        let depth = survey.sources(number).map(|source| depths[source] + 1).max().unwrap_or(0);
        if is_held[number]
            && depth >= FEW
            && entry.state.computes()
            && entry.node.shape == root.shape
        {
            variables.push(Arc::clone(&entry.node));
        } else {
            depths[number] = depth;
        }
    }
    drop(survey);
    if variables.len() <= MAX_RESULTS {
        store_together(&variables);
    }
}

fn survey(nodes: &[Arc<Node>]) -> Survey {
    Survey::of_all(nodes.iter().map(|node| (node, node.snapshot())))
}

/// Whether the two read any of the same buffers, as they must to have anything in common.
fn are_related(a: &Arc<Node>, b: &Arc<Node>) -> bool {
    let [a, b] = [a, b].map(|node| Survey::new(node, node.snapshot()));
    a.storage().any(|mine| b.storage().any(|theirs| Arc::ptr_eq(mine, theirs)))
}

/// The layout that suits each of `nodes`, if there is one and a single pass is worth it.
fn common_layout(nodes: &[Arc<Node>]) -> Option<Layout> {
    let survey = survey(nodes);
    // Alone, a value may take over a spare buffer.
    let has_spare = survey.exclusive_storage().next().is_some();
    let Flat { job, results, .. } = Flat::new(&survey, &nodes[0].shape).ok()?;
    let parts: Vec<_> = results.iter().map(|&result| job.program.part(result).0).collect();
    let repeats = parts.iter().map(|part| part.cost()).sum::<u32>() >= job.program.cost() + COSTLY;
    let rereads = parts.iter().map(|part| part.inputs().len()).sum::<usize>() > job.inputs.len();
    let layout = parts[0].natural_layout();
    let is_worth_it = repeats || (rereads && !has_spare && layout.size() >= MIN_SIZE);
    (is_worth_it && parts.iter().all(|part| part.natural_layout() == layout)).then_some(layout)
}

/// Stores two or more of the first `nodes` in one pass, if that is worth it, and says how many.
fn store_together(nodes: &[Arc<Node>]) -> Option<usize> {
    let [first, second, ..] = nodes else { return None };
    let joins = |node: &&Arc<Node>| {
        node.shape == first.shape
            && node.context == first.context
            && node.size() > 0
            && node.read().computes()
    };
    let most = nodes.iter().take(MAX_RESULTS).take_while(joins).count();
    // A long list of unrelated arrays must not pay for planning every group of them.
    if most < 2 || !are_related(first, second) {
        return None;
    }
    let (nodes, layout) =
        (2..=most).rev().find_map(|len| Some((&nodes[..len], common_layout(&nodes[..len])?)))?;
    let (flat, _) = prepare(|| survey(nodes), &first.shape, true).ok()?;

    // These outlive the guards, because dropping a buffer may run its owner's code.
    let mut old = Vec::new();
    // Only tried, because these locks are in no particular order.
    let lock = |node| {
        Arc::<Node>::as_ref(node)
            .state
            .try_write()
            .ok()
            .filter(|state| matches!(**state, State::Pending(..)))
    };
    let mut states: Vec<_> = nodes.iter().map(lock).collect::<Option<_>>()?;
    let results = flat.job.evaluate_together(&flat.results, &layout)?;
    for (state, stored) in states.iter_mut().zip(results) {
        old.push(std::mem::replace(&mut **state, State::Ready(stored)));
    }
    Some(nodes.len())
}
