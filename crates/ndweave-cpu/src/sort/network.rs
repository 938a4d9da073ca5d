//! Sorting a few words in vector registers, with Batcher's bitonic network.
//!
//! The words form a table with one vector per row, and are numbered down its columns. Most steps
//! then compare whole rows, and need no shuffle.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::word::{Shuffle, Word, vector_or_scalar};
use crate::simd::Level;

const MOST_ROWS: usize = 16;

/// The most words that [`sort`] takes.
pub(super) const fn capacity<W: Word>() -> usize {
    MOST_ROWS * W::LANES
}

/// Sorts `words[range]`. No word before it may be greater than one in it, nor any after it less:
/// neighbours fill up the table, and are sorted too.
#[inline]
pub(super) fn sort<W: Word>(level: Level, words: &mut [W], range: Range<usize>) {
    let size = range.len().next_power_of_two().max(2 * W::LANES);
    if let Some(last_start) = words.len().checked_sub(size) {
        return sort_table(level, &mut words[range.start.min(last_start)..][..size]);
    }
    let words = &mut words[range];
    if words.len() <= 4 {
        return sort_few(words);
    }
    let mut padded = [W::max_value(); capacity::<i32>()];
    padded[..words.len()].copy_from_slice(words);
    sort_table(level, &mut padded[..size]);
    words.copy_from_slice(&padded[..words.len()]);
}

/// Insertion sort, without a branch on the words.
#[inline]
fn sort_few<W: Word>(words: &mut [W]) {
    for end in 1..words.len() {
        let mut carried = words[end];
        for word in &mut words[..end] {
            (*word, carried) = (carried.min(*word), carried.max(*word));
        }
        words[end] = carried;
    }
}

#[inline(never)]
fn sort_table<W: Word>(level: Level, words: &mut [W]) {
    vector_or_scalar!(
        level,
        simd => match words.len() / W::LANES {
            2 => sort_rows::<_, W, 2>(simd, words),
            4 => sort_rows::<_, W, 4>(simd, words),
            8 => sort_rows::<_, W, 8>(simd, words),
            _ => sort_rows::<_, W, MOST_ROWS>(simd, words),
        },
        words.sort_unstable()
    )
}

#[inline(always)]
fn sort_rows<S: Simd, W: Word, const ROWS: usize>(simd: S, words: &mut [W]) {
    let words = &mut words[..ROWS * W::LANES];
    let mut rows = [W::Vector::<S>::splat(simd, W::zero()); ROWS];
    for (r, row) in rows.iter_mut().enumerate() {
        *row = SimdBase::from_slice(simd, &words[r * W::LANES..][..W::LANES]);
    }

    // Each merge compares mirrored words of two sorted runs, then words at halving distances.
    macro_rules! merges {
        ($([$mirror:literal $(, $distance:literal)*])*) => {$(
            if const { $mirror < ROWS * W::LANES } {
                exchange::<S, W, ROWS, $mirror>(simd, &mut rows);
                $(exchange::<S, W, ROWS, $distance>(simd, &mut rows);)*
            }
        )*};
    }
    merges!([1] [3, 1] [7, 2, 1] [15, 4, 2, 1] [31, 8, 4, 2, 1] [63, 16, 8, 4, 2, 1]);
    merges!([127, 32, 16, 8, 4, 2, 1]);

    // Transposing a band of rows takes one round of interleaving for each bit of its height.
    let band = ROWS.min(W::LANES);
    rows = interleave(rows, band);
    if band >= 4 {
        rows = interleave(rows, band);
    }
    if band >= 8 {
        rows = interleave(rows, band);
    }
    for (r, row) in rows.iter().enumerate() {
        let place = r % band * (ROWS / band) + r / band;
        row.store_slice(&mut words[place * W::LANES..][..W::LANES]);
    }
}

/// Orders each pair of words whose numbers differ in the bits of `FLIP`.
#[inline(always)]
fn exchange<S: Simd, W: Word, const ROWS: usize, const FLIP: usize>(
    simd: S,
    rows: &mut [W::Vector<S>; ROWS],
) {
    let shuffle = u8x32::load_array(simd, const { flip_lanes(FLIP / ROWS * size_of::<W>()) });
    let upper =
        <W::Vector<S> as SimdBase<S>>::Mask::from_bitmask(simd, const { upper_lanes(FLIP / ROWS) });
    for r in 0..ROWS {
        let partner = r ^ (FLIP % ROWS);
        if partner < r {
            continue;
        }
        let (a, b) = (rows[r], rows[partner]);
        if const { FLIP < ROWS } {
            (rows[r], rows[partner]) = (a.min(b), a.max(b));
        } else {
            let b = b.swizzle_dyn(shuffle);
            let (low, high) = (a.min(b), a.max(b));
            rows[partner] = upper.select(low, high).swizzle_dyn(shuffle);
            rows[r] = upper.select(high, low);
        }
    }
}

/// Swaps the bytes whose positions differ in the bits of `flip`.
const fn flip_lanes(flip: usize) -> Shuffle {
    let (mut shuffle, mut byte) = ([0; 32], 0);
    while byte < shuffle.len() {
        shuffle[byte] = (byte ^ flip) as u8;
        byte += 1;
    }
    shuffle
}

/// The set of lanes that come after their partner, which differs in the bits of `flip`.
const fn upper_lanes(flip: usize) -> u64 {
    match flip {
        0 | 1 => 0b1010_1010,
        2 | 3 => 0b1100_1100,
        _ => 0b1111_0000,
    }
}

/// Interleaves the first half of each `band` rows with the second.
#[inline(always)]
fn interleave<S: Simd, V: SimdBase<S>, const ROWS: usize>(
    rows: [V; ROWS],
    band: usize,
) -> [V; ROWS] {
    let mut out = rows;
    for pair in 0..ROWS / 2 {
        let first = pair / (band / 2) * band + pair % (band / 2);
        (out[2 * pair], out[2 * pair + 1]) = rows[first].interleave(rows[first + band / 2]);
    }
    out
}
