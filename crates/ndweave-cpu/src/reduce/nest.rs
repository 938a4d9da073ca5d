//! Visiting a reduction's lanes in an order that suits memory.
//!
//! The axes are nested as `[groups, lane, columns]`: the reduced axes in the middle, between the kept
//! axes that are outside and inside them in memory. They keep their own order, unless no order can change
//! the result.

use std::ops::Range;

use bytemuck::Pod;
use ndweave_core::{AxisSet, Dims, Input, Instr, Kind, Layout, Program, Reduction};

use super::accumulators::ACCUMULATORS;
use super::loops::Loops;
use super::partials::{Partial, Row};
use super::tree::{self, RUN};
use crate::memory::Buffer;
use crate::simd::Level;
use crate::tile::{TILE, Walks};
use crate::tuning;

const _: () = assert!(TILE == 2 * RUN);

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
        _ => ACCUMULATORS - 1,
    }
}

/// What one unit of work folds.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    /// This many lanes, each of which fits a tile.
    Lanes(usize),
    /// One long lane.
    Lane,
    /// This many neighbouring columns of one group.
    Strip(usize),
}

/// The loops of one reduction: over groups, along a lane, and over columns.
pub(super) struct LoopNest<'a> {
    pub program: &'a Program,
    /// The bytes of the program's input, if all that it does is read that.
    loaded: Option<&'a [u8]>,
    pub walks: Walks<'a>,
    pub groups: usize,
    pub lane: usize,
    pub columns: usize,
    pub level: Level,
}

impl<'a> LoopNest<'a> {
    /// Orders the loops, and says how the results will be laid out.
    pub fn new(
        program: &'a Program,
        inputs: &'a [&'a Buffer],
        reduction: Reduction,
        axes: AxisSet,
    ) -> (LoopNest<'a>, Layout) {
        let shape = program.shape();
        let lane = axes.volume(shape);
        let loaded =
            matches!(program.instrs(), [(Instr::Load(0), _)]).then(|| inputs[0].as_bytes());
        if let [_] = shape
            && axes.contains(0)
        {
            // A vector leaves no order to choose.
            let (walks, level) = (Walks::new(program, inputs, &[0]), Level::current());
            let nest = LoopNest { program, loaded, walks, groups: 1, lane, columns: 1, level };
            return (nest, Layout::row_major(&[1]));
        }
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
        } else if columns <= tuning::SHORT_LANE && lane >= TILE / 4 {
            // A few columns that are only computed, as the components of a force are, go one at a time.
            let is_cheap_to_reread = |Input { dtype, layout }: &Input| {
                let bytes = |layout: &Layout| layout.size().saturating_mul(dtype.itemsize());
                kept[outside..].iter().all(|&axis| layout.strides[axis] == 0)
                    || tuning::compacts(lane, bytes(&layout.without_repeats()), bytes(layout))
            };
            if columns > 1 && program.inputs().iter().all(is_cheap_to_reread) {
                outside = kept.len();
            }
        }
        let is_exact = Kind::of(program.dtype()) < Kind::Float
            && !matches!(reduction, Reduction::ArgMax | Reduction::ArgMin);
        let reduced = (0..shape.len()).map(|axis| if is_exact { in_memory[axis] } else { axis });
        let reduced = reduced.filter(|&axis| axes.contains(axis));
        let (outer, inner) = kept.split_at(outside);
        let order: Dims =
            outer.iter().copied().chain(reduced).chain(inner.iter().copied()).collect();

        let (walks, level) = (Walks::new(program, inputs, &order), Level::current());
        let nest = LoopNest {
            program,
            loaded,
            walks,
            groups: volume(outer),
            lane,
            columns: volume(inner),
            level,
        };
        (nest, Layout::dense(&axes.collapsed(shape), order.into_iter()))
    }

    /// The kind of unit, how many there are, and the period that their tiles keep within.
    pub fn units(&self) -> (Unit, usize, usize) {
        let LoopNest { groups, lane, columns, .. } = *self;
        let size = self.program.size();
        match columns {
            1 if lane <= TILE => {
                let count = self.lanes_per_tile() * TILES_PER_UNIT;
                (Unit::Lanes(count), groups.div_ceil(count), if lane <= RUN { size } else { lane })
            }
            1 => (Unit::Lane, groups, lane),
            ..=RUN => (Unit::Strip(columns), groups, size),
            _ => {
                let width =
                    columns.div_ceil(columns.div_ceil(STRIP)).next_multiple_of(ACCUMULATORS);
                (Unit::Strip(width), groups * columns.div_ceil(width), columns)
            }
        }
    }

    /// How many short lanes are computed together. They are best folded by eights.
    pub fn lanes_per_tile(&self) -> usize {
        let most = TILE / self.lane;
        if most >= 8 { most - most % 8 } else { most }
    }

    /// The positions in the result of the lanes of unit `number`.
    pub fn outputs(&self, unit: Unit, number: usize) -> Range<usize> {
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
    pub fn stored<T: Pod>(&self, range: Range<usize>) -> Option<&'a [T]> {
        let (items, start) =
            (bytemuck::cast_slice::<_, T>(self.loaded?), self.walks[0].dense(&range)?);
        Some(&items[(start.addr() - items.as_ptr().addr()) / size_of::<T>()..][..range.len()])
    }

    /// Four [`stored`](LoopNest::stored) rows of `len` items, `pitch` apart from `start` on.
    pub fn four_rows<T: Pod>(
        &self,
        start: usize,
        len: usize,
        pitch: usize,
    ) -> Option<[&'a [T]; 4]> {
        let row = |k: usize| self.stored(start + k * pitch..start + k * pitch + len);
        Some([row(0)?, row(1)?, row(2)?, row(3)?])
    }

    pub fn merge_rows<T, P: Partial>(
        &self,
        loops: &dyn Loops<T, P>,
        range: Range<usize>,
        piece: usize,
        leaf: &mut dyn FnMut(Range<usize>) -> Row<P>,
    ) -> Row<P> {
        tree::pairwise(range, piece, leaf, &|mut left, mut right, join| {
            loops.merge_each(self.level, left.partials(), right.partials(), join);
            left
        })
    }
}
