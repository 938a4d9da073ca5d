//! The quick way for numbers, elements and small arrays.
//!
//! It works on the owners' values where they are, with the GIL, and makes no view of them. Each function gives `None`
//! or `false` for what it cannot do, and the general way, which also reports errors, is then taken.

use std::sync::{Mutex, MutexGuard};

use ndweave::__private::deferred_kernels;
use ndweave::__private::small::{self, Found, Small};
use ndweave::__private::{Layout, Number, Op, Reduction, Scalar};
use ndweave::{Axes, Complex, DType, NdArray};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyType};
use smallvec::SmallVec;

use crate::array::Array;
use crate::cell::Cell;
use crate::scalar::{self, Computed};
use crate::word::{Word, integer};
use crate::{classes, lists};

/// An owner's cell, and where some elements are in it, unless they are all of them.
pub type Region<'a> = (&'a Mutex<Cell>, Option<&'a Layout>);

/// What an operand starts as.
const BLANK: Scalar = Scalar::from_words([0; 2], DType::Bool);

/// What an operand is at a glance.
#[derive(Clone, Copy)]
pub enum Seen<'a> {
    Number(Scalar),
    Element(Scalar),
    Array(Region<'a>),
}

impl<'a> Seen<'a> {
    #[inline(always)]
    pub fn of(object: &'a Bound<'_, PyAny>) -> Option<Seen<'a>> {
        let mut seen = Seen::Number(BLANK);
        seen.look_at(object).map(|()| seen)
    }

    /// Becomes what `object` is. Copying a whole value would wait for the narrower stores that have just made it.
    #[inline(always)]
    fn look_at(&mut self, object: &'a Bound<'_, PyAny>) -> Option<()> {
        if let Some(array) = classes::array(object) {
            let (cell, window) = array.plain()?;
            *self = Seen::Array((cell, window));
        } else if let Ok(x) = object.cast_exact::<PyFloat>() {
            *self = Seen::Number(Scalar::new(Number::Float(x.value()), DType::F64));
        } else if object.is_exact_instance_of::<PyInt>() {
            *self = Seen::Number(Scalar::new(Number::Int(integer(object)?.into()), DType::I64));
        } else if let Some(element) = classes::element(object) {
            *self = Seen::Element(element.get());
        } else {
            *self = Seen::of_rarer(object)?;
        }
        Some(())
    }

    #[inline(never)]
    fn of_rarer(object: &Bound<'_, PyAny>) -> Option<Seen<'static>> {
        static FLOAT64: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        if let Ok(truth) = object.cast_exact::<PyBool>() {
            Some(Seen::Number(Scalar::new(Number::Bool(truth.is_true()), DType::Bool)))
        } else if let Ok(z) = object.cast_exact::<PyComplex>() {
            Some(Seen::Number(Scalar::new(
                Number::Complex(Complex::new(z.real(), z.imag())),
                DType::C128,
            )))
        } else {
            let x = object.cast::<PyFloat>().ok()?;
            let is_numpys =
                object.is_exact_instance(FLOAT64.import(object.py(), "numpy", "float64").ok()?);
            is_numpys.then(|| Seen::Element(Scalar::new(Number::Float(x.value()), DType::F64)))
        }
    }

    /// The operand, unless it is an array.
    #[inline(always)]
    pub fn single(&self) -> Option<Small<'_>> {
        match self {
            Seen::Number(number) => Some(Small::Number(number)),
            Seen::Element(element) => Some(Small::Element(element)),
            Seen::Array(_) => None,
        }
    }

    #[inline(always)]
    fn is_in(&self, cell: &Mutex<Cell>) -> bool {
        matches!(self, Seen::Array((own, _)) if std::ptr::eq(*own, cell))
    }
}

/// Has `body` read the operands. Each cell is locked once, however many of them it holds.
#[inline(always)]
pub fn reading<const N: usize, T>(
    seen: &[Seen<'_>; N],
    body: impl FnOnce([Small<'_>; N]) -> Option<T>,
) -> Option<T> {
    let mut guards: [Option<MutexGuard<'_, Cell>>; N] = [const { None }; N];
    let mut operands = [Small::Number(&BLANK); N];
    for (k, guard) in guards.iter_mut().enumerate() {
        operands[k] = match seen[k] {
            Seen::Number(ref number) => Small::Number(number),
            Seen::Element(ref element) => Small::Element(element),
            Seen::Array((cell, window)) => match (0..k)
                .find(|&earlier| seen[earlier].is_in(cell))
                .map(|earlier| operands[earlier])
            {
                Some(Small::Array(values, _)) => Small::Array(values, window),
                _ => match &**guard.insert(cell.try_lock().ok()?) {
                    Cell::Value(values) => Small::Array(values, window),
                    Cell::Shared(_) => return None,
                },
            },
        };
    }
    body(operands)
}

/// Has `write` change the value in `cell`, given the operands, of which those in the same cell are copied first.
#[inline(always)]
pub fn writing<const N: usize>(
    cell: &Mutex<Cell>,
    seen: &[Seen<'_>; N],
    write: impl FnOnce(&mut NdArray, [Small<'_>; N]) -> bool,
) -> bool {
    // A write first runs the kernels that read its target, which may take long.
    if deferred_kernels() > 0 {
        return false;
    }
    let locked = |operands: [Small<'_>; N]| match &mut *cell.try_lock().ok()? {
        Cell::Value(values) => Some(write(values, operands)),
        Cell::Shared(_) => None,
    };
    let done = match seen[..] {
        [own] if own.is_in(cell) => reading(&[own], |[own]| own.copy(None, own.dtype()))
            .and_then(|copy| locked([Small::Array(&copy, None); N])),
        _ => reading(seen, locked),
    };
    done.unwrap_or(false)
}

/// `op` of the objects.
#[inline(always)]
pub fn apply<'py, const N: usize>(
    op: Op,
    objects: [&Bound<'py, PyAny>; N],
) -> Option<Bound<'py, PyAny>> {
    match on_words(op, objects) {
        Some(value) => scalar::of(objects[0].py(), value),
        None => by_loop(op, objects),
    }
}

/// `op` of real numbers and scalars, if it is simple.
#[inline(always)]
pub fn on_words<const N: usize>(op: Op, objects: [&Bound<'_, PyAny>; N]) -> Option<Scalar> {
    match (N, Word::of(objects[0])?) {
        (1, only) => only.unary(op),
        (2, first) => first.binary(op, Word::of(objects[N - 1])?),
        _ => None,
    }
}

#[inline(never)]
fn by_loop<'py, const N: usize>(
    op: Op,
    objects: [&Bound<'py, PyAny>; N],
) -> Option<Bound<'py, PyAny>> {
    let py = objects[0].py();
    let mut seen = [Seen::Number(BLANK); N];
    for k in 0..N {
        seen[k].look_at(objects[k])?;
    }
    if let (true, Some(first), Some(last)) = (N < 3, seen[0].single(), seen[N - 1].single()) {
        let mut operands = [first; N];
        operands[N - 1] = last;
        return scalar::of(py, small::on_elements(op, operands)?);
    }
    Computed(reading(
        &seen,
        #[inline(always)]
        |operands| small::apply(op, operands),
    )?)
    .into_pyobject(py)
    .ok()
}

fn object(py: Python<'_>, found: Found<NdArray>) -> Option<Bound<'_, PyAny>> {
    match found {
        Found::Element(element) => scalar::of(py, element),
        Found::Array(values) => Computed(values).into_pyobject(py).ok(),
    }
}

/// The fold of each lane of an array along `axes`, which is first made `bool` for a `test`.
pub fn reduce<'py>(
    array: &Bound<'py, PyAny>,
    reduction: Reduction,
    axes: &Axes,
    test: bool,
) -> Option<Bound<'py, PyAny>> {
    object(array.py(), reading(&[Seen::of(array)?], |[array]| array.reduce(reduction, axes, test))?)
}

/// A few arrays of one dtype, joined along an axis that they have, or else `is_new`.
pub fn join(arrays: &Bound<'_, PyAny>, axis: i64, is_new: bool) -> Option<NdArray> {
    const MOST: usize = 16;
    let count =
        lists::is_list(arrays).then(|| arrays.len().ok())?.filter(|&count| count <= MOST)?;
    let parts: SmallVec<[_; 4]> = (0..count)
        .map(|k| arrays.get_item(k).ok()?.cast_into_exact::<Array>().ok())
        .collect::<Option<_>>()?;
    let (py, first) = (arrays.py(), parts.first()?.get());
    let (dtype, mut shape) =
        (first.element_type(py), first.with_shape(py, SmallVec::<[_; 4]>::from_slice));
    let rank = shape.len() + usize::from(is_new);
    let axis = usize::try_from(if axis < 0 { axis + rank as i64 } else { axis })
        .ok()
        .filter(|&axis| axis < rank)?;
    let length = |part: &Bound<'_, Array>| {
        part.get().with_shape(py, |own| {
            let agrees = own.len() == shape.len()
                && (0..own.len()).all(|k| own[k] == shape[k] || k == axis && !is_new);
            agrees.then(|| if is_new { 1 } else { own[axis] })
        })
    };
    let lengths: SmallVec<[_; 4]> = parts.iter().map(length).collect::<Option<_>>()?;
    if is_new {
        shape.insert(axis, 0);
    }
    shape[axis] = lengths.iter().try_fold(0usize, |sum, &len| sum.checked_add(len))?;
    let mut joined =
        Small::Element(&Scalar::new(Number::Bool(false), dtype)).copy(Some(&shape), dtype)?;
    let (whole, mut start) = (Layout::row_major(&shape), 0);
    for (part, len) in parts.iter().zip(lengths) {
        let mut window = whole.narrowed(axis, start..start + len);
        if is_new {
            window = window.arranged((0..rank).filter(|&k| k != axis).map(Some));
        }
        reading(&[Seen::of(part)?], |[part]| {
            (part.dtype() == dtype && small::update(&mut joined, Some(&window), None, part))
                .then_some(())
        })?;
        start += len;
    }
    Some(joined)
}

/// Replaces the elements of a region of `array` by `op` of them and `operand`, or with no `op` by `operand`.
pub fn update(
    array: &Array,
    (cell, window): Region<'_>,
    op: Option<Op>,
    operand: &Bound<'_, PyAny>,
) -> bool {
    array.is_writable()
        && Seen::of(operand).is_some_and(|seen| {
            writing(cell, &[seen], |target, [operand]| small::update(target, window, op, operand))
        })
}

/// The matrix product of vectors or matrices.
#[inline]
pub fn matmul<'py>(a: &Bound<'py, PyAny>, b: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    let seen = [Seen::Array(classes::array(a)?.plain()?), Seen::Array(classes::array(b)?.plain()?)];
    object(a.py(), reading(&seen, |[a, b]| a.matmul(b))?)
}

/// A copy of an array, as `dtype` if there is one.
pub fn copy(object: &Bound<'_, PyAny>, dtype: Option<DType>) -> Option<NdArray> {
    let seen = Seen::of(object).filter(|seen| !matches!(seen, Seen::Number(_)))?;
    reading(&[seen], |[own]| own.copy(None, dtype.unwrap_or(own.dtype())))
}
