//! From a graph to a program, by pushing slices and broadcasts down to the inputs, and back.

use std::sync::Arc;

use ndweave_core::{Instr, Value, View};
use smallvec::SmallVec;

use super::node::{Expr, Node, State, Term, Weight};
use super::survey::Survey;
use super::{Job, Stored};
use crate::error::Result;

/// A program, and how it uses the graph that it came from.
pub(super) struct Flat {
    pub job: Job,
    /// The value of each root.
    pub results: SmallVec<[Value; 4]>,
    /// Each entry computed, the part of it that is needed (`None` for all), and its value.
    visits: Vec<(usize, Option<View>, Value)>,
}

impl Flat {
    /// Flattens the roots of `survey`, broadcast to `shape`. The job gives the last.
    pub fn new(survey: &Survey, shape: &[usize]) -> Result<Flat> {
        let job = Job::new(shape, survey.entries[0].node.context);
        let (results, visits) = (SmallVec::new(), Vec::with_capacity(survey.entries.len()));
        let mut flat = Flat { job, results, visits };
        for &number in &survey.roots {
            let root = &survey.entries[number].node;
            let view = (root.shape != shape).then(|| View::broadcast(&root.shape, shape));
            let result = flat.visit(survey, number, view)?;
            flat.results.push(flat.job.program.cast(result, root.dtype));
        }
        Ok(flat)
    }

    /// How many different parts of entry `number` the program computes or reads.
    pub fn visits_to(&self, number: usize) -> usize {
        self.visits.iter().filter(|(visited, ..)| *visited == number).count()
    }

    fn visit(&mut self, survey: &Survey, number: usize, view: Option<View>) -> Result<Value> {
        if let Some((.., value)) = self.visits.iter().find(|(n, v, _)| *n == number && *v == view) {
            return Ok(*value);
        }
        let entry = &survey.entries[number];
        let through = |inner: &View| {
            Some(view.as_ref().map_or_else(|| inner.clone(), |view| inner.then(view)))
        };
        let value = match &entry.state {
            State::Failed(error) => return Err(error.clone()),
            State::Ready(stored) => {
                let layout = view
                    .as_ref()
                    .map_or_else(|| stored.layout.clone(), |view| stored.layout.view(view));
                self.job.load(&stored.storage, layout)
            }
            State::Pending(Expr::View(source, inner), _) => {
                self.visit(survey, survey.number_of(source), through(inner))?
            }
            State::Pending(Expr::Cast(source), _) => {
                let source = self.visit(survey, survey.number_of(source), view.clone())?;
                self.job.program.cast(source, entry.node.dtype)
            }
            State::Pending(Expr::Apply(op, dtype, terms), _) => {
                let shape = &entry.node.shape;
                let operand = |term: &Term| match term {
                    Term::Const(scalar) if entry.node.context.is_cpu() => {
                        Ok(self.job.program.constant(*scalar))
                    }
                    // A GPU compiles each new list of instructions.
                    Term::Const(scalar) => Ok(self.job.program.parameter(*scalar)),
                    Term::Node(source) if source.shape == *shape => {
                        self.visit(survey, survey.number_of(source), view.clone())
                    }
                    Term::Node(source) => self.visit(
                        survey,
                        survey.number_of(source),
                        through(&View::broadcast(&source.shape, shape)),
                    ),
                };
                let operands: SmallVec<[Value; 3]> =
                    terms.iter().map(operand).collect::<Result<_>>()?;
                self.job.program.apply(*op, *dtype, &operands)
            }
        };
        self.visits.push((number, view, value));
        Ok(value)
    }
}

/// A state that gives the same values as `job`, which was flattened from `root` when that had this
/// `weight`. There is none once the job has given up an input.
#[cold]
pub(super) fn unflatten(job: &Job, root: &Node, weight: Weight) -> Option<State> {
    let (program, mut terms) = (&job.program, Vec::<Term>::new());
    let node_of = |term: &Term| match term {
        Term::Node(node) => Arc::clone(node),
        Term::Const(_) => unreachable!("a constant is only ever an operand, of the right dtype"),
    };
    for (instr, dtype) in program.instrs() {
        let pending = |expr| {
            let state = State::Pending(expr, weight);
            Term::Node(Node::new(root.shape.clone(), *dtype, root.context, state))
        };
        terms.push(match instr {
            Instr::Const(scalar) => Term::Const(*scalar),
            Instr::Load(input) => Term::Node(Node::ready(Stored {
                storage: job.inputs[*input].clone()?,
                layout: program.inputs()[*input].layout.clone(),
            })),
            Instr::Cast(value) => pending(Expr::Cast(node_of(&terms[*value]))),
            Instr::Apply(op, operands) => {
                let working = program.dtype_of(operands[op.conditions()]);
                let operands = operands.iter().map(|&value| terms[value].clone()).collect();
                pending(Expr::Apply(*op, working, operands))
            }
        });
    }
    Some(node_of(&terms[program.result()]).snapshot())
}
