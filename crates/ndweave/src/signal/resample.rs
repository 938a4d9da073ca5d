//! Changing the size of an array's last axes.

use ndweave_core::Reduction;

use super::pool::{Windows, pool};
use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::vocabulary::Shape;

/// The block of `shape` in the middle of the last axes, one for each length. It takes no memory.
///
/// Along each of them, `m` entries of `n` start at `(n - m) / 2`, rounded down.
///
/// # Errors
///
/// Fails if there are more lengths than axes, or if one is longer than its axis.
///
/// ```
/// use ndweave::{array, signal::center};
///
/// assert_eq!(center(array![1, 2, 3, 4, 5], 2)?, array![2, 3]);
/// assert_eq!(center(array![[1, 2, 3], [4, 5, 6], [7, 8, 9]], [1, 3])?, array![[4, 5, 6]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn center(a: impl AsRef<NdArray>, shape: impl Into<Shape>) -> Result<NdArray> {
    fn body(a: &NdArray, shape: &Shape) -> Result<NdArray> {
        last_axes(a, shape)?.try_fold(a.clone(), |block, (axis, len)| {
            let whole = a.shape()[axis];
            ensure!(len <= whole, Shape, "a block of {shape} doesn't fit shape {}", a.shape());
            Ok(block.range(axis, (whole - len) / 2, len))
        })
    }
    named("center", || body(a.as_ref(), &shape.into()))
}

/// Repeats each element along the last axes, one for each factor, so many times in a row.
///
/// # Errors
///
/// Fails if there are more factors than axes, if one is 0, or if the result is too large.
///
/// ```
/// use ndweave::{array, signal::upsample};
///
/// assert_eq!(upsample(array![1, 2], 2)?, array![1, 1, 2, 2]);
/// assert_eq!(upsample(array![[1, 2]], [2, 1])?, array![[1, 2], [1, 2]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "upSample")]
pub fn upsample(a: impl AsRef<NdArray>, factors: impl Into<Shape>) -> Result<NdArray> {
    fn body(a: &NdArray, factors: &Shape) -> Result<NdArray> {
        // Inner axes go first, so that the larger copies are of whole rows.
        let mut axes = scaled_axes(a, factors)?.rev().filter(|&(_, factor)| factor > 1);
        axes.try_fold(a.clone(), |grown, (axis, factor)| grown.repeat(factor, axis))
    }
    named("upsample", || body(a.as_ref(), &factors.into()))
}

/// The mean of each whole block of the last axes, one for each factor, in the dtype of
/// [`mean`](NdArray::mean).
///
/// Entries that don't fill a block are dropped, so an axis shorter than its factor becomes empty.
///
/// # Errors
///
/// Fails if there are more factors than axes, or if one is 0.
///
/// ```
/// use ndweave::{array, signal::downsample};
///
/// assert_eq!(downsample(array![1, 2, 3, 4, 5], 2)?, array![1.5, 3.5]);
/// assert_eq!(downsample(array![[1, 2], [3, 6]], [2, 2])?, array![[3]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "downSample")]
pub fn downsample(a: impl AsRef<NdArray>, factors: impl Into<Shape>) -> Result<NdArray> {
    fn body(a: &NdArray, factors: &Shape) -> Result<NdArray> {
        let blocks = |(axis, factor)| Windows::blocks(a.shape(), axis, factor);
        pool(a, &scaled_axes(a, factors)?.map(blocks).collect::<Vec<_>>(), Reduction::Mean)
    }
    named("downsample", || body(a.as_ref(), &factors.into()))
}

/// Each of `numbers`, after the axis that it is for.
pub(super) fn last_axes(
    a: &NdArray,
    numbers: &Shape,
) -> Result<impl DoubleEndedIterator<Item = (usize, usize)>> {
    let (rank, count) = (a.ndim(), numbers.rank());
    ensure!(count <= rank, Shape, "{numbers} has more numbers than shape {} has axes", a.shape());
    Ok((rank - count..rank).zip(numbers.iter().copied()))
}

/// As [`last_axes`], for numbers that cannot be 0.
fn scaled_axes(
    a: &NdArray,
    factors: &Shape,
) -> Result<impl DoubleEndedIterator<Item = (usize, usize)>> {
    ensure!(!factors.contains(&0), Value, "the factors are {factors}, but must be at least 1");
    last_axes(a, factors)
}
