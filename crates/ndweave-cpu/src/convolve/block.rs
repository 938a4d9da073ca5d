//! Boxes of indices.

use ndweave_core::Dims;
use smallvec::smallvec;

/// The indices from `corner` on, in a box of `shape`, whose rank is not 0.
pub(super) struct Block {
    pub corner: Dims,
    pub shape: Dims,
}

impl Block {
    /// Every index of `shape`.
    pub fn whole(shape: &[usize]) -> Block {
        Block { corner: smallvec![0; shape.len()], shape: shape.into() }
    }

    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// The length of a row, which runs along the last axis.
    pub fn width(&self) -> usize {
        self.shape[self.shape.len() - 1]
    }

    /// How many pieces of at most `largest` it is cut into.
    pub fn count(&self, largest: &[usize]) -> usize {
        self.shape.iter().zip(largest).map(|(len, &most)| len.div_ceil(most)).product()
    }

    /// One of those pieces, in row-major order.
    pub fn piece(&self, largest: &[usize], mut number: usize) -> Block {
        let mut piece = Block::whole(largest);
        for (axis, &most) in largest.iter().enumerate().rev() {
            let count = self.shape[axis].div_ceil(most);
            let start = number % count * most;
            piece.corner[axis] = self.corner[axis] + start;
            piece.shape[axis] = most.min(self.shape[axis] - start);
            number /= count;
        }
        piece
    }

    /// Calls `visit` with the start of each row, counted from the corner.
    pub fn for_each_row(&self, mut visit: impl FnMut(&[usize])) {
        let mut index: Dims = smallvec![0; self.shape.len()];
        let (index, shape) = (&mut index[..], &self.shape[..]);
        loop {
            visit(index);
            let unfinished = (0..shape.len() - 1).rfind(|&axis| index[axis] + 1 < shape[axis]);
            let Some(axis) = unfinished else { return };
            index[axis] += 1;
            index[axis + 1..].iter_mut().for_each(|later| *later = 0);
        }
    }
}
