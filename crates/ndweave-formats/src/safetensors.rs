//! safetensors: the length of a JSON header, the header, and the tensors' elements with no gaps.
//!
//! The `safetensors` crate wants a whole file in memory, and keeps neither the order of the tensors
//! nor that of the metadata, so the header is read and written here.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::io::Write;

use ndweave_core::DType::{self, *};
use ndweave_core::Layout;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use crate::cursor::Cursor;
use crate::endian::Endian;
use crate::error::{Error, Result, fail, quoted, require};
use crate::item::distinct_names;
use crate::{Catalog, Entry, Item, Kind, entry, limits};

const METADATA: &str = "__metadata__";

const NAMES: [(DType, &str); 14] = [
    (Bool, "BOOL"),
    (I8, "I8"),
    (I16, "I16"),
    (I32, "I32"),
    (I64, "I64"),
    (U8, "U8"),
    (U16, "U16"),
    (U32, "U32"),
    (U64, "U64"),
    (F16, "F16"),
    (BF16, "BF16"),
    (F32, "F32"),
    (F64, "F64"),
    (C64, "C64"),
];

#[derive(Serialize, Deserialize)]
struct Tensor {
    dtype: String,
    shape: Vec<i64>,
    /// Counted from the end of the header.
    data_offsets: [u64; 2],
}

#[derive(Default)]
struct Header {
    metadata: BTreeMap<String, String>,
    tensors: Vec<(String, Tensor)>,
}

impl<'de> Visitor<'de> for Header {
    type Value = Header;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of tensors")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Header, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == METADATA {
                self.metadata = map.next_value::<Option<_>>()?.unwrap_or_default();
            } else if self.tensors.len() < limits::ENTRIES {
                self.tensors.push((key, map.next_value()?));
            } else {
                return Err(de::Error::custom(format_args!(
                    "over the limit of {} arrays",
                    limits::ENTRIES
                )));
            }
        }
        Ok(self)
    }
}

impl Serialize for Header {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let mut map = serializer.serialize_map(None)?;
        if !self.metadata.is_empty() {
            map.serialize_entry(METADATA, &self.metadata)?;
        }
        self.tensors.iter().try_for_each(|(name, tensor)| map.serialize_entry(name, tensor))?;
        map.end()
    }
}

pub(crate) fn starts(head: &[u8]) -> bool {
    matches!(head, [_, _, _, _, _, 0, 0, 0, b'{', ..])
}

/// Lists the tensors in the header's order.
pub(crate) fn read(cursor: &mut Cursor<'_>) -> Result<Catalog> {
    let (len, most) = (
        u64::from_le_bytes(cursor.array("the header's length")?),
        limits::SAFETENSORS_HEADER_BYTES,
    );
    require!(len <= most as u64, "its header has {len} bytes, and the limit is {most}");
    let text = cursor.bytes(len, "the header")?;
    let mut json = serde_json::Deserializer::from_slice(&text);
    let header =
        json.deserialize_map(Header::default()).and_then(|header| json.end().map(|()| header));
    let Header { metadata, tensors } = header.map_err(|error| {
        Error::Malformed(format!("its header is not valid: {}", quoted(error.to_string())))
    })?;

    let mut seen = HashSet::new();
    if let Some((name, _)) = tensors.iter().find(|(name, _)| !seen.insert(name)) {
        fail!(Malformed, "two tensors are called {}", quoted(name));
    }
    let mut in_file: Vec<_> = tensors.iter().enumerate().collect();
    in_file.sort_by_key(|(_, (_, tensor))| tensor.data_offsets);
    let (total, mut entries) = (cursor.left(), Vec::new());
    for (number, (name, tensor)) in in_file {
        let entry = read_tensor(tensor, total - cursor.left(), cursor);
        entries.push((number, entry.map_err(|error| error.within(quoted(name)))?.named(name)));
    }
    require!(cursor.left() == 0, "{} bytes at its end belong to no tensor", cursor.left());
    entries.sort_by_key(|&(number, _)| number);
    Ok(Catalog {
        kind: Kind::Safetensors,
        entries: entries.into_iter().map(|(_, entry)| entry).collect(),
        metadata,
    })
}

/// The tensor that must start at `offset`, where the cursor is.
fn read_tensor(tensor: &Tensor, offset: u64, cursor: &mut Cursor<'_>) -> Result<Entry> {
    let Some(&(dtype, _)) = NAMES.iter().find(|(_, name)| *name == tensor.dtype) else {
        fail!(Unsupported, "ndweave lacks its dtype, {}", quoted(&tensor.dtype));
    };
    let layout = Layout::row_major(&entry::shape(&tensor.shape)?);
    let wanted = [offset, offset.saturating_add((layout.size() * dtype.itemsize()) as u64)];
    require!(
        tensor.data_offsets == wanted,
        "its offsets are {:?}, but must be {wanted:?}",
        tensor.data_offsets
    );
    Ok(Entry::dense(cursor.run(dtype, layout.size() as u64, Endian::Little)?, layout))
}

/// The header lists the items in order. The widest elements come first in the file, so all are aligned.
pub fn write(
    items: &[Item<'_>],
    metadata: &BTreeMap<String, String>,
    out: &mut dyn Write,
) -> Result<()> {
    let mut in_file: Vec<_> = items.iter().enumerate().collect();
    in_file.sort_by_key(|(_, item)| Reverse(item.dtype.itemsize()));
    let (mut offsets, mut end) = (vec![[0; 2]; items.len()], 0u64);
    for &(number, item) in &in_file {
        offsets[number] = [end, end.saturating_add(item.bytes())];
        end = offsets[number][1];
    }

    let mut header = Header { metadata: metadata.clone(), tensors: Vec::new() };
    for ((item, name), data_offsets) in items.iter().zip(distinct_names(items)?).zip(offsets) {
        let Some((_, dtype)) = NAMES.iter().find(|(dtype, _)| *dtype == item.dtype) else {
            fail!(Unsupported, "safetensors has no {}: cast to C64, or save as .npz", item.dtype);
        };
        if name == METADATA {
            fail!(Unsupported, "safetensors keeps the name {METADATA} for itself");
        }
        let shape = item.shape.iter().map(|&len| len as i64).collect();
        header
            .tensors
            .push((name.into(), Tensor { dtype: dtype.to_string(), shape, data_offsets }));
    }
    let mut text = serde_json::to_vec(&header).map_err(std::io::Error::from)?;
    text.resize(text.len().next_multiple_of(8), b' ');
    if text.len() > limits::SAFETENSORS_HEADER_BYTES {
        fail!(
            Unsupported,
            "the header would pass the limit of {} bytes",
            limits::SAFETENSORS_HEADER_BYTES
        );
    }
    out.write_all(&(text.len() as u64).to_le_bytes())?;
    out.write_all(&text)?;
    in_file.into_iter().try_for_each(|(_, item)| item.write_elements(Endian::Little, out))
}
