//! Functions with a rule of the user's own.

use std::sync::Arc;

use super::changes;
use crate::array::trace::{Call, Flow, Rule, record};
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
use crate::tree::{self, Arrays};

/// `forward(x)`, with a rule of your own: `backward(x, y, dy)` is the gradient by `x` of a loss whose gradient by
/// the result `y` is `dy`.
///
/// `forward` gets plain arrays, so it can call `map` or another library, and whatever it hands out but its result is a
/// constant. Forward mode and higher derivatives
/// differentiate `backward`, which for those must use array operations and be linear in `dy`.
///
/// # Errors
///
/// Fails if `forward` does, or if `x` is traced and `forward` also depends on a traced array that is not in `x`.
/// The derivative fails if `backward` does, or unless that gives the names and shapes of `x`.
///
/// ```
/// use ndweave::{array, autodiff::{custom, grad}};
///
/// let cbrt = |x: &_| custom(x, |x: &ndweave::NdArray| x.map(f64::cbrt), |_, y, dy| Ok(dy / (y.square() * 3)));
/// assert_eq!(grad(&array![8.0], |x| cbrt(x)?.sum(..))?, array![1.0 / 12.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("custom_vjp", "Function", "CustomOp"))]
pub fn custom<T, U>(
    x: &T,
    forward: impl FnOnce(&T) -> Result<U>,
    backward: impl Fn(&T, &U, &U) -> Result<T> + Send + Sync + 'static,
) -> Result<U>
where
    T: Arrays + Clone + Send + Sync + 'static,
    U: Arrays + Clone + Send + Sync + 'static,
{
    let inputs = x.leaves();
    if !inputs.iter().any(|input| input.is_traced()) {
        return forward(x);
    }
    let y = forward(&tree::rebuilt(x, inputs.iter().map(|input| input.stop_gradient())))?;
    let backward = Arc::new(backward);
    let rule = |call: &Call<'_>| {
        let kept = (0..inputs.len()).map(|k| call.input(k).kept()).collect::<Result<Vec<_>>>()?;
        let (x, y) = (tree::rebuilt(x, kept), tree::rebuilt(&y, call.results.iter().cloned()));
        let backward = Arc::clone(&backward);
        Ok(Rule::pullback(move |flow| {
            let dy = tree::rebuilt(&y, cotangents(flow, &y)?);
            let dx =
                changes(("the custom rule's result", &backward(&x, &y, &dy)?), ("its input", &x))?;
            ensure!(
                dx.iter().any(NdArray::is_traced) || !dy.leaves().iter().any(|dy| dy.is_traced()),
                Gradient,
                "a custom rule is being differentiated, but its result doesn't come from `dy` by array operations"
            );
            dx.into_iter().enumerate().try_for_each(|(k, dx)| flow.give(k, || Ok(dx)))
        }))
    };
    named("custom", || {
        let mut results: Vec<_> = y.leaves().into_iter().cloned().collect();
        ensure!(!results.iter().any(|result| result.is_traced()), Gradient, "{CAPTURES}");
        record(&Vec::from_iter(inputs.iter().map(|input| input.arg())), &mut results, &rule)?;
        Ok(tree::rebuilt(&y, results))
    })
}

/// The cotangent of each leaf of the result `y`.
pub(super) fn cotangents(flow: &mut Flow<'_>, y: &impl Arrays) -> Result<Vec<NdArray>> {
    let cotangent = |(k, leaf): (usize, &NdArray)| match flow.cotangent_of(k)? {
        Some(cotangent) => Ok(cotangent),
        None => zeros([], leaf)?.broadcast_like(leaf),
    };
    y.leaves().into_iter().enumerate().map(cotangent).collect()
}

/// The message for a function that depends on more than its input.
pub(super) const CAPTURES: &str = "the function captures an array that is being differentiated, whose gradient would be lost: pass it in with the input";
