//! The log of allocations and frees that a thread keeps while it is profiled.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Instant;

use ndweave_core::{DType, Layout};

use super::storage::Storage;

/// The log stops at this length, so that profiling a long loop takes bounded memory.
const MAX_ENTRIES: usize = 1 << 16;

/// A buffer's making or freeing.
#[derive(Clone)]
pub(crate) struct Entry {
    pub freed: bool,
    pub dtype: DType,
    /// The layout that it was made with, or a vector's if that was before the log began.
    pub layout: Layout,
    pub time: Instant,
}

#[derive(Default)]
struct Log {
    entries: Vec<Entry>,
    /// The entry that made each buffer still alive.
    live: HashMap<*const Storage, usize>,
}

thread_local! {
    /// The number of recordings in progress.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static LOG: RefCell<Log> = RefCell::default();
}

/// Notes that `storage` has been made for `layout`, or with `None` that it is being freed.
#[inline]
pub(super) fn note(storage: &Storage, layout: impl FnOnce() -> Option<Layout>) {
    #[cold]
    fn append(log: &mut Log, storage: &Storage, layout: Option<&Layout>) {
        let made = log.live.remove(&(&raw const *storage));
        if log.entries.len() == MAX_ENTRIES {
            return;
        }
        let (freed, dtype) = (layout.is_none(), storage.buffer.dtype());
        if !freed {
            log.live.insert(storage, log.entries.len());
        }
        let layout = layout.or(made.map(|entry| &log.entries[entry].layout)).cloned();
        let layout = layout.unwrap_or_else(|| Layout::row_major(&[storage.buffer.size()]));
        log.entries.push(Entry { freed, dtype, layout, time: Instant::now() });
    }
    if DEPTH.get() > 0 {
        let _ = LOG.try_with(|log| append(&mut log.borrow_mut(), storage, layout().as_ref()));
    }
}

/// Runs `body`, and returns what it adds to the log.
pub(crate) fn record<T>(body: impl FnOnce() -> T) -> (T, Vec<Entry>) {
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
    let (_recording, start) =
        (Recording, LOG.try_with(|log| log.borrow().entries.len()).unwrap_or(0));
    let result = body();
    (result, LOG.try_with(|log| log.borrow().entries[start..].to_vec()).unwrap_or_default())
}
