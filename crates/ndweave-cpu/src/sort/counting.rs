//! Ordering positions by counting, when a lane has few distinct elements.
//!
//! Packing keys with positions makes every word distinct, so quicksort would gain nothing from
//! the repeats.

use ndweave_core::DType;
use num_traits::{AsPrimitive, PrimInt, ToPrimitive, Zero};

use super::key::{Bits, Lane};
use super::team::Team;
use crate::memory::Buffer;
use crate::simd::{Level, vectorize};

/// A shorter lane doesn't repay clearing a table.
pub(super) const SHORTEST: usize = 1024;
/// The most distinct keys that one thread counts.
const MOST_KEYS: usize = 256;
/// Keys are worked out this many at a time, in vectors.
const RUN: usize = 128;

/// Fills `out` with the positions that sort `lane`, unless its keys are too varied or there is no
/// room to note each element's slot.
pub(super) fn order<E: Bits>(team: Team, lane: Lane<'_, E>, out: &mut [i64]) -> Option<()> {
    let (piece, most) = (team.piece(out.len()), (out.len() / 64).min(MOST_KEYS));
    let mut scratch = Buffer::new(DType::U16, out.len()).ok()?;
    let pieces = lane.elements.chunks(piece).zip(scratch.as_mut_slice().chunks_mut(piece));
    let mut tables = vec![None; pieces.len()];
    team.each(pieces.zip(&mut tables), |((elements, homes), table)| {
        *table = count(team.level, Lane { elements, ..lane }, most, homes);
    });

    let mut claims = Vec::new();
    for (piece, table) in tables.into_iter().enumerate() {
        let used = table?.into_iter().enumerate().filter(|(_, slot)| slot.count > 0);
        claims.extend(used.map(|(home, Slot { key, count })| Claim {
            key: key.to_i128().expect("no key is wider"),
            piece,
            home,
            count,
        }));
    }
    distribute(team, claims, scratch.as_slice(), piece, out);
    Some(())
}

/// Part of a hash table of how often each key occurs.
#[derive(Clone, Copy)]
struct Slot<K> {
    key: K,
    /// 0 if the slot is empty.
    count: usize,
}

/// Makes the table, and puts each element's slot in `homes`. Gives up beyond `most` distinct keys.
fn count<E: Bits>(
    level: Level,
    lane: Lane<'_, E>,
    mut most: usize,
    homes: &mut [u16],
) -> Option<Vec<Slot<E::Key>>> {
    // The table is sparse, as each collision is a mispredicted branch.
    let size = (8 * most).next_power_of_two();
    let (mut slots, mut keys) =
        (vec![Slot { key: E::Key::zero(), count: 0 }; size], [E::Key::zero(); RUN]);
    for (run, homes) in lane.elements.chunks(RUN).zip(homes.chunks_mut(RUN)) {
        vectorize!(level, _simd => for ((key, home), element) in keys.iter_mut().zip(&mut *homes).zip(run) {
            *key = element.key(lane.coding);
            *home = hash(*key);
        });
        for (&key, home) in keys.iter().zip(homes) {
            let mut k = usize::from(*home) & (size - 1);
            while slots[k].key != key && slots[k].count > 0 {
                k = (k + 1) & (size - 1);
            }
            if slots[k].count == 0 {
                (most, slots[k].key) = (most.checked_sub(1)?, key);
            }
            slots[k].count += 1;
            *home = k as u16;
        }
    }
    Some(slots)
}

/// Folds a key to 32 bits, and mixes them by multiplying with the golden ratio.
#[inline(always)]
fn hash<K: PrimInt + AsPrimitive<i64>>(key: K) -> u16 {
    let parts = (0..size_of::<K>() / 4).map(|part| (key >> (32 * part)).as_() as u32);
    let folded = parts.fold(0u32, |folded, part| folded.rotate_left(11) ^ part);
    ((folded ^ folded >> 15).wrapping_mul(0x9e37_79b9) >> 16) as u16
}

/// The elements with one key in one piece of the lane.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    key: i128,
    piece: usize,
    home: usize,
    count: usize,
}

/// Gives each claim its stretch of `out`, and writes each position to its slot's stretch.
fn distribute(
    team: Team,
    mut claims: Vec<Claim>,
    homes: &[u16],
    piece: usize,
    mut out: &mut [i64],
) {
    claims.sort_unstable();
    let homes = homes.chunks(piece);
    // Spare slots keep each thread's stretches off the cache lines of the next one's.
    let slots = claims.iter().map(|claim| claim.home).max().unwrap_or(0) + 16;
    let mut stretches: Vec<_> = (0..homes.len() * slots).map(|_| [].iter_mut()).collect();
    for Claim { piece, home, count, .. } in claims {
        let stretch = out.split_off_mut(..count).expect("the counts total its length");
        stretches[piece * slots + home] = stretch.iter_mut();
    }
    team.each(
        homes.zip(stretches.chunks_mut(slots)).enumerate(),
        |(number, (homes, stretches))| {
            for (offset, &home) in homes.iter().enumerate() {
                let place = stretches[usize::from(home)].next().expect("every element was counted");
                *place = (number * piece + offset) as i64;
            }
        },
    );
}
