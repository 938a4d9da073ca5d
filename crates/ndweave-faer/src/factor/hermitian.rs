//! Hermitian matrices, given by their lower triangles.

use faer::diag::DiagMut;
use faer::dyn_stack::StackReq;
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::evd::{self, ComputeEigenvectors, EvdError, SelfAdjointEvdParams};
use faer::linalg::householder::apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::linalg::temp_mat_scratch;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::ext::ComplexFieldExt;
use faer::{Auto, Conj, MatMut, MatRef, Par, Spec};

use super::arena::{self, Arena};
use super::scale::{Scale, load, phase};
use super::tridiagonal::Tridiagonal;
use super::{Failure, Field, Part, SMALLEST_TO_DIVIDE, Vectors, set_identity};

pub(super) fn cholesky_needs<T: Field>(n: usize, par: Par) -> StackReq {
    cholesky_in_place_scratch::<T>(n, par, Default::default())
}

pub(super) fn cholesky<T: Field>(
    a: MatRef<'_, T>,
    mut l: MatMut<'_, T>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), Failure> {
    let scale = load(l.rb_mut(), a, Part::Lower, Scale::safe::<T>)?;
    make_diagonal_real(l.rb_mut());
    cholesky_in_place(l.rb_mut(), Default::default(), par, arena.stack(), Default::default())
        .map_err(|LltError::NonPositivePivot { index }| Failure::Indefinite { order: index + 1 })?;
    // faer uses the other triangle as scratch.
    (1..l.ncols()).for_each(|j| l.rb_mut().get_mut(..j, j).fill(T::zero()));
    make_diagonal_real(l.rb_mut());
    Scale(-scale.0 / 2).apply(l);
    Ok(())
}

pub(super) fn eigh_needs<T: Field>(n: usize, vectors: Vectors, par: Par) -> StackReq {
    let block = recommended_block_size::<T>(n, n);
    let mut needs = StackReq::all_of(&[
        arena::matrix::<T>(block, n - 1),
        arena::slice::<f64>(n).array(2),
        tridiag_in_place_scratch::<T>(n, par, Default::default())
            .or(temp_mat_scratch::<T>(block, n)),
    ]);
    if vectors != Vectors::None {
        let faer = evd::self_adjoint_evd_scratch::<T>(n, ComputeEigenvectors::Yes, par, params());
        needs = needs.or(arena::slice::<T>(n).and(faer));
    }
    arena::matrix::<T>(n, n).and(needs)
}

pub(super) fn eigh<T: Field>(
    a: MatRef<'_, T>,
    values: &mut [T::Real],
    mut vectors: MatMut<'_, T>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), Failure> {
    let mut lower = arena.matrix(a.nrows(), a.ncols());
    let scale = load(lower.rb_mut(), a, Part::Lower, Scale::unit)?;
    make_diagonal_real(lower.rb_mut());
    if vectors.ncols() < SMALLEST_TO_DIVIDE
        || divide(lower.rb(), values, vectors.rb_mut(), arena.lend(), par).is_err()
    {
        iterate(lower, values, vectors, arena, par)?;
    }
    values
        .iter_mut()
        .for_each(|value| *value = scale.inverse().of(T::from_real_impl(value)).real());
    Ok(())
}

/// By faer's divide and conquer, whose smallest parts may fail to converge.
fn divide<T: Field>(
    lower: MatRef<'_, T>,
    values: &mut [T::Real],
    vectors: MatMut<'_, T>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), EvdError> {
    let found = arena.slice::<T>(values.len());
    let diagonal = DiagMut::from_slice_mut(found);
    evd::self_adjoint_evd(lower, diagonal, Some(vectors), par, arena.stack(), params())?;
    values.iter_mut().zip(found).for_each(|(value, x)| *value = x.real());
    Ok(())
}

/// By QR iteration.
fn iterate<T: Field>(
    mut lower: MatMut<'_, T>,
    values: &mut [T::Real],
    mut vectors: MatMut<'_, T>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), Failure> {
    let n = values.len();
    let mut factors = arena.matrix(recommended_block_size::<T>(n, n), n - 1);
    let (diagonal, beside) = (arena.slice::<f64>(n), arena.slice::<f64>(n - 1));
    tridiag_in_place(lower.rb_mut(), factors.rb_mut(), par, arena.stack(), Default::default());
    diagonal.iter_mut().enumerate().for_each(|(i, x)| *x = lower[(i, i)].real().into());
    beside.iter_mut().enumerate().for_each(|(i, x)| *x = lower[(i + 1, i)].abs().into());

    // The phases that make the tridiagonal matrix real.
    set_identity(vectors.rb_mut());
    for i in 1..vectors.ncols() {
        vectors[(i, i)] = phase(phase(lower[(i, i - 1)]) * vectors[(i - 1, i - 1)]);
    }
    Tridiagonal { diagonal, beside, basis: vectors.rb_mut() }.diagonalize()?;
    values.iter_mut().zip(diagonal).for_each(|(value, x)| *value = T::Real::from_f64(*x));
    if vectors.ncols() > 1 {
        let (reflections, rows) = (lower.rb().get(1.., ..n - 1), vectors.get_mut(1.., ..));
        reflect(reflections, factors.rb(), Conj::No, rows, par, arena.stack());
    }
    Ok(())
}

fn params<T: Field>() -> Spec<SelfAdjointEvdParams, T> {
    Spec::new(SelfAdjointEvdParams { recursion_threshold: SMALLEST_TO_DIVIDE, ..Auto::<T>::auto() })
}

fn make_diagonal_real<T: Field>(a: MatMut<'_, T>) {
    a.diagonal_mut().column_vector_mut().iter_mut().for_each(|x| *x = x.as_real());
}
