//! Moving elements to or from places that other values choose.
//!
//! A place is a position in a buffer, so one kernel serves every axis and layout: the caller's
//! program turns indices into shifts along a layout. Each position stands for a run of consecutive elements.

mod compress;
mod gather;
mod positions;
mod scatter;

pub use compress::{compress, positions_of};
pub use gather::gather;
pub(crate) use gather::gather_into;
pub use positions::Positions;
pub use scatter::scatter;

/// The work of touching an element at a random position, in additions.
const RANDOM_ACCESS: usize = 8;
