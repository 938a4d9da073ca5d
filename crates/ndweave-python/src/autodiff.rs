//! Derivatives of Python functions. Each function here gets the leaves of its input as a list.

use ndweave::{NdArray, Result, autodiff};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::argument::Values;
use crate::array::Array;
use crate::gil::{attached, released};
use crate::scalar::Computed;
use crate::tree::Tree;

/// The error for `what` would be done to a traced array.
#[cold]
pub fn would_lose(what: &str) -> PyErr {
    PyTypeError::new_err(format!(
        "the array is being differentiated, and {what} would lose its gradient: use ndweave's functions, \
         `custom_vjp` or `stop_gradient`"
    ))
}

#[pymethods]
impl Array {
    /// Whether it, or the array that it is a view of, depends on what is being differentiated.
    fn _is_traced(&self, py: Python<'_>) -> bool {
        self.is_traced(py)
    }

    /// Passes unless `what` would lose its gradient.
    #[pyo3(name = "_check_untraced")]
    pub fn check_untraced(&self, py: Python<'_>, what: &str) -> PyResult<()> {
        if self.is_traced(py) { Err(would_lose(what)) } else { Ok(()) }
    }
}

/// What `f` makes of `x`.
fn call<T>(f: &Py<PyAny>, x: Vec<Array>) -> Result<T>
where
    T: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>,
{
    attached(|py| f.bind(py).call1((x,))?.extract())
}

fn call_for_array(f: &Py<PyAny>, x: Vec<Array>) -> Result<NdArray> {
    call(f, x).map(|Values(y)| y)
}

#[pyfunction]
pub fn value_and_grad(py: Python<'_>, f: Py<PyAny>, x: Tree) -> PyResult<(Computed, Vec<Array>)> {
    let (y, dx) =
        released(py, || autodiff::value_and_grad(&x, |x| call_for_array(&f, x.arrays())))?;
    Ok((Computed(y), dx.arrays()))
}

#[pyfunction]
pub fn jvp(py: Python<'_>, f: Py<PyAny>, x: Tree, dx: Tree) -> PyResult<(Vec<Array>, Vec<Array>)> {
    let (y, dy): (Tree, _) = released(py, || autodiff::jvp(&x, &dx, |x| call(&f, x.arrays())))?;
    Ok((y.arrays(), dy.arrays()))
}

#[pyfunction]
pub fn vjp(py: Python<'_>, f: Py<PyAny>, x: Tree) -> PyResult<(Vec<Array>, Pullback)> {
    let (y, pullback) = released(py, || autodiff::vjp(&x, |x| call::<Tree>(&f, x.arrays())))?;
    Ok((y.arrays(), Pullback(pullback)))
}

#[pyclass(frozen, module = "ndweave._native")]
pub struct Pullback(autodiff::Pullback<Tree, Tree>);

#[pymethods]
impl Pullback {
    fn apply(&self, py: Python<'_>, dy: Tree) -> PyResult<Vec<Array>> {
        released(py, || self.0.apply(&dy)).map(|dx| dx.arrays())
    }
}

#[pyfunction]
pub fn jacobian(py: Python<'_>, f: Py<PyAny>, x: Values) -> PyResult<Array> {
    released(py, || autodiff::jacobian(&x.0, |x| call_for_array(&f, vec![x.clone().into()])))
        .map(Array::from)
}

#[pyfunction]
pub fn checkpoint(py: Python<'_>, f: Py<PyAny>, x: Tree) -> PyResult<Vec<Array>> {
    released(py, || autodiff::checkpoint(&x, move |x| call::<Tree>(&f, x.arrays())))
        .map(|y| y.arrays())
}

/// `backward` gets the leaves of the input and of the cotangent.
#[pyfunction]
pub fn custom(
    py: Python<'_>,
    forward: Py<PyAny>,
    backward: Py<PyAny>,
    x: Tree,
) -> PyResult<Vec<Array>> {
    let backward = move |x: &Tree, _: &Tree, dy: &Tree| {
        attached(|py| backward.bind(py).call1((x.arrays(), dy.arrays()))?.extract())
    };
    released(py, || autodiff::custom(&x, |x| call(&forward, x.arrays()), backward))
        .map(|y| y.arrays())
}
