//! What the solvers share: checking a system, and the derivative of its solution.

use ndweave_core::dtype::promote;

use crate::array::NdArray;
use crate::array::trace::{Rule, record};
use crate::compressed::Matrix;
use crate::error::{Result, ensure};
use crate::linalg::field;

/// The matrix and the right-hand sides, stored as constants in the dtype that the solution has.
pub(super) fn checked(a: &Matrix, b: &NdArray) -> Result<(Matrix, NdArray)> {
    let (shape @ [rows, columns], dtype) = (a.shape(), field(promote(a.dtype(), b.dtype())));
    ensure!(rows == columns, Shape, "shape {shape:?} is not square");
    ensure!(
        matches!(b.shape()[..], [len] | [len, _] if len == rows),
        Shape,
        "a right-hand side of shape {} does not have the {rows} rows of shape {shape:?}",
        b.shape()
    );
    a.check().and(a.values().context_with(b))?;
    let [values, b] = [a.values(), b].map(|x| x.stop_gradient().cast(dtype));
    crate::eval([&values, &b])?;
    ensure!(values.is_all_finite()?, LinAlg, "the matrix holds NaN or infinity");
    ensure!(b.is_all_finite()?, LinAlg, "the right-hand side holds NaN or infinity");
    Ok((a.holding(values), b))
}

pub(super) fn check_fits(x: &NdArray) -> Result<()> {
    ensure!(x.is_all_finite()?, LinAlg, "the solution is too large for {}", x.dtype());
    Ok(())
}

/// `x`, which solves `a x = b`, with the derivative that this equation gives it. That takes one more `solve`,
/// however `x` was found.
pub(super) fn differentiable(
    a: &Matrix,
    b: &NdArray,
    x: NdArray,
    solve: impl Fn(&Matrix, &NdArray) -> Result<NdArray> + Clone + Send + Sync + 'static,
) -> Result<NdArray> {
    let mut solution = [x];
    record(&[a.values().arg(), b.arg()], &mut solution, &|call| {
        let (a, x, solve) =
            (a.holding(call.input(0).kept()?), call.results[0].kept()?, solve.clone());
        if call.is_forward {
            let moved = call.tangent(0).map(|values| a.holding(-values).times_dense(&x));
            let side = call
                .tangent(1)
                .cloned()
                .map(Ok)
                .into_iter()
                .chain(moved)
                .reduce(|a, b| a?.try_add(b?));
            return side.map_or(Ok(Rule::Constant), |side| solve(&a, &side?).map(Rule::Tangent));
        }
        Ok(Rule::pullback(move |flow| {
            let multipliers = solve(&a.adjoint(), &flow.cotangent()?)?;
            flow.give(0, || a.sampled_product(&-&multipliers, &x))?;
            flow.give(1, || Ok(multipliers))
        }))
    })?;
    let [x] = solution;
    Ok(x)
}
