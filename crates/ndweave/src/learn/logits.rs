//! Losses from logits: the outputs of a model before they are made into chances.

use ndweave_core::{DType, Kind};

use super::widened;
use crate::array::trace::Rule;
use crate::array::{NdArray, arange};
use crate::error::{Result, ensure, named};
use crate::math::{fractional, select};
use crate::select::integer_range;
use crate::vocabulary::keep;

/// The mean of `-log(softmax(logits))` at each example's label. The classes are the last axis of `logits`.
///
/// `labels` are class numbers, with the shape of the other axes. Or they have the shape of `logits`, and are
/// each class's share. Nothing overflows, and a class that is ruled out by a logit of -∞ does no harm.
///
/// # Errors
///
/// Fails if an array is complex, if `labels` has neither shape, if there are no classes or shares of just one, or if a
/// class number is not one of them.
///
/// ```
/// use ndweave::{array, learn::softmax_cross_entropy};
///
/// let loss = softmax_cross_entropy(array![[0.0, 0.0], [900.0, 0.0]], array![1, 0])?;
/// assert_eq!(loss.item::<f64>()?, 2f64.ln() / 2.0);
/// assert!(softmax_cross_entropy(array![[0.5], [2.0]], array![[0], [1]]).is_err());
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("cross_entropy", "SoftmaxCrossEntropyLoss"))]
pub fn softmax_cross_entropy(
    logits: impl AsRef<NdArray>,
    labels: impl AsRef<NdArray>,
) -> Result<NdArray> {
    fn body(logits: &NdArray, labels: &NdArray) -> Result<NdArray> {
        let (x, shape) = (widened(logits)?, logits.shape());
        ensure!(
            shape.last().is_some_and(|&classes| classes > 0),
            Shape,
            "logits of shape {shape} have no classes"
        );
        if labels.shape() == shape {
            ensure!(
                shape.last() != Some(&1),
                Shape,
                "logits and labels of shape {shape} have one class, whose loss is always 0: for a yes or \
                 a no, use `sigmoid_cross_entropy`"
            );
            let (shares, logs) = (widened(labels)?.cast(x.dtype()), x.log_softmax(-1)?);
            let logs = select(shares.equal(0)?.try_bitand(logs.isinf())?, 0, logs)?;
            return Ok(-shares.try_mul(logs)?.sum(-1)?.mean(..)?.cast(fractional(logits.dtype())));
        }
        ensure!(
            *labels.shape() == shape.slice(0, -1),
            Shape,
            "the labels have shape {}, but logits of shape {shape} need that or {}",
            labels.shape(),
            shape.slice(0, -1)
        );
        Ok(of_classes(&x, &class_numbers(labels, shape[shape.rank() - 1])?)?
            .cast(fractional(logits.dtype())))
    }
    named("softmax_cross_entropy", || body(logits.as_ref(), labels.as_ref()))
}

/// `labels` as integers, if each is one of so many `classes`.
fn class_numbers(labels: &NdArray, classes: usize) -> Result<NdArray> {
    let numbers = if Kind::of(labels.dtype()).is_integer() {
        labels.clone()
    } else {
        labels.cast(DType::I64)
    };
    if Kind::of(labels.dtype()) >= Kind::Float {
        ensure!(
            widened(labels)?.equal(&numbers)?.all(..)?.item()?,
            Value,
            "a label is not a whole number"
        );
    }
    let (least, greatest) = integer_range(&numbers)?.map_or((0, 0), |range| range.into_inner());
    let stray = if least < 0 { least } else { greatest };
    ensure!(
        (0..classes as i128).contains(&stray),
        Index,
        "the label {stray} is not one of {classes} classes"
    );
    Ok(numbers)
}

/// Its gradient is one element-wise formula on the logits, and nothing of their size is kept beside them.
fn of_classes(x: &NdArray, labels: &NdArray) -> Result<NdArray> {
    x.eval()?;
    let greatest = x.stop_gradient().max(keep(-1))?;
    greatest.eval()?;
    let is_label = arange(0, x.dim(-1)?, 1, x.spec(DType::I64))?.equal(labels.expand_dims(-1)?)?;
    let shifted = x.stop_gradient().try_sub(greatest)?;
    let exps = shifted.exp();
    let total = exps.sum(keep(-1))?;
    let loss = total.log().try_sub(select(&is_label, shifted, false)?.sum(keep(-1))?)?.mean(..)?;
    x.with_rule(
        |_| Ok(loss),
        |x, _| {
            // An outer derivative must see how the shares depend on the logits.
            let shares = if x.is_traced() { x.softmax(-1)? } else { exps.try_div(&total)? };
            let (errors, count) = (select(&is_label, shares.try_sub(1)?, shares)?, labels.size());
            Ok(Rule::of_one(move |g| errors.try_mul(g.try_div(count)?)))
        },
    )
}

/// The mean of `-t log(p) - (1 - t) log(1 - p)`, where `p` is the sigmoid of each of `logits`, and `t` is its
/// target from 0 to 1. Nothing overflows.
///
/// # Errors
///
/// Fails unless the arrays are real, and have one shape.
///
/// ```
/// use ndweave::{array, learn::sigmoid_cross_entropy};
///
/// let loss = sigmoid_cross_entropy(array![-900.0, 900.0], array![true, true])?;
/// assert_eq!(loss.item::<f64>()?, 450.0);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("binary_cross_entropy_with_logits", "SigmoidBinaryCrossEntropyLoss"))]
pub fn sigmoid_cross_entropy(
    logits: impl AsRef<NdArray>,
    targets: impl AsRef<NdArray>,
) -> Result<NdArray> {
    fn body(logits: &NdArray, targets: &NdArray) -> Result<NdArray> {
        let (shape, other) = (logits.shape(), targets.shape());
        ensure!(shape == other, Shape, "the logits have shape {shape}, but the targets {other}");
        let x = widened(logits)?;
        let t = widened(targets)?.cast(x.dtype());
        let losses = x.relu().try_sub(x.try_mul(&t)?)?.try_add((-x.abs()).exp().log1p())?;
        // That formula has two kinks at 0, which cancel.
        let losses = losses.with_gradient_of(|| x.softplus().try_sub(x.try_mul(&t)?))?;
        Ok(losses.mean(..)?.cast(fractional(logits.dtype())))
    }
    named("sigmoid_cross_entropy", || body(logits.as_ref(), targets.as_ref()))
}
