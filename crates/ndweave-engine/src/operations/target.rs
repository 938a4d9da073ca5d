//! Getting memory that a write can change without changing any other array.
//!
//! A write goes in place only when `Arc::get_mut` grants both the node and its buffer. Everything
//! else here just makes that more likely.

use std::sync::{Arc, PoisonError};

use ndweave_core::Layout;

use crate::backend::Buffer;
use crate::error::Result;
use crate::schedule::{outstanding, policy};
use crate::value::{Eviction, Held, Job, State, Stored, Value};

/// A value's memory, which nothing else reads.
pub(crate) struct Claim<'a> {
    pub buffer: &'a mut Buffer,
    /// Where its elements are, unless they fill the buffer in row-major order.
    layout: Option<&'a Layout>,
}

impl Claim<'_> {
    /// Where the elements that `window` shows are, if strides can express that.
    #[inline]
    pub fn place(&self, window: &Layout) -> Option<Layout> {
        self.layout.map_or_else(|| Some(window.placed(0, 1)), |layout| layout.compose(window))
    }

    /// The position of the first element, if the others follow it in row-major order.
    #[inline]
    pub fn start(&self) -> Option<usize> {
        self.layout.map_or(Some(0), |layout| layout.is_row_major().then_some(layout.offset))
    }
}

/// The memory of `target`, if it is stored and can be had without copying it.
#[inline]
pub(crate) fn claim(target: &mut Value) -> Option<Claim<'_>> {
    outstanding::make_way_for(target);
    if target.node().is_some() {
        unshare(target);
    }
    let (storage, layout) = match &mut target.0 {
        Held::Whole(storage) => {
            storage.evict_views(Eviction::Write, || policy::movable_bytes(&storage.header));
            (storage.get_mut()?, None)
        }
        Held::Node(node) => {
            let node = Arc::get_mut(node)?;
            node.pinned.take();
            let State::Ready(listed) = node.state.get_mut().unwrap_or_else(PoisonError::into_inner)
            else {
                return None;
            };
            let stored = &mut listed.stored;
            if stored.layout.may_overlap() {
                return None;
            }
            stored.storage.evict_views(Eviction::Write, || policy::movable_bytes(&node.header));
            let storage = stored.storage.get_mut()?;
            // So that a reshaped array can do without its node from the next write on.
            storage.reshape(&node.header.shape);
            (storage, Some(&stored.layout))
        }
    };
    storage.buffer.is_writable().then_some(Claim { buffer: &mut storage.buffer, layout })
}

/// Gives a stored `target` a node that nothing else refers to, or none if it needs none. Says whether
/// it is stored.
///
/// Clones keep the old node. So does a buffer's list of views, though only weakly.
pub(super) fn unshare(target: &mut Value) -> bool {
    let Held::Node(node) = &mut target.0 else { return true };
    let is_unique = Arc::get_mut(node).is_some();
    let needs_node = |stored: &Stored| node.watch.is_written() || !stored.is_whole();
    let stored = match node.read().stored() {
        None => return false,
        Some(stored) if is_unique && needs_node(stored) => return true,
        Some(stored) => stored.clone(),
    };
    *target = stored.into();
    true
}

/// The memory of `target`. It is copied if need be, or to be `row_major`.
pub(crate) fn writable(target: &mut Value, row_major: bool) -> Result<Claim<'_>> {
    target.eval_as(row_major)?;
    if claim(target).is_none_or(|claim| row_major && claim.start().is_none()) {
        let copy = Job::reading(&target.stored()?);
        *target = if row_major { copy.evaluate() } else { copy.evaluate_naturally() }?.into();
    }
    Ok(claim(target).expect("claimed already, or new"))
}
