//! Standardise, project on the principal components, and fit a softmax regression.

use ndweave::autodiff::value_and_grad;
use ndweave::learn::{AdaGrad, Pca, Scaler, softmax_cross_entropy};
use ndweave::{self as nd, NdArray, Result};

const COMPONENTS: usize = 32;
const STEPS: usize = 200;

pub struct Model {
    scaler: Scaler,
    pub pca: Pca,
    pub weights: NdArray,
    bias: NdArray,
    /// The mean cross-entropy before the first step, and after each.
    pub losses: Vec<f64>,
}

impl Model {
    /// Fits rows `x` to `labels`, which count from 0 up to `classes`.
    pub fn fit(x: &NdArray, labels: &NdArray, classes: usize) -> Result<Model> {
        let [rows, columns] = x.dims()?;
        let scaler = Scaler::standard(x, 0)?;
        let x = scaler.transform(x)?;
        let pca = Pca::fit(&x, COMPONENTS.min(columns).min(rows))?;
        let x = pca.transform(&x)?;

        let mut layer = (nd::zeros([x.dim(1)?, classes], &x)?, nd::zeros(classes, &x)?);
        let mut optimiser = AdaGrad::new(0.5).epsilon(1e-8);
        let mut losses = Vec::new();
        loop {
            let (loss, gradients) = value_and_grad(&layer, |(weights, bias)| {
                softmax_cross_entropy(x.matmul(weights)? + bias, labels)
            })?;
            losses.push(loss.item()?);
            if losses.len() > STEPS {
                return Ok(Model { scaler, pca, weights: layer.0, bias: layer.1, losses });
            }
            optimiser.update(&mut layer, &gradients)?;
        }
    }

    /// The rows of `x` on the principal components.
    pub fn project(&self, x: &NdArray) -> Result<NdArray> {
        self.pca.transform(self.scaler.transform(x)?)
    }

    /// How many rows of `x` get their label.
    pub fn correct(&self, x: &NdArray, labels: &NdArray) -> Result<usize> {
        let logits = self.project(x)?.matmul(&self.weights)? + &self.bias;
        logits.argmax(1)?.equal(labels)?.sum(..)?.item()
    }
}
