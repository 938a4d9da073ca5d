//! What an array says about itself, and the Python numbers that it can become.

use ndweave::__private::Number;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyInt};

use crate::array::Array;
use crate::cell::Cell;
use crate::device::Device;
use crate::dtype::{self, Dtype};
use crate::gil::released;
use crate::lists;

impl Array {
    /// The only element, as a Python number. It must have rank 0 to become what is `wanted`.
    fn only<'py>(&self, py: Python<'py>, wanted: &str) -> PyResult<Bound<'py, PyAny>> {
        if self.element().is_some() {
            self.item(py)
        } else {
            lists::item(py, &self.number(py, wanted)?)
        }
    }

    pub fn truth(&self, py: Python<'_>) -> PyResult<bool> {
        match self.size(py) {
            1 => self.item(py)?.is_truthy(),
            size => Err(PyValueError::new_err(format!(
                "the truth value of an array with {size} elements is ambiguous: use any or all"
            ))),
        }
    }

    #[inline(always)]
    fn bare_number(&self) -> Option<Number> {
        self.element().map(|element| element.get().number())
    }
}

#[pymethods]
impl Array {
    /// The number of axes.
    #[getter]
    pub fn ndim(&self, py: Python<'_>) -> usize {
        self.with_shape(py, <[usize]>::len)
    }

    /// The number of elements.
    #[getter]
    pub fn size(&self, py: Python<'_>) -> usize {
        self.with_shape(py, |shape| shape.iter().product())
    }

    /// The type of the elements: a `numpy.dtype`, or `bfloat16`.
    #[getter]
    pub fn dtype(&self, py: Python<'_>) -> Dtype {
        Dtype(self.element_type(py))
    }

    /// `"cpu"`, or `"gpu:0"` and so on.
    #[getter]
    fn device(&self, py: Python<'_>) -> Device {
        Device(self.context(py))
    }

    /// The size of one element in bytes.
    #[getter]
    fn itemsize(&self, py: Python<'_>) -> usize {
        self.dtype(py).0.itemsize()
    }

    /// The size of all the elements in bytes.
    #[getter]
    fn nbytes(&self, py: Python<'_>) -> usize {
        self.size(py) * self.itemsize(py)
    }

    /// The array that this is a view of, or `None`.
    #[getter]
    fn base(&self, py: Python<'_>) -> Option<&Py<Array>> {
        // The owner of another library's memory shows the gaps between the elements too.
        self.owner()
            .filter(|_| !matches!(&*self.cell(py), Cell::Shared(memory) if memory.is_foreign()))
    }

    /// Whether it is no view, and shares no memory with another library.
    fn _is_whole(&self, py: Python<'_>) -> bool {
        self.is_owner() && matches!(&*self.cell(py), Cell::Value(_))
    }

    /// The only element, as a Python number.
    #[pyo3(name = "_item")]
    fn item<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self.bare_number() {
            Some(number) => lists::object(py, number),
            None => lists::item(py, &self.values(py)?),
        }
    }

    /// The elements as nested lists of Python numbers.
    fn tolist<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        lists::write(py, &self.values(py)?)
    }

    /// Dask takes this for the size of a chunk.
    fn __sizeof__(&self, py: Python<'_>) -> usize {
        size_of::<Array>() + self.nbytes(py)
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        let len = self.with_shape(py, |shape| shape.first().copied());
        len.ok_or_else(|| PyTypeError::new_err("an array of rank 0 has no length"))
    }

    fn _text(&self, py: Python<'_>) -> PyResult<String> {
        let values = self.glance(py)?.values;
        released(py, || Ok(values.to_string()))
    }

    fn __int__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if let Some(number @ Number::Int(_)) = self.bare_number() {
            return lists::object(py, number);
        }
        py.get_type::<PyInt>().call1((self.only(py, "an int")?,))
    }

    fn __float__(&self, py: Python<'_>) -> PyResult<f64> {
        if let Some(Number::Float(x)) = self.bare_number() {
            return Ok(x);
        }
        self.check_untraced(py, "a Python float")?;
        self.only(py, "a float")?.extract()
    }

    fn __complex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.check_untraced(py, "a Python complex")?;
        py.get_type::<PyComplex>().call1((self.only(py, "a complex")?,))
    }

    fn __index__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if let Some(number @ Number::Int(_)) = self.bare_number() {
            return lists::object(py, number);
        }
        match self.element_type(py) {
            dtype if dtype::is_integer(dtype) => self.only(py, "an index"),
            dtype => Err(PyTypeError::new_err(format!(
                "an array of {} cannot be an index",
                dtype::name(dtype)
            ))),
        }
    }

    fn _is_writable(&self) -> bool {
        self.is_writable()
    }

    /// A view can be made writable only if its owner is, and that of another library's read-only memory is not.
    fn _set_writable(&self, is_writable: bool) -> PyResult<()> {
        if is_writable && self.owner().is_some_and(|owner| !owner.get().is_writable()) {
            return Err(PyValueError::new_err("cannot set WRITEABLE flag to True of this array"));
        }
        self.set_writable(is_writable);
        Ok(())
    }
}
