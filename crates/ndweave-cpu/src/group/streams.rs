//! Choosing which stage's arithmetic hides which of a group's trips to memory.

use std::ops::Range;

use ndweave_core::Input;
use smallvec::SmallVec;

use super::stage::{Core, Source, Stage};
use crate::memory::{MIN_STREAMED_BYTES, SharedPtr};
use crate::tuning;

/// A large array that the blocks pass through from end to end.
pub(super) struct Stream {
    /// The stage that fetches it ahead of its use.
    pub carrier: usize,
    /// The stage that reads it or writes it.
    user: usize,
    /// Its start, if it is read.
    input: Option<SharedPtr>,
    size: usize,
    width: usize,
}

impl Stream {
    /// Where the elements start that are wanted next, by a block with these `slabs`: those that it will write,
    /// or those that the next block will read. `kept` has the start of each stage that is kept.
    pub fn next(
        &self,
        stages: &[Stage<'_>],
        slabs: &[Range<usize>],
        kept: &[Option<SharedPtr>],
    ) -> *mut u8 {
        let slab = &slabs[self.user];
        let done = if self.input.is_some() { slab.end } else { slab.start };
        let position = done as u128 * self.size as u128 / stages[self.user].size() as u128;
        let start = self.input.or(kept[self.user]).expect("a stage that is written is kept");
        start.get::<u8>().wrapping_add(position as usize * self.width)
    }
}

/// The streams of these `stages`, up to two for each carrier.
pub(super) fn choose(stages: &[Stage<'_>]) -> Vec<Stream> {
    let mut streams = Vec::<Stream>::new();
    for mut stream in candidates(stages) {
        // What a block writes is wanted by then.
        let latest = if stream.input.is_some() { stages.len() } else { stream.user };
        let load = |k: usize| streams.iter().filter(|other| other.carrier == k).count();
        let free = (0..latest).filter(|&k| load(k) < 2 && can_carry(&stages[k], &stream));
        if let Some(carrier) = free.max_by_key(|&k| stages[k].work() / (1 + load(k))) {
            stream.carrier = carrier;
            streams.push(stream);
        }
    }
    streams
}

/// Whether stage `k` writes around the cache. Only the root may, which no other reads.
pub(super) fn is_streamed(stages: &[Stage<'_>], k: usize) -> bool {
    let stage = &stages[k];
    matches!((stage.core, &stage.operands[..]), (Core::Store, [_]))
        && k + 1 == stages.len()
        && stage.size() * stage.dtype.itemsize() >= MIN_STREAMED_BYTES
}

/// The large results and gapless inputs, with no carriers yet.
fn candidates(stages: &[Stage<'_>]) -> SmallVec<[Stream; 4]> {
    let mut all = SmallVec::<[Stream; 4]>::new();
    for (user, stage) in stages.iter().enumerate().rev() {
        let stream = |input, size, width| Stream { carrier: 0, user, input, size, width };
        let is_cached = stage.is_kept && !is_streamed(stages, user);
        all.extend(is_cached.then(|| stream(None, stage.size(), stage.dtype.itemsize())));
        // A product reads all of its right factor for each block.
        let count = if matches!(stage.core, Core::MatMul) { 1 } else { stage.operands.len() };
        for operand in &stage.operands[..count] {
            for (source, Input { dtype, layout }) in
                operand.sources.iter().zip(operand.program.inputs())
            {
                let Source::Stored(buffer) = source else { continue };
                let start = buffer.as_ptr().wrapping_add(layout.offset * dtype.itemsize());
                let is_known = |known: &Stream| {
                    known.input.is_some_and(|at| at.get::<u8>().cast_const() == start)
                };
                if layout.is_row_major() && !all.iter().any(is_known) {
                    all.push(stream(Some(SharedPtr::new(start)), layout.size(), dtype.itemsize()));
                }
            }
        }
    }
    all.retain(|stream| stream.size * stream.width >= tuning::MIN_PREFETCHED_BYTES);
    all
}

/// Whether `stage` computes about as many elements as `stream` has, and as wide, and gains by fetching it.
fn can_carry(stage: &Stage<'_>, stream: &Stream) -> bool {
    let ([operand], Core::Store | Core::Reduce(..)) = (&stage.operands[..], stage.core) else {
        return false;
    };
    let program = operand.program;
    // Short lanes may be unrolled, into a program of fewer elements.
    let is_unrolled = (2..=tuning::SHORT_COMPARED_LANE).contains(&(program.size() / stage.size()));
    program.instrs().len() > 1
        && !is_unrolled
        && tuning::fetches_behind(program.cost() as usize, stream.size * stream.width)
        && program.dtype().itemsize() == stream.width
        && program.size().abs_diff(stream.size) <= stream.size / 4
}
