//! Whole matrices of derivatives.

use ndweave_core::Kind;
use ndweave_core::dtype::promote;

use super::check_input;
use super::reverse::{differentiate, run};
use crate::array::trace::Tape;
use crate::array::{NdArray, empty, zeros};
use crate::error::{Result, ensure, named};

/// The derivative of each element of `f(x)` by each of `x`. It has the axes of the result, then those of `x`.
///
/// `f` runs once. Then it takes one pass for each element of whichever of the two has fewer.
///
/// # Errors
///
/// Fails if `f` does, if `x` or the result holds integers or `Bool`s, or if both are complex.
///
/// ```
/// use ndweave::{array, autodiff::jacobian};
///
/// assert_eq!(jacobian(&array![2.0, 3.0], |x| x.cumprod(0))?, array![[1.0, 0.0], [3.0, 2.0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("jacrev", "jacfwd"))]
pub fn jacobian(x: &NdArray, f: impl FnOnce(&NdArray) -> Result<NdArray>) -> Result<NdArray> {
    named_jacobian("jacobian", x, f)
}

/// The second derivatives of `f`, which gives one real number. It has the axes of `x`, twice.
///
/// # Errors
///
/// Fails as [`grad`](super::grad) does, or if `x` is complex.
///
/// ```
/// use ndweave::{array, autodiff::hessian};
///
/// assert_eq!(hessian(&array![2.0, 3.0], |x| x.prod(..))?, array![[0.0, 1.0], [1.0, 0.0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn hessian(x: &NdArray, f: impl FnOnce(&NdArray) -> Result<NdArray>) -> Result<NdArray> {
    named_jacobian("hessian", x, |x| differentiate("hessian", x, f).map(|(_, gradient)| gradient))
}

fn named_jacobian(
    name: &'static str,
    x: &NdArray,
    f: impl FnOnce(&NdArray) -> Result<NdArray>,
) -> Result<NdArray> {
    named(name, || check_input(x))?;
    let (y, tape) = run(x, |_| true, f)?;
    named(name, || from_tape(x, &y, tape))
}

fn from_tape(x: &NdArray, y: &NdArray, tape: Tape) -> Result<NdArray> {
    let [of_x, of_y] = [x, y].map(|array| Kind::of(array.dtype()));
    ensure!(
        of_y >= Kind::Float,
        DType,
        "the result is {}, but must be floats or complex numbers",
        y.dtype()
    );
    ensure!(
        of_x == Kind::Float || of_y == Kind::Float,
        DType,
        "the derivative of a complex number by another is four real ones: take the real and imaginary parts apart"
    );
    let (shape, dtype) = (y.shape().concat(x.shape()).checked()?, promote(x.dtype(), y.dtype()));
    let matrix = if of_x == Kind::Complex || of_y == Kind::Float && y.size() <= x.size() {
        rows(&tape, y, x)?
    } else {
        // The way back through a pullback is the way forward through its function.
        let pull =
            |dy: &NdArray| Ok(tape.pull([dy.clone()])?.remove(0).unwrap_or_else(|| x.zeros_like()));
        match run(&y.zeros_like(), |_| true, pull) {
            Ok((_, transposed)) => rows(&transposed, x, y)?.t(),
            // A custom rule may only run backwards.
            Err(_) if of_y == Kind::Float => rows(&tape, y, x)?,
            Err(error) => return Err(error),
        }
    };
    matrix.cast(dtype).reshape_to(&shape)
}

/// What `tape` pulls back from each element of an `output` to its `input`, as the rows of a matrix.
fn rows(tape: &Tape, output: &NdArray, input: &NdArray) -> Result<NdArray> {
    let mut matrix = empty([output.size(), input.size()], input)?;
    for k in (0..output.size()).filter(|_| input.size() > 0) {
        let mut unit = zeros(output.size(), output)?;
        unit.set(k, 1)?;
        match tape.pull([unit.reshape_to(output.shape())?])?.remove(0) {
            Some(row) => matrix.set(k, row.ravel())?,
            None => matrix.set(k, 0)?,
        }
    }
    Ok(matrix)
}
