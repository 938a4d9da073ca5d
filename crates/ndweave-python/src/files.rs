//! Files, in every format and store.

pub mod transfer;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use ndweave::io::{self, Bundle, Csv, Format};
use pyo3::exceptions::{PyKeyError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PySequence, PyString};

use self::transfer::{Place, transfer};
use crate::argument::{Count, Values};
use crate::array::Array;
use crate::device::Device;
use crate::dtype::Dtype;
use crate::error::check_room;

#[pyclass(frozen, module = "ndweave._native")]
pub struct Reader(Arc<io::Reader>, Place);

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python<'_>, location: PathBuf) -> PyResult<Reader> {
        let place = Place::of(&location);
        Ok(Reader(transfer(py, "Reader", place, || io::Reader::open(location))?.into(), place))
    }

    #[staticmethod]
    fn load(py: Python<'_>, location: PathBuf, device: Device) -> PyResult<Array> {
        let place = Place::of(&location);
        transfer(py, "load", place, move || device.0.scope(|| io::load(location))).map(Array::from)
    }

    /// A dict if the arrays have names, and otherwise a list.
    #[staticmethod]
    fn load_all(py: Python<'_>, location: PathBuf, device: Device) -> PyResult<Bound<'_, PyAny>> {
        let place = Place::of(&location);
        let load = move || device.0.scope(|| io::load_all(location));
        let bundle = transfer(py, "load_all", place, load)?;
        check_room(
            py,
            bundle.len(),
            bundle.names().unwrap_or_default().iter().map(String::len).sum(),
        )?;
        let arrays = bundle.arrays().iter().map(|array| Array::from(array.clone()));
        let Some(names) = bundle.names() else { return Ok(PyList::new(py, arrays)?.into_any()) };
        let named = PyDict::new(py);
        for (count, (name, array)) in names.iter().zip(arrays).enumerate() {
            named.set_item(name, array)?;
            if named.len() == count {
                let start: String = name.chars().take(120).collect();
                return Err(PyValueError::new_err(format!(
                    "load_all: several arrays are called {start:?}, and a dict would keep only \
                     one: read them by position with a `Reader`"
                )));
            }
        }
        Ok(named.into_any())
    }

    #[getter]
    fn format(&self) -> &'static str {
        self.0.format().name()
    }

    #[getter]
    fn metadata(&self) -> Metadata {
        let pairs = self.0.iter_metadata();
        Metadata(Box::new(move || Box::new(pairs.clone())))
    }

    /// The name, the shape and the dtype of each array. One that cannot be read has only a name.
    #[getter]
    fn entries<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let entries = self.0.entries();
        let bytes = |entry: &io::Entry| {
            entry.name.as_ref().map_or(0, String::len) + size_of_val(&entry.shape[..])
        };
        check_room(py, entries.len(), entries.iter().map(bytes).sum())?;
        let described = entries.iter().map(|entry| match entry.is_readable {
            true => (entry.name.as_deref(), &entry.shape[..], Some(Dtype(entry.dtype))),
            false => (entry.name.as_deref(), &[][..], None),
        });
        PyList::new(py, described)
    }

    fn position(&self, name: &str) -> PyResult<usize> {
        self.0.position(name).map_err(|error| {
            PyKeyError::new_err(error.to_string().replacen("Reader::position: ", "", 1))
        })
    }

    fn read(
        &self,
        py: Python<'_>,
        index: Count,
        rows: Option<(usize, usize)>,
        device: Device,
    ) -> PyResult<Array> {
        let file = self.0.clone();
        let read = move || match rows {
            Some((start, end)) => file.read_rows(index.0, start..end),
            None => file.read_at(index.0),
        };
        transfer(py, "Reader.read", self.1, move || device.0.scope(read)).map(Array::from)
    }
}

type Pairs = Box<dyn Iterator<Item = (String, String)>>;

/// A file's notes, which become Python's objects only if they are asked for.
#[pyclass(frozen, module = "ndweave._native")]
pub struct Metadata(Box<dyn Fn() -> Pairs + Send + Sync>);

#[pymethods]
impl Metadata {
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (notes, text) =
            (PyDict::new(py), |text: String| PyString::from_bytes(py, text.as_bytes()));
        self.0().try_for_each(|(key, value)| notes.set_item(text(key)?, text(value)?))?;
        Ok(notes)
    }
}

/// Passes if there is room to convert these `items`, which may be strings.
fn check_items<'py>(
    py: Python<'py>,
    items: impl IntoIterator<Item = Bound<'py, PyAny>>,
) -> PyResult<()> {
    let len = |item: Bound<'_, PyAny>| item.cast::<PyString>().map_or(Ok(0), |text| text.len());
    let (mut count, mut bytes) = (0, 0);
    for item in items {
        (count, bytes) = (count + 1, bytes + len(item)?);
    }
    check_room(py, count, bytes)
}

/// Whether the extension of `location` stands for a format.
#[pyfunction]
pub fn names_format(location: PathBuf) -> bool {
    Format::for_location(location).is_ok()
}

#[pyfunction]
pub fn save(
    py: Python<'_>,
    location: PathBuf,
    arrays: &Bound<'_, PyList>,
    names: Option<&Bound<'_, PyList>>,
    metadata: &Bound<'_, PyDict>,
    format: Option<&str>,
) -> PyResult<()> {
    let (path, format) = (location.clone(), format.map(str::to_owned));
    let format = transfer(py, "save", Place::Here, || {
        format.map_or_else(|| Format::for_location(path), |name| name.parse())
    })?;
    let lost = if !metadata.is_empty() && format != Format::Safetensors {
        Some("metadata: use safetensors, or leave out `metadata`")
    } else if names.is_some() && arrays.len() > 1 && format == Format::Nd4j {
        Some("names: use npz, or pass a list of the arrays")
    } else {
        None
    };
    if let Some(lost) = lost {
        return Err(PyValueError::new_err(format!("save_all: {format} keeps no {lost}")));
    }
    let notes = metadata.iter().flat_map(<[_; 2]>::from);
    check_items(py, arrays.iter().chain(names.into_iter().flatten()).chain(notes))?;
    let metadata: BTreeMap<String, String> = metadata.extract()?;
    let arrays: Vec<Values> = arrays.extract()?;
    let bundle = match names {
        Some(names) => Bundle::named(names.extract::<Vec<String>>()?.into_iter().zip(arrays)),
        None => Bundle::unnamed(arrays),
    };
    let (place, bundle) = (Place::of(&location), bundle.with_metadata(metadata));
    transfer(py, "save", place, move || io::save_all_as(location, &bundle, format))
}

/// The options of delimited text by their keywords. `None` leaves one unset.
type Dialect<'py> = BTreeMap<String, Bound<'py, PyAny>>;

fn csv(dialect: Dialect<'_>) -> PyResult<Csv> {
    let mut set = dialect.iter().filter(|(_, value)| !value.is_none());
    set.try_fold(Csv::new(), |csv, (option, value)| {
        if let Ok(items) = value.cast::<PySequence>() {
            check_items(value.py(), items.try_iter()?.flatten())?;
        }
        let (csv, kind) = match option.as_str() {
            "header" => (value.extract().map(|x| csv.header(x)), "True or False"),
            "columns" => {
                let csv = match value.extract::<Vec<String>>() {
                    Ok(names) => Ok(csv.columns(names)),
                    Err(_) => value.extract::<Vec<isize>>().map(|x| csv.columns_at(x)),
                };
                (csv, "a list of names or of positions")
            }
            "delimiter" => (value.extract().map(|x| csv.delimiter(x)), "one character"),
            "decimal" => (value.extract().map(|x| csv.decimal(x)), "one character"),
            "skip_rows" => (value.extract().map(|x| csv.skip_rows(x)), "a number of lines"),
            "skip_footer" => (value.extract().map(|x| csv.skip_footer(x)), "a number of lines"),
            "missing" => {
                (value.extract::<Vec<String>>().map(|x| csv.missing(x)), "a list of strings")
            }
            "comment" => (value.extract::<String>().map(|x| csv.comment(&*x)), "a string or None"),
            "empty_rows" => {
                (value.extract::<String>().map(|x| csv.empty_rows(&x)), "'skip' or 'nan'")
            }
            _ => return Err(PyTypeError::new_err(format!("there is no option {option}"))),
        };
        csv.or_else(|_| {
            let shown = value.py().import("reprlib")?.call_method1("repr", (value,))?;
            Err(PyTypeError::new_err(format!("{option} is {kind}, not {shown}")))
        })
    })
}

#[pyfunction]
pub fn load_csv(
    py: Python<'_>,
    location: PathBuf,
    dialect: Dialect<'_>,
    dtype: Option<Dtype>,
    device: Device,
) -> PyResult<Array> {
    let csv = dtype.into_iter().fold(csv(dialect)?, |csv, dtype| csv.dtype(dtype.0));
    let place = Place::of(&location);
    transfer(py, "load_csv", place, move || device.0.scope(|| csv.load(location))).map(Array::from)
}

#[pyfunction]
pub fn save_csv(
    py: Python<'_>,
    location: PathBuf,
    values: Values,
    dialect: Dialect<'_>,
) -> PyResult<()> {
    let csv = csv(dialect)?;
    transfer(py, "save_csv", Place::of(&location), move || csv.save(location, values))
}
