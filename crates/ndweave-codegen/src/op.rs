//! The operations on lanes, which every instruction set has or nearly has.
//!
//! A *lane* holds 32 or 64 bits, and an operation says whether they are a float or an integer. A *mask*
//! is a lane of all ones or all zeros.

/// The size of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    /// An `f32`, or an integer of up to 32 bits.
    Single,
    /// An `f64`, or a 64-bit integer.
    Double,
}

impl Width {
    /// The number of bits.
    pub const fn bits(self) -> u32 {
        32 << self as u32
    }

    /// The lane with every bit set.
    pub const fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The lane with only its sign bit set.
    pub const fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub(crate) const fn bytes(self) -> usize {
        4 << self as u32
    }
}

/// How a lane is held in memory.
///
/// A narrow integer is extended as it is loaded. Only unsigned ones are stored, and their lanes must be
/// in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "these are Rust's types")]
pub enum Element {
    I8,
    U8,
    I16,
    U16,
    /// A half float, whose lane is an `f32`.
    F16,
    /// The lane as it is.
    Lane(Width),
}

impl Element {
    /// The width of its lane.
    pub const fn width(self) -> Width {
        if let Element::Lane(width) = self { width } else { Width::Single }
    }

    pub(crate) const fn bytes(self) -> usize {
        match self {
            Element::I8 | Element::U8 => 1,
            Element::I16 | Element::U16 | Element::F16 => 2,
            Element::Lane(width) => width.bytes(),
        }
    }
}

/// Which whole number a float is rounded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "these are IEEE 754's directions")]
pub enum Rounding {
    TiesToEven,
    Down,
    Up,
    TowardsZero,
}

/// An operation on the lanes `a`, `b` and `c`. They and the result have one width, unless it says
/// otherwise. Floats round once, to nearest, and integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`
    Div,
    /// `a * b + c`
    MulAdd,
    /// `a * b - c`
    MulSub,
    /// The square root.
    Sqrt,
    /// `if a < b { a } else { b }`
    Min,
    /// `if a > b { a } else { b }`
    Max,
    /// A whole number.
    Round(Rounding),
    /// The nearest half float to an `f32`, as an `f32`.
    RoundToHalf,
    /// The mask of `a == b`.
    Equal,
    /// The mask of `a < b`.
    Less,
    /// The mask of `a <= b`.
    LessEqual,

    /// `a + b`
    IntAdd,
    /// `a - b`
    IntSub,
    /// The product of the low 32 bits of each, unsigned.
    IntMul,
    /// The mask of `a == b`.
    IntEqual,
    /// The mask of `a > b`, signed.
    IntGreater,
    /// `a << b`, where `b` is less than the width.
    ShiftLeft,
    /// `a >> b`, unsigned, where `b` is less than the width.
    ShiftRight,
    /// `a & b`
    And,
    /// `!a & b`
    AndNot,
    /// `a | b`
    Or,
    /// `a ^ b`
    Xor,
    /// `b` where the mask `a` is set, and otherwise `c`.
    Select,
    /// The parts of the vector `b` that the indices in `a` choose. It is the one that crosses lanes.
    Permute,

    /// From `i32` to `f32`.
    IntToFloat,
    /// From `f32` to `i32`, towards zero. It must be in range.
    FloatToInt,
    /// From `f32` to `f64`.
    Widen,
    /// From `f64` to `f32`.
    Narrow,
    /// From `i32` to `i64`.
    IntWiden,
    /// The low 32 bits of 64.
    IntNarrow,
}

impl Op {
    /// The number of operands.
    pub(crate) const fn arity(self) -> usize {
        use Op::*;
        match self {
            MulAdd | MulSub | Select => 3,
            Sqrt | Round(_) | RoundToHalf | IntToFloat | FloatToInt => 1,
            Widen | Narrow | IntWiden | IntNarrow => 1,
            _ => 2,
        }
    }

    /// The result's width, if the operands may have this one.
    pub(crate) const fn result(self, operands: Width) -> Option<Width> {
        use {Op::*, Width::*};
        match (self, operands) {
            (Widen | IntWiden, Single) => Some(Double),
            (Narrow | IntNarrow, Double) => Some(Single),
            (Narrow | IntNarrow, Single) => None,
            (Widen | IntWiden | RoundToHalf | IntToFloat | FloatToInt, Double) => None,
            _ => Some(operands),
        }
    }

    /// Whether `a` and `b` may change places, if it doesn't matter which NaN comes out.
    pub(crate) const fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | Equal | IntAdd | IntMul | IntEqual | And | Or | Xor)
    }
}
