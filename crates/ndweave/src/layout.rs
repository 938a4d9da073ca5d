//! Arithmetic on shapes: how many slices, vectors and tensors there are, and where each starts.
//!
//! This is ND4J's `NDArrayMath`. A slice fixes axis 0, or the axes given. Offsets count elements in
//! row-major order, and division rounds down. An index is not checked against the shape.
//!
//! # Errors
//!
//! Every function fails if an axis is out of range or repeated, if the rank is too low, if it would
//! divide by 0, or if the result overflows.

use crate::array::NdArray;
use crate::error::{Result, ensure, failure, named};
use crate::vocabulary::{Axes, Integer, Shape};

/// The number of elements in a slice that fixes `axes`.
///
/// ```
/// assert_eq!(ndweave::layout::length_per_slice([2, 3, 4, 5], [1, 2])?, 10);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "lengthPerSlice")]
pub fn length_per_slice(shape: impl Into<Shape>, axes: impl Into<Axes>) -> Result<usize> {
    named("length_per_slice", || product(&without(&shape.into(), &axes.into())?))
}

/// The offset of slice `index`.
///
/// ```
/// assert_eq!(ndweave::layout::offset_for_slice([2, 3, 4], 1)?, 12);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "offsetForSlice")]
pub fn offset_for_slice(shape: impl Into<Shape>, index: usize) -> Result<usize> {
    named("offset_for_slice", || map_index_onto_tensor(shape, index, 0))
}

/// The number of vectors along the last axis.
///
/// ```
/// assert_eq!(ndweave::layout::num_vectors([2, 3, 4])?, 6);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "numVectors")]
pub fn num_vectors(shape: impl Into<Shape>) -> Result<usize> {
    named("num_vectors", || length_per_slice(shape, -1))
}

/// The number of vectors in a slice that fixes `axes`.
///
/// ```
/// assert_eq!(ndweave::layout::vectors_per_slice([2, 3, 4, 5], 0)?, 12);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "vectorsPerSlice")]
pub fn vectors_per_slice(shape: impl Into<Shape>, axes: impl Into<Axes>) -> Result<usize> {
    named("vectors_per_slice", || num_vectors(without(&shape.into(), &axes.into())?))
}

/// The number of matrices in a slice, from rank 3 on.
///
/// ```
/// assert_eq!(ndweave::layout::matrices_per_slice([2, 3, 4, 5])?, 3);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "matricesPerSlice")]
pub fn matrices_per_slice(shape: impl Into<Shape>) -> Result<usize> {
    let shape = shape.into();
    named("matrices_per_slice", || {
        ensure!(shape.rank() >= 3, Shape, "a slice of shape {shape} is less than a matrix");
        product(&shape.slice(1, -2))
    })
}

/// The number of whole tensors of shape `tensor` in a slice.
///
/// ```
/// assert_eq!(ndweave::layout::tensors_per_slice([2, 3, 4, 5], [4, 5])?, 3);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "tensorsPerSlice")]
pub fn tensors_per_slice(shape: impl Into<Shape>, tensor: impl Into<Shape>) -> Result<usize> {
    named("tensors_per_slice", || divide(length_per_slice(shape, 0)?, product(&tensor.into())?))
}

/// The slice in which tensor `index`, of shape `tensor`, starts.
///
/// ```
/// assert_eq!(ndweave::layout::slice_offset_for_tensor([2, 3, 4, 5], 3, [4, 5])?, 1);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "sliceOffsetForTensor")]
pub fn slice_offset_for_tensor(
    shape: impl Into<Shape>,
    index: usize,
    tensor: impl Into<Shape>,
) -> Result<usize> {
    named("slice_offset_for_tensor", || {
        divide(product(&tensor.into().concat(index))?, length_per_slice(shape, 0)?)
    })
}

/// The offset of slice `index`, of those that fix `axes`.
///
/// ```
/// assert_eq!(ndweave::layout::map_index_onto_tensor([2, 3, 4, 5], 2, [0, 1])?, 40);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "mapIndexOntoTensor")]
pub fn map_index_onto_tensor(
    shape: impl Into<Shape>,
    index: usize,
    axes: impl Into<Axes>,
) -> Result<usize> {
    named("map_index_onto_tensor", || product(&[index, length_per_slice(shape, axes)?]))
}

/// The offset of vector `index`.
///
/// ```
/// assert_eq!(ndweave::layout::map_index_onto_vector([2, 3, 4], 2)?, 8);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "mapIndexOntoVector")]
pub fn map_index_onto_vector(shape: impl Into<Shape>, index: usize) -> Result<usize> {
    named("map_index_onto_vector", || product(&[index, last(&shape.into())?]))
}

/// The vector that holds element `index`, or the last one if that is past the end.
///
/// ```
/// assert_eq!(ndweave::layout::row_number([2, 3, 4], 9)?, 2);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "rowNumber")]
pub fn row_number(shape: impl Into<Shape>, index: usize) -> Result<usize> {
    let shape = shape.into();
    named("row_number", || {
        let vectors = num_vectors(&shape)?;
        ensure!(vectors > 0, Shape, "shape {shape} has no vectors");
        Ok(divide(index, last(&shape)?)?.min(vectors - 1))
    })
}

/// Where row-major element `index` lies in a buffer with these `strides`, one for each axis.
///
/// ```
/// assert_eq!(ndweave::layout::linear_offset([2, 3, 4], [1, 2, 6], 9)?, 10);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "linearOffset")]
pub fn linear_offset<I: Integer>(
    shape: impl Into<Shape>,
    strides: impl AsRef<[I]>,
    index: usize,
) -> Result<isize> {
    named("linear_offset", || offset(&axes_of(&shape.into(), strides.as_ref())?, index))
}

/// [`linear_offset`] of every element, as an `I64` vector.
///
/// ```
/// let offsets = ndweave::layout::linear_offsets([2, 3], [1, 2])?;
/// assert_eq!(offsets, ndweave::array![0, 2, 4, 1, 3, 5]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("linearIndices", "LinearIndex"))]
pub fn linear_offsets<I: Integer>(
    shape: impl Into<Shape>,
    strides: impl AsRef<[I]>,
) -> Result<NdArray> {
    fn body(shape: &Shape, axes: &[(usize, i128)]) -> Result<NdArray> {
        let (mut indices, mut failure) = (0.., None);
        let offsets =
            NdArray::generate(&shape.product().into(), crate::Context::current(), || {
                offset(axes, indices.next().unwrap_or(0)).unwrap_or_else(|error| {
                    failure.get_or_insert(error);
                    0
                })
            })?;
        failure.map_or(Ok(offsets), Err)
    }
    named("linear_offsets", || {
        let shape = shape.into().checked()?;
        body(&shape, &axes_of(&shape, strides.as_ref())?)
    })
}

fn axes_of(shape: &Shape, strides: &[impl Integer]) -> Result<Vec<(usize, i128)>> {
    ensure!(
        strides.len() == shape.rank(),
        Shape,
        "shape {shape} needs {} strides, not {}",
        shape.rank(),
        strides.len()
    );
    Ok(shape.iter().zip(strides).map(|(&len, stride)| (len, stride.widen())).collect())
}

fn offset(axes: &[(usize, i128)], index: usize) -> Result<isize> {
    let (mut rest, mut offset) = (index, Some(0i128));
    for (axis, &(len, stride)) in axes.iter().enumerate().rev() {
        // An index past the end goes on along axis 0.
        let outer = if axis == 0 { 0 } else { divide(rest, len)? };
        let step = ((rest - outer * len) as i128).checked_mul(stride);
        (rest, offset) =
            (outer, offset.zip(step).and_then(|(offset, step)| offset.checked_add(step)));
    }
    let offset = offset.and_then(|offset| offset.try_into().ok());
    offset.ok_or_else(|| failure!(Value, "the offset of element {index} overflows"))
}

fn without(shape: &Shape, axes: &Axes) -> Result<Shape> {
    let axes = axes.resolve(shape.rank())?;
    Ok((0..shape.rank()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]).collect())
}

fn last(shape: &Shape) -> Result<usize> {
    shape.last().copied().ok_or_else(|| failure!(Shape, "shape () has no vectors"))
}

fn product(factors: &[usize]) -> Result<usize> {
    let product = factors.iter().try_fold(1usize, |product, &factor| product.checked_mul(factor));
    let product = if factors.contains(&0) { Some(0) } else { product };
    product.ok_or_else(|| failure!(Value, "the product of {factors:?} overflows"))
}

fn divide(count: usize, len: usize) -> Result<usize> {
    count.checked_div(len).ok_or_else(|| failure!(Value, "cannot divide {count} by a length of 0"))
}
