//! Counting the values that fall in each of some intervals.

use std::ops::RangeInclusive;

use ndweave_core::dtype::promote;
use ndweave_core::{DType, Kind};

use crate::array::{NdArray, linspace, zeros};
use crate::error::{Result, ensure, named};
use crate::math::{fractional, select};
use crate::order::Side;
use crate::vocabulary::Shape;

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
    /// The number of values in each bin, as `I64`, or the sum of their weights.
    pub counts: NdArray,
    /// Where each bin starts, and where the last one ends.
    pub edges: NdArray,
}

/// What [`histogram2d`] gives.
///
/// ```
/// use ndweave::array;
///
/// let found = ndweave::histogram2d(array![1, 2], array![3, 4], [2, 3], None)?;
/// assert_eq!((found.counts.size(), found.edges[1].size()), (6, 4));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Histogram2d {
    /// The number of points in each cell, as `I64`, or the sum of their weights. A row is a bin of `x`.
    pub counts: NdArray,
    /// The edges of the bins of `x`, and of `y`.
    pub edges: [NdArray; 2],
}

/// Counts the points (`x`, `y`) into a grid, with `bins` along each side as for
/// [`histogram`](NdArray::histogram).
///
/// # Errors
///
/// Fails as `histogram` does, or unless `x`, `y` and any `weights` have one shape.
///
/// ```
/// use ndweave::array;
///
/// let found = ndweave::histogram2d(array![0, 0, 9], array![0, 9, 9], [2, 2], None)?;
/// assert_eq!(found.counts, array![[1, 1], [0, 1]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn histogram2d(
    x: impl AsRef<NdArray>,
    y: impl AsRef<NdArray>,
    bins: [impl Into<Bins>; 2],
    weights: Option<&NdArray>,
) -> Result<Histogram2d> {
    let ([x, y], [x_bins, y_bins]) = ([x.as_ref(), y.as_ref()], bins.map(Into::into));
    named("histogram2d", || {
        let edges = [x.edges(x_bins)?, y.edges(y_bins)?];
        Ok(Histogram2d { counts: count(&[x, y], &edges, weights)?, edges })
    })
}

/// The counts in the grid that has these `edges` for each of the points' `coordinates`.
fn count(
    coordinates: &[&NdArray],
    edges: &[NdArray],
    weights: Option<&NdArray>,
) -> Result<NdArray> {
    let first = coordinates[0];
    for other in coordinates.iter().copied().chain(weights) {
        ensure!(
            other.shape() == first.shape(),
            Shape,
            "shapes {} and {} must be the same",
            first.shape(),
            other.shape()
        );
    }
    // Bin `k` is place `k + 1`, between the values that are too low and those too high.
    let places = edges.iter().map(|edges| edges.size() + 1).collect::<Shape>().checked()?;
    let dtype = weights.map_or(DType::I64, NdArray::dtype);
    let mut counts = zeros(places.product(), first.spec(promote(dtype, DType::I64)))?;
    let flat: Vec<_> = coordinates.iter().copied().chain(weights).map(NdArray::ravel).collect();
    // A GPU is waited for after each part, and has no cache that a small one would stay in.
    let at_once = VALUES_AT_ONCE * if first.context().traits().starts_quickly { 1 } else { 256 };
    for start in (0..first.size()).step_by(at_once) {
        let part = |k: usize| flat[k].range(0, start, at_once.min(first.size() - start));
        let place = |k: usize| {
            let (values, edges) = (part(k), &edges[k]);
            select(
                values.equal(edges.row(-1)?)?,
                edges.size() - 1,
                edges.searchsorted(&values, Side::Right)?,
            )
        };
        let cells = (1..edges.len())
            .try_fold(place(0)?, |cells, k| cells.try_mul(places[k])?.try_add(place(k)?))?;
        match weights {
            Some(_) => counts.put_add(cells, part(edges.len()), 0)?,
            None => counts.put_add(cells, 1, 0)?,
        }
    }
    let inner = |counts: NdArray, axis| counts.range(axis, 1, places[axis] - 2);
    Ok((0..edges.len()).fold(counts.reshape_to(&places)?, inner).cast(dtype))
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
        named("histogram", || self.count_into(bins.into(), None))
    }

    /// As [`histogram`](NdArray::histogram), with each element counting as its weight. The sums have the
    /// weights' dtype.
    ///
    /// # Errors
    ///
    /// Fails as `histogram` does, or unless the weights have the array's shape.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1, 2, 5].histogram_weighted(array![0.5, 1.0, 3.0], 2)?.counts, array![1.5, 3.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn histogram_weighted(
        &self,
        weights: impl AsRef<NdArray>,
        bins: impl Into<Bins>,
    ) -> Result<Histogram> {
        named("histogram_weighted", || self.count_into(bins.into(), Some(weights.as_ref())))
    }

    /// The number of the bin that holds each element, where 0 is before the first of `edges`. They may rise
    /// or fall. A bin holds its lower edge if `closed` is `Left`, and otherwise its upper one.
    ///
    /// # Errors
    ///
    /// Fails if either array is complex, or unless the edges are a vector that never turns back.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![0, 5, 20].digitize(array![1, 5, 9], ndweave::Side::Left)?, array![0, 2, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn digitize(&self, edges: impl AsRef<NdArray>, closed: Side) -> Result<NdArray> {
        let (edges, side) =
            (edges.as_ref(), if closed == Side::Left { Side::Right } else { Side::Left });
        named("digitize", || {
            let dtype = promote(self.dtype(), edges.dtype());
            ensure!(Kind::of(dtype) != Kind::Complex, DType, "not defined for {dtype}");
            ensure!(
                edges.ndim() == 1,
                Shape,
                "the edges must be a vector, not shape {}",
                edges.shape()
            );
            let rises = |edges: &NdArray| {
                edges.slice(1..)?.less(edges.slice(..-1)?)?.try_not()?.all(..)?.item::<bool>()
            };
            if rises(edges)? {
                return edges.searchsorted(self, side);
            }
            ensure!(rises(&edges.flip(0)?)?, Value, "the edges must all rise or all fall");
            (-edges.flip(0)?.searchsorted(self, side)?).try_add(edges.size())
        })
    }

    fn count_into(&self, bins: Bins, weights: Option<&NdArray>) -> Result<Histogram> {
        let edges = self.edges(bins)?;
        Ok(Histogram { counts: count(&[self], std::slice::from_ref(&edges), weights)?, edges })
    }

    fn edges(&self, Bins(spacing): Bins) -> Result<NdArray> {
        ensure!(Kind::of(self.dtype()) != Kind::Complex, DType, "not defined for {}", self.dtype());
        match spacing {
            Spacing::Equal(count, range) => self.equal_edges(count, range),
            Spacing::Edges(edges) => self.context_with(&edges).and_then(|_| checked(edges)),
        }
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
