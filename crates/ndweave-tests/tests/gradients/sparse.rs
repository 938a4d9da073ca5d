//! A program on a sparse matrix has the derivatives that it has on the dense one.

use ndweave::autodiff::{grad, jvp};
use ndweave::sparse::{Cg, Matrix};
use ndweave::{self as nd, Complex, DType, NdArray, Result, array, keep, linalg};

type Inputs = (NdArray, NdArray);
type Twins = (fn(&Matrix, &NdArray) -> Result<NdArray>, fn(&NdArray, &NdArray) -> Result<NdArray>);

/// The first two entries are at one place, the third is zero, and a row is empty.
fn matrix(values: &NdArray) -> Result<Matrix> {
    Matrix::from_coo(values, [2, 2, 0, 0, 2], [0, 0, 1, 2, 2], [3, 3])
}

fn dense(values: &NdArray) -> Result<NdArray> {
    let mut all = nd::zeros(9, values)?;
    all.put_add([6, 6, 1, 2, 8], values, 0)?;
    all.reshape([3, 3])
}

const PROGRAMS: [Twins; 10] = [
    (|a, x| a.matmul(x), |a, x| a.matmul(x)),
    (|a, x| a.t().matmul(x.column(0)?), |a, x| a.t().matmul(x.column(0)?)),
    (|a, x| a.rmatmul(x.t()), |a, x| x.t().matmul(a)),
    (|a, x| a.matmul(a.t())?.matmul(x), |a, x| a.matmul(a.t())?.matmul(x)),
    (
        |a, x| (a - a.t() * 2.0).take_rows([2, 2, 0])?.matmul(x),
        |a, x| (a - a.t() * 2.0).take([2, 2, 0], 0)?.matmul(x),
    ),
    (|a, x| (a * x.column(1)?).sum(keep(1)), |a, x| (a * x.column(1)?).sum(keep(1))),
    (|a, x| a.multiply(a.t())?.matmul(x), |a, x| (a * a.t()).matmul(x)),
    (
        |a, x| a.kron(a)?.sum(0)?.try_mul(x.sum(..)?),
        |a, x| linalg::kron(a, a)?.sum(0)?.try_mul(x.sum(..)?),
    ),
    (|a, x| a.diagonal()?.matmul(x), |a, x| a.diagonal(0)?.matmul(x)),
    (
        |a, x| {
            let positive = a.with_values(a.values().conj())?.t().matmul(a)?
                + Matrix::from_diagonals([1.0], [0], [3, 3])?;
            Cg::new().rtol(1e-14).solve(&positive, x.column(0)?)
        },
        |a, x| linalg::solve(a.conj().t().matmul(a)? + nd::eye(3, DType::F64)?, x.column(0)?),
    ),
];

/// The gradient of a loss, the tangent of the program, and the tangent of that gradient.
fn derivatives(at: &Inputs, program: &dyn Fn(&Inputs) -> Result<NdArray>) -> Result<[NdArray; 5]> {
    let gradient = |at: &Inputs| grad(at, |at| (program(at)? + 0.5).abs().square().sum(..));
    let direction = (at.0.cos(), at.1.sin());
    let (first, second) = jvp(at, &direction, gradient)?;
    Ok([first.0, first.1, jvp(at, &direction, program)?.1, second.0, second.1])
}

#[test]
fn each_operation_has_the_derivatives_of_its_dense_twin() -> Result<()> {
    let real = (array![0.5, 0.25, 0.0, -1.5, 2.0], array![[1.0, -2.0], [0.5, 3.0], [-1.0, 0.25]]);
    let complex = (&real.0 * Complex::new(1.0, 0.5), &real.1 + Complex::new(0.0, 0.75));
    for (number, (on_sparse, on_dense)) in PROGRAMS.into_iter().enumerate() {
        for at in [&real, &complex] {
            let found = derivatives(at, &|(values, x)| on_sparse(&matrix(values)?, x))?;
            let wanted = derivatives(at, &|(values, x)| on_dense(&dense(values)?, x))?;
            for (found, wanted) in found.iter().zip(wanted) {
                assert!(
                    found.allclose(&wanted, 1e-9, 1e-11)?,
                    "program {number}: {found} is not {wanted}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn the_gradient_of_a_matrix_has_its_entries() -> Result<()> {
    let a = Matrix::from_dense(array![[0.0f32, 1.0], [2.0, 0.0]])?;
    let gradient = grad(&a, |a| a.matmul(array![3.0f32, 5.0])?.sum(..))?;
    assert_eq!(gradient.to_dense()?, array![[0.0, 5.0], [3.0, 0.0]]);
    Ok(())
}
