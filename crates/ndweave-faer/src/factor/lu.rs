//! Gaussian elimination with row pivoting, and what follows from it.
//!
//! faer's own divides by a zero pivot, and so cannot factorise a singular matrix. This is the
//! recursive form of Toledo (1997), on faer's products. It works on row-major matrices, whose rows
//! are quick to swap.

use std::f64::consts::LN_2;

use faer::dyn_stack::StackReq;
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_unit_lower_triangular_in_place,
    solve_upper_triangular_in_place,
};
use faer::reborrow::{IntoConst, Reborrow, ReborrowMut};
use faer::traits::ext::ComplexFieldExt;
use faer::traits::pulp::Arch;
use faer::{Accum, MatMut, MatRef, Par};

use super::arena::{self, Arena};
use super::scale::{Scale, column, copy, load, phase};
use super::{Failure, Field, Part};

/// The most columns that are eliminated one at a time.
const PANEL: usize = 16;

pub(super) fn needs<T>(m: usize, n: usize) -> StackReq {
    let panel = arena::matrix::<T>(m, PANEL.min(n));
    StackReq::all_of(&[arena::matrix::<T>(n, m), arena::slice::<usize>(m.min(n)), panel])
}

pub(super) fn lu<T: Field>(
    a: MatRef<'_, T>,
    mut packed: MatMut<'_, T>,
    rows: &mut [i64],
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), Failure> {
    let lu = Lu::new(a, &mut arena, par)?;
    packed.copy_from(lu.packed);
    for j in 0..packed.ncols() {
        lu.scale.inverse().apply(packed.rb_mut().get_mut(..rows.len().min(j + 1), j..j + 1));
    }
    rows.iter_mut().zip(0..).for_each(|(row, i)| *row = i);
    lu.swaps.iter().enumerate().rev().for_each(|(i, &other)| rows.swap(i, other));
    Ok(())
}

/// `x` is row-major.
pub(super) fn solve<T: Field>(
    a: MatRef<'_, T>,
    part: Part,
    b: MatRef<'_, T>,
    mut x: MatMut<'_, T>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), Failure> {
    x.copy_from(b);
    let triangle = if part == Part::All {
        let lu = Lu::new(a, &mut arena, par)?;
        lu.scale.apply(x.rb_mut());
        swap_rows(x.rb_mut(), 0, lu.swaps);
        solve_unit_lower_triangular_in_place(lu.packed, x.rb_mut(), par);
        lu.packed
    } else {
        let mut triangle = arena.matrix(a.nrows(), a.ncols());
        load(triangle.rb_mut(), a, part, Scale::safe::<T>)?.apply(x.rb_mut());
        triangle.into_const()
    };
    if triangle.diagonal().column_vector().iter().any(|pivot| *pivot == T::zero()) {
        return Err(Failure::Singular);
    }
    match part {
        Part::Lower => solve_lower_triangular_in_place(triangle, x, par),
        Part::All | Part::Upper => solve_upper_triangular_in_place(triangle, x, par),
    }
    Ok(())
}

/// A product whose exponent is kept apart, so that it neither overflows nor underflows.
pub(super) struct Det<T> {
    digits: T,
    scale: Scale,
}

pub(super) fn det<T: Field>(
    a: MatRef<'_, T>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<Det<T>, Failure> {
    let split = |x: T| {
        let scale = Scale::unit(x.absmax().into());
        (scale.of(x), scale.inverse())
    };
    let lu = Lu::new(a, &mut arena, par)?;
    let mut det = Det { digits: T::one(), scale: Scale(0) };
    for (i, &other) in lu.swaps.iter().enumerate() {
        let (pivot, first) = split(lu.packed[(i, i)]);
        let (digits, second) = split(det.digits * if other == i { pivot } else { -pivot });
        det = Det { digits, scale: det.scale + first + second + lu.scale.inverse() };
    }
    // The sum turns -0 into 0.
    Ok(Det { digits: det.digits + T::zero(), ..det })
}

impl<T: Field> Det<T> {
    pub fn value(&self) -> T {
        self.scale.of(self.digits)
    }

    pub fn sign(&self) -> T {
        if self.digits == T::zero() { self.digits } else { phase(self.digits) }
    }

    pub fn log_abs(&self) -> T::Real {
        T::Real::from_f64(self.digits.abs().into().ln() + f64::from(self.scale.0) * LN_2)
    }
}

/// The factors of a matrix times `scale`.
struct Lu<'a, T> {
    packed: MatRef<'a, T>,
    /// The row that each row was swapped with, in turn.
    swaps: &'a [usize],
    scale: Scale,
}

impl<'a, T: Field> Lu<'a, T> {
    fn new(a: MatRef<'_, T>, arena: &mut Arena<'a>, par: Par) -> Result<Self, Failure> {
        let (m, n) = a.shape();
        let (mut transposed, swaps) = (arena.matrix(n, m), arena.slice(m.min(n)));
        let scale = load(transposed.rb_mut(), a.transpose(), Part::All, Scale::safe::<T>)?;
        let (mut packed, panel) = (transposed.transpose_mut(), arena.matrix(m, PANEL.min(n)));
        eliminate(packed.rb_mut(), 0, swaps, panel, par);
        if n > m {
            update(packed.rb_mut(), m, par);
        }
        Ok(Lu { packed: packed.into_const(), swaps, scale })
    }
}

/// Eliminates as many columns from `start` on as there are `swaps`, and swaps whole rows.
fn eliminate<T: Field>(
    mut a: MatMut<'_, T>,
    start: usize,
    swaps: &mut [usize],
    mut panel: MatMut<'_, T>,
    par: Par,
) {
    let end = start + swaps.len();
    if swaps.len() <= PANEL {
        let mut panel = panel.submatrix_mut(0, 0, a.nrows() - start, swaps.len());
        copy(panel.rb_mut(), a.rb().get(start.., start..end));
        Arch::new().dispatch(
            #[inline(always)]
            || eliminate_panel(panel.rb_mut(), swaps),
        );
        swaps.iter_mut().for_each(|row| *row += start);
        swap_rows(a.rb_mut(), start, swaps);
        copy(a.get_mut(start.., start..end).transpose_mut(), panel.rb().transpose());
    } else {
        let (early, late) = swaps.split_at_mut((swaps.len() / 2).next_multiple_of(PANEL));
        eliminate(a.rb_mut(), start, early, panel.rb_mut(), par);
        update(a.rb_mut().get_mut(start.., start..end), early.len(), par);
        eliminate(a, start + early.len(), late, panel, par);
    }
}

/// Applies the elimination of the first `done` columns to the others.
fn update<T: Field>(a: MatMut<'_, T>, done: usize, par: Par) {
    let (l00, mut u01, l10, rest) = a.split_at_mut(done, done);
    solve_unit_lower_triangular_in_place(l00.rb(), u01.rb_mut(), par);
    matmul(rest, Accum::Add, l10.rb(), u01.rb(), -T::one(), par);
}

#[inline(always)]
fn eliminate_panel<T: Field>(mut a: MatMut<'_, T>, swaps: &mut [usize]) {
    for (k, swap) in swaps.iter_mut().enumerate() {
        let mut largest = T::Real::zero();
        *swap = k;
        for (i, x) in column(a.rb_mut(), k).iter().enumerate().skip(k) {
            if x.abs1() > largest {
                (*swap, largest) = (i, x.abs1());
            }
        }
        if largest == T::Real::zero() {
            continue;
        }
        (0..a.ncols()).for_each(|j| column(a.rb_mut(), j).swap(k, *swap));

        let (done, mut rest) = a.rb_mut().split_at_col_mut(k + 1);
        let (pivot, multipliers) = column(done, k)[k..].split_first_mut().expect("k is a row");
        divide(multipliers, *pivot);
        for j in 0..rest.ncols() {
            let (head, tail) = column(rest.rb_mut(), j)[k..].split_first_mut().expect("as above");
            let head = *head;
            tail.iter_mut().zip(&*multipliers).for_each(|(x, &l)| *x -= l * head);
        }
    }
}

/// A true division, so that equal rows cancel exactly and the matrix is found singular.
#[inline(always)]
fn divide<T: Field>(column: &mut [T], pivot: T) {
    let unit = Scale::unit(pivot.absmax().into());
    let divisor = if T::IS_REAL {
        pivot.real()
    } else {
        column.iter_mut().for_each(|x| *x = unit.of(*x) * unit.of(pivot).conj());
        unit.of(pivot).abs2()
    };
    bytemuck::cast_slice_mut::<T, T::Real>(column).iter_mut().for_each(|x| *x /= divisor);
}

/// Swaps each row of a row-major matrix, from `start` on, with the one that `swaps` names.
fn swap_rows<T>(mut a: MatMut<'_, T>, start: usize, swaps: &[usize]) {
    for (i, &other) in (start..).zip(swaps).filter(|&(i, &other)| i != other) {
        let (above, below) = a.rb_mut().transpose_mut().split_at_col_mut(other);
        column(above, i).swap_with_slice(column(below, 0));
    }
}
