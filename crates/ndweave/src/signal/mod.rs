//! Convolution, pooling and resampling.

mod conv2d;
mod convolve;
mod pool;
mod resample;

pub use conv2d::*;
pub use convolve::*;
pub use pool::*;
pub use resample::*;
