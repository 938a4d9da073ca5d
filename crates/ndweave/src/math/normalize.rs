//! Rescaling lanes by their own statistics.

use ndweave_core::dtype::working;
use ndweave_core::{DType, Kind, Reduction};

use super::blocks::in_blocks;
use super::reduce::Lanes;
use super::{pow, select};
use crate::array::NdArray;
use crate::array::trace::{Rule, with_rule};
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Axes, keep};

/// `F64` in place of `Bool` and the integers.
pub(crate) fn fractional(dtype: DType) -> DType {
    if Kind::of(dtype) < Kind::Float { DType::F64 } else { dtype }
}

impl NdArray {
    /// `exp(x)`, scaled to sum to 1 along `axes`. Large values don't overflow. Integers give `F64`.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated, or if the array is complex.
    ///
    /// ```
    /// let p = ndweave::array![[900.0f32, 900.0], [0.0, f32::NEG_INFINITY]].softmax(-1)?;
    /// assert_eq!(p, ndweave::array![[0.5, 0.5], [1.0, 0.0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "SoftMax")]
    pub fn softmax(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("softmax", || {
            let shares = self.normalize(&keep(axes), |x, axes| {
                x.with_rule(|x| x.shares(axes), |_, y| of_shares(y, axes))
            })?;
            // Any kernel that took it pending would compute the exponentials again.
            shares.eval().map(|()| shares)
        })
    }

    /// The logarithm of [`softmax`](NdArray::softmax), which stays finite where that underflows.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated, or if the array is complex.
    ///
    /// ```
    /// assert_eq!(ndweave::array![0.0, -1000.0].log_softmax(0)?, ndweave::array![0.0, -1000.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn log_softmax(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("log_softmax", || {
            self.normalize(&keep(axes), |x, axes| {
                x.with_rule(|x| x.log_shares(axes), |_, y| of_log_shares(y, axes))
            })
        })
    }

    /// `(x - mean) / sqrt(var + eps)` along `axes`, with `ddof` 0: the core of layer norm.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated, if the array is complex, or if `eps` is
    /// negative or NaN.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1.0, 5.0].standardize(0, 0.0)?, ndweave::array![-1.0, 1.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "layer_norm")]
    pub fn standardize(&self, axes: impl Into<Axes>, eps: f64) -> Result<NdArray> {
        named("standardize", || {
            ensure!(eps >= 0.0, Value, "eps is {eps}, but must be at least 0");
            self.normalize(&keep(axes), |x, axes| {
                // A gradient would hold all that the formula reads, and compute it three more times.
                if x.is_traced() {
                    x.eval()?;
                }
                with_rule(
                    x,
                    |x| x.standardized(eps, axes),
                    |_, results| of_standardized(results, axes),
                )
                .map(|[y, _]| y)
            })
        })
    }

    /// What `rescale` makes of the elements, which it is given as `F32` or `F64`.
    fn normalize(
        &self,
        axes: &Axes,
        rescale: impl Fn(&NdArray, &Axes) -> Result<NdArray>,
    ) -> Result<NdArray> {
        let (lanes, dtype) = (Lanes::new(self.shape(), axes)?, fractional(self.dtype()));
        ensure!(Kind::of(dtype) == Kind::Float, DType, "not defined for {dtype}");
        if self.size() == 0 {
            return Ok(self.cast(dtype));
        }
        let wide = working(dtype);
        if wide == dtype || !(0..self.ndim()).map(|axis| lanes.axes.contains(axis)).is_sorted() {
            return Ok(rescale(&self.cast(wide), axes)?.cast(dtype));
        }
        let bytes = |lengths: &[usize]| {
            let across = (0..lengths.len()).filter(|&axis| !lanes.axes.contains(axis));
            across.map(|axis| lengths[axis]).product::<usize>() * lanes.len * wide.itemsize()
        };
        in_blocks(self.shape(), self.spec(dtype), &bytes, &|block| {
            rescale(&block.of(self, |_| false).cast(wide), axes)
        })
    }

    fn shares(&self, axes: &Axes) -> Result<NdArray> {
        let greatest = self.max(axes)?;
        let is_grouped = greatest.is_pending();
        let exps = self.try_sub(greatest)?.exp();
        // In one pass or in several, each exponential is computed once.
        if !is_grouped {
            exps.eval()?;
        }
        exps.try_mul(exps.sum(axes)?.reciprocal())
    }

    fn log_shares(&self, axes: &Axes) -> Result<NdArray> {
        let shifted = self.try_sub(self.max(axes)?)?;
        shifted.try_sub(shifted.exp().sum(axes)?.log())
    }

    /// The first element of each lane along `axes`, which stay at length 1.
    fn at_origin(&self, axes: &[usize]) -> NdArray {
        axes.iter().fold(self.clone(), |array, &axis| array.range(axis, 0, 1))
    }

    /// The result, and what each lane's deviations were multiplied by.
    fn standardized(&self, eps: f64, axes: &Axes) -> Result<[NdArray; 2]> {
        let least =
            if self.dtype() == DType::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let moments = self.reduce(axes, &|_| Reduction::Moments)?;
        let var = moments.imag().try_add(eps)?;
        let sound = var.greater_equal(least)?.try_bitand(var.isfinite())?;
        if sound.all(..)?.item()? {
            return self.standardize_by(&moments, &var, axes);
        }
        // The other lanes are scaled to magnitudes near 1, by a power of two.
        let greatest = self.abs().max(axes)?.maximum(eps.sqrt())?.clip(least, least.recip())?;
        let unit = select(sound, 1, pow(2, -greatest.log2().floor())?)?;
        unit.eval()?;
        // An `eps` must not vanish, since it is what makes a constant lane 0.
        let eps = unit
            .cast(DType::F64)
            .try_mul(eps)?
            .try_mul(&unit)?
            .cast(self.dtype())
            .maximum(if eps > 0.0 { least * f64::from(f32::EPSILON) } else { 0.0 })?;
        let scaled = self.try_mul(&unit)?;
        let moments = scaled.reduce(axes, &|_| Reduction::Moments)?;
        let [y, scale] = scaled.standardize_by(&moments, &moments.imag().try_add(eps)?, axes)?;
        Ok([y, scale.try_mul(unit)?])
    }

    /// Takes away each lane's mean, from its `moments`, and divides by the root of `var`.
    fn standardize_by(
        &self,
        moments: &NdArray,
        var: &NdArray,
        axes: &Axes,
    ) -> Result<[NdArray; 2]> {
        let scale = var.sqrt().reciprocal();
        // The mean goes in two parts, as rounding a large one would swamp small deviations.
        let first = self.at_origin(&axes.resolve(self.ndim())?);
        let mean = first.try_add(moments.real())?;
        let rest = first.try_sub(&mean)?.try_add(moments.real())?;
        crate::eval([&mean, &rest, &scale])?;
        Ok([self.try_sub(mean)?.try_sub(rest)?.try_mul(&scale)?, scale])
    }
}

fn of_shares(y: &NdArray, axes: &Axes) -> Result<Rule> {
    let (y, axes) = (y.clone(), axes.clone());
    Ok(Rule::of_one(move |g| g.try_sub(g.try_mul(&y)?.sum(&axes)?)?.try_mul(&y)))
}

fn of_log_shares(y: &NdArray, axes: &Axes) -> Result<Rule> {
    let (y, axes) = (y.kept()?, axes.clone());
    Ok(Rule::of_one(move |g| g.try_sub(y.exp().try_mul(g.sum(&axes)?)?)))
}

/// The rule reads the scale, which is therefore a result too: a second derivative comes back through it.
fn of_standardized(results: &[NdArray], axes: &Axes) -> Result<Rule> {
    let (y, scale, axes) = (results[0].kept()?, results[1].clone(), axes.clone());
    Ok(Rule::pullback(move |flow| {
        if let Some(g) = flow.cotangent_of(0)? {
            let along = y.try_mul(g.try_mul(&y)?.mean(&axes)?)?;
            flow.give(0, || g.try_sub(g.mean(&axes)?)?.try_sub(along)?.try_mul(&scale))?;
        }
        if let Some(g) = flow.cotangent_of(1)? {
            let len = (y.size() / scale.size()) as f64;
            flow.give(0, || y.try_mul(g.try_mul(scale.square())?.try_div(-len)?))?;
        }
        Ok(())
    }))
}
