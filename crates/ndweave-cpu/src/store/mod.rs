//! Running programs for their values.

mod grids;
#[cfg(test)]
mod tests;
mod walks;

use ndweave_core::{Instr, Layout, Program, Value};
use smallvec::SmallVec;

use crate::memory::{Buffer, OutOfMemory};
use crate::tile::Values;

/// The buffer of each input, and for any that is `None`, which output it reads: by default the first.
type Inputs<'a> = (&'a [Option<&'a Buffer>], &'a [usize]);

/// Runs `program` into a new buffer, laid out as `layout`, which must be gapless.
#[inline]
pub fn evaluate(
    program: &Program,
    inputs: &[&Buffer],
    layout: &Layout,
) -> Result<Buffer, OutOfMemory> {
    let mut out = Buffer::new(program.dtype(), program.size())?;
    store(program, inputs.iter().copied().map(Some), &mut out, layout);
    Ok(out)
}

/// As [`evaluate`], for each of `results` in one pass.
pub fn evaluate_together(
    Values(program, inputs): Values<'_>,
    results: &[Value],
    layout: &Layout,
) -> Result<Vec<Buffer>, OutOfMemory> {
    let allocate = |&result: &Value| Buffer::new(program.dtype_of(result), program.size());
    let mut outs: Vec<Buffer> = results.iter().map(allocate).collect::<Result<_, _>>()?;
    let inputs: SmallVec<[_; 16]> = inputs.iter().copied().map(Some).collect();
    store_all(program, results, (&inputs, &[]), &mut Vec::from_iter(&mut outs), layout);
    Ok(outs)
}

/// Runs `program` into the elements of `out` that `layout` names.
///
/// An input of `None` reads those same elements, as they were before.
pub fn store<'a>(
    program: &Program,
    inputs: impl ExactSizeIterator<Item = Option<&'a Buffer>>,
    out: &mut Buffer,
    layout: &Layout,
) {
    let mut list = SmallVec::<[_; 16]>::new();
    inputs.for_each(|input| list.push(input));
    store_all(program, &[program.result()], (&list, &[]), &mut [out], layout);
}

/// Runs each of `results` into the first elements of its buffer in `outs`, in row-major order.
///
/// An input of `None` reads the old elements of one of those. The second list says which, for each input.
pub fn overwrite_together(
    program: &Program,
    results: &[Value],
    inputs: Inputs<'_>,
    outs: &mut [&mut Buffer],
) {
    let is_read = |&result: &Value| matches!(program.instrs()[result].0, Instr::Load(_));
    assert!(!results.iter().any(is_read));
    store_all(program, results, inputs, outs, &Layout::row_major(program.shape()));
}

/// As [`store`], for each of `results`.
fn store_all(
    program: &Program,
    results: &[Value],
    (inputs, owners): Inputs<'_>,
    outs: &mut [&mut Buffer],
    layout: &Layout,
) {
    let dtypes = results.iter().map(|&result| program.dtype_of(result));
    assert!(dtypes.eq(outs.iter().map(|out| out.dtype())));
    assert!(program.shape().iter().eq(&layout.shape) && inputs.len() == program.inputs().len());
    if program.size() == 0 {
        return;
    }
    if let ([out], &[result]) = (&mut *outs, results)
        && result == program.result()
        && grids::store(program, inputs, out, layout)
    {
        return;
    }
    walks::store(program, results, (inputs, owners), outs, layout);
}
