//! Teaching GPT-2 one text.

use ndweave::autodiff::value_and_grad;
use ndweave::learn::{Adam, clip_norm, softmax_cross_entropy};
use ndweave::{NdArray, Result};

use super::transformer::Gpt2;

/// Trains every weight to predict each of `tokens` from those before it. `report` gets the loss before each step.
pub fn tune(
    model: &mut Gpt2,
    tokens: &NdArray,
    steps: usize,
    mut report: impl FnMut(f64),
) -> Result<()> {
    let (read, next) = (tokens.slice(..-1)?, tokens.slice(1..)?);
    let mut adam = Adam::new(5e-5).weight_decay(0.01);
    for _ in 0..steps {
        let (loss, mut gradients) =
            value_and_grad(model, |model| softmax_cross_entropy(model.forward(&read)?, &next))?;
        clip_norm(&mut gradients, 1.0)?;
        adam.update(model, &gradients)?;
        report(loss.item()?);
    }
    Ok(())
}
