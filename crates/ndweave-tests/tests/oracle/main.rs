//! NumPy is the judge. `generator/generate.py` records its answers in `golden/`.
//!
//! Each case runs as it is, and repeated until its work is fused: in every layout at the best SIMD
//! level, and in row-major and column-major order at the others.

mod derivatives;
mod small_backend;

use std::collections::{HashMap, HashSet};

use ndweave::{ops, runtime};
use ndweave_tests::calls::{self, Call};
use ndweave_tests::golden::arguments::{Arguments, LAYOUTS};
use ndweave_tests::golden::case::{self, Argument, Case};
use ndweave_tests::golden::judge::{compare, golden_files, run};

/// Results with more elements than this are deferred.
const EAGER: usize = 1024;

#[test]
fn every_case_has_numpys_answer() {
    let calls: HashMap<_, _> = calls::table().into_iter().collect();
    let mut failures = Vec::new();
    for (file, text) in golden_files() {
        for case in case::parse(&text) {
            if let Err(fault) = judge(&case, calls.get(case.operation).copied()) {
                failures.push(format!("{file}:{}: {:.100}\n    {fault}", case.line, case.text));
            }
        }
    }
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn every_operation_has_a_case_that_succeeds() {
    let files = golden_files();
    let cases = files.iter().flat_map(|(_, text)| case::parse(text));
    let covered: HashSet<_> = cases
        .filter(|case| case.results.is_some() && !case.differentiates)
        .map(|case| case.operation)
        .collect();
    let by_name =
        ops::names().into_iter().filter(|name| !covered.contains(&*format!("ops.{name}")));
    let names = by_name.chain(calls::table::<i64>().into_iter().map(|(name, _)| name));
    let missing: Vec<_> = names.filter(|name| !covered.contains(name)).collect();
    assert!(missing.is_empty(), "no golden case for {missing:?}");
}

/// Runs a case in every way, and describes the first that goes wrong.
fn judge(case: &Case, call: Option<Call<i64>>) -> Result<(), String> {
    let name = case.operation.trim_start_matches("ops.");
    let only_arrays = case.arguments.iter().all(|argument| matches!(argument, Argument::Array(_)));
    if only_arrays && ops::get(name).is_ok() {
        let found = run(case, None, &mut Arguments::new(&case.arguments, LAYOUTS[0], None));
        compare(case, found, None).map_err(|fault| format!("by name: {fault}"))?;
    }

    let size = case.results.iter().flatten().map(|result| result.values.len()).max().unwrap_or(0);
    let copies = (case.batches && size > 0).then(|| EAGER / size + 2);
    for (rank, level) in runtime::simd_levels().into_iter().enumerate() {
        runtime::set_simd_level(level).unwrap();
        for copies in [None].into_iter().chain(copies.map(Some)) {
            for &layout in if rank == 0 { &LAYOUTS } else { &LAYOUTS[..2] } {
                let arguments = &mut Arguments::new(&case.arguments, layout, copies);
                let found = run(case, call, arguments);
                compare(case, found, copies).map_err(|fault| {
                    format!("{level}, {layout:?}, {} copies: {fault}", copies.unwrap_or(1))
                })?;
            }
        }
    }
    Ok(())
}
