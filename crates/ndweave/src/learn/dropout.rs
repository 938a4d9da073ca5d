//! Dropout.

use ndweave_core::DType;

use crate::array::NdArray;
use crate::error::{Result, ensure};
use crate::math::{fractional, select};
use crate::random::Rng;

/// Zeroes each element with this `chance`, and divides the others by `1 - chance`, which keeps the mean.
/// Integers give `F64`. A chance of 0, as for inference, draws nothing.
///
/// # Errors
///
/// Fails unless the chance is from 0 to 1.
///
/// ```
/// use ndweave::{DType::F32, learn::dropout, ones, random::Rng};
///
/// let y = dropout(ones(1000, F32)?, 0.5, &mut Rng::new(0))?;
/// assert_eq!(y.unique_values()?, ndweave::array![0, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn dropout(x: impl AsRef<NdArray>, chance: f64, rng: &mut Rng) -> Result<NdArray> {
    fn body(x: &NdArray, chance: f64, rng: &mut Rng) -> Result<NdArray> {
        ensure!(
            (0.0..=1.0).contains(&chance),
            Value,
            "the chance must be from 0 to 1, not {chance:?}"
        );
        let x = x.cast(fractional(x.dtype()));
        if chance == 0.0 {
            return Ok(x);
        }
        // A gradient then keeps one byte for each element.
        let is_kept = rng.uniform(0, 1, x.shape(), x.spec(DType::F32))?.greater_equal(chance)?;
        is_kept.eval()?;
        select(is_kept, x.try_mul(if chance < 1.0 { 1.0 / (1.0 - chance) } else { 1.0 })?, false)
    }
    rng.attempt("dropout", |rng| body(x.as_ref(), chance, rng))
}
