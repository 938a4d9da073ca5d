//! What the headers of a file say.

use crate::entry::{self, Body, Entry, Header};
use crate::error::Result;
use crate::{Metadata, room};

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
    MatrixMarket,
}

/// What a file holds.
pub struct Catalog {
    /// Its format.
    pub kind: Kind,
    /// Its arrays, in order. All have names, or none has.
    pub headers: Vec<Header>,
    /// Where the elements of each are.
    pub bodies: Vec<Body>,
    /// Its notes, which only safetensors has.
    pub metadata: Metadata,
    /// The sparse matrix that its arrays are parts of, as in SciPy's `.npz`.
    pub joined: Option<Joined>,
}

/// A sparse matrix whose parts are also listed as arrays.
pub struct Joined {
    /// The matrix.
    pub entry: Entry,
    /// Whether the file has no other arrays.
    pub is_all: bool,
}

impl Catalog {
    pub(crate) fn new(kind: Kind) -> Catalog {
        Catalog {
            kind,
            headers: Vec::new(),
            bodies: Vec::new(),
            metadata: Metadata::default(),
            joined: None,
        }
    }

    pub(crate) fn of(kind: Kind, entry: Entry) -> Result<Catalog> {
        let mut catalog = Catalog::new(kind);
        catalog.push(entry).map(|()| catalog)
    }

    pub(crate) fn len(&self) -> usize {
        self.headers.len()
    }

    pub(crate) fn push(&mut self, Entry { header, body }: Entry) -> Result<()> {
        /// About the most that an entry has on the heap, beside its name and its axes.
        const BOXED: usize = 256;
        entry::count(self.len() as u64 + 1)?;
        room::taken(BOXED + 3 * size_of_val(&header.shape[..]))?;
        room::push(&mut self.headers, header)?;
        room::push(&mut self.bodies, body)
    }
}
