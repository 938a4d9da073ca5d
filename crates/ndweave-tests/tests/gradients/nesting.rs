//! Derivatives of derivatives, rules of the user's own, and points where a formula has to be chosen.

use ndweave::DType::{BF16, C128, F16, F32, F64};
use ndweave::autodiff::{checkpoint, custom, grad, hessian, jacobian, jvp, value_and_grad, vjp};
use ndweave::linalg::{det, lstsq, qr_full, svd_full};
use ndweave::random::Rng;
use ndweave::{self as nd, NdArray, Result, array, fft, learn, s, scalar};
use ndweave_tests::turn::turn;

use crate::assert_close;

/// The derivative of this `order`. Bit `k` of `modes` says whether number `k` is taken forwards.
fn derivative(
    order: u32,
    modes: u32,
    x: &NdArray,
    f: &dyn Fn(&NdArray) -> Result<NdArray>,
) -> Result<NdArray> {
    let inner = |x: &NdArray| derivative(order - 1, modes >> 1, x, f);
    match (order, modes & 1) {
        (0, _) => f(x),
        (_, 0) => grad(x, inner),
        _ => Ok(jvp(x, &scalar(1.0), inner)?.1),
    }
}

#[test]
fn modes_nest_in_any_order() -> Result<()> {
    let _turn = turn();
    // It is x⁶, by way of writes, a gather, a product with a zero in it, and a determinant.
    let power = |x: &NdArray| {
        let mut a = nd::zeros([2, 2], F64)?;
        a.set_diagonal(x)?;
        a.row_mut(1)?.try_mul_assign(x.log().exp())?;
        let cube =
            (a.take([0, 0, 0], 0)?.column(0)? - array![0.0, 0.0, 1.5]).prod(0)? + 1.5 * x.square();
        Ok(det(a)? * cube)
    };
    for modes in 0..16 {
        assert_close(&derivative(4, modes, &scalar(1.5), &power)?, &scalar(360.0 * 2.25), 1e-12);
    }
    Ok(())
}

#[test]
fn an_inner_derivative_takes_what_it_captures_for_a_constant() -> Result<()> {
    let _turn = turn();
    for modes in 0..4 {
        let outer = |x: &NdArray| Ok(x * derivative(1, modes >> 1, x, &|y| Ok(x + y))?);
        assert_eq!(derivative(1, modes, &scalar(3.0), &outer)?, scalar(1.0));
    }
    Ok(())
}

#[test]
fn a_pullback_can_be_used_again_and_differentiated() -> Result<()> {
    let _turn = turn();
    let (_, pullback) = vjp(&array![1.0, 2.0], |x| Ok((x.square(), x.argmax(0)?)))?;
    let pull = |dy: &NdArray| pullback.apply(&(dy.clone(), scalar(0)));
    assert_eq!(pull(&array![1.0, 0.0])?, array![2.0, 0.0]);
    assert_eq!(jacobian(&array![0.0, 0.0], pull)?, array![[2.0, 0.0], [0.0, 4.0]]);
    Ok(())
}

#[test]
fn a_jacobian_has_the_axes_of_the_result_and_then_the_input() -> Result<()> {
    let _turn = turn();
    let a = nd::arange(0, 12, 1, F64)?.reshape([2, 3, 2])?;
    assert_eq!(jacobian(&array![1.0, 1.0], |x| a.matmul(x))?, a);
    assert_eq!(jacobian(&nd::ones([3, 2], F64)?, |x| (&a * x).sum([1, 2]))?, a);
    assert_close(
        &jacobian(&nd::ones(3, F64)?, |x| fft::fft(x, 0))?,
        &fft::fft(nd::eye(3, C128)?, 0)?,
        1e-15,
    );
    assert_eq!(jacobian(&array![1.0], |_| Ok(array![2.0, 3.0]))?, array![[0.0], [0.0]]);
    assert_eq!(jacobian(&nd::ones(0, F64)?, |x| x.pad([(1, 1)], 0))?.shape(), [2, 0]);
    let at_zeros = hessian(&array![0.0, 0.0, 3.0], |x| x.prod(0))?;
    assert_eq!(at_zeros, array![[0, 3, 0], [3, 0, 0], [0, 0, 0]]);
    Ok(())
}

#[test]
fn checkpoints_and_custom_rules_have_the_derivatives_of_their_functions() -> Result<()> {
    let _turn = turn();
    let plain = |x: &NdArray| Ok((x * 2.0).sin() * x);
    let checkpointed = |x: &NdArray| {
        let (y, _) = checkpoint(&(x.clone(), scalar(2)), |(x, k)| {
            Ok((checkpoint(&(x * k), |x| Ok(x.sin()))?, x.floor()))
        })?;
        Ok(y * x)
    };
    let by_hand =
        |x: &NdArray| Ok(custom(&(x * 2.0), |x| x.map(f64::sin), |x, _, dy| Ok(dy * x.cos()))? * x);
    for (order, modes) in (1..4).flat_map(|order| (0..1 << order).map(move |modes| (order, modes)))
    {
        let at =
            |f: &dyn Fn(&NdArray) -> Result<NdArray>| derivative(order, modes, &scalar(0.7), f);
        assert_close(&at(&checkpointed)?, &at(&plain)?, 1e-14);
        assert_close(&at(&by_hand)?, &at(&plain)?, 1e-14);
    }
    let straight_through =
        |x: &NdArray| custom(x, |x| Ok(x.round()), |_, _, dy| Ok(dy.clone()))?.square().sum(..);
    assert_eq!(value_and_grad(&array![1.4], straight_through)?, (scalar(1.0), array![2.0]));
    Ok(())
}

#[test]
fn a_draw_moves_with_its_parameters() -> Result<()> {
    let _turn = turn();
    type Draw = fn(&mut Rng, &NdArray) -> Result<NdArray>;
    let draws: [Draw; 4] = [
        |rng, p| rng.normal(p.row(0)?, p.row(1)?, [5, 2], F64),
        |rng, p| rng.uniform(p.row(0)?, p.slice(s![1, 0])?, [5, 2], F64),
        |rng, p| rng.exponential(p.row(1)?, [5, 2], F64),
        |rng, p| learn::dropout(p.square(), 0.5, rng),
    ];
    let (p, v) = (array![[0.5, -1.0], [2.0, 3.0]], array![[1.0, 2.0], [-3.0, 0.5]]);
    for draw in draws {
        let f = |p: &NdArray| draw(&mut Rng::new(7), p);
        let slope = (f(&(&p + &v * 1e-5))? - f(&(&p - &v * 1e-5))?) / 2e-5;
        assert_close(&jvp(&p, &v, f)?.1, &slope, 1e-9);
        assert_close(&(grad(&p, |p| f(p)?.sum(..))? * &v).sum(..)?, &slope.sum(..)?, 1e-9);
    }
    Ok(())
}

#[test]
fn special_points_have_finite_gradients() -> Result<()> {
    let _turn = turn();
    let singular = array![[1.0, 2.0], [2.0, 4.0]];
    assert_close(&grad(&singular, |a| det(a))?, &array![[4, -2], [-2, 1]], 1e-14);
    let fit = grad(&nd::eye(2, F64)?, |a| lstsq(a, array![1.0, 2.0], None)?.x.sum(..))?;
    assert_close(&fit, &array![[-1, -2], [-1, -2]], 1e-14);
    let ruled_out = array![[f64::NEG_INFINITY; 2], [0.0; 2]];
    assert_eq!(grad(&ruled_out, |x| x.logsumexp(1)?.exp().sum(..))?, array![[0, 0], [1, 1]]);
    assert_eq!(grad(&array![0.0], |x| x.hypot(0)?.sum(..))?, array![0]);
    assert_eq!(grad(&array![2.0, 2.0], |x| x.median(0))?, array![0.5, 0.5]);
    assert_eq!(grad(&array![f64::NAN, 2.0], |x| x.nanmean(0))?, array![0, 1]);
    let far = array![3e30f32, 4e30];
    assert_close(&grad(&far, |x| nd::linalg::vector_norm(x, 2.0, 0))?, &array![0.6, 0.8], 1e-6);
    let by_labels =
        grad(&array![[0.0, 1.0]], |y| learn::Loss::CrossEntropy.score(y, array![[0.25, 0.5]]))?;
    assert_close(&by_labels, &array![[4f64.ln(), 2f64.ln()]], 1e-15);
    Ok(())
}

#[test]
fn the_span_of_the_vectors_that_complete_a_basis_has_a_derivative() -> Result<()> {
    let _turn = turn();
    let a = Rng::new(1).normal(0, 1, [5, 2], F64)?;
    let through = |basis: fn(&NdArray) -> Result<NdArray>| {
        grad(&a, |a| basis(a)?.slice(s![.., 2..])?.cumsum(0)?.square().sum(..))
    };
    let outside = |a: &NdArray| nd::eye(5, F64)?.try_sub(a.matmul(nd::linalg::pinv(a, None)?)?);
    let wanted = grad(&a, |a| outside(a)?.cumsum(0)?.square().sum(..))?;
    assert_close(&through(|a| Ok(qr_full(a)?.q))?, &wanted, 1e-12);
    assert_close(&through(|a| Ok(svd_full(a)?.u))?, &wanted, 1e-12);
    Ok(())
}

#[test]
fn a_gradient_has_the_dtype_of_its_input() -> Result<()> {
    let _turn = turn();
    let f = |x: &NdArray| {
        let h = nd::signal::Conv1d::new()
            .apply(x, x.slice(s![.., ..3])?.expand_dims(0)?)?
            .standardize(-1, 1e-3)?;
        (h.softmax(-1)? * h.gelu() + x.matmul(x.t())?.mean(..)? + x.std(.., 0)?).cumsum(-1)?.max(..)
    };
    let x = Rng::new(2).normal(0, 1, [2, 9], BF16)?.cast(F16).cast(F64);
    for (dtype, tolerance) in [(F32, 1e-5), (F16, 1e-2), (BF16, 1e-1)] {
        let (gradient, (_, slope)) = (grad(&x.cast(dtype), f)?, jvp(&x.cast(dtype), &x, f)?);
        assert_eq!((gradient.dtype(), slope.dtype()), (dtype, dtype));
        assert_close(&gradient, &grad(&x, f)?, tolerance);
    }
    Ok(())
}

#[test]
fn threads_can_share_one_trace() -> Result<()> {
    let _turn = turn();
    let gradient = grad(&array![1.0, 2.0], |x| {
        let power = |k: i32| (0..200).try_fold(x.pow(k)?, |y, _| y.try_add(0))?.sum(..);
        std::thread::scope(|scope| {
            let threads = [1, 2, 3].map(|k| scope.spawn(move || power(k)));
            threads
                .into_iter()
                .try_fold(scalar(0.0), |sum, thread| Ok(sum + thread.join().unwrap()?))
        })
    })?;
    assert_eq!(gradient, array![6.0, 17.0]);
    Ok(())
}

#[test]
fn a_determinant_has_the_derivatives_of_its_polynomial_at_any_rank() -> Result<()> {
    let _turn = turn();
    let polynomial = |a: &NdArray| nd::linalg::cross(a.row(0)?, a.row(1)?, 0)?.dot(a.row(2)?);
    let tenths = nd::arange(1, 10, 1, F64)?.reshape([3, 3])? / 10;
    for a in [
        nd::eye(3, F64)?,
        tenths.clone(),
        tenths.round(),
        nd::ones([3, 3], F64)?,
        tenths.zeros_like(),
    ] {
        assert_close(&hessian(&a, |a| det(a))?, &hessian(&a, polynomial)?, 1e-13);
        assert_close(
            &jvp(&a, &a.t().exp(), |a| det(a))?.1,
            &jvp(&a, &a.t().exp(), polynomial)?.1,
            1e-13,
        );
    }
    let vast = array![[1e20f32, 0.0], [0.0, 1e20]];
    assert_close(&grad(&vast, |a| det(a))?, &vast, 1e-6);
    Ok(())
}
