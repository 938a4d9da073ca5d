//! NumPy's `.npz`, a zip of `.npy` files, some of which may make up a sparse matrix.

use std::collections::HashMap;
use std::io::Write;

use ndweave_store::Source;

use crate::archive::File;
use crate::cursor::Cursor;
use crate::entry::Entry;
use crate::error::{Result, fail, quoted};
use crate::item::distinct_names;
use crate::scipy::{self, Content, Format};
use crate::zip_writer::ZipWriter;
use crate::{Catalog, Item, Joined, Kind, npy, room};

/// The files that have the name of a sparse array's part, by their folder, if any, and that name.
struct Parts<'a> {
    source: &'a dyn Source,
    files: HashMap<(Option<&'a str>, &'a str), &'a File>,
}

pub(crate) fn read(source: &dyn Source, all: &[File]) -> Result<Catalog> {
    let kind = if all.iter().any(File::is_deflated) { Kind::NpzDeflated } else { Kind::Npz };
    let (parts, mut catalog) = (Parts::among(source, all)?, Catalog::new(kind));
    // The Finder adds a folder of attributes, under the names of the real files.
    for file in all.iter().filter(|file| !file.name.starts_with("__MACOSX/")) {
        let name = match file.name.strip_suffix(".npy") {
            Some(name) => name,
            None if holds_array(source, file)? => &file.name,
            None => continue,
        };
        let in_folder = as_part(file).and_then(|(folder, part)| Some((folder?, part)));
        let format = in_folder.map(|(folder, _)| parts.format(Some(folder))).transpose()?.flatten();
        let (name, entry) = match in_folder.zip(format) {
            Some(((folder, "format"), format)) => (folder, parts.read(Some(folder), format)),
            Some(((_, part), format)) if scipy::has_member(format, part) => continue,
            _ => (name, file.open(source).and_then(|mut cursor| npy::read(&mut cursor))),
        };
        catalog.push(entry.or_else(Entry::failed)?.named(name)?)?;
    }
    if let Some(format) = parts.format(None)? {
        let mut names = catalog.headers.iter().filter_map(|header| header.name.as_deref());
        let is_all = names.all(|name| scipy::has_member(format, name));
        catalog.joined =
            Some(Joined { entry: parts.read(None, format).or_else(Entry::failed)?, is_all });
    }
    if let (0, [first, ..]) = (catalog.len(), all) {
        if all.iter().any(|file| file.name.ends_with(".pkl")) {
            fail!(
                Unsupported,
                "it is a zip of pickles, such as PyTorch saves, which are never loaded: use safetensors"
            );
        }
        fail!(
            Unsupported,
            "it is a zip with no .npy file or Deeplearning4j model, only such as {}",
            quoted(&first.name)
        );
    }
    Ok(catalog)
}

/// Whether a file starts as a `.npy` does. NumPy goes by that, whatever the name.
fn holds_array(source: &dyn Source, file: &File) -> Result<bool> {
    let head =
        unless_unreadable(file.open(source).and_then(|mut file| file.array::<6>("its start")))?;
    Ok(head.is_some_and(|head| npy::starts(&head)))
}

fn unless_unreadable<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| Entry::failed(error).map(|_| None))
}

fn as_part(file: &File) -> Option<(Option<&str>, &str)> {
    let name = file.name.strip_suffix(".npy")?;
    let (folder, part) =
        name.rsplit_once('/').map_or((None, name), |(folder, part)| (Some(folder), part));
    scipy::MEMBERS.contains(&part).then_some((folder, part))
}

impl<'a> Parts<'a> {
    fn among(source: &'a dyn Source, all: &'a [File]) -> Result<Parts<'a>> {
        let parts = all.iter().filter_map(|file| Some((as_part(file)?, file)));
        room::claim(4 * parts.clone().count() * size_of::<((&str, &str), &File)>())?;
        Ok(Parts { source, files: parts.collect() })
    }

    fn open(&self, folder: Option<&str>, part: &str) -> Result<Cursor<'a>> {
        let files: &HashMap<(Option<&str>, &str), &File> = &self.files;
        let Some(file) = files.get(&(folder, part)) else { fail!(Malformed, "it is missing") };
        file.open(self.source)
    }

    /// The format of the sparse array in `folder`, if it holds one.
    fn format(&self, folder: Option<&str>) -> Result<Option<Format>> {
        let files: &HashMap<(Option<&str>, &str), &File> = &self.files;
        if !["format", "shape", "data"].iter().all(|part| files.contains_key(&(folder, part))) {
            return Ok(None);
        }
        unless_unreadable(self.open(folder, "format").and_then(scipy::format)).map(Option::flatten)
    }

    fn read(&self, folder: Option<&str>, format: Format) -> Result<Entry> {
        scipy::read(self.source, format, &|part| self.open(folder, part))
    }
}

/// Writes a member for each item. The same arrays always give the same bytes.
///
/// A sparse matrix is a folder of members. If it is the only item, they are the whole file, as SciPy has them.
pub fn write(items: &[Item<'_>], deflate: bool, out: &mut dyn Write) -> Result<()> {
    let names = distinct_names(items)?;
    if let Some(name) =
        names.iter().find(|name| name.contains('\0') || name.starts_with("__MACOSX/"))
    {
        fail!(Unsupported, "a zip cannot keep the name {}", quoted(&**name));
    }
    let mut zip = ZipWriter::new(out);
    let mut add = |name: &str, content: Content<'_>| {
        let file = format!("{name}.npy");
        let write = |out: &mut dyn Write| match content {
            Content::Array(item) => npy::write(item, out),
            Content::Text(text) => Ok(out.write_all(&npy::of_bytes(text))?),
        };
        match content {
            Content::Array(item) if deflate => zip.deflate(&file, npy::len(item), write),
            _ => zip.store(&file, write),
        }
    };
    for (item, name) in items.iter().zip(&names) {
        let Some(sparse) = item.sparse else {
            add(name, Content::Array(item))?;
            continue;
        };
        let folder = if items.len() == 1 { String::new() } else { format!("{name}/") };
        if let Some(other) =
            names.iter().find(|other| items.len() > 1 && other.starts_with(&folder))
        {
            fail!(
                Unsupported,
                "the name {} would be taken for a part of the sparse {}",
                quoted(&**other),
                quoted(&**name)
            );
        }
        scipy::write(item, sparse, &mut |part, content| add(&format!("{folder}{part}"), content))?;
    }
    zip.finish()
}
