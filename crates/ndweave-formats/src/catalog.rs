//! What the headers of a file say.

use std::collections::BTreeMap;

use crate::Entry;

/// A format that was recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is described by the public `Format` of its name")]
pub enum Kind {
    Npy,
    Npz,
    NpzDeflated,
    Safetensors,
    Mxnet,
    MxnetRecord,
    Nd4j,
    Nd4jText,
    Dl4j,
}

/// What a file holds.
pub struct Catalog {
    /// Its format.
    pub kind: Kind,
    /// Its arrays, in order. All have names, or none has.
    pub entries: Vec<Entry>,
    /// Its notes, which only safetensors has.
    pub metadata: BTreeMap<String, String>,
}

impl Catalog {
    pub(crate) fn of(kind: Kind, entries: Vec<Entry>) -> Catalog {
        Catalog { kind, entries, metadata: BTreeMap::new() }
    }
}
