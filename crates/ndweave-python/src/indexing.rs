//! NumPy's keys: integers, slices, `None`, `...`, arrays of integers and masks.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndweave::{Context, DType, ErrorKind, NdArray};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PyInt, PySlice, PyTuple};
use smallvec::SmallVec;

use crate::array::Array;
use crate::dtype::{self, Kind, with_element};
use crate::error::to_python;
use crate::gil::{is_small, may_run_kernels, released, released_unless};
use crate::operand::Operand;
use crate::points::Points;
use crate::scalar::{self, Computed, Scalar};
use crate::window::Window;
use crate::{convert, gather, keys, lists, scatter};

enum Item<'py> {
    At(isize),
    Slice(Bound<'py, PySlice>),
    NewAxis,
    Ellipsis,
    Indices(NdArray),
    Mask(NdArray),
}

impl<'py> Item<'py> {
    fn parse(object: Bound<'py, PyAny>, context: Context) -> PyResult<Item<'py>> {
        let py = object.py();
        let too_large = |_| PyIndexError::new_err(format!("index {object} is out of range"));
        if object.is_instance_of::<PyInt>() && !object.is_instance_of::<PyBool>() {
            return object.extract().map(Item::At).map_err(too_large);
        } else if let Ok(slice) = object.cast::<PySlice>() {
            return Ok(Item::Slice(slice.clone()));
        } else if object.is_none() {
            return Ok(Item::NewAxis);
        } else if object.is_instance_of::<PyEllipsis>() {
            return Ok(Item::Ellipsis);
        }
        let invalid = || {
            PyIndexError::new_err(format!(
                "an index is an integer, a slice, None, ..., or an array of integers or of bool, not {}",
                object.get_type()
            ))
        };
        let values = match convert::read(&object, None) {
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {
                return object.extract().map(Item::At).map_err(|_: PyErr| invalid());
            }
            values => values?,
        };
        let placed =
            |dtype| released_unless(py, is_small(&values), || values.cast(dtype).to(context));
        match dtype::kind(values.dtype()) {
            Kind::Bool => placed(DType::Bool).map(Item::Mask),
            // An array of rank 0 is still an array of indices, and so gives a copy.
            Kind::Signed | Kind::Unsigned if convert::is_scalar(&object)? => {
                lists::item(py, &values)?.extract().map(Item::At).map_err(too_large)
            }
            Kind::Signed | Kind::Unsigned => placed(values.dtype()).map(Item::Indices),
            // An empty list has no dtype of its own.
            _ if values.size() == 0 && !object.hasattr("dtype")? => {
                placed(DType::I64).map(Item::Indices)
            }
            _ => Err(invalid()),
        }
    }

    /// How many axes it takes.
    fn rank(&self) -> usize {
        match self {
            Item::At(_) | Item::Slice(_) | Item::Indices(_) => 1,
            Item::NewAxis | Item::Ellipsis => 0,
            Item::Mask(mask) => mask.ndim(),
        }
    }
}

/// What a key chooses from an array's owner.
enum Choice {
    /// One element, which is read as a scalar.
    Element(Window),
    Region(Window),
    /// Where a mask of the window's leading axes is true.
    Masked(Window, NdArray),
    Points(Window, Points),
}

impl Choice {
    fn of(array: &Array, key: &Bound<'_, PyAny>) -> PyResult<Choice> {
        let py = key.py();
        let (source, context) = (array.window(py), array.context(py));
        let parse = |object| Item::parse(object, context);
        let mut items = SmallVec::<[_; 4]>::new();
        match key.cast::<PyTuple>() {
            // Each item but one `...` takes an axis or gives one.
            Ok(tuple) if tuple.len() > 2 * MAX_RANK + 1 => {
                return Err(PyIndexError::new_err(format!("{} indices are too many", tuple.len())));
            }
            Ok(tuple) => {
                tuple.iter().try_for_each(|item| parse(item).map(|item| items.push(item)))?
            }
            Err(_) => items.push(parse(key.clone())?),
        }

        let (taken, rank) = (items.iter().map(Item::rank).sum::<usize>(), source.shape().len());
        if taken > rank {
            return Err(PyIndexError::new_err(format!(
                "{taken} indices are too many for rank {rank}"
            )));
        } else if items.iter().filter(|item| matches!(item, Item::Ellipsis)).count() > 1 {
            return Err(PyIndexError::new_err("an index can have only one ..."));
        } else if let [Item::Mask(mask)] = &items[..]
            && mask.ndim() > 0
        {
            check_mask(mask, source.shape())?;
            return Ok(Choice::Masked(source, mask.clone()));
        }
        resolve(py, &items, &source, rank - taken, context)
    }
}

fn check_mask(mask: &NdArray, shape: &[usize]) -> PyResult<()> {
    // NumPy lets an empty axis of a mask stand for any.
    if mask.shape().iter().zip(shape).all(|(&own, &len)| own == len || own == 0) {
        return Ok(());
    }
    let (own, axes) = (mask.shape(), ndweave::Shape::from(&shape[..mask.ndim()]));
    Err(PyIndexError::new_err(format!("a mask of shape {own} does not match axes of shape {axes}")))
}

/// Applies `items` to the window `indexed`, of whose axes so many are `spare`.
fn resolve(
    py: Python<'_>,
    items: &[Item<'_>],
    indexed: &Window,
    spare: usize,
    context: Context,
) -> PyResult<Choice> {
    let is_array = |item: &Item| matches!(item, Item::Indices(_) | Item::Mask(_));
    let has_arrays = items.iter().any(is_array);
    let source = &indexed.layout;
    let (mut window, mut axis) = (source.origin(), 0);
    // The lists of indices, and the axis of the window that each is for.
    let (mut lists, mut listed) = (Vec::new(), Vec::new());
    for item in items {
        let (first, mut kept) = (window.shape.len(), item.rank());
        match item {
            Item::At(index) if has_arrays => lists.push(context.scope(|| ndweave::scalar(*index))),
            Item::At(index) => {
                window.advance(position(*index, axis, &source.shape)?, source.strides[axis]);
                (axis, kept) = (axis + 1, 0);
            }
            Item::Slice(slice) => {
                let range = slice.indices(source.shape[axis] as isize)?;
                window.advance(range.start as usize, source.strides[axis]);
                window.push(range.slicelength, source.strides[axis].wrapping_mul(range.step));
                (axis, kept) = (axis + 1, 0);
            }
            Item::NewAxis => window.push(1, 0),
            Item::Ellipsis => kept = spare,
            Item::Indices(indices) => lists.push(indices.clone()),
            Item::Mask(mask) => {
                check_mask(mask, &source.shape[axis..])?;
                // A mask of rank 0 is one of a new axis.
                if mask.ndim() == 0 {
                    window.push(1, 0);
                }
                let mask = if mask.ndim() == 0 { mask.ravel() } else { mask.clone() };
                lists.extend(released(py, || mask.nonzero())?);
            }
        }
        (axis..axis + kept).for_each(|axis| window.push(source.shape[axis], source.strides[axis]));
        axis += kept;
        listed.extend((first..).take(lists.len() - listed.len()));
    }
    (axis..source.shape.len())
        .for_each(|axis| window.push(source.shape[axis], source.strides[axis]));

    if window.shape.len() > MAX_RANK {
        return Err(PyIndexError::new_err(format!("an index can give at most {MAX_RANK} axes")));
    } else if !has_arrays {
        let is_element =
            window.shape.is_empty() && !items.iter().any(|item| matches!(item, Item::Ellipsis));
        let window = indexed.with_layout(window);
        return Ok(if is_element { Choice::Element(window) } else { Choice::Region(window) });
    }
    // The points' axes stay in place only if the items that give them stand together.
    let is_listed = |item: &Item| is_array(item) || matches!(item, Item::At(_));
    if items.chunk_by(|a, b| is_listed(a) == is_listed(b)).filter(|run| is_listed(&run[0])).count()
        == 1
    {
        return Ok(Choice::Points(indexed.with_layout(window), Points { lists, axis: listed[0] }));
    }
    let others = (0..window.shape.len()).filter(|axis| !listed.contains(axis));
    let window = window.arranged(listed.iter().copied().chain(others).map(Some));
    Ok(Choice::Points(indexed.with_layout(window), Points { lists, axis: 0 }))
}

const MAX_RANK: usize = 64;

fn position(index: isize, axis: usize, shape: &[usize]) -> PyResult<usize> {
    let len = shape[axis];
    let position = if index < 0 { len.checked_add_signed(index) } else { Some(index as usize) };
    position.filter(|&position| position < len).ok_or_else(|| {
        PyIndexError::new_err(format!(
            "index {index} is out of range for axis {axis} of length {len}"
        ))
    })
}

/// `array[key]`
pub fn get_item<'py>(
    array: &Bound<'py, Array>,
    key: &Bound<'_, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let element = || scalar::of(array.py(), keys::element(array.get(), key)?);
    match keys::read(array, key).or_else(element) {
        Some(chosen) => Ok(chosen),
        None => Array::read(array, key),
    }
}

/// `array[key] = value`, or without a value `del array[key]`.
pub fn set_item(
    array: &Bound<'_, Array>,
    key: &Bound<'_, PyAny>,
    value: Option<&Bound<'_, PyAny>>,
) -> PyResult<()> {
    let Some(value) = value else {
        return Err(PyValueError::new_err("an array's elements cannot be deleted"));
    };
    if Array::is_scalar(array) && !may_change(array.cast()?, key, value) {
        return Err(PyTypeError::new_err("a scalar is immutable: `asarray` makes it an array"));
    }
    keys::write(array.get(), key, value).map_or_else(|| array.get().write(key, value), Ok)
}

#[pymethods]
impl Array {
    fn __iter__(slf: &Bound<'_, Array>) -> PyResult<Rows> {
        let len = slf.get().with_shape(slf.py(), |shape| shape.first().copied());
        let len =
            len.ok_or_else(|| PyTypeError::new_err("an array of rank 0 cannot be iterated over"))?;
        Ok(Rows { array: slf.clone().unbind(), next: AtomicUsize::new(0), len })
    }
}

/// An iterator over the first axis.
#[pyclass(frozen, module = "ndweave._native")]
pub struct Rows {
    array: Py<Array>,
    next: AtomicUsize,
    len: usize,
}

#[pymethods]
impl Rows {
    fn __iter__(slf: Py<Rows>) -> Py<Rows> {
        slf
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(index) = Some(self.next.load(Relaxed)).filter(|&index| index < self.len) else {
            return Ok(None);
        };
        self.next.store(index + 1, Relaxed);
        let (array, key) = (self.array.bind(py), index.into_pyobject(py)?.into_any());
        match keys::element(array.get(), &key).and_then(|element| scalar::of(py, element)) {
            None => get_item(array, &key).map(Some),
            element => Ok(element),
        }
    }

    fn __length_hint__(&self) -> usize {
        self.len - self.next.load(Relaxed)
    }
}

/// SciPy and scikit-learn patch their own results with `result[mask] = value` and `result[...] -= value`,
/// and know only NumPy's scalars to be immutable. NumPy refuses both, so no program that it runs can see
/// a scalar change.
fn may_change(
    scalar: &Bound<'_, Scalar>,
    key: &Bound<'_, PyAny>,
    value: &Bound<'_, PyAny>,
) -> bool {
    let is_mask = key.cast::<Array>().is_ok_and(|key| key.get().dtype(key.py()).0 == DType::Bool);
    // An in-place operator ends by assigning the view that it has written.
    let is_view = value.cast::<Array>().is_ok_and(|value| !value.get().is_owner());
    (is_mask || is_view && key.is_instance_of::<PyEllipsis>()) && !scalar.get().is_hashed()
}

impl Array {
    #[inline(never)]
    fn read<'py>(slf: &Bound<'py, Array>, key: &Bound<'_, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, array) = (slf.py(), slf.get());
        let values = match Choice::of(array, key)? {
            Choice::Region(window) => return Array::view(slf, window, true)?.into_bound_py_any(py),
            Choice::Element(window) => {
                let base = array.owner_contents(py)?.whole().values;
                if base.context() == Context::cpu() && !base.is_traced() {
                    let number = |one: NdArray| with_element!(one.dtype(), T => one.item::<T>().map(ndweave::scalar));
                    released_unless(py, !may_run_kernels(&base), || {
                        Ok(window.read(&base).and_then(number))
                    })?
                } else {
                    released(py, || Ok(window.read(&base).map(|one| one.copy())))?
                }
            }
            Choice::Masked(window, mask) => {
                released(py, || Ok(gather::take_masked(array, &window, mask)))?
            }
            Choice::Points(window, points) => {
                released(py, || Ok(gather::take(array, &window, points)))?
            }
        };
        let values = values.map_err(|error| match error.kind() {
            ErrorKind::Shape => PyIndexError::new_err(error.to_string()),
            _ => to_python(py, &error),
        })?;
        Computed(values).into_pyobject(py)
    }

    #[inline(never)]
    fn write(&self, key: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = key.py();
        let choice = Choice::of(self, key)?;
        // This is how `a[1:] += b` ends, after the view has been written.
        if let (Choice::Region(window), Ok(value)) = (&choice, value.cast::<Array>())
            && value.get().is_view_of(self, window)
        {
            return Ok(());
        }
        let values = Operand::stored_as(value, self.dtype(py).0, self.context(py))?;
        match choice {
            Choice::Element(window) | Choice::Region(window) => self.assign(py, &window, values),
            Choice::Masked(window, mask) => self.modify(py, window.size(), |base| {
                scatter::put_masked(base, &window, mask, &values)
            }),
            Choice::Points(window, points) => {
                let size = points.longest().max(window.size());
                self.modify(py, size, |base| scatter::put(base, &window, &points, &values))
            }
        }
    }
}
