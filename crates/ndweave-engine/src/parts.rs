//! Small operations on windows of stored values, which make no view of them.
//!
//! A Python view is such a window. Each function gives `None` or `false`, and changes nothing, unless its values are
//! stored in main memory and its result is small and not empty. The caller then takes the usual way, which also
//! reports any error.

use std::sync::RwLockReadGuard;

use ndweave_core::{
    AxisSet, DType, Dims, Layout, Op, Reduction, Scalar, dims, dtype, per_axis, same, volume,
};
use ndweave_cpu::{Buffer, Piece, Place};

use crate::error::check_room;
use crate::operations::claim;
use crate::schedule::policy::AT_ONCE;
use crate::schedule::small::count;
use crate::value::{Held, Share, State, Stored, Value};

/// More than a small array takes beside a block of elements.
const HEADER_BYTES: usize = 1024;

/// An operand.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// One element.
    Scalar(&'a Scalar),
    /// A window on a value, or all of it.
    Of(&'a Value, Option<&'a Layout>),
}

/// What keeps a node's elements where they are.
type Guard<'a> = Option<RwLockReadGuard<'a, State>>;

/// Where a `window` is in an array of `shape`, whose elements are side by side from `start` on.
#[inline(always)]
fn place<'a>(start: usize, shape: &'a [usize], window: Option<&'a Layout>) -> Place<'a> {
    match window {
        None => Place { start, shape, strides: None },
        Some(window) => Place {
            start: start.wrapping_add(window.offset),
            shape: &window.shape,
            strides: match (&window.shape[..], &window.strides[..]) {
                (_, [1]) => None,
                (&[_, columns], &[row, 1]) if row == columns as isize => None,
                (_, strides) => Some(strides),
            },
        },
    }
}

impl<'a> Part<'a> {
    #[inline(always)]
    fn show<'g>(self, piece: &mut Piece<'g>, guard: &'g mut Guard<'a>) -> Option<()> {
        let (buffer, place) = match self {
            Part::Scalar(scalar) => {
                piece.show_one(scalar);
                return Some(());
            }
            Part::Of(Value(Held::Whole(storage)), window) => {
                (&storage.buffer, place(0, &storage.header.shape, window))
            }
            Part::Of(Value(Held::Node(node)), window) => {
                // Only tried, because these locks are in no particular order.
                let Stored { storage, layout } =
                    guard.insert(node.state.try_read().ok()?).stored()?;
                match window {
                    _ if layout.is_row_major() => {
                        (&storage.buffer, place(layout.offset, &layout.shape, window))
                    }
                    None => (&storage.buffer, place(0, &[], Some(layout))),
                    Some(_) => return None,
                }
            }
        };
        piece.show(buffer.host()?, place)
    }
}

/// Has `body` use the elements of `parts`.
#[inline(always)]
fn with_pieces<const N: usize, T>(
    parts: [Part<'_>; N],
    body: impl FnOnce(&[Piece<'_>; N]) -> Option<T>,
) -> Option<T> {
    let mut guards = [const { None }; N];
    let mut pieces = [Piece::BLANK; N];
    for (k, guard) in guards.iter_mut().enumerate() {
        parts[k].show(&mut pieces[k], guard)?;
    }
    body(&pieces)
}

#[inline(always)]
fn is_small(shape: &[usize]) -> bool {
    (1..=AT_ONCE).contains(&shape.iter().fold(1usize, |size, &len| size.saturating_mul(len)))
}

#[inline(always)]
fn stretches_to(own: &[usize], shape: &[usize]) -> bool {
    own.len() <= shape.len()
        && own.iter().rev().zip(shape.iter().rev()).all(|(&own, &len)| own == len || own == 1)
}

/// The shape to which `pieces` broadcast, if they do and it is small. It may be put in `spare`.
#[inline(always)]
fn common_shape<'a>(pieces: &[Piece<'a>], spare: &'a mut Option<Dims>) -> Option<&'a [usize]> {
    let longest =
        pieces.iter().map(Piece::shape).reduce(|a, b| if b.len() > a.len() { b } else { a })?;
    let mut are_alike = true;
    for piece in pieces {
        are_alike &= piece.shape().is_empty() || same(piece.shape(), longest);
    }
    if are_alike {
        return is_small(longest).then_some(longest);
    }
    let length = |axis: usize| {
        let each = pieces
            .iter()
            .filter_map(|piece| piece.shape().iter().nth_back(longest.len() - 1 - axis));
        each.copied().max().unwrap_or(1)
    };
    let shape = &spare.insert(per_axis(longest.len(), length))[..];
    (is_small(shape) && pieces.iter().all(|piece| stretches_to(piece.shape(), shape)))
        .then_some(shape)
}

#[inline(always)]
fn filled(shape: &[usize], dtype: DType, fill: impl FnOnce(&mut Buffer)) -> Option<Value> {
    // A loop may keep millions of these, and their headers are ordinary allocations.
    check_room(HEADER_BYTES).ok()?;
    Share::filled(shape, dtype, fill).map(|storage| Value(Held::Whole(storage)))
}

/// `op` of the `parts`, which become its operand `dtype`.
#[inline(always)]
pub fn apply<const N: usize>(op: Op, dtype: DType, parts: [Part<'_>; N]) -> Option<Value> {
    let result = op.signature(dtype).filter(|_| dtype == dtype::working(dtype))?.result;
    with_pieces(
        parts,
        #[inline(always)]
        |pieces| {
            let mut spare = None;
            let shape = common_shape(pieces, &mut spare)?;
            count(volume(shape));
            filled(
                shape,
                result,
                #[inline(always)]
                |out| out.compute(op, dtype, shape, pieces),
            )
        },
    )
}

/// A row-major copy as `dtype`, broadcast to `shape` if there is one.
#[inline]
pub fn copy(part: Part<'_>, shape: Option<&[usize]>, dtype: DType) -> Option<Value> {
    with_pieces([part], |[piece]| {
        let shape = shape.unwrap_or(piece.shape());
        (is_small(shape) && stretches_to(piece.shape(), shape))
            .then(|| filled(shape, dtype, |out| piece.copy_to(shape, out)))?
    })
}

/// What a reduction or a product gives.
pub enum Found<A = Value> {
    /// The one element of a result of rank 0.
    Element(Scalar),
    /// Any other result.
    Array(A),
}

/// The most multiplications in a product of matrices. More are quicker in blocks.
const SMALL_PRODUCT: usize = 2048;

/// The matrix product of vectors or matrices, as `F32` or `F64`.
#[inline]
pub fn matmul(factors: [Part<'_>; 2], dtype: DType) -> Option<Found> {
    with_pieces(factors, |[a, b]| {
        let (k, shape): (_, &[usize]) = match (a.shape(), b.shape()) {
            (&[k], &[len]) => {
                return (k == len && is_small(&[k]))
                    .then(|| a.dot(b, dtype).map(Found::Element))?;
            }
            (&[m, k], &[len]) if k == len => (k, &[m]),
            (&[k], &[len, n]) if k == len => (k, &[n]),
            (&[m, k], &[len, n]) if k == len => (k, &[m, n]),
            _ => return None,
        };
        let are_small = [a.shape(), b.shape(), shape].into_iter().all(is_small)
            && volume(shape) * k <= SMALL_PRODUCT;
        let columns = b.shape().get(1).copied().unwrap_or(1);
        (are_small && matches!(dtype, DType::F32 | DType::F64))
            .then(|| filled(shape, dtype, |out| a.matmul(b, columns, out)))?
            .map(Found::Array)
    })
}

/// The fold of each lane along `axes`, as its operand `dtype`. It may `keep` them at length 1.
pub fn reduce(
    part: Part<'_>,
    reduction: Reduction,
    (axes, keep): (AxisSet, bool),
    dtype: DType,
) -> Option<Found> {
    with_pieces([part], |[piece]| {
        let length = |(axis, &len): (usize, &usize)| {
            if axes.contains(axis) { keep.then_some(1) } else { Some(len) }
        };
        let (shape, mut is_done) =
            (piece.shape().iter().enumerate().filter_map(length).collect::<Dims>(), false);
        if !is_small(piece.shape()) {
            return None;
        } else if shape.is_empty() {
            let mut out = Buffer::blank(reduction.result(dtype), 1).ok()?;
            return piece
                .reduce(reduction, axes, dtype, &mut out)
                .then(|| out.element(0).map(Found::Element))?;
        }
        let result = filled(&shape, reduction.result(dtype), |out| {
            is_done = piece.reduce(reduction, axes, dtype, out)
        });
        result.filter(|_| is_done).map(Found::Array)
    })
}

/// Has `body` use the shape of the points that `lists` of indices choose on the leading axes of `shape`, and that of all
/// that they choose.
#[inline(always)]
fn with_chosen<T>(
    shape: &[usize],
    lists: &[Piece<'_>],
    body: impl FnOnce(&[usize], &[usize]) -> Option<T>,
) -> Option<T> {
    let (mut spare, joined);
    spare = None;
    let (points, slice) = (common_shape(lists, &mut spare)?, shape.get(lists.len()..)?);
    let all = if slice.is_empty() {
        points
    } else {
        joined = points.iter().chain(slice).copied().collect::<Dims>();
        &joined
    };
    is_small(all).then(|| body(points, all))?
}

/// What the rest of the `parts`, which are lists of indices, choose on the leading axes of the first.
#[inline]
pub fn take<const N: usize>(parts: [Part<'_>; N], dtype: DType) -> Option<Value> {
    with_pieces(parts, |pieces| {
        let ([source, lists @ ..], mut is_valid) = (&pieces[..], false) else { return None };
        with_chosen(source.shape(), lists, |points, shape| {
            filled(shape, dtype, |out| is_valid = source.take(lists, points, out))
        })
        .filter(|_| is_valid)
    })
}

/// Has `write` change the elements of `target` in `window`, if no other value shares them and they are distinct.
#[inline(always)]
fn change(
    target: &mut Value,
    window: Option<&Layout>,
    write: impl FnOnce(&mut Buffer, Place<'_>) -> Option<bool>,
) -> bool {
    if window.is_some_and(Layout::may_overlap) {
        return false;
    }
    let shape = dims(&target.shape);
    let attempt = || {
        let claim = claim(target)?;
        let start = claim.start()?;
        write(claim.buffer.host_mut()?, place(start, &shape, window))
    };
    attempt().unwrap_or(false)
}

/// Replaces the elements of `target` in `window` by `op` of them and `operand`, or with no `op` by `operand`.
#[inline]
pub fn update(
    target: &mut Value,
    window: Option<&Layout>,
    op: Option<Op>,
    operand: Part<'_>,
) -> bool {
    let shape = window.map_or(&target.shape[..], |window| &window.shape);
    is_small(shape)
        && change(target, window, |buffer, place| {
            with_pieces([operand], |[piece]| {
                Some(stretches_to(piece.shape(), place.shape) && buffer.update_at(place, op, piece))
            })
        })
}

/// Writes the first of the `parts` where [`take`] would read with the rest.
pub fn put<const N: usize>(
    target: &mut Value,
    window: Option<&Layout>,
    parts: [Part<'_>; N],
) -> bool {
    change(target, window, |buffer, place| {
        with_pieces(parts, |pieces| {
            let (values, lists) = pieces.split_first()?;
            with_chosen(place.shape, lists, |points, shape| {
                Some(
                    stretches_to(values.shape(), shape)
                        && buffer.put(place, (lists, points), values, shape),
                )
            })
        })
    })
}

/// The element that is number `position` in row-major order.
#[inline(always)]
pub fn get(value: &Value, position: usize) -> Option<Scalar> {
    #[inline(never)]
    fn of_node(state: &State, position: usize) -> Option<Scalar> {
        let stored = state.stored()?;
        let (mut rest, mut at) = (position, stored.layout.offset);
        for (&len, &stride) in stored.layout.shape.iter().zip(&stored.layout.strides).rev() {
            at = at.wrapping_add_signed(rest.checked_rem(len)? as isize * stride);
            rest /= len;
        }
        stored.buffer().host()?.element(at).filter(|_| rest == 0)
    }
    match &value.0 {
        Held::Whole(storage) => storage.buffer.host()?.element(position),
        Held::Node(node) => of_node(&*node.state.try_read().ok()?, position),
    }
}

/// Overwrites that element with one of its dtype.
#[inline(always)]
pub fn set(target: &mut Value, position: usize, scalar: Scalar) -> bool {
    let mut attempt = || {
        let claim = claim(target)?;
        let start = claim.start()?;
        Some(claim.buffer.host_mut()?.set_element(start + position, scalar))
    };
    attempt().unwrap_or(false)
}
