//! Fine-tunes distilgpt2 on three sentences, and holds its loss at each step to PyTorch's.

#[path = "../gpt2/transformer.rs"]
mod transformer;
mod tuning;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use ndweave::io::{Bundle, load_all};
use ndweave::{Error, NdArray, Result};

use crate::transformer::Gpt2;

const USAGE: &str = "usage: fine_tune WEIGHTS.safetensors

WEIGHTS is the model.safetensors of distilbert/distilgpt2.";

/// "An array is a value. Writing to one never changes another, so a gradient can pass through a loop that writes
/// in place. The library fuses each chain of operations into one pass over memory."
const TEXT: [usize; 40] = [
    2025, 7177, 318, 257, 1988, 13, 22183, 284, 530, 1239, 2458, 1194, 11, 523, 257, 31312, 460,
    1208, 832, 257, 9052, 326, 6797, 287, 1295, 13, 383, 5888, 277, 2664, 1123, 6333, 286, 4560,
    656, 530, 1208, 625, 4088, 13,
];

/// The losses of the same steps in PyTorch 2.16, with Hugging Face's `GPT2LMHeadModel` and no dropout.
const PYTORCH: [f64; 20] = [
    5.1548, 4.1693, 3.4834, 2.9502, 2.4705, 2.0395, 1.6658, 1.3332, 1.0299, 0.8063, 0.6287, 0.4637,
    0.3586, 0.3075, 0.284, 0.2664, 0.2491, 0.2322, 0.2141, 0.1945,
];

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let path = std::env::args_os().nth(1).ok_or_else(|| Error::other(USAGE))?;
    let mut model = Gpt2(without_masks(&load_all(PathBuf::from(path))?));

    let (start, mut step, mut gap) = (Instant::now(), 0, 0f64);
    tuning::tune(&mut model, &NdArray::from(TEXT.to_vec()), PYTORCH.len(), |loss| {
        println!("step {:2}: loss {loss:.4}, and in PyTorch {:.4}", step + 1, PYTORCH[step]);
        (gap, step) = (gap.max((loss - PYTORCH[step]).abs()), step + 1);
    })?;
    println!(
        "{step} steps in {:.1?}, with losses at most {gap:.1e} from PyTorch's",
        start.elapsed()
    );
    if gap < 1e-3 {
        Ok(())
    } else {
        Err(Error::other("that is too far: are these distilgpt2's weights?"))
    }
}

/// A checkpoint also holds each layer's causal mask, which is no weight.
fn without_masks(checkpoint: &Bundle) -> Bundle {
    let named = checkpoint.iter().filter_map(|(name, array)| Some((name?, array)));
    Bundle::named(named.filter(|(name, _)| !name.ends_with(".attn.bias")))
}
