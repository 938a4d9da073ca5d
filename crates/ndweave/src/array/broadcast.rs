//! Stretching axes of length 1, which takes no memory.

use super::NdArray;
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Axes, Shape};

impl NdArray {
    /// Stretches axes of length 1, and adds leading ones, to reach `shape`. It takes no memory.
    ///
    /// # Errors
    ///
    /// Fails if the array doesn't broadcast to `shape`.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 2].broadcast_to([2, 2])?, ndweave::array![[1, 2], [1, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "broadcast")]
    pub fn broadcast_to(&self, shape: impl Into<Shape>) -> Result<NdArray> {
        named("broadcast_to", || {
            let shape = shape.into().checked()?;
            ensure!(
                self.ndim() <= shape.rank(),
                Shape,
                "cannot broadcast {} to {shape}, which has fewer axes",
                self.shape()
            );
            self.shape().check_stretches_to(&shape)?;
            Ok(self.view(&self.window().broadcast(&shape)))
        })
    }

    /// [`broadcast_to`](NdArray::broadcast_to) the shape of `other`.
    ///
    /// # Errors
    ///
    /// Fails if the array doesn't broadcast to that shape.
    ///
    /// ```
    /// let like = ndweave::zeros([2, 3], ndweave::DType::F32)?;
    /// let a = ndweave::array![[1], [2]].broadcast_like(&like)?;
    /// assert_eq!(a, ndweave::array![[1, 1, 1], [2, 2, 2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn broadcast_like(&self, other: impl AsRef<NdArray>) -> Result<NdArray> {
        named("broadcast_like", || self.broadcast_to(other.as_ref().shape()))
    }

    /// Stretches each of `axes` to the length of the axis of `other` at the same place in `like`.
    ///
    /// # Errors
    ///
    /// Fails if the lists are empty or differ in length, if an axis is out of range, or if one of
    /// `axes` is repeated or not of length 1.
    ///
    /// ```
    /// use ndweave::{DType::F32, zeros};
    ///
    /// let a = zeros([1, 2, 1], F32)?.broadcast_like_axes(zeros([5, 6, 7, 8], F32)?, [0, 2], [1, 3])?;
    /// assert_eq!(a.shape(), [6, 2, 8]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("lhs_axes", "rhs_axes"))]
    pub fn broadcast_like_axes(
        &self,
        other: impl AsRef<NdArray>,
        axes: impl Into<Axes>,
        like: impl Into<Axes>,
    ) -> Result<NdArray> {
        named("broadcast_like_axes", || {
            self.stretch_like(other.as_ref().shape(), &axes.into(), &like.into())
        })
    }

    fn stretch_like(&self, other: &Shape, axes: &Axes, like: &Axes) -> Result<NdArray> {
        let (axes, like) = (axes.resolve(self.ndim())?, like.resolve_each(other.rank())?);
        ensure!(
            !axes.is_empty() && axes.len() == like.len(),
            Axis,
            "the axes {axes:?} and {like:?} must be as many, and at least one"
        );
        let mut shape = self.shape().clone();
        for (axis, like) in axes.into_iter().zip(like) {
            ensure!(
                self.shape()[axis] == 1,
                Shape,
                "axis {axis} of shape {} is not of length 1",
                self.shape()
            );
            shape.0[axis] = other[like];
        }
        self.broadcast_to(shape)
    }
}
