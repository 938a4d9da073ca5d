//! Computing with arrays.

mod activation;
mod binary;
mod blocks;
mod compare;
mod floats;
mod integers;
mod matmul;
mod normalize;
mod one_hot;
mod operators;
mod overflow;
mod reduce;
pub mod small;
mod special;
mod unary;

pub use binary::{complex, pow, select};
pub(crate) use binary::{gaps, logical};
pub(crate) use blocks::{Block, in_blocks};
pub(crate) use floats::{as_arrays, fmax, fmin};
pub(crate) use integers::{fmod, lcm};
pub(crate) use matmul::multiplies_in;
use ndweave_core::{DType, Op};
pub(crate) use normalize::fractional;
pub(crate) use operators::or_panic;
pub(crate) use overflow::SHRINK;
pub(crate) use special::{heaviside, logaddexp2};

use crate::array::{Arg, NdArray};
use crate::error::{Result, named};
use ndweave_engine::Primitive;

/// The dtype in which arrays of these two dtypes meet, by NumPy's rules.
///
/// ```
/// use ndweave::DType::*;
///
/// assert_eq!(ndweave::result_type(U8, I8), I16);
/// ```
#[doc(alias = "promote_types")]
pub fn result_type(a: DType, b: DType) -> DType {
    ndweave_core::dtype::promote(a, b)
}

/// Applies a row of the op table, where need be in several steps.
#[inline]
pub(crate) fn primitive(op: Op, args: &[Arg<'_>]) -> Result<NdArray> {
    use Op::*;
    match (op, args.try_into()) {
        (Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual, Ok(pair)) => {
            compare::compare(op, pair)
        }
        (Atan2 | Hypot | LogAddExp | CopySign | NextAfter | Complex, Ok(pair)) => {
            binary::between_floats(op, pair)
        }
        (Pow, Ok(pair)) => named("pow", || binary::power(pair)),
        (Ldexp, Ok(pair)) => floats::ldexp(*pair),
        _ => apply(op, args),
    }
}

#[inline]
fn apply(op: Op, args: &[Arg<'_>]) -> Result<NdArray> {
    named(op.name(), || NdArray::call(Primitive::Map(op), args))
}
