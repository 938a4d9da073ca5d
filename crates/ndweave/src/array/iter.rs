//! Iterating over an array's slices.

use std::ops::Range;

use ndweave_core::AxisSet;

use super::{NdArray, numbered_iterator};
use crate::error::{Result, named};
use crate::vocabulary::Integer;

/// The slices of an array at each index of some of its axes, in row-major order.
///
/// It owns its array, and skips in constant time.
///
/// ```
/// assert_eq!(ndweave::array![[1], [2]].axis_iter(0)?.next_back(), Some(ndweave::array![2]));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Slices {
    array: NdArray,
    fixed: AxisSet,
    remaining: Range<usize>,
}

impl NdArray {
    /// The slices at each index of `axis`, each without that axis.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// let columns: Vec<_> = ndweave::array![[1, 2], [3, 4]].axis_iter(1)?.collect();
    /// assert_eq!(columns, [ndweave::array![1, 3], ndweave::array![2, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn axis_iter(&self, axis: impl Integer) -> Result<Slices> {
        named("axis_iter", || Ok(self.slices([self.axis(axis)?].into_iter().collect())))
    }

    /// Every vector that runs along `axis`.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// let a = ndweave::arange(0, 24, 1, ndweave::DType::I32)?.reshape([2, 3, 4])?;
    /// assert_eq!(a.lanes(1)?.nth(5), Some(ndweave::array![13, 17, 21]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("vectorAlongDimension", "sliceVectors"))]
    pub fn lanes(&self, axis: impl Integer) -> Result<Slices> {
        let along = named("lanes", || self.axis(axis))?;
        Ok(self.slices((0..self.ndim()).filter(|&axis| axis != along).collect()))
    }

    fn slices(&self, fixed: AxisSet) -> Slices {
        Slices { array: self.clone(), fixed, remaining: 0..fixed.volume(self.shape()) }
    }
}

impl Slices {
    fn at(&self, mut number: usize) -> NdArray {
        let (shape, all) = (self.array.shape(), self.array.window());
        let mut window =
            all.arranged((0..shape.rank()).filter(|&axis| !self.fixed.contains(axis)).map(Some));
        for axis in (0..shape.rank()).rev().filter(|&axis| self.fixed.contains(axis)) {
            window.advance(number % shape[axis], all.strides[axis]);
            number /= shape[axis];
        }
        self.array.view(&window)
    }
}

numbered_iterator!(Slices, NdArray);
