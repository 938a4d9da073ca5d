//! Dtypes, which are NumPy's own objects, but for `bfloat16`.

use ndweave::DType::{self, *};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyType};

pub const COUNT: usize = 15;

/// Each dtype, its name in Python, and its kind as NumPy spells it.
const TABLE: [(DType, &str, Kind); COUNT] = [
    (F64, "float64", Kind::Float),
    (F32, "float32", Kind::Float),
    (I64, "int64", Kind::Signed),
    (Bool, "bool", Kind::Bool),
    (I8, "int8", Kind::Signed),
    (I16, "int16", Kind::Signed),
    (I32, "int32", Kind::Signed),
    (U8, "uint8", Kind::Unsigned),
    (U16, "uint16", Kind::Unsigned),
    (U32, "uint32", Kind::Unsigned),
    (U64, "uint64", Kind::Unsigned),
    (F16, "float16", Kind::Float),
    (BF16, "bfloat16", Kind::Float),
    (C64, "complex64", Kind::Complex),
    (C128, "complex128", Kind::Complex),
];

/// In the order of NumPy's `same_kind` casts.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
    Complex,
}

/// The place of `dtype` among the [`COUNT`].
pub fn row(dtype: DType) -> usize {
    TABLE.iter().position(|row| row.0 == dtype).expect("the table has every dtype")
}

pub fn name(dtype: DType) -> &'static str {
    TABLE[row(dtype)].1
}

pub fn kind(dtype: DType) -> Kind {
    TABLE[row(dtype)].2
}

pub fn is_integer(dtype: DType) -> bool {
    matches!(kind(dtype), Kind::Signed | Kind::Unsigned)
}

/// The standard dtype of this kind and size in bytes.
pub fn find(kind: Kind, size: usize) -> Option<DType> {
    TABLE.iter().find(|row| row.2 == kind && row.0.itemsize() == size).map(|row| row.0)
}

/// Evaluates `$body` with `$T` as the Rust type of a dtype's elements.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_element!(@match $dtype, $T, $body,
            Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
            F16 ndweave::f16, BF16 ndweave::bf16, F32 f32, F64 f64,
            C64 ndweave::Complex<f32>, C128 ndweave::Complex<f64>)
    };
    (@match $dtype:expr, $T:ident, $body:expr, $($variant:ident $Element:ty),*) => {
        match $dtype {
            $(ndweave::DType::$variant => {
                type $T = $Element;
                $body
            })*
            other => unreachable!("{other} is not in the table of dtypes"),
        }
    };
}

pub(crate) use with_element;

/// The type of `ndweave.bfloat16`, which NumPy lacks.
#[pyclass(frozen, module = "ndweave")]
pub struct BFloat16;

#[pymethods]
impl BFloat16 {
    #[classattr]
    #[pyo3(name = "name")]
    const NAME: &'static str = "bfloat16";
    #[classattr]
    #[pyo3(name = "kind")]
    const KIND: &'static str = "f";
    #[classattr]
    #[pyo3(name = "itemsize")]
    const ITEMSIZE: usize = 2;

    fn __repr__(&self) -> &'static str {
        Self::NAME
    }

    /// It is pickled by name, so there is only ever one.
    fn __reduce__(&self) -> &'static str {
        Self::NAME
    }
}

/// The Python object of each row of the table.
fn objects(py: Python<'_>) -> PyResult<&Vec<Py<PyAny>>> {
    static OBJECTS: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let object = |&(dtype, name, _): &(DType, &str, Kind)| match dtype {
        BF16 => Ok(Py::new(py, BFloat16)?.into_any()),
        _ => Ok(py.import("numpy")?.call_method1("dtype", (name,))?.unbind()),
    };
    OBJECTS.get_or_try_init(py, || TABLE.iter().map(object).collect())
}

/// The class of the scalars of each row of the table.
static CLASSES: [PyOnceLock<Py<PyType>>; COUNT] = [const { PyOnceLock::new() }; COUNT];

pub fn set_class(dtype: DType, class: Bound<'_, PyType>) {
    CLASSES[row(dtype)].get_or_init(class.py(), || class.unbind());
}

pub fn class(py: Python<'_>, dtype: DType) -> &Bound<'_, PyType> {
    CLASSES[row(dtype)].get(py).expect("the package registers them as it is imported").bind(py)
}

/// A dtype as an argument or a result. It can be given as anything that `numpy.dtype` takes.
#[derive(Clone, Copy)]
pub struct Dtype(pub DType);

impl<'py> FromPyObject<'_, 'py> for Dtype {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Dtype> {
        let py = object.py();
        if let Some(row) = objects(py)?.iter().position(|known| object.is(known)) {
            return Ok(Dtype(TABLE[row].0));
        }
        if let Some(row) =
            CLASSES.iter().position(|class| class.get(py).is_some_and(|class| object.is(class)))
        {
            return Ok(Dtype(TABLE[row].0));
        }
        // Asking NumPy takes microseconds, and a class or a name always means the same.
        static NAMED: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
        let named = NAMED.get_or_init(py, || PyDict::new(py).unbind()).bind(py);
        let is_fixed =
            object.is_instance_of::<PyType>() || object.is_exact_instance_of::<PyString>();
        if is_fixed && let Some(row) = named.get_item(object)? {
            return Ok(Dtype(TABLE[row.extract::<usize>()?].0));
        }
        let name = match object.extract::<String>() {
            Ok(name) if name == BFloat16::NAME => name,
            _ => {
                let dtype = py.import("numpy")?.call_method1("dtype", (object,))?;
                // The name leaves out a foreign byte order, and `tobytes` would then give the wrong one.
                let is_native = dtype.getattr("isnative")?.is_truthy()?;
                dtype.getattr(if is_native { "name" } else { "str" })?.extract()?
            }
        };
        let row = TABLE.iter().position(|row| row.1 == name);
        let row =
            row.ok_or_else(|| PyTypeError::new_err(format!("ndweave has no dtype {name}")))?;
        if is_fixed {
            named.set_item(object, row)?;
        }
        Ok(Dtype(TABLE[row].0))
    }
}

impl<'py> IntoPyObject<'py> for Dtype {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(objects(py)?[row(self.0)].bind(py).clone())
    }
}

#[pyfunction]
pub fn promote(a: Dtype, b: Dtype) -> Dtype {
    Dtype(ndweave::result_type(a.0, b.0))
}
