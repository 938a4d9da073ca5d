//! A program with the buffers that it reads, and the ways to run it.

use std::sync::Arc;

use ndweave_core::{
    AxisSet, DType, Input, Instr, Layout, Normalization, Program, Reduction, Scalar, Value,
};
use smallvec::SmallVec;

use super::Tally;
use super::storage::{Storage, Stored};
use crate::backend::{self, Buffer, Inputs, Values, making};
use crate::error::Result;
use crate::vocabulary::Context;

pub(crate) struct Job {
    context: Context,
    pub(super) program: Program,
    /// The buffer of each of the program's inputs. `None` is the buffer being written.
    pub(super) inputs: SmallVec<[Option<Arc<Storage>>; 4]>,
}

impl Job {
    pub(super) fn new(shape: &[usize], context: Context) -> Job {
        Job { context, program: Program::new(shape), inputs: SmallVec::new() }
    }

    /// The job that gives `scalar` everywhere.
    pub fn constant(shape: &[usize], scalar: Scalar, context: Context) -> Job {
        let mut job = Job::new(shape, context);
        job.program.constant(scalar);
        job
    }

    /// The job that gives the elements of `stored`.
    pub fn reading(stored: &Stored) -> Job {
        let mut job = Job::new(&stored.layout.shape, stored.buffer().context());
        job.load(&stored.storage, stored.layout.clone());
        job
    }

    pub(super) fn load(&mut self, storage: &Arc<Storage>, layout: Layout) -> Value {
        let known = self
            .readers_of(Arc::as_ptr(storage))
            .find(|&k| self.program.inputs()[k].layout.coincides(&layout));
        let input = known.unwrap_or_else(|| {
            self.inputs.push(Some(Arc::clone(storage)));
            self.program.input(Input { dtype: storage.buffer.dtype(), layout })
        });
        self.program.load(input)
    }

    /// The inputs that read `storage`.
    pub(super) fn readers_of(&self, storage: *const Storage) -> impl Iterator<Item = usize> {
        let reads = move |input: &Option<Arc<Storage>>| {
            input.as_ref().is_some_and(|s| Arc::as_ptr(s) == storage)
        };
        (0..self.inputs.len()).filter(move |&k| reads(&self.inputs[k]))
    }

    /// The shape of the result.
    pub fn shape(&self) -> &[usize] {
        self.program.shape()
    }

    /// Converts the result.
    pub fn cast(mut self, dtype: DType) -> Job {
        self.program.cast(self.program.result(), dtype);
        self
    }

    /// The gapless layout that follows the inputs' memory.
    pub fn natural_layout(&self) -> Layout {
        self.program.natural_layout()
    }

    /// Runs into a new buffer with this gapless layout.
    pub fn evaluate_as(&self, layout: Layout) -> Result<Stored> {
        let buffer = self.buffers().of(&self.program).evaluate(&layout);
        let buffer = buffer.map_err(making(&layout.shape, self.program.dtype()))?;
        self.count_store();
        Ok(Stored::new(buffer, layout))
    }

    /// Stores each of `results` in a new buffer with this gapless layout, if there is room.
    pub(super) fn evaluate_together(
        &self,
        results: &[Value],
        layout: &Layout,
    ) -> Option<Vec<Stored>> {
        let buffers = self.buffers().of(&self.program).evaluate_together(results, layout).ok()?;
        self.tally().count();
        Some(buffers.into_iter().map(|buffer| Stored::new(buffer, layout.clone())).collect())
    }

    /// Runs into a new row-major buffer.
    pub fn evaluate(&self) -> Result<Stored> {
        self.evaluate_as(Layout::row_major(self.program.shape()))
    }

    /// Runs into part of `out`.
    pub fn store(&self, out: &mut Buffer, layout: &Layout) -> Result<()> {
        out.context().shared_with(self.context)?;
        let inputs = self.inputs.iter().map(|input| input.as_ref().map(|storage| &storage.buffer));
        backend::store(&self.program, inputs, out, layout)
            .map_err(making(&layout.shape, self.program.dtype()))?;
        self.count_store();
        Ok(())
    }

    /// Folds the result's lanes, which must not be empty, and keeps `axes` at length 1.
    pub fn reduce(self, reduction: Reduction, axes: AxisSet) -> Result<Stored> {
        let operand = reduction.operand(self.program.dtype());
        let job = self.cast(operand);
        let (buffer, layout) =
            job.buffers().of(&job.program).reduce(reduction, axes).map_err(|fault| {
                let kept = job.shape().iter().enumerate().filter(|&(axis, _)| !axes.contains(axis));
                making(&kept.map(|(_, &len)| len).collect::<Vec<_>>(), reduction.result(operand))(
                    fault,
                )
            })?;
        job.tally().count();
        Ok(Stored::new(buffer, layout))
    }

    /// Rescales each `lane` consecutive values of the result, which is `F32` or `F64`.
    pub fn normalize(&self, kind: Normalization, lane: usize) -> Result<Stored> {
        let buffer = self.buffers().of(&self.program).normalize(kind, lane);
        let buffer = buffer.map_err(making(self.program.shape(), self.program.dtype()))?;
        self.tally().count();
        Ok(Stored::new(buffer, Layout::row_major(self.program.shape())))
    }

    /// Runs `kernel`, which computes this job's values as it needs them.
    pub fn feed<T>(&self, kernel: impl FnOnce(Values<'_>) -> T) -> T {
        Tally { kernels: 0, ..self.tally() }.count();
        kernel(self.buffers().of(&self.program))
    }

    fn buffers(&self) -> Inputs<'_> {
        Inputs::new(self.context, self.inputs.iter().flatten().map(|storage| &storage.buffer))
    }

    fn tally(&self) -> Tally {
        let applied =
            self.program.instrs().iter().filter(|(instr, _)| matches!(instr, Instr::Apply(..)));
        Tally { operations: applied.count().wrapping_mul(self.program.size()), ..Tally::KERNEL }
    }

    fn count_store(&self) {
        let copies = matches!(self.program.instrs(), [(Instr::Load(_), _)]);
        let bytes = self.program.size() * self.program.dtype().itemsize();
        Tally { bytes_copied: if copies { bytes } else { 0 }, ..self.tally() }.count();
    }
}
