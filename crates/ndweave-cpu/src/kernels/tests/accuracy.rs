//! The error of the elementary functions in ULP. Run with `--nocapture` to see the worst.

use bytemuck::Pod;
use ndweave_core::{DType, Native, Number, Op};
use num_traits::{Float, FloatConst};

use super::precise::{self, exactly};
use super::{random_bits, run, same};
use crate::kernels::apply;
use crate::kernels::scalar::float_divmod;
use crate::simd::Level;

/// An operation, and a counterpart that is accurate enough to judge `f32` and special values.
type Function = (Op, fn(f64, f64) -> f64);

const BOUND: f64 = 4.0;
const FUNCTIONS: [Function; 25] = [
    (Op::Exp, |x, _| x.exp()),
    (Op::Expm1, |x, _| x.exp_m1()),
    (Op::Log, |x, _| x.ln()),
    (Op::Log1p, |x, _| x.ln_1p()),
    (Op::Log2, |x, _| x.log2()),
    (Op::Log10, |x, _| x.log10()),
    (Op::Sin, |x, _| x.sin()),
    (Op::Cos, |x, _| x.cos()),
    (Op::Tan, |x, _| x.tan()),
    (Op::Asin, |x, _| x.asin()),
    (Op::Acos, |x, _| x.acos()),
    (Op::Atan, |x, _| x.atan()),
    (Op::Sinh, |x, _| x.sinh()),
    (Op::Cosh, |x, _| x.cosh()),
    (Op::Tanh, |x, _| x.tanh()),
    (Op::Asinh, |x, _| libm::asinh(x)),
    (Op::Acosh, |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
    (Op::Atanh, |x, _| libm::atanh(x)),
    (Op::Erf, |x, _| libm::erf(x)),
    (Op::Sigmoid, |x, _| 1.0 / (1.0 + (-x).exp())),
    (Op::SigmoidDerivative, |x, _| 0.5 / (1.0 + x.cosh())),
    (Op::Pow, f64::powf),
    (Op::Atan2, f64::atan2),
    (Op::Hypot, f64::hypot),
    (Op::LogAddExp, |x, y| {
        x.max(y) + if x == y { 2f64.ln() } else { (-(x - y).abs()).exp().ln_1p() }
    }),
];

trait Format: Native + Pod + Float + FloatConst + Into<f64> {}

impl Format for f32 {}
impl Format for f64 {}

fn evaluate<T: Format>(level: Level, op: Op, pairs: &[[T; 2]]) -> Vec<T> {
    let kernel = apply(level, op, T::STORED_AS, 0).unwrap();
    let [x, y] = [0, 1].map(|k| pairs.iter().map(|pair| pair[k]).collect::<Vec<_>>());
    let out = run(kernel, x.len(), T::STORED_AS, &[&x, &y].map(|x| bytemuck::cast_slice(x)));
    bytemuck::cast_slice(out.from(0)).to_vec()
}

fn narrow<T: Format>(x: f64) -> T {
    T::from_number(Number::Float(x))
}

/// Where the functions change method, overflow or underflow, and `reach` numbers on either side.
fn landmarks<T: Format>(reach: i32) -> Vec<T> {
    let (tiny, huge) = (T::min_positive_value(), T::max_value());
    let mut sizes = vec![T::zero(), tiny, tiny * T::epsilon(), huge, T::one()];
    sizes.extend(sizes.clone().into_iter().map(T::ln));
    sizes.extend([tiny.sqrt(), huge.sqrt(), huge / narrow(4.0), huge.ln() + T::LN_2(), T::nan()]);
    sizes.extend([T::SQRT_2(), T::FRAC_1_SQRT_2(), T::FRAC_PI_4(), T::FRAC_PI_2(), T::PI()]);
    sizes.extend([0.25, 0.5].map(|x| T::LN_2() * narrow(x)));
    sizes.extend([0.5, 2.0, 3.0, 4.0, 6.0, 10.0, 20.0, 87.0, 104.0, 708.0, 746.0].map(narrow::<T>));
    sizes.extend([20, 36].map(|n| narrow::<T>(2f64.powi(n))));
    let nudges = (-reach..=reach).map(|n| T::one() + T::epsilon() * narrow(f64::from(n) / 2.0));
    nudges.flat_map(|nudge| sizes.iter().flat_map(move |&x| [x * nudge, -x * nudge])).collect()
}

/// The landmarks, and `count` of each of several kinds of random operands for `op`.
fn operands<T: Format>(op: Op, count: usize) -> Vec<[T; 2]> {
    let mut bits = random_bits();
    let mut unit = || bits.next().unwrap() as i64 as f64 / 2f64.powi(63);
    let (top, bottom) =
        (T::max_value().into().ln(), (T::min_positive_value() * T::epsilon()).into().ln());
    let digits = -T::epsilon().into().ln();
    let mut sample = |kind: usize| match kind {
        0 => unit().signum() * (bottom + unit().abs() * (top - bottom)).exp(),
        1 => unit().signum() * (unit() * digits).exp(),
        2 => unit().signum() * (1.0 + unit() * (-unit().abs() * digits).exp()),
        3 => (unit() * (unit().abs() * digits).exp()).round() * std::f64::consts::FRAC_PI_2,
        4 => unit(),
        5 => unit() * 2.0,
        6 => unit() * 10.0,
        _ => unit() * bottom,
    };
    let mut pairs: Vec<[T; 2]> = Vec::new();
    for i in 0..8 * count {
        let (x, y) = (narrow::<T>(sample(i % 8)), sample(i / 8 % 8));
        // Most pairs would overflow a power, so every other exponent aims at a finite one.
        let aimed = op == Op::Pow && i / 64 % 2 == 0;
        pairs.push([x, narrow(if aimed { sample(7) / x.abs().into().ln() } else { y })]);
        if aimed && x < T::zero() {
            pairs.push([-x, pairs[pairs.len() - 1][1]]);
            pairs.push([x, pairs[pairs.len() - 1][1].round()]);
        }
    }
    if op.arity() == 1 {
        pairs.extend(landmarks(8).into_iter().map(|x| [x, T::zero()]));
    } else {
        let marks = landmarks::<T>(0);
        pairs.extend(marks.iter().flat_map(|&x| marks.iter().map(move |&y| [x, y])));
    }
    pairs
}

/// Holds a function to the bound at every level, and to exactness at its special values.
fn check<T: Format>((op, counterpart): Function, pairs: &[[T; 2]]) {
    let levels = Level::available();
    let results: Vec<_> = levels.iter().map(|&level| evaluate(level, op, pairs)).collect();
    let mut worst = vec![0.0; levels.len()];
    for (i, pair) in pairs.iter().enumerate() {
        let [x, y] = pair.map(Into::<f64>::into);
        let near = counterpart(x, y);
        let rounded: T = narrow(near);
        let at_zero = x == 0.0 && (op.arity() == 1 || near == 0.0 || near == 1.0);
        let special = !rounded.is_finite() || !x.is_finite() || !y.is_finite() || at_zero;
        let judged = T::STORED_AS == DType::F64 && !special && x != 0.0;
        let truth = judged.then(|| precise::evaluate(op, [x, y])).flatten();
        // `logaddexp` adds a term to its greater operand, and the two may cancel.
        let size = if op == Op::LogAddExp { near.abs().max(x.max(y).abs()) } else { near };
        let binade = f64::from_bits(size.to_bits() & f64::INFINITY.to_bits());
        let ulp = binade.max(T::min_positive_value().into()) * T::epsilon().into();
        for ((level, results), worst) in levels.iter().zip(&results).zip(&mut worst) {
            let got = results[i];
            let what = || format!("{op:?} of {pair:?} at {level:?} is {got:?}, not {near:?}");
            if special
                && (near.is_nan()
                    || near.fract() == 0.0
                    || rounded.is_infinite()
                    || op.arity() == 1)
            {
                assert!(same(got.to_number(), rounded.to_number()), "{}", what());
                continue;
            }
            let ulps = match truth {
                Some(truth) => ((exactly(got.into()) - truth) / ulp).rounded().abs(),
                None => (got.into() - near).abs() / ulp,
            };
            assert!(ulps <= BOUND, "{}: {ulps} ULP", what());
            let same_sign = got.is_sign_negative() == near.is_sign_negative();
            assert!(same_sign || op == Op::LogAddExp, "{}", what());
            let bounded = matches!(op, Op::Sin | Op::Cos | Op::Tanh | Op::Erf | Op::Sigmoid);
            assert!(!bounded || got.abs() <= T::one(), "{}", what());
            *worst = ulps.max(*worst);
        }
    }
    println!("{} {} {worst:.2?}", op.name(), T::STORED_AS);
}

#[test]
fn single_precision_is_within_the_bound() {
    FUNCTIONS.into_iter().for_each(|f| check::<f32>(f, &operands(f.0, 10_000)));
}

#[test]
fn double_precision_is_within_the_bound() {
    FUNCTIONS.into_iter().for_each(|f| check::<f64>(f, &operands(f.0, 1_000)));
}

#[test]
#[ignore = "takes a minute or two; it gives the figures in the documentation"]
fn many_more_operands_are_within_the_bound() {
    for function in FUNCTIONS {
        check::<f32>(function, &operands(function.0, 1_000_000));
        check::<f64>(function, &operands(function.0, 25_000));
    }
}

#[test]
fn division_and_stepping_are_exact() {
    fn check<T: Format>(op: Op, exact: impl Fn(T, T) -> T) {
        let pairs = operands::<T>(op, 5_000);
        for &level in Level::available() {
            for (&[a, b], got) in pairs.iter().zip(evaluate(level, op, &pairs)) {
                let want = exact(a, b);
                assert!(same(got.to_number(), want.to_number()), "{op:?} of {a:?}, {b:?}: {got:?}");
            }
        }
    }
    // The scalar form starts from the exact remainder, and the vector form from the quotient.
    check::<f32>(Op::FloorDivide, |a, b| float_divmod::<f64>(a.into(), b.into()).0 as f32);
    check::<f64>(Op::FloorDivide, |a, b| float_divmod(a, b).0);
    check::<f32>(Op::Remainder, |a, b| float_divmod(a, b).1);
    check::<f64>(Op::Remainder, |a, b| float_divmod(a, b).1);
    check(Op::NextAfter, libm::nextafterf);
    check(Op::NextAfter, libm::nextafter);
}

#[test]
fn whole_powers_and_their_logarithms_are_exact() {
    fn check<T: Format>() {
        let limit = (T::epsilon().recip().into() * 2.0) as u64;
        for base in 2..200u64 {
            let powers =
                (0..).map_while(|n| Some((n, base.checked_pow(n).filter(|&p| p <= limit)?)));
            for (n, power) in powers {
                let [base, n, power] = [base as f64, n.into(), power as f64].map(narrow::<T>);
                for &level in Level::available() {
                    assert_eq!(evaluate(level, Op::Pow, &[[base, n]]), [power], "{base:?}^{n:?}");
                    for (op, of) in [(Op::Log2, 2.0), (Op::Log10, 10.0)] {
                        assert!(base != narrow(of) || evaluate(level, op, &[[power; 2]]) == [n]);
                    }
                }
            }
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn a_special_neighbour_changes_nothing() {
    fn check<T: Format>(level: Level, op: Op) {
        let pairs = operands::<T>(op, 100);
        let mixed: Vec<_> = pairs.iter().flat_map(|&pair| [pair, [T::nan(); 2]]).collect();
        let mixed = evaluate(level, op, &mixed);
        for (pair, got) in pairs.iter().zip(mixed.iter().step_by(2)) {
            let alone = evaluate(level, op, &[*pair])[0];
            assert!(same(got.to_number(), alone.to_number()), "{op:?} of {pair:?} at {level:?}");
        }
    }
    for &level in Level::available() {
        for (op, _) in FUNCTIONS {
            check::<f32>(level, op);
            check::<f64>(level, op);
        }
    }
}
