//! Checked indices into some axes, and the places that they choose.

use ndweave_core::{DType, Layout};

use super::{Indices, integer_range};
use crate::array::NdArray;
use crate::error::{Result, ensure};
use crate::math::select;
use crate::vocabulary::{Context, Integer, Shape, resolve_axis};

/// The elements of an array that some indices choose.
pub(super) struct Selection {
    pub shape: Shape,
    pub places: ndweave_engine::Selection,
    /// `I64`s from 0 on, one array for each indexed axis, which broadcast to the shape.
    pub indices: Vec<NdArray>,
}

impl Selection {
    /// Whole slices: the axes of `indices`, broadcast, take the place of as many from `axis` on.
    pub fn slices<T: Indices>(
        array: &Shape,
        context: Context,
        indices: impl IntoIterator<Item = T>,
        axis: impl Integer,
    ) -> Result<Selection> {
        let indices = indices.into_iter().map(|list| list.to_array(context));
        Selection::points(
            array,
            indices.collect::<Result<_>>()?,
            resolve_axis(axis.widen(), array.rank())?,
        )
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
        let all = Layout::row_major(array);
        let mut at_zero = all.arranged((0..axis).map(Some));
        points.iter().for_each(|&len| at_zero.push(len, 0));
        (axis + count..array.rank()).for_each(|k| at_zero.push(array[k], all.strides[k]));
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
        let first = Layout { shape: lanes.0, ..Layout::row_major(array) };
        Selection::new(array, first.broadcast(&shape?), axis, std::slice::from_ref(indices))
    }

    fn new(array: &Shape, at_zero: Layout, axis: usize, indices: &[NdArray]) -> Result<Selection> {
        let shape = Shape(at_zero.shape.clone()).checked()?;
        let indices = indices.iter().zip(axis..).map(|(list, axis)| checked(list, array, axis));
        Ok(Selection {
            shape,
            places: ndweave_engine::Selection { at_zero, axis },
            indices: indices.collect::<Result<_>>()?,
        })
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
