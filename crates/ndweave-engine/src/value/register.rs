//! The register of all the deferred kernels that are still pending.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError, Weak};

/// A pending kernel.
pub(crate) struct Entry {
    pub node: Weak<dyn Any + Send + Sync>,
    /// The size of its result.
    pub bytes: usize,
    /// The address of each value under it, and how often those hold that one, as they were at its call.
    pub under: Vec<(usize, usize)>,
    /// The thread that made that call.
    pub thread: usize,
}

impl Entry {
    /// How often the value at `address` is held by the kernel and what is under it.
    pub fn references_to(&self, address: usize) -> usize {
        self.under.iter().find(|&&(at, _)| at == address).map_or(0, |&(_, count)| count)
    }
}

/// A kernel's right to an entry, which goes when this does.
pub(crate) struct Ticket(u64);

/// The oldest first. No other lock is taken, and no node is dropped, while this is held.
static ENTRIES: Mutex<Vec<(u64, Entry)>> = Mutex::new(Vec::new());
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// The process that last had the lock.
static PROCESS: AtomicU32 = AtomicU32::new(0);

/// The entries, unless a `fork` may have copied their lock while a thread held it that is now gone.
fn entries() -> Option<MutexGuard<'static, Vec<(u64, Entry)>>> {
    let process = ndweave_cpu::threads::process();
    let entries = match ENTRIES.try_lock() {
        Ok(entries) => entries,
        Err(TryLockError::WouldBlock) if PROCESS.load(Relaxed) != process => return None,
        Err(TryLockError::WouldBlock) => ENTRIES.lock().unwrap_or_else(PoisonError::into_inner),
        Err(TryLockError::Poisoned(poison)) => poison.into_inner(),
    };
    PROCESS.store(process, Relaxed);
    Some(entries)
}

impl Ticket {
    pub fn new() -> Ticket {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Ticket(NEXT.fetch_add(1, Relaxed))
    }

    /// Adds the kernel's `entry`, and says whether it could.
    pub fn register(&self, entry: Entry) -> bool {
        let Some(mut entries) = entries() else { return false };
        entries.push((self.0, entry));
        COUNT.store(entries.len(), Relaxed);
        true
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let Some(mut entries) = entries() else { return };
        entries.retain(|&(number, _)| number != self.0);
        COUNT.store(entries.len(), Relaxed);
    }
}

/// The number of deferred kernels that are pending.
#[inline(always)]
pub fn count() -> usize {
    COUNT.load(Relaxed)
}

/// What `read` makes of each entry, the oldest first. It must take no lock.
pub(crate) fn select<T>(mut read: impl FnMut(&Entry) -> Option<T>) -> Vec<T> {
    entries().map_or_else(Vec::new, |entries| {
        entries.iter().filter_map(|(_, entry)| read(entry)).collect()
    })
}

/// What tells the current thread from the others that are running.
pub(crate) fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}
