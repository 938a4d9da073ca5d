//! NumPy's `.npz`, a zip of `.npy` files, with MXNet 2's folders for sparse arrays.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Write};

use ndweave_store::Source;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use crate::cursor::{Cursor, Member};
use crate::error::{Error, Result, fail, quoted};
use crate::item::distinct_names;
use crate::sparse::Sparse;
use crate::{Entry, Item, entry, npy};

/// The files of a sparse array's folder. Only `csr` has the last.
const SPARSE_PARTS: [&str; 5] =
    ["format.npy", "shape.npy", "data.npy", "indices.npy", "indptr.npy"];

struct Members<'a> {
    source: &'a dyn Source,
    by_name: HashMap<&'a str, Member>,
}

pub(crate) fn read(source: &dyn Source, all: &[(String, Member)]) -> Result<Vec<Entry>> {
    let by_name = all.iter().map(|(name, member)| (name.as_str(), *member)).collect();
    let (members, mut entries) = (Members { source, by_name }, Vec::new());
    // The Finder adds a folder of attributes, under the names of the real files.
    for (file, member) in all.iter().filter(|(name, _)| !name.starts_with("__MACOSX/")) {
        let Some(name) = file.strip_suffix(".npy") else { continue };
        let (folder, part) = file.rsplit_once('/').unwrap_or_default();
        let entry = match SPARSE_PARTS
            .contains(&part)
            .then(|| members.is_csr(folder))
            .transpose()?
            .flatten()
        {
            Some(is_csr) if part == SPARSE_PARTS[0] => {
                members.sparse(folder, is_csr).map(|entry| entry.named(folder))
            }
            Some(_) => continue,
            None => npy::read(&mut Cursor::new(source, *member)).map(|entry| entry.named(name)),
        };
        entries.push(entry.map_err(|error| error.within(quoted(file)))?);
    }
    if let ([], [(first, _), ..]) = (&entries[..], all) {
        if all.iter().any(|(name, _)| name.ends_with(".pkl")) {
            fail!(
                Unsupported,
                "it is a zip of pickles, such as PyTorch saves, which are never loaded: use safetensors"
            );
        }
        fail!(
            Unsupported,
            "it is a zip with no .npy file or Deeplearning4j model, only such as {}",
            quoted(first)
        );
    }
    Ok(entries)
}

impl Members<'_> {
    fn part(&self, folder: &str, part: &str) -> Option<Cursor<'_>> {
        self.by_name
            .get(&*format!("{folder}/{part}"))
            .map(|member| Cursor::new(self.source, *member))
    }

    /// Whether `folder` is a `csr` array rather than a `row_sparse` one, if it is either.
    fn is_csr(&self, folder: &str) -> Result<Option<bool>> {
        const MAX_LEN: u64 = 1024;
        let is_whole = SPARSE_PARTS[..4]
            .iter()
            .all(|part| self.by_name.contains_key(&*format!("{folder}/{part}")));
        let Some(mut format) =
            self.part(folder, SPARSE_PARTS[0]).filter(|file| is_whole && file.left() < MAX_LEN)
        else {
            return Ok(None);
        };
        // MXNet gives this file a header that is not valid, unlike an array that happens to end so.
        let bytes = format.bytes(format.left(), "the format")?;
        let is_array = npy::read(&mut Cursor::new(&bytes, Member::whole(&bytes))).is_ok();
        Ok((!is_array && (bytes.ends_with(b"csr") || bytes.ends_with(b"row_sparse")))
            .then(|| bytes.ends_with(b"csr")))
    }

    fn sparse(&self, folder: &str, is_csr: bool) -> Result<Entry> {
        let run = |part: &str| {
            let Some(mut cursor) = self.part(folder, part) else {
                fail!(Malformed, "its folder has no {part}")
            };
            let run = npy::read(&mut cursor).map_err(|error| error.within(part))?.row_major();
            run.ok_or_else(|| Error::Malformed(format!("{part} is not in row-major order")))
        };
        let [_, shape, values, indices, row_starts] = SPARSE_PARTS;
        let shape = run(shape)?;
        entry::rank(shape.len as i64)?;
        let row_starts = is_csr.then(|| run(row_starts)).transpose()?;
        let sparse = Sparse { values: run(values)?, indices: run(indices)?, row_starts };
        Entry::sparse(sparse, &entry::shape(&shape.integers(self.source)?)?)
    }
}

/// Writes a member for each item. The same arrays always give the same bytes.
pub fn write(items: &[Item<'_>], deflate: bool, out: &mut dyn Write) -> Result<()> {
    /// From here a member gets 64-bit sizes. It leaves room for what deflating adds to noise.
    const LARGE: u64 = 1 << 31;

    let names = distinct_names(items)?;
    if let Some(name) =
        names.iter().find(|name| name.contains('\0') || name.starts_with("__MACOSX/"))
    {
        fail!(Unsupported, "a zip cannot keep the name {}", quoted(&**name));
    }
    let options = SimpleFileOptions::default()
        .compression_method(if deflate {
            CompressionMethod::Deflated
        } else {
            CompressionMethod::Stored
        })
        .last_modified_time(DateTime::DEFAULT)
        .system(System::Unix);

    let closed = Cell::new(false);
    let mut zip = ZipWriter::new_stream(Gate { out, closed: &closed });
    let written = items.iter().zip(&names).try_for_each(|(item, name)| {
        zip.start_file(format!("{name}.npy"), options.large_file(item.bytes() >= LARGE))
            .map_err(failed)?;
        npy::write(item, &mut zip)
    });
    closed.set(written.is_err());
    written.and_then(|()| zip.finish().map(drop).map_err(failed))
}

/// A writer that swallows everything once it is closed, or has failed. A `ZipWriter` that is dropped
/// finishes its zip, which would make part of one look whole, and prints any error that it meets.
struct Gate<'a> {
    out: &'a mut dyn Write,
    closed: &'a Cell<bool>,
}

impl Write for Gate<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.closed.get() {
            self.out.write_all(bytes).inspect_err(|_| self.closed.set(true))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn failed(error: ZipError) -> Error {
    Error::Io(if let ZipError::Io(error) = error { error } else { error.into() })
}
