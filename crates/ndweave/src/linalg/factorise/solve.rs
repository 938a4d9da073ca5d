//! Square systems of equations, inverses and determinants.

use ndweave_core::dtype::promote;
use ndweave_engine::cpu::{Part, Routine};

use super::batch::{order, run, run_with};
use crate::array::{NdArray, eye};
use crate::error::{ErrorKind, Result, ensure, named};
use crate::linalg::{field, matrix_dims};
use crate::vocabulary::Integer;

/// The half of a matrix that [`solve_triangular`] reads, diagonal included.
///
/// ```
/// use ndweave::{array, linalg::{Triangle, solve_triangular}};
///
/// let a = array![[1, 7], [7, 1]];
/// assert_eq!(solve_triangular(&a, array![1, 0], Triangle::Lower)?, array![1, -7]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Triangle {
    /// On and below the diagonal.
    Lower,
    /// On and above the diagonal.
    Upper,
}

/// What [`slogdet`] finds: the determinant is `sign * exp(logabsdet)`.
///
/// ```
/// assert_eq!(ndweave::linalg::slogdet(ndweave::array![[0, 1], [1, 0]])?.sign.item::<f64>()?, -1.0);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slogdet {
    /// A number of magnitude 1, or 0 for a singular matrix.
    pub sign: NdArray,
    /// The natural logarithm of the determinant's magnitude, which is real.
    pub logabsdet: NdArray,
}

/// The `x` for which `a.matmul(x)` is `b`, by Gaussian elimination with row pivoting.
///
/// `b` is one vector if it has rank 1, and otherwise matrices, whose batch broadcasts with `a`'s.
/// A NaN in `b` spreads through its own column of `x`.
///
/// # Errors
///
/// Fails unless `a` is square and `b` has as many rows, or if `a` is not finite or meets a pivot
/// of exactly zero. A matrix that is only nearly singular gives large, inexact numbers: see
/// [`lstsq`](super::lstsq).
///
/// ```
/// use ndweave::{array, linalg::solve};
///
/// assert_eq!(solve(array![[2, 1], [1, 3]], array![4, 7])?, array![1.0, 2.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn solve(a: impl AsRef<NdArray>, b: impl AsRef<NdArray>) -> Result<NdArray> {
    named("solve", || solve_part(a.as_ref(), b.as_ref(), Part::All))
}

/// As [`solve`], by substitution, for a triangular matrix. Its other half is not read.
///
/// # Errors
///
/// As for [`solve`]. The matrix is singular if its diagonal holds a zero.
///
/// ```
/// use ndweave::{array, linalg::{Triangle, solve_triangular}};
///
/// let a = array![[2, 1], [0, 4]];
/// assert_eq!(solve_triangular(&a, array![4, 8], Triangle::Upper)?, array![1.0, 2.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn solve_triangular(
    a: impl AsRef<NdArray>,
    b: impl AsRef<NdArray>,
    triangle: Triangle,
) -> Result<NdArray> {
    let part = match triangle {
        Triangle::Lower => Part::Lower,
        Triangle::Upper => Part::Upper,
    };
    named("solve_triangular", || solve_part(a.as_ref(), b.as_ref(), part))
}

/// The inverse. [`solve`] is quicker and more accurate than a product with it.
///
/// # Errors
///
/// Fails if a matrix is not square, is not finite, or meets a pivot of exactly zero.
///
/// ```
/// let inverse = ndweave::linalg::inv(ndweave::array![[2, 1], [1, 1]])?;
/// assert_eq!(inverse, ndweave::array![[1.0, -1.0], [-1.0, 2.0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn inv(a: impl AsRef<NdArray>) -> Result<NdArray> {
    named("inv", || invert(a.as_ref()))
}

/// The determinant: a product of pivots, which cannot overflow or underflow on the way.
///
/// It is 1 for a matrix with no rows.
///
/// # Errors
///
/// Fails if a matrix is not square, or is not finite.
///
/// ```
/// assert_eq!(ndweave::linalg::det(ndweave::array![[1, 2], [4, 6]])?.item::<f64>()?, -2.0);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn det(a: impl AsRef<NdArray>) -> Result<NdArray> {
    named("det", || {
        a.as_ref().with_rule(|a| run(Routine::Det, a)?[0].squeeze([-2, -1]), super::adjugate::rule)
    })
}

/// The determinant's sign and the logarithm of its magnitude, for one that is out of range.
///
/// # Errors
///
/// As for [`det`].
///
/// ```
/// let found = ndweave::linalg::slogdet(ndweave::eye(400, ndweave::DType::F64)? * 10.0)?;
/// assert!(found.logabsdet.allclose(400.0 * 10f64.ln(), 1e-15, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn slogdet(a: impl AsRef<NdArray>) -> Result<Slogdet> {
    named("slogdet", || {
        let [_, sign, log] = run(Routine::Det, a.as_ref())?;
        Ok(Slogdet { sign: sign.squeeze([-2, -1])?, logabsdet: log.squeeze([-2, -1])? })
    })
}

/// The product of `n` copies of a square matrix, or of its inverse if `n` is negative.
///
/// Unless it inverts, it keeps the dtype, and integers wrap.
///
/// # Errors
///
/// Fails if a matrix is not square, or as [`inv`] does if `n` is negative.
///
/// ```
/// let fibonacci = ndweave::linalg::matrix_power(ndweave::array![[1, 1], [1, 0]], 10)?;
/// assert_eq!(fibonacci, ndweave::array![[89, 55], [55, 34]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn matrix_power(a: impl AsRef<NdArray>, n: impl Integer) -> Result<NdArray> {
    fn body(a: &NdArray, n: i128) -> Result<NdArray> {
        order(a)?;
        let Some(top) = n.unsigned_abs().checked_ilog2() else { return identity(a) };
        let base = if n < 0 { invert(a)? } else { a.clone() };
        (0..top).rev().try_fold(base.clone(), |power, bit| {
            let square = power.matmul(&power)?;
            if n.unsigned_abs() >> bit & 1 == 1 { square.matmul(&base) } else { Ok(square) }
        })
    }
    named("matrix_power", || body(a.as_ref(), n.widen()))
}

/// An identity matrix in place of each matrix of `a`.
fn identity(a: &NdArray) -> Result<NdArray> {
    let n = order(a)?;
    if a.size() == 0 { Ok(a.clone()) } else { eye(n, a)?.broadcast_like(a) }
}

fn invert(a: &NdArray) -> Result<NdArray> {
    let a = a.cast(field(a.dtype()));
    solve_part(&a, &identity(&a)?, Part::All)
}

/// `a` and `b` in the dtype that `a x = b` is solved in, with a vector `b` as one column.
pub(super) fn system(a: &NdArray, b: &NdArray) -> Result<[NdArray; 2]> {
    let ([rows, _], dtype) = (matrix_dims(a)?, field(promote(a.dtype(), b.dtype())));
    ensure!(
        matches!(b.shape()[..], [.., len, _] | [len] if len == rows),
        Shape,
        "a right-hand side of shape {} does not have the {rows} rows of shape {}",
        b.shape(),
        a.shape()
    );
    let sides = if b.ndim() == 1 { b.expand_dims(1)? } else { b.clone() };
    Ok([a.cast(dtype), sides.cast(dtype)])
}

/// Drops from `result` the column that [`system`] gave to a vector `b`.
pub(super) fn like(b: &NdArray, result: NdArray) -> Result<NdArray> {
    if b.ndim() == 1 { result.squeeze(-1) } else { Ok(result) }
}

pub(super) fn solve_part(a: &NdArray, b: &NdArray, part: Part) -> Result<NdArray> {
    let solve = |a: &NdArray, b: &NdArray| {
        run_with(Routine::Solve(part), "matrix", a, Some(b))?[0].matrix_transpose()
    };
    let (n, [a, sides]) = (order(a)?, system(a, b)?);
    if a.ndim() == 2 && b.ndim() > 2 {
        // One factorisation serves the whole batch, as the columns of one matrix.
        let columns = sides.moveaxis(-2, 0)?;
        let flat = columns.reshape_to(&[n, columns.shape().drop(1).product()].into())?;
        return solve(&a, &flat)?.reshape_to(columns.shape())?.moveaxis(0, -2);
    }
    let batch = a.shape().slice(0, -2).broadcast(&sides.shape().slice(0, -2))?;
    let stretch = |x: &NdArray| x.broadcast_to(batch.concat([n, x.dim(-1)?]));
    let stretched = stretch(&a)?;
    let x = solve(&stretched, &stretch(&sides)?).or_else(|error| {
        // Name a bad matrix by its place in `a`, not in the broadcast batch.
        if error.kind() == ErrorKind::LinAlg && stretched.shape() != a.shape() {
            let _ = solve(&a, &a.slice_axis(-1, ..1)?)?;
        }
        Err(error)
    });
    like(b, x?)
}
