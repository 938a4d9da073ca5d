//! Visiting a reduction's lanes in an order that suits memory, on many threads.
//!
//! The axes are nested as `[groups, lane, columns]`: the reduced axes in the middle, in their own
//! order, between the kept axes that are outside and inside them in memory.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ndweave_core::{AxisSet, Dims, Instr, Layout, Native, Program, Reduction};

use super::folds::{Acc, Fold};
use super::loops::{self, Loops};
use super::planes::{Partial, Planes, Row};
use super::tree::{self, RUN};
use super::ways::WAYS;
use super::worker::Worker;
use crate::memory::{Buffer, SharedPtr};
use crate::simd::Level;
use crate::threads;
use crate::tile::{Walks, Plan, TILE};

const _: () = assert!(TILE == 2 * RUN);

/// Enough tasks to even out the threads' speeds.
const TASKS_PER_THREAD: usize = 4;

/// The most columns folded together. Narrower strips read too little of each row at a time for the
/// CPU to prefetch it: at 1,024, summing the columns of a matrix takes 1.8 times as long.
const STRIP: usize = 4096;

/// Enough tiles of short lanes to spread the cost of a unit.
const TILES_PER_UNIT: usize = 8;

/// Where no more of a lane's items than this lie side by side, vectors are better filled across lanes.
fn narrow(reduction: Reduction) -> usize {
    match reduction {
        // One at a time, these items cost less to fold than to gather, unless they are close enough
        // to be shuffled.
        Reduction::Sum | Reduction::Prod | Reduction::Mean | Reduction::Max | Reduction::Min => 4,
        _ => WAYS - 1,
    }
}

/// What one unit of work folds.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    /// This many short lanes, several to a tile.
    Lanes(usize),
    /// One long lane.
    Lane,
    /// This many neighbouring columns of one group.
    Strip(usize),
}

pub(super) struct Sweep<'a> {
    program: &'a Program,
    inputs: &'a [&'a Buffer],
    pub walks: Walks<'a>,
    groups: usize,
    pub lane: usize,
    pub columns: usize,
    pub level: Level,
}

impl<'a> Sweep<'a> {
    /// Plans the sweep, and says how its results will be laid out.
    pub fn new(
        program: &'a Program,
        inputs: &'a [&'a Buffer],
        reduction: Reduction,
        axes: AxisSet,
    ) -> (Sweep<'a>, Layout) {
        let shape = program.shape();
        let lane = axes.volume(shape);
        let in_memory = program.natural_order();
        let kept: Dims = in_memory.iter().copied().filter(|&axis| !axes.contains(axis)).collect();
        let volume = |axes: &[usize]| axes.iter().map(|&axis| shape[axis]).product::<usize>();

        let inside =
            in_memory.iter().rev().take_while(|&&axis| !axes.contains(axis) || shape[axis] == 1);
        let mut outside = kept.len() - inside.filter(|&&axis| !axes.contains(axis)).count();
        // Tiny groups would each cost more than their arithmetic: gather across them instead.
        let columns = volume(&kept[outside..]);
        let is_tiny = lane * columns < TILE / 4;
        let innermost =
            in_memory.iter().rev().take_while(|&&axis| axes.contains(axis) || shape[axis] == 1);
        let side_by_side: usize = innermost.map(|&axis| shape[axis]).product();
        let is_awkward = side_by_side <= narrow(reduction) && lane > 1 && volume(&kept) >= TILE;
        if is_tiny && (columns > 1 || is_awkward) {
            outside = 0;
        }
        let reduced = (0..shape.len()).filter(|&axis| axes.contains(axis));
        let (outer, inner) = kept.split_at(outside);
        let order: Dims =
            outer.iter().copied().chain(reduced).chain(inner.iter().copied()).collect();

        let result: Dims = (0..shape.len())
            .map(|axis| if axes.contains(axis) { 1 } else { shape[axis] })
            .collect();
        let (walks, level) = (Walks::new(program, inputs, &order), Level::current());
        let sweep = Sweep {
            program,
            inputs,
            walks,
            groups: volume(outer),
            lane,
            columns: volume(inner),
            level,
        };
        (sweep, Layout::dense(&result, order.into_iter()))
    }

    /// Folds every lane with `F`, and stores what `finish` makes of each.
    pub fn run<F: Fold, O: Native>(&self, out: &mut Buffer, finish: impl Fn(Acc<F>) -> O + Sync) {
        self.run_checked::<F, O>(out, finish, |_| true);
    }

    /// As [`run`](Sweep::run), and says whether every lane's fold `is_sound`.
    pub fn run_checked<F: Fold, O: Native>(
        &self,
        out: &mut Buffer,
        finish: impl Fn(Acc<F>) -> O + Sync,
        is_sound: impl Fn(Acc<F>) -> bool + Sync,
    ) -> bool {
        self.visit::<F, O>(out, |result, acc| {
            // SAFETY: `visit` gives a place in `out` that nothing else touches.
            unsafe { result.write(finish(acc)) };
            is_sound(acc)
        })
    }

    /// Folds every lane again, and replaces its result by what `revise` makes of the two.
    pub fn revise<F: Fold, O: Native>(
        &self,
        out: &mut Buffer,
        revise: impl Fn(O, Acc<F>) -> O + Sync,
    ) {
        self.visit::<F, O>(out, |result, acc| {
            // SAFETY: as above, and a buffer's elements are always valid.
            unsafe { result.write(revise(result.read(), acc)) };
            true
        });
    }

    /// Calls `visit` once for each lane, with its place in `out` and its fold. Says whether every
    /// call gave true.
    fn visit<F: Fold, O: Native>(
        &self,
        out: &mut Buffer,
        visit: impl Fn(*mut O, Acc<F>) -> bool + Sync,
    ) -> bool {
        let len = self.groups * self.columns;
        assert!(out.dtype() == O::STORED_AS && out.size() == len);
        let (out, all) = (SharedPtr::new(out.as_mut_ptr()), AtomicBool::new(true));
        self.fold(&const { loops::of::<F>() }, &|first, results| {
            assert!(first + results.0.len() <= len);
            let (out, mut these) = (out.get::<O>().wrapping_add(first), true);
            for (i, acc) in results.iter().enumerate() {
                these &= visit(out.wrapping_add(i), acc);
            }
            if !these {
                all.store(false, Relaxed);
            }
        });
        all.into_inner()
    }

    /// The kind of unit, how many there are, and the period that their tiles keep within.
    fn units(&self) -> (Unit, usize, usize) {
        let Sweep { groups, lane, columns, .. } = *self;
        let size = self.program.size();
        match columns {
            1 if lane <= RUN => {
                let count = TILE / lane * TILES_PER_UNIT;
                (Unit::Lanes(count), groups.div_ceil(count), size)
            }
            1 => (Unit::Lane, groups, lane),
            ..=RUN => (Unit::Strip(columns), groups, size),
            _ => {
                let width = columns.div_ceil(columns.div_ceil(STRIP)).next_multiple_of(WAYS);
                (Unit::Strip(width), groups * columns.div_ceil(width), columns)
            }
        }
    }

    /// The positions in the result of the lanes of unit `number`.
    fn outputs(&self, unit: Unit, number: usize) -> Range<usize> {
        match unit {
            Unit::Lanes(count) => number * count..self.groups.min((number + 1) * count),
            Unit::Lane => number..number + 1,
            Unit::Strip(width) => {
                let strips = self.columns.div_ceil(width);
                let (group, column) = (number / strips * self.columns, number % strips * width);
                group + column..group + self.columns.min(column + width)
            }
        }
    }

    /// The items in `range`, if the program only reads them, and they lie side by side.
    fn stored<T: Native>(&self, range: Range<usize>) -> Option<&'a [T]> {
        let [(Instr::Load(0), _)] = self.program.instrs() else { return None };
        let (items, start) = (self.inputs[0].as_slice::<T>(), self.walks[0].dense(&range)?);
        Some(&items[(start.addr() - items.as_ptr().addr()) / size_of::<T>()..][..range.len()])
    }

    /// Four [`stored`](Sweep::stored) rows of `len` items, `pitch` apart from `start` on.
    pub fn four_rows<T: Native>(
        &self,
        start: usize,
        len: usize,
        pitch: usize,
    ) -> Option<[&'a [T]; 4]> {
        let row = |k: usize| self.stored(start + k * pitch..start + k * pitch + len);
        Some([row(0)?, row(1)?, row(2)?, row(3)?])
    }

    /// Calls `emit` with runs of finished lanes, and the position of each run's first.
    #[inline(never)]
    fn fold<T: Native, P: Partial>(
        &self,
        loops: &Loops<T, P>,
        emit: &(dyn Fn(usize, Planes<'_, P>) + Sync),
    ) {
        // With so few items, a plan would be most of the work.
        if self.columns == 1
            && self.program.size() < threads::LEAST_PLANNED
            && let Some(items) = self.stored(0..self.program.size())
        {
            let mut row = Row::new();
            (loops.fold_lanes)(self.level, items, self.lane, row.first(self.groups));
            return emit(0, row.planes());
        }
        let (unit, units, period) = self.units();
        let plan = Plan::new(self.program, Walks::Borrowed(&self.walks), period);
        let threads = threads::useful(plan.work());
        let wanted = if threads == 1 { 1 } else { threads * TASKS_PER_THREAD };

        // With many units a task is several of them. With few, it is a section of their lanes.
        let batch = (units / wanted).max(1);
        let section = self.lane.div_ceil(wanted.div_ceil(units)).next_power_of_two();
        let section = section.max(if self.columns == 1 { TILE } else { RUN });
        let sections = self.lane.div_ceil(section);
        let slots = if sections > 1 { units * sections } else { 0 };
        let partials: Vec<_> = (0..slots).map(|_| OnceLock::new()).collect();

        threads::share(units.div_ceil(batch) * sections, plan.work(), &|tasks| {
            let mut worker = Worker::new(loops, self, &plan);
            for task in tasks {
                let (first, start) = (task / sections * batch, task % sections * section);
                for number in first..units.min(first + batch) {
                    let outputs = self.outputs(unit, number);
                    let results =
                        worker.fold(unit, outputs.clone(), start..self.lane.min(start + section));
                    match sections {
                        1 => emit(outputs.start, results),
                        _ => {
                            _ = partials[number * sections + task % sections]
                                .set(Row::from(results))
                        }
                    }
                }
            }
        });

        if sections > 1 {
            let mut rows = partials.into_iter().filter_map(OnceLock::into_inner);
            for number in 0..units {
                let mut next = |_| rows.next().expect("one row per section");
                let mut row = self.merge_rows(loops, 0..self.lane, section, &mut next);
                emit(self.outputs(unit, number).start, row.planes());
            }
        }
    }

    pub fn merge_rows<T, P: Partial>(
        &self,
        loops: &Loops<T, P>,
        range: Range<usize>,
        piece: usize,
        leaf: &mut dyn FnMut(Range<usize>) -> Row<P>,
    ) -> Row<P> {
        tree::pairwise(range, piece, leaf, &|mut left, mut right, join| {
            (loops.merge_planes)(self.level, left.planes(), right.planes(), join);
            left
        })
    }
}
