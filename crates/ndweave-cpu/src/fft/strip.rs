//! Transposing some neighbouring columns of an array into lanes of scratch, and back.

use crate::memory::prefetch;
use crate::tile::{Grid, transpose};

/// `width` columns of `rows` rows. The rows are `stride` elements apart, and the lanes `pitch`.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    pub rows: usize,
    pub width: usize,
    pub stride: usize,
    pub pitch: usize,
}

impl Strip {
    /// Copies the columns at the start of `array` to `lanes`.
    pub fn gather<E: Copy>(self, array: &[E], lanes: &mut [E]) {
        assert!((self.rows - 1) * self.stride + self.width <= array.len());
        assert!((self.width - 1) * self.pitch + self.rows <= lanes.len());
        let (array, lanes, size) = (array.as_ptr().cast_mut(), lanes.as_mut_ptr(), size_of::<E>());
        let (to, from) = (grid(lanes, self.pitch, 1), grid(array, 1, self.stride));
        // SAFETY: both slices hold the strip, as checked above.
        self.for_each_band(array, |row, rows| unsafe {
            transpose(size, to.from(0, row), from.from(0, row), [self.width, rows]);
        });
    }

    /// Copies `lanes` to the columns from `array` on.
    ///
    /// # Safety
    ///
    /// Those columns are writable, and nothing else touches them.
    pub unsafe fn scatter<E: Copy>(self, lanes: &[E], array: *mut E) {
        assert!((self.width - 1) * self.pitch + self.rows <= lanes.len());
        let (lanes, size) = (lanes.as_ptr().cast_mut(), size_of::<E>());
        let (to, from) = (grid(array, self.stride, 1), grid(lanes, 1, self.pitch));
        // SAFETY: `lanes` holds the strip, as checked above, and the caller vouches for `array`.
        self.for_each_band(array, |row, rows| unsafe {
            transpose(size, to.from(row, 0), from.from(row, 0), [rows, self.width]);
        });
    }

    /// Gives `copy` the start and the height of each band of rows. The rows of a band may all fall in
    /// one set of the cache, so they are few.
    fn for_each_band<E>(self, array: *const E, copy: impl Fn(usize, usize)) {
        /// The elements in a band, and the bytes down a column that are transposed in registers.
        const BAND: usize = 128;
        const SQUARE: usize = 32;
        /// The CPU doesn't follow a stride across pages, so we ask for the row this far on.
        const AHEAD: usize = 6;

        let height = BAND.div_ceil(self.width).next_multiple_of(SQUARE / size_of::<E>());
        for start in (0..self.rows).step_by(height) {
            let end = self.rows.min(start + height);
            if self.width < self.stride {
                for row in start + AHEAD..self.rows.min(end + AHEAD) {
                    prefetch(
                        array.wrapping_add(row * self.stride).cast(),
                        self.width * size_of::<E>(),
                    );
                }
            }
            copy(start, end - start);
        }
    }
}

/// A grid whose steps are counted in elements.
fn grid<E>(ptr: *mut E, row: usize, column: usize) -> Grid {
    let bytes = |step| (step * size_of::<E>()) as isize;
    Grid { ptr: ptr.cast(), row: bytes(row), column: bytes(column) }
}
