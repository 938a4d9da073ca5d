//! Keeping the elements that a mask chooses.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndweave_core::DType;

use crate::memory::{Buffer, OutOfMemory, SharedPtr, by_width};
use crate::simd::{Level, vectorize};
use crate::threads;
use crate::tile::{Machine, TILE, Values, tiles};

/// The elements that one task looks at.
const TASK: usize = 64 * TILE;

/// The `values`, in row-major order, for which `mask` is true.
pub fn compress(values: Values<'_>, mask: &[bool]) -> Result<Buffer, OutOfMemory> {
    fn of_width<const W: usize>(values: Values<'_>, mask: &[bool]) -> Result<Buffer, OutOfMemory> {
        let plan = values.plan();
        keep::<W, _>(values.dtype(), mask, plan.work(), || {
            let mut machine = Machine::new(&plan);
            move |tile: Range<usize>, kept: &mut [[u8; W]; TILE]| {
                pack(
                    machine.bits::<u8>(tile.clone()).as_chunks().0.iter().copied(),
                    &mask[tile],
                    kept,
                )
            }
        })
    }
    assert_eq!(values.size(), mask.len());
    if mask.is_empty() {
        return Buffer::new(values.dtype(), 0);
    }
    by_width!(values.dtype().itemsize(), of_width)(values, mask)
}

/// The positions, as `I64`, at which `mask` is true.
pub fn positions_of(mask: &[bool]) -> Result<Buffer, OutOfMemory> {
    keep(DType::I64, mask, 0, || {
        |tile: Range<usize>, kept: &mut _| {
            pack(tile.clone().map(|at| (at as i64).to_ne_bytes()), &mask[tile], kept)
        }
    })
}

/// Writes every value, and moves on after those that are chosen, so that there is no branch.
#[inline]
fn pack<T>(values: impl Iterator<Item = T>, mask: &[bool], kept: &mut [T; TILE]) {
    let mut len = 0;
    for (value, &chosen) in values.zip(mask) {
        kept[len % TILE] = value;
        len += usize::from(chosen);
    }
}

/// Counts each task's results to know where they go, then has each thread's packer make them.
fn keep<const W: usize, P: FnMut(Range<usize>, &mut [[u8; W]; TILE])>(
    dtype: DType,
    mask: &[bool],
    work: usize,
    packer: impl Fn() -> P + Sync,
) -> Result<Buffer, OutOfMemory> {
    assert_eq!(dtype.itemsize(), W);
    let range = |task: usize| task * TASK..mask.len().min((task + 1) * TASK);
    let counts: Vec<_> = mask.chunks(TASK).map(|_| AtomicUsize::new(0)).collect();
    threads::share(counts.len(), mask.len() / 4, &|tasks| {
        for task in tasks {
            counts[task].store(mask[range(task)].chunks(TILE).map(count).sum(), Relaxed);
        }
    });
    let mut total = 0;
    let start = |count: AtomicUsize| {
        let start = total;
        total += count.into_inner();
        start
    };
    let starts: Vec<usize> = counts.into_iter().map(start).collect();

    let mut out = Buffer::new(dtype, total)?;
    let results = SharedPtr::new(out.as_mut_ptr());
    threads::share(starts.len(), work.saturating_add(4 * mask.len()), &|tasks| {
        let (mut pack, mut kept) = (packer(), [[0; W]; TILE]);
        for task in tasks {
            let mut to = results.get::<[u8; W]>().wrapping_add(starts[task]);
            for tile in tiles(range(task)) {
                let len = count(&mask[tile.clone()]);
                if len > 0 {
                    pack(tile, &mut kept);
                    // SAFETY: these are the counts that gave each task its own part of the result.
                    unsafe { to.copy_from_nonoverlapping(kept.as_ptr(), len) };
                    to = to.wrapping_add(len);
                }
            }
        }
    });
    Ok(out)
}

/// The number of true values in at most a tile.
fn count(mask: &[bool]) -> usize {
    vectorize!(Level::current(), mask.iter().map(|&chosen| u16::from(chosen)).sum::<u16>()).into()
}
