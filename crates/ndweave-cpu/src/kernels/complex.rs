//! Complex functions that overflow only when their result does, with the special cases of C99's
//! Annex G. Those of `num_complex` do neither.
//!
//! Single precision is computed in double and rounded.

use std::f64::consts::LN_2;

use ndweave_core::number::{Complex, Native};
use num_traits::Float;

type C128 = Complex<f64>;

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const ONE: C128 = Complex::new(1.0, 0.0);
const ZERO: C128 = Complex::new(0.0, 0.0);

/// `f(z)`, computed in double precision.
#[inline]
pub(super) fn wide<T: Native>(f: impl Fn(C128) -> C128, z: T) -> T {
    T::from_number(f(C128::from_number(z.to_number())).to_number())
}

/// `f(a, b)`, computed in double precision.
#[inline]
pub(super) fn wide2<T: Native>(f: impl Fn(C128, C128) -> C128, a: T, b: T) -> T {
    wide(|a| f(a, C128::from_number(b.to_number())), a)
}

/// By real part, then imaginary part; false if any part is NaN.
#[inline]
pub(super) fn less<T: Float>(a: Complex<T>, b: Complex<T>) -> bool {
    (a.re < b.re && !a.im.is_nan() && !b.im.is_nan()) || (a.re == b.re && a.im < b.im)
}

#[inline]
pub(super) fn less_equal<T: Float>(a: Complex<T>, b: Complex<T>) -> bool {
    less(a, b) || a == b
}

/// `a` if it `wins` or is NaN, or else `b`.
#[inline]
pub(super) fn first_if<T: Float>(wins: bool, a: Complex<T>, b: Complex<T>) -> Complex<T> {
    if wins || a.re.is_nan() || a.im.is_nan() { a } else { b }
}

/// Whether either part is infinite, even if the other is NaN.
fn is_infinite(z: C128) -> bool {
    z.re.is_infinite() || z.im.is_infinite()
}

/// A power of 4 that moves `z` clear of both overflow and the subnormal numbers.
fn safe_scale(z: C128) -> f64 {
    const UP: f64 = (1u128 << 108) as f64;
    match z.re.abs().max(z.im.abs()) {
        size if size > f64::MAX / 4.0 => 0.25,
        size if size < f64::MIN_POSITIVE / f64::EPSILON => UP,
        _ => 1.0,
    }
}

/// Smith's method ("Algorithm 116: Complex division", 1962), on scaled operands.
pub(super) fn divide(a: C128, b: C128) -> C128 {
    if b == ZERO {
        return a / 0.0;
    }
    let (scale_a, scale_b) = (safe_scale(a), safe_scale(b));
    let (x, y) = (a * scale_a, b * scale_b);
    let scaled = if y.re.abs() >= y.im.abs() {
        let ratio = y.im / y.re;
        Complex::new(x.re + x.im * ratio, x.im - x.re * ratio) / (y.re + y.im * ratio)
    } else {
        let ratio = y.re / y.im;
        Complex::new(x.re * ratio + x.im, x.im * ratio - x.re) / (y.im + y.re * ratio)
    };
    if scaled.re.is_nan() && scaled.im.is_nan() {
        let unit = |part: f64| f64::from(part.is_infinite()).copysign(part);
        let direction = |z: C128| Complex::new(unit(z.re), unit(z.im));
        if is_infinite(a) && b.is_finite() {
            return direction(a) * y.conj() * INFINITY;
        } else if a.is_finite() && is_infinite(b) {
            return x * direction(b).conj() * 0.0;
        }
    }
    scaled * (scale_b / scale_a)
}

pub(super) fn sqrt(z: C128) -> C128 {
    if z.im.is_infinite() {
        return Complex::new(INFINITY, z.im);
    } else if z == ZERO {
        return Complex::new(0.0, z.im);
    }
    let scale = safe_scale(z);
    let (x, y) = (z.re * scale, z.im * scale);
    // Only the larger part can be found from the modulus without cancellation.
    let larger = ((x.abs() + x.hypot(y)) / 2.0).sqrt() / scale.sqrt();
    let smaller = z.im.abs() / (2.0 * larger);
    let (re, im) = if z.re >= 0.0 { (larger, smaller) } else { (smaller, larger) };
    Complex::new(re, im.copysign(z.im))
}

pub(super) fn exp(z: C128) -> C128 {
    /// The largest whole number whose exponential is finite.
    const STEP: f64 = 709.0;
    if z.im == 0.0 {
        return Complex::new(z.re.exp(), z.im);
    } else if z.re.is_infinite() && !z.im.is_finite() {
        let vanished = Complex::new(0.0, 0f64.copysign(z.im));
        return if z.re < 0.0 { vanished } else { Complex::new(INFINITY, NAN) };
    }
    // A small sine or cosine can bring a modulus that overflows back into range.
    let (mut x, mut result) = (z.re, Complex::cis(z.im));
    for _ in 0..2 {
        if x > STEP {
            (x, result) = (x - STEP, result * STEP.exp());
        }
    }
    result * x.exp()
}

pub(super) fn log(z: C128) -> C128 {
    let (x, y) = (z.re.abs(), z.im.abs());
    let (larger, smaller) = if x < y { (y, x) } else { (x, y) };
    let re = if (0.5..2.0).contains(&larger) {
        // Rounding a modulus near 1 would lose most of its logarithm.
        ((larger - 1.0) * (larger + 1.0) + smaller * smaller).ln_1p() / 2.0
    } else {
        let scale = safe_scale(z);
        (x * scale).hypot(y * scale).ln() - scale.log2() * LN_2
    };
    Complex::new(re, z.arg())
}

/// From Kahan, "Branch cuts for complex elementary functions", 1987.
pub(super) fn tanh(z: C128) -> C128 {
    /// Beyond this the real part rounds to 1.
    const SATURATED: f64 = 22.0;
    let Complex { re: x, im: y } = z;
    if y == 0.0 {
        return Complex::new(x.tanh(), y);
    } else if !y.is_finite() && x.is_infinite() {
        return Complex::new(x.signum(), 0f64.copysign(y));
    } else if !y.is_finite() {
        return Complex::new(if x == 0.0 { x } else { NAN }, NAN);
    } else if x.abs() > SATURATED {
        let decay = (-x.abs()).exp();
        return Complex::new(x.signum(), 4.0 * y.sin() * y.cos() * decay * decay);
    }
    let (tan, sinh) = (y.tan(), x.sinh());
    let sec_squared = 1.0 + tan * tan;
    let cosh = (1.0 + sinh * sinh).sqrt();
    Complex::new(sec_squared * cosh * sinh, tan) / (1.0 + sec_squared * sinh * sinh)
}

pub(super) fn pow(a: C128, b: C128) -> C128 {
    if b == ZERO {
        return ONE;
    } else if a == ZERO {
        return if b.re > 0.0 { ZERO } else { Complex::new(NAN, NAN) };
    }
    // As in NumPy, small whole powers are products, so that `i` squared is exactly -1.
    if b.im == 0.0 && b.re.abs() < 100.0 && b.re.fract() == 0.0 {
        let power = a.powu(b.re.abs() as u32);
        if b.re > 0.0 && (power.is_finite() || !a.is_finite()) {
            return power;
        } else if b.re < 0.0 && ((power.is_finite() && power != ZERO) || !a.is_finite()) {
            return divide(ONE, power);
        }
    }
    // A real exponent is kept real, so that an infinite logarithm meets no zero.
    exp(if b.im == 0.0 { log(a) * b.re } else { log(a) * b })
}
