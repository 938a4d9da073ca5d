//! Moving elements to or from places that other values choose.

use ndweave_core::Layout;
use ndweave_core::kernel::Combine;

use super::{Array, Buffer, Fault, Values};

/// The positions of a layout's elements in row-major order, each moved on by its `I64` shift, and
/// each standing for a `run` of consecutive elements.
pub(crate) struct Positions<'a> {
    pub layout: &'a Layout,
    pub shifts: Values<'a>,
    pub run: usize,
}

impl Positions<'_> {
    fn host(&self) -> ndweave_cpu::Positions<'_> {
        ndweave_cpu::Positions { layout: self.layout, shifts: self.shifts.host(), run: self.run }
    }

    #[cfg(feature = "cuda")]
    fn card(&self) -> ndweave_cuda::Positions<'_> {
        ndweave_cuda::Positions { layout: self.layout, shifts: self.shifts.card(), run: self.run }
    }

    /// Copies the run of `source` at each position.
    pub fn gather(&self, source: &Buffer) -> Result<Buffer, Fault> {
        Ok(on!(
            source.context().shared_with(self.shifts.context)?,
            ndweave_cpu::gather(source.host(), self.host())?.into(),
            |card| card.gather(source.card(), &self.card())?.into(),
        ))
    }

    /// Writes `values`, in row-major order, to the run of `target` at each position. On a GPU, any two
    /// runs must be the same or have nothing in common.
    pub fn scatter(
        &self,
        target: &mut Buffer,
        values: Values<'_>,
        combine: Combine,
    ) -> Result<(), Fault> {
        on!(
            target.context().shared_with(self.shifts.context)?.shared_with(values.context)?,
            ndweave_cpu::scatter(target.host_mut(), self.host(), values.host(), combine),
            |card| card.scatter(target.card_mut(), &self.card(), &values.card(), combine)?,
        );
        Ok(())
    }
}

/// The flags of a row-major mask on the CPU.
fn flags<'a>((buffer, layout): Array<'a>) -> &'a [bool] {
    &buffer.host().as_slice()[layout.offset..][..layout.size()]
}

/// The `values`, in row-major order, for which the row-major `mask` is true.
pub(crate) fn compress(values: Values<'_>, mask: Array<'_>) -> Result<Buffer, Fault> {
    Ok(on!(
        values.context.shared_with(mask.0.context())?,
        ndweave_cpu::compress(values.host(), flags(mask))?.into(),
        |card| card.compress(&values.card(), (mask.0.card(), mask.1))?.into(),
    ))
}

/// The positions, as `I64`, at which the row-major `mask` is true.
pub(crate) fn positions_of(mask: Array<'_>) -> Result<Buffer, Fault> {
    Ok(on!(mask.0.context(), ndweave_cpu::positions_of(flags(mask))?.into(), |card| {
        card.positions_of((mask.0.card(), mask.1))?.into()
    }))
}
