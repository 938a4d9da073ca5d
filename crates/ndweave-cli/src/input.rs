//! A file of arrays, or standard input, and how the user picks among its arrays.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ndweave::io::{Csv, Format, Reader};
use ndweave::sparse::Array;
use ndweave::{DType, ErrorKind, NdArray, Shape};

use crate::dialect::Dialect;
use crate::error::{Error, Result, explain, fail};
use crate::output::is_standard;
use crate::progress::Progress;
use crate::text::{counted, shorten};

/// The most names that an error lists.
const NAMES_LISTED: usize = 8;
/// The most characters of a name that a message or a heading repeats.
pub const NAME_SHOWN: usize = 200;

const STANDARD_INPUT: &str = "standard input";

pub struct Input {
    /// What messages call the file.
    pub title: String,
    pub items: Vec<Item>,
    source: Source,
}

enum Source {
    File(Reader),
    /// A stream cannot be read in parts, so it is held whole.
    Stream(Reader),
    /// Delimited text that was read as the flags said.
    Table(NdArray),
}

/// One array of a file, not yet read.
pub struct Item {
    pub position: usize,
    pub name: Option<String>,
    pub shape: Shape,
    pub dtype: DType,
    /// If not, the shape and the dtype mean nothing.
    pub is_readable: bool,
    /// How many values are stored, if it is a sparse matrix.
    pub nnz: Option<usize>,
}

impl Item {
    fn all_of(reader: &Reader) -> Vec<Item> {
        let items = reader.entries().iter().enumerate().map(|(position, entry)| Item {
            position,
            name: entry.name.clone(),
            shape: entry.shape.clone(),
            dtype: entry.dtype,
            is_readable: entry.is_readable,
            nnz: entry.nnz,
        });
        items.collect()
    }

    /// The name, cut short if it is very long, or else the position.
    pub fn label(&self) -> String {
        let name = self.name.as_ref().map(|name| shorten(name, NAME_SHOWN));
        name.unwrap_or_else(|| self.position.to_string())
    }

    /// The size of the values that are stored.
    pub fn bytes(&self) -> u64 {
        (self.nnz.unwrap_or(self.shape.product()) as u64)
            .saturating_mul(self.dtype.itemsize() as u64)
    }
}

/// Whether this can be read only once, as standard input and a pipe can.
pub fn is_stream(location: &Path) -> bool {
    is_standard(location) || fs::metadata(location).is_ok_and(|file| !file.is_file())
}

/// Refuses to read standard input twice.
pub fn check_standard_is_read_once<'a>(
    locations: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    if locations.into_iter().filter(|location| is_standard(location)).count() > 1 {
        return Err(Error::Usage("only one of the files can be standard input".to_owned()));
    }
    Ok(())
}

/// Whether this is a sound file of some other format than delimited text. A look would use up a stream.
pub fn is_binary(location: &Path) -> bool {
    !is_stream(location) && Reader::open(location).is_ok_and(|file| file.format() != Format::Csv)
}

impl Input {
    /// Opens a command's one input.
    pub fn only(location: &Path, dialect: &Dialect) -> Result<Input> {
        let input = Input::open(location, dialect)?;
        dialect.check_used(input.is_table())?;
        Ok(input)
    }

    pub fn open(location: &Path, dialect: &Dialect) -> Result<Input> {
        match is_standard(location) {
            true if dialect.is_given() => {
                let table = Input::table(Path::new("/dev/stdin"), &dialect.csv())?;
                return Ok(Input { title: STANDARD_INPUT.to_owned(), ..table });
            }
            true => return Input::standard(),
            false => {}
        }
        let title = location.display().to_string();
        let _progress = Progress::spinner("Opening");
        // The flags are not for a binary file, such as the other side of a `diff`.
        if dialect.is_given() && !is_binary(location) {
            return Input::table(location, &dialect.csv());
        }
        let reader = Reader::open(location)?;
        Ok(Input { title, items: Item::all_of(&reader), source: Source::File(reader) })
    }

    pub fn table(location: &Path, csv: &Csv) -> Result<Input> {
        let table = csv.load(location).map_err(|error| match error.kind() {
            // The options are at fault, whatever the file holds.
            ErrorKind::Value => Error::Usage(explain(&error)),
            _ => error.into(),
        })?;
        let item = Item {
            position: 0,
            name: None,
            shape: table.shape().clone(),
            dtype: table.dtype(),
            is_readable: true,
            nnz: None,
        };
        Ok(Input {
            title: location.display().to_string(),
            items: vec![item],
            source: Source::Table(table),
        })
    }

    fn standard() -> Result<Input> {
        let title = STANDARD_INPUT.to_owned();
        let reader = Reader::from_stream(io::stdin().lock())
            .map_err(|error| Error::Failed(format!("{title}: {}", explain(&error))))?;
        Ok(Input { title, items: Item::all_of(&reader), source: Source::Stream(reader) })
    }

    /// With the parts of SciPy's sparse matrix taken for that one matrix.
    pub fn joined(self) -> Input {
        let (source, reader): (fn(Reader) -> Source, _) = match self.source {
            Source::File(reader) => (Source::File, reader.joined()),
            Source::Stream(reader) => (Source::Stream, reader.joined()),
            Source::Table(_) => return self,
        };
        Input { title: self.title, items: Item::all_of(&reader), source: source(reader) }
    }

    fn reader(&self) -> Option<&Reader> {
        match &self.source {
            Source::File(reader) | Source::Stream(reader) => Some(reader),
            Source::Table(_) => None,
        }
    }

    pub fn format(&self) -> Option<Format> {
        match &self.source {
            Source::File(reader) => Some(reader.format()),
            Source::Stream(_) => None,
            Source::Table(_) => Some(Format::Csv),
        }
    }

    /// Whether this is delimited text that was read as the flags said.
    pub fn is_table(&self) -> bool {
        matches!(self.source, Source::Table(_))
    }

    pub fn metadata(&self) -> impl Iterator<Item = (String, String)> {
        self.reader().into_iter().flat_map(Reader::iter_metadata)
    }

    pub fn is_named(&self) -> bool {
        self.items.iter().any(|item| item.name.is_some())
    }

    /// The last array called `key`, or else the one at that position, from the end if negative.
    pub fn find(&self, key: &str) -> Result<&Item> {
        let at_position = || {
            let position: isize = key.parse().ok()?;
            let origin = if position < 0 { self.items.len() } else { 0 };
            self.items.get(origin.checked_add_signed(position)?)
        };
        let miss = match self.reader().map(|reader| reader.position(key)) {
            Some(Ok(position)) => return Ok(&self.items[position]),
            Some(Err(miss)) if self.is_named() && self.items.len() > NAMES_LISTED => Some(miss),
            _ => None,
        };
        match (at_position(), miss) {
            (Some(item), _) => Ok(item),
            // The library suggests the nearest names.
            (None, Some(miss)) => fail!("{}: {}", self.title, explain(&miss)),
            (None, None) => {
                let key = shorten(key, NAME_SHOWN);
                fail!("{} has no array \"{key}\": it has {}", self.title, self.contents())
            }
        }
    }

    /// The arrays for `keys`, or all if there are no keys.
    pub fn choose(&self, keys: &[String]) -> Result<Vec<&Item>> {
        let readable =
            |key: &String| self.find(key).and_then(|item| self.check(item).map(|()| item));
        match keys {
            [] => Ok(self.items.iter().collect()),
            _ => keys.iter().map(readable).collect(),
        }
    }

    /// Fails, with the reason, if the file's headers show that `item` cannot be read.
    pub fn check(&self, item: &Item) -> Result<()> {
        if item.is_readable { Ok(()) } else { self.read(item).map(drop) }
    }

    /// What there is to choose from, such as `2 arrays (w, b)`.
    pub fn contents(&self) -> String {
        let count = counted(self.items.len(), "array");
        if self.items.is_empty() {
            return count;
        }
        let labels: Vec<_> = self.items.iter().take(NAMES_LISTED).map(Item::label).collect();
        let more = if labels.len() < self.items.len() { ", ..." } else { "" };
        format!("{count} ({}{more})", labels.join(", "))
    }

    pub fn read(&self, item: &Item) -> Result<NdArray> {
        Ok(match &self.source {
            Source::File(reader) | Source::Stream(reader) => reader.read_at(item.position)?,
            Source::Table(table) => table.clone(),
        })
    }

    /// As [`Input::read`], but a sparse matrix stays that.
    pub fn read_as_stored(&self, item: &Item) -> Result<Array> {
        Ok(match self.reader().filter(|_| item.nnz.is_some()) {
            Some(reader) => Array::Sparse(reader.read_sparse(item.position)?),
            None => Array::Dense(self.read(item)?),
        })
    }

    pub fn read_rows(&self, item: &Item, rows: Range<usize>) -> Result<NdArray> {
        Ok(match self.reader() {
            Some(reader) => reader.read_rows(item.position, rows)?,
            None => self.read(item)?.slice(rows)?,
        })
    }
}
