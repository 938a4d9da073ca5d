//! What a gradient takes in work, memory and stack.

use ndweave::DType::{F32, F64};
use ndweave::autodiff::{checkpoint, grad, jvp, value_and_grad};
use ndweave::learn::{Adam, softmax_cross_entropy};
use ndweave::runtime::{memory, profile};
use ndweave::{self as nd, NdArray, Result, random::Rng, s, scalar};
use ndweave_tests::turn::turn;

type Step = fn(&mut NdArray, &NdArray, usize) -> Result<()>;

#[test]
fn a_loop_of_row_writes_costs_its_rows() -> Result<()> {
    let steps: [Step; 5] = [
        |a, x, i| a.set(i, (a.row(i - 1)? * x.row(i)?).tanh()),
        |a, x, i| a.row_mut(i)?.try_add_assign(x.t().column(i)?.sin()),
        |a, x, i| a.row_mut(i)?.try_mul_assign(x.slice(1..)?.row(i - 1)?),
        |a, x, i| a.put([i, i - 1], x.take([i], 0)? * a.row(i)?, 0),
        |a, x, i| a.set(s![i, 1..], x.ravel().slice(i..i + a.dim(1)? - 1)?),
    ];
    let _turn = turn();
    for (number, step) in steps.into_iter().enumerate() {
        for width in [64, 2000] {
            let cost = |rows: usize, is_forward: bool| {
                let x = nd::full([rows, width], 0.5, F64)?;
                let f = |x: &NdArray| {
                    let mut a = x.clone();
                    (1..rows).try_for_each(|i| step(&mut a, x, i))?;
                    a.sum(..)
                };
                let (outcome, work) = profile(|| {
                    if is_forward { jvp(&x, &x, f)?.1.eval() } else { grad(&x, f)?.eval() }
                });
                outcome
                    .map(|()| work.bytes_allocated() + work.bytes_copied() + 8 * work.operations())
            };
            for is_forward in [false, true] {
                let (few, many) = (cost(50, is_forward)?, cost(500, is_forward)?);
                assert!(
                    many <= 12 * few,
                    "step {number}, width {width}, {is_forward}: {few}, then {many}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_long_chain_is_computed_a_few_times_at_most() -> Result<()> {
    let (_turn, x) = (turn(), nd::full(5000, 0.5, F64)?);
    let (gradient, work) =
        profile(|| grad(&x, |x| (0..500).fold(x.clone(), |y, _| y.sin()).sum(..)));
    let slope = (0..500).fold([0.5f64, 1.0], |[y, slope], _| [y.sin(), slope * y.cos()])[1];
    assert!(gradient?.allclose(slope, 1e-10, 0.0)?);
    assert!(work.operations() <= 8 * 500 * x.size(), "{}", work.operations());
    Ok(())
}

#[test]
fn a_million_steps_need_little_stack() {
    let _turn = turn();
    let chain = |x: &NdArray| (0..1_000_000).fold(x.clone(), |y, _| -y);
    let body = move || -> Result<()> {
        let gradient = grad(&scalar(2.0), |x| {
            drop(chain(x));
            Ok(chain(x))
        })?;
        assert_eq!(gradient, scalar(1.0));
        assert!(grad(&scalar(2.0), |x| chain(x).sum(1)).is_err());
        Ok(())
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(body).unwrap().join().unwrap().unwrap();
}

#[test]
fn only_what_a_rule_needs_is_kept() -> Result<()> {
    let (_turn, x) = (turn(), nd::full(1 << 21, 0.5, F64)?);
    let stored = |y: NdArray| y.eval().map(|()| y);
    let costly = move |y: &NdArray| (0..4).try_fold(y.clone(), |y, _| stored(y.sin()));
    // How many arrays like `x` are alive at the end of `f`.
    let held = |is_forward: bool, f: &dyn Fn(&NdArray) -> Result<NdArray>| {
        let (before, mut after) = (memory().in_use, 0);
        let measured = |x: &NdArray| f(x)?.sum(..).inspect(|_| after = memory().in_use);
        let outcome =
            if is_forward { jvp(&x, &x, measured).map(drop) } else { grad(&x, measured).map(drop) };
        outcome.map(|()| (after.saturating_sub(before) as f64 / (8 * x.size()) as f64).round())
    };
    assert_eq!(held(false, &|x| (0..8).try_fold(x.clone(), |y, _| stored(y * 0.5 + x)))?, 1.0);
    assert_eq!(held(false, &|x| costly(x))?, 4.0);
    assert_eq!(held(false, &|x| checkpoint(x, costly))?, 1.0);
    assert_eq!(held(false, &|x| costly(x).map(|_| x.clone()))?, 0.0);
    assert!(held(true, &|x| (0..10).try_fold(x.clone(), |y, _| costly(&y)))? <= 6.0);
    Ok(())
}

#[test]
fn training_takes_no_more_memory_as_it_goes_on() -> Result<()> {
    let (_turn, mut rng) = (turn(), Rng::new(0));
    let (x, labels) =
        (rng.normal(0, 1, [1024, 32], F32)?, rng.integers(0, 10, 1024, nd::DType::I64)?);
    let mut model = (rng.normal(0, 0.1, [32, 1024], F32)?, rng.normal(0, 0.1, [1024, 10], F32)?);
    let (mut adam, mut outputs, mut used) = (Adam::new(1e-2), Vec::new(), Vec::new());
    for _ in 0..40 {
        let (loss, gradients) = value_and_grad(&model, |(first, second)| {
            let loss = softmax_cross_entropy(x.matmul(first)?.relu().matmul(second)?, &labels)?;
            outputs.push(loss.clone());
            Ok(loss)
        })?;
        adam.update(&mut model, &gradients)?;
        outputs.push(loss);
        used.push(memory().in_use);
    }
    // One step's hidden layer is 4 MiB.
    assert!(used[39] < used[1] + (2 << 20), "{used:?}");
    Ok(())
}
