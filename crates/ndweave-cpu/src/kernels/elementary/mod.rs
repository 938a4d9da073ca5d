//! The elementary functions, written once for both precisions, any vector width, and the compiler.
//!
//! All stay within 4 ULP. `docs/accuracy.md` has the measured bounds.

mod circular;
mod division;
mod exponential;
mod hyperbolic;
mod lanes;
mod logarithm;
mod loops;
mod power;
mod real;
mod vectors;

pub(crate) use self::circular::*;
pub(crate) use self::division::*;
pub(crate) use self::exponential::*;
pub(crate) use self::hyperbolic::*;
pub(crate) use self::lanes::{Lanes, Mask, Operand};
pub(crate) use self::logarithm::*;
pub(super) use self::loops::{Guarded, Modulus, Vectors};
pub(crate) use self::power::*;
pub(crate) use self::real::Real;

/// A function that has a vector form for every input, whether or not `mul_add` is fused.
///
/// Where it has a quick path for vectors of ordinary lanes, the general path gives those lanes the
/// same bits.
pub(crate) trait Lanewise: Copy {
    fn of<T: Real, V: Lanes<T>>(self, x: V) -> V;
}

/// A function of `N` operands whose vector form leaves rare inputs to a scalar one.
pub(crate) trait Function<const N: usize>: Copy {
    /// Takes any input. Single precision goes through it too, and is rounded.
    fn scalar(x: [f64; N]) -> f64;

    /// The results, and which lanes of them are right. It may rely on `mul_add` being fused.
    fn vector<T: Real, V: Lanes<T>>(x: [V; N]) -> (V, V::Mask);
}

/// For a vector form that takes any input.
#[inline(always)]
fn everywhere<T: Real, V: Lanes<T>>(result: V) -> (V, V::Mask) {
    (result, result.everywhere())
}

/// Horner's rule. A long polynomial takes its even and odd terms apart, which halves the latency.
#[inline(always)]
fn polynomial<T: Real, V: Lanes<T>>(x: V, coefficients: &[T]) -> V {
    const LONG: usize = 12;
    let degree = coefficients.len() - 1;
    let mut sum = x.like(coefficients[degree]);
    let mut next = degree;
    if coefficients.len() >= LONG {
        let (square, mut other) = (x * x, x.like(coefficients[degree - 1]));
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
fn odd_series<T: Real, V: Lanes<T>>(r: V, square: V, coefficients: &[T]) -> V {
    polynomial(square, coefficients).mul_add(square * r, r)
}

/// `a + b`, and what rounding drops from it. `a` must be zero or have at least the exponent of `b`.
#[inline(always)]
fn exact_sum<T: Real, V: Lanes<T>>(a: V, b: V) -> (V, V) {
    let sum = a + b;
    (sum, b - (sum - a))
}

/// `x`, or `limit` if that is less. Unlike `min`, it is sure to keep a NaN.
#[inline(always)]
fn at_most<T: Real, V: Lanes<T>>(x: V, limit: T) -> V {
    x.is_gt(limit).select(x.like(limit), x)
}

/// `x` 2ⁿ, where `shifted` is n + `SHIFTER`. Both `x` and the result must be normal.
#[inline(always)]
fn scale<T: Real, V: Lanes<T>>(x: V, shifted: V) -> V {
    V::from_bits(x.to_bits() + (shifted.to_bits() << T::FRACTION_BITS))
}

/// Marks a path as unlikely, so that its constants don't take registers from the others.
#[cold]
fn rarely() {}
