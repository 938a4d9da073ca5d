//! Forcing work, and counting it.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::SmallVec;

use crate::array::Array;
use crate::error::check_room;
use crate::gil::released;

/// Computes and stores the arrays now, in one pass where they share inputs, and waits for their GPUs.
///
/// For a view, that is the whole array behind it. Without arrays, it waits for every GPU.
#[pyfunction]
#[pyo3(signature = (*arrays))]
pub fn eval(arrays: &Bound<'_, PyTuple>) -> PyResult<()> {
    let py = arrays.py();
    check_room(py, arrays.len(), 0)?;
    let base = |object: Bound<'_, PyAny>| match object.cast::<Array>() {
        Ok(array) => array.get().owner_contents(py).map(|owner| owner.stored),
        Err(_) => Err(PyTypeError::new_err(format!(
            "eval takes ndweave arrays, not {}",
            object.get_type()
        ))),
    };
    let bases = arrays.iter().map(base).collect::<PyResult<SmallVec<[_; 2]>>>()?;
    let values = || bases.iter().filter(|base| !base.is_volatile).map(|base| &base.values);
    released(py, || {
        if bases.is_empty() {
            return ndweave::wait_all();
        }
        ndweave::eval(values())?;
        values().try_for_each(|values| values.context().wait())
    })
}

/// Calls `body`, and gives the bytes of arrays that it allocated or copied on this thread. Tests hold
/// costs to this, as it is the same on every machine.
#[pyfunction]
pub fn bytes_moved(body: &Bound<'_, PyAny>) -> PyResult<usize> {
    let (result, profile) = ndweave::runtime::profile(|| body.call0());
    result.map(|_| profile.bytes_allocated() + profile.bytes_copied())
}

/// The bytes of main memory that live arrays hold.
#[pyfunction]
pub fn bytes_in_use() -> usize {
    ndweave::runtime::memory().in_use
}
