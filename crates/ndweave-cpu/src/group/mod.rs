//! Running several kernels as one pass, a block at a time, so that what lies between them stays in cache.
//!
//! A *group* is a list of *stages*, each of which is a kernel that may read earlier ones. The last is the
//! *root*. A *block* is a part of the root, with the parts of the other stages that it needs.
//!
//! | module | job |
//! |---|---|
//! | `slab` | the parts of an array that a block can have |
//! | `stage` | a stage: what a slab of it reads, and how to compute that slab |
//! | `blocks` | cutting a group into blocks, or saying which stage prevents that |
//! | `streams` | fetching memory for one stage while another computes |

mod blocks;
mod slab;
mod stage;
mod streams;

use std::sync::OnceLock;

use smallvec::SmallVec;

pub use self::blocks::Blocks;
pub use self::stage::{Core, Operand, Source, Stage};
use self::streams::Stream;
use crate::memory::{Buffer, OutOfMemory, SharedPtr};
use crate::threads;
use crate::tile::Hints;

/// Computes the stages that are kept, in order, each into a new row-major buffer.
pub fn run(blocks: &Blocks<'_>) -> Result<Vec<Buffer>, OutOfMemory> {
    let stages = blocks.stages;
    let allocate =
        |stage: &Stage<'_>| stage.is_kept.then(|| Buffer::new(stage.dtype, stage.size()));
    let mut kept: Vec<_> =
        stages.iter().map(|stage| allocate(stage).transpose()).collect::<Result<_, _>>()?;
    let starts: Vec<_> = kept
        .iter_mut()
        .map(|all| all.as_mut().map(|all| SharedPtr::new(all.as_mut_ptr())))
        .collect();
    let (streams, refusal) = (streams::choose(stages), OnceLock::new());
    threads::share(blocks.count(), blocks.work, &|numbers| {
        // SAFETY: each number is handed out once, and `starts` are those of whole stages.
        let task = || unsafe { compute(blocks, &streams, &starts, numbers) };
        if let Err(refused) = threads::alone(task) {
            let _ = refusal.set(refused);
        }
    });
    refusal.into_inner().map_or_else(|| Ok(kept.into_iter().flatten().collect()), Err)
}

/// Takes each of the blocks with these `numbers` through all the stages.
///
/// # Safety
///
/// `kept` has the start of all the memory of each stage that is kept, and no other thread has these blocks.
unsafe fn compute(
    blocks: &Blocks<'_>,
    streams: &[Stream],
    kept: &[Option<SharedPtr>],
    numbers: impl Iterator<Item = usize>,
) -> Result<(), OutOfMemory> {
    let stages = blocks.stages;
    let room = |(k, stage): (usize, &Stage<'_>)| {
        Buffer::new(stage.dtype, if stage.is_kept { 0 } else { blocks.longest[k] })
    };
    let mut scratch: Vec<_> = stages.iter().enumerate().map(room).collect::<Result<_, _>>()?;
    let rooms: Vec<_> = scratch.iter_mut().map(Buffer::as_mut_ptr).collect();
    for slabs in numbers.map(|number| blocks.slabs(number)) {
        let mut done = SmallVec::<[(Buffer, usize); 8]>::new();
        for (k, (stage, slab)) in stages.iter().zip(slabs).enumerate() {
            let place = kept[k].map_or(rooms[k], |all| {
                all.get::<u8>().wrapping_add(slab.start * stage.dtype.itemsize())
            });
            // SAFETY: no two blocks share any of a kept stage, and the scratch has room for any slab.
            let mut out = unsafe { Buffer::lent(stage.dtype, place, slab.len()) };
            if !slab.is_empty() {
                let carried = streams.iter().filter(|stream| stream.carrier == k);
                let mut starts = carried.map(|stream| stream.next(stages, slabs, kept));
                let ahead = starts.next().map(|first| [first, starts.next().unwrap_or(first)]);
                let hints = Hints { ahead, is_streamed: streams::is_streamed(stages, k) };
                hints.during(|| stage.compute(slab, &done, &mut out))?;
            }
            done.push((out, slab.start));
        }
    }
    Ok(())
}
