//! Convolution as sums of products, a tile of the result at a time.
//!
//! The part of the signal that a tile reads is copied to scratch, with zeros around it. A tap of the
//! kernel is then an offset in that scratch, so one loop serves every rank, layout and border.

mod block;
mod geometry;
mod sums;
mod tile;

use std::ops::Range;

use ndweave_core::{DType, Layout};

use self::geometry::Geometry;
use self::tile::{Taps, Tiles};
use crate::memory::{Buffer, OutOfMemory, Scratch, SharedPtr};
use crate::term::{PRODUCTS_PER_ADDITION, Term};
use crate::threads;

/// Part of the convolution of two arrays of one rank, in `U32`, `U64`, `F32` or `F64`.
///
/// Each axis has the range of the full convolution that is wanted, or `None` if the arrays broadcast
/// along it. No array or range is empty. It is quickest if `kernel` is the smaller. The result is
/// row-major.
pub fn convolve(
    signal: (&Buffer, &Layout),
    kernel: (&Buffer, &Layout),
    wanted: &[Option<Range<usize>>],
) -> Result<Buffer, OutOfMemory> {
    let run = match signal.0.dtype() {
        DType::U32 => run::<u32>,
        DType::U64 => run::<u64>,
        DType::F32 => run::<f32>,
        _ => run::<f64>,
    };
    run(signal.0, kernel.0, &Geometry::new(signal.1, kernel.1, wanted))
}

fn run<T: Term>(
    signal: &Buffer,
    kernel: &Buffer,
    geometry: &Geometry,
) -> Result<Buffer, OutOfMemory> {
    let mut out = Buffer::new(T::STORED_AS, geometry.result.size())?;
    let (signal, kernel) = (signal.as_slice::<T>(), kernel.as_slice::<T>());
    let tiles = Tiles::new(geometry, signal, kernel, SharedPtr::new(out.as_mut_ptr()));
    let work = out.size().saturating_mul(2 + geometry.taps.size() / PRODUCTS_PER_ADDITION);
    let count = tiles.count();
    let scratch = Scratch::new(threads::useful(work).min(count), tiles.scratch_lengths())?;
    threads::share_runs(count, work, &|numbers| {
        scratch.lend(|[halo, spare]| {
            let mut taps = Taps::default();
            for tile in numbers {
                // SAFETY: `out` has the result's size and type, and each tile is handed out once.
                unsafe { tiles.compute(tile, halo, spare, &mut taps) };
            }
        });
    });
    Ok(out)
}
