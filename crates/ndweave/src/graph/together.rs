//! Storing several values in one pass over the inputs that they share.

use std::sync::Arc;

use ndweave_core::Layout;

use super::eval::{COSTLY, prepare};
use super::node::{Expr, Node, State};
use super::{Job, Stored};
use crate::error::Result;

/// Below this many elements, the inputs of one pass are still in cache for the next.
const MIN_SIZE: usize = 1 << 16;
/// More results than this would crowd their inputs out of the cache.
const MAX_RESULTS: usize = 4;

/// Evaluates each node.
pub(crate) fn eval_all(mut nodes: &[Arc<Node>]) -> Result<()> {
    while let [first, ..] = nodes {
        let stored = store_together(nodes).unwrap_or(0);
        first.eval()?;
        nodes = &nodes[stored.max(1)..];
    }
    Ok(())
}

/// Stores two or more of the first `nodes` in one pass, if that is worth it, and says how many.
fn store_together(nodes: &[Arc<Node>]) -> Option<usize> {
    if nodes.len() < 2 {
        return None;
    }
    let (mut jobs, mut layout) = (Vec::<Job>::new(), None::<Layout>);
    for node in nodes.iter().take(MAX_RESULTS) {
        let computes = matches!(*node.read(), State::Pending(Expr::Apply(..) | Expr::Cast(_), _));
        // A later value may be made from an earlier one, which it then computes again.
        if !computes || node.size() < MIN_SIZE || jobs.iter().any(|job| job.cost() >= COSTLY) {
            break;
        }
        let (job, spare) = prepare(node, || node.snapshot(), &node.shape, true).ok()?;
        let natural = job.natural_layout();
        // Alone, a value may take over a spare buffer.
        let joins = spare.is_empty()
            && *layout.get_or_insert(natural.clone()) == natural
            && jobs.first().is_none_or(|first| first.shares_an_input_with(&job));
        if !joins {
            break;
        }
        jobs.push(job);
    }
    if jobs.len() < 2 {
        return None;
    }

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
    let mut states: Vec<_> = nodes[..jobs.len()].iter().map(lock).collect::<Option<_>>()?;
    let results: Vec<Stored> = Job::evaluate_together(&jobs, &layout?)?;
    for (state, stored) in states.iter_mut().zip(results) {
        old.push(std::mem::replace(&mut **state, State::Ready(stored)));
    }
    Some(jobs.len())
}
