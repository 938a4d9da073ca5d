//! The random generator.

use std::sync::{Mutex, PoisonError};

use ndweave::random::{self, Choice};
use ndweave::{NdArray, learn};
use pyo3::prelude::*;

use crate::argument::{Count, Lengths, Values};
use crate::device::Device;
use crate::dtype::Dtype;
use crate::gil::released;
use crate::operand::Operand;
use crate::scalar::Computed;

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
                let (shape, dtype, device) = wanted;
                self.draw(py, |rng| rng.$name($($parameter.get(),)* shape.0, (dtype.0, device.0)))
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
