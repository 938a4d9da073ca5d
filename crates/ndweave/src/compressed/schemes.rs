//! Making a sparse matrix from the arrays that a file has for it.

use ndweave_core::DType::I64;
use ndweave_formats::Scheme;

use super::Matrix;
use super::build::{check_pointers, checked};
use super::pattern::rows_of;
use crate::array::{NdArray, arange};
use crate::error::{Result, ensure};
use crate::select::integer_range;

impl Matrix {
    /// The matrix of `shape`, which an array could have, from as many `arrays` as `scheme` has. They are checked.
    pub(crate) fn from_scheme(
        scheme: Scheme,
        arrays: &[NdArray],
        shape: [usize; 2],
    ) -> Result<Matrix> {
        let [values, first, last] = [&arrays[0], &arrays[1], &arrays[arrays.len() - 1]];
        match scheme {
            // MXNet gives a matrix that was never written no pointers.
            Scheme::Csr if values.size() == 0 && last.size() == 0 => {
                Matrix::of_coordinates(values, first, last, shape)
            }
            Scheme::Csr => Matrix::of_rows(values, first, last, shape),
            Scheme::Csc => Ok(Matrix::of_rows(values, first, last, [shape[1], shape[0]])?.t()),
            Scheme::Coo => Matrix::of_coordinates(values, first, last, shape),
            Scheme::Bsr => of_blocks(values, first, last, shape),
            Scheme::Dia => of_bands(values, first, shape),
        }
    }
}

fn of_blocks(
    blocks: &NdArray,
    indices: &NdArray,
    pointers: &NdArray,
    shape: [usize; 2],
) -> Result<Matrix> {
    let tiles = |side: usize, len: usize| side > 0 && len.is_multiple_of(side);
    ensure!(
        matches!(blocks.shape()[..], [_, height, width] if tiles(height, shape[0]) && tiles(width, shape[1])),
        Shape,
        "blocks of shape {} do not tile shape {shape:?}",
        blocks.shape()
    );
    let [count, height, width] = blocks.dims()?;
    let indices = checked(&blocks.slice(crate::s![.., 0, 0])?, indices, "index", shape[1] / width)?;
    check_pointers(pointers, shape[0] / height, count)?;
    if count == 0 {
        return Matrix::summing(&blocks.ravel(), &indices, &indices, shape);
    }
    let spread = |of_blocks: NdArray, within: [usize; 2]| -> Result<NdArray> {
        let side = within[0] * within[1];
        let corners = of_blocks.cast(I64).reshape([count, 1, 1])? * side;
        Ok(corners
            .try_add(arange(0, side, 1, &corners)?.reshape(within)?)?
            .broadcast_like(blocks)?
            .ravel())
    };
    Matrix::summing(
        &blocks.ravel(),
        &spread(rows_of(pointers)?, [height, 1])?,
        &spread(indices, [1, width])?,
        shape,
    )
}

/// Zeros are what pads a band, so they are no entries.
fn of_bands(bands: &NdArray, offsets: &NdArray, shape: [usize; 2]) -> Result<Matrix> {
    ensure!(
        matches!((&bands.shape()[..], &offsets.shape()[..]), ([rows, _], [count]) if rows == count),
        Shape,
        "diagonals of shape {} do not suit offsets of shape {}",
        bands.shape(),
        offsets.shape()
    );
    integer_range(offsets)?;
    let bands = bands.range(1, 0, bands.shape()[1].min(shape[1]).min(bands.size()));
    let columns = arange(0, bands.shape()[1], 1, bands.spec(I64))?.broadcast_like(&bands)?;
    let rows = columns.try_sub(offsets.cast(I64).expand_dims(1)?)?;
    let is_entry = rows.greater_equal(0)? & rows.less(shape[0])? & bands.not_equal(0)?;
    Matrix::summing(
        &bands.filter(&is_entry)?,
        &rows.filter(&is_entry)?,
        &columns.filter(&is_entry)?,
        shape,
    )
}
