//! Folding one unit of a reduction.

use std::ops::Range;

use bytemuck::Pod;

use super::accumulators::ACCUMULATORS;
use super::loops::Loops;
use super::nest::{LoopNest, Unit};
use super::partials::{Partial, Partials, Row};
use super::tree::{self, RUN};
use crate::simd::Level;
use crate::tile::{Machine, Plan, TILE};

/// One thread's part in a reduction.
pub(super) struct Worker<'a, T, P: Partial> {
    loops: &'a dyn Loops<T, P>,
    nest: &'a LoopNest<'a>,
    machine: Machine<'a>,
    row: Row<P>,
}

impl<'a, T: Pod, P: Partial> Worker<'a, T, P> {
    pub fn new(loops: &'a dyn Loops<T, P>, nest: &'a LoopNest<'a>, plan: &'a Plan<'a>) -> Self {
        Worker { loops, nest, machine: Machine::new(plan), row: Row::new() }
    }

    /// Folds the items in `range` of the lanes at `outputs`.
    pub fn fold(
        &mut self,
        unit: Unit,
        outputs: Range<usize>,
        range: Range<usize>,
    ) -> Partials<'_, P> {
        let Worker { loops, nest, .. } = *self;
        let LoopNest { lane, columns, level, .. } = *nest;
        let first = outputs.start / columns * columns * lane + outputs.start % columns;
        if let Unit::Lanes(_) = unit
            && let Some(items) = nest.stored(first..first + outputs.len() * lane)
        {
            loops.fold_lanes(level, items, lane, self.row.first(outputs.len()));
            return self.row.first(outputs.len());
        }
        match unit {
            Unit::Lanes(_) => {
                let (mut results, per_tile) =
                    (self.row.first(outputs.len()), nest.lanes_per_tile());
                for done in (0..outputs.len()).step_by(per_tile) {
                    let lanes = done..outputs.len().min(done + per_tile);
                    let (start, end) = (first + lanes.start * lane, first + lanes.end * lane);
                    let items = self.machine.bits(start..end);
                    loops.fold_lanes(level, items, lane, results.slice(lanes));
                }
            }
            Unit::Lane => {
                let longest = if self.machine.reads_in_place() { 1 << 20 } else { TILE };
                let mut leaf = |tile: Range<usize>| {
                    let items = self.machine.bits(first + tile.start..first + tile.end);
                    loops.fold_lane(level, items)
                };
                let acc = tree::pairwise(range, longest, &mut leaf, &|left, right, join| {
                    loops.merge_one(left, right, join)
                });
                let out = self.row.first(1);
                (out.0[0], out.1[0], out.2[0]) = acc.fields();
            }
            Unit::Strip(_) if range.len() <= RUN => {
                self.fold_strip(first + range.start * columns, range.len(), outputs.len())
            }
            Unit::Strip(_) => {
                let mut merged = nest.merge_rows(loops, range, RUN, &mut |run| {
                    self.fold_strip(first + run.start * columns, run.len(), outputs.len());
                    Row::from(self.row.first(outputs.len()))
                });
                let (out, merged) = (self.row.first(outputs.len()), merged.partials());
                out.0.copy_from_slice(merged.0);
                out.1.copy_from_slice(merged.1);
                out.2.copy_from_slice(merged.2);
            }
        }
        self.row.first(outputs.len())
    }

    /// Folds one run of `rows` rows, `width` wide, from element `first` on, into the start of `row`.
    fn fold_strip(&mut self, first: usize, rows: usize, width: usize) {
        let LoopNest { columns, level, .. } = *self.nest;
        let depth = rows / ACCUMULATORS;
        let mut accumulators = self.row.first(if depth > 0 { ACCUMULATORS * width } else { width });
        let (loops, machine) = (self.loops, &mut self.machine);

        if columns <= RUN {
            // The rows are whole and consecutive, so `ACCUMULATORS` of them act as one long row.
            let (long, mut above) = (ACCUMULATORS * width, 0);
            while above + 4 <= depth
                && let Some(rows) = self.nest.four_rows(first + above * long, long, long)
            {
                loops.push_four(level, accumulators.slice(0..long), rows, above);
                above += 4;
            }
            let (end, tile) = (depth * long, TILE / width * width);
            for start in (above * long..end).step_by(tile) {
                let stop = end.min(start + tile);
                let items = machine.bits(first + start..first + stop);
                loops.deal(level, accumulators.slice(0..long), items, start, ACCUMULATORS);
            }
        } else {
            // One accumulator at a time, so that its partial results stay in cache. But a
            // transposed input is read through panels of neighbouring rows, which must go in order.
            let in_order = self.nest.walks.iter().any(|walk| walk.panel_rows().is_some());
            let mut turn = 0;
            while turn < depth * ACCUMULATORS {
                let (accumulator, above) = if in_order {
                    (turn % ACCUMULATORS, turn / ACCUMULATORS)
                } else {
                    (turn / depth, turn % depth)
                };
                let start = first + (above * ACCUMULATORS + accumulator) * columns;
                let partials = accumulators.slice(accumulator * width..(accumulator + 1) * width);
                if !in_order
                    && above + 4 <= depth
                    && let Some(rows) = self.nest.four_rows(start, width, ACCUMULATORS * columns)
                {
                    loops.push_four(level, partials, rows, above);
                    turn += 4;
                } else {
                    push_row(loops, level, machine, partials, start, [above, ACCUMULATORS]);
                    turn += 1;
                }
            }
        }
        if depth > 0 {
            loops.merge_accumulators(
                level,
                accumulators.slice(0..ACCUMULATORS * width),
                width,
                depth,
            );
        }
        for row in depth * ACCUMULATORS..rows {
            push_row(
                loops,
                level,
                machine,
                accumulators.slice(0..width),
                first + row * columns,
                [row, 1],
            );
        }
    }
}

/// Adds the values from `start` on to `partials`, which hold `count` items each, `spacing` apart.
fn push_row<T: Pod, P: Partial>(
    loops: &dyn Loops<T, P>,
    level: Level,
    machine: &mut Machine<'_>,
    mut partials: Partials<'_, P>,
    start: usize,
    [count, spacing]: [usize; 2],
) {
    let width = partials.0.len();
    for column in (0..width).step_by(TILE) {
        let end = width.min(column + TILE);
        let items = machine.bits(start + column..start + end);
        loops.deal(level, partials.slice(column..end), items, count * items.len(), spacing);
    }
}
