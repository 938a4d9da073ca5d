//! The gamma and Poisson distributions, and those that are composed from other draws.

use ndweave_core::dtype::working;
use ndweave_core::kernel::Distribution;
use ndweave_core::{DType, Kind, Native, Number, Scalar};

use super::Rng;
use super::distributions::{floats, location, spread};
use super::draw::{Draw, Parameter};
use crate::array::{Arg, NdArray, Operand, Spec};
use crate::error::{Result, ensure};
use crate::vocabulary::Shape;

/// The greatest mean of a Poisson draw. Its counts then fit an `I64`.
const GREATEST_MEAN: f64 = 9.2e18;

impl Rng {
    /// Floats from the gamma distribution, whose mean is `shape * scale`. It has no gradient by `shape`.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, and the parameters broadcast to `size` and are finite and at
    /// least 0.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).gamma(3.0, 2.0, 10_000, ndweave::DType::F64)?;
    /// assert!(x.mean(..)?.allclose(6.0, 0.05, 0.05)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "standard_gamma")]
    pub fn gamma(
        &mut self,
        shape: impl Operand,
        scale: impl Operand,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, spec): (Shape, Spec) = (size.into(), spec.into());
        self.attempt("Rng::gamma", |rng| {
            let draw = floats(size, spec)?;
            let parameters = [
                spread(&draw, "shape", shape.arg(), DType::F64)?,
                spread(&draw, "scale", scale.arg(), DType::F64)?,
            ];
            draw.run(rng, Distribution::Gamma, parameters)
        })
    }

    /// Floats from 0 to 1, from the beta distribution, whose mean is `a / (a + b)`.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, and the parameters broadcast to `size` and are finite and
    /// above 0.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).beta(1.0, 3.0, 10_000, ndweave::DType::F64)?;
    /// assert!(x.mean(..)?.allclose(0.25, 0.05, 0.05)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn beta(
        &mut self,
        a: impl Operand,
        b: impl Operand,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, spec): (Shape, Spec) = (size.into(), spec.into());
        self.attempt("Rng::beta", |rng| {
            let (a, b) =
                (positive("a", a.arg(), &size, spec)?, positive("b", b.arg(), &size, spec)?);
            Ok(rng
                .log_gamma(&a, &size)?
                .try_sub(rng.log_gamma(&b, &size)?)?
                .sigmoid()
                .cast(spec.dtype))
        })
    }

    /// Floats from the χ² distribution with so many degrees of `freedom`.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, and the parameters broadcast to `size` and are finite and
    /// above 0.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).chisquare(4, 10_000, ndweave::DType::F64)?;
    /// assert!(x.mean(..)?.allclose(4.0, 0.05, 0.05)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn chisquare(
        &mut self,
        freedom: impl Operand,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, spec): (Shape, Spec) = (size.into(), spec.into());
        self.attempt("Rng::chisquare", |rng| {
            rng.gamma(positive("freedom", freedom.arg(), &size, spec)?.try_div(2)?, 2, size, spec)
        })
    }

    /// Floats from Student's t distribution with so many degrees of `freedom`.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, and the parameters broadcast to `size` and are finite and
    /// above 0.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).standard_t(5, 10_000, ndweave::DType::F64)?;
    /// assert!(x.mean(..)?.allclose(0.0, 0.05, 0.05)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn standard_t(
        &mut self,
        freedom: impl Operand,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, spec): (Shape, Spec) = (size.into(), spec.into());
        self.attempt("Rng::standard_t", |rng| {
            let half = positive("freedom", freedom.arg(), &size, spec)?.try_div(2)?;
            let (z, squares) =
                (rng.normal(0, 1, &size, &half)?, rng.gamma(&half, 1, &size, &half)?);
            Ok(z.try_mul(half.try_div(squares)?.sqrt())?.cast(spec.dtype))
        })
    }

    /// Floats whose logarithms are [`normal`](Rng::normal) with this `mean` and standard deviation.
    ///
    /// # Errors
    ///
    /// As for `normal`.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).lognormal(0.0, 1.0, 10_000, ndweave::DType::F64)?;
    /// assert!(x.mean(..)?.allclose(1.649, 0.05, 0.05)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn lognormal(
        &mut self,
        mean: impl Operand,
        std: impl Operand,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, spec): (Shape, Spec) = (size.into(), spec.into());
        self.attempt("Rng::lognormal", |rng| {
            Ok(rng
                .normal(mean, std, size, (working(spec.dtype), spec.context))?
                .exp()
                .cast(spec.dtype))
        })
    }

    /// Floats from the Laplace distribution: exponential ones of mean `scale`, on either side of `centre`.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, and the parameters broadcast to `size` and are finite, with
    /// `scale` at least 0.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).laplace(3.0, 1.0, 10_000, ndweave::DType::F64)?;
    /// assert!(x.mean(..)?.allclose(3.0, 0.05, 0.05)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn laplace(
        &mut self,
        centre: impl Operand,
        scale: impl Operand,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, spec): (Shape, Spec) = (size.into(), spec.into());
        self.attempt("Rng::laplace", |rng| {
            let wide = (working(spec.dtype), spec.context);
            let centre =
                location(&floats(size.clone(), spec)?, "centre", centre.arg(), spec.dtype)?
                    .array(spec.context)?;
            let gap = rng
                .exponential(&scale, &size, wide)?
                .try_sub(rng.exponential(&scale, &size, wide)?)?;
            Ok(gap.try_add(centre.cast(wide.0))?.cast(spec.dtype))
        })
    }

    /// Counts of rare events, from the Poisson distribution. It is quick however large `mean` is.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is `I64`, `U64`, `F32` or `F64`, and `mean` broadcasts to `size` and is from
    /// 0 to 9.2e18.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).poisson(4.0, 10_000, ndweave::DType::I64)?;
    /// assert!(x.mean(..)?.allclose(4.0, 0.05, 0.05)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn poisson(
        &mut self,
        mean: impl Operand,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, spec): (Shape, Spec) = (size.into(), spec.into());
        self.attempt("Rng::poisson", |rng| {
            let (draw, allowed) =
                (counts(size, spec)?, |x| (0.0..=GREATEST_MEAN).contains(&f64::from_number(x)));
            let mean = draw.parameter(
                "mean",
                mean.arg(),
                format_args!("from 0 to {GREATEST_MEAN:e}"),
                allowed,
            )?;
            draw.run(
                rng,
                Distribution::Poisson,
                [Parameter::Number(Scalar::new(Number::Int(0), DType::U64)), mean],
            )
        })
    }

    /// The number of trials up to and with the first success, where each has the chance `p`.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is `I64`, `U64`, `F32` or `F64`, and `p` broadcasts to `size` and is above 0
    /// and at most 1.
    ///
    /// ```
    /// let x = ndweave::random::Rng::new(0).geometric(0.25, 10_000, ndweave::DType::I64)?;
    /// assert!(x.mean(..)?.allclose(4.0, 0.05, 0.05)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn geometric(
        &mut self,
        p: impl Operand,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, spec): (Shape, Spec) = (size.into(), spec.into());
        self.attempt("Rng::geometric", |rng| {
            let allowed = |p| f64::from_number(p) > 0.0 && f64::from_number(p) <= 1.0;
            let p = counts(size.clone(), spec)?.parameter(
                "p",
                p.arg(),
                "above 0 and at most 1",
                allowed,
            )?;
            let rate = -(-p.cast(DType::F64).array(spec.context)?).log1p();
            Ok(rng.exponential(1, size, &rate)?.try_div(rate)?.ceil().maximum(1)?.cast(spec.dtype))
        })
    }

    /// The logarithms of gamma floats of scale 1. Those of a small `shape` would underflow, so they are made from ones
    /// of a shape that is greater by 1, as in Marsaglia and Tsang (2000).
    pub(super) fn log_gamma(&mut self, shape: &NdArray, size: &Shape) -> Result<NdArray> {
        let boosted = self.gamma(shape.try_add(1)?, 1, size, shape)?;
        boosted.log().try_sub(self.exponential(1, size, shape)?.try_div(shape)?)
    }
}

/// The parameter called `name` of a draw of floats, as `F64`s, if it is above 0.
fn positive(name: &str, arg: Arg<'_>, size: &Shape, spec: Spec) -> Result<NdArray> {
    let allowed = |x| f64::from_number(x) > 0.0 && f64::from_number(x).is_finite();
    floats(size.clone(), spec)?
        .parameter(name, arg, "above 0 and finite", allowed)?
        .cast(DType::F64)
        .array(spec.context)
}

/// A draw of counts that have no upper bound.
fn counts(size: Shape, spec @ Spec { dtype, .. }: Spec) -> Result<Draw> {
    let has_room = dtype == DType::F32 || dtype.itemsize() == 8 && Kind::of(dtype) != Kind::Complex;
    ensure!(has_room, DType, "the counts need I64, U64, F32 or F64, not {dtype}");
    Draw::new(size, spec)
}
