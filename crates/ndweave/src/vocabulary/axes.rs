//! Lists of axes.

use std::ops::RangeFull;

use ndweave_core::Dims;
use smallvec::SmallVec;

use super::{Integer, wrap};
use crate::error::{Result, ensure, failure};

/// Some of an array's axes: an integer, a list of them, a tuple of up to six, or `..` for all.
///
/// A negative axis counts from the end. One that is out of range or repeated is an error.
///
/// ```
/// let a = ndweave::ones([2, 3, 4], ndweave::DType::F32)?;
/// assert_eq!(a.sum(-1)?.shape(), [2, 3]);
/// assert_eq!(a.sum([0, 2])?.shape(), [3]);
/// assert_eq!(a.sum((0usize, -1))?.shape(), [3]);
/// assert_eq!(a.sum(..)?.ndim(), 0);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axes {
    /// `None` is all of them.
    list: Option<SmallVec<[i128; 2]>>,
    keep: bool,
}

/// Makes a reduction leave `axes` in its result, at length 1, so that the result broadcasts back.
///
/// It has no effect on a call that doesn't reduce its axes, such as `flip`, `permute`, `squeeze`,
/// `expand_dims`, `windows`, `softmax`, a Fourier transform or a convolution: `squeeze(keep(0))` drops
/// axis 0. [`tensordot`](crate::linalg::tensordot) cannot keep the axes that it sums, and refuses it.
///
/// ```
/// let a = ndweave::array![[1.0, 3.0], [2.0, 6.0]];
/// assert_eq!(&a / a.sum(ndweave::keep(1))?, ndweave::array![[0.25, 0.75], [0.25, 0.75]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "keepdims")]
#[must_use]
pub fn keep(axes: impl Into<Axes>) -> Axes {
    Axes { keep: true, ..axes.into() }
}

/// The axis of an array of `rank` axes that `axis` names.
pub(crate) fn resolve_axis(axis: i128, rank: usize) -> Result<usize> {
    wrap(axis, rank).ok_or_else(|| failure!(Axis, "axis {axis} is out of range for rank {rank}"))
}

impl Axes {
    /// The axis numbers, in the order given.
    pub(crate) fn resolve(&self, rank: usize) -> Result<Dims> {
        let axes = self.resolve_each(rank)?;
        if let Some(list) = &self.list {
            for (k, axis) in axes.iter().enumerate() {
                ensure!(!axes[..k].contains(axis), Axis, "axis {axis} is repeated in {list:?}");
            }
        }
        Ok(axes)
    }

    /// As [`Axes::resolve`], where an axis may be repeated.
    pub(crate) fn resolve_each(&self, rank: usize) -> Result<Dims> {
        let Some(list) = &self.list else { return Ok((0..rank).collect()) };
        list.iter().map(|&axis| resolve_axis(axis, rank)).collect()
    }

    /// The number of axes listed, or `None` for `..`.
    pub(crate) fn count(&self) -> Option<usize> {
        self.list.as_ref().map(SmallVec::len)
    }

    pub(crate) fn are_kept(&self) -> bool {
        self.keep
    }
}

impl<I: Integer> FromIterator<I> for Axes {
    fn from_iter<T: IntoIterator<Item = I>>(axes: T) -> Axes {
        Axes { list: Some(axes.into_iter().map(I::widen).collect()), keep: false }
    }
}

impl<I: Integer> From<I> for Axes {
    fn from(axis: I) -> Axes {
        [axis].into()
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Axes {
        Axes { list: None, keep: false }
    }
}

impl From<&Axes> for Axes {
    fn from(axes: &Axes) -> Axes {
        axes.clone()
    }
}

macro_rules! tuples {
    ($(($($T:ident $axis:ident),*))*) => {$(
        impl<$($T: Integer),*> From<($($T,)*)> for Axes {
            fn from(($($axis,)*): ($($T,)*)) -> Axes {
                Axes { list: Some(SmallVec::from_slice(&[$($axis.widen()),*])), keep: false }
            }
        }
    )*};
}

tuples!((A a) (A a, B b) (A a, B b, C c) (A a, B b, C c, D d) (A a, B b, C c, D d, E e)
    (A a, B b, C c, D d, E e, F f));

/// Implements `From` each kind of list of integers, by giving an iterator of them to `$make`.
macro_rules! from_integer_lists {
    ($Target:ty, $make:path) => {
        $crate::vocabulary::axes::from_integer_lists!($Target, $make;
            [const N: usize] [I; N], [const N: usize] &[I; N], [] &[I], [] Vec<I>, [] &Vec<I>);
    };
    ($Target:ty, $make:path; $([$($generics:tt)*] $List:ty),*) => {$(
        impl<I: Integer, $($generics)*> From<$List> for $Target {
            #[inline]
            fn from(list: $List) -> $Target {
                $make(list.iter().copied())
            }
        }
    )*};
}

pub(super) use from_integer_lists;

from_integer_lists!(Axes, Axes::from_iter);
