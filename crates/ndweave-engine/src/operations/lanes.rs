//! Kernels that compute their one operand as they go along its lanes.

use ndweave_core::dtype::{complex, real};
use ndweave_core::fft::{Direction, Transform};
use ndweave_core::{AxisSet, DType, Dims, Reduction, dims};

use super::kernel::{job_of, result};
use crate::backend::{Kernel, Output, making};
use crate::error::Result;
use crate::value::{Stored, Value, run};

/// Runs `kernel` on `value`, converted to `operand`, for a result of `shape` and `dtype`.
pub(crate) fn along_lanes(
    kernel: Kernel<'_>,
    (value, operand): (&Value, DType),
    shape: &[usize],
    dtype: DType,
) -> Result<Value> {
    result(
        run(value.context, kernel, &[&job_of(value, operand)?], &[], None),
        shape,
        dtype,
        value.context,
    )
}

pub(crate) fn reduce(
    value: &Value,
    dtype: DType,
    reduction: Reduction,
    axes: AxisSet,
    keep: bool,
) -> Result<Value> {
    let (mut job, operand) = (job_of(value, dtype)?, reduction.operand(dtype));
    job.cast(operand);
    let others = || (0..value.shape.rank()).filter(|&axis| !axes.contains(axis));
    let outputs = run(value.context, Kernel::Reduce { reduction, axes }, &[&job], &[], None);
    let mut outputs =
        outputs.map_err(|fault| {
            making(
                &others().map(|axis| value.shape[axis]).collect::<Dims>(),
                reduction.result(operand),
            )(fault)
        })?;
    let Some(Output { buffer, layout: Some(mut layout) }) = outputs.pop() else {
        unreachable!("a reduction says where its results are")
    };
    if !keep {
        layout = layout.arranged(others().map(Some));
    }
    Ok(Stored::new(buffer, layout, value.context).into())
}

pub(crate) fn fft(
    value: &Value,
    operand: DType,
    axis: usize,
    transform: Transform,
    scale: f64,
) -> Result<Value> {
    let mut shape = dims(&value.shape);
    shape[axis] = transform.output_len();
    let dtype =
        if transform.direction == Direction::ToReal { real(operand) } else { complex(operand) };
    along_lanes(Kernel::Fft { axis, transform, scale }, (value, operand), &shape, dtype)
}
