//! Hadoop's file system, over its own protocol and without a JVM.

mod cluster;
mod fault;
mod read;
mod write;

pub(crate) use read::open;
pub(crate) use write::create;
