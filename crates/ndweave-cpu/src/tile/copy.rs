//! Moving elements, written per byte width rather than per dtype.

use std::slice;

use crate::kernels::Kernel;
use crate::memory::prefetch;
use crate::simd::{Level, vectorize};

/// The start of a rectangle of elements, and its strides in bytes.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub ptr: *mut u8,
    pub row: isize,
    pub column: isize,
}

impl Grid {
    pub fn dense(ptr: *mut u8, columns: usize, width: usize) -> Grid {
        Grid { ptr, row: (columns * width) as isize, column: width as isize }
    }

    #[inline(always)]
    fn at<T>(self, row: usize, column: usize) -> *mut T {
        self.ptr.wrapping_offset(row as isize * self.row + column as isize * self.column).cast()
    }

    fn from(self, row: usize, column: usize) -> Grid {
        Grid { ptr: self.at(row, column), ..self }
    }

    fn transposed(self) -> Grid {
        Grid { ptr: self.ptr, row: self.column, column: self.row }
    }
}

/// An element's bits, at any alignment.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Bits<T>(T);

macro_rules! by_width {
    ($width:expr, $function:ident) => {
        match $width {
            1 => $function::<Bits<u8>>,
            2 => $function::<Bits<u16>>,
            4 => $function::<Bits<u32>>,
            8 => $function::<Bits<u64>>,
            _ => $function::<Bits<u128>>,
        }
    };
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

unsafe fn grid_of<T: Copy>(to: Grid, from: Grid, [rows, columns]: [usize; 2]) {
    // Loop over the long side.
    let narrow = columns < 8 && rows > columns;
    let (to, from, rows, columns) = if narrow {
        (to.transposed(), from.transposed(), columns, rows)
    } else {
        (to, from, rows, columns)
    };
    let width = size_of::<T>() as isize;
    // SAFETY: every address is that of a row and column within the rectangle.
    unsafe {
        if to.column != width || from.column.abs() > width {
            for row in 0..rows {
                (0..columns).for_each(|column| *to.at::<T>(row, column) = *from.at(row, column));
            }
            return;
        }
        vectorize!(
            Level::current(),
            for row in 0..rows {
                let to = slice::from_raw_parts_mut(to.at::<T>(row, 0), columns);
                match from.column {
                    0 => to.fill(*from.at(row, 0)),
                    1.. => to.copy_from_slice(slice::from_raw_parts(from.at(row, 0), columns)),
                    _ => {
                        let from = slice::from_raw_parts(from.at::<T>(row, columns - 1), columns);
                        to.iter_mut().zip(from.iter().rev()).for_each(|(to, from)| *to = *from);
                    }
                }
            }
        );
    }
}

/// The kernel that repeats its one operand element.
pub(super) fn splat(width: usize) -> Kernel {
    unsafe fn splat_of<T: Copy>(
        len: usize,
        out: *mut u8,
        a: *const u8,
        _: *const u8,
        _: *const u8,
    ) {
        // SAFETY: by `Kernel`'s contract `out` holds `len` elements, and `a` one.
        unsafe { slice::from_raw_parts_mut(out.cast::<T>(), len).fill(*a.cast()) }
    }
    by_width!(width, splat_of)
}

/// As [`grid`], from a grid whose columns are dense to one whose rows are.
///
/// Each side is touched a whole cache line at a time, so strides that map every line to one cache
/// set do no harm.
pub(super) unsafe fn transpose(width: usize, to: Grid, from: Grid, shape: [usize; 2]) {
    // SAFETY: passed on to the caller.
    unsafe { by_width!(width, transpose_of)(to, from, shape) }
}

unsafe fn transpose_of<T: Copy>(to: Grid, from: Grid, [rows, columns]: [usize; 2]) {
    const SIDE: usize = 16;
    let (whole_rows, whole_columns) = (rows / SIDE * SIDE, columns / SIDE * SIDE);
    // SAFETY: the squares and the two margins cover the rectangle, and no more.
    unsafe {
        for column in (0..whole_columns).step_by(SIDE) {
            (SIDE..2 * SIDE)
                .for_each(|ahead| prefetch(from.at(0, column + ahead), rows * size_of::<T>()));
            for row in (0..whole_rows).step_by(SIDE) {
                let square: [[T; SIDE]; SIDE] = std::array::from_fn(|c| *from.at(row, column + c));
                (0..SIDE).for_each(|r| *to.at(row + r, column) = square.map(|line| line[r]));
            }
        }
        if whole_rows < rows {
            let (to, from) = (to.from(whole_rows, 0), from.from(whole_rows, 0));
            grid_of::<T>(to, from, [rows - whole_rows, whole_columns]);
        }
        if whole_columns < columns {
            let (to, from) = (to.from(0, whole_columns), from.from(0, whole_columns));
            grid_of::<T>(to, from, [rows, columns - whole_columns]);
        }
    }
}
