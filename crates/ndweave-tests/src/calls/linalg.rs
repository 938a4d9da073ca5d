//! The factorisations. Factors that are not unique are reduced to what is.

use ndweave::learn::Pca;
use ndweave::linalg::{self, Eigen, MatrixNorm, Qr, Svd, Triangle};
use ndweave::{Element, Integer, NdArray, Result};

use super::{Call, Source};

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    calls! { |s|
        solve => linalg::solve(s.array(), s.array());
        solve_triangular => linalg::solve_triangular(s.array(), s.array(), {
            if s.is("lower") { Triangle::Lower } else { Triangle::Upper }
        });
        inv => linalg::inv(s.array());
        det => linalg::det(s.array());
        slogdet => linalg::slogdet(s.array()).map(|det| vec![det.sign, det.logabsdet]);
        matrix_power => linalg::matrix_power(s.array(), s.int());
        lu => linalg::lu(s.array()).map(|lu| vec![lu.p, lu.l, lu.u]);
        cholesky => linalg::cholesky(s.array());
        qr => linalg::qr(s.array()).map(qr);
        qr_full => linalg::qr_full(s.array()).map(qr);
        svd => linalg::svd(s.array()).map(svd);
        svd_full => linalg::svd_full(s.array()).map(svd);
        svdvals => linalg::svdvals(s.array());
        eigh => linalg::eigh(s.array()).map(eigh);
        eigvalsh => linalg::eigvalsh(s.array());
        eigh_generalized => linalg::eigh_generalized(s.array(), s.array()).map(eigh);
        eig => linalg::eig(s.array()).and_then(|eigen| {
            let order = order(&eigen.values)?;
            let columns = order.expand_dims(-2)?.broadcast_like(&eigen.vectors)?;
            let vectors = eigen.vectors.take_along_axis(columns, -1)?.abs();
            Ok(vec![eigen.values.take_along_axis(order, -1)?, vectors])
        });
        eigvals => linalg::eigvals(s.array()).and_then(|values| {
            values.take_along_axis(order(&values)?, -1)
        });
        matrix_rank => linalg::matrix_rank(s.array(), rtol(s));
        pinv => linalg::pinv(s.array(), rtol(s));
        lstsq => linalg::lstsq(s.array(), s.array(), rtol(s))
            .map(|fit| vec![fit.x, fit.residuals, fit.rank, fit.s]);
        matrix_norm => linalg::matrix_norm(s.array(), NORMS[s.count() % NORMS.len()]);
    }
    .into_iter()
    .chain::<[(_, Call<I>); _]>([
        ("Pca::fit", |s| pca(s, |x, count| Pca::fit(x, count))),
        ("Pca::fit_uncentered", |s| pca(s, |x, count| Pca::fit_uncentered(x, count))),
    ])
    .collect()
}

const NORMS: [MatrixNorm; 8] = [
    MatrixNorm::Frobenius,
    MatrixNorm::Nuclear,
    MatrixNorm::MaxSingularValue,
    MatrixNorm::MinSingularValue,
    MatrixNorm::MaxColumnSum,
    MatrixNorm::MinColumnSum,
    MatrixNorm::MaxRowSum,
    MatrixNorm::MinRowSum,
];

/// 0 stands for the default.
fn rtol<I: Integer + Element>(s: &mut dyn Source<I>) -> Option<f64> {
    Some(s.float()).filter(|&rtol| rtol != 0.0)
}

fn qr(qr: Qr) -> Vec<NdArray> {
    vec![qr.q.abs(), qr.r.abs()]
}

fn svd(svd: Svd) -> Vec<NdArray> {
    vec![svd.u.abs(), svd.s, svd.vh.abs()]
}

fn eigh(eigen: Eigen) -> Vec<NdArray> {
    vec![eigen.values, eigen.vectors.abs()]
}

/// An order in which neither conjugates nor rounding make ties.
fn order(values: &NdArray) -> Result<NdArray> {
    (values.real() + values.imag() * 0.7).argsort(-1)
}

fn pca<I: Integer + Element>(
    s: &mut dyn Source<I>,
    fit: fn(&NdArray, usize) -> Result<Pca>,
) -> Result<Vec<NdArray>> {
    let x = s.array();
    let pca = fit(&x, s.count())?;
    let scores = pca.transform(&x)?;
    let fitted = [pca.components(), pca.explained_variance(), pca.explained_variance_ratio()];
    Ok(fitted.into_iter().cloned().chain([pca.inverse_transform(&scores)?, scores]).collect())
}
