//! Draws the Mandelbrot set in the terminal.

mod escape;

use std::time::Instant;

use ndweave::{self as nd, DType::F32, Result, s};

const SIDE: usize = 1024;
const STEPS: usize = 50;
const SHADES: &[u8] = b" .:-=+*#%@";

fn main() -> Result<()> {
    let re = nd::linspace(-2.0, 0.5, SIDE, F32)?;
    let im = nd::linspace(-1.25, 1.25, SIDE, F32)?.expand_dims(1)?;

    let start = Instant::now();
    let times = escape::times(&re, &im, STEPS)?;
    times.eval()?;
    let elapsed = start.elapsed();

    let shades = times.slice(s![..;32, ..;14])? * (SHADES.len() - 1) / STEPS;
    for row in shades.axis_iter(0)? {
        let shade = |level: usize| char::from(SHADES[level]);
        println!("{}", row.to_vec()?.into_iter().map(shade).collect::<String>());
    }
    println!("{STEPS} steps on {} points in {elapsed:.1?}", times.shape());
    Ok(())
}
