//! One kernel of a group, and how to compute any slab of it.

use std::fmt;
use std::ops::Range;

use ndweave_core::{
    AxisSet, DType, Dims, Input, Layout, MAX_RANK, Program, Ranges, Reduction, volume,
};
use smallvec::SmallVec;

use super::slab;
use crate::matmul::{self, Whole};
use crate::memory::{Buffer, OutOfMemory};
use crate::select::{Positions, gather_into};
use crate::tile::Values;
use crate::{reduce, store};

/// What a stage does with its operands. Each has the stage's rank, unless it says otherwise.
#[derive(Clone, Copy, Debug)]
pub enum Core {
    /// Stores each operand from its corner on. Together they fill the stage.
    Store,
    /// Folds the one operand along these axes, which the stage has at length 1.
    Reduce(Reduction, AxisSet),
    /// Copies runs, which are the stage's last axis. The first operand only loads, from where they would
    /// start if the second, which shifts them, were 0. Neither has that axis.
    Gather,
    /// Multiplies two operands that only load.
    MatMul,
}

impl fmt::Display for Core {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Core::Store => write!(f, "store"),
            Core::Reduce(reduction, axes) => {
                let axes = Vec::from_iter((0..MAX_RANK).filter(|&axis| axes.contains(axis)));
                write!(f, "{} along {axes:?}", reduction.name())
            }
            Core::Gather => write!(f, "gather"),
            Core::MatMul => write!(f, "matmul"),
        }
    }
}

/// Where a program's input is.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// In memory.
    Stored(&'a Buffer),
    /// In the earlier stage with this number, as if all of that were stored in row-major order.
    Stage(usize),
}

/// The values that a stage takes.
pub struct Operand<'a> {
    /// What gives them.
    pub program: &'a Program,
    /// Where each of its inputs is.
    pub sources: Vec<Source<'a>>,
    /// The stage's index for its first value.
    pub corner: &'a [usize],
}

/// A kernel whose result is row-major, and not empty.
pub struct Stage<'a> {
    /// The shape of the result.
    pub shape: &'a [usize],
    /// Its dtype.
    pub dtype: DType,
    /// What computes it.
    pub core: Core,
    /// What that takes.
    pub operands: Vec<Operand<'a>>,
    /// Whether all of it is stored, as the root is. Otherwise each thread holds one slab at a time.
    pub is_kept: bool,
}

impl Stage<'_> {
    pub(super) fn size(&self) -> usize {
        volume(self.shape)
    }

    /// How many of its first axes a slab may cut.
    pub(super) fn free_axes(&self) -> usize {
        self.shape.len() - usize::from(matches!(self.core, Core::Gather | Core::MatMul))
    }

    /// The product, if it is one.
    pub(super) fn product(&self) -> Option<Whole> {
        matches!(self.core, Core::MatMul)
            .then(|| Whole::of(self.operands[0].program.shape(), self.operands[1].program.shape()))
    }

    /// Its time, in additions.
    pub(super) fn work(&self) -> usize {
        let of = |Operand { program, .. }: &Operand<'_>| {
            program.size().saturating_mul(1 + program.cost() as usize)
        };
        let operands = || self.operands.iter().map(of).fold(self.size(), usize::saturating_add);
        self.product().map_or_else(operands, Whole::work)
    }

    /// The part of operand `k` that is needed for these `ranges` of the result, if any is.
    fn part_of(&self, k: usize, ranges: &Ranges) -> Option<Ranges> {
        let Operand { program, corner, .. } = &self.operands[k];
        let is_whole = |axis: usize| match self.core {
            Core::Store | Core::Gather => false,
            Core::Reduce(_, axes) => axes.contains(axis),
            // The left factor is read by rows, and the right by matrices.
            Core::MatMul => axis + 1 + k >= ranges.len(),
        };
        let part = |(axis, &len): (usize, &usize)| {
            let own = |index: usize| index.saturating_sub(corner[axis]).min(len);
            let range = if is_whole(axis) {
                0..len
            } else {
                own(ranges[axis].start)..own(ranges[axis].end)
            };
            (!range.is_empty()).then_some(range)
        };
        program.shape().iter().enumerate().map(part).collect()
    }

    /// Calls `visit` with each stage that `slab` reads, and the positions that it reads there.
    pub(super) fn reads(&self, slab: &Range<usize>, mut visit: impl FnMut(usize, Range<usize>)) {
        let mut ranges = None;
        for (k, operand) in self.operands.iter().enumerate() {
            let mut part = None;
            for (source, input) in operand.sources.iter().zip(operand.program.inputs()) {
                let &Source::Stage(number) = source else { continue };
                let ranges = ranges.get_or_insert_with(|| slab::ranges(self.shape, slab));
                if let Some(part) = part.get_or_insert_with(|| self.part_of(k, ranges)) {
                    let extent = input.layout.cropped(part).extent();
                    visit(number, extent.start as usize..extent.end as usize);
                }
            }
        }
    }

    /// Computes `slab` into `out`. `done` has a slab of each earlier stage, and where that starts.
    pub(super) fn compute(
        &self,
        slab: &Range<usize>,
        done: &[(Buffer, usize)],
        out: &mut Buffer,
    ) -> Result<(), OutOfMemory> {
        let ranges = slab::ranges(self.shape, slab);
        let place = Layout::row_major(&ranges.iter().map(Range::len).collect::<Dims>());
        let part =
            |k: usize| self.part_of(k, &ranges).map(|part| self.operands[k].bind(&part, done));
        let needed = |k: usize| part(k).expect("only a piece can lie outside a slab");
        match self.core {
            Core::Store => {
                for (k, Operand { corner, .. }) in self.operands.iter().enumerate() {
                    let Some((program, inputs)) = part(k) else { continue };
                    let within = corner
                        .iter()
                        .zip(&ranges)
                        .map(|(at, range)| at.saturating_sub(range.start));
                    let region = place.piece(&within.collect::<Dims>(), program.shape());
                    store(&program, inputs.into_iter().map(Some), out, &region);
                }
            }
            Core::Reduce(reduction, axes) => {
                let (program, inputs) = needed(0);
                let (results, layout) = reduce(&program, &inputs, reduction, axes)?;
                if layout.is_row_major() {
                    out.as_mut_bytes().copy_from_slice(results.as_bytes());
                    return Ok(());
                }
                let mut copy = Program::new(&place.shape);
                let input = copy.input(Input { dtype: self.dtype, layout });
                copy.load(input);
                store(&copy, [Some(&results)].into_iter(), out, &place);
            }
            Core::Gather => {
                let [(starts, source), (shifts, inputs)] = [0, 1].map(needed);
                let (layout, run) = (&starts.inputs()[0].layout, self.shape[self.free_axes()]);
                gather_into(
                    source[0],
                    Positions { layout, shifts: Values(&shifts, &inputs), run },
                    out,
                );
            }
            Core::MatMul => {
                let factors = [0, 1].map(needed);
                let [a, b] =
                    factors.each_ref().map(|(load, source)| (source[0], &load.inputs()[0].layout));
                matmul::part(self.product().expect("it is one"), a, b, (out, &place))?;
            }
        }
        Ok(())
    }
}

impl Operand<'_> {
    /// The program for `part` of the values, and the buffers that it reads.
    fn bind<'b>(
        &'b self,
        part: &Ranges,
        done: &'b [(Buffer, usize)],
    ) -> (Program, SmallVec<[&'b Buffer; 8]>) {
        let mut program = self.program.cropped(part);
        let buffer = |(input, source): (usize, &Source<'b>)| match *source {
            Source::Stored(buffer) => buffer,
            Source::Stage(number) => {
                let (slab, start) = &done[number];
                program.move_input(input, program.inputs()[input].layout.offset - start);
                slab
            }
        };
        let buffers = self.sources.iter().enumerate().map(buffer).collect();
        (program, buffers)
    }
}
