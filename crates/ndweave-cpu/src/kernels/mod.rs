//! The element-wise loops, each over contiguous elements.
//!
//! An element's result depends only on its operands and the [`Level`](crate::simd::Level): never on
//! its position, its neighbours or the form of the loop. That is why fusing changes no bit.
//!
//! To add an operation, give it an arm in [`apply`].

mod adapter;
mod cast;
mod chain;
mod complex;
mod elementary;
mod exp;
mod form;
mod link;
mod scalar;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use adapter::Kernel;
pub(crate) use cast::cast;
pub(crate) use chain::{BLOCK_BYTES, Chain, chain};
pub(crate) use exp::Exp;
pub(crate) use link::{Code, Link, Source};
pub(crate) use table::{apply, on_halves};
