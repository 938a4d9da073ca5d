//! Sparse matrices. Python holds one as a pair: where its entries are, and an array of their values that can be written.

use std::path::PathBuf;

use ndweave::io::Format;
use ndweave::sparse::{self, Cg, Matrix};
use ndweave::{self as nd, NdArray, Order};
use pyo3::prelude::*;

use crate::argument::*;
use crate::array::Array;
use crate::device::Device;
use crate::files::transfer::{Place, transfer};
use crate::functions::{Many, functions};
use crate::operand::Operand;

/// A matrix with its indices in place of its values, which so take no memory.
#[pyclass(frozen, module = "ndweave._native")]
pub struct Pattern(Matrix);

#[pymethods]
impl Pattern {
    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.shape().into()
    }

    #[getter]
    fn by_columns(&self) -> bool {
        self.0.order() == Order::F
    }

    #[getter]
    fn indices(&self) -> Array {
        self.0.indices().clone().into()
    }

    #[getter]
    fn pointers(&self) -> Array {
        self.0.pointers().clone().into()
    }

    fn t(&self) -> Pattern {
        Pattern(self.0.t())
    }
}

/// A pair that is an argument.
pub struct Sparse(Matrix);

impl<'py> FromPyObject<'_, 'py> for Sparse {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Sparse> {
        let (pattern, values): (Bound<'_, Pattern>, Values) = object.extract()?;
        let matrix = pattern.get().0.with_values(values);
        matrix.map(Sparse).map_err(|error| crate::error::to_python(object.py(), &error))
    }
}

impl Output for Matrix {
    type Python = (Pattern, Array);

    fn wrap(self) -> (Pattern, Array) {
        let pattern = self.with_values(self.indices()).expect("there is an index for each entry");
        (Pattern(pattern), self.values().clone().into())
    }
}

/// The solution, the iterations, the residual, and whether it converged.
type Outcome = (Array, usize, f64, bool);

impl Output for sparse::Solution {
    type Python = Outcome;

    fn wrap(self) -> Outcome {
        (self.x.into(), self.iterations, self.residual, self.has_converged)
    }
}

functions! {
    sparse_from_coo(values: Values, rows: Values, columns: Values, shape: [usize; 2]) -> Matrix =
        Matrix::from_coo(values.as_ref(), rows.0, columns.0, shape);
    sparse_from_csr(values: Values, indices: Values, pointers: Values, shape: [usize; 2]) -> Matrix =
        Matrix::from_csr(values.as_ref(), indices.0, pointers.0, shape);
    sparse_from_dense(x: Values) -> Matrix = Matrix::from_dense(x);
    sparse_from_diagonals(diagonals: Vec<Values>, offsets: Vec<i64>, shape: [usize; 2]) -> Matrix =
        Matrix::from_diagonals(diagonals.into_iter().map(|diagonal| diagonal.0), offsets, shape);

    sparse_to_order(a: Sparse, by_columns: bool) -> Matrix = a.0.to_order(if by_columns { Order::F } else { Order::C });
    sparse_to_device(a: Sparse, device: Device) -> Matrix = a.0.to(device.0);
    sparse_to_dense(a: Sparse) -> NdArray = a.0.to_dense();
    sparse_coordinates(a: Sparse) -> Many = a.0.coordinates().map(Vec::from);
    sparse_diagonal(a: Sparse) -> NdArray = a.0.diagonal();
    sparse_take_rows(a: Sparse, rows: Values) -> Matrix = a.0.take_rows(rows.0.to(a.0.context())?);
    sparse_take_points(a: Sparse, rows: Values, columns: Values) -> NdArray =
        a.0.take_points(rows.0.to(a.0.context())?, columns.0.to(a.0.context())?);
    sparse_without_zeros(a: Sparse) -> Matrix = a.0.without_zeros();
    sparse_sum(a: Sparse, axes: Axes) -> NdArray = a.0.sum(axes.0);

    sparse_add(a: Sparse, b: Sparse) -> Matrix = a.0.try_add(b.0);
    sparse_subtract(a: Sparse, b: Sparse) -> Matrix = a.0.try_sub(b.0);
    sparse_multiply(a: Sparse, b: Sparse) -> Matrix = a.0.multiply(b.0);
    sparse_kron(a: Sparse, b: Sparse) -> Matrix = a.0.kron(b.0);
    sparse_scale(a: Sparse, factor: Operand) -> Matrix = a.0.try_mul(factor.get());
    sparse_divide(a: Sparse, divisor: Operand) -> Matrix = a.0.try_div(divisor.get());
    sparse_times_sparse(a: Sparse, b: Sparse) -> Matrix = a.0.matmul(b.0);
    sparse_times_dense(a: Sparse, x: Values) -> NdArray = a.0.matmul(x.0);
    dense_times_sparse(x: Values, a: Sparse) -> NdArray = a.0.rmatmul(x);

    sparse_solve(a: Sparse, b: Values) -> NdArray = sparse::solve(&a.0, b);
    sparse_cg(a: Sparse, b: Values, tolerances: [f64; 2], most: Option<Count>, start: Option<Values>, inverse: Option<Sparse>) -> sparse::Solution = {
        let cg = Cg::new().rtol(tolerances[0]).atol(tolerances[1]);
        let cg = most.into_iter().fold(cg, |cg, most| cg.max_iterations(most.0));
        let cg = inverse.into_iter().fold(cg, |cg, inverse| cg.preconditioner(&inverse.0));
        start.into_iter().fold(cg, Cg::start).run(&a.0, b)
    };
}

#[pyfunction]
pub fn sparse_load(
    py: Python<'_>,
    location: PathBuf,
    device: Device,
) -> PyResult<(Pattern, Array)> {
    let place = Place::of(&location);
    transfer(py, "sparse.load", place, move || device.0.scope(|| sparse::load(location)))
        .map(Output::wrap)
}

#[pyfunction]
pub fn sparse_save(
    py: Python<'_>,
    location: PathBuf,
    a: Sparse,
    format: Option<String>,
) -> PyResult<()> {
    transfer(py, "sparse.save", Place::of(&location), move || {
        let format = format.map_or_else(|| Format::for_location(&location), |name| name.parse())?;
        sparse::save_as(location, a.0, format)
    })
}
