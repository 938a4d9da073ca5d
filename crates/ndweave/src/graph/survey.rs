//! A snapshot of the graph under a node: what is in it, what it costs, and who else holds it.
//!
//! Who holds what is read from reference counts, which other threads may be changing. So it only
//! ever steers choices between ways to get the same values.

use std::sync::Arc;

use super::node::{Expr, Node, State};
use super::storage::Storage;

pub(super) struct Entry {
    pub node: Arc<Node>,
    pub state: State,
    /// The time to compute one element from stored arrays, in additions.
    pub cost: u32,
    /// Whether nothing but the root leads to this node.
    pub exclusive: bool,
}

/// Each node once, after all those that it reads. The root is last.
pub(super) struct Survey(pub Vec<Entry>);

impl Survey {
    /// Surveys `root`, whose state the caller has read, perhaps under a lock that it still holds.
    pub fn new(root: &Arc<Node>, state: State) -> Survey {
        let mut survey = Survey(Vec::with_capacity(8));
        survey.visit(root, state);

        // Our snapshot holds each node once, and doubles each edge.
        let mut held = vec![1; survey.0.len()];
        for number in (0..survey.0.len()).rev() {
            let exclusive = number == survey.root()
                || Arc::strong_count(&survey.0[number].node) == held[number];
            survey.0[number].exclusive = exclusive;
            survey.sources(number).filter(|_| exclusive).for_each(|source| held[source] += 2);
        }
        survey
    }

    fn visit(&mut self, node: &Arc<Node>, state: State) {
        let mut cost = 1;
        if let State::Pending(expr, _) = &state {
            cost = match expr {
                Expr::Apply(op, ..) => op.cost(),
                Expr::Cast(_) => 1,
                Expr::View(..) => 0,
            };
            let mut previous = None;
            for source in expr.sources() {
                let number = self.find(source).unwrap_or_else(|| {
                    self.visit(source, source.snapshot());
                    self.root()
                });
                if previous.replace(number) != Some(number) {
                    cost = cost.saturating_add(self.0[number].cost);
                }
            }
        }
        self.0.push(Entry { node: Arc::clone(node), state, cost, exclusive: false });
    }

    pub fn root(&self) -> usize {
        self.0.len() - 1
    }

    fn find(&self, node: &Arc<Node>) -> Option<usize> {
        self.0.iter().rposition(|entry| Arc::ptr_eq(&entry.node, node))
    }

    pub fn number_of(&self, node: &Arc<Node>) -> usize {
        self.find(node).expect("every source was visited")
    }

    /// The entries that entry `number` reads.
    pub fn sources(&self, number: usize) -> impl Iterator<Item = usize> {
        let expr =
            if let State::Pending(expr, _) = &self.0[number].state { Some(expr) } else { None };
        expr.into_iter().flat_map(Expr::sources).map(|source| self.number_of(source))
    }

    /// The buffers that would be freed if the root let go of its expression.
    pub fn exclusive_storage(&self) -> impl Iterator<Item = &Arc<Storage>> {
        let leaves =
            self.0.iter().filter(|entry| entry.exclusive).filter_map(|entry| match &entry.state {
                State::Ready(stored) => {
                    Some((&stored.storage, 2 + usize::from(entry.node.pinned.get().is_some())))
                }
                _ => None,
            });
        leaves.clone().enumerate().filter_map(move |(number, (storage, _))| {
            let same =
                leaves.clone().enumerate().filter(|(_, (other, _))| Arc::ptr_eq(other, storage));
            let first = same.clone().next().is_some_and(|(first, _)| first == number);
            (first && Arc::strong_count(storage) == same.map(|(_, (_, held))| held).sum::<usize>())
                .then_some(storage)
        })
    }
}
