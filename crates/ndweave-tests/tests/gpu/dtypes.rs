//! Every operation in every dtype, so that each kernel template is compiled for all its types.

use fastrand::Rng;
use ndweave::DType::{self, *};
use ndweave::signal::{self, Conv2d, Mode, Pool};
use ndweave::{self as nd, Context, NdArray, Result, Side, fft, ops};
use ndweave_core::Op;
use ndweave_tests::model::{DTYPES, is_complex, is_exact, random};

use crate::both::{Within, agree, check_each};

/// One value in six is an extreme, a zero, an infinity or NaN.
fn wild(rng: &mut Rng, shape: &[usize], dtype: DType) -> NdArray {
    random::values(rng, shape, dtype, 6).array()
}

fn tame(rng: &mut Rng, shape: &[usize], dtype: DType) -> NdArray {
    random::values(rng, shape, dtype, u32::MAX).array()
}

fn in_each_dtype<T: Sync>(
    cases: &[T],
    test: impl Fn(Context, &T, DType) -> Result<(), String> + Sync,
) {
    let pairs = cases.iter().flat_map(|case| DTYPES.map(|dtype| (case, dtype)));
    check_each(pairs, |gpu, (case, dtype)| test(gpu, case, dtype));
}

/// The rows of the op table that IEEE 754 or the integers define exactly, for real operands.
const EXACT: &str = "add subtract multiply divide floor_divide remainder maximum minimum negative \
    abs square sqrt floor ceil round trunc sign copysign nextafter complex real imag conj equal \
    not_equal less less_equal greater greater_equal isnan isfinite isinf signbit bitwise_and \
    bitwise_or bitwise_xor bitwise_invert bitwise_left_shift bitwise_right_shift select";

/// Row `k` of the result is `all[k]`. One kernel computes them all, which saves compiling one for each.
fn rows(all: Vec<NdArray>) -> Result<NdArray> {
    let row = NdArray::from_fn([all.len(), 1], |index| index[0] as u8)?;
    (0u8..)
        .zip(&all)
        .try_fold(all[0].clone(), |rest, (k, own)| nd::select(row.equal(k)?, own, rest))
}

fn tolerance(op: Op, dtype: DType) -> Within {
    // Each side may be 4 ULP from the truth. `docs/accuracy.md` says which functions lose more.
    match (op.name(), is_complex(dtype)) {
        (_, false) if is_exact(dtype) => Within::Bits,
        ("pow" | "erf", true) => Within::OfEach(256.0),
        ("abs" | "sqrt" | "sign", true) => Within::OfEach(32.0),
        ("logaddexp" | "lgamma", _) => Within::OfAll(8.0),
        (name, _) if EXACT.split(' ').any(|exact| exact == name) => Within::Bits,
        (_, complex) => Within::OfEach(if complex { 32.0 } else { 8.0 }),
    }
}

#[test]
fn every_element_wise_operation() {
    let mut groups: Vec<((DType, DType, Within), Vec<Op>)> = Vec::new();
    for (dtype, &op) in DTYPES.iter().flat_map(|&dtype| Op::ALL.iter().map(move |op| (dtype, op))) {
        // Any other dtype is cast to one of these first.
        let Some(signature) = op.signature(dtype).filter(|own| own.operand == dtype) else {
            continue;
        };
        let key = (dtype, signature.result, tolerance(op, dtype));
        match groups.iter_mut().find(|(other, ops)| *other == key && ops.len() < 16) {
            Some((_, ops)) => ops.push(op),
            None => groups.push((key, vec![op])),
        }
    }
    check_each(groups, |gpu, ((dtype, _, within), ops)| {
        // Huge operands would leave no digits in a complex power, and no teeth in `logaddexp`'s bound.
        let is_touchy = matches!(within, Within::OfEach(256.0) | Within::OfAll(_));
        let make = if is_touchy { tame } else { wild };
        agree(gpu, within, (1, (dtype, &ops)), |rng| {
            let [a, b, c] = [(); 3].map(|()| make(rng, &[1, 1000], dtype));
            let apply = |op: &Op| match op {
                Op::Select => nd::select(&c, &a, &b).unwrap(),
                Op::Pow if is_exact(dtype) => a.pow(b.maximum(0).unwrap()).unwrap(),
                Op::Ldexp => a.ldexp(b.cast(DType::I16)).unwrap(),
                _ => ops::get(op.name()).unwrap().apply(&[&a, &b][..op.arity()]).unwrap(),
            };
            rows(ops.iter().map(apply).collect())
        })
    });
}

#[test]
fn every_cast() {
    // Around the ends of each integer dtype, and around the ties of each float.
    let edge = |k: u32| (1u64 << (k % 64)) + (1 << (k % 64) >> [8, 11, 24, 53][k as usize / 64]);
    let whole = (0..256).flat_map(|k| [edge(k) - 1, edge(k), edge(k) + 1]);
    let edges: NdArray = whole.flat_map(|x| [x as i64, (x as i64).wrapping_neg()]).collect();
    let rng = &mut Rng::with_seed(2);
    let sources =
        DTYPES.map(|from| nd::concat([wild(rng, &[464], from), edges.cast(from)], 0).unwrap());
    check_each(DTYPES, |gpu, to| {
        agree(gpu, Within::Bits, (0, to), |_| {
            let cast = |source: &NdArray| Ok(source.to(Context::current())?.cast(to));
            rows(sources.iter().map(cast).collect::<Result<_>>()?)
        })
    });
}

type Call = fn(&mut Rng, DType) -> Result<NdArray>;

#[test]
fn every_reduction_has_the_cpus_bits() {
    let names = ["sum", "prod", "mean", "max", "min", "argmax", "argmin", "var", "std"];
    in_each_dtype(&names, |gpu, &name, dtype| {
        agree(gpu, Within::Bits, (3, (name, dtype)), |rng| {
            let reduce = |a: NdArray| crate::kernels::reduce(name, &a, &[0]);
            [wild(rng, &[3, 40], dtype), tame(rng, &[531, 40], dtype)]
                .map(reduce)
                .into_iter()
                .collect::<Result<Vec<_>>>()
        })
    });
}

/// Columns that rise to the top of the range and cancel, that fall to its foot, and that do both.
fn extremes(dtype: DType) -> Result<NdArray> {
    let top = if matches!(dtype, F64 | C128) { 1e308 } else { 2e38 };
    let value = |index: &[usize]| {
        let (row, wobble) = (index[0], 1.0 - index[0] as f64 / 4096.0);
        let signed = if row % 4 < 2 { top } else { -top };
        wobble * [top, signed, 4.0 / top, if row % 4 < 2 { top } else { 1.0 / top }][index[1]]
    };
    Ok(NdArray::from_fn([532, 4], value)?.cast(dtype))
}

#[test]
fn partial_results_stay_in_range() {
    check_each([F32, F64, C64], |gpu, dtype| {
        agree(gpu, Within::Bits, (0, dtype), |_| {
            let a = extremes(dtype)?;
            let folds = [a.sum(0)?, a.mean(0)?, a.prod(0)?, a.cumprod(0)?];
            Ok([&folds[..], &[a.real().var(0, 1)?, a.real().std(0, 0)?]].concat())
        })?;
        agree(gpu, Within::OfAll(16.0), (0, dtype), |_| {
            let a = extremes(dtype)?.real().slice_axis(1, 1..)?.t();
            Ok(vec![a.slice(nd::s![..;2])?.standardize(1, 0.0)?, a.standardize(1, 1e-5)?])
        })
    });
}

#[test]
fn totals_in_a_narrow_dtype() {
    check_each([Bool, U8, I16], |gpu, dtype| {
        agree(gpu, Within::Bits, (7, dtype), |rng| {
            let a = tame(rng, &[3, 70], dtype);
            Ok(vec![a.cumsum_as(1, dtype)?, a.cumprod_as(0, dtype)?, a.sum_as(1, dtype)?])
        })
    });
}

#[test]
fn every_kernel_that_moves_or_orders_elements() {
    let calls: [(&str, Call); 8] = [
        ("transpose", |rng, dtype| Ok(wild(rng, &[33, 47], dtype).t().copy())),
        ("take", |rng, dtype| wild(rng, &[5, 19], dtype).take([4, 0, -1, 2], 0)),
        ("filter", |rng, dtype| wild(rng, &[99], dtype).filter(wild(rng, &[99], Bool))),
        ("put", |rng, dtype| {
            let mut a = wild(rng, &[4, 9], dtype);
            a.put([1, 3, 1], wild(rng, &[3, 9], dtype), 0)?;
            a.put_add([0, 1, 0, 0], wild(rng, &[4, 9], dtype), 0).map(|()| a)
        }),
        ("sort", |rng, dtype| wild(rng, &[1100], dtype).sort(0)),
        ("argsort", |rng, dtype| wild(rng, &[3, 70], dtype).argsort_descending(1)),
        ("searchsorted", |rng, dtype| {
            let (sorted, values) = (wild(rng, &[60], dtype).sort(0)?, wild(rng, &[90], dtype));
            let [left, right] =
                [Side::Left, Side::Right].map(|side| sorted.searchsorted(&values, side));
            nd::stack([left?, right?], 0)
        }),
        ("isin", |rng, dtype| wild(rng, &[90], dtype).isin(wild(rng, &[30], dtype))),
    ];
    in_each_dtype(&calls, |gpu, (name, call), dtype| {
        agree(gpu, Within::Bits, (4, (name, dtype)), |rng| call(rng, dtype))
    });
}

#[test]
fn every_kernel_that_sums_in_an_order_of_its_own() {
    let calls: [(&str, Call); 12] = [
        ("cumsum", |rng, dtype| tame(rng, &[2, 70], dtype).cumsum(1)),
        ("cumprod", |rng, dtype| tame(rng, &[2, 7], dtype).cumprod(1)),
        ("softmax", |rng, dtype| tame(rng, &[3, 70], dtype).softmax(1)),
        ("log_softmax", |rng, dtype| tame(rng, &[3, 70], dtype).log_softmax(1)),
        ("standardize", |rng, dtype| tame(rng, &[3, 70], dtype).standardize(1, 1e-5)),
        ("matmul", |rng, dtype| tame(rng, &[33, 34], dtype).matmul(tame(rng, &[34, 35], dtype))),
        ("fft", |rng, dtype| fft::ifft(tame(rng, &[3, 12], dtype), 1)),
        ("irfft", |rng, dtype| fft::irfft(tame(rng, &[3, 12], dtype), 1)),
        ("convolve", |rng, dtype| {
            signal::convolve(tame(rng, &[9, 11], dtype), tame(rng, &[3, 4], dtype), Mode::Full)
        }),
        ("conv2d", |rng, dtype| {
            Conv2d::new()
                .padding(1)
                .apply(tame(rng, &[2, 6, 7], dtype), tame(rng, &[9, 2, 3, 3], dtype))
        }),
        ("depthwise", |rng, dtype| {
            Conv2d::new()
                .groups(2)
                .apply(tame(rng, &[2, 6, 7], dtype), tame(rng, &[2, 1, 3, 3], dtype))
        }),
        ("pool", |rng, dtype| Pool::new([2, 3]).max(tame(rng, &[2, 6, 7], dtype))),
    ];
    in_each_dtype(&calls, |gpu, (name, call), dtype| {
        if is_complex(dtype) && ["softmax", "log_softmax", "standardize"].contains(name) {
            return Ok(());
        }
        agree(gpu, Within::OfAll(16.0), (5, (name, dtype)), |rng| call(rng, dtype))
    });
}

#[test]
fn every_distribution_has_the_cpus_bits() {
    const N: [usize; 2] = [7, 601];
    in_each_dtype(&[0, 1], |gpu, &varying, dtype| {
        if is_complex(dtype) {
            return Ok(());
        }
        agree(gpu, Within::Bits, (6, (varying, dtype)), |_| {
            let rng = &mut nd::random::Rng::new(0x0123_4567_89ab_cdef);
            let trials = if dtype == Bool {
                1
            } else if dtype.itemsize() <= 2 {
                120
            } else {
                1 << 30
            };
            // From a coin, through counts that are found by inversion, to those found by rejection.
            let chances = nd::linspace(-22.0, 0.0, N[1], F64)?
                .to(Context::cpu())?
                .exp()
                .to(Context::current())?;
            Ok(match (varying, is_exact(dtype)) {
                (0, true) => {
                    vec![rng.integers(0, trials + 1, N, dtype)?, rng.binomial(1, 0.3, N, dtype)?]
                }
                (_, true) => vec![rng.binomial(trials, chances, N, dtype)?],
                (0, false) => vec![
                    rng.uniform(-1.0, 3.0, N, dtype)?,
                    rng.normal(1.0, 2.0, N, dtype)?,
                    rng.exponential(0.5, N, dtype)?,
                    rng.binomial(trials, 0.7, N, dtype)?,
                ],
                (_, false) => vec![rng.normal(&chances, &chances * 2.0, N, dtype)?],
            })
        })
    });
}
