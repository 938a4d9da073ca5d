//! The views that are not made by indexing. The package builds the standard's functions on them.

use std::sync::Arc;

use ndweave::__private::Layout;
use ndweave::{Context, NdArray};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyAttributeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::argument::{Diagonal, Lengths, Values, one_or_many};
use crate::array::Array;
use crate::cell::Cell;
use crate::dtype::{self, Kind};
use crate::gil::{SMALL, released, released_unless};
use crate::window::{Part, Window, phantom};

/// A phantom of the window's shape, on which to check the arguments of a view.
fn trial(window: &Window) -> ndweave::Result<NdArray> {
    phantom(window.shape(), Context::cpu())
}

/// The shape that `lengths` give so many elements, if there is nothing unusual about it.
fn plain_shape(lengths: &[i64], size: usize) -> Option<ndweave::Shape> {
    let mut known = lengths.iter().filter(|&&len| len != -1);
    let product =
        known.try_fold(1usize, |product, &len| product.checked_mul(len.try_into().ok()?))?;
    let spare = lengths.iter().filter(|&&len| len == -1).count();
    let fits = size > 0
        && lengths.len() <= 8
        && if spare == 0 {
            product == size
        } else {
            spare == 1 && product > 0 && size.is_multiple_of(product)
        };
    fits.then(|| {
        lengths.iter().map(|&len| if len == -1 { size / product } else { len as usize }).collect()
    })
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
        let rank = released_unless(slf.py(), true, || trial(&window)?.permute(&axes[..]))?.ndim();
        let axes = axes.iter().map(|axis| Some(axis.rem_euclid(rank as i64) as usize));
        Array::view(slf, window.with_layout(window.layout.arranged(axes)), true)
    }

    /// The same elements, by default in row-major order, under the lengths given together or one by one.
    #[pyo3(signature = (*shape, order = None, copy = None), text_signature = "($self, *shape, order='C', copy=None)")]
    fn reshape<'py>(
        slf: &Bound<'py, Array>,
        shape: &Bound<'py, PyTuple>,
        order: Option<&Bound<'py, PyAny>>,
        copy: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let lengths = match shape.len() {
            0 => return Err(PyTypeError::new_err("reshape needs a shape")),
            1 => shape.get_item(0)?,
            _ => shape.clone().into_any(),
        };
        match (order, copy) {
            (None, None) => Array::_reshape(slf, &lengths, true)?.into_bound_py_any(slf.py()),
            _ => slf.call_method1("_reshape_as", (lengths, order, copy)),
        }
    }

    fn _reshape(
        slf: &Bound<'_, Array>,
        shape: &Bound<'_, PyAny>,
        may_copy: bool,
    ) -> PyResult<Array> {
        let (py, array) = (slf.py(), slf.get());
        let (window, lengths) = (array.window(py), one_or_many(shape, |len| len.extract::<i64>())?);
        let new = match plain_shape(&lengths, window.size()) {
            Some(shape) => shape,
            None => {
                released_unless(py, true, || trial(&window)?.reshape(&lengths[..]))?.shape().clone()
            }
        };
        let layout = match window.is_contiguous() {
            true => Some(Layout { offset: window.layout.offset, ..Layout::row_major(&new) }),
            false => window.layout.compose(&Layout::row_major(&new)),
        };
        match layout {
            Some(layout) => {
                // Axes can be merged only where they are evenly spaced in memory.
                if array.owner_size(py) > SMALL
                    && !array.with_owner_shape(py, |shape| layout.follows_axes(shape))
                {
                    array.compact(py)?;
                }
                Array::view(slf, window.with_layout(layout), true)
            }
            None if may_copy => {
                let values = array.values(py)?;
                released(py, || values.reshape(&new)).map(Array::from)
            }
            None => Err(PyValueError::new_err(format!(
                "reshape: these elements cannot have shape {new} without a copy"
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
        if window.shape().len() < 2 {
            let _ = released_unless(slf.py(), true, || trial(&window)?.diagonal(k.0))?;
        }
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

    /// A view with these `strides` from its first element on. They count elements of its own dtype.
    fn _strided(
        slf: &Bound<'_, Array>,
        shape: Lengths,
        strides: Vec<isize>,
        is_writable: bool,
    ) -> PyResult<Array> {
        let (py, array, window) = (slf.py(), slf.get(), slf.get().window(slf.py()));
        let parts = if window.part.is_some() { 2 } else { 1 };
        if strides.iter().any(|stride| stride % parts != 0) {
            return Err(PyTypeError::new_err("these strides mix real and imaginary parts"));
        }
        let strides: Vec<_> = strides.iter().map(|stride| stride / parts).collect();
        let all =
            array.with_owner_shape(py, |shape| phantom(&[shape.iter().product()], Context::cpu()));
        let _ = released_unless(py, true, || {
            all?.as_strided(&shape.0, &strides, window.layout.offset)
        })?;
        let mut layout = window.layout.origin();
        shape
            .0
            .iter()
            .zip(strides)
            .for_each(|(&len, stride)| layout.push(len, if len > 1 { stride } else { 0 }));
        if !array.with_owner_shape(py, |shape| layout.follows_axes(shape)) {
            array.compact(py)?;
        }
        Array::view(slf, window.with_layout(layout), is_writable)
    }

    /// The number of bytes that a step along each axis moves by.
    #[getter]
    fn strides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let size = self.element_type(py).itemsize() as isize;
        PyTuple::new(py, self.window(py).strides().iter().map(|stride| stride * size))
    }

    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.with_shape(py, |shape| ndweave::Shape::from(shape)).iter())
    }

    #[setter(shape)]
    fn set_shape(slf: &Bound<'_, Array>, shape: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, array) = (slf.py(), slf.get());
        let lengths = one_or_many(shape, |len| len.extract::<i64>())?;
        let new = released_unless(py, true, {
            let window = array.window(py);
            move || trial(&window)?.reshape(&lengths[..])
        })?;
        let window = Array::_reshape(slf, shape, false)
            .ok()
            .filter(|_| !Array::is_scalar(slf))
            .map(|view| view.window(py));
        let window = window.ok_or_else(|| {
            PyAttributeError::new_err(
                "these elements cannot take that shape in place: use `reshape`",
            )
        })?;
        if array.is_owner() {
            return array.with_cell(py, array.owner_size(py), |cell| cell.reshape(new.shape()));
        }
        array.set_window(window);
        Ok(())
    }

    /// Makes an owner hold `values`, of any shape, from now on.
    fn _become(&self, py: Python<'_>, values: Values) -> PyResult<()> {
        if !self.is_owner()
            || matches!(*self.cell(py), Cell::Shared(ref memory) if Arc::strong_count(memory) > 1 || memory.is_foreign())
        {
            return Err(PyValueError::new_err(
                "cannot resize this array: it does not own its data",
            ));
        }
        self.with_cell(py, self.owner_size(py), |cell| {
            *cell = Cell::Value(values.0);
            Ok(())
        })
    }

    fn _is_contiguous(&self, py: Python<'_>) -> bool {
        self.window(py).is_contiguous()
    }

    fn _read_only(slf: &Bound<'_, Array>) -> PyResult<Array> {
        Array::view(slf, slf.get().window(slf.py()), false)
    }
}
