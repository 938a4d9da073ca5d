//! The lists inside a program, and the index that merges common subexpressions.
//!
//! A program is built for every kernel that runs, so each thread recycles these.

use std::cell::Cell;
use std::fmt;
use std::ops::{Deref, DerefMut};

use super::instr::{Input, Instr, Value};
use crate::DType;

/// The number of chains in the index.
const BUCKETS: usize = 64;
/// Ends a chain. Every value and input has a lower number.
const END: u16 = u16::MAX;
/// An odd number with no pattern in its bits: 2⁶⁴ over the golden ratio.
const MIX: u64 = 0x9e37_79b9_7f4a_7c15;
/// The most spare lists that a thread keeps.
const MOST_SPARES: usize = 8;
/// Lists that grew to hold more instructions or inputs than this are not kept.
const LONGEST_SPARE: usize = 2048;

/// A program's instructions and dtypes, without its lengths, strides or the values of its constants.
///
/// Programs with equal bodies can run on the same code, so this is the key of a back end's cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Body<'a> {
    /// A hash of `words`, whose high bits are the best mixed.
    pub hash: u64,
    /// One word for each instruction, which tells it from every other.
    pub words: &'a [u64],
}

pub(super) struct Parts {
    pub inputs: Vec<Input>,
    pub instrs: Vec<(Instr, DType)>,
    words: Vec<u64>,
    hash: u64,
    /// The newest instruction in each bucket of the index.
    newest: [u16; BUCKETS],
    /// For each instruction, the one before it in its bucket.
    older: Vec<u16>,
    /// While these are spare: the next spare, and how many there are from it on.
    next: Option<Box<Parts>>,
    following: usize,
}

impl Parts {
    #[inline]
    pub fn body(&self) -> Body<'_> {
        Body { hash: self.hash, words: &self.words }
    }

    /// Adds an instruction that is never merged with another.
    #[inline(always)]
    pub fn append(&mut self, instr: Instr, dtype: DType) -> Value {
        self.push(encode(&instr, dtype), END, instr, dtype)
    }

    /// Adds an instruction, unless it is here already.
    #[inline(always)]
    pub fn find_or_append(&mut self, instr: Instr, dtype: DType) -> Value {
        let word = encode(&instr, dtype);
        let number = if let Instr::Const(scalar) = &instr { leading(scalar.bytes()) } else { 0 };
        let bucket = ((word ^ number).wrapping_mul(MIX) >> (64 - BUCKETS.ilog2())) as usize;
        let mut old = usize::from(self.newest[bucket]);
        while let Some(&old_word) = self.words.get(old) {
            let same_number = || match (&instr, &self.instrs[old].0) {
                (Instr::Const(a), Instr::Const(b)) => a == b,
                _ => true,
            };
            if old_word == word && same_number() {
                return old;
            }
            old = usize::from(self.older[old]);
        }
        let value = self.push(word, self.newest[bucket], instr, dtype);
        self.newest[bucket] = value as u16;
        value
    }

    #[inline(always)]
    fn push(&mut self, word: u64, older: u16, instr: Instr, dtype: DType) -> Value {
        let value = self.instrs.len();
        assert!(value < usize::from(END), "a program has fewer than 65,536 instructions");
        // Unlike `push`, `extend` makes room first, so it can build the entry in its place.
        self.instrs.extend(std::iter::once_with(|| (instr, dtype)));
        self.words.push(word);
        self.older.push(older);
        self.hash = (self.hash.rotate_left(23) ^ word).wrapping_mul(MIX);
        value
    }
}

/// A byte for the kind of instruction, one for the dtype, and two for each operand.
#[inline(always)]
fn encode(instr: &Instr, dtype: DType) -> u64 {
    const _: () = assert!(crate::Op::ALL.len() + 3 <= 256);
    let (kind, [a, b, c]) = match *instr {
        Instr::Load(input) => {
            assert!(input < usize::from(END), "a program has fewer than 65,536 inputs");
            (0, [input, 0, 0])
        }
        Instr::Const(_) => (1, [0; 3]),
        Instr::Cast(source) => (2, [source, 0, 0]),
        Instr::Apply(op, operands) => (3 + op as u64, operands.values),
    };
    kind | (dtype as u64) << 8 | (a as u64) << 16 | (b as u64) << 32 | (c as u64) << 48
}

/// Enough of an element's bytes to spread constants over the buckets.
#[inline]
fn leading(bytes: &[u8]) -> u64 {
    match (bytes.first_chunk(), bytes.first_chunk()) {
        (Some(&eight), _) => u64::from_ne_bytes(eight),
        (_, Some(&four)) => u32::from_ne_bytes(four).into(),
        _ => u16::from_ne_bytes([bytes[0], bytes[bytes.len() - 1]]).into(),
    }
}

thread_local! {
    static SPARE: Cell<Option<Box<Parts>>> = const { Cell::new(None) };
}

/// Frees the lists that this thread keeps for its next programs.
pub fn release_programs() {
    let _ = SPARE.try_with(Cell::take);
}

/// Parts that become the thread's spare when dropped. `None` only while dropping.
pub(super) struct Recycled(Option<Box<Parts>>);

impl Recycled {
    /// Empty parts.
    pub fn new() -> Recycled {
        let spare = SPARE.try_with(|spare| {
            let mut parts = spare.take()?;
            spare.set(parts.next.take());
            Some(parts)
        });
        Recycled(Some(spare.ok().flatten().unwrap_or_else(fresh)))
    }
}

#[cold]
fn fresh() -> Box<Parts> {
    let (inputs, instrs, words, older) = Default::default();
    let newest = [END; BUCKETS];
    Box::new(Parts { inputs, instrs, words, hash: 0, newest, older, next: None, following: 0 })
}

impl Drop for Recycled {
    fn drop(&mut self) {
        let Some(mut parts) = self.0.take() else { return };
        if parts.instrs.len().max(parts.inputs.len()) > LONGEST_SPARE {
            return;
        }
        parts.inputs.clear();
        parts.instrs.clear();
        parts.words.clear();
        parts.older.clear();
        (parts.hash, parts.newest) = (0, [END; BUCKETS]);
        let _ = SPARE.try_with(|spare| {
            let next = spare.take();
            parts.following = next.as_ref().map_or(0, |next| next.following + 1);
            if parts.following < MOST_SPARES {
                parts.next = next;
                spare.set(Some(parts));
            } else {
                spare.set(next);
            }
        });
    }
}

impl Clone for Recycled {
    fn clone(&self) -> Recycled {
        let mut copy = Recycled::new();
        copy.inputs.extend_from_slice(&self.inputs);
        copy.instrs.extend_from_slice(&self.instrs);
        copy.words.extend_from_slice(&self.words);
        copy.older.extend_from_slice(&self.older);
        (copy.hash, copy.newest) = (self.hash, self.newest);
        copy
    }
}

impl fmt::Debug for Recycled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parts").field("inputs", &self.inputs).field("instrs", &self.instrs).finish()
    }
}

impl Deref for Recycled {
    type Target = Parts;

    #[inline(always)]
    fn deref(&self) -> &Parts {
        self.0.as_deref().expect("it is not being dropped")
    }
}

impl DerefMut for Recycled {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Parts {
        self.0.as_deref_mut().expect("it is not being dropped")
    }
}
