//! Each factorisation against its definition, on the gallery.
//!
//! A backward-stable method errs by a modest multiple of epsilon, the order and the data's size.

use ndweave::DType::C128;
use ndweave::linalg::{self, Triangle};
use ndweave::{self as nd, DType, Error, ErrorKind, NdArray, Result};
use ndweave_tests::model::{epsilon, is_complex};

use super::gallery::{Specimen, for_each};

fn adjoint(a: &NdArray) -> Result<NdArray> {
    a.conj().matrix_transpose()
}

/// The Frobenius norm of each matrix, in the shape of a matrix.
fn size(a: &NdArray) -> Result<NdArray> {
    Ok(a.cast(C128).abs().square().sum(nd::keep([-2, -1]))?.sqrt())
}

fn holds(what: &str, condition: NdArray) -> Result<()> {
    if condition.all(..)?.item()? { Ok(()) } else { Err(Error::other(format!("not {what}"))) }
}

impl Specimen {
    fn dims(&self) -> Result<[usize; 2]> {
        Ok([self.a.dim(-2)?, self.a.dim(-1)?])
    }

    /// A result that grows with the matrix, as it would be for `a`.
    fn unscaled(&self, result: &NdArray) -> NdArray {
        result.cast(C128) * self.scale.recip()
    }

    /// Passes if no entry of `gap` is more than rounding can explain in data of this `size`.
    fn small(&self, what: &str, gap: NdArray, size: impl nd::Operand) -> Result<()> {
        let [m, n] = self.dims()?;
        let unit = (m.max(n) + 8) as f64 * epsilon(self.given.dtype());
        // Results at the least scale are subnormal, and so rounded to epsilon times that scale.
        let floor = if self.scale < 1.0 { 1.0 } else { 1e-100 };
        let errors = gap.abs() / ((nd::scalar(floor) + size) * unit);
        let worst: f64 = errors.ravel().pad([(0, 1)], 0)?.max(..)?.item()?;
        if worst <= 4.0 { Ok(()) } else { Err(Error::other(format!("{what}: {worst:.1e} units"))) }
    }

    fn orthonormal(&self, what: &str, q: &NdArray) -> Result<()> {
        let q = q.cast(C128);
        self.small(what, adjoint(&q)?.matmul(&q)? - nd::eye(q.dim(-1)?, C128)?, 1.0)
    }

    /// The matrix whose lower triangle this is.
    fn hermitian(&self) -> Result<NdArray> {
        let mut whole = self.a.tril(-1)? + adjoint(&self.a.tril(-1)?)?;
        whole.set_diagonal(self.a.diagonal(0)?.real())?;
        Ok(whole)
    }

    /// Right-hand sides that `a` can produce, as they are given and over the scale.
    fn sides(&self, a: &NdArray) -> Result<[NdArray; 2]> {
        let x = NdArray::from_fn([a.dim(-1)?, 2], |at| ((at[0] * 7 + at[1]) as f64).sin())?;
        let given = (a.matmul(x)? * self.scale).cast(self.given.dtype());
        Ok([given.clone(), self.unscaled(&given)])
    }
}

fn ascending(values: &NdArray) -> Result<()> {
    holds("sorted", values.slice_axis(-1, 1..)?.greater_equal(values.slice_axis(-1, ..-1)?)?)
}

#[test]
fn lu_multiplies_back() {
    for_each(false, |it| {
        let lu = linalg::lu(&it.given)?;
        let (l, u) = (lu.l.cast(C128), it.unscaled(&lu.u));
        holds("triangular", l.triu(1)?.equal(0)? & l.diagonal(0)?.equal(1)?.all(..)?)?;
        holds("triangular", u.tril(-1)?.equal(0)?)?;
        // Complex pivots are chosen by the sum of their parts' magnitudes.
        holds("pivoted", l.abs().less_equal(if is_complex(lu.l.dtype()) { 1.4143 } else { 1.0 })?)?;
        let rows = lu.p.expand_dims(-1)?.broadcast_like(&it.a)?;
        it.small("L U", l.matmul(&u)?.take_along_axis(rows, -2)? - &it.a, size(&u)?)
    });
}

#[test]
fn qr_multiplies_back_with_an_orthonormal_q() {
    for_each(false, |it| {
        let [m, n] = it.dims()?;
        for (qr, k) in [(linalg::qr(&it.given)?, m.min(n)), (linalg::qr_full(&it.given)?, m)] {
            assert_eq!(qr.q.dim(-1)?, k);
            it.orthonormal("Q", &qr.q)?;
            holds("triangular", qr.r.tril(-1)?.equal(0)?)?;
            holds("real on the diagonal", qr.r.diagonal(0)?.imag().equal(0)?)?;
            it.small("Q R", qr.q.matmul(it.unscaled(&qr.r))? - &it.a, size(&it.a)?)?;
        }
        Ok(())
    });
}

#[test]
fn svd_multiplies_back_with_orthonormal_vectors() {
    for_each(false, |it| {
        let ([m, n], values) = (it.dims()?, linalg::svdvals(&it.given)?);
        let k = m.min(n);
        for (svd, counts) in
            [(linalg::svd(&it.given)?, [k, k]), (linalg::svd_full(&it.given)?, [m, n])]
        {
            assert_eq!([svd.u.dim(-1)?, svd.vh.dim(-2)?], counts);
            ascending(&svd.s.flip(-1)?)?;
            holds("positive", svd.s.greater_equal(0)?)?;
            it.orthonormal("U", &svd.u)?;
            it.orthonormal("V", &adjoint(&svd.vh)?)?;
            let s = it.unscaled(&svd.s.expand_dims(-2)?);
            let product = (svd.u.slice_axis(-1, ..k)? * &s).matmul(svd.vh.slice_axis(-2, ..k)?)?;
            it.small("U S Vᴴ", product - &it.a, size(&it.a)?)?;
            it.small("svdvals", it.unscaled(&values.expand_dims(-2)?) - s, size(&it.a)?)?;
        }
        Ok(())
    });
}

#[test]
fn eigh_gives_orthonormal_eigenvectors() {
    for_each(true, |it| {
        let (a, eigen) = (it.hermitian()?, linalg::eigh(&it.given)?);
        ascending(&eigen.values)?;
        it.orthonormal("V", &eigen.vectors)?;
        let values = it.unscaled(&eigen.values.expand_dims(-2)?);
        it.small("A V", a.matmul(&eigen.vectors)? - &eigen.vectors * &values, size(&a)?)?;
        let alone = it.unscaled(&linalg::eigvalsh(&it.given)?.expand_dims(-2)?);
        it.small("eigvalsh", alone - values, size(&a)?)
    });
}

#[test]
fn eig_gives_unit_eigenvectors() {
    for_each(true, |it| {
        let eigen = linalg::eig(&it.given)?;
        let (vectors, values) = (eigen.vectors.cast(C128), it.unscaled(&eigen.values));
        it.small("length", vectors.abs().square().sum(-2)? - 1, 1.0)?;
        let gap = it.a.matmul(&vectors)? - &vectors * values.expand_dims(-2)?;
        it.small("A V", gap, size(&it.a)?)?;
        // Single values may be ill-conditioned, but the sums of their powers are traces.
        for values in [values, it.unscaled(&linalg::eigvals(&it.given)?)] {
            let size = size(&it.a)?.squeeze([-2, -1])?;
            it.small("trace", values.sum(-1)? - it.a.diagonal(0)?.sum(-1)?, &size)?;
            let trace = it.a.matmul(&it.a)?.diagonal(0)?.sum(-1)?;
            it.small("trace of the square", values.square().sum(-1)? - trace, size.square())?;
        }
        Ok(())
    });
}

#[test]
fn cholesky_and_the_generalized_problem_multiply_back() {
    for_each(true, |it| {
        let (a, [n, _], dtype) = (it.hermitian()?, it.dims()?, it.given.dtype());
        // The eigenvalues of b lie between 1 and 3, times the norm of a plus 1.
        let b = (&a + (size(&a)? + 1) * nd::eye(n, C128)? * 2) * it.scale;
        let given = (b.tril(0)? + nd::full([n, n], f64::NAN, DType::F64)?.triu(1)?).cast(dtype);
        let b = it.unscaled(&b.cast(dtype));

        let l = linalg::cholesky(&given)?.cast(C128) * it.scale.sqrt().recip();
        holds("triangular", l.triu(1)?.equal(0)?)?;
        holds("positive", l.diagonal(0)?.real().greater(0)? & l.diagonal(0)?.imag().equal(0)?)?;
        it.small("L Lᴴ", l.matmul(adjoint(&l)?)? - &b, size(&a)? + 1)?;

        let eigen = linalg::eigh_generalized(&it.given, &given)?;
        ascending(&eigen.values)?;
        let x = eigen.vectors.cast(C128) * it.scale.sqrt();
        let bx = b.matmul(&x)?;
        it.small("Xᴴ B X", adjoint(&x)?.matmul(&bx)? - nd::eye(n, C128)?, 3.0)?;
        it.small("A X", a.matmul(&x)? - bx * eigen.values.expand_dims(-2)?, size(&a)? * 3)
    });
}

#[test]
fn solutions_have_small_residuals_unless_a_pivot_is_zero() {
    for_each(true, |it| {
        let [b, b_unscaled] = it.sides(&it.a)?;
        let singular = linalg::slogdet(&it.given)?.sign.equal(0)?.any(..)?.item::<bool>()?;
        match linalg::solve(&it.given, b) {
            Err(error) if singular && error.kind() == ErrorKind::LinAlg => {}
            x => {
                let x = x?;
                holds("regular", nd::scalar(!singular))?;
                it.small("A x", it.a.matmul(&x)? - b_unscaled, size(&it.a)? * size(&x)?)?;
            }
        }

        // A heavy diagonal keeps the solution in range.
        let heavy = &it.a + (size(&it.a)? + 1) * nd::eye(it.dims()?[0], C128)? * 2;
        let given = (heavy * it.scale).cast(it.given.dtype());
        let heavy = it.unscaled(&given);
        for (a, triangle) in [(heavy.tril(0)?, Triangle::Lower), (heavy.triu(0)?, Triangle::Upper)]
        {
            let [b, b_unscaled] = it.sides(&a)?;
            let x = linalg::solve_triangular(&given, b, triangle)?;
            it.small("T x", a.matmul(x)? - b_unscaled, size(&a)?)?;
        }
        let inverse = linalg::inv(&given)?.cast(C128) * it.scale;
        it.small("A A⁻¹", heavy.matmul(inverse)? - nd::eye(it.dims()?[0], C128)?, 3.0)
    });
}

#[test]
fn least_squares_fit_what_the_matrix_can_produce() {
    for_each(false, |it| {
        let [b, b_unscaled] = it.sides(&it.a)?;
        let fit = linalg::lstsq(&it.given, &b, None)?;
        assert_eq!(fit.rank, linalg::lstsq(&it.given, b.zeros_like(), None)?.rank);
        // The sides came from a solution whose entries are at most 1.
        let length = (it.dims()?[1] as f64).sqrt();
        it.small("A x", it.a.matmul(&fit.x)? - b_unscaled, size(&it.a)? * length)
    });
}
