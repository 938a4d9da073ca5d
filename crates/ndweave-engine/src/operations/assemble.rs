//! Making an array from pieces.

use std::iter::repeat_n;

use ndweave_core::{Dims, Layout, dims};

use super::create::{create, fill};
use super::elementwise::view;
use super::kernel::job;
use crate::error::Result;
use crate::schedule::{defer, grouping};
use crate::value::{Arg, AsValue, Deferred, Header, Piece, Value};

/// What a piece has, the index of its first element, and its shape.
type Part<'a> = (Arg<'a>, Dims, Dims);

pub(crate) fn concat<A: AsValue>(
    header: Header,
    axis: usize,
    parts: &[Arg<'_, A>],
) -> Result<Value> {
    let arrays = parts.iter().filter_map(|part| part.array());
    arrays.clone().try_for_each(|part| header.context.shared_with(part.context).map(drop))?;
    let (all, across) = (dims(&header.shape), header.size() / header.shape[axis].max(1));
    let parts = arrays.scan(0, |start, part| {
        let (mut corner, mut shape) = (Dims::from_elem(0, all.len()), all.clone());
        (corner[axis], shape[axis]) = (*start, part.size() / across.max(1));
        *start += shape[axis];
        Some((Arg::Array(part), corner, shape))
    });
    assemble(header, parts)
}

pub(crate) fn pad(
    header: Header,
    before: &[usize],
    inner: &Value,
    border: Arg<'_>,
) -> Result<Value> {
    let (mut corner, mut shape) = (Dims::from_elem(0, before.len()), dims(&header.shape));
    let mut parts = Vec::new();
    for (axis, (&start, &len)) in before.iter().zip(&inner.shape[..]).enumerate() {
        for side in [0..start, start + len..header.shape[axis]] {
            (corner[axis], shape[axis]) = (side.start, side.len());
            parts.push((border, corner.clone(), shape.clone()));
        }
        (corner[axis], shape[axis]) = (start, len);
    }
    parts.push((Arg::Array(inner), corner, shape));
    assemble(header, parts.into_iter())
}

/// The array that `parts` fill. Each is one element, or has its piece's shape but for axes of length 1.
fn assemble<'a>(header: Header, parts: impl Iterator<Item = Part<'a>> + Clone) -> Result<Value> {
    let parts = parts.filter(|(.., shape)| !shape.contains(&0));
    if grouping::defers_assembly(&header, parts.clone()) {
        let piece = |(arg, corner, shape): Part<'_>| {
            let value = match arg {
                Arg::Array(array) if array.shape[..] == shape[..] => array.clone(),
                Arg::Array(array) if array.size() > 1 => view(array, &Layout::row_major(&shape))?,
                _ => fill(
                    Header { shape: repeat_n(1, shape.len()).collect(), ..header.clone() },
                    arg,
                )?,
            };
            Ok(Piece { value, corner, shape })
        };
        let pieces = parts.map(piece).collect::<Result<_>>()?;
        return defer(header, Deferred::Assemble(pieces));
    }
    create(header, |buffer, header| {
        let whole = header.whole();
        for (arg, corner, shape) in parts {
            let mut region = whole.piece(&corner, &shape);
            if let Some(array) = arg.array().filter(|array| array.size() == region.size()) {
                region = region.compose(&array.whole()).expect("only axes of length 1 differ");
            }
            job(arg, &region.shape, header.dtype, header.context)?.store((buffer, &region))?;
        }
        Ok(())
    })
}
