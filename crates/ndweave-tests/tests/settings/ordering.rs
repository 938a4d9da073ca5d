//! Sorting, searching and order statistics, against the standard library's stable sort.

use std::cmp::Ordering;

use fastrand::Rng;
use ndweave::DType::{self, *};
use ndweave::{self as nd, Complex, ErrorKind, NdArray, Side, array, keep, runtime};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{DTYPES, Naive, Value, epsilon, is_complex, is_exact, tiny};
use ndweave_tests::turn::{for_each_seed, turn};

/// NumPy's order.
fn compare(a: &Value, b: &Value) -> Ordering {
    if let (Value::Int(a), Value::Int(b)) = (a, b) {
        return a.cmp(b);
    }
    let (a, b) = (a.complex(), b.complex());
    let class = |z: Complex<f64>| (z.re.is_nan(), z.im.is_nan());
    let part = |x: f64, y: f64| x.partial_cmp(&y).unwrap_or(Ordering::Equal);
    class(a).cmp(&class(b)).then(part(a.re, b.re)).then(part(a.im, b.im))
}

fn is_nan(value: &Value) -> bool {
    value.complex().is_nan()
}

fn equal(a: &Value, b: &Value) -> bool {
    compare(a, b).is_eq() && !is_nan(a)
}

fn order(lane: &[Value], descending: bool) -> Vec<usize> {
    let mut order: Vec<usize> = (0..lane.len()).collect();
    order.sort_by(|&i, &j| {
        if descending { compare(&lane[j], &lane[i]) } else { compare(&lane[i], &lane[j]) }
    });
    order
}

fn naive(shape: &[usize], dtype: DType, values: impl IntoIterator<Item = Value>) -> Naive {
    Naive { shape: shape.to_vec(), dtype, values: values.into_iter().collect() }
}

fn integers(shape: &[usize], values: impl IntoIterator<Item = usize>) -> Naive {
    naive(shape, I64, values.into_iter().map(|value| Value::Int(value as i128)))
}

/// Lanes with a pattern that troubles some quicksort, spread over few bits or many.
fn patterned(rng: &mut Rng, shape: &[usize], dtype: DType) -> Naive {
    let (len, pattern) = (shape[shape.len() - 1] as i64, rng.u8(..11));
    if pattern > 8 {
        let rarity = pick(rng, &[2, 50, 10_000]);
        return random::values(rng, shape, dtype, rarity);
    }
    let period = pick(rng, &[16, 17, 64, 256, 257]);
    let value = |i: i64| {
        let i = i % len;
        let x = match pattern {
            0 => i,
            1 => -i / 3,
            2 => i.min(len - i),
            3 => i % period,
            4 => rng.i64(-1..2),
            5 => i64::from(rng.u8(..100) == 0),
            // Keys that differ in their low bits alone, beside outliers that widen the range.
            6 if rng.u16(..500) == 0 => rng.i64(..),
            6 => (1 << 52) + rng.i64(0..1000),
            7 => pick(rng, &[i64::MIN, i64::MAX, i32::MAX.into(), i32::MIN.into()]),
            _ => rng.i64(..) >> if is_exact(dtype) { 0 } else { 50 },
        };
        match is_complex(dtype) {
            true => Value::Float(Complex::new(x as f64, rng.i8(-2..2).into())).cast(dtype),
            false => Value::Int(x.into()).cast(dtype),
        }
    };
    naive(shape, dtype, (0..shape.iter().product::<usize>() as i64).map(value))
}

/// Checks every kind of sort of `a`, which holds `model`, along `axis`.
fn check_sorts(rng: &mut Rng, model: &Naive, a: &NdArray, axis: usize, seed: u64) {
    let ((outer, lanes), len) = (model.lanes(&[axis]), model.shape[axis]);
    let last: Vec<usize> = (0..a.ndim()).filter(|&k| k != axis).chain([axis]).collect();
    let check = |orders: &[Vec<usize>], count: usize, values: NdArray, positions: NdArray| {
        let (shape, what) = ([&outer[..], &[count]].concat(), (seed, model.dtype, count));
        let firsts = orders.iter().map(|order| &order[..count]);
        integers(&shape, firsts.clone().flatten().copied())
            .assert_is(&positions.permute(&last).unwrap(), &what);
        let taken = firsts.zip(&lanes).flat_map(|(order, lane)| order.iter().map(|&i| lane[i]));
        naive(&shape, model.dtype, taken).assert_is(&values.permute(&last).unwrap(), &what);
    };
    let orders = |descending| lanes.iter().map(|lane| order(lane, descending)).collect::<Vec<_>>();
    check(&orders(false), len, a.sort(axis).unwrap(), a.argsort(axis).unwrap());
    let falling = orders(true);
    check(&falling, len, a.sort_descending(axis).unwrap(), a.argsort_descending(axis).unwrap());
    for k in [len.min(1), rng.usize(..=len.min(20)), rng.usize(..=len / 8), rng.usize(..=len)] {
        let top = a.top_k(k, axis).unwrap();
        check(&falling, k, top.values, top.indices);
    }
}

/// Checks the median and some quantiles of `a`, which holds `model`, along `axes`.
fn check_quantiles(rng: &mut Rng, model: &Naive, a: &NdArray, axes: &[usize], seed: u64) {
    let (shape, mut lanes) = model.lanes(axes);
    lanes.iter_mut().for_each(|lane| lane.sort_by(compare));
    let dtype = if is_exact(model.dtype) { F64 } else { model.dtype };
    let check = |found: NdArray, q: f64| {
        assert_eq!(found.shape()[..], shape);
        for (lane, found) in lanes.iter().zip(Naive::of(&found).values) {
            if lane.last().is_none_or(is_nan) {
                assert!(is_nan(&found), "seed {seed}");
                continue;
            }
            let place = q * (lane.len() - 1) as f64;
            let [low, high] = [place.floor(), place.ceil()].map(|i| lane[i as usize].complex());
            let (t, found) = (place.fract(), found.complex());
            let expected = if low == high { low } else { low * (1.0 - t) + high * t };
            let bound = 2.0 * epsilon(dtype) * (low.norm() + high.norm() + tiny(dtype));
            let agree = match expected.is_finite() {
                true => (found - expected).norm() <= bound,
                false if is_complex(dtype) || expected.is_nan() => !found.is_finite(),
                false => found == expected,
            };
            assert!(agree, "seed {seed}: quantile {q} of {dtype} is {found}, not {expected}");
        }
    };
    let (median, q) = (a.median(axes).unwrap(), rng.f64());
    let one = a.quantile(q, axes).unwrap();
    assert_eq!((median.dtype(), one.dtype()), (dtype, dtype));
    check(median, 0.5);
    check(one, q);
    let qs = [1.0, rng.f64(), 0.0, 0.5, rng.f64() / 100.0];
    let several = a.quantile(NdArray::from(qs.to_vec()), axes).unwrap();
    several.axis_iter(0).unwrap().zip(qs).for_each(|(found, q)| check(found, q));
}

#[test]
fn sorts_match_the_model_in_any_layout() {
    for_each_seed(450, |seed, rng| {
        let (shape, dtype) = (random::shape(rng, 2000), pick(rng, &DTYPES));
        let model = random::values(rng, &shape, dtype, 6);
        let a = random::layout(rng, &model);
        if !shape.is_empty() {
            let axis = rng.usize(..shape.len());
            check_sorts(rng, &model, &a, axis, seed);
        }
    });
}

#[test]
fn quantiles_match_the_model_in_any_layout() {
    for_each_seed(450, |seed, rng| {
        let (shape, dtype) = (random::shape(rng, 2000), pick(rng, &DTYPES));
        let rarity = pick(rng, &[10, 3000]);
        let model = random::values(rng, &shape, dtype, rarity);
        let (a, axes) = (random::layout(rng, &model), random::axes(rng, shape.len()));
        check_quantiles(rng, &model, &a, &axes, seed);
    });
}

#[test]
fn every_short_length_is_sorted_at_every_level() {
    let _turn = turn();
    for level in runtime::simd_levels() {
        runtime::set_simd_level(level).unwrap();
        for len in (1..=330).chain([1023, 1024, 2047, 2048, 2049]) {
            let rng = &mut Rng::with_seed(len as u64);
            for dtype in [I32, pick(rng, &DTYPES)] {
                let model = patterned(rng, &[2, len], dtype);
                check_sorts(rng, &model, &model.array(), 1, len as u64);
            }
        }
    }
}

#[test]
fn long_lanes_are_sorted_by_any_number_of_threads() {
    const SHAPES: [[usize; 2]; 7] =
        [[1, 32_767], [1, 32_768], [1, 49_153], [1, 65_535], [1, 65_536], [2, 33_000], [900, 37]];
    for_each_seed(45, |seed, rng| {
        runtime::set_num_threads(pick(rng, &[1, 2, 2, 3, 7])).unwrap();
        let shape = pick(rng, &SHAPES);
        let model = patterned(rng, &shape, DTYPES[seed as usize % DTYPES.len()]);
        check_sorts(rng, &model, &model.array(), 1, seed);
        check_quantiles(rng, &model, &model.array(), &[1], seed);
    });
}

#[test]
fn positions_are_stable_however_many_keys_are_distinct() {
    let (_turn, mut rng) = (turn(), Rng::with_seed(0));
    for (threads, distinct) in [(1, 2), (3, 2), (2, 255), (3, 256), (3, 257), (7, 5000)] {
        runtime::set_num_threads(threads).unwrap();
        // The outlier takes the bits that would tell the others apart at the first attempt.
        let mut keys: Vec<i64> = (0..70_001).map(|_| rng.i64(1..distinct)).collect();
        keys[60_000] = i64::MIN;
        let mut expected: Vec<i64> = (0..70_001).collect();
        expected.sort_by_key(|&position| keys[position as usize]);
        let found = NdArray::from(keys).argsort(0).unwrap();
        assert!(found.as_slice::<i64>().unwrap() == expected, "{distinct} keys");
    }
}

#[test]
fn narrow_dtypes_are_counted_by_several_threads() {
    let (_turn, mut rng) = (turn(), Rng::with_seed(0));
    runtime::set_num_threads(3).unwrap();
    let mut values: Vec<i16> = (0..600_000).map(|_| rng.i16(..)).collect();
    let sorted = NdArray::from(values.clone()).sort(0).unwrap();
    values.sort();
    assert!(sorted.as_slice::<i16>().unwrap() == values);
}

#[test]
fn nan_sorts_last_whatever_its_sign_and_keeps_its_bits() {
    let _turn = turn();
    let (negative, marked) = (f32::NAN.copysign(-1.0), f32::from_bits(0x7f80_0123));
    let a = array![2.0, negative, 0.0, f32::NEG_INFINITY, marked, 0.5, -0.0];
    let bits =
        |a: NdArray| a.as_slice::<f32>().unwrap().iter().map(|x| x.to_bits()).collect::<Vec<_>>();
    let rising = array![f32::NEG_INFINITY, 0.0, -0.0, 0.5, 2.0, negative, marked];
    let falling = array![negative, marked, 2.0, 0.5, 0.0, -0.0, f32::NEG_INFINITY];
    assert_eq!(bits(a.sort(0).unwrap()), bits(rising));
    assert_eq!(bits(a.sort_descending(0).unwrap()), bits(falling));
    assert_eq!(a.argsort(0).unwrap(), array![3, 2, 6, 5, 0, 1, 4]);
}

#[test]
fn searches_match_a_linear_scan() {
    for_each_seed(600, |seed, rng| {
        let dtypes = [pick(rng, &DTYPES), pick(rng, &DTYPES)];
        let (len, shape) = (pick(rng, &[0, 1, 2, 7, 8, 9, 60]), random::shape(rng, 100));
        let mut table = random::values(rng, &[len], dtypes[0], 4);
        let values = random::values(rng, &shape, dtypes[1], 4);
        let (unsorted, a) = (random::layout(rng, &table), random::layout(rng, &values));
        table.values.sort_by(compare);
        let sorted = random::layout(rng, &table);

        let common =
            nd::select(true, nd::zeros(0, dtypes[0]).unwrap(), nd::zeros(0, dtypes[1]).unwrap());
        let (common, exact) = (common.unwrap().dtype(), dtypes.into_iter().all(is_exact));
        let meet = |x: &Value| if exact { *x } else { x.cast(common) };
        let count = |counts: fn(&Value, &Value) -> bool| {
            let (table, values) = (table.values.iter().map(meet), values.values.iter().map(meet));
            values.map(move |value| table.clone().filter(|x| counts(x, &value)).count())
        };
        let what = (seed, dtypes);
        integers(&shape, count(|x, value| compare(x, value).is_lt()))
            .assert_is(&sorted.searchsorted(&a, Side::Left).unwrap(), &what);
        integers(&shape, count(|x, value| compare(x, value).is_le()))
            .assert_is(&sorted.searchsorted(&a, Side::Right).unwrap(), &what);
        naive(&shape, Bool, count(equal).map(|count| Value::Int((count > 0).into())))
            .assert_is(&a.isin(&unsorted).unwrap(), &what);
    });
}

#[test]
fn searches_are_shared_among_threads() {
    let _turn = turn();
    runtime::set_num_threads(3).unwrap();
    let [evens, all] = [2, 1].map(|step| nd::arange(0, 50_001, step, I32).unwrap());
    let places = evens.searchsorted(&all, Side::Left).unwrap();
    assert_eq!(places, (0..50_001u32).map(|i| i.div_ceil(2)).collect::<NdArray>());
    assert_eq!(all.isin(&evens).unwrap(), (0..50_001).map(|i| i % 2 == 0).collect::<NdArray>());
}

#[test]
fn numbers_are_searched_for_exactly() {
    let _turn = turn();
    let place = |found: nd::Result<NdArray>| found.unwrap().item::<i64>().unwrap();
    let (bytes, large) = (array![0u8, 44, 255], array![(1u64 << 60) - 1, 1 << 60, u64::MAX]);
    assert_eq!(place(bytes.searchsorted(300, Side::Left)), 3);
    assert_eq!(place(bytes.searchsorted(-1, Side::Right)), 0);
    assert_eq!(place(bytes.searchsorted(44.5, Side::Left)), 2);
    assert_eq!(place(large.searchsorted(1i64 << 60, Side::Left)), 1);
    assert_eq!(place(array![false, true].searchsorted(u64::MAX, Side::Left)), 2);
    assert_eq!(place(array![0.1f32].searchsorted(0.1, Side::Right)), 1);
    assert_eq!(bytes.isin(300).unwrap(), array![false, false, false]);
    assert_eq!(large.isin(array![-1, 1i64 << 60]).unwrap(), array![false, true, false]);
}

#[test]
fn unique_matches_the_model() {
    for_each_seed(300, |seed, rng| {
        let (shape, dtype) = (random::shape(rng, 3000), pick(rng, &DTYPES));
        let model = random::values(rng, &shape, dtype, 3);
        let (a, all) = (random::layout(rng, &model), &model.values);
        let order = order(all, false);
        let runs: Vec<&[usize]> = order.chunk_by(|&i, &j| equal(&all[i], &all[j])).collect();
        let mut inverse = vec![0; all.len()];
        for (number, run) in runs.iter().enumerate() {
            run.iter().for_each(|&i| inverse[i] = number);
        }

        let (found, count) = (a.unique_all().unwrap(), [runs.len()]);
        let values = naive(&count, dtype, runs.iter().map(|run| all[run[0]]));
        values.assert_is(&a.unique_values().unwrap(), &seed);
        values.assert_is(&found.values, &seed);
        integers(&count, runs.iter().map(|run| run[0])).assert_is(&found.indices, &seed);
        integers(&count, runs.iter().map(|run| run.len())).assert_is(&found.counts, &seed);
        integers(&shape, inverse).assert_is(&found.inverse_indices, &seed);
    });
}

#[test]
fn quantiles_put_the_axes_of_q_first() {
    let _turn = turn();
    let a = nd::arange(0, 24, 1, F32).unwrap().reshape([2, 3, 4]).unwrap();
    let found = a.quantile(array![[0.0], [1.0]], keep([0, 2])).unwrap();
    assert_eq!((&found.shape()[..], found.dtype()), (&[2, 1, 1, 3, 1][..], F64));
    assert_eq!(found.ravel(), array![0, 4, 8, 15, 19, 23]);
    assert_eq!(a.quantile(NdArray::default(), 1).unwrap().shape(), [0, 2, 4]);
    assert_eq!(a.median(keep(..)).unwrap(), array![[[11.5]]]);
}

#[test]
fn quantiles_survive_the_ends_of_the_range() {
    let _turn = turn();
    let value = |found: nd::Result<NdArray>| found.unwrap().item::<f64>().unwrap();
    assert_eq!(value(array![f64::MAX, f64::MAX / 2.0].median(0)), f64::MAX * 0.75);
    assert_eq!(value(array![f64::MIN, f64::MAX].quantile(0.5, 0)), 0.0);
    assert_eq!(value(array![1.0, f64::INFINITY].quantile(0.0, 0)), 1.0);
    assert_eq!(value(array![1.0, f64::INFINITY].quantile(0.75, 0)), f64::INFINITY);
    assert_eq!(value(array![i8::MIN, i8::MAX].quantile(0.25, 0)), -64.25);
}

#[test]
fn bad_arguments_are_named() {
    let _turn = turn();
    let a = array![[1, 2], [3, 4]];
    let cases = [
        (a.sort(2).err(), "sort: axis 2 is out of range for rank 2"),
        (nd::scalar(1).argsort(-1).err(), "argsort: axis -1 is out of range for rank 0"),
        (a.top_k(3, 0).err(), "top_k: k is 3, but axis 0 has only 2 elements"),
        (a.searchsorted(1, Side::Left).err(), "searchsorted: shape (2,2) is not that of a vector"),
        (a.median([0, 0]).err(), "median: axis 0 is repeated in [0, 0]"),
        (a.quantile(array![0.5, 1.5], 0).err(), "quantile: q is 1.5, but must be from 0 to 1"),
        (a.quantile(f64::NAN, 0).err(), "quantile: q is NaN, but must be from 0 to 1"),
        (a.quantile(Complex::new(0.5, 0.0), 0).err(), "quantile: q must be real, not C128"),
    ];
    for (error, message) in cases {
        assert_eq!(error.unwrap().to_string(), message);
    }
}

#[test]
fn sorting_needs_room_for_its_result_and_little_more() {
    let (_turn, mut rng) = (turn(), Rng::with_seed(0));
    let a: NdArray = (0..1 << 18).map(|_| rng.f64()).collect();
    runtime::set_memory_limit(runtime::memory().in_use + (9 << 18));
    assert!(a.sort(0).is_ok() && a.argsort(0).is_ok() && a.median(0).is_ok());
    runtime::set_memory_limit(runtime::memory().in_use + (1 << 18));
    assert!(a.top_k(10, 0).is_ok());
    for refused in [a.sort(0), a.argsort(0), a.median(0), a.unique_values()] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
}
