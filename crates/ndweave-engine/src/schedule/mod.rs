//! The scheduler: what is fused, what is stored, when, and in which buffer.
//!
//! Every rule and every threshold is in [`policy`]. The other files carry its decisions out.

mod flatten;
mod graph;
pub(crate) mod policy;
mod read;
mod record;
pub(crate) mod small;
mod store;
mod together;

pub(crate) use record::record;
pub(crate) use store::fuse;
pub use together::eval_all;
