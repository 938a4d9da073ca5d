//! Distributions of vectors. A result has the axes of `size`, and then one for the vector.

use ndweave_core::{DType, Kind};

use super::Rng;
use crate::array::{NdArray, Operand, Spec};
use crate::assemble::stack;
use crate::error::{Result, ensure};
#[cfg(feature = "linalg")]
use crate::linalg::{cholesky, eigh};
use crate::math::select;
use crate::vocabulary::Shape;

/// How far below zero rounding may leave an eigenvalue of a covariance, as a share of the greatest.
#[cfg(feature = "linalg")]
const NEGATIVE_SLACK: f64 = 1e-6;

impl Rng {
    /// Shares that sum to 1, from the Dirichlet distribution, whose mean is in proportion to `alpha`.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, and `alpha` is a vector of finite numbers from 0 up that are
    /// not all 0.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// let x = ndweave::random::Rng::new(0).dirichlet(array![1, 3], 10_000, ndweave::DType::F64)?;
    /// assert!(x.mean(0)?.allclose(array![0.25, 0.75], 0.0, 0.02)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn dirichlet(
        &mut self,
        alpha: impl AsRef<NdArray>,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, Spec { dtype, context }): (Shape, _) = (size.into(), spec.into());
        self.attempt("Rng::dirichlet", |rng| {
            ensure!(Kind::of(dtype) == Kind::Float, DType, "not defined for {dtype}");
            context.shared_with(alpha.as_ref().context())?;
            let alpha = weights("alpha", alpha.as_ref())?;
            Ok(rng.log_gamma(&alpha, &size.concat(alpha.size()))?.softmax(-1)?.cast(dtype))
        })
    }

    /// How many of `n` trials have each outcome, where their chances are in proportion to `weights`.
    ///
    /// # Errors
    ///
    /// Fails unless `n` suits [`binomial`](Rng::binomial) and the dtype, and the weights are a vector of
    /// finite numbers from 0 up that are not all 0.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// let x = ndweave::random::Rng::new(0).multinomial(60, array![1, 2, 0], 1000, ndweave::DType::I64)?;
    /// assert!(x.mean(0)?.allclose(array![20, 40, 0], 0.05, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn multinomial(
        &mut self,
        n: impl Operand,
        weights: impl AsRef<NdArray>,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, spec): (Shape, Spec) = (size.into(), spec.into());
        self.attempt("Rng::multinomial", |rng| {
            let weights = self::weights("weights", weights.as_ref())?;
            // Certain trials check `n` against the dtype, and give it the result's shape.
            let trials = rng.binomial(
                n,
                1,
                &size,
                (
                    if Kind::of(spec.dtype) < Kind::Float { spec.dtype } else { DType::I64 },
                    spec.context,
                ),
            )?;
            let mut counts = trials.cast(DType::U64).expand_dims(-1)?;
            // Each turn shares the count of every group of outcomes between its halves.
            let (len, padded) = (weights.size(), weights.size().next_power_of_two());
            let weights = weights.try_div(weights.max(0)?)?.pad([(0, padded - len)], 0)?;
            for groups in (0..padded.ilog2()).map(|turn| 1usize << turn) {
                let halves = weights.reshape((groups, 2, -1))?.sum(2)?;
                let (first, both) = (halves.column(0)?, halves.sum(1)?);
                let chance = select(both.equal(0)?, 0, first.try_div(&both)?)?;
                let firsts = rng.binomial(&counts, chance, counts.shape(), &counts)?;
                counts = stack([&firsts, &counts.try_sub(&firsts)?], -1)?
                    .reshape_to(&size.concat(2 * groups))?;
            }
            Ok(counts.range(size.rank(), 0, len).cast(spec.dtype))
        })
    }

    /// Normal vectors with this `mean` and `covariance`, of which only the lower triangle is read. It may
    /// be singular.
    ///
    /// # Errors
    ///
    /// Fails unless the dtype is a real float, `mean` is a real vector, and the covariance is a positive
    /// semidefinite matrix of its order.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// let (mean, covariance) = (array![0.0, 5.0], array![[2.0, 1.0], [1.0, 1.0]]);
    /// let x = ndweave::random::Rng::new(0).multivariate_normal(mean, &covariance, 10_000, ndweave::DType::F64)?;
    /// assert!(x.t().cov(1)?.allclose(covariance, 0.0, 0.1)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[cfg(feature = "linalg")]
    pub fn multivariate_normal(
        &mut self,
        mean: impl AsRef<NdArray>,
        covariance: impl AsRef<NdArray>,
        size: impl Into<Shape>,
        spec: impl Into<Spec>,
    ) -> Result<NdArray> {
        let (size, Spec { dtype, context }): (Shape, _) = (size.into(), spec.into());
        let (mean, covariance) = (mean.as_ref(), covariance.as_ref());
        self.attempt("Rng::multivariate_normal", |rng| {
            let is_complex =
                [mean, covariance].iter().any(|x| Kind::of(x.dtype()) == Kind::Complex);
            ensure!(
                Kind::of(dtype) == Kind::Float && !is_complex,
                DType,
                "it takes real numbers, and gives real floats"
            );
            ensure!(
                mean.ndim() == 1 && covariance.shape() == [mean.size(); 2],
                Shape,
                "a covariance of shape {} doesn't suit a mean of shape {}",
                covariance.shape(),
                mean.shape()
            );
            let factor = root(&covariance.cast(DType::F64))?;
            let z = rng.normal(0, 1, size.concat(mean.size()), (DType::F64, context))?;
            Ok(z.matmul(factor.t())?.try_add(mean)?.cast(dtype))
        })
    }
}

/// The vector called `name` as `F64`s, if its elements are finite, none is negative, and some is positive.
fn weights(name: &str, given: &NdArray) -> Result<NdArray> {
    ensure!(Kind::of(given.dtype()) != Kind::Complex, DType, "{name} cannot be complex");
    ensure!(
        given.ndim() == 1 && given.size() > 0,
        Shape,
        "{name} must be a vector that is not empty, not shape {}",
        given.shape()
    );
    let weights = given.cast(DType::F64).copied()?;
    let (least, greatest): (f64, f64) = (weights.min(0)?.item()?, weights.max(0)?.item()?);
    ensure!(
        least >= 0.0 && greatest > 0.0 && greatest.is_finite(),
        Value,
        "{name} must be finite, at least 0 and not all 0, but range from {least:?} to {greatest:?}"
    );
    Ok(weights)
}

/// A matrix whose product with its transpose is `covariance`.
#[cfg(feature = "linalg")]
fn root(covariance: &NdArray) -> Result<NdArray> {
    match cholesky(covariance) {
        Err(error) if error.kind() == crate::error::ErrorKind::LinAlg => {
            let found = eigh(covariance)?;
            let (least, greatest): (f64, f64) = (found.values.get(0)?, found.values.get(-1)?);
            ensure!(
                least >= -NEGATIVE_SLACK * greatest,
                LinAlg,
                "the covariance has the negative eigenvalue {least:?}"
            );
            found.vectors.try_mul(found.values.maximum(0)?.sqrt())
        }
        factor => factor,
    }
}
