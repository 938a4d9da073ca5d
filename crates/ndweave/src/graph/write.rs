//! Changing an array without changing any other.
//!
//! A write goes in place only when `Arc::get_mut` grants both the node and its buffer. Everything
//! else here just makes that more likely.

use std::sync::{Arc, PoisonError};

use ndweave_core::{Layout, View};
use smallvec::SmallVec;

use super::node::{Node, State};
use super::{Job, Stored};
use crate::backend::Buffer;
use crate::error::Result;

/// Replaces all of `target` by what `job` gives, in its own memory if possible.
pub(crate) fn overwrite(target: &mut Arc<Node>, mut job: Job) -> Result<()> {
    // Once unshared, no other thread can move the elements that the job's layouts describe.
    let stored = unshare(target).then(|| target.stored()).transpose()?;
    if let Some(aliases) = stored.and_then(|stored| job.release(stored)) {
        if let Some((buffer, layout)) = claim(target) {
            return job.store(buffer, layout);
        }
        let storage = target.stored()?.storage;
        aliases.into_iter().for_each(|input| job.inputs[input] = Some(Arc::clone(&storage)));
    }
    *target = Node::ready(job.evaluate_as(job.natural_layout())?);
    Ok(())
}

/// Replaces the elements of `target` in `region` by what `job` gives.
pub(crate) fn write(target: &mut Arc<Node>, region: &View, mut job: Job) -> Result<()> {
    target.eval()?;
    unshare(target);
    let stored = target.stored()?;
    if job.release(Stored { layout: stored.layout.view(region), ..stored }).is_none() {
        // The job reads other parts of the target, so it must finish before the first write.
        job = Job::reading(&job.evaluate_as(job.natural_layout())?);
    }
    // Released inputs read whichever buffer is written, and a copy holds the same values.
    let (buffer, layout) = writable(target, false)?;
    job.store(buffer, &layout.view(region))
}

/// Has `write` run `job` into any elements of `target`, which is made `row_major` if asked.
pub(crate) fn write_anywhere(
    target: &mut Arc<Node>,
    mut job: Job,
    row_major: bool,
    write: &dyn Fn(Job, &mut Buffer, &Layout) -> Result<()>,
) -> Result<()> {
    if job.program.size() == 0 {
        return Ok(());
    }
    // Finishing a job that reads the target costs less than copying the target from under it.
    let storage = Arc::as_ptr(&target.stored()?.storage);
    if job.readers_of(storage).next().is_some() && job.program.size() < target.size() {
        job = Job::reading(&job.evaluate()?);
    }
    let (buffer, layout) = writable(target, row_major)?;
    write(job, buffer, layout)
}

/// The memory of `target`, which nothing else reads. It is copied if need be, or to be `row_major`.
pub(crate) fn writable(target: &mut Arc<Node>, row_major: bool) -> Result<(&mut Buffer, &Layout)> {
    if target.is_pending() {
        target.stored_as(row_major.then(|| Layout::row_major(&target.shape)))?;
    }
    if claim(target).is_none_or(|(_, layout)| row_major && !layout.is_row_major()) {
        let copy = Job::reading(&target.stored()?);
        *target = Node::ready(if row_major {
            copy.evaluate()
        } else {
            copy.evaluate_as(copy.natural_layout())
        }?);
    }
    Ok(claim(target).expect("claimed already, or new"))
}

/// The memory of `target`, if it is stored and can be had without copying it.
pub(crate) fn claim(target: &mut Arc<Node>) -> Option<(&mut Buffer, &Layout)> {
    unshare(target);
    let node = Arc::get_mut(target)?;
    node.pinned.take();
    let bytes = node.bytes();
    let State::Ready(stored) = node.state.get_mut().unwrap_or_else(PoisonError::into_inner) else {
        return None;
    };
    if !stored.buffer().is_writable() || stored.layout.may_overlap() {
        return None;
    }
    if Arc::strong_count(&stored.storage) > 1 {
        detach_readers(stored, bytes);
    }
    let storage = Arc::get_mut(&mut stored.storage)?;
    storage.forget_readers();
    Some((&mut storage.buffer, &stored.layout))
}

/// Gives `target` a node that nothing else refers to, if it is stored. Says whether it is.
///
/// Clones keep the old node. So does a buffer's list of readers, though only weakly.
fn unshare(target: &mut Arc<Node>) -> bool {
    if Arc::get_mut(target).is_none() {
        let State::Ready(stored) = target.snapshot() else { return false };
        *target = Node::ready(stored);
    }
    matches!(*target.read(), State::Ready(_))
}

/// Gives each other reader of a buffer its own copy, if that costs well under the writer's `bytes`.
fn detach_readers(writer: &Stored, bytes: usize) {
    let readers = writer.storage.readers();
    let all_known = readers.len() + 1 >= Arc::strong_count(&writer.storage);
    if !all_known || readers.iter().map(|reader| reader.bytes()).sum::<usize>() >= bytes / 2 {
        return;
    }
    for reader in readers.iter().filter(|reader| reader.pinned.get().is_none()) {
        if let Ok(mut state) = reader.state.try_write()
            && let State::Ready(stored) = &mut *state
            && Arc::ptr_eq(&stored.storage, &writer.storage)
            && let Ok(copy) = Job::reading(stored).evaluate()
        {
            *stored = copy;
        }
    }
}

impl Job {
    /// Lets go of `target`'s buffer, and reads it through the output instead. Returns the inputs
    /// changed, or `None`, changing nothing, if one reads anything but exactly `target`.
    fn release(&mut self, target: Stored) -> Option<SmallVec<[usize; 2]>> {
        let aliases: SmallVec<[usize; 2]> = self.readers_of(Arc::as_ptr(&target.storage)).collect();
        if !aliases
            .iter()
            .all(|&input| self.program.inputs()[input].layout.coincides(&target.layout))
        {
            return None;
        }
        aliases.iter().for_each(|&input| self.inputs[input] = None);
        Some(aliases)
    }
}
