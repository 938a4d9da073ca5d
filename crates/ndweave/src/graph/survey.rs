//! A snapshot of the graph under some nodes: what is in it, what it costs, and who else holds it.
//!
//! Who holds what is read from reference counts, which other threads may be changing. So it only
//! ever steers choices between ways to get the same values.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::node::{Expr, Node, State};
use super::storage::Storage;

pub(super) struct Entry {
    pub node: Arc<Node>,
    pub state: State,
    /// The time to compute one element from stored arrays, in additions.
    pub cost: u32,
    /// Whether nothing but the roots leads to this node.
    pub exclusive: bool,
}

pub(super) struct Survey {
    /// Each node once, after all those that it reads.
    pub entries: Vec<Entry>,
    /// The entries that were asked about.
    pub roots: SmallVec<[usize; 4]>,
}

impl Survey {
    /// Surveys `root`, whose state the caller has read, perhaps under a lock that it still holds.
    pub fn new(root: &Arc<Node>, state: State) -> Survey {
        Survey::of_all([(root, state)])
    }

    /// As [`Survey::new`] for several nodes. If one reads another, neither may be locked.
    pub fn of_all<'a>(roots: impl IntoIterator<Item = (&'a Arc<Node>, State)>) -> Survey {
        let mut survey = Survey { entries: Vec::with_capacity(8), roots: SmallVec::new() };
        for (root, state) in roots {
            let number = survey.find(root).unwrap_or_else(|| survey.visit(root, state));
            survey.roots.push(number);
        }

        // Our snapshot holds each node once, and doubles each edge.
        let mut held: SmallVec<[usize; 16]> = smallvec![1; survey.entries.len()];
        for number in (0..survey.entries.len()).rev() {
            let exclusive = survey.roots.contains(&number)
                || Arc::strong_count(&survey.entries[number].node) == held[number];
            survey.entries[number].exclusive = exclusive;
            survey.sources(number).filter(|_| exclusive).for_each(|source| held[source] += 2);
        }
        survey
    }

    /// For each entry, whether something outside the survey holds that very node.
    pub fn held_elsewhere(&self) -> Vec<bool> {
        let mut held = vec![1; self.entries.len()];
        (0..held.len())
            .flat_map(|number| self.sources(number))
            .for_each(|source| held[source] += 2);
        self.entries
            .iter()
            .zip(held)
            .map(|(entry, held)| Arc::strong_count(&entry.node) > held)
            .collect()
    }

    fn visit(&mut self, node: &Arc<Node>, state: State) -> usize {
        let mut cost = 1;
        if let State::Pending(expr, _) = &state {
            cost = match expr {
                Expr::Apply(op, ..) => op.cost(),
                Expr::Cast(_) => 1,
                Expr::View(..) => 0,
            };
            let mut previous = None;
            for source in expr.sources() {
                let number =
                    self.find(source).unwrap_or_else(|| self.visit(source, source.snapshot()));
                if previous.replace(number) != Some(number) {
                    cost = cost.saturating_add(self.entries[number].cost);
                }
            }
        }
        self.entries.push(Entry { node: Arc::clone(node), state, cost, exclusive: false });
        self.entries.len() - 1
    }

    fn find(&self, node: &Arc<Node>) -> Option<usize> {
        self.entries.iter().rposition(|entry| Arc::ptr_eq(&entry.node, node))
    }

    pub fn number_of(&self, node: &Arc<Node>) -> usize {
        self.find(node).expect("every source was visited")
    }

    /// The entries that entry `number` reads.
    pub fn sources(&self, number: usize) -> impl Iterator<Item = usize> {
        let expr = if let State::Pending(expr, _) = &self.entries[number].state {
            Some(expr)
        } else {
            None
        };
        expr.into_iter().flat_map(Expr::sources).map(|source| self.number_of(source))
    }

    /// The buffer of each stored entry.
    pub fn storage(&self) -> impl Iterator<Item = &Arc<Storage>> {
        self.entries.iter().filter_map(|entry| {
            if let State::Ready(stored) = &entry.state { Some(&stored.storage) } else { None }
        })
    }

    /// The buffers that would be freed if the roots let go of their expressions.
    pub fn exclusive_storage(&self) -> impl Iterator<Item = &Arc<Storage>> {
        let leaves = self.entries.iter().filter(|entry| entry.exclusive).filter_map(|entry| {
            match &entry.state {
                State::Ready(stored) => {
                    Some((&stored.storage, 2 + usize::from(entry.node.pinned.get().is_some())))
                }
                _ => None,
            }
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
