//! The twiddle factors and the algorithm for one transform, whichever crate gives them.

use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ndweave_core::number::Complex;
use ndweave_core::{DType, Native};
use realfft::{ComplexToReal, FftError, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftNum, FftPlanner};

use super::{Direction, Transform, cache};
use crate::memory::{Buffer, OutOfMemory};

/// The type of a complex number's parts.
pub(super) trait Real: FftNum + Native + Pod {}

impl Real for f32 {}
impl Real for f64 {}

pub(super) enum Plan<T> {
    Complex(Arc<dyn Fft<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

impl<T: Real> Plan<T> {
    /// The plan for `transform`: a recent one, or else a new one.
    pub fn get(transform: Transform) -> Result<Arc<Plan<T>>, OutOfMemory> {
        if let Some(plan) = cache::find(transform) {
            return Ok(plan);
        }
        // The planners abort if an allocation fails, so first see whether that much is to be had.
        let bytes = most_twiddles(transform.len).saturating_mul(size_of::<Complex<T>>());
        drop(Buffer::new(DType::U8, bytes)?);
        let plan = Arc::new(Plan::new(transform));
        cache::keep(transform, Arc::clone(&plan) as _, bytes);
        Ok(plan)
    }

    /// Each plan has a planner of its own, since a planner never forgets.
    fn new(Transform { direction, len }: Transform) -> Plan<T> {
        match direction {
            Direction::Forward => Plan::Complex(FftPlanner::new().plan_fft_forward(len)),
            Direction::Inverse => Plan::Complex(FftPlanner::new().plan_fft_inverse(len)),
            Direction::FromReal => Plan::FromReal(RealFftPlanner::new().plan_fft_forward(len)),
            Direction::ToReal => Plan::ToReal(RealFftPlanner::new().plan_fft_inverse(len)),
        }
    }

    /// The length of the scratch that [`Plan::run`] needs.
    pub fn scratch_len(&self) -> usize {
        2 * match self {
            Plan::Complex(fft) => fft.get_immutable_scratch_len(),
            Plan::FromReal(fft) => fft.get_scratch_len(),
            Plan::ToReal(fft) => fft.get_scratch_len(),
        }
    }

    /// Transforms whole lanes, and may spoil `input`. A complex number is two elements.
    pub fn run(&self, input: &mut [T], output: &mut [T], scratch: &mut [T]) {
        let check = |outcome| assert!(matches!(outcome, Ok(()) | Err(FftError::InputValues(..))));
        match self {
            Plan::Complex(fft) => run_complex(&**fft, input, output, scratch),
            Plan::FromReal(fft) => {
                let spectra = cast_slice_mut(output).chunks_exact_mut(fft.complex_len());
                for (signal, spectrum) in input.chunks_exact_mut(fft.len()).zip(spectra) {
                    check(fft.process_with_scratch(signal, spectrum, cast_slice_mut(scratch)));
                }
            }
            // realfft complains of imaginary parts that no real signal has, but does ignore them.
            Plan::ToReal(fft) => {
                let spectra = cast_slice_mut(input).chunks_exact_mut(fft.complex_len());
                for (spectrum, signal) in spectra.zip(output.chunks_exact_mut(fft.len())) {
                    check(fft.process_with_scratch(spectrum, signal, cast_slice_mut(scratch)));
                }
            }
        }
    }
}

/// As [`Plan::run`] for a complex plan, which only reads its input.
pub(super) fn run_complex<T: Real>(
    fft: &dyn Fft<T>,
    input: &[T],
    output: &mut [T],
    scratch: &mut [T],
) {
    fft.process_immutable_with_scratch(
        cast_slice(input),
        cast_slice_mut(output),
        cast_slice_mut(scratch),
    );
}

/// A bound on the complex numbers that planning for `len` allocates.
fn most_twiddles(len: usize) -> usize {
    let mut rest = len;
    for radix in [2, 3, 5, 7, 11] {
        while rest.is_multiple_of(radix) {
            rest /= radix;
        }
    }
    // Mixed radices need a table for each level, and each is at most half of the last. What they
    // leave may go to Bluestein's algorithm, which has three arrays of up to four times its length.
    len.saturating_mul(2).saturating_add(rest.saturating_mul(16))
}
