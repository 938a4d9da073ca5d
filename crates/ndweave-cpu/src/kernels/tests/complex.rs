//! Complex functions: textbook formulas for ordinary values, and known answers for the rest.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use ndweave_core::number::Complex;
use ndweave_core::{DType, Native, Number, Op};

use super::forms::alone;
use super::{random_bits, same};
use crate::simd::Level;

const INF: f64 = f64::INFINITY;
const MAX: f64 = f64::MAX;
const NAN: f64 = f64::NAN;

fn evaluate(op: Op, dtype: DType, operands: &[Complex<f64>]) -> Complex<f64> {
    let numbers: Vec<_> = operands[..op.arity()].iter().map(|z| z.to_number()).collect();
    Complex::from_number(alone(Level::current(), op, dtype, &numbers))
}

#[test]
fn ordinary_values_match_the_textbook() {
    let mut parts = random_bits().map(|bits| f64::from(bits as i16) / 8192.0);
    let mut next = || Complex::new(parts.next().unwrap(), parts.next().unwrap());
    for round in 0..500 {
        let a = next();
        let b = if round % 2 == 0 { next() } else { Complex::from(next().re.round() + 5.0) - 4.5 };
        let whole = Complex::from(f64::from(round % 11 - 5));
        // Each comes with the factor by which the formula magnifies its own rounding errors.
        let power = |b: Complex<f64>| (Op::Pow, b, (a.ln() * b).exp(), 1.0 + (a.ln() * b).norm());
        let cases = [
            (Op::Divide, b, a / b, 1.0),
            (Op::Abs, b, a.norm_sqr().sqrt().into(), 1.0),
            (Op::Sqrt, b, a.sqrt(), 1.0),
            (Op::Exp, b, a.exp(), 1.0),
            (Op::Log, b, a.ln(), 1.0 + 1.0 / a.ln().norm()),
            (Op::Tanh, b, a.sinh() / a.cosh(), 1.0),
            power(b),
            power(whole),
        ];
        for (op, b, want, magnified) in cases {
            for (dtype, rounding) in [(DType::C64, f32::EPSILON.into()), (DType::C128, 0.0)] {
                let got = evaluate(op, dtype, &[a, b]);
                let tolerance = (rounding + 8.0 * f64::EPSILON * magnified) * want.norm();
                assert!((got - want).norm() <= tolerance, "{op:?} of {a}, {b}: {got}, not {want}");
            }
        }
    }
}

/// Checks each part of `op` on `a` and `b` against `want`: within 4 ε, or exactly if it is special.
fn check(op: Op, a: [f64; 2], b: [f64; 2], want: [f64; 2]) {
    let got = evaluate(op, DType::C128, &[a, b].map(|[re, im]| Complex::new(re, im)));
    for (part, wanted) in [got.re, got.im].into_iter().zip(want) {
        let close = wanted.is_normal() && (part / wanted - 1.0).abs() <= 4.0 * f64::EPSILON;
        let same = same(Number::Float(part), Number::Float(wanted));
        assert!(close || same, "{op:?} of {a:?}, {b:?}: {got:?}, not {want:?}");
    }
}

#[test]
fn unary_functions_have_the_special_cases_of_c99() {
    let cases = [
        (Op::Sqrt, [-0.0, 0.0], [0.0, 0.0]),
        (Op::Sqrt, [-4.0, 0.0], [0.0, 2.0]),
        (Op::Sqrt, [NAN, INF], [INF, INF]),
        (Op::Sqrt, [-INF, 1.0], [0.0, INF]),
        (Op::Sqrt, [INF, 1.0], [INF, 0.0]),
        (Op::Sqrt, [INF, NAN], [INF, NAN]),
        (Op::Sqrt, [-INF, NAN], [NAN, INF]),
        (Op::Sqrt, [NAN, 1.0], [NAN, NAN]),
        (Op::Sqrt, [MAX, MAX], [1.4730945569055652e154, 6.1017574412827024e153]),
        (Op::Sqrt, [5e-324, 5e-324], [2.4421097261308304e-162, 1.0115549693666347e-162]),
        (Op::Exp, [-0.0, 0.0], [1.0, 0.0]),
        (Op::Exp, [INF, 0.0], [INF, 0.0]),
        (Op::Exp, [NAN, 0.0], [NAN, 0.0]),
        (Op::Exp, [1.0, INF], [NAN, NAN]),
        (Op::Exp, [-INF, 2.0], [-0.0, 0.0]),
        (Op::Exp, [-INF, INF], [0.0, 0.0]),
        (Op::Exp, [INF, 2.0], [-INF, INF]),
        (Op::Exp, [INF, NAN], [INF, NAN]),
        (Op::Exp, [710.0, FRAC_PI_4], [1.5796728482882013e308, 1.5796728482882013e308]),
        (Op::Log, [-0.0, 0.0], [-INF, PI]),
        (Op::Log, [0.0, 0.0], [-INF, 0.0]),
        (Op::Log, [1.0, INF], [INF, FRAC_PI_2]),
        (Op::Log, [-INF, 1.0], [INF, PI]),
        (Op::Log, [NAN, INF], [INF, NAN]),
        (Op::Log, [1.0, NAN], [NAN, NAN]),
        (Op::Log, [1.0, 1e-10], [5e-21, 1e-10]),
        (Op::Log, [MAX, MAX], [710.1292864836639, FRAC_PI_4]),
        (Op::Log, [5e-324, 5e-324], [-744.0934983311014, FRAC_PI_4]),
        (Op::Tanh, [0.0, 0.0], [0.0, 0.0]),
        (Op::Tanh, [0.0, INF], [0.0, NAN]),
        (Op::Tanh, [1.0, INF], [NAN, NAN]),
        (Op::Tanh, [INF, 2.0], [1.0, -0.0]),
        (Op::Tanh, [-INF, INF], [-1.0, 0.0]),
        (Op::Tanh, [NAN, 0.0], [NAN, 0.0]),
        (Op::Tanh, [1000.0, 1.0], [1.0, 0.0]),
    ];
    for (op, [x, y], [re, im]) in cases {
        check(op, [x, y], [0.0; 2], [re, im]);
        check(op, [x, -y], [0.0; 2], [re, -im]);
    }
    check(Op::Abs, [NAN, -INF], [0.0; 2], [INF, 0.0]);
    check(Op::Abs, [3e300, 4e300], [0.0; 2], [5e300, 0.0]);
}

#[test]
fn quotients_and_powers_reach_the_ends_of_the_range() {
    check(Op::Divide, [MAX, MAX], [MAX, MAX], [1.0, 0.0]);
    check(Op::Divide, [5e-324, 1e-323], [1.5e-323, 2e-323], [0.44, 0.08]);
    check(Op::Divide, [1.0, -1.0], [0.0, 0.0], [INF, -INF]);
    check(Op::Divide, [0.0, 0.0], [0.0, 0.0], [NAN, NAN]);
    check(Op::Divide, [1.0, 2.0], [INF, INF], [0.0, 0.0]);
    check(Op::Divide, [INF, NAN], [1.0, 1.0], [INF, -INF]);
    check(Op::Pow, [0.0, 1.0], [2.0, 0.0], [-1.0, 0.0]);
    check(Op::Pow, [NAN, NAN], [0.0, 0.0], [1.0, 0.0]);
    check(Op::Pow, [0.0, 0.0], [2.0, 1.0], [0.0, 0.0]);
    check(Op::Pow, [0.0, 0.0], [-1.0, 0.0], [NAN, NAN]);
    check(Op::Pow, [1e200, 0.0], [2.0, 0.0], [INF, 0.0]);
    check(Op::Pow, [INF, 0.0], [0.5, 0.0], [INF, 0.0]);
}
