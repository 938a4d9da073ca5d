//! Gathering the pending kernels under a node into a *group*, which runs as one pass.
//!
//! Each kernel is a *stage*, and so is a formula that they would otherwise compute several times over.
//! `ndweave_cpu::group` runs them a block at a time. What doesn't fit into that is stored first.

use std::fmt::Write;
use std::sync::Arc;

use ndweave_core::volume;
use ndweave_cpu::group::{self, Blocks, Core};

use super::flatten::Obstacle;
use super::graph::Graph;
use super::grouping::{self, Computed};
use super::stage::{Operand, Stage};
use crate::backend::making;
use crate::error::Result;
use crate::launch::launch_group;
use crate::value::{Expr, Node, State, Stored};

pub(super) struct Group {
    /// Each after those that it reads. The last is the root.
    stages: Vec<Stage>,
    /// The nodes under the root that something else holds, and so may ask for.
    survivors: Vec<*const Node>,
    /// Whether to store what would only save work.
    has_room: bool,
}

/// What came of trying to run a group.
pub(super) enum Outcome {
    /// The elements of the stages that were kept, the root's last.
    Done(Vec<(Arc<Node>, Stored)>),
    /// This node must be stored first, unless it is optional and there is no room.
    First { node: Arc<Node>, is_optional: bool },
}

impl Group {
    /// The group that computes `root` from `expr`. If it `has_room`, some formulas get stages of their own.
    pub fn new(root: &Arc<Node>, expr: &Expr, has_room: bool) -> Result<Group, Obstacle> {
        let survivors = Graph::under(expr).survivors();
        let (mut group, mut cuts) = (Group { stages: Vec::new(), survivors, has_room }, Vec::new());
        loop {
            group.add(root, expr, &cuts)?;
            let repeated =
                if has_room { grouping::worth_a_stage(&group.computed()) } else { Vec::new() };
            if repeated.is_empty() {
                return Ok(group);
            }
            cuts.extend(repeated);
            group.stages.clear();
        }
    }

    /// Adds the stage that computes `node` from `expr`, after those that it reads.
    fn add(&mut self, node: &Arc<Node>, expr: &Expr, cuts: &[Arc<Node>]) -> Result<(), Obstacle> {
        let stage = match (Stage::new(node, expr, cuts), expr) {
            (Err(Obstacle::Window), Expr::View(whole, _)) => {
                return Err(Obstacle::First(Arc::clone(whole.node().expect("it was pending"))));
            }
            (stage, _) => stage?,
        };
        for source in stage.sources() {
            if self.stages.iter().any(|known| Arc::ptr_eq(&known.node, source)) {
                continue;
            }
            match &*source.read() {
                State::Pending(expr, _) => self.add(source, expr, cuts)?,
                // It has failed, or another thread has just stored it. Asking for it tells which.
                _ => return Err(Obstacle::First(Arc::clone(source))),
            }
        }
        self.stages.push(stage);
        Ok(())
    }

    /// What each job computes, the root's first.
    fn computed(&self) -> Vec<Computed<'_>> {
        let operands = self.stages.iter().rev().flat_map(|stage| &stage.operands);
        operands.map(|operand| (&operand.visits[..], operand.job.program.size())).collect()
    }

    fn survives(&self, node: &Arc<Node>) -> bool {
        self.survivors.contains(&Arc::as_ptr(node))
    }

    fn root(&self) -> &Stage {
        self.stages.last().expect("there is a root")
    }

    /// The stages as the CPU takes them. A kernel that may be asked for again is kept, so that it never runs
    /// twice. So is its left factor, which a product by itself would have stored.
    fn for_cpu(&self) -> Vec<group::Stage<'_>> {
        let is_kept = |stage: &Stage| {
            std::ptr::eq(stage, self.root())
                || self.survives(&stage.node) && !self.is_optional(stage)
        };
        self.stages.iter().map(|stage| stage.for_cpu(&self.stages, is_kept(stage))).collect()
    }

    /// Whether `stage` is a formula that could be computed by those that read it.
    fn is_optional(&self, stage: &Stage) -> bool {
        let is_factor = |reader: &Stage| {
            matches!(reader.core, Core::MatMul)
                && reader.sources().any(|node| Arc::ptr_eq(node, &stage.node))
        };
        !stage.is_kernel && !self.stages.iter().any(is_factor)
    }

    /// Cuts `stages`, which are this group's, into blocks, or else says which to store first.
    fn blocks<'a>(&self, stages: &'a [group::Stage<'a>]) -> Result<Blocks<'a>, &Stage> {
        let last = stages.len() - 1;
        let has_slabs = |stage: &Stage| volume(&stage.shape) > 0 && !stage.shape.is_empty();
        match self.stages.iter().rposition(|stage| !has_slabs(stage) || !stage.is_row_major()) {
            Some(unfit) => Err(unfit),
            None => Blocks::new(stages),
        }
        .map_err(|number| &self.stages[number.min(last.saturating_sub(1))])
    }

    /// Runs the group, or says what to store first.
    pub fn run(&self) -> Result<Outcome> {
        let (root, computed) = (self.root(), self.computed());
        let formulas = || {
            self.stages
                .iter()
                .rev()
                .skip(1)
                .filter(|stage| self.is_optional(stage))
                .map(|stage| &stage.node)
        };
        let again =
            grouping::computed_before(formulas(), &computed).find(|node| self.survives(node));
        if let Some(node) = again.filter(|_| self.has_room) {
            return Ok(Outcome::First { node: Arc::clone(node), is_optional: true });
        }
        let alone = || {
            grouping::note_computed(formulas(), &computed);
            Ok(Outcome::Done(vec![(Arc::clone(&root.node), root.run_alone()?)]))
        };
        if self.stages.len() == 1 && !root.interleaves() {
            return alone();
        }
        let stages = self.for_cpu();
        let blocks = match self.blocks(&stages) {
            Ok(blocks) => blocks,
            Err(_) if stages.len() == 1 => return alone(),
            Err(stage) => {
                return Ok(Outcome::First {
                    node: Arc::clone(&stage.node),
                    is_optional: self.is_optional(stage),
                });
            }
        };
        grouping::note_computed(formulas(), &computed);
        let header = &root.node.header;
        let buffers =
            launch_group(&stages, &blocks).map_err(making(&header.shape, header.dtype))?;
        let kept = self.stages.iter().zip(&stages).filter(|(_, stage)| stage.is_kept);
        let result = |((Stage { node, .. }, _), buffer): ((&Stage, _), _)| {
            (Arc::clone(node), Stored::new(buffer, node.header.whole(), header.context))
        };
        Ok(Outcome::Done(kept.zip(buffers).map(result).collect()))
    }

    pub fn has_kernel(&self) -> bool {
        self.stages.iter().any(|stage| stage.is_kernel)
    }

    /// Describes the stages, and how they would run.
    pub fn explain(&self) -> String {
        let stages = self.for_cpu();
        let number_of = |node: &Arc<Node>| {
            self.stages
                .iter()
                .position(|stage| Arc::ptr_eq(&stage.node, node))
                .expect("it is a stage")
        };
        let mut text = match (stages.len() > 1).then(|| self.blocks(&stages)) {
            None => "one stage".into(),
            Some(Ok(blocks)) => {
                format!("{} stages in one pass of {} blocks", stages.len(), blocks.count())
            }
            Some(Err(first)) => format!(
                "{} stages, of which stage {} is stored first",
                stages.len(),
                number_of(&first.node)
            ),
        };
        for (number, (stage, described)) in self.stages.iter().zip(&stages).enumerate() {
            let header = &stage.node.header;
            let kept = if described.is_kept { "stored" } else { "not stored" };
            let _ = write!(
                text,
                "\nstage {number}: {}, {} {}, {kept}",
                stage.core, header.dtype, header.shape
            );
            for Operand { job, stages, .. } in &stage.operands {
                let _ =
                    write!(text, "\n operand: {}", header.context.backend().explain(&job.program));
                for (input, node) in stages {
                    let _ = write!(text, "; input {input} is stage {}", number_of(node));
                }
                let _ = write!(text, "\n{}", job.program);
            }
        }
        text
    }
}
