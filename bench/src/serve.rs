//! A worker's side of the requests that `harness/worker.py` describes. `rust-peers` includes this file,
//! `job.rs` and `array_file.rs`, so they cannot use ndweave.

use std::{io, process::ExitCode, time::Duration};

use crate::{
    array_file::ArrayFile,
    job::{Job, Wait},
};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Reads a row's inputs, or gives `None` if the contender lacks its kernel.
type Load = fn(Row<'_>, &[ArrayFile]) -> Option<Result<Box<dyn Job>>>;

/// The two halves of a row's name, `kernel/size`.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub kernel: &'a str,
    pub size: &'a str,
}

/// Answers requests until the input ends.
pub fn serve(about: &str, load: Load, wait: Wait) -> Result<()> {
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
                let (best, calls) = job.time(seconds(budget)?, seconds(batch)?, wait)?;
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

/// Reports the error, if there is one.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
