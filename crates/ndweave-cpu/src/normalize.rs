//! Softmax and its kin, with every stage run on a block of lanes while that is in cache.

use ndweave_core::{DType, Layout, Native, Normalization, Number, Program};
use num_traits::Float;

use crate::kernels::Exp;
use crate::memory::{Buffer, OutOfMemory};
use crate::reduce::{Arithmetic, Greatest, Sum, fold_lane};
use crate::simd::{Level, vectorize};
use crate::threads;
use crate::tile::{self, Machine, Output, Plan, TILE, Walk};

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

trait Real: Float + Arithmetic + Exp {}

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
    const TASKS_PER_THREAD: usize = 8;

    assert_eq!(out.dtype(), T::STORED_AS);
    let order: Vec<usize> = (0..program.shape().len()).collect();
    let target = Walk::writing(out, &Layout::row_major(program.shape()), &order);
    let (size, block) = (program.size(), (TILE / lane).max(1) * lane);
    let plan = Plan::new(
        program,
        &tile::walks(program, inputs, &order),
        if block == lane { lane } else { size },
    );
    let work = plan.work().saturating_add(size.saturating_mul(STAGES_COST));
    let task = size.div_ceil(threads::useful(work) * TASKS_PER_THREAD).next_multiple_of(block);

    threads::share(size.div_ceil(task), work, &|tasks| {
        let (mut machine, mut output) = (Machine::new(&plan), Output::new(&target, false));
        let stages = Stages { level: Level::current(), lane };
        let mut memory = vec![T::zero(); 2 * block.min(size)];
        let (values, spare) = memory.split_at_mut(block.min(size));
        for start in
            tasks.flat_map(|number| (number * task..size.min((number + 1) * task)).step_by(block))
        {
            let len = block.min(size - start);
            let (values, spare) = (&mut values[..len], &mut spare[..len]);
            machine.fill(start, values);
            match kind {
                Normalization::Softmax => stages.softmax(values, spare),
                Normalization::LogSoftmax => stages.log_softmax(values, spare),
                Normalization::Standardize(eps) => {
                    stages.standardize(values, spare, T::from_number(Number::Float(eps)))
                }
            }
            // SAFETY: the dtype was checked above, and tasks are disjoint ranges of the result.
            unsafe { output.write(start..start + len, values.as_ptr().cast()) };
        }
    });
}

/// The kernels. Each rewrites `values`, which holds whole lanes, and may use `spare` as it likes.
#[derive(Clone, Copy)]
struct Stages {
    level: Level,
    lane: usize,
}

impl Stages {
    fn softmax<T: Real>(self, values: &mut [T], spare: &mut [T]) {
        self.subtract_max(values);
        T::exp_into(self.level, values, spare);
        self.each_lane(values, spare, |values, exps| {
            let scale = self.sum(exps).recip();
            self.zip(values, exps, |_, exp| exp * scale);
        });
    }

    fn log_softmax<T: Real>(self, values: &mut [T], spare: &mut [T]) {
        self.subtract_max(values);
        T::exp_into(self.level, values, spare);
        self.each_lane(values, spare, |values, exps| {
            let log_sum = self.sum(exps).ln();
            self.map(values, |x| x - log_sum);
        });
    }

    fn standardize<T: Real>(self, values: &mut [T], spare: &mut [T], eps: T) {
        self.each_lane(values, spare, |values, squares| {
            // The mean of what the first mean leaves is that mean's rounding error.
            let rough = self.sum(values).over(self.lane);
            self.map(values, |x| x - rough);
            let rest = self.sum(values).over(self.lane);
            self.zip(squares, values, |_, x| (x - rest) * (x - rest));
            let scale = (self.sum(squares).over(self.lane) + eps).sqrt().recip();
            self.map(values, |x| (x - rest) * scale);
        });
    }

    fn subtract_max<T: Real>(self, values: &mut [T]) {
        for lane in values.chunks_exact_mut(self.lane) {
            // This may pass over a NaN, which still reaches the whole lane through the sum.
            let max = fold_lane::<Greatest<T>>(self.level, lane).0;
            self.map(lane, |x| x - max);
        }
    }

    fn each_lane<T>(self, values: &mut [T], spare: &mut [T], f: impl Fn(&mut [T], &mut [T])) {
        values
            .chunks_exact_mut(self.lane)
            .zip(spare.chunks_exact_mut(self.lane))
            .for_each(|(a, b)| f(a, b));
    }

    fn sum<T: Real>(self, lane: &[T]) -> T {
        fold_lane::<Sum<T>>(self.level, lane).0
    }

    fn map<T: Native>(self, lane: &mut [T], f: impl Fn(T) -> T) {
        vectorize!(self.level, lane.iter_mut().for_each(|x| *x = f(*x)));
    }

    fn zip<T: Native>(self, lane: &mut [T], other: &[T], f: impl Fn(T, T) -> T) {
        vectorize!(self.level, lane.iter_mut().zip(other).for_each(|(x, &y)| *x = f(*x, y)));
    }
}
