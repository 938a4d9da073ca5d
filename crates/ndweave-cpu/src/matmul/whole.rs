//! A product of which a group computes some rows at a time.

use ndweave_core::volume;

use super::blocks::{self, PRODUCTS_PER_ADDITION};
use crate::tuning;

/// The size of a batch of `[m, k, n]` products, which decides its blocks and so its last bits.
#[derive(Clone, Copy)]
pub struct Whole {
    /// The number of products.
    pub matrices: usize,
    /// The lengths `m`, `k` and `n`.
    pub sides: [usize; 3],
}

impl Whole {
    /// That for factors of the shapes `[batch.., m, k]` and `[batch.., k, n]`.
    pub(crate) fn of(a: &[usize], b: &[usize]) -> Whole {
        let ([batch @ .., m, k], [.., n]) = (a, b) else { panic!("matmul takes matrices") };
        Whole { matrices: volume(batch), sides: [*m, *k, *n] }
    }

    /// Its time, in additions.
    pub(crate) fn work(self) -> usize {
        blocks::cost(self.sides).saturating_mul(self.matrices) / PRODUCTS_PER_ADDITION
    }

    /// Whether a group could gain by it, if its elements have so many `bytes`.
    pub fn suits_a_group(self, bytes: usize) -> bool {
        let size = self.matrices * self.sides[0] * self.sides[2];
        // Each block packs the right factor anew, which for a result in cache costs more than a deep product gains.
        self.sides[1] <= if size <= tuning::LARGE / 2 { 64 } else { blocks::SHALLOW }
            && self.grain() < size
            && self.grain() * bytes <= tuning::LARGEST_SLAB
    }

    /// The elements in a row of blocks, which is the least part of the result that can be computed alone.
    pub(crate) fn grain(self) -> usize {
        let [rows, depth, _] = blocks::fixed(self.matrices, self.sides, true);
        let [m, k, n] = self.sides;
        if depth < k { self.matrices * m * n } else { rows * n }
    }

    /// Whether a row of blocks starts at this `position` of the result.
    pub(crate) fn may_be_cut_at(self, position: usize) -> bool {
        let (matrix, grain) = (self.sides[0] * self.sides[2], self.grain());
        (position % matrix.max(grain)).is_multiple_of(grain)
    }
}
