//! The conjugate gradient method of Hestenes and Stiefel ("Methods of conjugate gradients for solving linear
//! systems", 1952).

use ndweave_core::DType;
use ndweave_core::dtype::real;

use super::system::{check_fits, checked, differentiable};
use crate::array::{NdArray, zeros};
use crate::compressed::Matrix;
use crate::error::{Result, ensure, named};

/// Solves `a x = b` for a symmetric or Hermitian positive definite matrix, with the default options of [`Cg`].
///
/// # Errors
///
/// Fails as [`Cg::solve`] does.
///
/// ```
/// use ndweave::{array, sparse};
///
/// let a = sparse::Matrix::from_dense(array![[2.0, 1.0], [1.0, 2.0]])?;
/// assert!(sparse::cg(&a, array![4.0, 5.0])?.allclose(array![1.0, 2.0], 1e-9, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn cg(a: &Matrix, b: impl AsRef<NdArray>) -> Result<NdArray> {
    Cg::new().solve(a, b)
}

/// The options of the conjugate gradient method.
///
/// It has converged when the norm of the *residual*, `b - a x`, is at most `rtol` times that of `b`, or at most `atol`.
/// If rounding in the dtype leaves more than that, it has converged when the residual is down to that rounding, and
/// is under a tenth of `b`.
///
/// ```
/// use ndweave::{array, sparse::{Cg, Matrix}};
///
/// let (a, b) = (Matrix::from_dense(array![[4.0, 1.0], [1.0, 3.0]])?, array![1.0, 2.0]);
/// let jacobi = Matrix::from_diagonals([1.0 / a.diagonal()?], [0], a.shape())?;
/// let solver = Cg::new().rtol(1e-12).atol(0.0).preconditioner(&jacobi).start(&b);
/// assert!(a.matmul(solver.solve(&a, &b)?)?.allclose(&b, 1e-11, 0.0)?);
/// assert!(!solver.max_iterations(1).run(&a, &b)?.has_converged);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Cg {
    rtol: f64,
    atol: f64,
    max_iterations: Option<usize>,
    start: Option<NdArray>,
    preconditioner: Option<Matrix>,
}

/// How far [`Cg::run`] got.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// The last approximation.
    pub x: NdArray,
    /// The steps that it took.
    pub iterations: usize,
    /// The norm of `b - a x`, over that of `b`.
    pub residual: f64,
    /// Whether that is small enough.
    pub has_converged: bool,
}

impl Default for Cg {
    fn default() -> Cg {
        Cg { rtol: 1e-5, atol: 0.0, max_iterations: None, start: None, preconditioner: None }
    }
}

impl Cg {
    /// SciPy's defaults: an `rtol` of 10⁻⁵, no `atol`, and ten iterations for each unknown, from zero.
    pub fn new() -> Cg {
        Cg::default()
    }

    /// Sets the residual that is small enough, as a fraction of `b`.
    pub fn rtol(self, rtol: f64) -> Cg {
        Cg { rtol, ..self }
    }

    /// Sets a residual that is small enough, whatever `b` is.
    pub fn atol(self, atol: f64) -> Cg {
        Cg { atol, ..self }
    }

    /// Sets the most steps that it takes.
    pub fn max_iterations(self, count: usize) -> Cg {
        Cg { max_iterations: Some(count), ..self }
    }

    /// Sets the first approximation.
    pub fn start(self, x: impl AsRef<NdArray>) -> Cg {
        Cg { start: Some(x.as_ref().stop_gradient()), ..self }
    }

    /// Sets a positive definite matrix that is near the inverse, with which it takes fewer steps.
    pub fn preconditioner(self, inverse: &Matrix) -> Cg {
        Cg { preconditioner: Some(inverse.holding(inverse.values().stop_gradient())), ..self }
    }

    /// Solves `a x = b` for a vector `b`. Integers give `F64`, and half floats `F32`.
    ///
    /// The derivative is that of the exact solution, and takes one more solve.
    ///
    /// # Errors
    ///
    /// Fails if it doesn't converge, or as [`run`](Cg::run) does.
    pub fn solve(&self, a: &Matrix, b: impl AsRef<NdArray>) -> Result<NdArray> {
        named("cg", || {
            let Solution { x, iterations, residual, has_converged } = self.run(a, b)?;
            ensure!(
                has_converged,
                LinAlg,
                "it did not converge: after {iterations} iterations the residual is {residual:.3e} of the right-hand \
                 side. The matrix must be symmetric and positive definite, or it needs more iterations"
            );
            Ok(x)
        })
    }

    /// As [`solve`](Cg::solve), but it gives the last approximation whether or not that has converged.
    ///
    /// # Errors
    ///
    /// Fails unless the matrix is square, the shapes and devices match, every number is finite, and the tolerances
    /// are at least 0.
    pub fn run(&self, a: &Matrix, b: impl AsRef<NdArray>) -> Result<Solution> {
        let b = b.as_ref();
        named("cg", || {
            let Cg { rtol, atol, .. } = *self;
            ensure!(
                rtol >= 0.0 && atol >= 0.0,
                Value,
                "the tolerances are {rtol} and {atol}, but must be at least 0"
            );
            ensure!(
                b.ndim() == 1,
                Shape,
                "the right-hand side must be a vector, not of shape {}",
                b.shape()
            );
            let (matrix, side) = checked(a, b)?;
            let solution = self.iterate(&matrix, &side)?;
            if solution.has_converged {
                check_fits(&solution.x)?;
            }
            // The start and `atol` are for this right-hand side alone.
            let size = if atol > 0.0 { norm(&side)? } else { 1.0 };
            let rtol = if rtol > 0.0 { rtol } else { (atol / size).min(Cg::new().rtol) };
            let again = Cg { rtol, atol: 0.0, start: None, ..self.clone() };
            Ok(Solution {
                x: differentiable(a, b, solution.x, move |a, b| again.solve(a, b))?,
                ..solution
            })
        })
    }

    fn iterate(&self, a: &Matrix, b: &NdArray) -> Result<Solution> {
        // Scaled to about 1, so that no square overflows or vanishes.
        let scale = if b.size() == 0 { 0.0 } else { b.abs().max(..)?.item::<f64>()? };
        let mut x = zeros(b.shape(), b)?;
        if let Some(start) = &self.start {
            ensure!(
                start.shape() == b.shape(),
                Shape,
                "the start has shape {}, not {}",
                start.shape(),
                b.shape()
            );
            ensure!(start.is_all_finite()?, LinAlg, "the start holds NaN or infinity");
        }
        if scale == 0.0 {
            return Ok(Solution { x, iterations: 0, residual: 0.0, has_converged: true });
        }
        if let Some(start) = &self.start {
            x.try_add_assign(start / scale)?;
        }
        let b = b / scale;
        let (size, most) = (norm(&b)?, self.max_iterations.unwrap_or(10 * b.size()));
        let epsilon =
            if real(b.dtype()) == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let tolerance = (self.rtol * size).max(self.atol / scale);

        // The residual that the steps update drifts from the true one, so they start again until that agrees.
        let (mut iterations, mut can_go_on) = (0, true);
        loop {
            let r = &b - a.times_dense(&x)?;
            let residual = norm(&r)?;
            let rounding = || {
                Ok::<_, crate::Error>(
                    4.0 * epsilon * norm(&a.holding(a.values().abs()).times_dense(&x.abs())?)?,
                )
            };
            // A singular matrix can make `x`, and so the rounding, as large as it likes.
            let has_converged =
                residual <= tolerance || iterations > 0 && residual <= rounding()?.min(size / 10.0);
            if has_converged || !can_go_on || iterations == most {
                return Ok(Solution {
                    x: x * scale,
                    iterations,
                    residual: residual / size,
                    has_converged,
                });
            }
            let steps;
            (steps, can_go_on) = self.descend(
                a,
                &mut x,
                r,
                tolerance.max(epsilon * epsilon * size),
                most - iterations,
            )?;
            iterations += steps;
        }
    }

    /// Takes up to so many `steps` from `x`, whose residual is `r`, until that is within `tolerance`. It gives how many
    /// it took, and whether it got there.
    fn descend(
        &self,
        a: &Matrix,
        x: &mut NdArray,
        mut r: NdArray,
        tolerance: f64,
        steps: usize,
    ) -> Result<(usize, bool)> {
        let (mut p, mut last) = (zeros(x.shape(), &*x)?, f64::INFINITY);
        for step in 0..steps {
            let square = dot(&r, &r)?;
            if step > 0 && square.sqrt() <= tolerance {
                return Ok((step, true));
            }
            let rho;
            (rho, p) = match &self.preconditioner {
                Some(inverse) => {
                    let z = inverse.matmul(&r)?.cast(r.dtype());
                    let rho = dot(&r, &z)?;
                    (rho, p * (rho / last) + z)
                }
                None => (square, p * (square / last) + &r),
            };
            let q = a.times_dense(&p)?;
            let alpha = rho / dot(&p, &q)?;
            if !alpha.is_finite() || alpha == 0.0 {
                return Ok((step, false));
            }
            x.try_add_assign(&p * alpha)?;
            r.try_sub_assign(q * alpha)?;
            last = rho;
        }
        Ok((steps, false))
    }
}

/// The real part of an inner product.
fn dot(a: &NdArray, b: &NdArray) -> Result<f64> {
    a.conj().matmul(b)?.real().item()
}

fn norm(x: &NdArray) -> Result<f64> {
    dot(x, x).map(f64::sqrt)
}
