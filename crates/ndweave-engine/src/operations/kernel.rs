//! From values to a kernel's operands, and from its result to a value.

use ndweave_core::DType;

use crate::backend::{Fault, Output, Outputs, making};
use crate::context::Context;
use crate::error::Result;
use crate::schedule::fuse;
use crate::value::{Arg, Header, Held, Job, Share, Stored, Value};

/// The job that gives `arg` as an array of `shape` and `dtype`.
#[inline]
pub(super) fn job(arg: Arg<'_>, shape: &[usize], dtype: DType, context: Context) -> Result<Job> {
    let mut job = Job::new(shape, context);
    fuse(&mut job, arg, dtype)?;
    Ok(job)
}

/// The job that gives `value` as `dtype`.
#[inline]
pub(super) fn job_of(value: &Value, dtype: DType) -> Result<Job> {
    job(Arg::Array(value), &value.shape, dtype, value.context)
}

/// The one result of a kernel, which was to be an array of `shape` and `dtype`.
#[inline]
pub(super) fn result(
    outputs: Result<Outputs, Fault>,
    shape: &[usize],
    dtype: DType,
    context: Context,
) -> Result<Value> {
    let output = outputs.map_err(making(shape, dtype))?.pop();
    Ok(wrap(output.expect("the kernel has a result"), shape, context))
}

#[inline]
pub(super) fn wrap(Output { buffer, layout }: Output, shape: &[usize], context: Context) -> Value {
    match layout {
        Some(layout) => Stored::new(buffer, layout, context).into(),
        None => {
            let header = Header { shape: shape.into(), dtype: buffer.dtype(), context };
            Value(Held::Whole(Share::new(header, buffer, None)))
        }
    }
}
