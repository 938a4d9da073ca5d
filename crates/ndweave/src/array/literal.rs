//! The `array!` macro.

use super::{Element, NdArray};
use crate::error::Result;
use crate::vocabulary::Shape;

/// An array from nested rows, with the dtype of their Rust type.
///
/// ```
/// let a = ndweave::array![[1.0f32, 2.0], [3.0, 4.0]];
/// assert_eq!(a.shape(), [2, 2]);
/// assert_eq!(a.dtype(), ndweave::DType::F32);
/// ```
///
/// Ragged rows don't compile:
///
/// ```compile_fail,E0308
/// let a = ndweave::array![[1, 2], [3]];
/// ```
#[macro_export]
macro_rules! array {
    ($($rows:tt)*) => {
        $crate::__private::from_nested([$($rows)*])
    };
}

/// An element, or a Rust array of these.
pub trait Nested {
    /// The innermost type.
    type Element: Element;

    /// Appends the length of each level.
    fn shape(shape: &mut Vec<usize>);

    /// Appends the elements in row-major order.
    fn flatten(&self, values: &mut Vec<Self::Element>);
}

impl<T: Element> Nested for T {
    type Element = T;

    fn shape(_: &mut Vec<usize>) {}

    fn flatten(&self, values: &mut Vec<T>) {
        values.push(*self);
    }
}

impl<T: Nested, const N: usize> Nested for [T; N] {
    type Element = T::Element;

    fn shape(shape: &mut Vec<usize>) {
        shape.push(N);
        T::shape(shape);
    }

    fn flatten(&self, values: &mut Vec<T::Element>) {
        self.iter().for_each(|row| row.flatten(values));
    }
}

#[doc(hidden)]
pub fn from_nested<T: Nested>(rows: T) -> NdArray {
    let (mut shape, mut values) = (Vec::new(), Vec::new());
    T::shape(&mut shape);
    rows.flatten(&mut values);
    let shape = Shape::from(shape);
    let array: Result<NdArray> = NdArray::from_slice(&values, &shape);
    NdArray::or_failed(&shape, T::Element::DTYPE, array)
}
