//! Functions whose way back is not that of their steps.

use std::sync::Arc;

use super::changes;
use super::reverse::run;
use crate::array::trace::{Call, Flow, Rule, record};
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
use crate::tree::{self, Arrays};

/// `f(x)`, without keeping anything that `f` computes on the way. The backward pass calls `f` again.
///
/// So `f` must give the same result each time, and own what it captures: write `move`, and clone arrays into it,
/// which copies nothing.
///
/// # Errors
///
/// Fails if `f` does, or if `x` is traced and `f` also depends on a traced array that is not in `x`.
///
/// ```
/// use ndweave::{array, autodiff::{checkpoint, grad}};
///
/// let g = grad(&array![2.0], |x| checkpoint(x, |x| Ok(x.square().square()))?.sum(..))?;
/// assert_eq!(g, array![32.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("remat", "mirror"))]
pub fn checkpoint<T, U>(x: &T, f: impl Fn(&T) -> Result<U> + Send + Sync + 'static) -> Result<U>
where
    T: Arrays + Clone + Send + Sync + 'static,
    U: Arrays + Clone,
{
    let f = Arc::new(f);
    opaque("checkpoint", x, &*f, |x, y| {
        // Pending, the result would hold all that led to it.
        crate::array::eval(tree::leaves(y))?;
        let (f, shapes) = (
            Arc::clone(&f),
            Vec::from_iter(tree::leaves(y).iter().map(|leaf| leaf.shape().clone())),
        );
        Ok(Rule::pullback(move |flow| {
            let (y, tape) = run(&x, |k| flow.like(k).is_some(), &*f)?;
            ensure!(
                tree::leaves(&y).iter().map(|leaf| leaf.shape()).eq(&shapes),
                Shape,
                "the function of a checkpoint gave other shapes when it was called again"
            );
            let cotangents = cotangents(flow, &y)?;
            drop(y);
            let mut gradients = tape.pull_once(cotangents)?.into_iter();
            for k in 0..tree::leaves(&x).len() {
                if let Some(gradient) = flow.like(k).and_then(|_| gradients.next()?) {
                    gradient.eval()?;
                    flow.give(k, || Ok(gradient))?;
                }
            }
            Ok(())
        }))
    })
}

/// `forward(x)`, with a rule of your own: `backward(x, y, dy)` is the gradient by `x` of a loss whose gradient by
/// the result `y` is `dy`.
///
/// `forward` gets plain arrays, so it can call `map` or another library. Forward mode and higher derivatives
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
    let backward = Arc::new(backward);
    opaque("custom", x, forward, |x, y| {
        let (backward, y) = (Arc::clone(&backward), y.clone());
        Ok(Rule::pullback(move |flow| {
            let dy = tree::rebuilt(&y, cotangents(flow, &y)?);
            let dx =
                changes(("the custom rule's result", &backward(&x, &y, &dy)?), ("its input", &x))?;
            ensure!(
                dx.iter().any(NdArray::is_traced)
                    || !tree::leaves(&dy).iter().any(|dy| dy.is_traced()),
                Gradient,
                "a custom rule is being differentiated, but its result doesn't come from `dy` by array operations"
            );
            dx.into_iter().enumerate().try_for_each(|(k, dx)| flow.give(k, || Ok(dx)))
        }))
    })
}

/// The cotangent of each leaf of the result `y`.
fn cotangents(flow: &mut Flow<'_>, y: &impl Arrays) -> Result<Vec<NdArray>> {
    let cotangent = |(k, leaf): (usize, &NdArray)| match flow.cotangent_of(k)? {
        Some(cotangent) => Ok(cotangent),
        None => zeros([], leaf)?.broadcast_like(leaf),
    };
    tree::leaves(y).into_iter().enumerate().map(cotangent).collect()
}

/// What `f` makes of the plain values of `x`, with the derivative that `rule` gives for an input and a result.
fn opaque<T: Arrays + Clone, U: Arrays + Clone>(
    name: &'static str,
    x: &T,
    f: impl FnOnce(&T) -> Result<U>,
    rule: impl Fn(T, &U) -> Result<Rule>,
) -> Result<U> {
    let inputs = tree::leaves(x);
    if !inputs.iter().any(|input| input.is_traced()) {
        return f(x);
    }
    let y = f(&tree::rebuilt(x, inputs.iter().map(|input| input.stop_gradient())))?;
    named(name, || {
        let mut results: Vec<_> = tree::leaves(&y).into_iter().cloned().collect();
        ensure!(
            !results.iter().any(|result| result.is_traced()),
            Gradient,
            "the function captures an array that is being differentiated, whose gradient would be lost: \
             pass it in with the input"
        );
        let rule = |call: &Call<'_>| {
            let kept =
                (0..inputs.len()).map(|k| call.input(k).kept()).collect::<Result<Vec<_>>>()?;
            rule(tree::rebuilt(x, kept), &tree::rebuilt(&y, call.results.iter().cloned()))
        };
        record(&Vec::from_iter(inputs.iter().map(|input| input.arg())), &mut results, &rule)?;
        Ok(tree::rebuilt(&y, results))
    })
}
