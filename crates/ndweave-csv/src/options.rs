//! What the caller may choose.

use ndweave_core::DType;

use crate::Error;
use crate::cell::Mark;
use crate::rows::Delimiter;

/// The settings of `ndweave::io::Csv`, which documents them. Reading works out those left unset.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether a row of names comes first.
    pub header: Option<bool>,
    /// The names of the columns to read or write.
    pub columns: Option<Vec<String>>,
    /// The dtype to read, `F64` by default.
    pub dtype: Option<DType>,
    /// The character between cells.
    pub delimiter: Option<char>,
    /// The decimal mark.
    pub decimal: Option<char>,
    /// Whether to read the last column as text.
    pub labelled: bool,
}

impl Options {
    /// Checks the options, and returns the delimiter and the decimal mark where they are set.
    pub(crate) fn dialect(&self) -> Result<(Option<Delimiter>, Option<Mark>), Error> {
        let invalid = |cause: &str| Error::Options(cause.to_owned());
        match &self.columns {
            Some(names) if names.is_empty() => return Err(invalid("no columns are chosen")),
            Some(_) if self.header == Some(false) => {
                return Err(invalid("columns have no names without a header"));
            }
            _ => {}
        }
        let delimiter = self.delimiter.map(|c| {
            Delimiter::new(c).ok_or_else(|| invalid(&format!("{c:?} cannot be the delimiter")))
        });
        let mark = self.decimal.map(|c| match c {
            '.' => Ok(Mark::Point),
            ',' => Ok(Mark::Comma),
            _ => Err(invalid(&format!("the decimal mark must be '.' or ',', not {c:?}"))),
        });
        Ok((delimiter.transpose()?, mark.transpose()?))
    }
}

/// What reading may use. Only `room` can change its outcome.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// The most bytes that the result may take.
    pub room: usize,
    /// The most threads that parse.
    pub threads: usize,
    /// How many bytes to read at a time.
    pub block_len: usize,
    /// Whether to use the fast path. It is turned off only to be checked.
    pub fast_path: bool,
}

impl Default for Resources {
    fn default() -> Resources {
        // A block and its values stay in a core's own cache.
        Resources { room: usize::MAX, threads: 1, block_len: 256 << 10, fast_path: true }
    }
}
