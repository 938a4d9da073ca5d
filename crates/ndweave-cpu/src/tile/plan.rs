//! Lowered code, bound to the operands of one run.

use std::ops::Deref;
use std::sync::Arc;

use ndweave_core::{Program, Value};
use smallvec::SmallVec;

use super::TILE;
use super::cache::lowered;
use super::lowered::{Leaf, Lowered, Slot};
use super::variant::Variant;
use super::walk::Walk;
use crate::memory::Buffer;
use crate::simd::Level;
use crate::tuning;

/// A walk for each input. A `Cow` would do, but for making the lifetime invariant.
pub(crate) enum Walks<'a> {
    Borrowed(&'a [Walk<'a>]),
    Owned(Vec<Walk<'a>>),
}

impl<'a> Walks<'a> {
    /// The walks of a program's inputs when its axes nest as `order` lists them.
    pub fn new(program: &Program, buffers: &[&'a Buffer], order: &[usize]) -> Walks<'a> {
        assert_eq!(program.inputs().len(), buffers.len());
        let inputs = program.inputs().iter().zip(buffers);
        Walks::Owned(inputs.map(|(input, buffer)| Walk::reading(buffer, input, order)).collect())
    }
}

impl<'a> Deref for Walks<'a> {
    type Target = [Walk<'a>];

    #[inline]
    fn deref(&self) -> &[Walk<'a>] {
        match self {
            Walks::Borrowed(walks) => walks,
            Walks::Owned(walks) => walks,
        }
    }
}

/// A program, ready to run in one order of iteration.
pub(crate) struct Plan<'a> {
    pub code: Arc<Lowered>,
    /// The source of the constants.
    pub(super) program: &'a Program,
    pub(super) walks: Walks<'a>,
    /// The copies that some of the walks read in place of their inputs.
    _copies: Vec<Buffer>,
    /// The slots and widths of the loads whose next tiles are fetched during the arithmetic.
    pub(super) streams: SmallVec<[(Slot, usize); 2]>,
    /// Whether a tile must fit a register, even if the result goes straight to its place.
    pub(super) needs_registers: bool,
    pub size: usize,
    pub(super) period: usize,
    /// The time per element, in additions.
    cost: usize,
}

impl<'a> Plan<'a> {
    /// Plans `program` for tiles that never cross a multiple of `period`.
    pub fn new(program: &'a Program, walks: Walks<'a>, period: usize) -> Plan<'a> {
        Plan::with_results(program, &[program.result()], walks, period)
    }

    /// As [`Plan::new`], for any of the program's values.
    pub fn with_results(
        program: &'a Program,
        results: &[Value],
        mut walks: Walks<'a>,
        period: usize,
    ) -> Plan<'a> {
        let (size, mut _copies) = (program.size(), Vec::new());
        for (k, input) in program.inputs().iter().enumerate() {
            if let Some((walk, copy)) = walks[k].compacted(input.dtype, size) {
                let mut all = walks.to_vec();
                all[k] = walk;
                walks = Walks::Owned(all);
                _copies.push(copy);
            }
        }
        // The first two tests save a division.
        let holds_tiles = |walk: &Walk<'_>| {
            walk.row() == period || walk.row() > period && walk.row().is_multiple_of(period)
        };
        // What lies between the elements of a result is not ours to read.
        let step =
            |walk: &Walk<'_>| if holds_tiles(walk) && !walk.changing { walk.step() } else { 1 };
        let overwrites = walks.iter().any(|walk| walk.changing);
        let code = lowered(
            program,
            results,
            Variant::new(Level::current(), overwrites, walks.iter().map(step))
                .in_rows(period, size),
        );
        let (mut needs_registers, mut cost) = (code.needs_registers, code.cost);
        for load in code.loads.iter().filter(|load| !load.is_scalar()) {
            let walk = &walks[load.source];
            needs_registers |= walk.axes[0].stride != load.stride() || !holds_tiles(walk);
            if !walk.has_dense_rows() && walk.axes[0].stride != 0 {
                cost += tuning::GATHER_COST;
            }
        }
        let streams = if code.prefetches(size) { streams(&code, &walks) } else { SmallVec::new() };
        Plan { code, program, walks, _copies, streams, needs_registers, size, period, cost }
    }

    /// The work of running every tile, in additions.
    pub fn work(&self) -> usize {
        self.size.saturating_mul(self.cost)
    }

    /// Whether a tile passes from one loop to another, but waits for memory more than it computes.
    pub fn is_light_and_staged(&self) -> bool {
        self.code.has_stages && self.cost < tuning::LIGHT
    }
}

/// Picks the loads to prefetch: the large ones, except those that follow another through its memory.
fn streams(code: &Lowered, walks: &[Walk<'_>]) -> SmallVec<[(Slot, usize); 2]> {
    let is_large = |(_, walk): &(Slot, &Walk<'_>)| {
        walk.has_dense_rows()
            && walk.row() >= TILE
            && walk.footprint() >= tuning::MIN_PREFETCHED_BYTES
    };
    let loads = code.loads.iter().map(|&Leaf { slot, source, .. }| (slot, &walks[source]));
    let loads = loads.filter(is_large);
    let leads = |walk: &Walk<'_>| !loads.clone().any(|(_, other)| walk.trails(other));
    loads.clone().filter(|(_, walk)| leads(walk)).map(|(slot, walk)| (slot, walk.width)).collect()
}
