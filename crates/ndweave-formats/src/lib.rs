//! The file formats of NumPy, MXNet, ND4J and safetensors.
//!
//! This crate is internal and has no stable interface. [`open`] reads a file's headers alone, and
//! checks every count against the bytes that are left. Each [`Entry`] then reads its own elements into
//! memory that the caller allocates. No input makes it panic.

mod archive;
mod catalog;
mod cursor;
mod endian;
mod entry;
mod error;
mod item;
pub mod limits;
mod literal;
pub mod mxnet;
pub mod nd4j;
pub mod nd4j_text;
pub mod npy;
pub mod npz;
mod run;
pub mod safetensors;
mod sparse;

use ndweave_store::Source;

pub use self::catalog::{Catalog, Kind};
pub use self::cursor::HEAD_LEN;
use self::cursor::{Cursor, Member};
pub use self::entry::Entry;
pub use self::error::{Error, Result};
pub use self::item::{Elements, Item};

/// Lists the arrays of `source`, whose first [`HEAD_LEN`] bytes are `head`. It gives `None` for a file
/// in none of these formats. Only text is read whole, into at most `room` bytes.
pub fn open(source: &dyn Source, head: &[u8], room: usize) -> Result<Option<Catalog>> {
    let cursor = || Cursor::with_head(source, Member::whole(source), head);
    Ok(Some(match head {
        _ if npy::starts(head) => Catalog::of(Kind::Npy, npy::read_all(&mut cursor())?),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => archive::read(source)?,
        // Before MXNet's list, whose magic number could be the length of a header.
        [_, _, _, _, 0, ..] if safetensors::starts(head) => safetensors::read(&mut cursor())?,
        _ if mxnet::starts_list(head) => Catalog::of(Kind::Mxnet, mxnet::read_list(&mut cursor())?),
        _ if nd4j::starts(head) => Catalog::of(Kind::Nd4j, nd4j::read_all(&mut cursor())?),
        _ if nd4j_text::starts(head) => {
            Catalog::of(Kind::Nd4jText, vec![nd4j_text::read(&mut cursor(), room)?])
        }
        _ => match mxnet::read_bare(head, &mut cursor())? {
            Some(entry) => Catalog::of(Kind::MxnetRecord, vec![entry]),
            // A header of 4 GiB or more is refused, but an old record can look like one.
            None if safetensors::starts(head) => safetensors::read(&mut cursor())?,
            None => return Ok(None),
        },
    }))
}
