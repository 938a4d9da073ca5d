//! Prices four million random options.

mod pricing;

use std::time::Instant;

use ndweave::random::Rng;
use ndweave::{self as nd, DType::F32, Result};

const OPTIONS: usize = 4 << 20;

fn main() -> Result<()> {
    let mut rng = Rng::new(0);
    let spot = rng.uniform(5.0, 30.0, OPTIONS, F32)?;
    let strike = rng.uniform(1.0, 100.0, OPTIONS, F32)?;
    let years = rng.uniform(0.25, 10.0, OPTIONS, F32)?;

    let start = Instant::now();
    let [calls, puts] = pricing::price(&spot, &strike, &years);
    nd::eval([&calls, &puts])?;
    println!("priced {OPTIONS} options in {:.1?}", start.elapsed());
    println!("mean call: {:.4}\nmean put:  {:.4}", calls.mean(..)?, puts.mean(..)?);
    Ok(())
}
