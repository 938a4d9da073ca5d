//! A pending kernel that is not element-wise.

use ndweave_core::{AxisSet, DType, Dims, Layout, Reduction};

/// A kernel whose result is not empty, with its operands, which are values `V`.
pub(crate) enum Deferred<V> {
    /// Converts `source` to `operand`, and folds it along `axes`. The node may lack those.
    Reduce { source: V, operand: DType, reduction: Reduction, axes: AxisSet },
    /// The product of two arrays of the node's dtype, the second of them stored.
    MatMul([V; 2]),
    /// Copies a `run` from each position of `starts` in a buffer, moved on by `shifts`, which has that shape.
    /// `source` stands for all of the buffer.
    Gather { source: V, starts: Layout, shifts: V, run: usize },
    /// Pieces that fill the node.
    Assemble(Vec<Piece<V>>),
}

/// A part of an array that is a range on each axis.
pub(crate) struct Piece<V> {
    /// Its elements, which are broadcast and converted.
    pub value: V,
    /// The index of the first.
    pub corner: Dims,
    pub shape: Dims,
}

impl<V> Deferred<V> {
    /// The values that it reads.
    pub fn sources(&self) -> impl Iterator<Item = &V> + Clone {
        let (own, pieces) = match self {
            Deferred::Reduce { source, .. } => ([Some(source), None], &[][..]),
            Deferred::MatMul([a, b]) | Deferred::Gather { source: a, shifts: b, .. } => {
                ([Some(a), Some(b)], &[][..])
            }
            Deferred::Assemble(pieces) => ([None, None], &pieces[..]),
        };
        own.into_iter().flatten().chain(pieces.iter().map(|piece| &piece.value))
    }
}
