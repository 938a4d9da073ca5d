//! The file formats of NumPy, SciPy, MXNet, ND4J, safetensors and Matrix Market.
//!
//! This crate is internal and has no stable interface. [`open`] reads a file's headers alone, and
//! checks every count against the bytes that are left. Each [`Body`] then reads its own elements into
//! memory that the caller allocates. No input makes it panic.

#![forbid(unsafe_code)]

mod archive;
mod catalog;
mod cursor;
mod dl4j;
mod endian;
mod entry;
mod error;
mod item;
pub mod limits;
mod literal;
pub mod matrix_market;
mod metadata;
pub mod mxnet;
mod name_index;
pub mod nd4j;
pub mod nd4j_text;
pub mod npy;
pub mod npz;
pub mod room;
mod row_sparse;
mod run;
pub mod safetensors;
mod scipy;
mod summed;
mod zip_writer;

use ndweave_store::Source;

pub use self::catalog::{Catalog, Joined, Kind};
pub use self::cursor::HEAD_LEN;
use self::cursor::{Cursor, Member};
pub use self::entry::{Body, Entry, Header, Parts, Scheme};
pub use self::error::{Error, Result, quoted};
pub use self::item::{Compressed, Elements, Item};
pub use self::metadata::Metadata;
pub use self::name_index::{NameIndex, Names};

/// Lists the arrays of `source`, whose first [`HEAD_LEN`] bytes are `head`. It gives `None` for a file
/// in none of these formats. Only text is read whole, into at most `room` bytes.
pub fn open(source: &dyn Source, head: &[u8], room: usize) -> Result<Option<Catalog>> {
    let cursor = || Cursor::with_head(source, Member::whole(source), head);
    let catalog = match head {
        _ if npy::starts(head) => npy::read_all(&mut cursor()),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => match archive::files(source, head)? {
            files if dl4j::is_model(&files) => dl4j::read_model(source, &files),
            files => npz::read(source, &files),
        },
        // Before MXNet's list, whose magic number could be the length of a header.
        [_, _, _, _, 0, ..] if safetensors::starts(head) => safetensors::read(&mut cursor()),
        _ if mxnet::starts_list(head) => mxnet::read_list(&mut cursor()),
        _ if nd4j::starts(head) => nd4j::read_all(&mut cursor()),
        _ if dl4j::starts_data_set(head) => dl4j::read_data_set(&mut cursor()),
        _ if dl4j::starts_multi_data_set(head) => dl4j::read_multi_data_set(source, &mut cursor()),
        _ if matrix_market::starts(head) => {
            Catalog::of(Kind::MatrixMarket, matrix_market::read(source, head, room)?)
        }
        _ if nd4j_text::starts(head) => {
            Catalog::of(Kind::Nd4jText, nd4j_text::read(&mut cursor(), room)?)
        }
        _ => match mxnet::read_bare(head, &mut cursor())? {
            Some(entry) => Catalog::of(Kind::MxnetRecord, entry),
            // A header of 4 GiB or more is refused, but an old record can look like one.
            None if safetensors::starts(head) => safetensors::read(&mut cursor()),
            None => return Ok(None),
        },
    };
    catalog.map(Some)
}
