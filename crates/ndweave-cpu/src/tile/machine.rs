//! One thread's registers, and the loop that runs a plan on a tile.

use std::cell::Cell;
use std::ops::Range;

use ndweave_core::Native;
use smallvec::SmallVec;

use super::load::Cursor;
use super::{LINE, Line, Plan, TILE, copy, reserve};

thread_local! {
    /// The registers of this thread's last machine.
    static SPARE: Cell<Vec<Line>> = const { Cell::new(Vec::new()) };
}

pub(crate) struct Machine<'a> {
    plan: &'a Plan<'a>,
    memory: Vec<Line>,
    /// Where each slot's value is now.
    slots: Vec<*mut u8>,
    cursors: Vec<Cursor>,
}

impl<'a> Machine<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Machine<'a> {
        // The odd pitch keeps registers out of step in the cache, where a load waits for any
        // recent store to the same offset in another page.
        let pitch = (TILE.min(plan.size) * plan.widest).next_multiple_of(LINE) + 5 * LINE;
        let count = plan.registers.iter().max().map_or(0, |last| last + 1);
        let mut memory = SPARE.try_with(Cell::take).unwrap_or_default();
        let base = reserve(&mut memory, count * pitch);
        let slots: Vec<_> =
            plan.registers.iter().map(|register| base.wrapping_add(register * pitch)).collect();
        let cursors = plan.loads.iter().map(|&(slot, _)| Cursor::new(slots[slot])).collect();
        Machine { plan, memory, slots, cursors }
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
        let (plan, len, slots) = (self.plan, tile.len(), &mut self.slots[..]);
        assert!(len <= TILE && tile.end <= plan.size);
        debug_assert_eq!(tile.start / plan.period, (tile.end - 1) / plan.period);

        for ((slot, load), cursor) in plan.loads.iter().zip(&mut self.cursors) {
            // SAFETY: the tile is within the program's shape, which every walk has, and fits a register.
            slots[*slot] = unsafe { load.read(tile.clone(), cursor) }.cast_mut();
        }

        let mut streams = SmallVec::<[(*const u8, usize); 6]>::new();
        if plan.prefetches() {
            let portion = (len * plan.portion).div_ceil(TILE);
            let ahead = |ptr: *mut u8, width: usize| {
                let distance = next.wrapping_sub(tile.start).wrapping_mul(width);
                (ptr.wrapping_add(distance).cast_const(), portion * width)
            };
            streams.extend(plan.streams.iter().map(|&(slot, width)| ahead(slots[slot], width)));
            streams.extend(out.map(|out| ahead(out, plan.dtype.size())));
        }

        let mut result = slots[plan.result];
        for step in &plan.steps {
            // Fetching a little before each step keeps memory busy throughout the arithmetic.
            for (ahead, bytes) in &mut streams {
                copy::prefetch(*ahead, *bytes);
                *ahead = ahead.wrapping_add(*bytes);
            }
            result = out.filter(|_| step.out == plan.result).unwrap_or(slots[step.out]);
            let [a, b, c] = step.operands;
            let len = if step.scalar { 1 } else { len };
            // SAFETY: lowering chose the kernel for these slots' dtypes and forms, and gave the
            // step a register that none of them uses.
            unsafe { (step.kernel)(len, result, slots[a], slots[b], slots[c]) };
        }
        result
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        let _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.memory)));
    }
}
