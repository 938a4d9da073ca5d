//! What every ndweave back end agrees on: dtypes, layouts, the op table and [`Program`].
//!
//! This crate is internal and has no stable interface. Its functions trust their arguments: the
//! `ndweave` crate checks what users pass.

#![forbid(unsafe_code)]

mod axes;
pub mod dtype;
pub mod fft;
pub mod kernel;
mod layout;
pub mod number;
mod op;
mod program;
mod reduction;
mod window;

pub use axes::{AxisSet, Dims, MAX_RANK, Ranges, Strides, dims, per_axis, same, volume};
pub use dtype::{DType, Kind};
pub use layout::{Layout, axis_order};
pub use number::{Native, Number, Scalar};
pub use op::{Op, Signature};
pub use program::{Body, Input, Instr, Operands, Program, Value, release_programs};
pub use reduction::Reduction;
