//! The random generator.

use std::sync::{Mutex, PoisonError};

use ndweave::__private::{Number, Scalar};
use ndweave::random::{self, Choice};
use ndweave::{DType, NdArray, learn};
use pyo3::prelude::*;

use crate::argument::{Count, Lengths, Values};
use crate::device::Device;
use crate::dtype::Dtype;
use crate::gil::released;
use crate::operand::Operand;
use crate::scalar::{self, Computed};
use crate::word::Word;

#[pyclass(frozen, module = "ndweave._native")]
pub struct Rng(Mutex<random::Rng>);

impl Rng {
    fn draw(
        &self,
        py: Python<'_>,
        draw: impl FnOnce(&mut random::Rng) -> ndweave::Result<NdArray> + Send,
    ) -> PyResult<Computed> {
        released(py, || draw(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
            .map(Computed)
    }
}

/// The shape, the dtype and the device of what is drawn.
type Wanted = (Lengths, Dtype, Device);

macro_rules! distributions {
    ($($name:ident($($parameter:ident),*);)*) => {
        #[pymethods]
        impl Rng {$(
            fn $name(&self, py: Python<'_>, $($parameter: Operand,)* wanted: Wanted) -> PyResult<Computed> {
                let (Lengths(size), Dtype(dtype), Device(context)) = wanted;
                self.draw(py, |rng| rng.$name($($parameter.get(),)* size, (dtype, context)))
            }
        )*}
    };
}

distributions! {
    uniform(low, high);
    normal(mean, deviation);
    exponential(scale);
    integers(low, high);
    integers_inclusive(low, high);
    binomial(n, p);
    gamma(shape, scale);
    beta(a, b);
    chisquare(freedom);
    standard_t(freedom);
    lognormal(mean, deviation);
    laplace(centre, scale);
    poisson(mean);
    geometric(p);
}

#[pymethods]
impl Rng {
    #[new]
    fn new(seed: Option<u64>) -> Rng {
        Rng(Mutex::new(seed.map_or_else(random::Rng::from_entropy, random::Rng::new)))
    }

    #[staticmethod]
    fn from_state(state: [u64; 2]) -> Rng {
        Rng(Mutex::new(random::Rng::from_state(state)))
    }

    fn state(&self, py: Python<'_>) -> PyResult<[u64; 2]> {
        released(py, || Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).state()))
    }

    /// One uniform or normal float, or `None` if that takes the general way.
    fn number<'py>(
        &self,
        is_uniform: bool,
        a: &Bound<'py, PyAny>,
        b: &Bound<'_, PyAny>,
    ) -> Option<Bound<'py, PyAny>> {
        let real = |object: &Bound<'_, PyAny>| {
            Some(f64::from_bits(Word::of(object)?.stored_as(DType::F64)?.words()[0]))
        };
        let x = self.0.try_lock().ok()?.number(is_uniform, [real(a)?, real(b)?])?;
        scalar::of(a.py(), Scalar::new(Number::Float(x), DType::F64))
    }

    fn spawn(&self, py: Python<'_>) -> PyResult<Rng> {
        released(py, || {
            Ok(Rng(Mutex::new(self.0.lock().unwrap_or_else(PoisonError::into_inner).spawn())))
        })
    }

    fn dirichlet(&self, py: Python<'_>, alpha: Values, wanted: Wanted) -> PyResult<Computed> {
        let (size, dtype, device) = wanted;
        self.draw(py, |rng| rng.dirichlet(alpha, size.0, (dtype.0, device.0)))
    }

    fn multinomial(
        &self,
        py: Python<'_>,
        n: Operand,
        weights: Values,
        wanted: Wanted,
    ) -> PyResult<Computed> {
        let (size, dtype, device) = wanted;
        self.draw(py, |rng| rng.multinomial(n.get(), weights, size.0, (dtype.0, device.0)))
    }

    fn multivariate_normal(
        &self,
        py: Python<'_>,
        mean: Values,
        covariance: Values,
        wanted: Wanted,
    ) -> PyResult<Computed> {
        let (size, dtype, device) = wanted;
        self.draw(py, |rng| rng.multivariate_normal(mean, covariance, size.0, (dtype.0, device.0)))
    }

    fn dropout(&self, py: Python<'_>, x: Values, chance: f64) -> PyResult<Computed> {
        self.draw(py, |rng| learn::dropout(x, chance, rng))
    }

    fn permutation(&self, py: Python<'_>, count: Count, device: Device) -> PyResult<Computed> {
        self.draw(py, |rng| device.0.scope(|| rng.permutation(count.0)))
    }

    fn choice(
        &self,
        count: &Bound<'_, PyAny>,
        shape: Lengths,
        replace: bool,
        weights: Option<Values>,
        device: Device,
    ) -> PyResult<Computed> {
        let mut choice = Choice::from(count.extract::<Count>()?.0).replace(replace);
        self.draw(count.py(), |rng| {
            if let Some(weights) = weights {
                choice = choice.weights(weights.0.to(device.0)?);
            }
            device.0.scope(|| rng.choice(choice, shape.0))
        })
    }
}
