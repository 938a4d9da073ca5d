//! Padding an array with its own elements.

use ndweave_core::DType;

use super::concat;
use crate::array::{NdArray, arange};
use crate::error::{Result, ensure, named};

/// How [`extend`](NdArray::extend) goes on beyond the end of `a b c`.
///
/// ```
/// use ndweave::array;
///
/// assert_eq!(array![1, 2].extend([(0, 2)], ndweave::Border::Wrap)?, array![1, 2, 1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Border {
    /// `c c c`
    Edge,
    /// `b a b`
    Reflect,
    /// `c b a`
    Symmetric,
    /// `a b c`
    Wrap,
}

impl NdArray {
    /// As [`pad`](NdArray::pad), with the array's own elements in place of a constant.
    ///
    /// # Errors
    ///
    /// Fails unless there is a pair of widths for each axis or one for all, or if an empty axis is to grow.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1, 2, 3].extend([(2, 1)], ndweave::Border::Reflect)?, array![3, 2, 1, 2, 3, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn extend(&self, widths: impl AsRef<[(usize, usize)]>, border: Border) -> Result<NdArray> {
        named("extend", || {
            let widths = self.widths(widths.as_ref())?;
            widths.enumerate().try_fold(self.clone(), |array, (axis, widths)| {
                array.extended(axis, widths, border)
            })
        })
    }

    fn extended(
        self,
        axis: usize,
        (before, after): (usize, usize),
        border: Border,
    ) -> Result<NdArray> {
        let len = self.shape()[axis];
        if (before, after) == (0, 0) {
            return Ok(self);
        }
        ensure!(len > 0, Shape, "axis {axis} has no elements to extend");
        let margin = |start: usize, back: usize, count: usize| {
            let places =
                arange(0, count, 1, self.spec(DType::I64))?.try_add(start)?.try_sub(back)?;
            // A period is the axis, and then its mirror image.
            let mirrored = |period: usize, sum: usize| {
                let phase = places.try_rem(period)?;
                phase.minimum((-&phase).try_add(sum)?)
            };
            let sources = match border {
                Border::Edge => places.clip(0, len - 1),
                Border::Reflect => mirrored(2 * len - 2, 2 * len - 2),
                Border::Symmetric => mirrored(2 * len, 2 * len - 1),
                Border::Wrap => places.try_rem(len),
            };
            self.take(sources?, axis)
        };
        concat([&margin(0, before, before)?, &self, &margin(len, 0, after)?], axis)
    }
}
