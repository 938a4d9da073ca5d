//! The operands of the kernels.

/// A matrix at any strides, counted in elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Matrix<T> {
    /// The first element.
    pub ptr: *mut T,
    /// The numbers of rows and columns.
    pub shape: [usize; 2],
    /// The steps to the next row and the next column.
    pub strides: [isize; 2],
}

impl<T> Matrix<T> {
    /// The address of the element in row `i` and column `j`.
    #[inline(always)]
    pub fn at(&self, i: usize, j: usize) -> *mut T {
        self.ptr.wrapping_offset(i as isize * self.strides[0] + j as isize * self.strides[1])
    }

    /// The rectangle of `shape` whose first element is in row `i` and column `j`.
    #[inline(always)]
    pub fn part(&self, [i, j]: [usize; 2], shape: [usize; 2]) -> Matrix<T> {
        Matrix { ptr: self.at(i, j), shape, strides: self.strides }
    }

    /// The transpose.
    #[inline(always)]
    pub fn t(&self) -> Matrix<T> {
        let Matrix { ptr, shape: [rows, columns], strides: [down, across] } = *self;
        Matrix { ptr, shape: [columns, rows], strides: [across, down] }
    }
}
