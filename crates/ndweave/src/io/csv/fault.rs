//! What is wrong with a file, and where.

use std::path::Path;

use super::rows::Row;
use crate::{Error, ErrorKind};

/// An error that doesn't know its file yet.
pub(super) struct Fault {
    kind: ErrorKind,
    /// The byte offset of a row and the index of a cell. Lines are counted only on failure.
    place: Option<(usize, usize)>,
    cause: String,
}

impl Fault {
    #[cold]
    pub fn in_file(cause: impl Into<String>) -> Fault {
        Fault { kind: ErrorKind::Format, place: None, cause: cause.into() }
    }

    #[cold]
    pub fn at(row: &Row, column: usize, cause: impl Into<String>) -> Fault {
        Fault { place: Some((row.start, column)), ..Fault::in_file(cause) }
    }

    #[cold]
    pub fn out_of_memory(values: usize) -> Fault {
        let cause = format!("out of memory after {values} values");
        Fault { kind: ErrorKind::OutOfMemory, ..Fault::in_file(cause) }
    }

    #[cold]
    pub fn into_error(self, location: &Path, text: &str) -> Error {
        let place = self.place.map_or(String::new(), |(offset, column)| {
            let above = &text[..offset];
            let line_ends = above.matches(['\r', '\n']).count() - above.matches("\r\n").count();
            format!(", line {}, column {}", line_ends + 1, column + 1)
        });
        Error::new(self.kind, format!("{}{place}: {}", location.display(), self.cause))
    }
}

/// Text from the file, cut short and escaped so that it is safe to show on a terminal.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
