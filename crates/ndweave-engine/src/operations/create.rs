//! Making arrays in new memory.

use ndweave_core::DType;
use ndweave_core::kernel::Distribution;
use ndweave_cpu::random::Stream;

use super::kernel::{job, result};
use crate::backend::{Buffer, Kernel, making};
use crate::context::Context;
use crate::error::Result;
use crate::launch::copy_reach;
use crate::schedule::small;
use crate::value::{Arg, Header, Held, Job, Share, Stored, Value, run};

/// Allocates an array, and has `write` overwrite it unless it is empty.
pub(super) fn create(
    header: Header,
    write: impl FnOnce(&mut Buffer, &Header) -> Result<()>,
) -> Result<Value> {
    let Header { shape, dtype, context } = &header;
    let mut buffer =
        context.backend().allocate(*dtype, header.size()).map_err(making(shape, *dtype))?;
    if buffer.size() > 0 {
        write(&mut buffer, &header)?;
    }
    Ok(Value(Held::Whole(Share::new(header, buffer, None))))
}

pub(crate) fn empty(header: Header) -> Result<Value> {
    create(header, |_, _| Ok(()))
}

pub(crate) fn fill(Header { shape, dtype, context }: Header, value: Arg<'_>) -> Result<Value> {
    job(value, &shape, dtype, context)?.evaluate().map(Value::from)
}

pub(crate) fn iota(len: usize, context: Context) -> Result<Value> {
    result(run(context, Kernel::Iota { len }, &[], &[], None), &[len], DType::I64, context)
}

pub(crate) fn random(
    header: Header,
    stream: Stream,
    distribution: Distribution,
    parameters: &[Arg<'_>],
) -> Result<Value> {
    if let Some(drawn) = small::draw(&header, stream, distribution, parameters) {
        return Ok(drawn);
    }
    create(header, |buffer, header @ Header { shape, dtype, context }| {
        let parameter =
            |k: usize| job(parameters[k], shape, distribution.parameters(*dtype)[k], *context);
        let (jobs, whole) = ([&parameter(0)?, &parameter(1)?], header.whole());
        let drawn = run(
            *context,
            Kernel::Draw { stream, distribution },
            &jobs,
            &[],
            Some((buffer, &whole)),
        );
        drawn.map(drop).map_err(making(shape, *dtype))
    })
}

pub(crate) fn transfer(value: &Value, to: Context) -> Result<Value> {
    if value.context == to {
        return Ok(value.clone());
    }
    let mut stored = value.stored()?;
    // Repeats don't travel, and neither do gaps.
    if stored.layout.extent().len() > stored.layout.size() {
        stored = Job::reading(&stored).evaluate_naturally()?;
    }
    let copy = copy_reach(stored.buffer(), &stored.layout, [value.context, to]);
    let (buffer, layout) = copy.map_err(making(&value.shape, value.dtype))?;
    Ok(Stored::new(buffer, layout, to).into())
}
