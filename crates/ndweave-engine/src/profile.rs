//! What a thread notes of its work while it is profiled. At other times each note costs one test.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Instant;

use ndweave_core::{DType, Layout};

/// The log stops at this length, so that profiling a long loop takes bounded memory.
const MAX_EVENTS: usize = 1 << 16;

/// Running totals, which wrap. `ndweave`'s `Profile` defines each.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs)]
pub struct Counts {
    pub kernels: usize,
    pub operations: usize,
    pub bytes_allocated: usize,
    pub bytes_copied: usize,
    pub transfers: usize,
    pub bytes_transferred: usize,
}

impl Counts {
    /// One kernel that only copies.
    pub(crate) fn of_copy(bytes: usize) -> Counts {
        Counts { kernels: 1, bytes_copied: bytes, ..Counts::default() }
    }

    fn zip(self, other: Counts, f: impl Fn(usize, usize) -> usize) -> Counts {
        Counts {
            kernels: f(self.kernels, other.kernels),
            operations: f(self.operations, other.operations),
            bytes_allocated: f(self.bytes_allocated, other.bytes_allocated),
            bytes_copied: f(self.bytes_copied, other.bytes_copied),
            transfers: f(self.transfers, other.transfers),
            bytes_transferred: f(self.bytes_transferred, other.bytes_transferred),
        }
    }
}

/// A buffer's making or freeing.
#[derive(Clone)]
pub struct Event {
    /// Whether it was freed, rather than made.
    pub freed: bool,
    /// The dtype of its elements.
    pub dtype: DType,
    /// The layout that it was made with, or a vector's if that was before the log began.
    pub layout: Layout,
    /// When that happened.
    pub time: Instant,
}

#[derive(Default)]
struct Log {
    counts: Counts,
    events: Vec<Event>,
    /// The event that made each buffer still alive, by the buffer's address.
    live: HashMap<usize, usize>,
}

thread_local! {
    /// The number of recordings in progress.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static LOG: RefCell<Log> = RefCell::default();
}

#[inline(always)]
fn note(change: impl FnOnce(&mut Log)) {
    #[cold]
    fn apply(change: impl FnOnce(&mut Log)) {
        let _ = LOG.try_with(|log| change(&mut log.borrow_mut()));
    }
    if DEPTH.get() > 0 {
        apply(change);
    }
}

/// Adds to this thread's totals.
#[inline(always)]
pub(crate) fn count(counts: impl FnOnce() -> Counts) {
    note(|log| log.counts = log.counts.zip(counts(), usize::wrapping_add));
}

/// Notes that the buffer at `address` has been made.
#[inline(always)]
pub(crate) fn made(address: usize, dtype: DType, layout: impl FnOnce() -> Layout) {
    note(|log| {
        if log.events.len() < MAX_EVENTS {
            log.live.insert(address, log.events.len());
            log.events.push(Event { freed: false, dtype, layout: layout(), time: Instant::now() });
        }
    });
}

/// Notes that the buffer at `address` is being freed.
#[inline(always)]
pub(crate) fn freed(address: usize, dtype: DType, len: impl FnOnce() -> usize) {
    note(|log| {
        let layout = log.live.remove(&address).map(|event| log.events[event].layout.clone());
        if log.events.len() < MAX_EVENTS {
            let layout = layout.unwrap_or_else(|| Layout::row_major(&[len()]));
            log.events.push(Event { freed: true, dtype, layout, time: Instant::now() });
        }
    });
}

/// Runs `body`, and returns what this thread noted meanwhile.
pub fn record<T>(body: impl FnOnce() -> T) -> (T, Counts, Vec<Event>) {
    struct Recording;

    impl Drop for Recording {
        fn drop(&mut self) {
            DEPTH.set(DEPTH.get() - 1);
            if DEPTH.get() == 0 {
                let _ = LOG.try_with(RefCell::take);
            }
        }
    }

    DEPTH.set(DEPTH.get() + 1);
    let _recording = Recording;
    let mark = |log: &RefCell<Log>| (log.borrow().counts, log.borrow().events.len());
    let (before, start) = LOG.try_with(mark).unwrap_or_default();
    let result = body();
    let since = |log: &RefCell<Log>| {
        let log = log.borrow();
        (log.counts.zip(before, usize::wrapping_sub), log.events[start..].to_vec())
    };
    let (counts, events) = LOG.try_with(since).unwrap_or_default();
    (result, counts, events)
}
