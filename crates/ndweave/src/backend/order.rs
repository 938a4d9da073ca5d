//! Sorting and searching.

use std::ops::Range;

use ndweave_core::kernel::{Direction, Query};
use ndweave_cpu::sort;

use super::{Buffer, Fault};

/// Consecutive lanes of `len` elements. There is at least one, and it is not empty.
pub(crate) struct Lanes<'a> {
    pub buffer: &'a Buffer,
    pub range: Range<usize>,
    pub len: usize,
}

impl Lanes<'_> {
    /// Lanes that are known to be on the CPU.
    pub fn host(&self) -> sort::Lanes<'_> {
        sort::Lanes { buffer: self.buffer.host(), range: self.range.clone(), len: self.len }
    }

    #[cfg(feature = "cuda")]
    fn card(&self) -> ndweave_cuda::Lanes<'_> {
        ndweave_cuda::Lanes { buffer: self.buffer.card(), range: self.range.clone(), len: self.len }
    }

    /// Each lane's elements, in order.
    pub fn sort(&self, direction: Direction) -> Result<Buffer, Fault> {
        Ok(on!(self.buffer.context(), sort::sort(&self.host(), direction)?.into(), |card| {
            card.sort(&self.card(), direction)?.into()
        }))
    }

    /// The positions, as `I64`, of each lane's first `count` elements in order. `count` is not 0.
    pub fn argsort(&self, direction: Direction, count: usize) -> Result<Buffer, Fault> {
        Ok(on!(
            self.buffer.context(),
            sort::argsort(&self.host(), direction, count)?.into(),
            |card| card.argsort(&self.card(), direction, count)?.into(),
        ))
    }

    /// Looks up each of `values` in this one ascending lane, which has the same dtype.
    pub fn search(&self, values: &Lanes<'_>, query: Query) -> Result<Buffer, Fault> {
        Ok(on!(
            self.buffer.context().shared_with(values.buffer.context())?,
            sort::search(&self.host(), &values.host(), query)?.into(),
            |card| card.search(&self.card(), &values.card(), query)?.into(),
        ))
    }
}
