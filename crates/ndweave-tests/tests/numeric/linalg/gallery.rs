//! Matrices that have tripped up factorisations.

use fastrand::Rng;
use ndweave::DType::{C64, C128, F32, F64};
use ndweave::{DType, NdArray, Result};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{C, Naive, epsilon, is_complex, tiny};

/// A matrix or a batch of them, and how to judge its factors.
pub struct Specimen {
    /// What is factorised.
    pub given: NdArray,
    /// The same over `scale`, in `C128`.
    pub a: NdArray,
    /// A power of two.
    pub scale: f64,
    pub label: String,
}

const KINDS: [&str; 19] = [
    "random",
    "zero",
    "ones",
    "identity",
    "hilbert",
    "low rank",
    "graded values",
    "clustered values",
    "repeated values",
    "graded rows",
    "graded columns",
    "jordan",
    "lower",
    "cycle",
    "rotations",
    "sparse",
    "corner",
    "wilkinson",
    "nearly equal columns",
];

fn entries(rng: &mut Rng, kind: &str, [m, n]: [usize; 2], dtype: DType) -> Result<NdArray> {
    let (eps, imaginary) = (epsilon(dtype), f64::from(is_complex(dtype)));
    let mut noise = |shape: [usize; 2]| {
        NdArray::from_fn(shape, |_| C::new(rng.f64() - 0.5, imaginary * (rng.f64() - 0.5)))
    };
    let by = |entry: &dyn Fn(usize, usize) -> f64| {
        NdArray::from_fn([m, n], |at| C::from(entry(at[0], at[1])))
    };
    let grade = |i: usize, len: usize| eps.powf(1.5 * i as f64 / len as f64);
    let diagonal = |value: &dyn Fn(usize) -> f64| by(&|i, j| if i == j { value(i) } else { 0.0 });
    let x = noise([m, n])?;
    // Reflects the rows and the columns, which keeps the singular values.
    let mut mixed = |mut a: NdArray| {
        for len in [m, n] {
            let v = noise([len, 1])?;
            a = (&a - v.matmul(v.conj().t().matmul(&a)?)? * 2 / v.abs().square().sum(..)?).t();
        }
        Ok(a)
    };
    match kind {
        "zero" => by(&|_, _| 0.0),
        "ones" => by(&|_, _| 1.0),
        "identity" => diagonal(&|_| 1.0),
        "hilbert" => by(&|i, j| 1.0 / (i + j + 1) as f64),
        "low rank" => mixed(diagonal(&|i| if i < 3 { 1.0 / (i + 1) as f64 } else { 0.0 })?),
        "graded values" => mixed(diagonal(&|i| grade(i, m.min(n)))?),
        "clustered values" => mixed(diagonal(&|_| 1.0)? + x * (4.0 * eps)),
        "repeated values" => mixed(diagonal(&|i| (i % 3) as f64)?),
        "graded rows" => Ok(x * by(&|i, _| grade(i, m))?),
        "graded columns" => Ok(x * by(&|_, j| grade(n - j, n))?),
        "jordan" => by(&|i, j| f64::from(j == i || j == i + 1)),
        "lower" => x.tril(0),
        "cycle" => by(&|i, j| f64::from((i + 1) % n == j)),
        "rotations" => by(&|i, j| if i ^ 1 == j { 1.0 - 2.0 * (i % 2) as f64 } else { 0.0 }),
        "sparse" => Ok((&x * 1.1).round()),
        "corner" => Ok(x * by(&|i, j| f64::from(3 * i > 2 * m && 2 * j > n))?),
        "wilkinson" => by(&|i, j| match i.abs_diff(j) {
            0 => i.abs_diff(n / 2) as f64 / n as f64,
            gap => f64::from(gap == 1) / n as f64,
        }),
        "nearly equal columns" => Ok(x * eps.sqrt() + 0.5),
        _ => Ok(x),
    }
}

/// Calls `check` on each kind of matrix, in many shapes, dtypes, layouts and scales.
///
/// `NDWEAVE_TEST_SEEDS` sets how many times each kind is tried.
pub fn for_each(square: bool, check: impl Fn(&Specimen) -> Result<()>) {
    let rounds = std::env::var("NDWEAVE_TEST_SEEDS").map_or(24, |count| count.parse().unwrap());
    let mut failures = Vec::new();
    for (seed, kind) in (0..).zip(KINDS.iter().cycle().take(rounds * KINDS.len())) {
        let specimen = specimen(&mut Rng::with_seed(seed), kind, square).unwrap();
        if let Err(error) = check(&specimen) {
            failures.push(format!("seed {seed}, {}: {error}", specimen.label));
        }
    }
    assert!(failures.is_empty(), "{} fail:\n{}", failures.len(), failures.join("\n"));
}

fn specimen(rng: &mut Rng, kind: &str, square: bool) -> Result<Specimen> {
    let dtype = pick(rng, &[F32, F64, C64, C128]);
    let mut length = || match rng.u8(..12) {
        0 => rng.usize(75..160),
        1..4 => rng.usize(12..75),
        _ => rng.usize(..12),
    };
    let m = length();
    let n = if square { m } else { length() };
    let batch = if m.max(n) < 12 { pick(rng, &[&[][..], &[], &[3], &[2, 1], &[0]]) } else { &[] };
    let mut matrices = ndweave::zeros([batch.iter().product(), m, n], dtype)?;
    let scale = pick(rng, &[1.0, 1.0, 1.0, tiny(dtype), 1.0 / tiny(dtype) / 1024.0]);
    for k in 0..matrices.dim(0)? {
        matrices.set([k], (entries(rng, kind, [m, n], dtype)? * scale).cast(dtype))?;
    }
    let given = random::layout(rng, &Naive::of(&matrices.reshape([batch, &[m, n]].concat())?));
    let label = format!("{kind} {dtype} {} times {scale:e}", given.shape());
    Ok(Specimen { a: given.cast(C128) * scale.recip(), given, scale, label })
}
