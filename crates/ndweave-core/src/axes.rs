//! Lists with an entry per axis, and sets of axes.

use smallvec::SmallVec;

/// The most axes an array can have, as in NumPy.
pub const MAX_RANK: usize = 64;

/// One length, index or axis number per axis.
pub type Dims = SmallVec<[usize; 4]>;

/// Copies `lengths`, without the call of `memcpy` that a few don't deserve.
#[inline(always)]
pub fn dims(lengths: &[usize]) -> Dims {
    let at = |axis: usize| lengths.get(axis).copied().unwrap_or(0);
    match lengths.len() {
        rank @ ..=4 => Dims::from_buf_and_len([at(0), at(1), at(2), at(3)], rank),
        _ => Dims::from_slice(lengths),
    }
}

/// One step per axis, in elements.
pub type Strides = SmallVec<[isize; 4]>;

/// A set of axis numbers below [`MAX_RANK`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AxisSet(u64);

impl AxisSet {
    /// Whether `axis` is in the set.
    #[inline]
    pub fn contains(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    /// The product of the lengths of these axes of `shape`.
    pub fn volume(self, shape: &[usize]) -> usize {
        (0..shape.len()).filter(|&axis| self.contains(axis)).map(|axis| shape[axis]).product()
    }
}

impl FromIterator<usize> for AxisSet {
    fn from_iter<I: IntoIterator<Item = usize>>(axes: I) -> Self {
        AxisSet(axes.into_iter().fold(0, |set, axis| set | 1 << axis))
    }
}
