//! Reading a file in place, and anything else whole.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use crate::error::changed_while_open;
use crate::source::{Source, check_range};

pub(crate) fn open(path: &Path, room: u64) -> io::Result<Box<dyn Source>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    // Files that are made as they are read, like those of /proc, claim to be empty.
    if metadata.is_file() && metadata.len() > 0 {
        return Ok(Box::new(OpenFile { file, when_opened: metadata }));
    }
    let mut bytes = Vec::new();
    file.take(room.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > room {
        let message = format!("it is larger than the {room} bytes of memory left");
        return Err(io::Error::new(io::ErrorKind::OutOfMemory, message));
    }
    Ok(Box::new(bytes))
}

struct OpenFile {
    file: File,
    when_opened: Metadata,
}

impl Source for OpenFile {
    fn len(&self) -> u64 {
        self.when_opened.len()
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        check_range(self, offset, out.len())?;
        let result = read_exact_at(&self.file, offset, out);
        // Our saves leave an open file alone, but other programs write over it in place.
        let now = self.file.metadata()?;
        if now.len() != self.len() || now.modified().ok() != self.when_opened.modified().ok() {
            return Err(changed_while_open());
        }
        result
    }

    fn is_remote(&self) -> bool {
        false
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    let mut done = 0;
    while done < out.len() {
        match file.seek_read(&mut out[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}
