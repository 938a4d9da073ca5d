//! The AdaGrad optimiser.

use super::optimiser::{self, State, optimiser, root};
use super::widened;
use crate::array::NdArray;
use crate::error::{Result, ensure, failure, named};
use crate::math::fractional;
use crate::vocabulary::{Index, Shape};

/// Steps that shrink for each parameter as its squared gradients add up (Duchi, Hazan and Singer,
/// 2011).
///
/// [`update`](AdaGrad::update) changes a whole model. [`step`](AdaGrad::step) and its kin are for one array, and
/// return the change.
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
    rule: Rule,
    /// The history of one array is that of a model whose only parameter has no name.
    state: State,
}

impl AdaGrad {
    /// An optimiser with this learning rate, and no history.
    ///
    /// ```
    /// assert!(ndweave::learn::AdaGrad::new(0.1).history().is_none());
    /// ```
    pub fn new(rate: f64) -> AdaGrad {
        AdaGrad { rule: Rule { rate, epsilon: 1e-5 }, state: State::default() }
    }

    /// Sets what is added to each divisor, after the square root. The default is 1e-5.
    ///
    /// ```
    /// let mut optimiser = ndweave::learn::AdaGrad::new(1.0).epsilon(1.0);
    /// assert_eq!(optimiser.step(ndweave::array![3.0])?, ndweave::array![0.75]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn epsilon(self, epsilon: f64) -> AdaGrad {
        AdaGrad { rule: Rule { epsilon, ..self.rule }, ..self }
    }

    /// Adds `gradient²` to the history `h`, and returns `rate * gradient / (sqrt(h) + epsilon)`, to
    /// be subtracted from the parameters.
    ///
    /// The step has the gradient's dtype, or `F64` for integers. The history of half floats is kept
    /// in `F32`, where small squares don't vanish.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if the gradient's shape differs from the history's, if it is
    /// complex, or if the rate or epsilon is negative or not finite.
    ///
    /// ```
    /// let mut optimiser = ndweave::learn::AdaGrad::new(5.0).epsilon(0.0);
    /// assert_eq!(optimiser.step(ndweave::array![3.0])?, ndweave::array![5.0]);
    /// assert_eq!(optimiser.step(ndweave::array![4.0])?, ndweave::array![4.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "getGradient")]
    pub fn step(&mut self, gradient: impl AsRef<NdArray>) -> Result<NdArray> {
        let gradient = gradient.as_ref();
        named("AdaGrad::step", || {
            let shape = self.history().unwrap_or(gradient).shape();
            let squares = self.rule.squares(gradient, shape)?;
            match self.history_mut() {
                Some(history) => history.try_add_assign(squares)?,
                None => squares.eval().map(|()| self.start(squares))?,
            }
            self.rule.step(gradient, self.history().expect("there has been a step"))
        })
    }

    /// As [`step`](AdaGrad::step), for the gradient of the region that `index` selects, such as one
    /// row of an embedding. It takes the time of that region alone.
    ///
    /// The history must exist, since a region doesn't tell the shape of the whole. To start afresh,
    /// [`set_history`](AdaGrad::set_history) to zeros.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if there is no history or no such region, or as `step` does.
    ///
    /// ```
    /// use ndweave::{array, learn::AdaGrad};
    ///
    /// let mut optimiser = AdaGrad::new(5.0).epsilon(0.0);
    /// optimiser.set_history(array![[0.0, 0.0], [9.0, 0.0]])?;
    /// assert_eq!(optimiser.step_at(1, array![4.0, -2.0])?, array![4.0, -5.0]);
    /// assert_eq!(optimiser.history(), Some(&array![[0.0, 0.0], [25.0, 4.0]]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn step_at(
        &mut self,
        index: impl Into<Index>,
        gradient: impl AsRef<NdArray>,
    ) -> Result<NdArray> {
        named("AdaGrad::step_at", || self.step_region(&index.into(), gradient.as_ref()))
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
        self.state.slots.get("")?.first()
    }

    /// Replaces the history, for instance to resume from a saved one.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if it is complex, or if an element is negative or NaN.
    ///
    /// ```
    /// let mut optimiser = ndweave::learn::AdaGrad::new(5.0).epsilon(0.0);
    /// optimiser.set_history(ndweave::array![9.0])?;
    /// assert_eq!(optimiser.step(ndweave::array![4.0])?, ndweave::array![4.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "setHistoricalGradient")]
    pub fn set_history(&mut self, history: impl AsRef<NdArray>) -> Result<()> {
        named("AdaGrad::set_history", || {
            let history = widened(history.as_ref())?;
            if history.size() > 0 {
                let least = history.min(..)?.item::<f64>()?;
                ensure!(least >= 0.0, Value, "a sum of squares must be at least 0, not {least:?}");
            }
            self.start(history);
            Ok(())
        })
    }

    fn history_mut(&mut self) -> Option<&mut NdArray> {
        self.state.slots.get_mut("")?.first_mut()
    }

    fn start(&mut self, history: NdArray) {
        self.state.slots.insert(String::new(), vec![history]);
    }

    fn step_region(&mut self, index: &Index, gradient: &NdArray) -> Result<NdArray> {
        let rule = self.rule;
        let Some(history) = self.history_mut() else {
            return Err(failure!(Value, "there is no history yet: start one with `set_history`"));
        };
        let squares = rule.squares(gradient, history.slice(index)?.shape())?;
        history.update(index, |region| region.try_add(squares))?;
        rule.step(gradient, &history.slice(index)?)
    }
}

optimiser!(AdaGrad);

#[derive(Clone, Copy, Debug)]
struct Rule {
    rate: f64,
    epsilon: f64,
}

impl Rule {
    /// What `gradient` adds to a history of `shape`, if a step can be taken.
    fn squares(self, gradient: &NdArray, shape: &Shape) -> Result<NdArray> {
        optimiser::check_options(&self, gradient.dtype())?;
        let own = gradient.shape();
        ensure!(own == shape, Shape, "the gradient has shape {own}, but the history {shape}");
        Ok(widened(gradient)?.square())
    }

    /// The step for `gradient`, once its squares are in `history`.
    fn step(self, gradient: &NdArray, history: &NdArray) -> Result<NdArray> {
        let divisor = root(history)?.try_add(self.epsilon)?;
        let step = widened(gradient)?.try_mul(self.rate)?.try_div(divisor)?;
        Ok(step.cast(fractional(gradient.dtype())))
    }
}

impl optimiser::Rule for Rule {
    fn slots(&self) -> &'static [&'static str] {
        &["history"]
    }

    fn options(&self) -> Vec<(&'static str, f64)> {
        vec![("the rate", self.rate), ("epsilon", self.epsilon)]
    }

    fn next(
        &self,
        parameter: &NdArray,
        gradient: &NdArray,
        slots: &[NdArray],
        _: i64,
    ) -> Result<Vec<NdArray>> {
        let history = slots[0].try_add(gradient.square())?;
        Ok(vec![parameter.try_sub(self.step(gradient, &history)?)?, history])
    }
}
