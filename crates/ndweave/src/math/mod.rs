//! Computing with arrays.

mod activation;
mod binary;
mod compare;
mod matmul;
mod normalize;
mod one_hot;
mod operators;
mod reduce;
mod unary;

pub use binary::{complex, pow, select};
use ndweave_core::Op;
pub(crate) use normalize::fractional;

use crate::array::NdArray;
use crate::error::{Result, named};
use crate::graph::{self, Arg};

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
        _ => apply(op, args),
    }
}

#[inline]
fn apply(op: Op, args: &[Arg<'_>]) -> Result<NdArray> {
    named(op.name(), || graph::apply(op, args).map(NdArray))
}
