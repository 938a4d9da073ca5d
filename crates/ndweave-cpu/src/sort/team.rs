//! Sharing lanes, or the parts of one lane, among threads.

use std::sync::{Mutex, OnceLock};

use crate::memory::OutOfMemory;
use crate::simd::Level;
use crate::threads;

/// The time that ordering takes per element, in additions.
const COST: usize = 8;
/// Short lanes are handed out in blocks of about this many elements.
const BLOCK: usize = 4 << 10;
/// Part of a lane is not worth a thread of its own below this many elements.
pub(super) const PIECE: usize = 16 << 10;

/// The instruction set and the threads for a piece of work.
#[derive(Clone, Copy)]
pub(super) struct Team {
    pub level: Level,
    pub threads: usize,
    work: usize,
}

impl Team {
    pub fn new(elements: usize) -> Team {
        let work = elements.saturating_mul(COST);
        Team { level: Level::current(), threads: threads::useful(work), work }
    }

    pub fn alone(self) -> Team {
        Team { threads: 1, ..self }
    }

    /// The length of the pieces that give each thread one of `len` elements.
    pub fn piece(self, len: usize) -> usize {
        len.div_ceil(self.threads).max(PIECE)
    }

    /// Calls `job` on each item. They are started in order.
    pub fn each<T>(self, items: impl ExactSizeIterator<Item = T> + Send, job: impl Fn(T) + Sync) {
        let (count, queue) = (items.len(), Mutex::new(items));
        self.run(count, &|| {
            let next = || queue.lock().expect("no panic under it").next();
            std::iter::from_fn(next).for_each(&job);
        });
    }

    /// Calls `job` on matching pieces of `source` and `out`, with the position where they start.
    #[inline(never)]
    pub fn zip<A: Sync, B: Send>(self, source: &[A], out: &mut [B], job: ZipJob<'_, A, B>) {
        if self.threads == 1 {
            return job(0, source, out);
        }
        let pieces = source.chunks(PIECE).zip(out.chunks_mut(PIECE)).enumerate();
        self.each(pieces, |(number, (source, out))| job(number * PIECE, source, out));
    }

    /// Calls `job` on pieces of `out`.
    #[inline(never)]
    pub fn pieces<T: Send>(self, out: &mut [T], job: &(dyn Fn(&mut [T]) + Sync)) {
        if self.threads == 1 { job(out) } else { self.each(out.chunks_mut(PIECE), job) }
    }

    /// Calls `worker` on up to `most` threads.
    #[inline(never)]
    fn run(self, most: usize, worker: &(dyn Fn() + Sync)) {
        if self.threads == 1 { worker() } else { threads::share(most, self.work, &|_| worker()) }
    }
}

type ZipJob<'a, A, B> = &'a (dyn Fn(usize, &[A], &mut [B]) + Sync);

/// Fills the results of some whole lanes. A team of several threads gets only one lane.
type BlockJob<'a, E, T> = &'a (dyn Fn(Team, &[E], &mut [T]) -> Result<(), OutOfMemory> + Sync);

/// Runs `job` over lanes of `len` elements, each of which has an equal share of `out`.
pub(super) fn for_blocks<E: Sync, T: Send>(
    lanes: &[E],
    len: usize,
    out: &mut [T],
    job: BlockJob<'_, E, T>,
) -> Result<(), OutOfMemory> {
    let (count, all) = (lanes.len() / len, Team::new(lanes.len()));
    let too_few = len >= 2 * PIECE && count < 4 * all.threads && !count.is_multiple_of(all.threads);
    let (across, within) = if too_few { (all.alone(), Team::new(len)) } else { (all, all.alone()) };
    let per_block = (BLOCK / len).clamp(1, count);
    let blocks = lanes.chunks(per_block * len).zip(out.chunks_mut(out.len() / count * per_block));
    let failure = OnceLock::new();
    across.each(blocks, |(block, out)| {
        if let Err(refused) = job(within, block, out) {
            failure.get_or_init(|| refused);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}
