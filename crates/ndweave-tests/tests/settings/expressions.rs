//! Random expressions: each operation alone agrees with a naive loop, and fusing changes no bit.

use fastrand::Rng;
use ndweave::{self as nd, DType, Index, NdArray, Result, runtime};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{C, DTYPES, Naive, Value, epsilon, is_complex, is_exact, tiny};
use ndweave_tests::turn::for_each_seed;

const BINARY: [&str; 19] = [
    "+", "+", "+", "-", "-", "*", "*", "*", "/", "//", "%", "max", "min", "<", ">=", "==", "!=",
    "&", "^",
];
const UNARY: [&str; 8] = ["neg", "abs", "square", "sqrt", "exp", "log", "tanh", "isnan"];

#[derive(Debug)]
enum Step {
    Unary(&'static str, usize),
    Binary(&'static str, usize, usize),
    /// With a number on the right.
    Number(&'static str, usize, f64),
    Select([usize; 3]),
    Cast(usize, DType),
    Flip(usize, Vec<usize>),
}

fn binary(op: &str, a: &NdArray, b: impl nd::Operand) -> Result<NdArray> {
    match op {
        "+" => a.try_add(b),
        "-" => a.try_sub(b),
        "*" => a.try_mul(b),
        "/" => a.try_div(b),
        "//" => a.floor_divide(b),
        "%" => a.try_rem(b),
        "max" => a.maximum(b),
        "min" => a.minimum(b),
        "<" => a.less(b),
        ">=" => a.greater_equal(b),
        "==" => a.equal(b),
        "!=" => a.not_equal(b),
        "&" => a.try_bitand(b),
        _ => a.try_bitxor(b),
    }
}

impl Step {
    fn random(rng: &mut Rng, arrays: &[NdArray], dtypes: &[DType]) -> Step {
        // Favour the latest values, so that expressions grow deep.
        let operand = |rng: &mut Rng| rng.usize(..arrays.len()).max(rng.usize(..arrays.len()));
        let (a, b) = (operand(rng), rng.usize(..arrays.len()));
        match rng.u8(..16) {
            0..3 => Step::Unary(pick(rng, &UNARY), a),
            3..7 => Step::Binary(pick(rng, &BINARY), a, b),
            7..10 => Step::Binary(pick(rng, &BINARY[..9]), b, a),
            10..13 => Step::Number(pick(rng, &BINARY), a, pick(rng, &[2.0, 0.0, 3.0, 0.1, -1.5])),
            13 => Step::Select([b, a, operand(rng)]),
            14 => Step::Cast(a, pick(rng, dtypes)),
            _ => Step::Flip(a, random::axes(rng, arrays[a].ndim())),
        }
    }

    fn run(&self, x: &[NdArray]) -> Result<NdArray> {
        match *self {
            Step::Unary(op, a) => Ok(match op {
                "neg" => -&x[a],
                "abs" => x[a].abs(),
                "square" => x[a].square(),
                "sqrt" => x[a].sqrt(),
                "exp" => x[a].exp(),
                "log" => x[a].log(),
                "tanh" => x[a].tanh(),
                _ => x[a].isnan(),
            }),
            Step::Binary(op, a, b) => binary(op, &x[a], &x[b]),
            Step::Number(op, a, number) if number.fract() == 0.0 => {
                binary(op, &x[a], number as i32)
            }
            Step::Number(op, a, number) => binary(op, &x[a], number),
            Step::Select([condition, a, b]) => nd::select(&x[condition], &x[a], &x[b]),
            Step::Cast(a, dtype) => Ok(x[a].cast(dtype)),
            Step::Flip(a, ref axes) => x[a].flip(axes),
        }
    }

    /// Checks `found` against a loop over the step's own operands.
    fn check(&self, x: &[Naive], arrays: &[NdArray], found: &Naive, seed: u64) {
        // A comparison is made in the dtype that a sum would have.
        let common = match *self {
            Step::Binary("<" | ">=" | "==" | "!=", a, b)
                if is_exact(x[a].dtype) && is_exact(x[b].dtype) =>
            {
                None
            }
            Step::Binary("<" | ">=" | "==" | "!=", a, b) => {
                Step::Binary("+", a, b).run(arrays).ok().map(|sum| sum.dtype())
            }
            Step::Number("<" | ">=" | "==" | "!=", a, n) => {
                Step::Number("+", a, n).run(arrays).ok().map(|sum| sum.dtype())
            }
            Step::Unary("abs" | "isnan", _) => None,
            _ => Some(found.dtype),
        };
        let operand = |value: Value| common.map_or(value, |dtype| value.cast(dtype));
        let number = |n: f64| if n.fract() == 0.0 { Value::Int(n as i128) } else { Value::real(n) };
        let complex = match *self {
            Step::Unary(_, a) => is_complex(x[a].dtype),
            _ => common.is_some_and(is_complex),
        };
        for (index, &got) in ndweave_tests::model::indices(&found.shape).zip(&found.values) {
            let at = |a: usize| operand(x[a].at(&index));
            let (expected, ulps) = match *self {
                Step::Unary(op, a) => naive_unary(op, at(a), complex),
                Step::Binary(op, a, b) => naive_binary(op, at(a), at(b), complex),
                Step::Number(op, a, n) => naive_binary(op, at(a), operand(number(n)), complex),
                Step::Select([condition, a, b]) => {
                    (Some(at(if x[condition].at(&index).is_true() { a } else { b })), 0.0)
                }
                Step::Cast(a, _) => (Some(at(a)), 0.0),
                Step::Flip(a, ref axes) => {
                    let mirror = |k: usize| {
                        if axes.contains(&k) { found.shape[k] - 1 - index[k] } else { index[k] }
                    };
                    (Some(x[a].at(&(0..index.len()).map(mirror).collect::<Vec<_>>())), 0.0)
                }
            };
            let Some(expected) = expected.map(|value| value.cast(found.dtype)) else { continue };
            let allowed =
                ulps * epsilon(found.dtype) * expected.complex().norm().max(tiny(found.dtype));
            let near = ulps > 0.0 && (got.complex() - expected.complex()).norm() <= allowed;
            assert!(
                got.is(expected) || near,
                "seed {seed}, {self:?} in {}, {index:?}: {got:?} is not {expected:?}",
                found.dtype
            );
        }
    }
}

/// Whether textbook formulae are accurate here. The kernels' own tests cover the other values.
fn is_tame(z: C) -> bool {
    (1e-3..30.0).contains(&z.re.abs()) && (1e-3..30.0).contains(&z.im.abs())
}

/// The value, if the naive formula can give it, and the error allowed in units of the last place.
fn naive_unary(op: &str, a: Value, complex: bool) -> (Option<Value>, f64) {
    let z = a.complex();
    let float = |real: f64, of_complex: C, ulps: f64| match complex {
        true => (is_tame(z).then_some(Value::Float(of_complex)), 64.0),
        false => (Some(Value::real(real)), ulps),
    };
    match (op, a) {
        ("isnan", _) => (Some(Value::Int(z.is_nan().into())), 0.0),
        ("neg", Value::Int(x)) => (Some(Value::Int(-x)), 0.0),
        ("abs", Value::Int(x)) => (Some(Value::Int(x.abs())), 0.0),
        ("neg", _) => (Some(Value::Float(-z)), 0.0),
        ("abs", _) => float(z.re.abs(), z.norm().into(), 0.0),
        ("square", _) => naive_binary("*", a, a, complex),
        ("sqrt", _) => float(z.re.sqrt(), z.sqrt(), 0.0),
        ("exp", _) => float(z.re.exp(), z.exp(), 4.0),
        ("log", _) => float(z.re.ln(), z.ln(), 4.0),
        _ => float(z.re.tanh(), z.sinh() / z.cosh(), 4.0),
    }
}

fn naive_binary(op: &str, a: Value, b: Value, complex: bool) -> (Option<Value>, f64) {
    if let (Value::Int(a), Value::Int(b)) = (a, b) {
        let floor = if b == 0 { 0 } else { (a * b.signum()).div_euclid(b.abs()) };
        let exact = match op {
            "+" => a + b,
            "-" => a - b,
            "*" => i128::from(a.wrapping_mul(b) as i64),
            "//" => floor,
            "%" if b == 0 => 0,
            "%" => a - floor * b,
            "max" => a.max(b),
            "min" => a.min(b),
            "&" => a & b,
            "^" => a ^ b,
            _ => order(op, a.partial_cmp(&b)),
        };
        return (Some(Value::Int(exact)), 0.0);
    }
    let (a, b) = (a.complex(), b.complex());
    let ordering = (a.re, a.im).partial_cmp(&(b.re, b.im)).filter(|_| !a.is_nan() && !b.is_nan());
    let (value, ulps) = match op {
        "+" => (Some(a + b), 0.0),
        "-" => (Some(a - b), 0.0),
        "*" | "/" if complex => {
            ((is_tame(a) && is_tame(b)).then(|| if op == "*" { a * b } else { a / b }), 4.0)
        }
        "*" => (Some((a.re * b.re).into()), 0.0),
        "/" => (Some((a.re / b.re).into()), 0.0),
        "//" | "%" => {
            let rest = a.re % b.re;
            let rest = if rest != 0.0 && (rest < 0.0) != (b.re < 0.0) { rest + b.re } else { rest };
            let value = if op == "%" { rest } else { ((a.re - rest) / b.re).round() };
            ((b.re.is_finite() && (a.re / b.re).abs() < 100.0).then_some(value.into()), 1.0)
        }
        "max" | "min" => match ordering {
            None => (Some(if a.is_nan() { a } else { b }), 0.0),
            // Either of two equal zeros will do.
            Some(ordering) => {
                (Some(if ordering.is_gt() == (op == "max") { a } else { b }), f64::MIN_POSITIVE)
            }
        },
        _ => return (Some(Value::Int(order(op, ordering))), 0.0),
    };
    (value.map(Value::Float), ulps)
}

fn order(op: &str, ordering: Option<std::cmp::Ordering>) -> i128 {
    i128::from(ordering.map_or(op == "!=", |ordering| match op {
        "<" => ordering.is_lt(),
        ">=" => ordering.is_ge(),
        "==" => ordering.is_eq(),
        _ => ordering.is_ne(),
    }))
}

#[test]
fn fused_equals_unfused_equals_a_naive_loop() {
    for_each_seed(900, |seed, rng| {
        let shape = random::shape(rng, if seed % 15 == 0 { 60_000 } else { 5000 });
        // Mostly one dtype, because only that reaches the two-operation loops.
        let dtypes = match rng.u8(..4) {
            0 => vec![DType::F32],
            1 => vec![pick(rng, &DTYPES), DType::F64, DType::F64],
            _ => vec![pick(rng, &DTYPES), pick(rng, &DTYPES)],
        };
        let leaf = |k: usize| {
            let (shape, dtype) = (
                if k == 0 { shape.clone() } else { random::narrower(rng, &shape) },
                pick(rng, &dtypes),
            );
            random::values(rng, &shape, dtype, 12)
        };
        let mut naive: Vec<Naive> = (0..3).map(leaf).collect();
        let leaves: Vec<NdArray> = naive.iter().map(|naive| random::layout(rng, naive)).collect();

        runtime::set_num_threads(1).unwrap();
        let (mut unfused, mut steps): (Vec<NdArray>, _) =
            (naive.iter().map(Naive::array).collect(), Vec::new());
        for _ in 0..rng.usize(1..12) {
            let step = Step::random(rng, &unfused, &dtypes);
            // Some operations are refused for some dtypes.
            let Ok(result) = step.run(&unfused).map(|result| result.copy()) else { continue };
            let found = Naive::of(&result);
            step.check(&naive, &unfused, &found, seed);
            naive.push(found);
            unfused.push(result);
            steps.push(step);
        }

        let (expected, stored) = (naive.pop().unwrap(), unfused.pop().unwrap());
        let every_step = || {
            let mut arrays = leaves.clone();
            steps.iter().for_each(|step| arrays.push(step.run(&arrays).unwrap()));
            arrays
        };
        let fused = || every_step().pop().unwrap();
        let (axes, (region, positions)): (_, (Index, _)) =
            (random::axes(rng, stored.ndim()), random::region(rng, stored.shape()));
        let sum = Naive::of(&stored.sum(&axes).unwrap());
        for threads in [1, 2 + seed as usize % 4] {
            runtime::set_num_threads(threads).unwrap();
            let (what, evaluated) = ((seed, threads, &steps), fused());
            evaluated.eval().unwrap();
            expected.assert_is(&evaluated, &what);
            expected.assert_is(&fused(), &what);
            let together = every_step();
            nd::eval(together.iter().rev()).unwrap();
            naive
                .iter()
                .chain([&expected])
                .zip(&together)
                .for_each(|(naive, array)| naive.assert_is(array, &what));
            sum.assert_is(&fused().sum(&axes).unwrap(), &what);
            random::take(&expected, &positions).assert_is(&fused().slice(&region).unwrap(), &what);
        }
    });
}

/// A step of a chain: on arrays, and on numbers with each operation rounded by the first argument.
type ChainStep = (
    fn(NdArray, NdArray, NdArray) -> Result<NdArray>,
    fn(&dyn Fn(f64) -> f64, f64, f64, f64) -> f64,
);

const CHAIN_STEPS: [ChainStep; 22] = [
    (|x, y, _| Ok(y + x), |_, x, y, _| y + x),
    (|x, y, _| Ok(x * y), |_, x, y, _| x * y),
    (|x, y, _| Ok(x - y), |_, x, y, _| x - y),
    (|x, y, _| Ok(y - x), |_, x, y, _| y - x),
    (|x, y, _| Ok(x / y), |_, x, y, _| x / y),
    (|x, y, _| Ok(y / x), |_, x, y, _| y / x),
    (|x, _, _| Ok(-x), |_, x, _, _| -x),
    (|x, _, _| Ok(x.abs().sqrt()), |_, x, _, _| x.abs().sqrt()),
    (|x, _, _| Ok(&x * &x), |_, x, _, _| x * x),
    (|x, y, _| Ok((x - y).square()), |r, x, y, _| r(x - y) * r(x - y)),
    (|x, y, z| Ok(x * y + z), |r, x, y, z| r(x * y) + z),
    (|x, y, z| Ok((&x + y) * (x - z)), |r, x, y, z| r(x + y) * r(x - z)),
    (|x, y, _| x.maximum(y), |_, x, y, _| if x > y || x.is_nan() { x } else { y }),
    (|x, y, _| y.maximum(x), |_, x, y, _| if y > x || y.is_nan() { y } else { x }),
    (|x, y, _| x.minimum(y), |_, x, y, _| if x < y || x.is_nan() { x } else { y }),
    (|x, y, _| y.minimum(x), |_, x, y, _| if y < x || y.is_nan() { y } else { x }),
    (|x, y, z| nd::select(x.less(&y)?, y, z), |_, x, y, z| if x < y { y } else { z }),
    (|x, y, z| nd::select(y.less(&x)?, x, z), |_, x, y, z| if y < x { x } else { z }),
    (|x, y, z| nd::select(x.less_equal(y)?, z, x), |_, x, y, z| if x <= y { z } else { x }),
    (|x, y, z| nd::select(x.equal(&y)?, z, x - y), |_, x, y, z| if x == y { z } else { x - y }),
    (|x, y, z| Ok(x.greater_equal(y)? * z), |_, x, y, z| f64::from(x >= y) * z),
    (|x, y, _| Ok(y.greater(&x)? + x), |_, x, y, _| f64::from(y > x) + x),
];

/// The mixed expressions above seldom have a long run of float arithmetic.
#[test]
fn chains_of_arithmetic_round_each_step() {
    for_each_seed(500, |seed, rng| {
        let dtype = pick(rng, &[DType::F32, DType::F64]);
        let round = |x: f64| if dtype == DType::F32 { f64::from(x as f32) } else { x };
        // With gaps after the rows, tiles come in all lengths.
        let columns = rng.usize(40..300).max(rng.usize(..1200) * usize::from(rng.bool()));
        let rows = 1025usize.div_ceil(columns) + 1;
        let len = rows * columns;
        let fresh = |rng: &mut Rng| {
            let value = |_| match rng.u8(..40) {
                0 => pick(rng, &[0.0, -0.0, 1.0, f64::NAN]),
                _ => round(rng.f64() * 4.0 - 1.0),
            };
            let values: Vec<f64> = (0..len).map(value).collect();
            let array = NdArray::from_slice(&values, [rows, columns]).unwrap().cast(dtype);
            (array.pad([(0, 0), (0, 1)], 0).unwrap().slice_axis(1, ..-1).unwrap(), values)
        };
        let (mut target, start) = fresh(rng);
        let (mut x, mut expected) = (target.clone(), start.clone());
        for _ in 0..rng.usize(2..12) {
            let [(y, ys), (z, zs)] = [(); 2].map(|()| {
                let k = round(rng.f64() + 0.5);
                match rng.u8(..5) {
                    0 => (nd::scalar(k).cast(dtype), vec![k; len]),
                    1 => {
                        let (y, values) = fresh(rng);
                        (y * k, values.iter().map(|y| round(y * k)).collect())
                    }
                    2 => (target.clone(), start.clone()),
                    3 => {
                        let (y, values) = fresh(rng);
                        let first = |i: usize| round(values[i - i % columns] + k);
                        (y.slice_axis(1, ..1).unwrap() + k, (0..len).map(first).collect())
                    }
                    _ => fresh(rng),
                }
            });
            let (on_arrays, on_numbers) = pick(rng, &CHAIN_STEPS);
            x = on_arrays(x, y, z).unwrap();
            for ((x, y), z) in expected.iter_mut().zip(ys).zip(zs) {
                *x = round(on_numbers(&round, *x, y, z));
            }
        }
        let apart = (&x * 1.0).to_vec::<f64>().unwrap();
        target.set(.., x).unwrap();
        for found in [apart, target.to_vec().unwrap()] {
            assert!(format!("{found:?}") == format!("{expected:?}"), "seed {seed}");
        }
    });
}
