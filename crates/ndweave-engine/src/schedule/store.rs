//! Running pending work: into its own node, or as the operand of a kernel.

use std::mem;
use std::sync::{Arc, RwLockWriteGuard};

use ndweave_core::Layout;

use super::flatten::{Flattener, Obstacle};
use super::group::{Group, Outcome};
use super::{grouping, policy, small};
use crate::error::Result;
use crate::value::{Arg, Expr, Job, Node, State, Stored, Value, fit};

/// A node to be stored.
pub(super) struct Task {
    node: Arc<Node>,
    /// Whether its elements are wanted in row-major order, if they are computed.
    row_major: bool,
    /// Whether whoever asked can do without, by fusing it.
    is_optional: bool,
    /// False once there was no room for something that would only have saved work.
    has_room: bool,
    /// Further nodes to store in the same way, the last first.
    others: Vec<Arc<Node>>,
}

impl Task {
    fn new(node: &Arc<Node>, row_major: bool, is_optional: bool) -> Task {
        Task { node: Arc::clone(node), row_major, is_optional, has_room: true, others: Vec::new() }
    }

    /// Stores the node, after whatever that needs. A list stands in for recursion, since each step has
    /// a large frame and holds a lock.
    fn run(self) -> Result<()> {
        let (mut task, mut waiting) = (self, Vec::new());
        loop {
            match step(&task) {
                Ok(Some(first)) => waiting.push(mem::replace(&mut task, first)),
                Ok(None) if !task.others.is_empty() => {
                    task.node = task.others.pop().expect("there is one")
                }
                Ok(None) => match waiting.pop() {
                    Some(next) => task = next,
                    None => return Ok(()),
                },
                Err(error) => loop {
                    let Some(next) = waiting.pop() else { return Err(error) };
                    if mem::replace(&mut task, next).is_optional {
                        task.has_room = false;
                        break;
                    }
                },
            }
        }
    }
}

/// Computes and stores `node`, if that hasn't happened yet.
pub(super) fn store(node: &Arc<Node>, row_major: bool) -> Result<()> {
    Task::new(node, row_major, false).run()
}

/// What must or should be stored before the flattened job can run, if anything.
pub(super) fn prerequisite(
    flattener: &Flattener<'_>,
    outcome: Result<(), Obstacle>,
    [is_stored, has_room]: [bool; 2],
) -> Result<Option<Task>> {
    match outcome {
        Ok(()) if !flattener.stages.is_empty() => {
            // The newest may take the others into its group.
            let newest = flattener.stages.iter().max_by_key(|(_, node)| node.weight().kernels);
            Ok(newest.map(|(_, kernel)| Task::new(kernel, false, false)))
        }
        Ok(()) if !has_room || flattener.visits.is_empty() => Ok(None),
        Ok(()) => {
            let mut others =
                policy::worth_storing(&flattener.visits, flattener.job.program.size(), is_stored);
            Ok(others.pop().map(|node| Task { others, ..Task::new(&node, false, true) }))
        }
        Err(Obstacle::Failed(error)) => Err(error),
        Err(Obstacle::First(node)) => Ok(Some(Task::new(&node, false, false))),
        Err(Obstacle::Window) => unreachable!("only a view's window can merge axes"),
    }
}

/// Has `flatten` fill an empty `job`, again and again until nothing is left to be stored first.
#[inline]
pub(super) fn prepare(
    job: &mut Job,
    is_stored: bool,
    mut flatten: impl FnMut(&mut Flattener<'_>) -> Result<(), Obstacle>,
) -> Result<()> {
    let mut has_room = true;
    loop {
        let mut flattener = Flattener::new(job);
        let outcome = flatten(&mut flattener);
        let Some(first) = prerequisite(&flattener, outcome, [is_stored, has_room])? else {
            return Ok(());
        };
        drop(flattener);
        *job = Job::new(job.program.shape(), job.context);
        let is_optional = first.is_optional;
        match first.run() {
            Err(_) if is_optional => has_room = false,
            outcome => outcome?,
        }
    }
}

/// Makes an empty `job` give `arg`, broadcast to its shape and converted to `dtype`, for a kernel that
/// won't store it in `arg` itself.
pub(crate) fn fuse(job: &mut Job, arg: Arg<'_>, dtype: ndweave_core::DType) -> Result<()> {
    match arg {
        Arg::Number(number, _) => _ = job.constant(fit(number, dtype)?),
        Arg::Array(value) => {
            job.context.shared_with(value.context)?;
            if grouping::is_stored_for_a_kernel(value) {
                value.eval()?;
            }
            prepare(job, false, |flattener| flattener.root(value))?;
            job.cast(dtype);
        }
    }
    Ok(())
}

/// Stores the task's node, or else says what to store first.
fn step(task: &Task) -> Result<Option<Task>> {
    let node = &task.node;
    // These are dropped after the guard, as they may be the last to hold a buffer.
    let (mut job, source, _old);
    let mut state = node.write();
    let expr = match &*state {
        State::Ready(_) => return Ok(None),
        State::Failed(error) => return Err(error.clone()),
        State::Pending(expr, _) => expr,
    };

    if let Expr::View(whole, window) = expr {
        source = whole.ready();
        if let Some(source) = &source {
            let viewed = source.view(window)?;
            let small = viewed.bytes_if_small();
            _old = mem::replace(&mut *state, State::from(viewed));
            if let (Some(bytes), State::Ready(listed)) = (small, &mut *state) {
                listed.list(node, bytes);
            }
            return Ok(None);
        }
        if task.has_room
            && (policy::stores_source(node, pending(whole))
                || grouping::is_stored_for_a_view(whole))
        {
            let row_major =
                task.row_major && window.is_row_major() || !window.follows_axes(&whole.shape);
            return Ok(Some(Task::new(pending(whole), row_major, true)));
        }
    } else if let Some(stored) = small::evaluate(&node.header, expr) {
        _old = mem::replace(&mut *state, State::from(stored));
        return Ok(None);
    }

    if let Expr::Kernel(..) = expr {
        return step_as_group(task, state);
    }
    job = Job::new(&node.header.shape, node.header.context);
    let mut flattener = Flattener::new(&mut job);
    match (flattener.formula(&node.header, expr).map(drop), expr) {
        (Ok(()), _) if !flattener.stages.is_empty() => {
            // These hold nodes, which would then seem to be wanted elsewhere.
            drop(flattener);
            drop(job);
            return step_as_group(task, state);
        }
        (Err(Obstacle::Window), Expr::View(whole, _)) => {
            return Ok(Some(Task::new(pending(whole), true, false)));
        }
        (outcome, _) => {
            if let Some(first) = prerequisite(&flattener, outcome, [true, task.has_room])? {
                return Ok(Some(first));
            }
        }
    }
    drop(flattener);
    if let Expr::View(whole, _) = expr {
        policy::note_view(node, pending(whole));
    }

    let layout = if task.row_major { node.header.whole() } else { job.program.natural_layout() };
    let stored = if policy::reusable_inputs(&job, &layout).next().is_none() {
        job.evaluate_as(layout)?
    } else {
        // Once the formula is gone, the job may be the only holder of an input. It is put in the
        // formula's place, so that nothing is lost if it fails.
        let State::Pending(expr, _) = &mut *state else { unreachable!("the lock is held") };
        *expr = Expr::Fused(Box::new(job));
        let Expr::Fused(job) = expr else { unreachable!("it was just set") };
        evaluate_over(job, layout)?
    };
    _old = mem::replace(&mut *state, State::from(stored));
    Ok(None)
}

/// As [`step`], for a node that is or reads a deferred kernel. `state` is that node's.
#[inline(never)]
fn step_as_group(task: &Task, mut state: RwLockWriteGuard<'_, State>) -> Result<Option<Task>> {
    let State::Pending(expr, _) = &*state else { unreachable!("the caller checked") };
    let group = match Group::new(&task.node, expr, task.has_room) {
        Ok(group) => group,
        Err(Obstacle::First(node)) => return Ok(Some(Task::new(&node, true, false))),
        Err(Obstacle::Failed(error)) => return Err(error),
        Err(Obstacle::Window) => unreachable!("only a view's window can merge axes"),
    };
    let mut results = match group.run()? {
        Outcome::Done(results) => results,
        Outcome::First { node, is_optional } => {
            return Ok(Some(Task::new(&node, false, is_optional)));
        }
    };
    if let Expr::View(whole, _) = expr {
        policy::note_view(&task.node, pending(whole));
    }
    let (_, own) = results.pop().expect("the root is kept");
    // What is replaced is dropped after the guard, as it may be the last to hold a buffer.
    let _old = mem::replace(&mut *state, State::from(own));
    drop(state);
    for (node, stored) in results {
        let mut state = node.write();
        let _old = state.stored().is_none().then(|| mem::replace(&mut *state, State::from(stored)));
        drop(state);
    }
    Ok(None)
}

/// The source of a pending view.
fn pending(source: &Value) -> &Arc<Node> {
    source.node().expect("it was pending when the view was made")
}

/// Runs into the buffer of an input that nothing else holds, or else into a new one.
fn evaluate_over(job: &mut Job, layout: Layout) -> Result<Stored> {
    let is_spare =
        |&k: &usize| job.inputs[k].as_ref().is_some_and(|storage| storage.holders() == 1);
    let Some(input) = policy::reusable_inputs(job, &layout).find(is_spare) else {
        return job.evaluate_as(layout);
    };
    let mut storage = job.inputs[input].take().expect("a buffer that the job reads");
    let unique = storage.get_mut().expect("only a share can make another");
    if let Err(error) = job.store((&mut unique.buffer, &layout)) {
        job.inputs[input] = Some(storage);
        return Err(error);
    }
    unique.reshape(&layout.shape);
    Ok(Stored { storage, layout })
}
