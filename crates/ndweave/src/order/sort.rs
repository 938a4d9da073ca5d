//! Sorting along an axis.

use ndweave_core::kernel::Direction;
use ndweave_engine::Primitive;

use crate::DType;
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, failure, named};
use crate::vocabulary::Integer;

/// What [`top_k`](NdArray::top_k) finds.
///
/// ```
/// assert_eq!(ndweave::array![4, 9, 7].top_k(2, 0)?.indices, ndweave::array![1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TopK {
    /// The greatest elements, in descending order.
    pub values: NdArray,
    /// Their positions along the axis, as `I64`.
    pub indices: NdArray,
}

impl NdArray {
    /// Sorts each lane along `axis`, least first. Equal elements keep their order and their bits.
    ///
    /// -0 equals +0, and every NaN comes last. Complex numbers go by real part, then imaginary
    /// part; after them come those whose imaginary part alone is NaN, then the other NaNs.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// let a = ndweave::array![[3, 1, 2], [0, 5, 4]];
    /// assert_eq!(a.sort(-1)?, ndweave::array![[1, 2, 3], [0, 4, 5]]);
    /// assert_eq!(a.sort(0)?, ndweave::array![[0, 1, 2], [3, 5, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn sort(&self, axis: impl Integer) -> Result<NdArray> {
        named("sort", || self.sorted(self.axis(axis)?, Direction::Ascending))
    }

    /// As [`sort`](NdArray::sort), with NaN first and then the greatest.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 3, 2].sort_descending(0)?, ndweave::array![3, 2, 1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn sort_descending(&self, axis: impl Integer) -> Result<NdArray> {
        named("sort_descending", || self.sorted(self.axis(axis)?, Direction::Descending))
    }

    /// The positions along `axis`, as `I64`, from which [`sort`](NdArray::sort) takes its elements.
    ///
    /// It is stable: the positions of equal elements ascend.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![5, 2, 5, 1].argsort(0)?, ndweave::array![3, 1, 0, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "sortWithIndices")]
    pub fn argsort(&self, axis: impl Integer) -> Result<NdArray> {
        named("argsort", || self.positions(self.axis(axis)?, Direction::Ascending, None))
    }

    /// As [`argsort`](NdArray::argsort), with NaN first and then the greatest. The positions of
    /// equal elements still ascend, so this is not `argsort` reversed.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![5, 2, 5, 1].argsort_descending(0)?, ndweave::array![0, 2, 1, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn argsort_descending(&self, axis: impl Integer) -> Result<NdArray> {
        named("argsort_descending", || {
            self.positions(self.axis(axis)?, Direction::Descending, None)
        })
    }

    /// The first `k` along `axis` of [`sort_descending`](NdArray::sort_descending) and of
    /// [`argsort_descending`](NdArray::argsort_descending), found without sorting the rest.
    ///
    /// For the least, slice the result of [`sort`](NdArray::sort) or [`argsort`](NdArray::argsort).
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, or if it is shorter than `k`.
    ///
    /// ```
    /// use ndweave::{TopK, array};
    ///
    /// let TopK { values, indices, .. } = array![0.1, 0.4, 0.2, 0.3].top_k(2, -1)?;
    /// assert_eq!(values, array![0.4, 0.3]);
    /// assert_eq!(indices, array![1, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "topk")]
    pub fn top_k(&self, k: usize, axis: impl Integer) -> Result<TopK> {
        named("top_k", || self.first(k, self.axis(axis)?, Direction::Descending))
    }

    /// The `k` least values along `axis`, least first, and their positions. NaN counts as the greatest.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, or if it is shorter than `k`.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![5, 1, 9, 3].bottom_k(2, 0)?.indices, array![1, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "smallest")]
    pub fn bottom_k(&self, k: usize, axis: impl Integer) -> Result<TopK> {
        named("bottom_k", || self.first(k, self.axis(axis)?, Direction::Ascending))
    }

    fn first(&self, k: usize, axis: usize, direction: Direction) -> Result<TopK> {
        let len = self.shape()[axis];
        ensure!(k <= len, Value, "k is {k}, but axis {axis} has only {len} elements");
        let indices = self.positions(axis, direction, Some(k))?;
        Ok(TopK { values: self.take_along_axis(&indices, axis)?, indices })
    }

    fn sorted(&self, axis: usize, direction: Direction) -> Result<NdArray> {
        if self.size() == 0 {
            return zeros(self.shape(), self);
        }
        if self.is_traced() {
            return self.take_along_axis(self.positions(axis, direction, None)?, axis);
        }
        self.swap_axes(axis, -1)?.apply(Primitive::Sort(direction))?.swap_axes(axis, -1)
    }

    /// The positions of the first `count` elements in order, or of all.
    fn positions(
        &self,
        axis: usize,
        direction: Direction,
        count: Option<usize>,
    ) -> Result<NdArray> {
        let (rows, len) = (self.swap_axes(axis, -1)?, self.shape()[axis]);
        let count = count.unwrap_or(len);
        let shape = rows.shape().slice(0, -1).concat(count);
        let positions = match shape.contains(&0) {
            true => zeros(shape, self.spec(DType::I64)),
            false => rows.apply(Primitive::ArgSort { direction, count }),
        };
        positions?.swap_axes(axis, -1)
    }
}

/// The positions that sort along `axis` by the last of `keys`, with ties decided by the one before, and so
/// on.
///
/// # Errors
///
/// Fails unless there are some keys, all of one shape, which has that axis.
///
/// ```
/// use ndweave::array;
///
/// let (first_names, surnames) = (array![2, 1, 3], array![7, 7, 5]);
/// assert_eq!(ndweave::lexsort([first_names, surnames], 0)?, array![2, 1, 0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn lexsort(
    keys: impl IntoIterator<Item: AsRef<NdArray>>,
    axis: impl Integer,
) -> Result<NdArray> {
    named("lexsort", || {
        let mut keys = keys.into_iter();
        let first = keys.next().ok_or_else(|| failure!(Value, "there must be at least one key"))?;
        keys.try_fold(first.as_ref().argsort(axis)?, |order, key| {
            let (key, shape) = (key.as_ref(), order.shape());
            ensure!(
                key.shape() == shape,
                Shape,
                "the keys have shapes {shape} and {}",
                key.shape()
            );
            order.take_along_axis(key.take_along_axis(&order, axis)?.argsort(axis)?, axis)
        })
    })
}
