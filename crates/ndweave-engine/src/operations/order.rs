//! Sorting and searching.

use ndweave_core::kernel::{Direction, Query};
use ndweave_core::{DType, Number, dims};

use super::create::fill;
use super::kernel::{job_of, result};
use crate::backend::Kernel;
use crate::error::Result;
use crate::value::{Arg, Header, Stored, Value, run};

/// The elements in row-major order. Storing a rearrangement of a pending array would store that too.
fn lanes(value: &Value) -> Result<Stored> {
    if value.is_pending() { job_of(value, value.dtype)?.evaluate() } else { value.row_major() }
}

fn on_lanes(kernel: Kernel<'_>, value: &Value, shape: &[usize], dtype: DType) -> Result<Value> {
    result(
        run(value.context, kernel, &[], &[lanes(value)?.array()], None),
        shape,
        dtype,
        value.context,
    )
}

pub(crate) fn sort(value: &Value, direction: Direction) -> Result<Value> {
    let lane = value.shape[value.shape.rank() - 1];
    on_lanes(Kernel::Sort { lane, direction }, value, &value.shape, value.dtype)
}

pub(crate) fn argsort(value: &Value, direction: Direction, count: usize) -> Result<Value> {
    let mut shape = dims(&value.shape);
    let lane = std::mem::replace(&mut shape[value.shape.rank() - 1], count);
    if lane == 1 {
        let header = Header { dtype: DType::I64, ..Header::clone(value) };
        return value.eval().and_then(|()| fill(header, Arg::Number(Number::Int(0), DType::I64)));
    }
    on_lanes(Kernel::ArgSort { lane, direction, count }, value, &shape, DType::I64)
}

pub(crate) fn select(value: &Value, lane: usize, ranks: &[i64]) -> Result<Value> {
    on_lanes(
        Kernel::Select { lane, ranks },
        value,
        &[value.size() / lane, ranks.len()],
        value.dtype,
    )
}

pub(crate) fn search(table: &Value, values: &Value, query: Query) -> Result<Value> {
    let context = table.context.shared_with(values.context)?;
    let (sorted, wanted) = (table.row_major()?, lanes(values)?);
    let outputs = run(context, Kernel::Search(query), &[], &[sorted.array(), wanted.array()], None);
    result(
        outputs,
        &values.shape,
        if query == Query::Present { DType::Bool } else { DType::I64 },
        context,
    )
}
