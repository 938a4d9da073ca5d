//! Running programs into memory that exists, or several at once.

use ndweave_core::{Layout, Program};

use super::{Buffer, Fault, Values};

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

/// Runs values of one shape and context in one pass, each into a new buffer with this gapless layout.
pub(crate) fn evaluate_together(all: &[Values<'_>], layout: &Layout) -> Result<Vec<Buffer>, Fault> {
    Ok(on!(
        all[0].context,
        {
            let all: Vec<_> = all.iter().map(Values::host).collect();
            ndweave_cpu::evaluate_together(&all, layout)?.into_iter().map(Buffer::from).collect()
        },
        |card| {
            let all: Vec<_> = all.iter().map(Values::card).collect();
            card.evaluate_together(&all, layout)?.into_iter().map(Buffer::from).collect()
        },
    ))
}
