//! One thread's registers, and the loop that runs lowered code on a tile.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};
use std::ops::Range;

use ndweave_core::{Instr, Program};
use smallvec::SmallVec;

use super::hints::{Ahead, Hints};
use super::load::Cursor;
use super::lowered::{Call, Compiled, Leaf, Lowered, Slot};
use super::{Grid, LINE, Line, TILE, copy, reserve};
use crate::tuning;

/// A kernel may run two programs at once, such as a scatter's positions and values.
const MOST_SPARES: usize = 2;

thread_local! {
    #[expect(clippy::vec_box, reason = "a box is quicker to move")]
    static SPARE: RefCell<Vec<Box<Memory>>> = const { RefCell::new(Vec::new()) };
}

/// Frees the memory that this thread keeps for its next frames.
pub(super) fn release_spare() {
    let _ = SPARE.try_with(RefCell::take);
}

/// What a run needs to allocate, which the thread keeps for its next run.
#[derive(Default)]
pub(super) struct Memory {
    registers: Vec<Line>,
    /// Where each slot's value is now.
    pub slots: Vec<*mut u8>,
    /// A [`Machine`](super::Machine)'s loads that change from tile to tile.
    pub cursors: Vec<Cursor>,
}

/// Lowered code with its registers and constants. Whoever runs it points the loads at each tile.
pub(crate) struct Frame<'a> {
    code: &'a Lowered,
    pub(super) memory: ManuallyDrop<Box<Memory>>,
    /// The first register, and the bytes from each to the next.
    base: *mut u8,
    pitch: usize,
    /// Where compiled code spills to.
    spill: *mut u8,
    /// What the next tile is to fetch.
    ahead: Option<Ahead>,
}

impl<'a> Frame<'a> {
    /// A frame for tiles of up to [`TILE`] or `longest` elements, whichever is less, with `extra`
    /// bytes for the caller. `code` was lowered from `program`'s body.
    #[inline]
    pub fn new(code: &'a Lowered, program: &'a Program, longest: usize, extra: usize) -> Frame<'a> {
        // The odd pitch keeps registers out of step in the cache, where a load waits for any
        // recent store to the same offset in another page.
        let longest = TILE.min(longest);
        let pitch = (longest * code.widest).next_multiple_of(LINE) + 5 * LINE;
        let spare = SPARE.try_with(|spare| spare.borrow_mut().pop());
        let mut memory = spare.ok().flatten().unwrap_or_default();
        let spilled = code.compiled.as_ref().map_or(0, |compiled| compiled.kernel.spill_bytes());
        let spilled = spilled.next_multiple_of(LINE);
        let spill = reserve(&mut memory.registers, spilled + code.register_count * pitch + extra);
        let base = spill.wrapping_add(spilled);
        memory.slots.clear();
        memory.slots.extend(code.registers.iter().map(|number| base.wrapping_add(number * pitch)));
        for constant in &code.constants {
            let (Instr::Const(number), _) = &program.instrs()[constant.source] else {
                panic!("the code is another program's");
            };
            let (element, slot) = (number.bytes().as_ptr(), &mut memory.slots[constant.slot]);
            if constant.is_scalar() {
                *slot = element.cast_mut();
            } else {
                let splat = copy::splat(number.bytes().len());
                // SAFETY: the register is this constant's own, and has room for the longest tile.
                unsafe { splat(longest, *slot, element, element, element) };
            }
        }
        Frame {
            code,
            memory: ManuallyDrop::new(memory),
            base,
            pitch,
            spill,
            ahead: Hints::current().ahead,
        }
    }

    /// The register that `slot` is given. A load has its register to itself.
    #[inline]
    pub fn register(&self, slot: Slot) -> *mut u8 {
        self.base.wrapping_add(self.code.registers[slot] * self.pitch)
    }

    /// The extra bytes that [`Frame::new`] was asked for.
    #[inline]
    pub fn extra(&self) -> *mut u8 {
        self.base.wrapping_add(self.code.register_count * self.pitch)
    }

    /// Says where a slot's elements are for the next tile.
    #[inline]
    pub fn bind(&mut self, slot: Slot, elements: *mut u8) {
        self.memory.slots[slot] = elements;
    }

    /// Binds `load` to the first `len` elements of the row `from`: where they are if they are `stride`
    /// bytes apart, or else gathered into its register.
    ///
    /// # Safety
    ///
    /// `from` has those elements. If they are gathered, the register has room for them and is free.
    #[inline]
    pub unsafe fn bind_row(&mut self, load: &Leaf, mut from: Grid, len: usize, stride: isize) {
        if !load.is_scalar() && from.column != stride {
            let register = Grid::dense(self.register(load.slot), len, load.width);
            // SAFETY: passed on to the caller.
            unsafe { copy::grid(load.width, register, from, [1, len]) };
            from = register;
        }
        self.bind(load.slot, from.ptr);
    }

    /// Computes `len` elements, and returns the first result's values: at `out` if there is one and
    /// any step to write them there, or else in a register or an operand.
    ///
    /// Long loops prefetch from the addresses that `ahead` makes of the slots.
    ///
    /// # Safety
    ///
    /// Each load is bound to `len` elements, as far apart as its step says. Any register that is used
    /// has room for `len`. So has `out`, which is not part of an operand, except that if the code
    /// [`may_overwrite`](Lowered::may_overwrite), it may be exactly an operand's tile.
    #[inline]
    pub unsafe fn run(
        &mut self,
        len: usize,
        out: Option<*mut u8>,
        mut ahead: impl FnMut(&[*mut u8]) -> Option<*mut u8>,
    ) -> *const u8 {
        let mut fetched = self.take_ahead(len).into_iter().flatten();
        let Some(compiled) = &self.code.compiled else {
            // SAFETY: passed on to the caller.
            return unsafe {
                self.interpret(len, out, |slots| fetched.next().or_else(|| ahead(slots)))
            };
        };
        let (slots, wanted) = (&mut self.memory.slots, self.code.results[0]);
        compiled.fetched.iter().zip(fetched).for_each(|(&slot, start)| slots[slot] = start);
        let result = out.unwrap_or(slots[wanted]);
        let register = mem::replace(&mut slots[wanted], result);
        // SAFETY: the kernel was compiled for this CPU and these slots, and the frame made room for it to
        // spill. The caller vouches for the loads and the results.
        unsafe {
            let done = compiled.kernel.run(slots, 0, len, self.spill);
            if done < len {
                self.resume(compiled, done..len);
            }
        }
        self.bind(wanted, register);
        result
    }

    /// Computes some rows of `len` elements into `target`. `sources` has the rows of each load.
    ///
    /// # Safety
    ///
    /// As for [`Frame::run`], for each row. The code has steps, and needs no registers.
    pub unsafe fn run_rows(
        &mut self,
        sources: &[(Slot, Grid)],
        target: Grid,
        [rows, len]: [usize; 2],
    ) {
        let Some(compiled) = &self.code.compiled else {
            for row in 0..rows {
                sources.iter().for_each(|&(slot, grid)| self.bind(slot, grid.at(row, 0)));
                // SAFETY: passed on to the caller.
                unsafe { self.run(len, Some(target.at(row, 0)), |_| None) };
            }
            return;
        };
        let (wanted, width) = (self.code.results[0], self.code.dtype.itemsize());
        let register = self.memory.slots[wanted];
        let ahead = self.take_ahead(rows * len).into_iter().flatten();
        let fetched = compiled
            .fetched
            .iter()
            .zip(ahead)
            .map(|(&slot, start)| (slot, Grid::dense(start, len, width)));
        let mut moving = SmallVec::<[(Slot, isize); 16]>::new();
        for (slot, grid) in sources.iter().copied().chain([(wanted, target)]).chain(fetched) {
            self.bind(slot, grid.ptr);
            moving.extend((grid.row != 0).then_some((slot, grid.row)));
        }
        let moving = &moving[..];
        for _ in 0..rows {
            // SAFETY: as in `run`.
            unsafe {
                let done = compiled.kernel.run(&self.memory.slots, 0, len, self.spill);
                if done < len {
                    self.resume(compiled, done..len);
                }
            }
            let slots = &mut self.memory.slots[..];
            moving.iter().for_each(|&(slot, step)| slots[slot] = slots[slot].wrapping_offset(step));
        }
        self.bind(wanted, register);
    }

    /// What the next `len` elements are to fetch.
    #[inline(always)]
    fn take_ahead(&mut self, len: usize) -> Option<Ahead> {
        let now = self.ahead?;
        self.ahead = Some(now.map(|start| start.wrapping_add(len * self.code.dtype.itemsize())));
        Some(now)
    }

    /// Finishes a run of `compiled` code in which a guard has failed. The interpreter takes the elements
    /// around each one that fails, or a whole tile if they seem to be common.
    ///
    /// # Safety
    ///
    /// As for [`Frame::run`], with the results' slots bound to their places.
    #[cold]
    unsafe fn resume(&mut self, compiled: &Compiled, Range { mut start, end }: Range<usize>) {
        let (code, mut stride) = (self.code, tuning::AROUND_GUARD);
        let places: SmallVec<[_; 16]> =
            code.loads.iter().map(|load| self.memory.slots[load.slot]).collect();
        while start < end {
            let len = stride.min(end - start);
            // SAFETY: these elements are part of the run, and at most a tile. A load with a step is read
            // in place, so its register is free. The steps write only to theirs, which are no result's.
            unsafe {
                for (load, &ptr) in code.loads.iter().zip(&places) {
                    let from = Grid { ptr, row: 0, column: load.stride() }.from(0, start);
                    self.bind_row(load, from, len, load.width as isize);
                }
                self.interpret(len, None, |_| None);
                let slots = &mut self.memory.slots;
                for (&to, &(from, width)) in code.results.iter().zip(&compiled.interpreted) {
                    slots[to].add(start * width).copy_from(slots[from], len * width);
                }
                code.loads.iter().zip(&places).for_each(|(load, &ptr)| slots[load.slot] = ptr);
                let next = compiled.kernel.run(slots, start + len, end, self.spill);
                stride = if next == start + len { TILE } else { tuning::AROUND_GUARD };
                start = next;
            }
        }
    }

    /// As [`Frame::run`], with the steps. `out` is not part of an operand.
    #[inline]
    unsafe fn interpret(
        &mut self,
        len: usize,
        out: Option<*mut u8>,
        mut ahead: impl FnMut(&[*mut u8]) -> Option<*mut u8>,
    ) -> *const u8 {
        let (slots, wanted) = (&self.memory.slots[..], self.code.results[0]);
        let mut result = slots[wanted];
        for step in &self.code.steps {
            result = out.filter(|_| step.out == wanted).unwrap_or(slots[step.out]);
            // SAFETY: lowering chose the kernel for these slots' dtypes and forms, and gave the
            // step a register that none of them uses.
            unsafe {
                match step.call {
                    Call::Tile(kernel, [a, b, c]) => {
                        kernel(len, result, slots[a], slots[b], slots[c])
                    }
                    Call::Long(kernel, a) => {
                        let mut hint = || ahead(slots).unwrap_or(slots[a]);
                        kernel(len, result, slots[a], hint(), hint())
                    }
                    Call::Scalar(kernel, [a, b, c]) => {
                        kernel(1, result, slots[a], slots[b], slots[c])
                    }
                }
            }
        }
        result
    }
}

impl Drop for Frame<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the frame is being dropped, so nothing uses its memory again.
        let mut memory = unsafe { ManuallyDrop::take(&mut self.memory) };
        memory.cursors.clear();
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < MOST_SPARES {
                spare.push(memory);
            }
        });
    }
}
