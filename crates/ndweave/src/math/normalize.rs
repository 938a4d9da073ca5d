//! Rescaling lanes by their own statistics.

use ndweave_core::dtype::working;
use ndweave_core::{DType, Kind, Normalization, Reduction};

use super::reduce::Lanes;
use crate::array::NdArray;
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
        named("softmax", || self.normalize(Normalization::Softmax, keep(axes)))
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
        named("log_softmax", || self.normalize(Normalization::LogSoftmax, keep(axes)))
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
            self.normalize(Normalization::Standardize(eps), keep(axes))
        })
    }

    fn normalize(&self, kind: Normalization, axes: Axes) -> Result<NdArray> {
        let (lanes, dtype) = (Lanes::new(self.shape(), &axes)?, fractional(self.dtype()));
        ensure!(Kind::of(dtype) == Kind::Float, DType, "not defined for {dtype}");
        let trailing = (0..self.ndim()).map(|axis| lanes.axes.contains(axis)).is_sorted();
        let result = match lanes.len {
            _ if self.size() == 0 => self.clone(),
            ..=ndweave_cpu::MAX_NORMALIZED_LANE if trailing => {
                NdArray::from_stored(self.job()?.cast(working(dtype)).normalize(kind, lanes.len)?)
            }
            _ => self.cast(working(dtype)).normalize_in_passes(kind, &axes)?,
        };
        Ok(result.cast(dtype))
    }

    /// The first element of each lane along `axes`, which stay at length 1.
    fn at_origin(&self, axes: &[usize]) -> NdArray {
        axes.iter().fold(self.clone(), |array, &axis| array.range(axis, 0, 1))
    }

    /// For lanes that cannot be held in cache one at a time.
    fn normalize_in_passes(&self, kind: Normalization, axes: &Axes) -> Result<NdArray> {
        let shifted = || self.try_sub(self.max(axes)?);
        match kind {
            Normalization::Softmax => {
                let exps = shifted()?.exp();
                exps.eval()?;
                exps.try_div(exps.sum(axes)?)
            }
            Normalization::LogSoftmax => {
                let shifted = shifted()?;
                shifted.try_sub(shifted.exp().sum(axes)?.log())
            }
            Normalization::Standardize(eps) => {
                let moments = self.reduce(axes, |_| Reduction::Moments)?;
                let scale = moments.imag().try_add(eps)?.sqrt().reciprocal();
                // The mean goes in two parts, as rounding a large one would swamp small deviations.
                let first = self.at_origin(&axes.resolve(self.ndim())?);
                let mean = first.try_add(moments.real())?;
                let rest = first.try_sub(&mean)?.try_add(moments.real())?;
                crate::eval([&mean, &rest, &scale])?;
                self.try_sub(mean)?.try_sub(rest)?.try_mul(scale)
            }
        }
    }
}
