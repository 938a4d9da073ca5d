//! The ways to make an array that loops use, with NumPy's signatures.

use ndweave::__private::small::Small;
use ndweave::__private::{Number, Scalar};
use ndweave::{self as nd, Context, DType, NdArray, Shape};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};

use crate::argument::{Axis, Count, Lengths, Order};
use crate::array::Array;
use crate::device::Device;
use crate::dtype::Dtype;
use crate::functions::Parts;
use crate::gil::{released, released_unless};
use crate::scalar::{self, Computed};
use crate::small::Seen;
use crate::{classes, convert, nested, small, word};

type Object<'py> = Bound<'py, PyAny>;

/// A new array of `values`, or in column-major `order` a view of one that holds them transposed.
fn laid_out(py: Python<'_>, values: NdArray, order: Order) -> PyResult<Array> {
    if !order.0 || values.ndim() < 2 {
        return Ok(values.into());
    }
    let owner = Bound::new(py, Array::from(values.t()))?;
    Array::view(&owner, owner.get().window(py).transposed(), true)
}

#[inline(always)]
fn small_constant(is_one: bool, shape: &[usize], dtype: DType) -> Option<NdArray> {
    let shape = (shape.len() <= nested::MAX_DEPTH).then_some(shape)?;
    Small::Element(&Scalar::new(Number::Bool(is_one), dtype)).copy(Some(shape), dtype)
}

/// What a function gives for one argument, unless it needs more thought.
pub type Shortcut = for<'py> fn(&Object<'py>) -> Option<Object<'py>>;

/// That of the function called `name`, if it has one. Reading NumPy's arguments would take as long as these do.
pub fn shortcut(name: &str) -> Option<Shortcut> {
    fn object(py: Python<'_>, values: NdArray) -> Option<Object<'_>> {
        Array::from(values).into_bound_py_any(py).ok()
    }
    Some(match name {
        "asarray" | "asanyarray" => |a| classes::array(a).map(|_| a.clone()),
        "empty" | "zeros" => |length| {
            let shape = [usize::try_from(word::integer(length)?).ok()?];
            object(length.py(), small_constant(false, &shape, DType::F64)?)
        },
        "empty_like" | "zeros_like" => |a| {
            let (py, own) = (a.py(), classes::array(a)?);
            let dtype = (own.context(py) == Context::cpu()).then(|| own.element_type(py))?;
            object(py, own.with_shape(py, |shape| small_constant(false, shape, dtype))?)
        },
        _ => return None,
    })
}

/// An array of zeros or of ones, which `make` gives unless it is small.
fn filled(
    py: Python<'_>,
    (is_one, make): (bool, impl FnOnce(Shape, nd::Spec) -> nd::Result<NdArray> + Send),
    (Lengths(shape), dtype, order, Device(context)): (Lengths, Option<Dtype>, Order, Device),
) -> PyResult<Array> {
    let (dtype, shape) = (
        dtype.map_or(DType::F64, |dtype| dtype.0),
        if order.0 { shape.iter().rev().copied().collect() } else { shape },
    );
    let values = match (context == Context::cpu())
        .then(|| small_constant(is_one, &shape, dtype))
        .flatten()
    {
        Some(values) => values,
        None => released(py, || make(shape, (dtype, context).into()))?,
    };
    laid_out(py, if order.0 { values.t() } else { values }, order)
}

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident: $is_one:literal;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (shape, dtype = None, order = Order(false), *, device = Device(Context::cpu())))]
        #[pyo3(text_signature = "(shape, dtype=None, order='C', *, device=None)")]
        pub fn $name(py: Python<'_>, shape: Lengths, dtype: Option<Dtype>, order: Order, device: Device) -> PyResult<Array> {
            filled(py, ($is_one, nd::$name), (shape, dtype, order, device))
        }
    )*};
}

constants! {
    /// An array whose contents are unspecified.
    empty: false;
    /// An array of ones.
    ones: true;
    /// An array of zeros.
    zeros: false;
}

#[pymethods]
impl Array {
    /// A copy, in memory of its own: column-major for the `order` "F", and otherwise row-major.
    #[pyo3(name = "copy", signature = (order = Order(false)), text_signature = "($self, order='C')")]
    fn copied(slf: &Bound<'_, Array>, order: Order) -> PyResult<Array> {
        copy(slf, order)
    }

    #[new]
    #[classmethod]
    #[pyo3(signature = (shape, dtype = None, *, order = Order(false)))]
    fn new(
        class: &Bound<'_, PyType>,
        shape: Lengths,
        dtype: Option<Dtype>,
        order: Order,
    ) -> PyResult<Array> {
        if !class.is(class.py().get_type::<Array>()) {
            return Err(PyTypeError::new_err(
                "ndweave's array cannot be subclassed: derive from numpy.ndarray",
            ));
        }
        zeros(class.py(), shape, dtype, order, Device(Context::cpu()))
    }
}

/// An array of the values in a number, nested lists, a buffer or another array.
///
/// Another library's memory is copied, unless `copy` is `False`: then each side sees the other's writes.
#[pyfunction]
#[pyo3(signature = (a, dtype = None, order = None, *, device = None, copy = None))]
pub fn asarray<'py>(
    a: &Object<'py>,
    dtype: Option<Dtype>,
    order: Option<&Object<'py>>,
    device: Option<Device>,
    copy: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    if a.is_exact_instance_of::<Array>()
        && dtype.is_none()
        && order.is_none()
        && device.is_none()
        && copy.is_none()
    {
        return Ok(a.clone());
    }
    let (py, copy) = (a.py(), copy.map(Bound::is_truthy).transpose()?);
    let layout = order.map_or(Ok(Order(false)), |order| order.extract())?;
    let is_strict = order.is_some_and(|order| {
        ["C", "c", "F", "f"].iter().any(|name| order.eq(name).unwrap_or(false))
    });
    let own = match a.cast::<Array>() {
        Ok(array) => Some(array.clone()),
        Err(_) if copy == Some(false) => {
            convert::share(a)?.map(|array| Bound::new(py, array)).transpose()?
        }
        Err(_) => None,
    };
    let suits = |array: &Array| {
        dtype.is_none_or(|dtype| dtype.0 == array.element_type(py))
            && device.as_ref().is_none_or(|device| device.0 == array.context(py))
            && (!is_strict
                || if layout.0 { array.window(py).transposed() } else { array.window(py) }
                    .is_contiguous())
    };
    match (own.filter(|array| suits(array.get())), copy) {
        (Some(array), Some(false)) => Ok(array.into_any()),
        (Some(array), None) if !Array::is_scalar(&array) => Ok(array.into_any()),
        (None, Some(false)) => Err(PyValueError::new_err(
            "Unable to avoid copy: only aligned memory of the same dtype, order, byte order and device needs none",
        )),
        (Some(array), Some(true)) => {
            laid_out(py, copied(&array, layout)?, layout)?.into_bound_py_any(py)
        }
        _ => {
            let dtype = dtype.map(|dtype| dtype.0);
            let values = (small::copy(a, dtype).or_else(|| nested::vector(a, dtype)))
                .map_or_else(|| convert::read(a, dtype), Ok)?;
            let context = device.map_or(values.context(), |device| device.0);
            laid_out(
                py,
                released_unless(py, context == values.context(), || values.to(context))?,
                layout,
            )?
            .into_bound_py_any(py)
        }
    }
}

/// As `asarray`, but by default a copy, with leading axes of length 1 up to `ndmin`.
#[pyfunction]
#[pyo3(signature = (object, dtype = None, *, copy = Some(true), order = None, ndmin = Count(0), device = None))]
pub fn array<'py>(
    object: &Object<'py>,
    dtype: Option<Dtype>,
    copy: Option<bool>,
    order: Option<&Object<'py>>,
    ndmin: Count,
    device: Option<Device>,
) -> PyResult<Object<'py>> {
    let py = object.py();
    let array = asarray(
        object,
        dtype,
        order,
        device,
        copy.map(|copy| copy.into_bound_py_any(py)).transpose()?.as_ref(),
    )?;
    if ndmin.0 <= array.cast::<Array>()?.get().ndim(py) {
        return Ok(array);
    } else if ndmin.0 > 64 {
        return Err(PyValueError::new_err("ndmin must be at most 64"));
    }
    let (array, window) = (array.cast::<Array>()?, array.cast::<Array>()?.get().window(py));
    let axes = (0..ndmin.0).map(|axis| (axis + window.shape().len()).checked_sub(ndmin.0));
    Array::view(array, window.with_layout(window.layout.arranged(axes)), true)?
        .into_bound_py_any(py)
}

/// The values of `array`, in memory of their own.
fn copied(array: &Bound<'_, Array>, order: Order) -> PyResult<NdArray> {
    if let Some(copy) = small::copy(array, None) {
        return Ok(copy);
    }
    let values = array.get().glance(array.py())?.values;
    released(array.py(), || {
        let copy = if order.0 { values.t().copy().t() } else { values.copy() };
        copy.eval().map(|()| copy)
    })
}

/// A copy, in memory of its own: column-major for the `order` "F", and otherwise row-major.
#[pyfunction]
#[pyo3(signature = (a, order = Order(false)))]
pub fn copy(a: &Object<'_>, order: Order) -> PyResult<Array> {
    let values =
        a.cast::<Array>().map_or_else(|_| convert::read(a, None), |array| copied(array, order))?;
    laid_out(a.py(), values, order)
}

/// What calling the `class` of a dtype's scalars gives: a scalar, or as in NumPy an array for a sequence.
#[pyfunction]
#[pyo3(signature = (class, *args))]
pub fn number<'py>(
    class: &Bound<'py, PyType>,
    args: &Bound<'py, PyTuple>,
) -> PyResult<Object<'py>> {
    let (py, Dtype(dtype)) = (class.py(), class.extract()?);
    let read = |value: &Object<'py>| {
        let quick = Seen::of(value).and_then(|seen| scalar::of(py, seen.single()?.scalar(dtype)?));
        quick.map_or_else(|| Computed(convert::read(value, Some(dtype))?).into_pyobject(py), Ok)
    };
    match args.len() {
        0 => return read(&false.into_bound_py_any(py)?),
        1 => match read(&args.get_item(0)?) {
            Err(error)
                if error.get_type(py).is(py.get_type::<PyTypeError>()) && dtype != DType::BF16 => {}
            outcome => return outcome,
        },
        _ => {}
    }
    // NumPy also reads text, `None`, and the two parts of a complex number.
    read(&class.getattr(intern!(py, "type"))?.call1(args)?)
}

/// The arrays joined along `axis`, which they have unless it `is_new`.
#[pyfunction]
pub fn join(arrays: &Object<'_>, axis: Axis, is_new: bool) -> PyResult<Array> {
    if let Some(joined) = small::join(arrays, axis.0, is_new) {
        return Ok(joined.into());
    }
    let Parts(parts) = arrays.extract()?;
    released(
        arrays.py(),
        || if is_new { nd::stack(parts, axis.0) } else { nd::concat(parts, axis.0) },
    )
    .map(Array::from)
}
