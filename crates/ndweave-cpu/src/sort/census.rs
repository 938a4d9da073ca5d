//! Ordering positions by counting, when a lane has few distinct elements.
//!
//! Packing keys with positions makes every word distinct, so quicksort would gain nothing from
//! the repeats.

use std::slice::IterMut;

use num_traits::{AsPrimitive, PrimInt, Zero};

use super::crew::Crew;
use super::key::Bits;
use super::positions::Lane;
use crate::simd::{Level, vectorize};

/// A shorter lane doesn't repay clearing a table.
pub(super) const SHORTEST: usize = 1024;
/// The most distinct keys that one thread counts.
const MOST_KEYS: usize = 256;
/// Keys are worked out this many at a time, in vectors.
const RUN: usize = 128;

/// Fills `out` with the positions that sort `lane`, or returns false if its keys are too varied.
pub(super) fn order<E: Bits>(crew: Crew, lane: Lane<'_, E>, mut out: &mut [i64]) -> bool {
    let (piece, most) = (crew.piece(out.len()), (out.len() / 64).min(MOST_KEYS));
    let pieces = lane.elements.chunks(piece).map(|elements| Lane { elements, ..lane });
    let mut censuses: Vec<_> = pieces.clone().map(|_| None).collect();
    crew.each(pieces.clone().zip(&mut censuses), |(lane, census)| {
        *census = Census::of(crew.level, lane, most);
    });
    let Some(censuses) = censuses.into_iter().collect::<Option<Vec<_>>>() else { return false };

    // Each piece gets a stretch of the result for each of its keys.
    let mut claims = Vec::new();
    for (number, Census(slots)) in censuses.iter().enumerate() {
        let used = slots.iter().enumerate().filter(|(_, slot)| slot.count > 0);
        claims.extend(used.map(|(k, slot)| (slot.key, number, k)));
    }
    claims.sort();
    let mut stretches: Vec<Vec<IterMut<'_, i64>>> = censuses
        .iter()
        .map(|Census(slots)| slots.iter().map(|_| [].iter_mut()).collect())
        .collect();
    for (_, number, k) in claims {
        let stretch = out.split_off_mut(..censuses[number].0[k].count);
        stretches[number][k] = stretch.expect("the counts total its length").iter_mut();
    }

    let jobs = pieces.zip(&censuses).zip(stretches).enumerate();
    crew.each(jobs, |(number, ((lane, Census(slots)), mut stretches))| {
        let (mut keys, stretches) = ([E::Key::zero(); RUN], &mut stretches[..slots.len()]);
        for (start, run) in (number * piece..).step_by(RUN).zip(lane.elements.chunks(RUN)) {
            let keys = keys_of(crew.level, Lane { elements: run, ..lane }, &mut keys);
            for (offset, &key) in keys.iter().enumerate() {
                let place = stretches[find(slots, key)].next().expect("every key was counted");
                *place = (start + offset) as i64;
            }
        }
    });
    true
}

#[inline(never)]
fn keys_of<'a, E: Bits>(level: Level, run: Lane<'_, E>, keys: &'a mut [E::Key]) -> &'a [E::Key] {
    vectorize!(level, _simd => for (key, element) in keys.iter_mut().zip(run.elements) {
        *key = element.key(run.coding);
    });
    &keys[..run.elements.len()]
}

#[derive(Clone, Copy)]
struct Slot<K> {
    key: K,
    /// 0 if the slot is empty.
    count: usize,
}

/// A hash table of how often each key occurs. It is sparse, as a collision is a mispredicted branch.
struct Census<K>(Vec<Slot<K>>);

impl<K: PrimInt + AsPrimitive<i64>> Census<K> {
    /// Gives up on finding more than `most` distinct keys.
    fn of<E: Bits<Key = K>>(level: Level, lane: Lane<'_, E>, mut most: usize) -> Option<Self> {
        let mut slots = vec![Slot { key: K::zero(), count: 0 }; (8 * most).next_power_of_two()];
        let mut keys = [K::zero(); RUN];
        for run in lane.elements.chunks(RUN) {
            for &key in keys_of(level, Lane { elements: run, ..lane }, &mut keys) {
                let k = find(&slots, key);
                if slots[k].count == 0 {
                    (most, slots[k].key) = (most.checked_sub(1)?, key);
                }
                slots[k].count += 1;
            }
        }
        Some(Census(slots))
    }
}

/// The slot that has `key`, or else the empty one where it belongs.
#[inline(always)]
fn find<K: PrimInt + AsPrimitive<i64>>(slots: &[Slot<K>], key: K) -> usize {
    // Fibonacci hashing, after folding in the high half, where most floats differ.
    let folded = (key ^ key.unsigned_shr(4 * size_of::<K>() as u32)).as_() as u64;
    let mut k = (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - slots.len().ilog2())) as usize;
    while slots[k].key != key && slots[k].count > 0 {
        k = (k + 1) & (slots.len() - 1);
    }
    k
}
