//! Moving elements, written per byte width rather than per dtype.

use std::slice;

use crate::kernels::Kernel;
use crate::memory::by_width;
use crate::simd::{Level, vectorize};

/// The start of a rectangle of elements, and its strides in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub ptr: *mut u8,
    pub row: isize,
    pub column: isize,
}

impl Grid {
    #[inline]
    pub fn dense(ptr: *mut u8, columns: usize, width: usize) -> Grid {
        Grid { ptr, row: (columns * width) as isize, column: width as isize }
    }

    #[inline(always)]
    pub fn at<T>(self, row: usize, column: usize) -> *mut T {
        self.ptr.wrapping_offset(row as isize * self.row + column as isize * self.column).cast()
    }

    #[inline]
    pub fn from(self, row: usize, column: usize) -> Grid {
        Grid { ptr: self.at(row, column), ..self }
    }

    fn transposed(self) -> Grid {
        Grid { ptr: self.ptr, row: self.column, column: self.row }
    }
}

/// Copies a rectangle of `[rows, columns]` elements of `width` bytes.
///
/// # Safety
///
/// Both grids hold that many elements, and don't overlap each other.
#[inline]
pub(crate) unsafe fn grid(width: usize, to: Grid, from: Grid, shape: [usize; 2]) {
    // SAFETY: passed on to the caller.
    unsafe {
        match shape {
            [1, len] if to.column == width as isize && from.column == to.column => {
                to.ptr.copy_from_nonoverlapping(from.ptr, len * width)
            }
            _ => by_width!(width, grid_of)(to, from, shape),
        }
    }
}

/// As [`grid`], for elements of `W` bytes.
unsafe fn grid_of<const W: usize>(to: Grid, from: Grid, [rows, columns]: [usize; 2]) {
    let width = W as isize;
    // SAFETY: passed on to the caller. Each guard checks the strides that its loop assumes.
    unsafe {
        if to.column == width && to.row == columns as isize * width && rows > columns {
            match (columns, from.column / width, from.row / width) {
                (2, 0, 1) => return repeating::<W, 2>(to, from, rows),
                (3, 0, 1) => return repeating::<W, 3>(to, from, rows),
                (4, 0, 1) => return repeating::<W, 4>(to, from, rows),
                (2, 1, _) => return narrow::<W, 2>(to, from, rows),
                (3, 1, _) => return narrow::<W, 3>(to, from, rows),
                (4, 1, _) => return narrow::<W, 4>(to, from, rows),
                _ => {}
            }
        }
        if to.column == width && rows > 1 {
            match (columns, from.column / width) {
                (4..8, 0) => return short::<W, 4, 0>(to, from, [rows, columns]),
                (4..8, 1) => return short::<W, 4, 1>(to, from, [rows, columns]),
                (8..32, 0) => return short::<W, 8, 0>(to, from, [rows, columns]),
                (8..32, 1) => return short::<W, 8, 1>(to, from, [rows, columns]),
                _ => {}
            }
        }
        // Loop over the long side.
        let (to, from, rows, columns) = if columns < 8 && rows > columns {
            (to.transposed(), from.transposed(), columns, rows)
        } else {
            (to, from, rows, columns)
        };
        match (to.column == width, from.column / width) {
            (true, -1) => stepping::<W, -1>(to, from, [rows, columns]),
            (true, 0) => stepping::<W, 0>(to, from, [rows, columns]),
            (true, 1) => stepping::<W, 1>(to, from, [rows, columns]),
            (true, 2) => stepping::<W, 2>(to, from, [rows, columns]),
            (true, 3) => stepping::<W, 3>(to, from, [rows, columns]),
            (true, 4) => stepping::<W, 4>(to, from, [rows, columns]),
            _ => {
                for row in 0..rows {
                    (0..columns).for_each(|j| *to.at::<[u8; W]>(row, j) = *from.at(row, j));
                }
            }
        }
    }
}

// With strides that it knows, the compiler turns each of these loops into vector shuffles.

/// As [`grid`], to dense rows from rows whose elements are `STEP` apart.
unsafe fn stepping<const W: usize, const STEP: isize>(to: Grid, from: Grid, shape: [usize; 2]) {
    vectorize!(
        Level::current(),
        for row in 0..shape[0] {
            // SAFETY: these are the addresses of the row's elements.
            unsafe {
                let to = slice::from_raw_parts_mut(to.at::<[u8; W]>(row, 0), shape[1]);
                let from = from.at::<[u8; W]>(row, 0);
                for (j, to) in to.iter_mut().enumerate() {
                    *to = *from.offset(j as isize * STEP);
                }
            }
        }
    );
}

/// As [`grid`], to a dense rectangle `N` wide from one dense column.
unsafe fn repeating<const W: usize, const N: usize>(to: Grid, from: Grid, rows: usize) {
    // SAFETY: the caller has that rectangle and that column.
    let (to, from) = unsafe {
        let to = slice::from_raw_parts_mut(to.at::<[[u8; W]; N]>(0, 0), rows);
        (to, slice::from_raw_parts(from.at::<[u8; W]>(0, 0), rows))
    };
    vectorize!(
        Level::current(),
        for (to, &from) in to.iter_mut().zip(from) {
            to.iter_mut().for_each(|to| *to = from);
        }
    );
}

/// As [`grid`], between dense rows of `N` elements.
unsafe fn narrow<const W: usize, const N: usize>(to: Grid, from: Grid, rows: usize) {
    // SAFETY: these are the addresses of whole rows.
    (0..rows).for_each(|row| unsafe { *to.at::<[[u8; W]; N]>(row, 0) = *from.at(row, 0) });
}

/// As [`grid`], to dense rows of `N` to `4 N` elements from rows whose elements are `STEP` apart, which is
/// 0 or 1. It moves `N` at a time, and the last of those may overlap the others.
unsafe fn short<const W: usize, const N: usize, const STEP: usize>(
    to: Grid,
    from: Grid,
    [rows, columns]: [usize; 2],
) {
    vectorize!(
        Level::current(),
        for row in 0..rows {
            let (to, from) = (to.at::<[u8; W]>(row, 0), from.at::<[u8; W]>(row, 0));
            // SAFETY: these are `N` of the row's elements.
            let copy = |column: usize| unsafe {
                *to.add(column).cast() =
                    if STEP == 0 { [*from; N] } else { *from.add(column).cast() }
            };
            // A loop would become a call of `memcpy`.
            copy(0);
            if columns > 2 * N {
                copy(N);
                copy((2 * N).min(columns - N));
            }
            copy(columns - N);
        }
    );
}

/// The kernel that repeats its one operand element.
pub(super) fn splat(width: usize) -> Kernel {
    unsafe fn splat_of<const W: usize>(
        len: usize,
        out: *mut u8,
        a: *const u8,
        _: *const u8,
        _: *const u8,
    ) {
        // SAFETY: by `Kernel`'s contract `out` holds `len` elements, and `a` one.
        unsafe { slice::from_raw_parts_mut(out.cast::<[u8; W]>(), len).fill(*a.cast()) }
    }
    by_width!(width, splat_of)
}
