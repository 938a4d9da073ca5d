//! The Adam optimiser.

use super::optimiser::{Rule, State, optimiser, root};
use crate::array::NdArray;
use crate::error::{Result, ensure, named};

/// Steps along a running mean of the gradient, over the root of a running mean of its square (Kingma and Ba,
/// 2015). With a weight decay it is PyTorch's `AdamW`.
///
/// ```
/// use ndweave::{array, autodiff::grad, learn::Adam};
///
/// let (mut adam, mut w) = (Adam::new(0.1), array![5.0, -3.0]);
/// for _ in 0..500 {
///     let gradient = grad(&w, |w| (w - 1.0).square().sum(..))?;
///     adam.update(&mut w, &gradient)?;
/// }
/// assert!(w.allclose(1.0, 1e-6, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "AdamW")]
pub struct Adam {
    rule: Moments,
    state: State,
}

#[derive(Clone, Copy, Debug)]
struct Moments {
    rate: f64,
    betas: [f64; 2],
    epsilon: f64,
    weight_decay: f64,
}

impl Adam {
    /// An optimiser with this learning rate, and no weight decay.
    pub fn new(rate: f64) -> Adam {
        Adam {
            rule: Moments { rate, betas: [0.9, 0.999], epsilon: 1e-8, weight_decay: 0.0 },
            state: State::default(),
        }
    }

    /// Sets the shares of the two means that each step keeps, from 0 up to 1. The defaults are 0.9 and 0.999.
    pub fn betas(mut self, of_mean: f64, of_square: f64) -> Adam {
        self.rule.betas = [of_mean, of_square];
        self
    }

    /// Sets what is added to each divisor, after the square root. The default is 1e-8.
    pub fn epsilon(mut self, epsilon: f64) -> Adam {
        self.rule.epsilon = epsilon;
        self
    }

    /// Has each step also shrink every parameter by `rate * weight_decay` of itself. That takes no part in the means.
    pub fn weight_decay(mut self, weight_decay: f64) -> Adam {
        self.rule.weight_decay = weight_decay;
        self
    }
}

optimiser!(Adam);

impl Rule for Moments {
    fn slots(&self) -> &'static [&'static str] {
        &["mean", "square"]
    }

    fn options(&self) -> Vec<(&'static str, f64)> {
        vec![
            ("the rate", self.rate),
            ("epsilon", self.epsilon),
            ("the weight decay", self.weight_decay),
        ]
    }

    fn next(
        &self,
        parameter: &NdArray,
        gradient: &NdArray,
        slots: &[NdArray],
        step: i64,
    ) -> Result<Vec<NdArray>> {
        let Moments { rate, betas, epsilon, weight_decay } = *self;
        ensure!(
            betas.iter().all(|beta| (0.0..1.0).contains(beta)),
            Value,
            "the betas must be from 0 up to 1, not {betas:?}"
        );
        let mean = slots[0].try_mul(betas[0])?.try_add(gradient.try_mul(1.0 - betas[0])?)?;
        let square =
            slots[1].try_mul(betas[1])?.try_add(gradient.square().try_mul(1.0 - betas[1])?)?;

        // Means that start at zero are too small by these factors.
        let [of_mean, of_square] = betas.map(|beta| 1.0 - beta.powf(step as f64));
        let root = root(&square)?;
        let change = mean
            .try_div(root.try_add(epsilon * of_square.sqrt())?)?
            .try_mul(rate * of_square.sqrt() / of_mean)?;
        let moved = match weight_decay {
            0.0 => parameter.try_sub(change)?,
            _ => parameter.try_mul(1.0 - rate * weight_decay)?.try_sub(change)?,
        };
        Ok(vec![moved, mean, square])
    }
}
