//! The worker process of ndweave or of the `ndarray` crate, as its argument says.
//! `worker.py` describes the requests that it answers.

mod array_file;
mod job;
mod ndarray_rows;
mod ndweave_rows;

use std::{env, io, process::ExitCode, time::Duration};

use crate::{array_file::ArrayFile, job::Job};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Reads a kernel's inputs, or gives `None` if the contender lacks that kernel.
type Load = fn(&str, &[ArrayFile]) -> Option<Result<Box<dyn Job>>>;

fn main() -> ExitCode {
    let outcome = match env::args().nth(1).as_deref() {
        Some("ndweave") => serve(&ndweave_rows::about(), ndweave_rows::load),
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

fn serve(about: &str, load: Load) -> Result<()> {
    let mut job: Option<Box<dyn Job>> = None;
    for line in io::stdin().lines() {
        let line = line?;
        match (&line.split('\t').collect::<Vec<_>>()[..], &job) {
            (["about"], _) => println!("{about}"),
            (["load", row, files @ ..], _) => {
                drop(job.take());
                let kernel = row.split_once('/').map_or(*row, |(kernel, _)| kernel);
                let files = files.iter().map(|file| file.parse()).collect::<Result<Vec<_>>>()?;
                job = load(kernel, &files).transpose()?;
                println!("{}", if job.is_some() { "ready" } else { "absent" });
            }
            (["save", prefix], Some(job)) => {
                let files: Vec<_> = job.save(prefix)?.iter().map(ArrayFile::to_string).collect();
                println!("{}", files.join("\t"));
            }
            (["time", seconds], Some(job)) => {
                let (best, calls) = job.time(Duration::try_from_secs_f64(seconds.parse()?)?)?;
                println!("{best:e}\t{calls}");
            }
            _ => return Err(format!("unexpected request {line:?}").into()),
        }
    }
    Ok(())
}
