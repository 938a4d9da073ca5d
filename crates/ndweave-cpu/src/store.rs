//! Running programs for their values.

use std::ops::Range;

use ndweave_core::{Dims, Input, Layout, Program, Value, axis_order};
use smallvec::SmallVec;

use crate::memory::{Buffer, LINE, OutOfMemory};
use crate::threads;
use crate::tile::{Machine, Output, Plan, TILE, Values, Walk};

/// Rows of this length get tiles of their own. Shorter ones are packed, many to a tile.
const LONG_ROW: usize = 256;
/// From this length on, a row gets its own tile if that adds no more calls than it saves copies.
const FAIR_ROW: usize = 64;
/// From this many elements on, operands come from beyond the L2 cache.
const LARGE: usize = 1 << 19;
/// A tile so short that the CPU overlaps one step's cache misses with the next step's.
const SHORT_TILE: usize = 512;
/// Long rows of a transposed input are taken in bands of up to this many columns.
const BAND: usize = 4096;
/// A row does not end in a tile shorter than this, which the loops would handle slowly.
const SLIVER: usize = 64;

/// Runs `program` into a new buffer, laid out as `layout`, which must be gapless.
pub fn evaluate(
    program: &Program,
    inputs: &[&Buffer],
    layout: &Layout,
) -> Result<Buffer, OutOfMemory> {
    let mut out = Buffer::new(program.dtype(), program.size())?;
    store(program, inputs.iter().copied().map(Some), &mut out, layout);
    Ok(out)
}

/// As [`evaluate`], for each of `results` in one pass.
pub fn evaluate_together(
    Values(program, inputs): Values<'_>,
    results: &[Value],
    layout: &Layout,
) -> Result<Vec<Buffer>, OutOfMemory> {
    let allocate = |&result: &Value| Buffer::new(program.dtype_of(result), program.size());
    let mut outs: Vec<Buffer> = results.iter().map(allocate).collect::<Result<_, _>>()?;
    store_all(program, results, inputs.iter().copied().map(Some), &mut outs, layout);
    Ok(outs)
}

/// Runs `program` into the elements of `out` that `layout` names.
///
/// An input of `None` reads those same elements, as they were before.
pub fn store<'a>(
    program: &Program,
    inputs: impl ExactSizeIterator<Item = Option<&'a Buffer>>,
    out: &mut Buffer,
    layout: &Layout,
) {
    store_all(program, &[program.result()], inputs, std::slice::from_mut(out), layout);
}

/// As [`store`], for each of `results`.
fn store_all<'a>(
    program: &Program,
    results: &[Value],
    inputs: impl ExactSizeIterator<Item = Option<&'a Buffer>>,
    outs: &mut [Buffer],
    layout: &Layout,
) {
    if let Some(axis) = too_long_to_transpose(program, layout) {
        let (inputs, len): (SmallVec<[_; 4]>, _) = (inputs.collect(), layout.shape[axis]);
        let band = len.div_ceil(len.div_ceil(BAND)).next_multiple_of(LINE);
        for range in (0..len).step_by(band).map(|start| start..len.min(start + band)) {
            let (program, layout) =
                (program.narrowed(axis, range.clone()), layout.narrowed(axis, range));
            Pass::new(&program, results, inputs.iter().copied(), outs, &layout).run();
        }
    } else if program.size() > 0 {
        Pass::new(program, results, inputs, outs, layout).run();
    }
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

/// One program, and how its results are cut into tiles.
struct Pass<'a> {
    plan: Plan<'a>,
    targets: SmallVec<[Walk<'a>; 1]>,
    in_place: bool,
    /// No tile crosses a multiple of this.
    period: usize,
    tile: usize,
    /// Whether each tile is part of one row.
    long_rows: bool,
    /// What is best given to one thread whole.
    grain: usize,
}

impl<'a> Pass<'a> {
    fn new<'b: 'a>(
        program: &'a Program,
        results: &[Value],
        inputs: impl ExactSizeIterator<Item = Option<&'b Buffer>>,
        outs: &'a mut [Buffer],
        layout: &Layout,
    ) -> Pass<'a> {
        assert!(
            results
                .iter()
                .map(|&result| program.dtype_of(result))
                .eq(outs.iter().map(Buffer::dtype))
        );
        assert_eq!(program.shape(), &layout.shape[..]);
        assert_eq!(inputs.len(), program.inputs().len());
        let (size, order) = (program.size(), iteration_order(program, layout));
        let targets: SmallVec<[_; 1]> =
            outs.iter_mut().map(|out| Walk::writing(out, layout, &order)).collect();
        let target = &targets[0];
        let mut in_place = false;
        let walk = |(buffer, input)| match buffer {
            Some(buffer) => Walk::reading(buffer, input, &order),
            None => {
                assert!(input.dtype == program.dtype() && results == [program.result()]);
                in_place = true;
                target.clone()
            }
        };
        let walks: SmallVec<[Walk<'_>; 4]> = inputs.zip(program.inputs()).map(walk).collect();

        // Every row length is a product of the innermost axes, so each divides all longer ones.
        let rows = || walks.iter().chain([target]).map(Walk::row);
        let shortest = rows().min().unwrap_or(size);
        let plan = |period| Plan::with_results(program, results, &walks, period);
        let copies = || walks.iter().chain([target]).filter(|walk| walk.has_rows_apart()).count();
        let by_rows = (shortest >= LONG_ROW || shortest >= FAIR_ROW && copies() > 0)
            .then(|| plan(shortest))
            .filter(|plan| shortest >= LONG_ROW || plan.calls() <= copies());
        let long_rows = by_rows.is_some();
        let (period, plan) = by_rows.map_or_else(|| (size, plan(size)), |plan| (shortest, plan));
        let most = if size >= LARGE && plan.is_light_and_staged() { SHORT_TILE } else { TILE };
        let packed = rows().filter(|&row| !long_rows && row <= most).max().unwrap_or(1);
        let tile = most - most % packed;

        // A task holds whole panels of a transposed input, so that none is transposed twice.
        let panels = walks.iter().filter_map(|walk| Some(walk.panel_rows()? * walk.row()));
        let whole_rows = if shortest <= 4 * TILE { tile.next_multiple_of(shortest) } else { tile };
        let grain = panels.max().unwrap_or(whole_rows);
        Pass { plan, targets, in_place, period, tile, long_rows, grain }
    }

    fn run(&self) {
        let (size, work) = (self.plan.size, self.plan.work());
        let task = threads::task_size(size, work, self.grain);
        threads::share(size.div_ceil(task), work, &|tasks| {
            let mut machine = Machine::new(&self.plan);
            let mut outputs: SmallVec<[_; 1]> =
                self.targets.iter().map(|target| Output::new(target, self.in_place)).collect();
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
        let whole_rows = self.long_rows && outputs[0].takes_whole_rows(&self.plan);
        let mut row_end = start - start % self.period;
        while start < end {
            row_end = end.min(row_end + self.period);
            let mut stop = if whole_rows { row_end } else { start + self.tile };
            // The first tile is cut short, so that the others' stores are aligned.
            if self.long_rows && stop < row_end {
                stop -= outputs[0].misalignment(start);
            }
            while start < row_end {
                if self.long_rows && (stop + 1..stop + SLIVER).contains(&row_end) {
                    stop -= SLIVER;
                }
                // SAFETY: `new` checked the shape and dtype, and the tile is the caller's.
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
        && out.shape[*inner] >= 16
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
