//! Delimited text.
//!
//! A file is read in steps, each of which refuses what it cannot tell for sure: [`dialect`] finds
//! the delimiter and the decimal mark, [`table`] the header and the columns, and [`values`] reads
//! the numbers. They see the text through [`rows`] and [`cell`].

mod cell;
mod dialect;
mod fault;
mod rows;
mod table;
mod values;

use std::path::Path;

use encoding_rs::UTF_8;
use ndweave_core::with_native;

use self::cell::Mark;
use self::fault::Fault;
use self::rows::{Delimiter, Rows};
use self::table::Table;
use super::source::Source;
use crate::error::{Result, ensure, failure, named};
use crate::{DType, NdArray};

/// Reads delimited text into an array with one row per line.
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
/// | skipped | titles, a header, and units in brackets below it; lines that start with `#`, `%` or `//`; rows whose cells are all empty; separators after the last column |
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
pub struct Csv {
    header: Option<bool>,
    columns: Option<Vec<String>>,
    dtype: Option<DType>,
    delimiter: Option<char>,
    decimal: Option<char>,
}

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

    /// Says whether a row of column names comes before the numbers.
    ///
    /// By default a row is the header if it has words and no numbers. With `true` the names may be
    /// numbers, or stand in a comment just above the table, where NumPy's `savetxt` puts them. With
    /// `false` there are no titles either: every row is data.
    ///
    /// ```
    /// # use ndweave::io::Csv;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("sales.csv");
    /// std::fs::write(&path, "shop,2023,2024\n1,50,60\n")?;
    /// assert!(Csv::new().load(&path).is_err()); // a header, or data with a bad cell?
    /// assert_eq!(Csv::new().header(true).load(&path)?.to_vec::<i32>()?, [1, 50, 60]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn header(self, present: bool) -> Csv {
        Csv { header: Some(present), ..self }
    }

    /// Reads only the columns with these names, in this order. The others may hold any text.
    ///
    /// This implies a header. Letter case counts only where it tells two of its names apart.
    ///
    /// ```
    /// # use ndweave::io::Csv;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("towns.csv");
    /// std::fs::write(&path, "Town,X,Y\nAyr,1,2\n")?;
    /// assert_eq!(Csv::new().columns(["y", "x"]).load(&path)?.to_vec::<i32>()?, [2, 1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn columns(self, names: impl IntoIterator<Item: AsRef<str>>) -> Csv {
        let names = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        Csv { columns: Some(names), ..self }
    }

    /// Sets the dtype of the result, `F64` by default.
    ///
    /// `F32` and `F64` values are the nearest to the text. Integers are exact, and may be written
    /// as `12.0` or `1e3`. `Bool` takes 0 and 1, and complex dtypes take real numbers. A cell that
    /// the dtype cannot hold makes [`load`](Csv::load) fail.
    ///
    /// ```
    /// # use ndweave::{DType::{I32, I64}, io::Csv};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("ids.csv");
    /// std::fs::write(&path, "9007199254740993\n")?;
    /// assert_eq!(Csv::new().dtype(I64).load(&path)?.item::<i64>()?, (1 << 53) + 1);
    /// assert!(Csv::new().dtype(I32).load(&path).is_err());
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn dtype(self, dtype: DType) -> Csv {
        Csv { dtype: Some(dtype), ..self }
    }

    /// Sets the character between cells: a tab, ASCII punctuation that is not part of a number or
    /// a quote, or `' '` for runs of spaces and tabs.
    ///
    /// ```
    /// # use ndweave::io::Csv;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("pairs.txt");
    /// std::fs::write(&path, "1:2\n3:4\n")?;
    /// assert_eq!(Csv::new().delimiter(':').load(&path)?.to_vec::<i32>()?, [1, 2, 3, 4]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn delimiter(self, delimiter: char) -> Csv {
        Csv { delimiter: Some(delimiter), ..self }
    }

    /// Sets the decimal mark, `'.'` or `','`. The other one may then separate thousands.
    ///
    /// By default the first number that can be read only one way, such as `0,5`, decides for the
    /// file. If there is none, `1,234` is an error, and so is `1.234` between semicolons.
    ///
    /// ```
    /// # use ndweave::io::Csv;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("prices.csv");
    /// std::fs::write(&path, "1,234;5\n")?;
    /// assert!(Csv::new().load(&path).is_err());
    /// assert_eq!(Csv::new().decimal(',').load(&path)?.to_vec::<f64>()?, [1.234, 5.0]);
    /// assert_eq!(Csv::new().decimal('.').load(&path)?.to_vec::<f64>()?, [1234.0, 5.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn decimal(self, mark: char) -> Csv {
        Csv { decimal: Some(mark), ..self }
    }

    /// Reads a file, given by its path or a `file://` URL. The result has rank 2.
    ///
    /// # Errors
    ///
    /// - [`Format`](crate::ErrorKind::Format) if the file is not text, has no numbers, lacks a chosen
    ///   column, has a row of the wrong length or a cell that the dtype cannot hold, or is
    ///   ambiguous. The message gives the line and column, counted from 1.
    /// - [`Value`](crate::ErrorKind::Value) if an option is invalid.
    /// - [`Io`](crate::ErrorKind::Io) if the file cannot be read.
    /// - [`Unsupported`](crate::ErrorKind::Unsupported) for other URLs, such as `s3://` and `hdfs://`.
    /// - [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the text and the array don't fit in memory.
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
        named("load", || Ok(self.read(location.as_ref(), false)?.0))
    }

    /// As [`load`](Csv::load), for a table whose last column holds labels, such as class names.
    /// Returns the other columns, and each row's label as it is written.
    ///
    /// # Errors
    ///
    /// Fails as `load` does, or if there is only one column.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("pets.csv");
    /// std::fs::write(&path, "kg,kind\n4.5,cat\n30,dog\n")?;
    /// let (weights, kinds) = ndweave::io::Csv::new().load_labelled(&path)?;
    /// assert_eq!(weights, ndweave::array![[4.5], [30.0]]);
    /// assert_eq!(kinds, ["cat", "dog"]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn load_labelled(&self, location: impl AsRef<Path>) -> Result<(NdArray, Vec<String>)> {
        named("load_labelled", || self.read(location.as_ref(), true))
    }

    fn read(&self, location: &Path, labelled: bool) -> Result<(NdArray, Vec<String>)> {
        let (delimiter, mark) = self.check()?;
        let source = Source::open(location)?;
        if is_binary(source.head()) {
            let cause = "the file is binary, and only delimited text in UTF-8, or in UTF-16 with \
                         a byte-order mark, can be read";
            return Err(Fault::in_file(cause).into_error(location, ""));
        }
        let bytes = source.into_bytes()?;
        // Invalid bytes become U+FFFD, which is harmless in a title and an error in a number.
        let (text, ..) = UTF_8.decode(&bytes);
        let located = |fault: Fault| fault.into_error(location, &text);

        let delimiter = delimiter.map_or_else(|| dialect::delimiter(&text, mark), Ok);
        let rows = Rows::new(&text, delimiter.map_err(located)?);
        let mut table = Table::find(rows, self.header, self.columns.as_deref()).map_err(located)?;
        let labels = if labelled { table.take_labels().map_err(located)? } else { Vec::new() };
        let mark = mark.map_or_else(|| dialect::decimal_mark(&table), Ok).map_err(located)?;
        with_native!(self.dtype.unwrap_or(DType::F64), T => {
            let values = values::read::<T>(&table, mark).map_err(located)?;
            let shape = [values.len() / table.columns.len(), table.columns.len()];
            Ok((NdArray::from_vec(values, shape)?, labels))
        })
    }

    /// Checks the options, and returns the delimiter and the decimal mark where they are set.
    fn check(&self) -> Result<(Option<Delimiter>, Option<Mark>)> {
        if let Some(names) = &self.columns {
            ensure!(!names.is_empty(), Value, "no columns are chosen");
            ensure!(self.header != Some(false), Value, "columns have no names without a header");
        }
        let delimiter = self.delimiter.map(|c| {
            Delimiter::new(c).ok_or_else(|| failure!(Value, "{c:?} cannot be the delimiter"))
        });
        let mark = self.decimal.map(|c| match c {
            '.' => Ok(Mark::Point),
            ',' => Ok(Mark::Comma),
            _ => Err(failure!(Value, "the decimal mark must be '.' or ',', not {c:?}")),
        });
        Ok((delimiter.transpose()?, mark.transpose()?))
    }
}

fn is_binary(head: &[u8]) -> bool {
    UTF_8.decode(head).0.chars().any(|c| c.is_ascii_control() && !c.is_whitespace())
}
