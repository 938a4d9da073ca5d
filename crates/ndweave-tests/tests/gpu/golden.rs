//! NumPy's answers to the golden cases hold on a GPU too.

use std::collections::HashMap;

use ndweave::{Context, ErrorKind, NdArray};
use ndweave_tests::calls::{self, Call};
use ndweave_tests::golden::arguments::{Arguments, LAYOUTS};
use ndweave_tests::golden::case::{self, Argument, Case};
use ndweave_tests::golden::judge::{self, golden_files, run};

use crate::both::check_each;
use crate::ulps;

/// Entries in the table of calls that make an array on the current context, though they are given one.
const CONSTRUCTORS: [&str; 3] = ["full", "Scaler::transform", "Scaler::inverse_transform"];

/// Runs `test` on every case, with its call unless it is looked up by name.
fn check_cases(test: impl Fn(Context, &Case, Option<Call<i64>>) -> Result<(), String> + Sync) {
    /// A case holds `Rc`s, so each thread parses its own.
    const PARTS: usize = 8;
    let (files, calls) = (golden_files(), calls::table().into_iter().collect::<HashMap<_, _>>());
    let parts = files.iter().flat_map(|file| (0..PARTS).map(move |part| (file, part)));
    check_each(parts, |gpu, ((file, text), part)| {
        let all = case::parse(text);
        let cases = all.iter().skip(part).step_by(PARTS);
        let fault = |case: &Case| {
            let fault = test(gpu, case, calls.get(case.operation).copied()).err()?;
            Some(format!("{file}:{}: {:.100}\n    {fault}", case.line, case.text))
        };
        let faults: Vec<_> = cases.filter_map(fault).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
    });
}

fn arrays(case: &Case) -> usize {
    case.arguments.iter().filter(|argument| matches!(argument, Argument::Array(_))).count()
}

#[test]
fn every_case_has_numpys_answer() {
    check_cases(|gpu, case, call| {
        // All but a pending operand share a kernel, and that has a case to itself now and then.
        let layouts = &LAYOUTS[..LAYOUTS.len() - usize::from(case.line % 8 > 0)];
        layouts.iter().try_for_each(|&layout| {
            let (contexts, mut arguments) = ([gpu], Arguments::new(&case.arguments, layout, None));
            arguments.contexts = &contexts;
            let found = gpu.scope(|| run(case, call, &mut arguments));
            check_context(found.as_deref().unwrap_or_default(), gpu)?;
            ulps::compare(case, found).map_err(|fault| format!("{layout:?}: {fault}"))
        })
    });
}

fn check_context(results: &[NdArray], context: Context) -> Result<(), String> {
    let stray = results.iter().map(NdArray::context).find(|&own| own != context);
    stray.map_or(Ok(()), |own| Err(format!("a result is on {own}")))
}

#[test]
fn operations_follow_their_operands_and_not_the_current_context() {
    check_cases(|gpu, case, call| {
        if arrays(case) == 0 || CONSTRUCTORS.contains(&case.operation) {
            return Ok(());
        }
        let found =
            gpu.scope(|| run(case, call, &mut Arguments::new(&case.arguments, LAYOUTS[0], None)));
        let arrays = found.iter().flatten().filter(|result| result.ndim() > 0);
        // The table of calls makes an array of rank 0 out of a plain number.
        check_context(&arrays.cloned().collect::<Vec<_>>(), Context::cpu())?;
        judge::compare(case, found, None)
    });
}

#[test]
fn mixing_contexts_is_an_error() {
    // `==` compares across contexts, a model may span them, and the others take only the shape of a second array.
    const ALLOWED: [&str; 4] =
        ["array_equal", "clip_norm", "broadcast_like", "broadcast_like_axes"];
    check_cases(|gpu, case, call| {
        if arrays(case) < 2 || case.results.is_none() || ALLOWED.contains(&case.operation) {
            return Ok(());
        }
        let (contexts, mut arguments) =
            ([Context::cpu(), gpu], Arguments::new(&case.arguments, LAYOUTS[0], None));
        arguments.contexts = &contexts;
        match run(case, call, &mut arguments) {
            Err(error) if error.kind() == ErrorKind::Context => Ok(()),
            other => Err(format!("found {:?}", other.map(drop))),
        }
    });
}
