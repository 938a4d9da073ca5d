//! Writing to chosen positions.
//!
//! Each thread owns a part of the target, goes through all the positions in order, and keeps those
//! in its part. So repeated positions are dealt with in the same order at any thread count.

use std::ops::Add;

use bytemuck::Pod;
use ndweave_core::DType;
use ndweave_core::kernel::Combine;
use ndweave_core::number::{Complex, bf16, f16};

use super::RANDOM_ACCESS;
use super::positions::{Finder, Positions};
use crate::kernels::{self, Kernel};
use crate::memory::{Buffer, by_width};
use crate::simd::Level;
use crate::threads;
use crate::tile::{Machine, Values, tiles};

/// A target that fits the cache is written faster by one thread than by several that each read
/// every position.
const MIN_SHARED_BYTES: usize = 1 << 20;

/// Writes `values`, in row-major order, to the run of `target` at each of `positions`.
pub fn scatter(
    target: &mut Buffer,
    positions: Positions<'_>,
    values: Values<'_>,
    combine: Combine,
) {
    let dtype = target.dtype();
    assert!(values.dtype() == dtype && values.size() == positions.count() * positions.run);
    let job = Scatter { target: target.as_mut_bytes(), positions, values };
    match combine {
        _ if values.size() == 0 => {}
        Combine::Replace => by_width!(dtype.itemsize(), replace)(job),
        Combine::Add => add(job, dtype),
        Combine::Apply(op) => {
            assert!(
                op.arity() == 2
                    && op.signature(dtype).is_some_and(|s| [s.operand, s.result] == [dtype; 2])
            );
            let kernel =
                kernels::apply(Level::current(), op, dtype, 0).expect("it is no half float");
            by_width!(dtype.itemsize(), apply)(job, kernel);
        }
    }
}

fn add(job: Scatter<'_>, dtype: DType) {
    use DType::*;

    match dtype {
        Bool => job.run(|a: u8, b| a | b),
        I8 | U8 => job.run(u8::wrapping_add),
        I16 | U16 => job.run(u16::wrapping_add),
        I32 | U32 => job.run(u32::wrapping_add),
        I64 | U64 => job.run(u64::wrapping_add),
        F16 => job.run(f16::add),
        BF16 => job.run(bf16::add),
        F32 => job.run(f32::add),
        F64 => job.run(f64::add),
        C64 => job.run(<Complex<f32> as Add>::add),
        _ => job.run(<Complex<f64> as Add>::add),
    }
}

fn replace<const W: usize>(job: Scatter<'_>)
where
    [u8; W]: Pod,
{
    job.run(|_, new: [u8; W]| new);
}

/// Calls `kernel`, which takes two elements of `W` bytes and gives one, for each value.
fn apply<const W: usize>(job: Scatter<'_>, kernel: Kernel)
where
    [u8; W]: Pod,
{
    job.run(|old: [u8; W], new| {
        let mut aligned = [0u128; 3];
        let [a, b, out] = aligned.each_mut().map(|word| std::ptr::from_mut(word).cast::<[u8; W]>());
        // SAFETY: each word has the room and the alignment for an element.
        unsafe {
            (*a, *b) = (old, new);
            kernel(1, out.cast(), a.cast(), b.cast(), a.cast());
            *out
        }
    });
}

struct Scatter<'a> {
    target: &'a mut [u8],
    positions: Positions<'a>,
    values: Values<'a>,
}

impl Scatter<'_> {
    fn run<T: Pod + Send>(self, combine: impl Fn(T, T) -> T + Sync) {
        let Scatter { target, positions, .. } = self;
        let plans = [positions.shifts.plan(), self.values.plan()];
        let (count, run) = (positions.count(), positions.run);
        let shared = target.len() >= MIN_SHARED_BYTES;
        let work = if shared { count.saturating_mul(RANDOM_ACCESS + run) } else { 0 };
        let target: &mut [T] = bytemuck::cast_slice_mut(target);
        let one_each = target.len().div_ceil(threads::useful(work));

        threads::share_parts(target, one_each, work, &|parts| {
            let (mut finder, mut values) =
                (Finder::new(positions, &plans[0]), Machine::new(&plans[1]));
            for (start, part) in parts {
                for tile in tiles(0..count) {
                    let positions = finder.find(tile.clone());
                    if run == 1 {
                        let mut elsewhere = T::zeroed();
                        for (&at, &value) in positions.iter().zip(values.bits(tile)) {
                            let slot = part.get_mut((at as usize).wrapping_sub(start));
                            let slot = slot.unwrap_or(&mut elsewhere);
                            *slot = combine(*slot, value);
                        }
                        continue;
                    }
                    for (number, &at) in tile.zip(positions) {
                        let at = at as usize;
                        for ours in tiles(at.max(start)..(at + run).min(start + part.len())) {
                            let first = number * run + ours.start - at;
                            let new = values.bits(first..first + ours.len());
                            let slots = part[ours.start - start..].iter_mut().zip(new);
                            slots.for_each(|(slot, &value)| *slot = combine(*slot, value));
                        }
                    }
                }
            }
        });
    }
}
