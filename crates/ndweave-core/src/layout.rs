//! Where an array's elements lie in a buffer.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::{Dims, Strides, dims, per_axis, volume};

/// Element `index` lies at `offset + Σ index[k] * strides[k]`.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    /// The length of each axis.
    pub shape: Dims,
    /// The step along each axis: zero if broadcast, negative if reversed.
    pub strides: Strides,
    /// The position of the first element.
    pub offset: usize,
}

impl Clone for Layout {
    #[inline(always)]
    fn clone(&self) -> Layout {
        let strides = &self.strides[..];
        Layout {
            shape: dims(&self.shape),
            strides: per_axis(strides.len(), |axis| strides[axis]),
            offset: self.offset,
        }
    }
}

impl Layout {
    /// The gapless layout whose last axis varies fastest.
    #[inline(always)]
    pub fn row_major(shape: &[usize]) -> Layout {
        Layout {
            shape: dims(shape),
            strides: per_axis(shape.len(), |axis| volume(&shape[axis + 1..]) as isize),
            offset: 0,
        }
    }

    /// The gapless layout that nests its axes as `order` lists them, outermost first.
    #[inline]
    pub fn dense(shape: &[usize], order: impl DoubleEndedIterator<Item = usize>) -> Layout {
        let mut strides = match shape.len() {
            rank @ ..=4 => Strides::from_buf_and_len([0; 4], rank),
            rank => smallvec![0; rank],
        };
        let mut stride = 1;
        for axis in order.rev() {
            strides[axis] = stride as isize;
            stride *= shape[axis];
        }
        Layout { shape: dims(shape), strides, offset: 0 }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn size(&self) -> usize {
        volume(&self.shape)
    }

    /// The position of the element at `index`.
    #[inline]
    pub fn position(&self, index: &[usize]) -> usize {
        let steps = index.iter().zip(&self.strides).map(|(&i, &stride)| i as isize * stride);
        self.offset.wrapping_add_signed(steps.sum())
    }

    /// The lengths and strides of the axes that have more than one element.
    #[inline]
    pub(crate) fn long_axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied()).filter(|&(len, _)| len > 1)
    }

    /// Whether the elements lie side by side in row-major order.
    #[inline(always)]
    pub fn is_row_major(&self) -> bool {
        self.strides[..] == [1] || self.has_row_major_strides()
    }

    fn has_row_major_strides(&self) -> bool {
        let nest = |inner, (len, stride)| (stride == inner).then(|| inner * len as isize);
        self.long_axes().rev().try_fold(1, nest).is_some() || self.size() == 0
    }

    /// The smallest range of positions that holds every element.
    pub fn extent(&self) -> Range<isize> {
        if self.size() == 0 {
            return 0..0;
        }
        let reaches = self.long_axes().map(|(len, stride)| (len - 1) as isize * stride);
        let first = self.offset as isize;
        reaches.fold(first..first + 1, |e, reach| e.start + reach.min(0)..e.end + reach.max(0))
    }

    /// Whether two indices might share a position. Never wrong when it says no.
    #[inline]
    pub fn may_overlap(&self) -> bool {
        match (&self.shape[..], &self.strides[..]) {
            (_, [] | [1]) => false,
            (&[_, columns], &[row, 1]) if row.unsigned_abs() >= columns => false,
            _ => self.axes_may_collide(),
        }
    }

    fn axes_may_collide(&self) -> bool {
        let mut axes: SmallVec<[_; 4]> =
            self.long_axes().map(|(len, stride)| (stride.unsigned_abs(), len)).collect();
        axes.sort_unstable();
        let clear = |reach, (stride, len)| (stride > reach).then(|| reach + (len - 1) * stride);
        axes.into_iter().try_fold(0, clear).is_none() && self.size() > 0
    }

    /// Whether `other`, of the same shape, puts every element where this does.
    #[inline]
    pub fn coincides(&self, other: &Layout) -> bool {
        self.offset == other.offset && self.long_axes().eq(other.long_axes())
    }

    /// The same elements, in row-major order, under another `shape`, if strides can express that.
    pub fn reshape(&self, shape: &[usize]) -> Option<Layout> {
        if self.size() == 0 {
            return Some(Layout::row_major(shape));
        }
        // From the inside out, cut each new axis from a run of evenly spaced elements.
        let mut old = self.long_axes().rev();
        let (mut run, mut step) = (1, 1);
        let mut strides: Strides = smallvec![0; shape.len()];
        for (stride, &len) in strides.iter_mut().zip(shape).rev() {
            while run % len != 0 {
                let (outer_len, outer_stride) = old.next()?;
                if run == 1 {
                    step = outer_stride;
                } else if outer_stride != step * run as isize {
                    return None;
                }
                run *= outer_len;
            }
            *stride = step;
            run /= len;
            step *= len as isize;
        }
        Some(Layout { shape: Dims::from_slice(shape), strides, offset: self.offset })
    }
}

/// The nesting of axes, outermost first, that walks most of `layouts` in memory order.
///
/// A layout has no say about an axis along which it is broadcast. Ties stay row-major.
pub fn axis_order<'a>(rank: usize, layouts: impl Iterator<Item = &'a Layout> + Clone) -> Dims {
    // Positive if `a` belongs outside `b`; `None` if no layout cares.
    let vote = |a: usize, b: usize| {
        let moves = |l: &Layout, axis: usize| l.shape[axis] > 1 && l.strides[axis] != 0;
        let voters = layouts.clone().filter(|l| moves(l, a) && moves(l, b));
        voters.map(|l| (l.strides[a].abs() - l.strides[b].abs()).signum()).reduce(|x, y| x + y)
    };
    let mut order = Dims::new();
    for axis in 0..rank {
        let mut place = order.len();
        for (i, &other) in order.iter().enumerate().rev() {
            match vote(axis, other) {
                Some(1..) => place = i,
                Some(_) => break,
                None => {}
            }
        }
        order.insert(place, axis);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(shape: &[usize], strides: &[isize], offset: usize) -> Layout {
        Layout { shape: shape.into(), strides: strides.into(), offset }
    }

    #[test]
    fn reshape_splits_and_merges_evenly_spaced_runs() {
        let stepped = layout(&[4, 6], &[100, 2], 7);
        assert_eq!(stepped.reshape(&[2, 2, 3, 2]).unwrap().strides[..], [200, 100, 4, 2]);
        assert_eq!(stepped.reshape(&[24]), None);
        assert_eq!(stepped.reshape(&[6, 4]), None);
        assert_eq!(layout(&[4, 6], &[-6, -1], 23).reshape(&[6, 4]).unwrap().strides[..], [-4, -1]);
    }

    #[test]
    fn overlap_and_extent() {
        assert!(layout(&[3, 2], &[0, 1], 0).may_overlap());
        assert!(layout(&[3, 2], &[1, 1], 0).may_overlap());
        assert!(!layout(&[3, 1, 2], &[-1, 0, 3], 2).may_overlap());
        assert_eq!(layout(&[3, 1, 2], &[-1, 0, 3], 2).extent(), 0..6);
    }

    #[test]
    fn broadcast_operands_do_not_vote_on_axis_order() {
        let (row, transposed) = (layout(&[9, 2], &[0, 1], 0), layout(&[9, 2], &[1, 9], 0));
        assert_eq!(axis_order(2, [&row, &row, &transposed].into_iter())[..], [1, 0]);
        assert_eq!(
            axis_order(2, [&Layout::row_major(&[9, 2]), &transposed].into_iter())[..],
            [0, 1]
        );
    }
}
