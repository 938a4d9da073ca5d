//! One thread's registers, and the loop that runs lowered code on a tile.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use ndweave_core::{Instr, Program};

use super::load::Cursor;
use super::lowered::{Call, Lowered, Slot};
use super::{LINE, Line, TILE, copy, reserve};
use crate::kernels::Link;

/// A kernel may run two programs at once, such as a scatter's positions and values.
const MOST_SPARES: usize = 2;

thread_local! {
    #[expect(clippy::vec_box, reason = "a box is quicker to move")]
    static SPARE: RefCell<Vec<Box<Memory>>> = const { RefCell::new(Vec::new()) };
}

/// What a run needs to allocate, which the thread keeps for its next run.
#[derive(Default)]
pub(super) struct Memory {
    registers: Vec<Line>,
    /// Where each slot's value is now.
    pub slots: Vec<*mut u8>,
    /// The chain being run, with addresses for slots.
    links: Vec<Link<*mut u8>>,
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
        let base = reserve(&mut memory.registers, code.register_count * pitch + extra);
        memory.slots.clear();
        memory.slots.extend(code.registers.iter().map(|number| base.wrapping_add(number * pitch)));
        for constant in &code.constants {
            let (Instr::Const(number), _) = &program.instrs()[constant.source] else {
                panic!("the code is another program's");
            };
            let (element, slot) = (number.bytes().as_ptr(), &mut memory.slots[constant.slot]);
            if constant.scalar {
                *slot = element.cast_mut();
            } else {
                let splat = copy::splat(number.bytes().len());
                // SAFETY: the register is this constant's own, and has room for the longest tile.
                unsafe { splat(longest, *slot, element, element, element) };
            }
        }
        Frame { code, memory: ManuallyDrop::new(memory), base, pitch }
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

    /// Computes `len` elements, and returns the first result's values: at `out` if there is one and
    /// any step to write them there, or else in a register or an operand.
    ///
    /// Long loops prefetch from the addresses that `ahead` makes of the slots.
    ///
    /// # Safety
    ///
    /// Each load is bound to `len` elements, or to one if it is a scalar. Any register that is used
    /// has room for `len`. So has `out`, which is not part of an operand, except that if the code
    /// [`may_overwrite`](Lowered::may_overwrite), it may be exactly an operand's tile.
    #[inline]
    pub unsafe fn run(
        &mut self,
        len: usize,
        out: Option<*mut u8>,
        mut ahead: impl FnMut(&[*mut u8]) -> Option<*mut u8>,
    ) -> *const u8 {
        let Memory { slots, links: bound, .. } = &mut **self.memory;
        let (slots, wanted) = (&slots[..], self.code.results[0]);
        let mut result = slots[wanted];
        for step in &self.code.steps {
            result = out.filter(|_| step.out == wanted).unwrap_or(slots[step.out]);
            // SAFETY: lowering chose the kernel for these slots' dtypes and forms, and gave the
            // step a register that none of them uses, but for what a chain has finished reading.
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
                    Call::Chain { run, head, ref links, .. } => {
                        bound.clear();
                        bound.extend(links.iter().map(|&Link { code, operands: [a, b] }| Link {
                            code,
                            operands: [slots[a], slots[b]],
                        }));
                        run(len, result, slots[head], bound);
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
