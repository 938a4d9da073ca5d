//! Changing part or all of an array.

use ndweave_core::{DType, Kind, View};

use super::{NdArray, Operand};
use crate::error::{Result, ensure, named};
use crate::graph::{self, Arg, Job};
use crate::vocabulary::{Index, Shape};

/// The job that gives `value` as an array of `shape` and `dtype`.
pub(super) fn assignment(value: Arg<'_>, shape: &Shape, dtype: DType) -> Result<Job> {
    match value {
        Arg::Number(number, _) => Ok(Job::constant(shape, graph::fit(number, dtype)?)),
        Arg::Node(node) => {
            node.shape.check_stretches_to(shape)?;
            let keeps_parts =
                Kind::of(node.dtype) != Kind::Complex || Kind::of(dtype) == Kind::Complex;
            ensure!(
                keeps_parts,
                DType,
                "{} values would lose their imaginary parts in {dtype}: use `real`",
                node.dtype
            );
            Ok(graph::fuse(node, shape)?.cast(dtype))
        }
    }
}

impl NdArray {
    /// Overwrites the region that `index` selects. `..` is the whole array.
    ///
    /// `value` broadcasts to the region, converts as in [`cast`](NdArray::cast), and is read before
    /// anything is written. A pending value is computed straight into the array's memory.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if the index is wrong, if `value` doesn't broadcast, if it is a
    /// number out of the dtype's range, or if it is complex and the array is not.
    ///
    /// ```
    /// use ndweave::{array, s};
    ///
    /// let mut a = array![[1, 2, 3], [4, 5, 6]];
    /// a.set([0, 0], 9)?;
    /// a.set(s![.., 1..], a.slice(s![.., ..-1])?)?;
    /// assert_eq!(a, array![[9, 9, 2], [4, 4, 5]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("assign", "fill", "putScalar", "putRow", "putColumn", "putSlice"))]
    pub fn set(&mut self, index: impl Into<Index>, value: impl Operand) -> Result<()> {
        named("set", || {
            let region = index.into().resolve(self.shape())?;
            if let (Arg::Number(number, _), []) = (value.arg(), &region.axes[..]) {
                let scalar = graph::fit(number, self.dtype())?;
                let (buffer, layout) = graph::writable(&mut self.0, false)?;
                buffer.put(layout.position(&region.origin), &scalar);
                return Ok(());
            }
            let job = assignment(value.arg(), &Shape(region.shape()), self.dtype())?;
            // The value may be all that shares this array's memory.
            drop(value);
            self.run_into(&region, job)
        })
    }

    /// Replaces a region by what `change` makes of it, in place where possible.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if `change` does, or as [`set`](NdArray::set) does.
    ///
    /// ```
    /// let mut a = ndweave::array![1, 2, 3];
    /// a.update(1.., |rest| Ok(rest * 10))?;
    /// assert_eq!(a, ndweave::array![1, 20, 30]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn update(
        &mut self,
        index: impl Into<Index>,
        change: impl FnOnce(NdArray) -> Result<NdArray>,
    ) -> Result<()> {
        let index = index.into();
        let region = named("update", || {
            let view = index.resolve(self.shape())?;
            self.eval()?;
            Ok(self.view(view))
        })?;
        let value = change(region)?;
        named("update", || self.set(index, value))
    }

    fn run_into(&mut self, region: &View, job: Job) -> Result<()> {
        match region {
            _ if region.shape().contains(&0) => Ok(()),
            _ if *region == View::identity(self.shape()) => graph::overwrite(&mut self.0, job),
            _ => graph::write(&mut self.0, region, job),
        }
    }
}
