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
    pub fn dense(ptr: *mut u8, columns: usize, width: usize) -> Grid {
        Grid { ptr, row: (columns * width) as isize, column: width as isize }
    }

    #[inline(always)]
    pub fn at<T>(self, row: usize, column: usize) -> *mut T {
        self.ptr.wrapping_offset(row as isize * self.row + column as isize * self.column).cast()
    }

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
pub(super) unsafe fn grid(width: usize, to: Grid, from: Grid, shape: [usize; 2]) {
    // SAFETY: passed on to the caller.
    unsafe { by_width!(width, grid_of)(to, from, shape) }
}

unsafe fn grid_of<const W: usize>(to: Grid, from: Grid, [rows, columns]: [usize; 2]) {
    // Loop over the long side.
    let narrow = columns < 8 && rows > columns;
    let (to, from, rows, columns) = if narrow {
        (to.transposed(), from.transposed(), columns, rows)
    } else {
        (to, from, rows, columns)
    };
    let width = W as isize;
    // SAFETY: every address is that of a row and column within the rectangle.
    unsafe {
        if to.column != width || from.column.abs() > width {
            for row in 0..rows {
                (0..columns)
                    .for_each(|column| *to.at::<[u8; W]>(row, column) = *from.at(row, column));
            }
            return;
        }
        vectorize!(
            Level::current(),
            for row in 0..rows {
                let to = slice::from_raw_parts_mut(to.at::<[u8; W]>(row, 0), columns);
                match from.column {
                    0 => to.fill(*from.at(row, 0)),
                    1.. => to.copy_from_slice(slice::from_raw_parts(from.at(row, 0), columns)),
                    _ => {
                        let from =
                            slice::from_raw_parts(from.at::<[u8; W]>(row, columns - 1), columns);
                        to.iter_mut().zip(from.iter().rev()).for_each(|(to, from)| *to = *from);
                    }
                }
            }
        );
    }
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
