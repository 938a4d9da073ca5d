//! The small types that arguments are made of, and the checks that they pass.

mod axes;
mod index;
mod integer;
mod new_shape;

pub(crate) use axes::resolve_axis;
pub use axes::{Axes, keep};
pub use index::{AxisIndex, Ellipsis, Index, NewAxis, Span, item};
pub use integer::Integer;
pub(crate) use integer::wrap;
pub use ndweave_engine::{Context, Shape};
pub use new_shape::NewShape;
pub(crate) use new_shape::reshaped;

/// An order of elements in memory.
///
/// ```
/// let a = ndweave::array![[1, 2], [3, 4]];
/// assert_eq!(a.to_order(ndweave::Order::F)?, a);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// Row-major: the last axis varies fastest.
    C,
    /// Column-major: the first axis varies fastest.
    F,
}
