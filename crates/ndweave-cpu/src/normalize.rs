//! Softmax and its kin, with every stage run on a block of lanes while that is in cache.

use fearless_simd::{Fallback, Simd};
use ndweave_core::{DType, Layout, Native, Normalization, Number, Program};

use crate::kernels::Exp;
use crate::memory::{Buffer, OutOfMemory};
use crate::reduce::{self, Greatest, Sum, deviations, fold_with};
use crate::scaled::Binary;
use crate::simd::{Level, vectorize};
use crate::threads;
use crate::tile::{Machine, Output, Plan, TILE, Walk, Walks};

/// The longest lane that [`normalize`] takes. A longer one would not stay in the L2 cache.
pub const MAX_NORMALIZED_LANE: usize = 1 << 15;

/// Rescales each `lane` consecutive values of `program`, which gives `F32` or `F64`.
///
/// The result is row-major.
pub fn normalize(
    program: &Program,
    inputs: &[&Buffer],
    kind: Normalization,
    lane: usize,
) -> Result<Buffer, OutOfMemory> {
    assert!((1..=MAX_NORMALIZED_LANE).contains(&lane) && program.size().is_multiple_of(lane));
    let mut out = Buffer::new(program.dtype(), program.size())?;
    match program.dtype() {
        _ if out.size() == 0 => {}
        DType::F32 => run::<f32>(program, inputs, kind, lane, &mut out),
        _ => run::<f64>(program, inputs, kind, lane, &mut out),
    }
    Ok(out)
}

trait Real: reduce::Real + Binary + Exp {}

impl Real for f32 {}
impl Real for f64 {}

fn run<T: Real>(
    program: &Program,
    inputs: &[&Buffer],
    kind: Normalization,
    lane: usize,
    out: &mut Buffer,
) {
    const STAGES_COST: usize = 16;

    assert_eq!(out.dtype(), T::STORED_AS);
    let order: Vec<usize> = (0..program.shape().len()).collect();
    let target = Walk::writing(out, &Layout::row_major(program.shape()), &order);
    let (size, block) = (program.size(), (TILE / lane).max(1) * lane);
    let period = if block == lane { lane } else { size };
    let plan = Plan::new(program, Walks::new(program, inputs, &order), period);
    let work = plan.work().saturating_add(size.saturating_mul(STAGES_COST));
    let task = threads::task_size(size, work, block);

    threads::share(size.div_ceil(task), work, &|tasks| {
        let (mut machine, mut output) = (Machine::new(&plan), Output::new(&target, false));
        let stages = Stages { level: Level::current(), lane };
        let mut memory = vec![T::zero(); 3 * block.min(size)];
        let (long, memory) = memory.split_at_mut(block.min(size));
        let (spare, result) = memory.split_at_mut(block.min(size));
        let blocks = |number: usize| (number * task..size.min((number + 1) * task)).step_by(block);
        for start in tasks.flat_map(blocks) {
            let len = block.min(size - start);
            let values = if len <= TILE {
                machine.values(start..start + len, start + len)
            } else {
                machine.fill(start, long);
                &*long
            };
            let spare = &mut spare[..len];
            let rescale = |out: &mut [T]| match kind {
                Normalization::Softmax => stages.softmax(values, spare, out),
                Normalization::LogSoftmax => stages.log_softmax(values, spare, out),
                Normalization::Standardize(eps) => stages.standardize(values, eps, out),
            };
            // SAFETY: the dtype was checked above, and tasks are disjoint ranges of the result.
            unsafe { output.fill(start, &mut result[..len], rescale) };
        }
    });
}

/// The kernels. Each reads whole lanes from `x`, writes them to `out`, and may use `spare`.
#[derive(Clone, Copy)]
struct Stages {
    level: Level,
    lane: usize,
}

/// Runs `$body`, vectorised, on each lane of two slices.
macro_rules! each_lane {
    ($stages:expr, $simd:ident, $from:ident, $to:ident, $body:expr) => {
        vectorize!($stages.level, $simd => {
            let (from, to) = ($from.chunks_exact($stages.lane), $to.chunks_exact_mut($stages.lane));
            for ($from, $to) in from.zip(to) {
                $body
            }
        })
    };
}

impl Stages {
    fn softmax<T: Real>(self, x: &[T], spare: &mut [T], out: &mut [T]) {
        self.exponentiate(x, spare, out);
        vectorize!(self.level, simd => for out in out.chunks_exact_mut(self.lane) {
            let scale = sum(simd, out).recip();
            out.iter_mut().for_each(|exp| *exp *= scale);
        });
    }

    fn log_softmax<T: Real>(self, x: &[T], spare: &mut [T], out: &mut [T]) {
        self.exponentiate(x, spare, out);
        each_lane!(self, simd, spare, out, {
            let log_sum = sum(simd, out).ln();
            map(spare, out, |shifted| shifted - log_sum);
        });
    }

    fn standardize<T: Real>(self, x: &[T], eps: f64, out: &mut [T]) {
        let rounded = T::from_number(Number::Float(eps));
        each_lane!(self, simd, x, out, {
            let lane = Standard::of(simd, x, rounded, [out.as_ptr(), x.as_ptr_range().end]);
            if lane.var.is_normal() {
                let scale = lane.var.sqrt().recip();
                map(x, out, |x| lane.centred(x) * scale);
            } else {
                standardize_rescaled(x, eps, out);
            }
        });
    }

    /// Writes `x` less each lane's maximum to `shifted`, and the exponentials of that to `exps`.
    fn exponentiate<T: Real>(self, x: &[T], shifted: &mut [T], exps: &mut [T]) {
        each_lane!(self, simd, x, shifted, {
            // This may pass over a NaN, which still reaches the whole lane through the sum.
            let max = fold_with::<_, Greatest<T>>(simd, x).0;
            map(x, shifted, |x| x - max);
        });
        // The next block usually follows this one, and arrives during the longest stage.
        T::exp_into(self.level, shifted, exps, [x.as_ptr_range().end.cast(); 2]);
    }
}

/// What a lane is standardized by.
struct Standard<T> {
    /// The mean, as a first attempt and that attempt's rounding error.
    mean: [T; 2],
    /// The variance, plus `eps`.
    var: T,
}

impl<T: Real> Standard<T> {
    /// Meanwhile it prefetches from `ahead`.
    #[inline(always)]
    fn of(simd: impl Simd, lane: &[T], eps: T, ahead: [*const T; 2]) -> Self {
        let rough = sum(simd, lane).over(lane.len());
        let (rest, squares) = deviations(simd, lane, rough, ahead);
        let rest = rest.over(lane.len());
        let var = squares.over(lane.len()) - rest * rest;
        Standard { mean: [rough, rest], var: if var < T::zero() { eps } else { var + eps } }
    }

    #[inline(always)]
    fn centred(&self, x: T) -> T {
        x - self.mean[0] - self.mean[1]
    }
}

/// Standardizes a lane whose variance is out of range, after scaling it to magnitudes near 1.
#[cold]
#[inline(never)]
fn standardize_rescaled<T: Real>(x: &[T], eps: f64, out: &mut [T]) {
    let real = |x: f64| T::from_number(Number::Float(x));
    let greatest =
        x.iter().fold(real(eps.sqrt()), |most, x| num_traits::Float::max(most, x.size()));
    let unit = T::power_of_two(-greatest.exponent());
    map(x, out, |x| x * unit);
    // An `eps` must not vanish, since it is what makes a constant lane 0.
    let factor = f64::from_number(unit.to_number());
    let least = if eps > 0.0 { T::min_positive_value() } else { T::zero() };
    let eps = num_traits::Float::max(real(eps * factor * factor), least);
    let lane = Standard::of(Fallback::new(), out, eps, [out.as_ptr(); 2]);
    let scale = lane.var.sqrt().recip();
    out.iter_mut().for_each(|x| *x = lane.centred(*x) * scale);
}

#[inline(always)]
fn sum<T: Real>(simd: impl Simd, lane: &[T]) -> T {
    fold_with::<_, Sum<T>>(simd, lane).0
}

#[inline(always)]
fn map<T: Real>(x: &[T], out: &mut [T], f: impl Fn(T) -> T) {
    for (out, &x) in out.iter_mut().zip(x) {
        *out = f(x);
    }
}
