//! Delimited text: the way from a file to `ndweave-csv` and back.

mod options;

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use ndweave_core::{Native, with_native};
use ndweave_csv::{Options, Resources, Writer};
use ndweave_engine::cpu::{memory, threads};
use ndweave_engine::host;

use super::source::{Opened, failed, save_with};
use super::{Format, pieces};
use crate::NdArray;
use crate::error::{Error, Result, failure, named};

/// A table whose last column holds labels. Made by [`Csv::load_labeled`].
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("pets.csv");
/// std::fs::write(&path, "4.5,cat\n30,dog\n")?;
/// let pets = ndweave::io::Csv::new().load_labeled(&path)?;
/// assert_eq!(pets.values.dim(0)?, pets.labels.len());
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Labeled {
    /// The other columns, with rank 2.
    pub values: NdArray,
    /// Each row's label, as it is written.
    pub labels: Vec<String>,
}

/// Reads and writes delimited text, with one row of an array on each line.
///
/// Whatever is not set is worked out from the file. Where a file could mean two things, loading
/// fails and names the option that settles it.
///
/// | | understood |
/// |---|---|
/// | text | UTF-8, or UTF-16 with a byte-order mark; LF, CRLF or CR line ends |
/// | delimiters | comma, tab, semicolon, `\|` or runs of spaces; cells may be in double quotes |
/// | numbers | `1.5`, `1,5`, `1.5e3`, `1,234.5`, `1.234,5`, `inf`, `Infinity`, `true`, `false` |
/// | NaN | an empty cell, `NaN`, `NA`, `N/A`, `#N/A`, `null`, `None`, `?` and the like |
/// | skipped | titles, a header, and units in brackets below it; [comments](Csv::comment); blank lines; rows of separators above and below the data; separators after the last column |
///
/// # Examples
///
/// ```
/// use ndweave::{DType::F32, io::Csv};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("towns.csv");
/// std::fs::write(&path, "town,x,y\nAyr,1.5,2\nEly,3,4\n")?;
/// let xy = Csv::new().header(true).columns(["x", "y"]).dtype(F32).load(&path)?;
/// assert_eq!(xy.as_slice::<f32>()?, [1.5, 2.0, 3.0, 4.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Csv(Options);

impl Csv {
    /// A reader that takes every column as `F64`, and works out the rest from the file.
    ///
    /// ```
    /// # use ndweave::io::Csv;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("table.txt");
    /// std::fs::write(&path, "1  2\n3  4\n")?;
    /// assert_eq!(Csv::new().load(&path)?.as_slice::<f64>()?, [1.0, 2.0, 3.0, 4.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn new() -> Csv {
        Csv::default()
    }

    /// Reads the table at a location, onto the current context. The result has rank 2.
    ///
    /// # Errors
    ///
    /// - [`Format`](crate::ErrorKind::Format) if the file is not text, has no numbers, lacks a chosen
    ///   column, has a row of the wrong length or a cell that the dtype cannot hold, or is
    ///   ambiguous. The message gives the line and column, counted from 1.
    /// - [`Value`](crate::ErrorKind::Value) if an option is invalid.
    /// - [`Io`](crate::ErrorKind::Io) if the file cannot be read.
    /// - [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the array doesn't fit in memory.
    ///
    /// # Examples
    ///
    /// ```
    /// # use ndweave::io::Csv;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("points.csv");
    /// std::fs::write(&path, "x,y\n1,2\n3,four\n")?;
    /// let message = Csv::new().load(&path).unwrap_err().to_string();
    /// assert!(message.contains(r#"line 3, column 2: "four" is not a number"#));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn load(&self, location: impl AsRef<Path>) -> Result<NdArray> {
        named("load", || Ok(self.read(&Opened::at(location.as_ref())?, false)?.values))
    }

    /// As [`load`](Csv::load), for a table whose last column holds labels, such as class names. With
    /// [`columns`](Csv::columns), that is the last one chosen.
    ///
    /// # Errors
    ///
    /// Fails as `load` does, or if there is only one column.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("pets.csv");
    /// std::fs::write(&path, "kg,kind\n4.5,cat\n30,dog\n")?;
    /// let pets = ndweave::io::Csv::new().load_labeled(&path)?;
    /// assert_eq!(pets.values, ndweave::array![[4.5], [30.0]]);
    /// assert_eq!(pets.labels, ["cat", "dog"]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn load_labeled(&self, location: impl AsRef<Path>) -> Result<Labeled> {
        named("load_labeled", || self.read(&Opened::at(location.as_ref())?, true))
    }

    /// Writes a real array of up to two axes, a vector as a column, replacing any file there.
    ///
    /// Each float gets the fewest digits that read back exactly. [`columns`](Csv::columns) gives it a
    /// header, in which a name that a spreadsheet would run as a formula gets an apostrophe in front.
    /// The delimiter is by default a tab in a `.tsv`, and else a comma, or a semicolon with decimal commas.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if the array is complex or of a higher rank, if the names are not
    /// distinct and one for each column, or if the store fails.
    ///
    /// ```
    /// # use ndweave::io::Csv;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("points.csv");
    /// Csv::new().columns(["x", "=y"]).save(&path, ndweave::array![[0.1f32, 2.0]])?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "x,\"'=y\"\n0.1,2.0\n");
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("savetxt", "writeNumpy"))]
    pub fn save(&self, location: impl AsRef<Path>, array: impl AsRef<NdArray>) -> Result<()> {
        /// About what a float's digits take.
        const CELL_BYTES: u64 = 20;
        let (location, array) = (location.as_ref(), array.as_ref());
        let size_hint = (array.size() as u64).saturating_mul(CELL_BYTES);
        let is_tsv = Format::for_location(location).is_ok_and(|format| format == Format::Tsv);
        let delimiter = self.0.delimiter.or(is_tsv.then_some('\t'));
        let csv = Csv(Options { delimiter, ..self.0.clone() });
        named("save", || save_with(location, size_hint, |out, name| csv.write(array, out, name)))
    }

    /// Writes `array` to `out`, which errors call `name`.
    pub(super) fn write(
        &self,
        array: &NdArray,
        out: &mut dyn Write,
        name: &dyn Display,
    ) -> Result<()> {
        let writer = Writer::new(&self.0, array.shape(), array.dtype());
        let writer = writer.map_err(|error| refused("write", name, error))?;
        let mut start = 0;
        pieces::parts(array).try_for_each(|part| {
            let (here, positions) = (pieces::fetch(&part)?, start..start + part.size());
            let written = with_native!(array.dtype(), T => host::with_slice(&here.value, |values: &[T]| {
                writer.write(out, positions, &|position| values[position - start].to_number())
            }))?;
            start += part.size();
            written.map_err(|error| failed("write", name, error))
        })
    }

    /// The numbers in a file, and its labels if it is `labelled`.
    pub(super) fn read(&self, file: &Opened<'_>, labelled: bool) -> Result<Labeled> {
        let resources =
            Resources { room: memory::room(), threads: threads::count(), ..Resources::default() };
        let options = Options { labelled, ..self.0.clone() };
        let parsed = ndweave_csv::read(&mut file.stream(), &options, &resources);
        let mut parsed = parsed.map_err(|error| refused("read", file, error))?;
        let (shape, labels) = (parsed.shape, std::mem::take(&mut parsed.labels));
        let table =
            with_native!(parsed.dtype, T => NdArray::from_vec(parsed.into_values::<T>(), shape));
        Ok(Labeled { values: table?, labels })
    }
}

#[cold]
fn refused(verb: &str, name: &dyn Display, error: ndweave_csv::Error) -> Error {
    use ndweave_csv::Error::*;
    match error {
        Io(error) => failed(verb, name, error),
        Options(cause) => failure!(Value, "{cause}"),
        Format(Some(_), _) => failure!(Format, "{name}, {error}"),
        Format(None, cause) => failure!(Format, "cannot {verb} {name}: {cause}"),
        Unsupported(cause) => failure!(Unsupported, "cannot {verb} {name}: {cause}"),
        OutOfMemory => failure!(OutOfMemory, "cannot {verb} {name}: {error}"),
    }
}
