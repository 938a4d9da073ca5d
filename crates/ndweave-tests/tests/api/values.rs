//! Arrays are values: no write shows through another array.

use std::sync::Arc;

use fastrand::Rng;
use ndweave::DType::{I32, I64};
use ndweave::{self as nd, NdArray, Result, array, s};
use ndweave_tests::model::random::{self, take};
use ndweave_tests::model::{Naive, Value, indices};

fn int(value: Value) -> i128 {
    value.complex().re as i128
}

/// Writes `value`, which broadcasts, to a region of `naive`.
fn put(naive: &mut Naive, positions: &[Vec<usize>], value: &Naive) {
    for index in indices(&positions.iter().map(Vec::len).collect::<Vec<_>>()) {
        let place = random::source(&index, positions)
            .iter()
            .zip(&naive.shape)
            .fold(0, |at, (i, len)| at * len + i);
        naive.values[place] = value.at(&index);
    }
}

/// Makes one random change to a pool of arrays, and to their models.
fn step(rng: &mut Rng, pool: &mut Vec<(NdArray, Naive)>) -> Result<()> {
    let (chosen, other) = (rng.usize(..pool.len()), rng.usize(..pool.len()));
    let partner = Some(pool[other].clone())
        .filter(|(b, _)| b.shape() == pool[chosen].0.shape() && rng.bool());
    let (a, model) = &mut pool[chosen];
    let (region, positions) = random::region(rng, &model.shape);
    let map = |x: &Naive, f: &dyn Fn(&[usize], i128) -> i128| {
        Naive::from_fn(&x.shape, I32, |ix| Value::Int(f(ix, int(x.at(ix)))))
    };
    let number = rng.i32(1..100);
    let mut new = None;
    match rng.u8(..16) {
        0 => new = Some((a.clone(), model.clone())),
        1..4 => new = Some((a.slice(region)?, take(model, &positions))),
        4 => new = Some((&*a + number, map(model, &|_, x| x + i128::from(number)))),
        5 => {
            let shape: Vec<usize> = model.shape.iter().rev().copied().collect();
            new = Some((
                a.t(),
                Naive::from_fn(&shape, I32, |ix| {
                    model.at(&ix.iter().rev().copied().collect::<Vec<_>>())
                }),
            ));
        }
        6 if model.shape.len() < 4 && model.values.len() < 4000 => {
            let shape = [&[2], &model.shape[..]].concat();
            new = Some((a.broadcast_to(&shape)?, Naive::from_fn(&shape, I32, |ix| model.at(ix))));
        }
        6 | 7 => {
            a.set(region, number)?;
            put(model, &positions, &Naive::from_fn(&[], I32, |_| Value::Int(number.into())));
        }
        8 => {
            a.update(region, |part| Ok(part * 3 - number))?;
            put(
                model,
                &positions,
                &map(&take(model, &positions), &|_, x| x * 3 - i128::from(number)),
            );
        }
        9 => {
            // The value overlaps the region, in another order.
            a.set(&region, a.slice(&region)?.flip(..)? + 1)?;
            let mut value = map(&take(model, &positions), &|_, x| x + 1);
            value.values.reverse();
            put(model, &positions, &value);
        }
        10 | 11 => {
            let (b, b_model) = partner.unwrap_or_else(|| (&*a * 1, model.clone()));
            *a += b;
            *model = map(model, &|ix, x| x + int(b_model.at(ix)));
        }
        12 if a.size() > 0 => {
            let position = rng.usize(..a.size());
            a.as_mut_slice::<i32>()?[position] = number;
            model.values[position] = Value::Int(number.into());
        }
        12 | 13 => assert!(
            a.as_slice::<i32>()?.iter().zip(&model.values).all(|(&x, &y)| i128::from(x) == int(y))
        ),
        14 => a.eval()?,
        _ => new = Some((a.ravel(), Naive { shape: vec![model.values.len()], ..model.clone() })),
    }
    pool.extend(new);
    if pool.len() > rng.usize(1..8) {
        let (a, model) = pool.swap_remove(rng.usize(..pool.len()));
        model.assert_is(&a, &"a dropped array");
        assert!(
            a.into_vec::<i32>()?.into_iter().map(i128::from).eq(model.values.into_iter().map(int))
        );
    }
    Ok(())
}

#[test]
fn random_clones_slices_and_writes_agree_with_vecs() -> Result<()> {
    for seed in 0..250 {
        let rng = &mut Rng::with_seed(seed);
        let shape = random::shape(rng, 6000);
        let model = random::values(rng, &shape, I32, 50);
        let mut pool = vec![(random::layout(rng, &model), model)];
        (0..40).try_for_each(|_| step(rng, &mut pool))?;
        pool.iter().for_each(|(a, model)| model.assert_is(a, &seed));
    }
    Ok(())
}

#[test]
fn racing_writers_and_readers_of_one_buffer_keep_their_own_values() -> Result<()> {
    for _ in 0..200 {
        let mut whole = nd::arange(0, 40_000, 1, I64)?.reshape([20, 2000])?;
        let rows = [whole.row(0)?, whole.row(1)?, whole.row(2)?];
        std::thread::scope(|scope| {
            for (k, mut row) in rows.into_iter().enumerate() {
                scope.spawn(move || {
                    let doubled = &row * 2;
                    match k {
                        0 => assert_eq!(row.as_slice::<i64>().unwrap()[5], 5),
                        _ => row += 1,
                    }
                    assert_eq!(row.get::<usize>(5).unwrap(), 2000 * k + 5 + k.min(1));
                    assert_eq!(doubled.get::<usize>(5).unwrap(), 2 * (2000 * k + 5));
                });
            }
            whole *= -1;
        });
        assert_eq!(whole.get::<i64>([2, 5])?, -4005);
    }
    Ok(())
}

#[test]
fn an_operand_that_overlaps_its_target_is_read_first() -> Result<()> {
    for n in [3, 40, 300] {
        let mut a = nd::arange(0, n * n, 1, I64)?.reshape([n, n])?;
        a += a.t();
        assert_eq!(a, NdArray::from_fn([n, n], |ix| (ix[0] + ix[1]) * (n + 1))?);
    }
    Ok(())
}

#[test]
fn an_owners_memory_is_never_written_and_is_released() -> Result<()> {
    let owner: Arc<[i32]> = vec![1; 5000].into();
    let mut a = NdArray::from_owner(owner.clone(), 5000)?;
    let by_value = NdArray::from_owner(owner.clone(), 5000)? * 2;
    by_value.eval()?;
    a.set(s![..2], array![7, 8])?;
    assert_eq!((a.sum(..)?.item::<i32>()?, by_value.sum(..)?.item::<i32>()?), (5013, 10_000));
    assert!(owner.iter().all(|&x| x == 1) && Arc::strong_count(&owner) == 1);
    Ok(())
}

#[test]
fn a_writable_owners_memory_takes_writes_and_no_other_result() -> Result<()> {
    let memory: Box<[i32]> = vec![1; 5000].into();
    let address = memory.as_ptr();
    let mut a = NdArray::from_owner_mut(memory, 5000)?;
    a.set(s![..2], array![7, 8])?;
    assert_eq!(a.as_slice::<i32>()?.as_ptr(), address);
    let by_value = a * 2;
    assert_ne!(by_value.as_slice::<i32>()?.as_ptr(), address);
    assert_eq!(by_value.sum(..)?.item::<i32>()?, 10_026);
    Ok(())
}
