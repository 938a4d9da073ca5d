//! Trading time for memory: steps that are forgotten, and run again for the backward pass.

use ndweave_core::DType;
use ndweave_core::dtype::real;
use ndweave_engine::Header;

use super::custom::{CAPTURES, cotangents};
use super::reverse::run;
use crate::array::trace::{Flow, Mark, Rule, innermost, is_inexact};
use crate::array::{Arg, NdArray};
use crate::error::{Result, ensure, named};
use crate::math::select;
use crate::tree::{self, Arrays};

/// `f(x)`, of which only the input and the result are kept. The backward pass calls `f` again.
///
/// So `f` must give the same result each time, and own what it captures: write `move`, and clone arrays into it,
/// which copies nothing. When derivatives nest, it is the innermost that forgets the steps.
///
/// # Errors
///
/// Fails if `f` does, or if `x` is traced and `f` also depends on a traced array that is not in `x`. The gradient
/// fails if `f` then gives another result.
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
    let level = innermost(x.leaves().into_iter().map(Arg::Array));
    let Some(level) = level.filter(|level| !level.is_forward) else { return f(x) };
    // Pending, an array would hold all that led to it.
    crate::eval(x.leaves())?;
    // Slots of their own tell the input from the same arrays, captured.
    let renew =
        |leaf: &NdArray| leaf.with_rule(|leaf| Ok(leaf.clone()), |_, _| Ok(Rule::of_one(Ok)));
    let mut x = tree::rebuilt(x, x.leaves().into_iter().map(renew).collect::<Result<Vec<_>>>()?);
    // It is traced as usual, so that whatever else it hands out keeps its steps.
    let start = level.next_slot();
    let mut y = f(&x)?;
    crate::eval(y.leaves())?;

    let mut results = y.leaves_mut();
    let unmark = |leaf: &mut NdArray| {
        Some((leaf.unmark(&level)?.slot()?.clone(), Header::clone(&leaf.value)))
    };
    let inputs: Vec<_> = x.leaves_mut().into_iter().map(unmark).collect();
    let has_inner_level = innermost(results.iter().map(|leaf| Arg::Array(&**leaf)))
        .is_some_and(|inner| inner.is_inside(&level));
    let outputs: Vec<_> = results.iter_mut().map(|leaf| unmark(leaf)).collect();
    named("checkpoint", || {
        let [inputs, outputs] =
            [&inputs, &outputs].map(|slots| slots.iter().flatten().map(|(slot, _)| slot));
        ensure!(
            !has_inner_level && !level.reaches_past(start, inputs, outputs),
            Gradient,
            "{CAPTURES}"
        );
        Ok(())
    })?;

    let first: Vec<_> = results.iter().map(|leaf| leaf.stop_gradient()).collect();
    let pull = Box::new(move |flow: &mut Flow<'_>| run_again(flow, &x, &f, &first));
    let slots = level.push(inputs.into_iter(), results.len().max(1), pull);
    for ((leaf, slot), _) in
        results.into_iter().zip(slots).zip(&outputs).filter(|(_, old)| old.is_some())
    {
        leaf.mark(&level, Mark::Slot(slot));
    }
    Ok(y)
}

/// The way back through `f`, which gave these leaves the `first` time.
fn run_again<T: Arrays + Clone, U: Arrays>(
    flow: &mut Flow<'_>,
    x: &T,
    f: &impl Fn(&T) -> Result<U>,
    first: &[NdArray],
) -> Result<()> {
    let (y, tape) = run(x, |k| flow.like(k).is_some(), f)?;
    let again = y.leaves();
    let mut is_same = again.len() == first.len();
    for (first, again) in first.iter().zip(again) {
        is_same = is_same && agree(first, &again.stop_gradient())?;
    }
    ensure!(
        is_same,
        Value,
        "the function of a checkpoint gave another result when it was called again: pass in as its input whatever \
         has changed since"
    );
    let cotangents = cotangents(flow, &y)?;
    drop(y);
    let mut gradients = tape.pull_once(cotangents)?.into_iter();
    for k in 0..x.leaves().len() {
        if let Some(gradient) = flow.like(k).and_then(|_| gradients.next()?) {
            gradient.eval()?;
            flow.give(k, || Ok(gradient))?;
        }
    }
    Ok(())
}

/// Whether two runs have the same result, but for the last bits, which a product's layout can change.
fn agree(first: &NdArray, again: &NdArray) -> Result<bool> {
    let is_alike = (first.shape(), first.dtype()) == (again.shape(), again.dtype());
    if !is_alike || first.size() == 0 || !is_inexact(first) {
        return Ok(is_alike);
    }
    let bits = match real(first.dtype()) {
        DType::F64 => 49,
        DType::F32 => 20,
        _ => 7,
    };
    let greatest = select(first.isfinite(), first.abs(), 0)?.max(..)?;
    Ok(!first
        .try_sub(again)?
        .abs()
        .greater(greatest.try_mul(0.5f64.powi(bits))?)?
        .any(..)?
        .item::<bool>()?)
}
