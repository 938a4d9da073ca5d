//! Pending work, and how it becomes a program that a back end runs.
//!
//! # Locks
//!
//! A thread that evaluates a node holds its lock throughout, so that nobody repeats the work. It
//! waits only for the locks of that node's inputs, and the graph has no cycles, so there is no
//! deadlock. Any other lock taken meanwhile is only tried.

mod direct;
mod eval;
pub(crate) mod events;
mod flatten;
mod job;
mod node;
mod record;
mod storage;
mod survey;
mod tally;
mod together;
mod transfer;
mod write;

pub(crate) use eval::{explain, fuse};
pub(crate) use job::Job;
pub(crate) use node::Node;
pub(crate) use record::{Arg, apply, cast, common_context, common_dtype, fit, view};
pub(crate) use storage::Stored;
pub(crate) use tally::Tally;
pub(crate) use together::eval_all;
pub(crate) use write::{claim, overwrite, writable, write, write_anywhere};
