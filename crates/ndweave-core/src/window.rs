//! Views: slices, permutations, broadcasts, diagonals and reshapes.
//!
//! Every view is described in one way, as a *window*: a [`Layout`] whose positions count the elements
//! of the viewed array in row-major order. A window doesn't depend on how, or whether, that array is
//! stored, so a view of a pending formula can move down to the formula's inputs.
//!
//! `Layout::row_major(shape)` is the window that shows a whole array. The methods here make other
//! windows from it, and [`Layout::compose`] finds where a window's elements are in memory.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::{Dims, Layout, Strides, dims, per_axis, volume};

impl Layout {
    /// The first element alone, to which axes can be added.
    #[inline(always)]
    pub fn origin(&self) -> Layout {
        Layout { shape: Dims::new(), strides: Strides::new(), offset: self.offset }
    }

    /// Adds a last axis. A stride that is never taken may be huge, so it is forgotten.
    #[inline(always)]
    pub fn push(&mut self, len: usize, stride: isize) {
        self.shape.push(len);
        self.strides.push(if len > 1 { stride } else { 0 });
    }

    /// Moves every element on by `count` strides.
    #[inline(always)]
    pub fn advance(&mut self, count: usize, stride: isize) {
        self.offset = self.offset.wrapping_add_signed(stride.wrapping_mul(count as isize));
    }

    /// The slice at `index` on axis 0, which there must be.
    #[inline(always)]
    pub fn row(&self, index: usize) -> Layout {
        let (shape, strides) = (&self.shape[1..], &self.strides[..]);
        let offset = self.offset.wrapping_add_signed(index as isize * strides[0]);
        Layout {
            shape: dims(shape),
            strides: per_axis(shape.len(), |axis| strides[axis + 1]),
            offset,
        }
    }

    /// Lists the axes anew. `None` adds one of length 1, and one that is left out stays at index 0.
    pub fn arranged(&self, order: impl IntoIterator<Item = Option<usize>>) -> Layout {
        let mut arranged = self.origin();
        for axis in order {
            let (len, stride) = axis.map_or((1, 0), |k| (self.shape[k], self.strides[k]));
            arranged.push(len, stride);
        }
        arranged
    }

    /// Stretched to `shape`, to which it must broadcast. Leading axes of length 1 may be dropped.
    pub fn broadcast(&self, shape: &[usize]) -> Layout {
        let mut stretched = self.origin();
        for (axis, &len) in shape.iter().enumerate() {
            let own = (axis + self.shape.len()).checked_sub(shape.len());
            stretched
                .push(len, own.filter(|&k| self.shape[k] == len).map_or(0, |k| self.strides[k]));
        }
        stretched
    }

    /// The elements whose index on `axis` is in `range`.
    pub fn narrowed(&self, axis: usize, range: Range<usize>) -> Layout {
        assert!(range.end <= self.shape[axis]);
        let mut part = self.clone();
        part.shape[axis] = range.len();
        part.advance(range.start, self.strides[axis]);
        part
    }

    /// The elements whose index on each axis is in that axis's range.
    pub fn cropped(&self, ranges: &[Range<usize>]) -> Layout {
        let mut part = self.clone();
        for (axis, range) in ranges.iter().enumerate() {
            assert!(range.end <= self.shape[axis]);
            part.shape[axis] = range.len();
            part.advance(range.start, self.strides[axis]);
        }
        part
    }

    /// The elements from the index `corner` on that make an array of `shape`.
    pub fn piece(&self, corner: &[usize], shape: &[usize]) -> Layout {
        Layout { shape: dims(shape), strides: self.strides.clone(), offset: self.position(corner) }
    }

    /// The same elements, with `axis` reversed.
    pub fn flipped(mut self, axis: usize) -> Layout {
        self.advance(self.shape[axis].saturating_sub(1), self.strides[axis]);
        self.strides[axis] = -self.strides[axis];
        self
    }

    /// Diagonal `k` of the last two axes, which there must be. A positive `k` is above the main one.
    pub fn diagonal(&self, k: i128) -> Layout {
        let last = self.shape.len() - 1;
        let (skipped, other) = if k < 0 { (last - 1, last) } else { (last, last - 1) };
        let skip = k.unsigned_abs().min(self.shape[skipped] as u128) as usize;
        let mut diagonal = self.arranged((0..last - 1).map(Some));
        diagonal.advance(skip, self.strides[skipped]);
        diagonal.push(
            (self.shape[skipped] - skip).min(self.shape[other]),
            self.strides[last - 1] + self.strides[last],
        );
        diagonal
    }

    /// Windows on all the elements that this one leaves out of an array of `shape`, each on them once, if
    /// this one is a range on each axis.
    pub fn margins(&self, shape: &[usize]) -> Option<Vec<Layout>> {
        let (mut rest, mut margins) = (Layout::row_major(shape), Vec::new());
        if self.shape.len() != shape.len() || self.size() == 0 {
            return None;
        }
        for (axis, (&len, &stride)) in self.shape.iter().zip(&self.strides).enumerate() {
            let start = self.offset / rest.strides[axis] as usize % shape[axis];
            if len > 1 && stride != rest.strides[axis] || start + len > shape[axis] {
                return None;
            }
            let sides =
                [0..start, start + len..shape[axis]].into_iter().filter(|side| !side.is_empty());
            margins.extend(sides.map(|side| rest.narrowed(axis, side)));
            rest = rest.narrowed(axis, start..start + len);
        }
        Some(margins)
    }

    /// Each axis that only repeats its first entry, cut to that entry.
    pub fn without_repeats(&self) -> Layout {
        let mut distinct = self.clone();
        for (len, _) in distinct.shape.iter_mut().zip(&self.strides).filter(|(_, s)| **s == 0) {
            *len = (*len).min(1);
        }
        distinct
    }

    /// Where this layout puts the elements that `window` shows of it, if strides can express that.
    ///
    /// They always can for a slice, a permutation, a broadcast or a diagonal, and for any window on a
    /// row-major layout. A window that merges axes needs those axes to be evenly spaced.
    #[inline]
    pub fn compose(&self, window: &Layout) -> Option<Layout> {
        if self.is_row_major() {
            return Some(window.placed(self.offset, 1));
        }
        self.compose_strided(window)
    }

    fn compose_strided(&self, window: &Layout) -> Option<Layout> {
        let mut axes = SmallVec::<[(usize, isize); 4]>::new();
        for (len, stride) in self.long_axes().rev() {
            match axes.last_mut() {
                Some((inner, step)) if *step * *inner as isize == stride => *inner *= len,
                _ => axes.push((len, stride)),
            }
        }
        match axes[..] {
            [(_, step)] => Some(window.placed(self.offset, step)),
            _ => window.across(self.offset, &axes),
        }
    }

    /// Whether this window on an array of `shape` [composes](Layout::compose) with every layout.
    pub fn follows_axes(&self, shape: &[usize]) -> bool {
        let axes: SmallVec<[_; 4]> = shape.iter().rev().map(|&len| (len, 0)).collect();
        self.across(0, &axes).is_some()
    }

    /// This window on elements that lie `step` apart from `start` on.
    #[inline(always)]
    pub fn placed(&self, start: usize, step: isize) -> Layout {
        let (shape, strides) = (&self.shape[..], &self.strides[..]);
        let offset = start.wrapping_add_signed(step.wrapping_mul(self.offset as isize));
        // A layout with no elements must reach outside no buffer.
        let is_empty = volume(shape) == 0;
        let stride = |axis: usize| match shape[axis] {
            _ if is_empty => volume(&shape[axis + 1..]) as isize,
            2.. => strides[axis].wrapping_mul(step),
            _ => 0,
        };
        Layout {
            shape: dims(shape),
            strides: per_axis(shape.len(), stride),
            offset: if is_empty { 0 } else { offset },
        }
    }

    /// This window on a layout with these lengths and strides, innermost first.
    ///
    /// One step along an axis of the window changes the viewed array's index by some vector. Every
    /// step changes it by the same vector, unless the index would leave the array and carry.
    fn across(&self, start: usize, axes: &[(usize, isize)]) -> Option<Layout> {
        if self.size() == 0 {
            return Some(self.placed(0, 1));
        }
        let index_of = |position: usize| {
            axes.iter().scan(position, |rest, &(len, _)| {
                let index = *rest % len;
                *rest /= len;
                Some(index as isize)
            })
        };
        let first: Strides = index_of(self.offset).collect();
        let (mut low, mut high) = (first.clone(), first.clone());
        let reach: isize = first.iter().zip(axes).map(|(index, (_, stride))| index * stride).sum();
        let mut composed = Layout {
            shape: self.shape.clone(),
            strides: smallvec![0; self.shape.len()],
            offset: start.wrapping_add_signed(reach),
        };
        for (axis, (&len, &stride)) in self.shape.iter().zip(&self.strides).enumerate() {
            if len == 1 || stride == 0 {
                continue;
            }
            for (k, second) in index_of(self.offset.wrapping_add_signed(stride)).enumerate() {
                let step = second - first[k];
                let end = if step < 0 { &mut low[k] } else { &mut high[k] };
                *end = end.checked_add(step.checked_mul(len as isize - 1)?)?;
                if !(0..axes[k].0 as isize).contains(end) {
                    return None;
                }
                composed.strides[axis] += step * axes[k].1;
            }
        }
        Some(composed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The position of each element, in row-major order.
    fn positions(layout: &Layout) -> Vec<usize> {
        let mut positions = vec![layout.offset];
        for (&len, &stride) in layout.shape.iter().zip(&layout.strides) {
            let along = |first: usize| {
                (0..len).map(move |i| first.wrapping_add_signed(i as isize * stride))
            };
            positions = positions.into_iter().flat_map(along).collect();
        }
        positions
    }

    #[test]
    fn a_box_and_its_margins_hold_each_element_once() {
        let shape = [4, 5, 6];
        let whole = Layout::row_major(&shape);
        for inner in
            [whole.narrowed(0, 1..3).narrowed(2, 2..6), whole.narrowed(1, 4..5), whole.clone()]
        {
            let margins = inner.margins(&shape).unwrap();
            let mut all: Vec<_> = margins.iter().chain([&inner]).flat_map(positions).collect();
            all.sort_unstable();
            assert_eq!(all, positions(&whole));
        }
        for other in [
            whole.clone().flipped(1),
            whole.row(0),
            Layout { offset: 1, ..whole.narrowed(0, 0..2) },
        ] {
            assert_eq!(other.margins(&shape), None);
        }
    }

    #[test]
    fn a_composed_window_shows_the_elements_that_a_naive_look_up_finds() {
        let shape = [4, 6, 6];
        let whole = Layout::row_major(&shape);
        let layouts = [
            Layout { offset: 3, ..whole.clone() },
            Layout::dense(&shape, [2, 0, 1].into_iter()).flipped(1),
            Layout::row_major(&[4, 9, 6]).narrowed(1, 2..8),
            Layout::row_major(&[4, 1, 6]).broadcast(&shape),
            whole.placed(500, -3),
        ];
        let mut compositions = 0;
        for layout in &layouts {
            let memory = positions(layout);
            let check = |window: &Layout| {
                let composed = layout.compose(window)?;
                let expected: Vec<_> = positions(window).into_iter().map(|at| memory[at]).collect();
                assert_eq!(positions(&composed), expected, "{window:?} on {layout:?}");
                Some(())
            };
            for regular in [
                whole.narrowed(2, 1..4).flipped(0),
                whole.arranged([Some(2), None, Some(0)]),
                whole.diagonal(-2),
                whole.narrowed(0, 3..4).broadcast(&[2, 5, 6, 6]),
                whole.narrowed(1, 6..6),
                Layout::row_major(&[2, 2, 6, 3, 2]),
            ] {
                assert!(check(&regular).is_some() && regular.follows_axes(&shape));
            }
            for (rows, columns) in (-40..=40).flat_map(|rows| (-7..=7).map(move |c| (rows, c))) {
                let window = Layout {
                    shape: [2, 5][..].into(),
                    strides: [rows, columns][..].into(),
                    offset: 70,
                };
                compositions += usize::from(check(&window).is_some());
            }
        }
        assert!((2 * 81 * 15..5 * 81 * 15).contains(&compositions));
        assert!(!Layout::row_major(&[4, 36]).follows_axes(&shape));
        assert!(layouts[2].compose(&Layout::row_major(&[4, 36])).is_some());
        assert!(layouts[2].compose(&Layout::row_major(&[24, 6])).is_none());
    }
}
