//! Two convolutions, each with a pooling, and then a dense layer.

use ndweave::random::Rng;
use ndweave::signal::{Conv2d, Pool};
use ndweave::{self as nd, Arrays, DType::F32, NdArray, Result};

#[derive(Clone, Arrays)]
pub struct Layer {
    pub weight: NdArray,
    pub bias: NdArray,
}

#[derive(Clone, Arrays)]
pub struct Network {
    pub convolutions: [Layer; 2],
    pub dense: Layer,
}

impl Network {
    /// Random weights, for square images of one channel.
    pub fn new(side: usize, classes: usize, rng: &mut Rng) -> Result<Network> {
        let mut layer = |shape: &[usize]| -> Result<Layer> {
            let inputs: usize = shape[1..].iter().product();
            let weight = rng.normal(0.0, (2.0 / inputs as f64).sqrt(), shape, F32)?;
            Ok(Layer { weight, bias: nd::zeros(shape[0], F32)? })
        };
        let convolutions = [layer(&[16, 1, 3, 3])?, layer(&[32, 16, 3, 3])?];
        Ok(Network { convolutions, dense: layer(&[classes, 32 * (side / 4).pow(2)])? })
    }

    /// A score for each class, from `[batch, 1, side, side]`.
    pub fn logits(&self, images: &NdArray) -> Result<NdArray> {
        let mut x = images.clone();
        for Layer { weight, bias } in &self.convolutions {
            x = Conv2d::new().padding(1).apply(&x, weight)? + bias.reshape((-1, 1, 1))?;
            x = Pool::new(2).max(x.relu())?;
        }
        Ok(x.reshape((x.dim(0)?, -1))?.matmul(self.dense.weight.t())? + &self.dense.bias)
    }
}
