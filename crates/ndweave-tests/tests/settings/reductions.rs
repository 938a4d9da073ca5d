//! Random reductions agree with a naive loop, and give the same bits for any layout and threads.

use ndweave::{DType, NdArray, Result, runtime};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{C, DTYPES, Naive, Value, epsilon, is_complex, is_exact, tiny};
use ndweave_tests::turn::{for_each_seed, turn};

const REDUCTIONS: [&str; 12] =
    ["sum", "sum", "prod", "mean", "max", "min", "argmax", "argmin", "var", "std", "any", "all"];

fn run(name: &str, a: &NdArray, axes: &[usize]) -> Result<NdArray> {
    match name {
        "sum" => a.sum(axes),
        "prod" => a.prod(axes),
        "mean" => a.mean(axes),
        "max" => a.max(axes),
        "min" => a.min(axes),
        "argmax" => a.argmax(axes),
        "argmin" => a.argmin(axes),
        "var" => a.var(axes, 0),
        "std" => a.std(axes, 1),
        "any" => a.any(axes),
        "all" => a.all(axes),
        "softmax" => a.softmax(axes),
        "log_softmax" => a.log_softmax(axes),
        _ => a.standardize(axes, 0.01),
    }
}

/// Sums with Kahan's compensation, which makes this the more accurate side even in `f64`.
fn total(terms: impl Iterator<Item = C>) -> C {
    let (mut sum, mut lost) = (C::ZERO, C::ZERO);
    for term in terms {
        let next = sum + (term - lost);
        (sum, lost) = (next, if next.is_finite() { (next - sum) - (term - lost) } else { C::ZERO });
    }
    sum
}

fn extreme(lane: &[Value], greatest: bool) -> usize {
    let key = |i: usize| match lane[i] {
        Value::Int(x) => (x, 0.0, 0.0),
        Value::Float(z) => (0, z.re, z.im),
    };
    let best = (0..lane.len()).fold(0, |best, i| {
        if (greatest && key(i) > key(best)) || (!greatest && key(i) < key(best)) { i } else { best }
    });
    lane.iter().position(|value| value.complex().is_nan()).unwrap_or(best)
}

/// The answer, and the size that rounding errors are relative to.
fn naive(name: &str, lane: &[Value], exact: bool) -> (Value, f64) {
    let (len, numbers) = (lane.len() as f64, || lane.iter().map(|value| value.complex()));
    let integers =
        || lane.iter().map(|value| if let Value::Int(x) = *value { x as i64 } else { 0 });
    let (sum, magnitude) = (total(numbers()), numbers().map(C::norm).sum::<f64>());
    let squares = total(numbers().map(|z| (z - sum / len).norm_sqr().into())).re;
    let relative = |x: f64| (Value::real(x), x);
    match name {
        "sum" if exact => (Value::Int(integers().fold(0, i64::wrapping_add).into()), 0.0),
        "prod" if exact => (Value::Int(integers().fold(1, i64::wrapping_mul).into()), 0.0),
        "sum" => (Value::Float(sum), magnitude),
        "prod" => (Value::Float(numbers().product()), numbers().product::<C>().norm() * len),
        "mean" => (Value::Float(sum / len), magnitude / len),
        "max" | "min" => (lane[extreme(lane, name == "max")], 0.0),
        "argmax" | "argmin" => (Value::Int(extreme(lane, name == "argmax") as i128), 0.0),
        "var" => relative(squares / len),
        "std" => relative((squares / (len - 1.0).max(0.0)).sqrt()),
        "any" => (Value::Int(lane.iter().any(|value| value.is_true()).into()), 0.0),
        _ => (Value::Int(lane.iter().all(|value| value.is_true()).into()), 0.0),
    }
}

/// Whether `found` is within a pairwise sum's error of `expected`, or both are NaN.
fn is_near(found: Value, expected: Value, scale: f64, dtype: DType) -> bool {
    // Half floats are folded in `f32`, and rounded once or, if complex, twice.
    let unit = epsilon(dtype).min(epsilon(DType::F32));
    let (a, b) = (found.complex(), expected.cast(dtype).complex());
    let allowed = 16.0 * unit * scale + epsilon(dtype) * b.norm().max(tiny(dtype));
    match is_exact(dtype) {
        true => found.is(expected.cast(dtype)),
        false => a == b || (a - b).norm() <= allowed || (a.is_nan() && b.is_nan()),
    }
}

/// Runs `name` on other layouts and thread counts, which must all give `first`'s bits.
fn assert_invariant(
    name: &str,
    input: &Naive,
    axes: &[usize],
    first: &Naive,
    seed: u64,
    rng: &mut fastrand::Rng,
) {
    for threads in [2, 5] {
        runtime::set_num_threads(threads).unwrap();
        first.assert_is(
            &run(name, &random::layout(rng, input), axes).unwrap(),
            &(seed, name, axes, threads),
        );
    }
    runtime::set_num_threads(1).unwrap();
}

#[test]
fn reductions_agree_with_a_naive_loop() {
    for_each_seed(1200, |seed, rng| {
        let (name, dtype) = (pick(rng, &REDUCTIONS), pick(rng, &DTYPES));
        let shape = random::shape(rng, if seed % 8 == 0 { 100_000 } else { 6000 });
        let axes = random::axes(rng, shape.len());
        // Extreme values would overflow the naive sums and products.
        let ordering =
            name.contains('m') && name != "sum" && name != "mean" || name.starts_with('a');
        let mut input = random::values(rng, &shape, dtype, if ordering { 400 } else { u32::MAX });
        if name == "prod" && !is_exact(dtype) {
            input
                .values
                .iter_mut()
                .for_each(|value| *value = Value::Float(value.complex() / 64.0 + 1.0).cast(dtype));
        }

        let ((kept, lanes), result) = (input.lanes(&axes), run(name, &input.array(), &axes));
        if axes.iter().any(|&axis| shape[axis] == 0)
            && (name.ends_with("max") || name.ends_with("min"))
        {
            return assert!(result.is_err(), "seed {seed}");
        }
        let found = Naive::of(&result.unwrap());
        assert_eq!(found.shape, kept, "seed {seed}");
        for (lane, &got) in lanes
            .iter()
            .zip(&found.values)
            .filter(|(lane, _)| name != "prod" || is_exact(dtype) || lane.len() < 5000)
        {
            let (expected, scale) = naive(name, lane, is_exact(dtype));
            assert!(
                is_near(got, expected, scale, found.dtype),
                "seed {seed}, {name} of {dtype} {shape:?} over {axes:?}: {got:?} is not {expected:?}"
            );
        }
        assert_invariant(name, &input, &axes, &found, seed, rng);
    });
}

/// Integers of one width share their loops, which change with a lane's length.
#[test]
fn extremes_of_integers_are_right_over_their_whole_range() {
    let _turn = turn();
    let rng = &mut fastrand::Rng::with_seed(0);
    for level in runtime::simd_levels() {
        runtime::set_simd_level(level).unwrap();
        for dtype in DTYPES.into_iter().filter(|&dtype| is_exact(dtype)) {
            let top = 1i128 << (8 * dtype.itemsize() - 1);
            for len in (1..35).chain([127, 128, 129, 1100]) {
                let mut input = random::values(rng, &[len, len.min(20)], dtype, u32::MAX);
                let usual = rng.bool();
                for value in &mut input.values {
                    *value = Value::Int(match dtype {
                        DType::Bool => (usual != (rng.usize(..=len) == 0)).into(),
                        _ if rng.u8(..8) == 0 => pick(rng, &[0, top]) + rng.i128(-2..2),
                        _ => rng.i64(..).into(),
                    })
                    .cast(dtype);
                }
                let (across, along) = (input.array(), input.array().t().copy());
                for name in ["max", "min", "argmax", "argmin"] {
                    for (array, axis) in [(&across, 0), (&along, 1)] {
                        let found = Naive::of(&run(name, array, &[axis]).unwrap());
                        for (lane, got) in input.lanes(&[0]).1.iter().zip(found.values) {
                            assert!(
                                got.is(naive(name, lane, true).0),
                                "{name} of {dtype} {lane:?} at {level}"
                            );
                        }
                    }
                }
            }
        }
    }
}

#[test]
fn normalizations_agree_with_a_naive_loop() {
    for_each_seed(300, |seed, rng| {
        let (name, dtype) =
            (pick(rng, &["softmax", "log_softmax", "standardize"]), pick(rng, &DTYPES[10..]));
        let shape = random::shape(rng, if seed % 8 == 0 { 100_000 } else { 6000 });
        let axes = if rng.bool() {
            random::axes(rng, shape.len())
        } else {
            (shape.len().saturating_sub(1)..shape.len()).collect()
        };
        let input = random::values(rng, &shape, dtype, u32::MAX);
        let result = run(name, &input.array(), &axes);
        if is_complex(dtype) {
            return assert!(result.is_err());
        }
        let found = Naive::of(&result.unwrap());
        assert_eq!((&found.shape, found.dtype), (&shape, dtype));
        for (lane, results) in input.lanes(&axes).1.iter().zip(found.lanes(&axes).1) {
            let log_sum = total(lane.iter().map(|x| x.complex().exp())).re.ln();
            let [mean, var] = ["mean", "var"].map(|name| naive(name, lane, false).0.complex().re);
            for (x, got) in lane.iter().map(|x| x.complex().re).zip(results) {
                let (expected, scale) = match name {
                    "softmax" => ((x - log_sum).exp(), (x - log_sum).exp()),
                    "log_softmax" => (x - log_sum, 4.0),
                    _ => ((x - mean) / (var + 0.01).sqrt(), 4.0 / (var + 0.01).sqrt()),
                };
                assert!(
                    is_near(got, Value::real(expected), scale, dtype),
                    "seed {seed}, {name}: {got:?} is not {expected}"
                );
            }
        }
        assert_invariant(name, &input, &axes, &found, seed, rng);
    });
}

#[test]
fn lanes_that_leave_the_range_have_the_same_bits_in_any_layout() {
    for_each_seed(120, |seed, rng| {
        let name = pick(rng, &["sum", "mean", "prod", "var", "std"]);
        let dtype = pick(rng, &[DType::F32, DType::F64, DType::C64]);
        let shape = random::shape(rng, 20_000);
        let axes = random::axes(rng, shape.len());
        let top = if dtype == DType::F64 { 1e308 } else { 2e38 };
        let sizes = &pick(rng, &[[top, top], [1.0 / top; 2], [top, 1.0 / top]]);
        let input = Naive::from_fn(&shape, dtype, |_| {
            Value::Float(C::new(rng.f64() - 0.5, rng.f64() - 0.5) * 3.0 * pick(rng, sizes))
        });
        let found = Naive::of(&run(name, &input.array(), &axes).unwrap());
        assert_invariant(name, &input, &axes, &found, seed, rng);
    });
}

#[test]
fn a_comparison_that_cannot_be_computed_panics() -> Result<()> {
    let _turn = turn();
    runtime::set_memory_limit(runtime::memory().in_use + 4096);
    let lost = ndweave::array![1u8].broadcast_to(1 << 20)?.copy();
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| lost == lost.clone()));
    let message = outcome.unwrap_err().downcast::<String>().unwrap();
    assert!(message.starts_with("==: ") && message.contains("bytes"), "{message}");
    Ok(())
}

#[test]
fn sums_of_the_greatest_bytes_do_not_wrap() -> Result<()> {
    let _turn = turn();
    let bytes = ndweave::full([70_000, 17], 255, DType::U8)?.copy();
    assert_eq!(bytes.sum(..)?.item::<u64>()?, 70_000 * 17 * 255);
    assert_eq!(bytes.sum(0)?.to_vec::<u64>()?, [70_000 * 255; 17]);
    assert_eq!(bytes.greater(0)?.sum(..)?.item::<i64>()?, 70_000 * 17);
    Ok(())
}
