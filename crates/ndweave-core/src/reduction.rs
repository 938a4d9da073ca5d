//! What a program's values can be folded by, along its lanes.
//!
//! A lane is the set of elements that differ only in the reduced axes, in row-major order.

use crate::dtype::{self, DType, Kind};

/// A fold of each lane to one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    /// The sum.
    Sum,
    /// The product.
    Prod,
    /// The sum over the length.
    Mean,
    /// The greatest value, or NaN if there is one.
    Max,
    /// The least value, or NaN if there is one.
    Min,
    /// The first position of what [`Reduction::Max`] gives.
    ArgMax,
    /// The first position of what [`Reduction::Min`] gives.
    ArgMin,
    /// The squared deviations from the mean, summed and divided by this number. Not complex.
    Var(f64),
    /// The square root of [`Reduction::Var`].
    Std(f64),
    /// The mean less the first value, and the population variance, as the two parts of a complex
    /// number. Not complex.
    Moments,
}

impl Reduction {
    /// The name that messages use.
    pub fn name(self) -> &'static str {
        use Reduction::*;
        match self {
            Sum => "sum",
            Prod => "prod",
            Mean => "mean",
            Max => "max",
            Min => "min",
            ArgMax => "argmax",
            ArgMin => "argmin",
            Var(_) => "var",
            Std(_) => "std",
            Moments => "moments",
        }
    }

    /// The dtype in which lanes of `dtype` are folded.
    pub fn operand(self, dtype: DType) -> DType {
        use Reduction::*;
        match (self, Kind::of(dtype)) {
            (_, Kind::Float | Kind::Complex) => dtype::working(dtype),
            (Max | Min | ArgMax | ArgMin, _) => dtype,
            (Sum | Prod, Kind::Unsigned) => DType::U64,
            (Sum | Prod, _) => DType::I64,
            (Mean | Var(_) | Std(_) | Moments, _) => DType::F64,
        }
    }

    /// The dtype of the fold of lanes of [`Reduction::operand`].
    pub fn result(self, operand: DType) -> DType {
        match self {
            Reduction::ArgMax | Reduction::ArgMin => DType::I64,
            Reduction::Moments => dtype::complex(operand),
            _ => operand,
        }
    }
}
