//! Where in a buffer each element of a selection is.

use ndweave_core::kernel::Combine;
use ndweave_core::{DType, Layout};

use super::{NdArray, zeros};
use crate::backend::{Buffer, Fault, Positions};
use crate::error::Result;
use crate::graph::{Job, Stored, Tally};
use crate::vocabulary::{Context, Shape};

/// Shorter runs are quicker to move element by element.
const MIN_RUN: usize = 8;

/// The positions of a selection's elements, in row-major order. There is at least one.
pub(crate) struct Places {
    /// The first position of each run, before its shift.
    layout: Layout,
    shifts: NdArray,
    /// The number of consecutive elements in each.
    run: usize,
}

impl Places {
    /// The elements of `layout`, which may overlap itself.
    pub fn of(layout: &Layout, context: Context) -> Result<Places> {
        let none = zeros([], (DType::I64, context))?;
        // A shift for each element rules out runs, which a GPU cannot have overlap in part.
        Places::shifted(
            layout,
            &if context.is_cpu() { none } else { none.broadcast_to(&layout.shape[..])? },
        )
    }

    /// The elements of `layout`, each moved on by its `shift`, which is `I64` and broadcasts.
    pub fn shifted(layout: &Layout, shift: &NdArray) -> Result<Places> {
        let (shape, rank) = (&layout.shape, layout.shape.len());
        let shift = shift.with_rank(rank);
        let (mut outer, mut run) = (rank, 1);
        while let Some(axis) = outer.checked_sub(1)
            && shift.shape()[axis] == 1
            && (shape[axis] == 1 || layout.strides[axis] == run as isize)
        {
            (outer, run) = (axis, run * shape[axis]);
        }
        if run < MIN_RUN {
            (outer, run) = (rank, 1);
        }

        let (shape, strides) = (shape[..outer].into(), layout.strides[..outer].into());
        let layout = Layout { shape, strides, offset: layout.offset };
        let shifts = shift.arrange((0..outer).map(Some)).broadcast_to(&layout.shape[..])?;
        Ok(Places { layout, shifts, run })
    }

    /// Copies the elements from `source`, as an array of `shape`.
    pub fn gather(&self, source: &Buffer, shape: &Shape) -> Result<NdArray> {
        let result = self.feed(|positions| positions.gather(source))?;
        Stored::from_kernel(result, shape, source.dtype()).map(NdArray::from_stored)
    }

    /// Writes the elements of `target` from `values`, which has the selection's shape.
    pub fn scatter(&self, values: &Job, target: &mut Buffer, combine: Combine) -> Result<()> {
        Tally::KERNEL.count();
        let done =
            values.feed(|values| self.feed(|positions| positions.scatter(target, values, combine)));
        done?.map_err(Fault::error)
    }

    fn feed<T>(&self, kernel: impl FnOnce(Positions<'_>) -> T) -> Result<T> {
        let Places { layout, run, .. } = self;
        Ok(self.shifts.job()?.feed(|shifts| kernel(Positions { layout, shifts, run: *run })))
    }
}
