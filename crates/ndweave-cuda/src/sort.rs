//! Sorting and searching. One merge sort orders each element's key with its position.

use std::ops::Range;

use ndweave_core::kernel::{Direction, Query};
use ndweave_core::{DType, Layout};
use smallvec::smallvec;

use crate::kernel::{Kernel, type_name};
use crate::{Buffer, Card, Positions, Result, Values};

/// The entries that a block sorts in shared memory.
const TILE: usize = 1024;
/// The entries that a thread merges.
const SHARE: usize = 8;

/// Consecutive lanes of one length. There is at least one, and it is not empty.
pub struct Lanes<'a> {
    /// What holds them.
    pub buffer: &'a Buffer,
    /// Where in the buffer they are.
    pub range: Range<usize>,
    /// The number of elements in each.
    pub len: usize,
}

impl Lanes<'_> {
    fn count(&self) -> usize {
        self.range.len() / self.len
    }

    fn layout(&self) -> Layout {
        Layout { offset: self.range.start, ..Layout::row_major(&[self.range.len()]) }
    }

    /// The dtype and the number of the words of an `Entry`, the last of which is the position.
    fn entry(&self) -> (DType, usize) {
        match self.buffer.dtype().itemsize() {
            ..=4 if self.len < u32::MAX as usize => (DType::U32, 2),
            ..=8 => (DType::U64, 2),
            _ => (DType::U64, 3),
        }
    }

    /// Where the positions of each lane's first `count` entries are, among their words.
    fn positions(&self, count: usize) -> Layout {
        let words = self.entry().1;
        let strides = smallvec![(self.len * words) as isize, words as isize];
        Layout { shape: smallvec![self.count(), count], strides, offset: words - 1 }
    }
}

impl Card {
    /// Each lane's elements, in order.
    pub fn sort(self, lanes: &Lanes<'_>, direction: Direction) -> Result<Buffer> {
        let (entries, positions) = (self.entries(lanes, direction)?, lanes.positions(lanes.len));
        let starts = Layout {
            shape: positions.shape.clone(),
            strides: smallvec![lanes.len as isize, 0],
            offset: lanes.range.start,
        };
        let shifts = signed(&entries, &positions);
        self.gather(lanes.buffer, &Positions { layout: &starts, shifts, run: 1 })
    }

    /// The positions, as `I64`, of each lane's first `count` elements in order.
    pub fn argsort(self, lanes: &Lanes<'_>, direction: Direction, count: usize) -> Result<Buffer> {
        let (entries, positions) = (self.entries(lanes, direction)?, lanes.positions(count));
        self.evaluate(&signed(&entries, &positions), &Layout::row_major(&positions.shape))
    }

    /// Looks up each of `values` in the one ascending lane of `sorted`, which has the same dtype.
    pub fn search(self, sorted: &Lanes<'_>, values: &Lanes<'_>, query: Query) -> Result<Buffer> {
        assert_eq!(sorted.buffer.dtype(), values.buffer.dtype());
        let (query, dtype) = match query {
            Query::Before => ("BEFORE", DType::I64),
            Query::NotAfter => ("NOT_AFTER", DType::I64),
            Query::Present => ("PRESENT", DType::Bool),
        };
        let (mut kernel, layout, (word, words)) =
            (Kernel::new(self, "sort"), values.layout(), sorted.entry());
        let program = kernel.values(&Values::reading(values.buffer, &layout));
        kernel.pointer(sorted.buffer, &sorted.layout());
        kernel.counts([sorted.len]);
        let name = format!("Searched<{program}, {}, {words}, {query}>", type_name(word));
        kernel.fill(&name, (&layout.shape, dtype), 1)
    }

    /// The words of each lane's entries, in order.
    fn entries(self, lanes: &Lanes<'_>, direction: Direction) -> Result<Buffer> {
        let (count, len, (word, words)) = (lanes.count(), lanes.len, lanes.entry());
        let entry = format!("{}, {words}", type_name(word));
        let mut entries = self.allocate(word, count * len * words)?;

        let mut width = len.next_power_of_two().min(TILE);
        let pieces = len.div_ceil(width);
        let mut kernel = Kernel::new(self, "sort");
        kernel.pointer(lanes.buffer, &lanes.layout());
        kernel.buffer(&entries);
        kernel.counts([count, len]);
        kernel
            .words([width.ilog2().into(), if direction == Direction::Descending { !0 } else { 0 }]);
        kernel.divisor(pieces);
        let name = format!("SortPieces<{}, {entry}, {TILE}>", type_name(lanes.buffer.dtype()));
        kernel.launch_blocks(&name, (count * pieces).div_ceil(TILE / width))?;

        while width < len {
            let merged = self.allocate(word, entries.size())?;
            let mut kernel = Kernel::new(self, "sort");
            kernel.buffer(&entries);
            kernel.buffer(&merged);
            kernel.counts([count, len, width]);
            kernel.divisor(len.div_ceil(SHARE));
            kernel
                .launch(&format!("MergePieces<{entry}, {SHARE}>"), count * len.div_ceil(SHARE))?;
            (entries, width) = (merged, 2 * width);
        }
        Ok(entries)
    }
}

fn signed<'a>(words: &'a Buffer, layout: &'a Layout) -> Values<'a> {
    Values::reading(words, layout).then(|program, word| program.cast(word, DType::I64))
}
