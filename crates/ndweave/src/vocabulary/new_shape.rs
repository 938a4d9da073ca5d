//! The argument of `reshape`.

use smallvec::{SmallVec, smallvec};

use super::{Integer, Shape};
use crate::error::{Result, ensure, failure};

/// Lengths of any integer types, one of which may be -1: an integer, an array, slice or `Vec` of
/// them, a tuple such as `(n, -1)`, or a [`Shape`].
///
/// ```
/// assert_eq!(ndweave::array![1, 2, 3, 4].reshape((2usize, -1))?.shape(), [2, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    note = "a new shape is an integer, a list of integers, a tuple such as `(n, -1)`, or a `Shape`"
)]
pub trait NewShape: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        #[doc(hidden)]
        fn lengths(&self) -> super::SmallVec<[i128; 4]>;
    }
}

macro_rules! new_shapes {
    ($([$($generics:tt)*] $T:ty, |$this:pat_param| $lengths:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> NewShape for $T {}

        impl<$($generics)*> sealed::Sealed for $T {
            fn lengths(&self) -> SmallVec<[i128; 4]> {
                let $this = self;
                $lengths
            }
        }
    )*};
}

macro_rules! tuples {
    ($(($($T:ident $len:ident),*))*) => {
        new_shapes!($([$($T: Integer),*] ($($T,)*), |($($len,)*)| smallvec![$($len.widen()),*];)*);
    };
}

fn widen(lengths: &[impl Integer]) -> SmallVec<[i128; 4]> {
    lengths.iter().map(|len| len.widen()).collect()
}

new_shapes! {
    [I: Integer] I, |len| smallvec![len.widen()];
    [I: Integer, const N: usize] [I; N], |lengths| widen(lengths);
    [I: Integer, const N: usize] &[I; N], |lengths| widen(*lengths);
    [I: Integer] &[I], |lengths| widen(lengths);
    [I: Integer] Vec<I>, |lengths| widen(lengths);
    [I: Integer] &Vec<I>, |lengths| widen(lengths);
    [] Shape, |shape| widen(shape);
    [] &Shape, |shape| widen(shape);
}

tuples!(() (A a) (A a, B b) (A a, B b, C c) (A a, B b, C c, D d) (A a, B b, C c, D d, E e)
    (A a, B b, C c, D d, E e, F f));

/// The shape with `lengths` that holds as many elements as `old`.
pub(crate) fn reshaped(old: &Shape, lengths: &[i128]) -> Result<Shape> {
    let refuse = |why: &str| failure!(Shape, "cannot reshape {old} to {lengths:?}: {why}");
    let length = |&len: &i128| usize::try_from(if len == -1 { 1 } else { len }).ok();
    let mut shape: Shape = lengths
        .iter()
        .map(length)
        .collect::<Option<_>>()
        .ok_or_else(|| refuse("a length is below -1"))?;
    let (size, known) = (old.product(), shape.product());
    if let Some(axis) = lengths.iter().position(|&len| len == -1) {
        if lengths[axis + 1..].contains(&-1) || known == 0 {
            return Err(refuse("-1 is ambiguous beside a 0 or another -1"));
        }
        shape.0[axis] = size / known;
    }
    ensure!(
        shape.product() == size,
        Shape,
        "cannot reshape {old} to {lengths:?}: it must hold {size} elements"
    );
    shape.checked()
}
