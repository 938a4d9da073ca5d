//! `ndweave plot`.

mod heatmap;
mod histogram;
mod line;
mod values;

use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint, value_parser};
use ndweave_plot::Figure;

use self::values::Values;
use crate::dialect::Dialect;
use crate::error::{Error, Result, fail};
use crate::input::Input;
use crate::output::{self, is_standard};
use crate::progress::Progress;
use crate::slice::Slice;

/// Draw an array as an SVG picture
#[derive(Args)]
pub struct Plot {
    /// The file to read
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The array's name or position, if the file has several
    #[arg(allow_negative_numbers = true)]
    name: Option<String>,
    /// The SVG file to write
    #[arg(short, long, value_name = "SVG", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// What to draw [default: a vector as a line, a matrix as a heat map, else a histogram]
    #[arg(long)]
    kind: Option<Kind>,
    /// The part to draw, as in NumPy: '-1, 2:10:2'
    #[arg(short, long, allow_hyphen_values = true)]
    slice: Option<Slice>,
    /// Draw a histogram with this many bars
    #[arg(long, value_parser = value_parser!(u16).range(1..=500))]
    bins: Option<u16>,
    #[command(flatten)]
    dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Line,
    Histogram,
    Heatmap,
}

impl Plot {
    pub fn run(self) -> Result<()> {
        self.check()?;
        let svg = self.draw(&Input::only(&self.file, &self.dialect)?)?;
        if is_standard(&self.output) {
            return output::print(svg);
        }
        output::replace(&self.output, svg.as_bytes())
            .or_else(|error| fail!("cannot write {}: {error}", self.output.display()))
    }

    fn check(&self) -> Result<()> {
        let path = &self.output;
        let problem = if self.bins.is_some() && self.kind.is_some_and(|k| k != Kind::Histogram) {
            "only a histogram has --bins"
        } else if path.to_string_lossy().contains("://") {
            "--output takes a local path or -, not a URL"
        } else if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("svg")) {
            "the picture is SVG, so the name after --output should end in .svg"
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem.to_owned()))
    }

    fn draw(&self, input: &Input) -> Result<String> {
        let [item] = input.choose(self.name.as_slice())?[..] else {
            fail!("name the array to plot: {} has {}", input.title, input.contents());
        };
        let title = match &item.name {
            Some(name) => name.clone(),
            None if input.items.len() == 1 => input.title.clone(),
            None => format!("{}, array {}", input.title, item.position),
        };
        let _progress = Progress::spinner("Plotting");
        let array = self.slice.clone().unwrap_or_default().read(input, item)?;
        let values = Values::new(&array)?;
        let kind = self.kind.unwrap_or(match values.long_axes()[..] {
            _ if self.bins.is_some() => Kind::Histogram,
            [] | [_] => Kind::Line,
            [_, _] => Kind::Heatmap,
            _ => Kind::Histogram,
        });
        let figure = Figure { title, notes: values.notes.clone() };
        match kind {
            Kind::Line => line::draw(&values, figure),
            Kind::Histogram => histogram::draw(&values, self.bins.map(usize::from), figure),
            Kind::Heatmap => heatmap::draw(&values, figure),
        }
    }
}
