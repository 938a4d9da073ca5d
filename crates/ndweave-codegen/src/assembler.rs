//! What an instruction set must be able to encode.
//!
//! A kernel is a function of a table of streams, an index, the index to stop at, and memory to spill
//! to. It returns the index that it reached. Its code is laid out as
//!
//! ```text
//! literals | exit | entry | loops
//! ```
//!
//! so that the place of a literal and of the exit is known by the time that anything refers to it.

use crate::op::{Element, Op, Width};

/// The number of a vector register.
pub(crate) type Register = u8;

/// A place in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Address {
    /// The vector with this number among the literals.
    Literal(usize),
    /// The vector with this number in the memory to spill to.
    Spill(usize),
    Stream(Elements),
}

/// What lies side by side in a stream, from `offset` elements after its current one on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Elements {
    pub stream: usize,
    pub element: Element,
    /// The elements from one current element to the next.
    pub step: isize,
    pub offset: isize,
}

/// Where a whole vector is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operand {
    Register(Register),
    Memory(Address),
}

/// How many of a vector's lanes have an element in memory. When it is loaded, the others repeat the
/// element at the index, so they pass any guard that the real ones do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fill {
    All,
    /// The first.
    One,
    /// Those before the index to stop at.
    Masked,
}

/// An operation on whole vectors. One vector of single lanes is as long as two of double lanes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub op: Op,
    /// The width of the result.
    pub width: Width,
    /// Whether widening takes the upper half of its operand. Narrowing has an operand for each half.
    pub upper: bool,
}

#[cfg(test)]
impl Operation {
    /// Every operation, with its number of operands.
    pub fn all() -> impl Iterator<Item = (Operation, usize)> {
        use crate::op::{Op::*, Rounding::*};
        let floats = [Add, Sub, Mul, Div, MulAdd, MulSub, Sqrt, Min, Max, Equal, Less, LessEqual];
        let integers = [IntAdd, IntSub, IntMul, IntEqual, IntGreater, ShiftLeft, ShiftRight];
        let others = [And, AndNot, Or, Xor, Select, Permute, RoundToHalf, IntToFloat, FloatToInt];
        let ops = floats
            .into_iter()
            .chain(integers)
            .chain(others)
            .chain([Widen, Narrow, IntWiden, IntNarrow]);
        ops.chain([TiesToEven, Down, Up, TowardsZero].map(Round)).flat_map(|op| {
            let arity = if matches!(op, Narrow | IntNarrow) { 2 } else { op.arity() };
            let widths =
                [Width::Single, Width::Double].into_iter().filter_map(move |from| op.result(from));
            widths.flat_map(move |width| {
                [false, true].map(|upper| (Operation { op, width, upper }, arity))
            })
        })
    }
}

pub(crate) trait Assembler {
    /// The size of a vector.
    fn vector_bytes(&self) -> usize;

    /// The registers that may hold values. The assembler has others for its own use.
    fn registers(&self) -> Vec<Register>;

    /// The bytes that each index of an [`Op::Permute`] counts and moves.
    fn index_bytes(&self) -> usize;

    /// Whether it has [`Fill::Masked`].
    fn has_masks(&self) -> bool;

    /// Starts the code with `literals`, the exit and the entry, and says where the entry is. The first
    /// of `streams` are the quickest to reach.
    fn begin(&mut self, literals: Vec<u8>, streams: &[usize]) -> usize;

    /// Loops over `body`, advancing the index by `count`, while so many elements are left. A masked loop
    /// runs once if any are.
    fn repeat(&mut self, count: usize, fill: Fill, body: impl FnOnce(&mut Self));

    /// Exits if no elements are left. Otherwise, if there are `count` in all, does the last `count` of them
    /// in the loop that has just ended, some for the second time.
    fn overlap(&mut self, count: usize);

    /// Jumps to the exit, and gives the code.
    fn end(self) -> Vec<u8>;

    /// At most one operand is in memory, and `to` may be any of the others.
    fn apply(&mut self, operation: Operation, to: Register, operands: &[Operand]);

    /// Fills `to` with the first element of `stream`.
    fn parameter(&mut self, to: Register, stream: usize, element: Element);

    fn load(&mut self, to: Register, from: Address, fill: Fill);

    fn store(&mut self, to: Address, from: Register, fill: Fill);

    /// Asks for a cache line, which need not exist.
    fn prefetch(&mut self, line: Elements);

    /// Exits unless every lane of `mask` is set.
    fn guard(&mut self, mask: Register);
}
