//! Counting the work that each thread asks for.

use std::cell::Cell;

/// Running totals, which wrap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub kernels: usize,
    pub operations: usize,
    pub bytes_allocated: usize,
    pub bytes_copied: usize,
    pub transfers: usize,
    pub bytes_transferred: usize,
}

thread_local! {
    static TALLY: Cell<Tally> = const { Cell::new(Tally::ZERO) };
}

impl Tally {
    pub const ZERO: Tally = Tally {
        kernels: 0,
        operations: 0,
        bytes_allocated: 0,
        bytes_copied: 0,
        transfers: 0,
        bytes_transferred: 0,
    };
    pub const KERNEL: Tally = Tally { kernels: 1, ..Tally::ZERO };

    /// This thread's totals.
    pub fn now() -> Tally {
        TALLY.get()
    }

    /// Adds these counts to this thread's totals.
    #[inline(always)]
    pub fn count(self) {
        TALLY.set(TALLY.get().zip(self, usize::wrapping_add));
    }

    pub fn since(self, earlier: Tally) -> Tally {
        self.zip(earlier, usize::wrapping_sub)
    }

    #[inline]
    fn zip(self, other: Tally, f: impl Fn(usize, usize) -> usize) -> Tally {
        Tally {
            kernels: f(self.kernels, other.kernels),
            operations: f(self.operations, other.operations),
            bytes_allocated: f(self.bytes_allocated, other.bytes_allocated),
            bytes_copied: f(self.bytes_copied, other.bytes_copied),
            transfers: f(self.transfers, other.transfers),
            bytes_transferred: f(self.bytes_transferred, other.bytes_transferred),
        }
    }
}
