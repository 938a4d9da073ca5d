//! Division that rounds down, and its remainder.

use super::{Function, Lanes, Mask, Real};
use crate::kernels::scalar::float_divmod;

/// The quotient and the remainder, which are right while the quotient is well short of losing
/// its last whole digit.
#[inline(always)]
fn divmod<T: Real, V: Lanes<T>>(a: V, b: V) -> (V, V, V::Mask) {
    let quotient = (a / b).floor();
    let remainder = (-quotient).mul_add(b, a);
    // `a / b` may have rounded up to a whole number.
    let over = b.is_sign_negative().select(-remainder, remainder).is_lt(T::zero());
    let right =
        quotient.abs().is_lt(T::HALF * T::HALF / T::epsilon()) & b.abs().is_lt(T::infinity());
    let remainder = over.select(remainder + b, remainder).copysign(b);
    (over.select(quotient - T::one(), quotient), remainder, right)
}

/// The exact quotient, rounded down.
#[derive(Clone, Copy)]
pub(crate) struct FloorDivide;

impl Function<2> for FloorDivide {
    fn scalar([a, b]: [f64; 2]) -> f64 {
        float_divmod(a, b).0
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([a, b]: [V; 2]) -> (V, V::Mask) {
        let (quotient, _, right) = divmod(a, b);
        (quotient, right)
    }
}

/// What that leaves, rounded once.
#[derive(Clone, Copy)]
pub(crate) struct Remainder;

impl Function<2> for Remainder {
    fn scalar([a, b]: [f64; 2]) -> f64 {
        float_divmod(a, b).1
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([a, b]: [V; 2]) -> (V, V::Mask) {
        let (_, remainder, right) = divmod(a, b);
        (remainder, right)
    }
}
