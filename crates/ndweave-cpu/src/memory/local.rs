//! Each thread's own free lists of small blocks, for which a lock would cost more than the arithmetic.
//!
//! The lists are in a static table rather than in the threads, so that any thread can count them or
//! empty them. Only a list's owner puts blocks in, and whoever swaps one out owns it.

use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use super::block::Block;
use super::budget;

/// Blocks above the first size and up to the second are small.
const SIZES: [usize; 2] = [128, 16 << 10];
/// There are eight size classes to each doubling, so that a block is at most an eighth too large.
const CLASSES: usize = 8 * (SIZES[1] / SIZES[0]).ilog2() as usize;
/// The blocks that a thread keeps of each class.
const DEPTH: usize = 4;
/// The threads that have lists. Any more use the shared pool.
const THREADS: usize = 64;
/// More than one thread's lists can hold.
const BYTES_PER_THREAD: usize = 1 << 20;
/// More than all the lists can hold.
pub(super) const MOST_BYTES: usize = THREADS * BYTES_PER_THREAD;

/// One thread's blocks, by size class. An empty place is null.
#[repr(align(128))]
struct Lists {
    blocks: [[AtomicPtr<u8>; DEPTH]; CLASSES],
    is_owned: AtomicBool,
}

static TABLE: [Lists; THREADS] = [const {
    let blocks = [const { [const { AtomicPtr::new(ptr::null_mut()) }; DEPTH] }; CLASSES];
    Lists { blocks, is_owned: AtomicBool::new(false) }
}; THREADS];
/// No lists from this position on have ever had an owner.
static USED: AtomicUsize = AtomicUsize::new(0);

/// A thread's position before it has looked for lists.
const UNCLAIMED: usize = usize::MAX;

thread_local! {
    /// The position of this thread's lists, which is beyond the table if it has none.
    static POSITION: Cell<usize> = const { Cell::new(UNCLAIMED) };
    static OWNER: Owner = const { Owner };
}

/// Gives up the thread's lists when it ends.
struct Owner;

impl Drop for Owner {
    fn drop(&mut self) {
        if let Some(lists) = TABLE.get(POSITION.replace(THREADS)) {
            lists.clear();
            lists.is_owned.store(false, Release);
        }
    }
}

/// Finds this thread some lists, and returns their position.
#[cold]
fn claim() -> usize {
    let free = || TABLE.iter().position(|lists| !lists.is_owned.swap(true, Acquire));
    let position = OWNER.try_with(|_| free()).ok().flatten();
    position.inspect(|position| _ = USED.fetch_max(position + 1, Relaxed));
    POSITION.set(position.unwrap_or(THREADS));
    POSITION.get()
}

/// The size class that has room for `bytes`, if they are few enough.
#[inline]
fn class(bytes: usize) -> Option<usize> {
    (SIZES[0] < bytes && bytes <= SIZES[1]).then(|| {
        let log = (bytes - 1).ilog2();
        8 * (log - SIZES[0].ilog2()) as usize + ((bytes - 1) >> (log - 3)) % 8
    })
}

#[inline]
fn class_capacity(class: usize) -> usize {
    (SIZES[0] / 8 * (9 + class % 8)) << (class / 8)
}

/// The capacity to give a block for `bytes`, if it is small.
pub(super) fn capacity(bytes: usize) -> Option<usize> {
    class(bytes).map(class_capacity)
}

/// Empties a place in the list for `class`.
#[inline]
fn take_from(place: &AtomicPtr<u8>, class: usize) -> Option<Block> {
    // Reading is much cheaper than swapping.
    NonNull::new(place.load(Relaxed))?;
    let ptr = NonNull::new(place.swap(ptr::null_mut(), Acquire))?;
    // SAFETY: a `Vacancy` put there a block of this class's capacity, and the swap has made it ours.
    Some(unsafe { Block::from_raw(ptr, class_capacity(class)) })
}

/// One of this thread's blocks that has room for `bytes`.
#[inline]
pub(super) fn take(bytes: usize) -> Option<Block> {
    let class = class(bytes)?;
    TABLE.get(POSITION.get())?.blocks[class].iter().find_map(|place| take_from(place, class))
}

/// An empty place in this thread's lists.
pub(super) struct Vacancy {
    place: &'static AtomicPtr<u8>,
    capacity: usize,
}

impl Vacancy {
    /// A place for a block of this capacity, if there is one.
    #[inline]
    pub fn find(capacity: usize) -> Option<Vacancy> {
        let class = class(capacity).filter(|&class| class_capacity(class) == capacity)?;
        let position = if POSITION.get() == UNCLAIMED { claim() } else { POSITION.get() };
        // Under a low limit, only the first few threads may keep anything.
        let may_keep = position < budget::local_cache_limit() / BYTES_PER_THREAD;
        let places = &TABLE.get(position).filter(|_| may_keep)?.blocks[class];
        let place = places.iter().find(|place| place.load(Relaxed).is_null())?;
        Some(Vacancy { place, capacity })
    }

    /// Keeps `block`, which has the capacity that was asked for.
    #[inline]
    pub fn fill(self, block: Block) {
        let (capacity, ptr) = (block.capacity(), block.into_raw());
        assert!(capacity == self.capacity);
        self.place.store(ptr.as_ptr(), Release);
    }
}

impl Lists {
    /// Every place, with its class.
    fn places(&self) -> impl Iterator<Item = (&AtomicPtr<u8>, usize)> {
        self.blocks.as_flattened().iter().enumerate().map(|(k, place)| (place, k / DEPTH))
    }

    fn clear(&self) {
        self.places().for_each(|(place, class)| drop(take_from(place, class)));
    }
}

/// The bytes in every thread's lists.
pub(super) fn bytes() -> usize {
    let places = TABLE[..USED.load(Relaxed)].iter().flat_map(Lists::places);
    let full = places.filter(|(place, _)| !place.load(Relaxed).is_null());
    full.map(|(_, class)| class_capacity(class)).sum()
}

/// Frees the blocks in every thread's lists.
pub(super) fn clear() {
    TABLE[..USED.load(Relaxed)].iter().for_each(Lists::clear);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_small_size_gets_the_least_class_that_holds_it() {
        for bytes in SIZES[0] + 1..=SIZES[1] {
            let least = (0..CLASSES).find(|&class| class_capacity(class) >= bytes);
            assert!(least.is_some() && class(bytes) == least);
        }
        assert_eq!([class(SIZES[0]), class(SIZES[1] + 1)], [None; 2]);
        assert!((0..CLASSES).map(class_capacity).sum::<usize>() * DEPTH <= BYTES_PER_THREAD);
    }

    #[test]
    fn a_thread_reuses_a_few_blocks_and_any_thread_can_free_them() {
        let keep_some = || {
            let capacity = capacity(1000).unwrap();
            let vacancies = (0..2 * DEPTH).map_while(|_| Vacancy::find(capacity));
            vacancies.map(|vacancy| vacancy.fill(Block::new(capacity).unwrap())).count()
        };
        let run = move || {
            assert_eq!(keep_some(), DEPTH);
            assert!(bytes() >= DEPTH * 1000);
            assert!(take(500).is_none() && take(990).is_some());
            assert_eq!(keep_some(), 1);
            std::thread::spawn(clear).join().unwrap();
            assert!(take(1000).is_none());
        };
        std::thread::spawn(run).join().unwrap();
    }
}
