//! Storing a program whose operands have any layouts.

use std::ops::Range;

use ndweave_core::{Dims, Input, Layout, Program, Ranges, Value, axis_order};
use smallvec::SmallVec;

use super::Inputs;
use crate::memory::{Buffer, LINE};
use crate::threads;
use crate::tile::{Machine, Output, Plan, TILE, Walk, Walks};
use crate::tuning::{self, BAND, SLIVER};

/// Runs `program`, which has elements, for each of `results`. The caller has checked their dtypes.
#[inline(never)]
pub(super) fn store(
    program: &Program,
    results: &[Value],
    inputs: Inputs<'_>,
    outs: &mut [&mut Buffer],
    layout: &Layout,
) {
    let Some(axis) = too_long_to_transpose(program, layout) else {
        return store_band(program, results, inputs, outs, layout);
    };
    let len = layout.shape[axis];
    let band = len.div_ceil(len.div_ceil(BAND)).next_multiple_of(LINE);
    let mut ranges: Ranges = layout.shape.iter().map(|&len| 0..len).collect();
    for start in (0..len).step_by(band) {
        ranges[axis] = start..len.min(start + band);
        store_band(&program.cropped(&ranges), results, inputs, outs, &layout.cropped(&ranges));
    }
}

/// As [`store`], in one pass.
fn store_band(
    program: &Program,
    results: &[Value],
    (inputs, owners): Inputs<'_>,
    outs: &mut [&mut Buffer],
    layout: &Layout,
) {
    let order = iteration_order(program, layout);
    let mut targets = SmallVec::<[_; 4]>::new();
    outs.iter_mut().for_each(|out| targets.push(Walk::writing(out, layout, &order)));
    let mut walks = SmallVec::<[_; 16]>::new();
    for (k, (buffer, input)) in inputs.iter().zip(program.inputs()).enumerate() {
        walks.push(match buffer {
            Some(buffer) => Walk::reading(buffer, input, &order),
            None => {
                let owner = owners.get(k).copied().unwrap_or(0);
                assert_eq!(input.dtype, program.dtype_of(results[owner]));
                targets[owner].clone()
            }
        });
    }
    Pass::new(program, results, &walks, &targets, inputs.iter().any(Option::is_none)).run();
}

/// The inner axis, if an input lies across it, and a panel of whole rows would not stay in cache.
fn too_long_to_transpose(program: &Program, out: &Layout) -> Option<usize> {
    if program.size() < 8 * BAND {
        return None;
    }
    let [.., middle, inner] = iteration_order(program, out)[..] else { return None };
    let lies_across = |Input { dtype, layout }: &Input| {
        layout.strides[middle] == 1
            && layout.strides[inner].unsigned_abs() * dtype.itemsize() >= LINE
    };
    (out.shape[inner] > 2 * BAND && program.inputs().iter().any(lies_across)).then_some(inner)
}

/// How the elements are cut into tiles.
#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    /// Each tile is part of one row, so operands with gapless rows are used in place.
    RowByRow,
    /// Each tile holds many short rows, which are copied together where they lie apart.
    Packed,
}

/// One program, and how its results are cut into tiles.
struct Pass<'a> {
    plan: Plan<'a>,
    walks: &'a [Walk<'a>],
    targets: &'a [Walk<'a>],
    in_place: bool,
    strategy: Strategy,
    /// The shortest row of any operand.
    row: usize,
    tile: usize,
}

impl<'a> Pass<'a> {
    fn new(
        program: &'a Program,
        results: &[Value],
        walks: &'a [Walk<'a>],
        targets: &'a [Walk<'a>],
        in_place: bool,
    ) -> Pass<'a> {
        // Every row length is a product of the innermost axes, so each divides all longer ones.
        let operands = || walks.iter().chain(&targets[..1]);
        let row = operands().map(Walk::row).fold(usize::MAX, usize::min);
        let copies = operands().filter(|walk| walk.has_rows_apart()).count();
        let plan = |period| Plan::with_results(program, results, Walks::Borrowed(walks), period);
        let mut by_rows = None;
        let calls = || by_rows.insert(plan(row)).code.calls();
        let (strategy, plan) = if tuning::rows_beat_packing(row, copies, calls) {
            (Strategy::RowByRow, by_rows.unwrap_or_else(|| plan(row)))
        } else {
            (Strategy::Packed, plan(program.size()))
        };

        let waits_for_memory = plan.size >= tuning::LARGE && plan.is_light_and_staged();
        let mut tile = if waits_for_memory { tuning::SHORT_TILE } else { TILE };
        if strategy == Strategy::Packed && plan.size > tile {
            // Whole rows of every operand whose rows fit.
            tile -= tile % operands().map(Walk::row).filter(|&row| row <= tile).fold(1, usize::max);
        }
        Pass { plan, walks, targets, in_place, strategy, row, tile }
    }

    /// The number of elements that are best given to one thread together.
    fn grain(&self) -> usize {
        // A task holds whole panels of a transposed input, so that none is transposed twice.
        let panels = self.walks.iter().filter_map(|walk| Some(walk.panel_rows()? * walk.row()));
        let unit = if self.row <= tuning::WHOLE_ROW { self.row } else { 1 };
        panels.max().unwrap_or_else(|| self.tile.next_multiple_of(unit))
    }

    fn run(&self) {
        let (size, work) = (self.plan.size, tuning::shareable(self.plan.work()));
        let (task, count) = if threads::useful(work) == 1 {
            (size, 1)
        } else {
            let task = threads::task_size(size, work, self.grain());
            (task, size.div_ceil(task))
        };
        threads::share(count, work, &|tasks| {
            let mut machine = Machine::new(&self.plan);
            let mut outputs = SmallVec::<[_; 4]>::new();
            self.targets.iter().for_each(|target| outputs.push(Output::new(target, self.in_place)));
            for start in tasks.map(|number| number * task) {
                // SAFETY: tasks are disjoint ranges.
                unsafe { self.compute(&mut machine, &mut outputs, start..size.min(start + task)) };
            }
        });
    }

    /// # Safety
    ///
    /// `machine` and `outputs` are this pass's, and no other thread touches `elements`.
    unsafe fn compute(
        &self,
        machine: &mut Machine<'_>,
        outputs: &mut [Output<'_>],
        elements: Range<usize>,
    ) {
        let Range { mut start, end } = elements;
        let by_rows = self.strategy == Strategy::RowByRow;
        let period = if by_rows { self.row } else { self.plan.size };
        let whole_rows = by_rows && outputs[0].takes_whole_rows(&self.plan);
        let mut row_end = start - start % period;
        while start < end {
            if whole_rows && start == row_end && end - start >= 2 * period {
                // SAFETY: `store_all` checked the shape and dtype, and the rows are the caller's.
                start += period * unsafe { outputs[0].compute_rows(machine, start..end, period) };
                row_end = start;
                continue;
            }
            row_end = end.min(row_end + period);
            let mut stop = if whole_rows { row_end } else { start + self.tile };
            // The first tile is cut short, so that the others' stores are aligned.
            if by_rows && stop < row_end {
                stop -= outputs[0].misalignment(start);
            }
            while start < row_end {
                if by_rows && (stop + 1..stop + SLIVER).contains(&row_end) {
                    stop -= SLIVER;
                }
                // SAFETY: `store_all` checked the shape and dtype, and the tile is the caller's.
                unsafe {
                    match outputs {
                        [output] => output.compute(machine, start..stop.min(row_end)),
                        _ => Output::compute_all(outputs, machine, start..stop.min(row_end)),
                    }
                }
                (start, stop) = (stop.min(row_end), stop + self.tile);
            }
        }
    }
}

/// Follows the output's memory. An input that is dense along another axis gets that axis second
/// from the inside, where a panel can transpose it.
fn iteration_order(program: &Program, out: &Layout) -> Dims {
    let mut order = axis_order(out.shape.len(), [out].into_iter());
    order.retain(|axis| out.shape[*axis] > 1);
    if let [outer @ .., _, inner] = &order[..]
        && out.shape[*inner] >= tuning::MIN_PANEL_ROW
        && let Some(dense) = program.inputs().iter().find_map(|input| {
            let strides = &input.layout.strides;
            outer.iter().position(|&axis| strides[axis] == 1 && strides[*inner] != 0)
        })
    {
        let last = order.len() - 1;
        order[dense..last].rotate_left(1);
    }
    order
}
