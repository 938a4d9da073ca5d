//! Freed blocks that all threads share, since fresh pages cost more than the arithmetic that fills them.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::block::Block;

/// Smaller blocks are left to `malloc`.
const MIN_BYTES: usize = 1024;
const MAX_BLOCKS: usize = 64;

/// Oldest first. Only ever `try_lock`ed: a child of `fork` may inherit it locked, and skipping
/// the pool is always correct.
static FREE: Mutex<VecDeque<Block>> = Mutex::new(VecDeque::new());
static FREE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The bytes in the pool.
pub(super) fn bytes() -> usize {
    FREE_BYTES.load(Relaxed)
}

/// Takes the block freed last, which is the likeliest to be in cache.
pub(super) fn take(capacity: usize) -> Option<Block> {
    if capacity < MIN_BYTES {
        return None;
    }
    let mut free = FREE.try_lock().ok()?;
    let newest = free.iter().rposition(|block| block.capacity() == capacity)?;
    FREE_BYTES.fetch_sub(capacity, Relaxed);
    free.remove(newest)
}

/// Keeps `block`, if need be in place of the oldest, so that the pool holds at most `room` bytes.
pub(super) fn keep(block: Block, room: usize) {
    if (MIN_BYTES..=room).contains(&block.capacity())
        && let Ok(mut free) = FREE.try_lock()
    {
        FREE_BYTES.fetch_add(block.capacity(), Relaxed);
        free.push_back(block);
        evict(&mut free, room);
    }
}

/// Frees the oldest blocks until at most `most` bytes are left.
pub(super) fn trim(most: usize) {
    if bytes() > most
        && let Ok(mut free) = FREE.try_lock()
    {
        evict(&mut free, most);
    }
}

fn evict(free: &mut VecDeque<Block>, most: usize) {
    while (free.len() > MAX_BLOCKS || bytes() > most)
        && let Some(oldest) = free.pop_front()
    {
        FREE_BYTES.fetch_sub(oldest.capacity(), Relaxed);
    }
}
