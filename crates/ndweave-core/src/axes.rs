//! Lists with an entry per axis, and sets of axes.

use std::ops::Range;

use smallvec::SmallVec;

/// The most axes an array can have, as in NumPy.
pub const MAX_RANK: usize = 64;

/// One length, index or axis number per axis.
pub type Dims = SmallVec<[usize; 4]>;

// Most arrays have one axis or two. For those, a loop's set-up or a call of `memcpy` would cost several
// times as much as the work, so these functions spell them out.

/// The list of `entry(axis)` for each of `rank` axes.
#[inline(always)]
pub fn per_axis<T: Copy + Default>(rank: usize, entry: impl Fn(usize) -> T) -> SmallVec<[T; 4]> {
    #[inline(never)]
    fn extend<T>(list: &mut SmallVec<[T; 4]>, rank: usize, entry: impl Fn(usize) -> T) {
        list.extend((0..rank).map(entry));
    }
    let unused = T::default();
    match rank {
        0 => SmallVec::new(),
        1 => SmallVec::from_buf_and_len([entry(0), unused, unused, unused], 1),
        2 => SmallVec::from_buf_and_len([entry(0), entry(1), unused, unused], 2),
        _ => {
            // If the result's own address were passed on, the other arms could not stay in registers.
            let mut list = SmallVec::new();
            extend(&mut list, rank, entry);
            list
        }
    }
}

/// A copy of `lengths`.
#[inline(always)]
pub fn dims(lengths: &[usize]) -> Dims {
    per_axis(lengths.len(), |axis| lengths[axis])
}

/// The number of elements in `shape`.
#[inline(always)]
pub fn volume(shape: &[usize]) -> usize {
    match *shape {
        [] => 1,
        [len] => len,
        [rows, columns] => rows * columns,
        _ => product(shape),
    }
}

#[inline(never)]
fn product(shape: &[usize]) -> usize {
    shape.iter().product()
}

/// Whether two shapes are equal.
#[inline(always)]
pub fn same(a: &[usize], b: &[usize]) -> bool {
    match (a, b) {
        ([], []) => true,
        ([a], [b]) => a == b,
        ([a, c], [b, d]) => a == b && c == d,
        _ => a == b,
    }
}

/// One step per axis, in elements.
pub type Strides = SmallVec<[isize; 4]>;

/// One range of indices per axis.
pub type Ranges = SmallVec<[Range<usize>; 4]>;

/// A set of axis numbers below [`MAX_RANK`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AxisSet(u64);

impl AxisSet {
    /// Whether `axis` is in the set.
    #[inline]
    pub fn contains(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    /// `shape`, with these axes at length 1.
    pub fn collapsed(self, shape: &[usize]) -> Dims {
        per_axis(shape.len(), |axis| if self.contains(axis) { 1 } else { shape[axis] })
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
