//! Where the entries of a sparse matrix are, apart from their values.

use std::sync::{Arc, OnceLock};

use ndweave_core::DType::{self, I32, I64};
use ndweave_engine::{Primitive, call};

use crate::array::{NdArray, arange, zeros};
use crate::error::Result;
use crate::order::Side;
use crate::vocabulary::{Context, Shape};

/// Entries by rows, whose columns ascend and are in range. Kernels trust that.
pub(super) struct Pattern {
    pub shape: [usize; 2],
    pub indices: NdArray,
    pub pointers: NdArray,
    /// What [`Pattern::rows`] gives, once a gradient has needed it.
    rows: OnceLock<NdArray>,
    /// What [`Pattern::transposed`] gives, once a GPU has needed it.
    transposed: OnceLock<(Arc<Pattern>, NdArray)>,
}

/// Entries in order, of which some may be at one place.
pub(super) struct Sorted {
    pub indices: NdArray,
    pub pointers: NdArray,
    /// Where each was before. Those at one place keep their order.
    pub sources: NdArray,
}

/// The dtype of the indices and the pointers of a matrix with so many `entries`.
pub(super) fn index_dtype([rows, columns]: [usize; 2], entries: usize) -> DType {
    if rows.max(columns).max(entries) <= i32::MAX as usize { I32 } else { I64 }
}

/// Passes if an array could have this shape.
pub(super) fn check_shape(shape: [usize; 2]) -> Result<()> {
    Shape::from(shape).checked().map(drop)
}

impl Pattern {
    /// From integers of any dtype that obey its rules.
    pub fn new(shape: [usize; 2], indices: &NdArray, pointers: &NdArray) -> Result<Arc<Pattern>> {
        check_shape(shape)?;
        let stored = |integers: &NdArray| {
            let compact = integers.cast(index_dtype(shape, indices.size())).row_major()?;
            compact.eval().map(|()| compact)
        };
        let (indices, pointers) = (stored(indices)?, stored(pointers)?);
        Ok(Arc::new(Pattern {
            shape,
            indices,
            pointers,
            rows: OnceLock::new(),
            transposed: OnceLock::new(),
        }))
    }

    /// The pattern of the entries for which `is_kept`, and the positions of the others.
    pub fn kept(
        shape: [usize; 2],
        [indices, pointers]: [&NdArray; 2],
        is_kept: &NdArray,
    ) -> Result<(Arc<Pattern>, NdArray)> {
        let dropped = is_kept.try_not()?.nonzero()?.remove(0);
        if dropped.size() == 0 {
            return Ok((Pattern::new(shape, indices, pointers)?, dropped));
        }
        let pointers = pointers.try_sub(dropped.searchsorted(pointers, Side::Left)?)?;
        Ok((Pattern::new(shape, &indices.filter(is_kept)?, &pointers)?, dropped))
    }

    pub fn len(&self) -> usize {
        self.indices.size()
    }

    /// The number of entries in each row.
    pub fn counts(&self) -> Result<NdArray> {
        self.pointers.diff(1, 0)
    }

    /// The row of each entry.
    pub fn rows(&self) -> Result<NdArray> {
        self.rows.get().cloned().map_or_else(|| rows_of(&self.pointers), Ok)
    }

    /// Has [`Pattern::rows`] keep its result from now on.
    pub fn keep_rows(&self) -> Result<()> {
        self.rows().map(|rows| _ = self.rows.set(rows))
    }

    /// The pattern of the transpose, and where each of its entries is in this one.
    pub fn transposed(&self) -> Result<(Arc<Pattern>, NdArray)> {
        if let Some(known) = self.transposed.get() {
            return Ok(known.clone());
        }
        let shape = [self.shape[1], self.shape[0]];
        let Sorted { indices, pointers, sources } =
            Sorted::of(&self.indices, &self.rows()?, shape)?;
        let found = (Pattern::new(shape, &indices, &pointers)?, sources);
        // A GPU multiplies only by rows, and sorts by way of the CPU.
        if indices.context() != Context::cpu() {
            _ = self.transposed.set(found.clone());
        }
        Ok(found)
    }

    /// The `I64` pointers of a matrix of these `rows`, and where each of its entries is in this one.
    pub fn entries_of(&self, rows: &NdArray) -> Result<(NdArray, NdArray)> {
        let [starts, ends] =
            [0, 1].map(|first| self.pointers.range(0, first, self.shape[0]).take(rows, 0));
        spans(&starts?, &ends?)
    }
}

/// The `I64` pointers to the positions from each of `starts` up to its end, and all those positions.
pub(super) fn spans(starts: &NdArray, ends: &NdArray) -> Result<(NdArray, NdArray)> {
    let counts = ends.cast(I64) - starts;
    let new_ends = counts.cumsum(0)?;
    let shifts = (ends - &new_ends).repeat(counts, 0)?;
    Ok((new_ends.pad([(1, 0)], 0)?, arange(0, shifts.size(), 1, &shifts)? + shifts))
}

/// The row of each entry, from `pointers` that rise from 0.
pub(super) fn rows_of(pointers: &NdArray) -> Result<NdArray> {
    let dtype = index_dtype([pointers.size(), 0], 0);
    let rows =
        arange(0, pointers.size() - 1, 1, pointers.spec(dtype))?.repeat(pointers.diff(1, 0)?, 0)?;
    rows.eval().map(|()| rows)
}

/// Whether each entry is first in its row, or has a greater column than the one before it.
pub(super) fn is_ascending(indices: &NdArray, pointers: &NdArray) -> Result<NdArray> {
    let Some(pairs) = indices.size().checked_sub(1) else {
        return zeros(0, indices.spec(DType::Bool));
    };
    let mut ascends =
        indices.range(0, 1, pairs).greater(indices.range(0, 0, pairs))?.pad([(1, 1)], true)?;
    ascends.put(pointers, true, 0)?;
    Ok(ascends.range(0, 0, indices.size()))
}

impl Sorted {
    /// Orders the entries at these `rows` and `columns`, which are within `shape`.
    pub fn of(rows: &NdArray, columns: &NdArray, shape: [usize; 2]) -> Result<Sorted> {
        let [rows, columns] = [rows, columns].map(|x| x.cast(index_dtype(shape, rows.size())));
        if rows.size() == 0 {
            return Ok(Sorted {
                indices: columns,
                pointers: zeros(shape[0] + 1, &rows)?,
                sources: rows,
            });
        }
        let [pairs, pointers] =
            call(Primitive::SortEntries { rows: shape[0] }, &[rows.arg(), columns.arg()])?
                .map(NdArray::plain);
        let pairs = pairs.reshape((-1, 2))?;
        Ok(Sorted { indices: pairs.column(0)?, pointers, sources: pairs.column(1)? })
    }
}
