//! Scalars: the arrays of rank 0 that stand for numbers. `_scalars.py` has a class for each dtype.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use ndweave::__private::{self, small};
use ndweave::{DType, NdArray};
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyType};
use pyo3::{ffi, intern};

use crate::array::Array;
use crate::dtype::{self, COUNT, Dtype};
use crate::{classes, lists};

/// An element or a full reduction: an array of rank 0 that is immutable and hashable, as a number is.
#[pyclass(extends = Array, subclass, frozen, module = "ndweave")]
pub struct Scalar {
    is_hashed: AtomicBool,
}

impl Scalar {
    /// Whether a set or a dictionary may depend on its value.
    pub fn is_hashed(&self) -> bool {
        self.is_hashed.load(Relaxed)
    }

    /// A new scalar of the class for `dtype`.
    #[inline(never)]
    fn allocate(py: Python<'_>, array: Array, dtype: DType) -> PyResult<Bound<'_, PyAny>> {
        let scalar = PyClassInitializer::from(array)
            .add_subclass(Scalar { is_hashed: AtomicBool::new(false) });
        let class = dtype::class(py, dtype);
        // SAFETY: `register` checked the class, and the result is a new reference. PyO3 has no stable way to make
        // an object of a class that Python code has derived.
        unsafe {
            let object =
                pyo3::impl_::pymethods::tp_new_impl::<_, Scalar>(py, scalar, class.as_type_ptr())?;
            Ok(Bound::from_owned_ptr(py, object))
        }
    }
}

/// Makes `class` that of the scalars of `dtype`.
#[pyfunction]
pub fn register(dtype: Dtype, class: Bound<'_, PyType>) -> PyResult<()> {
    assert!(class.is_subclass_of::<Scalar>()?);
    classes::set_metaclass(class.get_type());
    dtype::set_class(dtype.0, class);
    Ok(())
}

#[pymethods]
impl Scalar {
    /// It hides the length and the iterator that it inherits, since `hasattr` is how programs tell a number.
    fn __getattribute__<'py>(
        slf: &Bound<'py, Scalar>,
        name: &Bound<'py, PyString>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if name.is(intern!(slf.py(), "__len__")) || name.is(intern!(slf.py(), "__iter__")) {
            return Err(PyAttributeError::new_err(format!("a scalar has no {name}")));
        }
        // SAFETY: both are alive, and the result is a new reference or null.
        unsafe {
            Bound::from_owned_ptr_or_err(
                slf.py(),
                ffi::PyObject_GenericGetAttr(slf.as_ptr(), name.as_ptr()),
            )
        }
    }

    fn __hash__(slf: &Bound<'_, Scalar>) -> PyResult<isize> {
        slf.get().is_hashed.store(true, Relaxed);
        let (py, array) = (slf.py(), slf.as_super().get());
        let number = match array.element() {
            Some(element) => lists::object(py, element.get().number())?,
            None => lists::item(py, &array.values(py)?)?,
        };
        // A NaN is hashed by its address, and `number` has a new one each time.
        if number.ne(&number)? { Ok(slf.as_ptr() as isize >> 4) } else { number.hash() }
    }
}

/// How many scalars of each dtype are kept. One is used again once nothing else refers to it, as CPython does with
/// the tuples of `zip`. Most are temporaries, so a loop over elements allocates nothing.
const KEPT: usize = 32;
/// How many of those are tried before a new one is made.
const TRIES: usize = 8;

/// References to scalars of one dtype, or nulls. Only a thread with the GIL uses them.
struct Recent {
    objects: [AtomicPtr<ffi::PyObject>; KEPT],
    next: AtomicUsize,
}

static RECENT: [Recent; COUNT] = [const {
    Recent {
        objects: [const { AtomicPtr::new(std::ptr::null_mut()) }; KEPT],
        next: AtomicUsize::new(0),
    }
}; COUNT];

/// Where an array keeps its list of weak references.
static WEAK_LIST: AtomicUsize = AtomicUsize::new(0);

pub fn prepare(py: Python<'_>) -> PyResult<()> {
    let offset = py.get_type::<Array>().getattr(intern!(py, "__weakrefoffset__"))?.extract()?;
    WEAK_LIST.store(offset, Relaxed);
    Ok(())
}

/// The scalar that is `value`, unless there is no room for it.
#[inline(always)]
pub fn of(py: Python<'_>, value: __private::Scalar) -> Option<Bound<'_, PyAny>> {
    let (dtype, [first, second]) = (value.dtype(), value.words());
    recycled(py, first, second, dtype).or_else(|| added(py, first, second, dtype).ok())
}

/// As [`of`], if a recent scalar is free. It runs no Python code.
///
/// Its arguments stay in registers. Copying a whole value would wait for the narrower stores that have just made it.
#[inline(always)]
pub fn recycled(py: Python<'_>, first: u64, second: u64, dtype: DType) -> Option<Bound<'_, PyAny>> {
    let recent = &RECENT[dtype as usize];
    let next = recent.next.load(Relaxed);
    for turn in (next..next + TRIES).map(|turn| turn % KEPT) {
        let object = recent.objects[turn].load(Relaxed);
        // SAFETY: a slot is null or holds a reference to a `Scalar`, which is an array, and this thread has the GIL.
        unsafe {
            if !object.is_null()
                && ffi::Py_REFCNT(object) == 1
                && object
                    .byte_add(WEAK_LIST.load(Relaxed))
                    .cast::<*mut ffi::PyObject>()
                    .read()
                    .is_null()
                && let scalar = Borrowed::from_ptr(py, object).cast_unchecked::<Scalar>()
                && let Some(element) = scalar.as_super().get().element()
            {
                recent.next.store(turn + 1, Relaxed);
                element.replace(first, second);
                scalar.get().is_hashed.store(false, Relaxed);
                return Some(scalar.to_owned().into_any());
            }
        }
    }
    None
}

/// A new scalar, which takes the place of a recent one.
#[inline(never)]
fn added(py: Python<'_>, first: u64, second: u64, dtype: DType) -> PyResult<Bound<'_, PyAny>> {
    let scalar =
        Scalar::allocate(py, __private::Scalar::from_words([first, second], dtype).into(), dtype)?;
    let recent = &RECENT[dtype as usize];
    let slot = &recent.objects[recent.next.fetch_add(1, Relaxed) % KEPT];
    // SAFETY: the slot's reference, if it has one, is given up.
    drop(unsafe {
        Bound::from_owned_ptr_or_opt(py, slot.swap(scalar.clone().into_ptr(), Relaxed))
    });
    Ok(scalar)
}

/// The result of arithmetic, a reduction or an index. As in NumPy, it is a scalar if it has rank 0.
pub struct Computed(pub NdArray);

impl<'py> IntoPyObject<'py> for Computed {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    #[inline(always)]
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if self.0.ndim() > 0 {
            return Ok(Bound::new(py, Array::from(self.0))?.into_any());
        }
        let (dtype, kept) =
            (self.0.dtype(), small::get(&self.0, 0).and_then(|value| of(py, value)));
        kept.map_or_else(|| Scalar::allocate(py, self.0.into(), dtype), Ok)
    }
}
