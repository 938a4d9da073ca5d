//! Ranged reads and atomic saves on disk, S3 and HDFS. Internal: use `ndweave`.
//!
//! Errors give the cause and leave naming the [`Location`] to the caller.

mod local;
mod location;
mod sink;
mod source;

use std::io;

pub use location::Location;
use location::Place;
pub use sink::Sink;
pub use source::Source;

/// Opens `location` for reading.
///
/// A pipe or a device cannot seek, so it is read whole now.
///
/// # Errors
///
/// Beside what the store reports: `OutOfMemory` if a pipe or device holds more than `room` bytes,
/// and `Unsupported` if the store's Cargo feature is off.
pub fn open(location: &Location, room: u64) -> io::Result<Box<dyn Source>> {
    match &location.0 {
        Place::Local(path) => local::open(path, room),
        Place::S3 { .. } => Err(feature_is_off("s3")),
        Place::Hdfs { .. } => Err(feature_is_off("hdfs")),
    }
}

/// Starts to replace what is at `location`, which stays as it is until [`Sink::commit`].
///
/// `size_hint` is roughly how many bytes will be written, or 0 if that is unknown.
///
/// # Errors
///
/// Beside what the store reports: `Unsupported` if the store's Cargo feature is off.
pub fn create(location: &Location, size_hint: u64) -> io::Result<Box<dyn Sink>> {
    let _ = size_hint;
    let sink = match &location.0 {
        Place::Local(path) => local::create(path),
        Place::S3 { .. } => Err(feature_is_off("s3")),
        Place::Hdfs { .. } => Err(feature_is_off("hdfs")),
    };
    Ok(Box::new(sink::Fused::new(sink?)))
}

#[cold]
fn feature_is_off(feature: &str) -> io::Error {
    let message = format!("{feature}:// locations need ndweave's Cargo feature `{feature}`");
    io::Error::new(io::ErrorKind::Unsupported, message)
}
