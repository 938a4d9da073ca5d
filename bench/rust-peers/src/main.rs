//! The worker process of Burn or of candle, as its argument says.

#[path = "../../src/array_file.rs"]
mod array_file;
mod burn_rows;
mod burn_training;
mod candle_rows;
mod candle_training;
#[path = "../../src/job.rs"]
mod job;
#[path = "../../src/serve.rs"]
mod serve;

use std::{env, process::ExitCode};

use crate::{
    array_file::{ArrayFile, Scalar},
    serve::{Result, Row, exit_code, serve},
};

fn main() -> ExitCode {
    // Both are eager on the CPU, so there is nothing to wait for.
    let wait = || Ok(());
    exit_code(match env::args().nth(1).as_deref() {
        Some("burn") => serve(burn_rows::ABOUT, burn_rows::load, wait),
        Some("candle") => serve(candle_rows::ABOUT, candle_rows::load, wait),
        _ => Err("this is a worker of the benchmark: run `python3 bench/run.py`".into()),
    })
}

fn elements<T: Scalar>(file: &ArrayFile) -> Result<Vec<T>> {
    let mut data = vec![T::zeroed(); file.shape.iter().product()];
    file.read_into(&mut data)?;
    Ok(data)
}

/// The number that a size such as `4096` or `16M` stands for.
fn count(size: &str) -> Result<usize> {
    Ok(match size.strip_suffix('M') {
        Some(millions) => millions.parse::<usize>()? << 20,
        None => size.parse()?,
    })
}
