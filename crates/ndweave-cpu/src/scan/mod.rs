//! Running sums, products and extremes.
//!
//! A sum runs through each block of [`BLOCK`] items from zero, and adds the last result before the
//! block. Blocks can then be summed at once, and rounding error grows far more slowly than in one
//! long chain. A product is one chain, which for floats carries an exponent of its own. Either way
//! the order depends on nothing but the position in the lane.

mod loops;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use ndweave_core::Reduction::{Max, Prod, Sum};
use ndweave_core::number::Complex;
use ndweave_core::{DType, Layout, Reduction};

use self::loops::{
    BLOCK, Factor, add_carries, chain_each, extreme, extreme_row, multiply, multiply_row,
    sum_blocks, sum_row,
};
use crate::arithmetic::Arithmetic;
use crate::kernels::{self, Kernel};
use crate::memory::{Buffer, OutOfMemory};
use crate::simd::{Level, vectorize};
use crate::threads;
use crate::tile::{Machine, Output, Plan, TILE, Values, Walk, Walks};

/// The items that are scanned while in cache: a whole number of blocks.
const CHUNK: usize = 4 * TILE;
/// With fewer columns than this after the axis, lanes are gathered rather than scanned side by side.
const MIN_COLUMNS: usize = 16;
/// The time per item, in additions.
const COST: usize = 4;

/// The running sum, product, maximum or minimum of `values` along `axis`.
///
/// They must be of a sum's operand dtype. The results are cast to `dtype`, which is no wider.
pub fn scan(
    values: Values<'_>,
    reduction: Reduction,
    axis: usize,
    dtype: DType,
) -> Result<(Buffer, Layout), OutOfMemory> {
    assert!(dtype.itemsize() <= values.dtype().itemsize());
    let shape = values.0.shape();
    let mut order = values.0.natural_order();
    let place = order.iter().position(|&other| other == axis).expect("an axis of the values");
    let mut columns: usize = order[place + 1..].iter().map(|&inner| shape[inner]).product();
    if columns < MIN_COLUMNS {
        order[place..].rotate_left(1);
        columns = 1;
    }
    let layout = Layout::dense(shape, order.iter().copied());
    let mut out = Buffer::new(dtype, values.size())?;
    if values.size() > 0 {
        let scan = Scan {
            plan: Plan::new(values.0, Walks::new(values.0, values.1, &order), values.size()),
            target: Walk::writing(&mut out, &layout, &order),
            size: values.size(),
            lane: shape[axis],
            columns,
            reduction,
            narrow: (dtype != values.dtype())
                .then(|| kernels::cast(Level::current(), values.dtype(), dtype)),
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
    reduction: Reduction,
    /// The cast to the result's dtype, if that is not the items'.
    narrow: Option<Kernel>,
}

impl Scan<'_> {
    fn run<T: Factor>(&self) {
        let work = self.plan.work().saturating_add(self.size.saturating_mul(COST));
        let few_lanes = self.size / self.lane < 4 * threads::useful(work);
        match self.columns {
            2.. => self.strips::<T>(work),
            _ if self.lane > CHUNK && few_lanes && self.reduction == Sum => self.relay::<T>(work),
            _ => self.lanes::<T>(work),
        }
    }

    /// Gives each thread whole lanes.
    fn lanes<T: Factor>(&self, work: usize) {
        let task = (CHUNK / self.lane).max(1) * self.lane;
        threads::share(self.size.div_ceil(task), work, &|tasks| {
            let mut worker = Worker::<T>::new(self, CHUNK.min(self.size));
            for task in tasks.map(|number| number * task..self.size.min((number + 1) * task)) {
                let (mut carry, mut product) = (None, None);
                for start in task.clone().step_by(CHUNK) {
                    worker.chunk(start..task.end.min(start + CHUNK), |items| {
                        if self.lane <= BLOCK && self.reduction == Sum {
                            return chain_each(items, self.lane);
                        }
                        for items in items.chunks_mut(self.lane) {
                            let goes_on = self.lane > CHUNK;
                            match self.reduction {
                                Prod => {
                                    product = Some(multiply(items, product.filter(|_| goes_on)))
                                }
                                Sum => {
                                    sum_blocks(items);
                                    add_carries(items, carry.filter(|_| goes_on));
                                }
                                other => extreme(other == Max, items, carry.filter(|_| goes_on)),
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
    fn strips<T: Factor>(&self, work: usize) {
        let Scan { lane, columns, .. } = *self;
        let groups = self.size / (lane * columns);
        let wanted = columns.div_ceil(TILE).max(threads::useful(work).div_ceil(groups));
        let width = columns.div_ceil(wanted).next_multiple_of(MIN_COLUMNS);
        let (strips, level) = (columns.div_ceil(width), Level::current());

        threads::share(groups * strips, work, &|tasks| {
            let (mut machine, mut writer) = (Machine::new(&self.plan), Writer::new(self, width));
            let [mut partial, mut carry] = [(); 2].map(|()| vec![T::default(); width]);
            let mut products =
                vec![T::Product::default(); if self.reduction == Prod { width } else { 0 }];
            for task in tasks {
                let (group, column) = (task / strips, task % strips * width);
                let len = width.min(columns - column);
                let (partial, carry) = (&mut partial[..len], &mut carry[..len]);
                for row in 0..lane {
                    let start = (group * lane + row) * columns + column;
                    let items = machine.values::<T>(start..start + len, start + columns);
                    let write = |out: &mut [T]| {
                        vectorize!(
                            level,
                            match self.reduction {
                                Prod => multiply_row(row, items, &mut products, out),
                                Sum => sum_row(row, items, [&mut *partial, &mut *carry], out),
                                other =>
                                    extreme_row(other == Max, row, items, [&mut *partial, out]),
                            }
                        )
                    };
                    // SAFETY: tasks are disjoint strips of the result.
                    unsafe { writer.fill(start..start + len, write) };
                }
            }
        });
    }
}

/// One thread's way to write the results, which it works out as `T`s.
struct Writer<'a, T> {
    output: Output<'a>,
    narrow: Option<Kernel>,
    spare: Vec<T>,
    /// Room for what `narrow` makes of `spare`.
    narrowed: Vec<T>,
}

impl<'a, T: Arithmetic> Writer<'a, T> {
    fn new(scan: &'a Scan<'a>, longest: usize) -> Self {
        Writer {
            output: Output::new(&scan.target, false),
            narrow: scan.narrow,
            spare: vec![T::default(); longest],
            narrowed: vec![T::default(); if scan.narrow.is_some() { longest } else { 0 }],
        }
    }

    /// Stores what `fill` writes as the results in `range`.
    ///
    /// # Safety
    ///
    /// `range` is within the result, and nothing else touches it.
    unsafe fn fill(&mut self, range: Range<usize>, fill: impl FnOnce(&mut [T])) {
        let spare = &mut self.spare[..range.len()];
        let Some(narrow) = self.narrow else {
            // SAFETY: with no cast, `T` is the result's type. It is a number.
            return unsafe { self.output.fill(range.start, spare, fill) };
        };
        fill(spare);
        let (wide, narrowed) = (spare.as_ptr().cast(), self.narrowed.as_mut_ptr().cast());
        // SAFETY: `narrow` reads `T`s, and `scan` checked that its results take no more room.
        unsafe {
            narrow(range.len(), narrowed, wide, wide, wide);
            self.output.write(range, narrowed);
        }
    }
}

/// One thread's part in a scan of contiguous lanes.
struct Worker<'a, T> {
    machine: Machine<'a>,
    writer: Writer<'a, T>,
}

impl<'a, T: Arithmetic> Worker<'a, T> {
    fn new(scan: &'a Scan<'a>, longest: usize) -> Self {
        Worker { machine: Machine::new(&scan.plan), writer: Writer::new(scan, longest) }
    }

    /// Reads the items in `range`, which no other task has, and stores what `scan` makes of them.
    fn chunk(&mut self, range: Range<usize>, scan: impl FnOnce(&mut [T])) {
        let fill = |items: &mut [T]| {
            self.machine.fill(range.start, items);
            scan(items);
        };
        // SAFETY: both `lanes` and `relay` cut the result into ranges that they hand out once.
        unsafe { self.writer.fill(range.clone(), fill) };
    }
}
