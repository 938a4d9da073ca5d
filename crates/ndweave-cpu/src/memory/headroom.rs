//! Asking the system for room before allocations that would abort if it refused.
//!
//! Nodes, plans and a kernel's registers are ordinary Rust allocations, as are those of faer and
//! rustfft. So we keep a margin for the small ones, and try the size of a large one first.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use super::budget::OutOfMemory;
use super::reclaim;

/// What must be left for small allocations.
const MARGIN: usize = 2 << 20;
/// How much of the margin a thread may use before it asks the system again.
const CREDIT: usize = MARGIN / 4;

thread_local! {
    static CREDIT_LEFT: Cell<usize> = const { Cell::new(0) };
}

/// Fails unless the system has room for `bytes` more, and then for the margin. The limit has no say.
#[inline]
pub fn check_room(bytes: usize) -> Result<(), OutOfMemory> {
    let Some(left) = CREDIT_LEFT.get().checked_sub(bytes) else { return ask_system(bytes) };
    CREDIT_LEFT.set(left);
    Ok(())
}

#[cold]
fn ask_system(bytes: usize) -> Result<(), OutOfMemory> {
    let wanted = bytes.saturating_add(MARGIN);
    let granted = reclaim::retrying(|| can_allocate(wanted).then_some(())).is_some();
    CREDIT_LEFT.set(if granted { CREDIT } else { 0 });
    if granted { Ok(()) } else { Err(OutOfMemory { bytes: wanted }) }
}

/// Notes that `bytes` have just been allocated, and fails if that left no margin.
pub(super) fn check_margin(bytes: usize) -> Result<(), OutOfMemory> {
    if bytes < CREDIT { check_room(bytes) } else { ask_system(0) }
}

/// Not through the global allocator, which may keep what it is given back.
fn can_allocate(bytes: usize) -> bool {
    let Ok(layout) = Layout::from_size_align(bytes, 1) else { return false };
    // SAFETY: the size includes the margin, so it is not zero, and the block is freed as it was made.
    unsafe {
        let block = black_box(System.alloc(layout));
        if !block.is_null() {
            System.dealloc(block, layout);
        }
        !block.is_null()
    }
}

/// Runs `allocate`, which takes up to `bytes` or aborts, if the system has room for them.
///
/// Threads take turns at large amounts, so that two don't count on the same room. Calls must not nest.
pub(crate) fn with_room<T>(bytes: usize, allocate: impl FnOnce() -> T) -> Result<T, OutOfMemory> {
    let _turn = (bytes > CREDIT).then(Turn::take);
    check_room(bytes)?;
    Ok(allocate())
}

/// A lock that a child of `fork` does not inherit.
struct Turn;

/// The id of the process in which a thread has the turn, or 0.
static TAKEN_IN: AtomicU32 = AtomicU32::new(0);

impl Turn {
    fn take() -> Turn {
        let process = std::process::id();
        while TAKEN_IN.swap(process, SeqCst) == process {
            std::thread::sleep(Duration::from_micros(50));
        }
        Turn
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        TAKEN_IN.store(0, SeqCst);
    }
}

/// Makes room in `values` for `more`, and leaves the margin. The limit has no say.
pub fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
    let before = values.capacity();
    let refused = OutOfMemory { bytes: more.saturating_mul(size_of::<T>()) };
    reclaim::retrying(|| values.try_reserve(more).ok()).ok_or(refused)?;
    check_margin((values.capacity() - before) * size_of::<T>()).map_err(|_| {
        values.shrink_to(before);
        refused
    })
}
