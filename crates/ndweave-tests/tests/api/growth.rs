//! Work on a few elements must not grow with their array, nor the stack with a formula. Growth is
//! counted in bytes, operations and kernels at `n` and `10 n`.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use ndweave::DType::{F32, F64, I32};
use ndweave::runtime::profile;
use ndweave::{self as nd, NdArray, Result, Side, linalg::blas, s};

const SIZES: [usize; 2] = [100_000, 1_000_000];

fn counts(body: impl FnOnce() -> Result<()>) -> Result<[usize; 3]> {
    let (outcome, work) = profile(body);
    outcome
        .map(|()| [work.bytes_allocated() + work.bytes_copied(), work.operations(), work.kernels()])
}

#[test]
fn a_write_costs_what_it_writes() -> Result<()> {
    type Write = fn(&mut NdArray) -> Result<()>;
    let writes: [Write; 10] = [
        |a| a.put_points([[1, 2], [3, 4]], 0, 0),
        |a| a.column_mut(0)?.put([5, 9], 1, 0),
        |a| a.slice_mut(s![..;-1, ..;2])?.put_add([5, 5], 1, 0),
        |a| a.set(3, a.row(2)? * 2.0 + a.row(3)?),
        |a| a.set(s![..30], a.slice(1..31)?.exp()),
        |a| a.slice_mut(..30)?.try_sub_assign(0.5),
        |a| blas::axpy(2, a.row(0)?, &mut a.row_mut(1)?),
        |a| blas::gemm(1, a.slice(s![..4, ..5])?, a.slice(5..10)?, 1, &mut a.slice_mut(20..24)?),
        |a| a.row_mut(7)?.set_where(nd::arange(0, 100, 1, I32)?.less(3)?, 0),
        |a| a.slice_mut(..50)?.set_diagonal(1),
    ];
    for (number, write) in writes.into_iter().enumerate() {
        let cost = |n| {
            let mut a = nd::ones(n, F64)?.reshape([-1, 100])?;
            let (row, pending) = (a.row(1)?, a.slice(..20)? * 2.0);
            let cost = counts(|| write(&mut a));
            assert_eq!((row.min(..)?, pending.max(..)?), (nd::scalar(1), nd::scalar(2)));
            cost
        };
        assert_eq!(cost(SIZES[0])?, cost(SIZES[1])?, "write {number}");
    }
    Ok(())
}

#[test]
fn a_few_elements_of_a_fresh_view_cost_little_once_its_source_is_stored() -> Result<()> {
    let cost = |n| {
        let doubled = nd::arange(0, n, 1, F64)? * 2.0;
        let read =
            || doubled.slice(1..)?.take([1, 2], 0).map(|two| assert_eq!(two, nd::array![4, 6]));
        (0..2).try_for_each(|_| read())?;
        counts(|| (0..20).try_for_each(|_| read()))
    };
    assert_eq!(cost(SIZES[0])?, cost(SIZES[1])?);
    Ok(())
}

#[test]
fn a_search_of_a_strided_or_converted_table_reads_little_of_it() -> Result<()> {
    for (n, dtype) in SIZES.into_iter().flat_map(|n| [(n, F64), (n, I32)]) {
        let table = nd::arange(0, n, 1, dtype)?.floor_divide(6)?.copy().slice(s![..;2])?;
        let plain = table.to_vec::<f64>()?;
        let top = plain[plain.len() - 1];
        for x in [-1.0, 0.0, 5.5, 85.0, 4321.0, top, top + 1.0, f64::NAN] {
            let left = plain.iter().filter(|&&entry| x.is_nan() || entry < x).count();
            let right = plain.iter().filter(|&&entry| x.is_nan() || entry <= x).count();
            for (side, place) in [(Side::Left, left), (Side::Right, right)] {
                let search = || {
                    table.searchsorted(x, side)?.item().map(|found: usize| assert_eq!(found, place))
                };
                assert!(counts(search)?[0] < 16 << 10);
            }
        }
    }
    Ok(())
}

#[test]
fn a_reshape_of_a_pending_array_computes_nothing_and_fuses() -> Result<()> {
    let x = nd::arange(0, SIZES[0], 1, F64)?;
    let formula = || ((&x + 1.0).reshape([-1, 100])?.t() * 2.0).slice(s![.., 1..]);
    assert_eq!(counts(|| formula().map(drop))?, [0; 3]);
    let rows = || (&x + 1.0).reshape([-1, 100])?.square().sum(1);
    assert_eq!(counts(|| rows()?.eval())?, [8 * SIZES[0] / 100, 2 * SIZES[0], 1]);
    assert_eq!(formula()?.diagonal(0)?, nd::arange(0, 100, 1, F64)? * 202.0 + 202.0);
    Ok(())
}

#[test]
fn the_rows_of_a_pending_reshape_share_one_copy() -> Result<()> {
    let pending = nd::arange(0, 6000, 1, F64)?.reshape([60, 100])?.t() * 2.0;
    let [bytes, ..] = counts(|| {
        let rows: Vec<_> = pending.reshape([-1, 100])?.axis_iter(0)?.collect();
        pending.eval()?;
        rows.iter().try_for_each(|row| row.sum(..).map(drop))
    })?;
    assert!(bytes < 2 * 8 * 6000, "{bytes}");
    Ok(())
}

#[test]
fn a_small_update_and_a_slice_of_an_owner_stay_where_they_are() -> Result<()> {
    let mut y = nd::array![[1.0, 2.0], [3.0, 4.0]].to_order(nd::Order::F)?;
    blas::axpy(1, nd::array![[1.0, 0.0], [0.0, 1.0]], &mut y)?;
    assert_eq!(y.as_raw_parts::<f64>()?.values, [2.0, 3.0, 2.0, 5.0]);
    let owner = vec![0u8; SIZES[0]];
    assert_eq!(
        counts(|| NdArray::from_owner(owner, SIZES[0]).and_then(|all| all.slice(..99)).map(drop))?,
        [0; 3]
    );
    Ok(())
}

#[test]
fn random_views_of_pending_formulas_agree_with_those_of_stored_ones() -> Result<()> {
    const SHAPES: [&[usize]; 6] =
        [&[2880], &[48, 60], &[60, 48], &[8, 6, 60], &[12, 10, 24], &[2, 24, 1, 60]];
    for seed in 0..400 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let start = nd::arange(0, 2880, 1, F64)?.reshape([48, 60])?;
        let (mut lazy, mut eager) = (start.clone(), start);
        for _ in 0..rng.usize(2..12) {
            let (choice, axis, shape) =
                (rng.u8(..8), rng.usize(..lazy.ndim()), SHAPES[rng.usize(..6)]);
            let step = |x: &NdArray| match choice {
                0 | 1 if x.size() == 2880 => x.reshape(shape),
                0 => Ok(x.ravel()),
                1 | 2 => x.moveaxis(axis, 0),
                3 => x.flip(axis),
                4 => Ok(x * 0.5 + x.flip(axis)?),
                5 => Ok(x - x.slice_axis(axis, ..1)?),
                6 => Ok(x.sin()),
                _ => x.slice_axis(axis, s![..;2]),
            };
            (lazy, eager) = (step(&lazy)?, step(&eager)?.copy());
        }
        if seed % 2 == 0 {
            lazy.eval()?;
        }
        assert!(lazy.to_vec::<f64>()? == eager.to_vec::<f64>()?, "seed {seed}");
    }
    Ok(())
}

#[test]
fn a_deep_formula_runs_on_a_small_stack() -> Result<()> {
    let deep = || -> Result<f64> {
        let mut held = vec![nd::full(5000, 1.0, F64)?];
        for _ in 0..300 {
            held.push(held[held.len() - 1].sin().flip(0)?);
            // The second sum stores each step that the first computed.
            if held.len() % 64 == 0 {
                (0..2).try_for_each(|_| held[held.len() - 1].sum(..).map(drop))?;
            }
        }
        let last = (0..63).try_fold(held.swap_remove(300), |y, _| y.sin().flip(0))?;
        last.mean(..)?.item()
    };
    let mean = std::thread::Builder::new().stack_size(128 << 10).spawn(deep)?.join().unwrap()?;
    assert!((mean - (0..363).fold(1f64, |y, _| y.sin())).abs() < 1e-12);
    Ok(())
}

#[test]
fn an_owner_may_read_what_was_computed_from_it_as_it_is_dropped() -> Result<()> {
    struct Owner(Vec<f32>, Arc<Mutex<Vec<NdArray>>>, mpsc::Sender<f32>);

    impl AsRef<[f32]> for Owner {
        fn as_ref(&self) -> &[f32] {
            &self.0
        }
    }

    impl Drop for Owner {
        fn drop(&mut self) {
            let results = std::mem::take(&mut *self.1.lock().unwrap());
            let most = |result: &NdArray| result.max(..).unwrap().item::<f32>().unwrap();
            self.2.send(results.iter().map(most).sum()).unwrap();
        }
    }

    type Use = fn(&NdArray) -> Result<()>;
    let uses: [Use; 4] = [
        |y| y.eval(),
        |y| y.as_slice::<f32>().map(drop),
        |y| (y + 1.0).eval().and_then(|()| (y + 2.0).eval()),
        |y| nd::eval([y, &(y * 2.0)]),
    ];
    for using in uses {
        let (results, (sender, receiver)) = (Arc::default(), mpsc::channel());
        let x = NdArray::from_owner(Owner(vec![0.0; 6000], Arc::clone(&results), sender), 6000)?;
        let inner = x.exp();
        let outer = (&inner + nd::ones([2, 6000], F32)?).t();
        *results.lock().unwrap() = vec![inner, outer.clone()];
        drop(x);
        std::thread::spawn(move || using(&outer).unwrap());
        assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok(3.0));
    }
    Ok(())
}
