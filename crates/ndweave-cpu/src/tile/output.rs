//! Writing tiles to their place in a result.

use std::ops::Range;

use ndweave_core::Native;
use smallvec::SmallVec;

use super::walk::Stretch;
use super::{Hints, LINE, Machine, Plan, Walk};
use crate::memory;

/// One thread's way to write a result. Its writes are complete once it is dropped.
pub(crate) struct Output<'a> {
    walk: &'a Walk<'a>,
    /// Whether the program also reads the result's old values.
    in_place: bool,
    streaming: bool,
    stretch: Stretch,
}

impl<'a> Output<'a> {
    pub fn new(walk: &'a Walk<'a>, in_place: bool) -> Output<'a> {
        assert!(walk.changing);
        let is_large =
            walk.footprint() >= memory::MIN_STREAMED_BYTES || Hints::current().is_streamed;
        let streaming = !in_place && is_large;
        Output { walk, in_place, streaming, stretch: Stretch::NONE }
    }

    /// The address of `elements`, if they lie side by side.
    #[inline]
    fn dense(&mut self, elements: &Range<usize>) -> Option<*mut u8> {
        self.stretch.find(elements).or_else(|| {
            let place = self.walk.locate(elements.start);
            self.walk.is_dense_at(place, elements.len()).then(|| {
                self.stretch = self.walk.stretch(elements.start, place);
                place.ptr
            })
        })
    }

    /// Whether `plan`'s last step may write to the result itself.
    fn is_direct(&self, plan: &Plan<'_>) -> bool {
        !self.streaming && (!self.in_place || plan.code.may_overwrite())
    }

    /// Whether a tile may be as long as a row, since nothing of `plan` passes through a register.
    pub fn takes_whole_rows(&self, plan: &Plan<'_>) -> bool {
        !plan.needs_registers && self.is_direct(plan) && self.walk.has_dense_rows()
    }

    /// How many elements of its cache line come before `element`.
    pub fn misalignment(&mut self, element: usize) -> usize {
        self.dense(&(element..element + 1)).map_or(0, |ptr| ptr.addr() % LINE / self.walk.width)
    }

    /// Computes `tile` and stores it.
    ///
    /// # Safety
    ///
    /// `machine`'s program has the result's shape and dtype, and no other thread touches `tile`.
    #[inline]
    pub unsafe fn compute(&mut self, machine: &mut Machine<'_>, tile: Range<usize>) {
        let dense = self.dense(&tile);
        let direct = dense.filter(|_| self.is_direct(machine.plan));
        // SAFETY: the tile is ours, and the machine gets it only if it may write there.
        unsafe {
            let values = machine.run(tile.clone(), tile.end, direct);
            if dense != Some(values.cast_mut()) {
                self.write(tile, values);
            }
        }
    }

    /// Computes and stores some rows of `len` elements from the start of `elements` on, and says how many.
    ///
    /// # Safety
    ///
    /// As for [`Output::compute`]. It [takes whole rows](Output::takes_whole_rows) of the machine's plan,
    /// whose period is `len`, and `elements` starts with one.
    pub unsafe fn compute_rows(
        &mut self,
        machine: &mut Machine<'_>,
        elements: Range<usize>,
        len: usize,
    ) -> usize {
        if machine.reads_in_place() {
            // SAFETY: passed on to the caller.
            unsafe { self.compute(machine, elements.start..elements.start + len) };
            return 1;
        }
        // SAFETY: likewise.
        unsafe { machine.run_rows(elements.start, [elements.len() / len, len], self.walk) }
    }

    /// As [`Output::compute`], with an output for each of the machine's results. If they are in place,
    /// no result is a load.
    pub unsafe fn compute_all(
        outputs: &mut [Output<'_>],
        machine: &mut Machine<'_>,
        tile: Range<usize>,
    ) {
        let direct: SmallVec<[_; 8]> = outputs
            .iter_mut()
            .map(|output| output.dense(&tile).filter(|_| !output.streaming && !output.in_place))
            .collect();
        // SAFETY: the tile is ours in each output, and no operand is part of one that is written directly.
        unsafe {
            let values = machine.run_all(tile.clone(), &direct);
            for ((output, values), direct) in outputs.iter_mut().zip(values).zip(direct) {
                if direct != Some(values.cast_mut()) {
                    output.write(tile.clone(), values);
                }
            }
        }
    }

    /// Has `fill` write the elements from `start` on: where they belong if it can, or else to
    /// `spare`, which is as long as they are.
    ///
    /// # Safety
    ///
    /// `T` is the result's type, and any bytes are valid for it. The elements are within the result,
    /// and nothing else touches them.
    pub unsafe fn fill<T: Native>(
        &mut self,
        start: usize,
        spare: &mut [T],
        fill: impl FnOnce(&mut [T]),
    ) {
        let range = start..start + spare.len();
        let direct = self.dense(&range).filter(|_| !self.streaming);
        // SAFETY: passed on to the caller.
        unsafe {
            fill(direct.map_or(&mut *spare, |ptr| {
                std::slice::from_raw_parts_mut(ptr.cast(), range.len())
            }));
            if direct.is_none() {
                self.write(range, spare.as_ptr().cast());
            }
        }
    }

    /// Stores `values` as the elements in `range`.
    ///
    /// # Safety
    ///
    /// `values` holds that many elements of the result's dtype, outside the result. `range` is
    /// within the result, and no other thread touches it.
    pub unsafe fn write(&mut self, range: Range<usize>, values: *const u8) {
        let bytes = range.len() * self.walk.width;
        // SAFETY: passed on to the caller; `drop` ends the streaming.
        unsafe {
            match self.dense(&range) {
                Some(ptr) if self.streaming => memory::stream(ptr, values, bytes),
                Some(ptr) => ptr.copy_from_nonoverlapping(values, bytes),
                None => self.walk.scatter(range, values),
            }
        }
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        if self.streaming {
            memory::end_streaming();
        }
    }
}
