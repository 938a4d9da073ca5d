//! A model's parameters as one vector.

use crate::array::{NdArray, full, ones};
use crate::assemble::concat;
use crate::error::{Result, ensure, named};
use crate::vocabulary::Shape;

/// Joins `arrays` along axis 0, and ends with one row of ones: for vectors, a single 1.
///
/// # Errors
///
/// Fails as [`concat()`] does.
///
/// ```
/// use ndweave::{array, learn::append_bias};
///
/// assert_eq!(append_bias([array![5, 6], array![7]])?, array![5, 6, 7, 1]);
/// assert_eq!(append_bias([array![[5], [6]]])?, array![[5], [6], [1]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "appendBias")]
pub fn append_bias(arrays: impl IntoIterator<Item: AsRef<NdArray>>) -> Result<NdArray> {
    fn body(mut arrays: Vec<NdArray>) -> Result<NdArray> {
        if let Some(first) = arrays.first() {
            arrays.push(ones(Shape::from(1).concat(first.shape().drop(1)), first)?);
        }
        concat(arrays, 0)
    }
    named("append_bias", || body(arrays.into_iter().map(|array| array.as_ref().clone()).collect()))
}

/// The elements of each array in turn, in row-major order, as one vector of their common dtype.
///
/// # Errors
///
/// Fails if there are no arrays, or if there is no room.
///
/// ```
/// use ndweave::{array, learn::flatten_params};
///
/// assert_eq!(flatten_params([array![[1, 2], [3, 4]], array![5]])?, array![1, 2, 3, 4, 5]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("toFlattened", "parameters_to_vector"))]
pub fn flatten_params(arrays: impl IntoIterator<Item: AsRef<NdArray>>) -> Result<NdArray> {
    named("flatten_params", || concat(arrays.into_iter().map(|array| array.as_ref().ravel()), 0))
}

/// Undoes [`flatten_params`]: fills each array in turn from the vector `theta`. The arrays keep
/// their shapes and dtypes.
///
/// # Errors
///
/// Fails, changing nothing, unless `theta` is a vector of exactly as many elements as they have, or
/// if it is complex and one of them is not.
///
/// ```
/// use ndweave::{array, learn::set_params};
///
/// let (mut w, mut b) = (array![[0.0f32], [0.0]], array![0.0]);
/// set_params(array![1.0, 2.0, 3.0], [&mut w, &mut b])?;
/// assert_eq!((w, b), (array![[1.0], [2.0]], array![3.0]));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("setParams", "vector_to_parameters"))]
pub fn set_params<'a>(
    theta: impl AsRef<NdArray>,
    arrays: impl IntoIterator<Item = &'a mut NdArray>,
) -> Result<()> {
    fn body(theta: &NdArray, arrays: Vec<&mut NdArray>) -> Result<()> {
        let total: u128 = arrays.iter().map(|array| array.size() as u128).sum();
        ensure!(
            theta.ndim() == 1 && theta.size() as u128 == total,
            Shape,
            "the arrays need a vector of {total} elements, not shape {}",
            theta.shape()
        );
        let (mut values, mut start) = (Vec::new(), 0);
        for array in &arrays {
            let part = theta.range(0, start, array.size()).reshape_to(array.shape())?;
            values.push(full(array.shape(), part, &**array)?);
            start += array.size();
        }
        arrays.into_iter().zip(values).for_each(|(array, value)| *array = value);
        Ok(())
    }
    named("set_params", || body(theta.as_ref(), arrays.into_iter().collect()))
}
