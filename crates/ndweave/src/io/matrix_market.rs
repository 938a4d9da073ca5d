//! Giving the writer of Matrix Market a matrix, a piece at a time.

use std::io::{self, Write};

use ndweave_engine::host;
use ndweave_formats::matrix_market::{Writer, written_as};
use ndweave_formats::{Elements, Error, Result};

use super::pieces::{Pieces, fetch};
use super::supervisor;
use crate::compressed::Matrix;
use crate::{DType, NdArray};

pub(super) fn write_dense(array: &NdArray, out: &mut dyn Write) -> Result<()> {
    let Ok(shape) = array.dims() else {
        return Err(Error::Unsupported(format!(
            "mtx holds a matrix, not shape {}: reshape it",
            array.shape()
        )));
    };
    let mut writer = Writer::new(out, array.dtype(), shape, None)?;
    let columns = Pieces(array.t().cast(written_as(array.dtype())));
    Ok(columns.pieces(&mut |values| writer.add(values, &[]))?)
}

pub(super) fn write_sparse(a: &Matrix, out: &mut dyn Write) -> Result<()> {
    const AT_ONCE: usize = 1 << 16;
    let mut writer = Writer::new(out, a.dtype(), a.shape(), Some(a.nnz()))?;
    let mut write = || -> crate::Result<()> {
        let [rows, columns] = supervisor::compute(|| a.coordinates())?;
        for first in (0..a.nnz()).step_by(AT_ONCE) {
            let part = |all: &NdArray, dtype| {
                fetch(&all.range(0, first, AT_ONCE.min(a.nnz() - first)).cast(dtype))
            };
            let (rows, columns) = (part(&rows, DType::I64)?, part(&columns, DType::I64)?);
            let (values, places) =
                (part(a.values(), written_as(a.dtype()))?, [rows.as_slice()?, columns.as_slice()?]);
            host::with_bytes(&values.value, |values| writer.add(values, &places))??;
        }
        Ok(())
    };
    Ok(write().map_err(io::Error::other)?)
}
