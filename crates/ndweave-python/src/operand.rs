//! What stands on either side of an operation: an array, or a Python number, which is weak.

use ndweave::__private::Number;
use ndweave::{Complex, NdArray};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt};

use crate::gil::is_small;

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

impl From<Number> for Operand {
    #[inline]
    fn from(number: Number) -> Operand {
        match number {
            Number::Bool(truth) => Operand::Bool(truth),
            Number::Int(n) => i64::try_from(n).map_or(Operand::Large(n as u64), Operand::Int),
            Number::Float(x) => Operand::Float(x),
            Number::Complex(z) => Operand::Complex(z),
        }
    }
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
