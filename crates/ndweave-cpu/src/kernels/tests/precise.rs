//! The elementary functions to about 100 bits, by series and Newton's method.

use std::f64::consts::{FRAC_PI_2, LN_2, PI};
use std::ops::{Add, Div, Mul, Neg, Sub};

use libm::{frexp, ldexp};
use ndweave_core::Op;

/// (`high` + `low`) 2^`exponent`: Dekker's double-length numbers, with no overflow or underflow.
#[derive(Clone, Copy)]
pub(super) struct Precise {
    high: f64,
    low: f64,
    exponent: i32,
}

/// `op` on operands for which it is finite. `None` for an angle too large to reduce here.
pub(super) fn evaluate(op: Op, [a, b]: [f64; 2]) -> Option<Precise> {
    let (x, y, one) = (exactly(a), exactly(b), exactly(1.0));
    let (size, sign) = (exactly(a.abs()), a.signum());
    Some(match op {
        Op::Sin | Op::Cos | Op::Tan if a.abs() > 1e12 => return None,
        Op::Exp => x.exp(),
        Op::Expm1 => x.expm1(),
        Op::Log => x.log(),
        Op::Log1p => x.log1p(),
        Op::Log2 => x.log() / exactly(2.0).log(),
        Op::Log10 => x.log() / exactly(10.0).log(),
        Op::Sin => x.sin_cos().0,
        Op::Cos => x.sin_cos().1,
        Op::Tan => x.sin_cos().0 / x.sin_cos().1,
        Op::Asin => x.atan2(((one - x) * (one + x)).sqrt()),
        Op::Acos => ((one - x) * (one + x)).sqrt().atan2(x),
        Op::Atan => x.atan2(one),
        Op::Sinh => (x.expm1() - (-x).expm1()) / 2.0,
        Op::Cosh => (x.exp() + (-x).exp()) / 2.0,
        Op::Tanh => (x + x).expm1() / ((x + x).expm1() + 2.0),
        Op::Asinh => (size + x * x / ((x * x + one).sqrt() + one)).log1p() * sign,
        Op::Acosh => (x - one + ((x - one) * (x + one)).sqrt()).log1p(),
        Op::Atanh => (x.log1p() - (-x).log1p()) / 2.0,
        Op::Erf => exactly(a.clamp(-7.0, 7.0)).erf(),
        Op::Sigmoid => one / ((-x).exp() + one),
        Op::SigmoidDerivative => one / (x.exp() + (-x).exp() + 2.0),
        Op::Pow => (size.log() * y).exp() * sign.powf(b),
        Op::Atan2 => x.atan2(y),
        Op::Hypot => (x * x + y * y).sqrt(),
        Op::LogAddExp => (exactly(a.min(b)) - a.max(b)).exp().log1p() + a.max(b),
        _ => panic!("{op:?} has no precise form"),
    })
}

pub(super) fn exactly(x: f64) -> Precise {
    sum(x, 0.0, 0)
}

/// (`a` + `b`) 2^`exponent`, exactly.
fn sum(a: f64, b: f64, exponent: i32) -> Precise {
    let (total, from_b) = (a + b, (a + b) - a);
    let (high, shift) = frexp(total);
    let low = ldexp((a - (total - from_b)) + (b - from_b), -shift);
    Precise { high, low, exponent: if high == 0.0 { i32::MIN / 4 } else { exponent + shift } }
}

impl From<f64> for Precise {
    fn from(x: f64) -> Precise {
        exactly(x)
    }
}

impl Precise {
    pub(super) fn rounded(self) -> f64 {
        ldexp(self.high, self.exponent)
    }

    fn sqrt(self) -> Precise {
        if self.high == 0.0 {
            return self;
        }
        let guess = sum(ldexp(self.high, self.exponent & 1).sqrt(), 0.0, self.exponent >> 1);
        (guess + self / guess) / 2.0
    }

    /// Saturates far outside the range of `f64`.
    fn exp(self) -> Precise {
        let x = self.rounded();
        let n = (x.clamp(-5000.0, 5000.0) / LN_2).round();
        let r = if x.abs() > 5000.0 {
            exactly(0.0)
        } else {
            self - sum(LN_2, 2.3190468138462996e-17, 0) * n
        };
        let power = r.expm1() + 1.0;
        Precise { exponent: power.exponent + n as i32, ..power }
    }

    fn expm1(self) -> Precise {
        if self.rounded().abs() > 0.5 {
            return self.exp() - 1.0;
        }
        (1..=20).rev().fold(exactly(0.0), |sum, k| (sum + 1.0) * self / f64::from(k))
    }

    fn log(self) -> Precise {
        if (self - 1.0).rounded().abs() < 0.25 {
            return (self - 1.0).log1p();
        }
        let guess = exactly(self.high.ln() + f64::from(self.exponent) * LN_2);
        guess + (self / guess.exp() - 1.0)
    }

    fn log1p(self) -> Precise {
        if self.rounded().abs() > 0.5 {
            return (self + 1.0).log();
        }
        let guess = exactly(self.rounded().ln_1p());
        guess + (self - guess.expm1()) / (self + 1.0)
    }

    fn sin_cos(self) -> (Precise, Precise) {
        let n = (self.rounded() / FRAC_PI_2).round();
        let parts = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
        let r = parts.into_iter().fold(self, |r, part| r - exactly(part) * n);
        let series = |first: i32| {
            let step = |sum: Precise, k: i32| -(sum * r * r / f64::from(k * (k + 1))) + 1.0;
            (0..12).rev().map(|k| first + 2 * k).fold(exactly(1.0), step)
        };
        (0..n as i64 & 3).fold((series(2) * r, series(1)), |(sin, cos), _| (cos, -sin))
    }

    fn atan2(self, x: Precise) -> Precise {
        let guess = exactly(self.rounded().atan2(x.rounded()));
        let (sin, cos) = guess.sin_cos();
        guess + (self * cos - x * sin) / (x * cos + self * sin)
    }

    fn erf(self) -> Precise {
        let (square, terms) = (self * self, 25 + 20 * self.rounded().abs().ceil() as i32);
        let step = |sum: Precise, k: i32| sum * square / (f64::from(k) + 0.5) + 1.0;
        let series = (1..terms).rev().fold(exactly(1.0), step) * self;
        series * (-square).exp() * 2.0 / sum(PI, 1.2246467991473532e-16, 0).sqrt()
    }
}

impl Neg for Precise {
    type Output = Precise;

    fn neg(self) -> Precise {
        Precise { high: -self.high, low: -self.low, ..self }
    }
}

impl<T: Into<Precise>> Add<T> for Precise {
    type Output = Precise;

    fn add(self, other: T) -> Precise {
        let other = other.into();
        let (a, b) = if self.exponent >= other.exponent { (self, other) } else { (other, self) };
        let [high, low] = [b.high, b.low].map(|part| ldexp(part, b.exponent - a.exponent));
        let (total, from_b) = (a.high + high, (a.high + high) - a.high);
        let dropped = (a.high - (total - from_b)) + (high - from_b);
        sum(total, dropped + (a.low + low), a.exponent)
    }
}

impl<T: Into<Precise>> Sub<T> for Precise {
    type Output = Precise;

    fn sub(self, other: T) -> Precise {
        self + -other.into()
    }
}

impl<T: Into<Precise>> Mul<T> for Precise {
    type Output = Precise;

    fn mul(self, other: T) -> Precise {
        let (a, b) = (self, other.into());
        let product = a.high * b.high;
        let rest = a.high.mul_add(b.high, -product) + a.high * b.low + a.low * b.high;
        sum(product, rest, a.exponent + b.exponent)
    }
}

impl<T: Into<Precise>> Div<T> for Precise {
    type Output = Precise;

    fn div(self, other: T) -> Precise {
        let (a, b) = (self, other.into());
        let quotient = a.high / b.high;
        let rest = (-quotient).mul_add(b.high, a.high) + a.low - quotient * b.low;
        sum(quotient, rest / b.high, a.exponent - b.exponent)
    }
}
