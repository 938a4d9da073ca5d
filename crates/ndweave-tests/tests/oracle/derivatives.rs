//! Every call in the table agrees with finite differences, in both modes and to second order, or is listed here.
//!
//! The golden cases give the shapes and the options. Their values are moved a little, which takes them off any
//! kink or tie, and made `F64` or `C128`.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use ndweave::DType::{C128, F64};
use ndweave::autodiff::{grad, jvp};
use ndweave::{self as nd, ErrorKind, NdArray, Result};
use ndweave_tests::calls::{self, Call};
use ndweave_tests::golden::arguments::{Arguments, LAYOUTS};
use ndweave_tests::golden::case::{self, Argument, Case};
use ndweave_tests::golden::judge::{golden_files, weighed};
use ndweave_tests::model::{C, Naive, Value, is_complex, is_exact};

/// These take no array of floats, give none, or are constant almost everywhere.
const FLAT: &str = "all any allclose arange argmax argmin argsort argsort_descending array_equal bincount \
    bitwise_and bitwise_and_assign bitwise_invert bitwise_left_shift bitwise_left_shift_assign bitwise_or \
    bitwise_or_assign bitwise_right_shift bitwise_right_shift_assign bitwise_xor bitwise_xor_assign ceil \
    count_nonzero equal eye fftfreq floor floor_divide greater greater_equal hard_tanh_derivative isclose \
    isfinite isin isinf isnan less less_equal linspace logical_and logical_not logical_or logical_xor \
    matrix_rank nonzero not_equal one_hot ones ones_like rfftfreq round searchsorted signbit trunc zeros zeros_like \
    argpartition argwhere bitwise_count digitize gcd geomspace heaviside intersect1d lcm lexsort logspace nanargmax nanargmin \
    ravel_multi_index spacing unravel_index window";

/// These take numbers out of an array, which is the user's way to say that they are constants.
const READS: [&str; 2] = ["get", "item"];

/// These would lose a gradient, and say so.
const REFUSED: [&str; 3] = ["apply_at", "map", "zip_map"];

const STEP: f64 = 1e-5;
const TOLERANCE: f64 = 1e-6;

type Function<'a> = &'a dyn Fn(&Vec<NdArray>) -> Result<Vec<NdArray>>;

#[test]
fn every_call_agrees_with_finite_differences() {
    let calls: HashMap<_, _> = calls::table().into_iter().collect();
    let (mut seen, mut sloped, mut failures) = (HashSet::new(), HashSet::new(), Vec::new());
    for (file, text) in golden_files() {
        for case in case::parse(&text).into_iter().map(with_a_float) {
            let Some((&name, &call)) = calls.get_key_value(case.operation) else { continue };
            if !suits(&case) || !seen.insert(signature(&case)) {
                continue;
            }
            match check(&case, call) {
                Ok(has_slope) => sloped.extend(has_slope.then_some(name)),
                Err(error) if REFUSED.contains(&name) && error.kind() == ErrorKind::Gradient => {
                    _ = sloped.insert(name)
                }
                Err(error) => {
                    failures.push(format!("{file}:{}: {:.100}\n    {error}", case.line, case.text))
                }
            }
        }
    }
    for name in calls.keys().filter(|name| !READS.contains(name)) {
        match (FLAT.split(' ').any(|flat| flat == *name), sloped.contains(name)) {
            (true, true) => {
                failures.push(format!("{name} has a derivative, but is listed as flat"))
            }
            (false, false) => {
                failures.push(format!("{name} has no derivative in any case, and is not listed"))
            }
            _ => {}
        }
    }
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

/// Calls that only move elements have golden cases of integers alone. Their first array becomes floats.
fn with_a_float(mut case: Case) -> Case {
    let is_float =
        |argument: &Argument| matches!(argument, Argument::Array(naive) if !is_exact(naive.dtype));
    if !case.arguments.iter().any(is_float)
        && let Some(Argument::Array(naive)) = case.arguments.first_mut()
    {
        *naive = Naive::of(&naive.array().cast(F64)).into();
    }
    case
}

fn suits(case: &Case) -> bool {
    let is_small = |argument: &Argument| !matches!(argument, Argument::Array(naive) if naive.values.len() > 500);
    // Two or more vectors that complete a basis can be turned at will, and so have no one derivative.
    let is_free = matches!(
        (case.operation, case.arguments.first()),
        ("qr_full" | "svd_full", Some(Argument::Array(naive))) if matches!(naive.shape[..], [.., m, n] if m.abs_diff(n) > 1)
    );
    case.results.is_some()
        && case.arguments.iter().all(is_small)
        && !is_free
        && !READS.contains(&case.operation)
}

/// All that matters of a case here.
fn signature(case: &Case) -> String {
    let word = |argument: &Argument| match argument {
        Argument::Array(naive) => {
            format!("{:?}", (&naive.shape, is_exact(naive.dtype), is_complex(naive.dtype)))
        }
        Argument::Word(word) => word.to_string(),
    };
    format!("{} {:?}", case.operation, Vec::from_iter(case.arguments.iter().map(word)))
}

/// An array like each of `arrays`, with what `change` makes of each part of each element.
fn changed(arrays: &[NdArray], mut change: impl FnMut(f64) -> f64) -> Vec<NdArray> {
    let one = |array: &NdArray| {
        let (old, dtype) = (Naive::of(array), if is_complex(array.dtype()) { C128 } else { F64 });
        let value = |at: &[usize]| {
            Value::Float(C::new(change(old.at(at).complex().re), change(old.at(at).complex().im)))
        };
        Naive::from_fn(&old.shape, dtype, value).array()
    };
    arrays.iter().map(one).collect()
}

/// Compares the derivatives at the first of a few points where the call is smooth. Says whether any is not zero.
fn check(case: &Case, call: Call<i64>) -> Result<bool> {
    let arguments = Arguments::new(&case.arguments, LAYOUTS[0], None);
    let f = |x: &Vec<NdArray>| {
        Ok(call(&mut arguments.with_floats(x))?
            .into_iter()
            .filter(|y| !is_exact(y.dtype()))
            .collect::<Vec<_>>())
    };
    let points: [fn(f64, f64) -> f64; 3] = [
        |x, u| if x.abs() < 100.0 { x + 0.02 + 0.1 * u } else { u },
        |_, u| 0.15 + 0.7 * u,
        |_, u| 1.2 + u,
    ];
    let (given, mut rng) = (arguments.floats(), Rng::with_seed(case.line as u64));
    for point in points.into_iter().filter(|_| !given.is_empty()) {
        let (x, v) =
            (changed(&given, |x| point(x, rng.f64())), changed(&given, |_| 2.0 * rng.f64() - 1.0));
        // A step is lost in the rounding of a vast result.
        let is_precise = |y: &Vec<NdArray>| {
            let vast = |y: &NdArray| {
                (y.isfinite() & y.abs().greater(1e6).unwrap()).any(..).unwrap().item().unwrap()
            };
            y.iter().all(|y| matches!(y.dtype(), F64 | C128)) && !y.iter().any(vast)
        };
        if f(&x).is_ok_and(|y| is_precise(&y))
            && let Some(slope) = differences(&f, &x, &v)
        {
            compare(&f, &x, &v, &slope)?;
            return Ok(greatest(&slope) > 0.0);
        }
    }
    Ok(false)
}

fn compare(f: Function<'_>, x: &Vec<NdArray>, v: &Vec<NdArray>, slope: &[NdArray]) -> Result<()> {
    agree("forward mode", &jvp(x, v, f)?.1, slope)?;
    let gradient = grad(x, |x| weighed(&f(x)?))?;
    agree("reverse mode", &[dot(&gradient, v)?], &[weighed(slope)?])?;

    // With this loss, even a linear call has second derivatives.
    let loss = |x: &Vec<NdArray>| {
        weighed(&Vec::from_iter(
            f(x)?.iter().map(|y| y + y.square() / (1.0 + (y * y.conj()).real())),
        ))
    };
    let gradient = |x: &Vec<NdArray>| grad(x, loss);
    let along = |x: &Vec<NdArray>| Ok(jvp(x, v, loss)?.1);
    let Some(curve) = differences(&gradient, x, v) else { return gradient(x).map(drop) };
    agree("forward over reverse", &jvp(x, v, gradient)?.1, &curve)?;
    agree("reverse over reverse", &grad(x, |x| dot(&gradient(x)?, v))?, &curve)?;
    agree("reverse over forward", &grad(x, along)?, &curve)?;
    agree("forward over forward", &[jvp(x, v, along)?.1], &[dot(&curve, v)?])
}

/// The central differences of `f` along `v`, unless they are not finite or depend on the step.
fn differences(f: Function<'_>, x: &[NdArray], v: &[NdArray]) -> Option<Vec<NdArray>> {
    let at = |step: f64| f(&x.iter().zip(v).map(|(x, v)| x + v * step).collect()).ok();
    let over = |step: f64| -> Option<Vec<_>> {
        let quotient =
            |(a, b): (NdArray, NdArray)| (a.shape() == b.shape()).then(|| (a - b) / (2.0 * step));
        at(step)?.into_iter().zip(at(-step)?).map(quotient).collect()
    };
    let (fine, coarse) = (over(STEP)?, over(3.0 * STEP)?);
    (distance(&fine, &coarse) < TOLERANCE / 10.0).then_some(fine)
}

/// The greatest magnitude, or infinity if there is a NaN.
fn greatest(arrays: &[NdArray]) -> f64 {
    let sizes = arrays.iter().flat_map(|array| array.abs().to_vec::<f64>().unwrap());
    sizes.fold(0.0, |most, size| if size.is_nan() { f64::INFINITY } else { size.max(most) })
}

fn distance(found: &[NdArray], wanted: &[NdArray]) -> f64 {
    let gap = greatest(&Vec::from_iter(found.iter().zip(wanted).map(|(a, b)| a - b)));
    if gap.is_finite() { gap / greatest(wanted).max(1.0) } else { gap }
}

fn agree(mode: &str, found: &[NdArray], wanted: &[NdArray]) -> Result<()> {
    let kinds = |arrays: &[NdArray]| {
        Vec::from_iter(arrays.iter().map(|array| (array.shape().clone(), array.dtype())))
    };
    if kinds(found) == kinds(wanted) && distance(found, wanted) < TOLERANCE {
        return Ok(());
    }
    Err(nd::Error::other(format!(
        "{mode}: {:.300}",
        format!("found {found:?}, not {wanted:?}").replace('\n', "")
    )))
}

/// The real inner product.
fn dot(a: &[NdArray], b: &[NdArray]) -> Result<NdArray> {
    a.iter()
        .zip(b)
        .try_fold(nd::scalar(0.0), |sum, (a, b)| Ok(sum + (a.conj() * b).real().sum(..)?))
}
