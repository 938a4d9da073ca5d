//! Ranks the pages of a graph, from a list of its links.

mod ranking;

use std::process::ExitCode;
use std::time::Instant;

use ndweave::io::Csv;
use ndweave::random::Rng;
use ndweave::{DType, Error, NdArray, Result};

const USAGE: &str = "usage: pagerank [LINKS]

Each line of LINKS has two whole numbers: the pages that a link is from and to.
Without a file, it ranks a million random links.";

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let links = match &Vec::from_iter(std::env::args_os().skip(1))[..] {
        [] => random_links()?,
        [path] if path != "--help" => Csv::new().columns_at([0, 1]).dtype(DType::I64).load(path)?,
        _ => return Err(Error::other(USAGE)),
    };

    let start = Instant::now();
    let [pages, ranks] = ranking::rank(&links)?;
    println!("ranked {} pages by {} links in {:.1?}", pages.size(), links.dim(0)?, start.elapsed());
    let top = ranks.top_k(pages.size().min(10), 0)?;
    for (page, rank) in
        pages.take(top.indices, 0)?.to_vec::<i64>()?.into_iter().zip(top.values.to_vec::<f64>()?)
    {
        println!("{page:>10}  {rank:.6}");
    }
    Ok(())
}

/// Pages with low numbers get most of the links, as popular ones do.
fn random_links() -> Result<NdArray> {
    let uniform = Rng::new(0).uniform(0.0, 1.0, [1_000_000, 2], DType::F64)?;
    Ok((ndweave::pow(uniform, ndweave::array![1, 4])? * 100_000).cast(DType::I64))
}
