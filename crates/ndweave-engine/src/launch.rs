//! Starting a kernel: on its own device if that has it, and otherwise by way of the CPU.

use std::ops::Range;

use ndweave_core::{Instr, Layout, Program};
use ndweave_cpu::group::{self, Blocks, Stage};
use smallvec::SmallVec;

use crate::backend::cpu::Cpu;
use crate::backend::{Backend, Buffer, Fault, Kernel, Launch, Output, Outputs, Values};
use crate::context::Context;
use crate::profile::{self, Counts};

/// Runs a kernel whose operands are all on `context`, and counts it.
#[inline]
pub(crate) fn launch(context: Context, launch: Launch<'_>) -> Result<Outputs, Fault> {
    let (kernel, programs) = (launch.kernel, launch.programs);
    let outputs = match context.device() {
        None => Cpu.run(launch),
        Some(device) if supports(device, &launch) => device.run(launch),
        Some(_) => through_cpu(context, launch),
    };
    if outputs.is_ok() {
        profile::count(|| cost(&kernel, programs));
    }
    outputs
}

/// Runs a group on the CPU, and counts it as one kernel. It gives the stages that are kept.
pub(crate) fn launch_group(
    stages: &[Stage<'_>],
    blocks: &Blocks<'_>,
) -> Result<Vec<Buffer>, Fault> {
    let buffers = group::run(blocks)?;
    profile::count(|| {
        let operands = stages.iter().flat_map(|stage| &stage.operands);
        let operations =
            operands.map(|operand| operations(operand.program)).fold(0, usize::wrapping_add);
        Counts { kernels: 1, operations, ..Counts::default() }
    });
    Ok(buffers.into_iter().map(Buffer::from).collect())
}

/// Runs each of a program's `results` into all of its buffer in `outs`, on the CPU. An input of `None` reads
/// the one of those that `owners` gives for it.
pub(crate) fn launch_overwrite<'a>(
    program: &Program,
    results: &[ndweave_core::Value],
    (inputs, owners): (impl Iterator<Item = Option<&'a Buffer>>, &[usize]),
    outs: impl Iterator<Item = &'a mut Buffer>,
) {
    let inputs: SmallVec<[_; 8]> = inputs.map(|input| input.and_then(Buffer::host)).collect();
    let mut outs: SmallVec<[_; 4]> = outs.filter_map(Buffer::host_mut).collect();
    ndweave_cpu::overwrite_together(program, results, (&inputs, owners), &mut outs);
    profile::count(|| Counts { kernels: 1, operations: operations(program), ..Counts::default() });
}

fn operations(program: &Program) -> usize {
    let applied = program.instrs().iter().filter(|(instr, _)| matches!(instr, Instr::Apply(..)));
    applied.count().wrapping_mul(program.size())
}

fn cost(kernel: &Kernel<'_>, programs: &[Values<'_>]) -> Counts {
    let mut counts = Counts { kernels: 1, ..Counts::default() };
    for Values { program, .. } in programs {
        counts.operations = counts.operations.wrapping_add(operations(program));
        if let (Kernel::Store | Kernel::Evaluate { .. }, [(Instr::Load(_), dtype)]) =
            (kernel, program.instrs())
        {
            counts.bytes_copied = program.size() * dtype.itemsize();
        }
    }
    counts
}

fn supports(
    device: &dyn Backend,
    Launch { kernel, programs, arrays, target }: &Launch<'_>,
) -> bool {
    let computed =
        programs.iter().flat_map(|values| values.program.instrs()).map(|&(_, dtype)| dtype);
    let stored = arrays.iter().map(|(buffer, _)| buffer.dtype());
    let written = target.as_ref().map(|(buffer, _)| buffer.dtype());
    let made = match *kernel {
        Kernel::Iota { .. } => Some(ndweave_core::DType::I64),
        Kernel::Scan { dtype, .. } => Some(dtype),
        Kernel::Reduce { reduction, .. } => Some(reduction.result(programs[0].program.dtype())),
        _ => None,
    };
    computed.chain(stored).chain(written).chain(made).all(|dtype| device.supports(kernel, dtype))
        && programs.iter().all(|values| device.supports_program(values.program))
}

/// Copies the operands to main memory, runs the kernel there, and copies the results back.
#[cold]
fn through_cpu(
    context: Context,
    Launch { kernel, programs, arrays, target }: Launch<'_>,
) -> Result<Outputs, Fault> {
    let fetch =
        |buffer: &Buffer, layout: &Layout| copy_reach(buffer, layout, [context, Context::cpu()]);
    let arrays: Vec<_> =
        arrays.iter().map(|(buffer, layout)| fetch(buffer, layout)).collect::<Result<_, _>>()?;
    let mut fetched: Vec<(Program, Vec<Option<Buffer>>)> = Vec::new();
    for Values { program, inputs } in programs {
        let (mut program, mut buffers) = ((*program).clone(), Vec::new());
        for (k, buffer) in inputs.iter().enumerate() {
            let copy =
                buffer.map(|buffer| fetch(buffer, &program.inputs()[k].layout)).transpose()?;
            buffers.push(copy.map(|(copy, layout)| {
                program.move_input(k, layout.offset);
                copy
            }));
        }
        fetched.push((program, buffers));
    }
    // A scatter can reach anywhere in its target, so all of that travels.
    let whole = |buffer: &Buffer, ends| copy_range(buffer, 0..buffer.size(), ends);
    let mut written =
        target.as_ref().map(|(buffer, _)| whole(buffer, [context, Context::cpu()])).transpose()?;

    let inputs: Vec<Vec<_>> =
        fetched.iter().map(|(_, buffers)| buffers.iter().map(Option::as_ref).collect()).collect();
    let programs: Vec<_> = fetched
        .iter()
        .zip(&inputs)
        .map(|((program, _), inputs)| Values { program, inputs })
        .collect();
    let arrays: SmallVec<[_; 2]> = arrays.iter().map(|(buffer, layout)| (buffer, layout)).collect();
    let place = written.as_mut().zip(target.as_ref().map(|&(_, layout)| layout));
    let outputs =
        Cpu.run(Launch { kernel, programs: &programs, arrays: &arrays, target: place })?;

    let back = |buffer: &Buffer| whole(buffer, [Context::cpu(), context]);
    if let (Some((buffer, _)), Some(written)) = (target, written) {
        *buffer = back(&written)?;
    }
    outputs
        .into_iter()
        .map(|Output { buffer, layout }| Ok(Output { buffer: back(&buffer)?, layout }))
        .collect()
}

/// Copies the part of `buffer` that `layout` reaches from one context to another, and says where the
/// elements then are.
pub(crate) fn copy_reach(
    buffer: &Buffer,
    layout: &Layout,
    ends: [Context; 2],
) -> Result<(Buffer, Layout), Fault> {
    let extent = layout.extent();
    let (start, end) = (extent.start as usize, extent.end as usize);
    let offset = if start < end { layout.offset - start } else { 0 };
    Ok((copy_range(buffer, start..end, ends)?, Layout { offset, ..layout.clone() }))
}

/// From one device to another, the elements go by way of main memory.
fn copy_range(
    buffer: &Buffer,
    range: Range<usize>,
    [from, to]: [Context; 2],
) -> Result<Buffer, Fault> {
    let (dtype, width) = (buffer.dtype(), buffer.dtype().itemsize());
    if let Some(host) = buffer.host() {
        let copy =
            to.backend().upload(dtype, &host.as_bytes()[range.start * width..range.end * width])?;
        count_transfer(copy.bytes());
        return Ok(copy);
    }
    let mut copy = ndweave_cpu::Buffer::blank(dtype, range.len())?;
    download(from, buffer, range.start, &mut copy)?;
    match to.device() {
        None => Ok(copy.into()),
        Some(_) => copy_range(&copy.into(), 0..range.len(), [Context::cpu(), to]),
    }
}

/// Overwrites `out` with the elements of a device's `buffer` from `start` on.
pub(crate) fn download(
    from: Context,
    buffer: &Buffer,
    start: usize,
    out: &mut ndweave_cpu::Buffer,
) -> Result<(), Fault> {
    out.write_bytes(|bytes| from.backend().download(buffer, start, bytes))?;
    count_transfer(out.bytes());
    Ok(())
}

fn count_transfer(bytes: usize) {
    profile::count(|| Counts {
        transfers: usize::from(bytes > 0),
        bytes_transferred: bytes,
        ..Counts::default()
    });
}
