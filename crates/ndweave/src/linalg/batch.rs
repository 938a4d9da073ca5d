//! Running a factorisation over a batch of matrices.

use ndweave_core::dtype::working;
use ndweave_core::{DType, Layout};
use ndweave_cpu::factor::{self, Failure, Routine, Task};

use crate::array::NdArray;
use crate::backend::making;
use crate::error::{Error, Result, ensure, failure};
use crate::graph::{Stored, Tally};
use crate::math::fractional;
use crate::vocabulary::{Context, Shape};

/// The dtype that matrices of `dtype` are factorised in.
pub(super) fn field(dtype: DType) -> DType {
    working(fractional(dtype))
}

/// The numbers of rows and columns.
pub(super) fn matrix_dims(a: &NdArray) -> Result<[usize; 2]> {
    let shape = a.shape();
    let dims = shape.last_chunk().copied();
    dims.ok_or_else(|| failure!(Shape, "shape {shape} is not that of matrices: it needs two axes"))
}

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
    let shape = match routine {
        Routine::Lu | Routine::Qr(_) | Routine::Svd(_) => matrix_dims(a)?,
        _ => [order(a)?; 2],
    };
    let task = Task { routine, shape, sides: sides.map_or(Ok(0), |b| b.dim(-1))? };
    let (batch, wanted) = (a.shape().slice(0, -2), field(a.dtype()));
    let dtype = factor::working_dtype(routine, wanted);
    let [first, second, third] =
        task.results().map(|(_, [rows, columns])| batch.concat([columns, rows]).checked());
    let shapes = [first?, second?, third?];

    // The factorisations run on the CPU, wherever their matrices are.
    let context = sides.map_or(Ok(a.context()), |sides| a.context_with(sides))?;
    let fetch = |x: &NdArray| x.to(Context::cpu())?.cast(dtype).row_major();
    let matrices = fetch(a)?;
    let sides = sides.map_or_else(|| Ok(matrices.clone()), fetch)?;
    let inputs = [&matrices, &sides].map(|stored| (stored.buffer().host(), stored.layout.offset));
    let results = factor::factor(task, batch.product(), inputs).map_err(|error| match error {
        factor::Error::OutOfMemory(refused) => making(a.shape(), dtype)(refused),
        factor::Error::Matrix(number, why) => unfactorisable(name, a.shape(), number, why),
    })?;
    Tally::KERNEL.count();

    let mut shapes = shapes.iter();
    let [first, second, third] = results.map(|buffer| {
        let layout = Layout::row_major(shapes.next().expect("one for each result"));
        let result = NdArray::placed(Stored::new(buffer, layout), context)?.matrix_transpose()?;
        Ok::<_, Error>(match result.dtype() {
            DType::F64 if dtype != wanted => result.cast(DType::F32),
            DType::C128 if dtype != wanted => result.cast(DType::C64),
            _ => result,
        })
    });
    Ok([first?, second?, third?])
}

#[cold]
fn unfactorisable(name: &str, shape: &Shape, mut number: usize, why: Failure) -> Error {
    let mut index = shape.slice(0, -2).to_vec();
    for at in index.iter_mut().rev() {
        (*at, number) = (number % *at, number / *at);
    }
    let which = match &index[..] {
        [] => format!("the {name} of shape {shape}"),
        _ => format!("the {name} at {index:?} in shape {shape}"),
    };
    match why {
        Failure::NotFinite => failure!(LinAlg, "{which} holds NaN or infinity"),
        Failure::Singular => failure!(LinAlg, "{which} is singular"),
        Failure::Indefinite { order } => failure!(
            LinAlg,
            "{which} is not positive definite: its leading minor of order {order} is not positive"
        ),
        Failure::NoConvergence => failure!(LinAlg, "the iteration did not converge for {which}"),
    }
}
