//! The error of `exp`, `log` and `tanh` in ULP. Run with `--nocapture` to see the worst.

use std::ops::{Add, Div, Mul};

use bytemuck::Pod;
use ndweave_core::{Native, Number, Op};
use num_traits::Float;

use super::forms::alone;
use super::{random_bits, run, same};
use crate::kernels::{Exp, apply};
use crate::simd::Level;

/// An operation and its counterpart in the standard library.
type Function = (Op, fn(f64) -> f64);

const BOUND: f64 = 4.0;
const FUNCTIONS: [Function; 3] = [(Op::Exp, f64::exp), (Op::Log, f64::ln), (Op::Tanh, f64::tanh)];

fn evaluate<T: Native + Pod>(level: Level, op: Op, x: &[T]) -> Vec<T> {
    let kernel = apply(level, op, T::STORED_AS, 0).unwrap();
    let out = run(kernel, x.len(), T::STORED_AS, &[bytemuck::cast_slice(x)]);
    bytemuck::cast_slice(out.from(0)).to_vec()
}

/// Where the functions change method, overflow or underflow, and the numbers on either side.
fn landmarks<T: Float>() -> Vec<T> {
    let (tiny, two) = (T::min_positive_value(), T::one() + T::one());
    let mut sizes = vec![T::zero(), tiny, tiny * T::epsilon(), T::max_value(), T::one()];
    sizes.extend(sizes.clone().into_iter().map(T::ln));
    sizes.extend([two.sqrt(), two.sqrt() / two, two.ln() / two / two, T::nan()]);
    sizes.extend([10, 20, 87, 89, 104, 708, 710, 746].map(|x| T::from(x).unwrap()));
    let nudges = (-20..=20).map(|n| T::one() + T::epsilon() * T::from(n).unwrap() / two);
    nudges.flat_map(|nudge| sizes.iter().flat_map(move |&x| [x * nudge, -x * nudge])).collect()
}

/// Holds `op` to the bound on `x`. `error` gives a finite result's distance from the truth.
fn check<T: Native + Pod + Float + Into<f64>>(
    (op, std): Function,
    x: &[T],
    error: impl Fn(f64, f64) -> f64,
) {
    for &level in Level::available() {
        let mut worst = (0.0, T::zero());
        for (&x, got) in x.iter().zip(evaluate(level, op, x)) {
            let near = T::from_number(Number::Float(std(x.into())));
            if !near.is_finite() || x.is_infinite() || x.is_zero() {
                assert!(same(got.to_number(), near.to_number()), "{op:?} of {x:?}: {got:?}");
                continue;
            }
            let binade = f64::from_bits(near.into().to_bits() & f64::INFINITY.to_bits());
            let ulp = binade.max(T::min_positive_value().into()) * T::epsilon().into();
            let ulps = error(x.into(), got.into()).abs() / ulp;
            assert!(ulps <= BOUND, "{op:?} of {x:?} at {level:?}: {got:?} is {ulps} ULP out");
            assert_eq!(got.is_sign_negative(), near.is_sign_negative(), "{op:?} of {x:?}");
            assert!(op != Op::Tanh || got.abs() <= T::one(), "tanh of {x:?}: {got:?}");
            if ulps > worst.0 {
                worst = (ulps, x);
            }
        }
        println!("{op:?} {} {level:?}: {:.2} ULP at {:?}", T::STORED_AS, worst.0, worst.1);
    }
}

#[test]
fn single_precision_is_within_the_bound() {
    let mut x: Vec<_> = (0..=u32::MAX).step_by(4099).map(f32::from_bits).collect();
    x.extend(landmarks::<f32>());
    for function in FUNCTIONS {
        check(function, &x, |x, got| got - function.1(x));
    }
}

#[test]
fn double_precision_is_within_the_bound() {
    let mut x: Vec<_> = random_bits().take(20_000).map(f64::from_bits).collect();
    x.extend(random_bits().take(2_000).map(|bits| f64::from_bits(bits >> (12 + bits % 50))));
    for range in [0.5, 2.0, 20.0, 750.0] {
        x.extend(random_bits().take(20_000).map(|bits| bits as i64 as f64 / 2f64.powi(63) * range));
    }
    x.extend(landmarks::<f64>());
    let [exp, log, tanh] = FUNCTIONS;
    check(exp, &x, |x, got| {
        if x < -800.0 {
            return got;
        }
        let (n, rest) = exp_parts(x);
        times_power_of_2((rest + Double(1.0, 0.0) + Double(-times_power_of_2(got, -n), 0.0)).0, n)
    });
    // If `got` is log x + d, then exp(got) / x is 1 + d.
    check(log, &x, |x, got| {
        let (n, rest) = exp_parts(got);
        let x = times_power_of_2(x, -n);
        (rest + (Double(1.0, 0.0) + Double(-x, 0.0))).0 / x
    });
    check(tanh, &x, |x, got| {
        if x.abs() < 1e-20 {
            return got - x;
        }
        let (n, rest) = exp_parts(2.0 * x.abs().min(40.0));
        let power = Double(2f64.powi(n), 0.0);
        let less_one = power * rest + (power + Double(-1.0, 0.0));
        (less_one / (less_one + Double(2.0, 0.0)) + Double(-got.abs(), 0.0)).0
    });
}

#[test]
fn a_special_neighbour_changes_nothing() {
    fn check<T: Native + Pod + Float + Exp>() {
        let mut x = landmarks::<T>();
        x.extend((-3000..3000).map(|n| T::from(f64::from(n) * 0.037).unwrap()));
        for &level in Level::available() {
            for (op, _) in FUNCTIONS {
                let mixed: Vec<_> = x.iter().flat_map(|&x| [x, T::nan()]).collect();
                for (x, got) in x.iter().zip(evaluate(level, op, &mixed).iter().step_by(2)) {
                    let want = alone(level, op, T::STORED_AS, &[x.to_number()]);
                    assert!(same(got.to_number(), want), "{op:?} of {x:?} at {level:?}");
                }
            }
            let mut out = vec![T::zero(); x.len()];
            T::exp_into(level, &x, &mut out, [std::ptr::null(); 2]);
            let mut both = out.iter().zip(evaluate(level, Op::Exp, &x));
            assert!(both.all(|(a, b)| same(a.to_number(), b.to_number())));
        }
    }
    check::<f32>();
    check::<f64>();
}

fn times_power_of_2(x: f64, n: i32) -> f64 {
    x * 2f64.powi(n / 2) * 2f64.powi(n - n / 2)
}

/// n and `rest` such that exp x = 2ⁿ (1 + `rest`), from the Taylor series.
fn exp_parts(x: f64) -> (i32, Double) {
    const LN_2: Double = Double(std::f64::consts::LN_2, 2.3190468138462996e-17);
    let n = (x / LN_2.0).round();
    let r = Double(x, 0.0) + LN_2 * Double(-n, 0.0);
    let step = |sum: Double, k: i32| (sum + Double(1.0, 0.0)) * r / Double(k.into(), 0.0);
    (n as i32, (1..=18).rev().fold(Double(0.0, 0.0), step))
}

/// A number of about 100 bits, as an unevaluated sum (Dekker, 1971).
#[derive(Clone, Copy)]
struct Double(f64, f64);

fn exact_sum(a: f64, b: f64) -> Double {
    let sum = a + b;
    let from_b = sum - a;
    Double(sum, (a - (sum - from_b)) + (b - from_b))
}

impl Add for Double {
    type Output = Double;

    fn add(self, other: Double) -> Double {
        let Double(sum, lost) = exact_sum(self.0, other.0);
        exact_sum(sum, lost + self.1 + other.1)
    }
}

impl Mul for Double {
    type Output = Double;

    fn mul(self, other: Double) -> Double {
        let product = self.0 * other.0;
        exact_sum(product, self.0.mul_add(other.0, -product) + self.0 * other.1 + self.1 * other.0)
    }
}

impl Div for Double {
    type Output = Double;

    fn div(self, other: Double) -> Double {
        let quotient = self.0 / other.0;
        exact_sum(quotient, (self + other * Double(-quotient, 0.0)).0 / other.0)
    }
}
