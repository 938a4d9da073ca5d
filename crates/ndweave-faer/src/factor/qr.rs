//! Householder's QR factorisation.
//!
//! faer's own discards a column that is within `16 m ε` of the others' span, which in `f32` is a
//! fifth of its length at 100,000 rows. This is the recursive form of Elmroth and Gustavson (2000),
//! on faer's reflections.

use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::householder::{
    apply_block_householder_on_the_left_in_place_with_conj as reflect,
    apply_block_householder_transpose_on_the_left_in_place_with_conj as reflect_transposed,
    make_householder_in_place,
};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::linalg::temp_mat_scratch;
use faer::reborrow::{IntoConst, Reborrow, ReborrowMut};
use faer::traits::ext::{ComplexFieldExt, RealFieldExt};
use faer::{Accum, Conj, MatMut, MatRef, Par};

use super::arena::{self, Arena};
use super::scale::{Scale, load, phase};
use super::{Failure, Field, Part, Vectors, set_identity};

pub(super) fn needs<T: Field>(m: usize, n: usize, q: Vectors) -> StackReq {
    let block = recommended_block_size::<T>(m, n);
    StackReq::all_of(&[
        arena::matrix::<T>(m, n),
        arena::matrix::<T>(block, m.min(n)),
        temp_mat_scratch::<T>(block, if q == Vectors::Full { m.max(n) } else { n }),
    ])
}

pub(super) fn qr<T: Field>(
    a: MatRef<'_, T>,
    mut r: MatMut<'_, T>,
    mut q: MatMut<'_, T>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), Failure> {
    let mut packed = arena.matrix(a.nrows(), a.ncols());
    let scale = load(packed.rb_mut(), a, Part::All, Scale::safe::<T>)?;
    let qr = Qr::new(packed, &mut arena, par);
    qr.write_r(r.rb_mut());
    if q.ncols() > 0 {
        set_identity(q.rb_mut());
        // A block of reflections leaves the identity's earlier columns alone.
        qr.multiply(q.rb_mut(), |start| start, par, arena.stack());
    }

    // LAPACK's diagonal is real, and programs count on it.
    for i in 0..r.nrows().min(r.ncols()) {
        if r[(i, i)].imag() != T::Real::zero() {
            let (phase, magnitude) = (phase(r[(i, i)]), r[(i, i)].abs());
            r.rb_mut().get_mut(i, i..).iter_mut().for_each(|x| *x *= phase.conj());
            r[(i, i)] = magnitude.to_cplx();
            if q.ncols() > 0 {
                q.rb_mut().col_mut(i).iter_mut().for_each(|x| *x *= phase);
            }
        }
    }
    scale.inverse().apply(r);
    Ok(())
}

/// `R`, and `Q` as blocks of reflections `I - V T⁻¹ Vᴴ`.
pub(super) struct Qr<'a, T> {
    /// `R`, with each `V` below it.
    packed: MatRef<'a, T>,
    /// Each `T`, side by side.
    factors: MatRef<'a, T>,
}

impl<'a, T: Field> Qr<'a, T> {
    pub fn new(mut packed: MatMut<'a, T>, arena: &mut Arena<'a>, par: Par) -> Self {
        let (m, n) = packed.shape();
        let mut factors = arena.matrix(recommended_block_size::<T>(m, n), m.min(n));
        for (start, width) in blocks(factors.rb()) {
            let (rest, t) = (
                packed.rb_mut().get_mut(start.., start..),
                factors.rb_mut().submatrix_mut(0, start, width, width),
            );
            reduce(rest, t, par, arena.stack());
        }
        Qr { packed: packed.into_const(), factors: factors.into_const() }
    }

    /// Writes as many of the rows of `R` as `r` has.
    pub fn write_r(&self, mut r: MatMut<'_, T>) {
        r.fill(T::zero());
        for j in 0..r.ncols() {
            let rows = ..r.nrows().min(j + 1);
            r.rb_mut().get_mut(rows, j).copy_from(self.packed.get(rows, j));
        }
    }

    /// Multiplies `x` by `Q`. The reflections from `start` on skip the first `skip(start)` columns.
    pub fn multiply(
        &self,
        mut x: MatMut<'_, T>,
        skip: fn(usize) -> usize,
        par: Par,
        stack: &mut MemStack,
    ) {
        for (start, width) in blocks(self.factors).rev() {
            let v = self.packed.get(start.., start..start + width);
            let t = self.factors.submatrix(0, start, width, width);
            reflect(v, t, Conj::No, x.rb_mut().get_mut(start.., skip(start)..), par, stack);
        }
    }
}

/// The first column and the width of each block.
fn blocks<T>(factors: MatRef<'_, T>) -> impl DoubleEndedIterator<Item = (usize, usize)> + use<T> {
    let (block, columns) = factors.shape();
    (0..columns).step_by(block).map(move |start| (start, block.min(columns - start)))
}

/// Makes as many columns of `a` triangular as `t` has, and reflects the others with them.
fn reduce<T: Field>(a: MatMut<'_, T>, mut t: MatMut<'_, T>, par: Par, stack: &mut MemStack) {
    let (mut panel, rest) = a.split_at_col_mut(t.ncols());
    if t.ncols() == 1 {
        let (mut head, tail) = panel.rb_mut().col_mut(0).split_at_row_mut(1);
        t[(0, 0)] = make_householder_in_place(&mut head[0], tail).tau.to_cplx();
    } else {
        let (half, width) = (t.ncols() / 2, t.ncols());
        let (t00, mut t01, _, t11) = t.rb_mut().split_at_mut(half, half);
        reduce(panel.rb_mut(), t00, par, stack);
        reduce(panel.rb_mut().get_mut(half.., half..), t11, par, stack);

        // T₀₁ is V₀ᴴ V₁, and V₁ starts with a unit triangle.
        let (v00, v01, v10, v11) = panel.rb().get(half.., ..).split_at(width - half, half);
        let (full, unit) = (BlockStructure::Rectangular, BlockStructure::UnitTriangularLower);
        let (one, replace) = (T::one(), Accum::Replace);
        triangular::matmul(t01.rb_mut(), full, replace, v00.adjoint(), full, v01, unit, one, par);
        matmul(t01, Accum::Add, v10.adjoint(), v11, one, par);
    }
    if rest.ncols() > 0 {
        reflect_transposed(panel.rb(), t.rb(), Conj::Yes, rest, par, stack);
    }
}
