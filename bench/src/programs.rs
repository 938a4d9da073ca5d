//! The example programs as rows. Their code is the examples' own.

#[path = "../../crates/ndweave/examples/mandelbrot/escape.rs"]
mod escape;
#[expect(dead_code, reason = "steps are timed one by one")]
#[path = "../../crates/ndweave/examples/gpt2/generation.rs"]
pub mod generation;
#[expect(dead_code, reason = "only fitting is timed")]
#[path = "../../crates/ndweave/examples/digits/model.rs"]
mod model;
#[path = "../../crates/ndweave/examples/black_scholes/pricing.rs"]
mod pricing;
#[path = "../../crates/ndweave/examples/jacobi/solver.rs"]
mod solver;
#[path = "../../crates/ndweave/examples/gpt2/transformer.rs"]
pub mod transformer;

use ndweave as nd;

use crate::ndweave_rows::{many, one};
use crate::{Result, Row, array_file::ArrayFile, job::Job};

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    Some(match row.kernel {
        "black-scholes" => {
            many(files, |[spot, strike, years]| Ok(pricing::price(spot, strike, years)))
        }
        "jacobi" => one(files, |[start]| solver::relax(start, 100)),
        "mandelbrot" => one(files, |[re, im]| escape::times(re, im, 50)),
        "digits" => one(files, |[x, labels]| {
            let losses = model::Model::fit(x, labels, 10)?.losses;
            Ok(nd::scalar(losses[losses.len() - 1] as f32))
        }),
        "gpt2" => gpt2(files),
        _ => return crate::training::load(row, files),
    })
}

/// The weights come from the user's file, as in the example. The other `files` are the peers' copies.
fn gpt2(files: &[ArrayFile]) -> Result<Box<dyn Job>> {
    let model = transformer::Gpt2(nd::io::load_all(std::env::var("NDWEAVE_BENCH_GPT2")?)?);
    one(&files[..1], move |[tokens]| model.forward(tokens))
}
