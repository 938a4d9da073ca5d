//! Running programs into memory that exists.

use ndweave_core::{Layout, Program};

use super::{Buffer, Fault};

/// Runs `program` into the elements of `out` that `layout` names. Its inputs are on the same context,
/// and one of `None` reads those same elements, as they were before.
pub(crate) fn store<'a>(
    program: &Program,
    inputs: impl ExactSizeIterator<Item = Option<&'a Buffer>>,
    out: &mut Buffer,
    layout: &Layout,
) -> Result<(), Fault> {
    on!(
        out.context(),
        ndweave_cpu::store(
            program,
            inputs.map(|input| input.map(Buffer::host)),
            out.host_mut(),
            layout
        ),
        |card| card.store(
            program,
            inputs.map(|input| input.map(Buffer::card)),
            out.card_mut(),
            layout
        )?,
    );
    Ok(())
}
