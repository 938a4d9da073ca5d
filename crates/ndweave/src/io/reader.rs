//! Listing a file's arrays, and reading them one at a time.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use ndweave_cpu::{Buffer, memory, threads};
use ndweave_formats::Kind;
use ndweave_store::Source;

use super::bundle::find;
use super::source::{Opened, refused};
use super::{Bundle, Csv, Format};
use crate::backend::making;
use crate::error::{Result, ensure, failure, named};
use crate::graph::Stored;
use crate::vocabulary::wrap;
use crate::{Context, DType, Integer, NdArray, Shape};

/// An array in a file.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("a.npy");
/// ndweave::io::save(&path, ndweave::array![1u8, 2])?;
/// let entry = ndweave::io::Reader::open(&path)?.entries()[0].clone();
/// assert_eq!((entry.name, entry.dtype), (None, ndweave::DType::U8));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its name, if the file has names.
    pub name: Option<String>,
    /// Its shape.
    pub shape: Shape,
    /// Its dtype.
    pub dtype: DType,
}

/// An open file, whose arrays are fetched only when they are asked for. Text is read whole at once.
///
/// Threads can share one. It goes on reading the file that it opened, or fails, even if that is replaced.
///
/// ```
/// use ndweave::{array, io};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("a.npz");
/// io::save_all(&path, &io::Bundle::named([("x", array![[1, 2], [3, 4]]), ("y", array![5])]))?;
/// let reader = io::Reader::open(&path)?;
/// assert_eq!(reader.format(), io::Format::Npz);
/// assert_eq!(reader.read("y")?, reader.read_at(-1)?);
/// assert_eq!(reader.read_rows(reader.position("x")?, 1..2)?, array![[3, 4]]);
/// assert_eq!(reader.read_all()?.len(), reader.entries().len());
/// assert!(reader.metadata().is_empty());
/// # Ok::<(), ndweave::Error>(())
/// ```
pub struct Reader(Contents<'static>);

impl Reader {
    /// Opens a location, and reads and checks the headers of its arrays.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be read, is malformed, or has an array of a dtype that ndweave lacks.
    pub fn open(location: impl AsRef<Path>) -> Result<Reader> {
        named("Reader::open", || Contents::of(Opened::at(location.as_ref())?).map(Reader))
    }

    /// The format that the file was found to have.
    pub fn format(&self) -> Format {
        self.0.format
    }

    /// The file's arrays, in order.
    pub fn entries(&self) -> &[Entry] {
        &self.0.entries
    }

    /// The file's notes, which only safetensors has.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.0.metadata
    }

    /// Where among the [`entries`](Reader::entries) the array is that [`Bundle::get`] would give.
    ///
    /// # Errors
    ///
    /// Fails if there is none.
    pub fn position(&self, name: &str) -> Result<usize> {
        named("Reader::position", || find(self.0.names().into_iter(), name))
    }

    /// Reads the array that [`Bundle::get`] would give, onto the current context.
    ///
    /// # Errors
    ///
    /// Fails if there is none, if it is damaged or doesn't fit in memory, or if the store fails.
    pub fn read(&self, name: &str) -> Result<NdArray> {
        named("Reader::read", || self.read_at(self.position(name)?))
    }

    /// As [`read`](Reader::read), by position among the [`entries`](Reader::entries). A negative
    /// one counts from the end.
    ///
    /// # Errors
    ///
    /// Fails as `read` does.
    pub fn read_at(&self, index: impl Integer) -> Result<NdArray> {
        named("Reader::read_at", || {
            self.0.read(&*self.0.opened.source, self.0.resolve(index.widen())?)
        })
    }

    /// As [`read_at`](Reader::read_at), for some `rows` of axis 0.
    ///
    /// Only they are fetched, if the array is stored dense, row-major and not compressed. A zip's
    /// checksum is then not checked.
    ///
    /// # Errors
    ///
    /// Fails as `read` does, or unless the array has those rows.
    pub fn read_rows(&self, index: impl Integer, rows: Range<usize>) -> Result<NdArray> {
        named("Reader::read_rows", || self.0.read_rows(self.0.resolve(index.widen())?, rows))
    }

    /// Reads every array.
    ///
    /// # Errors
    ///
    /// Fails if one is damaged, if they don't fit in memory, or if the store fails.
    pub fn read_all(&self) -> Result<Bundle> {
        named("Reader::read_all", || self.0.read_all())
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Reader").field("location", &self.0.opened.to_string()))
            .field("format", &self.format())
            .field("entries", &self.entries())
            .finish_non_exhaustive()
    }
}

/// A [`Reader`] whose bytes may be borrowed.
pub(super) struct Contents<'a> {
    opened: Opened<'a>,
    format: Format,
    entries: Vec<Entry>,
    metadata: BTreeMap<String, String>,
    arrays: Arrays,
}

enum Arrays {
    InFile(Vec<ndweave_formats::Entry>),
    /// Delimited text, which had to be parsed to learn its shape. It is on the CPU.
    Parsed(NdArray),
}

impl<'a> Contents<'a> {
    pub fn of(opened: Opened<'a>) -> Result<Contents<'a>> {
        // One digit would pass for a table, but is more likely what is left of a header.
        ensure!(opened.head().len() != 1, Format, "cannot read {opened}: it has only one byte");
        let catalog = ndweave_formats::open(&*opened.source, opened.head(), memory::room());
        let Some(catalog) = catalog.map_err(|error| refused("read", &opened, error))? else {
            ensure!(
                !ndweave_csv::is_binary(opened.head()),
                Format,
                "cannot read {opened}: it is not text, or a file of NumPy, safetensors, MXNet or ND4J"
            );
            let table = Context::cpu().scope(|| Csv::new().read(&opened, false))?.values;
            let entries =
                vec![Entry { name: None, shape: table.shape().clone(), dtype: table.dtype() }];
            let (metadata, arrays) = (BTreeMap::new(), Arrays::Parsed(table));
            return Ok(Contents { opened, format: Format::Csv, entries, metadata, arrays });
        };
        let format = match catalog.kind {
            Kind::Npy => Format::Npy,
            Kind::Npz => Format::Npz,
            Kind::NpzDeflated => Format::NpzDeflated,
            Kind::Safetensors => Format::Safetensors,
            Kind::Mxnet => Format::Mxnet,
            Kind::MxnetRecord => Format::MxnetRecord,
            Kind::Nd4j => Format::Nd4j,
            Kind::Nd4jText => Format::Nd4jText,
            Kind::Dl4j => Format::Dl4j,
        };
        let describe = |entry: &ndweave_formats::Entry| Entry {
            name: entry.name.clone(),
            shape: entry.layout.shape[..].into(),
            dtype: entry.dtype,
        };
        let (entries, metadata) =
            (catalog.entries.iter().map(describe).collect(), catalog.metadata);
        Ok(Contents { opened, format, entries, metadata, arrays: Arrays::InFile(catalog.entries) })
    }

    fn names(&self) -> Vec<&str> {
        self.entries.iter().filter_map(|entry| entry.name.as_deref()).collect()
    }

    fn resolve(&self, index: i128) -> Result<usize> {
        let (count, file) = (self.entries.len(), &self.opened);
        wrap(index, count).ok_or_else(|| {
            failure!(Index, "there is no array {index} in {file}, which has {count}")
        })
    }

    pub fn read_only_one(&self) -> Result<NdArray> {
        let count = self.entries.len();
        ensure!(
            count == 1,
            Value,
            "{} has {count} arrays, not 1: use `load_all` or a `Reader`",
            self.opened
        );
        self.read(&*self.opened.source, 0)
    }

    pub fn read_all(&self) -> Result<Bundle> {
        /// Below this many bytes an array, round trips take longer than the bytes do.
        const SMALL: u64 = 1 << 20;
        let (source, count) = (&*self.opened.source, self.entries.len());
        let is_crumbs =
            count > 1 && source.len() < (SMALL * count as u64).min(memory::room() as u64 / 4);
        let whole = (source.is_remote() && is_crumbs).then(|| self.opened.all()).transpose()?;
        let source = whole.as_ref().map_or(source, |bytes| bytes as &dyn Source);

        let arrays: Vec<_> =
            (0..count).map(|index| self.read(source, index)).collect::<Result<_>>()?;
        let bundle = match self.names() {
            names if names.is_empty() => Bundle::unnamed(arrays),
            names => Bundle::named(names.into_iter().zip(arrays)),
        };
        Ok(bundle.with_metadata(&self.metadata))
    }

    fn read_rows(&self, index: usize, rows: Range<usize>) -> Result<NdArray> {
        let (shape, source) = (&self.entries[index].shape, &*self.opened.source);
        ensure!(
            rows.start <= rows.end && shape.head().is_some_and(|len| rows.end <= len),
            Index,
            "shape {shape} has no rows {rows:?}"
        );
        if let Arrays::InFile(entries) = &self.arrays
            && let Some(part) = entries[index].rows(rows.clone())
        {
            return self.fetch(source, &part);
        }
        let whole = Context::cpu().scope(|| self.read(source, index))?;
        NdArray::placed(
            whole.range(0, rows.start, rows.len()).job()?.evaluate()?,
            Context::current(),
        )
    }

    fn read(&self, source: &dyn Source, index: usize) -> Result<NdArray> {
        match &self.arrays {
            Arrays::InFile(entries) => self.fetch(source, &entries[index]),
            Arrays::Parsed(table) => table.to(Context::current()),
        }
    }

    /// The bytes go straight into the array's own memory, so no later change to the file reaches it.
    fn fetch(&self, source: &dyn Source, entry: &ndweave_formats::Entry) -> Result<NdArray> {
        let (dtype, layout) = (entry.dtype, &entry.layout);
        let mut buffer =
            Buffer::blank(dtype, entry.stored_len()).map_err(making(&layout.shape, dtype))?;
        let read = buffer.write_bytes(|bytes| entry.read(source, bytes, threads::count()));
        read.map_err(|error| refused("read", &self.opened, error))?;
        NdArray::placed(Stored::new(buffer, layout.clone()), Context::current())
    }
}
