//! Hermitian matrices, given by their lower triangles.

use faer::diag::DiagMut;
use faer::dyn_stack::StackReq;
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{self, ComputeEigenvectors, SelfAdjointEvdParams};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::ext::ComplexFieldExt;
use faer::{Auto, MatMut, MatRef, Par, Spec};

use super::arena::{self, Arena};
use super::scale::{Scale, load};
use super::{Failure, Field, Part, Vectors, wanted};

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
    let vectors =
        if vectors == Vectors::None { ComputeEigenvectors::No } else { ComputeEigenvectors::Yes };
    let faer = evd::self_adjoint_evd_scratch::<T>(n, vectors, par, params());
    StackReq::all_of(&[arena::matrix::<T>(n, n), arena::slice::<T>(n), faer])
}

pub(super) fn eigh<T: Field>(
    a: MatRef<'_, T>,
    values: &mut [T::Real],
    vectors: MatMut<'_, T>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), Failure> {
    let n = values.len();
    let (mut lower, found) = (arena.matrix(n, n), arena.slice::<T>(n));
    let scale = load(lower.rb_mut(), a, Part::Lower, Scale::unit)?;
    make_diagonal_real(lower.rb_mut());
    let diagonal = DiagMut::from_slice_mut(found);
    evd::self_adjoint_evd(lower.rb(), diagonal, wanted(vectors), par, arena.stack(), params())
        .map_err(|_| Failure::NoConvergence)?;
    values.iter_mut().zip(found).for_each(|(value, x)| *value = scale.inverse().of(*x).real());
    Ok(())
}

fn params<T: Field>() -> Spec<SelfAdjointEvdParams, T> {
    Spec::new(SelfAdjointEvdParams {
        recursion_threshold: super::SMALLEST_TO_DIVIDE,
        ..Auto::<T>::auto()
    })
}

fn make_diagonal_real<T: Field>(a: MatMut<'_, T>) {
    a.diagonal_mut().column_vector_mut().iter_mut().for_each(|x| *x = x.as_real());
}
