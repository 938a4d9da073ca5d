//! Convolution, pooling, resampling, windows, and calculus on samples.

mod convolve;
mod layer;
mod options;
mod pool;
mod resample;
mod resize;
mod sampled;
mod window;
mod winners;

pub use convolve::{Mode, convolve, convolve_axes, convolve_directly, correlate, correlate_axes};
pub use layer::{Conv, Conv1d, Conv2d, Conv3d};
pub(crate) use layer::{filter_gradient, transpose};
pub use pool::Pool;
pub use resample::{center, downsample, upsample};
pub use resize::{Interpolation, resize};
pub use sampled::{gradient, interp, trapezoid, unwrap};
pub use window::{Window, window};

use ndweave_core::dtype::{real, working};
use ndweave_core::{DType, Kind};

use crate::array::NdArray;
use crate::error::Result;
use crate::math::complex;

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

/// Extends a sum of products of real operands to those with an imaginary part too.
fn by_parts<T>(
    operands: [(T, Option<T>); 2],
    of_reals: impl Fn(&T, &T) -> Result<NdArray>,
) -> Result<NdArray> {
    match operands {
        [(a, None), (c, None)] => of_reals(&a, &c),
        [(a, Some(b)), (c, None)] => complex(of_reals(&a, &c)?, of_reals(&b, &c)?),
        [(a, None), (c, Some(d))] => complex(of_reals(&a, &c)?, of_reals(&a, &d)?),
        [(a, Some(b)), (c, Some(d))] => complex(
            of_reals(&a, &c)?.try_sub(of_reals(&b, &d)?)?,
            of_reals(&a, &d)?.try_add(of_reals(&b, &c)?)?,
        ),
    }
}
