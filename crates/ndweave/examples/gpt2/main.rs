//! Runs GPT-2 on some tokens, lists the likeliest next ones, and writes on.

mod generation;
mod transformer;

use std::process::ExitCode;
use std::time::Instant;

use ndweave::{self as nd, DType, Error, NdArray, Result};

use crate::transformer::Gpt2;

const USAGE: &str = "usage: gpt2 WEIGHTS.safetensors [f32|f16|bf16|i8] [TOKEN...]

WEIGHTS is the model.safetensors of distilbert/distilgpt2, or of any other GPT-2.
The dtype is the one that its matrices are held in. Sums are always in f32.
Tokens are numbers. Without any, it reads \"The quick brown fox jumps over the lazy\".";

const PROMPT: [usize; 8] = [464, 2068, 7586, 21831, 18045, 625, 262, 16931];
const WRITTEN: usize = 32;

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let mut words = std::env::args_os().skip(1).peekable();
    let path = words.next().ok_or_else(|| Error::other(USAGE))?;
    let is_weight =
        |dtype: &DType| matches!(dtype, DType::F32 | DType::F16 | DType::BF16 | DType::I8);
    let dtype = words.peek().and_then(|word| word.to_str()?.parse().ok()).filter(is_weight);
    words.next_if(|_| dtype.is_some());
    let tokens: Option<Vec<usize>> = words.map(|word| word.to_str()?.parse().ok()).collect();
    let tokens = tokens.ok_or_else(|| Error::other(USAGE))?;
    let tokens = NdArray::from(if tokens.is_empty() { PROMPT.to_vec() } else { tokens });
    let model = Gpt2(nd::io::load_all(std::path::PathBuf::from(path))?);
    let model = generation::narrowed(&model, dtype.unwrap_or(DType::F32))?;

    let start = Instant::now();
    let top = model.forward(&tokens)?.row(-1)?.softmax(0)?.top_k(5, 0)?;
    println!("read {} tokens in {:.1?}", tokens.size(), start.elapsed());
    for (token, chance) in
        top.indices.to_vec::<usize>()?.into_iter().zip(top.values.to_vec::<f64>()?)
    {
        println!("{token:>6}  {:5.2}%", 100.0 * chance);
    }

    let start = Instant::now();
    let written = generation::greedy(&model, &tokens, WRITTEN)?;
    println!("wrote {WRITTEN} tokens in {:.1?}: {written:?}", start.elapsed());
    Ok(())
}
