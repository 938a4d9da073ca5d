//! Checked indices into some axes, and the places that they choose.

use ndweave_core::{DType, Layout, View, ViewAxis};

use super::{Indices, integer_range};
use crate::array::{NdArray, Places};
use crate::error::{Result, ensure};
use crate::math::select;
use crate::vocabulary::{Context, Integer, Shape};

/// The elements of an array that some indices choose.
pub(super) struct Selection {
    pub shape: Shape,
    /// The elements that would be chosen if every index were 0.
    at_zero: View,
    axis: usize,
    /// For each axis from `axis` on: `I64`, counted from the start, and broadcasting to `shape`.
    indices: Vec<NdArray>,
}

impl Selection {
    /// Whole slices: the axes of `indices`, broadcast, take the place of as many from `axis` on.
    pub fn slices<T: Indices>(
        array: &NdArray,
        indices: impl IntoIterator<Item = T>,
        axis: impl Integer,
    ) -> Result<Selection> {
        let indices = indices.into_iter().map(|list| list.to_array(array.context()));
        Selection::points(array.shape(), indices.collect::<Result<_>>()?, array.axis(axis)?)
    }

    fn points(array: &Shape, mut indices: Vec<NdArray>, axis: usize) -> Result<Selection> {
        let count = indices.len();
        ensure!(
            (1..=array.rank() - axis).contains(&count),
            Index,
            "shape {array} cannot take {count} lists of indices from axis {axis} on"
        );
        let points =
            indices.iter().try_fold(Shape::default(), |all, list| all.broadcast(list.shape()))?;
        let mut at_zero = View::identity(array);
        at_zero.axes.drain(axis..axis + count);
        at_zero.axes.insert_many(axis, points.iter().map(|&len| ViewAxis::repeat(len)));
        for list in &mut indices {
            let after = std::iter::repeat_n(None, array.rank() - axis - count);
            *list = list.arrange((0..list.ndim()).map(Some).chain(after));
        }
        Selection::new(array, at_zero, axis, &indices)
    }

    /// Single elements: each lane along `axis` has indices of its own.
    pub fn along(array: &Shape, indices: &NdArray, axis: usize) -> Result<Selection> {
        let (rank, given) = (array.rank(), indices.shape());
        ensure!(
            given.rank() == rank,
            Shape,
            "indices of shape {given} need rank {rank}, as shape {array} has, not {}{}",
            given.rank(),
            if given.rank() + 1 == rank {
                format!(": use `expand_dims({axis})`")
            } else {
                String::new()
            }
        );
        let mut lanes = array.clone();
        lanes.0[axis] = 1;
        let shape = lanes.broadcast(given);
        ensure!(
            shape.is_ok(),
            Shape,
            "indices of shape {given} must broadcast with shape {array} but for axis {axis}"
        );
        Selection::new(array, View::broadcast(&lanes, &shape?), axis, std::slice::from_ref(indices))
    }

    fn new(array: &Shape, at_zero: View, axis: usize, indices: &[NdArray]) -> Result<Selection> {
        let shape = Shape(at_zero.shape()).checked()?;
        let indices = indices.iter().zip(axis..).map(|(list, axis)| checked(list, array, axis));
        Ok(Selection { shape, at_zero, axis, indices: indices.collect::<Result<_>>()? })
    }

    /// The places of the elements, of which there must be some, in an array stored as `layout`.
    pub fn places(&self, layout: &Layout, context: Context) -> Result<Places> {
        let shift_along = |(list, axis): (&NdArray, usize)| match layout.strides[axis] {
            1 => list.to(context),
            stride => list.try_mul(stride)?.to(context),
        };
        let shifts = self.indices.iter().zip(self.axis..).map(shift_along);
        let shift = shifts.reduce(|a, b| a?.try_add(b?)).expect("there is a list of indices")?;
        Places::shifted(&layout.view(&self.at_zero), &shift)
    }
}

/// `indices` as `I64` counted from the start, if all are within `axis` of `array`.
fn checked(indices: &NdArray, array: &Shape, axis: usize) -> Result<NdArray> {
    ensure!(
        indices.dtype() != DType::Bool,
        DType,
        "expected an array of integers, not of Bool: for a mask, use `filter` or `set_filtered`"
    );
    let len = array[axis] as i128;
    let (least, greatest) = integer_range(indices)?.map_or((0, -1), |range| range.into_inner());
    let index = if greatest >= len { greatest } else { least };
    ensure!(
        -len <= least && greatest < len,
        Index,
        "index {index} is out of range for axis {axis} of shape {array}"
    );
    let indices = indices.cast(DType::I64);
    if least >= 0 {
        return Ok(indices);
    }
    select(indices.less(0)?, indices.try_add(array[axis])?, indices)
}
