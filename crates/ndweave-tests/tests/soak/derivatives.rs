//! The step that differentiates.

use ndweave::DType::{F32, F64};
use ndweave::autodiff::{checkpoint, grad, jvp};
use ndweave::{NdArray, Result};
use ndweave_tests::model::Value;
use ndweave_tests::model::random::pick;

use crate::pair::{Pair, spread, whole};
use crate::program::Program;

/// The slope of `b x²` by each element of `x`, but for a first row that is written over.
pub fn slope(p: &mut Program) -> Result<()> {
    let x = p.operand().cast(pick(&mut p.rng, &[F32, F64]));
    let b = p.partner(x.shape())?.cast(x.model.dtype);
    let factor = b.array.clone();
    let f = move |x: &NdArray| {
        let mut y = x.try_mul(&factor)?;
        y.set(0, 0)?;
        y.try_mul(x)
    };
    let array = match p.rng.u8(..3) {
        0 => grad(&x.array, |x| f(x)?.sum(..))?,
        1 => grad(&x.array, |x| checkpoint(x, f)?.sum(..))?,
        _ => jvp(&x.array, &x.array.ones_like(), f)?.1,
    };
    assert!(!array.is_traced() && !x.array.is_traced() && !b.array.is_traced());

    let (first_row, factors) = (x.array.size() / x.shape()[0], spread(&b.model, x.shape()));
    let slopes =
        x.model.values.iter().zip(&*factors).enumerate().map(|(i, (&x, &b))| {
            Value::Int(if i < first_row { 0 } else { 2 * whole(b) * whole(x) })
        });
    p.keep(Pair::of(array, x.shape(), slopes))
}
