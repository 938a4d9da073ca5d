//! Coordinates of the points of a grid.

use super::collect;
use crate::array::NdArray;
use crate::error::{Result, named};
use crate::vocabulary::Shape;

/// Which axis of a [`meshgrid`] each coordinate runs along.
///
/// ```
/// let vectors = [ndweave::array![1, 2], ndweave::array![5, 6, 7]];
/// assert_eq!(ndweave::meshgrid(vectors, ndweave::Indexing::Xy)?[0].shape(), [3, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Indexing {
    /// As in a picture: the first runs along axis 1, and the second along axis 0. NumPy's default.
    Xy,
    /// As in a matrix: coordinate `k` runs along axis `k`.
    Ij,
}

/// Each vector of coordinates, broadcast to the grid that they span. The results take no memory.
///
/// # Errors
///
/// Fails if the grid is too large.
///
/// ```
/// use ndweave::{Indexing, array, meshgrid};
///
/// let grid = meshgrid([array![1, 2], array![5, 6, 7]], Indexing::Ij)?;
/// assert_eq!(grid, [array![[1, 1, 1], [2, 2, 2]], array![[5, 6, 7], [5, 6, 7]]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn meshgrid(
    vectors: impl IntoIterator<Item: AsRef<NdArray>>,
    indexing: Indexing,
) -> Result<Vec<NdArray>> {
    fn body(vectors: &[NdArray], indexing: Indexing) -> Result<Vec<NdArray>> {
        vectors.windows(2).try_for_each(|pair| pair[0].context_with(&pair[1]).map(drop))?;
        let rank = vectors.len();
        let axis_of =
            |k: usize| if indexing == Indexing::Xy && rank > 1 && k < 2 { 1 - k } else { k };
        let shape =
            (0..rank).map(|axis| vectors[axis_of(axis)].size()).collect::<Shape>().checked()?;
        let spread = |(k, vector): (usize, &NdArray)| {
            let along = (0..rank).map(|axis| (axis == axis_of(k)).then_some(0));
            vector.ravel().arrange(along).broadcast_to(&shape)
        };
        vectors.iter().enumerate().map(spread).collect()
    }
    named("meshgrid", || body(&collect(vectors), indexing))
}
