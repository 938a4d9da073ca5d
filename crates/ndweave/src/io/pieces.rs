//! Writing an array in little memory, though it is pending, strided or on a GPU.

use std::io;

use ndweave_engine::cpu::memory;
use ndweave_formats::Elements;

use super::supervisor;
use crate::error::Result;
use crate::{Context, NdArray};
use ndweave_engine::host;

/// The most that is computed, compacted or fetched from a GPU at a time.
const PIECE_BYTES: usize = 16 << 20;
/// What that shrinks to, as the memory limit comes near.
const LEAST_PIECE_BYTES: usize = 64 << 10;

pub(super) struct Pieces(pub NdArray);

impl Elements for Pieces {
    fn pieces(&self, take: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        parts(&self.0).try_for_each(|part| {
            fetch(&part)
                .and_then(|here| host::with_bytes(&here.value, &mut *take))
                .map_err(io::Error::other)?
        })
    }
}

/// Slices that are small enough to store, and hold the elements in row-major order.
pub(super) fn parts(array: &NdArray) -> impl Iterator<Item = NdArray> + use<> {
    let most = (memory::room() / 4).clamp(LEAST_PIECE_BYTES, PIECE_BYTES);
    let mut later = vec![array.clone()];
    std::iter::from_fn(move || {
        loop {
            let part = later.pop()?;
            let bytes = part.size() * part.dtype().itemsize();
            let Some(axis) = part.shape().iter().position(|&len| len > 1).filter(|_| bytes > most)
            else {
                return Some(part);
            };
            // Halving keeps the slices of slices few, whatever the size.
            let len = part.shape()[axis];
            let step = (most / (bytes / len)).max(1);
            let first = len.div_ceil(step) / 2 * step;
            later.extend([part.range(axis, first, len - first), part.range(axis, 0, first)]);
        }
    })
}

/// The elements of a part, row-major and in main memory.
pub(super) fn fetch(part: &NdArray) -> Result<NdArray> {
    // Storing a slice of a pending array could store that array too.
    if part.is_pending() {
        return supervisor::compute(|| part.copied()?.to(Context::cpu()));
    }
    part.row_major()?.to(Context::cpu())
}
