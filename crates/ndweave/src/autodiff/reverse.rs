//! Reverse mode: one pass backwards gives the derivative by every input.

use std::fmt;

use ndweave_core::Kind;

use super::{changes, check_input, replace};
use crate::array::trace::{Scope, Tape};
use crate::array::{NdArray, ones};
use crate::error::{Result, ensure, named};
use crate::tree::Arrays;

/// The gradient of `f` at `x`: a tree like `x`, of the derivative by each element.
///
/// # Errors
///
/// Fails if an array of `x` holds integers or `Bool`s, if `f` fails, or unless it gives one real float at rank 0.
///
/// ```
/// use ndweave::{array, autodiff::grad};
///
/// let x = array![[1.0, 2.0]];
/// let (dw, db) = grad(&(array![3.0, 4.0], array![0.5]), |(w, b)| (x.matmul(w)? + b).sum(..))?;
/// assert_eq!((dw, db), (array![1.0, 2.0], array![1.0]));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("backward", "calculateGradients"))]
pub fn grad<T: Arrays + Clone>(x: &T, f: impl FnOnce(&T) -> Result<NdArray>) -> Result<T> {
    differentiate("grad", x, f).map(|(_, gradient)| gradient)
}

/// `f(x)` and its [`grad`], from one call of `f`. To hand out more, `f` can assign to what it captures.
///
/// # Errors
///
/// As for [`grad`].
///
/// ```
/// use ndweave::{array, autodiff::value_and_grad};
///
/// let mut squares = None;
/// let (sum, gradient) = value_and_grad(&array![1.0, 2.0], |x| squares.insert(x.square()).sum(..))?;
/// assert_eq!((sum.item::<f64>()?, gradient, squares), (5.0, array![2.0, 4.0], Some(array![1.0, 4.0])));
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn value_and_grad<T: Arrays + Clone>(
    x: &T,
    f: impl FnOnce(&T) -> Result<NdArray>,
) -> Result<(NdArray, T)> {
    differentiate("value_and_grad", x, f)
}

/// The errors of `f` keep the names of their own calls.
pub(super) fn differentiate<T: Arrays + Clone>(
    name: &'static str,
    x: &T,
    f: impl FnOnce(&T) -> Result<NdArray>,
) -> Result<(NdArray, T)> {
    named(name, || check_input(x))?;
    let (y, tape) = run(x, |_| true, f)?;
    let mut gradient = x.clone();
    named(name, || replace(&mut gradient, pull_scalar(&y, tape)?))?;
    Ok((y, gradient))
}

fn pull_scalar(y: &NdArray, tape: Tape) -> Result<Vec<Option<NdArray>>> {
    ensure!(
        y.ndim() == 0,
        Shape,
        "the result has shape {}, but must be one number at rank 0: sum it, or use `vjp` or `jacobian`",
        y.shape()
    );
    ensure!(
        Kind::of(y.dtype()) == Kind::Float,
        DType,
        "the result is {}, but must be a real float",
        y.dtype()
    );
    y.eval()?;
    tape.pull_once([ones([], y)?])
}

/// `f(x)`, and the tape from those leaves of `x` that are `watched` to those of the result.
pub(super) fn run<T: Arrays + Clone, U: Arrays>(
    x: &T,
    watched: impl Fn(usize) -> bool,
    f: impl FnOnce(&T) -> Result<U>,
) -> Result<(U, Tape)> {
    let (scope, mut x, mut inputs) = (Scope::new(false), x.clone(), 0);
    for (_, leaf) in x.leaves_mut().into_iter().enumerate().filter(|&(k, _)| watched(k)) {
        scope.watch(leaf);
        inputs += 1;
    }
    let mut y = f(&x)?;
    let tape = scope.close(inputs, y.leaves_mut());
    Ok((y, tape))
}

/// `f(x)`, which may be any tree, and the [`Pullback`] that multiplies by its Jacobian from the left.
///
/// # Errors
///
/// Fails if an array of `x` holds integers or `Bool`s, or if `f` fails.
///
/// ```
/// use ndweave::{array, autodiff::vjp};
///
/// let (y, pullback) = vjp(&array![1.0, 2.0], |x| Ok(x.square()))?;
/// assert_eq!((y, pullback.apply(&array![1.0, 10.0])?), (array![1.0, 4.0], array![2.0, 40.0]));
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn vjp<T: Arrays + Clone, U: Arrays + Clone>(
    x: &T,
    f: impl FnOnce(&T) -> Result<U>,
) -> Result<(U, Pullback<T, U>)> {
    named("vjp", || check_input(x))?;
    let (y, tape) = run(x, |_| true, f)?;
    Ok((y.clone(), Pullback { x: x.clone(), y, tape }))
}

/// The way back through one call of a function from `T` to `U`. Made by [`vjp`].
///
/// It holds the input, the result, and what the steps between them need, until it is dropped.
#[must_use]
pub struct Pullback<T, U> {
    x: T,
    y: U,
    tape: Tape,
}

impl<T: Arrays + Clone, U: Arrays> Pullback<T, U> {
    /// The gradient by the input of a loss whose gradient by the result is `dy`. It can be called again.
    ///
    /// # Errors
    ///
    /// Fails unless `dy` has the result's names and shapes, and is real where that is.
    pub fn apply(&self, dy: &U) -> Result<T> {
        named("Pullback::apply", || {
            let mut dx = self.x.clone();
            replace(
                &mut dx,
                self.tape.pull(changes(("the cotangent", dy), ("the result", &self.y))?)?,
            )?;
            Ok(dx)
        })
    }
}

impl<T, U> fmt::Debug for Pullback<T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pullback").finish_non_exhaustive()
    }
}
