//! The AdaGrad optimiser.

use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::math::fractional;

/// Steps that shrink for each parameter as its squared gradients add up (Duchi, Hazan and Singer,
/// 2011). Use one for each array of parameters.
///
/// ```
/// let mut w = ndweave::array![1.0, 1.0];
/// let mut optimiser = ndweave::learn::AdaGrad::new(0.5).epsilon(0.0);
/// w -= optimiser.step(ndweave::array![3.0, -1.0])?;
/// assert_eq!(w, ndweave::array![0.5, 1.5]);
/// assert_eq!(optimiser.history(), Some(&ndweave::array![9.0, 1.0]));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct AdaGrad {
    rate: f64,
    epsilon: f64,
    history: Option<NdArray>,
}

impl AdaGrad {
    /// An optimiser with this learning rate, and no history.
    ///
    /// ```
    /// assert!(ndweave::learn::AdaGrad::new(0.1).history().is_none());
    /// ```
    pub fn new(rate: f64) -> AdaGrad {
        AdaGrad { rate, epsilon: 1e-5, history: None }
    }

    /// Sets what is added to each divisor, after the square root. The default is 1e-5.
    ///
    /// ```
    /// let mut optimiser = ndweave::learn::AdaGrad::new(1.0).epsilon(1.0);
    /// assert_eq!(optimiser.step(ndweave::array![3.0])?, ndweave::array![0.75]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn epsilon(self, epsilon: f64) -> AdaGrad {
        AdaGrad { epsilon, ..self }
    }

    /// Adds `gradient²` to the history `h`, and returns `rate * gradient / (sqrt(h) + epsilon)`, to
    /// be subtracted from the parameters.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if the gradient's shape differs from that of earlier ones.
    ///
    /// ```
    /// let mut optimiser = ndweave::learn::AdaGrad::new(5.0).epsilon(0.0);
    /// assert_eq!(optimiser.step(ndweave::array![3.0])?, ndweave::array![5.0]);
    /// assert_eq!(optimiser.step(ndweave::array![4.0])?, ndweave::array![4.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "getGradient")]
    pub fn step(&mut self, gradient: impl AsRef<NdArray>) -> Result<NdArray> {
        let gradient = gradient.as_ref().cast(fractional(gradient.as_ref().dtype()));
        named("AdaGrad::step", || {
            let history = match &mut self.history {
                Some(history) => history,
                none => none.insert(crate::zeros(gradient.shape(), &gradient)?),
            };
            let (old, new) = (history.shape(), gradient.shape());
            ensure!(old == new, Shape, "the gradient has shape {new}, but the history {old}");
            history.try_add_assign(gradient.square())?;
            gradient.try_mul(self.rate)?.try_div(history.sqrt().try_add(self.epsilon)?)
        })
    }

    /// The sum of the squared gradients, once there has been a step.
    ///
    /// ```
    /// let mut optimiser = ndweave::learn::AdaGrad::new(0.1);
    /// let _ = optimiser.step(ndweave::array![3.0])?;
    /// assert_eq!(optimiser.history(), Some(&ndweave::array![9.0]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("historicalGradient", "getHistoricalGradient"))]
    pub fn history(&self) -> Option<&NdArray> {
        self.history.as_ref()
    }
}
