//! What stands on either side of an operation: an array, or a Python number, which is weak.

use ndweave::{Complex, Context, DType, NdArray};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt};

use crate::array::Array;
use crate::gil::{is_small, released_unless};
use crate::lists;

pub enum Operand {
    Array(NdArray),
    Bool(bool),
    Int(i64),
    /// An integer above the range of `i64`.
    Large(u64),
    /// An integer that no integer dtype holds.
    Huge(f64),
    Float(f64),
    Complex(Complex<f64>),
}

impl Operand {
    /// `object`, if it is a Python number. NumPy's scalars are not, as they have dtypes.
    #[inline]
    pub fn number(object: &Bound<'_, PyAny>) -> PyResult<Option<Operand>> {
        Ok(Some(if let Ok(x) = object.cast_exact::<PyFloat>() {
            Operand::Float(x.value())
        } else if let Ok(x) = object.cast_exact::<PyBool>() {
            Operand::Bool(x.is_true())
        } else if object.is_instance_of::<PyInt>() {
            (object.extract().map(Operand::Int))
                .or_else(|_: PyErr| object.extract().map(Operand::Large))
                .or_else(|_: PyErr| object.extract().map(Operand::Huge))?
        } else if let Ok(z) = object.cast_exact::<PyComplex>() {
            Operand::Complex(Complex::new(z.real(), z.imag()))
        } else {
            return Ok(None);
        }))
    }

    /// `object`, put on `context` unless it is one of our arrays.
    #[inline]
    pub fn of(object: &Bound<'_, PyAny>, context: impl FnOnce() -> Context) -> PyResult<Operand> {
        match object.cast::<Array>() {
            Ok(array) => array.get().values(object.py()).map(Operand::Array),
            Err(_) => Operand::foreign(object, None, context()),
        }
    }

    /// As [`of`](Operand::of), for values that are to be written to an array of `dtype`.
    pub fn stored_as(
        object: &Bound<'_, PyAny>,
        dtype: DType,
        context: Context,
    ) -> PyResult<Operand> {
        let is_list = lists::is_list(object);
        if is_list {
            Operand::foreign(object, Some(dtype), context)
        } else {
            Operand::of(object, || context)
        }
    }

    fn foreign(
        object: &Bound<'_, PyAny>,
        dtype: Option<DType>,
        context: Context,
    ) -> PyResult<Operand> {
        if let Some(number) = Operand::number(object)? {
            return Ok(number);
        }
        let values = lists::read(object, dtype)?;
        let is_quick = values.context() == context;
        released_unless(object.py(), is_quick, || values.to(context)).map(Operand::Array)
    }

    #[inline]
    pub fn get(&self) -> &dyn ndweave::Operand {
        match self {
            Operand::Array(array) => array,
            Operand::Bool(x) => x,
            Operand::Int(n) => n,
            Operand::Large(n) => n,
            Operand::Huge(x) | Operand::Float(x) => x,
            Operand::Complex(z) => z,
        }
    }

    #[inline]
    pub fn array(&self) -> Option<&NdArray> {
        if let Operand::Array(array) = self { Some(array) } else { None }
    }

    pub fn ndim(&self) -> usize {
        self.array().map_or(0, NdArray::ndim)
    }

    #[inline]
    pub fn is_small(&self) -> bool {
        self.array().is_none_or(is_small)
    }
}

impl<'py> FromPyObject<'_, 'py> for Operand {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Operand> {
        Operand::of(&object, Context::cpu)
    }
}
