//! From element numbers to addresses.

use std::marker::PhantomData;
use std::ops::Range;

use ndweave_core::{DType, Layout};
use smallvec::SmallVec;

use super::copy::{self, Grid};
use crate::memory::{Buffer, SharedPtr};
use crate::tuning;

/// A length, and a stride in bytes.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub len: usize,
    pub stride: isize,
}

/// One operand's elements in the order of iteration, with every pair of axes merged that can be.
///
/// Each operand merges by itself, so a contiguous one stays flat whatever the others are like.
#[derive(Clone)]
pub(crate) struct Walk<'a> {
    first: SharedPtr,
    /// Innermost first, and padded to three.
    pub(super) axes: SmallVec<[Axis; 4]>,
    /// The size of an element.
    pub(super) width: usize,
    /// Whether other threads write to this operand while the program runs.
    pub(super) changing: bool,
    memory: PhantomData<&'a Buffer>,
}

/// Where an element is.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub ptr: *mut u8,
    /// Its index on the three innermost axes.
    pub index: [usize; 3],
}

/// A row and those below it, whose addresses need no division to find.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    start: usize,
    end: usize,
    ptr: *mut u8,
    stride: isize,
    /// The rows that follow, and the step to each.
    below: Axis,
}

impl Stretch {
    pub const NONE: Stretch = Stretch {
        start: 0,
        end: 0,
        ptr: std::ptr::null_mut(),
        stride: 0,
        below: Axis { len: 0, stride: 0 },
    };

    /// The address of the first of `elements`, if they are all in this row or start the next.
    #[inline]
    pub fn find(&mut self, elements: &Range<usize>) -> Option<*mut u8> {
        if elements.start == self.end && self.below.len > 0 {
            (self.start, self.end) = (self.end, 2 * self.end - self.start);
            self.ptr = self.ptr.wrapping_offset(self.below.stride);
            self.below.len -= 1;
        }
        (self.start <= elements.start && elements.end <= self.end)
            .then(|| self.ptr.wrapping_offset((elements.start - self.start) as isize * self.stride))
    }
}

impl<'a> Walk<'a> {
    #[inline]
    pub fn reading(buffer: &'a Buffer, input: &ndweave_core::Input, order: &[usize]) -> Walk<'a> {
        buffer.check(input.dtype, &input.layout);
        Walk::new(buffer.as_ptr(), input.dtype.itemsize(), &input.layout, order)
    }

    /// A walk that may be written through, in which every element has an address of its own.
    pub fn writing(buffer: &'a mut Buffer, layout: &Layout, order: &[usize]) -> Walk<'a> {
        buffer.check(buffer.dtype(), layout);
        assert!(!layout.may_overlap());
        Walk {
            changing: true,
            ..Walk::new(buffer.as_mut_ptr(), buffer.dtype().itemsize(), layout, order)
        }
    }

    #[inline]
    fn new(base: *const u8, width: usize, layout: &Layout, order: &[usize]) -> Walk<'a> {
        let (shape, strides) = (&layout.shape[..], &layout.strides[..]);
        let padding = Axis { len: 1, stride: width as isize };
        let (mut axes, mut count) = (SmallVec::from_buf_and_len([padding; 4], 3), 0);
        for &axis in order.iter().rev().filter(|&&axis| shape[axis] > 1) {
            let (len, stride) = (shape[axis], strides[axis] * width as isize);
            match axes[..count].last_mut() {
                Some(inner) if inner.stride * inner.len as isize == stride => inner.len *= len,
                _ => {
                    match axes.get_mut(count) {
                        Some(place) => *place = Axis { len, stride },
                        None => axes.push(Axis { len, stride }),
                    }
                    count += 1;
                }
            }
        }
        let first = SharedPtr::new(base.wrapping_add(layout.offset * width));
        Walk { first, axes, width, changing: false, memory: PhantomData }
    }

    /// The length of the innermost axis, which is called a row.
    #[inline]
    pub fn row(&self) -> usize {
        self.axes[0].len
    }

    /// The distance from each element of a row to the next, in elements.
    #[inline]
    pub(super) fn step(&self) -> isize {
        self.axes[0].stride >> self.width.trailing_zeros()
    }

    /// Whether a row's elements lie side by side.
    #[inline]
    pub(super) fn has_dense_rows(&self) -> bool {
        self.axes[0].stride == self.width as isize
    }

    /// The address of `elements`, if they lie side by side.
    pub fn dense(&self, elements: &Range<usize>) -> Option<*const u8> {
        let place = self.locate(elements.start);
        self.is_dense_at(place, elements.len()).then_some(place.ptr.cast_const())
    }

    /// The bytes that the walk visits, not counting repeats.
    pub(super) fn footprint(&self) -> usize {
        self.axes
            .iter()
            .filter(|axis| axis.stride != 0)
            .fold(self.width, |bytes, axis| bytes.saturating_mul(axis.len))
    }

    #[inline]
    pub(super) fn locate(&self, element: usize) -> Place {
        let mut place = Place { ptr: self.first.get(), index: [0; 3] };
        let mut rest = element;
        for (k, axis) in self.axes.iter().enumerate() {
            // The test saves a division on the outermost axis, which may be the only one.
            let index;
            (rest, index) =
                if rest < axis.len { (0, rest) } else { (rest / axis.len, rest % axis.len) };
            place.ptr = place.ptr.wrapping_offset(index as isize * axis.stride);
            if let Some(slot) = place.index.get_mut(k) {
                *slot = index;
            }
            if rest == 0 {
                break;
            }
        }
        place
    }

    /// The stretch from the row of `element`, which is at `place`.
    pub(super) fn stretch(&self, element: usize, place: Place) -> Stretch {
        let ([column, row, _], Axis { len, stride }) = (place.index, self.axes[0]);
        let (start, ptr) = (element - column, place.ptr.wrapping_offset(column as isize * -stride));
        let below = Axis { len: self.axes[1].len - row - 1, ..self.axes[1] };
        Stretch { start, end: start + len, ptr, stride, below }
    }

    /// The rows of `len` elements from `element` on, and how many of them are evenly spaced. The first
    /// must lie within one of the walk's own rows.
    pub(super) fn rows_from(&self, element: usize, len: usize) -> (Grid, usize) {
        let (Place { ptr, index }, [inner, middle]) =
            (self.locate(element), [self.axes[0], self.axes[1]]);
        if inner.len == len {
            (Grid { ptr, row: middle.stride, column: inner.stride }, middle.len - index[1])
        } else {
            (
                Grid { ptr, row: inner.stride * len as isize, column: inner.stride },
                (inner.len - index[0]) / len,
            )
        }
    }

    /// A walk of a gapless copy, and that copy, if this one would gather the same few elements over and
    /// over. The walk must not outlive the copy.
    pub(super) fn compacted(&self, dtype: DType, size: usize) -> Option<(Walk<'a>, Buffer)> {
        let is_gathered = !self.has_dense_rows() && self.axes[0].stride != 0 && !self.changing;
        if !is_gathered
            || !tuning::compacts(self.row(), self.footprint(), size.saturating_mul(self.width))
        {
            return None;
        }
        let (mut distinct, mut compact, mut bytes) = (self.clone(), self.clone(), self.width);
        for (own, new) in distinct.axes.iter_mut().zip(&mut compact.axes) {
            match own.stride {
                0 => own.len = 1,
                _ => (new.stride, bytes) = (bytes as isize, bytes * own.len),
            }
        }
        // The elements must stay where they are when the buffer moves.
        let mut copy =
            Buffer::new(dtype, bytes / self.width).ok().filter(|copy| !copy.is_inline())?;
        compact.first = SharedPtr::new(copy.as_mut_ptr());
        // SAFETY: these are all of the walk's elements, and the copy was made for them.
        unsafe { distinct.gather(0..copy.size(), compact.first.get()) };
        Some((compact, copy))
    }

    /// Whether a tile of several rows must be copied anew, though one row could be used in place.
    pub fn has_rows_apart(&self) -> bool {
        let [inner, middle] = [self.axes[0], self.axes[1]];
        (self.has_dense_rows() || inner.stride == 0) && middle.len > 1 && middle.stride != 0
    }

    /// Whether this walk visits, a little later, the memory that `leader` does.
    pub(super) fn trails(&self, leader: &Walk<'_>) -> bool {
        const NEAR: usize = 256 << 10;
        let lead = leader.first.get::<u8>().addr().wrapping_sub(self.first.get::<u8>().addr());
        (1..NEAR).contains(&lead)
    }

    /// Whether the `len` elements from `place` on lie side by side.
    #[inline]
    pub(super) fn is_dense_at(&self, place: Place, len: usize) -> bool {
        self.has_dense_rows() && place.index[0] + len <= self.row()
    }

    /// Copies the elements in `range` to `dense`.
    ///
    /// # Safety
    ///
    /// `range` is within the walk, and `dense` has room for it outside the walk.
    pub(super) unsafe fn gather(&self, range: Range<usize>, dense: *mut u8) {
        // SAFETY: `patches` gives only addresses of elements in `range`, on both sides.
        self.patches(range, dense, |walk, dense, shape| unsafe {
            copy::grid(self.width, dense, walk, shape)
        });
    }

    /// Copies `dense` to the elements in `range`.
    ///
    /// # Safety
    ///
    /// As for [`Walk::gather`]. This is a writing walk, and no other thread touches `range`.
    pub(super) unsafe fn scatter(&self, range: Range<usize>, dense: *const u8) {
        // SAFETY: as in `gather`; `dense` is only read.
        let copy = |walk, dense, shape| unsafe { copy::grid(self.width, walk, dense, shape) };
        self.patches(range, dense.cast_mut(), copy);
    }

    /// Cuts `range` into rectangles, and visits each in the walk and in a dense copy of `range`.
    #[inline]
    fn patches(
        &self,
        range: Range<usize>,
        mut dense: *mut u8,
        visit: impl Fn(Grid, Grid, [usize; 2]),
    ) {
        let [inner, middle, outer] = [self.axes[0], self.axes[1], self.axes[2]];
        let mut element = range.start;
        while element < range.end {
            let (Place { ptr, index }, left) = (self.locate(element), range.end - element);
            let columns = left.min(inner.len - index[0]);
            let rows =
                if columns < inner.len { 1 } else { (left / columns).min(middle.len - index[1]) };
            let patch = rows * columns;
            let planes = if patch < middle.len * inner.len {
                1
            } else {
                (left / patch).min(outer.len - index[2])
            };
            for plane in 0..planes as isize {
                let walk = Grid {
                    ptr: ptr.wrapping_offset(plane * outer.stride),
                    row: middle.stride,
                    column: inner.stride,
                };
                visit(walk, Grid::dense(dense, columns, self.width), [rows, columns]);
                dense = dense.wrapping_add(patch * self.width);
            }
            element += planes * patch;
        }
    }
}
