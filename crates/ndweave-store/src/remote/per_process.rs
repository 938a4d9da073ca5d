//! State that does not survive a fork.

use std::sync::OnceLock;
use std::{io, mem, process};

/// A value that each process makes for itself.
///
/// A forked child, such as a data loader's worker, inherits its parent's sockets and locks but not
/// the threads behind them. It must not use those, nor even drop them: that would take the parent's
/// sockets off the event queue that the two still share.
pub(crate) struct PerProcess<T>(OnceLock<Box<Generation<T>>>);

struct Generation<T> {
    pid: u32,
    value: T,
    child: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> PerProcess<T> {
        PerProcess(OnceLock::new())
    }

    /// This process's value. Threads that race may each call `make`, and one result is kept.
    pub fn get_or_make(&self, make: impl FnOnce() -> io::Result<T>) -> io::Result<&T> {
        let pid = process::id();
        let mut slot = self;
        while let Some(generation) = slot.0.get() {
            // Only the last counts, as an ancestor's id can be given out again.
            if generation.pid == pid && generation.child.0.get().is_none() {
                return Ok(&generation.value);
            }
            slot = &generation.child;
        }
        // Made outside the cell's lock, which a fork meanwhile would leave held for ever.
        let made = Box::new(Generation { pid, value: make()?, child: PerProcess::new() });
        Ok(&slot.0.get_or_init(|| made).value)
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if let Some(mut inherited) = self.0.take().filter(|made| made.pid != process::id()) {
            inherited.child = PerProcess::new();
            mem::forget(inherited);
        }
    }
}
