//! Kernels on sparse matrices that are compressed by rows.
//!
//! Such a matrix has a vector of `values`, the column of each in `indices`, and `pointers`, which say where each row
//! starts among those and where the last ends. The columns of a row ascend. Pointers and indices are both `I32` or
//! both `I64`, and values are `F32`, `F64`, `C64`, `C128` or `I64`. A kernel panics if they break these rules.

mod dense_product;
mod entries;
mod rows;
mod sparse_product;

use ndweave_core::{Layout, Native};

use self::rows::Rows;
use crate::memory::{Buffer, OutOfMemory};

/// Row-major elements.
pub type Array<'a> = (&'a Buffer, &'a Layout);

/// Evaluates `$body` with `$I` as the type of some indices, and `$T` as that of some values.
macro_rules! with_types {
    ($indices:expr, $I:ident => $body:expr) => {
        ndweave_core::with_native!(@match $indices.0.dtype(), $I, $body, I32 i32, I64 i64)
    };
    ($indices:expr, $values:expr, $I:ident, $T:ident => $body:expr) => {
        with_types!($indices, $I => ndweave_core::with_native!(@match $values.0.dtype(), $T, $body,
            F32 f32, F64 f64, I64 i64, C64 ndweave_core::number::Complex<f32>, C128 ndweave_core::number::Complex<f64>))
    };
}

/// Multiplies a matrix, or its transpose, by a `dense` one with some columns, for a result with so many `rows`.
pub fn times_dense(
    [values, indices, pointers]: [Array<'_>; 3],
    dense: Array<'_>,
    rows: usize,
    is_transposed: bool,
) -> Result<Buffer, OutOfMemory> {
    let width = dense.1.shape.get(1).copied().unwrap_or(1);
    let mut out = Buffer::new(values.0.dtype(), rows * width)?;
    with_types!(indices, values, I, T => {
        let (a, x) = (Rows::<I, T>::of([values, indices, pointers]), elements(dense));
        match is_transposed {
            true => dense_product::by_scattering(&a, x, width, out.as_mut_slice()),
            false => dense_product::by_gathering(&a, x, width, out.as_mut_slice())?,
        }
    });
    Ok(out)
}

/// The values, indices and pointers of the product of two matrices, of which the second has so many `columns`.
/// The dtype of their indices can count its entries.
pub fn times_sparse(
    a: [Array<'_>; 3],
    b: [Array<'_>; 3],
    columns: usize,
) -> Result<[Buffer; 3], OutOfMemory> {
    with_types!(a[1], a[0], I, T => sparse_product::multiply::<I, T>(&Rows::of(a), &Rows::of(b), columns))
}

/// Orders the entries at some `rows`, each below `count`, and `columns`: by row, then column, then position.
///
/// It gives the column and the position of each in turn, and the pointers to those pairs.
pub fn sort_entries(
    rows: Array<'_>,
    columns: Array<'_>,
    count: usize,
) -> Result<[Buffer; 2], OutOfMemory> {
    with_types!(rows, I => entries::sort::<I>(elements(rows), elements(columns), count))
}

fn elements<'a, T: Native>((buffer, layout): Array<'a>) -> &'a [T] {
    assert!(layout.is_row_major());
    if layout.size() == 0 { &[] } else { &buffer.as_slice()[layout.offset..][..layout.size()] }
}
