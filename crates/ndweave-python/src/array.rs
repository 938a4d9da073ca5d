//! The array type.
//!
//! An `NdArray` is a value, and a Python array is a variable. So an array either owns a [`Cell`], or is
//! a [`Window`] on such an owner. Reading takes the value that the cell has at that moment, which no later
//! write can change, so work on it can be deferred.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};

use ndweave::__private::deferred_kernels;
use ndweave::__private::{Layout, Scalar};
use ndweave::{Context, DType, NdArray, Shape};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::cell::{Cell, Contents, Glance};
use crate::element::Element;
use crate::error::{check_room, fitting, to_python};
use crate::gil::{SMALL, is_small, may_run_kernels, released, released_unless};
use crate::memory::Memory;
use crate::operand::Operand;
use crate::window::Window;

/// An n-dimensional array. Make one with `array`, `zeros` and the like.
#[pyclass(frozen, subclass, weakref, module = "ndweave")]
pub struct Array {
    body: Body,
    is_writable: AtomicBool,
}

enum Body {
    Owner(Mutex<Cell>),
    View(View),
    /// An owner of rank 0 in main memory, which needs no `NdArray` unless it is written to.
    Element(Element),
}

struct View {
    owner: Py<Array>,
    window: Window,
    /// What replaces `window` once the view has been given another shape.
    reshaped: OnceLock<Box<Mutex<Window>>>,
}

impl View {
    #[inline]
    fn window(&self) -> Cow<'_, Window> {
        match self.reshaped.get() {
            None => Cow::Borrowed(&self.window),
            Some(window) => {
                Cow::Owned(window.lock().unwrap_or_else(PoisonError::into_inner).clone())
            }
        }
    }
}

impl From<Body> for Array {
    #[inline(always)]
    fn from(body: Body) -> Array {
        Array { body, is_writable: AtomicBool::new(true) }
    }
}

impl From<NdArray> for Array {
    #[inline]
    fn from(values: NdArray) -> Array {
        Body::Owner(Mutex::new(Cell::Value(values))).into()
    }
}

impl From<Memory> for Array {
    fn from(memory: Memory) -> Array {
        Body::Owner(Mutex::new(Cell::Shared(Arc::new(memory)))).into()
    }
}

impl From<Scalar> for Array {
    fn from(value: Scalar) -> Array {
        Body::Element(Element::new(value)).into()
    }
}

/// Letting go of an array may run the deferred kernels that read it.
impl Drop for Array {
    #[inline]
    fn drop(&mut self) {
        if deferred_kernels() > 0
            && let Body::Owner(cell) = &mut self.body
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
    #[inline(always)]
    pub fn view(array: &Bound<'_, Array>, window: Window, is_writable: bool) -> PyResult<Array> {
        let (py, own) = (array.py(), array.get());
        check_room(py, 1, 0)?;
        let owner = match &own.body {
            // A write to the view must not change the number.
            _ if Array::is_scalar(array) => Py::new(py, Array::from(own.values(py)?))?,
            Body::View(view) => view.owner.clone_ref(py),
            _ => array.clone().unbind(),
        };
        let body = Body::View(View { owner, window, reshaped: OnceLock::new() });
        Ok(Array { body, is_writable: AtomicBool::new(is_writable && own.is_writable()) })
    }

    /// Whether it is a `Scalar`, which is the only subclass that can be made.
    #[inline]
    pub fn is_scalar(array: &Bound<'_, Array>) -> bool {
        !array.is_exact_instance_of::<Array>()
    }

    #[inline]
    pub fn mutex(&self) -> &Mutex<Cell> {
        match &self.body {
            Body::Owner(cell) => cell,
            Body::View(view) => view.owner.get().mutex(),
            Body::Element(element) => element.cell(),
        }
    }

    /// What it is, if it is a scalar that holds no more than its number.
    #[inline(always)]
    pub fn element(&self) -> Option<&Element> {
        if let Body::Element(element) = &self.body
            && element.is_bare()
        {
            Some(element)
        } else {
            None
        }
    }

    /// The owner's cell, and where a view's elements are in it, if nothing more needs to be known.
    #[inline(always)]
    pub fn plain(&self) -> Option<(&Mutex<Cell>, Option<&Layout>)> {
        match &self.body {
            Body::Owner(cell) => Some((cell, None)),
            Body::View(View { owner, window: Window { layout, part: None }, reshaped })
                if reshaped.get().is_none() =>
            {
                if let Body::Owner(cell) = &owner.get().body {
                    Some((cell, Some(layout)))
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// The array that it is a view of.
    pub fn owner(&self) -> Option<&Py<Array>> {
        if let Body::View(view) = &self.body { Some(&view.owner) } else { None }
    }

    /// The owner's cell. No thread waits for the GIL while it has this, or a `fork` could copy it locked.
    #[inline]
    pub fn cell(&self, py: Python<'_>) -> MutexGuard<'_, Cell> {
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
    pub fn with_cell<T: Send>(
        &self,
        py: Python<'_>,
        size: usize,
        work: impl FnOnce(&mut Cell) -> ndweave::Result<T> + Send,
    ) -> PyResult<T> {
        let is_quick = size <= SMALL && deferred_kernels() == 0;
        let result = if is_quick && self.context(py) == Context::cpu() {
            work(&mut self.cell(py))
        } else {
            released(py, || Ok(work(&mut self.wait_for_cell())))?
        };
        fitting(py, result)
    }

    pub fn owner_size(&self, py: Python<'_>) -> usize {
        self.cell(py).shape().product()
    }

    pub fn with_owner_shape<T>(&self, py: Python<'_>, read: impl FnOnce(&[usize]) -> T) -> T {
        if self.element().is_some() { read(&[]) } else { read(self.cell(py).shape()) }
    }

    pub fn window(&self, py: Python<'_>) -> Window {
        match &self.body {
            Body::View(view) => view.window().into_owned(),
            _ => self.with_owner_shape(py, Window::whole),
        }
    }

    /// Makes a view show `window` from now on.
    pub fn set_window(&self, window: Window) {
        if let Body::View(view) = &self.body {
            let slot = view.reshaped.get_or_init(|| Box::new(Mutex::new(window.clone())));
            *slot.lock().unwrap_or_else(PoisonError::into_inner) = window;
        }
    }

    #[inline]
    pub fn with_shape<T>(&self, py: Python<'_>, read: impl FnOnce(&[usize]) -> T) -> T {
        match &self.body {
            Body::View(view) => read(view.window().shape()),
            _ => self.with_owner_shape(py, read),
        }
    }

    pub fn is_owner(&self) -> bool {
        self.owner().is_none()
    }

    pub fn is_traced(&self, py: Python<'_>) -> bool {
        self.element().is_none()
            && matches!(&*self.cell(py), Cell::Value(values) if values.is_traced())
    }

    #[inline(always)]
    pub fn is_writable(&self) -> bool {
        self.is_writable.load(Relaxed)
    }

    pub fn set_writable(&self, is_writable: bool) {
        self.is_writable.store(is_writable, Relaxed);
    }

    /// Whether this shows just the elements in `window` of the owner behind `other`.
    #[inline]
    pub fn is_view_of(&self, other: &Array, window: &Window) -> bool {
        matches!(&self.body, Body::View(view) if std::ptr::eq(self.mutex(), other.mutex()) && view.window().coincides(window))
    }

    pub fn context(&self, py: Python<'_>) -> Context {
        if self.element().is_some() { Context::cpu() } else { self.cell(py).context() }
    }

    /// The type of its elements.
    pub fn element_type(&self, py: Python<'_>) -> DType {
        match (&self.body, self.element()) {
            (_, Some(element)) => element.get().dtype(),
            (Body::View(view), _) => view.window.dtype(self.cell(py).dtype()),
            _ => self.cell(py).dtype(),
        }
    }

    /// All the elements of the owner.
    #[inline]
    pub fn owner_contents(&self, py: Python<'_>) -> PyResult<Contents> {
        let contents = match self.element() {
            Some(element) => Cell::Value(element.array()).contents(),
            None => self.cell(py).contents(),
        };
        contents.map_err(|error| to_python(py, &error))
    }

    /// Its elements, which are not copied even if they are shared.
    pub fn glance(&self, py: Python<'_>) -> PyResult<Glance> {
        let owner = self.owner_contents(py)?;
        let Body::View(view) = &self.body else { return Ok(owner.whole()) };
        released_unless(py, !may_run_kernels(&owner.stored.values), || owner.within(&view.window()))
    }

    /// The values that it has now.
    #[inline]
    pub fn values(&self, py: Python<'_>) -> PyResult<NdArray> {
        let owner = self.owner_contents(py)?;
        let (size, is_volatile) = (owner.stored.values.size(), owner.stored.is_volatile);
        let is_ready = self.is_owner() || !may_run_kernels(&owner.stored.values);
        let is_quick = |size| is_ready && (!is_volatile || size <= SMALL);
        let Body::View(view) = &self.body else {
            return released_unless(py, is_quick(size), || owner.whole().read(Ok));
        };
        match view.window() {
            // Of a broadcast, only the distinct elements are copied.
            window if window.size() > size => {
                released_unless(py, is_quick(size), || window.read(&owner.whole().read(Ok)?))
            }
            window => {
                released_unless(py, is_quick(window.size()), || owner.within(&window)?.read(Ok))
            }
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
}
