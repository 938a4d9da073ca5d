//! The worker process of ndweave, of ndweave on a GPU or of the `ndarray` crate, as its argument says.
//! `worker.py` describes the requests that it answers.

mod array_file;
mod job;
mod ndarray_rows;
mod ndweave_rows;
mod programs;

use std::{env, io, process::ExitCode, time::Duration};

use ndweave::Context;

use crate::{array_file::ArrayFile, job::Job};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Reads a row's inputs, or gives `None` if the contender lacks its kernel.
type Load = fn(Row<'_>, &[ArrayFile]) -> Option<Result<Box<dyn Job>>>;

/// The two halves of a row's name, `kernel/size`.
#[derive(Clone, Copy)]
struct Row<'a> {
    kernel: &'a str,
    size: &'a str,
}

fn main() -> ExitCode {
    let outcome = match env::args().nth(1).as_deref() {
        Some("ndweave") => serve_ndweave(),
        Some("ndweave-gpu") => {
            Context::gpu(0).map_err(Into::into).and_then(|gpu| gpu.scope(serve_ndweave))
        }
        Some("ndarray") => serve(ndarray_rows::ABOUT, ndarray_rows::load),
        _ => Err("this is a worker of the benchmark: run `python3 bench/run.py`".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn serve_ndweave() -> Result<()> {
    serve(&ndweave_rows::about(), ndweave_rows::load)
}

fn serve(about: &str, load: Load) -> Result<()> {
    let mut job: Option<Box<dyn Job>> = None;
    for line in io::stdin().lines() {
        let line = line?;
        match (&line.split('\t').collect::<Vec<_>>()[..], &job) {
            (["about"], _) => println!("{about}"),
            (["load", row, files @ ..], _) => {
                drop(job.take());
                let (kernel, size) = row.split_once('/').unwrap_or((row, ""));
                let files = files.iter().map(|file| file.parse()).collect::<Result<Vec<_>>>()?;
                job = load(Row { kernel, size }, &files).transpose()?;
                println!("{}", if job.is_some() { "ready" } else { "absent" });
            }
            (["save", prefix], Some(job)) => {
                let files: Vec<_> = job.save(prefix)?.iter().map(ArrayFile::to_string).collect();
                println!("{}", files.join("\t"));
            }
            (["time", budget, batch], Some(job)) => {
                let (best, calls) = job.time(seconds(budget)?, seconds(batch)?)?;
                println!("{best:e}\t{calls}");
            }
            _ => return Err(format!("unexpected request {line:?}").into()),
        }
    }
    Ok(())
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
