//! Reading and writing arrays: NumPy's, MXNet's, ND4J's and safetensors' files, Matrix Market and delimited text.
//!
//! A *location* is a path, or a `file://`, `s3://` or `hdfs://` URL. The last two need the Cargo
//! features of their names. Loading tells the [`Format`] from the content. Saving takes it from the
//! extension, or as it is told, and is atomic: until it succeeds, the old file is whole.
//!
//! ```
//! use ndweave::{array, io};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("model.params");
//! io::save_all(&path, &io::Bundle::named([("w", array![[1.0f32, 2.0]]), ("b", array![0.5f32])]))?;
//! let reader = io::Reader::open(&path)?;
//! assert_eq!(reader.entries()[0].shape, [1, 2]);
//! assert_eq!(reader.read("b")?, array![0.5]);
//! # Ok::<(), ndweave::Error>(())
//! ```

mod bundle;
mod contents;
mod csv;
mod format;
pub(crate) mod matrices;
mod matrix_market;
mod names;
mod pieces;
mod reader;
mod source;
mod supervisor;
mod trees;
mod writer;

use std::io::{Read, Write};
use std::path::Path;

pub use bundle::{Bundle, IntoIter, Iter};
pub use csv::{Csv, Labeled};
pub use format::Format;
pub use reader::{Entry, Reader};
pub use supervisor::{Supervisor, supervised};

use self::contents::Contents;
use self::source::Opened;
use crate::error::named;
use crate::{NdArray, Result};

/// Reads the one array in a file, onto the current context.
///
/// Delimited text gives `F64` of rank 2. For another dtype, or some columns, see [`Csv`]. A sparse
/// matrix is made dense, which [`sparse::load`](crate::sparse::load) doesn't do.
///
/// # Errors
///
/// Fails if the file cannot be read, is malformed, doesn't fit in memory, or holds any other number
/// of arrays.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("points.csv");
/// std::fs::write(&path, "x;y\n1,5;2\n3;4,25\n")?;
/// assert_eq!(ndweave::io::load(&path)?, ndweave::array![[1.5, 2.0], [3.0, 4.25]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("loadtxt", "readBinary", "readTxt", "readNumpy"))]
pub fn load(location: impl AsRef<Path>) -> Result<NdArray> {
    named("load", || Contents::of(Opened::at(location.as_ref())?)?.read_only_one())
}

/// Reads all the arrays in a file. To read some, see [`Reader`].
///
/// # Errors
///
/// Fails if the file cannot be read, is malformed, or doesn't fit in memory, or if any of its arrays
/// is of a kind that ndweave lacks, such as strings.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("a.npz");
/// ndweave::io::save(&path, ndweave::array![1, 2])?;
/// assert_eq!(*ndweave::io::load_all(&path)?.get("arr_0")?, ndweave::array![1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("load2Array", "load2Map", "load_file"))]
pub fn load_all(location: impl AsRef<Path>) -> Result<Bundle> {
    named("load_all", || Contents::of(Opened::at(location.as_ref())?)?.read_all())
}

/// Writes an array in the format that the location's extension names, replacing any file there.
///
/// # Errors
///
/// Fails, changing nothing, if [`Format::for_location`] or [`save_as`] would.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("a.npy");
/// ndweave::io::save(&path, ndweave::array![1u8, 2])?;
/// assert_eq!(ndweave::io::load(&path)?.dtype(), ndweave::DType::U8);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "saveBinary")]
pub fn save(location: impl AsRef<Path>, array: impl AsRef<NdArray>) -> Result<()> {
    named("save", || save_all(location, &Bundle::unnamed([array])))
}

/// As [`save`], for any number of arrays.
///
/// # Errors
///
/// Fails, changing nothing, if [`Format::for_location`] or [`save_all_as`] would.
///
/// ```
/// use ndweave::{array, io};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("a.safetensors");
/// io::save_all(&path, &io::Bundle::named([("w", array![1, 2])]))?;
/// assert_eq!(io::load(&path)?, array![1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("savez", "save_file"))]
pub fn save_all(location: impl AsRef<Path>, bundle: &Bundle) -> Result<()> {
    let format = || Format::for_path(location.as_ref(), " to `save_as` or `save_all_as`");
    named("save_all", || save_all_as(&location, bundle, format()?))
}

/// Writes an array in `format`, whatever the location's extension.
///
/// # Errors
///
/// Fails, changing nothing, if the format cannot hold the array, or if the store fails.
///
/// ```
/// use ndweave::{array, io};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("weights");
/// io::save_as(&path, array![1, 2], io::Format::Mxnet)?;
/// assert_eq!(io::Reader::open(&path)?.format(), io::Format::Mxnet);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "writeTxt")]
pub fn save_as(
    location: impl AsRef<Path>,
    array: impl AsRef<NdArray>,
    format: Format,
) -> Result<()> {
    named("save_as", || save_all_as(location, &Bundle::unnamed([array]), format))
}

/// As [`save_as`], for any number of arrays.
///
/// # Errors
///
/// Fails, changing nothing, if the [`Format`] cannot hold the arrays, their names or the metadata,
/// or if the store fails.
///
/// ```
/// use ndweave::{array, io};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("small.npz");
/// io::save_all_as(&path, &io::Bundle::unnamed([array![1], array![2]]), io::Format::NpzDeflated)?;
/// assert_eq!(io::load_all(&path)?.len(), 2);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "savez_compressed")]
pub fn save_all_as(location: impl AsRef<Path>, bundle: &Bundle, format: Format) -> Result<()> {
    named("save_all_as", || writer::save(location.as_ref(), bundle.into(), format))
}

/// The bytes that [`save_as`] would write.
///
/// # Errors
///
/// Fails if the format cannot hold the array, or if there is no room.
///
/// ```
/// use ndweave::{array, io};
///
/// assert_eq!(io::to_bytes(array![1.0f32, 2.0], io::Format::MxnetRecord)?.len(), 40);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("serialize", "toByteArray"))]
pub fn to_bytes(array: impl AsRef<NdArray>, format: Format) -> Result<Vec<u8>> {
    named("to_bytes", || writer::to_bytes(&Bundle::unnamed([array]), format))
}

/// As [`load`], from the bytes of a file.
///
/// # Errors
///
/// Fails as `load` does.
///
/// ```
/// use ndweave::{array, io};
///
/// assert_eq!(io::from_bytes(&io::to_bytes(array![1, 2], io::Format::Nd4j)?)?, array![1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("deserialize", "fromByteArray"))]
pub fn from_bytes(bytes: &[u8]) -> Result<NdArray> {
    named("from_bytes", || {
        Contents::of(Opened::new("the bytes".into(), Box::new(bytes))?)?.read_only_one()
    })
}

/// As [`save_all_as`], to a stream, which it flushes. A stream keeps whatever came before a failure.
///
/// # Errors
///
/// Fails if the format cannot hold the arrays, or if the stream does.
///
/// ```
/// use ndweave::{array, io};
///
/// let mut stream = Vec::new();
/// io::write_all(&mut stream, &io::Bundle::named([("w", array![1.0f32, 2.0])]), io::Format::Mxnet)?;
/// assert_eq!(stream.len(), 81);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn write_all(mut stream: impl Write, bundle: &Bundle, format: Format) -> Result<()> {
    named("write_all", || writer::write(&mut stream, &"the stream", bundle.into(), format))
}

/// As [`load_all`], from a stream, all of which is read into memory first.
///
/// # Errors
///
/// Fails as `load_all` does.
///
/// ```
/// let bundle = ndweave::io::read_all("1,2\n3,4\n".as_bytes())?;
/// assert_eq!(bundle.arrays(), [ndweave::array![[1, 2], [3, 4]]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn read_all(mut stream: impl Read) -> Result<Bundle> {
    named("read_all", || {
        Contents::of(Opened::from_stream("the stream".into(), &mut stream)?)?.read_all()
    })
}
