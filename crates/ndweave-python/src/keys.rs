//! The quick way for the commonest keys: integers, slices, `None`, and one or two small arrays of indices.

use ndweave::__private::deferred_kernels;
use ndweave::__private::small::{get, put, set};
use ndweave::__private::{Layout, Scalar};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PySlice, PyTuple};
use smallvec::SmallVec;

use crate::array::Array;
use crate::cell::Cell;
use crate::classes;
use crate::scalar::Computed;
use crate::small::{self, Region, Seen};
use crate::window::Window;
use crate::word::{self, Word};

/// A longer key, or an array of more axes, takes the general way.
const MAX_ITEMS: usize = 4;
const MAX_AXES: usize = 4;

/// The value of a Python integer, or of one of our scalars that is one.
#[inline(always)]
fn index(item: &Bound<'_, PyAny>) -> Option<i64> {
    match word::integer(item) {
        None if !item.is_exact_instance_of::<PySlice>() => Word::of_element(item)?.index(),
        index => index,
    }
}

#[inline(always)]
fn within(index: i64, len: usize) -> Option<usize> {
    let position = if index < 0 { index + len as i64 } else { index } as usize;
    (position < len).then_some(position)
}

/// The first index that a slice chooses of `len`, their number, and their step.
#[inline(always)]
fn range(slice: &Bound<'_, PyAny>, len: usize) -> Option<(isize, usize, isize)> {
    let (mut start, mut stop, mut step) = (0, 0, 0);
    // SAFETY: it is a slice, and the calls only write to these three.
    unsafe {
        if ffi::PySlice_Unpack(slice.as_ptr(), &mut start, &mut stop, &mut step) < 0 {
            // The general way raises it again.
            ffi::PyErr_Clear();
            return None;
        }
        let count = ffi::PySlice_AdjustIndices(len as isize, &mut start, &mut stop, step);
        Some((start, count as usize, step))
    }
}

/// The items of a key, and the values of those that it starts with that are integers.
struct Key<'a, 'py> {
    items: [Borrowed<'a, 'py, PyAny>; MAX_ITEMS],
    len: usize,
    indices: [i64; MAX_ITEMS],
    integers: usize,
}

impl<'a, 'py> Key<'a, 'py> {
    /// A key of one item, which is yet to be looked at.
    #[inline(always)]
    fn new(object: &'a Bound<'py, PyAny>) -> Key<'a, 'py> {
        Key {
            items: [object.as_borrowed(); MAX_ITEMS],
            len: 1,
            indices: [0; MAX_ITEMS],
            integers: 0,
        }
    }

    /// Finds its items, unless they are too many. It is not moved afterwards, which would cost as much again.
    #[inline(always)]
    fn split(&mut self) -> Option<()> {
        let object = self.items[0];
        if let Ok(tuple) = object.cast_exact::<PyTuple>() {
            self.len = tuple.len();
            for (k, item) in self.items.get_mut(..self.len)?.iter_mut().enumerate() {
                // SAFETY: the tuple has this item, and lends it for as long as it lives.
                *item = unsafe {
                    Borrowed::from_ptr(
                        object.py(),
                        ffi::PyTuple_GetItem(tuple.as_ptr(), k as isize),
                    )
                };
            }
        }
        while self.integers < self.len
            && let Some(index) = index(&self.items[self.integers])
        {
            (self.indices[self.integers], self.integers) = (index, self.integers + 1);
        }
        Some(())
    }

    /// The row-major position in an owner of `shape` of the element that it chooses from `window`, if it is one.
    #[inline(always)]
    fn position(&self, shape: &[usize], window: Option<&Layout>) -> Option<usize> {
        let shape = window.map_or(shape, |window| &window.shape);
        if shape.len() != self.len {
            return None;
        }
        let mut position = window.map_or(0, |window| window.offset);
        for (axis, (&index, &len)) in self.indices.iter().zip(shape).enumerate() {
            position = match window {
                Some(window) => position
                    .wrapping_add_signed(within(index, len)? as isize * window.strides[axis]),
                None => position * len + within(index, len)?,
            };
        }
        Some(position)
    }

    /// The region that its first `count` items choose from an array, unless one is of another kind.
    #[inline(always)]
    fn region(&self, count: usize, (cell, window): Region<'_>) -> Option<Layout> {
        let (mut lengths, mut steps, mut rank) = ([0; MAX_AXES], [0; MAX_AXES], 0);
        let mut offset = window.map_or(0, |window| window.offset);
        if let Some(window) = window {
            for (&len, &step) in window.shape.iter().zip(&window.strides) {
                (*lengths.get_mut(rank)?, steps[rank], rank) = (len, step, rank + 1);
            }
        } else {
            let (cell, mut step) = (cell.try_lock().ok()?, 1usize);
            rank = cell.shape().len();
            for (axis, &len) in cell.shape().iter().enumerate().rev() {
                (*lengths.get_mut(axis)?, steps[axis], step) =
                    (len, step as isize, step.wrapping_mul(len));
            }
        }
        let (mut shape, mut strides, mut given, mut axis) = ([0; MAX_AXES], [0; MAX_AXES], 0, 0);
        let mut give = |len: usize, stride: isize| {
            (*shape.get_mut(given)?, strides[given], given) = (len, stride, given + 1);
            Some(())
        };
        for (k, item) in self.items[..count].iter().enumerate() {
            let is_slice = item.is_exact_instance_of::<PySlice>();
            if !is_slice && k >= self.integers && item.is_none() {
                give(1, 0)?;
                continue;
            } else if axis == rank {
                return None;
            }
            let (len, step) = (lengths[axis], steps[axis]);
            let first = if is_slice {
                let (first, count, by) = range(item, len)?;
                give(count, step.wrapping_mul(by)).map(|()| first)?
            } else {
                within(if k < self.integers { self.indices[k] } else { index(item)? }, len)?
                    as isize
            };
            (offset, axis) = (offset.wrapping_add_signed(first.wrapping_mul(step)), axis + 1);
        }
        (axis..rank).try_for_each(|axis| give(lengths[axis], steps[axis]))?;
        Some(Layout {
            shape: SmallVec::from_buf_and_len(shape, given),
            strides: SmallVec::from_buf_and_len(strides, given),
            offset,
        })
    }

    /// The array that item `k` is, unless it is a scalar.
    #[inline(always)]
    fn list(&self, k: usize) -> Option<Seen<'_>> {
        classes::array(&self.items[k])?.plain().map(Seen::Array)
    }
}

/// `array[key]`, if that is one element. It runs no Python code.
#[inline(always)]
pub fn element(array: &Array, key: &Bound<'_, PyAny>) -> Option<Scalar> {
    let (key, (cell, window)) = (&mut Key::new(key), array.plain()?);
    key.split().filter(|()| key.integers == key.len)?;
    let Cell::Value(values) = &*cell.try_lock().ok()? else { return None };
    get(values, key.position(values.shape(), window)?)
}

/// `array[key] = value`, if it gives `Some`, where that is one element. It runs no Python code.
#[inline(always)]
pub fn set_element(array: &Array, key: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> Option<()> {
    let (word, key, (cell, window)) = (Word::of(value)?, &mut Key::new(key), array.plain()?);
    key.split()
        .filter(|()| key.integers == key.len && array.is_writable() && deferred_kernels() == 0)?;
    let Cell::Value(target) = &mut *cell.try_lock().ok()? else { return None };
    let (position, element) =
        (key.position(target.shape(), window)?, word.stored_as(target.dtype())?);
    set(target, position, element).then_some(())
}

/// `array[key]`, where that is several elements.
pub fn read<'py>(array: &Bound<'py, Array>, key: &Bound<'_, PyAny>) -> Option<Bound<'py, PyAny>> {
    let (py, key, own) = (array.py(), &mut Key::new(key), array.get().plain()?);
    key.split()?;
    let Some(rows) = (key.integers < key.len).then(|| key.list(key.integers)).flatten() else {
        let layout = key.region(key.len, own).filter(|layout| !layout.shape.is_empty())?;
        return Some(
            Bound::new(py, Array::view(array, Window { layout, part: None }, true).ok()?)
                .ok()?
                .into_any(),
        );
    };
    let region = if key.integers > 0 { Some(key.region(key.integers, own)?) } else { None };
    let source = Seen::Array((own.0, region.as_ref().or(own.1)));
    let taken = match key.len - key.integers {
        1 => small::reading(&[source, rows], |[source, rows]| source.take(&[rows])),
        2 => small::reading(&[source, rows, key.list(key.len - 1)?], |[source, rows, columns]| {
            source.take(&[rows, columns])
        }),
        _ => None,
    };
    Computed(taken?).into_pyobject(py).ok()
}

/// `array[key] = value`, if it gives `Some`.
pub fn write(array: &Array, key: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> Option<()> {
    let (key, own) = (&mut Key::new(key), array.plain().filter(|_| array.is_writable())?);
    key.split()?;
    if key.len == key.integers + 1
        && let Some(rows) = key.list(key.integers)
    {
        let region = key.region(key.integers, own)?;
        return small::writing(own.0, &[rows, Seen::of(value)?], |target, [rows, values]| {
            put(target, Some(&region), rows, values)
        })
        .then_some(());
    }
    let window = Window { layout: key.region(key.len, own)?, part: None };
    // This is how `a[1:] += b` ends, after the view has been written.
    let is_written =
        value.cast_exact::<Array>().is_ok_and(|value| value.get().is_view_of(array, &window));
    (is_written || small::update(array, (own.0, Some(&window.layout)), None, value)).then_some(())
}
