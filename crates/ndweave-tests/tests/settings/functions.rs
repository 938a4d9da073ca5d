//! The element-wise functions: dtypes, edge cases, and fused against unfused.

use ndweave::DType::{self, *};
use ndweave::{self as nd, Complex, NdArray, Result, array, bf16, f16, runtime};
use ndweave_tests::turn::turn;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const DTYPES: [DType; 15] =
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128];

type Unary = (&'static str, fn(&NdArray) -> NdArray);
type Binary = (&'static str, fn(&NdArray, &NdArray) -> Result<NdArray>);

macro_rules! unary {
    ($($name:ident)*) => { &[$((stringify!($name), NdArray::$name)),*] };
}

macro_rules! binary {
    ($($name:ident)*) => { &[$((stringify!($name), |a, b| a.$name(b))),*] };
}

const INEXACT: &[Unary] = unary!(
    sin cos tan asin acos atan sinh cosh asinh acosh atanh expm1 log1p log2 log10 erf sigmoid
    sigmoid_derivative
);
const SAME_DTYPE: &[Unary] = unary!(floor ceil round trunc relu hard_tanh hard_tanh_derivative);
const TESTS: &[Unary] = unary!(signbit isinf logical_not);
const OTHERS: &[Unary] = unary!(sign reciprocal angle);
const REAL: &[Binary] = binary!(atan2 hypot logaddexp copysign nextafter);
const LOGICAL: &[Binary] = binary!(logical_and logical_or logical_xor);
const SHIFTS: &[Binary] = binary!(try_shl try_shr);

/// The bits of every part, with all NaNs as one.
fn bits(a: &NdArray) -> Result<Vec<u64>> {
    let parts = a.to_vec::<Complex<f64>>()?.into_iter().flat_map(|z| [z.re, z.im]);
    Ok(parts.map(|x| if x.is_nan() { NAN } else { x }.to_bits()).collect())
}

fn message<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

#[test]
fn every_function_has_the_dtype_of_numpy() -> Result<()> {
    let _turn = turn();
    let inexact = [F16, F16, F32, F64, F64, F16, F32, F64, F64, F16, BF16, F32, F64, C64, C128];
    for (dtype, inexact) in DTYPES.into_iter().zip(inexact) {
        let a = nd::ones(3, dtype)?;
        for (functions, want) in [(INEXACT, inexact), (SAME_DTYPE, dtype), (TESTS, Bool)] {
            for (name, f) in functions {
                assert_eq!(f(&a).dtype(), want, "{name} of {dtype}");
            }
        }
        let (float, complex) = (dtype == inexact, matches!(dtype, C64 | C128));
        let numeric = if dtype == Bool { I8 } else { dtype };
        let results = [
            (REAL, (!complex).then_some(inexact)),
            (LOGICAL, Some(Bool)),
            (SHIFTS, (!float).then_some(numeric)),
        ];
        for (functions, want) in results {
            for (name, f) in functions {
                assert_eq!(f(&a, &a).ok().map(|b| b.dtype()), want, "{name} of {dtype}");
            }
        }
        assert_eq!(a.sign().dtype(), numeric);
        assert_eq!(a.reciprocal().dtype(), if float { dtype } else { F64 });
        assert_eq!(a.angle().dtype(), a.sin().real().dtype());
        let pair = if inexact == F64 { C128 } else { C64 };
        assert_eq!(nd::complex(&a, &a).ok().map(|z| z.dtype()), (!complex).then_some(pair));
    }
    Ok(())
}

#[test]
fn fused_and_strided_has_the_bits_of_one_step_at_a_time() -> Result<()> {
    let _turn = turn();
    let mut rng = fastrand::Rng::with_seed(3);
    let mut part = || match rng.u8(..12) {
        0 => [0.0, -0.0, 1.0, INF, -INF, NAN, 1e30, -100.0][rng.usize(..8)],
        _ => rng.f64() * 6.0 - 3.0,
    };
    let values: NdArray = (0..1100).map(|_| Complex::new(part(), part())).collect();
    for level in runtime::simd_levels() {
        runtime::set_simd_level(level)?;
        for dtype in DTYPES {
            let (a, b) = (values.cast(dtype).copy(), values.flip(0)?.cast(dtype).copy());
            nd::eval([&a, &b])?;
            // Small arrays are computed at once.
            let check = |name: &str, f: &dyn Fn(&NdArray, &NdArray) -> Result<NdArray>| {
                let Ok(fused) = f(&-&a, &a.flip(0)?) else { return Ok(()) };
                let mut steps = Vec::new();
                for range in [0..1, 1..38, 38..1000, 1000..1100] {
                    let (a, b) = (a.slice(range.clone())?, b.slice(range)?);
                    steps.extend(bits(&-f(&-a, &b)?)?);
                }
                assert!(bits(&-fused)? == steps, "{name} of {dtype} at {level}");
                Ok::<(), nd::Error>(())
            };
            for (name, f) in [INEXACT, SAME_DTYPE, TESTS, OTHERS].concat() {
                check(name, &|a, _| Ok(f(a)))?;
            }
            for (name, f) in [REAL, LOGICAL, SHIFTS, binary!(pow)].concat() {
                check(name, &f)?;
            }
            check("pow of no negative exponent", &|a, b| a.pow(b.maximum(0)?))?;
            check("complex", &|a, b| nd::complex(a, b))?;
        }
    }
    Ok(())
}

#[test]
fn a_chain_of_functions_is_one_kernel() -> Result<()> {
    let _turn = turn();
    let a = nd::linspace(-3.0, 3.0, 5000, F32)?;
    a.eval()?;
    let chain = || a.sin().relu().atan2(a.sigmoid())?.hard_tanh().floor().logical_not().eval();
    let (result, profile) = runtime::profile(chain);
    assert_eq!((profile.kernels(), profile.bytes_allocated()), (1, 5000));
    result
}

#[test]
fn rounding_and_signs() -> Result<()> {
    let _turn = turn();
    let a = array![-2.5, -0.4, -0.0, 0.5, 1.5, INF, NAN];
    assert_eq!(bits(&a.round())?, bits(&array![-2.0, -0.0, -0.0, 0.0, 2.0, INF, NAN])?);
    assert_eq!(bits(&a.sign())?, bits(&array![-1.0, -1.0, 0.0, 1.0, 1.0, 1.0, NAN])?);
    assert_eq!((array![-2.5, 0.5, 2.5] + 0.5).floor(), array![-2, 1, 3]);
    assert_eq!(array![i64::MAX].floor(), array![i64::MAX]);
    assert_eq!(array![Complex::new(1.5, -1.5)].floor(), array![Complex::new(1.0, -2.0)]);
    assert_eq!(array![-f16::NAN, f16::NAN, f16::NEG_ZERO].signbit(), array![true, false, true]);
    assert_eq!(array![-1.0, 1.0, -0.0].angle() / std::f64::consts::PI, array![1, 0, 1]);
    let z = nd::complex(array![-0.0, 1.0], array![INF, -0.0])?;
    assert_eq!(bits(&z)?, [-0.0, INF, 1.0, -0.0].map(f64::to_bits));
    assert_eq!(message(z.hypot(1)), "hypot: not defined for C128");
    Ok(())
}

#[test]
fn nextafter_steps_through_every_half_float() -> Result<()> {
    fn check(ascending: NdArray) -> Result<()> {
        for (sign, end) in [(1.0, INF), (-1.0, -INF)] {
            let (inner, outer) = (ascending.slice(..-1)? * sign, ascending.slice(1..)? * sign);
            assert!(bits(&inner.nextafter(end)?)? == bits(&outer)?);
            assert!(bits(&outer.nextafter(-end)?)? == bits(&inner)?);
            assert!(bits(&outer.nextafter(&outer)?)? == bits(&outer)?);
        }
        assert!(ascending.nextafter(NAN)?.isnan().all(..)?.item::<bool>()?);
        Ok(())
    }
    let _turn = turn();
    check((0..=f16::INFINITY.to_bits()).map(f16::from_bits).collect())?;
    check((0..=bf16::INFINITY.to_bits()).map(bf16::from_bits).collect())?;
    let next = array![0.0, -5e-324, INF, 1.0, 0.0, NAN]
        .nextafter(array![-1.0, 1.0, 0.0, 0.0, -0.0, 1.0])?;
    let want = array![-5e-324, -0.0, f64::MAX, 1.0 - f64::EPSILON / 2.0, -0.0, NAN];
    assert_eq!(bits(&next)?, bits(&want)?);
    Ok(())
}

#[test]
fn shifts_take_any_count() -> Result<()> {
    let _turn = turn();
    let counts = array![1i8, 7, 8, -1, i8::MIN];
    assert_eq!(array![-3i8] << &counts, array![-6, -128, 0, 0, 0]);
    assert_eq!(array![-3i8] >> &counts, array![-2, -1, -1, -1, -1]);
    assert_eq!(array![u64::MAX] >> array![63u64, 64, 1 << 32], array![1, 0, 0]);
    let mut a = 1 << array![0, 4];
    a <<= 3;
    a >>= array![1, 2];
    assert_eq!(a, array![4, 32]);
    assert_eq!(message(array![1.0].try_shl(1)), "bitwise_left_shift: not defined for F64");
    Ok(())
}

#[test]
fn logic_takes_any_number_as_a_truth() -> Result<()> {
    let _turn = turn();
    assert_eq!(array![0u8, 2].logical_and(256)?, array![false, true]);
    assert_eq!(array![NAN, -0.0].logical_xor(Complex::new(0.0, 1.0))?, array![false, true]);
    assert!(message(array![1, 2].logical_or(array![1, 2, 3])).starts_with("logical_or: "));
    Ok(())
}

#[test]
fn clip_ignores_a_bound_beyond_the_dtype() -> Result<()> {
    let _turn = turn();
    let a = array![0u8, 9, 255];
    assert_eq!((a.clip(-5, 300)?, a.clip(-5, 300)?.dtype()), (a.clone(), U8));
    assert_eq!(a.clip(5, 300)?, array![5, 9, 255]);
    assert_eq!(a.clip(300, 400.5)?, array![300, 300, 300]);
    assert_eq!(message(a.clip(300, 400)), "clip: the number 300 does not fit U8");
    Ok(())
}

#[test]
fn activations() -> Result<()> {
    let _turn = turn();
    let a = array![-INF, -1.0, -0.25, 1.0, 7.0, NAN];
    assert_eq!(bits(&a.relu())?, bits(&array![0.0, 0.0, 0.0, 1.0, 7.0, NAN])?);
    assert_eq!(bits(&a.hard_tanh())?, bits(&array![-1.0, -1.0, -0.25, 1.0, 1.0, NAN])?);
    assert_eq!(a.hard_tanh_derivative(), array![0, 1, 1, 1, 0, 0]);
    assert_eq!(array![i8::MIN, -1].hard_tanh_derivative(), array![0, 1]);
    assert_eq!(array![0u8, 200].hard_tanh(), array![0, 1]);
    assert_eq!(array![Complex::new(-2.0, 3.0)].relu(), array![Complex::new(0.0, 3.0)]);
    assert_eq!(array![-INF, 0.0, INF].sigmoid(), array![0.0, 0.5, 1.0]);

    for k in [1.0, 3.0] {
        let powers = (array![-1e9f32, 1e9].stabilize(k)? * k).exp();
        assert!(powers.allclose(array![1.1755e-38, 1.0 / 1.1755e-38], 1e-5, 0.0)?);
    }
    assert_eq!(message(a.stabilize(NAN)), "stabilize: k is NaN, but must be positive");

    let slopes = array![[1.0, 3.0], [1.0, 1.0]].log().softmax_derivative(1)?;
    assert!(slopes.allclose(array![[0.1875, 0.1875], [0.25, 0.25]], 1e-14, 0.0)?);
    Ok(())
}

#[test]
fn maxout_takes_runs_along_any_axis() -> Result<()> {
    let _turn = turn();
    let a = array![[1, 8, 3, 2], [5, 6, 0, 9]];
    assert_eq!(a.maxout(2, -1)?, array![[8, 3], [6, 9]]);
    assert_eq!(a.t().maxout(2, 0)?, array![[8, 6], [3, 9]]);
    assert_eq!(a.maxout(1, 0)?, a);
    assert_eq!(nd::zeros([2, 0], F32)?.maxout(usize::MAX, 1)?.shape(), &[2, 0]);
    for k in [0, 3, usize::MAX] {
        let rule = "but must be positive and divide 4, the length of axis 1";
        assert_eq!(message(a.maxout(k, 1)), format!("maxout: k is {k}, {rule}"));
    }
    assert!(a.maxout(2, 2).is_err());
    Ok(())
}
