//! Presenting any tile of any operand as contiguous elements.

use std::ops::Range;

use super::copy::Grid;
use super::lowered::Leaf;
use super::transpose::transpose;
use super::walk::{Stretch, Walk};
use super::{LINE, Line, TILE, reserve};

/// A panel must stay in the L2 cache, or close to it, to be of use.
const MAX_PANEL_BYTES: usize = 1 << 20;

/// What one thread remembers of a load from one tile to the next.
pub(super) struct Cursor {
    pub load: Leaf,
    register: *mut u8,
    stretch: Stretch,
    /// The first address, column and length of the patch that the register holds.
    held: Option<(*mut u8, usize, usize)>,
    /// The next tile that would show the same patch, and the element at which such tiles end.
    again: (Range<usize>, usize),
    /// Whole rows of a transposed operand, and the elements that they are.
    panel: Vec<Line>,
    in_panel: Range<usize>,
}

impl Cursor {
    /// `register` has room for a tile, and belongs to this cursor alone.
    pub fn new(load: Leaf, register: *mut u8) -> Cursor {
        Cursor {
            load,
            register,
            stretch: Stretch::NONE,
            held: None,
            again: (0..0, 0),
            panel: Vec::new(),
            in_panel: 0..0,
        }
    }
}

impl Walk<'_> {
    /// How many rows to transpose at once, if the operand is dense down its columns and its rows
    /// are too long for a tile to use the cache lines that it touches.
    pub(crate) fn panel_rows(&self) -> Option<usize> {
        let (inner, middle) = (self.axes[0], self.axes[1]);
        // Memory delivers lines in pairs, so a second one is nearly free if the panel has room.
        let lines = if inner.len <= MAX_PANEL_BYTES / (4 * LINE) { 2 } else { 1 };
        let rows = (lines * LINE / self.width).max(16).min(middle.len);
        let transposed =
            middle.stride == self.width as isize && inner.stride.unsigned_abs() >= LINE;
        let fits = inner.len >= 32 && inner.len <= MAX_PANEL_BYTES / (rows * self.width);
        (transposed && fits && rows >= 4 && !self.changing).then_some(rows)
    }

    /// Returns the elements of `tile`: where they are if possible, or else in the cursor's register.
    ///
    /// # Safety
    ///
    /// `tile` is within the walk, and `cursor` is used with this walk alone.
    #[inline]
    pub(super) unsafe fn read(&self, tile: Range<usize>, cursor: &mut Cursor) -> *const u8 {
        if let Some(ptr) = cursor.stretch.find(&tile) {
            return ptr;
        }
        if tile == cursor.again.0 && tile.end <= cursor.again.1 {
            cursor.again.0 = tile.end..tile.end + tile.len();
            return cursor.register;
        }
        // SAFETY: passed on to the caller.
        unsafe { self.seek(tile, cursor) }
    }

    /// As [`Walk::read`], for a tile that the cursor doesn't foresee.
    #[inline(never)]
    unsafe fn seek(&self, tile: Range<usize>, cursor: &mut Cursor) -> *const u8 {
        let (walk, register) = (self, cursor.register);
        let place = walk.locate(tile.start);
        if cursor.load.step != 1 || walk.is_dense_at(place, tile.len()) {
            cursor.stretch = walk.stretch(tile.start, place);
            return place.ptr;
        }
        assert!(tile.len() <= TILE);
        let ([column, row, _], columns, rows) = (place.index, walk.row(), walk.axes[1].len);

        if let Some(height) = walk.panel_rows() {
            let (up, height) = (row % height, height.min(rows - row / height * height));
            let first = tile.start - column - up * columns;
            if tile.end <= first + height * columns {
                let panel = reserve(&mut cursor.panel, height * columns * walk.width);
                if cursor.in_panel != (first..first + height * columns) {
                    cursor.in_panel = first..first + height * columns;
                    let from = Grid {
                        ptr: walk.locate(first).ptr,
                        row: walk.axes[1].stride,
                        column: walk.axes[0].stride,
                    };
                    // SAFETY: these are whole rows of the walk, and the panel has room for them.
                    unsafe {
                        transpose(
                            walk.width,
                            Grid::dense(panel, columns, walk.width),
                            from,
                            [height, columns],
                        )
                    };
                }
                return panel.wrapping_add((tile.start - first) * walk.width);
            }
        }

        // A broadcast operand shows the same patch to tile after tile, and is copied only once.
        let one_patch = row * columns + column + tile.len() <= rows * columns;
        let column =
            if walk.axes[0].stride == 0 && column + tile.len() <= columns { 0 } else { column };
        let wanted = one_patch.then_some((place.ptr, column, tile.len()));
        let repeats = walk.axes[1].stride == 0 && tile.len().is_multiple_of(columns);
        let patch_end = tile.start - place.index[0] + (rows - row) * columns;
        cursor.again = (tile.end..tile.end + tile.len(), if repeats { patch_end } else { 0 });
        if wanted.is_none() || wanted != cursor.held {
            cursor.held = wanted;
            // SAFETY: passed on to the caller.
            unsafe { walk.gather(tile, register) };
        }
        register
    }
}
