//! Giving the same elements other indices.

use ndweave_core::{Dims, Layout};
use ndweave_engine::Primitive;

use super::NdArray;
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Axes, Integer, NewShape, Shape, reshaped};

impl NdArray {
    /// The same elements, in row-major order, under another shape. One length may be -1.
    ///
    /// It copies only if strides cannot express the result. A pending array stays pending.
    ///
    /// # Errors
    ///
    /// Fails unless the new shape holds as many elements.
    ///
    /// ```
    /// let a = ndweave::array![[0, 1, 2], [3, 4, 5]];
    /// assert_eq!(a.reshape([-1, 2])?, ndweave::array![[0, 1], [2, 3], [4, 5]]);
    /// assert_eq!(a.reshape((a.size(), -1))?.shape(), [6, 1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn reshape(&self, shape: impl NewShape) -> Result<NdArray> {
        named("reshape", || self.reshape_to(&reshaped(self.shape(), &shape.lengths())?))
    }

    /// Reshapes to a checked shape of the same size.
    pub(crate) fn reshape_to(&self, shape: &Shape) -> Result<NdArray> {
        self.apply(Primitive::View(&Layout::row_major(shape)))
    }

    /// All the elements, in row-major order, as a vector. To keep a batch axis of length `n`, as
    /// MXNet's `flatten` does, use `reshape((n, -1))`.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].t().ravel(), ndweave::array![1, 3, 2, 4]);
    /// ```
    #[doc(alias("flatten", "linearView"))]
    pub fn ravel(&self) -> NdArray {
        let shape = Shape::from(self.size());
        NdArray::or_failed(&shape, self, named("ravel", || self.reshape_to(&shape)))
    }

    /// Adds axes of length 1, at these positions in the result.
    ///
    /// # Errors
    ///
    /// Fails if a position is out of range or repeated.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 2].expand_dims([0, -1])?.shape(), [1, 2, 1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "unsqueeze")]
    pub fn expand_dims(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("expand_dims", || {
            let axes = axes.into();
            ensure!(
                axes.count().is_some(),
                Axis,
                "the new axes must be listed: `..` doesn't say how many"
            );
            let rank = self.ndim() + axes.count().unwrap_or(0);
            std::iter::repeat_n(1, rank).collect::<Shape>().checked()?;
            let (new, mut old) = (axes.resolve(rank)?, 0..);
            Ok(self
                .arrange((0..rank).map(|axis| if new.contains(&axis) { None } else { old.next() })))
        })
    }

    /// Drops these axes of length 1, or with `..` all that have that length.
    ///
    /// # Errors
    ///
    /// Fails if a listed axis is missing, or has another length.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[[1], [2]]].squeeze(..)?, ndweave::array![1, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn squeeze(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("squeeze", || {
            let (axes, shape) = (axes.into(), self.shape());
            let listed = axes.resolve(self.ndim())?;
            for &axis in listed.iter().filter(|_| axes.count().is_some()) {
                ensure!(shape[axis] == 1, Shape, "axis {axis} of shape {shape} is not of length 1");
            }
            Ok(self.arrange(
                (0..self.ndim())
                    .filter(|axis| shape[*axis] != 1 || !listed.contains(axis))
                    .map(Some),
            ))
        })
    }

    /// Reverses these axes.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].flip(0)?, ndweave::array![[3, 4], [1, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "reverse")]
    pub fn flip(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        let axes = named("flip", || axes.into().resolve(self.ndim()))?;
        Ok(self.view(&axes.into_iter().fold(self.window(), Layout::flipped)))
    }

    /// Reverses the order of the axes.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2]].t(), ndweave::array![[1], [2]]);
    /// ```
    #[doc(alias = "transpose")]
    pub fn t(&self) -> NdArray {
        self.arrange((0..self.ndim()).rev().map(Some))
    }

    /// Swaps the last two axes.
    ///
    /// # Errors
    ///
    /// Fails below rank 2.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[[1, 2]]].matrix_transpose()?.shape(), [1, 2, 1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn matrix_transpose(&self) -> Result<NdArray> {
        named("matrix_transpose", || self.swap_axes(-2, -1))
    }

    /// Makes axis `k` of the result the array's axis `axes[k]`.
    ///
    /// # Errors
    ///
    /// Fails unless `axes` lists every axis once.
    ///
    /// ```
    /// let a = ndweave::zeros([2, 3, 4], ndweave::DType::F32)?;
    /// assert_eq!(a.permute([2, 0, 1])?.shape(), [4, 2, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("permute_dims", "dimShuffle"))]
    pub fn permute(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("permute", || {
            let axes = axes.into();
            ensure!(
                axes.count().is_some(),
                Axis,
                "the axes must be listed: to reverse them, use `t`"
            );
            let axes = axes.resolve(self.ndim())?;
            ensure!(
                axes.len() == self.ndim(),
                Axis,
                "{axes:?} must list every axis of shape {}",
                self.shape()
            );
            Ok(self.arrange(axes.into_iter().map(Some)))
        })
    }

    /// Swaps two axes.
    ///
    /// # Errors
    ///
    /// Fails if either is out of range.
    ///
    /// ```
    /// let a = ndweave::zeros([2, 3, 4], ndweave::DType::F32)?;
    /// assert_eq!(a.swap_axes(0, -1)?.shape(), [4, 3, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("swapAxes", "swapaxes"))]
    pub fn swap_axes(&self, a: impl Integer, b: impl Integer) -> Result<NdArray> {
        named("swap_axes", || {
            let mut order: Dims = (0..self.ndim()).collect();
            order.swap(self.axis(a)?, self.axis(b)?);
            Ok(self.arrange(order.into_iter().map(Some)))
        })
    }

    /// Moves axis `from` to be axis `to`, and keeps the others in order.
    ///
    /// # Errors
    ///
    /// Fails if either is out of range.
    ///
    /// ```
    /// let a = ndweave::zeros([2, 3, 4], ndweave::DType::F32)?;
    /// assert_eq!(a.moveaxis(0, -1)?.shape(), [3, 4, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "move_axis")]
    pub fn moveaxis(&self, from: impl Integer, to: impl Integer) -> Result<NdArray> {
        named("moveaxis", || {
            let mut order: Dims = (0..self.ndim()).collect();
            let moved = order.remove(self.axis(from)?);
            order.insert(self.axis(to)?, moved);
            Ok(self.arrange(order.into_iter().map(Some)))
        })
    }

    /// Turns the first two axes anticlockwise by `quarters` of a turn.
    ///
    /// # Errors
    ///
    /// Fails below rank 2.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].rot90(-1)?, ndweave::array![[3, 1], [4, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn rot90(&self, quarters: impl Integer) -> Result<NdArray> {
        named("rot90", || {
            ensure!(self.ndim() >= 2, Shape, "shape {} has no two axes to turn", self.shape());
            match quarters.widen().rem_euclid(4) {
                0 => Ok(self.clone()),
                1 => self.flip(1)?.swap_axes(0, 1),
                2 => self.flip([0, 1]),
                _ => self.flip(0)?.swap_axes(0, 1),
            }
        })
    }

    /// Adds leading axes of length 1, if there are fewer than `rank`.
    pub(crate) fn with_rank(&self, rank: usize) -> NdArray {
        let new = std::iter::repeat_n(None, rank.saturating_sub(self.ndim()));
        self.arrange(new.chain((0..self.ndim()).map(Some)))
    }

    /// Lists the axes anew. `None` adds one of length 1, and one left out stays at index 0.
    pub(crate) fn arrange(&self, order: impl IntoIterator<Item = Option<usize>>) -> NdArray {
        self.view(&self.window().arranged(order))
    }
}
