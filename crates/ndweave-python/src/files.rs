//! Files, in every format and store.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ndweave::io::{self, Bundle, Csv, Format};
use pyo3::exceptions::{PyKeyError, PyTypeError, PyValueError};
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
    if !metadata.is_empty() && format != Format::Safetensors {
        return Err(PyValueError::new_err(format!("{format} keeps no metadata: use safetensors")));
    }
    released(py, || ndweave::eval(&arrays))?;
    let bundle = match names {
        Some(names) => Bundle::named(names.iter().zip(arrays)),
        None => Bundle::unnamed(arrays),
    };
    waiting(py, || io::save_all_as(location, &bundle.with_metadata(metadata), format))
}

/// The header, the columns, the delimiter and the decimal mark, each where it is set.
type Dialect<'py> = [Bound<'py, PyAny>; 4];

fn csv([header, columns, delimiter, decimal]: Dialect<'_>) -> PyResult<Csv> {
    fn set<T: for<'a, 'py> FromPyObject<'a, 'py>>(
        csv: Csv,
        option: impl FnOnce(Csv, T) -> Csv,
        value: &Bound<'_, PyAny>,
        rule: &str,
    ) -> PyResult<Csv> {
        match value.extract::<T>() {
            _ if value.is_none() => Ok(csv),
            Ok(value) => Ok(option(csv, value)),
            Err(_) => Err(PyTypeError::new_err(format!("{rule}, not {}", value.repr()?))),
        }
    }

    let csv = set(Csv::new(), Csv::header, &header, "header is True or False")?;
    let csv = set::<Vec<String>>(csv, Csv::columns, &columns, "columns is a list of names")?;
    let csv = set(csv, Csv::delimiter, &delimiter, "delimiter is one character")?;
    set(csv, Csv::decimal, &decimal, "decimal is one character")
}

#[pyfunction]
pub fn load_csv(
    py: Python<'_>,
    location: PathBuf,
    dialect: Dialect<'_>,
    dtype: Dtype,
    device: Device,
) -> PyResult<Array> {
    let csv = csv(dialect)?.dtype(dtype.0);
    waiting(py, || device.0.scope(|| csv.load(location))).map(Array::from)
}

#[pyfunction]
pub fn save_csv(
    py: Python<'_>,
    location: PathBuf,
    values: Values,
    dialect: Dialect<'_>,
) -> PyResult<()> {
    let csv = csv(dialect)?;
    released(py, || values.0.eval())?;
    waiting(py, || csv.save(location, values))
}
