//! Loops of small operations, each timed beside the plain one-thread loop that gives the same numbers.

use std::{hint::black_box, time::Instant};

use ndweave::{DType, NdArray, linalg::blas, s};

use crate::serve::Result;

/// Each side runs this many times, in turn with the other, and its best time counts.
const ROUNDS: usize = 40;

/// The seconds that a loop took, and the numbers that it ended with.
type Outcome = Result<(f64, Vec<f64>)>;

struct Loop {
    name: &'static str,
    /// How many times the body of the loop runs.
    steps: usize,
    /// The most that ndweave's time should be, as a multiple of its twin's.
    target: f64,
    /// How far apart the results may be. It is 0 unless the two sum in different orders.
    tolerance: f64,
    sides: [fn(usize) -> Outcome; 2],
}

const fn exact(
    name: &'static str,
    steps: usize,
    target: f64,
    sides: [fn(usize) -> Outcome; 2],
) -> Loop {
    Loop { name, steps, target, tolerance: 0.0, sides }
}

const LOOPS: [Loop; 9] = [
    exact("heat/1k", 2000, 3.0, [heat::<1000>, plain_heat::<1000>]),
    exact("heat/1.1k", 2000, 3.0, [heat::<1100>, plain_heat::<1100>]),
    exact("heat/5k", 600, 1.3, [heat::<5000>, plain_heat::<5000>]),
    exact("heat/20k", 300, 1.0, [heat::<20_000>, plain_heat::<20_000>]),
    exact("heat-in-place/20k", 300, 1.5, [heat_in_place::<20_000>, plain_heat::<20_000>]),
    exact("wave/100x100", 300, 1.0, [wave, plain_wave]),
    exact("elimination/300x300", ORDER * (ORDER - 1) / 2, 4.0, [elimination, plain_elimination]),
    // A dot product of 100 terms under 0.01 rounds by less than 1e-6, and a word is met few times.
    Loop { tolerance: 1e-5, ..exact("word2vec/100", 10_000, 3.0, [word2vec, plain_word2vec]) },
    exact("add/16", 50_000, 1.5, [add, ndarray_add]),
];

/// Prints the seconds of each side's step, and the target, for the loops whose names start with one of `names`, or all.
pub fn compare(names: &[&str]) -> Result<()> {
    let is_chosen =
        |name: &str| names.is_empty() || names.iter().any(|start| name.starts_with(start));
    for Loop { name, steps, target, tolerance, sides } in LOOPS.iter().filter(|l| is_chosen(l.name))
    {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..ROUNDS {
            let ((ours, got), (theirs, wanted)) = (sides[0](*steps)?, sides[1](*steps)?);
            let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= *tolerance;
            if got.len() != wanted.len() || !got.iter().zip(&wanted).all(is_near) {
                return Err(format!("{name}: the two loops give different numbers").into());
            }
            best = [best[0].min(ours), best[1].min(theirs)];
        }
        let [ours, theirs] = best.map(|seconds| seconds / *steps as f64);
        println!("{name}\t{ours:e}\t{theirs:e}\t{target}");
    }
    if is_chosen("set-up") {
        for operations in [2, 6, 20, 60] {
            let [recording, set_up] = set_up(operations)?;
            println!("set-up/{operations}\t{recording:e}\t{set_up:e}");
        }
    }
    Ok(())
}

/// The seconds that it takes to record and drop a formula, and the further seconds to run 32 elements of it,
/// which are nearly all set-up.
fn set_up(operations: usize) -> Result<[f64; 2]> {
    const FORMULAS: usize = 2000;
    // Large enough to be deferred, and small enough that a slice of a formula on it is too.
    let x = NdArray::from_slice(&noise(1025), 1025)?.cast(DType::F32).copy();
    let (mut out, mut best) = (x.slice(..32)?.copy(), [f64::INFINITY; 2]);
    let formula = || (1..operations / 2).fold(&x * RATE + &x, |sum, _| sum * RATE + &x).slice(..32);
    for _ in 0..ROUNDS {
        let recorded = time(FORMULAS, |_| Ok(formula().map(black_box).map(drop)?))?;
        let run = time(FORMULAS, |_| Ok(out.set(.., formula()?)?))?;
        best = [best[0].min(recorded), best[1].min(run)];
    }
    Ok([best[0], best[1] - best[0]].map(|seconds| seconds / FORMULAS as f64))
}

/// Times `step` for each number below `steps`.
fn time(steps: usize, step: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (0..steps).try_for_each(step)?;
    Ok(start.elapsed().as_secs_f64())
}

/// Numbers from -0.5 to 0.5 with no pattern to speak of.
fn noise(len: usize) -> Vec<f64> {
    (0..len).map(|i| scramble(i) as f64 / (1 << 24) as f64 - 0.5).collect()
}

/// A 24-bit hash.
fn scramble(number: usize) -> usize {
    let mixed = (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as usize
}

const RATE: f64 = 0.25;

fn diffused(u: &NdArray) -> Result<NdArray> {
    let middle = u.slice(s![1..-1])?;
    Ok(&middle + (u.slice(2..)? - &middle * 2.0 + u.slice(..-2)?) * RATE)
}

fn heat<const N: usize>(steps: usize) -> Outcome {
    let mut u = NdArray::from_slice(&noise(N), N)?;
    let mut w = u.copy();
    let seconds = time(steps, |_| {
        w.set(s![1..-1], diffused(&u)?)?;
        std::mem::swap(&mut u, &mut w);
        Ok(())
    })?;
    Ok((seconds, u.to_vec()?))
}

fn heat_in_place<const N: usize>(steps: usize) -> Outcome {
    let mut u = NdArray::from_slice(&noise(N), N)?;
    let seconds = time(steps, |_| Ok(u.set(s![1..-1], diffused(&u)?)?))?;
    Ok((seconds, u.to_vec()?))
}

fn plain_heat<const N: usize>(steps: usize) -> Outcome {
    let (mut u, mut w) = (black_box(noise(N)), black_box(noise(N)));
    let seconds = time(steps, |_| {
        for (new, near) in w[1..].iter_mut().zip(u.windows(3)) {
            *new = near[1] + (near[2] - near[1] * 2.0 + near[0]) * RATE;
        }
        std::mem::swap(&mut u, &mut w);
        Ok(())
    })?;
    Ok((seconds, u))
}

const SIDE: usize = 100;

fn wave(steps: usize) -> Outcome {
    let mut u = NdArray::from_slice(&noise(SIDE * SIDE), [SIDE, SIDE])?;
    let (mut old, mut new) = (u.copy(), u.copy());
    let seconds = time(steps, |_| {
        let middle = u.slice(s![1..-1, 1..-1])?;
        let around = u.slice(s![..-2, 1..-1])?
            + u.slice(s![2.., 1..-1])?
            + u.slice(s![1..-1, ..-2])?
            + u.slice(s![1..-1, 2..])?;
        let next = &middle * 2.0 - old.slice(s![1..-1, 1..-1])? + (around - &middle * 4.0) * RATE;
        new.set(s![1..-1, 1..-1], next)?;
        std::mem::swap(&mut old, &mut u);
        std::mem::swap(&mut u, &mut new);
        Ok(())
    })?;
    Ok((seconds, u.to_vec()?))
}

fn plain_wave(steps: usize) -> Outcome {
    let side = black_box(SIDE);
    let mut u = noise(side * side);
    let (mut old, mut new) = (u.clone(), u.clone());
    let seconds = time(steps, |_| {
        for row in 1..side - 1 {
            let (start, len) = (row * side + 1, side - 2);
            let [up, down, left, right, middle] =
                [start - side, start + side, start - 1, start + 1, start].map(|at| &u[at..][..len]);
            let (old, new) = (&old[start..][..len], &mut new[start..][..len]);
            for j in 0..len {
                let around = up[j] + down[j] + left[j] + right[j];
                new[j] = middle[j] * 2.0 - old[j] + (around - middle[j] * 4.0) * RATE;
            }
        }
        std::mem::swap(&mut old, &mut u);
        std::mem::swap(&mut u, &mut new);
        Ok(())
    })?;
    Ok((seconds, u))
}

const ORDER: usize = 300;

/// A matrix whose diagonal is so large that it needs no pivoting.
fn dominant() -> Vec<f64> {
    let mut a = noise(ORDER * ORDER);
    a.iter_mut().step_by(ORDER + 1).for_each(|diagonal| *diagonal += ORDER as f64);
    a
}

fn elimination(_: usize) -> Outcome {
    let mut a = NdArray::from_slice(&dominant(), [ORDER, ORDER])?;
    let seconds = time(ORDER, |k| {
        let pivot = a.row(k)?;
        let diagonal: f64 = pivot.get(k)?;
        for i in k + 1..ORDER {
            let factor = a.get::<f64>([i, k])? / diagonal;
            let mut row = a.row_mut(i)?;
            row -= &pivot * factor;
        }
        Ok(())
    })?;
    Ok((seconds, a.to_vec()?))
}

fn plain_elimination(_: usize) -> Outcome {
    let (mut a, order) = (dominant(), black_box(ORDER));
    let seconds = time(order, |k| {
        let (above, below) = a.split_at_mut((k + 1) * order);
        let pivot = &above[k * order..];
        for row in below.chunks_exact_mut(order) {
            let factor = row[k] / pivot[k];
            row.iter_mut().zip(pivot).for_each(|(x, p)| *x -= p * factor);
        }
        Ok(())
    })?;
    Ok((seconds, a))
}

const WORDS: usize = 5000;
const WIDTH: usize = 100;

fn embeddings() -> [Vec<f32>; 2] {
    let all: Vec<f32> = noise(2 * WORDS * WIDTH).iter().map(|&x| x as f32 / 5.0).collect();
    [all[..WORDS * WIDTH].to_vec(), all[WORDS * WIDTH..].to_vec()]
}

/// A word, a word near it or not, and how far to move them given their dot product.
fn example(step: usize) -> (usize, usize, impl Fn(f32) -> f32) {
    let label = (step % 2) as f32;
    let gradient = move |dot: f32| 0.025 * (label - 1.0 / (1.0 + (-dot).exp()));
    (scramble(2 * step) % WORDS, scramble(2 * step + 1) % WORDS, gradient)
}

fn word2vec(steps: usize) -> Outcome {
    let [words, contexts] = embeddings().map(|table| NdArray::from_slice(&table, [WORDS, WIDTH]));
    let (mut words, mut contexts) = (words?, contexts?);
    let seconds = time(steps, |step| {
        let (i, j, gradient) = example(step);
        let (word, context) = (words.row(i)?, contexts.row(j)?);
        let g = gradient(word.dot(&context)?.item()?);
        blas::axpy(g, &context, &mut words.row_mut(i)?)?;
        Ok(blas::axpy(g, &word, &mut contexts.row_mut(j)?)?)
    })?;
    Ok((seconds, [words.to_vec()?, contexts.to_vec()?].concat()))
}

fn plain_word2vec(steps: usize) -> Outcome {
    let ([mut words, mut contexts], width) = (embeddings(), black_box(WIDTH));
    let seconds = time(steps, |step| {
        let (i, j, gradient) = example(step);
        let (word, context) =
            (&mut words[i * width..][..width], &mut contexts[j * width..][..width]);
        let g = gradient(word.iter().zip(&*context).map(|(w, c)| w * c).sum());
        for (w, c) in word.iter_mut().zip(context) {
            (*w, *c) = (g * *c + *w, g * *w + *c);
        }
        Ok(())
    })?;
    Ok((seconds, words.into_iter().chain(contexts).map(f64::from).collect()))
}

fn addends() -> [Vec<f32>; 2] {
    [0, 16].map(|start| noise(32)[start..][..16].iter().map(|&x| x as f32).collect())
}

fn add(steps: usize) -> Outcome {
    let [a, b] = addends().map(NdArray::from);
    let seconds = time(steps, |_| Ok(black_box(&(black_box(&a) + black_box(&b))).eval()?))?;
    Ok((seconds, (a + b).to_vec()?))
}

fn ndarray_add(steps: usize) -> Outcome {
    let [a, b] = addends().map(ndarray::Array1::from);
    let seconds = time(steps, |_| {
        black_box(&(black_box(&a) + black_box(&b)));
        Ok(())
    })?;
    Ok((seconds, (a + b).into_iter().map(f64::from).collect()))
}
