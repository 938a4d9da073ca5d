//! A sparse matrix as some members of a `.npz`. SciPy's file is just those, and MXNet 2 puts them in a folder.

use ndweave_core::DType;
use ndweave_store::Source;

use crate::cursor::{Cursor, Member};
use crate::entry::{self, Entry, Scheme};
use crate::error::{Error, Result, fail};
use crate::item::{Compressed, Item};
use crate::npy;
use crate::row_sparse::RowSparse;

/// The members that a matrix may have, without `.npy`.
pub(crate) const MEMBERS: [&str; 9] =
    ["format", "shape", "data", "indices", "indptr", "row", "col", "offsets", "_is_array"];

/// What `format` may hold, and the members that then follow `data`. MXNet's `row_sparse` is no matrix.
const FORMATS: [Format; 6] = [
    ("csr", Some(Scheme::Csr), &["indices", "indptr"]),
    ("csc", Some(Scheme::Csc), &["indices", "indptr"]),
    ("bsr", Some(Scheme::Bsr), &["indices", "indptr"]),
    ("coo", Some(Scheme::Coo), &["row", "col"]),
    ("dia", Some(Scheme::Dia), &["offsets"]),
    ("row_sparse", None, &["indices"]),
];

pub(crate) type Format = (&'static str, Option<Scheme>, &'static [&'static str]);

pub(crate) fn has_member((.., others): Format, name: &str) -> bool {
    matches!(name, "format" | "shape" | "data" | "_is_array") || others.contains(&name)
}

/// The format that a `format` member names, if it is text and names one.
pub(crate) fn format(mut member: Cursor<'_>) -> Result<Option<Format>> {
    const MAX_LEN: u64 = 1024;
    let mut bytes = member.bytes(member.left().min(MAX_LEN), "the format")?;
    // MXNet gives this file a header that is not valid, unlike an array that happens to end so.
    let is_array = npy::read(&mut Cursor::new(&bytes, Member::whole(&bytes)))
        .is_ok_and(|entry| entry.body.is_readable());
    // A `str` has four bytes for each letter.
    bytes.retain(|&byte| byte != 0);
    Ok(FORMATS.into_iter().find(|(name, ..)| !is_array && bytes.ends_with(name.as_bytes())))
}

/// The array in this `format`, whose members `open` gives.
pub(crate) fn read<'a>(
    source: &dyn Source,
    (_, scheme, others): Format,
    open: &dyn Fn(&str) -> Result<Cursor<'a>>,
) -> Result<Entry> {
    let array = |member: &str| {
        let entry = open(member).and_then(|mut file| npy::read(&mut file));
        entry
            .and_then(|entry| entry.body.check().map(|()| entry))
            .map_err(|error| error.within(format_args!("{member}.npy")))
    };
    let run = |member: &str| {
        let run = array(member)?.body.row_major();
        run.ok_or_else(|| Error::Malformed(format!("{member}.npy is not in row-major order")))
    };
    let shape = run("shape")?;
    entry::rank(shape.len as i64)?;
    let shape = entry::shape(&shape.integers(source)?)?;
    match scheme {
        // Its members have other names, and its rank is the better error.
        Some(scheme) if shape.len() != 2 => Entry::matrix(scheme, Vec::new(), &shape),
        Some(scheme) => Entry::matrix(
            scheme,
            ["data"].iter().chain(others).map(|member| array(member)).collect::<Result<_>>()?,
            &shape,
        ),
        None => {
            Entry::row_sparse(RowSparse { values: run("data")?, indices: run("indices")? }, &shape)
        }
    }
}

/// A member that is to be written.
pub(crate) enum Content<'a> {
    Array(&'a Item<'a>),
    Text(&'a str),
}

/// Gives `add` each member that `scipy.sparse.save_npz` writes for a `csr_array` or a `csc_array`.
pub(crate) fn write(
    item: &Item<'_>,
    sparse: Compressed<'_>,
    add: &mut dyn FnMut(&str, Content<'_>) -> Result<()>,
) -> Result<()> {
    if matches!(item.dtype, DType::F16 | DType::BF16) {
        fail!(
            Unsupported,
            "SciPy has no sparse matrices of {}: cast the values to F32",
            item.dtype
        );
    }
    let (shape, yes) =
        (Vec::from_iter(item.shape.iter().flat_map(|&len| (len as i64).to_ne_bytes())), vec![1]);
    item.with_parts(sparse, |[values, indices, pointers]| {
        add("indices", Content::Array(&indices))?;
        add("indptr", Content::Array(&pointers))?;
        add("format", Content::Text(if sparse.by_columns { "csc" } else { "csr" }))?;
        add("shape", Content::Array(&Item::new(DType::I64, &[2], &shape)))?;
        add("data", Content::Array(&values))?;
        add("_is_array", Content::Array(&Item::new(DType::Bool, &[], &yes)))
    })
}
