//! The errors that every store makes alike.

use std::io;

/// A mistake in a location or a setting.
#[cold]
pub(crate) fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message.into())
}

#[cold]
pub(crate) fn changed_while_open() -> io::Error {
    io::Error::other("it was changed or removed while it was open")
}
