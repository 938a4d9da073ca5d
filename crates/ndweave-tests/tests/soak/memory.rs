//! Making allocations fail, and measuring what stays allocated.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::time::Duration;
use std::{fmt, thread};

use fastrand::Rng;
use ndweave::runtime::{memory, memory_limit, set_memory_limit};

/// Runs `work` while another thread keeps moving the memory limit.
///
/// The room that it leaves is spread over every order of magnitude, so that a call's scratch space
/// or second result may be refused as well as its first. The most is enough for any step.
pub fn squeezed<T>(mut rng: Rng, work: impl FnOnce() -> T) -> T {
    let ((working, stop), limit) = (mpsc::channel::<()>(), memory_limit());
    let squeezer = thread::spawn(move || {
        while stop.recv_timeout(Duration::from_micros(rng.u64(..2000))) == Err(Timeout) {
            set_memory_limit(match rng.u8(..10) {
                0 => 0,
                1..6 => memory().in_use + (1 << rng.u8(7..21)),
                _ => memory().in_use + (16 << 20),
            });
        }
        set_memory_limit(limit);
    });
    let result = work();
    drop(working);
    squeezer.join().unwrap();
    result
}

#[derive(Clone, Copy)]
pub struct Usage {
    /// The bytes that arrays hold, as ndweave counts them.
    pub arrays: usize,
    pub heap: Heap,
}

impl Usage {
    /// Measures, while no other thread is at work.
    pub fn at_rest() -> Usage {
        // This empties the cache of freed blocks.
        set_memory_limit(memory_limit());
        let heap = Heap { blocks: BLOCKS.load(Relaxed), bytes: BYTES.load(Relaxed) };
        Usage { arrays: memory().in_use, heap }
    }
}

/// What the whole process has allocated.
#[derive(Clone, Copy, Default)]
pub struct Heap {
    pub blocks: usize,
    /// Blocks aligned to a cache line are left out. They are arrays, which ndweave counts, or a
    /// thread's scratch space, which keeps the size of its largest job and so grows at random times.
    pub bytes: usize,
}

impl Heap {
    pub fn gain_since(self, earlier: Heap) -> Heap {
        Heap {
            blocks: self.blocks.saturating_sub(earlier.blocks),
            bytes: self.bytes.saturating_sub(earlier.bytes),
        }
    }

    pub fn is_within(self, most: Heap) -> bool {
        self.blocks <= most.blocks && self.bytes <= most.bytes
    }
}

impl fmt::Display for Heap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} blocks and {} bytes", self.blocks, self.bytes)
    }
}

static BLOCKS: AtomicUsize = AtomicUsize::new(0);
static BYTES: AtomicUsize = AtomicUsize::new(0);

fn counted_bytes(layout: Layout) -> usize {
    if layout.align() < 64 { layout.size() } else { 0 }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BLOCKS.fetch_add(1, Relaxed);
        BYTES.fetch_add(counted_bytes(layout), Relaxed);
        // SAFETY: passed on to the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BLOCKS.fetch_sub(1, Relaxed);
        BYTES.fetch_sub(counted_bytes(layout), Relaxed);
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(block, layout) }
    }
}
