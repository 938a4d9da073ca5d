//! The singular value decomposition.

use faer::diag::DiagMut;
use faer::dyn_stack::StackReq;
use faer::linalg::svd::{self, ComputeSvdVectors, SvdParams};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::ext::ComplexFieldExt;
use faer::{Auto, MatMut, MatRef, Par, Spec};

use super::arena::{self, Arena};
use super::probe::{Probe, widen};
use super::qr::{self, Qr};
use super::scale::{Scale, load};
use super::{Failure, Field, Part, SMALLEST_TO_DIVIDE, Vectors, set_identity, wanted};

/// Whether it pays to decompose the `R` of a QR factorisation instead (Chan, 1982).
fn is_tall(m: usize, n: usize) -> bool {
    3 * m > 5 * n
}

pub(super) fn needs<T: Field>(m: usize, n: usize, vectors: Vectors, par: Par) -> StackReq {
    let compute =
        if vectors == Vectors::None { ComputeSvdVectors::No } else { ComputeSvdVectors::Full };
    let faer = |m| svd::svd_scratch::<T>(m, n, compute, compute, par, params(SMALLEST_TO_DIVIDE));
    arena::slice::<T>(n).and(if is_tall(m, n) {
        StackReq::all_of(&[qr::needs::<T>(m, n, vectors), arena::matrix::<T>(n, n), faer(n)])
    } else {
        arena::matrix::<T>(m, n).and(faer(m))
    })
}

/// Finds `a = u diag(values) wᵀ`.
pub(super) fn svd<T: Field>(
    a: MatRef<'_, T>,
    values: &mut [T::Real],
    [mut u, mut w]: [MatMut<'_, T>; 2],
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), Failure> {
    let (m, n) = a.shape();
    if m < n {
        return svd(a.transpose(), values, [w, u], arena, par);
    }
    let (found, mut scaled) = (arena.slice::<T>(n), arena.matrix(m, n));
    let scale = load(scaled.rb_mut(), a, Part::All, Scale::unit)?;
    if is_tall(m, n) {
        let qr = Qr::new(scaled, &mut arena, par);
        let mut r = arena.matrix(n, n);
        qr.write_r(r.rb_mut());
        set_identity(u.rb_mut());
        let corner = u.rb_mut().submatrix_mut(0, 0, n, w.ncols());
        decompose(r.rb(), found, corner, w.rb_mut(), arena.lend(), par)?;
        if u.ncols() > 0 {
            qr.multiply(u, |_| 0, par, arena.stack());
        }
    } else {
        decompose(scaled.rb(), found, u, w.rb_mut(), arena, par)?;
    }
    values
        .iter_mut()
        .zip(found)
        .for_each(|(value, x)| *value = scale.inverse().of(*x).real().abs());
    if !T::IS_REAL {
        faer::zip!(w).for_each(|faer::unzip!(x)| *x = x.conj());
    }
    Ok(())
}

fn decompose<T: Field>(
    a: MatRef<'_, T>,
    values: &mut [T],
    mut u: MatMut<'_, T>,
    mut v: MatMut<'_, T>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), Failure> {
    // Divide and conquer is quicker than QR iteration only when there are vectors to find.
    if v.ncols() >= SMALLEST_TO_DIVIDE {
        let (s, params) = (DiagMut::from_slice_mut(values), params(SMALLEST_TO_DIVIDE));
        let found = svd::svd(a, s, Some(u.rb_mut()), Some(v.rb_mut()), par, arena.stack(), params);
        if found.is_ok() && is_sound(a, values, u.rb(), v.rb()) {
            return Ok(());
        }
    }
    let values = DiagMut::from_slice_mut(values);
    svd::svd(a, values, wanted(u), wanted(v), par, arena.stack(), params(usize::MAX))
        .map_err(|_| Failure::NoConvergence)
}

fn is_sound<T: Field>(a: MatRef<'_, T>, values: &[T], u: MatRef<'_, T>, v: MatRef<'_, T>) -> bool {
    let is_orthonormal = |q: MatRef<'_, T>| {
        let x = Probe::new(q.ncols());
        x.through(q).back_through(q).is_near::<T>(&x, 2.0)
    };
    let x = Probe::new(values.len());
    let wanted = x.stretched(values.iter().copied().map(widen)).through(u);
    values.is_sorted_by(|x, y| x.real() >= y.real())
        && x.through(v).through(a).is_near::<T>(&wanted, a.norm_l2().into())
        && [u, v].into_iter().all(is_orthonormal)
}

fn params<T: Field>(recursion_threshold: usize) -> Spec<SvdParams, T> {
    // Never faer's QR factorisation: see `qr`.
    let qr_ratio_threshold = f64::INFINITY;
    Spec::new(SvdParams { recursion_threshold, qr_ratio_threshold, ..Auto::<T>::auto() })
}
