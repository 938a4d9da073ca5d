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
    /// As `Inexact`, and not complex.
    Float,
    /// Not complex; gives the narrowest complex dtype that holds the operands.
    Pair,
    /// `Bool` and integers only.
    Bits,
    /// As `Bits`, but `Bool` counts as `I8`.
    Integer,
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
            #[inline]
            pub const fn name(self) -> &'static str {
                match self { $(Op::$op => $name),* }
            }

            /// The number of operands.
            #[inline(always)]
            pub const fn arity(self) -> usize {
                match self { $(Op::$op => $arity),* }
            }

            /// The rough time per element, in additions.
            #[inline]
            pub const fn cost(self) -> u32 {
                match self { $(Op::$op => $cost),* }
            }

            #[inline(always)]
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
    /// The real cube root.
    Cbrt: "cbrt", 1, Float, 30;
    /// `e` to the power `a`.
    Exp: "exp", 1, Inexact, 12;
    /// `exp(a) - 1`
    Expm1: "expm1", 1, Inexact, 14;
    /// The natural logarithm.
    Log: "log", 1, Inexact, 16;
    /// `log(1 + a)`
    Log1p: "log1p", 1, Inexact, 20;
    /// The logarithm to base 2.
    Log2: "log2", 1, Inexact, 18;
    /// The logarithm to base 10.
    Log10: "log10", 1, Inexact, 18;
    /// `log(exp(a) + exp(b))`
    LogAddExp: "logaddexp", 2, Float, 40;
    /// The sine.
    Sin: "sin", 1, Inexact, 16;
    /// The cosine.
    Cos: "cos", 1, Inexact, 16;
    /// The tangent.
    Tan: "tan", 1, Inexact, 20;
    /// The inverse sine.
    Asin: "asin", 1, Inexact, 16;
    /// The inverse cosine.
    Acos: "acos", 1, Inexact, 16;
    /// The inverse tangent.
    Atan: "atan", 1, Inexact, 16;
    /// The angle of the point (`b`, `a`).
    Atan2: "atan2", 2, Float, 20;
    /// The length of the vector (`a`, `b`).
    Hypot: "hypot", 2, Float, 10;
    /// The hyperbolic sine.
    Sinh: "sinh", 1, Inexact, 20;
    /// The hyperbolic cosine.
    Cosh: "cosh", 1, Inexact, 20;
    /// The hyperbolic tangent.
    Tanh: "tanh", 1, Inexact, 16;
    /// The inverse hyperbolic sine.
    Asinh: "asinh", 1, Inexact, 32;
    /// The inverse hyperbolic cosine.
    Acosh: "acosh", 1, Inexact, 28;
    /// The inverse hyperbolic tangent.
    Atanh: "atanh", 1, Inexact, 28;
    /// The error function.
    Erf: "erf", 1, Inexact, 24;
    /// `1 - erf(a)`
    Erfc: "erfc", 1, Float, 60;
    /// The logarithm of the gamma function's magnitude.
    Lgamma: "lgamma", 1, Float, 80;
    /// `1 / (1 + exp(-a))`
    Sigmoid: "sigmoid", 1, Inexact, 20;
    /// `sigmoid(a) * sigmoid(-a)`
    SigmoidDerivative: "sigmoid_derivative", 1, Inexact, 20;
    /// Each part rounded down.
    Floor: "floor", 1, Any, 1;
    /// Each part rounded up.
    Ceil: "ceil", 1, Any, 1;
    /// Each part rounded to the nearest whole number, with ties to the even one.
    Round: "round", 1, Any, 1;
    /// Each part rounded towards zero.
    Trunc: "trunc", 1, Any, 1;
    /// `a / abs(a)`, or 0 for a zero.
    Sign: "sign", 1, Numeric, 2;
    /// The magnitude of `a` with the sign of `b`.
    CopySign: "copysign", 2, Float, 1;
    /// The neighbour of `a` towards `b`. Not for half floats, whose loops would step in `f32`.
    NextAfter: "nextafter", 2, Float, 4;
    /// `a` times 2 to the power `b`, which is a whole number.
    Ldexp: "ldexp", 2, Float, 30;
    /// `a + b i`
    Complex: "complex", 2, Pair, 2;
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
    /// Whether any part is infinite.
    IsInf: "isinf", 1, Test, 1;
    /// Whether the real part's sign bit is set.
    SignBit: "signbit", 1, Test, 1;
    /// `a & b`
    BitAnd: "bitwise_and", 2, Bits, 1;
    /// `a | b`
    BitOr: "bitwise_or", 2, Bits, 1;
    /// `a ^ b`
    BitXor: "bitwise_xor", 2, Bits, 1;
    /// `!a`
    BitNot: "bitwise_invert", 1, Bits, 1;
    /// `a << b`; 0 unless `b` is in `0..width`.
    ShiftLeft: "bitwise_left_shift", 2, Integer, 2;
    /// `a >> b`; 0, or -1 for a negative `a`, unless `b` is in `0..width`.
    ShiftRight: "bitwise_right_shift", 2, Integer, 2;
    /// The greatest common divisor of the magnitudes.
    Gcd: "gcd", 2, Integer, 100;
    /// `if a { b } else { c }`
    Select: "select", 3, Any, 1;
}

impl Op {
    /// The dtypes used when the operands meet in `common`, or `None` if that makes no sense.
    #[inline(always)]
    pub fn signature(self, common: DType) -> Option<Signature> {
        let kind = Kind::of(common);
        let operand = match self.rule() {
            Rule::Real | Rule::Float | Rule::Pair if kind == Kind::Complex => return None,
            Rule::Bits | Rule::Integer if kind >= Kind::Float => return None,
            Rule::Numeric | Rule::Real | Rule::Integer if kind == Kind::Bool => DType::I8,
            Rule::Quotient if kind < Kind::Float => DType::F64,
            Rule::Inexact | Rule::Float => dtype::inexact(common),
            Rule::Pair => dtype::real(dtype::complex(common)),
            _ => common,
        };
        let result = match self.rule() {
            Rule::Test => DType::Bool,
            Rule::Part => dtype::real(operand),
            Rule::Pair => dtype::complex(operand),
            _ => operand,
        };
        Some(Signature { operand, result })
    }

    /// How many leading operands are conditions, which are `Bool` and take no part in promotion.
    #[inline]
    pub const fn conditions(self) -> usize {
        matches!(self, Op::Select) as usize
    }

    /// The dtype that operand `k` is cast to when the operation works in `dtype`.
    #[inline]
    pub const fn operand_dtype(self, k: usize, dtype: DType) -> DType {
        if k < self.conditions() { DType::Bool } else { dtype }
    }
}
