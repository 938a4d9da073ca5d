//! An NVIDIA GPU as a back end.

use ndweave_core::DType;
use ndweave_core::kernel::Combine;
use ndweave_core::kernel::Distribution::{Gamma, Poisson};
use ndweave_cuda::{self as cuda, Card, Lanes, Positions};

use super::buffer::Buffer;
use super::fault::Fault;
use super::interface::{Backend, Traits};
use super::kernel::{Kernel, Launch, Output, Outputs};
use crate::error::failure;

impl Backend for Card {
    fn traits(&self) -> Traits {
        Traits {
            number: Some(self.number()),
            starts_quickly: false,
            compiles: true,
            saturation: 64 << 20,
        }
    }

    fn capacity(&self) -> usize {
        Card::capacity(*self)
    }

    fn allocate(&self, dtype: DType, len: usize) -> Result<Buffer, Fault> {
        if dtype != DType::Bool {
            return Ok(Card::allocate(*self, dtype, len)?.into());
        }
        // What the memory holds may be no valid `Bool`.
        let no = ndweave_core::Scalar::new(ndweave_core::Number::Bool(false), dtype);
        let layout = ndweave_core::Layout::row_major(&[len]);
        Ok(self.evaluate(&cuda::Values::constant(&[len], no), &layout)?.into())
    }

    fn upload(&self, dtype: DType, bytes: &[u8]) -> Result<Buffer, Fault> {
        Ok(Card::upload(*self, dtype, bytes)?.into())
    }

    fn download(&self, buffer: &Buffer, start: usize, out: &mut [u8]) -> Result<(), Fault> {
        Ok(buffer.memory::<cuda::Buffer>().read(start, out)?)
    }

    fn supports(&self, kernel: &Kernel<'_>, _: DType) -> bool {
        use Kernel::*;
        matches!(kernel, Store | Evaluate { .. } | Iota { .. })
            || matches!(kernel, Draw { distribution, .. } if !matches!(distribution, Gamma | Poisson))
            || matches!(kernel, Reduce { .. } | Scan { .. } | Fft { .. })
            || matches!(kernel, MatMul | Gemm { .. } | Convolve(_) | Conv2d(_))
            || matches!(kernel, SparseTimesDense { is_transposed: false, .. })
            || matches!(kernel, Gather { .. } | Compress | NonZero)
            || matches!(kernel, Scatter { combine: Combine::Replace | Combine::Add, .. })
            || matches!(kernel, Sort { .. } | ArgSort { .. } | Search(_))
    }

    fn run(
        &self,
        Launch { kernel, programs, arrays, target }: Launch<'_>,
    ) -> Result<Outputs, Fault> {
        let card = *self;
        let values = |k: usize| {
            let buffers = programs[k].inputs.iter().flatten().map(|buffer| buffer.memory());
            cuda::Values::new(programs[k].program, buffers)
        };
        let array = |k: usize| (arrays[k].0.memory::<cuda::Buffer>(), arrays[k].1);
        let lanes = |k: usize, len: usize| {
            let (buffer, layout) = array(k);
            Lanes { buffer, range: layout.offset..layout.offset + layout.size(), len }
        };

        if let Some((out, place)) = target {
            let out = out.memory_mut();
            match kernel {
                Kernel::Store => {
                    let inputs = programs[0].inputs.iter().map(|input| input.map(Buffer::memory));
                    card.store(programs[0].program, inputs, out, place)
                }
                Kernel::Gemm { alpha, beta } => {
                    card.gemm(alpha, array(0), array(1), beta, (out, place))
                }
                Kernel::Scatter { layout, run, combine } => card.scatter(
                    out,
                    &Positions { layout, shifts: values(0), run },
                    &values(1),
                    combine,
                ),
                Kernel::Draw { stream, distribution } => {
                    card.draw(out, stream.words(), distribution, &[values(0), values(1)])
                }
                _ => unreachable!("no other kernel has a target"),
            }?;
            return Ok(Outputs::new());
        }
        let output = match kernel {
            Kernel::Evaluate { results: [_], layout } => {
                Output::new(card.evaluate(&values(0), layout)?)
            }
            Kernel::Evaluate { results, layout } => {
                let buffers = card.evaluate_together(&values(0), results, layout)?;
                return Ok(buffers.into_iter().map(Output::new).collect());
            }
            Kernel::Iota { len } => Output::new(card.indices(len)?),
            Kernel::Reduce { reduction, axes } => {
                Output::laid(card.reduce(&values(0), reduction, axes)?)
            }
            Kernel::Scan { reduction, axis, dtype } => {
                Output::laid(card.scan(&values(0), reduction, axis, dtype)?)
            }
            Kernel::Fft { axis, transform, scale } => {
                Output::laid(card.transform(&values(0), axis, transform, scale)?)
            }
            Kernel::MatMul => Output::new(card.matmul(array(0), array(1))?),
            Kernel::SparseTimesDense { .. } => {
                Output::new(card.sparse_times_dense([0, 1, 2].map(array), array(3))?)
            }
            Kernel::Convolve(wanted) => Output::new(card.convolve(array(0), array(1), wanted)?),
            Kernel::Conv2d(slides) => Output::new(card.conv2d(array(0), array(1), slides)?),
            Kernel::Gather { layout, run } => {
                Output::new(card.gather(array(0).0, &Positions { layout, shifts: values(0), run })?)
            }
            Kernel::Compress => Output::new(card.compress(&values(0), array(0))?),
            Kernel::NonZero => Output::new(card.positions_of(array(0))?),
            Kernel::Sort { lane, direction } => Output::new(card.sort(&lanes(0, lane), direction)?),
            Kernel::ArgSort { lane, direction, count } => {
                Output::new(card.argsort(&lanes(0, lane), direction, count)?)
            }
            Kernel::Search(query) => {
                let [table, values] = [0, 1].map(|k| lanes(k, arrays[k].1.size()));
                Output::new(card.search(&table, &values, query)?)
            }
            _ => unreachable!("the others have a target, or are not supported"),
        };
        Ok([output].into())
    }

    fn wait(&self) -> Result<(), Fault> {
        Ok(Card::wait(*self)?)
    }

    fn release(&self) {
        // A card that has faulted says so to whoever reads from it.
        let _ = Card::release(*self);
    }
}

impl From<cuda::Buffer> for Buffer {
    fn from(buffer: cuda::Buffer) -> Buffer {
        Buffer::on_device(buffer.dtype(), buffer.size(), buffer)
    }
}

impl From<cuda::Error> for Fault {
    fn from(error: cuda::Error) -> Fault {
        match error {
            cuda::Error::OutOfMemory { card, bytes, free, total } => {
                Fault::DeviceMemory { number: card, bytes, free, total }
            }
            cuda::Error::Unsupported(message) => failure!(Unsupported, "{message}").into(),
            cuda::Error::Fault(message) => failure!(Device, "{message}").into(),
        }
    }
}
