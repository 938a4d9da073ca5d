//! Limiting the length of a gradient.

use ndweave_core::dtype::{real, working};
use ndweave_core::{DType, Kind};

use crate::array::NdArray;
use crate::assemble::stack;
use crate::error::{Result, ensure, named};
use crate::linalg::vector_norm;
use crate::tree::{self, Arrays};
use crate::vocabulary::Context;

/// Scales all of `gradients` alike, so that as one vector they are no longer than `most`. It gives the length
/// that they had.
///
/// # Errors
///
/// Fails, changing nothing, if `most` is negative or NaN, or if an array holds integers, a NaN or an infinity.
///
/// ```
/// use ndweave::{array, learn::clip_norm};
///
/// let mut gradients = (array![3.0], array![4.0]);
/// assert_eq!(clip_norm(&mut gradients, 2.5)?, 5.0);
/// assert_eq!(gradients, (array![1.5], array![2.0]));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("clip_grad_norm_", "clip_global_norm", "clip_by_global_norm"))]
pub fn clip_norm(gradients: &mut (impl Arrays + ?Sized), most: f64) -> Result<f64> {
    fn body(names: &[String], gradients: Vec<&mut NdArray>, most: f64) -> Result<f64> {
        ensure!(most >= 0.0, Value, "the greatest length must be at least 0, not {most:?}");
        let mut lengths = vec![Context::cpu().scope(|| crate::array::scalar(0.0))];
        for (name, gradient) in names.iter().zip(&gradients) {
            let (dtype, what) = (gradient.dtype(), || tree::describe("the gradients", name));
            ensure!(
                Kind::of(dtype) >= Kind::Float,
                DType,
                "{} is {dtype}, but must be floats or complex numbers",
                what()
            );
            gradient.eval()?;
            let length = vector_norm(gradient.cast(working(dtype)), 2.0, ..)?
                .cast(DType::F64)
                .to(Context::cpu())?;
            ensure!(length.is_all_finite()?, Value, "{} is not finite", what());
            lengths.push(length);
        }
        let length = vector_norm(stack(lengths, 0)?, 2.0, 0)?;
        if length.item::<f64>()? > most {
            let factor = length.reciprocal().try_mul(most)?;
            let scaled = |gradient: &&mut NdArray| {
                let factor = factor.cast(real(working(gradient.dtype()))).to(gradient.context())?;
                Ok(gradient.try_mul(factor)?.cast(gradient.dtype()))
            };
            let scaled: Vec<_> = gradients.iter().map(scaled).collect::<Result<_>>()?;
            gradients.into_iter().zip(scaled).for_each(|(gradient, new)| *gradient = new);
        }
        length.item()
    }
    named("clip_norm", || body(&tree::names(gradients), gradients.leaves_mut(), most))
}
