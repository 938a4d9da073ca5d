//! Standardise, project on the principal components, and fit a softmax regression.

use ndweave::learn::{AdaGrad, Pca, Scaler};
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
        let y = labels.one_hot(classes, x.dtype())?;

        let mut weights = nd::zeros([x.dim(1)?, classes], &x)?;
        let mut bias = nd::zeros(classes, &x)?;
        let [mut for_weights, mut for_bias] = [(); 2].map(|()| AdaGrad::new(0.5).epsilon(1e-8));
        let mut losses = Vec::new();
        loop {
            let log_p = (x.matmul(&weights)? + &bias).log_softmax(1)?;
            losses.push(-(&y * &log_p).sum(..)?.item::<f64>()? / rows as f64);
            if losses.len() > STEPS {
                return Ok(Model { scaler, pca, weights, bias, losses });
            }
            let gradient = (log_p.exp() - &y) / rows;
            weights -= for_weights.step(x.t().matmul(&gradient)?)?;
            bias -= for_bias.step(gradient.sum(0)?)?;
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
