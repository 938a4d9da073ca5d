//! Exponentials, logarithms and powers.

use std::f64::consts::{LN_2, LN_10};

use ndweave_core::number::Complex;

use super::{C128, INFINITY, NAN, ONE, ZERO, cosh, divide, safe_scale};

pub(crate) fn exp(z: C128) -> C128 {
    if z.im == 0.0 {
        return Complex::new(z.re.exp(), z.im);
    } else if z.re.is_infinite() && !z.im.is_finite() {
        let vanished = Complex::new(0.0, 0f64.copysign(z.im));
        return if z.re < 0.0 { vanished } else { Complex::new(INFINITY, NAN) };
    }
    times_exp(Complex::cis(z.im), z.re, 1.0)
}

/// `z` `factor` exp x. A small part of `z` can bring an exponential that overflows back into range.
pub(super) fn times_exp(z: C128, x: f64, factor: f64) -> C128 {
    /// The largest whole number whose exponential is finite.
    const STEP: f64 = 709.0;
    let (mut x, mut factor, mut result) = (x, factor, z);
    for _ in 0..2 {
        if x > STEP {
            (x, factor, result) = (x - STEP, 1.0, result * (STEP.exp() * factor));
        }
    }
    result * (x.exp() * factor)
}

pub(crate) fn expm1(z: C128) -> C128 {
    let Complex { re: x, im: y } = z;
    if y == 0.0 {
        // The Array API standard wants +0 for either zero.
        Complex::new(x.exp_m1() + 0.0, y)
    } else if x.abs() < 1.0 {
        Complex::new(x.exp_m1() * y.cos() - 2.0 * (y / 2.0).sin().powi(2), x.exp() * y.sin())
    } else {
        exp(z) - 1.0
    }
}

pub(crate) fn log(z: C128) -> C128 {
    let (x, y) = (z.re.abs(), z.im.abs());
    let (larger, smaller) = if x < y { (y, x) } else { (x, y) };
    let re = if (0.5..2.0).contains(&larger) {
        // Rounding a modulus near 1 would lose most of its logarithm, so the squares are exact.
        let (a, b) = (larger * larger, smaller * smaller);
        let dropped = larger.mul_add(larger, -a) + smaller.mul_add(smaller, -b);
        ((a - 1.0) + b + dropped).ln_1p() / 2.0
    } else {
        let scale = safe_scale(z);
        (x * scale).hypot(y * scale).ln() - scale.log2() * LN_2
    };
    Complex::new(re, z.arg())
}

pub(crate) fn log1p(z: C128) -> C128 {
    let Complex { re: x, im: y } = z;
    if x.abs() < 0.5 && y.abs() < 0.5 {
        Complex::new((x * (2.0 + x) + y * y).ln_1p() / 2.0, y.atan2(1.0 + x))
    } else {
        log(Complex::new(1.0 + x, y))
    }
}

pub(crate) fn log2(z: C128) -> C128 {
    log(z) / LN_2
}

pub(crate) fn log10(z: C128) -> C128 {
    log(z) / LN_10
}

pub(crate) fn pow(a: C128, b: C128) -> C128 {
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

pub(crate) fn sigmoid(z: C128) -> C128 {
    if z.im.is_sign_negative() {
        return sigmoid(z.conj()).conj();
    }
    // The exponent is kept in the left half plane, where nothing overflows.
    let (top, decay) = if z.re < 0.0 { (exp(z), z) } else { (ONE, -z) };
    divide(top, exp(decay) + 1.0)
}

pub(crate) fn sigmoid_derivative(z: C128) -> C128 {
    let half_sech = divide(ONE / 2.0, cosh(z / 2.0));
    half_sech * half_sech
}
