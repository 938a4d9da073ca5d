//! What each primitive does: it asks the scheduler for its operands, and starts a kernel.

mod assemble;
mod create;
mod elementwise;
#[cfg(feature = "linalg")]
mod factor;
mod indexing;
mod kernel;
mod lanes;
mod order;
mod overwrite;
mod product;
mod sparse;
mod target;
mod update;

pub(crate) use assemble::{concat, pad};
pub(crate) use create::{empty, fill, iota, random, transfer};
pub use elementwise::Closure;
pub(crate) use elementwise::{cast, compact, custom, map, view};
#[cfg(feature = "linalg")]
pub use factor::Factorisation;
#[cfg(feature = "linalg")]
pub(crate) use factor::factor;
pub use indexing::Selection;
pub(crate) use indexing::{compress, gather, nonzero};
pub(crate) use lanes::{along_lanes, fft, reduce};
pub(crate) use order::{argsort, search, select, sort};
pub use overwrite::overwrite_together;
pub(crate) use product::{matmul, on_pair};
pub(crate) use sparse::{as_vectors, sparse_times_dense};
pub(crate) use target::{claim, writable};
pub(crate) use update::update;
pub use update::{Update, Write};
