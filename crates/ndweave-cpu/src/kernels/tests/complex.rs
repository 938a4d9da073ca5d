//! Complex functions: textbook formulas for ordinary values, and known answers for the rest.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, LN_2, LN_10, PI};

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
        let logistic = ((-a).exp() + 1.0).inv();
        let cases = [
            (Op::Divide, b, a / b, 1.0),
            (Op::Abs, b, a.norm_sqr().sqrt().into(), 1.0),
            (Op::Sqrt, b, a.sqrt(), 1.0),
            (Op::Exp, b, a.exp(), 1.0),
            (Op::Log, b, a.ln(), 1.0 + 1.0 / a.ln().norm()),
            (Op::Tanh, b, a.sinh() / a.cosh(), 1.0),
            (Op::Sinh, b, (a.exp() - (-a).exp()) / 2.0, 1.0 + a.re.cosh() / a.sinh().norm()),
            (Op::Cosh, b, a.cosh(), 1.0),
            (Op::Sin, b, a.sin(), 1.0),
            (Op::Cos, b, a.cos(), 1.0),
            (Op::Tan, b, a.sin() / a.cos(), 1.0),
            (Op::Sign, b, a / a.norm(), 1.0),
            (Op::Log2, b, a.ln() / LN_2, 1.0 + 1.0 / a.ln().norm()),
            (Op::Log10, b, a.ln() / LN_10, 1.0 + 1.0 / a.ln().norm()),
            (Op::Log1p, b, (a + 1.0).ln(), 1.0 + 1.0 / (a + 1.0).ln().norm()),
            (Op::Expm1, b, a.exp() - 1.0, 1.0 + 1.0 / (a.exp() - 1.0).norm()),
            (Op::Sigmoid, b, logistic, 1.0 + logistic.norm()),
            (Op::SigmoidDerivative, b, logistic * logistic * (-a).exp(), 1.0 + logistic.norm()),
            // The logarithms in these formulas cancel by up to |2a|².
            (Op::Asin, b, a.asin(), 1.0 + a.norm_sqr() + 1.0 / a.norm()),
            (Op::Acos, b, a.acos(), 1.0 + a.norm_sqr() + 1.0 / a.acos().norm_sqr()),
            (Op::Atan, b, a.atan(), 1.0 + 1.0 / a.norm()),
            (Op::Asinh, b, a.asinh(), 1.0 + a.norm_sqr() + 1.0 / a.norm()),
            (Op::Acosh, b, a.acosh(), 1.0 + 1.0 / a.acosh().norm()),
            (Op::Atanh, b, a.atanh(), 1.0 + 1.0 / a.norm()),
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
        (Op::Log, [0.6, 0.8], [2.2204460492503132e-17, 0.9272952180016123]),
        (Op::Atanh, [NAN, 1e200], [NAN, NAN]),
        (Op::Log, [MAX, MAX], [710.1292864836639, FRAC_PI_4]),
        (Op::Log, [5e-324, 5e-324], [-744.0934983311014, FRAC_PI_4]),
        (Op::Tanh, [0.0, 0.0], [0.0, 0.0]),
        (Op::Tanh, [0.0, INF], [0.0, NAN]),
        (Op::Tanh, [1.0, INF], [NAN, NAN]),
        (Op::Tanh, [INF, 2.0], [1.0, 0.0]),
        (Op::Tanh, [-INF, INF], [-1.0, 0.0]),
        (Op::Tanh, [NAN, 0.0], [NAN, 0.0]),
        (Op::Tanh, [1000.0, 1.0], [1.0, 0.0]),
        (Op::Expm1, [-0.0, 0.0], [0.0, 0.0]),
        (Op::Expm1, [0.5, INF], [NAN, NAN]),
        (Op::Expm1, [INF, 0.0], [INF, 0.0]),
        (Op::Expm1, [-INF, 1.0], [-1.0, 0.0]),
        (Op::Expm1, [-INF, INF], [-1.0, 0.0]),
        (Op::Expm1, [INF, 2.0], [-INF, INF]),
        (Op::Expm1, [INF, NAN], [INF, NAN]),
        (Op::Expm1, [NAN, 0.0], [NAN, 0.0]),
        (Op::Log1p, [-1.0, 0.0], [-INF, 0.0]),
        (Op::Log1p, [1.0, INF], [INF, FRAC_PI_2]),
        (Op::Log1p, [-INF, 1.0], [INF, PI]),
        (Op::Log1p, [NAN, INF], [INF, NAN]),
        (Op::Sinh, [-0.0, 0.0], [-0.0, 0.0]),
        (Op::Sinh, [0.0, INF], [0.0, NAN]),
        (Op::Sinh, [1.0, INF], [NAN, NAN]),
        (Op::Sinh, [INF, 0.0], [INF, 0.0]),
        (Op::Sinh, [INF, 2.0], [-INF, INF]),
        (Op::Sinh, [INF, NAN], [INF, NAN]),
        (Op::Sinh, [NAN, 0.0], [NAN, 0.0]),
        (Op::Cosh, [0.0, 0.0], [1.0, 0.0]),
        (Op::Cosh, [-0.0, 0.0], [1.0, -0.0]),
        (Op::Cosh, [1.0, INF], [NAN, NAN]),
        (Op::Cosh, [INF, 0.0], [INF, 0.0]),
        (Op::Cosh, [-INF, 2.0], [-INF, -INF]),
        (Op::Cosh, [INF, NAN], [INF, NAN]),
        (Op::Cosh, [NAN, 1.0], [NAN, NAN]),
        (Op::Acos, [-0.0, 0.0], [FRAC_PI_2, -0.0]),
        (Op::Acos, [0.5, 0.0], [FRAC_PI_3, -0.0]),
        (Op::Acos, [0.0, NAN], [FRAC_PI_2, NAN]),
        (Op::Acos, [1.0, INF], [FRAC_PI_2, -INF]),
        (Op::Acos, [-INF, 1.0], [PI, -INF]),
        (Op::Acos, [INF, 1.0], [0.0, -INF]),
        (Op::Acos, [INF, INF], [FRAC_PI_4, -INF]),
        (Op::Acos, [NAN, INF], [NAN, -INF]),
        (Op::Acos, [1.0, NAN], [NAN, NAN]),
        (Op::Acosh, [-0.0, 0.0], [0.0, FRAC_PI_2]),
        (Op::Acosh, [1.0, 0.0], [0.0, 0.0]),
        (Op::Acosh, [1.0, INF], [INF, FRAC_PI_2]),
        (Op::Acosh, [-INF, 1.0], [INF, PI]),
        (Op::Acosh, [INF, 1.0], [INF, 0.0]),
        (Op::Acosh, [-INF, NAN], [INF, NAN]),
        (Op::Acosh, [NAN, INF], [INF, NAN]),
        (Op::Asinh, [-0.0, 0.0], [-0.0, 0.0]),
        (Op::Asinh, [1.0, INF], [INF, FRAC_PI_2]),
        (Op::Asinh, [-INF, 1.0], [-INF, 0.0]),
        (Op::Asinh, [INF, INF], [INF, FRAC_PI_4]),
        (Op::Asinh, [INF, NAN], [INF, NAN]),
        (Op::Asinh, [NAN, 0.0], [NAN, 0.0]),
        (Op::Asinh, [NAN, 1.0], [NAN, NAN]),
        (Op::Atanh, [-0.0, 0.0], [-0.0, 0.0]),
        (Op::Atanh, [0.0, NAN], [0.0, NAN]),
        (Op::Atanh, [1.0, 0.0], [INF, 0.0]),
        (Op::Atanh, [1.0, INF], [0.0, FRAC_PI_2]),
        (Op::Atanh, [-INF, 1.0], [-0.0, FRAC_PI_2]),
        (Op::Atanh, [INF, NAN], [0.0, NAN]),
        (Op::Atanh, [NAN, INF], [0.0, FRAC_PI_2]),
        (Op::Atanh, [1.0, NAN], [NAN, NAN]),
        (Op::Erf, [1e-160, 720.0], [INF, INF]),
        (Op::Erf, [-0.0, 0.0], [-0.0, 0.0]),
        (Op::Erf, [-INF, 1.0], [-1.0, 0.0]),
        (Op::Erf, [0.0, INF], [0.0, INF]),
        (Op::Erf, [1.0, INF], [NAN, NAN]),
        (Op::Erf, [NAN, 0.0], [NAN, 0.0]),
        (Op::Sign, [MAX, MAX], [FRAC_1_SQRT_2, FRAC_1_SQRT_2]),
        (Op::Sign, [5e-324, 0.0], [1.0, 0.0]),
        (Op::Sign, [1.0, INF], [0.0, 1.0]),
        (Op::Sign, [INF, NAN], [NAN, NAN]),
        (Op::Sigmoid, [1000.0, 1.0], [1.0, 0.0]),
        (Op::Sigmoid, [-1000.0, 1.0], [0.0, 0.0]),
    ];
    for (op, [x, y], [re, im]) in cases {
        check(op, [x, y], [0.0; 2], [re, im]);
        check(op, [x, -y], [0.0; 2], [re, -im]);
    }
    check(Op::Abs, [NAN, -INF], [0.0; 2], [INF, 0.0]);
    check(Op::Abs, [3e300, 4e300], [0.0; 2], [5e300, 0.0]);
}

/// The answers here and in the next test are from mpmath.
#[test]
fn a_zero_picks_the_side_of_a_cut_and_extremes_keep_their_digits() {
    let cases = [
        (Op::Asin, [2.0, 0.0], [FRAC_PI_2, 1.3169578969248168]),
        (Op::Asin, [-2.0, 0.0], [-FRAC_PI_2, 1.3169578969248168]),
        (Op::Asin, [1e-200, 1e-200], [1e-200, 1e-200]),
        (Op::Asin, [1.0, 1e-30], [1.5707963267948957, 1e-15]),
        (Op::Asin, [MAX, MAX], [FRAC_PI_4, 710.8224336642239]),
        (Op::Acos, [2.0, 0.0], [0.0, -1.3169578969248168]),
        (Op::Acos, [-2.0, 0.0], [PI, -1.3169578969248168]),
        (Op::Acos, [1.0, 1e-30], [1e-15, -1e-15]),
        (Op::Acos, [-1e200, 1e190], [3.141592653489793, -461.2101657793691]),
        (Op::Atan, [0.0, 2.0], [FRAC_PI_2, 0.5493061443340549]),
        (Op::Atan, [1e-200, 1.0], [FRAC_PI_4, 230.60508288968455]),
        (Op::Asinh, [0.0, 2.0], [1.3169578969248168, FRAC_PI_2]),
        (Op::Acosh, [-2.0, 0.0], [1.3169578969248168, PI]),
        (Op::Acosh, [0.5, 0.0], [0.0, FRAC_PI_3]),
        (Op::Acosh, [MAX, 1e300], [710.475860073944, 5.5626846462680046e-9]),
        (Op::Atanh, [2.0, 0.0], [0.5493061443340549, FRAC_PI_2]),
        (Op::Atanh, [-2.0, 0.0], [-0.5493061443340549, FRAC_PI_2]),
        (Op::Atanh, [1.0, 1e-200], [230.60508288968455, FRAC_PI_4]),
        (Op::Atanh, [1e200, 1e200], [5e-201, FRAC_PI_2]),
        (Op::Atanh, [1e-200, 1e-200], [1e-200, 1e-200]),
        (Op::Log1p, [-3.0, 0.0], [LN_2, PI]),
        (Op::Log1p, [1e-20, 1e-12], [1.0000499999999999e-20, 1e-12]),
        (Op::Expm1, [1e-20, 1e-12], [9.9995e-21, 1e-12]),
        (Op::Sinh, [-710.5, 1.0], [-9.950300979231658e307, 1.5496675607696623e308]),
        (Op::Sinh, [1000.0, 1e-200], [INF, 9.850355570085235e233]),
        (Op::Cosh, [-710.5, 1.0], [9.950300979231658e307, -1.5496675607696623e308]),
    ];
    for (op, [x, y], [re, im]) in cases {
        check(op, [x, y], [0.0; 2], [re, im]);
        check(op, [x, -y], [0.0; 2], [re, -im]);
        if matches!(op, Op::Asin | Op::Atan | Op::Asinh | Op::Atanh | Op::Sinh) {
            check(op, [-x, -y], [0.0; 2], [-re, -im]);
        }
    }
}

#[test]
fn the_error_function_covers_the_plane() {
    let cases = [
        ([1.0, 1.0], [1.3161512816979477, 0.19045346923783468]),
        ([1e-10, 2e-10], [1.1283791670955126e-10, 2.2567583341910252e-10]),
        ([-0.5, 3.0], [-404.8126834851067, -1172.6091303384733]),
        ([2.0, 6.5], [1825837220685158.0, 2896818528982144.5]),
        ([6.0, 5.0], [1.000000654365527, -1.011268073844513e-6]),
        ([1.0, 20.0], [4.21337139246407e171, -3.407248393563626e171]),
        ([0.0, 2.0], [0.0, 18.564802414575553]),
    ];
    for (z, want) in cases {
        let [z, want] = [z, want].map(|[re, im]| Complex::new(re, im));
        let got = evaluate(Op::Erf, DType::C128, &[z]);
        // A rounding of z² is magnified that many times.
        let tolerance = 4.0 * f64::EPSILON * (1.0 + z.norm_sqr());
        assert!((got - want).norm() <= tolerance * want.norm(), "erf of {z}: {got}, not {want}");
    }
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
