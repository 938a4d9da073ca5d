//! The implicit QR iteration on a real symmetric tridiagonal matrix, in double precision.
//!
//! faer's own stalls where a sweep underflows, as it does in `f32` for many a sparse graph, and at
//! order 2 it loses the lesser value. See Golub and Van Loan, *Matrix Computations*, section 8.3.

use faer::MatMut;
use faer::perm::swap_cols_idx;
use faer::reborrow::ReborrowMut;
use faer::traits::ext::ComplexFieldExt;

use super::scale::column;
use super::{Failure, Field};

/// The product of two entries above this is far from underflow.
const TINY: f64 = 1e-140;

/// A matrix whose norm is not far from 1, and a basis that follows its rotations.
pub(super) struct Tridiagonal<'a, T> {
    pub diagonal: &'a mut [f64],
    /// Entry `i` lies between `i` and `i + 1` of the diagonal.
    pub beside: &'a mut [f64],
    /// Column-major. It has no columns if no vectors are wanted.
    pub basis: MatMut<'a, T>,
}

impl<T: Field> Tridiagonal<'_, T> {
    /// Leaves the eigenvalues on the diagonal, ascending.
    pub fn diagonalize(&mut self) -> Result<(), Failure> {
        let n = self.diagonal.len();
        let (mut end, mut sweeps) = (n, 0..30 * n);
        while end > 1 {
            let start = (1..end).rfind(|&i| self.is_negligible(i - 1)).unwrap_or(0);
            if start > 0 {
                self.beside[start - 1] = 0.0;
            }
            match end - start {
                1 => end = start,
                2 => {
                    self.finish_pair(start);
                    end = start;
                }
                _ => {
                    sweeps.next().ok_or(Failure::NoConvergence)?;
                    self.sweep(start, end - 1);
                }
            }
        }

        for i in 0..n {
            let lesser = |j: usize, k| if self.diagonal[k] < self.diagonal[j] { k } else { j };
            let least = (i + 1..n).fold(i, lesser);
            self.diagonal.swap(i, least);
            if self.basis.ncols() > 0 {
                swap_cols_idx(self.basis.rb_mut(), i, least);
            }
        }
        Ok(())
    }

    fn is_negligible(&self, i: usize) -> bool {
        let neighbours = (self.diagonal[i] * self.diagonal[i + 1]).abs();
        self.beside[i].powi(2) <= 4f64.powi(-T::DIGITS) * neighbours + TINY * TINY
    }

    /// The tangent of the least angle that makes rows `i` and `i + 1` diagonal on their own.
    fn tangent(&self, i: usize) -> f64 {
        let (half, beside) = ((self.diagonal[i] - self.diagonal[i + 1]) / 2.0, self.beside[i]);
        beside / (half + length(half, beside).copysign(half))
    }

    fn finish_pair(&mut self, i: usize) {
        let tangent = self.tangent(i);
        self.diagonal[i] += tangent * self.beside[i];
        self.diagonal[i + 1] -= tangent * self.beside[i];
        let cosine = length(1.0, tangent).recip();
        self.turn_basis(i, cosine, cosine * tangent);
    }

    /// One step on rows `first` to `last`, with Wilkinson's shift.
    fn sweep(&mut self, first: usize, last: usize) {
        let shift = self.diagonal[last] - self.tangent(last - 1) * self.beside[last - 1];
        let (mut kept, mut bulge) = (self.diagonal[first] - shift, self.beside[first]);
        for i in first..last {
            let radius = length(kept, bulge);
            let (c, s) = if radius == 0.0 { (1.0, 0.0) } else { (kept / radius, bulge / radius) };
            if i > first {
                self.beside[i - 1] = radius;
            }
            let slope = s * (self.diagonal[i + 1] - self.diagonal[i]) + 2.0 * c * self.beside[i];
            self.diagonal[i] += s * slope;
            self.diagonal[i + 1] -= s * slope;
            kept = c * slope - self.beside[i];
            if i + 1 < last {
                bulge = s * self.beside[i + 1];
                self.beside[i + 1] *= c;
            }
            self.turn_basis(i, c, s);
        }
        self.beside[last - 1] = kept;
    }

    #[inline]
    fn turn_basis(&mut self, i: usize, cosine: f64, sine: f64) {
        if self.basis.ncols() > 0 {
            let [c, s] = [cosine, sine].map(T::Real::from_f64);
            let (left, right) = self.basis.rb_mut().split_at_col_mut(i + 1);
            for (x, y) in column(left, i).iter_mut().zip(column(right, 0)) {
                (*x, *y) = (x.mul_real(c) + y.mul_real(s), y.mul_real(c) - x.mul_real(s));
            }
        }
    }
}

/// `x.hypot(y)` for numbers far from overflow, which is seldom worth its time.
#[inline]
fn length(x: f64, y: f64) -> f64 {
    let quick = (x * x + y * y).sqrt();
    if quick > TINY { quick } else { x.hypot(y) }
}
