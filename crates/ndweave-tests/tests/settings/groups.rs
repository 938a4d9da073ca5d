//! Fusing through reductions, products, gathers and joins changes no bit, and costs no memory.

use fastrand::Rng;
use ndweave::DType::{F32, F64, I32};
use ndweave::runtime::{self, profile};
use ndweave::{self as nd, DType, NdArray, Result, keep, s};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::turn::{for_each_seed, turn};

fn noise(rng: &mut Rng, shape: &[usize], dtype: DType) -> Result<NdArray> {
    let values = nd::random::Rng::new(rng.u64(..)).normal(0, 3, shape, F32)?;
    Ok(values.cast(dtype).copy())
}

/// A shape that is large enough for its kernels to be deferred, and often for several blocks.
fn large_shape(rng: &mut Rng) -> Vec<usize> {
    let inner = |rng: &mut Rng| pick(rng, &[1, 2, 3, 5, 16, 33, 64, 100, 257]);
    let mut shape: Vec<usize> = (0..rng.usize(..3)).map(|_| inner(rng)).collect();
    shape.insert(0, rng.usize(70_000..400_000).div_ceil(shape.iter().product()));
    shape
}

/// One random step from `x`, which may use an `earlier` array. Each operation's result goes through `then`.
fn step(
    rng: &mut Rng,
    x: &NdArray,
    earlier: &NdArray,
    then: fn(NdArray) -> Result<NdArray>,
) -> Result<NdArray> {
    let (axis, last) = (rng.usize(..x.ndim()), x.ndim() - 1);
    let (len, dtype) = (x.dim(axis)?, x.dtype());
    let lanes = if rng.u8(..4) > 0 { last } else { axis };
    let part = |start: usize, end: usize| {
        let ranges = (0..=axis).map(|k| if k == axis { s![start..end] } else { s![..] });
        then(x.slice(ranges.collect::<nd::Index>())?)
    };
    then(match rng.u8(..16) {
        0 => x - then(x.max(keep(lanes))?)?,
        1 => x * then(x.mean(keep(random::axes(rng, x.ndim())))?)?.cast(dtype),
        2 => x + then(then(x * x)?.sum(lanes)?)?.expand_dims(lanes)?.cast(dtype),
        3 => x + then(x.argmin(lanes)?)?.expand_dims(lanes)?.cast(dtype),
        4 => x + then(x.roll(rng.isize(-3..4), axis)?)?,
        5 => x.roll(rng.usize(..len), axis)?,
        6 => {
            let width = |&len: &usize| (rng.usize(..2), rng.usize(..=len.min(64) / 32));
            x.pad(Vec::from_iter(x.shape().iter().map(width)), 7)?
        }
        7 => nd::concat([part(len / 3, len)?, then(-part(0, len / 2)?)?], axis)?,
        8 if len > 8 => part(2, len)? - part(0, len - 2)?,
        9 => x.take(Vec::from_iter((0..len).map(|_| rng.usize(..len))), axis)?,
        10 if last > 0 && x.dim(last)? <= 300 && dtype != I32 => {
            let columns = x.dim(last)? + rng.usize(..2);
            x.matmul(noise(rng, &[x.dim(last)?, columns], dtype)?)?
        }
        11 if last > 0 => x.reshape((-1, x.dim(last)?))?,
        12 if rng.bool() => x.flip(axis)?,
        12 => x.swap_axes(axis, last)?,
        13 | 14 if earlier.shape() == x.shape() => x + earlier,
        _ => then(then(x.cast(F32).sin())? * 9)?.cast(dtype),
    })
}

/// Every array of a random program.
fn program(mut rng: Rng, then: fn(NdArray) -> Result<NdArray>) -> Result<Vec<NdArray>> {
    let (shape, dtype) = (large_shape(&mut rng), pick(&mut rng, &[F32, F32, F64, I32]));
    let mut arrays = vec![noise(&mut rng, &shape, dtype)?];
    for _ in 0..rng.usize(2..8) {
        let earlier = &arrays[rng.usize(..arrays.len())];
        arrays.push(step(&mut rng, &arrays[arrays.len() - 1], earlier, then)?);
        // What is still held is kept, and the rest never exists.
        if rng.u8(..3) > 0 {
            drop(arrays.remove(arrays.len() - 2));
        }
    }
    Ok(arrays)
}

#[test]
fn random_programs_give_the_bits_of_one_operation_at_a_time() {
    let (passes, bits) = (std::cell::Cell::new(0), |array: &NdArray| {
        let values = array.cast(F64).to_vec::<f64>().unwrap();
        Vec::from_iter(values.into_iter().map(|x| if x.is_nan() { 1 } else { x.to_bits() }))
    });
    for_each_seed(400, |seed, rng| {
        runtime::set_num_threads(1).unwrap();
        let stepwise = program(rng.clone(), |array| array.eval().map(|()| array)).unwrap();
        runtime::set_num_threads(pick(&mut rng.clone(), &[1, 2, 3, 8])).unwrap();
        let fused = program(rng.clone(), Ok).unwrap();
        for (fused, stepwise) in fused.iter().zip(&stepwise).rev() {
            let plan = fused.explain();
            passes.set(passes.get() + usize::from(plan.contains("in one pass")));
            fused.eval().unwrap();
            assert!(bits(fused) == bits(stepwise), "seed {seed}: {plan}");
        }
    });
    assert!(passes.get() > 100, "only {} programs were one pass", passes.get());
}

type Formula = fn(&NdArray) -> Result<NdArray>;

#[test]
fn formulas_by_hand_are_one_pass_and_allocate_only_their_result() -> Result<()> {
    let formulas: [(&str, Formula); 11] = [
        ("softmax", |x| {
            let e = (x - x.max(keep(-1))?).exp();
            Ok(&e / e.sum(keep(-1))?)
        }),
        ("layer norm", |x| {
            let d = x - x.mean(keep(-1))?;
            Ok(&d / (d.square().mean(keep(-1))? + 1e-5).sqrt() * x.row(0)? + x.row(1)?)
        }),
        ("RMS norm", |x| Ok(x / (x * x).mean(-1)?.expand_dims(1)?.sqrt())),
        ("log-sum-exp", |x| {
            let top = x.max(keep(1))?;
            Ok((x - &top).exp().sum(keep(1))?.log() + top)
        }),
        ("forces", |x| {
            let places = x.slice(s![..1000, ..3])?;
            let gaps = places.expand_dims(0)? - places.expand_dims(1)?;
            (&gaps / (gaps.square().sum(keep(-1))? + 0.01).sqrt()).sum(1)
        }),
        ("periodic stencil", |x| {
            Ok(x.roll(1, 0)? + x.roll(-1, 0)? + x.roll(1, 1)? + x.roll(-1, 1)? - 4.0 * x)
        }),
        ("padded stencil", |x| {
            let wide = (x * 2.0).pad([(1, 1)], 0)?;
            Ok(wide.slice(s![2.., 1..-1])? - wide.slice(s![..-2, 1..-1])?)
        }),
        ("join", |x| nd::concat([x.exp(), -x], 1)?.tanh().sum(1)),
        ("reshape", |x| (x + 1.0).reshape([-1, 16])?.max(1).map(|top| top * 2.0)),
        ("gather", |x| Ok(x.take(Vec::from_iter((0..4096).rev()), 0)? * x)),
        ("dense layer", |x| (x.matmul(x.slice(..256)?)? + x.row(0)?).maximum(0)),
    ];
    let _turn = turn();
    let x = noise(&mut Rng::with_seed(1), &[4096, 256], F32)?;
    for (name, formula) in formulas {
        let (result, work) = profile(|| formula(&x).and_then(|y| y.eval().map(|()| y)));
        let (bytes, plan) = (4 * result?.size(), formula(&x)?.explain());
        // A gather checks its indices, and a pad stores its one number.
        let (kernels, slack) = match name {
            "gather" => (4, 100_000),
            "padded stencil" => (5, 100),
            _ => (1, 0),
        };
        assert!(plan.contains("in one pass"), "{name}: {plan}");
        assert!(work.kernels() <= kernels, "{name}: {work}");
        assert!(work.bytes_allocated() <= bytes + slack, "{name}: {work}");
    }
    Ok(())
}

#[test]
fn a_result_that_is_written_around_the_cache_is_whole() -> Result<()> {
    let _turn = turn();
    for columns in [37, 1001] {
        let x = noise(&mut Rng::with_seed(6), &[9_000_000 / columns, columns], F32)?;
        let shifted = &x - x.max(keep(1))?;
        assert!(shifted.explain().contains("in one pass"));
        for (found, row) in
            shifted.as_slice::<f32>()?.chunks(columns).zip(x.as_slice::<f32>()?.chunks(columns))
        {
            let top = row.iter().copied().fold(f32::MIN, f32::max);
            assert!(found.iter().copied().eq(row.iter().map(|value| value - top)));
        }
    }
    Ok(())
}

#[test]
fn a_kernel_that_is_still_held_runs_once() -> Result<()> {
    let _turn = turn();
    let x = noise(&mut Rng::with_seed(2), &[2000, 200], F32)?;
    let (means, product) = (x.mean(keep(1))?, x.matmul(x.slice(..200)?)?);
    assert!(means.is_pending() && product.is_pending());
    (&product - &means).eval()?;
    assert!(!means.is_pending() && !product.is_pending());
    Ok(())
}

/// One of each kind, for an array of 2,000 by 200.
const KERNELS: [Formula; 4] = [
    |x| x.sum(keep(1)),
    |x| x.roll(1, 0),
    |x| x.take(Vec::from_iter(0..2000), 0),
    |x| x.matmul(nd::ones([200, 200], F32)?),
];

#[test]
fn any_part_of_a_deferred_kernel_can_be_read_and_holds_only_itself() -> Result<()> {
    let _turn = turn();
    let x = noise(&mut Rng::with_seed(4), &[2000, 200], F32)?;
    let parts = [s![3, 0], s![0..0], s![.., 0..0], s![5], s![7..9], s![.., 0]];
    for (kernel, part) in
        KERNELS.iter().flat_map(|kernel| parts.iter().map(move |part| (kernel, part)))
    {
        let whole = kernel(&x)?.copy();
        let before = runtime::memory().in_use;
        let (direct, scaled) =
            (kernel(&x)?.slice(part.clone())?, (kernel(&x)? * 2).slice(part.clone())?);
        nd::wait_all()?;
        assert!(runtime::memory().in_use - before <= 40_000);
        assert_eq!((scaled, &direct), (&direct * 2, &whole.slice(part.clone())?));
    }
    Ok(())
}

#[test]
fn a_sum_of_many_rolls_never_stores_them() -> Result<()> {
    let _turn = turn();
    let mut x = noise(&mut Rng::with_seed(5), &[2000, 200], I32)?;
    let sum = |x: &NdArray| (1..12).try_fold(x.clone(), |sum, k| x.roll(k, 1)?.try_add(sum));
    let (total, work) = profile(|| sum(&x)?.sum(..));
    assert!(total? == x.sum(..)? * 12 && work.bytes_allocated() < 5 * x.size(), "{work}");
    let (outcome, work) = profile(|| x.try_add_assign(sum(&x)?));
    assert!(outcome.is_ok() && work.bytes_allocated() < 5 * x.size(), "{work}");
    Ok(())
}

#[test]
fn a_reduction_from_a_thread_that_has_ended_lets_its_input_go() -> Result<()> {
    let _turn = turn();
    let (before, x) = (runtime::memory().in_use, nd::ones([1000, 500], F32)?.copy());
    let sums = std::thread::scope(|scope| scope.spawn(|| x.sum(1)).join().unwrap())?;
    assert!(sums.is_pending());
    drop(x);
    assert_eq!(runtime::memory().in_use - before, 4000);
    Ok(())
}

#[test]
fn a_deferred_kernel_neither_sees_a_later_write_nor_makes_it_copy() -> Result<()> {
    let _turn = turn();
    for kernel in KERNELS {
        let mut x = nd::ones([2000, 200], F32)?.copy();
        let (expected, address) = (kernel(&x.copy())?.copy(), x.as_slice::<f32>()?.as_ptr());
        let deferred = kernel(&x)?;
        assert!(deferred.is_pending());
        x.set([5, 5], 9)?;
        assert_eq!((x.as_slice::<f32>()?.as_ptr(), deferred), (address, expected));
    }
    Ok(())
}

#[test]
fn unread_reductions_let_their_inputs_go() -> Result<()> {
    let _turn = turn();
    let before = runtime::memory().in_use;
    let mut sums = Vec::new();
    for k in 0..40 {
        let x = nd::full([1000, 500], k, F32)?.copy();
        sums.push(if k % 2 == 0 { x.sum(keep(1))? } else { (&x * 1).sum(1)? + 0 });
        drop(x);
        assert!(runtime::memory().in_use - before <= 4000 * sums.len());
    }
    sums.push(nd::ones([1000, 500], F32)?.copy().mean(keep(1))?);
    assert!(runtime::memory().in_use - before <= 4000 * sums.len());
    assert_eq!(sums[39], nd::full(1000, 39 * 500, F32)?);
    Ok(())
}

#[test]
fn an_unread_reduction_lets_go_of_a_formula_that_was_stored_later() -> Result<()> {
    let _turn = turn();
    let v = nd::linspace(0.0, 1.0, 1000, F64)?;
    let before = runtime::memory().in_use;
    let table = (v.expand_dims(1)? - &v).exp();
    let sums = table.sum(keep(1))?;
    table.eval()?;
    assert!(sums.is_pending());
    drop(table);
    assert_eq!(runtime::memory().in_use - before, 8000);
    Ok(())
}

#[test]
fn a_loop_that_rolls_its_variable_takes_each_step_once() -> Result<()> {
    let _turn = turn();
    let (mut u, steps) = (noise(&mut Rng::with_seed(3), &[500, 400], F32)?, 40);
    let (outcome, work) = profile(|| {
        for _ in 0..steps {
            u = (u.roll(1, 0)? + u.roll(-1, 1)? + &u) / 3.0;
        }
        u.eval()
    });
    outcome?;
    // Each step is one pass, and a copy of the column that wraps around.
    assert!(work.operations() <= 3 * steps * u.size() && work.kernels() <= 2 * steps, "{work}");
    Ok(())
}

#[test]
fn waiting_for_everything_runs_deferred_kernels() -> Result<()> {
    let _turn = turn();
    let x = nd::ones([2000, 200], F32)?.copy();
    let sums = x.sum(keep(1))?;
    assert!(sums.is_pending());
    nd::wait_all()?;
    assert!(!sums.is_pending());
    Ok(())
}

#[test]
fn a_kernel_on_values_that_were_lost_fails_at_its_call() -> Result<()> {
    let _turn = turn();
    let (x, limit) = (nd::ones([2000, 200], F32)?.copy(), runtime::memory_limit());
    runtime::set_memory_limit(0);
    let lost = x.copy();
    runtime::set_memory_limit(limit);
    for kernel in KERNELS {
        for input in [lost.clone(), &lost + &x] {
            assert_eq!(kernel(&input).map(drop).unwrap_err().kind(), nd::ErrorKind::OutOfMemory);
        }
    }
    Ok(())
}
