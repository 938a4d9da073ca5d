//! The lengths of an array's axes.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use ndweave_core::{Dims, MAX_RANK};

use crate::error::{Error, Result, ensure, failure};
use crate::integer::Integer;

/// With 16 bytes to an element, every byte offset still fits an `isize`.
const MAX_ELEMENTS: usize = isize::MAX as usize / 16;

/// The length of each axis. It derefs to `[usize]`, and converts from `usize`, from lists of it, and
/// from tuples of up to six. Only `reshape` takes other integer types.
///
/// ```
/// let shape = ndweave::Shape::from([2, 3]);
/// assert_eq!(shape, [2, 3]);
/// assert_eq!(shape, ndweave::Shape::from((2, 3)));
/// assert_eq!((shape[1], shape.rank(), shape.product()), (3, 2, 6));
/// assert_eq!(shape.to_string(), "(2,3)");
/// assert_eq!("(2, 3)".parse::<ndweave::Shape>()?, shape);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Shape(#[doc(hidden)] pub Dims);

impl Shape {
    /// The number of axes.
    ///
    /// ```
    /// assert_eq!(ndweave::Shape::from([2, 3]).rank(), 2);
    /// ```
    #[inline]
    pub fn rank(&self) -> usize {
        self.0.len()
    }

    /// The number of elements: 1 at rank 0, and `usize::MAX` if that overflows.
    ///
    /// ```
    /// assert_eq!(ndweave::Shape::from([2, 3]).product(), 6);
    /// ```
    #[inline]
    pub fn product(&self) -> usize {
        self.iter().fold(1, |product, &len| product.saturating_mul(len))
    }

    /// The length of the first axis, if there is one.
    ///
    /// ```
    /// assert_eq!(ndweave::Shape::from([2, 3]).head(), Some(2));
    /// ```
    pub fn head(&self) -> Option<usize> {
        self.first().copied()
    }

    /// The shape from axis `count` on, clamped as in [`Shape::slice`].
    ///
    /// ```
    /// assert_eq!(ndweave::Shape::from([2, 3, 4]).drop(1), [3, 4]);
    /// ```
    #[must_use]
    pub fn drop(&self, count: impl Integer) -> Shape {
        self.slice(count, self.rank())
    }

    /// The axes from `start` up to `end`. Negative bounds count from the end, and both are clamped.
    ///
    /// ```
    /// assert_eq!(ndweave::Shape::from([2, 3, 4]).slice(-2, 9), [3, 4]);
    /// ```
    #[must_use]
    pub fn slice(&self, start: impl Integer, end: impl Integer) -> Shape {
        let rank = self.rank() as i128;
        let clamp =
            |bound: i128| (if bound < 0 { bound + rank } else { bound }).clamp(0, rank) as usize;
        self.get(clamp(start.widen())..clamp(end.widen())).unwrap_or_default().into()
    }

    /// These axes, then `other`'s.
    ///
    /// ```
    /// assert_eq!(ndweave::Shape::from([2, 3]).concat([4]), [2, 3, 4]);
    /// ```
    #[must_use]
    pub fn concat(&self, other: impl Into<Shape>) -> Shape {
        self.iter().chain(other.into().iter()).copied().collect()
    }

    /// Passes if an array can have this shape.
    #[doc(hidden)]
    pub fn checked(self) -> Result<Shape> {
        ensure!(
            self.rank() <= MAX_RANK,
            Shape,
            "{} axes are more than the {MAX_RANK} allowed",
            self.rank()
        );
        // An empty array's other axes count too, since strides are made from them.
        let volume = self.iter().fold(1usize, |volume, &len| volume.saturating_mul(len.max(1)));
        ensure!(
            volume <= MAX_ELEMENTS,
            Shape,
            "shape {self} is too large: the most elements allowed is {MAX_ELEMENTS}"
        );
        Ok(self)
    }

    /// The shape that both stretch to.
    #[doc(hidden)]
    pub fn broadcast(&self, other: &Shape) -> Result<Shape> {
        let (long, short) = if self.rank() >= other.rank() { (self, other) } else { (other, self) };
        let mut result = long.clone();
        for (len, &with) in result.0.iter_mut().rev().zip(short.iter().rev()) {
            ensure!(
                *len == with || *len == 1 || with == 1,
                Shape,
                "cannot broadcast {self} with {other}: counting from the last axis, lengths must be equal or 1{}",
                leading_axes_hint(long, short)
            );
            *len = if with == 1 { *len } else { with };
        }
        result.checked()
    }

    /// Passes if this stretches to `target`, leaving aside any extra leading axes of length 1.
    #[doc(hidden)]
    pub fn check_stretches_to(&self, target: &Shape) -> Result<()> {
        let targets = target.iter().rev().chain(std::iter::repeat(&1));
        let fits = self.iter().rev().zip(targets).all(|(&len, &to)| len == to || len == 1);
        ensure!(
            fits,
            Shape,
            "cannot broadcast {self} to {target}: counting from the last axis, lengths must be equal or 1"
        );
        Ok(())
    }
}

/// Advice for shapes that would broadcast if they were lined up at the first axis.
#[cold]
fn leading_axes_hint(long: &Shape, short: &Shape) -> &'static str {
    if long.iter().zip(short).all(|(&len, &with)| len == with || with == 1) {
        "; to line up the first axes, `keep` the axes that were reduced, or use `expand_dims`"
    } else {
        ""
    }
}

impl Clone for Shape {
    #[inline(always)]
    fn clone(&self) -> Shape {
        self.into()
    }
}

impl Deref for Shape {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl AsRef<[usize]> for Shape {
    fn as_ref(&self) -> &[usize] {
        self
    }
}

impl<'a> IntoIterator for &'a Shape {
    type Item = &'a usize;
    type IntoIter = std::slice::Iter<'a, usize>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl FromIterator<usize> for Shape {
    fn from_iter<I: IntoIterator<Item = usize>>(lengths: I) -> Shape {
        Shape(lengths.into_iter().collect())
    }
}

impl From<usize> for Shape {
    fn from(len: usize) -> Shape {
        [len].into()
    }
}

impl From<&Shape> for Shape {
    #[inline(always)]
    fn from(shape: &Shape) -> Shape {
        shape[..].into()
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $List:ty),*) => {$(
        impl<$($generics)*> From<$List> for Shape {
            #[inline(always)]
            fn from(lengths: $List) -> Shape {
                Shape(ndweave_core::dims(&lengths[..]))
            }
        }

        impl<$($generics)*> PartialEq<$List> for Shape {
            fn eq(&self, lengths: &$List) -> bool {
                self[..] == lengths[..]
            }
        }
    )*};
}

lists!([const N: usize] [usize; N], [const N: usize] &[usize; N], [] &[usize], [] Vec<usize>, [] &Vec<usize>);

macro_rules! tuples {
    ($(($($len:ident: $T:ty),*))*) => {$(
        impl From<($($T,)*)> for Shape {
            #[inline]
            fn from(($($len,)*): ($($T,)*)) -> Shape {
                [$($len),*].into()
            }
        }
    )*};
}

tuples! {
    (a: usize)
    (a: usize, b: usize)
    (a: usize, b: usize, c: usize)
    (a: usize, b: usize, c: usize, d: usize)
    (a: usize, b: usize, c: usize, d: usize, e: usize)
    (a: usize, b: usize, c: usize, d: usize, e: usize, f: usize)
}

impl PartialEq<[usize]> for Shape {
    fn eq(&self, lengths: &[usize]) -> bool {
        self[..] == *lengths
    }
}

/// Lets `a.shape() == [2, 3]` compile without a `*`.
impl<const N: usize> PartialEq<[usize; N]> for &Shape {
    fn eq(&self, lengths: &[usize; N]) -> bool {
        self[..] == *lengths
    }
}

/// `(2,3)`, `(3)` or `()`.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths: Vec<String> = self.iter().map(usize::to_string).collect();
        f.pad(&format!("({})", lengths.join(",")))
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads what `Display` writes. Spaces, square brackets and Python's trailing comma are allowed.
impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Shape> {
        let within = |open, close| text.trim().strip_prefix(open)?.strip_suffix(close);
        let lengths = |list: &str| {
            list.trim().split_terminator(',').map(|len| len.trim().parse().ok()).collect()
        };
        let shape = within('(', ')').or_else(|| within('[', ']')).and_then(lengths);
        shape.ok_or_else(|| failure!(Value, "{text:?} is not a shape, such as \"(2,3)\""))
    }
}

/// A list of lengths.
#[cfg(feature = "serde")]
impl serde::Serialize for Shape {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self[..].serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Shape {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Shape, D::Error> {
        Vec::<usize>::deserialize(deserializer).map(Shape::from)
    }
}
