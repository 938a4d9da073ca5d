//! Gathers, scatters, filters and strided copies against naive loops, at sizes that threads share.

use fastrand::Rng;
use ndweave::runtime::{self, profile};
use ndweave::{self as nd, DType, ErrorKind, NdArray, Result};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{DTYPES, Naive, Value, indices};
use ndweave_tests::turn::{for_each_seed, turn};

/// An array of at least one axis, its model, and one of its axes.
fn subject(rng: &mut Rng, dtypes: &[DType]) -> (NdArray, Naive, usize) {
    runtime::set_num_threads(rng.usize(1..=4)).unwrap();
    let most = pick(rng, &[50, 3000, 40_000]);
    let mut shape = random::shape(rng, most);
    shape.resize(shape.len().max(1), 5);
    let dtype = pick(rng, dtypes);
    let model = random::values(rng, &shape, dtype, 50);
    (random::layout(rng, &model), model, rng.usize(..shape.len()))
}

/// Indices into an axis of `len`, some of them negative.
fn random_indices(rng: &mut Rng, shape: &[usize], len: usize) -> Naive {
    let dtype = pick(rng, &[DType::I32, DType::I64]);
    Naive::from_fn(shape, dtype, |_| Value::Int(rng.i128(-(len as i128)..len as i128)))
}

fn wrap(index: Value, len: usize) -> usize {
    let Value::Int(index) = index else { panic!("{index:?} is no index") };
    index.rem_euclid(len as i128) as usize
}

fn position(index: &[usize], shape: &[usize]) -> usize {
    index.iter().zip(shape).fold(0, |position, (i, len)| position * len + i)
}

#[test]
fn take_put_and_put_add_agree_with_loops() {
    for_each_seed(250, |seed, rng| {
        let (a, model, axis) = subject(rng, &DTYPES);
        let len = model.shape[axis];
        let own = [vec![], vec![rng.usize(..=len)], vec![2, len.min(3)]]
            [rng.usize(usize::from(len == 0)..3)]
        .clone();
        let chosen = random_indices(rng, &own, len);
        let shape = [&model.shape[..axis], &own, &model.shape[axis + 1..]].concat();
        let source = |ix: &[usize]| {
            let at = wrap(chosen.at(&ix[..axis + own.len()]), len);
            [&ix[..axis], &[at], &ix[axis + own.len()..]].concat()
        };
        let ix = random::layout(rng, &chosen);
        Naive::from_fn(&shape, model.dtype, |ix| model.at(&source(ix)))
            .assert_is(&a.take(&ix, axis).unwrap(), &seed);

        let narrower = random::narrower(rng, &shape);
        let values = random::values(rng, &narrower, model.dtype, 50);
        let (mut put, mut added) = (model.clone(), model.clone());
        for index in indices(&shape) {
            let (at, value) = (position(&source(&index), &model.shape), values.at(&index));
            put.values[at] = value;
            added.values[at] = match (added.values[at], value) {
                (Value::Int(a), Value::Int(b)) => Value::Int(a + b),
                (a, b) => Value::Float(a.complex() + b.complex()),
            }
            .cast(model.dtype);
        }
        let (values, mut b, mut c) =
            (random::layout(rng, &values), a.clone(), random::layout(rng, &model));
        b.put(&ix, &values, axis).unwrap();
        c.put_add(&ix, &values, axis).unwrap();
        put.assert_is(&b, &seed);
        added.assert_is(&c, &seed);
        model.assert_is(&a, &seed);
    });
}

#[test]
fn lanes_take_and_put_their_own_indices() {
    for_each_seed(120, |seed, rng| {
        let (mut a, mut model, axis) = subject(rng, &DTYPES);
        let (mut shape, len) = (model.shape.clone(), model.shape[axis]);
        shape[axis] = rng.usize(..=len);
        let own: Vec<_> =
            (0..shape.len()).map(|k| if k == axis || rng.bool() { shape[k] } else { 1 }).collect();
        let chosen = random_indices(rng, &own, len);
        let source =
            |ix: &[usize]| [&ix[..axis], &[wrap(chosen.at(ix), len)], &ix[axis + 1..]].concat();
        let ix = random::layout(rng, &chosen);
        Naive::from_fn(&shape, model.dtype, |ix| model.at(&source(ix)))
            .assert_is(&a.take_along_axis(&ix, axis).unwrap(), &seed);

        let values = random::values(rng, &shape, model.dtype, 50);
        a.put_along_axis(&ix, values.array(), axis).unwrap();
        for (index, &value) in indices(&shape).zip(&values.values) {
            model.values[position(&source(&index), &model.shape)] = value;
        }
        model.assert_is(&a, &seed);
    });
}

#[test]
fn threads_that_share_a_large_target_keep_the_order_of_repeats() -> Result<()> {
    let (_turn, mut rng) = (turn(), Rng::with_seed(1));
    for (rows, columns) in [(400_000, 1), (3001, 101)] {
        let chosen: Vec<usize> = (0..rows / 2).map(|_| rng.usize(..rows / 8) * 8 + 3).collect();
        let values = NdArray::from_fn([chosen.len(), columns], |_| rng.f32())?;
        let (mut put, mut added) = (vec![0.0; rows * columns], vec![0.0; rows * columns]);
        for (i, value) in values.as_slice::<f32>()?.iter().enumerate() {
            let at = chosen[i / columns] * columns + i % columns;
            (put[at], added[at]) = (*value, added[at] + value);
        }
        for threads in [1, 3, 7] {
            runtime::set_num_threads(threads)?;
            let (mut a, mut b) =
                (nd::zeros([rows, columns], &values)?, nd::zeros([rows, columns], &values)?);
            let (done, work) =
                profile(|| a.put(&chosen, &values, 0).and(b.put_add(&chosen, &values, 0)));
            done?;
            assert!(a.as_slice::<f32>()? == put && b.as_slice::<f32>()? == added);
            assert_eq!(work.bytes_copied(), 0);
        }
    }
    Ok(())
}

#[test]
fn a_bad_index_is_found_before_anything_is_written() -> Result<()> {
    let _turn = turn();
    let mut a = nd::array![1, 2, 3];
    let error = a.put([0, 1, 3], 9, 0).unwrap_err();
    assert_eq!(error.to_string(), "put: index 3 is out of range for axis 0 of shape (3)");
    assert_eq!(a.put_add([0, u64::MAX], 9, 0).unwrap_err().kind(), ErrorKind::Index);
    assert_eq!(a.put([0, -4], 9, 0).unwrap_err().kind(), ErrorKind::Index);
    assert_eq!(a, nd::array![1, 2, 3]);
    Ok(())
}

#[test]
fn filter_and_nonzero_keep_row_major_order() {
    for_each_seed(100, |seed, rng| {
        let (mut a, mut model, axis) = subject(rng, &DTYPES);
        if seed % 20 == 0 {
            model = random::values(rng, &[3, 70_001], model.dtype, 50);
            a = random::layout(rng, &model);
        }
        let (rank, density) = (
            if rng.bool() { model.shape.len() } else { axis.min(model.shape.len()) },
            pick(rng, &[0.001, 0.5, 1.0]),
        );
        let mask = Naive::from_fn(&model.shape[..rank], DType::Bool, |_| {
            Value::Int((rng.f64() < density).into())
        });
        let chosen: Vec<_> = indices(&mask.shape).filter(|ix| mask.at(ix).is_true()).collect();
        let shape = [&[chosen.len()], &model.shape[rank..]].concat();
        let mask = random::layout(rng, &mask);
        Naive::from_fn(&shape, model.dtype, |ix| model.at(&[&chosen[ix[0]], &ix[1..]].concat()))
            .assert_is(&a.filter(&mask).unwrap(), &seed);
        for (axis, found) in mask.nonzero().unwrap_or_default().iter().enumerate() {
            assert!(
                found.to_vec::<usize>().unwrap().iter().eq(chosen.iter().map(|ix| &ix[axis])),
                "seed {seed}"
            );
        }
    });
}

#[test]
fn transposed_copies_cover_every_width_and_margin() {
    for_each_seed(60, |seed, rng| {
        let (shape, dtype) = ([rng.usize(64..200), rng.usize(4..150)], DTYPES[seed as usize % 15]);
        let model = random::values(rng, &shape, dtype, 50);
        Naive::from_fn(&[shape[1], shape[0]], dtype, |ix| model.at(&[ix[1], ix[0]]))
            .assert_is(&model.array().t().copy(), &seed);
    });
}

#[test]
fn large_rows_are_streamed_whole() -> Result<()> {
    let _turn = turn();
    let a = nd::arange(0, 1001 * 9000, 1, DType::I32)?.reshape([9000, 1001])?;
    assert_eq!(a.take(nd::arange(8999, -1, -1, DType::I32)?, 0)?, a.flip(0)?);
    Ok(())
}

#[test]
fn map_fuses_its_operand_and_passes_on_a_panic() -> Result<()> {
    let _turn = turn();
    runtime::set_num_threads(3)?;
    let a = nd::arange(0, 100_003, 1, DType::I32)?;
    let (odd, work) = profile(|| (&a * 3).flip(0)?.map(|x: i64| x % 2 == 1));
    assert_eq!((work.kernels(), work.bytes_allocated()), (1, 100_003));
    assert_eq!(odd?, (&a % 2).equal(1)?);
    assert_eq!(
        a.zip_map(nd::array![[1u8], [2]], |a: f64, b: u8| a * f64::from(b))?,
        nd::stack([&a, &(&a * 2)], 0)?
    );
    let failing = std::panic::AssertUnwindSafe(|| a.map(|x: i32| 1 / (x - 99_000)));
    assert!(std::panic::catch_unwind(failing).is_err());
    Ok(())
}
