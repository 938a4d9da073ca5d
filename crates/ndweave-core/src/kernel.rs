//! The options of the kernels that are not element-wise, which every back end takes.

use crate::dtype::working;
use crate::{DType, Op};

/// What becomes of an element that is written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// The last value stays.
    Replace,
    /// Each value is added in turn.
    Add,
    /// It becomes this operation of itself and each value in turn. That gives its own dtype, which is no half float.
    Apply(Op),
}

/// Which end of the order comes first. Either way, equal elements keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The least first, and NaN last.
    Ascending,
    /// NaN first, then the greatest.
    Descending,
}

/// What a search of a sorted lane finds out about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// How many elements come before it, as `I64`.
    Before,
    /// How many elements don't come after it, as `I64`.
    NotAfter,
    /// Whether an element equals it, as `Bool`. NaN equals nothing.
    Present,
}

/// How a filter moves along one axis of an image.
///
/// Tap `t` of output `i` meets sample `i * stride + t * dilation - padding`. Each of those terms,
/// and the stride and the dilation themselves, must be far from overflowing an `isize`.
#[derive(Clone, Copy, Debug)]
pub struct Slide {
    /// The number of places at which the filter stops.
    pub outputs: usize,
    /// The distance between those places.
    pub stride: usize,
    /// The distance between taps.
    pub dilation: usize,
    /// The number of zeros before the first sample.
    pub padding: usize,
}

/// What to draw from, given two parameters.
#[derive(Clone, Copy, Debug)]
pub enum Distribution {
    /// Floats from the first up to the second. Both are values of the result's dtype.
    Uniform,
    /// Floats with this mean and standard deviation.
    Normal,
    /// Floats above the first, by a mean of the second.
    Exponential,
    /// Integers from the first up to the second, modulo 2⁶⁴.
    Integers,
    /// The successes in this many trials, each with this chance.
    Binomial,
    /// Gamma floats of this shape and scale.
    Gamma,
    /// The first, plus a count of rare events whose mean is the second.
    Poisson,
}

impl Distribution {
    /// The dtypes of the parameters, for a result of `dtype`.
    pub fn parameters(self, dtype: DType) -> [DType; 2] {
        match self {
            Distribution::Integers => [DType::U64; 2],
            Distribution::Binomial | Distribution::Poisson => [DType::U64, DType::F64],
            Distribution::Gamma => [DType::F64; 2],
            _ => [working(dtype); 2],
        }
    }
}
