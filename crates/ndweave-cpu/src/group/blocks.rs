//! Cutting a group into blocks.
//!
//! The root is cut into slabs, and each stage in turn says which slabs of earlier ones it then needs. That is
//! the bounds inference of Halide (Ragan-Kelley and others, 2013), for ranges of positions.

use std::ops::Range;

use smallvec::SmallVec;

use super::slab;
use super::stage::{Source, Stage};
use crate::{threads, tuning};

/// A group, cut into blocks. No two share any of a stage that is kept.
pub struct Blocks<'a> {
    pub(super) stages: &'a [Stage<'a>],
    /// For each block, a slab of each stage.
    slabs: Vec<Range<usize>>,
    /// The most elements in a slab of each stage.
    pub(super) longest: Vec<usize>,
    /// The time for them all, in additions.
    pub(super) work: usize,
}

impl<'a> Blocks<'a> {
    /// Cuts up `stages`, or else gives one that doesn't suit that.
    pub fn new(stages: &'a [Stage<'a>]) -> Result<Blocks<'a>, usize> {
        let root = stages.len() - 1;
        assert!(stages[root].is_kept);
        let work = stages.iter().map(Stage::work).fold(0, usize::saturating_add);
        let work = tuning::shareable(work);
        let (threads, size) = (threads::useful(work), stages[root].size());
        let count = footprint(stages).div_ceil(tuning::BLOCK_BYTES).next_multiple_of(threads);
        let grain = grain(stages);
        let mut outcome = Err(root);
        // In a larger block a long lane is whole, and the rim of a stencil counts for less.
        for larger in [1, 2, 4, 8].into_iter().filter(|_| count <= tuning::MOST_BLOCKS) {
            let part = size.div_ceil(count) * larger;
            outcome = Blocks::cut(stages, (part / grain).max(1) * grain, work);
            if outcome.is_ok() || part >= size {
                break;
            }
        }
        let product = stages.iter().rposition(|stage| stage.product().is_some());
        let is_even =
            |blocks: &Blocks<'_>| tuning::keeps_busy(threads, blocks.count(), product.is_some());
        outcome.and_then(
            |blocks| {
                if is_even(&blocks) { Ok(blocks) } else { Err(product.unwrap_or(root)) }
            },
        )
    }

    /// The number of blocks.
    pub fn count(&self) -> usize {
        self.slabs.len() / self.stages.len()
    }

    /// The slab of each stage in one block.
    pub(super) fn slabs(&self, number: usize) -> &[Range<usize>] {
        &self.slabs[number * self.stages.len()..][..self.stages.len()]
    }

    /// The blocks that have about `size` elements of the root, or else a stage that they don't suit.
    fn cut(stages: &'a [Stage<'a>], size: usize, work: usize) -> Result<Blocks<'a>, usize> {
        let (last, root) = (stages.len() - 1, &stages[stages.len() - 1]);
        let mut blocks = Blocks { stages, slabs: Vec::new(), longest: vec![0; stages.len()], work };
        // How many elements of each stage the blocks so far compute.
        let mut totals = vec![0; stages.len()];
        for part in slab::cut(root.shape, root.free_axes(), size) {
            let first = blocks.slabs.len();
            blocks.slabs.resize(first + stages.len(), 0..0);
            let slabs = &mut blocks.slabs[first..];
            slabs[last] = part;
            for (k, stage) in stages.iter().enumerate().rev() {
                if slabs[k].is_empty() {
                    continue;
                }
                let slab = slab::around(stage.shape, stage.free_axes(), &slabs[k]);
                if !suits(stage, &slab, totals[k]) {
                    return Err(k);
                }
                totals[k] += slab.len();
                blocks.longest[k] = blocks.longest[k].max(slab.len());
                stage.reads(&slab, |source, read| {
                    let old = if slabs[source].is_empty() { &read } else { &slabs[source] };
                    slabs[source] = old.start.min(read.start)..old.end.max(read.end);
                });
                slabs[k] = slab;
            }
        }
        let has_gaps = |&k: &usize| stages[k].is_kept && totals[k] < stages[k].size();
        (0..last).rfind(has_gaps).map_or(Ok(blocks), Err)
    }
}

/// Whether a block can compute `slab` of `stage`, after earlier ones have computed so many `before` it.
fn suits(stage: &Stage<'_>, slab: &Range<usize>, before: usize) -> bool {
    let is_next = slab.start == before;
    let fits = slab.len() * stage.dtype.itemsize() <= tuning::LARGEST_SLAB;
    match stage.product() {
        Some(product) => is_next && fits && product.may_be_cut_at(slab.end),
        None if stage.is_kept => is_next,
        None => fits && tuning::repeats_little(before + slab.len(), stage.size()),
    }
}

/// The bytes that pass through the cache.
fn footprint(stages: &[Stage<'_>]) -> usize {
    let mut reads = SmallVec::<[(_, usize); 8]>::new();
    for operand in stages.iter().flat_map(|stage| &stage.operands) {
        for (source, input) in operand.sources.iter().zip(operand.program.inputs()) {
            let &Source::Stored(buffer) = source else { continue };
            let bytes =
                input.layout.without_repeats().size().min(buffer.size()) * input.dtype.itemsize();
            match reads.iter_mut().find(|(known, _)| std::ptr::eq(*known, buffer)) {
                Some((_, most)) => *most = bytes.max(*most),
                None => reads.push((buffer, bytes)),
            }
        }
    }
    let results = stages.iter().map(|stage| stage.size().saturating_mul(stage.dtype.itemsize()));
    reads.into_iter().map(|(_, bytes)| bytes).chain(results).fold(0, usize::saturating_add)
}

/// The elements of the root that go with the least part that each product can be cut into.
fn grain(stages: &[Stage<'_>]) -> usize {
    let size = stages[stages.len() - 1].size();
    let of = |stage: &Stage<'_>| Some(size.saturating_mul(stage.product()?.grain()) / stage.size());
    stages.iter().filter_map(of).fold(1, usize::max)
}
