//! An array that is to be written.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};

use ndweave_core::DType;

use crate::endian::Endian;
use crate::error::{Result, fail, quoted};
use crate::limits;

/// Elements that need not be in memory all at once.
pub trait Elements {
    /// Gives `take` their bytes, in row-major order and the machine's byte order, some whole elements
    /// at a time.
    fn pieces(&self, take: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()>;
}

impl Elements for Vec<u8> {
    fn pieces(&self, take: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        take(self)
    }
}

/// An array to write. In a list, all have names or none has.
pub struct Item<'a> {
    /// Its name, which a format without names ignores.
    pub name: Option<&'a str>,
    /// The dtype of its elements.
    pub dtype: DType,
    /// Its shape.
    pub shape: &'a [usize],
    /// Its elements, or those that are stored if it is `sparse`.
    pub elements: &'a dyn Elements,
    /// Where those are. Only the writers of `.npz` and of MXNet's formats take a sparse matrix.
    pub sparse: Option<Compressed<'a>>,
}

/// Where the entries of a matrix are, row by row.
#[derive(Clone, Copy)]
pub struct Compressed<'a> {
    /// Whether they go column by column instead, which only `.npz` allows.
    pub by_columns: bool,
    /// Their number.
    pub len: usize,
    /// That of the indices and the pointers.
    pub dtype: DType,
    /// The column of each.
    pub indices: &'a dyn Elements,
    /// Where each row starts, and the last ends.
    pub pointers: &'a dyn Elements,
}

impl<'a> Item<'a> {
    /// A dense array without a name.
    pub fn new(dtype: DType, shape: &'a [usize], elements: &'a dyn Elements) -> Item<'a> {
        Item { name: None, dtype, shape, elements, sparse: None }
    }

    /// Gives `write` the values, the indices and the pointers of a matrix that is `sparse`.
    pub(crate) fn with_parts<T>(
        &self,
        sparse: Compressed<'_>,
        write: impl FnOnce([Item<'_>; 3]) -> T,
    ) -> T {
        let (entries, starts) = ([sparse.len], [self.shape[usize::from(sparse.by_columns)] + 1]);
        let values = Item::new(self.dtype, &entries, self.elements);
        write([
            values,
            Item::new(sparse.dtype, &entries, sparse.indices),
            Item::new(sparse.dtype, &starts, sparse.pointers),
        ])
    }

    /// The size of the elements.
    pub fn bytes(&self) -> u64 {
        self.shape.iter().product::<usize>() as u64 * self.dtype.itemsize() as u64
    }

    pub(crate) fn write_elements(&self, endian: Endian, out: &mut dyn Write) -> Result<()> {
        const SWAPPED_AT_ONCE: usize = 1 << 18;
        Ok(self.elements.pieces(&mut |piece| {
            if endian == Endian::NATIVE {
                return out.write_all(piece);
            }
            piece.chunks(SWAPPED_AT_ONCE).try_for_each(|chunk| {
                let mut chunk = chunk.to_vec();
                endian.convert(self.dtype, &mut chunk);
                out.write_all(&chunk)
            })
        })?)
    }
}

/// Refuses what could be written but not read back.
pub(crate) fn check_limits(items: &[Item<'_>]) -> Result<()> {
    if items.len() > limits::ENTRIES {
        fail!(Unsupported, "{} arrays are more than the limit of {}", items.len(), limits::ENTRIES);
    }
    if let Some(name) =
        items.iter().filter_map(|item| item.name).find(|name| name.len() > limits::NAME_BYTES)
    {
        fail!(
            Unsupported,
            "the name {} is longer than the limit of {} bytes",
            quoted(name),
            limits::NAME_BYTES
        );
    }
    Ok(())
}

/// A name for each item, for a format that looks arrays up by name. Unnamed ones get NumPy's.
pub(crate) fn distinct_names<'a>(items: &[Item<'a>]) -> Result<Vec<Cow<'a, str>>> {
    check_limits(items)?;
    let mut seen = HashSet::new();
    if let Some(name) = items.iter().filter_map(|item| item.name).find(|name| !seen.insert(*name)) {
        fail!(
            Unsupported,
            "two arrays are called {}, and this format could keep only one",
            quoted(name)
        );
    }
    let name = |(number, item): (usize, &Item<'a>)| {
        item.name.map_or_else(|| format!("arr_{number}").into(), Cow::from)
    };
    Ok(items.iter().enumerate().map(name).collect())
}
