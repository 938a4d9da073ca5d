//! Where in a buffer each element of a selection is, as an expression that a kernel fuses.

use ndweave_core::{DType, Layout};
use ndweave_cpu::{Buffer, Combine};

use super::{NdArray, arange, scalar};
use crate::error::Result;
use crate::graph::{Job, Stored, Tally};
use crate::vocabulary::Shape;

/// Shorter runs are quicker to move element by element.
const MIN_RUN: usize = 8;

/// The positions of a selection's elements, in row-major order. There is at least one.
pub(crate) struct Places {
    /// The first position of each run.
    starts: NdArray,
    /// The number of consecutive elements in each.
    run: usize,
}

impl Places {
    /// The elements of `layout`.
    pub fn of(layout: &Layout) -> Result<Places> {
        Places::shifted(layout, &scalar(0i64))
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

        let mut starts = shift.arrange((0..outer).map(Some));
        if layout.offset != 0 {
            starts = starts.try_add(layout.offset)?;
        }
        for axis in (0..outer).filter(|&axis| shape[axis] > 1 && layout.strides[axis] != 0) {
            let stride = layout.strides[axis];
            let steps = arange(0, shape[axis] as isize * stride, stride, DType::I64)?;
            starts =
                starts.try_add(steps.arrange((axis..outer).map(|k| (k == axis).then_some(0))))?;
        }
        Ok(Places { starts: starts.broadcast_to(&shape[..outer])?, run })
    }

    /// Copies the elements from `source`, as an array of `shape`.
    pub fn gather(&self, source: &Buffer, shape: &Shape) -> Result<NdArray> {
        let result =
            self.starts.job()?.feed(|starts| ndweave_cpu::gather(source, starts, self.run));
        Stored::from_kernel(result, shape, source.dtype()).map(NdArray::from_stored)
    }

    /// Writes the elements of `target` from `values`, which has the selection's shape.
    pub fn scatter(&self, values: &Job, target: &mut Buffer, combine: Combine) -> Result<()> {
        self.starts.job()?.feed(|starts| {
            values.feed(|values| ndweave_cpu::scatter(target, starts, values, self.run, combine))
        });
        Tally::KERNEL.count();
        Ok(())
    }
}
