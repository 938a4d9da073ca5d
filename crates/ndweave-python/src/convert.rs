//! From any Python object to an array or an operand.

use ndweave::{Context, DType, NdArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    IntoPyDict, PyComplex, PyFloat, PyInt, PyRange, PyRangeMethods, PySequence, PyString, PyType,
};

use crate::array::Array;
use crate::buffer;
use crate::device::Device;
use crate::dtype::{self, Dtype, Kind};
use crate::error::of_class;
use crate::gil::{is_small, released, released_unless};
use crate::lists::{self, is_list};
use crate::nested::{self, MAX_DEPTH};
use crate::operand::Operand;

/// One of NumPy's classes, looked up once.
macro_rules! numpy {
    ($py:expr, $name:literal) => {{
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        CLASS.import($py, "numpy", $name)?
    }};
}

/// Whether `object` is one of our scalars, or of NumPy's.
pub fn is_scalar(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    match object.cast::<Array>() {
        Ok(array) => Ok(Array::is_scalar(array)),
        Err(_) => object.is_instance(numpy!(object.py(), "generic")),
    }
}

/// Whether `object` is a number, a list, or memory such as a NumPy array's.
pub fn is_plain(object: &Bound<'_, PyAny>) -> bool {
    // A masked array or a matrix, which is more than its memory, says so by this.
    let outranks = || {
        let priority = object.getattr(intern!(object.py(), "__array_priority__"));
        priority.and_then(|priority| priority.extract::<f64>()).is_ok_and(|priority| priority > 0.0)
    };
    object.is_instance_of::<PyFloat>()
        || object.is_instance_of::<PyInt>()
        || object.is_instance_of::<PyComplex>()
        || is_list(object)
        || object.is_instance_of::<PyRange>()
        || buffer::is_exported_by(object) && !outranks()
}

/// Refuses those of NumPy's objects whose buffers are not their values.
fn check_buffer(object: &Bound<'_, PyAny>) -> PyResult<()> {
    let (py, ndarray) = (object.py(), numpy!(object.py(), "ndarray"));
    if object.is_exact_instance(ndarray) {
        return Ok(());
    } else if is_scalar(object)? {
        // A date or a text exports its bytes.
        object.getattr(intern!(py, "dtype"))?.extract::<Dtype>()?;
    } else if object.is_instance(ndarray)?
        && py.import("numpy.ma")?.call_method1("is_masked", (object,))?.is_truthy()?
    {
        let message = "an array has no mask: use the masked array's `filled` or `compressed`";
        return Err(of_class(py, "ndweave._errors", "Masked", message.into()));
    }
    Ok(())
}

/// Whether `object` is lists of nothing but NumPy's plain arrays and scalars, and Python's numbers.
/// If they are to become integers, an array must hold those, as NumPy casts others by its own rules.
fn is_numpys(object: &Bound<'_, PyAny>, as_integers: bool, depth: usize) -> PyResult<bool> {
    let py = object.py();
    if object.is_exact_instance(numpy!(py, "ndarray")) {
        let kind = || object.getattr(intern!(py, "dtype"))?.getattr(intern!(py, "kind"))?.extract();
        return Ok(!as_integers || matches!(kind()?, 'b' | 'i' | 'u'));
    } else if !is_list(object) {
        return Ok(object.is_instance(numpy!(py, "generic"))? || Operand::number(object)?.is_some());
    }
    for item in object.try_iter()? {
        if depth >= MAX_DEPTH || !is_numpys(&item?, as_integers, depth + 1)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether `object` can say how NumPy is to make an array of it.
fn is_array_like(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(object.hasattr("__array__")? || object.hasattr("__array_interface__")?)
}

/// A copy of the array that NumPy makes of `object`.
fn by_numpy(object: &Bound<'_, PyAny>, dtype: Option<DType>) -> PyResult<NdArray> {
    let py = object.py();
    let array = py.import("numpy")?.call_method1("asanyarray", (object, dtype.map(Dtype)))?;
    check_buffer(&array)?;
    buffer::import(&array)?.or_else(|_| {
        let dtype = array.getattr("dtype")?;
        Err(PyTypeError::new_err(format!("ndweave has no dtype {dtype}")))
    })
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
        check_buffer(object)?;
        match buffer::import(object)? {
            Err(_) if is_array_like(object)? => by_numpy(object, None)?,
            values => values?,
        }
    } else if let Some(values) = nested::read(object, dtype)? {
        return Ok(values);
    } else if let Ok(range) = object.cast::<PyRange>()
        && let (None, Ok(start), Ok(stop), Ok(step)) =
            (dtype, range.start(), range.stop(), range.step())
    {
        released(py, || ndweave::arange(start as i64, stop as i64, step as i64, DType::I64))?
    } else if is_list(object) && is_numpys(object, dtype.is_some_and(dtype::is_integer), depth)? {
        // NumPy reads its own objects a hundred times faster than their buffers can be had. Given
        // an integer dtype, it checks that each fits, and rounds none on the way.
        by_numpy(object, dtype.filter(|&dtype| dtype::is_integer(dtype)))?
    } else if is_list(object) {
        let rows = object.try_iter()?.map(|row| read_at(&row?, dtype, depth + 1));
        let rows: Vec<_> = rows.collect::<PyResult<_>>()?;
        let context = rows.iter().map(NdArray::context).find(|&context| context != Context::cpu());
        let placed = |row: &NdArray| row.to(context.unwrap_or(Context::cpu()));
        released(py, || ndweave::stack(rows.iter().map(placed).collect::<Result<Vec<_>, _>>()?, 0))?
    } else if let Ok(method) = object.getattr(intern!(py, "__array__")) {
        // It gives one of ours if its class was written with `import ndweave as np`.
        let array = method.call0()?;
        array.cast::<Array>().map_or_else(|_| by_numpy(&array, None), |own| own.get().values(py))?
    } else if is_array_like(object)? {
        by_numpy(object, None)?
    } else if let Ok(sequence) = object.cast::<PySequence>()
        && !object.is_instance_of::<PyString>()
    {
        return read_at(sequence.to_list()?.as_any(), dtype, depth + 1);
    } else if object.is_instance_of::<PyFloat>()
        || dtype.is_some() && object.hasattr("as_integer_ratio")?
    {
        // A fraction or a decimal may have more digits than a float. Without a dtype it stays an object of NumPy's.
        let number = if dtype.is_some_and(dtype::is_integer) {
            py.get_type::<PyInt>().call1((object,))?
        } else {
            PyFloat::new(py, object.extract()?).into_any()
        };
        return read_at(&number, dtype, depth + 1);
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

/// An array of the very memory of `object`, unless it has none that an array can use.
#[pyfunction]
pub fn share(object: &Bound<'_, PyAny>) -> PyResult<Option<Array>> {
    let py = object.py();
    if !object.is_instance(numpy!(py, "ndarray"))? && object.hasattr(intern!(py, "__array__"))? {
        let options = [("copy", false), ("subok", true)].into_py_dict(py)?;
        return share(&py.import("numpy")?.call_method("array", (object,), Some(&options))?);
    } else if !buffer::is_exported_by(object) {
        return Ok(None);
    }
    check_buffer(object)?;
    buffer::share(object)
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
        let py = object.py();
        let read = match is_list(object) {
            true => Operand::foreign(object, Some(dtype), context),
            false => Operand::of(object, || context),
        };
        let values = match read {
            // NumPy also reads numbers from text, fractions, `None` and its arrays of objects.
            Err(error) if error.get_type(py).is(py.get_type::<PyTypeError>()) => {
                let values =
                    by_numpy(object, Some(if dtype == DType::BF16 { DType::F64 } else { dtype }))?;
                return released(py, || values.to(context)).map(Operand::Array);
            }
            values => values?,
        };
        // As in NumPy, a scalar must fit as a Python number must, though an integer may wrap to unsigned.
        let must_fit = |own: &NdArray| match (dtype::kind(own.dtype()), dtype::kind(dtype)) {
            (Kind::Float, Kind::Signed | Kind::Unsigned) => true,
            (Kind::Signed | Kind::Unsigned, Kind::Signed) => own.dtype() != dtype,
            _ => false,
        };
        match values.array() {
            Some(own) if must_fit(own) && is_scalar(object)? => {
                Operand::foreign(&lists::item(object.py(), own)?, None, context)
            }
            _ => Ok(values),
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
