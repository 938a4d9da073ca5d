//! Reading arrays from files.
//!
//! [`load`] works out how a file is laid out from its content. [`Csv`] reads delimited text with
//! options, such as a dtype or a choice of columns.

mod csv;
mod source;

use std::path::Path;

pub use csv::Csv;

use crate::{NdArray, Result};

/// Reads the array in a file, given by its path or a `file://` URL.
///
/// The file must hold delimited text, which gives an `F64` array of rank 2. [`Csv`] lists the forms
/// that are understood.
///
/// # Errors
///
/// Fails as [`Csv::load`] does.
///
/// # Examples
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("points.csv");
/// std::fs::write(&path, "x;y\n1,5;2\n3;4,25\n")?;
/// let points = ndweave::io::load(&path)?;
/// assert_eq!(*points.shape(), [2, 2]);
/// assert_eq!(points.to_vec::<f64>()?, [1.5, 2.0, 3.0, 4.25]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn load(location: impl AsRef<Path>) -> Result<NdArray> {
    Csv::new().load(location)
}
