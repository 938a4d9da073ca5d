//! One thread's registers, and the loop that runs a plan on a tile.

use std::cell::Cell;
use std::ops::Range;

use ndweave_core::Native;
use smallvec::SmallVec;

use super::load::Cursor;
use super::{LINE, Line, Plan, TILE, copy, reserve};

/// A smaller operand is likely to be in cache, where prefetching it only takes time.
const MIN_PREFETCHED_BYTES: usize = 2 << 20;

thread_local! {
    /// The registers of this thread's last machine.
    static SPARE: Cell<Vec<Line>> = const { Cell::new(Vec::new()) };
}

pub(crate) struct Machine<'a> {
    plan: &'a Plan<'a>,
    memory: Vec<Line>,
    /// Where each slot's value is now.
    slots: SmallVec<[*mut u8; 16]>,
    /// Each load's register, and what is in it.
    cursors: SmallVec<[(*mut u8, Cursor); 6]>,
    /// The loads to prefetch, and the address of their next tile.
    streams: SmallVec<[(usize, *const u8); 6]>,
}

impl<'a> Machine<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Machine<'a> {
        // The odd pitch keeps registers out of step in the cache, where a load waits for any
        // recent store to the same offset in another page.
        let pitch = (TILE.min(plan.size) * plan.widest).next_multiple_of(LINE) + 5 * LINE;
        let count = plan.registers.iter().max().map_or(0, |last| last + 1);
        let mut memory = SPARE.try_with(Cell::take).unwrap_or_default();
        let base = reserve(&mut memory, count * pitch);
        let slots: SmallVec<_> =
            plan.registers.iter().map(|register| base.wrapping_add(register * pitch)).collect();
        let cursors =
            plan.loads.iter().map(|&(slot, _)| (slots[slot], Cursor::default())).collect();
        let streamed = |&k: &usize| {
            let walk = &plan.loads[k].1.walk;
            walk.has_dense_rows() && walk.footprint() >= MIN_PREFETCHED_BYTES
        };
        let streams =
            (0..plan.loads.len()).filter(streamed).map(|k| (k, std::ptr::null())).collect();
        Machine { plan, memory, slots, cursors, streams }
    }

    /// The program's values for `tile`. `next` is where the next tile is likely to start.
    #[inline]
    pub fn values<T: Native>(&mut self, tile: Range<usize>, next: usize) -> &[T] {
        assert_eq!(T::STORED_AS, self.plan.dtype);
        // SAFETY: `run` returns `tile.len()` values of this dtype, which stay until the next run.
        unsafe { std::slice::from_raw_parts(self.run(tile.clone(), next, None).cast(), tile.len()) }
    }

    /// Fills `out` with the program's values from element `start` on.
    pub fn fill<T: Native>(&mut self, mut start: usize, out: &mut [T]) {
        assert_eq!(T::STORED_AS, self.plan.dtype);
        for out in out.chunks_mut(TILE) {
            let (end, ptr) = (start + out.len(), out.as_mut_ptr());
            // SAFETY: `out` is ours alone, and `run` gives that many values of its dtype.
            unsafe {
                let values = self.run(start..end, end, Some(ptr.cast())).cast::<T>();
                if values != ptr {
                    ptr.copy_from_nonoverlapping(values, out.len());
                }
            }
            start = end;
        }
    }

    /// Computes `tile`, and returns its values: at `out` if there is one and any step to write
    /// them there, or else in a register or an operand.
    ///
    /// # Safety
    ///
    /// `out` has room for the tile, and is not part of an operand.
    pub(super) unsafe fn run(
        &mut self,
        tile: Range<usize>,
        next: usize,
        out: Option<*mut u8>,
    ) -> *const u8 {
        let (plan, len) = (self.plan, tile.len());
        assert!(len <= TILE && tile.end <= plan.size);
        debug_assert_eq!(tile.start / plan.period, (tile.end - 1) / plan.period);

        for ((slot, load), (register, cursor)) in plan.loads.iter().zip(&mut self.cursors) {
            // SAFETY: the tile is within the program's shape, which every walk has, and fits a register.
            self.slots[*slot] = unsafe { load.read(tile.clone(), cursor, *register) }.cast_mut();
        }
        for (load, ahead) in &mut self.streams {
            *ahead = plan.loads[*load].1.walk.locate(next).ptr;
        }

        let mut result = self.slots[plan.result];
        let portion = len.div_ceil(plan.steps.len().max(1));
        for step in &plan.steps {
            // Fetching a little before each step keeps memory busy throughout the arithmetic.
            for (load, ahead) in &mut self.streams {
                let bytes = portion * plan.loads[*load].1.walk.width;
                copy::prefetch(*ahead, bytes);
                *ahead = ahead.wrapping_add(bytes);
            }
            result = out.filter(|_| step.out == plan.result).unwrap_or(self.slots[step.out]);
            let [a, b, c] = step.operands.map(|slot| self.slots[slot]);
            // SAFETY: lowering chose the kernel for these slots' dtypes and forms, and gave the
            // step a register that none of them uses.
            unsafe { (step.kernel)(if step.scalar { 1 } else { len }, result, a, b, c) };
        }
        result
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        let _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.memory)));
    }
}
