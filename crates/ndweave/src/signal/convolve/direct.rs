//! Convolution as sums of products.

#[cfg(feature = "fft")]
use ndweave_core::DType;
use ndweave_core::{Dims, Kind, MAX_RANK};

use super::problem::Problem;
use crate::array::NdArray;
use crate::error::Result;
use crate::math::in_blocks;
use crate::signal::{by_parts, summed_as};
use crate::vocabulary::Shape;
use ndweave_engine::Primitive;

/// About how long [`convolve`] takes. The constants were measured on two AVX2 cores.
#[cfg(feature = "fft")]
pub(super) fn nanoseconds(problem: &Problem) -> f64 {
    /// The sums that are taken at once, however few are wanted.
    const ROW: f64 = 32.0;
    /// What it takes to move a sum's operand in and its result out, in products.
    const MOVING: f64 = 15.0;
    /// What it takes to prepare a kernel, and each of its taps.
    const PER_KERNEL: f64 = 200.0;
    const PER_TAP: f64 = 4.0;

    let Problem { signal, kernel, shape, dtype, .. } = problem;
    let per_product = match summed_as(*dtype) {
        DType::F32 => 0.018,
        DType::U32 => 0.024,
        DType::F64 => 0.036,
        _ => 0.15,
    };
    let longest = shape.iter().max().map_or(ROW, |&len| len as f64);
    let sums = shape.product() as f64 * (ROW / longest).max(1.0);
    let (kernels, taps) =
        (problem.batch(kernel.shape()) as f64, problem.volume(kernel.shape()) as f64);
    let each = sums * (taps + MOVING) * per_product + kernels * (PER_KERNEL + taps * PER_TAP);
    let parts = |x: &NdArray| if is_complex(x) { 2.0 } else { 1.0 };
    parts(signal) * parts(kernel) * each
}

pub(super) fn convolve(problem: &Problem) -> Result<NdArray> {
    let Problem { signal, kernel, wanted, shape, dtype } = problem;
    let wide = summed_as(*dtype).itemsize();
    if wide <= dtype.itemsize() {
        return convolve_whole(problem);
    }
    // A block of the result is made from that of the signal, with a margin for the kernel.
    let bytes = |lengths: &[usize]| {
        let margin = |axis: usize| wanted[axis].as_ref().map_or(0, |_| kernel.shape()[axis] - 1);
        let samples = (0..lengths.len()).map(|axis| lengths[axis] + margin(axis));
        samples.fold(2 * wide, usize::saturating_mul)
    };
    in_blocks(shape, signal.spec(*dtype), &bytes, &|block| convolve_whole(&problem.part(block)))
}

fn convolve_whole(problem: &Problem) -> Result<NdArray> {
    let (shape, dtype) = (&problem.shape, summed_as(problem.dtype));
    let of_parts = |a: &NdArray, b: &NdArray| {
        NdArray::call(Primitive::Convolve { wanted: &problem.wanted, shape }, &[a.arg(), b.arg()])
    };
    let parts = |x: &NdArray| -> Result<_> {
        let imag = is_complex(x).then(|| x.imag().cast(dtype).row_major()).transpose()?;
        Ok((x.real().cast(dtype).row_major()?, imag))
    };
    Ok(by_parts([parts(&problem.signal)?, parts(&problem.kernel)?], of_parts)?.cast(problem.dtype))
}

/// Whether the sums are too few to fill a vector each, long, and just those within the signal.
pub(super) fn is_a_few_dot_products(problem: &Problem) -> bool {
    let (signal, kernel) = (problem.signal.shape(), problem.kernel.shape());
    problem.volume(&problem.shape) <= 16
        && problem.volume(kernel) > 256
        && problem.axes().all(|(axis, wanted)| wanted == (kernel[axis] - 1..signal[axis]))
        && signal.rank() + problem.axes().count() <= MAX_RANK
}

/// Such sums as one fused reduction, whose vectors run along the taps.
pub(super) fn dot_products(problem: &Problem) -> Result<NdArray> {
    let Problem { signal, kernel, dtype, .. } = problem;
    let axes: Dims = problem.axes().map(|(axis, _)| axis).collect();
    let taps: Shape = axes.iter().map(|&axis| kernel.shape()[axis]).collect();
    let windows = |x: &NdArray| {
        let summed = if Kind::of(*dtype) == Kind::Complex { *dtype } else { summed_as(*dtype) };
        x.row_major()?.cast(summed).windows(&taps, 1, &axes[..])
    };
    let products = windows(signal)?.try_mul(windows(&kernel.flip(&axes[..])?)?)?;
    let within: Dims = (signal.ndim()..products.ndim()).collect();
    Ok(products.sum(&within[..])?.cast(*dtype))
}

fn is_complex(x: &NdArray) -> bool {
    Kind::of(x.dtype()) == Kind::Complex
}
