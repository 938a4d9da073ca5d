//! The hyperbolic functions and their inverses.

use super::exponential::Exponential;
use super::logarithm::log1p;
use super::{Function, Lanes, Lanewise, Real, at_most, odd_series};

/// (t + t / (t + 1)) / 2, where t = exp |x| - 1, so that nothing cancels.
#[derive(Clone, Copy)]
pub(crate) struct Sinh;

impl Function<1> for Sinh {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::sinh(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let t = Exponential::of(x.abs(), None).less_one();
        (((t + t / (t + T::one())) * T::HALF).copysign(x), x.abs().is_le(T::EXP_NORMAL))
    }
}

/// (e + 1 / e) / 2, where e = exp |x|.
#[derive(Clone, Copy)]
pub(crate) struct Cosh;

impl Function<1> for Cosh {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::cosh(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let e = Exponential::of(x.abs(), None).value();
        ((e + e.like(T::one()) / e) * T::HALF, x.abs().is_le(T::EXP_NORMAL))
    }
}

/// The addition formula for tanh(a + r), where a = n ln 2 / 2, so that tanh a = (2ⁿ - 1) / (2ⁿ + 1).
///
/// It takes one division and no branch, and for n = 0 it is exactly tanh r, so nothing cancels.
#[derive(Clone, Copy)]
pub(crate) struct Tanh;

impl Lanewise for Tanh {
    #[inline(always)]
    fn of<T: Real, V: Lanes<T>>(self, x: V) -> V {
        let (one, size) = (x.like(T::one()), at_most(x.abs(), T::TANH_LIMIT));
        // With the bias in it, `shifted` ends in the exponent field of 2ⁿ.
        let shifter = T::SHIFTER + T::BIAS;
        let shifted = size.mul_add(T::LOG2_E() / T::HALF, shifter);
        // One term of ln 2 is enough: its error grows as n, but the slope of tanh falls as 2⁻ⁿ.
        let r = (shifted - shifter).mul_add(-T::LN_2() * T::HALF, size);
        let tanh_r = odd_series(r, r * r, T::TANH);
        let power = V::from_bits(shifted.to_bits() << T::FRACTION_BITS);
        let (below, above) = (power - one, power + one);
        let magnitude = above.mul_add(tanh_r, below) / below.mul_add(tanh_r, above);
        V::from_bits(magnitude.to_bits() | (x.to_bits() ^ x.abs().to_bits()))
    }
}

/// log(x + √(1 + x²)), with the 1 taken out. Where x² overflows, `log1p` declines the NaN.
#[derive(Clone, Copy)]
pub(crate) struct Asinh;

impl Function<1> for Asinh {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::asinh(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let square = x * x;
        let (result, right) = log1p(x.abs() + square / (x.mul_add(x, T::one()).sqrt() + T::one()));
        (result.copysign(x), right)
    }
}

/// log(x + √(x² - 1)), with the 1 taken out.
#[derive(Clone, Copy)]
pub(crate) struct Acosh;

impl Function<1> for Acosh {
    fn scalar([x]: [f64; 1]) -> f64 {
        if x < 1.0 { f64::NAN } else { libm::acosh(x) }
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let (result, right) = log1p((x - T::one()) + x.mul_sub(x, T::one()).sqrt());
        (result, right & x.is_ge(T::one()))
    }
}

/// log(1 + 2x / (1 - x)) / 2.
#[derive(Clone, Copy)]
pub(crate) struct Atanh;

impl Function<1> for Atanh {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::atanh(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let size = x.abs();
        let (result, right) = log1p((size + size) / (-size + T::one()));
        ((result * T::HALF).copysign(x), right)
    }
}
