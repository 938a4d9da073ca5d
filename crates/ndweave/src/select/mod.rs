//! Reading and writing the elements that indices or masks choose.

mod indices;
mod mask;
mod put;
mod selection;
mod take;

pub use indices::Indices;
pub(crate) use indices::integer_range;
