//! Sorting, selecting and searching.
//!
//! Elements become integer keys in NumPy's order (`key`). One vectorised quicksort of 32- or 64-bit
//! words (`quick`) then orders either the keys (`values`) or keys packed with their positions
//! (`positions`), and leaves out the ranks that nobody wants.

mod counting;
mod key;
mod network;
mod partition;
mod positions;
mod quick;
mod search;
mod team;
mod top;
mod values;
mod word;

use std::ops::Range;

use ndweave_core::DType;
use ndweave_core::kernel::{Direction, Query};

use self::key::{Bits, Coding, Lane, bits, bits_mut, with_bits};
use self::quick::Wanted;
use self::team::for_blocks;
use self::values::Sortable;
use crate::memory::{Buffer, OutOfMemory};

/// Consecutive lanes of one length. There is at least one, and it is not empty.
#[derive(Clone)]
pub struct Lanes<'a> {
    /// What holds them.
    pub buffer: &'a Buffer,
    /// Where in the buffer they are.
    pub range: Range<usize>,
    /// The number of elements in each.
    pub len: usize,
}

impl Lanes<'_> {
    fn dtype(&self) -> DType {
        self.buffer.dtype()
    }

    fn elements<E: Bits>(&self) -> &[E] {
        &bits(self.buffer)[self.range.clone()]
    }

    /// Allocates `per_lane` elements for each lane.
    fn result(&self, dtype: DType, per_lane: usize) -> Result<Buffer, OutOfMemory> {
        Buffer::new(dtype, (self.range.len() / self.len).saturating_mul(per_lane))
    }
}

/// Each lane's elements, in order.
pub fn sort(lanes: &Lanes<'_>, direction: Direction) -> Result<Buffer, OutOfMemory> {
    let (len, coding) = (lanes.len, Coding::new(lanes.dtype(), direction));
    let mut out = lanes.result(lanes.dtype(), len)?;
    with_bits!(lanes.dtype(), E => {
        for_blocks(lanes.elements(), len, bits_mut(&mut out), &|team, block, out| {
            E::sort(team, coding, block, len, Wanted::All, out)
        })
    })?;
    Ok(out)
}

/// The positions, as `I64`, of each lane's first `count` elements in order. `count` is not 0.
pub fn argsort(
    lanes: &Lanes<'_>,
    direction: Direction,
    count: usize,
) -> Result<Buffer, OutOfMemory> {
    let (len, coding) = (lanes.len, Coding::new(lanes.dtype(), direction));
    let mut out = lanes.result(DType::I64, count)?;
    with_bits!(lanes.dtype(), E => {
        for_blocks(lanes.elements::<E>(), len, out.as_mut_slice(), &|team, block, out| {
            if count < len {
                return top::leading(team, coding, block, len, out);
            }
            positions::of_lanes(team, coding, block, len, out);
            Ok(())
        })
    })?;
    Ok(out)
}

/// The elements that sorting would put at `ranks` of each lane. A zero may lose its sign, and NaN
/// its bits. There is at least one rank.
pub fn select(lanes: &Lanes<'_>, ranks: &[i64]) -> Result<Buffer, OutOfMemory> {
    let (len, coding) = (lanes.len, Coding::new(lanes.dtype(), Direction::Ascending));
    let mut out = lanes.result(lanes.dtype(), ranks.len())?;
    let mut ascending = Buffer::from_slice(ranks)?;
    ascending.as_mut_slice::<i64>().sort_unstable();
    let wanted = Wanted::Ranks(ascending.as_slice());
    with_bits!(lanes.dtype(), E => {
        for_blocks(lanes.elements(), len, bits_mut(&mut out), &|team, block, out: &mut [E]| {
            let mut scratch = Buffer::new(lanes.dtype(), block.len())?;
            let placed = bits_mut(&mut scratch);
            E::sort(team, coding, block, len, wanted, placed)?;
            for (lane, out) in placed.chunks(len).zip(out.chunks_mut(ranks.len())) {
                out.iter_mut().zip(ranks).for_each(|(out, &rank)| *out = lane[rank as usize]);
            }
            Ok(())
        })
    })?;
    Ok(out)
}

/// Looks up each of `values` in the one ascending lane of `sorted`, which has the same dtype.
pub fn search(sorted: &Lanes<'_>, values: &Lanes<'_>, query: Query) -> Result<Buffer, OutOfMemory> {
    assert_eq!(sorted.dtype(), values.dtype());
    let coding = Coding::new(sorted.dtype(), Direction::Ascending);
    let dtype = if query == Query::Present { DType::Bool } else { DType::I64 };
    let mut out = values.result(dtype, values.len)?;
    with_bits!(sorted.dtype(), E => {
        let (sorted, values) = (Lane { elements: sorted.elements::<E>(), coding }, values.elements());
        match query {
            Query::Present => search::find(sorted, values, bits_mut(&mut out)),
            _ => search::count(sorted, values, query == Query::NotAfter, out.as_mut_slice()),
        }
    });
    Ok(out)
}
