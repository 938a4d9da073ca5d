//! The small types that arguments are made of, and the checks that they pass.

mod axes;
mod context;
mod index;
mod integer;
mod new_shape;
mod shape;

pub(crate) use axes::resolve_axis;
pub use axes::{Axes, keep};
pub use context::Context;
pub use index::{Ellipsis, Index, NewAxis, Span};
pub use integer::Integer;
pub use new_shape::NewShape;
pub use shape::Shape;

/// An order of elements in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// Row-major: the last axis varies fastest.
    C,
    /// Column-major: the first axis varies fastest.
    F,
}
