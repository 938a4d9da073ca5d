//! Writing to standard output, and replacing a local file.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::Path;

use crate::error::{Error, Result, explain};

/// Whether `location` stands for standard input or output.
pub fn is_standard(location: &Path) -> bool {
    location.as_os_str() == "-"
}

pub fn print(text: impl Display) -> Result<()> {
    stream(|out| Ok(write!(out, "{text}")?))
}

/// Lets `write` fill standard output, and tells a closed pipe from its other failures.
pub fn stream(write: impl FnOnce(&mut dyn Write) -> ndweave::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(Watched { out: io::stdout().lock(), closed: false });
    let written = write(&mut out).and_then(|()| Ok(out.flush()?));
    written.map_err(|error| match error.kind() {
        _ if out.get_ref().closed => Error::Closed,
        ndweave::ErrorKind::Io => Error::Failed(format!("standard output: {}", explain(&error))),
        _ => error.into(),
    })
}

/// Standard output, which remembers a closed pipe however its writer wraps the error.
struct Watched {
    out: StdoutLock<'static>,
    closed: bool,
}

impl Watched {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.out.write(bytes);
        self.watch(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.out.flush();
        self.watch(result)
    }
}

/// Writes a file so that, whatever happens, it has either its old content or all of the new.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    if path == Path::new("/dev/stdout") {
        // It may lead to a file that the shell appends to.
        return io::stdout().write_all(content).and_then(|()| io::stdout().flush());
    }
    let old = fs::metadata(path).ok();
    if old.as_ref().map_or(path.is_symlink(), |old| !old.is_file()) {
        // A device, a pipe or a link to nothing yet is written to, never replaced.
        return fs::write(path, content);
    }
    if old.is_some() {
        // A rename needs no right to the file, and would replace one that is read-only.
        fs::File::options().write(true).open(path)?;
    }
    // This follows links, so that they stay links.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    // Opening the file ourselves gives it the usual permissions rather than private ones.
    let mut new = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |path| fs::File::create_new(path))?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(content)?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    Ok(())
}
