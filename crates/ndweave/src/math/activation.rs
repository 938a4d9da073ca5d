//! The activation functions of neural networks, and their derivatives.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use ndweave_core::dtype::{inexact, working};
use ndweave_core::{Kind, Op};

use super::unary::unary;
use super::{complex, fractional, select};
use crate::array::NdArray;
use crate::array::trace::Rule;
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Axes, Integer, Shape};

unary! {
    /// The logistic function, `1 / (1 + exp(-x))`, accurate in both tails.
    #[doc(alias("expit", "logistic"))]
    sigmoid = Sigmoid, [0, -50] => [0.5, 1.92875e-22];
    /// The slope of [`sigmoid`](NdArray::sigmoid) at `x`, accurate in both tails.
    ///
    /// ND4J's takes the sigmoid's result `s` instead, and is `s * (1 - s)`.
    #[doc(alias = "SigmoidDerivative")]
    sigmoid_derivative = SigmoidDerivative, [0, 50] => [0.25, 1.92875e-22];
}

impl NdArray {
    /// `max(x, 0)`, in the same dtype. NaN stays. A complex number is taken part by part.
    ///
    /// ```
    /// assert_eq!(ndweave::array![-1.5, 2.0].relu(), ndweave::array![0.0, 2.0]);
    /// ```
    #[doc(alias = "RectifedLinear")]
    pub fn relu(&self) -> NdArray {
        self.activate(|part| {
            part.with_rule(
                |x| x.maximum(false),
                |_, y| {
                    let is_flat = y.kept()?.equal(0)?;
                    Ok(Rule::of_one(move |g| select(&is_flat, false, g)))
                },
            )
        })
    }

    /// Clips to `-1..=1`, in the same dtype. NaN stays. A complex number is taken part by part.
    ///
    /// ```
    /// assert_eq!(ndweave::array![-3.0, 0.5].hard_tanh(), ndweave::array![-1.0, 0.5]);
    /// ```
    #[doc(alias = "HardTanh")]
    pub fn hard_tanh(&self) -> NdArray {
        self.activate(|part| part.clip(-1, 1))
    }

    /// `x Φ(x)`, where `Φ` is the normal distribution's CDF (Hendrycks and Gimpel, 2016). Integers become floats,
    /// and a complex number is taken part by part.
    ///
    /// ```
    /// assert!(ndweave::array![0.0, 1.0].gelu().allclose(ndweave::array![0.0, 0.841345], 0.0, 1e-6)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn gelu(&self) -> NdArray {
        self.smooth(|x| {
            let density = |x: &NdArray| {
                x.square().try_mul(-0.5)?.exp().try_mul(0.5 * FRAC_1_SQRT_2 * FRAC_2_SQRT_PI)
            };
            gated(x, |x| x.try_mul(FRAC_1_SQRT_2)?.erf().try_mul(0.5)?.try_add(0.5), density)
        })
    }

    /// `x sigmoid(x)`. Integers become floats, and a complex number is taken part by part.
    ///
    /// ```
    /// assert!(ndweave::array![0.0, 1.0].silu().allclose(ndweave::array![0.0, 0.731059], 0.0, 1e-6)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "swish")]
    pub fn silu(&self) -> NdArray {
        self.smooth(|x| gated(x, |x| Ok(x.sigmoid()), |x| Ok(x.sigmoid_derivative())))
    }

    /// `log(1 + exp(x))`, without overflow. Integers become floats, and a complex number is taken part by part.
    ///
    /// ```
    /// assert!(ndweave::array![0.0, 900.0].softplus().allclose(ndweave::array![0.693147, 900.0], 0.0, 1e-6)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "softrelu")]
    pub fn softplus(&self) -> NdArray {
        self.smooth(|x| x.logaddexp(0))
    }

    /// 1 on `-1..=1` and 0 elsewhere, NaN included, in the same dtype. A complex number is taken
    /// part by part.
    ///
    /// ```
    /// assert_eq!(ndweave::array![-3.0, 1.0].hard_tanh_derivative(), ndweave::array![0.0, 1.0]);
    /// ```
    #[doc(alias = "HardTanhDerivative")]
    pub fn hard_tanh_derivative(&self) -> NdArray {
        self.activate(|part| part.greater_equal(-1)?.try_bitand(part.less_equal(1)?))
    }

    /// Clips to ±87.3365 / `k`, so that `exp(k x)` fits `f32`. Integers give `F64`, and a complex
    /// number is taken part by part.
    ///
    /// # Errors
    ///
    /// Fails unless `k` is positive.
    ///
    /// ```
    /// let a = ndweave::array![-100.0, 3.0].stabilize(2.0)?;
    /// assert!(a.allclose(ndweave::array![-43.66827, 3.0], 1e-6, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn stabilize(&self, k: f64) -> Result<NdArray> {
        /// The least normal `f32`, rounded up as in ND4J.
        const LEAST: f64 = 1.1755e-38;
        named("stabilize", || {
            ensure!(k > 0.0, Value, "k is {k}, but must be positive");
            let bound = -LEAST.ln() / k;
            self.each_part(|part| part.clip(-bound, bound))
        })
    }

    /// `p (1 - p)`, where `p` is the [`softmax`](NdArray::softmax): the diagonal of its Jacobian.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated, or if the array is complex.
    ///
    /// ```
    /// assert_eq!(ndweave::array![3.0, 3.0].softmax_derivative(0)?, ndweave::array![0.25, 0.25]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "SoftMaxDerivative")]
    pub fn softmax_derivative(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("softmax_derivative", || {
            let dtype = fractional(self.dtype());
            let p = self.cast(working(dtype)).softmax(axes)?;
            Ok((-&p).try_add(1)?.try_mul(p)?.cast(dtype))
        })
    }

    /// The [`max`](NdArray::max) of each run of `k` elements along `axis` (Goodfellow et al., 2013).
    ///
    /// # Errors
    ///
    /// Fails if `axis` is out of range, or unless `k` is positive and divides its length.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 5, 4, 2].maxout(2, -1)?, ndweave::array![5, 4]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn maxout(&self, k: usize, axis: impl Integer) -> Result<NdArray> {
        fn body(a: &NdArray, k: usize, axis: usize) -> Result<NdArray> {
            let (before, len, after) =
                (&a.shape()[..axis], a.shape()[axis], &a.shape()[axis + 1..]);
            ensure!(
                k > 0 && len.is_multiple_of(k),
                Shape,
                "k is {k}, but must be positive and divide {len}, the length of axis {axis}"
            );
            if len == 0 {
                return Ok(a.clone());
            }
            let runs: Shape = before.iter().chain(&[len / k, k]).chain(after).copied().collect();
            a.reshape(&runs)?.max(axis + 1)
        }
        named("maxout", || body(self, k, self.axis(axis)?))
    }

    /// Applies a function of real arrays to this one, or to both parts of it.
    pub(crate) fn each_part(&self, f: impl Fn(&NdArray) -> Result<NdArray>) -> Result<NdArray> {
        match Kind::of(self.dtype()) {
            Kind::Complex => complex(f(&self.real())?, f(&self.imag())?),
            _ => f(self),
        }
    }

    /// [`each_part`](NdArray::each_part), for a function of floats. Half floats are rounded once.
    fn smooth(&self, f: fn(&NdArray) -> Result<NdArray>) -> NdArray {
        let dtype = inexact(self.dtype());
        let result = self.cast(working(dtype)).each_part(f).map(|wide| wide.cast(dtype));
        NdArray::or_failed(self.shape(), self.spec(dtype), result)
    }

    /// [`each_part`](NdArray::each_part), for a function that keeps the dtype and takes any values.
    fn activate(&self, f: fn(&NdArray) -> Result<NdArray>) -> NdArray {
        let result = self.each_part(|part| Ok(f(part)?.cast(part.dtype())));
        NdArray::or_failed(self.shape(), self, result)
    }
}

type Function = fn(&NdArray) -> Result<NdArray>;

/// `x` times its `gate`, which has this `slope`. A gradient keeps one array, made in the same pass as the result.
fn gated(x: &NdArray, gate: Function, slope: Function) -> Result<NdArray> {
    x.with_rule(
        |x| gate(x)?.try_mul(x),
        |x, y| {
            let factor = slope(x)?.try_mul(x)?.try_add(gate(x)?)?;
            x.eval()?;
            crate::eval([y, &factor])?;
            Ok(Rule::of_one(move |g| g.try_mul(&factor)))
        },
    )
}
