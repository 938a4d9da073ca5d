//! Less common functions of real numbers.

use std::f64::consts::{LN_2, LOG2_E, PI};

use ndweave_core::Op;
use ndweave_core::dtype::{inexact, working};

use super::floats::in_working_precision;
use super::{apply, fractional, pow, select};
use crate::array::{Arg, NdArray, Operand};
use crate::error::{Result, named};

impl NdArray {
    /// The real cube root of each element. Integers become floats.
    ///
    /// # Errors
    ///
    /// Fails for a complex array.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![-8.0, 27.0].cbrt()?, array![-2, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn cbrt(&self) -> Result<NdArray> {
        apply(Op::Cbrt, &[self.arg()])
    }

    /// `1 - erf(x)`, which keeps its digits where `erf` is near 1.
    ///
    /// # Errors
    ///
    /// Fails for a complex array.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert!(array![0.0, 10.0].erfc()?.allclose(array![1.0, 2.088488e-45], 1e-6, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn erfc(&self) -> Result<NdArray> {
        apply(Op::Erfc, &[self.arg()])
    }

    /// The logarithm of the gamma function's magnitude. It is infinite at 0 and the negative integers.
    ///
    /// # Errors
    ///
    /// Fails for a complex array.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert!(array![1.0, 5.0].lgamma()?.exp().allclose(array![1, 24], 1e-12, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "gammaln")]
    pub fn lgamma(&self) -> Result<NdArray> {
        apply(Op::Lgamma, &[self.arg()])
    }

    /// 2 to the power of each element. Integers become floats.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![-1, 10].exp2(), array![0.5, 1024.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn exp2(&self) -> NdArray {
        let dtype = inexact(self.dtype());
        NdArray::or_failed(self.shape(), self.spec(dtype), pow(2, self.cast(dtype)))
    }

    /// Angles in degrees, as radians.
    ///
    /// # Errors
    ///
    /// Fails for a complex array.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![180].deg2rad()?, array![std::f64::consts::PI]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "radians")]
    pub fn deg2rad(&self) -> Result<NdArray> {
        named("deg2rad", || in_working_precision([self.arg()], |[x]| x.try_mul(PI / 180.0)))
    }

    /// Angles in radians, as degrees.
    ///
    /// # Errors
    ///
    /// Fails for a complex array.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![std::f64::consts::PI].rad2deg()?, array![180]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "degrees")]
    pub fn rad2deg(&self) -> Result<NdArray> {
        named("rad2deg", || in_working_precision([self.arg()], |[x]| x.try_mul(180.0 / PI)))
    }

    /// `sin(πx) / (πx)`, which is 1 at 0. Integers give `F64`.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert!(array![0.0, 1.0].sinc().allclose(array![1, 0], 0.0, 1e-15)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn sinc(&self) -> NdArray {
        let dtype = fractional(self.dtype());
        let body = || {
            let angle = self.cast(working(dtype)).try_mul(PI)?;
            let is_zero = angle.equal(0)?;
            let divisor = select(&is_zero, 1, &angle)?;
            let ratio = divisor.sin().try_div(divisor)?;
            let series = || select(&is_zero, 1.0 - angle.square().try_div(6)?, &ratio);
            Ok(select(&is_zero, 1, &ratio)?.with_gradient_of(series)?.cast(dtype))
        };
        NdArray::or_failed(self.shape(), self.spec(dtype), body())
    }

    /// `log2(exp2(self) + exp2(other))`, without overflow.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast, or if either is complex.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![3.0, 2000.0].logaddexp2(3)?, array![4, 2000]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn logaddexp2(&self, other: impl Operand) -> Result<NdArray> {
        logaddexp2([self.arg(), other.arg()])
    }

    /// The unit step: 0 below zero, `at_zero` at it, and 1 above.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast, or if either is complex.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![-2.0, 0.0, 3.0].heaviside(0.5)?, array![0.0, 0.5, 1.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn heaviside(&self, at_zero: impl Operand) -> Result<NdArray> {
        heaviside([self.arg(), at_zero.arg()])
    }

    /// The derivative of `lgamma`. It is composed, so it has derivatives of its own.
    pub(crate) fn digamma(&self) -> Result<NdArray> {
        /// `B(2k) / 2k`, for the Bernoulli numbers `B`.
        const SERIES: [f64; 7] =
            [1. / 12., -1. / 120., 1. / 252., -1. / 240., 1. / 132., -691. / 32760., 1. / 12.];
        /// From here on, the asymptotic series has double precision.
        const SHIFT: i32 = 10;
        in_working_precision([self.arg()], |[x]| {
            let is_reflected = x.less(0)?;
            let start = select(&is_reflected, 1.0 - &x, &x)?;
            let far = start.try_add(SHIFT)?;
            let small = far.square().reciprocal();
            let tail = SERIES
                .iter()
                .try_rfold(small.try_mul(0)?, |sum, term| sum.try_add(term)?.try_mul(&small))?;
            let at_far = far.log().try_sub(0.5 / &far)?.try_sub(tail)?;
            let at_start = (0..SHIFT)
                .try_rfold(at_far, |sum, k| sum.try_sub(start.try_add(k)?.reciprocal()))?;
            let angle = select(&is_reflected, x.try_sub(x.round())?, 0.25)?.try_mul(PI)?;
            select(is_reflected, at_start.try_sub(PI / angle.tan())?, &at_start)
        })
    }
}

pub(crate) fn logaddexp2(args: [Arg<'_>; 2]) -> Result<NdArray> {
    named("logaddexp2", || {
        in_working_precision(args, |[a, b]| {
            let rest = (-a.try_sub(&b)?.abs()).exp2().log1p().try_mul(LOG2_E)?;
            let sum = a.maximum(&b)?.try_add(select(a.equal(&b)?, 1, rest)?)?;
            sum.with_gradient_of(|| a.try_mul(LN_2)?.logaddexp(b.try_mul(LN_2)?)?.try_mul(LOG2_E))
        })
    })
}

pub(crate) fn heaviside(args: [Arg<'_>; 2]) -> Result<NdArray> {
    named("heaviside", || {
        in_working_precision(args, |[x, at_zero]| {
            select(x.equal(0)?, at_zero, x.sign().maximum(0)?)
        })
    })
}
