//! From a graph to a program, by pushing views and broadcasts down to the inputs.

use std::sync::Arc;

use ndweave_core::{Input, Instr, Layout, Value as Register, same};

use super::policy::{self, Visit};
use crate::error::{Error, failure};
use crate::value::{Expr, Header, Held, Job, Node, Share, State, Term, Value};

/// Why a graph could not be flattened.
pub(super) enum Obstacle {
    /// One of its values was lost.
    Failed(Error),
    /// A window merges axes that an input does not space evenly.
    Window,
    /// This node must be stored first, as a view must that has such a window.
    First(Arc<Node>),
}

/// A register, and the cost of what it holds.
type Flattened = Result<(Register, u32), Obstacle>;

/// How a value is reached.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    /// As it is, from the one formula that this reference belongs to.
    Plain,
    /// By way of a view or a broadcast, so that a part of it may be computed several times.
    Viewed,
    /// From the user, or by way of a view that something else holds too.
    Shared,
}

/// Adds values to a job.
pub(super) struct Flattener<'a> {
    pub job: &'a mut Job,
    /// The pending nodes that might be computed more than once, each after those that it reads. Most
    /// temporaries are not among them, and cost no search.
    pub visits: Vec<Visit>,
    /// The number of operations, before common subexpressions are merged.
    pub operations: u32,
    /// The job's inputs that read a pending node, as if it were stored in row-major order. Only a group can
    /// run a job that has any.
    pub stages: Vec<(usize, Arc<Node>)>,
    /// The formulas that it reads as stages, as it does any deferred kernel.
    cuts: &'a [Arc<Node>],
}

impl<'a> Flattener<'a> {
    #[inline]
    pub fn new(job: &'a mut Job) -> Flattener<'a> {
        Flattener::with_cuts(job, &[])
    }

    #[inline]
    pub fn with_cuts(job: &'a mut Job, cuts: &'a [Arc<Node>]) -> Flattener<'a> {
        Flattener { job, visits: Vec::new(), operations: 0, stages: Vec::new(), cuts }
    }

    /// Makes the job give `value`, broadcast to the job's shape.
    #[inline]
    pub fn root(&mut self, value: &Value) -> Result<(), Obstacle> {
        let shape = self.job.program.shape();
        let window = (!same(&value.shape, shape)).then(|| value.whole().broadcast(shape));
        let (register, _) = self.value(value, window.as_ref(), Edge::Shared)?;
        self.job.program.cast(register, value.dtype);
        Ok(())
    }

    /// Makes the job give the value that `expr` computes, and returns its register.
    #[inline]
    pub fn formula(&mut self, header: &Header, expr: &Expr) -> Result<Register, Obstacle> {
        let (register, _) = self.expr(header, expr, None, Edge::Viewed)?;
        Ok(self.job.program.cast(register, header.dtype))
    }

    #[inline]
    fn value(&mut self, value: &Value, window: Option<&Layout>, edge: Edge) -> Flattened {
        match &value.0 {
            Held::Whole(storage) => self.load(storage, None, window),
            Held::Node(node) => self.node(node, window, edge),
        }
    }

    /// The recursion passes through here, so whatever needs a large frame is a function of its own.
    fn node(&mut self, node: &Arc<Node>, window: Option<&Layout>, edge: Edge) -> Flattened {
        let state = node.read();
        let (expr, bytes) = match &*state {
            State::Ready(listed) => {
                return self.load(&listed.stored.storage, Some(&listed.stored.layout), window);
            }
            State::Failed(error) => return Err(Obstacle::Failed(error.clone())),
            State::Pending(expr, weight) => (expr, weight.bytes),
        };
        if matches!(expr, Expr::Kernel(..)) || self.cuts.iter().any(|cut| Arc::ptr_eq(cut, node)) {
            return Ok((self.stage(node, window), 1));
        }
        let is_shared = Arc::strong_count(node) > 1;
        if let Expr::View(source, inner) = expr {
            let edge = if is_shared || edge == Edge::Shared { Edge::Shared } else { Edge::Viewed };
            return self.view(node, (source, inner), window, edge);
        }
        if !is_shared && edge == Edge::Plain {
            return self.expr(&node.header, expr, window, edge);
        }
        let edges = usize::from(edge != Edge::Shared);
        let is_known =
            |visit: &&mut Visit| Arc::ptr_eq(&visit.node, node) && visit.window.as_ref() == window;
        if let Some(visit) = self.visits.iter_mut().find(is_known) {
            visit.edges += edges;
            return Ok((visit.register, visit.cost));
        }
        let first_under = self.visits.len();
        let (register, cost) = self.expr(&node.header, expr, window, edge)?;
        // A cheap temporary that is all of the job is never stored, and cannot be met again.
        if is_shared || window.is_some() || policy::is_costly(cost) {
            self.remember(node, window, (register, cost), [bytes, edges, first_under]);
        }
        Ok((register, cost))
    }

    /// Reads `window` of a pending `node` as a stage.
    #[inline(never)]
    pub fn stage(&mut self, node: &Arc<Node>, window: Option<&Layout>) -> Register {
        let layout = window.map_or_else(|| node.header.whole(), |window| window.placed(0, 1));
        let Job { program, inputs, .. } = self.job;
        let is_same = |(k, other): &&(usize, _)| {
            Arc::ptr_eq(node, other) && program.inputs()[*k].layout.coincides(&layout)
        };
        let input =
            self.stages.iter().find(is_same).map(|&(input, _)| input).unwrap_or_else(|| {
                self.stages.push((inputs.len(), Arc::clone(node)));
                inputs.push(None);
                program.input(Input { dtype: node.header.dtype, layout })
            });
        program.load(input)
    }

    #[inline(never)]
    fn remember(
        &mut self,
        node: &Arc<Node>,
        window: Option<&Layout>,
        (register, cost): (Register, u32),
        [bytes, edges, first_under]: [usize; 3],
    ) {
        self.visits.push(Visit {
            node: Arc::clone(node),
            window: window.cloned(),
            register,
            first_under,
            cost,
            bytes,
            edges,
        });
    }

    #[inline(never)]
    fn view(
        &mut self,
        node: &Arc<Node>,
        (source, inner): (&Value, &Layout),
        window: Option<&Layout>,
        edge: Edge,
    ) -> Flattened {
        let composed =
            window.map(|window| inner.compose(window).ok_or(Obstacle::Window)).transpose()?;
        match self.value(source, Some(composed.as_ref().unwrap_or(inner)), edge) {
            Err(Obstacle::Window) if !inner.follows_axes(&source.shape) => {
                Err(Obstacle::First(Arc::clone(node)))
            }
            flattened => flattened,
        }
    }

    /// If `expr` is a view, its source is reached by `edge`.
    fn expr(
        &mut self,
        header: &Header,
        expr: &Expr,
        window: Option<&Layout>,
        edge: Edge,
    ) -> Flattened {
        match expr {
            Expr::Apply(op, dtype, terms) => {
                let (mut registers, mut costs) = ([0; 3], [0; 3]);
                for (k, term) in terms[..op.arity()].iter().enumerate() {
                    (registers[k], costs[k]) = match term {
                        Term::Const(scalar) => (self.job.constant(*scalar), 0),
                        Term::Absent => unreachable!("there is a term for each operand"),
                        Term::Array(source) if same(&source.shape, &header.shape) => {
                            self.value(source, window, Edge::Plain)?
                        }
                        Term::Array(source) => self.broadcast(source, header, window)?,
                    };
                }
                self.operations += 1;
                // A square computes its operand once.
                let repeated = if registers[0] == registers[1] { costs[1] } else { 0 };
                let cost = costs.into_iter().fold(op.cost(), u32::saturating_add) - repeated;
                Ok((self.job.program.apply(*op, *dtype, &registers[..op.arity()]), cost))
            }
            Expr::Cast(source) => {
                let (register, cost) = self.value(source, window, Edge::Plain)?;
                self.operations += 1;
                Ok((self.job.program.cast(register, header.dtype), cost.saturating_add(1)))
            }
            Expr::View(source, inner) => self.value(source, Some(inner), edge),
            Expr::Kernel(..) => unreachable!("a kernel is a stage, and no part of a formula"),
            Expr::Fused(job) => self.inline(job, window),
        }
    }

    #[inline(never)]
    fn broadcast(&mut self, source: &Value, to: &Header, window: Option<&Layout>) -> Flattened {
        let mut stretched = source.whole().broadcast(&to.shape);
        if let Some(window) = window {
            stretched = stretched.compose(window).ok_or(Obstacle::Window)?;
        }
        self.value(source, Some(&stretched), Edge::Viewed)
    }

    /// Reads `window` of the elements at `layout`, or of all of `storage`.
    #[inline(never)]
    fn load(
        &mut self,
        storage: &Share,
        layout: Option<&Layout>,
        window: Option<&Layout>,
    ) -> Flattened {
        let register = match (layout, window) {
            (None, None) => self.job.load(storage, &storage.header.whole()),
            (None, Some(window)) => self.job.load(storage, &window.placed(0, 1)),
            (Some(layout), None) => self.job.load(storage, layout),
            (Some(layout), Some(window)) => {
                self.job.load(storage, &layout.compose(window).ok_or(Obstacle::Window)?)
            }
        };
        Ok((register, 1))
    }

    /// Adds `window` of another job's instructions to this one's.
    #[cold]
    fn inline(&mut self, other: &Job, window: Option<&Layout>) -> Flattened {
        let mut registers = Vec::new();
        for instr in other.program.instrs() {
            registers.push(match &instr.0 {
                Instr::Load(input) => {
                    let lost = || {
                        Obstacle::Failed(failure!(
                            Other,
                            "a panic interrupted this array's evaluation"
                        ))
                    };
                    let storage = other.inputs[*input].as_ref().ok_or_else(lost)?;
                    self.load(storage, Some(other.layout_of(*input)), window)?.0
                }
                Instr::Const(scalar) => self.job.constant(*scalar),
                _ => {
                    self.operations += 1;
                    self.job.program.redo(instr, &registers)
                }
            });
        }
        Ok((registers[other.program.result()], other.program.cost()))
    }
}
