//! The complex Schur form `A = Z T Zᴴ` by plane rotations, and the eigenvectors that it gives.
//!
//! This serves where faer's eigenvectors are not finite: it divides by zero at a repeated
//! conjugate pair, and overflows on a long Jordan chain. See Golub and Van Loan, *Matrix
//! Computations*, sections 7.4 to 7.6.

use faer::linalg::evd::EvdError;
use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef, c64};

use super::set_identity;

const ZERO: c64 = c64::ZERO;

/// Turns `t`, whose norm is 1 or more and far from overflow, into `T`, and fills `z` unless it has no rows.
pub(super) fn triangularize(
    mut t: MatMut<'_, c64>,
    mut z: MatMut<'_, c64>,
) -> Result<(), EvdError> {
    let n = t.nrows();
    set_identity(z.rb_mut());
    let mut similarity = Similarity { t: t.rb_mut(), z };
    for j in 0..n {
        (j + 2..n).rev().for_each(|i| similarity.annihilate(i, j, n));
    }

    let (mut end, mut sweeps) = (n, 0);
    while end > 1 {
        let t = &mut similarity.t;
        let start = (1..end).rfind(|&i| is_negligible(t.as_ref(), i)).unwrap_or(0);
        if start > 0 {
            t[(start, start - 1)] = ZERO;
        }
        if start + 1 == end {
            (end, sweeps) = (start, 0);
            continue;
        }
        sweeps += 1;
        if sweeps > 300 {
            return Err(EvdError::NoConvergence);
        }
        let shift = shift(t.as_ref(), end - 1, sweeps);
        let direction = [t[(start, start)] - shift, t[(start + 1, start)]];
        similarity.rotate(start + 1, direction, start, end.min(start + 3));
        (start + 2..end).for_each(|i| similarity.annihilate(i, i - 2, end.min(i + 2)));
    }
    Ok(())
}

/// Whether the entry to the left of diagonal entry `i` is as good as zero.
fn is_negligible(t: MatRef<'_, c64>, i: usize) -> bool {
    let neighbours = t[(i - 1, i - 1)].l1_norm() + t[(i, i)].l1_norm();
    t[(i, i - 1)].l1_norm() <= f64::EPSILON * neighbours.max(f64::EPSILON)
}

/// Wilkinson's shift for the block that ends at `i`, and now and then another to break a cycle.
fn shift(t: MatRef<'_, c64>, i: usize, sweeps: usize) -> c64 {
    let (last, product) = (t[(i, i)], t[(i - 1, i)] * t[(i, i - 1)]);
    if sweeps.is_multiple_of(10) {
        return last + c64::from_polar(t[(i, i - 1)].norm(), sweeps as f64);
    }
    let half = (t[(i - 1, i - 1)] - last) / 2.0;
    let root = (half * half + product).sqrt();
    let larger = if (half.conj() * root).re < 0.0 { half - root } else { half + root };
    if larger == ZERO { last } else { last - product.fdiv(larger) }
}

struct Similarity<'t, 'z> {
    t: MatMut<'t, c64>,
    z: MatMut<'z, c64>,
}

impl Similarity<'_, '_> {
    /// Rotates entry `(i, j)` into the one above it.
    fn annihilate(&mut self, i: usize, j: usize, rows: usize) {
        if self.t[(i, j)] != ZERO {
            self.rotate(i, [self.t[(i - 1, j)], self.t[(i, j)]], j, rows);
            self.t[(i, j)] = ZERO;
        }
    }

    /// Applies the rotation of coordinates `i - 1` and `i` that takes `direction` to the first.
    /// In `t` those rows are zero before `column`, and those columns from row `rows` on.
    fn rotate(&mut self, i: usize, direction: [c64; 2], column: usize, rows: usize) {
        let length = direction[0].norm().hypot(direction[1].norm());
        let [c, s] = direction.map(|x| x / length);
        let mix = |pair: MatMut<'_, c64>, c: c64, s: c64| {
            let (x, y) = pair.two_cols_mut(0, 1);
            faer::zip!(x, y).for_each(|faer::unzip!(x, y)| {
                (*x, *y) = (*x * c + *y * s, *y * c.conj() - *x * s.conj());
            });
        };
        mix(self.t.rb_mut().get_mut(i - 1..i + 1, column..).transpose_mut(), c.conj(), s.conj());
        mix(self.t.rb_mut().get_mut(..rows, i - 1..i + 1), c, s);
        mix(self.z.rb_mut().get_mut(.., i - 1..i + 1), c, s);
    }
}

/// Replaces `Z` with eigenvectors, whose entries are at most its order. `x` is as long as one.
pub(super) fn eigenvectors(t: MatRef<'_, c64>, mut z: MatMut<'_, c64>, x: &mut [c64]) {
    for k in (0..t.ncols()).rev() {
        let value = t[(k, k)];
        let least = f64::EPSILON * value.l1_norm().max(f64::EPSILON);
        let x = &mut x[..=k];
        x.fill(ZERO);
        x[k] = c64::ONE;
        for j in (0..=k).rev() {
            if j < k {
                let gap = t[(j, j)] - value;
                x[j] /= if gap.l1_norm() < least { least.into() } else { gap };
            }
            let size = x[j].l1_norm();
            if size > 1.0 {
                x.iter_mut().for_each(|x| *x /= size);
            }
            let known = x[j];
            x[..j].iter_mut().zip(t.col(j).iter()).for_each(|(x, t)| *x -= t * known);
        }

        let (earlier, vector) = z.rb_mut().split_at_col_mut(k);
        let mut vector = vector.col_mut(0);
        vector.rb_mut().iter_mut().for_each(|v| *v *= x[k]);
        for (column, &weight) in earlier.as_ref().col_iter().zip(&*x) {
            faer::zip!(vector.rb_mut(), column).for_each(|faer::unzip!(v, z)| *v += z * weight);
        }
    }
}
