//! Stochastic gradient descent.

use super::optimiser::{Rule, State, optimiser};
use crate::array::NdArray;
use crate::error::{Result, named};

/// Steps of `rate` times the gradient, or with momentum times a decaying sum of gradients: PyTorch's `SGD`.
///
/// ```
/// let (mut sgd, mut w) = (ndweave::learn::Sgd::new(1.0).momentum(0.5), ndweave::array![0.0]);
/// for _ in 0..2 {
///     sgd.update(&mut w, &ndweave::array![1.0])?;
/// }
/// assert_eq!(w, ndweave::array![-2.5]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sgd {
    rule: Descent,
    state: State,
}

#[derive(Clone, Copy, Debug)]
struct Descent {
    rate: f64,
    momentum: f64,
    weight_decay: f64,
}

impl Sgd {
    /// An optimiser with this learning rate, no momentum and no weight decay.
    pub fn new(rate: f64) -> Sgd {
        Sgd { rule: Descent { rate, momentum: 0.0, weight_decay: 0.0 }, state: State::default() }
    }

    /// Sets the share of the sum of earlier gradients that each step keeps.
    pub fn momentum(mut self, momentum: f64) -> Sgd {
        self.rule.momentum = momentum;
        self
    }

    /// Sets the multiple of each parameter that is added to its gradient.
    pub fn weight_decay(mut self, weight_decay: f64) -> Sgd {
        self.rule.weight_decay = weight_decay;
        self
    }
}

optimiser!(Sgd);

impl Rule for Descent {
    fn slots(&self) -> &'static [&'static str] {
        if self.momentum == 0.0 { &[] } else { &["velocity"] }
    }

    fn options(&self) -> Vec<(&'static str, f64)> {
        vec![
            ("the rate", self.rate),
            ("the momentum", self.momentum),
            ("the weight decay", self.weight_decay),
        ]
    }

    fn next(
        &self,
        parameter: &NdArray,
        gradient: &NdArray,
        slots: &[NdArray],
        _: i64,
    ) -> Result<Vec<NdArray>> {
        let mut direction = gradient.clone();
        if self.weight_decay != 0.0 {
            direction = direction.try_add(parameter.try_mul(self.weight_decay)?)?;
        }
        if let [velocity] = slots {
            direction = velocity.try_mul(self.momentum)?.try_add(direction)?;
        }
        let moved = parameter.try_sub(direction.try_mul(self.rate)?)?;
        Ok([moved, direction].into_iter().take(1 + slots.len()).collect())
    }
}
