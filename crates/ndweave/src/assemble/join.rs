//! Joining arrays, and padding them.

use std::iter::repeat_n;

use ndweave_core::Dims;
use ndweave_core::dtype::promote;
use ndweave_engine::cpu::memory;
use ndweave_engine::{Primitive, fit};

use crate::array::{Arg, NdArray, Operand, Spec, check_assignable};
use crate::error::{Result, ensure, failure, named, no_room};
use crate::vocabulary::{Integer, Shape};

/// Joins arrays along an axis that they have. Their dtypes promote.
///
/// # Errors
///
/// Fails if there are none, if there is no such axis, or if their other axes differ.
///
/// ```
/// use ndweave::{array, concat};
///
/// assert_eq!(concat([array![[1, 2]], array![[3]]], -1)?, array![[1, 2, 3]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "concatenate")]
pub fn concat(
    arrays: impl IntoIterator<Item: AsRef<NdArray>>,
    axis: impl Integer,
) -> Result<NdArray> {
    named("concat", || {
        let arrays = list(arrays)?;
        join(&arrays, 0, first(&arrays)?.axis(axis)?)
    })
}

/// Joins arrays of one shape along a new axis, which is `axis` of the result.
///
/// # Errors
///
/// Fails if there are none, if the axis is out of range, or if their shapes differ.
///
/// ```
/// use ndweave::{array, stack};
///
/// assert_eq!(stack([array![1, 2], array![3, 4]], 1)?, array![[1, 3], [2, 4]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn stack(
    arrays: impl IntoIterator<Item: AsRef<NdArray>>,
    axis: impl Integer,
) -> Result<NdArray> {
    fn body(arrays: &[NdArray], axis: i128) -> Result<NdArray> {
        let shape = first(arrays)?.shape();
        let axis = crate::vocabulary::resolve_axis(axis, shape.rank() + 1)?;
        for (k, array) in arrays.iter().enumerate() {
            ensure!(
                array.shape() == shape,
                Shape,
                "array {k} has shape {}, but the first {shape}",
                array.shape()
            );
        }
        let mut stacked = shape.clone();
        stacked.0.insert(axis, arrays.len());
        fill(stacked, axis, arrays)
    }
    named("stack", || body(&list(arrays)?, axis.widen()))
}

/// Joins arrays side by side: along axis 1, or end to end if they are vectors or of rank 0.
///
/// # Errors
///
/// As for [`concat`](fn@concat).
///
/// ```
/// use ndweave::{array, hstack};
///
/// assert_eq!(hstack([array![[1], [2]], array![[3], [4]]])?, array![[1, 3], [2, 4]]);
/// assert_eq!(hstack([array![1, 2], ndweave::scalar(3)])?, array![1, 2, 3]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn hstack(arrays: impl IntoIterator<Item: AsRef<NdArray>>) -> Result<NdArray> {
    named("hstack", || {
        let arrays = list(arrays)?;
        join(&arrays, 1, usize::from(first(&arrays)?.ndim() > 1))
    })
}

/// Joins arrays along axis 0. A vector, or an array of rank 0, counts as one row.
///
/// # Errors
///
/// As for [`concat`](fn@concat).
///
/// ```
/// use ndweave::{array, vstack};
///
/// assert_eq!(vstack([array![[1, 2]], array![3, 4]])?, array![[1, 2], [3, 4]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn vstack(arrays: impl IntoIterator<Item: AsRef<NdArray>>) -> Result<NdArray> {
    named("vstack", || join(&list(arrays)?, 2, 0))
}

fn first(arrays: &[NdArray]) -> Result<&NdArray> {
    arrays.first().ok_or_else(|| failure!(Value, "there must be at least one array"))
}

/// The arrays of a list that may be very long.
fn list(arrays: impl IntoIterator<Item: AsRef<NdArray>>) -> Result<Vec<NdArray>> {
    let (mut arrays, mut list) = (arrays.into_iter(), Vec::new());
    while let Some(array) = arrays.next() {
        if list.len() == list.capacity() {
            memory::reserve(&mut list, arrays.size_hint().0.saturating_add(1)).map_err(no_room)?;
        }
        list.push(array.as_ref().clone());
    }
    Ok(list)
}

/// Joins the arrays along `axis`, as if those with fewer axes than `rank` had more in front.
fn join(arrays: &[NdArray], rank: usize, axis: usize) -> Result<NdArray> {
    let shape_of = |array: &NdArray| -> Shape {
        repeat_n(1, rank.saturating_sub(array.ndim()))
            .chain(array.shape().iter().copied())
            .collect()
    };
    let like = shape_of(first(arrays)?);
    let mut shape = like.clone();
    for (k, own) in arrays.iter().map(shape_of).enumerate().skip(1) {
        ensure!(
            own.rank() == like.rank() && (0..own.rank()).all(|i| i == axis || own[i] == like[i]),
            Shape,
            "array {k} has shape {own}, but the first {like}: they may differ only in axis {axis}"
        );
        shape.0[axis] = shape[axis].saturating_add(own[axis]);
    }
    fill(shape, axis, arrays)
}

/// The array of `shape` that `arrays` fill along `axis`.
fn fill(shape: Shape, axis: usize, arrays: &[NdArray]) -> Result<NdArray> {
    let dtype = arrays.iter().map(NdArray::dtype).fold(arrays[0].dtype(), promote);
    let (result, mut inputs) = (arrays[0].spec(dtype).header(shape.checked()?), Vec::new());
    memory::reserve(&mut inputs, arrays.len()).map_err(no_room)?;
    inputs.extend(arrays.iter().map(NdArray::arg));
    NdArray::call(Primitive::Concat { result, axis }, &inputs)
}

impl NdArray {
    /// Adds `(before, after)` entries of `value` to each axis. One pair serves for all axes.
    ///
    /// # Errors
    ///
    /// Fails if the number of pairs is wrong, if `value` is not one number that fits the dtype, or
    /// if the result is too large.
    ///
    /// ```
    /// let a = ndweave::array![[1, 2]].pad([(1, 0), (0, 1)], 9)?;
    /// assert_eq!(a, ndweave::array![[9, 9, 9], [1, 2, 9]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "padWithZeros")]
    pub fn pad(
        &self,
        widths: impl AsRef<[(usize, usize)]>,
        value: impl Operand,
    ) -> Result<NdArray> {
        named("pad", || self.pad_with(widths.as_ref(), value.arg()))
    }

    /// The widths for each axis, from those `given` for each or for all.
    pub(super) fn widths<'a>(
        &self,
        given: &'a [(usize, usize)],
    ) -> Result<impl Iterator<Item = (usize, usize)> + Clone + use<'a>> {
        ensure!(
            given.len() == 1 || given.len() == self.ndim(),
            Shape,
            "shape {} needs a pair of widths for each axis, or one for all, not {}",
            self.shape(),
            given.len()
        );
        Ok(given.iter().copied().cycle().take(self.ndim()))
    }

    fn pad_with(&self, widths: &[(usize, usize)], value: Arg<'_>) -> Result<NdArray> {
        let (inner, widths) = (self.shape(), self.widths(widths)?);
        check_assignable(value, &Shape::default(), self.into())?;
        if let Arg::Number(number, _) = value {
            fit(number, self.dtype())?;
        }
        let grown =
            |(len, (before, after)): (&usize, _)| len.saturating_add(before).saturating_add(after);
        let shape: Shape = inner.iter().zip(widths.clone()).map(grown).collect();
        let before: Dims = widths.map(|(before, _)| before).collect();
        let result = Spec::from(self).header(shape.checked()?);
        NdArray::call(Primitive::Pad { result, before: &before }, &[self.arg(), value])
    }

    /// Moves the entries of `axis` on by `shift`, bringing those that fall off round to the start.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 2, 3].roll(1, 0)?, ndweave::array![3, 1, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn roll(&self, shift: impl Integer, axis: impl Integer) -> Result<NdArray> {
        named("roll", || self.roll_by(shift.widen(), self.axis(axis)?))
    }

    fn roll_by(&self, shift: i128, axis: usize) -> Result<NdArray> {
        let len = self.shape()[axis];
        let moved = shift.checked_rem_euclid(len as i128).unwrap_or(0) as usize;
        if moved == 0 {
            return Ok(self.clone());
        }
        join(&[self.range(axis, len - moved, moved), self.range(axis, 0, len - moved)], 0, axis)
    }
}
