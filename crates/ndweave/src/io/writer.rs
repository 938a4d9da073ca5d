//! Writing a bundle in a format, a piece at a time.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use ndweave_cpu::memory;
use ndweave_formats::{Elements, Item, mxnet, nd4j, nd4j_text, npy, npz, safetensors};

use super::source::{buffered, refused, save_with};
use super::{Bundle, Csv, Format};
use crate::error::{Result, failure};
use crate::{Context, NdArray};

/// The most that is computed, compacted or fetched from a GPU at a time.
const PIECE_BYTES: usize = 16 << 20;

pub(super) fn save(path: &Path, bundle: &Bundle, format: Format) -> Result<()> {
    save_with(path, size(bundle), |out, name| encode(out, name, bundle, format))
}

pub(super) fn write(
    out: &mut dyn Write,
    name: &dyn Display,
    bundle: &Bundle,
    format: Format,
) -> Result<()> {
    buffered(out, name, |out| encode(out, name, bundle, format))
}

pub(super) fn to_bytes(bundle: &Bundle, format: Format) -> Result<Vec<u8>> {
    /// Room for the header of any one array.
    const HEADER_BYTES: usize = 4096;
    let mut out = Bounded(Vec::new());
    let expected = usize::try_from(size(bundle)).unwrap_or(usize::MAX).saturating_add(HEADER_BYTES);
    out.reserve(expected)
        .map_err(|_| failure!(OutOfMemory, "there is no room for {expected} bytes"))?;
    encode(&mut out, &"the bytes", bundle, format)?;
    out.0.shrink_to_fit();
    Ok(out.0)
}

/// The size of the elements.
fn size(bundle: &Bundle) -> u64 {
    let bytes = |array: &NdArray| (array.size() * array.dtype().itemsize()) as u64;
    bundle.arrays().iter().map(bytes).fold(0, u64::saturating_add)
}

fn encode(out: &mut dyn Write, name: &dyn Display, bundle: &Bundle, format: Format) -> Result<()> {
    let (arrays, names) = (bundle.arrays(), bundle.names().unwrap_or_default());
    let pieces: Vec<_> = arrays.iter().map(Pieces).collect();
    let item = |index: usize| Item {
        name: names.get(index).map(String::as_str),
        dtype: arrays[index].dtype(),
        shape: arrays[index].shape(),
        elements: &pieces[index],
    };
    let items: Vec<_> = (0..arrays.len()).map(item).collect();
    let written = match (format, &items[..]) {
        (Format::Npy, [item]) => npy::write(item, out),
        (Format::Npz, _) => npz::write(&items, false, out),
        (Format::NpzDeflated, _) => npz::write(&items, true, out),
        (Format::Safetensors, _) => safetensors::write(&items, bundle.metadata(), out),
        (Format::Mxnet, _) => mxnet::write_list(&items, out),
        (Format::MxnetRecord, [item]) => mxnet::write_record(item, out),
        (Format::Nd4j, _) => nd4j::write(&items, out),
        (Format::Nd4jText, [item]) => nd4j_text::write(item, out),
        (Format::Csv, [_]) => return Csv::new().write(&arrays[0], out, name),
        (Format::Tsv, [_]) => return Csv::new().delimiter('\t').write(&arrays[0], out, name),
        (Format::Dl4j, _) => {
            Err(unsupported("a Deeplearning4j model needs more than its arrays: use nd4j".into()))
        }
        _ => Err(unsupported(format!("{format} holds 1 array, not {}: use npz", items.len()))),
    };
    written.map_err(|error| refused("write", name, error))
}

fn unsupported(cause: String) -> ndweave_formats::Error {
    ndweave_formats::Error::Unsupported(cause)
}

/// An array that needs little memory to be written, though it is pending, strided or on a GPU.
struct Pieces<'a>(&'a NdArray);

impl Elements for Pieces<'_> {
    fn pieces(&self, take: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let (array, width) = (self.0, self.0.dtype().itemsize());
        let bytes = array.size() * width;
        if bytes > PIECE_BYTES {
            let axis = array
                .shape()
                .iter()
                .position(|&len| len > 1)
                .expect("a large array has a long axis");
            let len = array.shape()[axis];
            let step = (PIECE_BYTES / (bytes / len)).max(1);
            let part = |start: usize| array.range(axis, start, step.min(len - start));
            return (0..len).step_by(step).try_for_each(|start| Pieces(&part(start)).pieces(take));
        }
        // Storing a slice of a pending array could store that array too.
        let stored = if array.0.is_pending() {
            array.job().and_then(|job| job.evaluate())
        } else {
            array.row_major()
        };
        let stored =
            stored.and_then(|stored| stored.to(Context::cpu())).map_err(io::Error::other)?;
        take(&stored.buffer().host().as_bytes()[stored.layout.offset * width..][..bytes])
    }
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
