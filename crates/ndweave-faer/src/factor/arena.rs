//! Carving matrices out of a workspace.

use std::mem::MaybeUninit;

use bytemuck::{Pod, cast_slice_mut};
use faer::MatMut;
use faer::dyn_stack::{MemStack, StackReq};

const CACHE_LINE: usize = 64;

/// What is left of a workspace. Its contents are arbitrary.
pub(super) struct Arena<'a>(&'a mut [u8]);

impl<'a> Arena<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Arena<'a> {
        Arena(bytes)
    }

    pub fn slice<T: Pod>(&mut self, len: usize) -> &'a mut [T] {
        let bytes = std::mem::take(&mut self.0);
        let padding = bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        let taken;
        (taken, self.0) = bytes[padding..].split_at_mut(len * size_of::<T>());
        cast_slice_mut(taken)
    }

    /// A column-major matrix.
    pub fn matrix<T: Pod>(&mut self, rows: usize, columns: usize) -> MatMut<'a, T> {
        let stride = stride::<T>(rows);
        MatMut::from_column_major_slice_mut(self.slice(stride * columns), stride, columns)
            .subrows_mut(0, rows)
    }

    /// The rest, as an arena that gives it back when dropped.
    pub fn lend(&mut self) -> Arena<'_> {
        Arena(self.0)
    }

    /// The rest, for faer.
    pub fn stack(&mut self) -> &mut MemStack {
        // SAFETY: the layouts are the same, and faer stores only numbers there, which have no
        // padding, so every byte stays initialised.
        MemStack::new(unsafe { &mut *(&raw mut *self.0 as *mut [MaybeUninit<u8>]) })
    }
}

/// The room that [`Arena::slice`] takes. It is whole lines, since [`StackReq::array`] doesn't pad.
pub(super) fn slice<T>(len: usize) -> StackReq {
    StackReq::new_aligned::<T>(len.next_multiple_of(CACHE_LINE / size_of::<T>()), CACHE_LINE)
}

/// The room that [`Arena::matrix`] takes.
pub(super) fn matrix<T>(rows: usize, columns: usize) -> StackReq {
    slice::<T>(stride::<T>(rows) * columns)
}

/// An odd number of cache lines for a long column, so that a row doesn't crowd into a few sets.
fn stride<T>(rows: usize) -> usize {
    let line = CACHE_LINE / size_of::<T>();
    if rows < 4 * line { rows } else { (rows.div_ceil(line) | 1) * line }
}
