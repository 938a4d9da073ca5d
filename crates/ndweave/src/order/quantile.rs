//! Medians and quantiles.

use ndweave_core::dtype::promote;
use ndweave_core::{AxisSet, Kind};
use ndweave_engine::Primitive;
use ndweave_engine::backend::Kernel;

use crate::array::{Arg, NdArray, Operand, full, scalar};
use crate::error::{Result, ensure, failure, named};
use crate::math::{fractional, select};
use crate::vocabulary::{Axes, Context, Shape};
use crate::{Complex, DType, s};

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
        let dtype = fractional(self.dtype());
        named("median", || {
            self.interpolate(&Context::cpu().scope(|| scalar(0.5)), &axes.into(), dtype, midpoint)
        })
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
        named("quantile", || self.quantiles(q.arg(), &axes.into()))
    }

    fn quantiles(&self, q: Arg<'_>, axes: &Axes) -> Result<NdArray> {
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
        self.interpolate(&q, axes, dtype, between)
    }

    /// Finds the two values around each quantile, and blends them by how far it is from the lower.
    fn interpolate(
        &self,
        q: &NdArray,
        axes: &Axes,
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

        // The last rank shows whether the lane has NaN.
        let places = q.ravel().try_mul((len - 1) as f64)?;
        let (count, fraction) = (q.size(), places.try_sub(places.floor())?.to(self.context())?);
        let mut ranks = full(2 * count + 1, len - 1, q.spec(DType::I64))?;
        ranks.set(s![..count], places.floor().cast(DType::I64))?;
        ranks.set(s![count..-1], places.ceil().cast(DType::I64))?;
        let picks = self.order_statistics(reduced, ranks.as_slice()?)?.t();

        let wide = promote(dtype, DType::F64);
        let [low, high, last] = [s![..count], s![count..-1], s![-1..]]
            .map(|rows| picks.slice(rows).map(|rows| rows.cast(wide)));
        let (low, high, last) = (low?, high?, last?);
        let fraction = fraction.expand_dims(1)?;
        let value = select(low.equal(&high)?, &low, blend([&low, &high], &fraction)?)?
            .with_gradient_of(|| low.try_mul(1.0 - &fraction)?.try_add(high.try_mul(&fraction)?))?;
        select(last.isnan(), &last, value)?.cast(dtype).copy().reshape_to(&shape)
    }

    /// A row for each lane along `axes`, of the elements that sorting would put at `ranks`.
    fn order_statistics(&self, axes: AxisSet, ranks: &[i64]) -> Result<NdArray> {
        let (inner, outer): (Vec<_>, Vec<_>) = (0..self.ndim()).partition(|&k| axes.contains(k));
        let len = axes.volume(self.shape());
        let shape = Shape::from([self.size() / len, ranks.len()]).checked()?;
        let rows = self.arrange(outer.into_iter().chain(inner).map(Some));
        // A gradient needs the elements' positions.
        if self.is_traced()
            || !self.context().supports(&Kernel::Select { lane: len, ranks }, self.dtype())
        {
            return rows.reshape_to(&[shape[0], len].into())?.sort(1)?.take(ranks, 1);
        }
        rows.apply(Primitive::Select { lane: len, ranks })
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
