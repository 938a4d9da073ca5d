//! `ndweave info`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use indicatif::HumanBytes;
use ndweave::Shape;
use serde::Serialize;

use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::input::{Input, Item, check_standard_is_read_once, is_binary};
use crate::output::print;
use crate::progress::Progress;
use crate::statistics::{Number, Statistics};
use crate::text::{counted, escape, is_active};

/// A longer cell sticks out of its column, rather than widening every row.
const WIDEST_COLUMN: usize = 80;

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

#[derive(Serialize)]
struct FileReport {
    file: String,
    format: Option<&'static str>,
    metadata: BTreeMap<String, String>,
    arrays: Vec<ArrayReport>,
}

#[derive(Serialize)]
struct ArrayReport {
    name: Option<String>,
    shape: Vec<usize>,
    dtype: String,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    stats: Option<Statistics>,
}

impl Info {
    /// A file that cannot be read doesn't stop the others.
    pub fn run(self) -> Result<()> {
        check_standard_is_read_once(&self.files)?;
        if self.dialect.is_given() {
            self.dialect.check_used(!self.files.iter().all(|file| is_binary(file)))?;
        }
        let (mut reports, mut outcome) = (Vec::new(), Ok(()));
        for file in &self.files {
            match self.describe(file) {
                Ok(report) => {
                    if !self.json {
                        let gap = if reports.is_empty() { "" } else { "\n" };
                        print(format_args!("{gap}{report}"))?;
                    }
                    reports.push(report);
                }
                Err(usage @ Error::Usage(_)) => return Err(usage),
                Err(error) => {
                    error.report();
                    outcome = Err(Error::Reported);
                }
            }
        }
        if self.json {
            print(json(&reports))?;
        }
        outcome
    }

    fn describe(&self, file: &Path) -> Result<FileReport> {
        let input = Input::open(file, &self.dialect)?;
        let mut arrays: Vec<_> = input.items.iter().map(ArrayReport::new).collect();
        if !self.no_stats {
            let progress = Progress::bar("Reading", input.items.iter().map(Item::bytes));
            for (item, array) in input.items.iter().zip(&mut arrays) {
                progress.working_on(&item.label());
                array.stats = Some(Statistics::of(&input.read(item)?)?);
                progress.advance(item.bytes());
            }
        }
        Ok(FileReport {
            file: file.display().to_string(),
            format: input.format().map(|format| format.name()),
            metadata: input.metadata().clone(),
            arrays,
        })
    }
}

impl ArrayReport {
    fn new(item: &Item) -> ArrayReport {
        ArrayReport {
            name: item.name.clone(),
            shape: item.shape.to_vec(),
            dtype: item.dtype.to_string(),
            bytes: item.bytes(),
            stats: None,
        }
    }

    fn cells(&self, position: usize) -> Vec<String> {
        let name = self.name.as_deref().map_or_else(|| position.to_string(), escape);
        let mut cells = vec![name, Shape::from(&self.shape).to_string(), self.dtype.clone()];
        if let Some(Statistics { min, max, mean, std, nan, inf }) = self.stats {
            let cell = |number: Option<Number>| number.map_or("-".to_owned(), |n| n.to_string());
            cells.extend([min, max, mean, std].map(cell));
            cells.extend([nan, inf].map(|count| count.to_string()));
        }
        cells
    }
}

impl fmt::Display for FileReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = self.format.map(|format| format!("{format}, ")).unwrap_or_default();
        let count = counted(self.arrays.len(), "array");
        let bytes = self.arrays.iter().map(|array| array.bytes).fold(0, u64::saturating_add);
        writeln!(f, "{}: {format}{count}, {}", escape(&self.file), HumanBytes(bytes))?;
        for (key, value) in &self.metadata {
            writeln!(f, "  {} = {}", escape(key), escape(value))?;
        }
        let mut rows: Vec<_> = self.arrays.iter().enumerate().map(|(i, a)| a.cells(i)).collect();
        if let Some(columns) = rows.first().map(Vec::len) {
            let headings = ["array", "shape", "dtype", "min", "max", "mean", "std", "nan", "inf"];
            rows.insert(0, headings.map(String::from)[..columns].to_vec());
            table(f, &rows, 3)?;
        }
        Ok(())
    }
}

/// Lines up `rows`: the first `words` columns on the left, and the rest on the right.
fn table(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>], words: usize) -> fmt::Result {
    let width = |column: usize| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.filter(|&len| len <= WIDEST_COLUMN).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    for row in rows {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if column < words { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

/// JSON that is safe on a terminal too: `serde_json` escapes only the characters below a space.
fn json(reports: &[FileReport]) -> String {
    let raw = serde_json::to_string_pretty(reports).expect("every key is a string");
    let mut safe = String::with_capacity(raw.len());
    for c in raw.chars() {
        if c > ' ' && is_active(c) {
            safe += &format!("\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe + "\n"
}
