//! Running a factorisation over a batch of matrices.

use ndweave_core::DType;
use ndweave_engine::cpu::{Routine, Task, Vectors, working_dtype};
use ndweave_engine::{Factorisation, Primitive, call};

use super::gradients;
use crate::array::NdArray;
use crate::array::trace::record;
use crate::error::{Error, Result, ensure};
use crate::linalg::{field, matrix_dims};

/// The number of rows, which is also that of columns.
pub(super) fn order(a: &NdArray) -> Result<usize> {
    let shape = a.shape();
    ensure!(
        matches!(shape[..], [.., rows, columns] if rows == columns),
        Shape,
        "shape {shape} is not that of square matrices"
    );
    a.dim(-1)
}

/// The conjugate transpose.
pub(super) fn adjoint(a: &NdArray) -> Result<NdArray> {
    a.conj().matrix_transpose()
}

/// The results of `routine` on each matrix of `a`. Each is a matrix, if only of one column.
pub(super) fn run(routine: Routine, a: &NdArray) -> Result<[NdArray; 3]> {
    run_with(routine, "matrix", a, None)
}

/// As [`run`], with what errors call `a`, and right-hand sides of the same batch and dtype.
pub(super) fn run_with(
    routine: Routine,
    name: &str,
    a: &NdArray,
    sides: Option<&NdArray>,
) -> Result<[NdArray; 3]> {
    if !a.is_traced() && !sides.is_some_and(NdArray::is_traced) {
        return factor(routine, name, a, sides);
    }
    // The gradient of the values needs the vectors.
    let routine = match routine {
        Routine::Svd(Vectors::None) => Routine::Svd(Vectors::Thin),
        Routine::Eigh(_) => Routine::Eigh(Vectors::Full),
        Routine::Eig(_) => Routine::Eig(Vectors::Full),
        _ => routine,
    };
    let mut results = factor(routine, name, a, sides)?;
    let inputs: Vec<_> = [a].into_iter().chain(sides).map(NdArray::arg).collect();
    record(&inputs, &mut results, &|call| gradients::rule(routine, call))?;
    Ok(results)
}

/// As [`run_with`], for the values alone.
fn factor(
    routine: Routine,
    name: &str,
    a: &NdArray,
    sides: Option<&NdArray>,
) -> Result<[NdArray; 3]> {
    let shape = match routine {
        Routine::Lu | Routine::Qr(_) | Routine::Svd(_) => matrix_dims(a)?,
        _ => [order(a)?; 2],
    };
    let task = Task { routine, shape, sides: sides.map_or(Ok(0), |b| b.dim(-1))? };
    let (batch, wanted) = (a.shape().slice(0, -2), field(a.dtype()));
    let dtype = working_dtype(routine, wanted);
    let [first, second, third] =
        task.results().map(|(_, [rows, columns])| batch.concat([columns, rows]).checked());
    let shapes = [first?, second?, third?];

    let operands: Vec<_> =
        [a].into_iter().chain(sides).map(|x| x.stop_gradient().cast(dtype)).collect();
    let factor = Primitive::Factor(Factorisation { task, name, shapes: &shapes });
    let results = call(factor, &operands.iter().map(NdArray::arg).collect::<Vec<_>>())?;
    let [first, second, third] = results.map(|result| {
        let result = NdArray::plain(result).matrix_transpose()?;
        Ok::<_, Error>(match result.dtype() {
            DType::F64 if dtype != wanted => result.cast(DType::F32),
            DType::C128 if dtype != wanted => result.cast(DType::C64),
            _ => result,
        })
    });
    Ok([first?, second?, third?])
}
