//! The array type.
//!
//! An `NdArray` is a value, and a Python array is a variable. So an array either owns a cell that holds
//! one `NdArray`, or is a [`Window`] on such an owner. Reading takes the value that the cell has at that
//! moment, which no later write can change, so work on it can be deferred.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use ndweave::{Context, DType, NdArray, Shape};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::SmallVec;

use crate::device::Device;
use crate::dtype::Dtype;
use crate::error::fitting;
use crate::gil::{SMALL, is_small, released, released_unless};
use crate::lists;
use crate::operand::Operand;
use crate::window::Window;

/// An n-dimensional array. Make one with `asarray`, `zeros` and the like.
#[pyclass(frozen, weakref, module = "ndweave")]
pub struct Array(Body);

enum Body {
    Owner(Mutex<NdArray>),
    View(Box<View>),
}

struct View {
    owner: Py<Array>,
    window: Window,
    is_writable: bool,
}

impl From<NdArray> for Array {
    #[inline]
    fn from(values: NdArray) -> Array {
        Array(Body::Owner(Mutex::new(values)))
    }
}

impl Array {
    /// A view of the elements in `window` of the owner behind `array`.
    pub fn view(array: &Bound<'_, Array>, window: Window, is_writable: bool) -> Array {
        let (owner, is_writable) = match &array.get().0 {
            Body::Owner(_) => (array.clone().unbind(), is_writable),
            Body::View(view) => (view.owner.clone_ref(array.py()), is_writable && view.is_writable),
        };
        Array(Body::View(Box::new(View { owner, window, is_writable })))
    }

    #[inline]
    fn cell(&self) -> &Mutex<NdArray> {
        match &self.0 {
            Body::Owner(cell) => cell,
            Body::View(view) => view.owner.get().cell(),
        }
    }

    /// The owner's value. No thread waits for the GIL while it has this, or a `fork` could copy it locked.
    #[inline]
    pub fn base(&self, py: Python<'_>) -> MutexGuard<'_, NdArray> {
        loop {
            match self.cell().try_lock() {
                Ok(base) => return base,
                Err(TryLockError::Poisoned(poison)) => return poison.into_inner(),
                Err(TryLockError::WouldBlock) => {
                    let _ = released(py, || self.cell().lock().map_or(Ok(()), |_| Ok(())));
                }
            }
        }
    }

    pub fn window(&self, py: Python<'_>) -> Window {
        match &self.0 {
            Body::Owner(_) => Window::whole(self.base(py).shape()),
            Body::View(view) => view.window.clone(),
        }
    }

    pub fn with_shape<T>(&self, py: Python<'_>, read: impl FnOnce(&[usize]) -> T) -> T {
        match &self.0 {
            Body::Owner(_) => read(self.base(py).shape()),
            Body::View(view) => read(&view.window.shape),
        }
    }

    pub fn is_owner(&self) -> bool {
        matches!(self.0, Body::Owner(_))
    }

    /// Whether this shows just the elements in `window` of the owner behind `other`.
    pub fn is_view_of(&self, other: &Array, window: &Window) -> bool {
        std::ptr::eq(self.cell(), other.cell())
            && matches!(&self.0, Body::View(view) if view.window == *window)
    }

    pub fn context(&self, py: Python<'_>) -> Context {
        self.base(py).context()
    }

    /// The values that it has now.
    #[inline]
    pub fn values(&self, py: Python<'_>) -> PyResult<NdArray> {
        let base = self.base(py).clone();
        match &self.0 {
            Body::Owner(_) => Ok(base),
            Body::View(view) => released_unless(py, true, || view.window.read(&base)),
        }
    }

    /// Has `change` write about `size` elements of the owner.
    pub fn modify(
        &self,
        py: Python<'_>,
        size: usize,
        change: impl FnOnce(&mut NdArray) -> ndweave::Result<()> + Send,
    ) -> PyResult<()> {
        if matches!(&self.0, Body::View(view) if !view.is_writable) {
            return Err(PyValueError::new_err("the array is read-only: write to a copy"));
        }
        let changed = if size <= SMALL && self.context(py) == Context::cpu() {
            change(&mut self.base(py))
        } else {
            released(py, || {
                Ok(change(&mut self.cell().lock().unwrap_or_else(PoisonError::into_inner)))
            })?
        };
        fitting(py, changed)
    }

    /// Overwrites the elements in `window` of the owner.
    pub fn assign(&self, py: Python<'_>, window: &Window, values: Operand) -> PyResult<()> {
        self.modify(py, window.size(), |base| match values {
            // It is given away, as it may be all that shares the owner's memory.
            Operand::Array(values) => window.write(base, values),
            number => window.write(base, number.get()),
        })
    }

    /// Stores the owner in row-major order, so that any window of it can be read without a copy.
    pub fn compact(&self, py: Python<'_>) -> PyResult<()> {
        let is_quick = is_small(&self.base(py));
        let compact = |base: &mut NdArray| base.to_order(ndweave::Order::C).map(|new| *base = new);
        if is_quick {
            let compacted = compact(&mut self.base(py));
            return fitting(py, compacted);
        }
        released(py, || compact(&mut self.cell().lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// The only element, as a Python number.
    fn only<'py>(&self, py: Python<'py>, wanted: &str) -> PyResult<Bound<'py, PyAny>> {
        let values = self.values(py)?;
        if values.ndim() > 0 {
            let shape = values.shape();
            return Err(PyTypeError::new_err(format!(
                "shape {shape} cannot become {wanted}: only rank 0 can"
            )));
        }
        lists::item(py, &values)
    }
}

#[pymethods]
impl Array {
    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.with_shape(py, |shape| Shape::from(shape)).iter())
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self, py: Python<'_>) -> usize {
        self.with_shape(py, <[usize]>::len)
    }

    /// The number of elements.
    #[getter]
    fn size(&self, py: Python<'_>) -> usize {
        self.with_shape(py, |shape| shape.iter().product())
    }

    /// The type of the elements: a `numpy.dtype`, or `bfloat16`.
    #[getter]
    pub fn dtype(&self, py: Python<'_>) -> Dtype {
        Dtype(self.base(py).dtype())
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
    #[getter(base)]
    fn owner(&self) -> Option<&Py<Array>> {
        if let Body::View(view) = &self.0 { Some(&view.owner) } else { None }
    }

    /// The only element, as a Python number.
    fn item<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        lists::item(py, &self.values(py)?)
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

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        let values = self.values(py)?;
        released(py, || Ok(values.to_string()))
    }

    fn __bool__(&self, py: Python<'_>) -> PyResult<bool> {
        match self.size(py) {
            1 => self.item(py)?.is_truthy(),
            size => Err(PyValueError::new_err(format!(
                "the truth value of an array with {size} elements is ambiguous: use any or all"
            ))),
        }
    }

    fn __int__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.get_type::<pyo3::types::PyInt>().call1((self.only(py, "an int")?,))
    }

    fn __float__(&self, py: Python<'_>) -> PyResult<f64> {
        self.only(py, "a float")?.extract()
    }

    fn __complex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.get_type::<pyo3::types::PyComplex>().call1((self.only(py, "a complex")?,))
    }

    fn __index__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if self.dtype(py).0 == DType::Bool {
            return Err(PyTypeError::new_err("an array of bool cannot be an index"));
        }
        py.import("operator")?.call_method1("index", (self.only(py, "an index")?,))
    }
}

/// Computes and stores the arrays now, in one pass where they share inputs, and waits for GPUs.
///
/// For a view, that is the whole array behind it.
#[pyfunction]
#[pyo3(signature = (*arrays))]
pub fn eval(arrays: &Bound<'_, PyTuple>) -> PyResult<()> {
    let py = arrays.py();
    let base = |object: Bound<'_, PyAny>| match object.cast::<Array>() {
        Ok(array) => Ok(array.get().base(py).clone()),
        Err(_) => Err(PyTypeError::new_err(format!(
            "eval takes ndweave arrays, not {}",
            object.get_type()
        ))),
    };
    let bases = arrays.iter().map(base).collect::<PyResult<SmallVec<[_; 2]>>>()?;
    released(py, || ndweave::eval(&bases).and_then(|()| ndweave::wait_all()))
}
