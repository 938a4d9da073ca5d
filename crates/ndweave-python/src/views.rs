//! The views that are not made by indexing. The package builds the standard's functions on them.

use ndweave::__private::Layout;
use ndweave::{Context, NdArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::argument::{Diagonal, Lengths, one_or_many};
use crate::array::Array;
use crate::dtype::{self, Kind};
use crate::gil::{released, released_unless};
use crate::window::{Part, Window, phantom};

/// A phantom of the window's shape, on which to check the arguments of a view.
fn trial(window: &Window) -> ndweave::Result<NdArray> {
    phantom(window.shape(), Context::cpu())
}

#[pymethods]
impl Array {
    /// A view with the axes in reverse order.
    #[getter(T)]
    fn transposed(slf: &Bound<'_, Array>) -> PyResult<Array> {
        Array::view(slf, slf.get().window(slf.py()).transposed(), true)
    }

    fn _permute(slf: &Bound<'_, Array>, axes: &Bound<'_, PyAny>) -> PyResult<Array> {
        let axes = one_or_many(axes, |axis| axis.extract::<i64>())?;
        let window = slf.get().window(slf.py());
        let rank = released_unless(slf.py(), true, || trial(&window)?.permute(&axes))?.ndim();
        let axes = axes.iter().map(|axis| Some(axis.rem_euclid(rank as i64) as usize));
        Array::view(slf, window.with_layout(window.layout.arranged(axes)), true)
    }

    fn _reshape(
        slf: &Bound<'_, Array>,
        shape: &Bound<'_, PyAny>,
        may_copy: bool,
    ) -> PyResult<Array> {
        let (py, array) = (slf.py(), slf.get());
        let (window, lengths) = (array.window(py), one_or_many(shape, |len| len.extract::<i64>())?);
        let result = released_unless(py, true, || trial(&window)?.reshape(lengths))?;
        match window.layout.compose(&Layout::row_major(result.shape())) {
            Some(layout) => {
                // Axes can be merged only where they are evenly spaced in memory.
                if !array.with_owner_shape(py, |shape| layout.follows_axes(shape)) {
                    array.compact(py)?;
                }
                Array::view(slf, window.with_layout(layout), true)
            }
            None if may_copy => {
                let values = array.values(py)?;
                released(py, || values.reshape(result.shape())).map(Array::from)
            }
            None => Err(PyValueError::new_err(format!(
                "reshape: these elements cannot have shape {} without a copy",
                result.shape()
            ))),
        }
    }

    fn _broadcast(slf: &Bound<'_, Array>, shape: Lengths) -> PyResult<Array> {
        let window = slf.get().window(slf.py());
        let result = released_unless(slf.py(), true, || trial(&window)?.broadcast_to(&shape.0))?;
        let stretched = window.with_layout(window.layout.broadcast(&shape.0));
        Array::view(slf, stretched, result.size() <= window.size())
    }

    fn _diagonal(slf: &Bound<'_, Array>, k: Diagonal) -> PyResult<Array> {
        let window = slf.get().window(slf.py());
        let _ = released_unless(slf.py(), true, || trial(&window)?.diagonal(k.0))?;
        Array::view(slf, window.with_layout(window.layout.diagonal(k.0 as i128)), true)
    }

    /// The real or the `imaginary` parts of a complex array.
    fn _part(slf: &Bound<'_, Array>, imaginary: bool) -> PyResult<Array> {
        if dtype::kind(slf.get().dtype(slf.py()).0) != Kind::Complex {
            return Err(PyTypeError::new_err("only a complex array has two parts"));
        }
        let part = Some(if imaginary { Part::Imaginary } else { Part::Real });
        Array::view(slf, Window { part, ..slf.get().window(slf.py()) }, true)
    }

    fn _is_contiguous(&self, py: Python<'_>) -> bool {
        self.window(py).is_contiguous()
    }

    fn _read_only(slf: &Bound<'_, Array>) -> PyResult<Array> {
        Array::view(slf, slf.get().window(slf.py()), false)
    }
}
