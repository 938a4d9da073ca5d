//! Balancing (Parlett and Reinsch, 1969): a similarity that is exact, and after which eigenvalues
//! are far less sensitive to rounding.

use faer::MatMut;
use faer::dyn_stack::StackReq;
use faer::perm::{swap_cols_idx, swap_rows_idx};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::ext::ComplexFieldExt;

use super::Field;
use super::arena::{self, Arena};
use super::scale::{Scale, column};

pub(super) fn needs(n: usize) -> StackReq {
    arena::slice::<usize>(n).and(arena::slice::<i32>(n))
}

/// What was done to a matrix.
pub(super) struct Balance<'a> {
    /// The row and column that each came from.
    origins: &'a mut [usize],
    /// The power of two that each column was multiplied by, and each row divided by.
    exponents: &'a mut [i32],
}

impl<'a> Balance<'a> {
    /// Permutes `a`, and with `even_out` scales it too.
    pub fn new<T: Field>(
        mut a: MatMut<'_, T>,
        even_out: bool,
        arena: &mut Arena<'a>,
    ) -> Balance<'a> {
        let mut balance =
            Balance { origins: arena.slice(a.nrows()), exponents: arena.slice(a.nrows()) };
        balance.origins.iter_mut().zip(0..).for_each(|(origin, i)| *origin = i);
        balance.exponents.fill(0);
        let [start, end] = balance.isolate(a.rb_mut());
        // Each sweep that changes anything shrinks the norm, but it may do so slowly.
        for _ in 0..if even_out { 64 } else { 0 } {
            let evened = (start..end).filter(|&i| balance.even_out(a.rb_mut(), i, [start, end]));
            if evened.count() == 0 {
                break;
            }
        }
        balance
    }

    /// Moves the eigenvalues that stand on the diagonal to its ends, and returns what lies between.
    fn isolate<T: Field>(&mut self, mut a: MatMut<'_, T>) -> [usize; 2] {
        let (mut start, mut end) = (0, a.nrows());
        loop {
            let alone = |i: usize, entry: &dyn Fn(usize) -> T| {
                (start..end).all(|j| j == i || entry(j) == T::zero())
            };
            let (from, to);
            if let Some(row) = (start..end).rfind(|&i| alone(i, &|j| a[(i, j)])) {
                end -= 1;
                (from, to) = (row, end);
            } else if let Some(column) = (start..end).find(|&j| alone(j, &|i| a[(i, j)])) {
                (from, to) = (column, start);
                start += 1;
            } else {
                return [start, end];
            }
            swap_rows_idx(a.rb_mut(), from, to);
            swap_cols_idx(a.rb_mut(), from, to);
            self.origins.swap(from, to);
        }
    }

    /// Makes row and column `i` about equally long, if that gains enough. The lengths include the
    /// diagonal, or eigenvectors would suffer (James, Langou and Lowery, 2014).
    fn even_out<T: Field>(
        &mut self,
        mut a: MatMut<'_, T>,
        i: usize,
        [start, end]: [usize; 2],
    ) -> bool {
        let column: f64 = a.rb().get(start..end, i).norm_l2().into();
        let row: f64 = a.rb().get(i, start..end).norm_l2().into();
        if column == 0.0 || row == 0.0 {
            return false;
        }
        let wanted = ((row.log2() - column.log2()) / 2.0).round() as i32;
        // Entries outside the block must not overflow either.
        let room = |largest: T::Real| (Scale::unit(largest.into()).0 + T::MAX_EXPONENT - 8).max(0);
        let step = wanted.clamp(-room(a.rb().row(i).norm_max()), room(a.rb().col(i).norm_max()));
        if Scale(step).of(column) + Scale(-step).of(row) >= 0.95 * (column + row) {
            return false;
        }
        let diagonal = a[(i, i)];
        Scale(step).apply(a.rb_mut().subcols_mut(i, 1));
        Scale(-step).apply(a.rb_mut().subrows_mut(i, 1));
        a[(i, i)] = diagonal;
        self.exponents[i] += step;
        true
    }

    /// Turns eigenvectors of the balanced matrix into unit eigenvectors of the original.
    pub fn restore<T: Field>(&self, mut vectors: MatMut<'_, T>, arena: &mut Arena<'_>) {
        let balanced = arena.slice::<T>(vectors.nrows());
        for j in 0..vectors.ncols() {
            let vector = column(vectors.rb_mut(), j);
            balanced.copy_from_slice(vector);
            let entries = || balanced.iter().zip(&*self.exponents);
            let sizes = entries().filter(|(x, _)| **x != T::zero());
            let top = sizes.map(|(x, e)| e - Scale::unit(x.absmax().into()).0).max().unwrap_or(0);
            for ((&x, exponent), &origin) in entries().zip(&*self.origins) {
                vector[origin] = Scale(exponent - top).of(x);
            }
            let factor = faer::ColRef::from_slice(vector).norm_l2().recip();
            vector.iter_mut().for_each(|x| *x = x.mul_real(factor));
        }
    }
}
