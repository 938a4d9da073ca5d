//! The streams against their definition, and each distribution against its law.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use ndweave::DType::{self, *};
use ndweave::random::{Choice, Rng};
use ndweave::{self as nd, Complex, NdArray, Result, array, runtime, s};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{DTYPES, Naive, Value, epsilon};
use ndweave_tests::turn::{for_each_seed, turn};

pub const SAMPLE: usize = 1 << 20;

/// Whether the `counts` could come from cells with these `chances`, by Pearson's statistic.
///
/// Cells are pooled until each expects 50, so that the statistic is χ². With `k` degrees of freedom
/// that passes `k + 2√(kx) + 2x` with a chance of at most `e⁻ˣ` (Laurent and Massart, 2000).
fn fits(counts: &[usize], chances: &[f64]) -> bool {
    assert_eq!(counts.len(), chances.len());
    let (total, mass) = (counts.iter().sum::<usize>() as f64, chances.iter().sum::<f64>());
    let mut cells = vec![[0.0, 0.0]];
    let mut left = total;
    for (&count, chance) in counts.iter().zip(chances) {
        if *chance == 0.0 && count > 0 {
            return false;
        }
        if cells[cells.len() - 1][1] >= 50.0 && left >= 50.0 {
            cells.push([0.0, 0.0]);
        }
        let ([found, expected], share) = (cells.last_mut().unwrap(), total * chance / mass);
        (*found, *expected, left) = (*found + count as f64, *expected + share, left - share);
    }
    let statistic: f64 = cells.iter().map(|[found, due]| (found - due).powi(2) / due).sum();
    let (k, x) = (cells.len() as f64 - 1.0, -f64::ln(1e-6));
    k > 0.0 && statistic <= k + 2.0 * (k * x).sqrt() + 2.0 * x
}

/// Whether the `cells`, each an index of `chances`, are as frequent as those say.
pub fn follows(cells: &NdArray, chances: &[f64]) -> bool {
    let mut counts = vec![0; chances.len()];
    cells.to_vec::<i64>().unwrap().into_iter().for_each(|cell| counts[cell as usize] += 1);
    fits(&counts, chances)
}

/// Whether `u` is uniform on [0, 1], in cells that get ever finer towards either end.
pub fn is_uniform(u: &NdArray) -> bool {
    let tail = || (7..24).map(|k| 0.5f64.powi(k));
    let middle = (1..64).map(|k| f64::from(k) / 64.0);
    let edges: Vec<f64> = tail().rev().chain(middle).chain(tail().map(|t| 1.0 - t)).collect();
    let cells = NdArray::from(edges.clone()).searchsorted(u, nd::Side::Right).unwrap();
    let ends = [&[0.0], &edges[..], &[1.0]].concat();
    follows(&cells, &ends.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>())
}

/// Whether two arrays, each uniform on [0, 1], are so together.
pub fn are_independent(u: &NdArray, v: &NdArray) -> bool {
    let [u, v] = [u, v].map(|x| (x * 16).cast(I64).minimum(15).unwrap());
    follows(&(u * 16 + v), &[1.0; 256])
}

pub fn normal_cdf(z: &NdArray) -> NdArray {
    ((z.cast(F64) / SQRT_2).erf() + 1.0) / 2.0
}

#[test]
fn the_test_of_fit_sees_small_faults() -> Result<()> {
    let _turn = turn();
    let z = Rng::new(0).normal(0, 1, SAMPLE, F64)?;
    assert!(is_uniform(&normal_cdf(&z)));
    for wrong in [&z + 0.015, &z * 1.01, z.clip(-3.5, 3.5)?] {
        assert!(!is_uniform(&normal_cdf(&wrong)));
    }
    let u = normal_cdf(&z);
    assert!(!are_independent(&u, &normal_cdf(&(z.flip(0)? + &z * 0.03))));
    Ok(())
}

#[test]
fn floats_follow_their_laws_independently() -> Result<()> {
    let _turn = turn();
    type MadeUniform = fn(&mut Rng, DType) -> Result<NdArray>;
    let draws: [MadeUniform; 3] = [
        |rng, dtype| Ok((rng.uniform(-3, 5, SAMPLE, dtype)?.cast(F64) + 3.0) / 8.0),
        |rng, dtype| Ok(normal_cdf(&((rng.normal(-3, 5, SAMPLE, dtype)? + 3.0) / 5.0))),
        |rng, dtype| Ok((rng.exponential(5, SAMPLE, dtype)?.cast(F64) / -5.0).exp()),
    ];
    for (k, draw) in draws.into_iter().enumerate() {
        for dtype in [F32, F64] {
            let mut rng = Rng::new(1);
            let u = draw(&mut rng, dtype)?.copy();
            assert!(is_uniform(&u), "{k} {dtype}");
            assert!(are_independent(&u.slice(s![..;2])?, &u.slice(s![1..;2])?), "{k} {dtype}");
            for other in [&mut rng, &mut Rng::new(2)] {
                assert!(are_independent(&u, &draw(other, dtype)?), "{k} {dtype}");
            }
        }
    }
    Ok(())
}

#[test]
fn uniform_never_gives_its_upper_bound() -> Result<()> {
    let (_turn, mut rng) = (turn(), Rng::new(2));
    for dtype in [F16, BF16, F32, F64] {
        let most = nd::full([], f64::INFINITY, dtype)?.nextafter(0)?;
        for low in [nd::full([], 1, dtype)?, nd::zeros([], dtype)?, -&most, most.nextafter(0)?] {
            let x = rng.uniform(&low, low.nextafter(f64::INFINITY)?, 1000, dtype)?;
            assert!(x.equal(&low)?.all(..)?.item::<bool>()?, "{dtype} {low}");
        }
        let x = rng.uniform(-&most, &most, SAMPLE, dtype)?;
        assert!(x.max(..)?.less(&most)?.item::<bool>()? && x.isfinite().all(..)?.item()?);
        assert!(follows(&x.less(0)?, &[1.0; 2]), "{dtype}");
    }
    // Each half float has the share of the gap above it, where the gaps change and at zero too.
    for (dtype, low, count) in [(F16, 0.99, 50), (BF16, -2.1, 50), (F16, -1e-6, 40)] {
        let step = |x: &NdArray| x.nextafter(f64::INFINITY).ok();
        let floats = std::iter::successors(nd::full([], low, dtype).ok(), step).take(count);
        let floats = nd::stack(floats, 0)?;
        let x = rng.uniform(floats.row(0)?, floats.row(-1)?, SAMPLE, dtype)?;
        let gaps = floats.cast(F64).diff(1, 0)?.to_vec()?;
        assert!(follows(&floats.searchsorted(x, nd::Side::Left)?, &gaps), "{dtype} {low}");
    }
    Ok(())
}

#[test]
fn uniform_between_equal_bounds_gives_that_bound() -> Result<()> {
    let (_turn, mut rng) = (turn(), Rng::new(2));
    for dtype in [F16, BF16, F32, F64] {
        let most = nd::full([], f64::INFINITY, dtype)?.nextafter(0)?;
        for end in [nd::full([], 0.1, dtype)?, nd::zeros([], dtype)?, -&most, most] {
            assert_eq!(rng.uniform(&end, &end, 100, dtype)?, end.broadcast_to(100)?);
        }
        let x = rng.uniform(array![3, 3], array![3, 4], [100, 2], dtype)?;
        assert_eq!(x.equal(3)?.all(0)?, array![true, false]);
    }
    assert_eq!(rng.uniform(1, 1.0001, 2, F16)?, array![1, 1]);
    Ok(())
}

#[test]
fn integers_cover_every_range_evenly() -> Result<()> {
    let (_turn, mut rng) = (turn(), Rng::new(3));
    assert!(follows(&rng.integers(0, 2, SAMPLE, Bool)?, &[1.0; 2]));
    assert!(follows(&(rng.integers(-128, 128, SAMPLE, I8)?.cast(I64) + 128), &[1.0; 256]));
    assert!(follows(&(rng.integers(-5, 995, SAMPLE, I16)? + 5), &[1.0; 1000]));
    for dtype in [I8, I16, I32, I64, U8, U16, U32, U64] {
        let [least, most] = [-1e30, 1e30].map(|x| nd::scalar(x).cast(dtype));
        let x = rng.integers_inclusive(&least, &most, SAMPLE / 8, dtype)?.cast(U64);
        for byte in [0, dtype.itemsize() - 1] {
            assert!(follows(&((&x >> (8 * byte)) & 255), &[1.0; 256]), "{dtype}");
        }
        for end in [least, most] {
            assert_eq!(rng.integers_inclusive(&end, &end, [], dtype)?, end);
        }
    }
    // Without rejection, a product would favour the multiples of 3, and a remainder the first third.
    let x = rng.integers(0, 3u64 << 62, SAMPLE, U64)?;
    assert!(follows(&(&x % 3), &[1.0; 3]) && follows(&(&x >> 62), &[1.0; 3]));
    Ok(())
}

#[test]
fn binomials_follow_their_law_by_every_method() -> Result<()> {
    let (_turn, mut rng) = (turn(), Rng::new(4));
    let small = [(1, 0.3), (1, 0.9), (2, 0.5), (19, 0.5), (20, 0.5), (21, 0.52), (50, 0.95)];
    let large = [(1000, 0.0099), (1000, 0.01), (1000, 0.7), (1 << 24, 0.3), (1 << 60, 3e-18)];
    for (n, p) in small.into_iter().chain(large).chain([(u64::MAX, 1e-17)]) {
        // Each chance follows from the last, starting 12 deviations below the mean.
        let (mean, reach) = (n as f64 * p, 12.0 * (n as f64 * p * (1.0 - p)).sqrt());
        let (first, last) = ((mean - reach) as u64, n.min((mean + reach) as u64 + 1));
        let mut chances = vec![1.0];
        for k in first..last {
            let ratio = (n - k) as f64 / (k + 1) as f64 * p / (1.0 - p);
            chances.push(chances[chances.len() - 1] * ratio);
        }
        assert!(follows(&(rng.binomial(n, p, SAMPLE, U64)? - first), &chances), "{n} {p}");
    }
    // From here on the law is normal, as far as a sample can tell, and no low bit may be lost.
    for (n, p) in [(1 << 53, 0.75), (u64::MAX, 0.5), (u64::MAX, 0.1)] {
        let (x, mean) = (rng.binomial(n, p, SAMPLE, U64)?, n as f64 * p);
        assert!(is_uniform(&normal_cdf(&((&x - mean) / (mean * (1.0 - p)).sqrt()))), "{n} {p}");
        assert!(follows(&(x % 64), &[1.0; 64]), "{n} {p}");
    }
    let certain = rng.binomial(array![[0], [1], [u64::MAX]], array![0, 1], [3, 2], U64)?;
    assert_eq!(certain, array![[0, 0], [0, 1], [0, u64::MAX]]);
    Ok(())
}

#[test]
fn orders_and_choices_have_their_chances() -> Result<()> {
    let (_turn, mut rng) = (turn(), Rng::new(5));
    let weights = [3.0, 0.0, 1.0, 0.5, 2.0, 0.0];
    assert!(follows(&rng.choice(7, SAMPLE)?, &[1.0; 7]));
    for scale in [1.0, 5e307, 1e-320] {
        let scaled = Choice::from(6).weights(NdArray::from_slice(&weights, 6)? * scale);
        assert!(follows(&rng.choice(scaled, SAMPLE)?, &weights), "{scale}");
    }

    // The first two picks without replacement.
    let mut pairs = |weights: &[f64], pick: &dyn Fn(&mut Rng) -> Result<NdArray>| {
        let (n, total) = (weights.len(), weights.iter().sum::<f64>());
        let mut counts = vec![0; n * n];
        for _ in 0..20_000 {
            let picks = pick(&mut rng).unwrap().to_vec::<usize>().unwrap();
            counts[picks[0] * n + picks[1]] += 1;
        }
        let chance = |(i, j): (usize, usize)| {
            f64::from(i != j) * weights[i] * weights[j] / (total - weights[i])
        };
        fits(&counts, &(0..n * n).map(|k| chance((k / n, k % n))).collect::<Vec<_>>())
    };
    assert!(pairs(&[1.0; 5], &|rng| rng.permutation(5)));
    assert!(pairs(&[1.0; 5], &|rng| rng.choice(Choice::from(5).replace(false), 2)));
    for scale in [1.0, 5e307] {
        let scaled = Choice::from(6).weights(NdArray::from_slice(&weights, 6)? * scale);
        assert!(pairs(&weights, &|rng| rng.choice(scaled.clone().replace(false), 2)), "{scale}");
    }

    // Few picks from many, among which repeats are dropped.
    let picks = rng.choice(Choice::from(SAMPLE).replace(false), SAMPLE / 8)? / SAMPLE;
    assert!(are_independent(&picks, &nd::linspace(0, 1, SAMPLE / 8, F64)?));

    for (n, count) in [(5000, 5000), (80_000, 10_000), (i64::MAX as usize, 100), (0, 0)] {
        let picks = rng.choice(Choice::from(n).replace(false), [count, 1])?;
        assert_eq!((picks.dtype(), picks.unique_values()?.size()), (I64, count));
    }
    assert_eq!(rng.permutation(100_000)?.sort(0)?, nd::arange(0, 100_000, 1, I64)?);
    let rows = array![[1u8, 2], [3, 4], [5, 6]];
    assert_eq!(rng.clone().choice(&rows, [4, 2])?, rows.take(rng.choice(3, [4, 2])?, 0)?);
    Ok(())
}

#[test]
fn normalising_the_weights_changes_no_pick() -> Result<()> {
    let _turn = turn();
    let picks = |weights| Rng::new(0).choice(Choice::from(10).weights(weights), 1000);
    for seed in 0..40 {
        let weights = Rng::new(seed).exponential(1, 10, F64)?;
        assert_eq!(picks(&weights / weights.sum(..)?)?, picks(weights)?, "seed {seed}");
    }
    Ok(())
}

/// A draw of every kind, whose last axis is `len`.
fn one_of_each(rng: &mut Rng, len: usize) -> Result<Vec<NdArray>> {
    let mut draws = Vec::new();
    for dtype in [F16, BF16, F32, F64] {
        draws.push(rng.uniform(-0.3, 1.7, len, dtype)?);
        draws.push(rng.normal(0.3, 1.7, len, dtype)?);
        draws.push(rng.exponential(1.7, len, dtype)?);
    }
    draws.push(rng.integers(0, 3u64 << 62, len, U64)?);
    for n in [1, 20, 1000] {
        draws.push(rng.binomial(n, 0.3, len, I32)?);
    }
    let weighted = Choice::from(100_000).weights(rng.exponential(1, 100_000, F32)?);
    draws.push(rng.choice(weighted.clone(), len)?);
    draws.push(rng.choice(weighted.replace(false), len)?);
    let mut child = rng.clone().spawn();
    for shape in [0.3, 4.5] {
        draws.push(child.gamma(shape, 2, len, F64)?);
    }
    for mean in [3, 300] {
        draws.push(child.poisson(mean, len, I64)?);
    }
    draws.push(rng.permutation(len)?);
    Ok(draws)
}

/// Fingerprints of `one_of_each`. Whatever changes one changes the results of seeded programs.
const PINNED: [u32; 23] = [
    3618462919, 3900019305, 2933250419, 2655272221, 2775631773, 2757085549, 1667403406, 4287321480,
    2407324265, 3271289655, 616125589, 1484439220, 2402398552, 1601689089, 3205793894, 3552585931,
    107676978, 2347372515, 1885345392, 1841316171, 1732488642, 3620341638, 3911390312,
];

#[test]
fn seeded_values_are_the_same_at_every_thread_count_and_level() -> Result<()> {
    let _turn = turn();
    let fingerprint = |x: &NdArray| {
        let bits = Naive::of(x).values.into_iter().map(|value| match value {
            Value::Int(x) => x as u64,
            Value::Float(z) => z.re.to_bits(),
        });
        (bits.fold(0, |hash: u64, x| (hash ^ x).wrapping_mul(0x100_0000_01b3).rotate_left(29)))
            as u32
    };
    for level in runtime::simd_levels() {
        for threads in [1, 2, 5] {
            runtime::set_simd_level(level)?;
            runtime::set_num_threads(threads)?;
            let found: Vec<_> =
                one_of_each(&mut Rng::new(2011), 40_001)?.iter().map(fingerprint).collect();
            assert_eq!(found, PINNED, "{level}, {threads} threads");
        }
    }
    Ok(())
}

#[test]
fn a_short_draw_is_the_start_of_a_long_one() -> Result<()> {
    let _turn = turn();
    let long = one_of_each(&mut Rng::new(6), 600)?;
    for len in [0, 1, 2, 3, 5, 31, 33, 255, 256, 257, 513] {
        let mut short = one_of_each(&mut Rng::new(6), len)?;
        assert_eq!(short.pop().unwrap().size(), len, "only a permutation depends on its length");
        for (short, long) in short.iter().zip(&long) {
            assert_eq!(*short, long.slice(..len)?);
        }
    }
    Ok(())
}

/// Word `i`, of so many `bits`, in stream `number` of `seed`, by the paper's own description.
fn word(seed: u64, number: u64, bits: usize, i: usize) -> u64 {
    let halves = |x: u64| [x as u32, (x >> 32) as u32];
    let ([mut a, mut b], [mut c, mut d]) = (halves((i * bits / 128) as u64), halves(number));
    let mut key = halves(seed);
    for _ in 0..10 {
        let [p, q] = [u64::from(a) * 0xD251_1F53, u64::from(c) * 0xCD9E_8D57].map(halves);
        [a, b, c, d] = [q[1] ^ b ^ key[0], q[0], p[1] ^ d ^ key[1], p[0]];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    let block = [d, c, b, a].into_iter().fold(0, |block, x| block << 32 | u128::from(x));
    ((block >> (i * bits % 128)) % (1 << bits)) as u64
}

#[test]
fn each_element_is_the_documented_function_of_its_words() {
    for_each_seed(8, |seed, rng| {
        let (dtype, bits, digits) = if seed < 4 { (F32, 32, 24) } else { (F64, 64, 53) };
        let (seed, len, spare) = (rng.u64(..), rng.usize(1000..1100), bits - digits);
        let top = |word: u64| (word >> spare) as f64 / 2f64.powi(digits as i32);
        let pair = |draw: u64, i: usize| {
            let [a, b] = [2 * i, 2 * i + 1].map(|i| word(seed, 256 * draw, bits, i));
            let rest = (a % (1 << spare)) << spare | (b % (1 << spare));
            let u = top(a) + (rest as f64 + 0.5) / 2f64.powi((bits + spare) as i32);
            (-Value::real(u).cast(dtype).complex().re.ln(), 4.0 * top(b))
        };
        let mut rng = Rng::new(seed);
        let uniform = rng.uniform(0, 1, len, dtype).unwrap().to_vec::<f64>().unwrap();
        let normal = rng.normal(0, 1, len, dtype).unwrap().to_vec::<f64>().unwrap();
        let exponential = rng.exponential(1, len, dtype).unwrap().to_vec::<f64>().unwrap();
        let span = (1u64 << 63) + 12_345;
        let integers = rng.integers(0, span, len, U64).unwrap().to_vec::<u64>().unwrap();
        // The series err by 3 and 2 epsilons, and a few roundings add to that.
        let near =
            |found: f64, wanted: f64| (found - wanted).abs() <= 6.0 * epsilon(dtype) * wanted.abs();
        for i in 0..len {
            assert_eq!(uniform[i], top(word(seed, 0, bits, i)));
            assert!(near(exponential[i], pair(2, i).0));

            let (surprise, quarters) = pair(1, i / 2);
            let angle = (quarters.fract() - 0.5 + epsilon(dtype)) * FRAC_PI_2;
            let along =
                if (quarters as usize + i).is_multiple_of(2) { angle.cos() } else { angle.sin() };
            let radius = (2.0 * surprise).sqrt() * if quarters < 2.0 { 1.0 } else { -1.0 };
            assert!(near(normal[i], radius * along), "{dtype} {i}");

            let product = |number| u128::from(word(seed, number, 64, i)) * u128::from(span);
            let fair = |product: &u128| product % (1 << 64) >= (1 << 64) % u128::from(span);
            assert_eq!(u128::from(integers[i]), (3 * 256..).map(product).find(fair).unwrap() >> 64);
        }
    });
}

type Draw = fn(&mut Rng, &NdArray, &NdArray, &[usize], DType) -> Result<NdArray>;

const DRAWS: [(&str, Draw); 8] = [
    ("uniform", |rng, a, b, shape, dtype| rng.uniform(a, b, shape, dtype)),
    ("normal", |rng, a, b, shape, dtype| rng.normal(a, b, shape, dtype)),
    ("exponential", |rng, _, b, shape, dtype| rng.exponential(b, shape, dtype)),
    ("integers", |rng, a, b, shape, dtype| rng.integers(a, b, shape, dtype)),
    ("integers_inclusive", |rng, a, b, shape, dtype| rng.integers_inclusive(a, b, shape, dtype)),
    ("binomial", |rng, n, p, shape, dtype| rng.binomial(n, p, shape, dtype)),
    ("gamma", |rng, a, b, shape, dtype| rng.gamma(a, b, shape, dtype)),
    ("poisson", |rng, a, _, shape, dtype| rng.poisson(a, shape, dtype)),
];

#[test]
fn an_array_of_parameters_gives_each_element_what_its_own_numbers_would() {
    for_each_seed(120, |seed, rng| {
        runtime::set_num_threads(rng.usize(1..4)).unwrap();
        let (shape, (name, draw)) = (random::shape(rng, 20_000), DRAWS[seed as usize / 2 % 6]);
        let (options, dtype) = match name {
            "binomial" => ([array![5u8, 200], array![0.25f32, 0.9]], pick(rng, &[U8, I64, F32])),
            "integers" | "integers_inclusive" => {
                ([array![-9i8, 2], array![3u64, 99]], pick(rng, &[I8, I64]))
            }
            _ => ([array![-9i8, 2], array![3.3, 99.9]], pick(rng, &[F16, BF16, F32, F64])),
        };
        let which = [(); 2].map(|()| {
            let shape = random::narrower(rng, &shape);
            let flags = random::values(rng, &shape, Bool, 1);
            random::layout(rng, &flags)
        });
        let option = |k: usize, flag: bool| options[k].row(usize::from(flag)).unwrap();
        let [a, b] =
            [0, 1].map(|k| nd::select(&which[k], option(k, true), option(k, false)).unwrap());
        let found = draw(&mut Rng::new(seed), &a, &b, &shape, dtype).unwrap();
        assert_eq!((&found.shape()[..], found.dtype()), (&shape[..], dtype));

        for (i, j) in [(false, false), (false, true), (true, false), (true, true)] {
            let [a, b] = [option(0, i), option(1, j)].map(|x| x.item::<f64>().unwrap());
            let mut rng = Rng::new(seed);
            let wanted = match name {
                "uniform" => rng.uniform(a, b, &shape, dtype),
                "normal" => rng.normal(a, b, &shape, dtype),
                "exponential" => rng.exponential(b, &shape, dtype),
                "integers" => rng.integers(a as i32, b as i32, &shape, dtype),
                "integers_inclusive" => rng.integers_inclusive(a as i32, b as i32, &shape, dtype),
                _ => rng.binomial(a as i32, b, &shape, dtype),
            };
            let elsewhere = which[0].not_equal(i).unwrap() | which[1].not_equal(j).unwrap();
            let agree = found.equal(wanted.unwrap()).unwrap() | elsewhere;
            assert!(agree.all(..).unwrap().item::<bool>().unwrap(), "{name}, seed {seed}");
        }
    });
}

#[test]
fn a_draw_is_one_kernel_that_allocates_only_its_result() -> Result<()> {
    let _turn = turn();
    for dtype in [F16, F32] {
        let (x, profile) = runtime::profile(|| Rng::new(0).normal(1.0, 2.0, 100_000, dtype));
        assert_eq!(
            (profile.kernels(), profile.bytes_allocated()),
            (1, x?.size() * dtype.itemsize())
        );
    }
    Ok(())
}

#[test]
fn an_error_says_which_value_and_leaves_the_generator_alone() -> Result<()> {
    let (_turn, mut rng) = (turn(), Rng::new(7));
    let of = |weights: NdArray| Choice::from(2).weights(weights);
    let enormous = nd::scalar(1.0).broadcast_to([2, 1 << 50])?;
    let cases = [
        (rng.normal(f64::NAN, 1, 2, F32), "normal: mean must be finite in F32, not NaN"),
        (rng.normal(1e39, 1, 2, F32), "normal: mean must be finite in F32, not 1e39"),
        (
            rng.normal(0, array![1, -2], 2, F64),
            "normal: std must be at least 0 and finite in F64, not -2",
        ),
        (rng.normal(0, -1, 0, F64), "normal: std must be at least 0"),
        (rng.normal(array![1, 2, 3], 1, 2, F32), "normal: cannot broadcast (3) to (2)"),
        (rng.normal(Complex::new(0.0, 1.0), 1, 2, F32), "normal: mean cannot be complex"),
        (rng.normal(0, 1, 2, I32), "normal: not defined for I32"),
        (rng.normal(&enormous, 1, enormous.shape(), F32), "normal: out of memory"),
        (
            rng.exponential(array![1.0, f64::NAN], 2, F32),
            "exponential: scale must be at least 0 and finite in F32, not NaN",
        ),
        (rng.uniform(0, f64::INFINITY, 2, F64), "uniform: high must be finite in F64, not inf"),
        (rng.uniform(2, 1, 2, F16), "uniform: there is no F16 from low 2.0 up to high 1.0"),
        (
            rng.uniform(array![[0], [5]], array![9, 4], [2, 2], F32),
            "uniform: there is no F32 from low 5.0 up to high 4.0",
        ),
        (rng.integers(3, 3, 2, I8), "integers: there is no I8 from low 3 up to high 3"),
        (
            rng.integers(array![0, 1u64 << 62], -1, 2, I64),
            "integers: there is no I64 from low 0 up to high -1",
        ),
        (rng.integers(-1, 3, 2, U8), "integers: low must be from 0 to 255 for U8, not -1"),
        (rng.integers(0, 257, 2, U8), "integers: high must be from 0 to 256 for U8, not 257"),
        (rng.integers(0, 2.0, 2, U8), "integers: high must be an integer, not F64"),
        (rng.integers_inclusive(0, 256, 2, U8), "integers_inclusive: high must be from 0 to 255"),
        (rng.binomial(-1, 0.5, 2, I8), "binomial: n must be from 0 to 127 for I8, not -1"),
        (rng.binomial(2, 0.5, 2, Bool), "binomial: n must be from 0 to 1 for Bool, not 2"),
        (rng.binomial(2, array![0.5, 1.5], 2, I8), "binomial: p must be from 0 to 1, not 1.5"),
        (rng.permutation(usize::MAX), "permutation: shape (18446744073709551615) is too large"),
        (rng.choice(0, 1), "choice: cannot pick 1 from 0 items"),
        (rng.choice(usize::MAX, 1), "choice: 18446744073709551615 positions are too many"),
        (rng.choice(nd::scalar(1), 1), "choice: an array of rank 0 has no rows"),
        (
            rng.choice(of(array![0, 1]).replace(false), 2),
            "choice: cannot pick 2 from 1 items of positive weight without",
        ),
        (
            rng.choice(of(array![1, -1]), 1),
            "choice: a weight must be at least 0 and finite, not -1.0",
        ),
        (rng.choice(of(array![1]), 1), "choice: 2 items need a vector of as many weights"),
        // This one has drawn its positions when it fails.
        (rng.choice(&enormous, 2), "choice: out of memory"),
    ];
    for (result, start) in cases {
        let message = result.expect_err(start).to_string();
        assert!(message.starts_with(&format!("Rng::{start}")), "{message}");
    }
    assert_eq!(rng, Rng::new(7));
    Ok(())
}

#[test]
fn no_arguments_panic_or_hang() {
    let successes = std::cell::RefCell::new([0; 7]);
    for_each_seed(7000, |seed, rng| {
        let lengths = [0, 1, 1, 2, 2, 3, 300, 1 << 50, usize::MAX];
        let mut shape: Vec<usize> = (0..rng.u8(..3)).map(|_| pick(rng, &lengths)).collect();
        shape.retain(|&len| len != usize::MAX || rng.bool());
        let [a, b] = [(); 2].map(|()| {
            let (own, dtype) = (random::narrower(rng, &shape), pick(rng, &DTYPES));
            let held: Vec<_> = own.iter().map(|&len| if len > 3 { 1 } else { len }).collect();
            let array = random::values(rng, &held, dtype, 3).array();
            array.broadcast_to(own).unwrap_or(array)
        });
        let (mut generator, which) = (Rng::new(seed), seed as usize % 7);
        let (name, result) = match DRAWS.get(which) {
            Some((name, draw)) => (*name, draw(&mut generator, &a, &b, &shape, pick(rng, &DTYPES))),
            None => {
                let from = if rng.bool() { Choice::from(&a) } else { pick(rng, &lengths).into() };
                let from = if rng.bool() { from.weights(&b) } else { from };
                ("choice", generator.choice(from.replace(rng.bool()), &shape))
            }
        };
        match result {
            Ok(x) => successes.borrow_mut()[which] += usize::from(x.size() > 0),
            Err(error) => {
                assert!(error.to_string().starts_with(&format!("Rng::{name}: ")), "{error}");
                assert_eq!(generator, Rng::new(seed));
            }
        }
    });
    assert!(!successes.borrow().contains(&0), "some call never got past its checks");
}
