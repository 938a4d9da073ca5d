//! Moving the words below a pivot to the front, in place.
//!
//! After Bramas, "A novel hybrid quicksort algorithm vectorized using AVX-512 on Intel Skylake"
//! (2017): setting aside both ends leaves room to store whole vectors at either.

use std::slice;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::team::{PIECE, Team};
use super::word::{Word, vector_or_scalar};
use crate::simd::Level;

/// The vectors read from one end at a time.
const BATCH: usize = 8;

/// Returns how many words are below `pivot`.
#[inline]
pub(super) fn partition<W: Word>(team: Team, words: &mut [W], pivot: W) -> usize {
    if team.threads == 1 { alone(team.level, words, pivot) } else { shared(team, words, pivot) }
}

/// Partitions a piece per thread, then trades each one's low words for earlier high ones.
fn shared<W: Word>(team: Team, words: &mut [W], pivot: W) -> usize {
    let piece = team.piece(words.len());
    let mut counts = vec![0; words.len().div_ceil(piece)];
    team.each(words.chunks_mut(piece).zip(&mut counts), |(words, count)| {
        *count = alone(team.level, words, pivot);
    });
    counts.iter().enumerate().fold(0, |below, (number, &count)| {
        let (highs, lows) = words[below..].split_at_mut(number * piece - below);
        let traded = highs.len().min(count);
        let (highs, lows) = (&mut highs[..traded], &mut lows[count - traded..count]);
        team.each(highs.chunks_mut(PIECE).zip(lows.chunks_mut(PIECE)), |(a, b)| {
            a.swap_with_slice(b)
        });
        below + count
    })
}

#[inline(never)]
fn alone<W: Word>(level: Level, words: &mut [W], pivot: W) -> usize {
    if words.len() < 2 * BATCH * W::LANES {
        return by_words(words, pivot);
    }
    vector_or_scalar!(level, simd => by_vectors(simd, words, pivot), by_words(words, pivot))
}

fn by_words<W: Word>(words: &mut [W], pivot: W) -> usize {
    (0..words.len()).fold(0, |below, next| {
        let is_low = words[next] < pivot;
        words.swap(below, next);
        below + usize::from(is_low)
    })
}

#[inline(always)]
fn by_vectors<S: Simd, W: Word>(simd: S, words: &mut [W], pivot: W) -> usize {
    let (len, batch) = (words.len(), BATCH * W::LANES);
    assert!(len >= 2 * batch);
    let pivot = W::Vector::<S>::splat(simd, pivot);
    let mut ends = Ends::<S, W> { words: words.as_mut_ptr(), low: 0, high: len, pivot };
    // SAFETY: `unread` starts a batch from each end and only shrinks, so loads are in bounds. The
    // room on its two sides totals two batches, and loading one from the side with less leaves a
    // batch of room on each, which is what pushing it needs. What comes before the whole batches is
    // less than one, and finds a batch of room on each side. At the end the room is a single gap
    // of a whole number of vectors: those that were set aside.
    unsafe {
        let (first, last) = (ends.load_batch(0), ends.load_batch(len - batch));
        let mut unread = batch + len % W::LANES..len - batch;
        ends.push(ends.load(unread.start - W::LANES), len % W::LANES);
        while !unread.len().is_multiple_of(batch) {
            ends.push(ends.load(unread.start), W::LANES);
            unread.start += W::LANES;
        }
        while !unread.is_empty() {
            let at = if unread.start - ends.low <= batch {
                unread.start += batch;
                unread.start - batch
            } else {
                unread.end -= batch;
                unread.end
            };
            ends.push_batch(ends.load_batch(at));
        }
        ends.push_batch(first);
        ends.push_batch(last);
    }
    ends.low
}

/// A slice that is being filled with low words from its start, and high ones from its end.
struct Ends<S: Simd, W: Word> {
    words: *mut W,
    low: usize,
    high: usize,
    pivot: W::Vector<S>,
}

impl<S: Simd, W: Word> Ends<S, W> {
    /// # Safety
    ///
    /// The slice must have a vector's words from `at` on.
    #[inline(always)]
    unsafe fn load(&self, at: usize) -> W::Vector<S> {
        // SAFETY: the caller has these words in the slice.
        let words = unsafe { slice::from_raw_parts(self.words.add(at), W::LANES) };
        SimdBase::from_slice(self.pivot.token(), words)
    }

    /// # Safety
    ///
    /// The slice must have a batch of words from `at` on.
    #[inline(always)]
    unsafe fn load_batch(&self, at: usize) -> [W::Vector<S>; BATCH] {
        let mut batch = [self.pivot; BATCH];
        for (k, vector) in batch.iter_mut().enumerate() {
            // SAFETY: this vector is part of the caller's batch.
            *vector = unsafe { self.load(at + k * W::LANES) };
        }
        batch
    }

    /// Adds the last `count` words of `vector` to their ends, by storing all of it at both.
    ///
    /// # Safety
    ///
    /// The ends must be at least a vector apart.
    #[inline(always)]
    unsafe fn push(&mut self, vector: W::Vector<S>, count: usize) {
        let lows = vector.simd_lt(self.pivot).to_bitmask() as usize & !0 << (W::LANES - count);
        let shuffle = u8x32::load_array(vector.token(), W::splits()[lows % (1 << W::LANES)]);
        let split = vector.swizzle_dyn(shuffle);
        for at in [self.low, self.high - W::LANES] {
            // SAFETY: both vectors lie between the ends, which are within the slice.
            split.store_slice(unsafe { slice::from_raw_parts_mut(self.words.add(at), W::LANES) });
        }
        self.low += lows.count_ones() as usize;
        self.high -= count - lows.count_ones() as usize;
    }

    /// # Safety
    ///
    /// The ends must be at least a batch apart.
    #[inline(always)]
    unsafe fn push_batch(&mut self, batch: [W::Vector<S>; BATCH]) {
        for vector in &batch {
            // SAFETY: each push brings the ends one vector closer.
            unsafe { self.push(*vector, W::LANES) };
        }
    }
}
