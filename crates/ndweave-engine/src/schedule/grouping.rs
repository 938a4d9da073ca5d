//! The scheduler's rules for kernels that are not element-wise: which are deferred, and what joins their
//! groups. As with those of [`policy`](super::policy), none can change a result.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ndweave_core::{AxisSet, volume};
use ndweave_cpu::matmul::Whole;

use super::graph::Graph;
use super::policy::{
    FEW_BYTES, IN_CACHE, RIPE_DEPTH, Visit, is_affordable, is_costly, is_too_often, outermost,
};
use crate::sides::Sides;
use crate::value::{Expr, Header, Node, State, Storage, Value, Weight};

/// The most elements that a block must take together: a lane with what lies inside it, or a gathered run.
const LONGEST_WHOLE: usize = 1 << 17;
/// The most pieces in an array whose assembly is deferred. That is enough to pad four axes.
const MAX_PIECES: usize = 9;
/// The most deferred kernels on one path. A group has at least as many stages, which share the cache.
const MAX_NESTING: u8 = 6;
/// The most deferred kernels that a thread leaves pending.
pub(super) const MAX_OUTSTANDING: usize = 16;
/// The same for all threads, those that have ended included.
const MAX_REGISTERED: usize = 256;

/// Whether a kernel that passes over so many elements is deferred, if a group could take it. One that might
/// run out of memory says so at its call.
fn defers(size: usize, like: &Header) -> bool {
    size >= IN_CACHE
        && like.context.device().is_none()
        && size.saturating_mul(like.dtype.itemsize()) <= like.context.capacity() / 16
}

/// Whether a reduction of `source` is deferred. It must leave some first axes to be cut into blocks. One that
/// does not `keep` its axes is seldom broadcast back, and so needs large inputs or other kernels to gain anything.
pub(crate) fn defers_reduction(source: &Value, axes: AxisSet, keep: bool) -> bool {
    let is_folded = |axis: usize| axes.contains(axis) && source.shape[axis] > 1;
    let whole = || {
        volume(&source.shape[(0..source.shape.rank()).find(|&axis| is_folded(axis)).unwrap_or(0)..])
    };
    defers(source.size(), source)
        && whole() <= LONGEST_WHOLE.min(source.size() / 2)
        && (keep || source.weight().kernels > 0 || source.weight().bytes >= FEW_BYTES / 2)
}

pub(crate) fn defers_product(sides: &Sides, a: &Value, b: &Value) -> bool {
    let (batch, &Sides { m, k, n, .. }) = (sides.batch.product(), sides);
    // A batch times one matrix is one tall product.
    let (matrices, m) = if b.shape.rank() == 2 { (1, batch * m) } else { (batch, m) };
    defers(sides.result.product(), a)
        && Whole { matrices, sides: [m, k, n] }.suits_a_group(a.dtype.itemsize())
}

pub(crate) fn defers_gather(result: &Header, run: usize) -> bool {
    defers(result.size(), result) && run <= LONGEST_WHOLE
}

pub(crate) fn defers_assembly(result: &Header, mut pieces: impl Iterator) -> bool {
    defers(result.size(), result) && pieces.nth(MAX_PIECES).is_none()
}

/// Whether a piece with rows of `len` elements writes only a part of most of its cache lines.
pub(super) fn is_narrow(len: usize) -> bool {
    len <= 16
}

/// The formula to store before `piece` is assembled, if it was built on an earlier assembly. In a loop that
/// rolls or pads its variable, each step would otherwise be computed again for every use in the next.
pub(super) fn stored_before_assembly(piece: &Value) -> Option<Value> {
    match &*piece.node()?.read() {
        State::Pending(Expr::View(whole, _), _) => stored_before_assembly(whole),
        State::Pending(Expr::Kernel(..), _) => None,
        State::Pending(_, weight) => weight.has_pieces.then(|| piece.clone()),
        _ => None,
    }
}

/// Whether a kernel of this `weight` must run at its call.
pub(super) fn is_too_deep(weight: Weight) -> bool {
    weight.kernels > MAX_NESTING || weight.depth > RIPE_DEPTH
}

/// Whether `kernel` may stay pending beside so many `others`, of which this thread's would give these `bytes`.
/// They may all have to be stored at once.
pub(super) fn has_room_for(kernel: &Header, bytes: usize, others: usize) -> bool {
    others < MAX_REGISTERED && bytes.saturating_add(kernel.bytes()) <= kernel.context.capacity() / 4
}

/// Whether to store a formula that a kernel is about to read, rather than the deferred kernels under it.
pub(super) fn is_stored_for_a_kernel(formula: &Value) -> bool {
    kernel_bytes(formula) / 2 >= formula.bytes().max(1)
}

/// The same for a view that is about to be stored. The view leaves the formula pending, and so would have those
/// kernels stored in full.
pub(super) fn is_stored_for_a_view(formula: &Value) -> bool {
    kernel_bytes(formula) >= formula.bytes().max(1)
}

/// The size of the results of the deferred kernels under `formula`.
fn kernel_bytes(formula: &Value) -> usize {
    match formula.weight().kernels {
        0 => 0,
        _ => Graph::of(std::slice::from_ref(formula)).kernel_bytes(),
    }
}

/// Whether the results of these `readers` take not much more memory than a write would to copy `target`.
pub(super) fn run_before_write(readers: &[Value], target: &Header) -> bool {
    readers.iter().map(|reader| reader.bytes()).sum::<usize>() / 2 < target.bytes()
}

/// Whether a write to `target` should look for outstanding kernels that read it.
#[inline]
pub(super) fn is_worth_unsharing(target: &Value) -> bool {
    target.bytes() > Storage::NEGLIGIBLE
}

/// Whether letting go of `value` could leave much memory to the outstanding kernels alone.
pub(super) fn may_free_much(value: &Value) -> bool {
    // Only its last holder can weigh a node without waiting for anyone.
    value.bytes() > FEW_BYTES / 4
        || value.node().is_some() && value.holders() > 1
        || value.weight().bytes > FEW_BYTES / 4
}

/// Whether only these pending `kernels` keep alive much more memory than their results would.
pub(super) fn kernels_hoard(kernels: &[Value]) -> bool {
    let allowed =
        kernels.iter().map(|kernel| kernel.bytes()).fold(FEW_BYTES / 4, usize::saturating_add);
    Graph::of(kernels).exclusive_bytes() > allowed
}

/// What one job of a group computes, and its number of elements.
pub(super) type Computed<'a> = (&'a [Visit], usize);

/// The outermost formulas that these `jobs` would compute too often between them.
pub(super) fn worth_a_stage(jobs: &[Computed<'_>]) -> Vec<Arc<Node>> {
    let is_repeated = |visit: &Visit| {
        let elements = jobs.iter().map(|&(visits, size)| {
            visits
                .iter()
                .filter(|other| Arc::ptr_eq(&other.node, &visit.node))
                .count()
                .saturating_mul(size)
        });
        visit.node.header.size() > 0 && is_too_often(visit, elements.fold(0, usize::saturating_add))
    };
    jobs.iter()
        .map(|(visits, _)| outermost(visits, is_repeated))
        .find(|nodes| !nodes.is_empty())
        .unwrap_or_default()
}

/// The `formulas` that have stages, and the costly ones in these `jobs`, with the elements computed of each.
fn costly<'a>(
    formulas: impl Iterator<Item = &'a Arc<Node>>,
    jobs: &'a [Computed<'a>],
) -> impl Iterator<Item = (&'a Arc<Node>, usize)> {
    let within = |&(visits, size): &'a Computed<'a>| {
        visits
            .iter()
            .rev()
            .filter(|visit| is_costly(visit.cost))
            .map(move |visit| (&visit.node, size))
    };
    formulas.map(|node| (node, node.header.size())).chain(jobs.iter().flat_map(within))
}

/// Those of a group's costly formulas that have run before. As in any job, each is stored on its second run.
pub(super) fn computed_before<'a>(
    formulas: impl Iterator<Item = &'a Arc<Node>>,
    jobs: &'a [Computed<'a>],
) -> impl Iterator<Item = &'a Arc<Node>> {
    costly(formulas, jobs)
        .map(|(node, _)| node)
        .filter(|node| node.computed.load(Relaxed) > 0 && is_affordable(node, 0))
}

/// Notes that a group is about to run.
pub(super) fn note_computed<'a>(
    formulas: impl Iterator<Item = &'a Arc<Node>>,
    jobs: &'a [Computed<'a>],
) {
    costly(formulas, jobs)
        .for_each(|(node, elements)| _ = node.computed.fetch_add(elements, Relaxed));
}
