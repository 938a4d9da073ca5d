//! MXNet's `row_sparse` storage, which is read as a dense array with zeros in the gaps.

use ndweave_store::Source;

use crate::error::{Result, require};
use crate::room::zeroed;
use crate::run::Run;

/// Whole rows, with their numbers.
#[derive(Clone)]
pub(crate) struct RowSparse {
    pub values: Run,
    pub indices: Run,
}

impl RowSparse {
    /// Checks the counts. The indices themselves are checked when they are read.
    pub fn check(&self, shape: &[usize]) -> Result<()> {
        let (values, indices) = (self.values.len, self.indices.len);
        let fits = |(_, row): (_, &[usize])| {
            values == 0 || indices.checked_mul(row.iter().product()) == Some(values)
        };
        require!(
            shape.split_first().is_some_and(fits),
            "{values} sparse values with {indices} indices do not suit the shape {shape:?}"
        );
        Ok(())
    }

    pub fn read(&self, source: &dyn Source, out: &mut [u8]) -> Result<()> {
        out.fill(0);
        if self.values.len == 0 {
            return Ok(());
        }
        let (indices, mut values) = (self.indices.integers(source)?, zeroed(self.values.bytes())?);
        self.values.read(source, &mut values, 1)?;
        let width = values.len() / indices.len();
        let len = out.len() / width;
        for (&index, row) in indices.iter().zip(values.chunks(width)) {
            require!(
                (0..len as i64).contains(&index),
                "the sparse index {index} is not below {len}"
            );
            out[index as usize * width..][..width].copy_from_slice(row);
        }
        Ok(())
    }
}
