//! Reading from chosen positions.

use ndweave_core::{Dims, Layout};

use crate::kernel::{Kernel, type_name};
use crate::store::pack_for;
use crate::{Buffer, Card, Result, Values};

/// The positions of a layout's elements in row-major order, each moved on by its shift.
pub struct Positions<'a> {
    /// It need not stay within any buffer: only the sums must.
    pub layout: &'a Layout,
    /// One `I64` for each element.
    pub shifts: Values<'a>,
    /// The number of consecutive elements that each position stands for.
    pub run: usize,
}

impl Positions<'_> {
    /// Adds the `Places` of the first `run` elements of each run, and gives its type and its shape.
    pub(crate) fn add_to(&self, kernel: &mut Kernel, run: usize) -> (String, Dims) {
        let mut layout = self.layout.clone();
        layout.shape.push(run);
        layout.strides.push(1);
        let shifts = kernel.values(&self.shifts);
        kernel.words([layout.offset as u64]);
        (format!("Places<{shifts}, {}>", kernel.column(&layout)), layout.shape)
    }
}

impl Card {
    /// Copies the run of `source` at each of `positions`.
    pub fn gather(self, source: &Buffer, positions: &Positions<'_>) -> Result<Buffer> {
        let (mut kernel, dtype) = (Kernel::new(self, "select"), source.dtype());
        let (places, shape) = positions.add_to(&mut kernel, positions.run);
        kernel.buffer(source);
        let name = format!("Gathered<{places}, {}>", type_name(dtype));
        kernel.fill(&name, (&shape, dtype), pack_for(dtype.itemsize()))
    }
}
