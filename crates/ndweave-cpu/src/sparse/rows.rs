//! The rows of a sparse matrix, and cutting them into shares of equal work.

use std::ops::Range;

use ndweave_core::Native;
use smallvec::SmallVec;

use super::{Array, elements};

/// The most shares that a matrix is cut into.
const SHARES: usize = 128;

/// `i32` or `i64`.
pub(super) trait Index: Native + Ord {
    /// A negative index comes out beyond any slice.
    fn get(self) -> usize;
    /// Panics unless it fits.
    fn of(position: usize) -> Self;
}

macro_rules! index {
    ($($I:ty),*) => {$(
        impl Index for $I {
            #[inline(always)]
            fn get(self) -> usize {
                self as usize
            }

            #[inline(always)]
            fn of(position: usize) -> $I {
                position.try_into().expect("the caller chose a dtype that holds it")
            }
        }
    )*};
}

index!(i32, i64);

pub(super) struct Rows<'a, I, T> {
    pub values: &'a [T],
    pub indices: &'a [I],
    pub pointers: &'a [I],
}

impl<'a, I: Index, T: Native> Rows<'a, I, T> {
    pub fn of([values, indices, pointers]: [Array<'a>; 3]) -> Self {
        Rows { values: elements(values), indices: elements(indices), pointers: elements(pointers) }
    }

    pub fn count(&self) -> usize {
        self.pointers.len() - 1
    }

    /// The indices and the values of some entries.
    #[inline(always)]
    pub fn entries(&self, entries: Range<usize>) -> (&'a [I], &'a [T]) {
        (&self.indices[entries.clone()], &self.values[entries])
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> (&'a [I], &'a [T]) {
        self.entries(self.pointers[row].get()..self.pointers[row + 1].get())
    }
}

/// Where one share ends and the next starts: at an `entry`, which is the first of its `row` unless that is long.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub row: usize,
    pub entry: usize,
}

/// The ends of shares that each have about as many rows and entries together, and no fewer than `least`. This is
/// the merge path of Merrill and Garland ("Merge-based parallel sparse matrix-vector multiplication", 2016), but
/// only a row that is longer than a share is ever cut. The rows of the cuts never fall.
pub(super) fn cuts<I: Index>(pointers: &[I], least: usize) -> SmallVec<[Cut; SHARES + 1]> {
    let (rows, start) = (pointers.len() - 1, |row: usize| pointers[row].get());
    let total = rows + start(rows);
    let share = total.div_ceil(SHARES).max(least).max(1);
    let mut row = 0;
    let cut = |reached: usize| {
        let mut beyond = rows;
        while beyond - row > 1 {
            let middle = row.midpoint(beyond);
            *(if middle + start(middle) <= reached { &mut row } else { &mut beyond }) = middle;
        }
        let is_long = start(row + 1) - start(row) > share;
        Cut { row, entry: if is_long { reached - row } else { start(row) } }
    };
    (0..total).step_by(share).map(cut).chain([Cut { row: rows, entry: start(rows) }]).collect()
}
