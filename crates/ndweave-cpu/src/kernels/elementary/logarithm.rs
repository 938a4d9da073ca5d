//! Logarithms.

use super::exponential::decay;
use super::{Function, Lanes, Lanewise, Mask, Real, exact_sum, polynomial};

/// A positive number as 2ⁿ (1 + f), where √½ ≤ 1 + f < √2.
pub(super) struct Factors<V> {
    pub n: V,
    pub f: V,
    /// 2⁻ⁿ, if that is normal.
    inverse: V,
}

/// Factors a positive, normal `x`, taking its exponent to be stored with `bias`.
#[inline(always)]
pub(super) fn factor<T: Real, V: Lanes<T>>(x: V, bias: V) -> Factors<V> {
    let (one, shifter) = (x.like(T::one()), x.like(T::SHIFTER));
    // The offset carries into the exponent just when the significand reaches √2.
    let offset = one.to_bits() - x.like(T::FRAC_1_SQRT_2()).to_bits();
    let exponent = (x.to_bits() + offset) & x.like(T::infinity()).to_bits();
    Factors {
        n: V::from_bits((exponent >> T::FRACTION_BITS) | shifter.to_bits()) - (shifter + bias),
        f: V::from_bits(x.to_bits() + one.to_bits() - exponent) - one,
        inverse: V::from_bits(one.to_bits() + one.to_bits() - exponent),
    }
}

/// Whether `x` is positive, finite and not subnormal.
#[inline(always)]
pub(super) fn is_ordinary<T: Real, V: Lanes<T>>(x: V) -> V::Mask {
    x.is_ge(T::min_positive_value()) & x.is_lt(T::infinity())
}

/// Two numbers whose product is log(1 + f) - f.
#[inline(always)]
fn correction<T: Real, V: Lanes<T>>(f: V) -> (V, V) {
    // log(1 + f) = 2 atanh s. Writing 2s as f - sf keeps the leading term exact.
    let s = f / (f + T::HALF.recip());
    let square = s * s;
    (s, polynomial(square, T::LOG).mul_sub(square, f))
}

/// n ln 2 + log(1 + f).
#[inline(always)]
fn natural<T: Real, V: Lanes<T>>(Factors { n, f, .. }: Factors<V>) -> V {
    let ((s, correction), [high, low]) = (correction(f), T::LN_2_PARTS);
    n.mul_add(high, s.mul_add(correction, n * low) + f)
}

/// The logarithm of `x` to the base in which e and 2 have these logarithms, each given as a sum.
#[inline(always)]
fn in_base<T: Real, V: Lanes<T>>(x: V, of_e: [T; 2], of_2: [T; 2]) -> (V, V::Mask) {
    let Factors { n, f, .. } = factor(x, x.like(T::BIAS));
    let (s, correction) = correction(f);
    let small = (s * correction).mul_add(of_e[0], f.mul_add(of_e[1], n * of_2[1]));
    (n.mul_add(of_2[0], f.mul_add(of_e[0], small)), is_ordinary(x))
}

/// log(1 + `x`), which is right for `x` between -1 and a quarter of the greatest number.
#[inline(always)]
pub(super) fn log1p<T: Real, V: Lanes<T>>(x: V) -> (V, V::Mask) {
    let sum = x + T::one();
    let factors = factor(sum, x.like(T::BIAS));
    // What the sum dropped goes back in.
    let f = (x - (sum - T::one())).mul_add(factors.inverse, factors.f);
    let right = x.is_gt(-T::one()) & x.is_lt(T::max_value() * T::HALF * T::HALF);
    (natural(Factors { f, ..factors }), right)
}

/// log x = n ln 2 + log(1 + f).
#[derive(Clone, Copy)]
pub(crate) struct Log;

impl Lanewise for Log {
    #[inline(always)]
    fn of<T: Real, V: Lanes<T>>(self, x: V) -> V {
        let bias = x.like(T::BIAS);
        let (not_tiny, finite) = (x.is_ge(T::min_positive_value()), x.is_lt(T::infinity()));
        if (not_tiny & finite).all_as_usual() {
            return natural(factor(x, bias));
        }
        let extra_bias = <T as From<u8>>::from(T::FRACTION_BITS as u8);
        let result = natural(factor(
            not_tiny.select(x, x * T::epsilon().recip()),
            not_tiny.select(bias, bias + extra_bias),
        ));
        let result = finite.select(result, x);
        let result = x.is_eq(T::zero()).select(x.like(T::neg_infinity()), result);
        x.is_lt(T::zero()).select(x.like(T::nan()), result)
    }
}

/// log(1 + x).
#[derive(Clone, Copy)]
pub(crate) struct Log1p;

impl Function<1> for Log1p {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::log1p(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let (result, right) = log1p(x);
        (result.copysign(x), right)
    }
}

/// Exact at the powers of 2.
#[derive(Clone, Copy)]
pub(crate) struct Log2;

impl Function<1> for Log2 {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::log2(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        in_base(x, [T::LOG2_E(), T::LOG2_E_REST], [T::one(), T::zero()])
    }
}

/// Exact at the powers of 10.
#[derive(Clone, Copy)]
pub(crate) struct Log10;

impl Function<1> for Log10 {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::log10(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        in_base(x, [T::LOG10_E(), T::LOG10_E_REST], [T::LOG10_2(), T::LOG10_2_REST])
    }
}

/// The greater operand, plus log(1 + exp -d), where d is their distance.
#[derive(Clone, Copy)]
pub(crate) struct LogAddExp;

impl Function<2> for LogAddExp {
    fn scalar([a, b]: [f64; 2]) -> f64 {
        let (greater, lesser) = if a > b { (a, b) } else { (b, a) };
        if a == b {
            return a + std::f64::consts::LN_2;
        }
        let difference = lesser - greater;
        let dropped = if greater.abs() > lesser.abs() {
            lesser - (difference + greater)
        } else {
            (lesser - difference) - greater
        };
        let e = difference.exp();
        greater + libm::log1p(e) + if e > 0.0 { dropped * e / (1.0 + e) } else { 0.0 }
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([a, b]: [V; 2]) -> (V, V::Mask) {
        let first = a.is_gt(b);
        let (greater, lesser) = (first.select(a, b), first.select(b, a));
        // The exponential would magnify the rounding of the difference.
        let larger = greater.abs().is_gt(lesser.abs());
        let (difference, dropped) =
            exact_sum(larger.select(-greater, lesser), larger.select(lesser, -greater));
        let (e, right) = decay(difference, Some(dropped));

        // 1 + e = 2ⁿ (1 + f + `f_rest`), where n is 0 or 1.
        let (halved, zero) = (e.is_gt(T::SQRT_2() - T::one()), e.like(T::zero()));
        let (n, f) =
            (halved.select(zero + T::one(), zero), halved.select(e.mul_sub(T::HALF, T::HALF), e));
        let f_rest = halved.select(e.mul_sub(T::HALF, f + T::HALF), zero);
        // The logarithm may cancel against the operand, so its small terms go in last.
        let ((s, correction), [high, low]) = (correction(f), T::LN_2_PARTS);
        let (large, large_rest) = exact_sum(n * high, f);
        let rests = f_rest.mul_add(-f + T::one(), n.mul_add(low, large_rest));
        ((greater + large) + s.mul_add(correction, rests), right)
    }
}
