//! Running one golden case, and comparing what it gives with NumPy's answer.

use std::fs;

use ndweave::autodiff::grad;
use ndweave::{self as nd, Context, DType, NdArray, Result, ops};

use super::arguments::Arguments;
use super::case::{Case, Tolerance};
use crate::calls::{Call, Source};
use crate::model::Naive;

/// The name and the text of each golden file.
pub fn golden_files() -> Vec<(String, String)> {
    let files = fs::read_dir("tests/oracle/golden").unwrap();
    let read = |file: fs::DirEntry| {
        (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())
    };
    files.map(Result::unwrap).map(read).collect()
}

/// Makes `call`, or with none looks the case's operation up by name.
pub fn run(
    case: &Case,
    call: Option<Call<i64>>,
    arguments: &mut Arguments,
) -> Result<Vec<NdArray>> {
    if !case.differentiates {
        return make(case, call, arguments);
    }
    grad(&arguments.floats(), |floats| {
        weighed(&make(case, call, &mut arguments.with_floats(floats))?)
    })
}

/// One number from all of `results`. Element `k` of each counts `cos(k + 1)` times its real part, and
/// `sin(k + 1)` times its imaginary part.
pub fn weighed(results: &[NdArray]) -> Result<NdArray> {
    let term = |result: &NdArray| {
        let angles = nd::arange(1, result.size() + 1, 1, (DType::F64, result.context()))?;
        (result.ravel().real() * angles.cos() + result.ravel().imag() * angles.sin()).sum(..)
    };
    results.iter().map(term).reduce(|a, b| a?.try_add(b?)).unwrap_or(Ok(nd::scalar(0.0)))
}

fn make(case: &Case, call: Option<Call<i64>>, arguments: &mut Arguments) -> Result<Vec<NdArray>> {
    if let Some(call) = call {
        return call(arguments);
    }
    let operands = arguments.leading_arrays();
    let axes = if arguments.is_empty() { (..).into() } else { arguments.axes() };
    Ok(vec![ops::get(case.operation.trim_start_matches("ops."))?.apply_along(operands, axes)?])
}

pub fn compare(
    case: &Case,
    found: Result<Vec<NdArray>>,
    copies: Option<usize>,
) -> Result<(), String> {
    match (found, &case.results) {
        (Err(error), None) if case.error == Some(&format!("{:?}", error.kind())) => Ok(()),
        (Ok(found), Some(wanted)) if found.len() == wanted.len() => (found.iter().zip(wanted))
            .try_for_each(|(found, wanted)| compare_arrays(found, wanted, copies, &case.tolerance)),
        (found, _) => Err(format!("found {found:?}").replace('\n', "")),
    }
}

fn compare_arrays(
    found: &NdArray,
    wanted: &Naive,
    copies: Option<usize>,
    tolerance: &Tolerance,
) -> Result<(), String> {
    let (dtype, shape) = (wanted.dtype, [copies.as_slice(), &wanted.shape].concat());
    if found.dtype() != dtype || *found.shape() != shape {
        return Err(format!("found {} of shape {}", found.dtype(), found.shape()));
    }
    let values = Naive::of(&found.to(Context::cpu()).map_err(|error| error.to_string())?).values;
    let wrong = (values.iter().zip(wanted.values.iter().cycle()).enumerate())
        .filter(|&(_, (&found, &wanted))| !tolerance.allows(found, wanted, dtype))
        .map(|(at, (found, wanted))| format!("[{at}] is {found:?}, not {wanted:?}"));
    let wrong: Vec<_> = wrong.take(8).collect();
    if wrong.is_empty() { Ok(()) } else { Err(wrong.join("; ")) }
}
