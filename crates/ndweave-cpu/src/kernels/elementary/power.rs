//! Powers and lengths.

use super::exponential::Exponential;
use super::logarithm::{Factors, factor, is_ordinary};
use super::{Function, Lanes, Mask, Real, exact_sum, polynomial};

/// The logarithm of a positive, normal `x` as a sum, with about ten bits more than `T` has.
///
/// Each `_rest` is what rounding dropped from the value of that name.
#[inline(always)]
fn long_log<T: Real, V: Lanes<T>>(x: V) -> (V, V) {
    let (one, two) = (x.like(T::one()), x.like(T::HALF.recip()));
    let Factors { n, f, .. } = factor(x, x.like(T::BIAS));

    // log(1 + f) = 2 atanh s = 2s + k s³, where s = f / (2 + f).
    let (divisor, divisor_rest) = exact_sum(two, f);
    let inverse = one / divisor;
    let s = f * inverse;
    let s_rest = (-s).mul_add(divisor_rest, (-s).mul_add(divisor, f)) * inverse;
    let square = s * s;
    let cube = square * s;
    let cube_rest = s.mul_sub(s, square).mul_add(s, square.mul_sub(s, cube));
    let higher = polynomial(square, T::POW).mul_add(square, T::TWO_THIRDS_REST);
    let (k, k_rest) = exact_sum(two / (two + one), higher);
    let term = k * cube;
    let term_rest = k.mul_add(cube_rest, k_rest.mul_add(cube, k.mul_sub(cube, term)));

    let [high, low] = T::LN_2_PARTS;
    let (series, series_rest) = exact_sum(s + s, term);
    let (log, log_rest) = exact_sum(n * high, series);
    // The slope of 2 atanh s is 2 (1 + s² + s⁴ + ...).
    let slope = square.mul_add(square, square).mul_add(two, two);
    (log, n.mul_add(low, s_rest.mul_add(slope, term_rest + series_rest) + log_rest))
}

/// exp(y log |x|), whose exponent needs more digits than the result has.
#[derive(Clone, Copy)]
pub(crate) struct Pow;

impl Function<2> for Pow {
    fn scalar([x, y]: [f64; 2]) -> f64 {
        x.powf(y)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x, y]: [V; 2]) -> (V, V::Mask) {
        let (log, log_rest) = long_log(x.abs());
        let exponent = y * log;
        let size =
            Exponential::of(exponent, Some(y.mul_add(log_rest, y.mul_sub(log, exponent)))).value();
        let right = is_ordinary(x.abs()) & exponent.abs().is_le(T::EXP_NORMAL);
        if x.is_gt(T::zero()).all() {
            return (size, right);
        }
        let vanishes = x.is_eq(T::zero()) & y.is_gt(T::zero());
        let size = vanishes.select(x.like(T::zero()), size);
        let half = y * T::HALF;
        let (whole, even) = (y.trunc().is_eq(y), half.trunc().is_eq(half));
        let result = (whole & !even).select(size.copysign(x), size);
        let imaginary = x.is_lt(T::zero()) & !whole;
        (imaginary.select(x.like(T::nan()), result), right | vanishes)
    }
}

/// √(x² + y²), wherever the sum is well clear of overflow and underflow.
#[derive(Clone, Copy)]
pub(crate) struct Hypot;

impl Function<2> for Hypot {
    fn scalar([x, y]: [f64; 2]) -> f64 {
        libm::hypot(x, y)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x, y]: [V; 2]) -> (V, V::Mask) {
        let sum = x.mul_add(x, y * y);
        let clear = sum.is_ge(T::min_positive_value() / T::epsilon()) & sum.is_lt(T::infinity());
        (sum.sqrt(), clear | (x.abs() + y.abs()).is_eq(T::zero()))
    }
}
