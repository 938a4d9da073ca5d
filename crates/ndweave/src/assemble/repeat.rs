//! Repeating an array, or its entries.

use crate::array::{NdArray, empty, zeros};
use crate::error::{Result, ensure, named};
use crate::select::{Indices, integer_range};
use crate::vocabulary::{Integer, Shape};

/// An index may be eight times the size of the element that it picks, so they are made in batches.
const INDICES_AT_ONCE: usize = 1 << 18;

impl NdArray {
    /// Whole copies of the array, `copies[k]` of them along axis `k`. Whichever of the two has fewer
    /// axes gains leading ones.
    ///
    /// # Errors
    ///
    /// Fails if the result is too large.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 2].tile([2, 2])?, ndweave::array![[1, 2, 1, 2], [1, 2, 1, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "repmat")]
    pub fn tile(&self, copies: impl Into<Shape>) -> Result<NdArray> {
        let copies = copies.into();
        let ones = std::iter::repeat_n(1, self.ndim().saturating_sub(copies.rank()));
        let factors: Vec<_> = ones.chain(copies.iter().copied()).map(|count| [count, 1]).collect();
        named("tile", || self.with_rank(factors.len()).stretch(&factors))
    }

    /// Each entry of `axis`, several times in a row. `counts` is one number, or one for each entry.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis, if a count is negative or missing, or if the result is too
    /// large.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 2].repeat(2, 0)?, ndweave::array![1, 1, 2, 2]);
    /// assert_eq!(ndweave::array![1, 2, 3].repeat([2, 0, 1], 0)?, ndweave::array![1, 1, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn repeat(&self, counts: impl Indices, axis: impl Integer) -> Result<NdArray> {
        named("repeat", || self.repeat_each(&counts.to_array(self.context())?, self.axis(axis)?))
    }

    fn repeat_each(&self, counts: &NdArray, axis: usize) -> Result<NdArray> {
        let len = self.shape()[axis];
        ensure!(
            counts.ndim() <= 1 && (counts.size() == 1 || counts.size() == len),
            Shape,
            "axis {axis} of shape {} needs 1 or {len} counts, not shape {}",
            self.shape(),
            counts.shape()
        );
        let least = integer_range(counts)?.map_or(0, |range| *range.start());
        ensure!(least >= 0, Value, "a count is {least}, but must be at least 0");
        if counts.size() == 1 {
            let count = counts.item()?;
            let factor = |k| [1, if k == axis { count } else { 1 }];
            return self.stretch(&(0..self.ndim()).map(factor).collect::<Vec<_>>());
        }
        let counts = counts.to_vec::<usize>()?;
        let total = counts.iter().fold(0usize, |total, &count| total.saturating_add(count));
        let mut shape = self.shape().clone();
        shape.0[axis] = total;
        let (mut repeated, mut start) = (empty(shape, self)?, 0);
        let mut entries =
            (0i64..).zip(counts).flat_map(|(entry, count)| std::iter::repeat_n(entry, count));
        while start < total && self.size() > 0 {
            let indices: Vec<_> = entries.by_ref().take(INDICES_AT_ONCE).collect();
            let end = start + indices.len();
            repeated.slice_axis_mut(axis, start..end)?.assign(self.take(&indices, axis)?)?;
            start = end;
        }
        Ok(repeated)
    }

    /// Repeats each axis whole, and each of its entries, by the two `factors` for that axis.
    fn stretch(&self, factors: &[[usize; 2]]) -> Result<NdArray> {
        let grown = |(&len, [whole, each]): (&usize, &[usize; 2])| {
            len.saturating_mul(*whole).saturating_mul(*each)
        };
        let shape = self.shape().iter().zip(factors).map(grown).collect::<Shape>().checked()?;
        if shape.contains(&0) {
            return zeros(shape, self);
        }
        let all = self.window();
        let mut window = all.origin();
        for ((&len, &stride), &[whole, each]) in all.shape.iter().zip(&all.strides).zip(factors) {
            // Only long axes are kept, so that there are never too many.
            for (len, stride) in
                [(whole, 0), (len, stride), (each, 0)].into_iter().filter(|&(len, _)| len > 1)
            {
                window.push(len, stride);
            }
        }
        self.view(&window).copied()?.reshape_to(&shape)
    }
}
