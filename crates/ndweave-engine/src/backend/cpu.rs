//! The CPU as a back end. It has every kernel.

use ndweave_core::dtype::working;
use ndweave_core::{DType, Instr, Layout, Program};
#[cfg(feature = "linalg")]
use ndweave_cpu::factor;
use ndweave_cpu::random::{self, Parameter};
use ndweave_cpu::{self as cpu, Positions, matmul, sort, sparse};
use smallvec::SmallVec;

use super::buffer::Buffer;
use super::fault::Fault;
use super::interface::{Backend, Traits};
use super::kernel::{Kernel, Launch, Output, Outputs, Values};

pub(crate) struct Cpu;

impl Cpu {
    /// Its saturation is enough for a product of about 512 by 512, below which converting the operands
    /// costs as much as multiplying them.
    pub const TRAITS: Traits =
        Traits { number: None, starts_quickly: true, compiles: false, saturation: 4 << 20 };
}

impl Backend for Cpu {
    fn traits(&self) -> Traits {
        Cpu::TRAITS
    }

    fn capacity(&self) -> usize {
        cpu::memory::limit()
    }

    fn allocate(&self, dtype: DType, len: usize) -> Result<Buffer, Fault> {
        Ok(cpu::Buffer::blank(dtype, len)?.into())
    }

    fn upload(&self, dtype: DType, bytes: &[u8]) -> Result<Buffer, Fault> {
        let mut buffer = cpu::Buffer::blank(dtype, bytes.len() / dtype.itemsize())?;
        buffer.write_bytes(|out| out.copy_from_slice(bytes));
        Ok(buffer.into())
    }

    fn download(&self, buffer: &Buffer, start: usize, out: &mut [u8]) -> Result<(), Fault> {
        out.copy_from_slice(
            &host(buffer).as_bytes()[start * buffer.dtype().itemsize()..][..out.len()],
        );
        Ok(())
    }

    /// A product of half floats is asked for in `F32`. No other kernel is refused.
    fn supports(&self, kernel: &Kernel<'_>, dtype: DType) -> bool {
        !matches!(kernel, Kernel::Dot | Kernel::MatMul | Kernel::Gemm { .. })
            || dtype == working(dtype)
    }

    fn explain(&self, program: &Program) -> String {
        cpu::compiler::explain(program)
    }

    #[inline]
    fn run(&self, mut launch: Launch<'_>) -> Result<Outputs, Fault> {
        let (Kernel::Store, Some((out, layout))) = (&launch.kernel, &mut launch.target) else {
            return run(launch);
        };
        let Values { program, inputs } = launch.programs[0];
        cpu::store(program, inputs.iter().map(|input| input.map(host)), host_mut(out), layout);
        Ok(Outputs::new())
    }
}

fn run(Launch { kernel, programs, arrays, target }: Launch<'_>) -> Result<Outputs, Fault> {
    let mut buffers = [SmallVec::<[_; 8]>::new(), SmallVec::new()];
    for (buffers, values) in buffers.iter_mut().zip(programs) {
        buffers.extend(values.inputs.iter().flatten().copied().map(host));
    }
    let values = |k: usize| cpu::Values(programs[k].program, &buffers[k]);
    let array = |k: usize| (host(arrays[k].0), arrays[k].1);
    let lanes = |k: usize, len: usize| {
        let (buffer, layout) = array(k);
        sort::Lanes { buffer, range: layout.offset..layout.offset + layout.size(), len }
    };
    let flags = || &array(0).0.as_slice::<bool>()[arrays[0].1.offset..][..arrays[0].1.size()];

    if let Some((out, place)) = target {
        let out = host_mut(out);
        match kernel {
            Kernel::Gemm { alpha, beta } => {
                matmul::gemm(alpha, array(0), array(1), beta, (out, place))?
            }
            Kernel::Scatter { layout, run, combine } => {
                cpu::scatter(out, Positions { layout, shifts: values(0), run }, values(1), combine)
            }
            Kernel::Draw { stream, distribution } => {
                random::fill(out, stream, distribution, [0, 1].map(|k| parameter(values(k))))
            }
            _ => unreachable!("no other kernel has a target"),
        }
        return Ok(Outputs::new());
    }
    let buffer = match kernel {
        Kernel::Evaluate { results: [_], layout } => {
            cpu::evaluate(values(0).0, values(0).1, layout)?
        }
        Kernel::Evaluate { results, layout } => {
            return several(cpu::evaluate_together(values(0), results, layout)?);
        }
        Kernel::Iota { len } => {
            let mut count = 0i64..;
            cpu::Buffer::from_fn(len, || count.next().unwrap_or_default())?
        }
        Kernel::Reduce { reduction, axes } => {
            return laid(cpu::reduce(values(0).0, values(0).1, reduction, axes)?);
        }
        Kernel::Scan { reduction, axis, dtype } => {
            return laid(cpu::scan(values(0), reduction, axis, dtype)?);
        }
        #[cfg(feature = "fft")]
        Kernel::Fft { axis, transform, scale } => {
            cpu::fft::transform(values(0), axis, transform, scale)?
        }
        #[cfg(not(feature = "fft"))]
        Kernel::Fft { .. } => unreachable!("only the `fft` feature asks for one"),
        Kernel::Dot => matmul::dot(array(0), array(1))?,
        Kernel::MatMul => matmul::matmul(array(0), array(1))?,
        Kernel::NarrowMatMul { is_scaled } => {
            let mut scales = (2..arrays.len()).map(array);
            matmul::narrow([0, 1].map(|k| matmul::Factor {
                elements: array(k),
                scales: is_scaled[k].then(|| scales.next()).flatten(),
            }))?
        }
        Kernel::SparseTimesDense { rows, is_transposed } => {
            sparse::times_dense([0, 1, 2].map(array), array(3), rows, is_transposed)?
        }
        Kernel::SparseTimesSparse { columns } => {
            return several(sparse::times_sparse(
                [0, 1, 2].map(array),
                [3, 4, 5].map(array),
                columns,
            )?);
        }
        Kernel::SortEntries { rows } => {
            return several(sparse::sort_entries(array(0), array(1), rows)?);
        }
        Kernel::Convolve(wanted) => cpu::convolve::convolve(array(0), array(1), wanted)?,
        Kernel::Conv2d(slides) => cpu::conv2d::conv2d(array(0), array(1), slides)?,
        Kernel::Gather { layout, run } => {
            cpu::gather(array(0).0, Positions { layout, shifts: values(0), run })?
        }
        Kernel::Compress => cpu::compress(values(0), flags())?,
        Kernel::NonZero => cpu::positions_of(flags())?,
        Kernel::Sort { lane, direction } => sort::sort(&lanes(0, lane), direction)?,
        Kernel::ArgSort { lane, direction, count } => {
            sort::argsort(&lanes(0, lane), direction, count)?
        }
        Kernel::Select { lane, ranks } => sort::select(&lanes(0, lane), ranks)?,
        Kernel::Search(query) => {
            let [table, values] = [0, 1].map(|k| lanes(k, arrays[k].1.size()));
            sort::search(&table, &values, query)?
        }
        #[cfg(feature = "linalg")]
        Kernel::Factor { task, count } => {
            let inputs = [0, arrays.len() - 1].map(|k| (array(k).0, arrays[k].1.offset));
            return match factor::factor(task, count, inputs) {
                Ok(results) => several(results),
                Err(factor::Error::OutOfMemory(refused)) => Err(refused.into()),
                Err(factor::Error::Matrix(number, why)) => Err(Fault::Matrix(number, why)),
            };
        }
        Kernel::Custom(function) => {
            function(&(0..programs.len()).map(values).collect::<SmallVec<[_; 2]>>())?
        }
        Kernel::Store | Kernel::Gemm { .. } | Kernel::Scatter { .. } | Kernel::Draw { .. } => {
            unreachable!("these have a target")
        }
    };
    Ok([Output::new(buffer)].into())
}

fn several(results: impl IntoIterator<Item = cpu::Buffer>) -> Result<Outputs, Fault> {
    Ok(results.into_iter().map(Output::new).collect())
}

fn laid(result: (cpu::Buffer, Layout)) -> Result<Outputs, Fault> {
    Ok([Output::laid(result)].into())
}

fn parameter(values: cpu::Values<'_>) -> Parameter<'_> {
    match values.0.instrs() {
        [(Instr::Const(scalar), _)] => Parameter::Same(*scalar),
        _ => Parameter::Each(values),
    }
}

#[inline]
fn host(buffer: &Buffer) -> &cpu::Buffer {
    buffer.host().expect("the context was checked")
}

#[inline]
fn host_mut(buffer: &mut Buffer) -> &mut cpu::Buffer {
    buffer.host_mut().expect("the context was checked")
}
