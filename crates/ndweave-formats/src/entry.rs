//! One array of a file.

use std::ops::Range;

use ndweave_core::{DType, Dims, Layout, MAX_RANK};
use ndweave_store::Source;

use crate::error::{Result, quoted, require};
use crate::limits;
use crate::run::Run;
use crate::sparse::Sparse;

/// An array whose header has been read and checked.
pub struct Entry {
    /// Its name, if the file has names.
    pub name: Option<String>,
    /// The dtype of its elements.
    pub dtype: DType,
    /// Where its elements are among those that [`Entry::read`] gives.
    pub layout: Layout,
    body: Body,
}

enum Body {
    Dense(Run),
    Sparse(Box<Sparse>),
    /// What a text has been parsed into, or nothing for an array with no elements.
    Held(Vec<f64>),
}

/// Checks a rank before its lengths are read.
pub(crate) fn rank(rank: i64) -> Result<usize> {
    require!(
        (0..=MAX_RANK as i64).contains(&rank),
        "its rank is {rank}, but must be from 0 to {MAX_RANK}"
    );
    Ok(rank as usize)
}

/// Checks the lengths of a shape.
pub(crate) fn shape(lengths: &[i64]) -> Result<Dims> {
    rank(lengths.len() as i64)?;
    require!(lengths.iter().all(|&len| len >= 0), "its shape {lengths:?} has a negative length");
    let volume = lengths.iter().try_fold(1i64, |volume, &len| volume.checked_mul(len.max(1)));
    require!(
        volume.is_some_and(|volume| volume as u64 <= limits::ELEMENTS as u64),
        "its shape {lengths:?} is too large for any array"
    );
    Ok(lengths.iter().map(|&len| len as usize).collect())
}

/// Checks a number of arrays before they are read.
pub(crate) fn count(count: u64) -> Result<usize> {
    require!(
        count <= limits::ENTRIES as u64,
        "it has {count} arrays, and the limit is {}",
        limits::ENTRIES
    );
    Ok(count as usize)
}

impl Entry {
    /// The elements of `layout`, all of which are in `run`.
    pub(crate) fn dense(run: Run, layout: Layout) -> Entry {
        Entry { name: None, dtype: run.dtype, layout, body: Body::Dense(run) }
    }

    pub(crate) fn sparse(sparse: Sparse, shape: &[usize]) -> Result<Entry> {
        sparse.check(shape)?;
        let (dtype, layout) = (sparse.values.dtype, Layout::row_major(shape));
        Ok(Entry { name: None, dtype, layout, body: Body::Sparse(Box::new(sparse)) })
    }

    /// `values` fill `shape`. They are `F64`, unless there are none.
    pub(crate) fn held(values: Vec<f64>, shape: &[usize], dtype: DType) -> Entry {
        Entry { name: None, dtype, layout: Layout::row_major(shape), body: Body::Held(values) }
    }

    pub(crate) fn named(self, name: impl Into<String>) -> Entry {
        Entry { name: Some(name.into()), ..self }
    }

    /// The elements of a dense entry, if they are in row-major order.
    pub(crate) fn row_major(&self) -> Option<Run> {
        match self.body {
            Body::Dense(run) if self.layout.is_row_major() && run.len == self.layout.size() => {
                Some(run)
            }
            _ => None,
        }
    }

    /// The number of elements that [`Entry::read`] gives.
    pub fn stored_len(&self) -> usize {
        if let Body::Dense(run) = self.body { run.len } else { self.layout.size() }
    }

    /// Overwrites `out` with the elements, in the machine's byte order, on up to so many `threads`. A
    /// `Bool` may be any byte.
    pub fn read(&self, source: &dyn Source, out: &mut [u8], threads: usize) -> Result<()> {
        let outcome = match &self.body {
            Body::Dense(run) => run.read(source, out, threads),
            Body::Sparse(sparse) => sparse.read(source, &self.layout.shape, out),
            Body::Held(values) => {
                out.copy_from_slice(bytemuck::cast_slice(values));
                Ok(())
            }
        };
        match &self.name {
            Some(name) => outcome.map_err(|error| error.within(quoted(name))),
            None => outcome,
        }
    }

    /// The entry of some `rows`, which are within axis 0, if they can be read without the others.
    pub fn rows(&self, rows: Range<usize>) -> Option<Entry> {
        let mut shape = self.layout.shape.clone();
        let width: usize = shape[1..].iter().product();
        shape[0] = rows.len();
        let run = self.row_major()?.part(rows.start * width..rows.end * width)?;
        Some(Entry { name: self.name.clone(), ..Entry::dense(run, Layout::row_major(&shape)) })
    }
}
