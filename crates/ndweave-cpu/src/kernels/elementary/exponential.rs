//! The exponential, and the functions that are built on it.

use super::{
    Function, Lanes, Lanewise, Mask, Real, at_most, everywhere, exact_sum, polynomial, rarely,
    scale,
};

/// exp x = 2ⁿ exp r, where x = n ln 2 + r.
#[derive(Clone, Copy)]
pub(crate) struct Exp;

impl Exp {
    /// exp r, and n + `SHIFTER`.
    #[inline(always)]
    fn split<T: Real, V: Lanes<T>>(x: V) -> (V, V) {
        let shifted = x.mul_add(T::LOG2_E(), T::SHIFTER);
        let n = shifted - T::SHIFTER;
        let [high, low] = T::LN_2_PARTS;
        let r = n.mul_add(-low, n.mul_add(-high, x));
        (polynomial(r, T::EXP).mul_add(r, T::one()), shifted)
    }
}

impl Lanewise for Exp {
    #[inline(always)]
    fn of<T: Real, V: Lanes<T>>(self, x: V) -> V {
        let (fraction, shifted) = Exp::split(x);
        let quick = scale(fraction, shifted);
        let normal = x.abs().is_le(T::EXP_NORMAL);
        if normal.all() {
            return quick;
        }
        // A masked softmax is full of lanes that vanish. They are cleared rather than left to
        // underflow, which is slow on some CPUs.
        let [min, max] = T::EXP_LIMITS;
        let (zero, vanishes) = (x.like(T::zero()), x.is_lt(min));
        if (normal | vanishes).all_as_usual() {
            return vanishes.select(zero, quick);
        }
        rarely();
        let (fraction, shifted) = Exp::split(vanishes.select(zero, x.min(max)));
        // 2ⁿ may be out of range, so it goes in as two halves.
        let n = shifted - T::SHIFTER;
        let first = n.mul_add(T::HALF, T::SHIFTER);
        let second = n - (first - T::SHIFTER) + T::SHIFTER;
        let product = scale(fraction, first) * scale(zero + T::one(), second);
        vanishes.select(zero, x.is_nan().select(x, product))
    }
}

/// An exponential as 2ⁿ (1 + `head` + `tail`): slower than [`Exp`], but with digits to spare.
pub(super) struct Exponential<V> {
    /// n + `SHIFTER`.
    shifted: V,
    head: V,
    tail: V,
}

impl<V> Exponential<V> {
    /// Of `x` + `rest`, where `x` is at most `EXP_NORMAL` in magnitude and `rest` is tiny.
    #[inline(always)]
    pub(super) fn of<T: Real>(x: V, rest: Option<V>) -> Self
    where
        V: Lanes<T>,
    {
        let shifted = x.mul_add(T::LOG2_E(), T::SHIFTER);
        let n = shifted - T::SHIFTER;
        let [high, low] = T::LN_2_PARTS;
        let head = n.mul_add(-high, x);
        let rest = match rest {
            Some(rest) => n.mul_add(-low, rest),
            None => n * -low,
        };
        let r = head + rest;
        Exponential { shifted, head, tail: polynomial(r, T::EXPM1).mul_add(r * r, rest) }
    }

    #[inline(always)]
    pub(super) fn value<T: Real>(self) -> V
    where
        V: Lanes<T>,
    {
        let (sum, dropped) = exact_sum(self.head.like(T::one()), self.head);
        scale(sum + (dropped + self.tail), self.shifted)
    }

    #[inline(always)]
    pub(super) fn less_one<T: Real>(self) -> V
    where
        V: Lanes<T>,
    {
        let power = scale(self.head.like(T::one()), self.shifted);
        power.mul_add(self.head + self.tail, power - T::one())
    }
}

/// exp(`x` + `rest`) for `x` ≤ 0, which is right unless it is subnormal.
#[inline(always)]
pub(super) fn decay<T: Real, V: Lanes<T>>(x: V, rest: Option<V>) -> (V, V::Mask) {
    let (normal, zero) = (x.is_ge(-T::EXP_NORMAL), x.like(T::zero()));
    let result = normal.select(Exponential::of(x, rest).value(), zero);
    (result, normal | x.is_lt(T::EXP_LIMITS[0]))
}

/// exp x - 1 = 2ⁿ (exp r - 1) + (2ⁿ - 1), which for n = 0 has nothing to cancel.
#[derive(Clone, Copy)]
pub(crate) struct Expm1;

impl Function<1> for Expm1 {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::expm1(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let result = Exponential::of(x.max(-T::EXP_NORMAL), None).less_one();
        (result.copysign(x), x.is_le(T::EXP_NORMAL))
    }
}

/// With e = exp -|x|, this is 1 / (1 + e) on the right and e / (1 + e) on the left.
#[derive(Clone, Copy)]
pub(crate) struct Sigmoid;

impl Function<1> for Sigmoid {
    fn scalar([x]: [f64; 1]) -> f64 {
        let e = (-x.abs()).exp();
        (if x < 0.0 { e } else { 1.0 }) / (1.0 + e)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let ((e, right), one) = (decay(-x.abs(), None), x.like(T::one()));
        (x.is_lt(T::zero()).select(e, one) / (one + e), right)
    }
}

/// e / (1 + e)², where e = exp -|x|.
#[derive(Clone, Copy)]
pub(crate) struct SigmoidDerivative;

impl Function<1> for SigmoidDerivative {
    fn scalar([x]: [f64; 1]) -> f64 {
        let e = (-x.abs()).exp();
        e / (1.0 + e * (2.0 + e))
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let (e, right) = decay(-x.abs(), None);
        (e / e.mul_add(e + T::HALF.recip(), T::one()), right)
    }
}

/// log(1 - erf x) is smooth enough for one polynomial to span the whole range.
#[derive(Clone, Copy)]
pub(crate) struct Erf;

impl Function<1> for Erf {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::erf(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let size = at_most(x.abs(), T::ERF_LIMIT);
        let exponent = polynomial(size, T::ERF).mul_add(size, size);
        everywhere(Exponential::of(-exponent, None).less_one().copysign(x))
    }
}
