//! Getting at a value's elements, which runs whatever is pending.

use std::sync::{Arc, OnceLock};

use ndweave_core::Layout;

use super::flatten::{Flattener, Obstacle};
use super::group::Group;
use super::policy;
use super::store::store;
use crate::error::Result;
use crate::value::{Held, Job, Node, Pinned, State, Stored, Value, Weight};

impl Value {
    /// Computes and stores the elements, if that hasn't happened yet.
    #[inline]
    pub fn eval(&self) -> Result<()> {
        self.eval_as(false)
    }

    /// Readies it to be held until a backward pass: it is stored, unless it is cheap to compute again.
    #[inline]
    pub fn keep(&self) -> Result<()> {
        if policy::stores_for_gradient(self.weight()) { self.eval() } else { Ok(()) }
    }

    /// Whether it and `other` are clones of one node, so that storing either stores both.
    pub fn shares_a_node(&self, other: &Value) -> bool {
        self.node()
            .zip(other.node())
            .is_some_and(|(ours, theirs)| std::sync::Arc::ptr_eq(ours, theirs))
    }

    /// As [`Value::eval`]. Elements that are still to be computed are made `row_major` if asked.
    #[inline]
    pub(crate) fn eval_as(&self, row_major: bool) -> Result<()> {
        match &self.0 {
            Held::Node(node) if node.read().stored().is_none() => store(node, row_major),
            _ => Ok(()),
        }
    }

    /// Where the elements are in memory now. A small view may move at any time.
    pub fn layout(&self) -> Result<Layout> {
        Ok(self.stored()?.layout)
    }

    /// The elements, in any layout.
    #[inline]
    pub(crate) fn stored(&self) -> Result<Stored> {
        self.stored_as(false)
    }

    /// The elements in row-major order: the value's own, or else a copy.
    pub(crate) fn row_major(&self) -> Result<Stored> {
        self.stored_as(true)?.into_row_major()
    }

    #[inline]
    fn stored_as(&self, row_major: bool) -> Result<Stored> {
        self.ready().map_or_else(
            || self.eval_as(row_major).map(|()| self.ready().expect("it was just stored")),
            Ok,
        )
    }

    /// Describes how the value is stored, or the program that would compute it now.
    pub fn explain(&self) -> String {
        let place =
            self.context.gpu_number().map_or_else(String::new, |_| format!(" on {}", self.context));
        let summary = format!("{} {}{place}", self.dtype, self.shape);
        if let Some(stored) = self.ready() {
            return format!("{summary}, stored with strides {:?}", stored.layout.strides);
        }
        if let Some(node) = self.node()
            && let State::Pending(expr, Weight { kernels: 1.., .. }) = &*node.read()
            && let Ok(group) = Group::new(node, expr, true)
            && group.has_kernel()
        {
            return format!("{summary}, pending: {}", group.explain());
        }
        let mut job = Job::new(&self.shape, self.context);
        let outcome = Flattener::new(&mut job).root(self);
        match outcome {
            Ok(()) => {
                let runner = self.context.backend().explain(&job.program);
                format!("{summary}, pending: {runner}\n{}", job.program)
            }
            Err(Obstacle::Failed(error)) => format!("{summary}, failed: {error}"),
            Err(_) => {
                format!("{summary}, pending: it reshapes a formula that must be stored first")
            }
        }
    }
}

impl Node {
    /// The elements, `row_major` if asked, and never to move while this node is shared.
    pub fn pin(self: &Arc<Node>, row_major: bool) -> Result<&Stored> {
        let pinned = match self.pinned.get() {
            Some(pinned) => pinned,
            None => self.pin_first(row_major)?,
        };
        if !row_major || pinned.first.layout.is_row_major() {
            return Ok(&pinned.first);
        }
        if let Some(compact) = pinned.compact.get() {
            return Ok(compact);
        }
        let compact = pinned.first.copied()?;
        Ok(pinned.compact.get_or_init(|| compact))
    }

    fn pin_first(self: &Arc<Node>, row_major: bool) -> Result<&Pinned> {
        store(self, row_major)?;
        // This is dropped after the guard, as it may be the last to hold a buffer.
        let _old;
        let mut state = self.write();
        let mut first = state.stored().expect("it was just stored").clone();
        let is_sliver = policy::lends_a_copy(self.header.size(), first.buffer().size());
        if self.pinned.get().is_none() && (is_sliver || row_major && !first.layout.is_row_major()) {
            first = first.copied()?;
            _old = std::mem::replace(&mut *state, State::from(first.clone()));
        }
        Ok(self.pinned.get_or_init(|| Box::new(Pinned { first, compact: OnceLock::new() })))
    }
}
