//! The element-wise loops, each over contiguous elements.
//!
//! An element's result depends only on its operands and the [`Level`](crate::simd::Level): never on
//! its position, its neighbours or the form of the loop. That is why fusing changes no bit.
//!
//! To add an operation, give it an arm in [`apply`].

mod adapter;
mod cast;
mod complex;
pub(crate) mod elementary;
mod form;
mod scalar;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use adapter::Kernel;
pub(crate) use cast::cast;
pub(crate) use table::{apply, on_halves};
