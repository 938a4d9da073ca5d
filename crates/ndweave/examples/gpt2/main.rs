//! Runs GPT-2 on some tokens, and lists the likeliest next ones.

mod transformer;

use std::process::ExitCode;
use std::time::Instant;

use ndweave::{self as nd, Error, NdArray, Result};

use crate::transformer::Gpt2;

const USAGE: &str = "usage: gpt2 WEIGHTS.safetensors [TOKEN...]

WEIGHTS is the model.safetensors of distilbert/distilgpt2, or of any other GPT-2.
Tokens are numbers. Without any, it reads \"The quick brown fox jumps over the lazy\".";

const PROMPT: [usize; 8] = [464, 2068, 7586, 21831, 18045, 625, 262, 16931];

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let mut words = std::env::args_os().skip(1);
    let path = words.next().ok_or_else(|| Error::other(USAGE))?;
    let tokens: Option<Vec<usize>> = words.map(|word| word.to_str()?.parse().ok()).collect();
    let tokens = tokens.ok_or_else(|| Error::other(USAGE))?;
    let tokens = NdArray::from(if tokens.is_empty() { PROMPT.to_vec() } else { tokens });
    let model = Gpt2(nd::io::load_all(std::path::PathBuf::from(path))?);

    let start = Instant::now();
    let top = model.forward(&tokens)?.row(-1)?.softmax(0)?.top_k(5, 0)?;
    println!("read {} tokens in {:.1?}", tokens.size(), start.elapsed());
    for (token, chance) in
        top.indices.to_vec::<usize>()?.into_iter().zip(top.values.to_vec::<f64>()?)
    {
        println!("{token:>6}  {:5.2}%", 100.0 * chance);
    }
    Ok(())
}
