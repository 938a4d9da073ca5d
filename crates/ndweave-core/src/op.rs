//! The op table: every element-wise operation, declared once.

use crate::dtype::{self, DType, Kind};

/// How an operation's dtypes follow from the dtype in which its operands meet.
#[derive(Clone, Copy)]
enum Rule {
    /// Any dtype, unchanged.
    Any,
    /// Any dtype, but `Bool` counts as `I8`.
    Numeric,
    /// As `Numeric`, and not complex.
    Real,
    /// Integers become `F64`.
    Quotient,
    /// Integers become the narrowest float that holds them.
    Inexact,
    /// `Bool` and integers only.
    Bits,
    /// Any dtype; gives `Bool`.
    Test,
    /// Any dtype; a complex one gives the dtype of its parts.
    Part,
}

/// The dtypes of one use of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    /// What the operands are cast to. The condition of [`Op::Select`] is `Bool` regardless.
    pub operand: DType,
    /// What the operation gives.
    pub result: DType,
}

macro_rules! op_table {
    ($($(#[$doc:meta])* $op:ident: $name:literal, $arity:literal, $rule:ident, $cost:literal;)*) => {
        /// An element-wise operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $op),*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &[Op] = &[$(Op::$op),*];

            /// The name that messages use.
            pub const fn name(self) -> &'static str {
                match self { $(Op::$op => $name),* }
            }

            /// The number of operands.
            #[inline]
            pub const fn arity(self) -> usize {
                match self { $(Op::$op => $arity),* }
            }

            /// The rough time per element, in additions.
            #[inline]
            pub const fn cost(self) -> u32 {
                match self { $(Op::$op => $cost),* }
            }

            #[inline]
            const fn rule(self) -> Rule {
                match self { $(Op::$op => Rule::$rule),* }
            }
        }
    };
}

// Integers wrap throughout. Complex numbers are ordered by real part, then imaginary part.
op_table! {
    // variant: name, arity, type rule, cost
    /// `a + b`; "or" for `Bool`.
    Add: "add", 2, Any, 1;
    /// `a - b`
    Subtract: "subtract", 2, Numeric, 1;
    /// `a * b`; "and" for `Bool`.
    Multiply: "multiply", 2, Any, 1;
    /// `a / b`
    Divide: "divide", 2, Quotient, 4;
    /// `a / b` rounded down; 0 for an integer zero divisor.
    FloorDivide: "floor_divide", 2, Real, 30;
    /// What [`Op::FloorDivide`] leaves, with the sign of `b`; 0 for an integer zero divisor.
    Remainder: "remainder", 2, Real, 30;
    /// `a` to the power `b`; a negative integer exponent truncates towards zero.
    Pow: "pow", 2, Numeric, 40;
    /// The greater operand; NaN if either is.
    Maximum: "maximum", 2, Any, 1;
    /// The lesser operand; NaN if either is.
    Minimum: "minimum", 2, Any, 1;
    /// `-a`
    Negative: "negative", 1, Numeric, 1;
    /// The magnitude.
    Abs: "abs", 1, Part, 1;
    /// `a * a`
    Square: "square", 1, Numeric, 1;
    /// The principal square root.
    Sqrt: "sqrt", 1, Inexact, 9;
    /// `e` to the power `a`.
    Exp: "exp", 1, Inexact, 12;
    /// The natural logarithm.
    Log: "log", 1, Inexact, 16;
    /// The hyperbolic tangent.
    Tanh: "tanh", 1, Inexact, 16;
    /// The real part.
    Real: "real", 1, Part, 1;
    /// The imaginary part; zero for a real number.
    Imag: "imag", 1, Part, 1;
    /// The complex conjugate.
    Conj: "conj", 1, Any, 1;
    /// `a == b`
    Equal: "equal", 2, Test, 1;
    /// `a != b`
    NotEqual: "not_equal", 2, Test, 1;
    /// `a < b`
    Less: "less", 2, Test, 1;
    /// `a <= b`
    LessEqual: "less_equal", 2, Test, 1;
    /// `a > b`
    Greater: "greater", 2, Test, 1;
    /// `a >= b`
    GreaterEqual: "greater_equal", 2, Test, 1;
    /// Whether any part is NaN.
    IsNan: "isnan", 1, Test, 1;
    /// Whether no part is NaN or infinite.
    IsFinite: "isfinite", 1, Test, 1;
    /// `a & b`
    BitAnd: "bitwise_and", 2, Bits, 1;
    /// `a | b`
    BitOr: "bitwise_or", 2, Bits, 1;
    /// `a ^ b`
    BitXor: "bitwise_xor", 2, Bits, 1;
    /// `!a`
    BitNot: "bitwise_invert", 1, Bits, 1;
    /// `if a { b } else { c }`
    Select: "select", 3, Any, 1;
}

impl Op {
    /// The dtypes used when the operands meet in `common`, or `None` if that makes no sense.
    #[inline(always)]
    pub fn signature(self, common: DType) -> Option<Signature> {
        let kind = Kind::of(common);
        let operand = match self.rule() {
            Rule::Real if kind == Kind::Complex => return None,
            Rule::Bits if kind >= Kind::Float => return None,
            Rule::Numeric | Rule::Real if kind == Kind::Bool => DType::I8,
            Rule::Quotient if kind < Kind::Float => DType::F64,
            Rule::Inexact => dtype::inexact(common),
            _ => common,
        };
        let result = match self.rule() {
            Rule::Test => DType::Bool,
            Rule::Part => dtype::real(operand),
            _ => operand,
        };
        Some(Signature { operand, result })
    }

    /// How many leading operands are conditions, which are `Bool` and take no part in promotion.
    #[inline]
    pub const fn conditions(self) -> usize {
        matches!(self, Op::Select) as usize
    }
}
