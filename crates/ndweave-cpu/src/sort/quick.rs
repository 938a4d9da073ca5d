//! Quicksort, which is quickselect when only some ranks are wanted.

use std::cmp::Reverse;
use std::ops::Range;

use super::network;
use super::partition::partition;
use super::team::{PIECE, Team};
use super::word::Word;
use crate::simd::Level;

/// From this many words on, a better pivot repays sorting a sample.
const SAMPLED: usize = 2048;
const SAMPLE: usize = 64;

/// The places that must get the word that a full sort would put there.
#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    All,
    /// In ascending order.
    Ranks(&'a [i64]),
}

impl Wanted<'_> {
    #[inline]
    fn any_in(self, range: Range<usize>) -> bool {
        let Wanted::Ranks(ranks) = self else { return true };
        let next = ranks.partition_point(|&rank| (rank as usize) < range.start);
        ranks.get(next).is_some_and(|&rank| range.contains(&(rank as usize)))
    }
}

/// Puts the wanted words in their places.
#[inline]
pub(super) fn sort<W: Word>(team: Team, words: &mut [W], wanted: Wanted<'_>) {
    if words.len() <= network::capacity::<W>() {
        network::sort(team.level, words, 0..words.len());
    } else {
        sort_long(team, words, wanted);
    }
}

fn sort_long<W: Word>(team: Team, words: &mut [W], wanted: Wanted<'_>) {
    if words.is_sorted() {
        return;
    }
    if words.is_sorted_by(|a, b| a >= b) {
        return words.reverse();
    }
    let splits = 2 * words.len().ilog2();
    let whole = Part { words, start: 0, splits };
    if team.threads == 1 {
        return whole.finish(team, wanted);
    }

    // The threads split parts together until there are a few each, then take the longest first.
    let short = (whole.words.len() / (3 * team.threads)).max(PIECE);
    let (mut long, mut parts) = (vec![whole], Vec::new());
    while let Some(Part { words, start, splits }) = long.pop() {
        if !wanted.any_in(start..start + words.len()) {
            continue;
        }
        if words.len() <= short || splits == 0 {
            parts.push(Part { words, start, splits });
            continue;
        }
        let (placed, splits) = (split(team, words), splits - 1);
        let (low, high) = words.split_at_mut(placed.end);
        long.push(Part { words: &mut low[..placed.start], start, splits });
        long.push(Part { words: high, start: start + placed.end, splits });
    }
    parts.sort_by_key(|part| Reverse(part.words.len()));
    team.each(parts.into_iter(), |part| part.finish(team.alone(), wanted));
}

/// Words that belong together, from place `start` on.
struct Part<'a, W> {
    words: &'a mut [W],
    start: usize,
    /// How many times they may be split before the pivots are taken to be hopeless.
    splits: u32,
}

impl<W: Word> Part<'_, W> {
    fn finish(mut self, team: Team, wanted: Wanted<'_>) {
        self.descend(team, wanted, 0..self.words.len(), self.splits);
    }

    fn descend(&mut self, team: Team, wanted: Wanted<'_>, range: Range<usize>, splits: u32) {
        let Range { start, end } = range;
        if range.len() < 2 || !wanted.any_in(self.start + start..self.start + end) {
            return;
        }
        if range.len() <= network::capacity::<W>() {
            return network::sort(team.level, self.words, range);
        }
        if splits == 0 {
            return self.words[range].sort_unstable();
        }
        let placed = split(team, &mut self.words[range]);
        self.descend(team, wanted, start..start + placed.start, splits - 1);
        self.descend(team, wanted, start + placed.end..end, splits - 1);
    }
}

/// Divides `words` into the lesser, a range of equal ones that may be empty, and the greater.
#[inline]
fn split<W: Word>(team: Team, words: &mut [W]) -> Range<usize> {
    let (pivot, len) = (pivot(team.level, words), words.len());
    let is_pivots = |words: &[W]| words.iter().fold(true, |all, &word| all & (word == pivot));
    if words[len - 1] == pivot && words.chunks(64).all(is_pivots) {
        return 0..len;
    }
    let below = partition(team, words, pivot);
    if below > len / 16 {
        return below..below;
    }
    // So few are below the pivot that it probably has many copies.
    let next = pivot.checked_add(&W::one());
    below..next.map_or(len, |next| below + partition(team, &mut words[below..], next))
}

/// Estimates the median.
#[inline]
fn pivot<W: Word>(level: Level, words: &[W]) -> W {
    if words.len() < SAMPLED {
        let median = |[a, b, c]: [W; 3]| a.min(b).max(a.max(b).min(c));
        let at = |k: usize| words[words.len() / 9 * k + 3];
        return median([0, 1, 2].map(|k| median([at(k), at(k + 3), at(k + 6)])));
    }
    // One word from each stretch, at offsets that follow the golden ratio so as to fit no period.
    let stretch = words.len() / SAMPLE;
    let offset = |k: usize| (k * 633 % 1024 * stretch.min(1024)) / 1024;
    let mut sample: [W; SAMPLE] = std::array::from_fn(|k| words[k * stretch + offset(k)]);
    network::sort(level, &mut sample, 0..SAMPLE);
    sample[SAMPLE / 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_that_runs_out_of_splits_is_still_sorted() {
        for splits in 0..4 {
            let mut words: Vec<i32> = (0..5003).map(|i| i * 1237 % 5003).collect();
            Part { words: &mut words, start: 0, splits }.finish(Team::new(0), Wanted::All);
            assert!(words.into_iter().eq(0..5003));
        }
    }
}
