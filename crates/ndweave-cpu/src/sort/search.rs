//! Binary search for many values.

use std::hint::select_unpredictable;

use num_traits::Zero;

use super::key::{Bits, Lane};
use super::team::Team;

/// Searches that advance in step, so that their cache misses overlap.
const WAYS: usize = 64;

/// Counts the elements of `sorted` that come before each value, and perhaps those that tie with it.
pub(super) fn count<E: Bits>(sorted: Lane<'_, E>, values: &[E], ties: bool, out: &mut [i64]) {
    Team::new(values.len()).zip(values, out, &|_, values, out| {
        for (values, out) in values.chunks(WAYS).zip(out.chunks_mut(WAYS)) {
            bisect(sorted, values, ties, out);
        }
    });
}

/// Writes 1 for each value that equals an element of `sorted`, and 0 for the others.
pub(super) fn find<E: Bits>(sorted: Lane<'_, E>, values: &[E], out: &mut [u8]) {
    let (coding, last) = (sorted.coding, sorted.elements.len() as i64 - 1);
    Team::new(values.len()).zip(values, out, &|_, values, out| {
        let mut places = [0; WAYS];
        for (values, out) in values.chunks(WAYS).zip(out.chunks_mut(WAYS)) {
            bisect(sorted, values, false, &mut places[..values.len()]);
            for ((out, value), &place) in out.iter_mut().zip(values).zip(&places) {
                let ties = sorted.key(place.min(last)) == value.key(coding);
                *out = u8::from(ties & !value.is_nan(coding));
            }
        }
    });
}

/// As [`count`], for up to [`WAYS`] values.
#[inline(never)]
fn bisect<E: Bits>(sorted: Lane<'_, E>, values: &[E], ties: bool, counts: &mut [i64]) {
    let mut keys = [E::Key::zero(); WAYS];
    keys.iter_mut().zip(values).for_each(|(key, value)| *key = value.key(sorted.coding));
    counts.fill(0);
    // Each answer is one of this many numbers, from its count so far on.
    let mut choices = sorted.elements.len() as i64 + 1;
    while choices > 1 {
        let half = choices / 2;
        for (count, &key) in counts.iter_mut().zip(&keys) {
            let probe = sorted.key(*count + half - 1);
            let passed = if ties { probe <= key } else { probe < key };
            *count = select_unpredictable(passed, *count + half, *count);
        }
        choices -= half;
    }
}
