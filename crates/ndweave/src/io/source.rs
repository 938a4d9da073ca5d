//! From a location to the bytes that are there.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::{Error, ErrorKind, Result, failure};

/// How much of a file is enough to recognise its format.
const HEAD_LEN: u64 = 1024;

/// An open file, of which only the first bytes have been read.
pub(super) struct Source<'a> {
    location: &'a Path,
    file: File,
    head: Vec<u8>,
}

impl<'a> Source<'a> {
    pub fn open(location: &'a Path) -> Result<Source<'a>> {
        let failed = |error| read_error(location, error);
        let file = File::open(local_path(location)?).map_err(failed)?;
        let mut head = Vec::new();
        (&file).take(HEAD_LEN).read_to_end(&mut head).map_err(failed)?;
        Ok(Source { location, file, head })
    }

    /// The start of the file, so that a wrong format is refused without reading the rest.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// The whole file.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let Source { location, file, head: mut bytes } = self;
        let room = ndweave_cpu::memory::room() as u64;
        let too_large = || {
            let location = location.display();
            failure!(OutOfMemory, "{location} is larger than the {room} bytes of memory left")
        };
        // A pipe has no length, so the read is bounded too.
        let len = file.metadata().map_or(0, |metadata| metadata.len());
        if len > room || bytes.try_reserve_exact(len as usize).is_err() {
            return Err(too_large());
        }
        file.take(room).read_to_end(&mut bytes).map_err(|error| read_error(location, error))?;
        if bytes.len() as u64 >= room {
            return Err(too_large());
        }
        Ok(bytes)
    }
}

fn local_path(location: &Path) -> Result<&Path> {
    let is_scheme = |s: &str| s.len() > 1 && s.bytes().all(|b| b.is_ascii_alphanumeric());
    match location.to_str().and_then(|url| url.split_once("://")) {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => Ok(Path::new(path)),
        // Only the scheme is shown, as the rest of a URL may hold a password.
        Some((scheme, _)) if is_scheme(scheme) => {
            Err(failure!(Unsupported, "{scheme}:// locations are not supported, only local files"))
        }
        _ => Ok(location),
    }
}

#[cold]
fn read_error(location: &Path, error: io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::OutOfMemory => ErrorKind::OutOfMemory,
        _ => ErrorKind::Io,
    };
    Error::new(kind, format!("cannot read {}: {error}", location.display())).caused_by(error)
}
