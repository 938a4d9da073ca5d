//! What a program that computes one block of a [group](crate::group) is told about the rest of the pass.

use std::cell::Cell;

use crate::threads;

/// The starts of two runs of elements, as many and as wide as the program's results. Any addresses will do.
pub(crate) type Ahead = [*mut u8; 2];

/// None of these changes a result.
#[derive(Clone, Copy)]
pub(crate) struct Hints {
    /// Memory to fetch meanwhile. The stages would otherwise take turns at waiting for it and at computing.
    pub ahead: Option<Ahead>,
    /// Whether the result is a part of one that is too large for the cache.
    pub is_streamed: bool,
}

thread_local! {
    static HINTS: Cell<Hints> = const { Cell::new(Hints { ahead: None, is_streamed: false }) };
}

impl Hints {
    /// Gives these hints to the programs that `task` runs on this thread.
    pub fn during<T>(self, task: impl FnOnce() -> T) -> T {
        threads::scoped(&HINTS, self, task)
    }

    #[inline]
    pub fn current() -> Hints {
        HINTS.get()
    }
}
