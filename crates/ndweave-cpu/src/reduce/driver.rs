//! Folding every lane of a reduction, on many threads.

use std::slice;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use ndweave_core::Native;

use super::fold::{Acc, Fold};
use super::loops::Loops;
use super::nest::LoopNest;
use super::partials::{Partial, Partials, Row};
use super::tree::RUN;
use super::worker::Worker;
use crate::memory::{Buffer, SharedPtr};
use crate::tile::{Machine, Plan, TILE, Walks};
use crate::{threads, tuning};

/// Enough tasks to even out the threads' speeds.
const TASKS_PER_THREAD: usize = 4;

impl LoopNest<'_> {
    /// Folds every lane with `fold`, and stores what `finish` makes of each.
    pub fn run<F: Fold, O: Native>(
        &self,
        fold: F,
        out: &mut Buffer,
        finish: impl Fn(Acc<F>) -> O + Sync,
    ) {
        self.run_checked(fold, out, finish, |_| true);
    }

    /// As [`run`](LoopNest::run), and says whether every lane's fold `is_sound`.
    pub fn run_checked<F: Fold, O: Native>(
        &self,
        fold: F,
        out: &mut Buffer,
        finish: impl Fn(Acc<F>) -> O + Sync,
        is_sound: impl Fn(Acc<F>) -> bool + Sync,
    ) -> bool {
        self.visit(fold, out, |result, acc| {
            *result = finish(acc);
            is_sound(acc)
        })
    }

    /// Folds every lane again, and replaces its result by what `revise` makes of the two.
    pub fn revise<F: Fold, O: Native>(
        &self,
        fold: F,
        out: &mut Buffer,
        revise: impl Fn(O, Acc<F>) -> O + Sync,
    ) {
        self.visit(fold, out, |result, acc| {
            *result = revise(*result, acc);
            true
        });
    }

    /// Calls `visit` once for each lane, with its place in `out` and its fold. Says whether every
    /// call gave true.
    fn visit<F: Fold, O: Native>(
        &self,
        fold: F,
        out: &mut Buffer,
        visit: impl Fn(&mut O, Acc<F>) -> bool + Sync,
    ) -> bool {
        // As arguments, the slices are known not to overlap, which lets the loop be vectorised.
        #[inline(never)]
        fn each<O, P>(
            out: &mut [O],
            all: impl Iterator<Item = P>,
            visit: &impl Fn(&mut O, P) -> bool,
        ) -> bool {
            out.iter_mut().zip(all).fold(true, |so_far, (result, acc)| so_far & visit(result, acc))
        }

        let len = self.groups * self.columns;
        assert!(out.dtype().itemsize() == size_of::<O>() && out.size() == len);
        let (out, all) = (SharedPtr::new(out.as_mut_ptr()), AtomicBool::new(true));
        self.fold(&fold, &|first, results| {
            assert!(first + results.0.len() <= len);
            // SAFETY: each lane is emitted once, and a buffer's elements are always valid. The
            // only `Bool`s that are stored are extremes, which are among the items.
            let out =
                unsafe { slice::from_raw_parts_mut(out.get::<O>().add(first), results.0.len()) };
            if !each(out, results.iter(), &visit) {
                all.store(false, Relaxed);
            }
        });
        all.into_inner()
    }

    /// Calls `emit` with runs of finished lanes, and the position of each run's first.
    #[inline(never)]
    fn fold<T: Pod, P: Partial>(
        &self,
        loops: &dyn Loops<T, P>,
        emit: &(dyn Fn(usize, Partials<'_, P>) + Sync),
    ) {
        // Stored items that one thread will fold need no plan.
        if self.columns == 1
            && self.program.size() < tuning::LEAST_PLANNED
            && let Some(items) = self.stored(0..self.program.size())
        {
            let mut row = Row::new();
            loops.fold_lanes(self.level, items, self.lane, row.first(self.groups));
            return emit(0, row.partials());
        }
        // One tile needs no units or tasks.
        if self.columns == 1 && self.program.size() <= TILE {
            let size = self.program.size();
            let plan = Plan::new(self.program, Walks::Borrowed(&self.walks), size);
            let (mut machine, mut row) = (Machine::new(&plan), Row::new());
            let items = machine.bits(0..size);
            loops.fold_lanes(self.level, items, self.lane, row.first(self.groups));
            return emit(0, row.partials());
        }
        let (unit, units, period) = self.units();
        let plan = Plan::new(self.program, Walks::Borrowed(&self.walks), period);
        let work = tuning::shareable(plan.work());
        let threads = threads::useful(work);
        let wanted = if threads == 1 { 1 } else { threads * TASKS_PER_THREAD };

        // With many units a task is several of them. With few, it is a section of their lanes.
        let batch = (units / wanted).max(1);
        let section = self.lane.div_ceil(wanted.div_ceil(units)).next_power_of_two();
        let section = section.max(if self.columns == 1 { TILE } else { RUN });
        let sections = self.lane.div_ceil(section);
        let slots = if sections > 1 { units * sections } else { 0 };
        let partials: Vec<_> = (0..slots).map(|_| OnceLock::new()).collect();

        threads::share(units.div_ceil(batch) * sections, work, &|tasks| {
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
                emit(self.outputs(unit, number).start, row.partials());
            }
        }
    }
}
