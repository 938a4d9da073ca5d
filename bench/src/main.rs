//! The worker process of ndweave, of ndweave on a GPU or of the `ndarray` crate, as its argument says.
//! `worker.py` describes the requests that it answers.

mod array_file;
mod job;
mod ndarray_rows;
mod ndweave_rows;
mod programs;
mod serve;

use std::{env, process::ExitCode};

use ndweave::{Complex, Context};

use crate::{
    array_file::Scalar,
    serve::{Result, Row, exit_code, serve},
};

impl Scalar for Complex<f32> {
    const NAME: &str = "complex64";
}

fn main() -> ExitCode {
    exit_code(match env::args().nth(1).as_deref() {
        Some("ndweave") => serve_ndweave(),
        Some("ndweave-gpu") => {
            Context::gpu(0).map_err(Into::into).and_then(|gpu| gpu.scope(serve_ndweave))
        }
        Some("ndarray") => serve(ndarray_rows::ABOUT, ndarray_rows::load, || Ok(())),
        _ => Err("this is a worker of the benchmark: run `python3 bench/run.py`".into()),
    })
}

fn serve_ndweave() -> Result<()> {
    serve(&ndweave_rows::about(), ndweave_rows::load, || Ok(ndweave::wait_all()?))
}
