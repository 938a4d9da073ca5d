//! Finding the first few elements in order, without ordering the rest.
//!
//! A list of candidates is sorted and cut back whenever it fills up. Only an element that beats the
//! last one kept can join it, which soon becomes rare.

use std::ops::Range;

use ndweave_core::DType;
use num_traits::Bounded;

use super::key::{Bits, Coding, Lane};
use super::positions;
use super::team::Team;
use crate::memory::{Buffer, OutOfMemory};
use crate::simd::vectorize;

/// The elements that are tested against the bar at once.
const RUN: usize = 32;

/// Fills each lane's share of `out` with the positions of its first elements in order.
pub(super) fn leading<E: Bits>(
    team: Team,
    coding: Coding,
    lanes: &[E],
    len: usize,
    out: &mut [i64],
) -> Result<(), OutOfMemory> {
    let count = out.len() / (lanes.len() / len);
    let room = 2 * count + RUN;
    if len < 4 * room {
        let mut order = Buffer::new(DType::I64, lanes.len())?;
        positions::of_lanes(team, coding, lanes, len, order.as_mut_slice());
        for (out, order) in out.chunks_mut(count).zip(order.as_slice().chunks(len)) {
            out.copy_from_slice(&order[..count]);
        }
        return Ok(());
    }

    let pieces = team.threads.min(len / (2 * room));
    let bound = |piece: usize| len / pieces * piece + piece.min(len % pieces);
    let mut scratch = Buffer::new(DType::I64, pieces * room)?;
    let lists = scratch.as_mut_slice::<i64>();
    for (elements, out) in lanes.chunks(len).zip(out.chunks_mut(count)) {
        let lane = Lane { elements, coding };
        team.each(lists.chunks_mut(room).enumerate(), |(piece, list)| {
            shortlist(team.alone(), lane, bound(piece)..bound(piece + 1), count, list);
        });
        if pieces > 1 {
            (1..pieces).for_each(|k| lists.copy_within(k * room..k * room + count, k * count));
            lane.order(Team::new(pieces * count), &mut lists[..pieces * count]);
        }
        out.copy_from_slice(&lists[..count]);
    }
    Ok(())
}

/// Leaves the `count` first in order of the positions in `range` at the head of `list`.
fn shortlist<E: Bits>(
    team: Team,
    lane: Lane<'_, E>,
    range: Range<usize>,
    count: usize,
    list: &mut [i64],
) {
    let (mut listed, mut bar) = (0, (E::Key::max_value(), usize::MAX));
    vectorize!(team.level, _simd => for block in scattered(range) {
        for (start, run) in block.clone().step_by(RUN).zip(lane.elements[block].chunks(RUN)) {
            if listed + RUN > list.len() {
                lane.order(team, &mut list[..listed]);
                (listed, bar) = (count, (lane.key(list[count - 1]), list[count - 1] as usize));
            }
            let wins_ties = start < bar.1;
            let beats = |key: E::Key| (key < bar.0) | (wins_ties & (key == bar.0));
            let mut any = false;
            for element in run {
                any |= beats(element.key(lane.coding));
            }
            if any {
                for (position, element) in (start..).zip(run) {
                    list[listed] = position as i64;
                    listed += usize::from(beats(element.key(lane.coding)));
                }
            }
        }
    });
    lane.order(team, &mut list[..listed]);
}

/// Cuts `range` into blocks, and visits them in steps of the golden ratio. Taken from end to end,
/// every element of a rising lane would beat the bar.
fn scattered(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let block = (2 * range.len().isqrt()).next_multiple_of(RUN);
    let count = range.len().div_ceil(block).next_power_of_two();
    // An odd step reaches every one of a power of two.
    let step = (count * 633 / 1024) | 1;
    let starts = (0..count).map(move |k| range.start + k.wrapping_mul(step) % count * block);
    starts
        .filter(move |&start| start < range.end)
        .map(move |start| start..range.end.min(start + block))
}
