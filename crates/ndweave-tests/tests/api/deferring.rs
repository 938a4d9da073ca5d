//! What deferring must never cost, counted with `runtime::profile`.

use std::sync::Barrier;

use ndweave::DType::F32;
use ndweave::runtime::{Profile, profile};
use ndweave::{self as nd, NdArray, Result, keep, s};
use rayon::prelude::*;

const N: usize = 100_000;

fn ramp(shape: impl Into<nd::Shape>) -> Result<NdArray> {
    let shape = shape.into();
    nd::linspace(0.0, 1.0, shape.product(), F32)?.reshape(shape)
}

fn cost<T>(body: impl FnOnce() -> Result<T>) -> Result<Profile> {
    let (result, profile) = profile(body);
    result.map(|_| profile)
}

#[test]
fn a_chain_is_one_kernel_and_allocates_only_its_result() -> Result<()> {
    let (x, y, row) = (ramp([100, 1000])?, ramp([1000, 100])?, ramp(1000)?);
    let chain = || {
        nd::select(x.greater(0.5)?, (&x * 2.0 + y.t()).exp() - &row, x.flip(1)?.tanh().cast(F32))
    };
    assert_eq!(cost(chain)?.kernels(), 0);
    let stored = cost(|| chain()?.eval())?;
    assert_eq!((stored.kernels(), stored.bytes_allocated(), stored.bytes_copied()), (1, 4 * N, 0));

    let reductions: [fn(NdArray) -> Result<NdArray>; 7] = [
        |a| a.sum(..),
        |a| a.mean(0),
        |a| a.max(keep(1)),
        |a| a.var(0, 0),
        |a| a.std(1, 1),
        |a| a.argmin(1),
        |a| a.any(..),
    ];
    for reduce in reductions {
        let reduced = cost(|| reduce(chain()?)?.eval())?;
        assert!(reduced.kernels() == 1 && reduced.bytes_allocated() <= 4 * 1000, "{reduced}");
    }
    let softmax = cost(|| chain()?.softmax(-1)?.eval())?;
    assert_eq!((softmax.kernels(), softmax.bytes_allocated()), (1, 4 * N));
    Ok(())
}

#[test]
fn a_value_used_many_times_in_one_chain_is_computed_once() -> Result<()> {
    let x = ramp(N)?;
    let horner = cost(|| (0..25).fold(x.exp(), |sum, k| sum * &x + k).eval())?;
    assert_eq!((horner.kernels(), horner.operations()), (1, 51 * N));
    assert_eq!(cost(|| (x.exp() * x.exp()).eval())?.operations(), 2 * N);
    Ok(())
}

#[test]
fn a_broadcast_into_a_reduction_never_exists() -> Result<()> {
    let (a, b) = (ramp([200, 1, 64])?, ramp([1, 300, 64])?);
    let (distances, work) = profile(|| (&a - &b).square().sum(-1));
    assert_eq!((work.kernels(), work.bytes_allocated()), (1, 4 * 200 * 300));
    let expected = (a.slice([7, 0])? - b.slice([0, 299])?).square().sum(..)?;
    assert_eq!(distances?.slice([7, 299])?, expected);
    Ok(())
}

#[test]
fn a_costly_array_is_computed_at_most_twice() -> Result<()> {
    let x = ramp([100, 1000])?;
    // Each use is a plain reduction or copy, so every operation counted is an `exp`.
    let uses: [fn(&NdArray, usize) -> Result<()>; 3] = [
        |e, _| e.sum(0).map(drop),
        |e, k| e.slice(k..)?.max(..).map(drop),
        |e, k| e.row(k)?.eval(),
    ];
    for using in uses {
        let e = x.exp();
        assert!(cost(|| (0..50).try_for_each(|k| using(&e, k)))?.operations() <= 2 * N);
    }
    let e = x.exp();
    assert_eq!(cost(|| (0..10).try_for_each(|k| (&e + k).eval()))?.operations(), (2 + 10) * N);
    Ok(())
}

#[test]
fn a_costly_array_is_computed_once_after_eval_or_when_broadcast_or_shifted() -> Result<()> {
    let (x, wide) = (ramp(N)?, ramp([3, N])?);
    let e = x.exp();
    assert_eq!(
        cost(|| e.eval().and_then(|()| (0..5).try_for_each(|_| e.sum(..).map(drop))))?.operations(),
        N
    );
    assert_eq!(cost(|| (x.exp() + &wide).eval())?.operations(), N + 3 * N);
    assert_eq!(cost(|| x.exp().broadcast_to([3, N])?.sum(..))?.operations(), N);
    let e = x.exp();
    assert_eq!(cost(|| (e.slice(1..)? - e.slice(..-1)?).eval())?.operations(), N + N - 1);
    Ok(())
}

#[test]
fn writes_and_by_value_chains_work_in_place() -> Result<()> {
    let (mut w, g) = (ramp([100, 1000])?.copy(), ramp([100, 1000])?);
    let address = w.as_slice::<f32>()?.as_ptr();
    let (w, work) = profile(|| -> Result<_> {
        w -= &g * 0.5f32;
        w += &w * 3.0;
        w.update(s![1..;2], |rows| Ok(rows * 1.0))?;
        w.set(.., &w + &g)?;
        w.set([0, 0], 0)?;
        let w = (w * 2.0).abs() - &g;
        w.eval().map(|()| w)
    });
    assert_eq!((work.kernels(), work.bytes_allocated(), work.bytes_copied()), (5, 0, 0));
    let w = w?;
    assert_eq!(w.as_slice::<f32>()?.as_ptr(), address);
    assert!(w.allclose(&g * 5.0, 1e-6, 0.0)?);
    Ok(())
}

#[test]
fn a_recurrence_over_rows_costs_rows() -> Result<()> {
    for columns in [100, 2000] {
        let mut u = nd::ones([50, columns], F32)?;
        let mut kept = Vec::new();
        for t in 1..50 {
            let step = cost(|| {
                let previous = u.row(t - 1)?;
                u.set(s![t], &previous * 2.0)?;
                kept.push(previous);
                Ok(())
            })?;
            assert!(step.bytes_allocated() <= 2 * 4 * columns, "{step}");
        }
        u.set(.., 0)?;
        assert!(
            kept.iter()
                .zip(0..)
                .all(|(row, t)| *row == nd::full(columns, 2f32.powi(t), F32).unwrap())
        );
    }
    Ok(())
}

#[test]
fn slices_and_reshapes_cost_nothing() -> Result<()> {
    let a = ramp([100, 1000])?;
    let work = cost(|| {
        a.slice(s![..;-2, 10..])?
            .reshape([5, 10, 99, 10])?
            .t()
            .expand_dims(0)?
            .broadcast_to([9, 10, 99, 10, 5])?
            .eval()
    })?;
    assert_eq!((work.kernels(), work.bytes_allocated()), (0, 0));
    assert_eq!(cost(|| a.exp().slice(s![3, ..5])?.eval())?.operations(), 5);
    Ok(())
}

#[test]
fn threads_that_share_arrays_neither_deadlock_nor_repeat_work() -> Result<()> {
    let x = ramp(N)?;
    for round in 0..30 {
        let (a, b) = (x.exp(), x.tanh());
        let (ab, ba) = (&a + &b, &b + &a);
        let expected = (x.exp() + x.tanh()).sum(..)?;
        let task = |k: usize| {
            let (first, second) = if k.is_multiple_of(2) { (&ab, &ba) } else { (&ba, &ab) };
            let work = cost(|| {
                nd::eval([&a, first, &b, second]).map(|()| {
                    assert_eq!(first.sum(..).unwrap().to_vec::<f32>().ok(), expected.to_vec().ok())
                })
            });
            work.unwrap().operations()
        };
        let operations: usize = if round % 2 == 0 {
            (0..16).into_par_iter().map(task).sum()
        } else {
            let start = Barrier::new(8);
            std::thread::scope(|scope| {
                let (start, task) = (&start, &task);
                let threads: Vec<_> =
                    (0..8).map(|k| scope.spawn(move || (start.wait(), task(k)).1)).collect();
                threads.into_iter().map(|thread| thread.join().unwrap()).sum()
            })
        };
        // Four arrays, of which `b` may be fused once before it is stored.
        assert!((4 * N..=5 * N).contains(&operations), "{operations}");
    }
    Ok(())
}

#[test]
fn tasks_of_an_async_runtime_can_share_arrays() -> Result<()> {
    let e = ramp(N)?.exp();
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(4).build()?;
    let spawn = |e: NdArray| runtime.spawn(async move { profile(|| e.sum(..)?.item::<f32>()) });
    let tasks: Vec<_> = vec![e; 32].into_iter().map(spawn).collect();
    let (sums, work): (Vec<_>, Vec<_>) =
        tasks.into_iter().map(|task| runtime.block_on(task).unwrap()).unzip();
    let exact = N as f32 * 1f32.exp_m1();
    assert!(sums.into_iter().all(|sum| (sum.unwrap() / exact - 1.0).abs() < 1e-5));
    assert_eq!(work.iter().map(Profile::operations).sum::<usize>(), 2 * N);
    Ok(())
}

#[test]
fn an_array_too_large_for_memory_is_an_error() -> Result<()> {
    let huge = ramp(1 << 20)?.broadcast_to([1 << 25, 1 << 20])? + 1.0;
    for error in [
        nd::zeros([1 << 25, 1 << 20], F32).map(drop),
        huge.eval(),
        huge.copy().eval(),
        huge.to_vec::<u8>().map(drop),
    ] {
        assert_eq!(error.unwrap_err().kind(), nd::ErrorKind::OutOfMemory);
    }
    assert_eq!(huge.slice([-1, -1])?.item::<f32>()?, 2.0);
    Ok(())
}

#[test]
fn values_evaluated_together_share_a_pass() -> Result<()> {
    let g = NdArray::from_fn([300, 301], |ix| (ix[0] * 7 + ix[1]) as f32)?;
    let row = g.row(3)?;
    let step = || {
        let h = &g * &g + 1.0;
        [h.greater(9e4).unwrap(), h.clone(), &row - &g / h.sqrt()]
    };
    let (together, apart) = (step(), step());
    assert_eq!(profile(|| nd::eval(&together)).1.kernels(), 1);
    assert!(together.iter().all(|array| array.explain().contains("stored")));
    assert_eq!(together, apart);
    let twice = &g + 1.0;
    nd::eval([&twice, &twice])?;
    assert_eq!(twice.get::<f32>([1, 1])?, 9.0);
    Ok(())
}

#[test]
fn long_rows_of_a_transpose_are_whole_alone_or_together() -> Result<()> {
    let (rows, columns) = (19, 9001);
    let a = NdArray::from_fn([rows, columns], |ix| (ix[0] * columns + ix[1]) as i32)?;
    let b = NdArray::from_fn([columns, rows], |ix| (ix[0] * 3 + ix[1]) as i32)?;
    let parts = || [&a + b.t(), &a - b.t()];
    let (together, apart) = (parts(), parts());
    assert_eq!(cost(|| nd::eval(&together))?.kernels(), 1);
    for ((together, apart), sign) in together.iter().zip(&apart).zip([1, -1]) {
        let expected = (0..rows * columns)
            .map(|k| k as i32 + sign * (k % columns * 3 + k / columns) as i32)
            .collect::<Vec<_>>();
        assert!(together.to_vec::<i32>()? == expected);
        apart.eval()?;
        assert!(apart.to_vec::<i32>()? == expected);
    }
    Ok(())
}

#[test]
fn values_evaluated_together_share_their_work() -> Result<()> {
    let x = ramp([40, 300])?;
    let parts = || {
        let e = x.exp();
        [&e + 1.0, e.greater(2.0).unwrap(), &e + 1.0, (e.tanh() * &x).cast(nd::DType::F16), e]
    };
    let (together, apart) = (parts(), parts());
    let profile = cost(|| nd::eval(&together))?;
    assert_eq!((profile.kernels(), profile.operations()), (1, 5 * x.size()));
    assert_eq!(together, apart);
    Ok(())
}

#[test]
fn arrays_that_a_loop_updates_from_each_other_repeat_little_work() -> Result<()> {
    let (mut x, mut v) = (ramp(N)?, ramp(N)?);
    let work = cost(|| {
        for _ in 0..500 {
            v = &v - &x * 0.01;
            x = &x + &v * 0.01;
        }
        nd::eval([&x, &v])
    })?;
    assert!(work.operations() <= 4 * 520 * N, "{work}");
    let (end_x, end_v) =
        (0..500).fold((1f32, 1f32), |(x, v), _| (x + (v - x * 0.01) * 0.01, v - x * 0.01));
    assert_eq!((x.get::<f32>([-1])?, v.get::<f32>([-1])?), (end_x, end_v));
    Ok(())
}
