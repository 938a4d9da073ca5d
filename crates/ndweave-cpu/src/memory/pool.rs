//! Freed blocks that all threads share, since fresh pages cost more than the arithmetic that fills them.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::block::Block;

/// Smaller blocks are left to `malloc`.
const MIN_BYTES: usize = 1024;
/// A backward pass frees all that its forward pass kept, and the next step wants it again.
const MAX_BLOCKS: usize = 2048;
/// Beyond so many, old blocks make way for fresh ones, so that they don't raise the peak.
const FEW_BLOCKS: usize = 64;

/// Oldest first. Only ever `try_lock`ed: a child of `fork` may inherit it locked, and skipping
/// the pool is always correct.
static FREE: Mutex<VecDeque<Block>> = Mutex::new(VecDeque::new());
static FREE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The bytes in the pool.
pub(super) fn bytes() -> usize {
    FREE_BYTES.load(Relaxed)
}

/// Takes the block freed last, which is the likeliest to be in cache. Without one, the caller allocates.
pub(super) fn take(capacity: usize) -> Option<Block> {
    if capacity < MIN_BYTES {
        return None;
    }
    let mut free = FREE.try_lock().ok()?;
    if let Some(newest) = free.iter().rposition(|block| block.capacity() == capacity) {
        FREE_BYTES.fetch_sub(capacity, Relaxed);
        return free.remove(newest);
    }
    let most = bytes().saturating_sub(capacity);
    evict(&mut free, |blocks| blocks > FEW_BLOCKS && bytes() > most);
    None
}

/// Takes the smallest block that has `bytes`, and of those the one freed last.
pub(super) fn take_at_least(bytes: usize) -> Option<Block> {
    let mut free = FREE.try_lock().ok()?;
    let fitting =
        free.iter().map(Block::capacity).enumerate().rev().filter(|&(_, has)| has >= bytes);
    let (place, capacity) = fitting.min_by_key(|&(_, has)| has)?;
    FREE_BYTES.fetch_sub(capacity, Relaxed);
    free.remove(place)
}

/// Keeps `block`, if need be in place of the oldest, so that the pool holds at most `room` bytes.
pub(super) fn keep(block: Block, room: usize) {
    if (MIN_BYTES..=room).contains(&block.capacity())
        && let Ok(mut free) = FREE.try_lock()
    {
        FREE_BYTES.fetch_add(block.capacity(), Relaxed);
        free.push_back(block);
        evict(&mut free, |blocks| blocks > MAX_BLOCKS || bytes() > room);
    }
}

/// Frees the oldest blocks until at most `most` bytes are left.
pub(super) fn trim(most: usize) {
    if bytes() > most
        && let Ok(mut free) = FREE.try_lock()
    {
        evict(&mut free, |_| bytes() > most);
    }
}

/// Frees the oldest blocks for as long as the pool, with that number of them, `is_too_full`.
fn evict(free: &mut VecDeque<Block>, is_too_full: impl Fn(usize) -> bool) {
    while is_too_full(free.len())
        && let Some(oldest) = free.pop_front()
    {
        FREE_BYTES.fetch_sub(oldest.capacity(), Relaxed);
    }
}
