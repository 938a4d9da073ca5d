//! Putting positions in the order of their elements.
//!
//! A word holds a key above a position, so sorting words is stable. A key that doesn't fit loses
//! its low bits, and the runs that tie as a result are sorted again by themselves.

use std::sync::Mutex;

use num_traits::{AsPrimitive, Bounded, PrimInt, WrappingSub};

use super::counting;
use super::key::{Bits, Coding, Lane};
use super::quick::{self, Wanted};
use super::team::{PIECE, Team};
use crate::simd::vectorize;

/// Up to this many elements, comparing every pair is quickest.
const FEW: usize = 7;

/// Fills `out` with the positions that sort each lane of `len` elements.
pub(super) fn of_lanes<E: Bits>(
    team: Team,
    coding: Coding,
    lanes: &[E],
    len: usize,
    out: &mut [i64],
) {
    for (elements, out) in lanes.chunks(len).zip(out.chunks_mut(len)) {
        let lane = Lane { elements, coding };
        if len <= FEW {
            lane.order_few(out);
        } else if elements.is_sorted_by_key(|element| element.key(coding)) {
            out.iter_mut().zip(0..).for_each(|(out, position)| *out = position);
        } else if len < counting::SHORTEST || counting::order(team, lane, out).is_none() {
            lane.order_all(team, out);
        }
    }
}

impl<E: Bits> Lane<'_, E> {
    /// Sorts some positions by their elements, and those of equal elements by themselves.
    #[inline(never)]
    pub fn order(self, team: Team, positions: &mut [i64]) {
        let bounds = positions.iter().fold(no_bounds(), |bounds, &at| widen(bounds, self.key(at)));
        let packing = Packing::new(self.elements.len(), bounds);
        team.pieces(positions, &|positions| {
            positions.iter_mut().for_each(|at| *at = packing.pack(self.key(*at), *at));
        });
        self.sort_words(team, packing, positions);
    }

    fn order_few(self, out: &mut [i64]) {
        let mut keys = [E::Key::min_value(); FEW];
        keys.iter_mut().zip(self.elements).for_each(|(key, e)| *key = e.key(self.coding));
        for (at, key) in keys[..out.len()].iter().enumerate() {
            let precedes =
                |k: usize| (k < out.len()) & ((keys[k] < *key) | (keys[k] == *key) & (k < at));
            let rank: usize = (0..FEW).map(|k| usize::from(precedes(k))).sum();
            out[rank] = at as i64;
        }
    }

    fn order_all(self, team: Team, out: &mut [i64]) {
        let Lane { elements, coding } = self;
        let mut packing = Packing::new(out.len(), [E::Key::min_value(), E::Key::max_value()]);
        if packing.dropped > 0 {
            packing = Packing::new(out.len(), self.bounds(team));
        }
        team.zip(elements, out, &|start, elements, words| {
            vectorize!(team.level, _simd => {
                for (k, (word, element)) in words.iter_mut().zip(elements).enumerate() {
                    *word = packing.pack(element.key(coding), (start + k) as i64);
                }
            })
        });
        self.sort_words(team, packing, out);
    }

    /// The least key and the greatest.
    fn bounds(self, team: Team) -> [E::Key; 2] {
        let of = |elements: &[E]| {
            vectorize!(team.level, _simd => {
                let mut bounds = no_bounds();
                for element in elements {
                    bounds = widen(bounds, element.key(self.coding));
                }
                bounds
            })
        };
        if team.threads == 1 {
            return of(self.elements);
        }
        let all = Mutex::new(no_bounds());
        team.each(self.elements.chunks(PIECE), |elements| {
            let (bounds, mut all) = (of(elements), all.lock().expect("no panic under it"));
            *all = bounds.into_iter().fold(*all, widen);
        });
        all.into_inner().expect("no panic under it")
    }

    /// Sorts packed words, and leaves their positions.
    fn sort_words(self, team: Team, packing: Packing, words: &mut [i64]) {
        quick::sort(team, words, Wanted::All);
        if packing.dropped == 0 {
            return team.pieces(words, &|words| packing.unpack(words));
        }
        let settle = |team: Team, words: &mut [i64]| {
            for run in words.chunk_by_mut(|&a, &b| packing.ties(a, b)) {
                match run {
                    [word] => *word = packing.position(*word),
                    _ => {
                        packing.unpack(run);
                        self.order(if run.len() > PIECE { team } else { team.alone() }, run);
                    }
                }
            }
        };
        if team.threads == 1 {
            return settle(team, words);
        }

        // Cut between runs. A piece that is too long for one thread gets them all.
        let (fair, mut rest, mut pieces) = (team.piece(words.len()), words, Vec::new());
        while let Some(&last) = rest.get(PIECE).or(rest.last()) {
            let end = rest.partition_point(|&word| word <= last || packing.ties(word, last));
            let piece = rest.split_off_mut(..end).expect("the end is within it");
            if end > fair { settle(team, piece) } else { pieces.push(piece) }
        }
        team.each(pieces.into_iter(), |piece| settle(team.alone(), piece));
    }
}

fn no_bounds<K: PrimInt>() -> [K; 2] {
    [K::max_value(), K::min_value()]
}

#[inline(always)]
fn widen<K: PrimInt>([least, greatest]: [K; 2], key: K) -> [K; 2] {
    [least.min(key), greatest.max(key)]
}

/// How a key and a position share a word.
#[derive(Clone, Copy)]
struct Packing {
    position_bits: u32,
    /// How many of the key's low bits are left out.
    dropped: usize,
    /// What remains of the least key, which is subtracted from the others.
    origin: i64,
}

impl Packing {
    #[inline]
    fn new<K: PrimInt + WrappingSub + AsPrimitive<i64>>(
        len: usize,
        [least, greatest]: [K; 2],
    ) -> Packing {
        let position_bits = len.next_power_of_two().ilog2();
        let key_bits = 8 * size_of::<K>() as u32 - greatest.wrapping_sub(&least).leading_zeros();
        // One bit is the word's sign, and dropping bits can round a difference up into another.
        let dropped = key_bits.saturating_sub(i64::BITS - 2 - position_bits) as usize;
        Packing { position_bits, dropped, origin: (least >> dropped).as_() }
    }

    #[inline(always)]
    fn pack<K: PrimInt + AsPrimitive<i64>>(self, key: K, position: i64) -> i64 {
        (key >> self.dropped).as_().wrapping_sub(self.origin) << self.position_bits | position
    }

    #[inline(always)]
    fn position(self, word: i64) -> i64 {
        word & ((1 << self.position_bits) - 1)
    }

    #[inline]
    fn unpack(self, words: &mut [i64]) {
        words.iter_mut().for_each(|word| *word = self.position(*word));
    }

    #[inline(always)]
    fn ties(self, a: i64, b: i64) -> bool {
        (a ^ b) >> self.position_bits == 0
    }
}
