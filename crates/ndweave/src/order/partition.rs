//! Putting one element of each lane where a sort would.

use ndweave_core::{DType, Kind};

use crate::array::{NdArray, arange};
use crate::assemble::stack;
use crate::error::{Result, ensure, named};
use crate::vocabulary::Integer;

impl NdArray {
    /// Each lane along `axis` with the element that a sort puts at `rank` in that place, the lesser ones
    /// before it and the greater ones after it.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, or if `rank` is beyond it.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![5, 2, 9, 1, 3].partition(2, 0)?, array![2, 1, 3, 5, 9]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn partition(&self, rank: usize, axis: impl Integer) -> Result<NdArray> {
        named("partition", || self.parted(rank, self.axis(axis)?, |rows| Ok(rows.clone())))
    }

    /// The positions from which [`partition`](NdArray::partition) takes its elements.
    ///
    /// # Errors
    ///
    /// As for `partition`.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![5, 2, 9, 1, 3].argpartition(2, 0)?, array![1, 3, 4, 0, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn argpartition(&self, rank: usize, axis: impl Integer) -> Result<NdArray> {
        let positions = |rows: &NdArray| {
            arange(0, rows.dim(-1)?, 1, rows.spec(DType::I64))?.broadcast_like(rows)
        };
        named("argpartition", || self.parted(rank, self.axis(axis)?, positions))
    }

    /// Rearranges what `items` makes of the lanes. Each of the three parts of a real lane keeps its order.
    fn parted(
        &self,
        rank: usize,
        axis: usize,
        items: impl Fn(&NdArray) -> Result<NdArray>,
    ) -> Result<NdArray> {
        let (rows, len) = (self.swap_axes(axis, -1)?, self.shape()[axis]);
        ensure!(rank < len, Value, "rank {rank} is out of range for axis {axis} of length {len}");
        if Kind::of(self.dtype()) == Kind::Complex || self.size() == 0 {
            return items(&rows)?.take_along_axis(rows.argsort(-1)?, -1)?.swap_axes(axis, -1);
        }
        let keys = rows.stop_gradient().row_major()?;
        let pivots =
            keys.order_statistics([self.ndim() - 1].into_iter().collect(), &[rank as i64])?;
        let pivots = pivots.reshape_to(&rows.shape().slice(0, -1).concat(1))?;
        let precedes =
            |a: &NdArray, b: &NdArray| a.less(b)?.try_bitor(b.isnan().greater(a.isnan())?);
        let (before, after) = (precedes(&keys, &pivots)?, precedes(&pivots, &keys)?);
        let parts = stack([&before, &before.equal(&after)?, &after], -2)?;
        let items = items(&rows)?.expand_dims(-2)?.broadcast_like(&parts)?;
        items.filter(parts)?.reshape_to(rows.shape())?.swap_axes(axis, -1)
    }
}
