//! The interpreter: runs a `Program` on one tile at a time, with registers that stay in L1.
//!
//! A driver nests the program's axes in some order, which numbers its elements `0..size`. A tile
//! is any short range of those numbers, so it can hold part of a long row or many short ones.
//!
//! A program's body is lowered once, to code that each thread keeps in a cache, and that is compiled
//! once it has run for long enough. A [`Plan`] binds that code to the operands of one run, and each thread
//! runs the plan on a [`Machine`] of its own.

mod cache;
mod copy;
mod frame;
mod hints;
mod load;
mod lower;
mod lowered;
mod machine;
mod output;
mod plan;
mod transpose;
mod values;
mod variant;
mod walk;

pub use cache::forget_plans;
pub(crate) use cache::lowered;
pub(crate) use copy::{Grid, grid as copy_grid};
pub(crate) use frame::Frame;
pub(crate) use hints::Hints;
pub(crate) use lowered::{Leaf, Lowered};
pub(crate) use machine::Machine;
pub(crate) use output::Output;
pub(crate) use plan::{Plan, Walks};
pub(crate) use transpose::transpose;
pub use values::Values;
pub(crate) use variant::Variant;
pub(crate) use walk::Walk;

use crate::memory::LINE;

/// The most elements in a tile.
pub const TILE: usize = 1024;

/// Cuts `range` into tiles.
pub(crate) fn tiles(range: std::ops::Range<usize>) -> impl Iterator<Item = std::ops::Range<usize>> {
    range.clone().step_by(TILE).map(move |start| start..range.end.min(start + TILE))
}

/// One cache line of scratch memory.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; LINE]);

/// Makes `lines` at least `bytes` long, and returns its start.
#[inline]
fn reserve(lines: &mut Vec<Line>, bytes: usize) -> *mut u8 {
    if lines.len() * LINE < bytes {
        lines.resize(bytes.div_ceil(LINE), Line([0; LINE]));
    }
    lines.as_mut_ptr().cast()
}
