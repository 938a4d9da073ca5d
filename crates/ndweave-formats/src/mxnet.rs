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
use crate::error::{Error, Result, fail, quoted, require};
use crate::item::check_limits;
use crate::sparse::Sparse;
use crate::{Entry, Item, entry, limits};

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

pub(crate) fn read_list(cursor: &mut Cursor<'_>) -> Result<Vec<Entry>> {
    let long = |cursor: &mut Cursor<'_>, what| cursor.array(what).map(u64::from_le_bytes);
    cursor.array::<16>("the header")?;
    let count = entry::count(long(cursor, "the number of arrays")?)?;
    let within = |number: usize| move |error: Error| error.within(format_args!("array {number}"));
    let entries: Vec<_> =
        (0..count).map(|k| read_record(cursor).map_err(within(k))).collect::<Result<_>>()?;

    let names = long(cursor, "the number of names")?;
    require!(names == 0 || names == count as u64, "it has {names} names for {count} arrays");
    let mut name = |entry: Entry| {
        let (len, most) = (long(cursor, "a name's length")?, limits::NAME_BYTES);
        require!(len <= most as u64, "a name has {len} bytes, and the limit is {most}");
        match String::from_utf8(cursor.bytes(len, "a name")?) {
            Ok(name) => Ok(entry.named(name)),
            Err(error) => fail!(Malformed, "the name {} is not UTF-8", quoted(error.as_bytes())),
        }
    };
    if names == 0 { Ok(entries) } else { entries.into_iter().map(&mut name).collect() }
}

/// The one record of a file that starts with `head`, if it is that. The oldest generation has no magic
/// number, so it is taken for a record only if it fills the file exactly.
pub(crate) fn read_bare(head: &[u8], cursor: &mut Cursor<'_>) -> Result<Option<Entry>> {
    match head.first_chunk().copied().map(u32::from_le_bytes) {
        Some(V1 | V2 | V3) => read_record(cursor).map(Some),
        Some(rank) if rank as usize <= MAX_RANK => match read_record(cursor) {
            Err(error @ Error::Io(_)) => Err(error),
            outcome => Ok(outcome.ok().filter(|_| cursor.left() == 0)),
        },
        _ => Ok(None),
    }
}

fn int(cursor: &mut Cursor<'_>, what: &str) -> Result<i32> {
    cursor.array(what).map(i32::from_le_bytes)
}

fn read_record(cursor: &mut Cursor<'_>) -> Result<Entry> {
    let generation = int(cursor, "a record")? as u32;
    // The number of index arrays: dense, `row_sparse` or `csr`.
    let storage = if matches!(generation, V2 | V3) { int(cursor, "the storage type")? } else { 0 };
    require!(storage != -1, "{NONE}");
    require!((0..=2).contains(&storage), "its storage type {storage} is unknown");
    let stored_shape = (storage > 0).then(|| read_shape(cursor)).transpose()?;
    let shape = match generation {
        V1 | V2 | V3 => read_shape(cursor)?,
        rank => {
            let length = |_| Ok(i64::from(int(cursor, "a shape")? as u32));
            entry::shape(&(0..entry::rank(rank.into())?).map(length).collect::<Result<Vec<_>>>()?)?
        }
    };

    // Up to 0.11, rank 0 with no body meant "none".
    let device = if shape.is_empty() && cursor.left() < 4 { 0 } else { int(cursor, "the device")? };
    require!(DEVICES.contains(&device) || !shape.is_empty(), "{NONE}, or it is cut short");
    int(cursor, "the device")?;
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
    let (indices, row_starts) = (runs[runs.len() - 1], (runs.len() == 2).then(|| runs[0]));
    Entry::sparse(Sparse { values, indices, row_starts }, &shape)
}

fn read_shape(cursor: &mut Cursor<'_>) -> Result<Dims> {
    let rank = int(cursor, "a shape")?;
    require!(rank != -1, "{NONE}");
    let length = |_| cursor.array("a shape").map(i64::from_le_bytes);
    let lengths: Vec<_> = (0..entry::rank(rank.into())?).map(length).collect::<Result<_>>()?;
    require!(!lengths.contains(&-1), "{NONE}");
    entry::shape(&lengths)
}

fn read_dtype(cursor: &mut Cursor<'_>) -> Result<DType> {
    let code = int(cursor, "the dtype")?;
    let dtype = usize::try_from(code).ok().and_then(|code| DTYPES.get(code));
    dtype.copied().ok_or_else(|| Error::Malformed(format!("its dtype code {code} is unknown")))
}

/// Writes what MXNet 1.9 writes for dense arrays on the CPU.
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

/// Writes a V2 record, or V1 for rank 0, which MXNet 1.9 would take for "none" in V2.
pub fn write_record(item: &Item<'_>, out: &mut dyn Write) -> Result<()> {
    let (code, rank) = (code(item.dtype)?, item.shape.len() as i32);
    let start: &[i32] = if rank == 0 { &[V1 as i32, rank] } else { &[V2 as i32, 0, rank] };
    let mut header: Vec<u8> = start.iter().flat_map(|field| field.to_le_bytes()).collect();
    header.extend(item.shape.iter().flat_map(|&len| (len as i64).to_le_bytes()));
    header.extend([CPU, 0, code].map(i32::to_le_bytes).as_flattened());
    out.write_all(&header)?;
    item.write_elements(Endian::Little, out)
}

fn code(dtype: DType) -> Result<i32> {
    match DTYPES.iter().position(|&known| known == dtype) {
        Some(code) => Ok(code as i32),
        None => fail!(Unsupported, "MXNet has no complex dtypes: save {dtype} as .npz"),
    }
}
