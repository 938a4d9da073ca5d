//! MXNet's lists and records. All fields are little-endian.
//!
//! ```text
//! list     u64 0x112, u64 0, u64 n, n records, u64 m (0 or n), m names (u64 length, UTF-8)
//! record   u32 V2 or V3, i32 storage, the stored shape if it is sparse, shape, body
//!          u32 V1, shape, body
//!          u32 rank, u32 lengths, body
//! shape    i32 rank, i64 lengths
//! body     i32 device type, i32 device id, i32 dtype, elements
//! ```
//!
//! A sparse body has the dtype and the shape of each index array before its elements, and those
//! arrays' elements after them.

use std::io::Write;

use ndweave_core::DType::{self, *};
use ndweave_core::{Dims, Layout, MAX_RANK};

use crate::cursor::Cursor;
use crate::endian::Endian;
use crate::entry::{self, Entry, Scheme};
use crate::error::{Error, Result, fail, quoted, require};
use crate::item::check_limits;
use crate::row_sparse::RowSparse;
use crate::run::Run;
use crate::{Catalog, Item, Kind, limits, room};

const LIST: u64 = 0x112;
const V1: u32 = 0xF993_FAC8;
const V2: u32 = 0xF993_FAC9;
const V3: u32 = 0xF993_FACA;
const CPU: i32 = 1;
/// The CPU, a GPU, pinned memory and shared memory.
const DEVICES: [i32; 4] = [CPU, 2, 3, 5];

/// The dtype of each code.
const DTYPES: [DType; 13] = [F32, F64, F16, U8, I32, I8, I64, Bool, I16, U16, U32, U64, BF16];

const NONE: &str = "it is a \"none\" array, a placeholder with no elements";

pub(crate) fn starts_list(head: &[u8]) -> bool {
    head.starts_with(&LIST.to_le_bytes())
}

pub(crate) fn read_list(cursor: &mut Cursor<'_>) -> Result<Catalog> {
    cursor.array::<16>("the header")?;
    let (count, mut catalog) =
        (entry::count(long(cursor, "the number of arrays")?)?, Catalog::new(Kind::Mxnet));
    let record = |cursor: &mut Cursor<'_>, number: usize, scalars| {
        read_record(cursor, scalars).map_err(|error| error.within(format_args!("array {number}")))
    };
    let Some(last) = count.checked_sub(1) else { return read_names(cursor, 0).map(|_| catalog) };
    for number in 0..last {
        catalog.push(record(cursor, number, true)?)?;
    }

    // The number of names can pass for a device, so a last "none" shows only when the names don't fit.
    let start = cursor.position();
    let mut rest = |scalars| {
        cursor.rewind(start);
        Ok((record(cursor, last, scalars)?, read_names(cursor, count)?))
    };
    let (entry, names) = rest(true).or_else(|error: Error| match error {
        Error::Malformed(_) => rest(false).map_err(|_: Error| error),
        _ => Err(error),
    })?;
    catalog.push(entry)?;
    catalog.headers.iter_mut().zip(names).for_each(|(header, name)| header.name = Some(name));
    Ok(catalog)
}

/// A name for each of `count` arrays, or none.
fn read_names(cursor: &mut Cursor<'_>, count: usize) -> Result<Vec<String>> {
    let (found, mut names) = (long(cursor, "the number of names")?, Vec::new());
    require!(found == 0 || found == count as u64, "it has {found} names for {count} arrays");
    for _ in 0..found {
        let (len, most) = (long(cursor, "a name's length")?, limits::NAME_BYTES);
        require!(len <= most as u64, "a name has {len} bytes, and the limit is {most}");
        let bytes = cursor.bytes(len, "a name")?;
        let Ok(name) = str::from_utf8(&bytes) else {
            fail!(Malformed, "the name {} is not UTF-8", quoted(bytes));
        };
        room::push(&mut names, room::owned(name)?)?;
    }
    Ok(names)
}

/// The one record of a file that starts with `head`, if it is that. The oldest generation has no magic
/// number, so it is taken for a record only if it fills the file exactly.
pub(crate) fn read_bare(head: &[u8], cursor: &mut Cursor<'_>) -> Result<Option<Entry>> {
    match head.first_chunk().copied().map(u32::from_le_bytes) {
        Some(V1 | V2 | V3) => read_record(cursor, true).map(Some),
        Some(rank) if rank as usize <= MAX_RANK => match read_record(cursor, true) {
            Err(error @ Error::Io(_)) => Err(error),
            outcome => {
                Ok(outcome.ok().filter(|entry| entry.body.is_readable() && cursor.left() == 0))
            }
        },
        _ => Ok(None),
    }
}

fn int(cursor: &mut Cursor<'_>, what: &str) -> Result<i32> {
    cursor.array(what).map(i32::from_le_bytes)
}

fn long(cursor: &mut Cursor<'_>, what: &str) -> Result<u64> {
    cursor.array(what).map(u64::from_le_bytes)
}

/// Rank 0 is "none", unless there can be `scalars` and a device follows.
fn read_record(cursor: &mut Cursor<'_>, scalars: bool) -> Result<Entry> {
    let none = || Ok(Entry::unreadable(Error::Malformed, NONE));
    let generation = int(cursor, "a record")? as u32;
    // The number of index arrays: dense, `row_sparse` or `csr`.
    let storage = if matches!(generation, V2 | V3) { int(cursor, "the storage type")? } else { 0 };
    require!((-1..=2).contains(&storage), "its storage type {storage} is unknown");
    let stored_shape = (storage > 0).then(|| read_shape(cursor)).transpose()?;
    let shape = match generation {
        V1 | V2 | V3 => match read_lengths(cursor)? {
            Some(lengths) if storage != -1 => entry::shape(&lengths)?,
            _ => return none(),
        },
        rank => {
            let length = |_| Ok(i64::from(int(cursor, "a shape")? as u32));
            entry::shape(&(0..entry::rank(rank.into())?).map(length).collect::<Result<Vec<_>>>()?)?
        }
    };

    // Up to 0.11, and later outside NumPy's mode, rank 0 with no body meant "none".
    if shape.is_empty() {
        let next = cursor.peek(4)?;
        if !(scalars && DEVICES.iter().any(|device| next == device.to_le_bytes())) {
            return none();
        }
    }
    long(cursor, "the device")?;
    let dtype = read_dtype(cursor)?;
    let run = |cursor: &mut Cursor<'_>, (dtype, shape): (DType, &Dims)| {
        cursor.run(dtype, shape.iter().product::<usize>() as u64, Endian::Little)
    };
    let Some(mut stored_shape) = stored_shape else {
        return Ok(Entry::dense(run(cursor, (dtype, &shape))?, Layout::row_major(&shape)));
    };

    let index_arrays: Vec<_> = (0..storage)
        .map(|_| Ok((read_dtype(cursor)?, read_shape(cursor)?)))
        .collect::<Result<_>>()?;
    // MXNet writes the stored shape before it waits for an array that is still being computed.
    if let (Some(stale @ 0), [.., (_, indices)]) = (stored_shape.first_mut(), &index_arrays[..]) {
        *stale = indices.iter().product();
        stored_shape =
            entry::shape(&stored_shape.iter().map(|&len| len as i64).collect::<Vec<_>>())?;
    }
    let values = run(cursor, (dtype, &stored_shape))?;
    let runs: Vec<_> = index_arrays
        .iter()
        .map(|(dtype, shape)| run(cursor, (*dtype, shape)))
        .collect::<Result<_>>()?;
    let vector = |run: Run| Entry::dense(run, Layout::row_major(&[run.len]));
    match runs[..] {
        [pointers, indices] => {
            Entry::matrix(Scheme::Csr, [values, indices, pointers].map(vector).into(), &shape)
        }
        _ => Entry::row_sparse(RowSparse { values, indices: runs[0] }, &shape),
    }
}

/// The lengths of a shape, unless its rank or one of them is -1, for unknown.
fn read_lengths(cursor: &mut Cursor<'_>) -> Result<Option<Vec<i64>>> {
    let rank = int(cursor, "a shape")?;
    if rank == -1 {
        return Ok(None);
    }
    let length = |_| cursor.array("a shape").map(i64::from_le_bytes);
    let lengths: Vec<_> = (0..entry::rank(rank.into())?).map(length).collect::<Result<_>>()?;
    Ok((!lengths.contains(&-1)).then_some(lengths))
}

fn read_shape(cursor: &mut Cursor<'_>) -> Result<Dims> {
    let Some(lengths) = read_lengths(cursor)? else {
        fail!(Malformed, "the shape of a part of it is unknown");
    };
    entry::shape(&lengths)
}

fn read_dtype(cursor: &mut Cursor<'_>) -> Result<DType> {
    let code = int(cursor, "the dtype")?;
    let dtype = usize::try_from(code).ok().and_then(|code| DTYPES.get(code));
    dtype.copied().ok_or_else(|| Error::Malformed(format!("its dtype code {code} is unknown")))
}

/// Writes what MXNet 1.9 writes for dense and `csr` arrays on the CPU.
pub fn write_list(items: &[Item<'_>], out: &mut dyn Write) -> Result<()> {
    check_limits(items)?;
    items.iter().try_for_each(|item| code(item.dtype).map(drop))?;
    out.write_all([LIST, 0, items.len() as u64].map(u64::to_le_bytes).as_flattened())?;
    items.iter().try_for_each(|item| write_record(item, out))?;
    let names: Vec<_> = items.iter().filter_map(|item| item.name).collect();
    out.write_all(&(names.len() as u64).to_le_bytes())?;
    for name in names {
        out.write_all(&(name.len() as u64).to_le_bytes())?;
        out.write_all(name.as_bytes())?;
    }
    Ok(())
}

/// Writes a V2 record, or V1 for rank 0, which MXNet 1.9 would take for "none" in V2. MXNet takes only `I64` for the
/// indices of a sparse matrix.
pub fn write_record(item: &Item<'_>, out: &mut dyn Write) -> Result<()> {
    const CSR: i32 = 2;
    let ints = |fields: &[i32]| Vec::from_iter(fields.iter().flat_map(|field| field.to_le_bytes()));
    let shape = |lengths: &[usize]| {
        let wide = lengths.iter().flat_map(|&len| (len as i64).to_le_bytes());
        ints(&[lengths.len() as i32]).into_iter().chain(wide).collect::<Vec<_>>()
    };
    let described = [shape(item.shape), ints(&[CPU, 0, code(item.dtype)?])].concat();
    let Some(sparse) = item.sparse else {
        let start: &[i32] = if item.shape.is_empty() { &[V1 as i32] } else { &[V2 as i32, 0] };
        out.write_all(&[ints(start), described].concat())?;
        return item.write_elements(Endian::Little, out);
    };
    item.with_parts(sparse, |[values, indices, pointers]| {
        out.write_all(&[ints(&[V2 as i32, CSR]), shape(values.shape), described].concat())?;
        for part in [&pointers, &indices] {
            out.write_all(&[ints(&[code(part.dtype)?]), shape(part.shape)].concat())?;
        }
        [values, pointers, indices]
            .iter()
            .try_for_each(|part| part.write_elements(Endian::Little, out))
    })
}

fn code(dtype: DType) -> Result<i32> {
    match DTYPES.iter().position(|&known| known == dtype) {
        Some(code) => Ok(code as i32),
        None => fail!(Unsupported, "MXNet has no complex dtypes: save {dtype} as .npz"),
    }
}
