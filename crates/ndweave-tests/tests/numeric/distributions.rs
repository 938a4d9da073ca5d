//! The gamma and Poisson distributions, and those that are composed from others, each against its law.

use std::f64::consts::PI;

use ndweave::DType::*;
use ndweave::autodiff::grad;
use ndweave::random::Rng;
use ndweave::{self as nd, ErrorKind, NdArray, Result, array, s};
use ndweave_tests::turn::turn;

use crate::random::{SAMPLE, are_independent, follows, is_uniform, normal_cdf};

const COUNT: usize = SAMPLE / 4;

fn log_gamma(x: f64) -> f64 {
    nd::scalar(x).lgamma().unwrap().item().unwrap()
}

/// The regularised lower incomplete gamma function, by its series.
fn gamma_cdf(shape: f64, x: &NdArray) -> Result<NdArray> {
    let whole = log_gamma(shape + 1.0);
    x.map(|x: f64| {
        let terms = (1..).scan(1.0, |term, k| {
            *term *= x / (shape + f64::from(k));
            Some(*term)
        });
        (1.0 + terms.take_while(|&term| term > 1e-17).sum::<f64>())
            * (shape * x.ln() - x - whole).exp()
    })
}

#[test]
fn floats_follow_their_laws_independently() -> Result<()> {
    let (_turn, rng) = (turn(), &mut Rng::new(3));
    let mut all = Vec::new();
    for shape in [0.05, 0.6, 1.0, 2.5, 40.0] {
        all.push(gamma_cdf(shape, &(rng.gamma(shape, 3, COUNT, F64)? / 3))?);
    }
    // So large a shape is normal, but for a skew that no sample shows.
    all.push(normal_cdf(&((rng.gamma(1e18, 1, COUNT, F64)? - 1e18) / 1e9)));
    all.push(gamma_cdf(3.5, &(rng.chisquare(7, COUNT, F32)? / 2))?);
    all.push(rng.beta(0.5, 0.5, COUNT, F64)?.sqrt().asin() * (2.0 / PI));
    all.push(rng.beta(0.02, 1, COUNT, F64)?.pow(0.02)?);
    all.push(rng.beta(2, 3, COUNT, F64)?.map(|x: f64| x * x * (6.0 - 8.0 * x + 3.0 * x * x))?);
    all.push(rng.standard_t(1, COUNT, F64)?.atan() / PI + 0.5);
    all.push(rng.standard_t(2, COUNT, F64)?.map(|t: f64| 0.5 + t / (2.0 * (2.0 + t * t).sqrt()))?);
    all.push(normal_cdf(&((rng.lognormal(1, 2, COUNT, F64)?.log() - 1) / 2)));
    let laplace = (rng.laplace(-3, 2, COUNT, F64)? + 3) / 2;
    all.push(laplace.map(|x: f64| if x < 0.0 { x.exp() / 2.0 } else { 1.0 - (-x).exp() / 2.0 })?);
    for (k, u) in all.iter().enumerate() {
        assert!(is_uniform(u), "{k}");
        assert!(are_independent(&u.slice(s![..;2])?, &u.slice(s![1..;2])?), "{k}");
    }
    Ok(())
}

#[test]
fn counts_follow_their_laws() -> Result<()> {
    let (_turn, rng) = (turn(), &mut Rng::new(4));
    for mean in [0.01, 1.0, 9.9, 10.0, 37.5, 900.0] {
        let chance =
            |k: i32| (f64::from(k) * f64::ln(mean) - mean - log_gamma(f64::from(k + 1))).exp();
        assert!(
            follows(&rng.poisson(mean, SAMPLE, I64)?, &Vec::from_iter((0..1200).map(chance))),
            "{mean}"
        );
    }
    let vast = rng.poisson(4e18, COUNT, I64)? - 4_000_000_000_000_000_000i64;
    assert!(is_uniform(&normal_cdf(&(&vast / 2e9))) && follows(&(vast & 15), &[1.0; 16]));
    for p in [0.02, 0.7] {
        let chances = Vec::from_iter((0..2000).map(|k| p * f64::powi(1.0 - p, k)));
        assert!(follows(&(rng.geometric(p, COUNT, I64)? - 1), &chances), "{p}");
    }
    assert_eq!(
        rng.poisson(0, 2, I64)? + rng.gamma(0, 1, 2, F64)? + rng.geometric(1, 2, I64)?,
        array![1, 1]
    );
    Ok(())
}

#[test]
fn vectors_follow_their_laws() -> Result<()> {
    let (_turn, rng) = (turn(), &mut Rng::new(5));
    // The first share is beta, and what is left is shared independently of it.
    let shares = rng.dirichlet(array![1.0, 0.0, 2.0, 1.0], COUNT, F64)?;
    let rest = 1.0 - shares.column(0)?;
    let (u, v) = (rest.pow(3)?, (shares.column(2)? / &rest).square());
    assert!(
        is_uniform(&u)
            && is_uniform(&v)
            && are_independent(&u, &v)
            && !shares.column(1)?.any(..)?.item::<bool>()?
    );
    assert!(rng.dirichlet(array![1e-4, 1e-4], 1000, F64)?.sum(1)?.allclose(1, 1e-12, 0.0)?);

    let counts = rng.multinomial(3, array![2, 0, 5, 1, 2], COUNT, I64)?;
    let chance = |code: i32| {
        let counts = [0, 1, 2, 3, 4].map(|k| code >> (2 * k) & 3);
        let term = |(count, weight): (i32, f64)| {
            weight.powi(count) / log_gamma(f64::from(count + 1)).exp()
        };
        f64::from(counts.iter().sum::<i32>() == 3)
            * counts.into_iter().zip([2.0, 0.0, 5.0, 1.0, 2.0]).map(term).product::<f64>()
    };
    assert!(follows(
        &counts.matmul(array![1, 4, 16, 64, 256])?,
        &Vec::from_iter((0..1024).map(chance))
    ));

    let x = rng.multivariate_normal(array![1, -2], array![[4, 2], [2, 10]], COUNT, F64)?
        - array![1, -2];
    let (u, v) =
        (normal_cdf(&(x.column(0)? / 2)), normal_cdf(&((x.column(1)? - x.column(0)? / 2) / 3)));
    assert!(is_uniform(&u) && is_uniform(&v) && are_independent(&u, &v));
    let line = rng.multivariate_normal(array![0, 0], array![[1, 2], [2, 4]], COUNT, F64)?;
    assert!(
        is_uniform(&normal_cdf(&line.column(0)?))
            && line.column(1)?.allclose(line.column(0)? * 2, 0.0, 1e-6)?
    );

    let [mut first, mut second] = [rng.spawn(), rng.spawn()];
    let [u, v, own] =
        [&mut first, &mut second, rng].map(|rng| rng.uniform(0, 1, COUNT, F64).unwrap());
    assert!(are_independent(&u, &v) && are_independent(&u, &own));
    Ok(())
}

#[test]
fn a_bad_parameter_is_named_and_leaves_the_generator_alone() {
    let (_turn, rng) = (turn(), &mut Rng::new(6));
    let outcomes = [
        (rng.gamma(-1, 1, 3, F64), "Rng::gamma: shape must be at least 0"),
        (rng.beta(1, 0, 3, F64), "Rng::beta: b must be above 0"),
        (rng.chisquare(f64::NAN, 3, F64), "freedom must be above 0"),
        (rng.standard_t(1, 3, I64), "not defined for I64"),
        (rng.laplace(0, -1, 3, F64), "scale must be at least 0"),
        (rng.poisson(1e19, 3, I64), "mean must be from 0 to 9.2e18"),
        (rng.poisson(1, 3, U8), "not U8"),
        (rng.geometric(0, 3, I64), "p must be above 0"),
        (rng.dirichlet(array![0, 0], 3, F64), "not all 0"),
        (rng.multinomial(300, array![1, 1], 3, U8), "n must be from 0 to 255"),
        (
            rng.multivariate_normal(array![0, 0], array![[1, 2], [2, 1]], 3, F64),
            "negative eigenvalue -1",
        ),
    ];
    for (outcome, wanted) in outcomes {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
    assert_eq!(*rng, Rng::new(6));
}

#[test]
fn a_gamma_draw_has_a_gradient_by_its_scale_alone() -> Result<()> {
    let (_turn, two) = (turn(), array![2.0]);
    let by_scale = grad(&two, |scale| Rng::new(7).gamma(3, scale, 9, F64)?.sum(..))?;
    assert!(by_scale.allclose(Rng::new(7).gamma(3, 1, 9, F64)?.sum(..)?, 1e-12, 0.0)?);
    let by_shape = grad(&two, |shape| Rng::new(7).gamma(shape, 1, 9, F64)?.sum(..));
    assert_eq!(by_shape.unwrap_err().kind(), ErrorKind::Gradient);
    Ok(())
}
