//! Marking the results of an operation, for each level of its inputs.

use ndweave_core::Kind;
use ndweave_engine::Header;
use smallvec::SmallVec;

use super::sum::Sum;
use super::tape::{Flow, Pullback, Scope};
use super::{Mark, innermost};
use crate::array::{Arg, NdArray, OwnedArg, zeros};
use crate::error::Result;

/// An operation that has run, as one level sees it. Its arrays have the marks of the outer levels alone.
pub(crate) struct Call<'a> {
    pub inputs: &'a [Arg<'a>],
    pub results: &'a [NdArray],
    pub is_forward: bool,
    marks: &'a [Option<Mark>],
}

impl Call<'_> {
    /// Input `k`, which is an array.
    pub fn input(&self, k: usize) -> &NdArray {
        let Arg::Array(array) = self.inputs[k] else { unreachable!("this input is an array") };
        array
    }

    pub fn is_traced(&self, k: usize) -> bool {
        self.marks[k].is_some()
    }

    /// The tangent of input `k`, if it has one.
    pub fn tangent(&self, k: usize) -> Option<&NdArray> {
        if let Some(Mark::Tangent(tangent)) = &self.marks[k] { Some(tangent) } else { None }
    }

    fn like(&self, k: usize) -> Option<&Header> {
        self.is_traced(k).then(|| &*self.input(k).value)
    }
}

/// The derivative of one call.
pub(crate) enum Rule {
    /// It is zero.
    Constant,
    /// In forward mode, the tangent of the only result, but for broadcasting and converting.
    Tangent(NdArray),
    /// In either mode, the map from cotangents of the results to those of the inputs.
    Pullback(Pullback),
}

impl Rule {
    pub fn pullback(pull: impl Fn(&mut Flow<'_>) -> Result<()> + Send + Sync + 'static) -> Rule {
        Rule::Pullback(Box::new(pull))
    }

    /// The rule for one input and one result.
    pub fn of_one(pull: impl Fn(NdArray) -> Result<NdArray> + Send + Sync + 'static) -> Rule {
        Rule::pullback(move |flow| {
            let cotangent = flow.cotangent()?;
            flow.give(0, || pull(cotangent))
        })
    }
}

/// Marks the plain `results` of an operation on `inputs`, whose derivative `rule` gives.
pub(crate) fn record(
    inputs: &[Arg<'_>],
    results: &mut [NdArray],
    rule: &dyn Fn(&Call<'_>) -> Result<Rule>,
) -> Result<()> {
    let level = innermost(inputs.iter().copied()).filter(|_| results.iter().any(is_inexact));
    let Some(level) = level else { return Ok(()) };
    let mut outer: SmallVec<[OwnedArg; 3]> = inputs.iter().map(|&input| input.into()).collect();
    let unmark = |input: &mut OwnedArg| {
        if let OwnedArg::Array(array) = input { array.unmark(&level) } else { None }
    };
    let marks: SmallVec<[_; 3]> = outer.iter_mut().map(unmark).collect();
    let inputs: SmallVec<[_; 3]> = outer.iter().map(OwnedArg::arg).collect();
    record(&inputs, results, rule)?;

    let call = Call { inputs: &inputs, results, is_forward: level.is_forward, marks: &marks };
    let new: SmallVec<[Option<Mark>; 1]> = match rule(&call)? {
        Rule::Constant => return Ok(()),
        Rule::Tangent(tangent) => [Some(Mark::Tangent(conformed(tangent, &results[0])?))].into(),
        Rule::Pullback(pullback) if level.is_forward => transposed(&pullback, &call)?
            .into_iter()
            .map(|tangent| tangent.map(Mark::Tangent))
            .collect(),
        Rule::Pullback(pullback) => {
            let input =
                |k: usize| Some((marks[k].as_ref()?.slot()?.clone(), call.like(k)?.clone()));
            let slots = level.push((0..marks.len()).map(input), results.len(), pullback);
            slots.map(|slot| Some(Mark::Slot(slot))).collect()
        }
    };
    for (result, mark) in results.iter_mut().zip(new) {
        if let Some(mark) = mark.filter(|_| is_inexact(result)) {
            result.mark(&level, mark);
        }
    }
    Ok(())
}

/// Whether its dtype can have a derivative.
pub(crate) fn is_inexact(array: &NdArray) -> bool {
    Kind::of(array.dtype()) >= Kind::Float
}

fn conformed(tangent: NdArray, result: &NdArray) -> Result<NdArray> {
    let tangent =
        if tangent.dtype() == result.dtype() { tangent } else { tangent.cast(result.dtype()) };
    if tangent.shape() == result.shape() { Ok(tangent) } else { tangent.broadcast_like(result) }
}

/// The tangent of each result of `call`, from its pullback alone.
///
/// A pullback is linear, so its own pullback, at any point, is the map that it is the adjoint of.
fn transposed(pullback: &Pullback, call: &Call<'_>) -> Result<Vec<Option<NdArray>>> {
    let (scope, mut results) = (Scope::new(false), Vec::new());
    for result in call.results {
        let mut point = zeros([], result)?.broadcast_like(result)?;
        scope.watch(&mut point);
        let mut sum = Sum::new(&result.value);
        sum.add(point)?;
        results.push(is_inexact(result).then_some(sum));
    }
    let mut sums: Vec<_> = call.inputs.iter().map(|_| None).collect();
    let input = |k: usize| call.like(k).map(|like| (k, like));
    pullback(&mut Flow { results: &mut results, input: &input, sums: &mut sums })?;

    let (mut cotangents, mut tangents) = (Vec::new(), Vec::new());
    for (k, sum) in sums.into_iter().enumerate() {
        if let Some((sum, tangent)) = sum.zip(call.tangent(k)) {
            cotangents.push(sum.total()?);
            tangents.push(tangent.clone());
        }
    }
    scope.close(call.results.len(), &mut cotangents).pull_once(tangents)
}

/// What `function` makes of `x`, with a `rule` of its own in place of those of its steps.
#[inline]
pub(crate) fn with_rule<const N: usize>(
    x: &NdArray,
    function: impl FnOnce(&NdArray) -> Result<[NdArray; N]>,
    rule: impl Fn(&NdArray, &[NdArray]) -> Result<Rule>,
) -> Result<[NdArray; N]> {
    let plain = x.is_traced().then(|| x.stop_gradient());
    let mut results = function(plain.as_ref().unwrap_or(x))?;
    if plain.is_some() {
        record(&[x.arg()], &mut results, &|call| rule(call.input(0), call.results))?;
    }
    Ok(results)
}

impl NdArray {
    /// As [`with_rule`], for one result.
    #[inline]
    pub(crate) fn with_rule(
        &self,
        function: impl FnOnce(&NdArray) -> Result<NdArray>,
        rule: impl Fn(&NdArray, &NdArray) -> Result<Rule>,
    ) -> Result<NdArray> {
        if !self.has_trace() {
            return function(self);
        }
        with_rule(self, |x| function(x).map(|y| [y]), |x, results| rule(x, &results[0]))
            .map(|[y]| y)
    }
}
