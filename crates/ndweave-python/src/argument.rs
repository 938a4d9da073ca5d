//! Python's spellings of arrays, shapes, axes and options.

use ndweave::{NdArray, Shape};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PySequence, PyString, PyTuple};
use smallvec::{SmallVec, smallvec};

use crate::array::Array;
use crate::cell::Glance;
use crate::device::Device;
use crate::scalar::Computed;
use crate::{buffer, convert};

/// Declares a wrapper, and how a Python object becomes one.
macro_rules! arguments {
    ($($(#[$doc:meta])* $Name:ident($Inner:ty) = |$object:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        pub struct $Name(pub $Inner);

        impl<'py> FromPyObject<'_, 'py> for $Name {
            type Error = PyErr;

            fn extract($object: Borrowed<'_, 'py, PyAny>) -> PyResult<$Name> {
                Ok($Name($body))
            }
        }
    )*};
}

arguments! {
    /// The values that an array has now, or those of anything that `asarray` takes.
    Values(NdArray) = |object| convert::read(&object, None)?;
    /// Whatever is true or false.
    Flag(bool) = |object| object.extract::<bool>().or_else(|_| object.extract::<i64>().map(|n| n != 0))?;
    /// A number of things.
    Count(usize) = |object| count(&object)?;
    /// The number of a diagonal. Any that is too large for the type is as far outside every matrix.
    Diagonal(isize) = |object| match object.extract::<isize>() {
        Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
            if object.lt(0)? { isize::MIN } else { isize::MAX }
        }
        number => number?,
    };
    /// A length, or a sequence of them.
    Lengths(Shape) = |object| match object.is_exact_instance_of::<PyInt>() {
        true => count(&object)?.into(),
        false => one_or_many(&object, count)?[..].into(),
    };
    /// One axis.
    Axis(i64) = |object| not_bool(&object)?.extract()?;
    /// An axis, a sequence of them, or `None` for all.
    Axes(ndweave::Axes) = |object| match object.is_none() {
        true => (..).into(),
        false => one_or_many(&object, |axis| axis.extract::<i64>())?[..].into(),
    };
}

/// For a kernel that reads too little, or too quickly, to be worth a copy of shared memory.
impl<'py> FromPyObject<'_, 'py> for Glance {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Glance> {
        match object.cast::<Array>() {
            Ok(array) => array.get().glance(object.py()),
            Err(_) => Ok(Glance { values: convert::read(&object, None)?, is_volatile: false }),
        }
    }
}

impl AsRef<NdArray> for Values {
    fn as_ref(&self) -> &NdArray {
        &self.0
    }
}

impl Axes {
    pub fn all() -> Axes {
        Axes((..).into())
    }

    pub fn kept(self, keepdims: bool) -> ndweave::Axes {
        if keepdims { ndweave::keep(self.0) } else { self.0 }
    }
}

fn count(object: &Bound<'_, PyAny>) -> PyResult<usize> {
    object.extract().map_err(|error: PyErr| {
        if error.is_instance_of::<PyOverflowError>(object.py()) {
            return PyValueError::new_err(format!("a length or a count cannot be {object}"));
        }
        error
    })
}

/// `True` in the place of an axis or a length was meant for another parameter.
fn not_bool<'a, 'py>(object: &'a Bound<'py, PyAny>) -> PyResult<&'a Bound<'py, PyAny>> {
    if object.is_instance_of::<PyBool>() {
        return Err(PyTypeError::new_err(format!("an axis or a length cannot be {object}")));
    }
    Ok(object)
}

/// One integer, or a sequence or an array of them. A set won't do, as it has no order.
pub fn one_or_many<T>(
    object: &Bound<'_, PyAny>,
    one: impl Fn(&Bound<'_, PyAny>) -> PyResult<T>,
) -> PyResult<SmallVec<[T; 4]>> {
    /// More than any array has axes, so that a vast range is an error.
    const MOST: usize = 1000;
    if let Ok(tuple) = object.cast_exact::<PyTuple>() {
        return tuple.iter_borrowed().take(MOST).map(|item| one(not_bool(&item)?)).collect();
    }
    let is_ordered = !object.is_instance_of::<PyInt>()
        && !object.is_instance_of::<PyString>()
        && (object.cast::<PySequence>().is_ok() || buffer::is_exported_by(object));
    match is_ordered.then(|| object.try_iter().ok()).flatten() {
        Some(items) => items.take(MOST).map(|item| one(not_bool(&item?)?)).collect(),
        None => Ok(smallvec![one(not_bool(object)?)?]),
    }
}

/// What a kernel gives, as Python is to see it.
pub trait Output {
    type Python;

    fn wrap(self) -> Self::Python;
}

impl Output for NdArray {
    type Python = Computed;

    fn wrap(self) -> Computed {
        Computed(self)
    }
}

impl Output for Vec<NdArray> {
    type Python = Vec<Array>;

    fn wrap(self) -> Vec<Array> {
        self.into_iter().map(Array::from).collect()
    }
}

macro_rules! unchanged {
    ($($T:ty),*) => {$(
        impl Output for $T {
            type Python = $T;

            fn wrap(self) -> $T {
                self
            }
        }
    )*};
}

unchanged!((), usize, String, Device, Array);

/// The option that `name` stands for.
fn choose<T: Copy>(what: &str, name: &str, options: &[(&str, T)]) -> PyResult<T> {
    options.iter().find(|option| option.0 == name).map(|option| option.1).ok_or_else(|| {
        let known: Vec<_> = options.iter().map(|option| option.0).collect();
        PyValueError::new_err(format!("{what} must be one of {known:?}, not {name:?}"))
    })
}

arguments! {
    /// Whether NumPy's `order` asks for column-major memory.
    #[derive(Clone, Copy)]
    Order(bool) = |object| {
        let options = [("C", false), ("F", true), ("A", false), ("K", false)];
        !object.is_none() && choose("order", &object.extract::<String>()?.to_uppercase(), &options)?
    };
    /// How an array goes on beyond its ends.
    Border(ndweave::Border) = |object| {
        use ndweave::Border::*;
        let options = [("edge", Edge), ("reflect", Reflect), ("symmetric", Symmetric), ("wrap", Wrap)];
        choose("mode", &object.to_string(), &options)?
    };
    /// A number of equal bins with the range that they may have, or the edges.
    Bins(ndweave::Bins) = |object| match object.cast::<Array>() {
        Ok(edges) => edges.get().values(object.py())?.into(),
        Err(_) => match object.extract::<(Count, Option<(f64, f64)>)>()? {
            (count, Some((low, high))) => (count.0, low..=high).into(),
            (count, None) => count.0.into(),
        },
    };
    /// How a transform is scaled.
    Norm(ndweave::fft::Norm) = |object| {
        use ndweave::fft::Norm::*;
        let options = [("backward", Backward), ("ortho", Ortho), ("forward", Forward)];
        if object.is_none() { Backward } else { choose("norm", &object.to_string(), &options)? }
    };
    /// How much of a convolution is wanted.
    Mode(ndweave::signal::Mode) = |object| {
        use ndweave::signal::Mode::*;
        choose("mode", &object.to_string(), &[("full", Full), ("same", Same), ("valid", Valid)])?
    };
    /// How a value between samples is made.
    Interpolation(ndweave::signal::Interpolation) = |object| {
        use ndweave::signal::Interpolation::*;
        choose("method", &object.to_string(), &[("linear", Linear), ("nearest", Nearest)])?
    };
    /// Which side of its equals a value goes.
    Side(ndweave::Side) = |object| {
        use ndweave::Side::*;
        choose("side", &object.to_string(), &[("left", Left), ("right", Right)])?
    };
    /// NumPy's `ord` for a matrix.
    MatrixNorm(ndweave::linalg::MatrixNorm) = |object| {
        use ndweave::linalg::MatrixNorm::*;
        match (object.extract::<f64>().ok(), object.extract::<String>().ok().as_deref()) {
            (_, Some("fro")) => Frobenius,
            (_, Some("nuc")) => Nuclear,
            (Some(1.0), _) => MaxColumnSum,
            (Some(-1.0), _) => MinColumnSum,
            (Some(2.0), _) => MaxSingularValue,
            (Some(-2.0), _) => MinSingularValue,
            (Some(f64::INFINITY), _) => MaxRowSum,
            (Some(f64::NEG_INFINITY), _) => MinRowSum,
            _ => {
                let message = format!("ord must be 'fro', 'nuc', ±1, ±2 or ±inf, not {}", object.repr()?);
                return Err(PyValueError::new_err(message));
            }
        }
    };
}
