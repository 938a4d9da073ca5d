//! `ndweave convert`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use ndweave::DType::*;
use ndweave::io::{Bundle, Format};
use ndweave::sparse::{self, Array};
use ndweave::{ErrorKind, NdArray};

use crate::dialect::Dialect;
use crate::error::{Error, Result, explain, fail, warn};
use crate::input::{Input, Item, NAME_SHOWN, is_stream};
use crate::output::{self, is_standard};
use crate::progress::Progress;
use crate::statistics::{is_complex, is_integer};
use crate::text::{counted, shorten};

/// Write a file's arrays in another format, or to another place
#[derive(Args)]
#[command(mut_arg("dtype", |flag| flag.help("Cast every array to this dtype").help_heading(None)))]
pub struct Convert {
    /// The file to read
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: PathBuf,
    /// The file to write, which may be IN
    #[arg(value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The names or positions of the arrays to write [default: every array]
    #[arg(value_name = "NAME", allow_negative_numbers = true)]
    names: Vec<String>,
    /// The format to write [default: by OUT's extension]
    #[arg(long, ignore_case = true, value_parser = one_of::<Format>(writable_formats()))]
    format: Option<Format>,
    /// Write a sparse matrix with all its zeros, even if the format could leave them out
    #[arg(long)]
    dense: bool,
    #[command(flatten)]
    dialect: Dialect,
}

fn writable_formats() -> impl Iterator<Item = &'static str> {
    Format::ALL.iter().filter(|&&format| format != Format::Dl4j).map(|format| format.name())
}

/// A parser of `names`, which help and completions can list.
fn one_of<T>(names: impl IntoIterator<Item = &'static str>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

impl Convert {
    pub fn run(self) -> Result<()> {
        let format = self.format()?;
        let input = self.open()?;
        let input = if self.names.is_empty() { input.joined() } else { input };
        let items = input.choose(&self.names)?;
        if items.len() > 1 && !holds_several(format) {
            let (title, contents) = (&input.title, input.contents());
            fail!("{format} holds one array, so name one after OUT: {title} has {contents}");
        }
        if let Some(Err(Error::Failed(reason))) =
            items.iter().map(|item| input.check(item)).find(Result::is_err)
        {
            fail!("{reason}; name the arrays to write after OUT");
        }
        // All is read before anything is written, so OUT may be IN.
        let (arrays, cast_warnings) = self.gather(&input, &items, format)?;
        let losses = losses(&items, &arrays, &input, format);
        if let Some(loss) = losses.first()
            && input.format() != Some(Format::Csv)
            && self.is_in_place()
        {
            fail!("{loss}, and OUT is IN: write to another file");
        }
        let names = Vec::from_iter(
            items.iter().map(|item| item.name.clone().filter(|_| holds_names(format))),
        );
        let arrays = Vec::from_iter(names.iter().map(Option::as_deref).zip(arrays));
        let metadata = Vec::from_iter(input.metadata().filter(|_| format == Format::Safetensors));
        drop(input);
        let bundle = || {
            Bundle::from_iter(arrays.iter().map(|(name, array)| (*name, array.values())))
                .with_metadata(metadata)
        };
        if is_standard(&self.output) {
            output::stream(|out| match format.holds_sparse() {
                true => sparse::write_all(out, &arrays, format),
                false => ndweave::io::write_all(out, &bundle(), format),
            })?;
        } else {
            let _progress = Progress::spinner("Writing");
            match format.holds_sparse() {
                true => sparse::save_all_as(&self.output, &arrays, format),
                false => ndweave::io::save_all_as(&self.output, &bundle(), format),
            }?;
        }
        losses.iter().chain(&cast_warnings).for_each(warn);
        Ok(())
    }

    /// Opens the input. `--dtype` is a cast here, so text is read as `F64` unless that loses digits.
    fn open(&self) -> Result<Input> {
        let mut dialect = self.dialect.clone();
        let Some(dtype) = dialect.dtype.take() else { return Input::only(&self.input, &dialect) };
        let read_as = if matches!(dtype, I64 | U64) { dtype } else { F64 };
        let is_stream = is_stream(&self.input);
        if is_stream && dialect.is_given() {
            dialect.dtype = Some(read_as);
        }
        let reread = || Input::table(&self.input, &dialect.csv().dtype(read_as));
        match Input::only(&self.input, &dialect) {
            Ok(input) if read_as != F64 && !is_stream && input.format() == Some(Format::Csv) => {
                Ok(reread().unwrap_or(input))
            }
            Err(Error::Failed(message)) if message.contains("`--dtype`") => match is_stream {
                true => fail!("{message}. In a pipe, add `--skip-rows 0` to say that it is text"),
                false => reread(),
            },
            opened => opened,
        }
    }

    fn format(&self) -> Result<Format> {
        let usage = |message: &str| Error::Usage(message.to_owned());
        if !is_standard(&self.output) {
            let implied = || Format::for_location(&self.output);
            let format = self.format.map_or_else(implied, Ok);
            return format.map_err(|error| match error.kind() {
                ErrorKind::Value => usage(&format!("{} (--format)", explain(&error))),
                _ => error.into(),
            });
        }
        let format = self.format.ok_or_else(|| usage("standard output needs a --format"))?;
        if !is_text(format) && io::stdout().is_terminal() {
            return Err(usage(&format!("{format} is binary: send it to a file or a pipe")));
        }
        Ok(format)
    }

    /// Whether the input is about to be replaced, so that what the output lacks would be gone.
    fn is_in_place(&self) -> bool {
        let real =
            |location: &PathBuf| location.canonicalize().unwrap_or_else(|_| location.clone());
        !is_stream(&self.input) && real(&self.input) == real(&self.output)
    }

    /// The arrays to write, and warnings about their casts.
    fn gather(
        &self,
        input: &Input,
        items: &[&Item],
        format: Format,
    ) -> Result<(Vec<Array>, Vec<String>)> {
        let progress = Progress::bar("Reading", items.iter().map(|item| item.bytes()));
        let (mut arrays, mut warnings) = (Vec::new(), Vec::new());
        for item in items {
            progress.working_on(&item.label());
            let mut array = match format.holds_sparse() && !self.dense {
                true => input.read_as_stored(item)?,
                false => Array::Dense(input.read(item)?),
            };
            if let Some(dtype) = self.dialect.dtype.filter(|&dtype| dtype != item.dtype) {
                let cast = array.values().cast(dtype);
                // Doing it now lets go of the original.
                cast.eval()?;
                let spoilt = spoilt(array.values(), &cast)?;
                if spoilt > 0 {
                    let (label, size) = (item.label(), counted(cast.size(), "value"));
                    warnings.push(format!("{label}: {dtype} cannot hold {spoilt} of {size}"));
                }
                array = match array {
                    Array::Sparse(matrix) => Array::Sparse(matrix.with_values(cast)?),
                    _ => Array::Dense(cast),
                };
            }
            arrays.push(array);
            progress.advance(item.bytes());
        }
        Ok((arrays, warnings))
    }
}

fn holds_names(format: Format) -> bool {
    matches!(format, Format::Npz | Format::NpzDeflated | Format::Safetensors | Format::Mxnet)
}

fn holds_several(format: Format) -> bool {
    holds_names(format) || format == Format::Nd4j
}

fn is_text(format: Format) -> bool {
    matches!(format, Format::Csv | Format::Tsv | Format::Nd4jText | Format::MatrixMarket)
}

/// What would be missing from these `items` of `input` if their `arrays` were written in `format` and read back.
fn losses(items: &[&Item], arrays: &[Array], input: &Input, format: Format) -> Vec<String> {
    let mut lost = Vec::new();
    let is_scipys =
        matches!((format, arrays), (Format::Npz | Format::NpzDeflated, [Array::Sparse(_)]));
    let names = items.iter().filter_map(|item| item.name.as_ref());
    match &Vec::from_iter(names.filter(|_| is_scipys || !holds_names(format)))[..] {
        [] => {}
        [name] => lost.push(format!("the name \"{}\"", shorten(name, NAME_SHOWN))),
        names => lost.push(format!("the {} names", names.len())),
    }
    if format != Format::Safetensors
        && let keys @ 1.. = input.metadata().count()
    {
        lost.push(format!("the metadata ({})", counted(keys, "key")));
    }
    for array in arrays.iter().map(Array::values) {
        let is_kept = array.dtype() == F64
            || format == Format::MatrixMarket && matches!(array.dtype(), I64 | U64 | C128);
        if is_text(format) && !is_kept {
            lost.push(format!("the dtype {}", array.dtype()));
        }
        if matches!(format, Format::Csv | Format::Tsv) && array.ndim() != 2 {
            lost.push(format!("the shape {}", array.shape()));
        }
    }
    lost.iter().map(|what| format!("{format} does not keep {what}")).collect()
}

/// How many elements a cast did more to than round: they were out of range, NaN or not real.
fn spoilt(before: &NdArray, after: &NdArray) -> ndweave::Result<usize> {
    let mut spoilt = match after.dtype() {
        Bool => return Ok(0),
        // The greatest of these integers compares equal to the float above it.
        dtype @ (I64 | U64) if !is_integer(before.dtype()) => {
            let beyond = before.real().cast(F64).greater_equal(2f64.powi(if dtype == I64 {
                63
            } else {
                64
            }))?;
            after.not_equal(before.real().trunc())?.try_bitor(beyond)?
        }
        dtype if is_integer(dtype) => after.not_equal(before.real().trunc())?,
        _ => before.isfinite().try_bitand(after.isfinite().try_not()?)?,
    };
    if is_complex(before.dtype()) && !is_complex(after.dtype()) {
        spoilt = spoilt.try_bitor(before.imag().not_equal(0)?)?;
    }
    spoilt.sum(..)?.item()
}
