//! The classes of arrays and scalars. Most objects are told by one comparison of their class's address.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use pyo3::ffi::{self, PyTypeObject};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyType};

use crate::array::Array;
use crate::element::Element;

/// Each is null, or a reference that is never given up.
static ARRAY: AtomicPtr<PyTypeObject> = AtomicPtr::new(null_mut());
static METACLASS: AtomicPtr<PyTypeObject> = AtomicPtr::new(null_mut());

pub fn prepare(py: Python<'_>) {
    ARRAY.store(py.get_type::<Array>().into_ptr().cast(), Relaxed);
}

/// Notes the metaclass of the scalars' classes, which tells most other objects from them at once.
pub fn set_metaclass(metaclass: Bound<'_, PyType>) {
    METACLASS.store(metaclass.into_ptr().cast(), Relaxed);
}

/// `object`, if it is an array and no scalar.
#[inline(always)]
pub fn array<'a>(object: &'a Bound<'_, PyAny>) -> Option<&'a Array> {
    // SAFETY: that is its class.
    (object.get_type_ptr() == ARRAY.load(Relaxed))
        .then(|| unsafe { object.cast_unchecked::<Array>() }.get())
}

/// What `object` is, if it is a scalar that holds no more than its number.
#[inline(always)]
pub fn element<'a>(object: &'a Bound<'_, PyAny>) -> Option<&'a Element> {
    let class = object.get_type_ptr();
    // SAFETY: its class is alive, and it is cast only if that derives from the arrays'.
    unsafe {
        let is_scalar = ffi::Py_TYPE(class.cast()) == METACLASS.load(Relaxed)
            && ffi::PyType_IsSubtype(class, ARRAY.load(Relaxed)) != 0;
        is_scalar.then(|| object.cast_unchecked::<Array>().get().element())?
    }
}

/// The functions that are told that an array is NumPy's: their names, by those of their modules.
static TRUSTING: PyOnceLock<Py<PyDict>> = PyOnceLock::new();

/// Has `isinstance` take an array for NumPy's, in these `functions` alone.
#[pyfunction]
pub fn pose_in(py: Python<'_>, functions: Py<PyDict>) {
    TRUSTING.get_or_init(py, || functions);
}

/// Whether the running Python function is one of those.
fn is_trusting(py: Python<'_>) -> PyResult<bool> {
    // SAFETY: it is null, or the dictionary of the running frame, which outlives this call.
    let globals = unsafe { Borrowed::from_ptr_or_opt(py, ffi::PyEval_GetGlobals()) };
    if let (Some(globals), Some(functions)) = (globals, TRUSTING.get(py))
        && let Some(module) = globals.cast::<PyDict>()?.get_item(intern!(py, "__name__"))?
        && let Some(names) = functions.bind(py).get_item(module)?
    {
        let frame = py.import("sys")?.call_method0("_getframe")?;
        return names.contains(frame.getattr("f_code")?.getattr("co_name")?);
    }
    Ok(false)
}

#[pymethods]
impl Array {
    #[getter(__class__)]
    fn class<'py>(slf: &Bound<'py, Array>) -> PyResult<Bound<'py, PyType>> {
        if !Array::is_scalar(slf) && is_trusting(slf.py())? {
            return Ok(slf.py().import("numpy")?.getattr("ndarray")?.cast_into()?);
        }
        Ok(slf.get_type())
    }
}
