//! The worker process of ndweave, of ndweave on a GPU or of another crate, as its argument says.
//! `harness/worker.py` describes the requests that it answers. With `stream` or `flops`, it prints a limit.
//! With `loops` it times loops of small operations, and with `weights` GPT-2 on weights of each dtype, for `programs/in_rust.py`.
//! With `chart` it draws ratios.

mod array_file;
mod chart;
mod formulas;
mod job;
mod limits;
mod loops;
mod ndarray_rows;
mod ndweave_rows;
mod programs;
mod serve;
mod sparse;
mod sparse_peers;
mod training;
mod weights;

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
    let arguments: Vec<String> = env::args().skip(1).collect();
    exit_code(match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ndweave"] => serve_ndweave(),
        ["ndweave-gpu"] => {
            Context::gpu(0).map_err(Into::into).and_then(|gpu| gpu.scope(serve_ndweave))
        }
        ["ndarray"] => serve(ndarray_rows::ABOUT, ndarray_rows::load, || Ok(())),
        ["sprs"] => serve(sparse_peers::SPRS, sparse_peers::with_sprs, || Ok(())),
        ["faer"] => serve(sparse_peers::FAER, sparse_peers::with_faer, || Ok(())),
        ["stream", read, written] => print_stream(read, written),
        ["loops", ref names @ ..] => loops::compare(names),
        ["weights", path] => weights::compare(path),
        ["chart"] => chart::draw(),
        ["flops"] => {
            println!("{}", limits::flops());
            Ok(())
        }
        _ => Err("this is a worker of the benchmark: run `python3 bench/run.py`".into()),
    })
}

fn print_stream(read: &str, written: &str) -> Result<()> {
    println!("{}", limits::stream(read.parse()?, written.parse()?)?);
    Ok(())
}

fn serve_ndweave() -> Result<()> {
    serve(&ndweave_rows::about(), ndweave_rows::load, || Ok(ndweave::wait_all()?))
}
