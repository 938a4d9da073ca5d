//! The scheduler's rules, and their thresholds.
//!
//! A rule chooses between ways to get the same values, so none can change a result. That matters
//! because several read reference counts, which other threads may be changing.
//!
//! A *cost* is the time to compute one element, in additions.

use std::slice;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ndweave_core::{Layout, Program, Value as Register};

use super::graph::Graph;
use crate::value::{Expr, Header, Job, Node, State, Storage, Value, Weight};

/// A result of up to so many elements is computed at its call, unless it reads a deferred kernel.
/// Deferring it would cost more in set-up than fusion saves.
pub(crate) const AT_ONCE: usize = 1024;
/// One operation with less work than this, in additions, is run without a program. From about here on,
/// a program pays by sharing the work among threads.
const LONE_WORK: usize = ndweave_cpu::threads::LEAST_PLANNED;
/// The largest formula that is left pending. Its depth also bounds every recursion over the graph.
const MAX_DEPTH: u8 = 64;
const MAX_INPUTS: u16 = 16;
const MAX_OPERATIONS: u16 = 512;
/// From this depth on, the variables of a loop are stored at the first place where one pass can.
pub(super) const RIPE_DEPTH: u8 = 52;
/// The most operations where each costs more: under a view, which multiplies them, or on a device that takes
/// long to compile.
const MAX_COSTLY_OPERATIONS: u16 = 64;
/// Counting a formula's operations takes a walk over them all. So on the CPU it waits until a count that
/// takes shared ones many times is this much over the limit.
const SLACK: u16 = 4;
/// A formula of up to so many operations is quick to search for inputs that nothing else holds.
const QUICK_SEARCH: u16 = 32;
/// From this cost on, a value is cheaper to read back than to compute again.
const COSTLY: u32 = 10;
/// Even a cheap value is stored rather than have each element computed this many times.
const MANY_TIMES: usize = 16;
/// Setting a kernel up takes about as long as computing so many elements.
const SET_UP: usize = 256;
/// Keeping fewer bytes than this alive is not worth a look at who else holds them.
pub(super) const FEW_BYTES: usize = 1 << 20;
/// A loop's variable that is fewer operations than this from stored values is left pending.
const FEW_OPERATIONS: usize = 8;
/// Below this many elements, the inputs of one pass are still in cache for the next.
pub(super) const IN_CACHE: usize = 1 << 16;
/// More results than this in one pass would crowd their inputs out of the cache.
pub(super) const MAX_RESULTS: usize = 6;

/// Whether an operation with this result runs at its call. On a GPU, starting a kernel takes longer
/// than recording many operations, however small they are.
#[inline]
pub(crate) fn runs_at_once(size: usize, header: &Header) -> bool {
    size <= if header.context.traits().starts_quickly { AT_ONCE } else { 0 }
}

/// Whether one operation of this `cost` on `size` elements is best run without a program.
#[inline]
pub(crate) fn runs_alone(size: usize, cost: u32) -> bool {
    size.saturating_mul(1 + cost as usize) < LONE_WORK
}

/// Whether a formula of this `weight` is stored when a gradient keeps it. Otherwise the backward pass
/// computes it again, which for each link of a long chain would mean all the links before it. A deferred
/// kernel under it would have to be stored in its place.
#[inline]
pub(super) fn stores_for_gradient(weight: Weight) -> bool {
    usize::from(weight.depth) > FEW_OPERATIONS || weight.kernels > 0
}

/// Whether a formula of this exact `weight` is too large to leave pending.
#[inline]
pub(super) fn is_too_large(weight: Weight, result: &Header) -> bool {
    exceeds(weight, result, MAX_OPERATIONS)
}

/// Whether a formula with these bounds on its `weight` should be weighed exactly.
#[inline]
pub(super) fn may_be_too_large(weight: Weight, result: &Header) -> bool {
    exceeds(weight, result, SLACK * MAX_OPERATIONS) || is_ripe(weight)
}

/// Whether a formula is so nearly too large that its [`variables`] should be stored, if one pass can.
///
/// If there are too many for that, some other formula holds the earlier steps too, and would repeat them.
/// A later operation may join the two.
#[inline]
pub(super) fn is_ripe(weight: Weight) -> bool {
    weight.depth > RIPE_DEPTH && weight.operations > 2 * u16::from(weight.depth)
}

#[inline]
fn exceeds(weight: Weight, result: &Header, operations: u16) -> bool {
    weight.depth > MAX_DEPTH
        || weight.inputs > MAX_INPUTS
        || weight.operations > MAX_COSTLY_OPERATIONS
            && (weight.operations > operations
                || weight.has_views
                || result.context.traits().compiles)
}

/// Whether a formula of this `weight` might keep much more memory alive than its `result` needs.
#[inline]
pub(super) fn may_hoard(weight: Weight, result: &Header) -> bool {
    weight.bytes > Storage::NEGLIGIBLE.max(result.bytes().saturating_mul(Storage::SLIVER))
        || weight.bytes > FEW_BYTES / 4 && weight.bytes > few_bytes(result)
}

/// Under a tight limit on memory, fewer bytes matter.
fn few_bytes(result: &Header) -> usize {
    (result.context.capacity() / 16).clamp(FEW_BYTES / 4, FEW_BYTES)
}

/// Whether a view of so many `bytes` is stored at its call, rather than keep alive the far larger inputs
/// of a formula that has this `weight`, and a result of `whole` bytes. A deferred kernel may be stored in full.
pub(crate) fn stores_view(bytes: usize, whole: usize, weight: Weight) -> bool {
    bytes <= FEW_BYTES.min(whole.min(weight.bytes) / Storage::SLIVER)
        && weight.bytes > FEW_BYTES / 4
        || weight.kernels > 0 && bytes <= whole / Storage::SLIVER
}

/// Whether a view of a pending view becomes this `window` on that one's `source`. If the source is then
/// stored in another order, each window that merges axes would copy it all, so many small ones must not.
pub(crate) fn skips_view(window: &Layout, source: &Header) -> bool {
    window.size() >= source.size() / 2 || window.follows_axes(&source.shape)
}

/// Whether to store `source` before a formula of this `weight` is built on it, to let its inputs be
/// freed. A long formula is searched only when it gains an input.
pub(super) fn hoards(source: &Value, result: &Header, weight: Weight) -> bool {
    // A sliver of a formula keeps all of that formula's inputs alive, whoever holds them now.
    if let Some(State::Pending(Expr::View(whole, _), _)) =
        source.node().map(|node| node.read()).as_deref()
        && source.size().saturating_mul(Storage::SLIVER) <= whole.size()
    {
        return true;
    }
    let allowed = (2 * result.bytes().max(source.bytes())).max(few_bytes(result));
    let own = source.weight();
    own.bytes > allowed
        && (own.operations <= QUICK_SEARCH || own.inputs < weight.inputs)
        && Graph::of(slice::from_ref(source)).exclusive_bytes() > allowed
}

/// The values under `root` that something else holds, and that took some work.
///
/// In a loop that updates several arrays from each other, those are its variables. When the formula
/// grows too large, storing just one would leave the others to repeat every step that led to it.
pub(super) fn variables(root: &Value) -> Vec<Value> {
    let (graph, mut variables) = (Graph::of(slice::from_ref(root)), Vec::new());
    // The length of the longest path from each vertex down to what is, or will be, stored.
    let mut depths = Vec::with_capacity(graph.vertices.len());
    for vertex in &graph.vertices {
        let depth = vertex.sources.iter().map(|&source| depths[source] + 1).max().unwrap_or(0);
        let is_variable = vertex.is_held_elsewhere
            && depth >= FEW_OPERATIONS
            && vertex.computes
            && vertex.value.shape == root.shape;
        variables.extend(is_variable.then(|| vertex.value.clone()));
        depths.push(if is_variable || !vertex.is_pending { 0 } else { depth });
    }
    variables
}

/// A part of a node that a job computes.
pub(super) struct Visit {
    pub node: Arc<Node>,
    /// Which part, or `None` for all.
    pub window: Option<Layout>,
    pub register: Register,
    /// Where the visits start that were made on the way from this one.
    pub first_under: usize,
    /// The time to compute one element from stored arrays, in additions.
    pub cost: u32,
    /// The size of the buffers that the node keeps alive.
    pub bytes: usize,
    /// The number of references to the node that would go if the program's result were stored.
    pub edges: usize,
}

#[inline]
pub(super) fn is_costly(cost: u32) -> bool {
    cost >= COSTLY
}

/// Storing a value that could be fused is optional, so it must not be what exhausts the device's memory.
pub(super) fn is_affordable(node: &Node, inputs: usize) -> bool {
    node.header.bytes() <= inputs.max(node.header.context.capacity() / 16)
}

/// Whether it is better to read a node back than to compute so many of its `elements`.
pub(super) fn is_too_often(visit: &Visit, elements: usize) -> bool {
    let size = visit.node.header.size();
    if is_costly(visit.cost) {
        elements > size
    } else {
        elements >= size.saturating_mul(MANY_TIMES)
    }
}

/// The nodes of the `visits` that are chosen, but for those that were reached by way of another.
pub(super) fn outermost(visits: &[Visit], is_chosen: impl Fn(&Visit) -> bool) -> Vec<Arc<Node>> {
    let (mut nodes, mut end) = (Vec::new(), visits.len());
    while let Some(at) = visits[..end].iter().rposition(&is_chosen) {
        nodes.push(Arc::clone(&visits[at].node));
        // A pass of several results has taken those out of the list.
        end = visits[at].first_under.min(at);
    }
    nodes
}

/// The outermost nodes that a job of `size` elements should read back rather than compute.
///
/// That is one which the job would compute many times over, or a costly one that an earlier job
/// computed. A reference count can't tell a named array from a temporary, so a costly node is fused on
/// its first run and stored on its second. If the job's own result `is_stored`, a node that only that
/// result holds will not run again.
pub(super) fn worth_storing(visits: &[Visit], size: usize, is_stored: bool) -> Vec<Arc<Node>> {
    if size == 0 {
        return Vec::new();
    }
    let alike = |one: &Visit| {
        let node = Arc::as_ptr(&one.node);
        visits.iter().filter(move |visit| Arc::as_ptr(&visit.node) == node)
    };
    let may_run_again = |visit: &Visit| {
        // Each visit holds the node too.
        let known = alike(visit).map(|visit| visit.edges + 1);
        !is_stored || Arc::strong_count(&visit.node) > known.sum()
    };
    let is_repeated = |visit: &&Visit| {
        is_too_often(visit, alike(visit).count().saturating_mul(size))
            || is_costly(visit.cost)
                && visit.node.computed.load(Relaxed) > 0
                && may_run_again(visit)
    };
    // The job will now compute them all. Another thread may have started on one meanwhile.
    let is_taken = |visit: &&Visit| {
        is_costly(visit.cost)
            && alike(visit).next().is_some_and(|first| std::ptr::eq(first, *visit))
            && visit.node.computed.fetch_add(size, Relaxed) > 0
            && may_run_again(visit)
    };
    let fits = |visit: &&Visit| is_affordable(&visit.node, visit.bytes);
    let mut nodes = outermost(visits, |visit| is_repeated(&visit) && fits(&visit));
    if nodes.is_empty() {
        nodes.extend(
            visits.iter().rev().filter(is_taken).find(fits).map(|visit| Arc::clone(&visit.node)),
        );
    }
    nodes
}

/// Whether to store a pending `source` in order to store a `view` of it, rather than compute just the
/// view. It is once its views have cost as much as all of it would, which at most doubles the work.
pub(super) fn stores_source(view: &Node, source: &Node) -> bool {
    let (part, whole) = (view.header.size(), source.header.size());
    let spent = source.computed.load(Relaxed).saturating_add(part);
    part >= whole || spent > whole && is_affordable(source, 0)
}

/// Notes that a `view` of a pending `source` has been computed by itself.
pub(super) fn note_view(view: &Node, source: &Node) {
    source.computed.fetch_add(view.header.size().max(SET_UP), Relaxed);
}

/// The inputs whose buffer could take the job's result, element by element, if nothing else holds it.
pub(super) fn reusable_inputs(job: &Job, layout: &Layout) -> impl Iterator<Item = usize> {
    (0..job.inputs.len()).filter(|&k| {
        job.inputs[k].as_ref().is_some_and(|storage| {
            storage.header.dtype == job.program.dtype()
                && storage.buffer.size() == layout.size()
                && !storage.buffer.is_foreign()
                && job.layout_of(k).coincides(layout)
        })
    })
}

/// Whether one pass for several results is better than one each. `parts` are their own programs.
pub(super) fn shares_a_pass(job: &Job, parts: &[Program], has_spare_buffer: bool) -> bool {
    let repeats = parts.iter().map(|part| part.cost()).sum::<u32>() >= job.program.cost() + COSTLY;
    let rereads = parts.iter().map(|part| part.inputs().len()).sum::<usize>() > job.inputs.len();
    // Alone, a result may take over a spare buffer.
    repeats || rereads && !has_spare_buffer && job.program.size() >= IN_CACHE
}

/// Whether a write of `size` elements that reads other parts of its `target` should finish into a
/// temporary first. Otherwise the target moves to a copy, and the write reads the old buffer.
#[inline]
pub(crate) fn writes_by_temporary(size: usize, target: &Header) -> bool {
    size <= target.size() / 2
}

/// Whether a write that moves its `target` to new memory copies just the margins around its region. Each
/// takes a kernel, where a copy of everything takes one.
pub(crate) fn copies_margins(target: &Header) -> bool {
    target.context.traits().starts_quickly && target.size() >= 8 * SET_UP * target.shape.rank()
}

/// The most bytes of small views that a writer moves out of its way, rather than copy its `target`.
#[inline]
pub(crate) fn movable_bytes(target: &Header) -> usize {
    target.bytes() / 2
}

/// Whether a view is copied before its memory is lent out. A lent view cannot be moved, so it would make
/// every write to its parent copy everything.
pub(super) fn lends_a_copy(size: usize, buffer: usize) -> bool {
    size < buffer / 16
}
