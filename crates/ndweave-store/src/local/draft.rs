//! The temporary file of a save.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

/// A file that vanishes unless it is renamed.
pub(super) struct Draft {
    file: File,
    /// None where the system can make a file without a name, which not even a kill leaves behind.
    name: Option<TempPath>,
}

impl Draft {
    /// An empty file in the directory of `target`, with the owner and permissions of `old`.
    pub fn beside(target: &Path, old: Option<&Metadata>) -> io::Result<Draft> {
        let mut options = File::options();
        options.write(true);
        // Nobody else may open the draft of a private file, even for a moment.
        #[cfg(unix)]
        if old.is_some() {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let draft = match nameless::create(directory(target), options.clone()) {
            Some(file) => Draft { file, name: None },
            None => {
                let (file, name) = with_new_name(target, |p| options.create_new(true).open(p))?;
                Draft { file, name: Some(name) }
            }
        };
        if let Some(old) = old {
            draft.inherit(old);
        }
        Ok(draft)
    }

    /// Does what it can: only root may give a file away, and FAT has no permissions.
    fn inherit(&self, old: &Metadata) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&self.file, None, Some(old.gid()));
            let _ = fchown(&self.file, Some(old.uid()), None);
        }
        let _ = self.file.set_permissions(old.permissions());
    }

    /// Puts the bytes on the disk, and then in the place of `target`.
    pub fn rename(self, target: &Path) -> io::Result<()> {
        self.file.sync_all()?;
        let name = match self.name {
            Some(name) => name,
            None => with_new_name(target, |path| nameless::link(&self.file, path))?.1,
        };
        drop(self.file);
        name.persist(target)?;
        // The file is replaced by now, and not every system can sync a directory.
        let _ = File::open(directory(target)).and_then(|directory| directory.sync_all());
        Ok(())
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn directory(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// Calls `make` with names beside `target` until one is free.
fn with_new_name<T>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".ndweave-").suffix(".tmp");
    builder.make_in(directory(target), make).map(NamedTempFile::into_parts)
}

/// `O_TMPFILE`, used as open(2) describes.
#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    use rustix::fs::{AtFlags, CWD, OFlags, linkat};

    use super::*;

    pub fn create(directory: &Path, mut options: OpenOptions) -> Option<File> {
        let file = options.custom_flags(OFlags::TMPFILE.bits() as i32).open(directory).ok()?;
        Path::new(&in_proc(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, in_proc(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn in_proc(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::*;

    pub fn create(_: &Path, _: OpenOptions) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
