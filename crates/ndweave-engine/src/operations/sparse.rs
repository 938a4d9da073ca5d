//! The kernels on sparse matrices, each of which is its values, indices and pointers.

use ndweave_core::dims;
use smallvec::SmallVec;

use super::kernel::{result, wrap};
use crate::backend::{Fault, Kernel, Output, Outputs};
use crate::context::Context;
use crate::error::Result;
use crate::value::{Arg, Stored, Value, common_context, run};

/// Runs `kernel` on the `inputs` in row-major order.
fn on_all(kernel: Kernel<'_>, inputs: &[Arg<'_>]) -> Result<(Result<Outputs, Fault>, Context)> {
    let context = common_context(inputs)?;
    let stored = inputs.iter().filter_map(|input| input.array()).map(Value::row_major);
    let stored: SmallVec<[_; 4]> = stored.collect::<Result<_>>()?;
    let arrays: SmallVec<[_; 6]> = stored.iter().map(Stored::array).collect();
    Ok((run(context, kernel, &[], &arrays, None), context))
}

pub(crate) fn sparse_times_dense(
    rows: usize,
    is_transposed: bool,
    inputs: &[Arg<'_>],
) -> Result<Value> {
    let dense = inputs[3].array().expect("this input is an array");
    let (outputs, context) = on_all(Kernel::SparseTimesDense { rows, is_transposed }, inputs)?;
    let mut shape = dims(&dense.shape);
    shape[0] = rows;
    result(outputs, &shape, dense.dtype, context)
}

/// The `N` results of `kernel`, as vectors.
pub(crate) fn as_vectors<const N: usize>(
    kernel: Kernel<'_>,
    inputs: &[Arg<'_>],
) -> Result<[Value; N]> {
    let (outputs, context) = on_all(kernel, inputs)?;
    let vector = |output: Output| {
        let len = output.buffer.size();
        wrap(output, &[len], context)
    };
    let mut vectors = outputs.map_err(Fault::error)?.into_iter().map(vector);
    Ok(std::array::from_fn(|_| vectors.next().expect("the kernel has as many results")))
}
