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
pub(crate) use compare::compare;
use ndweave_core::Op;
pub(crate) use normalize::fractional;

use crate::array::NdArray;
use crate::error::{Result, named};
use crate::graph::{self, Arg};

#[inline]
fn apply(op: Op, args: &[Arg<'_>]) -> Result<NdArray> {
    named(op.name(), || graph::apply(op, args).map(NdArray))
}
