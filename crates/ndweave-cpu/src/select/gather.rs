//! Reading from chosen positions.

use super::RANDOM_ACCESS;
use super::positions::{Finder, Positions};
use crate::memory::{self, Buffer, OutOfMemory, by_width};
use crate::threads;
use crate::tile::tiles;

/// Copies the run of `source` at each of `positions`.
pub fn gather(source: &Buffer, positions: Positions<'_>) -> Result<Buffer, OutOfMemory> {
    let mut out = Buffer::new(source.dtype(), positions.count() * positions.run)?;
    if out.size() > 0 {
        gather_into(source, positions, &mut out);
    }
    Ok(out)
}

/// As [`gather`], into all of `out`, which is not empty.
pub(crate) fn gather_into(source: &Buffer, positions: Positions<'_>, out: &mut Buffer) {
    assert!(out.dtype() == source.dtype() && out.size() == positions.count() * positions.run);
    by_width!(source.dtype().itemsize(), fill)(source, positions, out);
}

fn fill<const W: usize>(source: &Buffer, positions: Positions<'_>, out: &mut Buffer) {
    let (plan, run) = (positions.shifts.plan(), positions.run);
    let source = source.as_bytes().as_chunks::<W>().0;
    let work = plan.work().saturating_add(positions.count().saturating_mul(RANDOM_ACCESS + run));
    let streaming = out.bytes() >= memory::MIN_STREAMED_BYTES && run * W >= 4 * memory::LINE;
    let out = out.as_mut_bytes().as_chunks_mut::<W>().0;

    threads::share_parts(out, run, work, &|parts| {
        let mut finder = Finder::new(positions, &plan);
        for (start, part) in parts {
            let first = start / run;
            for tile in tiles(first..first + part.len() / run) {
                let out = &mut part[(tile.start - first) * run..(tile.end - first) * run];
                let positions = finder.find(tile);
                if run == 1 {
                    out.iter_mut().zip(positions).for_each(|(out, &at)| *out = source[at as usize]);
                } else {
                    copy_runs(source, positions, run, out, streaming);
                }
            }
        }
    });
}

fn copy_runs<const W: usize>(
    source: &[[u8; W]],
    positions: &[i64],
    run: usize,
    out: &mut [[u8; W]],
    streaming: bool,
) {
    /// How many runs ahead to prefetch, and how much of each: the CPU follows a long one by itself.
    const AHEAD: usize = 4;
    const HEAD_BYTES: usize = 512;

    for (k, (out, &at)) in out.chunks_exact_mut(run).zip(positions).enumerate() {
        if let Some(&later) = positions.get(k + AHEAD) {
            let later = source.as_ptr().wrapping_add(later as usize);
            memory::prefetch(later.cast(), HEAD_BYTES.min(run * W));
        }
        let from = &source[at as usize..][..run];
        if streaming {
            // SAFETY: the slices are as long, and the streaming ends below.
            unsafe { memory::stream(out.as_mut_ptr().cast(), from.as_ptr().cast(), run * W) };
        } else {
            out.copy_from_slice(from);
        }
    }
    if streaming {
        memory::end_streaming();
    }
}
