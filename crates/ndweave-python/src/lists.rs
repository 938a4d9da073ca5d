//! From an array to Python numbers in lists.

use ndweave::{Complex, NdArray};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyList};

use crate::dtype::{self, Kind};
use crate::gil::{is_small, released_unless};

/// Evaluates `$body` with `$T` as the widest type of an array's kind, which `$wrap` makes a Python number.
macro_rules! with_number {
    ($py:expr, $values:expr, |$T:ident, $wrap:ident| $body:expr) => {
        match dtype::kind($values.dtype()) {
            Kind::Bool => with_number!(@as bool, |x: bool| x.into_bound_py_any($py), $T, $wrap, $body),
            Kind::Signed => with_number!(@as i64, |n: i64| n.into_bound_py_any($py), $T, $wrap, $body),
            Kind::Unsigned => with_number!(@as u64, |n: u64| n.into_bound_py_any($py), $T, $wrap, $body),
            Kind::Float => with_number!(@as f64, |x: f64| x.into_bound_py_any($py), $T, $wrap, $body),
            Kind::Complex => with_number!(
                @as Complex<f64>,
                |z: Complex<f64>| Ok(PyComplex::from_doubles($py, z.re, z.im).into_any()),
                $T, $wrap, $body
            ),
        }
    };
    (@as $Number:ty, $function:expr, $T:ident, $wrap:ident, $body:expr) => {{
        type $T = $Number;
        let $wrap = $function;
        $body
    }};
}

/// The only element of `values`.
pub fn item<'py>(py: Python<'py>, values: &NdArray) -> PyResult<Bound<'py, PyAny>> {
    with_number!(py, values, |T, wrap| wrap(
        released_unless(py, is_small(values), || values.item::<T>())?
    ))
}

/// `values` as nested lists.
pub fn write<'py>(py: Python<'py>, values: &NdArray) -> PyResult<Bound<'py, PyAny>> {
    type Next<'a, 'py> = &'a mut dyn FnMut() -> PyResult<Bound<'py, PyAny>>;

    fn nest<'py>(
        py: Python<'py>,
        shape: &[usize],
        next: Next<'_, 'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let Some((&len, inner)) = shape.split_first() else { return next() };
        // Python reports that it has no room for this, where a list that grew would be killed.
        let list = PyList::new(py, [py.None()])?.mul(len)?;
        (0..len).try_for_each(|position| list.set_item(position, nest(py, inner, next)?))?;
        Ok(list)
    }

    with_number!(py, values, |T, wrap| {
        let mut elements =
            released_unless(py, is_small(values), || values.to_vec::<T>())?.into_iter();
        nest(py, values.shape(), &mut || wrap(elements.next().unwrap_or_default()))
    })
}
