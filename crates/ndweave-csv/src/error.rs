//! What is wrong, and where.

use std::collections::TryReserveError;
use std::{error, fmt, io};

use crate::MAX_LINE;

/// Why text could not be read or written.
#[derive(Debug)]
pub enum Error {
    /// The input or the output failed.
    Io(io::Error),
    /// An option is invalid, or doesn't suit the array.
    Options(String),
    /// The text is malformed, ambiguous or over a limit.
    Format(Option<Place>, String),
    /// Delimited text cannot hold the array.
    Unsupported(String),
    /// The values don't fit in the room given, or the system refused an allocation.
    OutOfMemory,
}

/// A cell of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The line on which its row starts, from 1.
    pub line: u64,
    /// Its position in the row, from 1.
    pub column: usize,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Io(error) => error.fmt(f),
            Error::Format(Some(Place { line, column }), cause) => {
                write!(f, "line {line}, column {column}: {cause}")
            }
            Error::Format(None, cause) | Error::Options(cause) | Error::Unsupported(cause) => {
                f.write_str(cause)
            }
            Error::OutOfMemory => f.write_str("the table does not fit in the memory that is left"),
        }
    }
}

impl error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Io(error)
    }
}

/// Why a step of reading stopped.
pub(crate) enum Stop {
    Failed(Error),
    /// A bad cell, in the row at this byte offset. Lines are counted only on failure.
    At {
        offset: u64,
        column: usize,
        cause: String,
    },
    /// The start of the file is too short to show how it is laid out.
    NeedsMoreText,
    /// A column that is empty in the first rows has a value further down.
    NeedsWidth,
    /// A cell depends on the decimal mark, which the first rows don't show.
    NeedsMark,
}

impl Stop {
    #[cold]
    pub fn in_file(cause: impl Into<String>) -> Stop {
        Stop::Failed(Error::Format(None, cause.into()))
    }

    #[cold]
    pub fn long_line(offset: u64) -> Stop {
        let cause = format!("the line is longer than the limit of {} MiB", MAX_LINE >> 20);
        Stop::At { offset, column: 0, cause }
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Failed(error.into())
    }
}

impl From<TryReserveError> for Stop {
    fn from(_: TryReserveError) -> Stop {
        Stop::Failed(Error::OutOfMemory)
    }
}

/// Text from the file, cut short and escaped so that it is safe to show on a terminal.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
