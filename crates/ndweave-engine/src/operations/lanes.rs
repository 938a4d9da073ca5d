//! Kernels that compute their one operand as they go along its lanes.

use ndweave_core::dtype::{complex, real};
use ndweave_core::fft::{Direction, Transform};
use ndweave_core::{AxisSet, DType, Dims, Reduction, dims};

use super::kernel::{job_of, result};
use crate::backend::Kernel;
use crate::error::Result;
use crate::schedule::{defer, grouping};
use crate::shape::Shape;
use crate::value::{Deferred, Header, Value, run};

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
    let (operand, all) = (reduction.operand(dtype), value.shape.iter().enumerate());
    let shape: Dims = match keep {
        true => axes.collapsed(&value.shape),
        false => all.filter(|&(axis, _)| !axes.contains(axis)).map(|(_, &len)| len).collect(),
    };
    if grouping::defers_reduction(value, axes, keep) {
        let header = Header {
            shape: Shape(shape),
            dtype: reduction.result(operand),
            context: value.context,
        };
        return defer(
            header,
            Deferred::Reduce { source: value.clone(), operand: dtype, reduction, axes },
        );
    }
    let mut job = job_of(value, dtype)?;
    job.cast(operand);
    job.reduce(reduction, axes, &shape).map(Value::from)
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
