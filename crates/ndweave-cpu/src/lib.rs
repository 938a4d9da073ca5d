//! The CPU back end of ndweave: buffers, threads, and the interpreter that runs a `Program`.
//!
//! This crate is internal and has no stable interface.

mod kernels;
pub mod simd;
