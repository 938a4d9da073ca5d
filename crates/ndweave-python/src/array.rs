//! The array type.
//!
//! An `NdArray` is a value, and a Python array is a variable. So an array either owns a [`Cell`], or is
//! a [`Window`] on such an owner. Reading takes the value that the cell has at that moment, which no later
//! write can change, so work on it can be deferred.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use ndweave::{Context, DType, NdArray, Shape, runtime};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::cell::{Cell, Contents, Glance};
use crate::device::Device;
use crate::dtype::Dtype;
use crate::error::{check_room, fitting, to_python};
use crate::gil::{SMALL, is_small, may_run_kernels, released, released_unless};
use crate::lists;
use crate::memory::Memory;
use crate::operand::Operand;
use crate::window::Window;

/// An n-dimensional array. Make one with `asarray`, `zeros` and the like.
#[pyclass(frozen, subclass, weakref, module = "ndweave")]
pub struct Array(Body);

enum Body {
    Owner(Mutex<Cell>),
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
        Array(Body::Owner(Mutex::new(Cell::Value(values))))
    }
}

impl From<Memory> for Array {
    fn from(memory: Memory) -> Array {
        Array(Body::Owner(Mutex::new(Cell::Shared(Arc::new(memory)))))
    }
}

/// Letting go of an array may run the deferred kernels that read it.
impl Drop for Array {
    #[inline]
    fn drop(&mut self) {
        if runtime::deferred_kernels() > 0
            && let Body::Owner(cell) = &mut self.0
            && let Ok(Cell::Value(values)) = cell.get_mut()
            && !is_small(values)
        {
            let values = std::mem::take(values);
            Python::try_attach(|py| {
                released(py, || {
                    drop(values);
                    Ok(())
                })
            });
        }
    }
}

impl Array {
    /// A view of the elements in `window` of the owner behind `array`.
    pub fn view(array: &Bound<'_, Array>, window: Window, is_writable: bool) -> PyResult<Array> {
        let py = array.py();
        check_room(py, 1, 0)?;
        let (owner, is_writable) = match &array.get().0 {
            // A write to the view must not change the number.
            _ if Array::is_scalar(array) => {
                (Py::new(py, Array::from(array.get().values(py)?))?, is_writable)
            }
            Body::Owner(_) => (array.clone().unbind(), is_writable),
            Body::View(view) => (view.owner.clone_ref(py), is_writable && view.is_writable),
        };
        Ok(Array(Body::View(Box::new(View { owner, window, is_writable }))))
    }

    /// Whether it is a `Scalar`, which is the only subclass that can be made.
    #[inline]
    pub fn is_scalar(array: &Bound<'_, Array>) -> bool {
        !array.is_exact_instance_of::<Array>()
    }

    #[inline]
    pub fn mutex(&self) -> &Mutex<Cell> {
        match &self.0 {
            Body::Owner(cell) => cell,
            Body::View(view) => view.owner.get().mutex(),
        }
    }

    /// The owner's cell. No thread waits for the GIL while it has this, or a `fork` could copy it locked.
    #[inline]
    fn cell(&self, py: Python<'_>) -> MutexGuard<'_, Cell> {
        loop {
            match self.mutex().try_lock() {
                Ok(cell) => return cell,
                Err(TryLockError::Poisoned(poison)) => return poison.into_inner(),
                Err(TryLockError::WouldBlock) => {
                    let _ = released(py, || self.mutex().lock().map_or(Ok(()), |_| Ok(())));
                }
            }
        }
    }

    /// The owner's cell, for a thread that has let go of the GIL.
    pub fn wait_for_cell(&self) -> MutexGuard<'_, Cell> {
        self.mutex().lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has `work` do something to the owner's cell that takes a pass over `size` elements.
    #[inline]
    fn with_cell<T: Send>(
        &self,
        py: Python<'_>,
        size: usize,
        work: impl FnOnce(&mut Cell) -> ndweave::Result<T> + Send,
    ) -> PyResult<T> {
        let is_quick = size <= SMALL && runtime::deferred_kernels() == 0;
        let result = if is_quick && self.context(py) == Context::cpu() {
            work(&mut self.cell(py))
        } else {
            released(py, || Ok(work(&mut self.wait_for_cell())))?
        };
        fitting(py, result)
    }

    fn owner_size(&self, py: Python<'_>) -> usize {
        self.cell(py).shape().product()
    }

    pub fn with_owner_shape<T>(&self, py: Python<'_>, read: impl FnOnce(&[usize]) -> T) -> T {
        read(self.cell(py).shape())
    }

    pub fn window(&self, py: Python<'_>) -> Window {
        match &self.0 {
            Body::Owner(_) => Window::whole(self.cell(py).shape()),
            Body::View(view) => view.window.clone(),
        }
    }

    pub fn with_shape<T>(&self, py: Python<'_>, read: impl FnOnce(&[usize]) -> T) -> T {
        match &self.0 {
            Body::Owner(_) => read(self.cell(py).shape()),
            Body::View(view) => read(view.window.shape()),
        }
    }

    pub fn is_owner(&self) -> bool {
        matches!(self.0, Body::Owner(_))
    }

    pub fn is_traced(&self, py: Python<'_>) -> bool {
        matches!(&*self.cell(py), Cell::Value(values) if values.is_traced())
    }

    pub fn is_writable(&self) -> bool {
        !matches!(&self.0, Body::View(view) if !view.is_writable)
    }

    /// Whether this shows just the elements in `window` of the owner behind `other`.
    pub fn is_view_of(&self, other: &Array, window: &Window) -> bool {
        std::ptr::eq(self.mutex(), other.mutex())
            && matches!(&self.0, Body::View(view) if view.window.coincides(window))
    }

    pub fn context(&self, py: Python<'_>) -> Context {
        self.cell(py).context()
    }

    /// All the elements of the owner.
    #[inline]
    pub fn owner_contents(&self, py: Python<'_>) -> PyResult<Contents> {
        let contents = self.cell(py).contents();
        contents.map_err(|error| to_python(py, &error))
    }

    /// Its elements, which are not copied even if they are shared.
    pub fn glance(&self, py: Python<'_>) -> PyResult<Glance> {
        let owner = self.owner_contents(py)?;
        let Body::View(view) = &self.0 else { return Ok(owner.whole()) };
        released_unless(py, !may_run_kernels(&owner.stored.values), || owner.within(&view.window))
    }

    /// The values that it has now.
    #[inline]
    pub fn values(&self, py: Python<'_>) -> PyResult<NdArray> {
        let owner = self.owner_contents(py)?;
        let (size, is_volatile) = (owner.stored.values.size(), owner.stored.is_volatile);
        let is_ready = self.is_owner() || !may_run_kernels(&owner.stored.values);
        let is_quick = |size| is_ready && (!is_volatile || size <= SMALL);
        match &self.0 {
            Body::Owner(_) => released_unless(py, is_quick(size), || owner.whole().read(Ok)),
            // Of a broadcast, only the distinct elements are copied.
            Body::View(view) if view.window.size() > size => {
                released_unless(py, is_quick(size), || view.window.read(&owner.whole().read(Ok)?))
            }
            Body::View(view) => released_unless(py, is_quick(view.window.size()), || {
                owner.within(&view.window)?.read(Ok)
            }),
        }
    }

    /// Has `change` write about `size` elements of the owner.
    pub fn modify(
        &self,
        py: Python<'_>,
        size: usize,
        change: impl FnOnce(&mut NdArray) -> ndweave::Result<()> + Send,
    ) -> PyResult<()> {
        if !self.is_writable() {
            return Err(PyValueError::new_err("the array is read-only: write to a copy"));
        }
        self.with_cell(py, size, |cell| cell.modify(change))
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
        self.with_cell(py, self.owner_size(py), Cell::compact)
    }

    /// The owner's memory, for another library to read and write.
    pub fn share(&self, py: Python<'_>) -> PyResult<Arc<Memory>> {
        self.with_cell(py, self.owner_size(py), Cell::share)
    }

    /// Its values, which must have rank 0 to become what is `wanted`.
    pub fn number(&self, py: Python<'_>, wanted: &str) -> PyResult<NdArray> {
        if self.ndim(py) > 0 {
            let shape = self.with_shape(py, |shape| Shape::from(shape));
            return Err(PyTypeError::new_err(format!(
                "shape {shape} cannot become {wanted}: only rank 0 can"
            )));
        }
        self.values(py)
    }

    /// The only element, as a Python number.
    fn only<'py>(&self, py: Python<'py>, wanted: &str) -> PyResult<Bound<'py, PyAny>> {
        lists::item(py, &self.number(py, wanted)?)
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
        let dtype = self.cell(py).dtype();
        Dtype(if let Body::View(view) = &self.0 { view.window.dtype(dtype) } else { dtype })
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
        let is_foreign = matches!(&*self.cell(py), Cell::Shared(memory) if memory.is_foreign());
        if let (Body::View(view), false) = (&self.0, is_foreign) { Some(&view.owner) } else { None }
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
        let values = self.glance(py)?.values;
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
        self.check_untraced(py, "a Python float")?;
        self.only(py, "a float")?.extract()
    }

    fn __complex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.check_untraced(py, "a Python complex")?;
        py.get_type::<pyo3::types::PyComplex>().call1((self.only(py, "a complex")?,))
    }

    fn __index__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if self.dtype(py).0 == DType::Bool {
            return Err(PyTypeError::new_err("an array of bool cannot be an index"));
        }
        py.import("operator")?.call_method1("index", (self.only(py, "an index")?,))
    }
}
