//! Convolution, pooling and resampling.

mod conv2d;
mod convolve;
mod pool;
mod resample;

pub use conv2d::Conv2d;
pub use convolve::{Mode, convolve, convolve_axes, correlate, correlate_axes};
pub use pool::Pool;
pub use resample::{center, downsample, upsample};
