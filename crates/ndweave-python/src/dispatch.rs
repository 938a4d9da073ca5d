//! The callable behind each of NumPy's names. It goes straight to ndweave's own function, and asks `_dispatch.py`
//! only about a call that this refuses.

use ndweave::__private::Op;
use pyo3::exceptions::{PyIndexError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyTuple, PyType};

use crate::array::Array;
use crate::creation::{self, Shortcut};
use crate::operators::Operation;
use crate::small;

#[pyclass(frozen, subclass, dict, module = "ndweave._native")]
pub struct Function {
    /// What does the work.
    native: Option<Py<PyAny>>,
    /// The number of a ufunc's operands. Its native function takes nothing else.
    arity: Option<usize>,
    /// Its row of the op table, if it has one.
    op: Option<Op>,
    shortcut: Option<Shortcut>,
    /// Whether another library's array, such as a pandas column, decides what the call does.
    defers: bool,
}

#[pymethods]
impl Function {
    #[new]
    fn new(
        name: &str,
        native: Option<Bound<'_, PyAny>>,
        arity: Option<usize>,
        defers: bool,
    ) -> Function {
        let op =
            native.as_ref().and_then(|native| native.cast::<Operation>().ok()?.get().0.primitive());
        Function {
            native: native.map(Bound::unbind),
            arity,
            op,
            shortcut: creation::shortcut(name),
            defers,
        }
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        slf: &Bound<'py, Function>,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, own) = (slf.py(), slf.get());
        if let Some(op) = own.op.filter(|_| kwargs.is_none()) {
            let operand = |k| args.get_borrowed_item(k).ok();
            let result = match (args.len(), op.arity()) {
                (1, 1) => operand(0).and_then(|a| small::apply(op, [&a])),
                (2, 2) => operand(0).zip(operand(1)).and_then(|(a, b)| small::apply(op, [&a, &b])),
                _ => None,
            };
            if let Some(result) = result {
                return Ok(result);
            }
        }
        if let (Some(shortcut), 1, None) = (own.shortcut, args.len(), kwargs)
            && let Some(result) = shortcut(&*args.get_borrowed_item(0)?)
        {
            return Ok(result);
        }
        let mut is_direct = own.arity.is_none_or(|arity| {
            arity == args.len() && kwargs.is_none_or(|kwargs| kwargs.is_empty())
        });
        if own.defers {
            for argument in args.iter_borrowed() {
                is_direct &= !is_foreign(&argument)?;
            }
            for (_, argument) in kwargs.into_iter().flatten() {
                is_direct &= !is_foreign(&argument)?;
            }
        }
        let refusal = match own.native.as_ref().filter(|_| is_direct).map(|native| native.bind(py))
        {
            None => None,
            Some(native) => {
                let outcome = match native.cast_exact::<Operation>() {
                    Ok(operation) => operation.get().__call__(args),
                    Err(_) => native.call(args, kwargs),
                };
                match outcome {
                    Err(error) if is_refusal(py, &error) => Some(error.into_value(py)),
                    outcome => return outcome,
                }
            }
        };
        slf.call_method1(
            intern!(py, "_otherwise"),
            (args, kwargs.cloned().unwrap_or_else(|| PyDict::new(py)), refusal),
        )
    }

    /// As an attribute of a class it is a method.
    fn __get__<'py>(
        slf: Bound<'py, Function>,
        instance: Bound<'py, PyAny>,
        _class: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        static METHOD: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        if instance.is_instance_of::<Array>() && slf.get().arity.is_none() {
            return METHOD.import(slf.py(), "types", "MethodType")?.call1((&slf, instance));
        }
        Ok(slf.into_any())
    }
}

/// Whether `error` is about the arguments, which NumPy may then take.
fn is_refusal(py: Python<'_>, error: &PyErr) -> bool {
    error.is_instance_of::<PyTypeError>(py)
        || error.is_instance_of::<PyValueError>(py)
        || error.is_instance_of::<PyIndexError>(py)
        || error.is_instance_of::<PyOverflowError>(py)
}

/// Whether `object` is an array of another library that takes part in NumPy's dispatch, or is more than its memory.
#[pyfunction]
#[inline]
pub fn is_foreign(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    #[inline(never)]
    fn by_class(class: Bound<'_, PyType>) -> PyResult<bool> {
        static KNOWN: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
        let py = class.py();
        let known = KNOWN.get_or_init(py, || PyDict::new(py).unbind()).bind(py);
        if let Some(answer) = known.get_item(&class)? {
            return answer.is_truthy();
        }
        let numpy = py.import("numpy")?;
        let is_plain = class.is(numpy.getattr("ndarray")?) || class.is(numpy.getattr("memmap")?);
        let answer = !is_plain
            && (class.hasattr("__array_ufunc__")? || class.hasattr("__array_function__")?);
        known.set_item(class, answer).map(|()| answer)
    }
    let is_common = object.is_exact_instance_of::<Array>()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyTuple>()
        || object.is_exact_instance_of::<PyList>()
        || object.is_instance_of::<Array>();
    if is_common { Ok(false) } else { by_class(object.get_type()) }
}
