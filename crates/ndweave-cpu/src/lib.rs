//! The CPU back end of ndweave: buffers, threads, and the interpreter and compiler that run a `Program`.
//!
//! This crate is internal and has no stable interface. Its functions are safe: they panic on a
//! layout or dtype that doesn't match its buffer, which `ndweave` never passes.

mod arithmetic;
pub mod compiler;
pub mod conv2d;
pub mod convolve;
mod direct;
#[cfg(feature = "faer")]
pub mod factor;
#[cfg(feature = "fft")]
pub mod fft;
pub mod group;
mod kernels;
mod map;
pub mod matmul;
pub mod memory;
mod order;
#[cfg(feature = "faer")]
mod packing;
mod piece;
pub mod random;
mod reduce;
mod scaled;
mod scan;
mod select;
pub mod simd;
pub mod sort;
pub mod sparse;
mod store;
mod term;
pub mod threads;
mod tile;
mod tuning;

pub use direct::{Call, Operand, on_scalars};
pub use map::{map, zip_map};
pub use memory::{Buffer, OutOfMemory};
#[cfg(feature = "faer")]
pub use packing::require as require_workspace;
pub use piece::{Piece, Place};
pub use reduce::reduce;
pub use scan::scan;
pub use select::{Positions, compress, gather, positions_of, scatter};
pub use store::{evaluate, evaluate_together, overwrite_together, store};
pub use tile::{TILE, Values, forget_plans};
