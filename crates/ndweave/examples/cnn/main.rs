//! Trains a small convolutional network on the handwritten digits of the `digits` example.

mod network;

use std::time::Instant;

use ndweave::autodiff::value_and_grad;
use ndweave::learn::{Adam, softmax_cross_entropy};
use ndweave::random::Rng;
use ndweave::{self as nd, DType::F32, NdArray, Result, s};

use crate::network::Network;

const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/digits/digits.csv");
const EPOCHS: usize = 12;
const BATCH: usize = 32;

fn main() -> Result<()> {
    let start = Instant::now();
    let accuracy = train(&mut Rng::new(1))?;
    println!(
        "{:.2}% of the test images are right, after {:.1?}",
        100.0 * accuracy,
        start.elapsed()
    );
    Ok(())
}

/// Trains on a random 80% of the images, and gives the share of the others that it then gets right.
fn train(rng: &mut Rng) -> Result<f64> {
    let table = nd::io::load(DIGITS)?;
    let table = table.take(rng.permutation(table.dim(0)?)?, 0)?;
    let cut = table.dim(0)? * 4 / 5;
    let (training, test) = (table.slice(..cut)?, examples(&table.slice(cut..)?)?);

    let (mut network, mut adam) = (Network::new(8, 10, rng)?, Adam::new(3e-3));
    let mut accuracy = 0.0;
    for epoch in 1..=EPOCHS {
        let (order, mut total) = (rng.permutation(cut)?, 0.0);
        for first in (0..cut).step_by(BATCH) {
            let (images, labels) =
                examples(&training.take(order.slice(first..first + BATCH)?, 0)?)?;
            let (loss, gradients) = value_and_grad(&network, |network| {
                softmax_cross_entropy(network.logits(&images)?, &labels)
            })?;
            adam.update(&mut network, &gradients)?;
            total += loss.item::<f64>()? * labels.size() as f64;
        }
        accuracy = network.logits(&test.0)?.argmax(1)?.equal(&test.1)?.mean(..)?.item()?;
        println!(
            "epoch {epoch:2}: loss {:.4}, test accuracy {:.2}%",
            total / cut as f64,
            100.0 * accuracy
        );
    }
    Ok(accuracy)
}

/// The images and the labels in some rows of the table.
fn examples(rows: &NdArray) -> Result<(NdArray, NdArray)> {
    Ok(((rows.slice(s![.., ..-1])?.cast(F32) / 16).reshape((-1, 1, 8, 8))?, rows.column(-1)?))
}

#[test]
fn it_reads_95_percent_of_the_test_images() -> Result<()> {
    assert!(train(&mut Rng::new(1))? >= 0.95);
    Ok(())
}
