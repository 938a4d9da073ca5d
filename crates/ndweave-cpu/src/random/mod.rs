//! Random arrays. An element depends only on the [`Stream`], its position and its parameters, so
//! neither threads nor instruction sets can change a bit. `docs/random.md` defines each stream.

mod continuous;
mod discrete;
mod exact;
mod gamma;
mod philox;
mod poisson;

use ndweave_core::kernel::Distribution;
use ndweave_core::number::{bf16, f16};
use ndweave_core::{DType, Native, Scalar};

use self::continuous::{exponential, normal, round_down, uniform};
use self::discrete::{binomial, integers};
use self::philox::Reader;
pub use self::philox::Stream;
use crate::memory::Buffer;
use crate::simd::Level;
use crate::tile::{Machine, Plan, Values};
use crate::{kernels, threads};

/// How many elements go through each step together: few, so that a small draw has little scratch
/// memory to clear.
const CHUNK: usize = 256;
/// About the time that an element takes, in additions.
const COST: usize = 16;

/// A parameter of a [`Distribution`], within its range.
#[derive(Clone, Copy)]
pub enum Parameter<'a> {
    /// One value for all elements.
    Same(Scalar),
    /// A value for each.
    Each(Values<'a>),
}

/// Overwrites `out`, which is not empty, with a draw from `distribution`.
pub fn fill(
    out: &mut Buffer,
    stream: Stream,
    distribution: Distribution,
    parameters: [Parameter<'_>; 2],
) {
    use DType::{BF16, F16, F64};
    use Distribution::*;

    let narrow = |limits| {
        move |bits: &mut Reader, first, low: &[f32], high: &[f32], out: &mut [f32]| {
            uniform(bits, first, low, high, out);
            round_down(bits, &mut out[..low.len()], limits);
        }
    };
    let draw = Draw { out, stream, parameters };
    match (distribution, draw.out.dtype()) {
        (Uniform, F16) => draw.run(&narrow([f16::EPSILON, f16::from_bits(1)].map(f32::from))),
        (Uniform, BF16) => draw.run(&narrow([bf16::EPSILON, bf16::from_bits(1)].map(f32::from))),
        (Uniform, F64) => draw.run(&uniform::<f64>),
        (Uniform, _) => draw.run(&uniform::<f32>),
        (Normal, F64) => draw.run(&normal::<f64>),
        (Normal, _) => draw.run(&normal::<f32>),
        (Exponential, F64) => draw.run(&exponential::<f64>),
        (Exponential, _) => draw.run(&exponential::<f32>),
        (Integers, _) => draw.run(&integers),
        (Binomial, _) => draw.run(&binomial),
        (Gamma, _) => draw.run(&gamma::gamma),
        (Poisson, _) => draw.run(&poisson::poisson),
    }
}

/// The first `F64` that [`fill`] would draw from a uniform distribution, or else a normal one.
pub fn first(stream: Stream, is_uniform: bool, [a, b]: [f64; 2]) -> f64 {
    let (bits, out) = (&mut Reader::new(stream, Level::current()), &mut [0.0; 2]);
    if is_uniform {
        uniform(bits, 0, &[a], &[b], out)
    } else {
        normal(bits, 0, &[a], &[b], out)
    }
    out[0]
}

/// Makes the elements from a position on, one for each pair of parameters, in room for a [`CHUNK`].
type Sampler<'a, T, U> = &'a (dyn Fn(&mut Reader, usize, &[T], &[U], &mut [T]) + Sync);

struct Draw<'a, 'b> {
    out: &'a mut Buffer,
    stream: Stream,
    parameters: [Parameter<'b>; 2],
}

impl Draw<'_, '_> {
    fn run<T: Native, U: Native>(self, sample: Sampler<'_, T, U>) {
        let Draw { out, stream, parameters: [a, b] } = self;
        let (level, dtype, work) = (Level::current(), out.dtype(), out.size().saturating_mul(COST));
        let convert = (dtype != T::STORED_AS).then(|| kernels::cast(level, T::STORED_AS, dtype));
        let (a, b, width) = (Source::<T>::new(a), Source::<U>::new(b), dtype.itemsize());

        threads::share_parts(out.as_mut_bytes(), CHUNK * width, work, &|parts| {
            let (mut bits, mut values) = (Reader::new(stream, level), [T::default(); CHUNK]);
            let (mut a, mut b) = (a.cursor(), b.cursor());
            for (start, part) in parts {
                let firsts = (start / width..).step_by(CHUNK);
                for (out, first) in part.chunks_mut(CHUNK * width).zip(firsts) {
                    let len = out.len() / width;
                    sample(&mut bits, first, a.read(first, len), b.read(first, len), &mut values);
                    let from = values.as_ptr().cast();
                    match convert {
                        // SAFETY: the loop converts `len` values of `T` to the dtype of the buffer,
                        // and `out` is that many of its elements.
                        Some(convert) => unsafe {
                            convert(len, out.as_mut_ptr(), from, from, from)
                        },
                        None => {
                            out.copy_from_slice(bytemuck::cast_slice(T::unpadded(&values[..len])))
                        }
                    }
                }
            }
        });
    }
}

/// A [`Parameter`] made ready for threads to read.
enum Source<'a, T> {
    Same([T; CHUNK]),
    Each(Box<Plan<'a>>),
}

/// One thread's way to read a [`Source`].
enum Cursor<'a, T> {
    Same(&'a [T]),
    Each(Machine<'a>),
}

impl<'a, T: Native> Source<'a, T> {
    fn new(parameter: Parameter<'a>) -> Self {
        match parameter {
            Parameter::Same(scalar) => Source::Same([T::from_number(scalar.number()); CHUNK]),
            Parameter::Each(values) => Source::Each(Box::new(values.plan())),
        }
    }

    fn cursor(&self) -> Cursor<'_, T> {
        match self {
            Source::Same(values) => Cursor::Same(values),
            Source::Each(plan) => Cursor::Each(Machine::new(plan)),
        }
    }
}

impl<T: Native> Cursor<'_, T> {
    fn read(&mut self, first: usize, len: usize) -> &[T] {
        match self {
            Cursor::Same(values) => &values[..len],
            Cursor::Each(machine) => machine.values(first..first + len, first + len),
        }
    }
}
