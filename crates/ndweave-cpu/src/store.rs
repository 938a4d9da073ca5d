//! Running a program for its values.

use ndweave_core::{Dims, Layout, Program, axis_order};

use crate::memory::{Buffer, OutOfMemory};
use crate::threads;
use crate::tile::{Machine, Output, Plan, TILE, Walk};

/// Rows of this length get tiles of their own. Shorter ones are packed, many to a tile.
const LONG_ROW: usize = 256;
/// From this many elements on, operands come from beyond the L2 cache.
const LARGE: usize = 1 << 19;
/// A tile so short that the CPU overlaps one step's cache misses with the next step's.
const SHORT_TILE: usize = 512;
/// Enough tasks to even out the threads' speeds.
const TASKS_PER_THREAD: usize = 8;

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

/// Runs `program` into the elements of `out` that `layout` names.
///
/// An input of `None` reads those same elements, as they were before.
pub fn store<'a>(
    program: &Program,
    inputs: impl ExactSizeIterator<Item = Option<&'a Buffer>>,
    out: &mut Buffer,
    layout: &Layout,
) {
    assert!(program.dtype() == out.dtype() && program.shape() == &layout.shape[..]);
    assert_eq!(inputs.len(), program.inputs().len());
    let size = program.size();
    if size == 0 {
        return;
    }
    let order = iteration_order(program, layout);
    let target = Walk::writing(out, layout, &order);
    let mut in_place = false;
    let walk = |(buffer, input)| match buffer {
        Some(buffer) => Walk::reading(buffer, input, &order),
        None => {
            assert_eq!(input.dtype, program.dtype());
            in_place = true;
            target.clone()
        }
    };
    let walks: Vec<Walk<'_>> = inputs.zip(program.inputs()).map(walk).collect();

    // Every row length is a product of the innermost axes, so each divides all longer ones.
    let rows = || walks.iter().chain([&target]).map(Walk::row);
    let shortest = rows().min().unwrap_or(size);
    let (period, tile) = match shortest {
        LONG_ROW.. => (shortest, TILE),
        _ => (size, TILE - TILE % rows().filter(|&row| row <= TILE).max().unwrap_or(1)),
    };
    let plan = Plan::new(program, &walks, period);
    let from_memory = shortest >= LONG_ROW && size >= LARGE && !plan.prefetches();
    let tile = if from_memory { SHORT_TILE } else { tile };

    // A task holds whole panels of a transposed input, so that none is transposed twice.
    let panels = walks.iter().filter_map(|walk| Some(walk.panel_rows()? * walk.row()));
    let grain = panels.max().unwrap_or(if shortest <= 4 * TILE {
        tile.next_multiple_of(shortest)
    } else {
        tile
    });
    let task =
        size.div_ceil(threads::useful(plan.work()) * TASKS_PER_THREAD).next_multiple_of(grain);

    threads::share(size.div_ceil(task), plan.work(), &|tasks| {
        let (mut machine, mut output) = (Machine::new(&plan), Output::new(&target, in_place));
        for number in tasks {
            let (mut start, end) = (number * task, size.min((number + 1) * task));
            while start < end {
                let row_end = end.min((start / period + 1) * period);
                // The first tile is cut short, so that the others' stores are aligned.
                let cut = shortest >= LONG_ROW && row_end - start > tile;
                let mut stop = start + tile - if cut { output.misalignment(start) } else { 0 };
                while start < row_end {
                    // SAFETY: shape and dtype were checked above, and tasks are disjoint ranges.
                    unsafe { output.compute(&mut machine, start..stop.min(row_end)) };
                    (start, stop) = (stop.min(row_end), stop + tile);
                }
            }
        }
    });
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
