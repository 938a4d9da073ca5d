//! Checking a decomposition along one arbitrary vector (Freivalds, 1977), in quadratic time.
//!
//! faer's quickest routines go wrong on rare matrices without saying so. NaN fails every check.

use faer::traits::ext::ComplexFieldExt;
use faer::{MatRef, c64};

use super::Field;

/// A vector in double precision.
pub(super) struct Probe(Vec<c64>);

pub(super) fn widen<T: Field>(x: T) -> c64 {
    c64::new(x.real().into(), x.imag().into())
}

#[inline]
fn times<T: Field>(x: T, weight: &c64) -> c64 {
    if T::IS_REAL { weight.scale(x.real().into()) } else { widen(x) * weight }
}

impl Probe {
    /// Entries of magnitude 1, whose phases have no pattern.
    pub fn new(len: usize) -> Probe {
        Probe((0..len).map(|i| c64::cis((i as f64 + 1.0).powi(2))).collect())
    }

    /// `matrix` times this.
    pub fn through<T: Field>(&self, matrix: MatRef<'_, T>) -> Probe {
        let mut product = vec![c64::ZERO; matrix.nrows()];
        for (column, weight) in matrix.col_iter().zip(&self.0) {
            product.iter_mut().zip(column.iter()).for_each(|(sum, &x)| *sum += times(x, weight));
        }
        Probe(product)
    }

    /// The adjoint of `matrix` times this.
    pub fn back_through<T: Field>(&self, matrix: MatRef<'_, T>) -> Probe {
        let dot = |column: faer::ColRef<'_, T>| {
            column.iter().zip(&self.0).map(|(&x, weight)| times(x.conj(), weight)).sum()
        };
        Probe(matrix.col_iter().map(dot).collect())
    }

    /// Each entry times its value.
    pub fn stretched(&self, values: impl Iterator<Item = c64>) -> Probe {
        Probe(self.0.iter().zip(values).map(|(x, value)| x * value).collect())
    }

    /// Whether the two differ by no more than rounding `T`s in a matrix of norm `size` explains.
    pub fn is_near<T: Field>(&self, other: &Probe, size: f64) -> bool {
        let squares: f64 = self.0.iter().zip(&other.0).map(|(x, y)| (x - y).norm_sqr()).sum();
        squares.sqrt() <= 2.0 * (self.0.len() + 8) as f64 * 2f64.powi(-T::DIGITS) * size
    }
}
