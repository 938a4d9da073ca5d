//! Finds how well each part of a plate conducts heat, from its temperatures at two times.
//!
//! The gradient passes back through all the steps of the simulation, which is written as if there were none.

mod plate;

use std::time::Instant;

use ndweave::autodiff::value_and_grad;
use ndweave::learn::Adam;
use ndweave::random::Rng;
use ndweave::signal::{Interpolation, resize};
use ndweave::{self as nd, DType::F32, NdArray, Result, array};

const SIDE: usize = 64;
const STEPS: usize = 200;
const ROUNDS: usize = 120;

fn main() -> Result<()> {
    let start = Instant::now();
    let (found, truth) = recover()?;
    println!(
        "after {:.1?}, the diffusivity is\n{found:.4}\nand the true one is\n{truth:.4}",
        start.elapsed()
    );
    Ok(())
}

/// The diffusivity that is found at nine places, and the true one.
fn recover() -> Result<(NdArray, NdArray)> {
    let smooth = |coarse: &NdArray, side| resize(coarse, [side, side], Interpolation::Linear);
    let before = smooth(&Rng::new(1).normal(0.0, 1.0, [8, 8], F32)?, SIDE)?;
    let simulate =
        |diffusivity: &NdArray| plate::cool(&before, &smooth(diffusivity, SIDE - 2)?, STEPS);
    let truth = array![[0.05f32, 0.1, 0.15], [0.1, 0.2, 0.1], [0.08, 0.04, 0.18]];
    let after = simulate(&truth)?;

    let (mut guess, mut adam) = (nd::full([3, 3], 0.12, F32)?, Adam::new(0.01).betas(0.8, 0.99));
    for round in 1..=ROUNDS {
        let (misfit, gradient) =
            value_and_grad(&guess, |guess| (simulate(guess)? - &after).square().mean(..))?;
        adam.update(&mut guess, &gradient)?;
        guess = guess.clip(0.0, 0.25)?;
        if round % 10 == 0 {
            println!("round {round:3}: misfit {:.2e}", misfit.item::<f64>()?);
        }
    }
    Ok((guess, truth))
}

#[test]
fn it_finds_the_diffusivity_to_one_percent() -> Result<()> {
    let (found, truth) = recover()?;
    assert!(found.allclose(truth, 0.01, 0.0)?, "{found}");
    Ok(())
}
