//! A program with the buffers that it reads, and the ways to run it.

use ndweave_core::{AxisSet, DType, Input, Layout, Program, Reduction, Scalar, Value as Register};
use smallvec::SmallVec;

use super::storage::{Eviction, Share, Storage};
use super::stored::Stored;
use crate::backend::{Array, Fault, Kernel, Launch, Output, Outputs, Target, Values, making};
use crate::context::Context;
use crate::error::Result;
use crate::launch::launch;
use crate::profile::{self, Counts};

/// Element-wise work that is ready to run, or to be the operand of a kernel.
#[derive(Clone)]
pub(crate) struct Job {
    pub context: Context,
    pub program: Program,
    /// The buffer of each of the program's inputs. `None` is the buffer being written, or in a group
    /// another stage.
    pub inputs: SmallVec<[Option<Share>; 8]>,
}

impl Job {
    /// A job over `shape`, with no instructions yet.
    #[inline]
    pub fn new(shape: &[usize], context: Context) -> Job {
        Job { context, program: Program::new(shape), inputs: SmallVec::new() }
    }

    /// The job that gives the elements of `stored`.
    pub fn reading(stored: &Stored) -> Job {
        let mut job = Job::new(&stored.layout.shape, stored.context());
        job.load(&stored.storage, &stored.layout);
        job
    }

    #[inline]
    pub fn constant(&mut self, scalar: Scalar) -> Register {
        if self.context.traits().compiles {
            self.program.parameter(scalar)
        } else {
            self.program.constant(scalar)
        }
    }

    pub fn load(&mut self, storage: &Share, layout: &Layout) -> Register {
        let known = self.readers_of(storage).find(|&k| self.layout_of(k).coincides(layout));
        if let Some(input) = known {
            return self.program.load(input);
        }
        self.inputs.push(Some(storage.clone()));
        let input =
            self.program.input(Input { dtype: storage.header.dtype, layout: layout.clone() });
        self.program.load(input)
    }

    /// Converts the result.
    #[inline]
    pub fn cast(&mut self, dtype: DType) {
        self.program.cast(self.program.result(), dtype);
    }

    /// The inputs that read `storage`.
    #[inline]
    pub fn readers_of(&self, storage: &Storage) -> impl Iterator<Item = usize> {
        (0..self.inputs.len())
            .filter(|&k| self.inputs[k].as_ref().is_some_and(|input| input.is(storage)))
    }

    #[inline]
    pub fn layout_of(&self, input: usize) -> &Layout {
        &self.program.inputs()[input].layout
    }

    /// Runs into a new buffer with this gapless layout.
    pub fn evaluate_as(&self, layout: Layout) -> Result<Stored> {
        let kernel = Kernel::Evaluate { results: &[self.program.result()], layout: &layout };
        let mut outputs = run(self.context, kernel, &[self], &[], None)
            .map_err(making(&layout.shape, self.program.dtype()))?;
        Ok(Stored::new(outputs.pop().expect("one for each result").buffer, layout, self.context))
    }

    /// Runs into a new row-major buffer.
    pub fn evaluate(&self) -> Result<Stored> {
        self.evaluate_as(Layout::row_major(self.program.shape()))
    }

    /// Runs into a new buffer that follows the inputs' order in memory.
    pub fn evaluate_naturally(&self) -> Result<Stored> {
        self.evaluate_as(self.program.natural_layout())
    }

    /// Folds its values along `axes`, into an array of `shape`, which may lack those.
    pub fn reduce(&self, reduction: Reduction, axes: AxisSet, shape: &[usize]) -> Result<Stored> {
        let outputs = run(self.context, Kernel::Reduce { reduction, axes }, &[self], &[], None);
        let output = outputs.map_err(making(shape, reduction.result(self.program.dtype())))?.pop();
        let Some(Output { buffer, layout: Some(mut layout) }) = output else {
            unreachable!("a reduction says where its results are")
        };
        let rank = layout.shape.len();
        if rank > shape.len() {
            layout = layout.arranged((0..rank).filter(|&axis| !axes.contains(axis)).map(Some));
        }
        Ok(Stored::new(buffer, layout, self.context))
    }

    /// Copies the job's one input so that no kernel can tell: a product's last bits depend on its
    /// operands' order in memory, and on whether they have a gapless axis.
    fn evaluate_alike(&self) -> Result<Stored> {
        let (old, dense) = (self.layout_of(0), self.program.natural_layout());
        if old.shape.iter().zip(&old.strides).any(|(&len, &stride)| len > 1 && stride == 1) {
            return self.evaluate_as(dense);
        }
        let (dtype, spaced) = (self.program.dtype(), dense.placed(0, 2));
        let buffer = self.context.backend().allocate(dtype, 2 * dense.size());
        let mut buffer = buffer.map_err(making(&dense.shape, dtype))?;
        self.store((&mut buffer, &spaced))?;
        Ok(Stored::new(buffer, spaced, self.context))
    }

    /// Runs into elements that are on the job's context.
    pub fn store(&self, target: Target<'_>) -> Result<()> {
        let stored = run(self.context, Kernel::Store, &[self], &[], Some(target));
        stored.map(drop).map_err(|fault| making(self.program.shape(), self.program.dtype())(fault))
    }
}

/// Runs `kernel` on up to two jobs, and on some arrays, all of which are on `context`.
#[inline]
pub(crate) fn run(
    context: Context,
    kernel: Kernel<'_>,
    jobs: &[&Job],
    arrays: &[Array<'_>],
    target: Option<Target<'_>>,
) -> Result<Outputs, Fault> {
    let mut inputs = [SmallVec::<[_; 8]>::new(), SmallVec::new()];
    let mut programs = SmallVec::<[_; 2]>::new();
    for (inputs, job) in inputs.iter_mut().zip(jobs) {
        inputs.extend(job.inputs.iter().map(|input| input.as_ref().map(|storage| &storage.buffer)));
        programs.push(Values { program: &job.program, inputs });
    }
    let target = target.map(|(buffer, layout)| (&mut *buffer, layout));
    launch(context, Launch { kernel, programs: &programs, arrays, target })
}

impl Stored {
    /// The elements in a new row-major buffer.
    pub fn copied(&self) -> Result<Stored> {
        Job::reading(self).evaluate()
    }

    /// The elements in row-major order: these, or else a copy.
    pub fn into_row_major(self) -> Result<Stored> {
        if self.layout.is_row_major() { Ok(self) } else { self.copied() }
    }

    /// The elements that `window` shows: where they are, or else in a row-major copy of all.
    pub fn view(&self, window: &Layout) -> Result<Stored> {
        match self.layout.compose(window) {
            Some(layout) => Ok(Stored { storage: self.storage.clone(), layout }),
            None => Ok(Stored { layout: window.placed(0, 1), ..self.copied()? }),
        }
    }

    /// The same elements in a buffer of their own, in which repeats take no room.
    pub(super) fn detached(&self, cause: Eviction) -> Option<Stored> {
        let Stored { storage, layout } = self;
        if let Some(buffer) = storage.buffer.host().filter(|_| layout.is_row_major()) {
            let (size, elements) =
                (layout.size(), ndweave_cpu::Operand::Run(buffer, layout.offset));
            let storage = Share::filled(&layout.shape, self.dtype(), |copy| {
                _ = copy.update(0..size, None, elements)
            })?;
            profile::count(|| Counts::of_copy(storage.buffer.bytes()));
            return Some(Stored { storage, layout: Layout::row_major(&layout.shape) });
        }
        let job =
            Job::reading(&Stored { storage: storage.clone(), layout: layout.without_repeats() });
        let copy = match cause {
            Eviction::Write => job.evaluate(),
            Eviction::Drop => job.evaluate_alike(),
        };
        copy.ok().map(|copy| Stored { layout: copy.layout.broadcast(&layout.shape), ..copy })
    }
}
