//! Indexing single elements at the speed of a slice.

use std::ops::{Index, IndexMut};

use super::{Element, NdArray};
use crate::error::{Result, named};

/// An array's elements, for loops that read them one by one. Made by [`NdArray::elements`].
///
/// ```
/// assert_eq!(ndweave::array![5, 6].elements::<i32, 1>()?[[1]], 6);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Elements<'a, T, const N: usize> {
    values: &'a [T],
    shape: [usize; N],
}

/// An array's elements, for loops that change them one by one. Made by [`NdArray::elements_mut`].
///
/// ```
/// let mut a = ndweave::array![5, 6];
/// a.elements_mut::<i32, 1>()?[[0]] = 7;
/// assert_eq!(a, ndweave::array![7, 6]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Debug)]
pub struct ElementsMut<'a, T, const N: usize> {
    values: &'a mut [T],
    shape: [usize; N],
}

impl NdArray {
    /// Borrows the elements, to be read with `[[i, j]]`, which panics out of range as a slice does.
    ///
    /// # Errors
    ///
    /// Fails unless the array is on the CPU, holds `T` and has `N` axes.
    ///
    /// ```
    /// let a = ndweave::array![[1, 2], [3, 4]];
    /// assert_eq!(a.elements::<i32, 2>()?[[1, 0]], 3);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn elements<T: Element, const N: usize>(&self) -> Result<Elements<'_, T, N>> {
        named("elements", || Ok(Elements { shape: self.dims()?, values: self.as_slice()? }))
    }

    /// As [`elements`](NdArray::elements), but to be written too.
    ///
    /// # Errors
    ///
    /// Fails unless the array is on the CPU, holds `T` and has `N` axes.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2], [3, 4]];
    /// a.elements_mut::<i32, 2>()?[[0, 1]] += 5;
    /// assert_eq!(a, ndweave::array![[1, 7], [3, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn elements_mut<T: Element, const N: usize>(&mut self) -> Result<ElementsMut<'_, T, N>> {
        named("elements_mut", || {
            Ok(ElementsMut { shape: self.dims()?, values: self.as_mut_slice()? })
        })
    }
}

#[inline]
#[track_caller]
fn position<const N: usize>(index: [usize; N], shape: [usize; N]) -> usize {
    if (0..N).any(|axis| index[axis] >= shape[axis]) {
        out_of_range(index, shape);
    }
    (0..N).fold(0, |position, axis| position * shape[axis] + index[axis])
}

#[cold]
#[track_caller]
fn out_of_range<const N: usize>(index: [usize; N], shape: [usize; N]) -> ! {
    panic!("index {index:?} is out of range for shape {}", crate::Shape::from(shape))
}

macro_rules! readable {
    ($($Elements:ident),*) => {$(
        impl<T, const N: usize> Index<[usize; N]> for $Elements<'_, T, N> {
            type Output = T;

            #[inline]
            #[track_caller]
            fn index(&self, index: [usize; N]) -> &T {
                &self.values[position(index, self.shape)]
            }
        }
    )*};
}

readable!(Elements, ElementsMut);

impl<T, const N: usize> IndexMut<[usize; N]> for ElementsMut<'_, T, N> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        &mut self.values[position(index, self.shape)]
    }
}
