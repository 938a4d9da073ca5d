//! Listing a file's arrays, and reading them one at a time.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use super::contents::Contents;
use super::source::Opened;
use super::{Bundle, Format};
use crate::compressed::Matrix;
use crate::error::{Result, named};
use crate::{DType, Integer, NdArray, Shape};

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
    /// False if it is of a kind that ndweave lacks, such as strings, or its header is damaged. It then
    /// keeps its place in the list as an empty `U8` vector, and reading it gives the reason.
    pub is_readable: bool,
    /// How many values the file holds for it, if it is a sparse matrix.
    pub nnz: Option<usize>,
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
    /// Fails if the file cannot be read, is malformed, or has arrays of which none is
    /// [readable](Entry::is_readable).
    pub fn open(location: impl AsRef<Path>) -> Result<Reader> {
        named("Reader::open", || Contents::of(Opened::at(location.as_ref())?).map(Reader))
    }

    /// As [`open`](Reader::open), for a stream, all of which is read into memory first.
    ///
    /// # Errors
    ///
    /// Fails as `open` does.
    pub fn from_stream(mut stream: impl Read) -> Result<Reader> {
        named("Reader::from_stream", || {
            Contents::of(Opened::from_stream("the stream".into(), &mut stream)?).map(Reader)
        })
    }

    /// The reader of one sparse matrix, if the file's arrays are just the parts of that, as in SciPy's `.npz`. For any
    /// other file it is this reader, and so it is if their headers show that they are no such matrix.
    ///
    /// ```
    /// use ndweave::{array, io::Reader, sparse};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("a.npz");
    /// sparse::save(&path, sparse::Matrix::from_dense(array![[0, 7]])?)?;
    /// assert_eq!(Reader::open(&path)?.read("data")?, array![7]);
    /// let reader = Reader::open(&path)?.joined();
    /// assert_eq!(reader.entries()[0].nnz, Some(1));
    /// assert_eq!(reader.read_sparse(0)?.to_dense()?, reader.read_at(0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[must_use]
    pub fn joined(mut self) -> Reader {
        self.0.join(|whole| whole.is_all && whole.entry.body.is_readable());
        self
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
        self.0.metadata.as_map()
    }

    /// The same notes in the same order, without the memory that a map of them takes. The iterator
    /// doesn't keep the file open.
    pub fn iter_metadata(&self) -> impl Iterator<Item = (String, String)> + Clone + use<> {
        let metadata = self.0.metadata.clone();
        (0..).map_while(move |k| metadata.get(k).map(|(key, value)| (key.into(), value.into())))
    }

    /// Where among the [`entries`](Reader::entries) the array is that [`Bundle::get`] would give.
    ///
    /// # Errors
    ///
    /// Fails if there is none.
    pub fn position(&self, name: &str) -> Result<usize> {
        named("Reader::position", || self.0.position(name))
    }

    /// Reads the array that [`Bundle::get`] would give, onto the current context.
    ///
    /// # Errors
    ///
    /// Fails if there is none, if it is unreadable or damaged, if it doesn't fit in memory, or if the
    /// store fails.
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

    /// As [`read_at`](Reader::read_at), but it gives a sparse matrix. One that is stored as that is never made dense.
    ///
    /// # Errors
    ///
    /// Fails as `read` does, or unless the array has two axes.
    pub fn read_sparse(&self, index: impl Integer) -> Result<Matrix> {
        named("Reader::read_sparse", || self.0.read_sparse(self.0.resolve(index.widen())?))
    }

    /// As [`read_at`](Reader::read_at), for some `rows` of axis 0.
    ///
    /// Only they are fetched, if the array is stored dense, row-major and not compressed. A zip's
    /// checksum is then checked only if they are all the rows.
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
    /// Fails if one is unreadable or damaged, if they don't fit in memory, or if the store fails.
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
