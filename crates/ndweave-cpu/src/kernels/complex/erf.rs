//! The error function, from formulas 7.1.23 and 7.1.29 of Abramowitz and Stegun.

use std::f64::consts::{FRAC_2_PI, FRAC_2_SQRT_PI, PI};

use ndweave_core::number::Complex;

use super::exponential::times_exp;
use super::{C128, INFINITY, NAN, ONE, ZERO, divide};

/// From this modulus on, the asymptotic series reaches full precision within `TERMS`.
const FAR: f64 = 7.0;
const TERMS: u32 = 28;

pub(crate) fn erf(z: C128) -> C128 {
    let (x, y) = (z.re.abs(), z.im.abs());
    let w = match x.hypot(y) {
        _ if y == 0.0 => Complex::new(libm::erf(x), 0.0),
        _ if x == 0.0 && y > 27.0 => Complex::new(0.0, INFINITY),
        _ if z.is_nan() || y == INFINITY => Complex::new(NAN, NAN),
        ..FAR => near(x, y),
        _ => far(x, y),
    };
    let re = if x == 0.0 { 0.0 } else { w.re };
    Complex::new(re * 1f64.copysign(z.re), w.im * 1f64.copysign(z.im))
}

fn near(x: f64, y: f64) -> C128 {
    let (sin, cos) = (2.0 * x * y).sin_cos();
    let sinc = |angle: f64| if angle == 0.0 { 1.0 } else { angle.sin() / angle };
    let term = |n: f64| {
        let (even, odd) = (2.0 * x * (n * y).cosh(), n * (n * y).sinh());
        let weight = (-n * n / 4.0).exp() / (n * n + 4.0 * x * x);
        Complex::new(2.0 * x - even * cos + odd * sin, even * sin + odd * cos) * weight
    };
    let sum: C128 = (1..=TERMS).rev().map(|n| term(n.into())).sum();
    let first = Complex::new(sinc(x * y) * (x * y).sin(), sinc(2.0 * x * y)) * y / PI;
    (first + sum * FRAC_2_PI) * (-x * x).exp() + libm::erf(x)
}

fn far(x: f64, y: f64) -> C128 {
    let growth = if x == y { 0.0 } else { (y - x) * (y + x) };
    if growth < -746.0 {
        return ONE;
    }
    let inverse = divide(ONE, Complex::new(x, y));
    let step = |sum: C128, n: u32| ONE - sum * inverse * inverse * (f64::from(n) - 0.5);
    let series = (1..=TERMS).rev().fold(ZERO, step) * inverse;
    let turn = Complex::cis(-(2.0 * x * y).min(f64::MAX));
    let complement = times_exp(turn * series, growth, FRAC_2_SQRT_PI / 2.0);
    // The 1 fades out towards the imaginary axis, where it is far below the rounding anyway.
    if growth > 45.0 { -complement } else { ONE - complement }
}
