//! How far a GPU's elementary functions may be from NumPy's answer, by CUDA's own account.

use ndweave::DType::{self, C128, F32, F64};
use ndweave::{Context, NdArray, Result};
use ndweave_tests::golden::case::Case;
use ndweave_tests::golden::judge;
use ndweave_tests::model::{C, Naive, Value, epsilon, tiny};

/// The greatest error in `f32` and in `f64`, in units in the last place of the correctly rounded
/// result. From tables 17 and 18 of the CUDA C++ Programming Guide for CUDA 13.0.
#[rustfmt::skip]
const LIBRARY: [(&str, u8, u8); 22] = [
    ("exp", 2, 1), ("expm1", 1, 1), ("log", 1, 1), ("log1p", 1, 1), ("log2", 1, 1), ("log10", 2, 1),
    ("sin", 2, 2), ("cos", 2, 2), ("tan", 4, 2), ("asin", 2, 2), ("acos", 2, 2), ("atan", 2, 2),
    ("sinh", 3, 2), ("cosh", 2, 1), ("tanh", 2, 1), ("asinh", 3, 3), ("acosh", 4, 3), ("atanh", 3, 2),
    ("erf", 2, 2), ("atan2", 3, 2), ("hypot", 3, 2), ("pow", 4, 2),
];

/// Complex functions, and those of the library whose errors add up in one part of their result, in
/// `complex.cuh`. One that is squared counts twice.
const COMPLEX: [(&[&str], &[&str]); 4] = [
    (&["exp"], &["exp", "sin"]),
    (&["sin", "cos", "sinh", "cosh"], &["sinh", "sin"]),
    (&["tan", "tanh"], &["tan", "tan", "sinh", "sinh"]),
    (&["asin", "acos", "asinh", "acosh"], &["hypot", "asinh"]),
];

/// What NumPy's own answer may be off by.
const REFERENCE: u8 = 1;
/// What the roundings between a complex function's calls may add.
const ROUNDINGS: u8 = 2;

/// The bound in epsilons for `operation` in `dtype`, where CUDA's table decides it. `C64` and the half
/// floats are computed in a wider dtype, which hides the library's errors.
fn bound(operation: &str, dtype: DType) -> Option<u8> {
    let row = |wanted: &str| LIBRARY.iter().find(|(name, ..)| *name == wanted);
    let own = match dtype {
        F32 => row(operation)?.1,
        F64 => row(operation)?.2,
        C128 => {
            let (_, calls) = COMPLEX.iter().find(|(names, _)| names.contains(&operation))?;
            ROUNDINGS + calls.iter().map(|call| row(call).unwrap().2).sum::<u8>()
        }
        _ => return None,
    };
    Some(own + REFERENCE)
}

/// As [`judge::compare`], with that bound in place of the CPU's.
pub fn compare(case: &Case, found: Result<Vec<NdArray>>) -> Result<(), String> {
    let (Ok([array]), Some([wanted])) = (found.as_deref(), case.results.as_deref()) else {
        return judge::compare(case, found, None);
    };
    let dtype = wanted.dtype;
    let is_alike = !case.differentiates && array.dtype() == dtype && *array.shape() == wanted.shape;
    let Some(bound) = bound(case.operation.trim_start_matches("ops."), dtype).filter(|_| is_alike)
    else {
        return judge::compare(case, found, None);
    };
    let allows = |found: C, wanted: C| {
        let finite = [wanted.re, wanted.im].into_iter().filter(|part| part.is_finite());
        let size = finite.fold(tiny(dtype), |size, part| size.max(part.abs()));
        // NaNs, infinities and the signs of zeros are left to the case's own rule.
        let settle = |x: f64, y: f64| match x.is_finite() && y.is_finite() && x != y {
            true => ((x - y).abs() <= f64::from(bound) * epsilon(dtype) * size).then_some(y),
            false => Some(x),
        };
        settle(found.re, wanted.re).zip(settle(found.im, wanted.im)).is_some_and(|(re, im)| {
            case.tolerance.allows(Value::Float(C::new(re, im)), Value::Float(wanted), dtype)
        })
    };
    let values = Naive::of(&array.to(Context::cpu()).map_err(|error| error.to_string())?).values;
    let mut pairs = values.iter().zip(&wanted.values).enumerate();
    match pairs.find(|(_, (found, wanted))| !allows(found.complex(), wanted.complex())) {
        Some((at, (a, b))) => Err(format!("[{at}] is {a:?}, not within {bound} epsilons of {b:?}")),
        None => Ok(()),
    }
}
