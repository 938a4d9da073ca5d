//! Element-wise operations, by name and as Python's operators.

use std::sync::LazyLock;

use ndweave::__private::Op;
use ndweave::{Context, DType, NdArray, ops, runtime};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::argument::Values;
use crate::array::Array;
use crate::cell::Glance;
use crate::dtype::{self, Kind};
use crate::error::{does_not_fit, fitting};
use crate::gil::{is_small, released, released_unless};
use crate::lists::is_list;
use crate::operand::Operand;
use crate::scalar::Computed;
use crate::scatter::change_within;
use crate::{convert, small};

type Object<'py> = Bound<'py, PyAny>;

/// One of `ndweave::ops`.
#[pyclass(frozen, module = "ndweave._native")]
pub struct Operation(pub ops::Operation);

impl Operation {
    fn of(op: Op) -> &'static Operation {
        static ALL: LazyLock<Vec<Operation>> = LazyLock::new(|| {
            Op::ALL
                .iter()
                .map(|op| Operation(ops::get(op.name()).expect("it is in the op table")))
                .collect()
        });
        &ALL[op as usize]
    }

    #[inline(always)]
    pub fn call<'py, const N: usize>(&self, objects: [&Object<'py>; N]) -> PyResult<Object<'py>> {
        self.0
            .primitive()
            .and_then(|op| small::apply(op, objects))
            .map_or_else(|| self.generally(objects), Ok)
    }

    #[inline(never)]
    fn generally<'py, const N: usize>(&self, objects: [&Object<'py>; N]) -> PyResult<Object<'py>> {
        Computed(self.apply(objects)?).into_pyobject(objects[0].py())
    }

    #[inline]
    fn apply<const N: usize>(&self, objects: [&Object<'_>; N]) -> PyResult<NdArray> {
        let py = objects[0].py();
        let context = || {
            let array = objects.iter().find_map(|object| object.cast::<Array>().ok());
            array.map_or(Context::cpu(), |array| array.get().context(py))
        };
        let mut operands = [const { Operand::Bool(false) }; N];
        for (operand, object) in operands.iter_mut().zip(objects) {
            *operand = Operand::of(object, context)?;
        }
        // Large work is only recorded, but that may store an operand.
        let run = || self.0.apply(operands.iter().map(Operand::get));
        let result = if operands.iter().all(Operand::is_small) {
            run()
        } else {
            released(py, || Ok(run()))?
        };
        let result = fitting(py, result)?;
        let is_huge = |operand: &Operand| matches!(operand, Operand::Huge(_));
        if operands.iter().any(is_huge) && self.0.name() != "divide" {
            check_huge(py, &operands, &result)?;
        }
        Ok(result)
    }
}

/// A huge integer was passed as a float, which is right only in a comparison, in a true division, or
/// beside floats.
#[cold]
fn check_huge(py: Python<'_>, operands: &[Operand], result: &NdArray) -> PyResult<()> {
    let is_inexact = |operand: &Operand| match operand {
        Operand::Array(array) => dtype::kind(array.dtype()) >= Kind::Float,
        number => matches!(number, Operand::Float(_) | Operand::Complex(_)),
    };
    if result.dtype() == DType::Bool || operands.iter().any(is_inexact) {
        return Ok(());
    }
    Err(does_not_fit(py, "an integer beyond 64 bits does not fit any integer dtype".into()))
}

#[pymethods]
impl Operation {
    #[new]
    fn new(py: Python<'_>, name: &str) -> PyResult<Operation> {
        released_unless(py, true, || ops::get(name)).map(Operation)
    }

    /// Applies it to each slice of `target` at `indices` of axis 0 and its `values`, once for each time that it occurs.
    fn at(&self, target: &Bound<'_, Array>, indices: Values, values: &Object<'_>) -> PyResult<()> {
        let (py, array) = (target.py(), target.get());
        if self.0.primitive().is_none() {
            return Err(PyTypeError::new_err(format!("{} has no loop of its own", self.0.name())));
        }
        let (window, values) = (array.window(py), Operand::of(values, || array.context(py))?);
        array.modify(py, window.size().max(indices.0.size()), |base| {
            change_within(base, &window, |view| {
                self.0.apply_at(view, indices.0.to(view.context())?, values.get(), 0)
            })
        })
    }

    #[pyo3(signature = (*operands))]
    pub fn __call__<'py>(&self, operands: &Bound<'py, PyTuple>) -> PyResult<Object<'py>> {
        let operand = |k: usize| operands.get_borrowed_item(k);
        match operands.len() {
            1 => self.call([&*operand(0)?]),
            2 => self.call([&*operand(0)?, &*operand(1)?]),
            3 => self.call([&*operand(0)?, &*operand(1)?, &*operand(2)?]),
            count => {
                Err(PyTypeError::new_err(format!("{} cannot take {count} operands", self.0.name())))
            }
        }
    }
}

/// Whether `object` can be the other side of an operator. Anything else, such as a Dask array, gets its own turn.
fn is_operand(object: &Object<'_>) -> bool {
    object.is_instance_of::<Array>() || convert::is_plain(object)
}

fn not_implemented(py: Python<'_>) -> PyResult<Object<'_>> {
    Ok(py.NotImplemented().into_bound(py))
}

#[inline(always)]
fn unary<'py>(op: Op, a: &Object<'py>) -> PyResult<Object<'py>> {
    small::apply(op, [a]).map_or_else(|| Operation::of(op).generally([a]), Ok)
}

/// `a op b`, where either is one of our arrays.
pub fn binary<'py>(op: Op, a: &Object<'py>, b: &Object<'py>) -> PyResult<Object<'py>> {
    if let Some(result) = small::apply(op, [a, b]) {
        return Ok(result);
    }
    let py = a.py();
    let repeats = |count: &Object<'_>, sequence: &Object<'_>| {
        (is_list(sequence) || sequence.is_instance_of::<PyBytes>())
            && count.cast::<Array>().is_ok_and(|count| {
                Array::is_scalar(count) && dtype::is_integer(count.get().element_type(py))
            })
    };
    if op == Op::Multiply && (repeats(a, b) || repeats(b, a)) {
        return not_implemented(py);
    }
    with_any(op, a, b)
}

/// `a op b`. What is no operand, or has a dtype that we lack, is for `_numpy_hooks.py` to deal with.
fn with_any<'py>(op: Op, a: &Object<'py>, b: &Object<'py>) -> PyResult<Object<'py>> {
    let (py, are_ours) = (a.py(), a.is_instance_of::<Array>() && b.is_instance_of::<Array>());
    let refusal =
        match (is_operand(a) && is_operand(b)).then(|| Operation::of(op).generally([a, b])) {
            Some(Err(error)) if !are_ours && error.is_instance_of::<PyTypeError>(py) => {
                Some(error.into_value(py))
            }
            Some(outcome) => return outcome,
            None => None,
        };
    py.get_type::<Array>().call_method1(intern!(py, "_with_other"), (a, b, op.name(), refusal))
}

/// `a op= b`, where `a` is one of our arrays. A scalar stays as it is for whoever else has it.
pub fn in_place<'py>(op: Op, a: &Object<'py>, b: &Object<'py>) -> PyResult<Object<'py>> {
    let Ok(array) = a.cast_exact::<Array>() else { return binary(op, a, b) };
    // If the other side got its own turn, the array would not be written.
    if !array.get().plain().is_some_and(|region| small::update(array.get(), region, Some(op), b)) {
        Array::update(array, Operation::of(op), b)?;
    }
    Ok(a.clone())
}

/// `array op other`, for a comparison.
pub fn compare<'py>(op: Op, array: &Object<'py>, other: &Object<'py>) -> PyResult<Object<'py>> {
    small::apply(op, [array, other]).map_or_else(|| with_any(op, array, other), Ok)
}

/// `a @ b`, where either is one of our arrays.
pub fn product<'py>(a: &Object<'py>, b: &Object<'py>) -> PyResult<Object<'py>> {
    match small::matmul(a, b) {
        Some(product) => Ok(product),
        None if is_operand(a) && is_operand(b) => Computed(matmul(a, b)?).into_pyobject(a.py()),
        None => not_implemented(a.py()),
    }
}

fn matmul(a: &Bound<'_, PyAny>, b: &Bound<'_, PyAny>) -> PyResult<NdArray> {
    let (py, is_ours) = (a.py(), [a, b].map(|object| object.is_instance_of::<Array>()));
    let (a, b): (Glance, Glance) = (a.extract()?, b.extract()?);
    // A list or a NumPy array goes to the other side's device, as with the other operators.
    let product = |a: NdArray, b: NdArray| match is_ours {
        [true, false] => a.matmul(b.to(a.context())?),
        [false, true] => a.to(b.context())?.matmul(b),
        _ => a.matmul(b),
    };
    released(py, || a.read(|a| b.read(|b| product(a, b))))
}

impl Array {
    /// An in-place operator.
    #[inline(never)]
    fn update(
        array: &Bound<'_, Array>,
        operation: &Operation,
        other: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let (py, own) = (array.py(), array.get());
        let result = operation.apply([array, other])?;
        let is_deferred = !is_small(&result) && own.defers_update(py, other)?;
        own.keep(py, result, is_deferred)
    }

    /// Whether an in-place operator with `other` is only recorded. It is if the array has no memory to write
    /// to yet, or if `other` is too small to matter while it is kept alive.
    fn defers_update(&self, py: Python<'_>, other: &Bound<'_, PyAny>) -> PyResult<bool> {
        let own = self.owner_contents(py)?.stored;
        let is_slight = match other.cast::<Array>() {
            Ok(other) => {
                let all = other.get().owner_contents(py)?.stored.values;
                !all.is_pending() && all.size() <= own.values.size() / 8
            }
            Err(_) => Operand::number(other)?.is_some(),
        };
        // A part of a pending array may be computed into memory of its own.
        let has_room =
            own.values.size() * own.values.dtype().itemsize() <= runtime::memory_limit() / 16;
        Ok(!own.is_volatile && (is_slight && has_room || own.values.is_pending()))
    }

    /// Ends an in-place operator, which keeps the array's shape and dtype.
    fn keep(&self, py: Python<'_>, result: NdArray, is_deferred: bool) -> PyResult<()> {
        let dtype = self.dtype(py).0;
        if result.dtype() != dtype && dtype::kind(result.dtype()) > dtype::kind(dtype) {
            let (from, to) = (dtype::name(result.dtype()), dtype::name(dtype));
            let message = format!("the result is {from}, which an array of {to} cannot hold");
            return Err(PyTypeError::new_err(message));
        } else if self.with_shape(py, |shape| result.shape()[..] != *shape) {
            let (from, to) =
                (result.shape(), self.with_shape(py, |shape| ndweave::Shape::from(shape)));
            let message = format!("the result has shape {from}, and the array written to {to}");
            return Err(PyValueError::new_err(message));
        } else if self.is_owner() && (is_deferred || is_small(&result)) {
            let kept = released_unless(py, is_small(&result), || {
                let kept = result.cast(dtype);
                // One that is neither pending nor stored has run out of memory.
                if is_deferred && kept.is_pending() { Ok(kept) } else { kept.eval().map(|()| kept) }
            })?;
            return self.modify(py, kept.size(), |base| {
                *base = kept;
                Ok(())
            });
        }
        self.assign(py, &self.window(py), Operand::Array(result))
    }
}

#[pymethods]
impl Array {
    fn _keep(&self, py: Python<'_>, result: Values) -> PyResult<()> {
        let is_deferred = self.owner_contents(py)?.stored.values.is_pending();
        self.keep(py, result.0, is_deferred)
    }

    fn __imatmul__(slf: &Bound<'_, Array>, other: &Bound<'_, PyAny>) -> PyResult<()> {
        slf.get().keep(slf.py(), matmul(slf, other)?, false)
    }

    fn __neg__<'py>(slf: &Bound<'py, Array>) -> PyResult<Object<'py>> {
        unary(Op::Negative, slf)
    }

    fn __pos__(&self, py: Python<'_>) -> PyResult<Computed> {
        self.values(py).map(Computed)
    }

    fn __abs__<'py>(slf: &Bound<'py, Array>) -> PyResult<Object<'py>> {
        unary(Op::Abs, slf)
    }

    fn __invert__<'py>(slf: &Bound<'py, Array>) -> PyResult<Object<'py>> {
        unary(Op::BitNot, slf)
    }
}

/// `x1` where `condition` is true, and `x2` elsewhere. It is never a scalar.
#[pyfunction]
pub fn select<'py>(
    condition: &Object<'py>,
    x1: &Object<'py>,
    x2: &Object<'py>,
) -> PyResult<Object<'py>> {
    let chosen = Operation::of(Op::Select).call([condition, x1, x2])?;
    match chosen.cast::<Array>()? {
        scalar if Array::is_scalar(scalar) => {
            Ok(Bound::new(chosen.py(), Array::from(scalar.get().values(chosen.py())?))?.into_any())
        }
        _ => Ok(chosen),
    }
}

/// The sum of products over the last axis of `a` and the last but one of `b`, or the only one.
#[pyfunction]
pub fn dot<'py>(a: &Object<'py>, b: &Object<'py>) -> PyResult<Object<'py>> {
    if let Some(product) = small::matmul(a, b) {
        return Ok(product);
    }
    let (x, y): (Glance, Glance) = (a.extract()?, b.extract()?);
    Computed(released(a.py(), || x.read(|x| y.read(|y| x.dot(y))))?).into_pyobject(a.py())
}
