//! What a device must do to hold arrays and run kernels, and the devices that there are.
//!
//! To add one, implement [`Backend`] and pass it to [`Context::register`](crate::Context::register).

mod buffer;
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
mod fault;
mod interface;
mod kernel;

pub use buffer::Buffer;
pub use fault::Fault;
pub(crate) use fault::making;
pub use interface::{Backend, Traits};
pub use kernel::{Array, Custom, Kernel, Launch, Output, Outputs, Target, Values};
