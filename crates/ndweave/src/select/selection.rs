//! Checked indices into one axis, and the places that they choose.

use ndweave_core::{DType, Layout, View, ViewAxis};

use super::integer_range;
use crate::array::{NdArray, Places};
use crate::error::{Result, ensure};
use crate::math::select;
use crate::vocabulary::{Context, Shape};

/// The elements of an array that some indices choose.
pub(super) struct Selection {
    pub shape: Shape,
    /// The elements that would be chosen if every index were 0.
    at_zero: View,
    axis: usize,
    /// `I64`, counted from the start, and broadcasting to `shape`.
    indices: NdArray,
}

impl Selection {
    /// Whole slices: the axes of `indices` take the place of `axis`.
    pub fn slices(array: &Shape, indices: &NdArray, axis: usize) -> Result<Selection> {
        let mut at_zero = View::identity(array);
        at_zero.axes.remove(axis);
        at_zero.axes.insert_many(axis, indices.shape().iter().map(|&len| ViewAxis::repeat(len)));
        let after = std::iter::repeat_n(None, array.rank() - axis - 1);
        Selection::new(
            array,
            at_zero,
            axis,
            &indices.arrange((0..indices.ndim()).map(Some).chain(after)),
        )
    }

    /// Single elements: each lane along `axis` has indices of its own.
    pub fn along(array: &Shape, indices: &NdArray, axis: usize) -> Result<Selection> {
        let mut lanes = array.clone();
        lanes.0[axis] = 1;
        let shape = lanes.broadcast(indices.shape());
        ensure!(
            indices.ndim() == array.rank() && shape.is_ok(),
            Shape,
            "indices of shape {} must have the rank of shape {array}, and broadcast with it but for axis {axis}",
            indices.shape()
        );
        Selection::new(array, View::broadcast(&lanes, &shape?), axis, indices)
    }

    fn new(array: &Shape, at_zero: View, axis: usize, indices: &NdArray) -> Result<Selection> {
        let (shape, len) = (Shape(at_zero.shape()).checked()?, array[axis] as i128);
        let (least, greatest) = integer_range(indices)?.map_or((0, -1), |range| range.into_inner());
        let index = if greatest >= len { greatest } else { least };
        ensure!(
            -len <= least && greatest < len,
            Index,
            "index {index} is out of range for axis {axis} of shape {array}"
        );
        let mut indices = indices.cast(DType::I64);
        if least < 0 {
            indices = select(indices.less(0)?, indices.try_add(array[axis])?, indices)?;
        }
        Ok(Selection { shape, at_zero, axis, indices })
    }

    /// The places of the elements, of which there must be some, in an array stored as `layout`.
    pub fn places(&self, layout: &Layout, context: Context) -> Result<Places> {
        let shift = match layout.strides[self.axis] {
            1 => self.indices.clone(),
            stride => self.indices.try_mul(stride)?,
        };
        Places::shifted(&layout.view(&self.at_zero), &shift.to(context)?)
    }
}
