//! Convolution, pooling and resampling.

mod conv2d;
mod convolve;
mod pool;
mod resample;

pub use conv2d::Conv2d;
pub use convolve::{Mode, convolve, convolve_axes, correlate, correlate_axes};
pub use pool::Pool;
pub use resample::{center, downsample, upsample};

use ndweave_core::dtype::{real, working};
use ndweave_core::{DType, Kind};

/// The dtype that the convolution kernels sum in.
fn summed_as(dtype: DType) -> DType {
    match Kind::of(dtype) {
        // A count would wrap, but a sum of ones never returns to zero.
        Kind::Bool => DType::F32,
        Kind::Signed | Kind::Unsigned if dtype.itemsize() <= 4 => DType::U32,
        Kind::Signed | Kind::Unsigned => DType::U64,
        Kind::Float | Kind::Complex => real(working(dtype)),
    }
}
