//! The commonest distributions. Each is one kernel.

use std::ops::RangeInclusive;

use ndweave_core::kernel::Distribution;
use ndweave_core::{DType, Kind, Native, Number, Scalar};

use super::Rng;
use super::draw::{Draw, Parameter};
use crate::array::{Arg, NdArray, Operand, Spec};
use crate::error::{Result, ensure};
use crate::vocabulary::Shape;
use ndweave_engine::common_dtype;

impl Rng {
    /// Floats spread evenly from `low` up to `high`, which is never reached.
    ///
    /// The bounds are first rounded to the dtype. Where they are then equal, the value is `low`.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, the bounds are finite and broadcast to `shape`, and
    /// `low` is at most `high`.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).uniform(2.0, 3.0, 10_000, ndweave::DType::BF16)?;
    /// assert_eq!((x.min(..)?.item()?, x.max(..)?.item()?), (2.0, 3.0 - 1.0 / 64.0));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("rand", "random", "nextDouble", "nextFloat"))]
    pub fn uniform(
        &mut self,
        low: impl Operand,
        high: impl Operand,
        shape: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        self.attempt("Rng::uniform", |rng| {
            uniform(rng, [low.arg(), high.arg()], shape.into(), spec.into())
        })
    }

    /// Floats from the normal distribution with this `mean` and standard deviation.
    ///
    /// The tails reach 7.5 deviations, or 10.2 in `F64`. Half floats are `F32` values, rounded.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, the parameters are finite and broadcast to `shape`,
    /// and `std` is at least 0.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).normal(5.0, 2.0, 10_000, ndweave::DType::F32)?;
    /// assert!(x.mean(..)?.allclose(5.0, 0.0, 0.1)? && x.std(.., 0)?.allclose(2.0, 0.0, 0.1)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("randn", "standard_normal", "nextGaussian", "createNormal"))]
    #[doc(alias("NormalDistribution", "sample"))]
    pub fn normal(
        &mut self,
        mean: impl Operand,
        std: impl Operand,
        shape: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        self.attempt("Rng::normal", |rng| {
            normal(rng, [mean.arg(), std.arg()], shape.into(), spec.into())
        })
    }

    /// Floats from the exponential distribution whose mean is `scale`, the inverse of its rate.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, and `scale` is finite, at least 0, and broadcasts to
    /// `shape`.
    ///
    /// ```
    /// let waits = ndweave::random::Rng::new(0).exponential(3.0, 10_000, ndweave::DType::F64)?;
    /// assert!(waits.mean(..)?.allclose(3.0, 0.05, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn exponential(
        &mut self,
        scale: impl Operand,
        shape: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        self.attempt("Rng::exponential", |rng| {
            exponential(rng, scale.arg(), shape.into(), spec.into())
        })
    }

    /// Integers from `low` up to `high`, which is left out, all with exactly the same chance.
    ///
    /// A seed gives the same values in every dtype that holds them.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is an integer one or `Bool`, and the bounds are integers that
    /// broadcast to `shape` and make a range that is within the dtype's and not empty.
    ///
    /// ```
    /// let dice = ndweave::random::Rng::new(0).integers(1, 7, 1000, ndweave::DType::U8)?;
    /// assert_eq!(dice.unique_values()?, ndweave::array![1, 2, 3, 4, 5, 6]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("randint", "nextInt"))]
    pub fn integers(
        &mut self,
        low: impl Operand,
        high: impl Operand,
        shape: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        self.attempt("Rng::integers", |rng| {
            integers(rng, [low.arg(), high.arg()], false, shape.into(), spec.into())
        })
    }

    /// As [`integers`](Rng::integers), with `high` in the range, so that it can reach `u64::MAX`.
    ///
    /// # Errors
    ///
    /// As for `integers`.
    ///
    /// ```
    /// let mut rng = ndweave::random::Rng::new(0);
    /// let words = rng.integers_inclusive(0, u64::MAX, 1000, ndweave::DType::U64)?;
    /// assert!(words.mean(..)?.allclose(2f64.powi(63), 0.1, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "endpoint")]
    pub fn integers_inclusive(
        &mut self,
        low: impl Operand,
        high: impl Operand,
        shape: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        self.attempt("Rng::integers_inclusive", |rng| {
            integers(rng, [low.arg(), high.arg()], true, shape.into(), spec.into())
        })
    }

    /// The number of successes in `n` trials that each have the chance `p`. It is quick
    /// however large `n` is.
    ///
    /// The dtype may be any real one, so `binomial(1, p, ..)` makes a mask of `Bool` or of floats.
    /// A count with more digits than a float holds is rounded to the nearest, which may be above `n`.
    ///
    /// # Errors
    ///
    /// Fails unless `n` is an integer from 0 to the dtype's greatest, `p` is from 0 to 1, and both
    /// broadcast to `shape`.
    ///
    /// ```
    /// use ndweave::{DType::I64, array, random::Rng};
    ///
    /// let counts = Rng::new(0).binomial(1_000_000_000, array![0.0, 0.25, 1.0], 3, I64)?;
    /// assert!(counts.allclose(array![0.0, 2.5e8, 1e9], 1e-3, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("bernoulli", "createBinomial", "BinomialDistribution", "sample"))]
    pub fn binomial(
        &mut self,
        n: impl Operand,
        p: impl Operand,
        shape: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        self.attempt("Rng::binomial", |rng| {
            binomial(rng, [n.arg(), p.arg()], shape.into(), spec.into())
        })
    }
}

fn uniform(
    rng: &mut Rng,
    [low, high]: [Arg<'_>; 2],
    shape: Shape,
    spec @ Spec { dtype, .. }: Spec,
) -> Result<NdArray> {
    let draw = floats(shape, spec)?;
    let low = location(&draw, "low", low, dtype)?.cast(dtype);
    let high = location(&draw, "high", high, dtype)?.cast(dtype);
    draw.check_order(&low, &high, true)?;
    draw.run(rng, Distribution::Uniform, [low, high])
}

fn normal(
    rng: &mut Rng,
    [mean, std]: [Arg<'_>; 2],
    shape: Shape,
    spec @ Spec { dtype, .. }: Spec,
) -> Result<NdArray> {
    let draw = floats(shape, spec)?;
    let parameters = [location(&draw, "mean", mean, dtype)?, spread(&draw, "std", std, dtype)?];
    draw.run(rng, Distribution::Normal, parameters)
}

fn exponential(
    rng: &mut Rng,
    scale: Arg<'_>,
    shape: Shape,
    spec @ Spec { dtype, .. }: Spec,
) -> Result<NdArray> {
    let draw = floats(shape, spec)?;
    let start = Parameter::Number(Scalar::new(Number::Int(0), dtype));
    let scale = spread(&draw, "scale", scale, dtype)?;
    draw.run(rng, Distribution::Exponential, [start, scale])
}

fn integers(
    rng: &mut Rng,
    [low, high]: [Arg<'_>; 2],
    closed: bool,
    shape: Shape,
    spec @ Spec { dtype, .. }: Spec,
) -> Result<NdArray> {
    ensure!(Kind::of(dtype) < Kind::Float, DType, "not defined for {dtype}");
    let (draw, [least, most]) = (Draw::new(shape, spec)?, limits(dtype));
    let low = whole(&draw, "low", low, least..=most, dtype)?;
    let high = whole(&draw, "high", high, least..=most + i128::from(!closed), dtype)?;
    draw.check_order(&low, &high, closed)?;
    draw.run(rng, Distribution::Integers, [low, if closed { high.successor()? } else { high }])
}

fn binomial(
    rng: &mut Rng,
    [n, p]: [Arg<'_>; 2],
    shape: Shape,
    spec @ Spec { dtype, .. }: Spec,
) -> Result<NdArray> {
    ensure!(Kind::of(dtype) != Kind::Complex, DType, "not defined for {dtype}");
    let draw = Draw::new(shape, spec)?;
    let n = whole(&draw, "n", n, 0..=limits(dtype)[1], dtype)?;
    let p =
        draw.parameter("p", p, "from 0 to 1", |p| (0.0..=1.0).contains(&f64::from_number(p)))?;
    draw.run(rng, Distribution::Binomial, [n, p])
}

pub(super) fn floats(shape: Shape, spec @ Spec { dtype, .. }: Spec) -> Result<Draw> {
    ensure!(Kind::of(dtype) == Kind::Float, DType, "not defined for {dtype}");
    Draw::new(shape, spec)
}

fn is_finite(x: Number, dtype: DType) -> bool {
    f64::from_number(Scalar::new(x, dtype).number()).is_finite()
}

pub(super) fn location(draw: &Draw, name: &str, arg: Arg<'_>, dtype: DType) -> Result<Parameter> {
    draw.parameter(name, arg, format_args!("finite in {dtype}"), |x| is_finite(x, dtype))
}

pub(super) fn spread(draw: &Draw, name: &str, arg: Arg<'_>, dtype: DType) -> Result<Parameter> {
    draw.parameter(name, arg, format_args!("at least 0 and finite in {dtype}"), |x| {
        f64::from_number(x) >= 0.0 && is_finite(x, dtype)
    })
}

fn whole(
    draw: &Draw,
    name: &str,
    arg: Arg<'_>,
    range: RangeInclusive<i128>,
    dtype: DType,
) -> Result<Parameter> {
    let own = common_dtype(&[arg]);
    ensure!(Kind::of(own) < Kind::Float, DType, "{name} must be an integer, not {own}");
    let (least, most) = (range.start(), range.end());
    draw.parameter(
        name,
        arg,
        format_args!("from {least} to {most} for {dtype}"),
        |x| matches!(x, Number::Int(x) if range.contains(&x)),
    )
}

/// The least and the greatest of the 64-bit integers that are within the range of a real dtype.
fn limits(dtype: DType) -> [i128; 2] {
    let bits = 8 * dtype.itemsize();
    match (Kind::of(dtype), dtype) {
        (Kind::Bool, _) => [0, 1],
        (Kind::Unsigned, _) => [0, (1 << bits) - 1],
        (Kind::Signed, _) => [-1 << (bits - 1), (1 << (bits - 1)) - 1],
        (_, DType::F16) => [-65504, 65504],
        _ => [i64::MIN.into(), u64::MAX.into()],
    }
}
