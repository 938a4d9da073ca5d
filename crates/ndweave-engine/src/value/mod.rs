//! Values, the pending formulas that they can be, and the buffers that they share.
//!
//! # Locks
//!
//! A thread that computes a node holds its lock throughout, so that nobody repeats the work. It waits
//! only for the locks of that node's sources, and the graph has no cycles, so there is no deadlock. Any
//! other lock taken meanwhile is only tried.
//!
//! Freeing a buffer can run the `Drop` of a user's owner, so no buffer is freed under a lock.

mod arg;
mod deferred;
mod job;
mod node;
pub(crate) mod register;
mod spare;
mod storage;
mod stored;
mod unread;
mod weight;

pub use arg::{Arg, AsValue, OwnedArg, common_context, common_dtype, fit};
pub(crate) use deferred::{Deferred, Piece};
pub(crate) use job::{Job, run};
pub use node::Value;
pub(crate) use node::{Expr, Held, Node, Pinned, State, Term};
pub use spare::release_thread;
pub use storage::Header;
pub(crate) use storage::{Eviction, Share, Storage};
pub(crate) use stored::Stored;
pub(crate) use unread::Watch;
pub use unread::allow_unread_writes;
pub(crate) use weight::{Leaf, Weight};
