//! The hyperbolic functions, and the circular ones as their rotations.

use ndweave_core::number::Complex;

use super::exponential::times_exp;
use super::{C128, INFINITY, NAN, rotated};

/// Beyond this exp(-x) is lost beside exp x.
const SATURATED: f64 = 22.0;

pub(crate) fn sinh(z: C128) -> C128 {
    let Complex { re: x, im: y } = z;
    if y == 0.0 {
        Complex::new(x.sinh(), y)
    } else if !y.is_finite() && (x == 0.0 || x.is_infinite()) {
        Complex::new(if x == 0.0 { x } else { INFINITY }, NAN)
    } else if x.abs() > SATURATED {
        let half = times_exp(Complex::cis(y), x.abs(), 0.5);
        Complex::new(half.re * x.signum(), half.im)
    } else {
        Complex::new(x.sinh() * y.cos(), x.cosh() * y.sin())
    }
}

pub(crate) fn cosh(z: C128) -> C128 {
    let Complex { re: x, im: y } = z;
    if y == 0.0 {
        Complex::new(x.cosh(), if x.is_nan() { y } else { y * x.signum() })
    } else if !y.is_finite() && x == 0.0 {
        Complex::new(NAN, 0.0)
    } else if !y.is_finite() && x.is_infinite() {
        Complex::new(INFINITY, NAN)
    } else if x.abs() > SATURATED {
        let half = times_exp(Complex::cis(y), x.abs(), 0.5);
        Complex::new(half.re, half.im * x.signum())
    } else {
        Complex::new(x.cosh() * y.cos(), x.sinh() * y.sin())
    }
}

/// From Kahan, "Branch cuts for complex elementary functions", 1987.
pub(crate) fn tanh(z: C128) -> C128 {
    let Complex { re: x, im: y } = z;
    if y == 0.0 {
        return Complex::new(x.tanh(), y);
    } else if x.is_infinite() {
        // The Array API standard gives this zero the sign of y, where C gives it that of sin 2y.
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

pub(crate) fn sin(z: C128) -> C128 {
    rotated(sinh, z)
}

pub(crate) fn cos(z: C128) -> C128 {
    cosh(Complex::new(-z.im, z.re))
}

pub(crate) fn tan(z: C128) -> C128 {
    rotated(tanh, z)
}
