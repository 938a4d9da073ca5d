//! Bad input names its cause, and leaves nothing behind.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use ndweave::DType::F64;
use ndweave::ErrorKind::{self, DType, Gradient, Index, Shape, Value};
use ndweave::autodiff::{checkpoint, custom, grad, jacobian, jvp, vjp};
use ndweave::learn::softmax_cross_entropy;
use ndweave::{self as nd, Complex, Error, NdArray, Result, array, runtime};
use ndweave_tests::turn::turn;

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn inputs_and_results_are_checked() -> Result<()> {
    let _turn = turn();
    let x = array![1.0, 2.0];
    assert_fails(grad(&x, |x| Ok(x.clone())), Shape, "grad: the result has shape (2)");
    assert_fails(grad(&x, |x| x.argmax(0)), DType, "the result is I64");
    assert_fails(grad(&x, |x| (x * Complex::new(0.0, 1.0)).sum(0)), DType, "the result is C128");
    assert_fails(
        grad(&(x.clone(), array![1]), |(x, _)| x.sum(0)),
        DType,
        "\"1\" in the input is I32",
    );
    assert_fails(grad(&x, |x| x.sum(3)), ErrorKind::Axis, "sum: ");
    assert_fails(
        jacobian(&array![Complex::new(1.0, 0.0)], |z| Ok(z.exp())),
        DType,
        "four real ones",
    );

    let same = |x: &Vec<NdArray>| Ok(x.clone());
    assert_fails(
        jvp(&vec![x.clone()], &vec![], same),
        Value,
        "\"0\" is in the input, but not in the tangent",
    );
    assert_fails(
        jvp(&vec![x.clone()], &vec![array![1.0]], same),
        Shape,
        "in the tangent has shape (1)",
    );
    let (_, pullback) = vjp(&x, |x| Ok(x.exp()))?;
    assert_fails(pullback.apply(&array![[1.0, 2.0]]), Shape, "the cotangent has shape (1,2)");
    assert_fails(pullback.apply(&(&x * Complex::new(0.0, 1.0))), DType, "the result is real");

    assert_fails(softmax_cross_entropy(&x, nd::scalar(-1)), Index, "label -1 is not one of 2");
    assert_fails(softmax_cross_entropy(&x, nd::scalar(0.5)), Value, "not a whole number");
    Ok(())
}

#[test]
fn no_gradient_is_lost_in_silence() {
    let _turn = turn();
    let x = array![1.0, 2.0];
    let losers: [fn(&NdArray) -> Result<NdArray>; 5] = [
        |x| x.map(f64::exp),
        |x| array![1.0].zip_map(x, |a: f64, b: f64| a + b),
        |x| x.clone().as_mut_slice::<f64>().map(|_| x.clone()),
        |x| x.clone().elements_mut::<f64, 1>().map(|_| x.clone()),
        |x| custom(x, |y| Ok(x * y), |_, _, dy| Ok(dy.clone())),
    ];
    for loser in losers {
        assert_fails(grad(&x, |x| loser(x)?.sum(..)), Gradient, "gradient");
        assert_fails(jvp(&x, &x, loser), Gradient, "gradient");
    }
    let capturing =
        |x: &NdArray, captured: NdArray| checkpoint(x, move |x| Ok(x * &captured))?.sum(..);
    assert_fails(grad(&x, |x| capturing(x, x.clone())), Gradient, "captures");
    assert_fails(
        grad(&x, |x| grad(x, |inner| capturing(x, inner.clone()))?.sum(..)),
        Gradient,
        "captures",
    );
    let calls = AtomicI32::new(1);
    let fickle = move |x: &NdArray| x.roll(calls.fetch_add(1, Relaxed), 0);
    assert_fails(grad(&x, |x| checkpoint(x, fickle)?.row(0)), Value, "another result");
    let copied =
        |x: &NdArray| custom(x, |x| Ok(x.clone()), |_, _, dy| Ok(dy.to_vec::<f64>()?.into()));
    assert_eq!(grad(&x, |x| copied(x)?.sum(..)).unwrap(), array![1, 1]);
    assert_eq!(
        jacobian(&x, |x| copied(x)?.tile([2])).unwrap(),
        array![[1, 0], [0, 1], [1, 0], [0, 1]]
    );
    assert_fails(jvp(&x, &x, copied), Gradient, "by array operations");
    let summed = |x: &NdArray| custom(x, |x| x.sum(..), |_, _, dy| Ok(dy.clone()));
    assert_fails(
        grad(&x, summed),
        Shape,
        "the custom rule's result has shape (), but its input has (2)",
    );
}

#[test]
fn a_failed_write_keeps_the_gradient() -> Result<()> {
    let _turn = turn();
    let gradient = grad(&array![1.0, 2.0], |x| {
        let mut y = x.square();
        assert!(y.set(0, Complex::new(1.0, 1.0)).is_err());
        y.sum(..)
    })?;
    assert_eq!(gradient, array![2, 4]);
    Ok(())
}

#[test]
fn an_error_or_a_panic_leaves_no_trace() -> Result<()> {
    let (_turn, x) = (turn(), nd::ones(1 << 22, F64)?);
    for panics in [false, true] {
        let (before, mut escaped) = (runtime::memory().in_use, NdArray::default());
        let failing = |x: &NdArray| {
            escaped = x.exp().cumsum(0)?.sin().slice(..2)?.copy();
            assert!(!panics);
            Err(Error::other("no"))
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| grad(&x, failing)));
        assert!(outcome.map_or(panics, |result| result.is_err()));
        // Tests that take no turn hold far less than one such array.
        assert!(!escaped.is_traced() && runtime::memory().in_use < before + 4 * x.size());
        assert_eq!(grad(&escaped, |y| (y * &escaped).sum(..))?, escaped);
        escaped.as_mut_slice::<f64>()?[0] = 1.0;
    }
    Ok(())
}
