//! Running a plan on any tile.

use std::ops::Range;

use bytemuck::Pod;
use ndweave_core::Native;
use smallvec::SmallVec;

use super::TILE;
use super::frame::{Frame, Memory};
use super::load::Cursor;
use super::plan::Plan;
use super::walk::Walk;

/// One thread's frame for a plan, whose loads follow the plan's walks.
pub(crate) struct Machine<'a> {
    pub(super) plan: &'a Plan<'a>,
    frame: Frame<'a>,
}

impl<'a> Machine<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Machine<'a> {
        let mut frame = Frame::new(&plan.code, plan.program, plan.size, 0);
        for &load in &plan.code.loads {
            let walk = &plan.walks[load.source];
            if load.is_scalar() && walk.axes[1].len == 1 {
                frame.bind(load.slot, walk.locate(0).ptr);
            } else {
                let register = frame.register(load.slot);
                frame.memory.cursors.push(Cursor::new(load, register));
            }
        }
        Machine { plan, frame }
    }

    /// Whether the program only reads dense rows, so that a tile may be as long as they are.
    pub fn reads_in_place(&self) -> bool {
        !self.plan.needs_registers && self.plan.code.steps.is_empty()
    }

    /// The program's values for `tile`. `next` is where the next tile is likely to start.
    #[inline]
    pub fn values<T: Native>(&mut self, tile: Range<usize>, next: usize) -> &[T] {
        assert_eq!(T::STORED_AS, self.plan.code.dtype);
        // SAFETY: `run` returns `tile.len()` values of this dtype, which stay until the next run.
        unsafe { std::slice::from_raw_parts(self.run(tile.clone(), next, None).cast(), tile.len()) }
    }

    /// The bytes of [`Machine::values`], read as `T`s, when the next tile follows this one.
    #[inline]
    pub fn bits<T: Pod>(&mut self, tile: Range<usize>) -> &[T] {
        let (bytes, next) = (tile.len() * self.plan.code.dtype.itemsize(), tile.end);
        // SAFETY: as in `values`.
        bytemuck::cast_slice(unsafe {
            std::slice::from_raw_parts(self.run(tile, next, None), bytes)
        })
    }

    /// Fills `out` with the program's values from element `start` on.
    pub fn fill<T: Native>(&mut self, mut start: usize, out: &mut [T]) {
        assert_eq!(T::STORED_AS, self.plan.code.dtype);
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

    /// Computes up to `most` rows of `len` elements from `start` on, straight into `target`, and says how
    /// many. It stops where some operand's rows are no longer evenly spaced.
    ///
    /// # Safety
    ///
    /// The plan needs no registers and has steps, and no row crosses a multiple of its period. `target` has
    /// dense rows, which the code may write, and which no other thread touches.
    pub(super) unsafe fn run_rows(
        &mut self,
        start: usize,
        [most, len]: [usize; 2],
        target: &Walk<'_>,
    ) -> usize {
        let (plan, (target, count)) = (self.plan, target.rows_from(start, len));
        let (mut count, mut sources) = (count.min(most), SmallVec::<[_; 16]>::new());
        for load in &plan.code.loads {
            let (grid, rows) = plan.walks[load.source].rows_from(start, len);
            sources.push((load.slot, grid));
            count = count.min(rows);
        }
        assert!(!plan.needs_registers && start + count * len <= plan.size);
        // SAFETY: each load has the step that the code wants, and the caller vouches for the target.
        unsafe { self.frame.run_rows(&sources, target, [count, len]) };
        count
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
        let code = &*self.plan.code;
        let computed = || code.results.iter().zip(outs).filter(|&(&slot, _)| !code.is_leaf(slot));
        for (&slot, out) in computed() {
            self.frame.bind(slot, out.unwrap_or(self.frame.register(slot)));
        }
        // SAFETY: there is no `out`. Those slots only stand in for registers.
        unsafe { self.run(tile.clone(), tile.end, None) };
        let slots = &self.frame.memory.slots;
        let values = code.results.iter().map(|&slot| slots[slot].cast_const()).collect();
        computed().for_each(|(&slot, _)| self.frame.bind(slot, self.frame.register(slot)));
        values
    }

    /// Computes `tile`, and returns the first result's values: at `out` if there is one and any step to
    /// write them there, or else in a register or an operand.
    ///
    /// # Safety
    ///
    /// `out` has room for the tile, and is not part of an operand. If the code
    /// [`may_overwrite`](super::Lowered::may_overwrite), it may be exactly an operand's tile.
    pub(super) unsafe fn run(
        &mut self,
        tile: Range<usize>,
        next: usize,
        out: Option<*mut u8>,
    ) -> *const u8 {
        let (plan, len) = (self.plan, tile.len());
        let unbounded = !plan.needs_registers && (out.is_some() || plan.code.steps.is_empty());
        assert!((len <= TILE || unbounded) && tile.end <= plan.size);
        debug_assert_eq!(tile.start / plan.period, (tile.end - 1) / plan.period);

        let Memory { slots, cursors, .. } = &mut **self.frame.memory;
        for cursor in cursors {
            let (slot, walk) = (cursor.load.slot, &plan.walks[cursor.load.source]);
            // SAFETY: the tile is within the program's shape, which every walk has.
            slots[slot] = unsafe { walk.read(tile.clone(), cursor) }.cast_mut();
        }

        // The long loops fetch the next tile's inputs and this tile's output as they go.
        let (mut streams, mut output) = (plan.streams.iter(), out.filter(|_| plan.code.has_stages));
        let distance = next.wrapping_sub(tile.start);
        let ahead = |slots: &[*mut u8]| match streams.next() {
            Some(&(slot, width)) => Some(slots[slot].wrapping_add(distance.wrapping_mul(width))),
            None => output.take(),
        };
        // SAFETY: the loads are bound, the tile's length was checked, and the caller vouches for `out`.
        unsafe { self.frame.run(len, out, ahead) }
    }
}
