//! From any Python object to an array or an operand.

use ndweave::{Complex, Context, DType, Element, NdArray};
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyFloat, PyInt, PyList, PyRange, PySequence, PyString, PyTuple};

use crate::array::Array;
use crate::buffer;
use crate::device::Device;
use crate::dtype::{self, Dtype, Kind};
use crate::error::does_not_fit;
use crate::gil::{is_small, released, released_unless};
use crate::operand::Operand;

/// Deeper lists than this are no array, and may hold themselves.
const MAX_DEPTH: usize = 64;

pub fn is_list(object: &Bound<'_, PyAny>) -> bool {
    object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>()
}

/// Whether `object` is a number, a list, or memory such as a NumPy array's.
pub fn is_plain(object: &Bound<'_, PyAny>) -> bool {
    // A masked array or a matrix, which is more than its memory, says so by this.
    let outranks = || {
        let priority = object.getattr(pyo3::intern!(object.py(), "__array_priority__"));
        priority.and_then(|priority| priority.extract::<f64>()).is_ok_and(|priority| priority > 0.0)
    };
    object.is_instance_of::<PyFloat>()
        || object.is_instance_of::<PyInt>()
        || object.is_instance_of::<PyComplex>()
        || is_list(object)
        || object.is_instance_of::<PyRange>()
        || buffer::is_exported_by(object) && !outranks()
}

/// The values of `object`, as `dtype` if one is given. Any but our own arrays are copied, to the CPU.
pub fn read(object: &Bound<'_, PyAny>, dtype: Option<DType>) -> PyResult<NdArray> {
    read_at(object, dtype, 0)
}

fn read_at(object: &Bound<'_, PyAny>, dtype: Option<DType>, depth: usize) -> PyResult<NdArray> {
    let py = object.py();
    let values = if let Ok(array) = object.cast::<Array>() {
        array.get().values(py)?
    } else if depth > MAX_DEPTH {
        return Err(PyValueError::new_err(format!("an array has at most {MAX_DEPTH} axes")));
    } else if buffer::is_exported_by(object) {
        buffer::import(object)?
    } else if let Some((shape, numbers)) = flatten(object)? {
        return from_numbers(py, &numbers, &shape, dtype);
    } else if is_list(object) {
        let rows = object.try_iter()?.map(|row| read_at(&row?, dtype, depth + 1));
        let rows: Vec<_> = rows.collect::<PyResult<_>>()?;
        let context = rows.iter().map(NdArray::context).find(|&context| context != Context::cpu());
        let placed = |row: &NdArray| row.to(context.unwrap_or(Context::cpu()));
        released(py, || ndweave::stack(rows.iter().map(placed).collect::<Result<Vec<_>, _>>()?, 0))?
    } else if object.hasattr("__array__")? {
        read_at(&object.call_method0("__array__")?, None, depth + 1)?
    } else if let Ok(sequence) = object.cast::<PySequence>()
        && !object.is_instance_of::<PyString>()
    {
        return read_at(sequence.to_list()?.as_any(), dtype, depth + 1);
    } else if object.is_instance_of::<PyFloat>() || object.hasattr("as_integer_ratio")? {
        ndweave::scalar(object.extract::<f64>()?)
    } else {
        return Err(PyTypeError::new_err(format!(
            "an array cannot be made of {}",
            object.get_type()
        )));
    };
    match dtype.filter(|&dtype| dtype != values.dtype()) {
        Some(dtype) => released_unless(py, is_small(&values), || Ok(values.cast(dtype))),
        None => Ok(values),
    }
}

/// The shape and the elements of `object`, if it is a Python number, or even lists that hold only such.
fn flatten(object: &Bound<'_, PyAny>) -> PyResult<Option<(Vec<usize>, Vec<Operand>)>> {
    fn gather(
        object: &Bound<'_, PyAny>,
        shape: &[usize],
        out: &mut Vec<Operand>,
    ) -> PyResult<bool> {
        let Some((&len, inner)) = shape.split_first() else {
            return Ok(Operand::number(object)?.map(|number| out.push(number)).is_some());
        };
        if !is_list(object) || object.len()? != len {
            return Ok(false);
        }
        for item in object.try_iter()? {
            if !gather(&item?, inner, out)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    let (mut shape, mut first) = (Vec::new(), object.clone());
    while is_list(&first) && shape.last() != Some(&0) && shape.len() <= MAX_DEPTH {
        shape.push(first.len()?);
        first = first.get_item(0).unwrap_or(first);
    }
    let mut numbers = reserved(shape.iter().copied().fold(1, usize::saturating_mul))?;
    Ok(gather(object, &shape, &mut numbers)?.then_some((shape, numbers)))
}

fn reserved<T>(len: usize) -> PyResult<Vec<T>> {
    let mut values = Vec::new();
    let no_room = |_| PyMemoryError::new_err(format!("there is no room for {len} numbers"));
    values.try_reserve_exact(len).map_err(no_room)?;
    Ok(values)
}

fn from_numbers(
    py: Python<'_>,
    numbers: &[Operand],
    shape: &[usize],
    wanted: Option<DType>,
) -> PyResult<NdArray> {
    let own_dtype = |number: &Operand| match number {
        Operand::Bool(_) => DType::Bool,
        Operand::Int(_) => DType::I64,
        Operand::Large(_) => DType::U64,
        Operand::Complex(_) => DType::C128,
        _ => DType::F64,
    };
    let natural = || numbers.iter().map(own_dtype).reduce(ndweave::result_type);
    let dtype = wanted.or_else(natural).unwrap_or(DType::F64);
    let (name, kind, bits) = (dtype::name(dtype), dtype::kind(dtype), 8 * dtype.itemsize());
    let has = |test: fn(&Operand) -> bool| numbers.iter().any(test);
    if !matches!(kind, Kind::Bool | Kind::Complex) && has(|n| matches!(n, Operand::Complex(_))) {
        return Err(PyTypeError::new_err(format!("a complex number does not fit {name}")));
    } else if wanted.is_none()
        && has(|n| matches!(n, Operand::Huge(_)))
        && !has(|n| matches!(n, Operand::Float(_) | Operand::Complex(_)))
    {
        return Err(does_not_fit(
            py,
            "an integer beyond 64 bits needs a floating-point dtype".into(),
        ));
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
    released_unless(py, true, || NdArray::from_vec(values, shape))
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

/// A new array with the values of `object`. It shares their memory, if it can, until either is written.
#[pyfunction]
pub fn convert(
    object: &Bound<'_, PyAny>,
    dtype: Option<Dtype>,
    device: Option<Device>,
) -> PyResult<Array> {
    let values = read(object, dtype.map(|dtype| dtype.0))?;
    let context = device.map_or(values.context(), |device| device.0);
    let is_quick = context == values.context();
    released_unless(object.py(), is_quick, || values.to(context)).map(Array::from)
}

impl Operand {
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
        if is_list(object) {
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
        let values = read(object, dtype)?;
        let is_quick = values.context() == context;
        released_unless(object.py(), is_quick, || values.to(context)).map(Operand::Array)
    }
}

impl<'py> FromPyObject<'_, 'py> for Operand {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Operand> {
        Operand::of(&object, Context::cpu)
    }
}
