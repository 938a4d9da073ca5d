//! NumPy's basic indexing.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use ndweave_core::{Layout, MAX_RANK, per_axis};
use smallvec::SmallVec;

use super::axes::from_integer_lists;
use super::{Integer, Shape, resolve_axis, wrap};
use crate::error::{Error, Result, ensure, failure};

/// Builds an [`Index`] that means what the same slice means in NumPy.
///
/// | item | takes | NumPy |
/// |---|---|---|
/// | `i` | one position, and drops the axis | `i` |
/// | `a..b`, `a..`, `..b`, `..`, `a..=b` | a range, clamped to the axis | `a:b` |
/// | `a..b;k` | every `k`th, backwards from `a` if `k` is negative | `a:b:k` |
/// | `NewAxis` | a new axis of length 1 | `None` |
/// | `Ellipsis` | as many whole axes as are left over | `...` |
///
/// Negative positions count from the end. Each number may be of any integer type. A list, an array
/// or a mask is [not an item](AxisIndex): use [`take`](crate::NdArray::take) or
/// [`filter`](crate::NdArray::filter).
///
/// ```
/// use ndweave::{array, s};
///
/// let a = array![0, 1, 2, 3, 4];
/// assert_eq!(a.slice(s![1..-1])?, array![1, 2, 3]);
/// assert_eq!(a.slice(s![3..0;-1])?, array![3, 2, 1]);
/// assert_eq!(a.slice(s![..;2, NewAxis])?, array![[0], [2], [4]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    ($($tokens:tt)*) => {
        <$crate::Index as ::core::iter::FromIterator<$crate::Index>>::from_iter(
            $crate::__index!(@item [] [] [] $($tokens)*)
        )
    };
}

/// Splits the items of [`s!`] at their own tokens, so that no `Range` is built: one would need both
/// bounds to have one type, and clippy would reject `1..-1`.
///
/// The state is `[finished items] [this item's span so far] [tokens not yet placed]`.
#[doc(hidden)]
#[macro_export]
macro_rules! __index {
    (@item [$($done:tt)*] [] []) => { [$($done)*] };
    (@item [$($done:tt)*] [] [NewAxis] $(, $($rest:tt)*)?) => {
        $crate::__index!(@item [$($done)* $crate::NewAxis.into(),] [] [] $($($rest)*)?)
    };
    (@item [$($done:tt)*] [] [Ellipsis] $(, $($rest:tt)*)?) => {
        $crate::__index!(@item [$($done)* $crate::Ellipsis.into(),] [] [] $($($rest)*)?)
    };
    (@item [$($done:tt)*] [] [$($item:tt)+] $(, $($rest:tt)*)?) => {
        $crate::__index!(@item [$($done)* $crate::__private::item($($item)+),] [] [] $($($rest)*)?)
    };
    (@item [$($done:tt)*] $span:tt $tokens:tt $(; $step:expr)? $(, $($rest:tt)*)?) => {
        $crate::__index!(@item
            [$($done)* $crate::__index!(@span $span $tokens)$(.step($step))?.into(),] [] [] $($($rest)*)?)
    };
    (@item $done:tt [] [$($start:tt)*] .. $($rest:tt)*) => {
        $crate::__index!(@item $done [until $($start)*] [] $($rest)*)
    };
    (@item $done:tt [] [$($start:tt)*] ..= $($rest:tt)*) => {
        $crate::__index!(@item $done [through $($start)*] [] $($rest)*)
    };
    (@item $done:tt $span:tt [$($tokens:tt)*] $next:tt $($rest:tt)*) => {
        $crate::__index!(@item $done $span [$($tokens)* $next] $($rest)*)
    };
    (@span [] [$($range:tt)+]) => { $crate::__private::Span::from($($range)+) };
    (@span [$end:ident $($($start:tt)+)?] [$($($stop:tt)+)?]) => {
        $crate::__private::Span::ALL$(.start($($start)+))?$(.$end($($stop)+))?
    };
}

/// A region of an array, made by [`s!`].
///
/// An integer, a range or `..` converts to an index of the first axis, and a list of integers to
/// one position on each of the first axes, like a tuple in NumPy. An empty list is an error but at
/// rank 0. A list has one integer type: beside a `usize`, write `s![i, -1]`. Collecting indices joins
/// them, one axis after another.
///
/// ```
/// use ndweave::{Index, array, s};
///
/// let reversed: Index = (0..2).map(|_| s![..;-1]).collect();
/// assert_eq!(array![[1, 2], [3, 4]].slice(reversed)?, array![[4, 3], [2, 1]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Index {
    items: SmallVec<[Item; 2]>,
    /// NumPy would select nothing by it, and having no items would select everything.
    is_empty_list: bool,
}

/// An item of [`s!`], or the index of [`slice_axis`](crate::NdArray::slice_axis): an integer, a
/// range, `..`, [`NewAxis`], [`Ellipsis`], or an [`Index`], which stands for its own items.
///
/// ```
/// use ndweave::{array, s};
///
/// let a = array![[1, 2, 3], [4, 5, 6]];
/// assert_eq!(a.slice_axis(1, s![..;2])?, array![[1, 3], [4, 6]]);
/// assert_eq!(a.slice(s![.., 2])?, array![3, 6]);
/// assert_eq!(a.take([0, 2], 1)?, array![[1, 3], [4, 6]]); // NumPy's `a[:, [0, 2]]`
/// # Ok::<(), ndweave::Error>(())
/// ```
///
/// A list is not one. As an [`Index`] it is a position on each of several axes, where NumPy would
/// read several positions on one axis. So neither of these compiles:
///
/// ```compile_fail,E0277
/// let _ = ndweave::s![.., [0, 2]];
/// ```
///
/// ```compile_fail,E0277
/// let _ = ndweave::array![[1, 2, 3], [4, 5, 6]].slice_axis(1, [0, 2]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot slice an axis",
    label = "expected an integer, a range, `..`, `NewAxis` or `Ellipsis`",
    note = "for a list or an array of indices use `take`, for a mask `filter`, and for `None` `NewAxis`"
)]
pub trait AxisIndex: Into<Index> + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

/// An item of [`s!`] that is not written as a range.
#[doc(hidden)]
#[inline]
pub fn item(item: impl AxisIndex) -> Index {
    item.into()
}

/// In an [`Index`], a new axis of length 1. [`s!`] knows the name without an import.
///
/// ```
/// assert_eq!(ndweave::array![1, 2].slice(ndweave::NewAxis)?.shape(), [1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewAxis;

/// In an [`Index`], all the axes that other items leave. [`s!`] knows the name without an import.
///
/// ```
/// assert_eq!(ndweave::array![[1, 2]].slice(ndweave::s![Ellipsis, 1])?, ndweave::array![2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ellipsis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Item {
    At(i128),
    Span(Span),
    NewAxis,
    Ellipsis,
}

/// A range with a step. Its numbers are saturated, which clamping to an axis would do anyway.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    start: Option<i64>,
    stop: Option<i64>,
    inclusive: bool,
    step: i64,
}

#[inline]
fn saturate(number: impl Integer) -> i64 {
    number.widen().min(i64::MAX.into()) as i64
}

impl Span {
    pub const ALL: Span = Span { start: None, stop: None, inclusive: false, step: 1 };

    #[inline]
    pub fn start(self, start: impl Integer) -> Span {
        Span { start: Some(saturate(start)), ..self }
    }

    #[inline]
    pub fn until(self, stop: impl Integer) -> Span {
        Span { stop: Some(saturate(stop)), ..self }
    }

    #[inline]
    pub fn through(self, last: impl Integer) -> Span {
        Span { inclusive: true, ..self.until(last) }
    }

    #[inline]
    pub fn step(self, step: impl Integer) -> Span {
        Span { step: saturate(step), ..self }
    }

    /// The first position and the number of positions on an axis of `len`.
    #[inline(always)]
    fn resolve(self, len: usize) -> Result<(usize, usize)> {
        ensure!(self.step != 0, Index, "a step cannot be 0");
        // A length is far below the greatest `i64`.
        let (len, step) = (len as i64, self.step);
        let (low, high) = if step > 0 { (0, len) } else { (-1, len - 1) };
        let place = |bound: i64, past: i64| {
            (bound + if bound < 0 { len } else { 0 }).saturating_add(past).max(low).min(high)
        };
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let start = self.start.map_or(first, |start| place(start, 0));
        let stop =
            self.stop.map_or(last, |stop| place(stop, i64::from(self.inclusive) * step.signum()));
        let distance = ((stop - start) * step.signum()).max(0) as usize;
        let count =
            if step == 1 { distance } else { distance.div_ceil(step.unsigned_abs() as usize) };
        Ok((if count == 0 { 0 } else { start as usize }, count))
    }
}

impl Index {
    #[inline]
    fn of(items: SmallVec<[Item; 2]>) -> Index {
        Index { items, is_empty_list: false }
    }

    #[inline]
    fn of_positions(positions: impl ExactSizeIterator<Item: Integer>) -> Index {
        Index { is_empty_list: positions.len() == 0, ..positions.collect() }
    }

    /// The part of the window `all` that this selects.
    #[inline(always)]
    pub(crate) fn resolve(&self, all: &Layout) -> Result<Layout> {
        let along = |span: Span, axis: usize| {
            let ((start, len), stride) = (span.resolve(all.shape[axis])?, all.strides[axis]);
            Ok::<_, Error>((
                start as isize * stride,
                len,
                if len > 1 { stride * span.step as isize } else { 0 },
            ))
        };
        // The slices of a loop's stencil are built in registers.
        let (axes, rank) = match (&self.items[..], all.shape.len()) {
            (&[Item::Span(a)], 1) => ([along(a, 0)?, (0, 0, 0)], 1),
            (&[Item::Span(a), Item::Span(b)], 2) => ([along(a, 0)?, along(b, 1)?], 2),
            _ => return self.resolve_any(all),
        };
        Ok(Layout {
            shape: per_axis(rank, |axis| axes[axis].1),
            strides: per_axis(rank, |axis| axes[axis].2),
            offset: all.offset.wrapping_add_signed(axes[0].0 + axes[1].0),
        })
    }

    fn resolve_any(&self, all: &Layout) -> Result<Layout> {
        let (rank, shape) = (all.shape.len(), || Shape::from(&all.shape[..]));
        let (mut named, mut ellipses) = (0, 0);
        for item in &self.items {
            named += usize::from(matches!(item, Item::At(_) | Item::Span(_)));
            ellipses += usize::from(matches!(item, Item::Ellipsis));
        }
        ensure!(
            !self.is_empty_list || rank == 0,
            Index,
            "an empty list names no element of shape {}: for several positions on one axis, \
             use `take` or `put`",
            shape()
        );
        ensure!(
            named <= rank || self.is_all(),
            Index,
            "{named} indices are too many for shape {}",
            shape()
        );
        ensure!(ellipses <= 1, Index, "an index can have one Ellipsis, not {ellipses}");

        let (mut window, mut axis) = (all.origin(), 0);
        let keep = |window: &mut Layout, axes: Range<usize>| {
            axes.for_each(|axis| window.push(all.shape[axis], all.strides[axis]))
        };
        for item in self.items.iter().filter(|_| named <= rank) {
            match *item {
                Item::At(index) => {
                    window.advance(position(index, axis, &all.shape)?, all.strides[axis])
                }
                Item::Span(span) => {
                    let (start, len) = span.resolve(all.shape[axis])?;
                    window.advance(start, all.strides[axis]);
                    window.push(len, all.strides[axis].wrapping_mul(span.step as isize));
                }
                Item::NewAxis => window.push(1, 0),
                Item::Ellipsis => keep(&mut window, axis..axis + rank - named),
            }
            axis += match item {
                Item::NewAxis => 0,
                Item::Ellipsis => rank - named,
                _ => 1,
            };
        }
        keep(&mut window, axis..rank);
        ensure!(
            window.shape.len() <= MAX_RANK,
            Shape,
            "{} axes are more than the {MAX_RANK} allowed",
            window.shape.len()
        );
        Ok(window)
    }

    /// Whether it is `..`, which selects all of an array of any rank.
    #[inline]
    pub(crate) fn is_all(&self) -> bool {
        self.items[..] == [Item::Span(Span::ALL)]
    }

    /// As [`Index::resolve`], for one integer.
    #[inline(always)]
    pub(crate) fn row(index: i128, all: &Layout) -> Result<Layout> {
        ensure!(!all.shape.is_empty(), Index, "1 indices are too many for shape ()");
        Ok(all.row(position(index, 0, &all.shape)?))
    }

    /// The row-major position in `shape` that it names, if it is an integer in range for each axis.
    #[inline]
    pub(crate) fn element(&self, shape: &[usize]) -> Option<usize> {
        let step = |outer: usize, (item, &len): (&Item, &usize)| match *item {
            Item::At(index) => Some(outer * len + wrap(index, len)?),
            _ => None,
        };
        self.items.iter().zip(shape).try_fold(0, step).filter(|_| self.items.len() == shape.len())
    }

    /// This index, which must have one item, applied to `axis`.
    pub(crate) fn resolve_on(self, axis: i128, all: &Layout) -> Result<Layout> {
        let axis = resolve_axis(axis, all.shape.len())?;
        ensure!(
            self.items.len() == 1,
            Index,
            "one axis takes one item, not {}: for several positions on it, use `take`",
            self.items.len()
        );
        Index::of(std::iter::repeat_n(Item::Span(Span::ALL), axis).chain(self.items).collect())
            .resolve(all)
    }
}

#[inline]
fn position(index: i128, axis: usize, shape: &[usize]) -> Result<usize> {
    wrap(index, shape[axis]).ok_or_else(|| {
        failure!(
            Index,
            "index {index} is out of range for axis {axis} of shape {}",
            Shape::from(shape)
        )
    })
}

impl<T: Into<Index>> FromIterator<T> for Index {
    #[inline(always)]
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Index {
        let mut items = SmallVec::new();
        for part in parts {
            part.into().items.iter().for_each(|&item| items.push(item));
        }
        Index::of(items)
    }
}

from_integer_lists!(Index, Index::of_positions);

macro_rules! axis_indices {
    ($([$($generics:tt)*] $T:ty),*) => {$(
        // Otherwise the compiler reports a missing `Integer`, without this trait's note.
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> AxisIndex for $T {}

        impl<$($generics)*> sealed::Sealed for $T {}
    )*};
}

axis_indices!([] Index, [] &Index);

macro_rules! items {
    ($([$($generics:tt)*] $T:ty, |$this:pat_param| $item:expr;)*) => {$(
        axis_indices!([$($generics)*] $T);

        impl<$($generics)*> From<$T> for Index {
            #[inline]
            fn from($this: $T) -> Index {
                Index::of(SmallVec::from_buf_and_len([$item, Item::NewAxis], 1))
            }
        }
    )*};
}

macro_rules! spans {
    ($([$($generics:tt)*] $T:ty, |$this:pat_param| $span:expr;)*) => {$(
        impl<$($generics)*> From<$T> for Span {
            #[inline]
            fn from($this: $T) -> Span {
                $span
            }
        }

        items!([$($generics)*] $T, |range| Item::Span(range.into()););
    )*};
}

items! {
    [I: Integer] I, |index| Item::At(index.widen());
    [] Span, |span| Item::Span(span);
    [] NewAxis, |_| Item::NewAxis;
    [] Ellipsis, |_| Item::Ellipsis;
}

spans! {
    [] RangeFull, |_| Span::ALL;
    [I: Integer] Range<I>, |range| Span::ALL.start(range.start).until(range.end);
    [I: Integer] RangeFrom<I>, |range| Span::ALL.start(range.start);
    [I: Integer] RangeTo<I>, |range| Span::ALL.until(range.end);
    [I: Integer] RangeInclusive<I>, |range| Span::ALL.start(*range.start()).through(*range.end());
    [I: Integer] RangeToInclusive<I>, |range| Span::ALL.through(range.end);
}

impl From<&Index> for Index {
    fn from(index: &Index) -> Index {
        index.clone()
    }
}
