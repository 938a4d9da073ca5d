//! Moving elements between contexts, and counting that.

use ndweave_core::{Layout, Native, Number, with_native};

use super::{Job, Stored, Tally};
use crate::backend::making;
use crate::error::Result;
use crate::vocabulary::Context;

impl Stored {
    /// The same elements on `context`.
    pub fn to(&self, context: Context) -> Result<Stored> {
        let (buffer, layout) = (self.buffer(), &self.layout);
        if buffer.context() == context {
            return Ok(self.clone());
        }
        // Repeats don't travel, and neither do gaps.
        let extent = layout.extent();
        if extent.len() > layout.size() {
            let job = Job::reading(self);
            return job.evaluate_as(job.natural_layout())?.to(context);
        }
        let (start, end) = (extent.start as usize, extent.end as usize);
        let copy =
            buffer.copy_to(context, start..end).map_err(making(&layout.shape, buffer.dtype()))?;
        let crossings = [buffer.context(), context].iter().filter(|end| !end.is_cpu()).count();
        (0..crossings).for_each(|_| count_transfer(copy.bytes()));
        let offset = if start < end { layout.offset - start } else { 0 };
        Ok(Stored::new(copy, Layout { offset, ..layout.clone() }))
    }

    /// Overwrites `out` with the buffer's elements from `start` on. They are on a GPU.
    pub fn download(&self, start: usize, out: &mut ndweave_cpu::Buffer) -> Result<()> {
        let buffer = self.buffer();
        buffer.read(start, out).map_err(making(&self.layout.shape, buffer.dtype()))?;
        count_transfer(out.bytes());
        Ok(())
    }

    /// The buffer's element at `position`.
    pub fn number_at(&self, position: usize) -> Result<Number> {
        let (buffer, dtype) = (self.buffer(), self.buffer().dtype());
        let number = |buffer: &ndweave_cpu::Buffer, at: usize| with_native!(dtype, T => buffer.as_slice::<T>()[at].to_number());
        if buffer.context().is_cpu() {
            return Ok(number(buffer.host(), position));
        }
        let mut one = ndweave_cpu::Buffer::blank(dtype, 1).map_err(making(&[], dtype))?;
        self.download(position, &mut one)?;
        Ok(number(&one, 0))
    }
}

fn count_transfer(bytes_transferred: usize) {
    Tally { transfers: usize::from(bytes_transferred > 0), bytes_transferred, ..Tally::ZERO }
        .count();
}
