//! The elementary functions, written once for both precisions and any vector width.
//!
//! All stay within 4 ULP. `docs/accuracy.md` has the measured bounds.

mod circular;
mod division;
mod exponential;
mod hyperbolic;
mod logarithm;
mod loops;
mod power;
mod real;

use fearless_simd::prelude::*;

pub(super) use self::circular::*;
pub(super) use self::division::*;
pub(super) use self::exponential::*;
pub(super) use self::hyperbolic::*;
pub(super) use self::logarithm::*;
pub(super) use self::loops::{Guarded, Modulus, Vectors};
pub(super) use self::power::*;
pub(super) use self::real::Real;

/// A function that has a vector form for every input, whether or not `mul_add` is fused.
///
/// Where it has a quick path for vectors of ordinary lanes, the general path gives those lanes the
/// same bits.
pub(super) trait Lanewise: Copy {
    fn of<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(self, x: V) -> V;
}

/// A function of `N` operands whose vector form leaves rare inputs to a scalar one.
pub(super) trait Function<const N: usize>: Copy {
    /// Takes any input. Single precision goes through it too, and is rounded.
    fn scalar(x: [f64; N]) -> f64;

    /// The results, and which lanes of them are right. It may rely on `mul_add` being fused.
    fn vector<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: [V; N]) -> (V, V::Mask);
}

/// For a vector form that takes any input.
#[inline(always)]
fn everywhere<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(result: V) -> (V, V::Mask) {
    (result, V::Mask::splat(result.token(), true))
}

/// Horner's rule. A long polynomial takes its even and odd terms apart, which halves the latency.
#[inline(always)]
fn polynomial<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V, coefficients: &[T]) -> V {
    const LONG: usize = 12;
    let degree = coefficients.len() - 1;
    let mut sum = V::splat(x.token(), coefficients[degree]);
    let mut next = degree;
    if coefficients.len() >= LONG {
        let (square, mut other) = (x * x, V::splat(x.token(), coefficients[degree - 1]));
        // The leading terms go in order, since they decide the rounding error.
        const LEADING: usize = 2;
        for i in (LEADING..degree - 1).rev() {
            (sum, other) = (other, sum.mul_add(square, coefficients[i]));
        }
        (sum, next) = (sum.mul_add(x, other), LEADING);
    }
    for i in (0..next).rev() {
        sum = sum.mul_add(x, coefficients[i]);
    }
    sum
}

/// r + r³ P(r²), given r².
#[inline(always)]
fn odd_series<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(
    r: V,
    square: V,
    coefficients: &[T],
) -> V {
    polynomial(square, coefficients).mul_add(square * r, r)
}

/// `a + b`, and what rounding drops from it. `a` must be zero or have at least the exponent of `b`.
#[inline(always)]
fn exact_sum<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(a: V, b: V) -> (V, V) {
    let sum = a + b;
    (sum, b - (sum - a))
}

/// `x`, or `limit` if that is less. Unlike `min`, it is sure to keep a NaN.
#[inline(always)]
fn at_most<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V, limit: T) -> V {
    x.simd_gt(limit).select(V::splat(x.token(), limit), x)
}

/// `x` 2ⁿ, where `shifted` is n + `SHIFTER`. Both `x` and the result must be normal.
#[inline(always)]
fn scale<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V, shifted: V) -> V {
    V::from_bits(x.to_bits() + (shifted.to_bits() << T::FRACTION_BITS))
}

/// Marks a path as unlikely, so that its constants don't take registers from the others.
#[cold]
fn rarely() {}
