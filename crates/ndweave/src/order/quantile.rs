//! Medians and quantiles.

use ndweave_core::dtype::promote;
use ndweave_core::{AxisSet, Kind};
use ndweave_engine::Primitive;
use ndweave_engine::backend::Kernel;

use crate::array::{Arg, NdArray, Operand, full, scalar};
use crate::error::{Result, ensure, failure, named};
use crate::math::{fractional, select};
use crate::vocabulary::{Axes, Context, Shape, keep};
use crate::{Complex, DType, s};

/// What NaN does to its lane.
#[derive(Clone, Copy, PartialEq)]
enum Nan {
    Spoils,
    Skipped,
}

/// The values below and above each quantile and the last that counts, and how far the quantile is from the
/// lower. A row is a quantile, and a column a lane.
type Neighbours = ([NdArray; 3], NdArray);

impl NdArray {
    /// The middle value along `axes`, or the mean of the middle two. It is NaN if any value is, or
    /// if there are none. `Bool` and integers give `F64`.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// let a = ndweave::array![[1, 9, 2], [4, 3, 8]];
    /// assert_eq!(a.median(1)?, ndweave::array![2.0, 4.0]);
    /// assert_eq!(a.median(..)?.item::<f64>()?, 3.5);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn median(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("median", || self.middle(&axes.into(), Nan::Spoils))
    }

    /// The values that lie the fractions `q` of the way through the sorted values along `axes`,
    /// interpolating linearly. The result has the axes of `q`, and then those that remain.
    ///
    /// It is NaN if any value is, or if there are none. `Bool` and integers give `F64`, and an
    /// array of floats as `q` takes part in promotion.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated, or unless every `q` is real and from 0 to 1.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// let a = array![[0, 8, 4], [10, 30, 20]];
    /// assert_eq!(a.quantile(0.25, 1)?, array![2.0, 15.0]);
    /// assert_eq!(a.quantile(array![0.0, 1.0], 1)?, array![[0.0, 10.0], [8.0, 30.0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "percentile")]
    pub fn quantile(&self, q: impl Operand, axes: impl Into<Axes>) -> Result<NdArray> {
        named("quantile", || self.quantiles(q.arg(), &axes.into(), Nan::Spoils))
    }

    /// As [`median`](NdArray::median), of the elements that are not NaN.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1.0, f64::NAN, 4.0].nanmedian(0)?.item::<f64>()?, 2.5);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nanmedian(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("nanmedian", || self.middle(&axes.into(), Nan::Skipped))
    }

    /// As [`quantile`](NdArray::quantile), of the elements that are not NaN.
    ///
    /// # Errors
    ///
    /// As for `quantile`.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![0.0, f64::NAN, 4.0].nanquantile(0.25, 0)?.item::<f64>()?, 1.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "nanpercentile")]
    pub fn nanquantile(&self, q: impl Operand, axes: impl Into<Axes>) -> Result<NdArray> {
        named("nanquantile", || self.quantiles(q.arg(), &axes.into(), Nan::Skipped))
    }

    fn middle(&self, axes: &Axes, nan: Nan) -> Result<NdArray> {
        let half = Context::cpu().scope(|| scalar(0.5));
        self.interpolate(&half, axes, nan, fractional(self.dtype()), midpoint)
    }

    fn quantiles(&self, q: Arg<'_>, axes: &Axes, nan: Nan) -> Result<NdArray> {
        let own = fractional(self.dtype());
        let given = match q {
            Arg::Array(node) => node.dtype(),
            Arg::Number(_, dtype) => dtype,
        };
        ensure!(Kind::of(given) != Kind::Complex, DType, "q must be real, not {given}");
        let promotes = matches!(q, Arg::Array(_)) && Kind::of(given) == Kind::Float;
        let dtype = if promotes { promote(own, given) } else { own };
        let context = if let Arg::Array(_) = q { self.context() } else { Context::cpu() };
        // The ranks are worked out on the CPU.
        let q = NdArray::from_arg(q, (DType::F64, context).into())?.to(Context::cpu())?;
        let stray = q.as_slice::<f64>()?.iter().find(|q| !(0.0..=1.0).contains(*q));
        if let Some(stray) = stray {
            return Err(failure!(Value, "q is {stray}, but must be from 0 to 1"));
        }
        self.interpolate(&q, axes, nan, dtype, between)
    }

    /// Finds the two values around each quantile, and blends them by how far it is from the lower.
    fn interpolate(
        &self,
        q: &NdArray,
        axes: &Axes,
        nan: Nan,
        dtype: DType,
        blend: fn([&NdArray; 2], &NdArray) -> Result<NdArray>,
    ) -> Result<NdArray> {
        let reduced: AxisSet = axes.resolve(self.ndim())?.into_iter().collect();
        let lengths = self.shape().iter().enumerate().filter_map(|(axis, &len)| {
            if reduced.contains(axis) { axes.are_kept().then_some(1) } else { Some(len) }
        });
        let remaining: Shape = lengths.collect();
        let (shape, len) = (q.shape().concat(&remaining).checked()?, reduced.volume(self.shape()));
        if len == 0 || shape.contains(&0) {
            let nan = full([], Complex::new(f64::NAN, f64::NAN), self.spec(DType::C128))?;
            return full(shape, nan.cast(dtype), self.spec(dtype));
        }

        let skips = nan == Nan::Skipped && self.isnan().any(..)?.item()?;
        let ([low, high, last], fraction) = match skips {
            true => self.neighbours_without_nan(&q.ravel(), reduced)?,
            false => self.neighbours(&q.ravel(), reduced)?,
        };
        let [low, high, last] = [low, high, last].map(|x| x.cast(promote(dtype, DType::F64)));
        let value = select(low.equal(&high)?, &low, blend([&low, &high], &fraction)?)?
            .with_gradient_of(|| low.try_mul(1.0 - &fraction)?.try_add(high.try_mul(&fraction)?))?;
        select(last.isnan(), &last, value)?.cast(dtype).copy().reshape_to(&shape)
    }

    fn neighbours(&self, q: &NdArray, axes: AxisSet) -> Result<Neighbours> {
        let (count, len) = (q.size(), axes.volume(self.shape()));
        let places = q.try_mul((len - 1) as f64)?;
        let mut ranks = full(2 * count + 1, len - 1, q.spec(DType::I64))?;
        ranks.set(s![..count], places.floor().cast(DType::I64))?;
        ranks.set(s![count..-1], places.ceil().cast(DType::I64))?;
        let picks = self.order_statistics(axes, ranks.as_slice()?)?.t();
        let fraction = places.try_sub(places.floor())?.to(self.context())?.expand_dims(1)?;
        Ok(([picks.slice(..count)?, picks.slice(s![count..-1])?, picks.slice(-1..)?], fraction))
    }

    /// Each lane has ranks of its own, so they are all sorted, which puts NaN last.
    fn neighbours_without_nan(&self, q: &NdArray, axes: AxisSet) -> Result<Neighbours> {
        let sorted = self.as_rows(axes)?.sort(1)?.t();
        let last = sorted.isnan().try_not()?.sum(keep(0))?.try_sub(1)?.maximum(0)?;
        let places = q.to(self.context())?.expand_dims(1)?.try_mul(&last)?;
        let pick = |ranks: NdArray| sorted.take_along_axis(ranks.cast(DType::I64), 0);
        Ok((
            [pick(places.floor())?, pick(places.ceil())?, pick(last)?],
            places.try_sub(places.floor())?,
        ))
    }

    /// The array with `axes` last.
    fn ending_with(&self, axes: AxisSet) -> NdArray {
        let (inner, outer): (Vec<_>, Vec<_>) = (0..self.ndim()).partition(|&k| axes.contains(k));
        self.arrange(outer.into_iter().chain(inner).map(Some))
    }

    fn as_rows(&self, axes: AxisSet) -> Result<NdArray> {
        let len = axes.volume(self.shape());
        self.ending_with(axes).reshape_to(&[self.size() / len, len].into())
    }

    /// A row for each lane along `axes`, of the elements that sorting would put at `ranks`.
    pub(super) fn order_statistics(&self, axes: AxisSet, ranks: &[i64]) -> Result<NdArray> {
        let len = axes.volume(self.shape());
        Shape::from([self.size() / len, ranks.len()]).checked()?;
        // A gradient needs the elements' positions.
        if self.is_traced()
            || !self.context().supports(&Kernel::Select { lane: len, ranks }, self.dtype())
        {
            return self.as_rows(axes)?.sort(1)?.take(ranks, 1);
        }
        self.ending_with(axes).apply(Primitive::Select { lane: len, ranks })
    }
}

/// The mean, halving first only where the sum overflows.
fn midpoint([low, high]: [&NdArray; 2], _: &NdArray) -> Result<NdArray> {
    let sum = low.try_add(high)?;
    select(sum.isfinite(), sum.try_mul(0.5)?, low.try_mul(0.5)?.try_add(high.try_mul(0.5)?)?)
}

/// Steps from the nearer end, which is exact at both. An infinite gap needs a weighted sum instead.
fn between([low, high]: [&NdArray; 2], fraction: &NdArray) -> Result<NdArray> {
    let (gap, rest) = (high.try_sub(low)?, fraction.try_mul(-1)?.try_add(1)?);
    let stepped = select(
        fraction.less(0.5)?,
        low.try_add(gap.try_mul(fraction)?)?,
        high.try_sub(gap.try_mul(&rest)?)?,
    )?;
    select(gap.isfinite(), stepped, low.try_mul(&rest)?.try_add(high.try_mul(fraction)?)?)
}
