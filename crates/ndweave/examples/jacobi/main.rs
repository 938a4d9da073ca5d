//! Finds the steady temperature of a square plate that has one hot edge.

mod solver;

use std::time::Instant;

use ndweave::{self as nd, DType::F32, Result, s};

const SIDE: usize = 257;
const STEPS: usize = 100_000;

fn main() -> Result<()> {
    let mut plate = nd::zeros([SIDE, SIDE], F32)?;
    plate.set(0, 100.0)?;

    let start = Instant::now();
    let plate = solver::relax(&plate, STEPS)?;
    println!("{STEPS} steps on {} points in {:.1?}", plate.shape(), start.elapsed());
    println!("{:.1}", plate.slice(s![..;32, ..;32])?);
    println!("By symmetry, the centre tends to 25.");
    Ok(())
}
