//! Files, in every format and store.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ndweave::io::{self, Bundle, Csv, Format};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use crate::argument::{Count, Output, Values};
use crate::array::Array;
use crate::device::Device;
use crate::dtype::Dtype;
use crate::gil::{released, released_unless, waiting};

#[pyclass(frozen, module = "ndweave._native")]
pub struct Reader(io::Reader);

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python<'_>, location: PathBuf) -> PyResult<Reader> {
        waiting(py, || io::Reader::open(location)).map(Reader)
    }

    #[getter]
    fn format(&self) -> &'static str {
        self.0.format().name()
    }

    #[getter]
    fn metadata(&self) -> BTreeMap<String, String> {
        self.0.metadata().clone()
    }

    #[getter]
    fn entries(&self) -> Vec<(Option<String>, Vec<usize>, Dtype)> {
        let describe =
            |entry: &io::Entry| (entry.name.clone(), entry.shape.to_vec(), Dtype(entry.dtype));
        self.0.entries().iter().map(describe).collect()
    }

    fn position(&self, name: &str) -> PyResult<usize> {
        self.0.position(name).map_err(|error| PyKeyError::new_err(error.to_string()))
    }

    fn read(
        &self,
        py: Python<'_>,
        index: Count,
        rows: Option<(usize, usize)>,
        device: Device,
    ) -> PyResult<Array> {
        let read = || match rows {
            Some((start, end)) => self.0.read_rows(index.0, start..end),
            None => self.0.read_at(index.0),
        };
        waiting(py, || device.0.scope(read)).map(Array::from)
    }

    fn read_all(&self, py: Python<'_>, device: Device) -> PyResult<Vec<Array>> {
        Ok(waiting(py, || device.0.scope(|| self.0.read_all()))?.arrays().to_vec().wrap())
    }
}

#[pyfunction]
pub fn save(
    py: Python<'_>,
    location: PathBuf,
    arrays: Vec<Values>,
    names: Option<Vec<String>>,
    metadata: BTreeMap<String, String>,
    format: Option<&str>,
) -> PyResult<()> {
    let format = released_unless(py, true, || {
        format.map_or_else(|| Format::for_location(&location), str::parse)
    })?;
    released(py, || ndweave::eval(&arrays))?;
    let bundle = match names {
        Some(names) => Bundle::named(names.iter().zip(arrays)),
        None => Bundle::unnamed(arrays),
    };
    waiting(py, || io::save_all_as(location, &bundle.with_metadata(metadata), format))
}

/// The header, the columns, the delimiter and the decimal mark, each where it is set.
#[derive(FromPyObject)]
pub struct Dialect(Option<bool>, Option<Vec<String>>, Option<char>, Option<char>);

impl From<Dialect> for Csv {
    fn from(Dialect(header, columns, delimiter, decimal): Dialect) -> Csv {
        let csv = header.into_iter().fold(Csv::new(), Csv::header);
        let csv = columns.into_iter().fold(csv, Csv::columns);
        decimal.into_iter().fold(delimiter.into_iter().fold(csv, Csv::delimiter), Csv::decimal)
    }
}

#[pyfunction]
pub fn load_csv(
    py: Python<'_>,
    location: PathBuf,
    dialect: Dialect,
    dtype: Dtype,
    device: Device,
) -> PyResult<Array> {
    waiting(py, || device.0.scope(|| Csv::from(dialect).dtype(dtype.0).load(location)))
        .map(Array::from)
}

#[pyfunction]
pub fn save_csv(
    py: Python<'_>,
    location: PathBuf,
    values: Values,
    dialect: Dialect,
) -> PyResult<()> {
    released(py, || values.0.eval())?;
    waiting(py, || Csv::from(dialect).save(location, values))
}
