//! One thread's registers, and the loop that runs a plan on a tile.

use std::cell::Cell;
use std::ops::Range;

use ndweave_core::Native;
use smallvec::SmallVec;

use super::load::{Cursor, Load};
use super::plan::{Call, Slot};
use super::{LINE, Line, Plan, TILE, reserve};
use crate::kernels::Link;

thread_local! {
    /// The registers of this thread's last machine.
    static SPARE: Cell<Vec<Line>> = const { Cell::new(Vec::new()) };
}

pub(crate) struct Machine<'a> {
    pub(super) plan: &'a Plan<'a>,
    memory: Vec<Line>,
    /// Where each slot's value is now.
    slots: Vec<*mut u8>,
    /// The loads that change from tile to tile.
    loads: Vec<(Slot, &'a Load<'a>, Cursor)>,
    /// The chain being run, with addresses for slots.
    links: Vec<Link<*mut u8>>,
}

impl<'a> Machine<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Machine<'a> {
        // The odd pitch keeps registers out of step in the cache, where a load waits for any
        // recent store to the same offset in another page.
        let pitch = (TILE.min(plan.size) * plan.widest).next_multiple_of(LINE) + 5 * LINE;
        let count = plan.registers.iter().max().map_or(0, |last| last + 1);
        let mut memory = SPARE.try_with(Cell::take).unwrap_or_default();
        let base = reserve(&mut memory, count * pitch);
        let mut slots: Vec<_> =
            plan.registers.iter().map(|register| base.wrapping_add(register * pitch)).collect();
        let mut loads = Vec::with_capacity(plan.loads.len());
        for (slot, load) in &plan.loads {
            match load.constant() {
                Some(element) => slots[*slot] = element,
                None => loads.push((*slot, load, Cursor::new(slots[*slot]))),
            }
        }
        Machine { plan, memory, slots, loads, links: Vec::new() }
    }

    /// Whether the program only reads dense rows, so that a tile may be as long as they are.
    pub fn reads_in_place(&self) -> bool {
        !self.plan.needs_registers && self.plan.steps.is_empty()
    }

    /// The program's values for `tile`. `next` is where the next tile is likely to start.
    #[inline]
    pub fn values<T: Native>(&mut self, tile: Range<usize>, next: usize) -> &[T] {
        assert_eq!(T::STORED_AS, self.plan.dtype);
        // SAFETY: `run` returns `tile.len()` values of this dtype, which stay until the next run.
        unsafe { std::slice::from_raw_parts(self.run(tile.clone(), next, None).cast(), tile.len()) }
    }

    /// As [`Machine::values`], as they are stored, when the next tile follows this one.
    #[inline]
    pub fn bytes(&mut self, tile: Range<usize>) -> &[u8] {
        let bytes = tile.len() * self.plan.dtype.itemsize();
        // SAFETY: as in `values`.
        unsafe { std::slice::from_raw_parts(self.run(tile.clone(), tile.end, None), bytes) }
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

    /// Computes `tile` of each of several results, and returns their values: at that result's `outs`
    /// if it has one and a step that can write there.
    ///
    /// # Safety
    ///
    /// Each of `outs` has room for the tile, and is not part of an operand or of another.
    pub(super) unsafe fn run_all(
        &mut self,
        tile: Range<usize>,
        outs: &[Option<*mut u8>],
    ) -> SmallVec<[*const u8; 8]> {
        let results = &self.plan.results;
        let registers: SmallVec<[_; 8]> = results.iter().map(|&slot| self.slots[slot]).collect();
        for (&slot, out) in results.iter().zip(outs) {
            self.slots[slot] = out.unwrap_or(self.slots[slot]);
        }
        // SAFETY: there is no `out`. Those slots only stand in for registers.
        unsafe { self.run(tile.clone(), tile.end, None) };
        let values = results.iter().map(|&slot| self.slots[slot].cast_const()).collect();
        results.iter().zip(registers).for_each(|(&slot, register)| self.slots[slot] = register);
        values
    }

    /// Computes `tile`, and returns the first result's values: at `out` if there is one and any step to
    /// write them there, or else in a register or an operand.
    ///
    /// # Safety
    ///
    /// `out` has room for the tile, and is not part of an operand. If the plan
    /// [`may_overwrite`](Plan::may_overwrite), it may be exactly an operand's tile.
    pub(super) unsafe fn run(
        &mut self,
        tile: Range<usize>,
        next: usize,
        out: Option<*mut u8>,
    ) -> *const u8 {
        let (plan, len, slots) = (self.plan, tile.len(), &mut self.slots[..]);
        let unbounded = !plan.needs_registers && (out.is_some() || plan.steps.is_empty());
        assert!((len <= TILE || unbounded) && tile.end <= plan.size);
        debug_assert_eq!(tile.start / plan.period, (tile.end - 1) / plan.period);

        for (slot, load, cursor) in &mut self.loads {
            // SAFETY: the tile is within the program's shape, which every walk has.
            slots[*slot] = unsafe { load.read(tile.clone(), cursor) }.cast_mut();
        }

        // The long loops fetch this tile's output and the next tile's inputs as they go.
        let ahead = |&(slot, width): &(usize, usize)| {
            slots[slot].wrapping_add(next.wrapping_sub(tile.start).wrapping_mul(width))
        };
        let mut streams = plan.streams.iter().map(ahead).chain(out.filter(|_| plan.has_stages()));

        let mut result = slots[plan.results[0]];
        for step in &plan.steps {
            result = out.filter(|_| step.out == plan.results[0]).unwrap_or(slots[step.out]);
            // SAFETY: lowering chose the kernel for these slots' dtypes and forms, and gave the
            // step a register that none of them uses, but for what a chain has finished reading.
            unsafe {
                match step.call {
                    Call::Tile(kernel, [a, b, c]) => {
                        kernel(len, result, slots[a], slots[b], slots[c])
                    }
                    Call::Long(kernel, a) => {
                        let mut hint = || streams.next().unwrap_or(slots[a]);
                        kernel(len, result, slots[a], hint(), hint())
                    }
                    Call::Scalar(kernel, [a, b, c]) => {
                        kernel(1, result, slots[a], slots[b], slots[c])
                    }
                    Call::Chain { run, head, ref links, .. } => {
                        self.links.clear();
                        self.links.extend(links.iter().map(|&Link { code, operands: [a, b] }| {
                            Link { code, operands: [slots[a], slots[b]] }
                        }));
                        run(len, result, slots[head], &self.links);
                    }
                }
            }
        }
        result
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        let _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.memory)));
    }
}
