//! Visiting a reduction's lanes in an order that suits memory, on many threads.
//!
//! The axes are nested as `[groups, lane, columns]`: the reduced axes in the middle, in their own
//! order, between the kept axes that are outside and inside them in memory.

use std::ops::Range;
use std::sync::Mutex;

use ndweave_core::{AxisSet, Dims, Instr, Layout, Native, Program, axis_order};

use super::folds::{Acc, Fold};
use super::planes::{Planes, Row};
use super::tree::{self, RUN};
use super::ways::WAYS;
use crate::memory::{Buffer, SharedPtr};
use crate::simd::{Level, vectorize};
use crate::threads;
use crate::tile::{self, Machine, Plan, TILE, Walk};

const _: () = assert!(TILE == 2 * RUN);

/// Enough tasks to even out the threads' speeds.
const TASKS_PER_THREAD: usize = 4;

/// The most columns folded together. Narrower strips read too little of each row at a time for the
/// CPU to prefetch it: at 1,024, summing the columns of a matrix takes 1.8 times as long.
const STRIP: usize = 4096;

/// Enough tiles of short lanes to spread the cost of a unit.
const TILES_PER_UNIT: usize = 8;

/// What one unit of work folds.
#[derive(Clone, Copy)]
enum Unit {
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
    walks: Vec<Walk<'a>>,
    groups: usize,
    lane: usize,
    columns: usize,
    level: Level,
}

impl<'a> Sweep<'a> {
    /// Plans the sweep, and says how its results will be laid out.
    pub fn new(
        program: &'a Program,
        inputs: &'a [&'a Buffer],
        axes: AxisSet,
    ) -> (Sweep<'a>, Layout) {
        let shape = program.shape();
        let lane = axes.volume(shape);
        let in_memory = axis_order(shape.len(), program.inputs().iter().map(|input| &input.layout));
        let kept: Dims = in_memory.iter().copied().filter(|&axis| !axes.contains(axis)).collect();
        let volume = |axes: &[usize]| axes.iter().map(|&axis| shape[axis]).product::<usize>();

        let inside =
            in_memory.iter().rev().take_while(|&&axis| !axes.contains(axis) || shape[axis] == 1);
        let mut outside = kept.len() - inside.filter(|&&axis| !axes.contains(axis)).count();
        // Tiny groups would each cost more than their arithmetic: gather across them instead.
        let columns = volume(&kept[outside..]);
        if columns > 1 && lane * columns < TILE / 4 {
            outside = 0;
        }
        let reduced = (0..shape.len()).filter(|&axis| axes.contains(axis));
        let (outer, inner) = kept.split_at(outside);
        let order: Dims =
            outer.iter().copied().chain(reduced).chain(inner.iter().copied()).collect();

        let result: Dims = (0..shape.len())
            .map(|axis| if axes.contains(axis) { 1 } else { shape[axis] })
            .collect();
        let (walks, level) = (tile::walks(program, inputs, &order), Level::current());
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

    /// The length of a lane.
    pub fn lane(&self) -> usize {
        self.lane
    }

    /// Folds every lane with `F`, and stores what `finish` makes of each.
    pub fn run<F: Fold, O: Native>(&self, out: &mut Buffer, finish: impl Fn(Acc<F>) -> O + Sync) {
        let len = self.groups * self.columns;
        assert!(out.dtype() == O::STORED_AS && out.size() == len);
        let out = SharedPtr::new(out.as_mut_ptr());
        self.fold::<F>(&|first, results| {
            assert!(first + results.0.len() <= len);
            let out = out.get::<O>().wrapping_add(first);
            for (i, acc) in results.iter().enumerate() {
                // SAFETY: in bounds, as just checked, and `fold` emits each lane once.
                unsafe { out.add(i).write(finish(acc)) }
            }
        });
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

    /// Calls `emit` with runs of finished lanes, and the position of each run's first.
    fn fold<F: Fold>(&self, emit: &(dyn Fn(usize, Planes<'_, F>) + Sync)) {
        // With so few items, a plan would be most of the work.
        if self.columns == 1
            && self.program.size() < threads::LEAST_PLANNED
            && let Some(items) = self.stored(0..self.program.size())
        {
            let mut row = Row::<F>::new();
            tree::fold_lanes(self.level, items, self.lane, row.first(self.groups));
            return emit(0, row.planes());
        }
        let (unit, units, period) = self.units();
        let plan = Plan::new(self.program, &self.walks, period);
        let threads = threads::useful(plan.work());
        let wanted = if threads == 1 { 1 } else { threads * TASKS_PER_THREAD };

        // With many units a task is several of them. With few, it is a section of their lanes.
        let batch = (units / wanted).max(1);
        let section = self.lane.div_ceil(wanted.div_ceil(units)).next_power_of_two();
        let section = section.max(if self.columns == 1 { TILE } else { RUN });
        let sections = self.lane.div_ceil(section);
        let partials = Mutex::new(Vec::new());

        threads::share(units.div_ceil(batch) * sections, plan.work(), &|tasks| {
            let mut worker =
                Worker { sweep: self, machine: Machine::new(&plan), row: Row::<F>::new() };
            for task in tasks {
                let (first, start) = (task / sections * batch, task % sections * section);
                for number in first..units.min(first + batch) {
                    let outputs = self.outputs(unit, number);
                    let results =
                        worker.fold(unit, outputs.clone(), start..self.lane.min(start + section));
                    match sections {
                        1 => emit(outputs.start, results),
                        _ => partials
                            .lock()
                            .expect("no panic under it")
                            .push(((number, start), Row::from(results))),
                    }
                }
            }
        });

        if sections > 1 {
            let mut partials = partials.into_inner().expect("no panic under it");
            partials.sort_unstable_by_key(|&(place, _)| place);
            let mut rows = partials.into_iter().map(|(_, row)| row);
            for number in 0..units {
                let mut next = |_| rows.next().expect("one row per section");
                let mut row = self.merge_rows(0..self.lane, section, &mut next);
                emit(self.outputs(unit, number).start, row.planes());
            }
        }
    }

    fn merge_rows<F: Fold>(
        &self,
        range: Range<usize>,
        piece: usize,
        leaf: &mut dyn FnMut(Range<usize>) -> Row<F>,
    ) -> Row<F> {
        tree::pairwise(range, piece, leaf, &|mut left, mut right, join| {
            vectorize!(self.level, left.planes().merge(&right.planes(), join));
            left
        })
    }
}

/// One thread's part in a sweep.
struct Worker<'a, F: Fold> {
    sweep: &'a Sweep<'a>,
    machine: Machine<'a>,
    row: Row<F>,
}

impl<F: Fold> Worker<'_, F> {
    /// Folds the items in `range` of the lanes at `outputs`.
    fn fold(&mut self, unit: Unit, outputs: Range<usize>, range: Range<usize>) -> Planes<'_, F> {
        let sweep = self.sweep;
        let Sweep { lane, columns, level, .. } = *sweep;
        let first = outputs.start / columns * columns * lane + outputs.start % columns;
        match unit {
            Unit::Lanes(_) => {
                let (mut results, per_tile) = (self.row.first(outputs.len()), TILE / lane);
                for done in (0..outputs.len()).step_by(per_tile) {
                    let lanes = done..outputs.len().min(done + per_tile);
                    let (start, end) = (first + lanes.start * lane, first + lanes.end * lane);
                    let items = self.machine.values(start..end, end);
                    tree::fold_lanes(level, items, lane, results.slice(lanes));
                }
            }
            Unit::Lane => {
                let longest = if self.machine.reads_in_place() { 1 << 20 } else { TILE };
                let mut leaf = |tile: Range<usize>| {
                    let items =
                        self.machine.values(first + tile.start..first + tile.end, first + tile.end);
                    tree::fold_lane::<F>(level, items)
                };
                let acc = tree::pairwise(range, longest, &mut leaf, &F::merge);
                let out = self.row.first(1);
                (out.0[0], out.1[0], out.2[0]) = acc;
            }
            Unit::Strip(_) if range.len() <= RUN => {
                self.fold_strip(first + range.start * columns, range.len(), outputs.len())
            }
            Unit::Strip(_) => {
                let mut merged = sweep.merge_rows(range, RUN, &mut |run| {
                    self.fold_strip(first + run.start * columns, run.len(), outputs.len());
                    Row::from(self.row.first(outputs.len()))
                });
                let (out, merged) = (self.row.first(outputs.len()), merged.planes());
                out.0.copy_from_slice(merged.0);
                out.1.copy_from_slice(merged.1);
                out.2.copy_from_slice(merged.2);
            }
        }
        self.row.first(outputs.len())
    }

    /// Folds one run of `rows` rows, `width` wide, from element `first` on, into the start of `row`.
    fn fold_strip(&mut self, first: usize, rows: usize, width: usize) {
        let Sweep { columns, level, .. } = *self.sweep;
        let depth = rows / WAYS;
        let mut ways = self.row.first(if depth > 0 { WAYS * width } else { width });
        let machine = &mut self.machine;

        if columns <= RUN {
            // The rows are whole and consecutive, so `WAYS` of them act as one long row.
            let (end, tile) = (depth * WAYS * width, TILE / width * width);
            for start in (0..end).step_by(tile) {
                let stop = end.min(start + tile);
                push_wrapping(
                    level,
                    &mut ways,
                    machine.values(first + start..first + stop, first + stop),
                    start,
                    WAYS,
                );
            }
        } else {
            // One way at a time, so that its partial results stay in cache. But a transposed input
            // is read through panels of neighbouring rows, which must be taken in order.
            let in_order = self.sweep.walks.iter().any(|walk| walk.panel_rows().is_some());
            let mut turn = 0;
            while turn < depth * WAYS {
                let (way, above) = if in_order {
                    (turn % WAYS, turn / WAYS)
                } else {
                    (turn / depth, turn % depth)
                };
                let start = |above: usize| first + (above * WAYS + way) * columns;
                let row = |k: usize| self.sweep.stored(start(above + k)..start(above + k) + width);
                let mut planes = ways.slice(way * width..(way + 1) * width);
                if !in_order
                    && above + 4 <= depth
                    && let [Some(a), Some(b), Some(c), Some(d)] = [0, 1, 2, 3].map(row)
                {
                    push_four(level, &mut planes, [a, b, c, d], above);
                    turn += 4;
                } else {
                    push_row(level, machine, planes, start(above), [above, WAYS]);
                    turn += 1;
                }
            }
        }
        if depth > 0 {
            vectorize!(level, tree::merge_ways(&mut ways, width, depth));
        }
        for row in depth * WAYS..rows {
            push_row(level, machine, ways.slice(0..width), first + row * columns, [row, 1]);
        }
    }
}

/// Adds the values from `start` on to `planes`, which hold `count` items each, `spacing` apart.
fn push_row<F: Fold>(
    level: Level,
    machine: &mut Machine<'_>,
    mut planes: Planes<'_, F>,
    start: usize,
    [count, spacing]: [usize; 2],
) {
    let width = planes.0.len();
    for column in (0..width).step_by(TILE) {
        let end = width.min(column + TILE);
        let items = machine.values(start + column..start + end, start + end);
        push_wrapping(level, &mut planes.slice(column..end), items, count * items.len(), spacing);
    }
}

/// Adds four rows of one way to `planes`, which hold `count` items each and are written just once.
#[inline(never)]
fn push_four<F: Fold>(
    level: Level,
    planes: &mut Planes<'_, F>,
    rows: [&[F::Item]; 4],
    count: usize,
) {
    vectorize!(level, planes.push_four(rows, count, WAYS));
}

/// Deals `items` to `planes` in turn, over and over, going on from where `dealt` items left off.
#[inline(never)]
fn push_wrapping<F: Fold>(
    level: Level,
    planes: &mut Planes<'_, F>,
    mut items: &[F::Item],
    dealt: usize,
    spacing: usize,
) {
    let len = planes.0.len();
    let (mut count, mut at) = (dealt / len, dealt % len);
    vectorize!(
        level,
        while !items.is_empty() {
            let (now, later) = items.split_at(items.len().min(len - at));
            planes.slice(at..at + now.len()).push(now, count, spacing);
            (items, count, at) = (later, count + 1, 0);
        }
    );
}
