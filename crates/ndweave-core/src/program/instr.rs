//! What a program is made of.

use std::ops::Deref;
use std::{fmt, slice};

use crate::{DType, Layout, Op, Scalar};

/// A virtual register: the number of the instruction that sets it.
pub type Value = usize;

/// An array that a program reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// The dtype of its buffer.
    pub dtype: DType,
    /// Where its elements are, already broadcast to the program's shape.
    pub layout: Layout,
}

/// One step of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instr {
    /// Reads the input with this number.
    Load(usize),
    /// The same value everywhere.
    Const(Scalar),
    /// Converts a value to the instruction's dtype.
    Cast(Value),
    /// Applies an operation, and rounds to the instruction's dtype.
    Apply(Op, Operands),
}

impl Instr {
    /// The values that this reads.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Instr::Load(_) | Instr::Const(_) => &[],
            Instr::Cast(value) => slice::from_ref(value),
            Instr::Apply(_, values) => values,
        }
    }
}

/// The values, up to three, that an operation is applied to. It is used as a slice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Operands {
    /// Padded with zeros.
    pub(super) values: [Value; 3],
    len: u8,
}

impl Operands {
    #[inline(always)]
    pub(super) fn from_fn(len: usize, mut value: impl FnMut(usize) -> Value) -> Operands {
        assert!(len <= 3);
        let mut values = [0; 3];
        for (k, place) in values.iter_mut().enumerate() {
            if k < len {
                *place = value(k);
            }
        }
        Operands { values, len: len as u8 }
    }
}

impl Deref for Operands {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.values[..usize::from(self.len)]
    }
}

impl<'a> IntoIterator for &'a Operands {
    type Item = &'a Value;
    type IntoIter = slice::Iter<'a, Value>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for Operands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}
