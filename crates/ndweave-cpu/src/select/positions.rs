//! The positions that a gather or a scatter visits.

use std::ops::Range;

use ndweave_core::{Dims, Layout};

use crate::tile::{Machine, Plan, Values};

/// The positions of a layout's elements in row-major order, each moved on by its shift.
#[derive(Clone, Copy)]
pub struct Positions<'a> {
    /// It need not stay within any buffer: only the sums must.
    pub layout: &'a Layout,
    /// One `I64` for each element.
    pub shifts: Values<'a>,
    /// The number of consecutive elements that each position stands for.
    pub run: usize,
}

impl Positions<'_> {
    pub(super) fn count(self) -> usize {
        self.shifts.size()
    }
}

/// One thread's way to compute positions.
pub(super) struct Finder<'a> {
    layout: &'a Layout,
    shifts: Machine<'a>,
    found: Vec<i64>,
}

impl<'a> Finder<'a> {
    /// `plan` is that of the shifts.
    pub fn new(positions: Positions<'a>, plan: &'a Plan<'a>) -> Finder<'a> {
        assert_eq!(positions.layout.size(), positions.count());
        Finder { layout: positions.layout, shifts: Machine::new(plan), found: Vec::new() }
    }

    /// The positions in `tile`.
    pub fn find(&mut self, tile: Range<usize>) -> &[i64] {
        let Layout { shape, strides, offset } = self.layout;
        let mut shifts = self.shifts.values::<i64>(tile.clone(), tile.end);
        if *offset == 0 && strides.iter().all(|&stride| stride == 0) {
            return shifts;
        }
        let (mut index, mut rest) = (Dims::from_elem(0, shape.len()), tile.start);
        for (i, len) in index.iter_mut().zip(shape).rev() {
            (rest, *i) = (rest / len, rest % len);
        }
        let inner = shape.iter().rposition(|&len| len > 1);
        self.found.clear();
        while !shifts.is_empty() {
            let (left, step) =
                inner.map_or((1, 0), |axis| (shape[axis] - index[axis], strides[axis]));
            let (row, first) =
                (&shifts[..left.min(shifts.len())], self.layout.position(&index) as i64);
            self.found
                .extend(row.iter().zip(0..).map(|(shift, k)| first + k * step as i64 + shift));
            shifts = &shifts[row.len()..];
            // On to the start of the next row.
            for axis in (0..inner.map_or(0, |inner| inner + 1)).rev() {
                let carries = Some(axis) == inner || index[axis] + 1 == shape[axis];
                index[axis] = if carries { 0 } else { index[axis] + 1 };
                if !carries {
                    break;
                }
            }
        }
        &self.found
    }
}
