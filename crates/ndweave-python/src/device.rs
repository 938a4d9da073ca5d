//! Python's spelling of a device.

use std::convert::Infallible;

use ndweave::Context;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::error::to_python;

/// `"cpu"`, `"gpu:0"` and so on, or `None` for the CPU.
pub struct Device(pub Context);

impl<'py> FromPyObject<'_, 'py> for Device {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Device> {
        Ok(Device(if object.is_none() || object.is(pyo3::intern!(object.py(), "cpu")) {
            Context::cpu()
        } else {
            device(&object)?
        }))
    }
}

fn device(object: &Bound<'_, PyAny>) -> PyResult<Context> {
    let name = object.str()?.to_string();
    let number = match name.split_once(':').unwrap_or((&name, "0")) {
        ("cpu", "0") => return Ok(Context::cpu()),
        ("gpu" | "cuda", number) => number.parse().ok(),
        _ => None,
    };
    let number = number.ok_or_else(|| {
        PyValueError::new_err(format!("a device is 'cpu' or 'gpu:0' and so on, not {name:?}"))
    })?;
    // The driver may fork as it starts. With the GIL kept, no `os.fork` can be waiting for it
    // meanwhile, with the C library's lock on forks.
    Context::gpu(number).map_err(|error| to_python(object.py(), &error))
}

impl<'py> IntoPyObject<'py> for Device {
    type Target = PyString;
    type Output = Bound<'py, PyString>;
    type Error = Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Bound<'py, PyString>, Infallible> {
        Ok(match self.0.gpu_number() {
            None => pyo3::intern!(py, "cpu").clone(),
            Some(number) => PyString::new(py, &format!("gpu:{number}")),
        })
    }
}
