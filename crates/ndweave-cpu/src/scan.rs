//! Running sums and products.
//!
//! A sum runs through each block of [`BLOCK`] items from zero, and adds the last result before the
//! block. Blocks can then be summed at once, and rounding error grows far more slowly than in one
//! long chain. A product is one chain, since a block's own product might overflow. Either way the
//! order depends on nothing but the position in the lane.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use ndweave_core::number::Complex;
use ndweave_core::{DType, Layout, Reduction};

use crate::arithmetic::Arithmetic;
use crate::memory::{Buffer, OutOfMemory};
use crate::simd::{Level, vectorize};
use crate::threads;
use crate::tile::{self, Machine, Output, Plan, TILE, Values, Walk};

const BLOCK: usize = 256;
/// The items that are scanned while in cache: a whole number of blocks.
const CHUNK: usize = 4 * TILE;
/// With fewer columns than this after the axis, lanes are gathered rather than scanned side by side.
const MIN_COLUMNS: usize = 16;
/// The time per item, in additions.
const COST: usize = 4;

/// The running [`Reduction::Sum`] or [`Reduction::Prod`] of `values` along `axis`.
///
/// They must be of that reduction's operand dtype.
pub fn scan(
    values: Values<'_>,
    reduction: Reduction,
    axis: usize,
) -> Result<(Buffer, Layout), OutOfMemory> {
    let shape = values.0.shape();
    let mut order = values.0.natural_order();
    let place = order.iter().position(|&other| other == axis).expect("an axis of the values");
    let mut columns: usize = order[place + 1..].iter().map(|&inner| shape[inner]).product();
    if columns < MIN_COLUMNS {
        order[place..].rotate_left(1);
        columns = 1;
    }
    let layout = Layout::dense(shape, order.iter().copied());
    let mut out = Buffer::new(values.dtype(), values.size())?;
    if values.size() > 0 {
        let scan = Scan {
            plan: Plan::new(values.0, &tile::walks(values.0, values.1, &order), values.size()),
            target: Walk::writing(&mut out, &layout, &order),
            size: values.size(),
            lane: shape[axis],
            columns,
            product: reduction == Reduction::Prod,
        };
        match values.dtype() {
            DType::I64 => scan.run::<i64>(),
            DType::U64 => scan.run::<u64>(),
            DType::F32 => scan.run::<f32>(),
            DType::F64 => scan.run::<f64>(),
            DType::C64 => scan.run::<Complex<f32>>(),
            DType::C128 => scan.run::<Complex<f64>>(),
            other => unreachable!("no scan is carried out in {other}"),
        }
    }
    Ok((out, layout))
}

/// A scan of elements nested as `[groups, lane, columns]`.
struct Scan<'a> {
    plan: Plan<'a>,
    target: Walk<'a>,
    size: usize,
    lane: usize,
    columns: usize,
    product: bool,
}

impl Scan<'_> {
    fn run<T: Arithmetic>(&self) {
        let work = self.plan.work().saturating_add(self.size.saturating_mul(COST));
        let few_lanes = self.size / self.lane < 4 * threads::useful(work);
        match self.columns {
            2.. => self.strips::<T>(work),
            _ if self.lane > CHUNK && few_lanes && !self.product => self.relay::<T>(work),
            _ => self.lanes::<T>(work),
        }
    }

    /// Gives each thread whole lanes.
    fn lanes<T: Arithmetic>(&self, work: usize) {
        let task = (CHUNK / self.lane).max(1) * self.lane;
        threads::share(self.size.div_ceil(task), work, &|tasks| {
            let mut worker = Worker::<T>::new(self, CHUNK.min(self.size));
            for task in tasks.map(|number| number * task..self.size.min((number + 1) * task)) {
                let mut carry = None;
                for start in task.clone().step_by(CHUNK) {
                    worker.chunk(start..task.end.min(start + CHUNK), |items| {
                        if self.lane <= BLOCK && !self.product {
                            let lanes = items.chunks_exact_mut(self.lane);
                            return lanes.for_each(|lane| chain(lane, None, T::plus));
                        }
                        for items in items.chunks_mut(self.lane) {
                            let before = carry.filter(|_| self.lane > CHUNK);
                            if self.product {
                                chain(items, before, T::times);
                            } else {
                                sum_blocks(items);
                                add_carries(items, before);
                            }
                            carry = items.last().copied();
                        }
                    });
                }
            }
        });
    }

    /// Has threads take a long lane's chunks in turn, and pass on only each chunk's last sum.
    fn relay<T: Arithmetic>(&self, work: usize) {
        const LEG: usize = 8 * CHUNK;
        let legs = self.lane.div_ceil(LEG);
        let (next, finished, baton) = (AtomicUsize::new(0), AtomicUsize::new(0), Mutex::new(None));
        threads::share(self.size / self.lane * legs, work, &|tasks| {
            let mut worker = Worker::<T>::new(self, LEG.min(self.lane));
            // Taking legs in order means that the one waited for is already being run.
            for number in tasks.map(|_| next.fetch_add(1, SeqCst)) {
                let (first, offset) = (number / legs * self.lane, number % legs * LEG);
                worker.chunk(first + offset..first + self.lane.min(offset + LEG), |items| {
                    sum_blocks(items);
                    threads::wait_until(|| finished.load(SeqCst) == number);
                    let mut baton = baton.lock().expect("no panic under it");
                    let before = baton.filter(|_| offset > 0);
                    let totals = items.chunks(BLOCK).map(|block| block[block.len() - 1]);
                    *baton = before.into_iter().chain(totals).reduce(T::plus);
                    drop(baton);
                    finished.store(number + 1, SeqCst);
                    add_carries(items, before);
                });
            }
        });
    }

    /// Scans neighbouring columns side by side, a row at a time.
    fn strips<T: Arithmetic>(&self, work: usize) {
        let Scan { lane, columns, .. } = *self;
        let groups = self.size / (lane * columns);
        let wanted = columns.div_ceil(TILE).max(threads::useful(work).div_ceil(groups));
        let width = columns.div_ceil(wanted).next_multiple_of(MIN_COLUMNS);
        let (strips, level) = (columns.div_ceil(width), Level::current());

        threads::share(groups * strips, work, &|tasks| {
            let (mut machine, mut output) =
                (Machine::new(&self.plan), Output::new(&self.target, false));
            let [mut partial, mut carry, mut spare] = [(); 3].map(|()| vec![T::default(); width]);
            for task in tasks {
                let (group, column) = (task / strips, task % strips * width);
                let len = width.min(columns - column);
                let (partial, carry) = (&mut partial[..len], &mut carry[..len]);
                for row in 0..lane {
                    let start = (group * lane + row) * columns + column;
                    let items = machine.values::<T>(start..start + len, start + columns);
                    // A product's one block never ends.
                    let (block, place) =
                        if self.product { (0, row) } else { (row / BLOCK, row % BLOCK) };
                    let write = |out: &mut [T]| {
                        vectorize!(level, {
                            match (place, block) {
                                (0, 0) => {}
                                (0, 1) => carry.copy_from_slice(partial),
                                (0, _) => update(carry, partial, T::plus),
                                _ if self.product => update(partial, items, T::times),
                                _ => update(partial, items, T::plus),
                            }
                            if place == 0 {
                                partial.copy_from_slice(items);
                            }
                            out.copy_from_slice(partial);
                            if block > 0 {
                                update(out, carry, T::plus);
                            }
                        })
                    };
                    // SAFETY: `T` is the result's type, a number, and tasks are disjoint strips.
                    unsafe { output.fill(start, &mut spare[..len], write) };
                }
            }
        });
    }
}

/// One thread's part in a scan of contiguous lanes.
struct Worker<'a, T> {
    machine: Machine<'a>,
    output: Output<'a>,
    spare: Vec<T>,
}

impl<'a, T: Arithmetic> Worker<'a, T> {
    fn new(scan: &'a Scan<'a>, longest: usize) -> Self {
        let (machine, output) = (Machine::new(&scan.plan), Output::new(&scan.target, false));
        Worker { machine, output, spare: vec![T::default(); longest] }
    }

    /// Reads the items in `range`, which no other task has, and stores what `scan` makes of them.
    fn chunk(&mut self, range: Range<usize>, scan: impl FnOnce(&mut [T])) {
        let fill = |items: &mut [T]| {
            self.machine.fill(range.start, items);
            scan(items);
        };
        // SAFETY: `T` is the result's type, a number, and both `lanes` and `relay` cut the result
        // into ranges that they hand out once.
        unsafe { self.output.fill(range.start, &mut self.spare[..range.len()], fill) };
    }
}

#[inline(always)]
fn update<T: Copy>(left: &mut [T], right: &[T], combine: impl Fn(T, T) -> T) {
    left.iter_mut().zip(right).for_each(|(left, &right)| *left = combine(*left, right));
}

/// Scans `items`, which are not empty, one after another.
#[inline]
fn chain<T: Copy>(items: &mut [T], before: Option<T>, combine: impl Fn(T, T) -> T) {
    let mut total = before.map_or(items[0], |before| combine(before, items[0]));
    items[0] = total;
    for item in &mut items[1..] {
        total = combine(total, *item);
        *item = total;
    }
}

/// Sums each block from zero, four at a time to hide the latency of an addition.
#[inline]
fn sum_blocks<T: Arithmetic>(items: &mut [T]) {
    let (fours, rest) = items.as_chunks_mut::<{ 4 * BLOCK }>();
    for four in fours {
        let mut totals: [T; 4] = std::array::from_fn(|block| four[block * BLOCK]);
        for i in 1..BLOCK {
            for (block, total) in totals.iter_mut().enumerate() {
                *total = total.plus(four[block * BLOCK + i]);
                four[block * BLOCK + i] = *total;
            }
        }
    }
    rest.chunks_mut(BLOCK).for_each(|block| chain(block, None, T::plus));
}

/// Adds to each block the last sum before it.
#[inline]
fn add_carries<T: Arithmetic>(items: &mut [T], mut carry: Option<T>) {
    if carry.is_some() || items.len() > BLOCK {
        vectorize!(
            Level::current(),
            for block in items.chunks_mut(BLOCK) {
                if let Some(carry) = carry {
                    block.iter_mut().for_each(|sum| *sum = carry.plus(*sum));
                }
                carry = block.last().copied();
            }
        );
    }
}
