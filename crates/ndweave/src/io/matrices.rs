//! Loading and saving sparse matrices. [`sparse`](crate::sparse) has these names.

use std::io::Write;
use std::path::Path;

use super::contents::Contents;
use super::source::Opened;
use super::writer::{self, Listing};
use super::{Bundle, Format, supervisor};
use crate::compressed::Matrix;
use crate::error::{Result, named};
use crate::{NdArray, Order};

/// Reads the one matrix in a file, onto the current context: SciPy's `.npz` in any of its schemes, Matrix Market, or
/// MXNet's `csr`. None is made dense on the way. Of a dense matrix, in any format, it keeps what is not zero.
///
/// For a file of several arrays, see [`Reader::read_sparse`](super::Reader::read_sparse).
///
/// # Errors
///
/// Fails if the file cannot be read, is malformed, doesn't fit in memory, or holds anything but one matrix.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("a.mtx");
/// std::fs::write(&path, "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 0.5\n")?;
/// assert_eq!(ndweave::sparse::load(&path)?.to_dense()?, ndweave::array![[0.0, 0.5], [0.5, 0.0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("load_npz", "mmread"))]
pub fn load(location: impl AsRef<Path>) -> Result<Matrix> {
    named("sparse::load", || Contents::of(Opened::at(location.as_ref())?)?.read_only_matrix())
}

/// Writes a matrix as SciPy's `.npz`, as Matrix Market's `.mtx` or as MXNet's `.params`, by the location's extension.
/// As with [arrays](crate::io), the old file is whole until that succeeds.
///
/// # Errors
///
/// Fails, changing nothing, if [`Format::for_location`] or [`save_as`] would.
///
/// ```
/// use ndweave::{array, sparse};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("a.npz");
/// sparse::save(&path, sparse::Matrix::from_dense(array![[0, 7]])?)?;
/// assert_eq!(*sparse::load(&path)?.values(), array![7]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("save_npz", "mmwrite"))]
pub fn save(location: impl AsRef<Path>, matrix: impl AsRef<Matrix>) -> Result<()> {
    named("sparse::save", || {
        save_as(&location, matrix, Format::for_path(location.as_ref(), " to `save_as`")?)
    })
}

/// Writes a matrix in `format`, whatever the location's extension.
///
/// # Errors
///
/// Fails, changing nothing, unless the format [holds sparse matrices](Format::holds_sparse) of this dtype, or if the
/// store fails.
///
/// ```
/// use ndweave::{array, io::Format, sparse};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("a.npz");
/// sparse::save_as(&path, sparse::Matrix::from_dense(array![[0, 7]])?, Format::NpzDeflated)?;
/// assert_eq!(sparse::load(&path)?.nnz(), 1);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn save_as(
    location: impl AsRef<Path>,
    matrix: impl AsRef<Matrix>,
    format: Format,
) -> Result<()> {
    named("sparse::save_as", || {
        save_all_as(location, &[(None, Array::Sparse(matrix.as_ref().clone()))], format)
    })
}

/// One of the arrays of a file that may have both kinds.
///
/// ```
/// use ndweave::io::{Format, Reader};
/// use ndweave::sparse::{self, Array, Matrix};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("graph.params");
/// let edges = Matrix::from_dense(ndweave::array![[0.0f32, 1.0], [1.0, 0.0]])?;
/// let arrays = [(Some("edges"), Array::Sparse(edges)), (Some("labels"), Array::Dense(ndweave::array![3, 4]))];
/// sparse::save_all_as(&path, &arrays, Format::Mxnet)?;
/// assert_eq!(Reader::open(&path)?.read_sparse(0)?.nnz(), 2);
///
/// let mut stream = Vec::new();
/// sparse::write_all(&mut stream, &arrays, Format::Mxnet)?;
/// assert_eq!(stream, std::fs::read(&path)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Array {
    /// All its elements are stored.
    Dense(NdArray),
    /// Only its entries are.
    Sparse(Matrix),
}

impl Array {
    /// What is stored: the elements, or the entries.
    pub fn values(&self) -> &NdArray {
        match self {
            Array::Dense(array) => array,
            Array::Sparse(matrix) => matrix.values(),
        }
    }
}

/// As [`save_as`], for any number of `arrays`, each with any name. In a `.npz` of several, a sparse matrix is a folder
/// of SciPy's members. A lone one is SciPy's file, which has no name for it.
///
/// # Errors
///
/// Fails, changing nothing, as [`save_as`] and [`io::save_all_as`](super::save_all_as) do.
pub fn save_all_as(
    location: impl AsRef<Path>,
    arrays: &[(Option<&str>, Array)],
    format: Format,
) -> Result<()> {
    named("sparse::save_all_as", || {
        listed(arrays, format, |listing| writer::save(location.as_ref(), listing, format))
    })
}

/// As [`save_all_as`], to a stream, which it flushes.
///
/// # Errors
///
/// Fails if the format cannot hold the arrays, or if the stream does.
pub fn write_all(
    mut stream: impl Write,
    arrays: &[(Option<&str>, Array)],
    format: Format,
) -> Result<()> {
    named("sparse::write_all", || {
        listed(arrays, format, |listing| writer::write(&mut stream, &"the stream", listing, format))
    })
}

fn listed(
    arrays: &[(Option<&str>, Array)],
    format: Format,
    write: impl FnOnce(Listing<'_>) -> Result<()>,
) -> Result<()> {
    let (mut values, mut matrices) = (Vec::new(), Vec::new());
    for (name, array) in arrays {
        let (array, matrix) = match array {
            Array::Dense(array) => (array.clone(), None),
            Array::Sparse(matrix) => {
                let is_mxnets = matches!(format, Format::Mxnet | Format::MxnetRecord);
                let order = if is_mxnets { Order::C } else { matrix.order() };
                let matrix = supervisor::compute(|| matrix.to_order(order))?;
                (matrix.values().clone(), Some(matrix))
            }
        };
        values.push((*name, array));
        matrices.push(matrix);
    }
    write(Listing { bundle: &Bundle::from_iter(values), matrices: &matrices })
}
