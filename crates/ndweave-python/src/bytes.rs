//! An array's elements as plain bytes, and back.

use std::ffi::c_int;

use ndweave::{Context, NdArray};
use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::argument::{Lengths, Values};
use crate::array::Array;
use crate::autodiff::would_lose;
use crate::buffer::{copy, with_buffer};
use crate::dtype::{self, Dtype, with_element};
use crate::foreign::Borrowed;
use crate::gil::released;

/// The bytes of an array's elements in row-major order, whatever its dtype and device.
#[pyclass(frozen, module = "ndweave._native")]
pub struct Bytes {
    values: NdArray,
    address: usize,
}

#[pymethods]
impl Bytes {
    #[new]
    fn new(py: Python<'_>, values: Values) -> PyResult<Bytes> {
        if values.0.is_traced() {
            return Err(would_lose("its bytes"));
        }
        released(py, || {
            let values = values.0.to(Context::cpu())?;
            let address =
                with_element!(values.dtype(), T => values.as_slice::<T>()?.as_ptr() as usize);
            Ok(Bytes { values, address })
        })
    }

    /// # Safety
    ///
    /// The contract is that of Python's `bf_getbuffer`.
    unsafe fn __getbuffer__(
        slf: Bound<'_, Bytes>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let Bytes { values, address } = slf.get();
        let len = (values.size() * values.dtype().itemsize()) as isize;
        // SAFETY: the view keeps `slf` alive, which keeps these bytes in place.
        match unsafe {
            ffi::PyBuffer_FillInfo(view, slf.as_ptr(), *address as *mut _, len, 1, flags)
        } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(slf.py())),
        }
    }
}

/// The opposite of [`Bytes`], for those of a machine that was `big_endian` or not.
#[pyfunction]
pub fn from_bytes(
    bytes: &Bound<'_, PyAny>,
    dtype: Dtype,
    shape: Lengths,
    big_endian: bool,
) -> PyResult<Array> {
    let (dtype, shape, is_swapped) = (dtype.0, shape.0, big_endian != cfg!(target_endian = "big"));
    with_buffer(bytes, ffi::PyBUF_SIMPLE, |view| {
        if shape.product().checked_mul(dtype.itemsize()) != Some(view.len as usize) {
            let (len, name) = (view.len, dtype::name(dtype));
            return Err(PyValueError::new_err(format!(
                "{len} bytes are not shape {shape} of {name}"
            )));
        }
        let strides = Borrowed::row_major(&shape, dtype);
        let borrowed = Borrowed { address: view.buf as usize, dtype, shape, strides, is_swapped };
        // SAFETY: the elements are gapless and fill the buffer, whose length was just checked.
        unsafe { copy(bytes.py(), borrowed) }.map(Array::from)
    })
}
