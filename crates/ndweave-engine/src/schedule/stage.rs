//! One kernel of a group, flattened.

use std::sync::Arc;

use ndweave_core::{DType, Dims, Layout, dims};
use ndweave_cpu::group::{self, Core, Source};
use smallvec::{SmallVec, smallvec};

use super::flatten::{Flattener, Obstacle};
use super::grouping;
use super::policy::Visit;
use crate::backend::{Kernel, making};
use crate::error::Result;
use crate::sides::Sides;
use crate::value::{Deferred, Expr, Header, Job, Node, Stored, Value, run};

/// A pending node, as a kernel and the jobs that feed it.
pub(super) struct Stage {
    pub node: Arc<Node>,
    /// The node's shape as the kernel sees it.
    pub shape: Dims,
    pub core: Core,
    /// Whether the node is more than an element-wise formula.
    pub is_kernel: bool,
    pub operands: SmallVec<[Operand; 1]>,
}

pub(super) struct Operand {
    pub job: Job,
    /// The stage's index for the job's first value.
    corner: Dims,
    /// The job's inputs that read other stages.
    pub stages: Vec<(usize, Arc<Node>)>,
    /// What the job computes that something else might too.
    pub visits: Vec<Visit>,
}

impl Operand {
    /// The job over `shape` that `fill` makes. It reads the formulas in `cuts` as stages.
    fn new(
        (shape, like): (&[usize], &Header),
        cuts: &[Arc<Node>],
        fill: impl FnOnce(&mut Flattener<'_>) -> Result<(), Obstacle>,
    ) -> Result<Operand, Obstacle> {
        let mut job = Job::new(shape, like.context);
        let mut flattener = Flattener::with_cuts(&mut job, cuts);
        fill(&mut flattener)?;
        let Flattener { stages, visits, .. } = flattener;
        Ok(Operand { job, corner: smallvec![0; shape.len()], stages, visits })
    }

    /// The job that gives `value` as an array of `shape`, converted to each of `dtypes` in turn.
    fn of(
        value: &Value,
        shape: &[usize],
        dtypes: &[DType],
        cuts: &[Arc<Node>],
    ) -> Result<Operand, Obstacle> {
        let mut operand = Operand::new((shape, value), cuts, |flattener| flattener.root(value))?;
        dtypes.iter().for_each(|&dtype| operand.job.cast(dtype));
        Ok(operand)
    }

    /// The job that only loads the elements at `layout`: in memory, or if `value` is pending, in its stage.
    fn loading(
        value: &Value,
        stored: Option<&Stored>,
        layout: &Layout,
    ) -> Result<Operand, Obstacle> {
        Operand::new((&layout.shape, value), &[], |flattener| {
            match stored {
                Some(stored) => flattener.job.load(&stored.storage, layout),
                None => flattener.stage(value.node().expect("it is pending"), Some(layout)),
            };
            Ok(())
        })
    }
}

impl Stage {
    /// The stage that computes `node` from `expr`. It reads the formulas in `cuts` as other stages.
    pub fn new(node: &Arc<Node>, expr: &Expr, cuts: &[Arc<Node>]) -> Result<Stage, Obstacle> {
        let (header, is_kernel) = (&node.header, matches!(expr, Expr::Kernel(..)));
        let stage = |shape, core, operands| {
            Ok(Stage { node: Arc::clone(node), shape, core, is_kernel, operands })
        };
        let Expr::Kernel(kernel, _) = expr else {
            let formula = |flattener: &mut Flattener<'_>| flattener.formula(header, expr).map(drop);
            let operand = Operand::new((&header.shape, header), cuts, formula)?;
            return stage(dims(&header.shape), Core::Store, smallvec![operand]);
        };
        match &**kernel {
            Deferred::Reduce { source, operand, reduction, axes } => {
                let dtypes = [*operand, reduction.operand(*operand)];
                let items = Operand::of(source, &source.shape, &dtypes, cuts)?;
                stage(
                    axes.collapsed(&source.shape),
                    Core::Reduce(*reduction, *axes),
                    smallvec![items],
                )
            }
            Deferred::MatMul(factors @ [a, b]) => {
                let stored = factors.each_ref().map(Value::ready);
                let layout = |k: usize| {
                    stored[k].as_ref().map_or_else(|| factors[k].whole(), |own| own.layout.clone())
                };
                let sides = Sides::of(&a.shape, &b.shape).map_err(Obstacle::Failed)?;
                let layouts = sides
                    .layouts(&layout(0), &layout(1), &header.whole())
                    .map_err(Obstacle::Failed)?;
                let factor =
                    |k: usize| Operand::loading(&factors[k], stored[k].as_ref(), &layouts[k]);
                stage(dims(&layouts[2].shape), Core::MatMul, smallvec![factor(0)?, factor(1)?])
            }
            Deferred::Gather { source, starts, shifts, run } => {
                let shape = starts.shape.iter().copied().chain([*run]).collect();
                let shifts = Operand::of(shifts, &starts.shape, &[DType::I64], cuts)?;
                let starts = Operand::loading(source, source.ready().as_ref(), starts)?;
                stage(shape, Core::Gather, smallvec![starts, shifts])
            }
            Deferred::Assemble(pieces) => {
                let operands = pieces.iter().map(|piece| {
                    let operand = Operand::of(&piece.value, &piece.shape, &[header.dtype], cuts)?;
                    Ok(Operand { corner: piece.corner.clone(), ..operand })
                });
                stage(dims(&header.shape), Core::Store, operands.collect::<Result<_, _>>()?)
            }
        }
    }

    /// The nodes that it reads as stages.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.operands.iter().flat_map(|operand| operand.stages.iter().map(|(_, node)| node))
    }

    /// Whether it would be row-major if it ran alone, and so reads memory in the order of its slabs.
    pub fn is_row_major(&self) -> bool {
        let follows = |operand: &Operand| operand.job.program.natural_layout().is_row_major();
        matches!(self.core, Core::Gather | Core::MatMul) || self.operands.iter().all(follows)
    }

    /// Whether it stores pieces that share cache lines, and so gains by blocks even if it is alone.
    pub fn interleaves(&self) -> bool {
        let len = self.shape.last().copied().unwrap_or(1);
        let is_narrow = |operand: &Operand| {
            operand
                .job
                .program
                .shape()
                .last()
                .is_some_and(|&own| own < len && grouping::is_narrow(own))
        };
        matches!(self.core, Core::Store) && self.operands.iter().any(is_narrow)
    }

    /// The stage as the CPU takes it. `earlier` has those that it reads.
    pub fn for_cpu<'a>(&'a self, earlier: &[Stage], is_kept: bool) -> group::Stage<'a> {
        let operand = |Operand { job, corner, stages, .. }: &'a Operand| {
            let source = |k: usize| match &job.inputs[k] {
                Some(storage) => {
                    Source::Stored(storage.buffer.host().expect("only the CPU defers kernels"))
                }
                None => {
                    let (_, node) =
                        stages.iter().find(|(input, _)| *input == k).expect("it is listed");
                    let number = earlier.iter().position(|stage| Arc::ptr_eq(&stage.node, node));
                    Source::Stage(number.expect("a stage comes after those that it reads"))
                }
            };
            group::Operand {
                program: &job.program,
                sources: (0..job.inputs.len()).map(source).collect(),
                corner,
            }
        };
        let (dtype, operands) =
            (self.node.header.dtype, self.operands.iter().map(operand).collect());
        group::Stage { shape: &self.shape, dtype, core: self.core, operands, is_kept }
    }

    /// Runs the kernel by itself. It reads no other stage.
    pub fn run_alone(&self) -> Result<Stored> {
        let header @ Header { shape, dtype, context } = &self.node.header;
        let job = |k: usize| &self.operands[k].job;
        let input = |k: usize| {
            (&job(k).inputs[0].as_ref().expect("it is stored").buffer, job(k).layout_of(0))
        };
        let outputs = match self.core {
            Core::Reduce(reduction, axes) => return job(0).reduce(reduction, axes, shape),
            Core::Store => {
                let buffer = context.backend().allocate(*dtype, header.size());
                let mut buffer = buffer.map_err(making(shape, *dtype))?;
                for Operand { job, corner, .. } in &self.operands {
                    job.store((&mut buffer, &header.whole().piece(corner, job.program.shape())))?;
                }
                return Ok(Stored::new(buffer, header.whole(), *context));
            }
            Core::Gather => {
                let ((source, layout), len) = (input(0), self.shape[self.shape.len() - 1]);
                let all = Layout::row_major(&[source.size()]);
                run(
                    *context,
                    Kernel::Gather { layout, run: len },
                    &[job(1)],
                    &[(source, &all)],
                    None,
                )
            }
            Core::MatMul => run(*context, Kernel::MatMul, &[], &[input(0), input(1)], None),
        };
        let output =
            outputs.map_err(making(shape, *dtype))?.pop().expect("the kernel has a result");
        Ok(Stored::new(output.buffer, header.whole(), *context))
    }
}
