//! The flags that say how delimited text is to be read.

use clap::Args;
use ndweave::io::Csv;

use crate::error::{Error, Result};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Reading delimited text")]
pub struct Dialect {
    /// Whether a row of names comes first: --header, or --header=false [default: worked out]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    header: Option<bool>,
    /// Read only the columns of these names
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// The character between cells [default: worked out]
    #[arg(long, value_name = "CHAR")]
    delimiter: Option<char>,
    /// The decimal mark, . or , [default: worked out]
    #[arg(long, value_name = "CHAR")]
    decimal: Option<char>,
}

impl Dialect {
    pub fn is_given(&self) -> bool {
        *self != Dialect::default()
    }

    /// Refuses flags that no input has a use for, since they would be taken to shape the output.
    pub fn check_used(&self, any_input_is_text: bool) -> Result<()> {
        if self.is_given() && !any_input_is_text {
            let flags = "--header, --columns, --delimiter and --decimal";
            return Err(Error::Usage(format!(
                "{flags} are for reading, and no input is delimited text"
            )));
        }
        Ok(())
    }

    pub fn csv(&self) -> Csv {
        let csv = self.header.into_iter().fold(Csv::new(), Csv::header);
        let csv = self.columns.iter().fold(csv, Csv::columns);
        let csv = self.delimiter.into_iter().fold(csv, Csv::delimiter);
        self.decimal.into_iter().fold(csv, Csv::decimal)
    }
}
