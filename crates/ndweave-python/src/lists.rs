//! From an array to Python numbers in lists.

use ndweave::{__private, Complex, NdArray};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::dtype::{self, Kind};
use crate::gil::{is_small, released_unless};

pub fn is_list(object: &Bound<'_, PyAny>) -> bool {
    object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>()
}

/// The widest type of a kind of dtype.
trait Number: ndweave::Element {
    /// The Python number, or `None` with `MemoryError` set, where PyO3's conversions would panic.
    fn object(self, py: Python<'_>) -> Option<Bound<'_, PyAny>>;
}

macro_rules! numbers {
    ($($T:ty: |$x:ident| $new:expr;)*) => {$(
        impl Number for $T {
            fn object(self, py: Python<'_>) -> Option<Bound<'_, PyAny>> {
                let $x = self;
                // SAFETY: we have the GIL, and each constructor returns a new reference or null.
                unsafe { Bound::from_owned_ptr_or_opt(py, $new) }
            }
        }
    )*};
}

numbers! {
    bool: |x| ffi::PyBool_FromLong(x.into());
    i64: |n| ffi::PyLong_FromLongLong(n);
    u64: |n| ffi::PyLong_FromUnsignedLongLong(n);
    f64: |x| ffi::PyFloat_FromDouble(x);
    Complex<f64>: |z| ffi::PyComplex_FromDoubles(z.re, z.im);
}

/// Calls `$function` with the [`Number`] of an array's kind.
macro_rules! by_kind {
    ($function:ident($py:expr, $values:expr)) => {
        match dtype::kind($values.dtype()) {
            Kind::Bool => $function::<bool>($py, $values),
            Kind::Signed => $function::<i64>($py, $values),
            Kind::Unsigned => $function::<u64>($py, $values),
            Kind::Float => $function::<f64>($py, $values),
            Kind::Complex => $function::<Complex<f64>>($py, $values),
        }
    };
}

/// The Python number of that kind.
#[inline]
pub fn object(py: Python<'_>, number: __private::Number) -> PyResult<Bound<'_, PyAny>> {
    use __private::Number::*;
    let object = match number {
        Bool(truth) => truth.object(py),
        Int(n) => i64::try_from(n).map_or_else(|_| (n as u64).object(py), |n| n.object(py)),
        Float(x) => x.object(py),
        Complex(z) => z.object(py),
    };
    object.ok_or_else(|| PyErr::fetch(py))
}

/// The only element of `values`.
pub fn item<'py>(py: Python<'py>, values: &NdArray) -> PyResult<Bound<'py, PyAny>> {
    fn body<'py, T: Number>(py: Python<'py>, values: &NdArray) -> PyResult<Bound<'py, PyAny>> {
        let number = released_unless(py, is_small(values), || values.item::<T>())?;
        number.object(py).ok_or_else(|| PyErr::fetch(py))
    }
    by_kind!(body(py, values))
}

/// `values` as nested lists.
pub fn write<'py>(py: Python<'py>, values: &NdArray) -> PyResult<Bound<'py, PyAny>> {
    fn body<'py, T: Number>(py: Python<'py>, values: &NdArray) -> PyResult<Bound<'py, PyAny>> {
        let elements = released_unless(py, is_small(values), || values.to_vec::<T>())?;
        // Fetching the error allocates, so it waits until the unfinished lists have been freed.
        nest(py, values.shape(), &mut elements.iter()).ok_or_else(|| PyErr::fetch(py))
    }
    by_kind!(body(py, values))
}

/// Lists of `shape` with the next of `elements`, or `None` with `MemoryError` set.
fn nest<'py, T: Number>(
    py: Python<'py>,
    shape: &[usize],
    elements: &mut std::slice::Iter<'_, T>,
) -> Option<Bound<'py, PyAny>> {
    let Some((&len, inner)) = shape.split_first() else {
        return elements.next().expect("the shape is theirs").object(py);
    };
    // SAFETY: we have the GIL, and this returns a new reference or null.
    let list = unsafe { Bound::from_owned_ptr_or_opt(py, ffi::PyList_New(len as isize)) }?;
    for position in 0..len as isize {
        let item = nest(py, inner, elements)?;
        // SAFETY: the list is new and has this position. It takes over the reference.
        unsafe { ffi::PyList_SetItem(list.as_ptr(), position, item.into_ptr()) };
    }
    Some(list)
}
