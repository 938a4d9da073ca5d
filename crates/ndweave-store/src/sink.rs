//! Bytes that replace a file all at once, or not at all.

use std::io::{self, Write};

/// A save in progress. Dropping it aborts the save and leaves the old file whole.
pub trait Sink: Write + Send {
    /// Makes what was written durable, and puts it in the old file's place.
    ///
    /// # Errors
    ///
    /// Fails if the store does, or if any earlier write failed.
    fn commit(self: Box<Self>) -> io::Result<()>;
}

/// Aborts at the first error, so that a caller who overlooks it cannot commit a file with a gap.
pub(crate) struct Fused(Result<Box<dyn Sink>, io::Error>);

impl Fused {
    pub fn new(sink: Box<dyn Sink>) -> Fused {
        Fused(Ok(sink))
    }

    fn attempt<T>(&mut self, op: impl FnOnce(&mut dyn Sink) -> io::Result<T>) -> io::Result<T> {
        let copy = |error: &io::Error| io::Error::new(error.kind(), error.to_string());
        let sink = self.0.as_mut().map_err(|error| copy(error))?;
        op(sink.as_mut()).inspect_err(|error| {
            if error.kind() != io::ErrorKind::Interrupted {
                self.0 = Err(copy(error));
            }
        })
    }
}

impl Write for Fused {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|sink| sink.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|sink| sink.flush())
    }
}

impl Sink for Fused {
    fn commit(self: Box<Self>) -> io::Result<()> {
        self.0?.commit()
    }
}
