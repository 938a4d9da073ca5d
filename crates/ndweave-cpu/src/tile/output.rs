//! Writing tiles to their place in a result.

use std::ops::Range;

use super::{LINE, Machine, Walk, copy};

/// From this size on, a result would not stay in cache anyway, and is written around it.
const MIN_STREAMED_BYTES: usize = 16 << 20;

/// One thread's way to write a result. Its writes are complete once it is dropped.
pub(crate) struct Output<'a> {
    walk: &'a Walk<'a>,
    /// Whether the program also reads the result's old values.
    in_place: bool,
    streaming: bool,
}

impl<'a> Output<'a> {
    pub fn new(walk: &'a Walk<'a>, in_place: bool) -> Output<'a> {
        assert!(walk.changing);
        Output { walk, in_place, streaming: !in_place && walk.footprint() >= MIN_STREAMED_BYTES }
    }

    /// The last element, from `element` back, that starts a cache line within its row.
    pub fn align(&self, element: usize) -> usize {
        let place = self.walk.locate(element);
        let excess = place.ptr.addr() % LINE / self.walk.width;
        if self.walk.has_dense_rows() && excess <= place.index[0] {
            element - excess
        } else {
            element
        }
    }

    /// Computes `tile` and stores it.
    ///
    /// # Safety
    ///
    /// `machine`'s program has the result's shape and dtype, and no other thread touches `tile`.
    #[inline]
    pub unsafe fn compute(&mut self, machine: &mut Machine<'_>, tile: Range<usize>) {
        let place = self.walk.locate(tile.start);
        let direct = !self.in_place && !self.streaming && self.walk.is_dense_at(place, tile.len());
        // SAFETY: the tile is ours, and is handed to the machine only if that never reads it.
        unsafe {
            let values = machine.run(tile.clone(), tile.end, direct.then_some(place.ptr));
            if values != place.ptr {
                self.write(tile, values);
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
        let (place, bytes) = (self.walk.locate(range.start), range.len() * self.walk.width);
        // SAFETY: passed on to the caller; `drop` ends the streaming.
        unsafe {
            match (self.walk.is_dense_at(place, range.len()), self.streaming) {
                (true, true) => copy::stream(place.ptr, values, bytes),
                (true, false) => place.ptr.copy_from_nonoverlapping(values, bytes),
                (false, _) => self.walk.scatter(range, values),
            }
        }
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        if self.streaming {
            copy::end_streaming();
        }
    }
}
