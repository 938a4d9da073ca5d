//! The scheduler: what is fused, what is stored, when, and in which buffer.
//!
//! Every rule and every threshold is in [`policy`] or [`grouping`]. The other files carry its decisions out.

mod flatten;
mod graph;
mod group;
pub(crate) mod grouping;
pub(crate) mod narrow;
pub(crate) mod outstanding;
pub(crate) mod policy;
mod read;
mod record;
pub(crate) mod small;
mod stage;
mod store;
mod together;

pub use outstanding::run_outstanding;
pub(crate) use record::{defer, record};
pub(crate) use store::fuse;
pub use together::eval_all;
pub(crate) use together::fuse_all;
