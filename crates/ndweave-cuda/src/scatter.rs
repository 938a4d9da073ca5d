//! Writing to chosen positions.

use ndweave_core::kernel::{Combine, Direction};
use ndweave_core::{DType, Kind};

use crate::kernel::Kernel;
use crate::store::pack_for;
use crate::{Buffer, Card, Lanes, Positions, Result, Values};

impl Card {
    /// Writes `values`, in row-major order, to the run of `target` at each of `positions`. Any two
    /// runs must be the same or have nothing in common.
    pub fn scatter(
        self,
        target: &mut Buffer,
        positions: &Positions<'_>,
        values: &Values<'_>,
        combine: Combine,
    ) -> Result<()> {
        let (dtype, runs) = (target.dtype(), positions.shifts.size());
        assert!(values.dtype() == dtype && values.size() == runs * positions.run);
        let mut kernel = Kernel::new(self, "select");
        let (name, shape) = positions.add_to(&mut kernel, 1);
        let places = kernel.fill(&name, (&shape, DType::I64), pack_for(DType::I64.itemsize()))?;

        let has_atomics = Kind::of(dtype).is_integer() && dtype.itemsize() >= 4;
        let lane = Lanes { buffer: &places, range: 0..runs, len: runs };
        let sorted = || self.argsort(&lane, Direction::Ascending, runs);
        let (combine, order) = match combine {
            Combine::Add if has_atomics => ("ADD_AT_ONCE", self.allocate(DType::I64, 0)?),
            Combine::Add => ("ADD", sorted()?),
            Combine::Replace => ("REPLACE", sorted()?),
            Combine::Apply(_) => unreachable!("the CPU applies other operations"),
        };
        let mut kernel = Kernel::new(self, "select");
        let program = kernel.values(values);
        [&*target, &places, &order].into_iter().for_each(|buffer| kernel.buffer(buffer));
        kernel.counts([runs]);
        kernel.divisor(positions.run);
        kernel.space(kernel.merge(values.shape(), 0..values.shape().len()));
        kernel.launch(&format!("Scatter<{program}, {combine}>"), values.size())
    }
}
