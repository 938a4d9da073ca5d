//! NumPy's `.npy`: a magic string, a version, a header that is a Python dict, and the elements.

use std::io::Write;

use ndweave_core::DType::{self, *};
use ndweave_core::Layout;

use crate::cursor::Cursor;
use crate::endian::Endian;
use crate::entry::{self, Entry};
use crate::error::{Result, fail, quoted, require};
use crate::literal::{self, Literal};
use crate::{Catalog, Item, Kind, limits, room};

const MAGIC: &[u8; 6] = b"\x93NUMPY";

const CODES: [(DType, &str); 14] = [
    (Bool, "b1"),
    (I8, "i1"),
    (I16, "i2"),
    (I32, "i4"),
    (I64, "i8"),
    (U8, "u1"),
    (U16, "u2"),
    (U32, "u4"),
    (U64, "u8"),
    (F16, "f2"),
    (F32, "f4"),
    (F64, "f8"),
    (C64, "c8"),
    (C128, "c16"),
];

pub(crate) fn starts(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// Each array of a file to which `numpy.save` may have appended several. Anything else that follows
/// one is ignored, as NumPy ignores it.
pub(crate) fn read_all(cursor: &mut Cursor<'_>) -> Result<Catalog> {
    let mut catalog = Catalog::of(Kind::Npy, read(cursor)?)?;
    while cursor.left() > 0 && MAGIC.starts_with(&cursor.peek(MAGIC.len() as u64)?) {
        let number = catalog.len();
        catalog
            .push(read(cursor).map_err(|error| error.within(format_args!("array {number}")))?)?;
    }
    Ok(catalog)
}

pub(crate) fn read(cursor: &mut Cursor<'_>) -> Result<Entry> {
    require!(cursor.array("the magic string")? == *MAGIC, "it does not start as a .npy does");
    let len = match cursor.array("the version")? {
        [1, _] => u16::from_le_bytes(cursor.array("the header's length")?).into(),
        [2 | 3, _] => u32::from_le_bytes(cursor.array("the header's length")?),
        [major, minor] => fail!(Unsupported, "version {major}.{minor} of .npy is unknown"),
    };
    let most = limits::NPY_HEADER_BYTES;
    require!(len as usize <= most, "its header has {len} bytes, and the limit is {most}");
    let text = cursor.bytes(len.into(), "the header")?;

    room::claim(text.len() * size_of::<Literal<'_>>())?;
    let header = literal::parse(&text);
    let field = |name: &str| match &header {
        Some(Literal::Dict(fields)) if fields.len() == 3 => fields
            .iter()
            .find(|(key, _)| *key == Literal::Text(name.as_bytes()))
            .map(|(_, value)| value),
        _ => None,
    };
    let (Some(descr), Some(&Literal::Bool(by_columns)), Some(lengths)) =
        (field("descr"), field("fortran_order"), field("shape").and_then(lengths))
    else {
        fail!(
            Malformed,
            "its header {} is not a dict of descr, fortran_order and shape",
            quoted(text.trim_ascii())
        );
    };

    let shape = entry::shape(&lengths)?;
    let (dtype, endian) = match element(descr) {
        Ok(element) => element,
        Err(error) => {
            // Only unpickling would tell where objects end, so nothing after them can be found.
            let bytes = width(descr).and_then(|width| volume(width, &lengths));
            cursor.skip(bytes.unwrap_or(cursor.left()).into(), "the elements")?;
            return Entry::failed(error);
        }
    };
    let layout = if by_columns {
        Layout::dense(&shape, (0..shape.len()).rev())
    } else {
        Layout::row_major(&shape)
    };
    Ok(Entry::dense(cursor.run(dtype, layout.size() as u64, endian)?, layout))
}

fn lengths(shape: &Literal<'_>) -> Option<Vec<i64>> {
    let Literal::Sequence(lengths) = shape else { return None };
    lengths
        .iter()
        .map(|len| if let Literal::Integer(len) = len { Some(*len) } else { None })
        .collect()
}

/// The bytes of an array of `lengths`, whose elements have `width` each.
fn volume(width: u64, lengths: &[i64]) -> Option<u64> {
    lengths.iter().try_fold(width, |bytes, &len| bytes.checked_mul(len.try_into().ok()?))
}

/// The bytes of an element of any of NumPy's dtypes, unless it is or holds an object.
fn width(descr: &Literal<'_>) -> Option<u64> {
    match descr {
        Literal::Text(text) => {
            let code = str::from_utf8(text).ok()?.trim_start_matches(['<', '>', '|', '=']);
            // A date has its unit in brackets.
            let (kind, count) = code.split('[').next()?.split_at_checked(1)?;
            let unit = if kind == "U" { 4 } else { 1 };
            count.parse::<u64>().ok().filter(|_| kind != "O")?.checked_mul(unit)
        }
        Literal::Sequence(fields) => fields.iter().try_fold(0u64, |total, field| {
            let Literal::Sequence(field) = field else { return None };
            let shape = field.get(2).map_or(Some(Vec::new()), lengths)?;
            total.checked_add(volume(width(field.get(1)?)?, &shape)?)
        }),
        _ => None,
    }
}

fn element(descr: &Literal<'_>) -> Result<(DType, Endian)> {
    let Literal::Text(text) = descr else {
        // MXNet 2 writes BF16 as a record of one field.
        if let Literal::Sequence(fields) = descr
            && let [Literal::Sequence(field)] = &fields[..]
            && let [Literal::Text(b"bfloat16"), bits] = &field[..]
            && let (U16, endian) = element(bits)?
        {
            return Ok((BF16, endian));
        }
        fail!(Unsupported, "its elements are records: save each field as an array of its own");
    };
    let (endian, code) = match *text {
        [b'<', code @ ..] => (Endian::Little, code),
        [b'>', code @ ..] => (Endian::Big, code),
        [b'|' | b'=', code @ ..] | code => (Endian::NATIVE, code),
    };
    let what = match (CODES.iter().find(|(_, known)| known.as_bytes() == code), code) {
        (Some(&(dtype, _)), _) => return Ok((dtype, endian)),
        (_, b"?") => return Ok((Bool, endian)),
        (_, [b'O', ..]) => "pickled Python objects, which are never loaded",
        (_, [b'U' | b'S', ..]) => "strings, not numbers",
        (_, [b'M' | b'm', ..]) => "dates or durations: save them as integers",
        _ => "of a dtype that ndweave lacks",
    };
    fail!(Unsupported, "its elements ({}) are {what}", quoted(text))
}

/// Writes what `numpy.save` writes for a row-major array.
pub fn write(item: &Item<'_>, out: &mut dyn Write) -> Result<()> {
    out.write_all(&header(item))?;
    item.write_elements(Endian::Little, out)
}

/// The length of what [`write`] writes.
pub(crate) fn len(item: &Item<'_>) -> u64 {
    header(item).len() as u64 + item.bytes()
}

/// What `numpy.save` writes for one string of bytes.
pub(crate) fn of_bytes(text: &str) -> Vec<u8> {
    [&header_of(&format!("'|S{}'", text.len()), &[]), text.as_bytes()].concat()
}

fn header(item: &Item<'_>) -> Vec<u8> {
    let descr = match CODES.iter().find(|(dtype, _)| *dtype == item.dtype) {
        Some((dtype, code)) => format!("'{}{code}'", if dtype.itemsize() == 1 { '|' } else { '<' }),
        None => "[('bfloat16', '<u2')]".into(),
    };
    header_of(&descr, item.shape)
}

/// Version 1.0 has room for any of our headers.
fn header_of(descr: &str, shape: &[usize]) -> Vec<u8> {
    const ALIGNMENT: usize = 64;
    /// NumPy leaves room for the first length to grow to this many digits.
    const DIGITS: usize = 21;

    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    let (shape, comma) = (lengths.join(", "), if lengths.len() == 1 { "," } else { "" });
    let dict = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({shape}{comma}), }}");

    let (before, spare) =
        (MAGIC.len() + 4, lengths.first().map_or(0, |first| DIGITS - first.len()));
    // There is always a space before the newline.
    let len = (before + dict.len() + spare + 2).next_multiple_of(ALIGNMENT) - before;
    let text = format!("{dict:width$}\n", width = len - 1);
    [&MAGIC[..], &[1, 0], &(len as u16).to_le_bytes(), text.as_bytes()].concat()
}
