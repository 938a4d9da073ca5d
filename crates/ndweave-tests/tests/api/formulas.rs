//! Long formulas, and the short cuts that some shapes take, against plain loops.

use ndweave::DType::{Bool, F32, F64, I32, U8};
use ndweave::runtime::profile;
use ndweave::{self as nd, NdArray, Result, keep, s};

const N: usize = 50_000;

fn noise(seed: u64, len: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f64() - 0.5).collect()
}

#[test]
fn a_formula_of_hundreds_of_operations_is_one_pass() -> Result<()> {
    let (xs, ys) = (noise(1, N), noise(2, N));
    let (x, y) = (NdArray::from_slice(&xs, N)?, NdArray::from_slice(&ys, N)?);
    let (sum, work) = profile(|| {
        let term = |k: f64| (0..5).fold(&x * k, |term, _| (term + &y) * &x);
        let sum = (1..30).fold(term(0.0), |sum, k| sum + term(k.into()));
        sum.eval().and_then(|()| sum.to_vec::<f64>())
    });
    let plain = |(&x, &y): (&f64, &f64)| {
        let term = |k: f64| (0..5).fold(x * k, |term, _| (term + y) * x);
        (1..30).fold(term(0.0), |sum, k| sum + term(k.into()))
    };
    assert_eq!(sum?, xs.iter().zip(&ys).map(plain).collect::<Vec<_>>());
    assert_eq!((work.operations(), work.bytes_allocated()), ((30 * 12 - 1) * N, 8 * N));
    Ok(())
}

#[test]
fn a_total_over_a_recurrence_repeats_few_steps_wherever_the_formula_is_cut() -> Result<()> {
    const STEPS: usize = 100;
    let c = NdArray::from_slice(&noise(3, N), N)?;
    for lead in 0..3 {
        let (outcome, work) = profile(|| {
            let mut x = (0..lead).fold(c.clone(), |x, _| x * 0.5);
            let (mut y, mut total) = (x.clone(), c.clone());
            for _ in 0..STEPS {
                let (xx, yy) = (x.square(), y.square());
                total = &total + (&xx + &yy);
                (x, y) = (xx - yy + &c, 2.0 * x * y + &c);
            }
            total.eval()
        });
        outcome?;
        assert!(work.operations() < 9 * STEPS * N * 11 / 10, "{lead}: {work:?}");
    }
    Ok(())
}

#[test]
fn views_that_start_at_one_element_count_as_inputs_of_their_own() -> Result<()> {
    let x = nd::arange(0, 80_000, 1, F64)?;
    let sum = (2..=40).try_fold(x.slice(..2000)?, |sum, step| {
        x.slice(s![..2000 * step;step]).map(|view| sum + view)
    })?;
    assert!(sum.explain().matches("input").count() <= 16);
    assert_eq!(sum, x.slice(..2000)? * 820.0);
    Ok(())
}

#[test]
fn short_lanes_are_folded_in_order_and_overflow_only_if_they_must() -> Result<()> {
    const COUNT: usize = 3000;
    for lane in [1, 2, 3, 4, 10] {
        let mut items: Vec<f32> =
            noise(4, COUNT * lane).iter().map(|&x| (x * 8.0).round() as f32 / 3.0).collect();
        items[..lane].copy_from_slice(&[3e38, 3e38, -3e38, -3e38, 0., 0., 0., 0., 0., 0.][..lane]);
        items[2 * lane - 1] = f32::NAN;
        let a = NdArray::from_slice(&items, [COUNT, lane])?;
        let lanes = || items.chunks(lane);
        let sums = a.sum(1)?.to_vec::<f32>()?;
        assert_eq!(sums[0], items[..lane].iter().map(|&x| f64::from(x)).sum::<f64>() as f32);
        assert!(sums[1].is_nan() && a.max(1)?.get::<f32>(1)?.is_nan());
        assert!(lanes().zip(&sums).skip(2).all(|(lane, &sum)| lane.iter().sum::<f32>() == sum));

        let first_greatest = |lane: &[f32]| {
            (0..lane.len())
                .fold(0, |best, k| if lane[k] > lane[best] || lane[k].is_nan() { k } else { best })
        };
        assert_eq!(
            a.argmax(1)?.to_vec::<usize>()?,
            lanes().map(first_greatest).collect::<Vec<_>>()
        );
    }
    Ok(())
}

#[test]
fn forces_between_all_pairs_are_those_of_a_plain_loop() -> Result<()> {
    const BODIES: usize = 300;
    // Whole numbers, so that no order of summing matters.
    let places: Vec<f64> = noise(5, 3 * BODIES).iter().map(|x| (x * 100.0).round()).collect();
    let p = NdArray::from_slice(&places, [BODIES, 3])?;
    let gaps = p.expand_dims(0)? - p.expand_dims(1)?;
    let forces = (&gaps * (&gaps * &gaps).sum(keep(-1))?).sum(1)?;
    let plain = NdArray::from_fn([BODIES, 3], |at| {
        let gap = |j: usize, axis: usize| places[3 * j + axis] - places[3 * at[0] + axis];
        (0..BODIES)
            .map(|j| gap(j, at[1]) * (0..3).map(|axis| gap(j, axis).powi(2)).sum::<f64>())
            .sum::<f64>()
    })?;
    assert_eq!(forces, plain);
    Ok(())
}

#[test]
fn one_element_decides_any_and_all_wherever_it_is() -> Result<()> {
    let none = nd::zeros([700, 500], Bool)?;
    assert_eq!((none.any(..)?, none.logical_not().all(..)?), (nd::scalar(false), nd::scalar(true)));
    for at in [[0, 0], [32, 383], [32, 384], [350, 1], [699, 499]] {
        let mut one = none.clone();
        one.set(at, true)?;
        for one in [one.t(), one.cast(F32).greater(0)?, one.slice(s![..;-1])?, one] {
            assert_eq!(
                (one.any(..)?, one.logical_not().all(..)?),
                (nd::scalar(true), nd::scalar(false))
            );
        }
    }
    Ok(())
}

#[test]
fn integers_of_a_transposed_array_are_reduced_in_any_order() -> Result<()> {
    let value = |at: &[usize]| ((at[0] * 31 + at[1] * 7 + at[2] * at[1]) % 251) as u8;
    let image = NdArray::from_fn([3, 40, 50], value)?.moveaxis(0, 2)?.t();
    let all = image.to_vec::<u64>()?;
    assert_eq!(image.sum(..)?.item::<u64>()?, all.iter().sum::<u64>());
    let sums: Vec<u64> = all.chunks(2000).map(|channel| channel.iter().sum()).collect();
    assert_eq!(image.sum([1, 2])?.to_vec::<u64>()?, sums);
    assert_eq!(image.argmax(..)?.item::<usize>()?, all.iter().position(|&x| x == 250).unwrap());
    Ok(())
}

#[test]
fn the_channels_of_a_transposed_image_are_taken_whole() -> Result<()> {
    let value =
        |channel: usize, row: usize, column: usize| (channel * 100_000 + row * 300 + column) as i32;
    let image = NdArray::from_fn([3, 5, 300], |at| value(at[0], at[1], at[2]))?.moveaxis(0, 2)?;
    let swapped = image.take([2, 1, 0, 2], -1)?;
    assert_eq!(
        swapped,
        NdArray::from_fn([5, 300, 4], |at| value([2, 1, 0, 2][at[2]], at[0], at[1]))?
    );
    assert_eq!(swapped.as_raw_parts::<i32>()?.strides, [300, 1, 1500]);
    let points = image.swap_axes(0, 1)?.take_points([[4, 0], [1, 2]], 1)?;
    assert_eq!(
        points,
        NdArray::from_fn([300, 2], |at| value([1, 2][at[1]], [4, 0][at[1]], at[0]))?
    );
    Ok(())
}

#[test]
fn a_few_values_are_found_as_many_are() -> Result<()> {
    let few = nd::array![3.0, f64::NAN, -0.0, 300.0];
    let many = nd::concat([&few, &nd::full(20, 1e9, F64)?], 0)?;
    for dtype in [F64, I32, U8] {
        let a = nd::array![0.0, 3.0, f64::NAN, 44.0, 300.0].cast(dtype);
        assert_eq!(a.isin(&few)?, a.isin(&many)?);
    }
    assert_eq!(nd::ones([4, 1], F32)?.argsort(1)?, nd::zeros([4, 1], nd::DType::I64)?);
    Ok(())
}
