//! Particular matrices, and what bad ones give.

use ndweave::DType::{C64, F32, F64};
use ndweave::learn::Pca;
use ndweave::linalg::{self, MatrixNorm, Triangle};
use ndweave::{self as nd, Complex, ErrorKind, NdArray, Result, array, runtime, s};
use ndweave_tests::turn::turn;

fn noise(shape: [usize; 2], seed: u64) -> NdArray {
    let mut rng = fastrand::Rng::with_seed(seed);
    NdArray::from_fn(shape, |_| rng.f64() - 0.5).unwrap()
}

#[test]
fn an_error_says_which_matrix_and_why() -> Result<()> {
    fn fails<T: std::fmt::Debug>(result: Result<T>, message: &str) {
        let error = result.unwrap_err();
        assert_eq!((error.kind(), &*error.to_string()), (ErrorKind::LinAlg, message));
    }
    let _turn = turn();
    let mut batch = nd::eye(3, F64)?.broadcast_to([40, 500, 3, 3])?;
    for at in [[39, 499], [17, 2], [25, 0]] {
        batch.set(s![at[0], at[1], 1, 1], 0)?;
    }
    let which = "the matrix at [17, 2] in shape (40,500,3,3)";
    fails(linalg::inv(&batch), &format!("inv: {which} is singular"));
    fails(
        linalg::solve_triangular(&batch, array![1, 2, 3], Triangle::Upper),
        &format!("solve_triangular: {which} is singular"),
    );
    let minor = "is not positive definite: its leading minor of order 2 is not positive";
    fails(linalg::cholesky(&batch), &format!("cholesky: {which} {minor}"));
    fails(
        linalg::eigh_generalized(nd::eye(2, F64)?, array![[1, 2], [2, 1]]),
        &format!("eigh_generalized: the second matrix of shape (2,2) {minor}"),
    );
    fails(
        linalg::eigh_generalized(array![[1e200]], array![[1e-200]]),
        "eigh_generalized: an eigenvalue overflows F64",
    );
    fails(
        linalg::solve(array![[[1]], [[0]]], nd::ones([3, 2, 1, 1], F64)?),
        "solve: the matrix at [1] in shape (2,1,1) is singular",
    );

    for bad in [f64::NAN, f64::NEG_INFINITY] {
        let a = &array![[1.0, 0.0], [bad, 1.0]];
        let calls = [
            ("lu", linalg::lu(a).map(drop)),
            ("qr", linalg::qr(a).map(drop)),
            ("svd", linalg::svd(a).map(drop)),
            ("eig", linalg::eig(a).map(drop)),
            ("eigh", linalg::eigh(a).map(drop)),
            ("det", linalg::det(a).map(drop)),
            ("cholesky", linalg::cholesky(a).map(drop)),
            ("solve", linalg::solve(a, array![1, 1]).map(drop)),
            ("pinv", linalg::pinv(a, None).map(drop)),
        ];
        for (name, result) in calls {
            fails(result, &format!("{name}: the matrix of shape (2,2) holds NaN or infinity"));
        }
    }
    assert_eq!(linalg::pinv(array![[1]], Some(f64::NAN)).unwrap_err().kind(), ErrorKind::Value);
    Ok(())
}

#[test]
fn equal_rows_are_singular_whatever_their_values() -> Result<()> {
    for x in 1..200 {
        let a = array![[x, 3, 1], [1, 5, 2], [x, 3, 1]];
        assert!(linalg::inv(&a).is_err() && linalg::det(&a)?.item::<f64>()? == 0.0, "{x}");
    }
    Ok(())
}

#[test]
fn substitution_divides_by_each_pivot() -> Result<()> {
    // The reciprocal of 49 rounds, and that of a subnormal number overflows.
    for (dtype, pivot) in [(F64, 49.0), (F32, 41.0), (F32, 1e-40), (F64, 1e-310)] {
        let mut diagonal = nd::full(40, pivot, dtype)?;
        diagonal.set([0], 1)?;
        let (a, ones) = (nd::diag(&diagonal, 0)?, diagonal.ones_like());
        assert_eq!(linalg::solve(&a, &diagonal)?, ones);
        assert_eq!(linalg::solve(&a, &a)?, nd::eye(40, dtype)?);
        assert_eq!(linalg::solve_triangular(&a, &diagonal, Triangle::Lower)?, ones);
    }
    Ok(())
}

#[test]
fn the_minor_that_fails_is_found_in_a_large_matrix() -> Result<()> {
    for at in [0, 63, 64, 130, 199] {
        let mut a = nd::eye(200, F32)?;
        a.set([at, at], -1)?;
        let message = linalg::cholesky(&a).unwrap_err().to_string();
        assert!(message.contains(&format!("order {} is", at + 1)), "{message}");
    }
    Ok(())
}

#[test]
fn eigh_reads_only_the_lower_triangle_and_conjugates_nothing() -> Result<()> {
    let z = |re, im| Complex::<f64>::new(re, im);
    let a = array![[z(3.0, 0.0), z(0.0, 2.0)], [z(0.0, -2.0), z(0.0, 0.0)]];
    for order in [nd::Order::C, nd::Order::F] {
        let mut lower = a.to_order(order)?;
        lower.set([0, 1], f64::NAN)?;
        let eigen = linalg::eigh(&lower)?;
        assert!(eigen.values.allclose(array![-1, 4], 1e-14, 0.0)?);
        assert!(a.matmul(&eigen.vectors)?.allclose(&eigen.vectors * &eigen.values, 0.0, 1e-14)?);
        assert_eq!(linalg::eigh(lower.t()).unwrap_err().kind(), ErrorKind::LinAlg);
    }
    Ok(())
}

#[test]
fn eigh_converges_where_products_of_entries_underflow() -> Result<()> {
    for (dtype, epsilon, tiny) in [(F32, f32::EPSILON.into(), 1e-25), (F64, f64::EPSILON, 1e-170)] {
        // The values of this path are 1, -1 and next to 0.
        for n in [5, 64] {
            let mut weights = nd::full(n - 1, tiny, dtype)?;
            weights.set([-1], 1)?;
            let a = nd::diag(&weights, -1)? + nd::diag(&weights, 1)?;
            let mut wanted = nd::zeros(n, F64)?;
            wanted.put([0, -1], array![-1.0, 1.0], 0)?;

            let (eigen, allowed) = (linalg::eigh(&a)?, n as f64 * epsilon);
            assert!(linalg::eigvalsh(&a)?.allclose(&wanted, 0.0, allowed)?);
            assert!(eigen.values.allclose(&wanted, 0.0, allowed)?);
            let product = (&eigen.vectors * &eigen.values).matmul(eigen.vectors.t())?;
            assert!(product.allclose(&a, 0.0, allowed)?);
        }
    }
    Ok(())
}

#[test]
fn eigh_converges_on_sparse_graphs() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(0);
    let edges = NdArray::from_fn([100, 150, 150], |_| f32::from(rng.u8(..150) == 0))?.tril(-1)?;
    let (a, allowed) = (&edges + edges.matrix_transpose()?, 150.0 * f64::from(f32::EPSILON));
    let eigen = linalg::eigh(&a)?;
    let stretched = &eigen.vectors * eigen.values.expand_dims(1)?;
    assert!(stretched.matmul(eigen.vectors.matrix_transpose()?)?.allclose(&a, 0.0, allowed)?);
    assert!(linalg::eigvalsh(&a)?.allclose(&eigen.values, 0.0, allowed)?);
    Ok(())
}

#[test]
fn eigh_keeps_the_lesser_value_of_a_pair() -> Result<()> {
    assert_eq!(linalg::eigvalsh(array![[1e8f32, 0.0], [0.0, 1.0]])?, array![1.0, 1e8]);
    let a = array![[1.0, 1e-11], [1e-11, 1e-20]];
    for a in [a.flip(..)?, a] {
        assert!(linalg::eigh(a)?.values.allclose(array![9.9e-21, 1.0], 1e-15, 0.0)?);
    }
    Ok(())
}

#[test]
fn pca_in_f32_sees_small_variances_beside_large_units_and_means() -> Result<()> {
    // The variances span nine powers of ten, which `F64` can tell apart and `F32` cannot.
    let x = (noise([1000, 4], 4) * array![1.0, 3.0, 10.0, 5e4]).cast(F32);
    let wanted = linalg::svdvals(x.cast(F64) - x.cast(F64).mean(0)?)?.square() / 999;
    let pca = Pca::fit(&x, 4)?;
    assert_eq!((pca.components().dtype(), pca.explained_variance().dtype()), (F32, F32));
    assert!(pca.explained_variance().allclose(wanted, 1000.0 * f64::from(f32::EPSILON), 0.0)?);

    // Rounding moves a direction by epsilon times the mean, over the gap between the spreads.
    let x = (noise([1000, 3], 5) * array![1, 2, 4] + 1000).cast(F32);
    let wanted = linalg::svd(x.cast(F64))?.vh.abs();
    assert!(Pca::fit_uncentered(&x, 3)?.components().abs().allclose(wanted, 0.0, 2e-3)?);
    Ok(())
}

#[test]
fn a_tall_matrix_keeps_columns_that_are_close_to_each_other() -> Result<()> {
    // The second singular value is a fiftieth of the first.
    let a = noise([200_000, 2], 1) * 0.1 + 1.0;
    let wanted = linalg::eigvalsh(a.t().matmul(&a)?)?.flip(0)?.sqrt();
    let a = a.cast(F32);
    assert!(linalg::svdvals(&a)?.allclose(&wanted, 1e-3, 0.0)?);
    assert!(linalg::svdvals(linalg::qr(&a)?.r)?.allclose(&wanted, 1e-3, 0.0)?);
    Ok(())
}

#[test]
fn results_in_range_survive_steps_that_are_not() -> Result<()> {
    let spread = nd::diag(array![1e300, 1e300, 1e-300, 1e-300, 3.0], 0)?;
    assert!(linalg::det(&spread)?.allclose(3.0, 1e-15, 0.0)?);
    assert!(linalg::solve(&spread, spread.diagonal(0)?)?.allclose(1.0, 1e-15, 0.0)?);

    let huge = array![[3e38f32, 3e38], [3e38, -3e38]];
    assert!(linalg::solve(&huge, array![3e38f32, 0.0])?.allclose(0.5, 1e-6, 0.0)?);
    assert!(linalg::slogdet(&huge)?.logabsdet.allclose(1.8e77f64.ln(), 1e-6, 0.0)?);
    assert_eq!(linalg::matrix_rank(&huge, None)?.item::<i64>()?, 2);
    assert!(linalg::lstsq(&huge, array![3e38f32, 0.0], None)?.x.allclose(0.5, 1e-6, 0.0)?);
    let norm = linalg::matrix_norm(&huge / 4, MatrixNorm::Frobenius)?;
    assert!(norm.allclose(1.5e38, 1e-6, 0.0)?);
    let fit = linalg::lstsq(array![[1], [1]], array![[1.5e308, 1e-305], [1.5e308, 1e-305]], None)?;
    assert!(fit.x.allclose(array![[1.5e308, 1e-305]], 1e-15, 0.0)?);
    let norm = linalg::vector_norm(array![1e-300, 1e-300], 1.0 / 1100.0, 0)?;
    assert!(norm.allclose(1e-300 * 2f64.powi(550) * 2f64.powi(550), 1e-12, 0.0)?);

    let least = array![[4, 1], [1, 4]] * 5e-324;
    assert_eq!(linalg::eigvalsh(&least)?, array![3, 5] * 5e-324);
    assert!(linalg::solve(&least, least.sum(1)?)?.allclose(1.0, 1e-15, 0.0)?);
    Ok(())
}

#[test]
fn eig_sees_through_scaling_triangles_and_repeated_pairs() -> Result<()> {
    let a = noise([6, 6], 2);
    let (a, d) = (&a + a.t(), nd::pow(1e25, nd::arange(0, 6, 1, F64)?)?);
    let values = linalg::eigvals(&a * &d / d.expand_dims(1)?)?;
    assert!(values.real().sort(0)?.allclose(linalg::eigvalsh(&a)?, 0.0, 1e-13)?);

    let jordan = nd::eye(40, F32)? * 2 + nd::diag(nd::ones(39, F32)?, -1)?;
    assert_eq!(linalg::eigvals(&jordan)?, nd::full(40, 2, C64)?);

    let rotations = array![[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 0, -1], [0, 0, 1, 0]];
    assert_eq!(linalg::matrix_rank(linalg::eig(rotations)?.vectors, None)?.item::<i64>()?, 4);
    Ok(())
}

#[test]
fn large_matrices_are_right_at_any_thread_count_and_from_other_pools() -> Result<()> {
    use rayon::prelude::*;

    let _turn = turn();
    let a = noise([300, 300], 3);
    let check = || -> Result<bool> {
        let (svd, eigen, qr) = (linalg::svd(&a)?, linalg::eigh(&a + a.t())?, linalg::qr(&a)?);
        let near = |x: NdArray, y: &NdArray| x.allclose(y, 0.0, 300.0 * 16.0 * f64::EPSILON);
        Ok(near((svd.u * svd.s).matmul(svd.vh)?, &a)?
            && near((&eigen.vectors * eigen.values).matmul(eigen.vectors.t())?, &(&a + a.t()))?
            && near(qr.q.matmul(qr.r)?, &a)?
            && near(a.matmul(linalg::solve(&a, &a)?)?, &a)?)
    };
    for threads in [1, 2, 5] {
        runtime::set_num_threads(threads)?;
        assert!(check()?, "{threads} threads");
    }
    assert!((0..3).into_par_iter().all(|_| check().unwrap()));
    Ok(())
}
