//! From Python's numbers, and nested lists of them, to an array.

use ndweave::{Complex, Context, DType, Element, NdArray};
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyList;
use smallvec::SmallVec;

use crate::array::Array;
use crate::dtype::{self, Kind};
use crate::error::does_not_fit;
use crate::gil::{SMALL, released_unless};
use crate::lists;
use crate::lists::is_list;
use crate::operand::Operand;
use crate::small;
use crate::word::Word;

/// Deeper lists than this are no array, and may hold themselves.
pub const MAX_DEPTH: usize = 64;

/// The array of `object`, if it is a number, or even lists that hold only numbers and our scalars.
pub fn read(object: &Bound<'_, PyAny>, dtype: Option<DType>) -> PyResult<Option<NdArray>> {
    let (mut shape, mut first) = (SmallVec::<[usize; 4]>::new(), object.clone());
    while is_list(&first) && shape.last() != Some(&0) && shape.len() <= MAX_DEPTH {
        shape.push(first.len()?);
        first = if shape.last() == Some(&0) { first } else { first.get_item(0)? };
    }
    let numbers = reserved(shape.iter().copied().fold(1, usize::saturating_mul))?;
    let mut found = Found { numbers, dtype: None };
    if !found.gather(object, &shape)? {
        return Ok(None);
    }
    from_numbers(object.py(), &found, &shape, dtype).map(Some)
}

/// The array of a short list of `float`s and `float64`s, or of small arrays like each other.
pub fn vector(object: &Bound<'_, PyAny>, dtype: Option<DType>) -> Option<NdArray> {
    const SHORT: usize = 16;
    let list =
        object.cast_exact::<PyList>().ok().filter(|list| (1..=SHORT).contains(&list.len()))?;
    let (mut values, mut has_float) = (SmallVec::<[f64; SHORT]>::new(), dtype.is_some());
    for item in list {
        if item.is_exact_instance_of::<Array>() {
            return small::join(object, 0, true)
                .filter(|joined| dtype.is_none_or(|dtype| dtype == joined.dtype()));
        }
        let word = Word::of(&item).filter(|_| dtype.is_none_or(|dtype| dtype == DType::F64))?;
        has_float |= word.dtype() == DType::F64;
        values.push(f64::from_bits(word.stored_as(DType::F64)?.words()[0]));
    }
    has_float.then(|| NdArray::from_slice(&values, values.len()).ok())?
}

/// The number that `object` is, and the dtype that it would have alone.
#[inline]
fn number(object: &Bound<'_, PyAny>) -> PyResult<Option<(Operand, DType)>> {
    if let Some(number) = Operand::number(object)? {
        let dtype = match number {
            Operand::Bool(_) => DType::Bool,
            Operand::Int(_) => DType::I64,
            Operand::Large(_) => DType::U64,
            Operand::Complex(_) => DType::C128,
            _ => DType::F64,
        };
        return Ok(Some((number, dtype)));
    }
    if let Some(element) = object.cast::<Array>().ok().and_then(|array| array.get().element()) {
        return Ok(Some((element.get().number().into(), element.get().dtype())));
    }
    match object.cast::<Array>() {
        Ok(array)
            if Array::is_scalar(array) && array.get().context(array.py()) == Context::cpu() =>
        {
            let values = array.get().values(array.py())?;
            if values.is_traced() {
                return Ok(None);
            }
            let number = Operand::number(&lists::item(array.py(), &values)?)?;
            Ok(number.map(|number| (number, values.dtype())))
        }
        _ => Ok(None),
    }
}

/// Numbers in row-major order, and the dtype in which they meet.
struct Found {
    numbers: Vec<Operand>,
    dtype: Option<DType>,
}

impl Found {
    /// Adds those in `object`. Says whether it has `shape`, and holds nothing else.
    fn gather(&mut self, object: &Bound<'_, PyAny>, shape: &[usize]) -> PyResult<bool> {
        let Some((&len, inner)) = shape.split_first() else {
            let Some((number, own)) = number(object)? else { return Ok(false) };
            self.numbers.push(number);
            if self.dtype != Some(own) {
                self.dtype = Some(ndweave::result_type(self.dtype.unwrap_or(own), own));
            }
            return Ok(true);
        };
        if !is_list(object) || object.len()? != len {
            return Ok(false);
        }
        for k in 0..len {
            let item = object
                .cast_exact::<PyList>()
                .map_or_else(|_| object.get_item(k), |list| list.get_item(k));
            if !self.gather(&item?, inner)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn reserved<T>(len: usize) -> PyResult<Vec<T>> {
    let mut values = Vec::new();
    let no_room = |_| PyMemoryError::new_err(format!("there is no room for {len} numbers"));
    values.try_reserve_exact(len).map_err(no_room)?;
    Ok(values)
}

fn from_numbers(
    py: Python<'_>,
    Found { numbers, dtype }: &Found,
    shape: &[usize],
    wanted: Option<DType>,
) -> PyResult<NdArray> {
    let dtype = wanted.or(*dtype).unwrap_or(DType::F64);
    let (name, kind, bits) = (dtype::name(dtype), dtype::kind(dtype), 8 * dtype.itemsize());
    let has = |test: fn(&Operand) -> bool| numbers.iter().any(test);
    if !matches!(kind, Kind::Bool | Kind::Complex) && has(|n| matches!(n, Operand::Complex(_))) {
        return Err(PyTypeError::new_err(format!("a complex number does not fit {name}")));
    } else if wanted.is_none()
        && has(|n| matches!(n, Operand::Huge(_)))
        && !has(|n| matches!(n, Operand::Float(_) | Operand::Complex(_)))
    {
        return Err(PyTypeError::new_err("an integer beyond 64 bits needs a floating-point dtype"));
    }

    let whole = |number: &Operand, range: std::ops::Range<i128>| {
        let fitting = integer(number).filter(|n| range.contains(n));
        fitting.ok_or_else(|| {
            does_not_fit(py, format!("the number {} does not fit {name}", complex(number).re))
        })
    };
    let values = match kind {
        Kind::Signed => {
            build(py, numbers, shape, |n| Ok(whole(n, -1 << (bits - 1)..1 << (bits - 1))? as i64))
        }
        Kind::Unsigned => build(py, numbers, shape, |n| Ok(whole(n, 0..1 << bits)? as u64)),
        Kind::Float => build(py, numbers, shape, |n| Ok(complex(n).re)),
        Kind::Complex => build(py, numbers, shape, |n| Ok(complex(n))),
        Kind::Bool => build(py, numbers, shape, |n| Ok(complex(n) != Complex::ZERO)),
    };
    Ok(values?.cast(dtype))
}

fn build<T: Element>(
    py: Python<'_>,
    numbers: &[Operand],
    shape: &[usize],
    convert: impl Fn(&Operand) -> PyResult<T>,
) -> PyResult<NdArray> {
    let mut values = reserved(numbers.len())?;
    for number in numbers {
        values.push(convert(number)?);
    }
    released_unless(py, true, || {
        if values.len() <= SMALL {
            NdArray::from_slice(&values, shape)
        } else {
            NdArray::from_vec(values, shape)
        }
    })
}

/// The whole part of a finite real number.
fn integer(number: &Operand) -> Option<i128> {
    match *number {
        Operand::Int(n) => Some(n.into()),
        Operand::Large(n) => Some(n.into()),
        Operand::Huge(_) => None,
        _ => Some(complex(number).re).filter(|x| x.is_finite()).map(|x| x as i128),
    }
}

fn complex(number: &Operand) -> Complex<f64> {
    match *number {
        Operand::Bool(x) => f64::from(x).into(),
        Operand::Int(n) => (n as f64).into(),
        Operand::Large(n) => (n as f64).into(),
        Operand::Huge(x) | Operand::Float(x) => x.into(),
        Operand::Complex(z) => z,
        Operand::Array(_) => unreachable!("only numbers are gathered"),
    }
}
