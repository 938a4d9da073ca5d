//! Complex functions that overflow only when their result does, with the special cases of C99's
//! Annex G. Those of `num_complex` do neither.
//!
//! Single precision is computed in double and rounded.

mod erf;
mod exponential;
mod inverse;
mod quotient;
mod trigonometric;

use ndweave_core::number::{Complex, Native};
use num_traits::Float;

pub(super) use self::erf::erf;
pub(super) use self::exponential::*;
pub(super) use self::inverse::*;
pub(super) use self::quotient::Quotients;
pub(super) use self::trigonometric::*;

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

/// Smith's method ("Algorithm 116: Complex division", 1962), with no branch on the larger part.
#[inline(always)]
fn smith(x: C128, y: C128) -> C128 {
    // If it can see the mask, LLVM makes a branch of it.
    smith_with(x, y, std::hint::black_box(turns(y)))
}

/// All ones if both operands are to be divided by `i`, which exchanges their parts.
#[inline(always)]
fn turns(divisor: C128) -> u64 {
    u64::from(divisor.re.abs() < divisor.im.abs()).wrapping_neg()
}

#[inline(always)]
fn smith_with(x: C128, y: C128, turned: u64) -> C128 {
    let choose = |a: f64, b: f64| f64::from_bits(a.to_bits() & turned | b.to_bits() & !turned);
    let [x, y] = [x, y].map(|z| Complex::new(choose(z.im, z.re), choose(-z.re, z.im)));
    let ratio = y.im / y.re;
    Complex::new(x.re + x.im * ratio, x.im - x.re * ratio) / (y.re + y.im * ratio)
}

#[inline(always)]
fn is_ordinary(z: C128) -> bool {
    (1e-280..1e280).contains(&(z.re.abs() + z.im.abs()))
}

#[inline]
pub(super) fn divide(a: C128, b: C128) -> C128 {
    if is_ordinary(a) & is_ordinary(b) { smith(a, b) } else { divide_scaled(a, b) }
}

fn divide_scaled(a: C128, b: C128) -> C128 {
    if b == ZERO {
        return a / 0.0;
    }
    let (scale_a, scale_b) = (safe_scale(a), safe_scale(b));
    let (x, y) = (a * scale_a, b * scale_b);
    let scaled = smith(x, y);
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

/// An infinite part outweighs a finite one, and two have no direction.
pub(super) fn sign(z: C128) -> C128 {
    let z = z.scale(safe_scale(z));
    match (z.re.is_infinite(), z.im.is_infinite()) {
        _ if z.is_nan() => Complex::new(NAN, NAN),
        _ if z == ZERO => ZERO,
        (true, false) => Complex::new(z.re.signum(), 0.0),
        (false, true) => Complex::new(0.0, z.im.signum()),
        _ => z / z.norm(),
    }
}

/// `-i f(i z)` for an odd `f` that commutes with conjugation, keeping the signs of zeros.
fn rotated(f: fn(C128) -> C128, z: C128) -> C128 {
    let w = f(Complex::new(z.im, z.re));
    Complex::new(w.im, w.re)
}
