//! Reading by indices or by a mask through a view, without copying the view.

use ndweave::__private::Layout;
use ndweave::{NdArray, Result};
use pyo3::prelude::*;

use crate::argument::{Axis, Values};
use crate::array::Array;
use crate::gil::{SMALL, released};
use crate::points::{Points, are_few, chooses_few, from_start, unravel};
use crate::scalar::Computed;
use crate::window::{Window, phantom};

/// What `choose` picks from the elements in `window` of the owner behind `array`. The thread must not
/// have the GIL.
fn gather(
    array: &Array,
    window: &Window,
    choose: impl FnOnce(NdArray) -> Result<NdArray>,
) -> Result<NdArray> {
    let owner = {
        let mut cell = array.wait_for_cell();
        // Since the view was made, a write may have given the owner another order in memory.
        if cell.shape().product() > SMALL && !window.layout.follows_axes(cell.shape()) {
            cell.compact()?;
        }
        cell.contents()?
    };
    owner.chosen(window, choose)?.read(Ok)
}

/// As [`gather`], for these `points`.
pub fn take(array: &Array, window: &Window, points: Points) -> Result<NdArray> {
    gather(array, window, |view| view.take_points(points.lists, points.axis))
}

/// As [`gather`], for where a `mask` of the leading axes is true.
pub fn take_masked(array: &Array, window: &Window, mask: NdArray) -> Result<NdArray> {
    // `filter` merges the axes of a mask that has only some of the view's, which may take a copy.
    let merges = (2..window.shape().len()).contains(&mask.ndim());
    if mask.size() == 0 || merges && chooses_few(&mask, window.size())? {
        return take(array, window, Points::of_mask(&mask)?);
    }
    gather(array, window, |view| view.filter(mask))
}

/// `NdArray::take` or `NdArray::take_along_axis`.
type Take = fn(&NdArray, &NdArray, i64) -> Result<NdArray>;

impl Array {
    /// Runs `take` along `axis`, or without one on the elements in row-major order.
    fn take_by(
        &self,
        py: Python<'_>,
        take: Take,
        indices: NdArray,
        axis: Option<Axis>,
    ) -> PyResult<Computed> {
        let (window, context) = (self.window(py), self.context(py));
        let size = window.size();
        let taken = released(py, || {
            let indices = indices.to(context)?;
            if let Some(axis) = axis {
                return gather(self, &window, |view| take(&view, &indices, axis.0));
            }
            match window.layout.compose(&Layout::row_major(&[size])) {
                Some(flat) => {
                    gather(self, &window.with_layout(flat), |all| take(&all, &indices, 0))
                }
                None if are_few(indices.size(), size) => {
                    let _ = take(&phantom(&[size], context)?, &indices, 0)?;
                    let lists = unravel(from_start(&indices, size)?, window.shape())?;
                    gather(self, &window, |view| view.take_points(lists, 0))
                }
                None => gather(self, &window, |view| take(&view.reshape(size)?, &indices, 0)),
            }
        });
        taken.map(Computed)
    }
}

#[pymethods]
impl Array {
    fn _take(&self, py: Python<'_>, indices: Values, axis: Option<Axis>) -> PyResult<Computed> {
        self.take_by(py, |x, indices, axis| x.take(indices, axis), indices.0, axis)
    }

    fn _take_along_axis(
        &self,
        py: Python<'_>,
        indices: Values,
        axis: Option<Axis>,
    ) -> PyResult<Computed> {
        self.take_by(py, |x, indices, axis| x.take_along_axis(indices, axis), indices.0, axis)
    }
}
