//! The pullbacks of the factorisations.
//!
//! They follow Giles, "Collected matrix derivative results for forward and reverse mode algorithmic
//! differentiation" (2008), and Seeger and others, "Auto-differentiating linear algebra" (2017). A name that
//! starts with `g` is a cotangent. Lists of values come as matrices of one column.

use ndweave_core::{DType, Kind};
use ndweave_engine::cpu::{Part, Routine};

use super::batch::adjoint;
use super::inv;
use super::solve::solve_part;
use crate::array::trace::{Call, Rule};
use crate::array::{NdArray, eye, zeros};
use crate::assemble::concat;
use crate::error::Result;
use crate::linalg::matrix_dims;
use crate::math::select;

type Cotangents = [Option<NdArray>; 3];

pub(super) fn rule(routine: Routine, call: &Call<'_>) -> Result<Rule> {
    let [first, second, third] = [0, 1, 2].map(|k| call.results[k].clone());
    let a = matches!(routine, Routine::Solve(_) | Routine::Det)
        .then(|| call.input(0).kept())
        .transpose()?;
    Ok(Rule::pullback(move |flow| {
        let g: Cotangents = [flow.cotangent_of(0)?, flow.cotangent_of(1)?, flow.cotangent_of(2)?];
        let g_first = || g[0].clone().map_or_else(|| zeros(first.shape(), &first), Ok);
        let a = || a.as_ref().expect("this routine keeps its input");
        let ga = match routine {
            Routine::Solve(part) => {
                let gb = solve_adjoint(a(), &g_first()?.matrix_transpose()?, part)?;
                flow.give(1, || Ok(gb.clone()))?;
                return flow.give(0, || within(part, -gb.matmul(first.conj())?));
            }
            Routine::Det => of_slogdet(a(), &second, &g),
            Routine::Lu => of_lu(&first, &g_first()?)?.take_along_axis(&second, -2),
            Routine::Cholesky => of_cholesky(&first, &g_first()?),
            Routine::Qr(_) => of_qr(&second, &first, g[1].as_ref(), &g_first()?),
            Routine::Svd(_) => of_svd([&first, &second, &third], &g_first()?, &g),
            Routine::Eigh(_) => of_eigh(&first, &second, &g_first()?, g[1].as_ref()),
            Routine::Eig(_) => of_eig(&first, &second, &g_first()?, g[1].as_ref()),
        };
        flow.give(0, || ga)
    }))
}

/// `a⁻ᴴ b`, for this `part` of `a`.
fn solve_adjoint(a: &NdArray, b: &NdArray, part: Part) -> Result<NdArray> {
    let mirrored = match part {
        Part::All => Part::All,
        Part::Lower => Part::Upper,
        Part::Upper => Part::Lower,
    };
    solve_part(&adjoint(a)?, b, mirrored)
}

/// `b a⁻ᴴ`, for this `part` of `a`.
fn divide_adjoint(b: &NdArray, a: &NdArray, part: Part) -> Result<NdArray> {
    adjoint(&solve_part(a, &adjoint(b)?, part)?)
}

fn within(part: Part, a: NdArray) -> Result<NdArray> {
    match part {
        Part::All => Ok(a),
        Part::Lower => a.tril(0),
        Part::Upper => a.triu(0),
    }
}

/// `aᴴ b`
fn inner(a: &NdArray, b: &NdArray) -> Result<NdArray> {
    adjoint(a)?.matmul(b)
}

/// The mask of the diagonal of the square matrices `a`.
fn on_diagonal(a: &NdArray) -> Result<NdArray> {
    eye(a.dim(-1)?, a.spec(DType::Bool))
}

/// The first `k` columns, and the others.
fn columns(a: &NdArray, k: usize) -> Result<[NdArray; 2]> {
    Ok([a.slice_axis(-1, ..k)?, a.slice_axis(-1, k..)?])
}

fn rows(a: &NdArray, k: usize) -> Result<[NdArray; 2]> {
    Ok([a.slice_axis(-2, ..k)?, a.slice_axis(-2, k..)?])
}

/// The cotangent of a lower triangle, from that of the Hermitian matrix that it stands for.
fn folded(g: &NdArray) -> Result<NdArray> {
    select(on_diagonal(g)?, g.real(), g.try_add(adjoint(g)?)?.tril(-1)?)
}

/// A `diagonal`, and elsewhere the `numerators` over the `values` of their column less that of their row.
fn over_gaps(diagonal: &NdArray, numerators: Option<NdArray>, values: &NdArray) -> Result<NdArray> {
    let mask = eye(values.dim(-2)?, values.spec(DType::Bool))?;
    let Some(numerators) = numerators else { return select(mask, diagonal, false) };
    let gaps = select(&mask, 1, values.matrix_transpose()?.try_sub(values)?)?;
    select(mask, diagonal, numerators.try_div(gaps.conj())?)
}

/// The determinant itself has [its own rule](super::adjugate).
fn of_slogdet(a: &NdArray, sign: &NdArray, [_, g_sign, g_log]: &Cotangents) -> Result<NdArray> {
    let mut weight = g_log.clone().map_or_else(|| zeros([], sign), Ok)?;
    if let Some(g) = g_sign.as_ref().filter(|_| Kind::of(sign.dtype()) == Kind::Complex) {
        let turn = sign.conj().try_mul(g)?;
        weight = weight.try_add(turn.try_sub(turn.real())?)?;
    }
    weight.try_mul(adjoint(&inv(a)?)?)
}

/// The cotangent of `l u`, from that of the matrix in which the two are `packed`.
fn of_lu(packed: &NdArray, g: &NdArray) -> Result<NdArray> {
    let [m, n] = matrix_dims(packed)?;
    let k = m.min(n);
    // The first `k` rows and columns are a square problem, and at most one of the others is not empty.
    let quarters = |a: &NdArray| -> Result<_> {
        let [top, below] = rows(a, k)?;
        let [square, beside] = columns(&top, k)?;
        Ok([square, below.slice_axis(-1, ..k)?, beside])
    };
    let ([square, l_below, u_beside], [g, g_below, g_beside]) = (quarters(packed)?, quarters(g)?);
    let (l, u) = (select(on_diagonal(&square)?, 1, square.tril(-1)?)?, square.triu(0)?);
    let (ga_below, ga_beside) =
        (divide_adjoint(&g_below, &u, Part::Upper)?, solve_adjoint(&l, &g_beside, Part::Lower)?);
    let gl = g.try_sub(ga_beside.matmul(adjoint(&u_beside)?)?)?.tril(-1)?;
    let gu = g.try_sub(inner(&l_below, &ga_below)?)?.triu(0)?;
    let middle = inner(&l, &gl)?.tril(-1)?.try_add(gu.matmul(adjoint(&u)?)?.triu(0)?)?;
    let ga = divide_adjoint(&solve_adjoint(&l, &middle, Part::Lower)?, &u, Part::Upper)?;
    if m > n { concat([ga, ga_below], -2) } else { concat([ga, ga_beside], -1) }
}

fn of_cholesky(l: &NdArray, gl: &NdArray) -> Result<NdArray> {
    let product = inner(l, gl)?.tril(0)?;
    let halved = select(on_diagonal(l)?, product.try_mul(0.5)?, product)?;
    folded(&divide_adjoint(&solve_adjoint(l, &halved, Part::Lower)?, &adjoint(l)?, Part::Upper)?)
}

/// The first `k` columns of a `basis`, and their cotangent. Any others only stay orthogonal to those.
fn thin(basis: &NdArray, g: Option<&NdArray>, k: usize) -> Result<(NdArray, Option<NdArray>)> {
    let [first, others] = columns(basis, k)?;
    let Some(g) = g else { return Ok((first, None)) };
    let [g_first, g_others] = columns(g, k)?;
    let g = g_first.try_sub(others.matmul(inner(&g_others, &first)?)?)?;
    Ok((first, Some(g)))
}

fn of_qr(q: &NdArray, r: &NdArray, gq: Option<&NdArray>, gr: &NdArray) -> Result<NdArray> {
    let k = q.dim(-2)?.min(r.dim(-1)?);
    let (q, gq) = thin(q, gq, k)?;
    let ([r, beside], [gr, g_beside]) =
        (columns(&rows(r, k)?[0], k)?, columns(&rows(gr, k)?[0], k)?);
    let from_beside = q.matmul(beside.matmul(adjoint(&g_beside)?)?)?;
    let gq = gq.map_or(Ok(from_beside.clone()), |gq| gq.try_add(&from_beside))?;

    let middle = r.matmul(adjoint(&gr)?)?.try_sub(inner(&gq, &q)?)?;
    let below = middle.tril(-1)?;
    let hermitian = select(on_diagonal(&r)?, middle.real(), below.try_add(adjoint(&below)?)?)?;
    let ga = divide_adjoint(&gq.try_add(q.matmul(hermitian)?)?, &r, Part::Upper)?;
    concat([ga, q.matmul(g_beside)?], -1)
}

/// `w` is the transpose of `vᴴ`.
fn of_svd([s, u, w]: [&NdArray; 3], gs: &NdArray, [_, gu, gw]: &Cotangents) -> Result<NdArray> {
    let (k, across) = (s.dim(-2)?, s.matrix_transpose()?);
    let (u, gu) = thin(u, gu.as_ref(), k)?;
    let (v, gv) = thin(&w.conj(), gw.as_ref().map(NdArray::conj).as_ref(), k)?;
    let (mut diagonal, mut numerators, mut outside) = (gs.clone(), None::<NdArray>, Vec::new());
    for (basis, g, other, is_left) in [(&u, gu, &v, true), (&v, gv, &u, false)] {
        let Some(g) = g else { continue };
        let within = inner(basis, &g)?;
        let skew = within.try_sub(adjoint(&within)?)?;
        if is_left && Kind::of(skew.dtype()) == Kind::Complex {
            diagonal =
                diagonal.try_add(skew.diagonal(0)?.expand_dims(-1)?.try_div(s.try_mul(2)?)?)?;
        }
        let term = skew.try_mul(if is_left { &across } else { s })?;
        numerators = Some(numerators.map_or(Ok(term.clone()), |sum| sum.try_add(&term))?);
        if basis.dim(-2)? > k {
            let rest =
                g.try_sub(basis.matmul(within)?)?.try_div(&across)?.matmul(adjoint(other)?)?;
            outside.push(if is_left { rest } else { adjoint(&rest)? });
        }
    }
    let ga = u.matmul(over_gaps(&diagonal, numerators, &s.square())?)?.matmul(adjoint(&v)?)?;
    outside.into_iter().try_fold(ga, |sum, term| sum.try_add(term))
}

fn of_eigh(w: &NdArray, v: &NdArray, gw: &NdArray, gv: Option<&NdArray>) -> Result<NdArray> {
    let numerators = gv.map(|gv| inner(v, gv)).transpose()?;
    folded(&v.matmul(over_gaps(gw, numerators, w)?)?.matmul(adjoint(v)?)?)
}

fn of_eig(w: &NdArray, v: &NdArray, gw: &NdArray, gv: Option<&NdArray>) -> Result<NdArray> {
    let numerators = |gv| {
        let within = inner(v, gv)?;
        // The vectors keep their length.
        within.try_sub(inner(v, v)?.try_mul(within.diagonal(0)?.real().expand_dims(-2)?)?)
    };
    let middle = over_gaps(gw, gv.map(numerators).transpose()?, w)?;
    solve_adjoint(v, &middle.matmul(adjoint(v)?)?, Part::All)
}

/// The rule for the pseudo-inverse `p` of `a`, while its rank stays (Golub and Pereyra, 1973).
pub(super) fn of_pinv(a: &NdArray, p: &NdArray) -> Result<Rule> {
    let (a, p) = (a.kept()?.cast(p.dtype()), p.clone());
    Ok(Rule::of_one(move |g| {
        // For a wide matrix it is all done on the adjoint, so that no product has the longer side twice.
        let [m, n] = matrix_dims(&a)?;
        let tall = |x: &NdArray| if m < n { adjoint(x) } else { Ok(x.clone()) };
        let (a, p, g) = (tall(&a)?, tall(&p)?, tall(&g)?);
        let (ph, gh) = (adjoint(&p)?, adjoint(&g)?);
        let (left, right) = (gh.matmul(p.matmul(&ph)?)?, ph.matmul(p.matmul(&gh)?)?);
        let (left, right) = (
            left.try_sub(a.matmul(p.matmul(&left)?)?)?,
            right.try_sub(right.matmul(p.matmul(&a)?)?)?,
        );
        tall(&left.try_add(right)?.try_sub(ph.matmul(g.matmul(&ph)?)?)?)
    }))
}
