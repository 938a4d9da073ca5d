//! Bytes that can be read at any offset.

use std::io;

/// One version of a file or object, which any number of threads may read at once.
///
/// If it changes while it is open, a read gives the old bytes or an error, never the new bytes.
pub trait Source: Send + Sync {
    /// The length in bytes.
    fn len(&self) -> u64;

    /// Whether there are no bytes.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fills `out` with the bytes from `offset` on.
    ///
    /// # Errors
    ///
    /// `UnexpectedEof` if the range passes the end. After any error `out` may be partly written.
    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()>;

    /// Whether each read is a round trip worth avoiding.
    fn is_remote(&self) -> bool;
}

impl Source for &[u8] {
    fn len(&self) -> u64 {
        <[u8]>::len(self) as u64
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        check_range(self, offset, out.len())?;
        out.copy_from_slice(&self[offset as usize..][..out.len()]);
        Ok(())
    }

    fn is_remote(&self) -> bool {
        false
    }
}

impl Source for Vec<u8> {
    fn len(&self) -> u64 {
        Vec::len(self) as u64
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.as_slice().read_at(offset, out)
    }

    fn is_remote(&self) -> bool {
        false
    }
}

pub(crate) fn check_range(source: &impl Source, offset: u64, count: usize) -> io::Result<()> {
    let len = source.len();
    if offset.checked_add(count as u64).is_some_and(|end| end <= len) {
        return Ok(());
    }
    let message = format!("{count} bytes at offset {offset} pass the end, at {len}");
    Err(io::Error::new(io::ErrorKind::UnexpectedEof, message))
}
