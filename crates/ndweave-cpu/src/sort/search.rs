//! Binary search for many values.

use std::hint::select_unpredictable;

use super::crew::Crew;
use super::key::{Bits, Coding};

/// Searches that advance in step, so that their cache misses overlap.
const WAYS: usize = 16;

/// Counts the elements of `sorted` that come before each value, and perhaps those level with it.
pub(super) fn count<E: Bits>(
    coding: Coding,
    sorted: &[E],
    values: &[E],
    level: bool,
    out: &mut [i64],
) {
    Crew::new(values.len()).zip(values, out, |_, values, out| {
        for (values, out) in values.chunks(WAYS).zip(out.chunks_mut(WAYS)) {
            let counts = if level {
                bisect(coding, sorted, values, |element, value| element <= value)
            } else {
                bisect(coding, sorted, values, |element, value| element < value)
            };
            out.iter_mut().zip(counts).for_each(|(out, count)| *out = count as i64);
        }
    });
}

/// Writes 1 for each value that equals an element of `sorted`, and 0 for the others.
pub(super) fn find<E: Bits>(coding: Coding, sorted: &[E], values: &[E], out: &mut [u8]) {
    Crew::new(values.len()).zip(values, out, |_, values, out| {
        for (values, out) in values.chunks(WAYS).zip(out.chunks_mut(WAYS)) {
            let places = bisect(coding, sorted, values, |element, value| element < value);
            for ((out, value), place) in out.iter_mut().zip(values).zip(places) {
                let nearest = sorted[place.min(sorted.len() - 1)];
                *out = u8::from((nearest.key(coding) == value.key(coding)) & !value.is_nan(coding));
            }
        }
    });
}

/// For up to [`WAYS`] values, the number of elements whose key `precedes` theirs.
#[inline]
fn bisect<E: Bits>(
    coding: Coding,
    sorted: &[E],
    values: &[E],
    precedes: impl Fn(E::Key, E::Key) -> bool,
) -> [usize; WAYS] {
    let keys: [E::Key; WAYS] = std::array::from_fn(|k| values[k.min(values.len() - 1)].key(coding));
    // Each answer is one of `choices` numbers, from its base on.
    let (mut bases, mut choices) = ([0; WAYS], sorted.len() + 1);
    while choices > 1 {
        let half = choices / 2;
        for (base, &key) in bases.iter_mut().zip(&keys).take(values.len()) {
            let passed = precedes(sorted[*base + half - 1].key(coding), key);
            *base = select_unpredictable(passed, *base + half, *base);
        }
        choices -= half;
    }
    bases
}
