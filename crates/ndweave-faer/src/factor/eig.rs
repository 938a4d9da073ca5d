//! Eigenvalues and eigenvectors of any square matrix, in double precision.

use faer::diag::DiagMut;
use faer::dyn_stack::StackReq;
use faer::linalg::evd::{self, ComputeEigenvectors, EvdError};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::ext::ComplexFieldExt;
use faer::{MatMut, MatRef, Par, c64};

use super::arena::{self, Arena};
use super::balance::{self, Balance};
use super::probe::{Probe, widen};
use super::scale::{Scale, load};
use super::{Failure, Field, Part, Vectors, schur, wanted};

/// A routine for `T`: faer's [`real`] or [`complex`], or [`carefully`].
pub(super) type Evd<T> =
    fn(MatRef<'_, T>, &mut [c64], MatMut<'_, c64>, Arena<'_>, Par) -> Result<(), EvdError>;

pub(super) fn needs<T: Field>(n: usize, vectors: Vectors, par: Par) -> StackReq {
    let (right, columns) = match vectors {
        Vectors::None => (ComputeEigenvectors::No, 0),
        _ => (ComputeEigenvectors::Yes, n),
    };
    let quick = StackReq::all_of(&[
        arena::slice::<T>(n).array(2),
        arena::matrix::<T>(n, columns),
        evd::evd_scratch::<T>(n, ComputeEigenvectors::No, right, par, Default::default()),
    ]);
    let careful = arena::matrix::<c64>(n, n).and(arena::matrix::<c64>(n, columns));
    StackReq::all_of(&[
        arena::matrix::<T>(n, n).array(2),
        balance::needs(n),
        arena::slice::<c64>(n),
        quick.or(careful),
    ])
}

pub(super) fn eig<T: Field<Real = f64>>(
    a: MatRef<'_, T>,
    values: &mut [c64],
    mut vectors: MatMut<'_, c64>,
    mut arena: Arena<'_>,
    par: Par,
    evd: Evd<T>,
) -> Result<(), Failure> {
    let n = values.len();
    let (mut original, mut balanced) = (arena.matrix(n, n), arena.matrix(n, n));
    let unit = load(original.rb_mut(), a, Part::All, Scale::unit)?;

    // Evening out rows and columns helps the values, but can ruin the vectors.
    for (even_out, quick) in [(true, true), (false, true), (false, false)] {
        let mut arena = arena.lend();
        let safe = load(balanced.rb_mut(), a, Part::All, Scale::safe::<T>)?;
        let balance = Balance::new(balanced.rb_mut(), even_out, &mut arena);
        // faer compares squared gaps between values with epsilon times the norm, which is sound
        // only for a large norm.
        let large = Scale::unit(balanced.norm_max()) + Scale(T::DIGITS);
        large.apply(balanced.rb_mut());

        // Where faer's iteration gives up, it leaves values unwritten and says nothing.
        values.fill(c64::nan());
        let solve = if quick { evd } else { carefully };
        if solve(balanced.rb(), values, vectors.rb_mut(), arena.lend(), par).is_err() {
            continue;
        }
        balance.restore(vectors.rb_mut(), &mut arena);

        let back = (safe + large).inverse();
        let is_sound = || {
            let x = Probe::new(n);
            let wanted = x.stretched(values.iter().map(|&value| (back + unit).of(value)));
            let found = x.through(vectors.rb()).through(original.rb());
            found.is_near::<T>(&wanted.through(vectors.rb()), original.norm_l2())
        };
        if values.iter().all(ComplexFieldExt::is_finite) && (vectors.ncols() == 0 || is_sound()) {
            values.iter_mut().for_each(|value| *value = back.of(*value));
            return Ok(());
        }
    }
    Err(Failure::NoConvergence)
}

pub(super) fn complex(
    a: MatRef<'_, c64>,
    values: &mut [c64],
    vectors: MatMut<'_, c64>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), EvdError> {
    let values = DiagMut::from_slice_mut(values);
    evd::evd_cplx(a, values, None, wanted(vectors), par, arena.stack(), Default::default())
}

pub(super) fn real(
    a: MatRef<'_, f64>,
    values: &mut [c64],
    mut vectors: MatMut<'_, c64>,
    mut arena: Arena<'_>,
    par: Par,
) -> Result<(), EvdError> {
    let n = a.nrows();
    let (re, im, mut parts) = (arena.slice(n), arena.slice(n), arena.matrix(n, vectors.ncols()));
    re.fill(f64::NAN);
    let [re_out, im_out] = [&mut *re, &mut *im].map(DiagMut::from_slice_mut);
    let right = wanted(parts.rb_mut());
    evd::evd_real(a, re_out, im_out, None, right, par, arena.stack(), Default::default())?;
    values.iter_mut().enumerate().for_each(|(j, value)| *value = c64::new(re[j], im[j]));

    // A conjugate pair shares two columns: the real and the imaginary part of its first vector.
    let mut j = 0;
    while j < vectors.ncols() {
        let paired = im[j] != 0.0 && j + 1 < n;
        for i in 0..n {
            let imaginary = if paired { parts[(i, j + 1)] } else { 0.0 };
            vectors[(i, j)] = c64::new(parts[(i, j)], imaginary);
            if paired {
                vectors[(i, j + 1)] = c64::new(parts[(i, j)], -imaginary);
            }
        }
        j += 1 + usize::from(paired);
    }
    Ok(())
}

/// The slow and sure way.
fn carefully<T: Field>(
    a: MatRef<'_, T>,
    values: &mut [c64],
    mut vectors: MatMut<'_, c64>,
    mut arena: Arena<'_>,
    _: Par,
) -> Result<(), EvdError> {
    let n = a.nrows();
    let (mut t, mut z) = (arena.matrix::<c64>(n, n), arena.matrix::<c64>(vectors.ncols(), n));
    faer::zip!(t.rb_mut(), a).for_each(|faer::unzip!(t, x)| *t = widen(*x));
    schur::triangularize(t.rb_mut(), z.rb_mut())?;
    values.iter_mut().enumerate().for_each(|(i, value)| *value = t[(i, i)]);
    if vectors.ncols() > 0 {
        schur::eigenvectors(t.rb(), z.rb_mut(), arena.slice(n));
        vectors.copy_from(z);
    }
    Ok(())
}
