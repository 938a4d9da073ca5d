//! Writing a bundle in a format, a piece at a time.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use ndweave_engine::cpu::memory;
use ndweave_formats::{Compressed, Item, mxnet, nd4j, nd4j_text, npy, npz, room, safetensors};

use super::pieces::Pieces;
use super::source::{buffered, refused, save_with};
use super::{Bundle, Csv, Format, matrix_market};
use crate::compressed::Matrix;
use crate::error::{Result, failure};
use crate::{DType, NdArray, Order};

/// What is to be written.
#[derive(Clone, Copy)]
pub(super) struct Listing<'a> {
    /// It has the values of each sparse matrix in that one's place.
    pub bundle: &'a Bundle,
    /// Those matrices, at their positions. For MXNet they are compressed by rows.
    pub matrices: &'a [Option<Matrix>],
}

impl<'a> From<&'a Bundle> for Listing<'a> {
    fn from(bundle: &'a Bundle) -> Listing<'a> {
        Listing { bundle, matrices: &[] }
    }
}

pub(super) fn save(path: &Path, listing: Listing<'_>, format: Format) -> Result<()> {
    // Indices take up to eight bytes, and as text more.
    let entries: usize =
        listing.matrices.iter().flatten().map(|a| a.nnz() + a.pointers().size()).sum();
    save_with(path, size(listing.bundle).saturating_add(32 * entries as u64), |out, name| {
        encode(out, name, listing, format)
    })
}

pub(super) fn write(
    out: &mut dyn Write,
    name: &dyn Display,
    listing: Listing<'_>,
    format: Format,
) -> Result<()> {
    buffered(out, name, |out| encode(out, name, listing, format))
}

pub(super) fn to_bytes(bundle: &Bundle, format: Format) -> Result<Vec<u8>> {
    /// Room for the header of any one array.
    const HEADER_BYTES: usize = 4096;
    let mut out = Bounded(Vec::new());
    let expected = usize::try_from(size(bundle)).unwrap_or(usize::MAX).saturating_add(HEADER_BYTES);
    out.reserve(expected)
        .map_err(|_| failure!(OutOfMemory, "there is no room for {expected} bytes"))?;
    encode(&mut out, &"the bytes", bundle.into(), format)?;
    out.0.shrink_to_fit();
    Ok(out.0)
}

/// The size of the elements.
fn size(bundle: &Bundle) -> u64 {
    let bytes = |array: &NdArray| (array.size() * array.dtype().itemsize()) as u64;
    bundle.arrays().iter().map(bytes).fold(0, u64::saturating_add)
}

fn encode(
    out: &mut dyn Write,
    name: &dyn Display,
    listing: Listing<'_>,
    format: Format,
) -> Result<()> {
    /// About what a writer keeps for each array, beside its axes.
    const ITEM_BYTES: usize = 384;
    let Listing { bundle, matrices } = listing;
    let (arrays, names) = (bundle.arrays(), bundle.names().unwrap_or_default());
    let needed = arrays.iter().map(|array| ITEM_BYTES + size_of_val(&array.shape()[..])).sum();
    (check_nothing_is_lost(listing, format).and_then(|()| room::claim(needed)))
        .map_err(|error| refused("write", name, error))?;
    let pieces: Vec<_> = arrays.iter().cloned().map(Pieces).collect();
    let places = |a: &Matrix| {
        let dtype = if matches!(format, Format::Mxnet | Format::MxnetRecord) {
            DType::I64
        } else {
            a.indices().dtype()
        };
        (
            a.shape(),
            a.order() == Order::F,
            [a.indices(), a.pointers()].map(|integers| Pieces(integers.cast(dtype))),
        )
    };
    let places: Vec<_> = matrices.iter().map(|matrix| matrix.as_ref().map(places)).collect();
    let item = |index: usize| {
        let (array, name) = (&arrays[index], names.get(index).map(String::as_str));
        let dense = Item { name, ..Item::new(array.dtype(), array.shape(), &pieces[index]) };
        let Some(Some((shape, by_columns, [indices, pointers]))) = places.get(index) else {
            return dense;
        };
        Item {
            shape,
            sparse: Some(Compressed {
                by_columns: *by_columns,
                len: array.size(),
                dtype: indices.0.dtype(),
                indices,
                pointers,
            }),
            ..dense
        }
    };
    let items: Vec<_> = (0..arrays.len()).map(item).collect();
    let written = match (format, &items[..]) {
        (Format::Npy, [item]) => npy::write(item, out),
        (Format::Npz, _) => npz::write(&items, false, out),
        (Format::NpzDeflated, _) => npz::write(&items, true, out),
        (Format::Safetensors, _) => safetensors::write(&items, &bundle.metadata, out),
        (Format::Mxnet, _) => mxnet::write_list(&items, out),
        (Format::MxnetRecord, [item]) => mxnet::write_record(item, out),
        (Format::Nd4j, _) => nd4j::write(&items, out),
        (Format::Nd4jText, [item]) => nd4j_text::write(item, out),
        (Format::Csv, [_]) => return Csv::new().write(&arrays[0], out, name),
        (Format::Tsv, [_]) => return Csv::new().delimiter('\t').write(&arrays[0], out, name),
        (Format::MatrixMarket, [_]) => match matrices {
            [Some(matrix)] => matrix_market::write_sparse(matrix, out),
            _ => matrix_market::write_dense(&arrays[0], out),
        },
        (Format::Dl4j, _) => {
            Err(unsupported("a Deeplearning4j model needs more than its arrays: use nd4j".into()))
        }
        _ => Err(unsupported(format!("{format} holds 1 array, not {}: use npz", items.len()))),
    };
    written.map_err(|error| refused("write", name, error))
}

/// Refuses the sparse matrices, the names and the metadata that `format` has no place for.
fn check_nothing_is_lost(
    Listing { bundle, matrices }: Listing<'_>,
    format: Format,
) -> ndweave_formats::Result<()> {
    if !format.holds_sparse() && matrices.iter().any(Option::is_some) {
        return Err(unsupported(format!(
            "{format} holds no sparse matrix: use npz, mtx or mxnet, or make it dense"
        )));
    }
    // The other formats without names hold one array.
    if format == Format::Nd4j && bundle.names().is_some_and(|names| names.len() > 1) {
        return Err(unsupported(format!(
            "{format} keeps no names: use npz, or save `Bundle::unnamed(bundle.arrays())`"
        )));
    }
    if format != Format::Safetensors && !bundle.metadata.is_empty() {
        return Err(unsupported(format!(
            "{format} keeps no metadata: use safetensors, or save `Bundle::from_iter(&bundle)`"
        )));
    }
    Ok(())
}

fn unsupported(cause: String) -> ndweave_formats::Error {
    ndweave_formats::Error::Unsupported(cause)
}

/// Bytes that stay within the memory limit.
struct Bounded(Vec<u8>);

impl Bounded {
    fn reserve(&mut self, more: usize) -> io::Result<()> {
        let fits =
            self.0.len().saturating_add(more) <= memory::room() && self.0.try_reserve(more).is_ok();
        if fits { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) }
    }
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() > self.0.capacity() - self.0.len() {
            self.reserve(bytes.len())?;
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
