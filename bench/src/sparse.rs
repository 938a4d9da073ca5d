//! Our side of the rows in `programs/sparse.py`.

use ndweave::sparse::{self, Cg, Matrix};
use ndweave::{self as nd, NdArray};

use crate::array_file::{ArrayFile, read_all};
use crate::ndweave_rows::{one, read};
use crate::{Result, Row, job::Job};

pub const CG_STEPS: usize = 200;

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    Some(match row.kernel {
        "spmv" | "spmm" => on_matrix(files, |a, x| a.matmul(x)),
        "spmv-transposed" => on_matrix(files, |a, x| a.t().matmul(x)),
        "spgemm" => on_matrix(files, |a, _| Ok(a.matmul(a)?.values().clone())),
        "cg" => {
            on_matrix(files, |a, b| Ok(Cg::new().rtol(0.0).max_iterations(CG_STEPS).run(a, b)?.x))
        }
        "spsolve" => on_matrix(files, |a, b| sparse::solve(a, b)),
        "from-coo" => one(files, |inputs| Ok(matrix(inputs)?.values().clone())),
        _ => return None,
    })
}

fn matrix([values, rows, columns, x]: &[NdArray; 4]) -> nd::Result<Matrix> {
    Matrix::from_coo(values, rows, columns, [x.dim(0)?; 2])
}

fn on_matrix(
    files: &[ArrayFile],
    work: fn(&Matrix, &NdArray) -> nd::Result<NdArray>,
) -> Result<Box<dyn Job>> {
    let a = matrix(&read_all(files, read)?)?;
    one(&files[3..], move |[x]| work(&a, x))
}
