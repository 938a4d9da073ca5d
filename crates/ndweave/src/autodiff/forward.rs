//! Forward mode: each array carries its tangent along, and nothing is kept.

use super::{changes, check_input, replace};
use crate::array::trace::{Mark, Scope};
use crate::error::{Result, named};
use crate::tree::Arrays;

/// `f(x)`, and how fast it changes as `x` moves along `dx`.
///
/// # Errors
///
/// Fails if an array of `x` holds integers or `Bool`s, if `f` fails, or unless `dx` has the names and shapes
/// of `x`, and is real where that is.
///
/// ```
/// use ndweave::{array, autodiff::jvp};
///
/// let (y, dy) = jvp(&array![1.0, 2.0], &array![1.0, 10.0], |x| Ok(x.square()))?;
/// assert_eq!((y, dy), (array![1.0, 4.0], array![2.0, 40.0]));
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn jvp<T: Arrays + Clone, U: Arrays + Clone>(
    x: &T,
    dx: &T,
    f: impl FnOnce(&T) -> Result<U>,
) -> Result<(U, U)> {
    let tangents = named("jvp", || {
        check_input(x).and_then(|()| changes(("the tangent", dx), ("the input", x)))
    })?;
    let (scope, mut x) = (Scope::new(true), x.clone());
    for (leaf, tangent) in x.leaves_mut().into_iter().zip(tangents) {
        leaf.mark(scope.level(), Mark::Tangent(tangent));
    }
    let mut y = f(&x)?;
    let marks: Vec<_> = y.leaves_mut().into_iter().map(|leaf| leaf.unmark(scope.level())).collect();
    let mut dy = y.clone();
    named("jvp", || replace(&mut dy, marks.into_iter().map(|mark| mark?.into_tangent())))?;
    Ok((y, dy))
}
