//! Element-wise operations, by name and as Python's operators.

// PyO3's own code for an operator trips this lint when the name comes from a macro.
#![allow(unsafe_op_in_unsafe_fn)]

use std::sync::LazyLock;

use ndweave::{Context, DType, NdArray, ops, runtime};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::PyBytes;

use crate::argument::Values;
use crate::array::Array;
use crate::cell::Glance;
use crate::convert;
use crate::dtype::{self, Kind};
use crate::error::{does_not_fit, fitting};
use crate::gil::{is_small, released, released_unless};
use crate::nested::is_list;
use crate::operand::Operand;
use crate::scalar::Computed;

/// The operation of this name, looked up once.
macro_rules! operation {
    ($name:literal) => {{
        static OPERATION: LazyLock<Operation> =
            LazyLock::new(|| Operation(ops::get($name).expect("it is in the op table")));
        &*OPERATION
    }};
}

/// One of `ndweave::ops`.
#[pyclass(frozen, module = "ndweave._native")]
pub struct Operation(ops::Operation);

impl Operation {
    #[inline]
    fn apply<const N: usize>(
        &self,
        py: Python<'_>,
        objects: [&Bound<'_, PyAny>; N],
    ) -> PyResult<NdArray> {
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

    fn unary(&self, x: &Bound<'_, PyAny>) -> PyResult<Computed> {
        self.apply(x.py(), [x]).map(Computed)
    }

    fn binary(&self, a: &Bound<'_, PyAny>, b: &Bound<'_, PyAny>) -> PyResult<Computed> {
        self.apply(a.py(), [a, b]).map(Computed)
    }

    fn ternary(
        &self,
        a: &Bound<'_, PyAny>,
        b: &Bound<'_, PyAny>,
        c: &Bound<'_, PyAny>,
    ) -> PyResult<Computed> {
        self.apply(a.py(), [a, b, c]).map(Computed)
    }
}

/// The other side of an operator. Anything else, such as a Dask array, gets its own turn.
struct Other<'a, 'py>(Borrowed<'a, 'py, PyAny>);

impl<'a, 'py> FromPyObject<'a, 'py> for Other<'a, 'py> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<Array>() || convert::is_plain(&object) {
            return Ok(Other(object));
        }
        Err(PyTypeError::new_err("it is not an operand"))
    }
}

/// `array * other` in the order of `factors`, unless an integer scalar is to repeat a sequence.
fn multiply<'py>(
    array: &Bound<'py, Array>,
    other: &Bound<'py, PyAny>,
    factors: [&Bound<'py, PyAny>; 2],
) -> PyResult<Bound<'py, PyAny>> {
    let py = array.py();
    if Array::is_scalar(array)
        && (is_list(other) || other.is_instance_of::<PyBytes>())
        && dtype::is_integer(array.get().dtype(py).0)
    {
        return Ok(py.NotImplemented().into_bound(py));
    }
    Computed(operation!("multiply").apply(py, factors)?).into_pyobject(py)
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
    fn update(
        array: &Bound<'_, Array>,
        operation: &Operation,
        other: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let (py, own) = (array.py(), array.get());
        let result = operation.apply(py, [array, other])?;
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

macro_rules! operators {
    ($($name:literal: $plain:ident $reflected:ident $in_place:ident;)*) => {
        #[pymethods]
        impl Array {$(
            fn $plain(slf: &Bound<'_, Array>, other: Other<'_, '_>) -> PyResult<Computed> {
                operation!($name).binary(slf, &other.0)
            }

            fn $reflected(slf: &Bound<'_, Array>, other: Other<'_, '_>) -> PyResult<Computed> {
                operation!($name).binary(&other.0, slf)
            }

            // If the other side got its own turn, the array would not be written.
            fn $in_place(slf: &Bound<'_, Array>, other: &Bound<'_, PyAny>) -> PyResult<()> {
                Array::update(slf, operation!($name), other)
            }
        )*}
    };
}

operators! {
    "add": __add__ __radd__ __iadd__;
    "subtract": __sub__ __rsub__ __isub__;
    "divide": __truediv__ __rtruediv__ __itruediv__;
    "floor_divide": __floordiv__ __rfloordiv__ __ifloordiv__;
    "remainder": __mod__ __rmod__ __imod__;
    "bitwise_and": __and__ __rand__ __iand__;
    "bitwise_or": __or__ __ror__ __ior__;
    "bitwise_xor": __xor__ __rxor__ __ixor__;
    "bitwise_left_shift": __lshift__ __rlshift__ __ilshift__;
    "bitwise_right_shift": __rshift__ __rrshift__ __irshift__;
}

/// The third argument of `pow`, which arrays don't take.
type Modulus<'py> = Option<Bound<'py, pyo3::types::PyNone>>;

#[pymethods]
impl Array {
    fn _keep(&self, py: Python<'_>, result: Values) -> PyResult<()> {
        let is_deferred = self.owner_contents(py)?.stored.values.is_pending();
        self.keep(py, result.0, is_deferred)
    }

    fn __mul__<'py>(slf: &Bound<'py, Array>, other: Other<'_, 'py>) -> PyResult<Bound<'py, PyAny>> {
        multiply(slf, &other.0, [slf, &other.0])
    }

    fn __rmul__<'py>(
        slf: &Bound<'py, Array>,
        other: Other<'_, 'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        multiply(slf, &other.0, [&other.0, slf])
    }

    fn __imul__(slf: &Bound<'_, Array>, other: &Bound<'_, PyAny>) -> PyResult<()> {
        Array::update(slf, operation!("multiply"), other)
    }

    fn __pow__(
        slf: &Bound<'_, Array>,
        other: Other<'_, '_>,
        _modulus: Modulus<'_>,
    ) -> PyResult<Computed> {
        operation!("pow").binary(slf, &other.0)
    }

    fn __rpow__(
        slf: &Bound<'_, Array>,
        other: Other<'_, '_>,
        _modulus: Modulus<'_>,
    ) -> PyResult<Computed> {
        operation!("pow").binary(&other.0, slf)
    }

    fn __ipow__(
        slf: &Bound<'_, Array>,
        other: &Bound<'_, PyAny>,
        _modulus: Modulus<'_>,
    ) -> PyResult<()> {
        Array::update(slf, operation!("pow"), other)
    }

    fn __matmul__(slf: &Bound<'_, Array>, other: Other<'_, '_>) -> PyResult<Computed> {
        matmul(slf, &other.0).map(Computed)
    }

    fn __rmatmul__(slf: &Bound<'_, Array>, other: Other<'_, '_>) -> PyResult<Computed> {
        matmul(&other.0, slf).map(Computed)
    }

    fn __imatmul__(slf: &Bound<'_, Array>, other: &Bound<'_, PyAny>) -> PyResult<()> {
        slf.get().keep(slf.py(), matmul(slf, other)?, false)
    }

    fn __richcmp__<'py>(
        slf: &Bound<'py, Array>,
        other: &Bound<'py, PyAny>,
        comparison: CompareOp,
    ) -> PyResult<Bound<'py, PyAny>> {
        let operation = match comparison {
            CompareOp::Eq => operation!("equal"),
            CompareOp::Ne => operation!("not_equal"),
            CompareOp::Lt => operation!("less"),
            CompareOp::Le => operation!("less_equal"),
            CompareOp::Gt => operation!("greater"),
            CompareOp::Ge => operation!("greater_equal"),
        };
        if other.extract::<Other>().is_err() {
            return slf.call_method1(intern!(slf.py(), "_compare"), (other, operation.0.name()));
        }
        operation.binary(slf, other)?.into_pyobject(slf.py())
    }

    fn __neg__(slf: &Bound<'_, Array>) -> PyResult<Computed> {
        operation!("negative").unary(slf)
    }

    fn __pos__(slf: &Bound<'_, Array>) -> PyResult<Computed> {
        operation!("identity").unary(slf)
    }

    fn __abs__(slf: &Bound<'_, Array>) -> PyResult<Computed> {
        operation!("abs").unary(slf)
    }

    fn __invert__(slf: &Bound<'_, Array>) -> PyResult<Computed> {
        operation!("bitwise_invert").unary(slf)
    }
}
