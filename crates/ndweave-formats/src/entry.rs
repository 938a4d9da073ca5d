//! One array of a file.

use std::borrow::Cow;
use std::ops::Range;

use ndweave_core::{DType, Dims, Layout, MAX_RANK};
use ndweave_store::Source;

use crate::error::{Error, Result, fail, require};
use crate::row_sparse::RowSparse;
use crate::run::Run;
use crate::{limits, room};

/// An array whose header has been read and checked.
#[derive(Clone)]
pub struct Entry {
    /// What it is.
    pub header: Header,
    /// Where its elements are.
    pub body: Body,
}

/// What a listing shows of an array. One that cannot be read is listed as an empty `U8` vector.
#[derive(Clone)]
pub struct Header {
    /// Its name, if the file has names.
    pub name: Option<String>,
    /// Its shape.
    pub shape: Dims,
    /// The dtype of its elements.
    pub dtype: DType,
}

/// Where an array's elements are. Its methods take any shape from the array's [`Header`].
#[derive(Clone)]
pub struct Body(Storage);

#[derive(Clone)]
enum Storage {
    RowMajor(Run),
    Strided(Box<(Run, Layout)>),
    RowSparse(Box<RowSparse>),
    Matrix(Box<Parts>),
    /// The bits that a text has been parsed into, or nothing for an array with no elements.
    Held(Vec<u64>),
    /// The variant of the error that reading gives, and its cause.
    Unreadable(fn(String) -> Error, Cow<'static, str>),
}

/// How arrays make up a sparse matrix, by SciPy's names. The first array is always the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// Then the column of each, and where each row starts.
    Csr,
    /// Then the row of each, and where each column starts.
    Csc,
    /// Then the row of each, and the column of each.
    Coo,
    /// As `Csr`, but each value is a block.
    Bsr,
    /// Each row of the values is a diagonal, with an element for each column. Then the offset of each diagonal.
    Dia,
}

/// The arrays of a sparse matrix. Whoever reads them checks them.
#[derive(Clone)]
pub struct Parts {
    /// What they are.
    pub scheme: Scheme,
    /// As many as that has, each readable and dense.
    pub arrays: Vec<Entry>,
}

impl Parts {
    /// The number of values.
    pub fn stored(&self) -> usize {
        self.arrays[0].header.shape.iter().product()
    }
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
    fn new(shape: &[usize], dtype: DType, storage: Storage) -> Entry {
        Entry { header: Header { name: None, shape: shape.into(), dtype }, body: Body(storage) }
    }

    /// The elements of `layout`, all of which are in `run`.
    pub(crate) fn dense(run: Run, layout: Layout) -> Entry {
        let storage = if layout.is_row_major() && run.len == layout.size() {
            Storage::RowMajor(run)
        } else {
            Storage::Strided(Box::new((run, layout.clone())))
        };
        Entry::new(&layout.shape, run.dtype, storage)
    }

    pub(crate) fn row_sparse(rows: RowSparse, shape: &[usize]) -> Result<Entry> {
        rows.check(shape)?;
        Ok(Entry::new(shape, rows.values.dtype, Storage::RowSparse(Box::new(rows))))
    }

    /// A sparse matrix, from the `arrays` that its `scheme` has.
    pub(crate) fn matrix(scheme: Scheme, arrays: Vec<Entry>, shape: &[usize]) -> Result<Entry> {
        if shape.len() != 2 {
            fail!(
                Unsupported,
                "it is sparse and has shape {shape:?}, but a sparse matrix has two axes"
            );
        }
        Ok(Entry::new(
            shape,
            arrays[0].header.dtype,
            Storage::Matrix(Box::new(Parts { scheme, arrays })),
        ))
    }

    /// `values` fill `shape`. Unless there are none, `dtype` is as wide as one of them, or for `C128` two.
    pub(crate) fn held(values: Vec<u64>, shape: &[usize], dtype: DType) -> Entry {
        Entry::new(shape, dtype, Storage::Held(values))
    }

    /// An array that keeps its place among the others, but gives an error when it is read.
    pub(crate) fn unreadable(
        variant: fn(String) -> Error,
        cause: impl Into<Cow<'static, str>>,
    ) -> Entry {
        Entry::new(&[0], DType::U8, Storage::Unreadable(variant, cause.into()))
    }

    /// The unreadable array for an `error` that says nothing about the file's other arrays.
    pub(crate) fn failed(error: Error) -> Result<Entry> {
        match error {
            Error::Malformed(cause) => Ok(Entry::unreadable(Error::Malformed, cause)),
            Error::Unsupported(cause) => Ok(Entry::unreadable(Error::Unsupported, cause)),
            Error::Io(_) | Error::OutOfMemory(_) => Err(error),
        }
    }

    pub(crate) fn named(mut self, name: &str) -> Result<Entry> {
        self.header.name = Some(room::owned(name)?);
        Ok(self)
    }
}

impl Body {
    /// Whether [`Body::check`] passes.
    pub fn is_readable(&self) -> bool {
        !matches!(self.0, Storage::Unreadable(..))
    }

    /// Fails if the array's header has shown that it cannot be read.
    pub fn check(&self) -> Result<()> {
        match &self.0 {
            Storage::Unreadable(variant, cause) => Err(variant(cause.to_string())),
            _ => Ok(()),
        }
    }

    /// The arrays that it is made of, if it is a sparse matrix. Those are read in its place.
    pub fn parts(&self) -> Option<&Parts> {
        if let Storage::Matrix(parts) = &self.0 { Some(parts) } else { None }
    }

    /// The elements of a dense array, if they are in row-major order.
    pub(crate) fn row_major(&self) -> Option<Run> {
        if let Storage::RowMajor(run) = self.0 { Some(run) } else { None }
    }

    /// The number of elements that [`Body::read`] gives, and where the array's are among them.
    pub fn layout(&self, shape: &[usize]) -> (usize, Layout) {
        match &self.0 {
            Storage::Strided(strided) => (strided.0.len, strided.1.clone()),
            _ => (shape.iter().product(), Layout::row_major(shape)),
        }
    }

    /// Overwrites `out` with the elements, in the machine's byte order, on up to so many `threads`. A
    /// `Bool` may be any byte.
    pub fn read(&self, source: &dyn Source, out: &mut [u8], threads: usize) -> Result<()> {
        match &self.0 {
            Storage::RowMajor(run) => run.read(source, out, threads),
            Storage::Strided(strided) => strided.0.read(source, out, threads),
            Storage::RowSparse(rows) => rows.read(source, out),
            Storage::Matrix(_) => {
                fail!(Unsupported, "it is a sparse matrix, which is read in parts")
            }
            Storage::Held(values) => {
                out.copy_from_slice(bytemuck::cast_slice(values));
                Ok(())
            }
            Storage::Unreadable(..) => self.check(),
        }
    }

    /// The body of some `rows`, which are within axis 0, if they can be read without the others.
    pub fn rows(&self, shape: &[usize], rows: Range<usize>) -> Option<Body> {
        let width: usize = shape[1..].iter().product();
        let run = self.row_major()?.part(rows.start * width..rows.end * width)?;
        Some(Body(Storage::RowMajor(run)))
    }
}
