//! From a location to the bytes that are there, and back.

use std::fmt::{self, Display};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use ndweave_engine::cpu::memory;
use ndweave_formats::{HEAD_LEN, room};
use ndweave_store::{Location, Source};

use super::supervisor::{Watched, ask, patiently};
use crate::error::{Error, ErrorKind, Result, failure};

/// An open file, of which only the first bytes have been read. It prints as its location.
pub(super) struct Opened<'a> {
    name: String,
    pub source: Box<dyn Source + 'a>,
    head: Vec<u8>,
}

pub(super) fn locate(path: &Path) -> Result<Location> {
    // The text is left out, as a URL may hold a password.
    Location::parse(path).map_err(|error| failed("use", &"the location", error))
}

/// What messages call a location. One too long to be a real path loses its middle.
pub(super) fn title(location: &Location) -> String {
    const KEPT: usize = 600;
    let text = location.to_string();
    let (start, end) = (text.char_indices().nth(KEPT), text.char_indices().nth_back(KEPT));
    match start.zip(end) {
        Some(((start, _), (end, _))) if start < end => {
            format!("{}...{}", &text[..start], &text[end..])
        }
        _ => text,
    }
}

impl<'a> Opened<'a> {
    pub fn at(path: &Path) -> Result<Opened<'a>> {
        let location = locate(path)?;
        let name = title(&location);
        let unread = |error| failed("read", &name, error);
        if let Some(stream) = patiently(|| location.open_stream()).map_err(unread)? {
            return Opened::from_stream(name, &mut Watched::new(stream, true));
        }
        let source = ndweave_store::open(&location, memory::room() as u64).map_err(unread)?;
        Opened::new(name, Box::new(Watched::new(source, false)))
    }

    pub fn from_stream(name: String, stream: &mut dyn Read) -> Result<Opened<'a>> {
        let (room, mut bytes) = (memory::room(), Vec::new());
        stream
            .take(room as u64)
            .read_to_end(&mut bytes)
            .map_err(|error| failed("read", &name, error))?;
        if bytes.len() == room {
            return Err(too_large(&name));
        }
        room::taken(bytes.capacity()).map_err(|error| refused("read", &name, error))?;
        Opened::new(name, Box::new(bytes))
    }

    pub fn new(name: String, source: Box<dyn Source + 'a>) -> Result<Opened<'a>> {
        let mut head = vec![0; source.len().min(HEAD_LEN as u64) as usize];
        source.read_at(0, &mut head).map_err(|error| failed("read", &name, error))?;
        Ok(Opened { name, source, head })
    }

    /// The start of the file, so that a wrong format is refused without reading the rest.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// The file as a stream, which makes few round trips.
    pub fn stream(&self) -> impl Read + Seek {
        let buffer = if self.source.is_remote() { self.source.len().min(32 << 20) } else { 0 };
        let buffer = room::claim(buffer as usize).map_or(0, |()| buffer as usize);
        BufReader::with_capacity(buffer, Stream { source: &*self.source, position: 0 })
    }

    /// The whole file.
    pub fn all(&self) -> Result<Vec<u8>> {
        let (len, mut bytes) =
            (usize::try_from(self.source.len()).unwrap_or(usize::MAX), Vec::new());
        if len > memory::room() || room::reserve(&mut bytes, len).is_err() {
            return Err(too_large(&self.name));
        }
        bytes.resize(len, 0);
        self.source.read_at(0, &mut bytes).map_err(|error| failed("read", self, error))?;
        Ok(bytes)
    }
}

impl Display for Opened<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

struct Stream<'a> {
    source: &'a dyn Source,
    position: u64,
}

impl Read for Stream<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.source.len().saturating_sub(self.position).min(out.len() as u64) as usize;
        if len > 0 {
            self.source.read_at(self.position, &mut out[..len])?;
        }
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for Stream<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position = match target {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(offset) => self.source.len().saturating_add_signed(offset),
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
        };
        Ok(self.position)
    }
}

/// Replaces the file at `path` by about `size_hint` bytes that `write` gives, unless that fails.
pub(super) fn save_with(
    path: &Path,
    size_hint: u64,
    write: impl FnOnce(&mut dyn Write, &dyn Display) -> Result<()>,
) -> Result<()> {
    let location = locate(path)?;
    let name = title(&location);
    let unsaved = |error| failed("write", &name, error);
    let mut sink = patiently(|| ndweave_store::create(&location, size_hint)).map_err(unsaved)?;
    let mut out = Watched::new(&mut sink, location.is_stream());
    buffered(&mut out, &name, |out| write(out, &name))?;
    ask().and_then(|()| sink.commit()).map_err(unsaved)
}

/// Has `write` write to `out`, which is called `name`, through a buffer.
pub(super) fn buffered(
    out: &mut dyn Write,
    name: &dyn Display,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    const BUFFER_LEN: usize = 256 << 10;
    room::claim(BUFFER_LEN).map_err(|error| refused("write", name, error))?;
    let mut out = BufWriter::with_capacity(BUFFER_LEN, out);
    let written =
        write(&mut out).and_then(|()| out.flush().map_err(|error| failed("write", name, error)));
    // What a failure left in the buffer is not written.
    drop(out.into_parts());
    written
}

#[cold]
fn too_large(name: &str) -> Error {
    failure!(OutOfMemory, "{name} is larger than the {} bytes of memory left", memory::room())
}

/// The error for a failure to `verb` the file called `name`, unless it carries one of our own.
#[cold]
pub(super) fn failed(verb: &str, name: &dyn Display, error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| {
        let kind = match error.kind() {
            io::ErrorKind::OutOfMemory => ErrorKind::OutOfMemory,
            io::ErrorKind::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Io,
        };
        Error::new(kind, format!("cannot {verb} {name}: {error}")).caused_by(error)
    })
}

/// As [`failed`], for a fault in the file's format too.
#[cold]
pub(super) fn refused(verb: &str, name: &dyn Display, error: ndweave_formats::Error) -> Error {
    use ndweave_formats::Error::*;
    match error {
        Io(error) => failed(verb, name, error),
        Malformed(cause) => failure!(Format, "cannot {verb} {name}: {cause}"),
        Unsupported(cause) => failure!(Unsupported, "cannot {verb} {name}: {cause}"),
        OutOfMemory(bytes) => {
            failure!(OutOfMemory, "cannot {verb} {name}: there is no room for {bytes} bytes")
        }
    }
}
