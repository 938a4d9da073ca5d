//! Arithmetic on real numbers and scalars, in registers.
//!
//! It gives the bits that arrays do. Whatever is not one or two instructions gives `None`, and takes their loops.

use ndweave::__private::{Op, Scalar};
use ndweave::DType::{self, *};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};

use crate::classes;

// An element's bytes are the low end of its first word.
const IS_SUPPORTED: bool = cfg!(target_endian = "little");

#[derive(Clone, Copy)]
pub struct Word {
    /// Those of an `f64`, or an integer, extended by its sign.
    bits: u64,
    dtype: DType,
    /// Whether it is a Python number, which takes the dtype of a scalar beside it.
    is_weak: bool,
}

/// The value of an exact Python `int` that fits.
#[inline(always)]
pub fn integer(object: &Bound<'_, PyAny>) -> Option<i64> {
    if !object.is_exact_instance_of::<PyInt>() {
        return None;
    }
    let mut overflow = 0;
    // SAFETY: the object is alive, and for an `int` the call can only overflow.
    let n = unsafe { ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(n)
}

/// The value of an `int` that is beyond an `i64`, if a `u64` holds it.
#[cold]
fn large(object: &Bound<'_, PyAny>) -> Option<u64> {
    // SAFETY: the object is alive, and this thread has the GIL.
    unsafe {
        let n = ffi::PyLong_AsUnsignedLongLong(object.as_ptr());
        let has_failed = !ffi::PyErr_Occurred().is_null();
        ffi::PyErr_Clear();
        (!has_failed).then_some(n)
    }
}

/// The low bits of `bits` that an integer `dtype` has, extended by their sign.
#[inline(always)]
fn wrapped(bits: u64, dtype: DType) -> u64 {
    match dtype {
        I32 => bits as i32 as u64,
        U32 => bits as u32 as u64,
        I16 => bits as i16 as u64,
        U16 => bits as u16 as u64,
        I8 => bits as i8 as u64,
        U8 => bits as u8 as u64,
        _ => bits,
    }
}

impl Word {
    #[inline(always)]
    pub fn of(object: &Bound<'_, PyAny>) -> Option<Word> {
        if let Ok(x) = object.cast_exact::<PyFloat>() {
            return Some(Word { bits: x.value().to_bits(), dtype: F64, is_weak: true });
        } else if object.is_exact_instance_of::<PyInt>() {
            return match integer(object) {
                Some(n) => Some(Word { bits: n as u64, dtype: I64, is_weak: true }),
                None => large(object).map(|bits| Word { bits, dtype: U64, is_weak: true }),
            };
        }
        Word::of_element(object)
    }

    #[inline(always)]
    pub fn of_element(object: &Bound<'_, PyAny>) -> Option<Word> {
        let element = classes::element(object)?.get();
        let (word, dtype) = (element.words()[0], element.dtype());
        let bits = match dtype {
            F64 | I64 => word,
            F32 if IS_SUPPORTED => f64::from(f32::from_bits(word as u32)).to_bits(),
            I8 | I16 | I32 | U8 | U16 | U32 | U64 if IS_SUPPORTED => wrapped(word, dtype),
            _ => return None,
        };
        Some(Word { bits, dtype, is_weak: false })
    }

    pub fn dtype(self) -> DType {
        self.dtype
    }

    /// Its value, if it is an integer that an `i64` holds.
    #[inline(always)]
    pub fn index(self) -> Option<i64> {
        (!self.is_float() && (self.dtype != U64 || self.bits as i64 >= 0))
            .then_some(self.bits as i64)
    }

    #[inline(always)]
    fn is_float(self) -> bool {
        matches!(self.dtype, F64 | F32)
    }

    /// Its bits once it is converted to `dtype`, unless it doesn't fit or that is not simple.
    #[inline(always)]
    fn to(self, dtype: DType) -> Option<u64> {
        if self.dtype == dtype {
            return Some(self.bits);
        }
        let exact = || {
            if self.is_float() {
                Some(f64::from_bits(self.bits))
            } else {
                self.index().filter(|n| n.unsigned_abs() < 1 << 53).map(|n| n as f64)
            }
        };
        match dtype {
            F64 => exact().map(f64::to_bits),
            F32 => exact().map(|x| f64::from(x as f32).to_bits()),
            I8 | I16 | I32 | I64 | U8 | U16 | U32 => {
                self.index().map(|n| n as u64).filter(|&bits| wrapped(bits, dtype) == bits)
            }
            U64 => self.index().filter(|&n| n >= 0).map(|n| n as u64),
            _ => None,
        }
    }

    /// The element of `dtype` that a write of it stores.
    #[inline(always)]
    pub fn stored_as(self, dtype: DType) -> Option<Scalar> {
        self.to(dtype).filter(|_| IS_SUPPORTED).map(|bits| element(bits, dtype))
    }

    #[inline(always)]
    pub fn binary(self, op: Op, other: Word) -> Option<Scalar> {
        match (self.dtype, other.dtype) {
            (F64, F64) => {
                return floats(op, f64::from_bits(self.bits), f64::from_bits(other.bits), F64);
            }
            (I64, I64) if op != Op::Divide => return integers(op, self.bits, other.bits, I64),
            (F64 | F32, I64) if op == Op::Pow && other.is_weak && other.bits == 2 => {
                return floats(
                    Op::Multiply,
                    f64::from_bits(self.bits),
                    f64::from_bits(self.bits),
                    self.dtype,
                );
            }
            _ => {}
        }
        let dtype = match (self.is_weak, other.is_weak) {
            _ if self.dtype == other.dtype => self.dtype,
            (false, true) if self.is_float() || !other.is_float() => self.dtype,
            (true, false) if other.is_float() || !self.is_float() => other.dtype,
            (false, false) => ndweave::result_type(self.dtype, other.dtype),
            (true, true) if !self.is_float() && !other.is_float() => return None,
            _ => F64,
        };
        let (a, b) = (self.to(dtype)?, other.to(dtype)?);
        match dtype {
            F64 | F32 if self.is_float() || other.is_float() => {
                floats(op, f64::from_bits(a), f64::from_bits(b), dtype)
            }
            F64 => None,
            _ if op == Op::Divide => {
                floats(op, f64::from_bits(self.to(F64)?), f64::from_bits(other.to(F64)?), F64)
            }
            _ => integers(op, a, b, dtype),
        }
    }

    #[inline(always)]
    pub fn unary(self, op: Op) -> Option<Scalar> {
        let x = f64::from_bits(self.bits);
        let bits = match (op, self.dtype) {
            (Op::Negative, F64 | F32) => (-x).to_bits(),
            (Op::Abs, F64 | F32) => x.abs().to_bits(),
            (Op::Sqrt, F64 | F32) => x.sqrt().to_bits(),
            (_, F64 | F32) => return None,
            (Op::Negative, _) => self.bits.wrapping_neg(),
            (Op::Abs, _) => self.index()?.unsigned_abs(),
            (Op::BitNot, _) => !self.bits,
            _ => return None,
        };
        Some(element(bits, self.dtype))
    }
}

#[inline(always)]
fn element(bits: u64, dtype: DType) -> Scalar {
    let word = match dtype {
        F32 => (f64::from_bits(bits) as f32).to_bits().into(),
        _ => bits & u64::MAX >> (64 - 8 * dtype.itemsize()),
    };
    Scalar::from_words([word, 0], dtype)
}

#[inline(always)]
fn compared<T: PartialOrd>(op: Op, a: T, b: T) -> Option<Scalar> {
    let truth = match op {
        Op::Equal => a == b,
        Op::NotEqual => a != b,
        Op::Less => a < b,
        Op::LessEqual => a <= b,
        Op::Greater => a > b,
        Op::GreaterEqual => a >= b,
        _ => return None,
    };
    Some(Scalar::new(ndweave::__private::Number::Bool(truth), Bool))
}

/// Rounding these to `f64` and then to `f32` is the same as rounding once.
#[inline(always)]
fn floats(op: Op, a: f64, b: f64, dtype: DType) -> Option<Scalar> {
    let result = match op {
        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply => a * b,
        Op::Divide => a / b,
        _ => return compared(op, a, b),
    };
    Some(element(result.to_bits(), dtype))
}

#[inline(always)]
fn integers(op: Op, a: u64, b: u64, dtype: DType) -> Option<Scalar> {
    let (m, n, width) = (a as i64, b as i64, 8 * dtype.itemsize() as u64);
    let bits = match op {
        Op::Add => a.wrapping_add(b),
        Op::Subtract => a.wrapping_sub(b),
        Op::Multiply => a.wrapping_mul(b),
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::ShiftLeft if b < width => a << b,
        Op::ShiftRight if b < width => {
            if dtype == U64 {
                a >> b
            } else {
                (m >> b) as u64
            }
        }
        Op::FloorDivide if n > 0 => {
            if dtype == U64 {
                a / b
            } else {
                m.div_euclid(n) as u64
            }
        }
        Op::Remainder if n > 0 => {
            if dtype == U64 {
                a % b
            } else {
                m.rem_euclid(n) as u64
            }
        }
        _ if dtype == U64 => return compared(op, a, b),
        _ => return compared(op, m, n),
    };
    Some(element(bits, dtype))
}
