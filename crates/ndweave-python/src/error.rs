//! The exceptions that users of NumPy expect.

use std::error::Error as _;
use std::io;

use ndweave::{Error, ErrorKind};
use pyo3::exceptions::*;
use pyo3::prelude::*;

#[cold]
pub fn to_python(py: Python<'_>, error: &Error) -> PyErr {
    if let Some(exception) = error.get_ref().and_then(|inner| inner.downcast_ref::<PyErr>()) {
        return exception.clone_ref(py);
    }
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Axis => of_class(py, "numpy.exceptions", "AxisError", message),
        ErrorKind::LinAlg => of_class(py, "numpy.linalg", "LinAlgError", message),
        ErrorKind::Index => PyIndexError::new_err(message),
        ErrorKind::DType | ErrorKind::Gradient => PyTypeError::new_err(message),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        ErrorKind::Io => match error.source().and_then(|source| source.downcast_ref::<io::Error>())
        {
            // From the number, Python picks the subclass.
            Some(cause) if cfg!(unix) && cause.raw_os_error().is_some() => {
                PyOSError::new_err((cause.raw_os_error(), message))
            }
            Some(cause) if cause.kind() == io::ErrorKind::InvalidInput => {
                PyValueError::new_err(message)
            }
            Some(cause) => io::Error::new(cause.kind(), message).into(),
            None => PyOSError::new_err(message),
        },
        ErrorKind::Shape
        | ErrorKind::Value
        | ErrorKind::Context
        | ErrorKind::Format
        | ErrorKind::Unsupported => PyValueError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// Passes if there is room for `count` of our objects, and to copy or grow so many `bytes`. Those
/// are ordinary allocations, which would abort if they were refused.
#[inline]
pub fn check_room(py: Python<'_>, count: usize, bytes: usize) -> PyResult<()> {
    const EACH: usize = 512;
    ndweave::__private::check_room(count * EACH + 4 * bytes).map_err(|error| to_python(py, &error))
}

/// The error for a number that a dtype cannot hold.
#[cold]
pub fn does_not_fit(py: Python<'_>, message: String) -> PyErr {
    of_class(py, "ndweave._errors", "RangeError", message)
}

/// Tells numbers that don't fit from other faults, for a call that has no other bad values.
pub fn fitting<T>(py: Python<'_>, result: ndweave::Result<T>) -> PyResult<T> {
    result.map_err(|error| match error.kind() {
        ErrorKind::Value => does_not_fit(py, error.to_string()),
        _ => to_python(py, &error),
    })
}

pub fn of_class(py: Python<'_>, module: &str, class: &str, message: String) -> PyErr {
    let made = py.import(module).and_then(|module| module.call_method1(class, (message,)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}
