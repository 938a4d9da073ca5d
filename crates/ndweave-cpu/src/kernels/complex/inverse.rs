//! The inverse circular and hyperbolic functions, after Kahan, "Branch cuts for complex elementary
//! functions", 1987. On a cut, the sign of the zero picks the side.

use std::f64::consts::{FRAC_PI_2, LN_2};

use ndweave_core::number::Complex;

use super::{C128, NAN, log, rotated, sqrt};

/// Whether 1 is lost beside `z`, by far.
fn is_huge(z: C128) -> bool {
    z.re.abs().max(z.im.abs()) > 1e100
}

/// √(1 - z) and √(1 + z), whose cuts make up those of `asin` and `acos`.
fn roots(z: C128) -> (C128, C128) {
    (sqrt(Complex::new(1.0 - z.re, -z.im)), sqrt(Complex::new(1.0 + z.re, z.im)))
}

pub(crate) fn asin(z: C128) -> C128 {
    let Complex { re: x, im: y } = z;
    if is_huge(z) {
        return Complex::new(x.atan2(y.abs()), (log(z).re + LN_2).copysign(y));
    } else if x == 0.0 {
        return Complex::new(x, libm::asinh(y));
    }
    let (below, above) = roots(z);
    Complex::new(x.atan2((below * above).re), libm::asinh((below.conj() * above).im))
}

pub(crate) fn acos(z: C128) -> C128 {
    if is_huge(z) {
        return Complex::new(z.arg().abs(), (log(z).re + LN_2).copysign(-z.im));
    } else if z.re == 0.0 {
        return Complex::new(FRAC_PI_2, -libm::asinh(z.im));
    }
    let (below, above) = roots(z);
    Complex::new(2.0 * below.re.atan2(above.re), libm::asinh((above.conj() * below).im))
}

pub(crate) fn atan(z: C128) -> C128 {
    rotated(atanh, z)
}

pub(crate) fn asinh(z: C128) -> C128 {
    rotated(asin, z)
}

pub(crate) fn acosh(z: C128) -> C128 {
    let angle = acos(z);
    Complex::new(angle.im.abs(), angle.re.copysign(z.im))
}

pub(crate) fn atanh(z: C128) -> C128 {
    let (x, y) = (z.re.abs(), z.im);
    let (re, im) = if is_huge(z) {
        let half_norm = (x / 2.0).hypot(y / 2.0);
        let re = if half_norm.is_infinite() { 0.0 } else { x / half_norm / 4.0 / half_norm };
        (re, if y.is_nan() || re.is_nan() { NAN } else { FRAC_PI_2.copysign(y) })
    } else if x == 0.0 {
        (x, y.atan())
    } else {
        let re = if x == 1.0 && y.abs() < 1e-100 {
            // The square of y may underflow.
            (LN_2 - y.abs().ln()) / 2.0
        } else {
            (4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)).ln_1p() / 4.0
        };
        (re, (2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0)
    };
    Complex::new(re.copysign(z.re), im)
}
