//! `s!` means what NumPy's slices mean.

use ndweave::DType::I32;
use ndweave::{self as nd, Index, NdArray, Result, array, s};

fn cube() -> NdArray {
    nd::arange(0, 24, 1, I32).unwrap().reshape([2, 3, 4]).unwrap()
}

/// Python's `range(len)[start:stop:step]`, by walking it.
fn python(len: i64, start: i64, stop: i64, step: i64) -> Vec<i64> {
    let [start, stop] = [start, stop].map(|bound| if bound < 0 { bound + len } else { bound });
    match step {
        1.. => (start.max(0)..stop.min(len)).step_by(step as usize).collect(),
        _ => ((stop + 1).max(0)..=start.min(len - 1)).rev().step_by(-step as usize).collect(),
    }
}

#[test]
fn every_short_range_matches_python() -> Result<()> {
    for len in 0..5 {
        let a = nd::arange(0, len, 1, I32)?;
        for (start, stop) in (-6..7).flat_map(|start| (-6..7).map(move |stop| (start, stop))) {
            for step in [-3, -2, -1, 1, 2, 3] {
                assert_eq!(
                    a.slice(s![start..stop;step])?.to_vec::<i64>()?,
                    python(len, start, stop, step)
                );
            }
        }
    }
    Ok(())
}

#[test]
fn the_macro_takes_any_expression_and_integer_type() -> Result<()> {
    let (a, n, range) = (array![0, 1, 2, 3, 4], 2usize, 1..4);
    let cases: [(Index, &[i32]); 11] = [
        (s![n..-1], &[2, 3]),
        (s![n - 1..=n + 1], &[1, 2, 3]),
        (s![..=-1], &[0, 1, 2, 3, 4]),
        (s![n..=0;-1], &[2, 1, 0]),
        (s![-2..;-(n as i8)], &[3, 1]),
        (s![range.clone();2,], &[1, 3]),
        (s![range], &[1, 2, 3]),
        (s![a.size().min(3)..], &[3, 4]),
        (s![..usize::MAX;i64::MAX], &[0]),
        (s![i64::MAX..i64::MIN;i64::MIN], &[4]),
        (s![], &[0, 1, 2, 3, 4]),
    ];
    for (index, expected) in cases {
        assert_eq!(a.slice(index)?.to_vec::<i32>()?, expected);
    }
    Ok(())
}

#[test]
fn integers_new_axes_and_ellipses() -> Result<()> {
    assert_eq!(cube().slice(s![1, Ellipsis, -1])?, array![15, 19, 23]);
    assert_eq!(cube().slice(s![NewAxis, .., 0, NewAxis, 1..2])?, array![[[[1]], [[13]]]]);
    assert_eq!(cube().slice(s![1, 2, Ellipsis, 3])?, nd::scalar(23));
    assert_eq!(cube().slice_axis(-2, -1)?, array![[8, 9, 10, 11], [20, 21, 22, 23]]);
    let mut scalar = nd::scalar(1);
    scalar.set(.., 2)?;
    assert_eq!(scalar.slice(s![Ellipsis, NewAxis])?, array![2]);
    Ok(())
}

#[test]
fn an_index_is_an_item_of_another() {
    let (last, new_axis) = (s![-1], nd::NewAxis);
    assert_eq!(s![&last, new_axis, last], s![-1, NewAxis, -1]);
}

#[test]
fn tuples_are_shapes_and_axes() -> Result<()> {
    assert_eq!(nd::zeros((2,), I32)?.shape(), [2]);
    assert_eq!(nd::zeros((1, 2, 3, 4, 5, 6), I32)?.shape(), [1, 2, 3, 4, 5, 6]);
    assert_eq!(cube().permute((2usize, 0u8, -2))?, cube().permute([2, 0, 1])?);
    assert_eq!(cube().sum(nd::keep((0, -1)))?, array![[[60], [92], [124]]]);
    assert_eq!(nd::Axes::from((5, 4, 3, 2, 1, 0)), nd::Axes::from([5, 4, 3, 2, 1, 0]));
    Ok(())
}

#[test]
fn a_filtered_write_that_fails_changes_nothing() {
    let mut a = cube();
    for mask in [nd::scalar(true), array![true, false], cube().greater(20).unwrap()] {
        for values in [array![1, 2, 3, 4, 5], nd::scalar(nd::Complex::new(1.0, 1.0))] {
            assert!(a.set_filtered(&mask, values).is_err());
        }
        assert!(a.set_filtered(&mask, i64::MAX).is_err());
        assert!(a.set_filtered(mask.cast(I32), 0).is_err());
    }
    assert_eq!(a, cube());
}

#[test]
fn pick_takes_labels_that_name_a_position() -> Result<()> {
    let a = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(a.pick([2, -3], 1)?, array![3, 4]);
    assert_eq!(a.pick(array![true, false, true], 0)?, array![4, 2, 6]);
    for label in [f64::NAN, f64::INFINITY, 3.0, -4.0] {
        assert_eq!(a.pick(array![0.0, label], 1).unwrap_err().kind(), nd::ErrorKind::Index);
    }
    assert_eq!(a.pick(array![0, u64::MAX], 1).unwrap_err().kind(), nd::ErrorKind::Index);
    let kind = |labels: NdArray| array![[1, 2]].pick(labels, 1).unwrap_err().kind();
    assert_eq!(kind(array![nd::Complex::new(0.0, 0.0)]), nd::ErrorKind::DType);
    assert_eq!(kind(nd::scalar(0.0).broadcast_to(1 << 50)?), nd::ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
fn reshape_follows_logical_order_in_every_layout() -> Result<()> {
    assert_eq!(array![[0, 1, 2], [3, 4, 5]].t().reshape(6)?, array![0, 3, 1, 4, 2, 5]);
    for seed in 0..300 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut shape = || {
            let mut lengths = vec![1; rng.usize(1..5)];
            [2, 2, 2, 3, 5].into_iter().for_each(|factor| {
                let axis = rng.usize(..lengths.len());
                lengths[axis] *= factor;
            });
            lengths
        };
        let (from, to) = (shape(), shape());
        let naive = ndweave_tests::model::random::values(rng, &from, I32, 9);
        let reshaped = ndweave_tests::model::random::layout(rng, &naive).reshape(&to)?;
        ndweave_tests::model::Naive { shape: to, ..naive }.assert_is(&reshaped, &seed);
    }
    Ok(())
}

#[test]
fn points_broadcast_and_take_the_place_of_their_axes() -> Result<()> {
    let (rows, columns) = (array![[2], [-3]], array![3, 0, -1]);
    let mut a = cube().t().copy().t();
    let at = |ix: &[usize]| (12 * ix[0] + 4 * [2, 0][ix[1]] + [3, 0, 3][ix[2]]) as i32;
    assert_eq!(a.take_points([&rows, &columns], 1)?, NdArray::from_fn([2, 2, 3], at)?);

    // Of repeated points, the last wins.
    a.put_points([&rows, &columns], array![-1, -2, -3], -2)?;
    assert_eq!(a.row(1)?, array![[-2, 13, 14, -3], [16, 17, 18, 19], [-2, 21, 22, -3]]);

    let kind = |result: Result<NdArray>| result.unwrap_err().kind();
    assert_eq!(kind(a.take_points([0, 0], 2)), nd::ErrorKind::Index);
    assert_eq!(kind(a.take_points([0, 3], 0)), nd::ErrorKind::Index);
    assert_eq!(kind(a.take_points([0; 0], 0)), nd::ErrorKind::Index);
    assert_eq!(kind(a.take_points([vec![0; 2], vec![0; 3]], 0)), nd::ErrorKind::Shape);
    Ok(())
}

#[test]
fn strides_count_in_row_major_order_however_the_array_is_held() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(0);
    let counting = nd::arange(0, 1200, 1, I32)?.reshape([10, 1, 12, 10])?;
    for _ in 0..3000 {
        let mut a = match rng.bool() {
            true => counting.t().copy().t(),
            false => &counting + 0,
        };
        let shape = [0; 3].map(|_| rng.usize(1..4));
        let strides = [0; 3].map(|_| rng.i64(-2..4) * [1, 10, 120, 11][rng.usize(..4)]);
        let offset = rng.usize(..1200);
        let Ok(region) = a.as_strided(shape, strides, offset) else { continue };
        let place =
            |ix: &[usize]| (0..3).fold(offset as i64, |at, k| at + ix[k] as i64 * strides[k]);
        let places = NdArray::from_fn(shape, place)?;
        assert_eq!(region, places);

        let mut expected = Vec::from_iter(0..1200);
        places.to_vec::<usize>()?.into_iter().for_each(|place| expected[place] = -(place as i32));
        a.set_strided(shape, strides, offset, -region)?;
        assert_eq!(a.to_vec::<i32>()?, expected);
    }
    Ok(())
}

#[test]
fn a_transpose_with_very_long_rows_keeps_every_element() -> Result<()> {
    let (rows, columns) = (17, 9001);
    let a = ndweave::arange(0, rows * columns, 1, ndweave::DType::I32)?.reshape([columns, rows])?;
    let expected =
        |k: i32| (0..rows * columns).map(move |i| k * (i % columns * rows + i / columns));
    let mut b = a.t().copy();
    assert!(b.as_slice::<i32>()?.iter().copied().eq(expected(1)));
    b += a.t();
    assert!(b.as_slice::<i32>()?.iter().copied().eq(expected(2)));
    Ok(())
}

#[test]
fn slices_are_skipped_and_counted_without_being_made() -> Result<()> {
    let many = nd::zeros([1 << 40, 0], nd::DType::F32)?.axis_iter(0)?;
    assert_eq!(many.clone().count(), 1 << 40);
    assert!(many.clone().last().is_some() && many.clone().nth_back(1 << 40).is_none());

    let mut few = nd::array![[1], [2], [3], [4]].axis_iter(0)?;
    assert_eq!(few.nth_back(1), Some(nd::array![3]));
    assert_eq!((few.len(), few.last()), (2, Some(nd::array![2])));
    Ok(())
}
