//! Putting the elements themselves in order.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ndweave_core::{DType, Native};
use num_traits::{AsPrimitive, NumCast};

use super::key::{Bits, Coding, Real};
use super::positions;
use super::quick::{self, Wanted};
use super::team::Team;
use crate::memory::{Buffer, OutOfMemory};
use crate::simd::vectorize;

pub(super) trait Sortable: Bits {
    /// Copies lanes of `len` elements to `out`, with the wanted ranks of each in their places.
    fn sort(
        team: Team,
        coding: Coding,
        lanes: &[Self],
        len: usize,
        wanted: Wanted<'_>,
        out: &mut [Self],
    ) -> Result<(), OutOfMemory>;
}

macro_rules! sortable {
    ($($E:ty => $method:ident),*) => {$(
        impl Sortable for $E {
            fn sort(
                team: Team,
                coding: Coding,
                lanes: &[$E],
                len: usize,
                wanted: Wanted<'_>,
                out: &mut [$E],
            ) -> Result<(), OutOfMemory> {
                Block { team, coding, lanes, len, wanted }.$method(out)
            }
        }
    )*};
}

sortable!(i8 => narrow, i16 => narrow, i32 => wide, i64 => wide);
sortable!([i32; 2] => complex, [i64; 2] => complex);

#[derive(Clone, Copy)]
struct Block<'a, E> {
    team: Team,
    coding: Coding,
    lanes: &'a [E],
    len: usize,
    wanted: Wanted<'a>,
}

impl<E: Real> Block<'_, E> {
    /// Sorts the keys in the result's own memory.
    fn wide(self, out: &mut [E]) -> Result<(), OutOfMemory>
    where
        E: Bits<Key = E>,
    {
        let Block { team, coding, .. } = self;
        let lossy = self.sort_keys(out);
        team.pieces(out, &|keys| {
            vectorize!(team.level, _simd => for key in keys {
                *key = E::from_key(*key, coding);
            })
        });
        if lossy {
            self.restore(out);
        }
        Ok(())
    }

    /// Counts the elements if a lane has more than there are keys, or else sorts wider keys.
    fn narrow(self, out: &mut [E]) -> Result<(), OutOfMemory> {
        let Block { coding, lanes, len, .. } = self;
        let lossy = if len >> (8 * size_of::<E>()) > 0 {
            let mut pairs = lanes.chunks(len).zip(out.chunks_mut(len));
            pairs.try_for_each(|(lane, out)| self.count(lane, out))?;
            coding.is_float()
        } else {
            let mut scratch = Buffer::new(<E::Key>::STORED_AS, lanes.len())?;
            let lossy = self.sort_keys(scratch.as_mut_slice());
            for (out, &key) in out.iter_mut().zip(scratch.as_slice()) {
                *out = E::from_key(key, coding);
            }
            lossy
        };
        if lossy {
            self.restore(out);
        }
        Ok(())
    }

    /// Returns whether some element is not what its key gives back.
    fn sort_keys(self, keys: &mut [E::Key]) -> bool {
        let (Block { team, coding, .. }, any_lost) = (self, AtomicBool::new(false));
        team.zip(self.lanes, keys, &|_, elements, keys| {
            let lost = vectorize!(team.level, _simd => {
                let mut lost = false;
                for (key, &element) in keys.iter_mut().zip(elements) {
                    *key = element.key(coding);
                    lost |= E::from_key(*key, coding) != element;
                }
                lost
            });
            any_lost.fetch_or(lost, Relaxed);
        });
        keys.chunks_mut(self.len).for_each(|keys| quick::sort(team, keys, self.wanted));
        any_lost.into_inner()
    }

    /// Counting sort.
    fn count(self, lane: &[E], out: &mut [E]) -> Result<(), OutOfMemory> {
        let (Block { team, coding, .. }, keys) = (self, 1 << (8 * size_of::<E>()));
        let (piece, least) = (team.piece(lane.len()).max(8 * keys), -(keys as i64) / 2);
        let mut scratch = Buffer::new(DType::U64, lane.len().div_ceil(piece) * keys)?;
        let tables = scratch.as_mut_slice::<u64>();
        team.each(lane.chunks(piece).zip(tables.chunks_mut(keys)), |(elements, counts)| {
            counts.fill(0);
            for element in elements {
                counts[(element.key(coding).as_() - least) as usize] += 1;
            }
        });
        (0..keys).fold(0, |start, k| {
            let end = start + tables[k..].iter().step_by(keys).sum::<u64>() as usize;
            let key = NumCast::from(least + k as i64).expect("keys are wider than these elements");
            out[start..end].fill(E::from_key(key, coding));
            end
        });
        Ok(())
    }

    /// Gives sorted floats' zeros and NaNs their own bits back, in their original order.
    fn restore(self, out: &mut [E]) {
        let (Block { coding, len, .. }, Wanted::All) = (self, self.wanted) else { return };
        for (lane, out) in self.lanes.chunks(len).zip(out.chunks_mut(len)) {
            for key in [E::zeroed().key(coding), E::NAN.key(coding)] {
                let mut next = out.partition_point(|element| element.key(coding) < key);
                let end = out.partition_point(|element| element.key(coding) <= key);
                if next == end {
                    continue;
                }
                let matches = |element: &E| element.key(coding) == key;
                let has_match = |run: &&[E]| run.iter().fold(false, |any, e| any | matches(e));
                for run in lane.chunks(64).filter(has_match) {
                    for element in run {
                        if next < end {
                            out[next] = *element;
                        }
                        next += matches(element) as usize;
                    }
                }
            }
        }
    }
}

impl<E: Bits> Block<'_, E> {
    /// Sorts positions, and fetches their elements.
    fn complex(self, out: &mut [E]) -> Result<(), OutOfMemory> {
        let Block { team, coding, lanes, len, .. } = self;
        let mut scratch = Buffer::new(DType::I64, lanes.len())?;
        positions::of_lanes(team, coding, lanes, len, scratch.as_mut_slice());
        let orders = scratch.as_slice::<i64>().chunks(len);
        for ((lane, order), out) in lanes.chunks(len).zip(orders).zip(out.chunks_mut(len)) {
            team.zip(order, out, &|_, order, out| {
                out.iter_mut().zip(order).for_each(|(out, &at)| *out = lane[at as usize]);
            });
        }
        Ok(())
    }
}
