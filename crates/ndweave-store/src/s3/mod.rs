//! Amazon S3, and the servers that speak its protocol.

mod bucket;
mod credentials;
mod fault;
mod profile;
mod read;
mod settings;
mod transport;
mod write;

pub(crate) use read::open;
pub(crate) use write::create;
