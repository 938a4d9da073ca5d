//! Reading and writing the elements that indices or masks choose.

mod coordinates;
mod edit;
mod indices;
mod mask;
mod put;
mod selection;
mod take;

pub use coordinates::ravel_multi_index;
pub use indices::Indices;
pub(crate) use indices::integer_range;
