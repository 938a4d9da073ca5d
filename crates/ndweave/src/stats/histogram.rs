//! Counting the values that fall in each of some intervals.

use std::ops::RangeInclusive;

use ndweave_core::{DType, Kind};

use crate::array::{NdArray, linspace, zeros};
use crate::error::{Result, ensure, named};
use crate::math::{fractional, select};
use crate::order::Side;

/// A value's place takes up to 16 times its size to find, so they are counted in batches.
const VALUES_AT_ONCE: usize = 1 << 17;

/// The intervals of a [`histogram`](NdArray::histogram): a number of equal ones from the least
/// value to the greatest, a number and a range such as `(10, 0.0..=1.0)`, or an array of their edges.
///
/// ```
/// let a = ndweave::array![0.1, 0.2, 0.7];
/// assert_eq!(a.histogram((2, 0.0..=2.0))?.counts, ndweave::array![3, 0]);
/// assert_eq!(a.histogram(ndweave::array![0.0, 0.15, 1.0])?.counts, ndweave::array![1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bins(Spacing);

#[derive(Clone, Debug)]
enum Spacing {
    Equal(usize, Option<(f64, f64)>),
    Edges(NdArray),
}

impl From<usize> for Bins {
    fn from(count: usize) -> Bins {
        Bins(Spacing::Equal(count, None))
    }
}

impl From<(usize, RangeInclusive<f64>)> for Bins {
    fn from((count, range): (usize, RangeInclusive<f64>)) -> Bins {
        Bins(Spacing::Equal(count, Some(range.into_inner())))
    }
}

impl From<NdArray> for Bins {
    fn from(edges: NdArray) -> Bins {
        Bins(Spacing::Edges(edges))
    }
}

impl From<&NdArray> for Bins {
    fn from(edges: &NdArray) -> Bins {
        edges.clone().into()
    }
}

/// What [`NdArray::histogram`] gives.
///
/// ```
/// let histogram = ndweave::array![1, 2, 3].histogram(4)?;
/// assert_eq!((histogram.counts.size(), histogram.edges.size()), (4, 5));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Histogram {
    /// The number of values in each bin, as `I64`.
    pub counts: NdArray,
    /// Where each bin starts, and where the last one ends.
    pub edges: NdArray,
}

impl NdArray {
    /// Counts all the elements into `bins`. A bin holds its lower edge, and the last one its upper
    /// edge too. NaN, and values outside the edges, are left out.
    ///
    /// # Errors
    ///
    /// Fails if the array is complex, if there are no bins, if the edges decrease, or if the range
    /// of equal bins is not finite or too narrow for them.
    ///
    /// ```
    /// let histogram = ndweave::array![1, 2, 2, 5].histogram(2)?;
    /// assert_eq!(histogram.counts, ndweave::array![3, 1]);
    /// assert_eq!(histogram.edges, ndweave::array![1, 3, 5]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn histogram(&self, bins: impl Into<Bins>) -> Result<Histogram> {
        named("histogram", || self.count_into(bins.into()))
    }

    fn count_into(&self, Bins(spacing): Bins) -> Result<Histogram> {
        ensure!(Kind::of(self.dtype()) != Kind::Complex, DType, "not defined for {}", self.dtype());
        let edges = match spacing {
            Spacing::Equal(count, range) => self.equal_edges(count, range)?,
            Spacing::Edges(edges) => self.context_with(&edges).and_then(|_| checked(edges))?,
        };
        // Bin `k` is place `k + 1`, between the values that are too low and those too high.
        let (bins, last, values) = (edges.size() - 1, edges.row(-1)?, self.ravel());
        let mut counts = zeros(bins + 2, (DType::I64, self.context()))?;
        // A GPU is waited for after each part, and has no cache that a small one would stay in.
        let at_once = VALUES_AT_ONCE * if self.context().traits().starts_quickly { 1 } else { 256 };
        for start in (0..values.size()).step_by(at_once) {
            let values = values.range(0, start, at_once.min(values.size() - start));
            let places =
                select(values.equal(&last)?, bins, edges.searchsorted(&values, Side::Right)?)?;
            counts.put_add(places, 1, 0)?;
        }
        Ok(Histogram { counts: counts.range(0, 1, bins), edges })
    }

    fn equal_edges(&self, count: usize, range: Option<(f64, f64)>) -> Result<NdArray> {
        ensure!(count > 0, Value, "there must be at least one bin");
        let (low, high) = match range {
            Some(range) => range,
            None if self.size() == 0 => (0.0, 1.0),
            None => (self.min(..)?.item()?, self.max(..)?.item()?),
        };
        ensure!(
            low.is_finite() && high.is_finite() && low <= high,
            Value,
            "the range {low:?} to {high:?} must be finite and not reversed"
        );
        let margin = if low == high { 0.5 } else { 0.0 };
        let spec = (fractional(self.dtype()), self.context());
        let edges = linspace(low - margin, high + margin, count.saturating_add(1), spec)?;
        ensure!(
            edges.diff(1, 0)?.greater(0)?.all(..)?.item()?,
            Value,
            "the range {low:?} to {high:?} cannot be cut into {count} bins in {}",
            edges.dtype()
        );
        if range.is_some() || !self.is_traced() || self.size() == 0 {
            return Ok(edges);
        }
        // The edges move with the least value and the greatest.
        let shares = linspace(0, 1, count + 1, spec)?;
        let moving =
            (1.0 - &shares).try_mul(self.min(..)?)?.try_add(shares.try_mul(self.max(..)?)?)?;
        edges.try_add(moving.try_sub(moving.stop_gradient())?)
    }
}

fn checked(edges: NdArray) -> Result<NdArray> {
    ensure!(
        edges.ndim() == 1 && edges.size() >= 2,
        Shape,
        "the edges must be a vector of at least 2, not shape {}",
        edges.shape()
    );
    ensure!(
        !matches!(edges.dtype(), DType::C64 | DType::C128),
        DType,
        "the edges cannot be {}",
        edges.dtype()
    );
    let rising = edges.slice(1..)?.greater_equal(edges.slice(..-1)?)?;
    ensure!(rising.all(..)?.item()?, Value, "the edges must not decrease, or be NaN");
    Ok(edges)
}
