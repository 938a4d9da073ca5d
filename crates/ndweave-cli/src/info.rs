//! `ndweave info`.

use std::fmt;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueHint};
use indicatif::HumanBytes;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::dialect::Dialect;
use crate::error::{Error, Result, warn};
use crate::input::{Input, Item, check_standard_is_read_once, is_binary};
use crate::output::{print, stream};
use crate::progress::Progress;
use crate::statistics::{Number, Statistics};
use crate::text::{counted, escape, is_active};

/// A longer cell sticks out of its column, rather than widening every row.
const WIDEST_COLUMN: usize = 80;
/// The name, the shape and the dtype.
const WORD_COLUMNS: usize = 3;

/// List the arrays in files, with statistics
#[derive(Args)]
pub struct Info {
    /// The files to describe
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Print JSON: a list with an object for each file
    #[arg(long)]
    json: bool,
    /// List names, shapes and dtypes without reading the values
    #[arg(long)]
    no_stats: bool,
    #[command(flatten)]
    dialect: Dialect,
}

/// It is printed as it is gone through, since a file may list a million arrays or notes.
struct Report {
    file: String,
    input: Input,
    /// Of each array that was read, by its position. Without statistics there are none.
    statistics: Option<Vec<Option<Statistics>>>,
}

#[derive(Serialize)]
struct ArrayReport<'a> {
    name: Option<&'a str>,
    shape: Option<&'a [usize]>,
    dtype: Option<String>,
    bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nnz: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stats: Option<Option<Statistics>>,
}

impl Info {
    /// A file or an array that cannot be read doesn't stop the others.
    pub fn run(self) -> Result<()> {
        check_standard_is_read_once(&self.files)?;
        if self.dialect.is_given() {
            self.dialect.check_used(!self.files.iter().all(|file| is_binary(file)))?;
        }
        let (mut count, mut outcome) = (0, Ok(()));
        for file in &self.files {
            let mut report = match Input::open(file, &self.dialect).map(Input::joined) {
                Ok(input) => Report { file: file.display().to_string(), input, statistics: None },
                Err(usage @ Error::Usage(_)) => return Err(usage),
                Err(error) => {
                    outcome = reported(error);
                    continue;
                }
            };
            outcome = self.examine(&mut report).and(outcome);
            match (self.json, count) {
                (true, 0) => print("[\n  ").and_then(|()| print_json(&report)),
                (true, _) => print(",\n  ").and_then(|()| print_json(&report)),
                (false, 0) => print(&report),
                (false, _) => print(format_args!("\n{report}")),
            }?;
            count += 1;
        }
        if self.json {
            print(if count == 0 { "[]\n" } else { "\n]\n" })?;
        }
        outcome
    }

    /// Adds any statistics, and tells the user of the arrays that cannot be read.
    fn examine(&self, report: &mut Report) -> Result<()> {
        let (input, mut outcome) = (&report.input, Ok(()));
        for item in &input.items {
            if let Err(Error::Failed(reason)) = input.check(item) {
                warn(reason);
            }
        }
        if !self.no_stats {
            let progress = Progress::bar("Reading", input.items.iter().map(Item::bytes));
            let of_item = |item: &Item| {
                progress.working_on(&item.label());
                let found = item
                    .is_readable
                    .then(|| Ok(Statistics::of(input.read_as_stored(item)?.values())?));
                progress.advance(item.bytes());
                found?.map_err(|error| outcome = reported(error)).ok()
            };
            report.statistics = Some(input.items.iter().map(of_item).collect());
        }
        outcome
    }
}

fn reported(error: Error) -> Result<()> {
    error.report();
    Err(Error::Reported)
}

impl Report {
    fn arrays(&self) -> impl Iterator<Item = ArrayReport<'_>> {
        self.input.items.iter().map(|item| ArrayReport {
            name: item.name.as_deref(),
            shape: item.is_readable.then_some(&item.shape),
            dtype: item.is_readable.then(|| item.dtype.to_string()),
            bytes: item.is_readable.then(|| item.bytes()),
            nnz: item.nnz,
            stats: self.statistics.as_ref().map(|all| all[item.position]),
        })
    }

    /// The table's headings, and the cells of each array.
    fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        let headings = ["array", "shape", "dtype", "min", "max", "mean", "std", "nan", "inf"];
        let columns = if self.statistics.is_some() { headings.len() } else { WORD_COLUMNS };
        let cells = move |item: &Item| {
            let mut cells = vec![escape(&item.label())];
            if item.is_readable {
                let stored =
                    item.nnz.map(|nnz| format!(" sparse, {nnz} stored")).unwrap_or_default();
                cells.extend([format!("{}{stored}", item.shape), item.dtype.to_string()]);
            }
            let statistics = self.statistics.as_ref().and_then(|all| all[item.position]);
            if let Some(Statistics { min, max, mean, std, nan, inf }) = statistics {
                let cell =
                    |number: Option<Number>| number.map_or("-".to_owned(), |n| n.to_string());
                cells.extend([min, max, mean, std].map(cell));
                cells.extend([nan, inf].map(|count| count.to_string()));
            }
            cells.resize(columns, "-".to_owned());
            cells
        };
        [headings.map(String::from)[..columns].to_vec()]
            .into_iter()
            .chain(self.input.items.iter().map(cells))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { file, input, .. } = self;
        let format = input.format().map(|format| format!("{format}, ")).unwrap_or_default();
        let count = counted(input.items.len(), "array");
        let bytes = input.items.iter().map(Item::bytes).fold(0, u64::saturating_add);
        writeln!(f, "{}: {format}{count}, {}", escape(file), HumanBytes(bytes))?;
        for (key, value) in input.metadata() {
            writeln!(f, "  {} = {}", escape(&key), escape(&value))?;
        }
        if input.items.is_empty() { Ok(()) } else { table(f, || self.rows()) }
    }
}

/// Lines up `rows`: the words on the left, and the numbers on the right.
fn table<R: Iterator<Item = Vec<String>>>(
    f: &mut fmt::Formatter<'_>,
    rows: impl Fn() -> R,
) -> fmt::Result {
    let mut widths = Vec::new();
    for row in rows() {
        widths.resize(row.len(), 0);
        for (width, len) in widths.iter_mut().zip(row.iter().map(|cell| cell.chars().count())) {
            if len <= WIDEST_COLUMN {
                *width = len.max(*width);
            }
        }
    }
    for row in rows() {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if column < WORD_COLUMNS {
                format!("{cell:<width$}")
            } else {
                format!("{cell:>width$}")
            }
        });
        writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Metadata<'a>(&'a Input);
        struct Arrays<'a>(&'a Report);

        impl Serialize for Metadata<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.metadata())
            }
        }

        impl Serialize for Arrays<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.arrays())
            }
        }

        let mut object = serializer.serialize_struct("Report", 4)?;
        object.serialize_field("file", &self.file)?;
        object.serialize_field("format", &self.input.format().map(|format| format.name()))?;
        object.serialize_field("metadata", &Metadata(&self.input))?;
        object.serialize_field("arrays", &Arrays(self))?;
        object.end()
    }
}

fn print_json(report: &Report) -> Result<()> {
    stream(|out| Ok(serde_json::to_writer_pretty(Listed(out), report).map_err(io::Error::from)?))
}

/// Indents JSON as an item of a list, and makes it safe on a terminal too: `serde_json` escapes only
/// the characters below a space. It writes whole characters.
struct Listed<'a>(&'a mut dyn Write);

impl Write for Listed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = str::from_utf8(bytes).map_err(io::Error::other)?;
        for run in text.split_inclusive(is_active) {
            match run.char_indices().next_back() {
                Some((_, '\n')) => write!(self.0, "{run}  "),
                Some((at, c)) if is_active(c) => {
                    write!(self.0, "{}\\u{:04x}", &run[..at], u32::from(c))
                }
                _ => self.0.write_all(run.as_bytes()),
            }?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
