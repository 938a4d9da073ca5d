//! The CUDA back end of ndweave. It prints a `Program` as CUDA C++, sets it into one of the kernel
//! templates in `device/`, and compiles that with NVRTC.
//!
//! This crate is internal and has no stable interface. Its operations are methods of [`Card`], and
//! mean what `ndweave-cpu`'s do. They return once their work is queued. They panic on a layout, dtype
//! or card that doesn't match a buffer, which `ndweave` never passes.

mod compress;
mod convolve;
mod driver;
mod error;
mod fft;
mod gather;
mod kernel;
mod matmul;
mod random;
mod reduce;
mod scan;
mod scatter;
mod sort;
mod sparse;
mod store;

pub use driver::{Buffer, Card};
pub use error::{Error, Result};
pub use gather::Positions;
pub use kernel::Values;
pub use sort::Lanes;
