//! What each operation means, worked out in `i128` and `f64` and rounded afterwards.

use std::cmp::Ordering;

use ndweave_core::number::Complex;
use ndweave_core::{Native, Number, Op};

/// The result before rounding, or `None` where it is approximate and has tests of its own.
pub(super) fn exact(op: Op, operands: &[Number]) -> Option<Number> {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let (x, y) = (Complex::<f64>::from_number(a), Complex::<f64>::from_number(b));
    let order = match (a, b) {
        (Number::Int(a), Number::Int(b)) => Some(a.cmp(&b)),
        _ if x.is_nan() || y.is_nan() => None,
        _ => (x.re, x.im).partial_cmp(&(y.re, y.im)),
    };
    // NumPy's ties go to the second real number, but to the first complex one.
    let first_wins = |side| match order {
        Some(Ordering::Equal) => matches!(a, Number::Complex(_)),
        Some(order) => order == side,
        None => x.is_nan(),
    };
    Some(match (op, a, b) {
        (Op::Select, ..) => operands[if a == Number::Bool(true) { 1 } else { 2 }],
        (Op::Maximum, ..) if first_wins(Ordering::Greater) => a,
        (Op::Minimum, ..) if first_wins(Ordering::Less) => a,
        (Op::Maximum | Op::Minimum, ..) => b,
        (Op::Equal, ..) => Number::Bool(order.is_some_and(Ordering::is_eq)),
        (Op::NotEqual, ..) => Number::Bool(order.is_none_or(Ordering::is_ne)),
        (Op::Less, ..) => Number::Bool(order.is_some_and(Ordering::is_lt)),
        (Op::LessEqual, ..) => Number::Bool(order.is_some_and(Ordering::is_le)),
        (Op::Greater, ..) => Number::Bool(order.is_some_and(Ordering::is_gt)),
        (Op::GreaterEqual, ..) => Number::Bool(order.is_some_and(Ordering::is_ge)),
        (Op::IsNan, ..) => Number::Bool(x.is_nan()),
        (Op::IsFinite, ..) => Number::Bool(x.is_finite()),
        (Op::IsInf, ..) => Number::Bool(x.re.is_infinite() || x.im.is_infinite()),
        (Op::SignBit, ..) => Number::Bool(x.re.is_sign_negative()),
        (Op::Complex, ..) => Number::Complex(Complex::new(x.re, y.re)),
        (Op::Imag, ..) => Number::Float(x.im),
        (Op::Conj, Number::Complex(z), _) => Number::Complex(Complex::new(z.re, -z.im)),
        (Op::Real | Op::Conj, ..) => a,
        (Op::BitNot, Number::Bool(a), _) => Number::Bool(!a),
        (_, Number::Bool(a), Number::Bool(b)) => Number::Int(integer(op, a.into(), b.into())),
        (_, Number::Int(a), Number::Int(b)) => Number::Int(integer(op, a, b)),
        (_, Number::Float(a), Number::Float(b)) => Number::Float(float(op, a, b)?),
        _ => Number::Complex(complex(op, x, y)?),
    })
}

fn integer(op: Op, a: i128, b: i128) -> i128 {
    let floor = || if b < 0 { (-a).div_euclid(-b) } else { a.div_euclid(b) };
    match op {
        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply | Op::Square => a.wrapping_mul(b),
        Op::FloorDivide | Op::Remainder if b == 0 => 0,
        Op::FloorDivide => floor(),
        Op::Remainder => a - floor() * b,
        Op::Pow if b < 0 && a.abs() == 1 => a.pow((b & 1) as u32),
        Op::Pow if b < 0 => 0,
        Op::Pow => {
            let high = a.wrapping_pow((b >> 32) as u32).wrapping_pow(1 << 16).wrapping_pow(1 << 16);
            high.wrapping_mul(a.wrapping_pow(b as u32))
        }
        Op::Negative => -a,
        Op::Abs => a.abs(),
        Op::Floor | Op::Ceil | Op::Round | Op::Trunc => a,
        Op::Sign => a.signum(),
        Op::ShiftLeft if (0..64).contains(&b) => a.wrapping_mul(1 << b),
        Op::ShiftLeft => 0,
        Op::ShiftRight => a.div_euclid(1 << if (0..64).contains(&b) { b } else { 64 }),
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::BitNot => !a,
        Op::Gcd if b == 0 => a.abs(),
        Op::Gcd => integer(op, b, a % b),
        _ => panic!("{op:?} has no reference for integers"),
    }
}

/// Rounding these to `f64` and then to `f32` is the same as rounding once.
fn float(op: Op, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply | Op::Square => a * b,
        Op::Divide => a / b,
        Op::Negative => -a,
        Op::Abs => a.abs(),
        Op::Sqrt => a.sqrt(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Round => a.round_ties_even(),
        Op::Trunc => a.trunc(),
        Op::Sign if a == 0.0 => 0.0,
        Op::Sign => a.signum(),
        Op::CopySign => a.copysign(b),
        _ if op == Op::NextAfter || op.cost() >= 10 => return None,
        _ => panic!("{op:?} has no reference for floats"),
    })
}

/// The tests' parts are short enough for their products to be exact in either precision.
fn complex(op: Op, a: Complex<f64>, b: Complex<f64>) -> Option<Complex<f64>> {
    let (re, im) = match op {
        Op::Add => (a.re + b.re, a.im + b.im),
        Op::Subtract => (a.re - b.re, a.im - b.im),
        Op::Multiply | Op::Square => (a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re),
        Op::Negative => (-a.re, -a.im),
        Op::Floor | Op::Ceil | Op::Round | Op::Trunc => {
            (float(op, a.re, 0.0)?, float(op, a.im, 0.0)?)
        }
        _ if matches!(op, Op::Divide | Op::Abs | Op::Sqrt | Op::Sign) || op.cost() >= 10 => {
            return None;
        }
        _ => panic!("{op:?} has no reference for complex numbers"),
    };
    Some(Complex::new(re, im))
}
