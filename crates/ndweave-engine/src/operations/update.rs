//! Changing some elements of an array, and of no other.

use std::panic::Location;
use std::sync::Arc;

use ndweave_core::kernel::Combine;
use ndweave_core::{Layout, Op, Scalar, dims, same};
use smallvec::SmallVec;

use super::create::create;
use super::elementwise::{cast, map, view};
use super::indexing::{Places, Selection};
use super::kernel::job;
use super::product::gemm;
use super::target::{claim, unshare, writable};
use crate::backend::Target;
use crate::error::Result;
use crate::schedule::{outstanding, policy, small};
use crate::value::{Arg, Header, Held, Job, Node, OwnedArg, State, Storage, Stored, Value, Watch};

/// A write. If it fails, the target keeps its elements.
pub struct Update<'a> {
    /// The array to change.
    pub target: &'a mut Value,
    /// The window on the part that the write sees, or `None` for all. Only for [`Write::Assign`] may it
    /// merge axes or overlap itself. Where indices share an element, the last one wins.
    pub region: Option<&'a Layout>,
    /// What becomes of that part.
    pub write: Write<'a>,
    /// The user's call, unless the array is not one of theirs.
    pub caller: Option<&'static Location<'static>>,
}

/// What a write does. It owns its operand, which may be all that shares the target's memory.
pub enum Write<'a, A = Value> {
    /// Overwrites the region with the operand, broadcast and converted.
    Assign(OwnedArg<A>),
    /// Overwrites the region with an operation on itself and the operand, converted.
    Apply(Op, OwnedArg<A>),
    /// Writes the operand, broadcast and converted, to the elements that the inputs choose as indices.
    Scatter(&'a Selection, Combine, OwnedArg<A>),
    /// Overwrites the region with the first scalar times the product of the two inputs, plus the second
    /// times itself. All have one dtype, which their device multiplies in.
    AddProduct([Scalar; 2]),
}

impl<'a, A> Write<'a, A> {
    /// Its operand, if that is an array.
    #[inline(always)]
    pub fn array(&self) -> Option<&A> {
        match self {
            Write::Assign(OwnedArg::Array(array))
            | Write::Apply(_, OwnedArg::Array(array))
            | Write::Scatter(.., OwnedArg::Array(array)) => Some(array),
            _ => None,
        }
    }

    /// The same write, of what `change` makes of that array.
    #[inline(always)]
    pub fn map<B>(self, change: impl FnOnce(A) -> B) -> Write<'a, B> {
        match self {
            Write::Assign(operand) => Write::Assign(operand.map(change)),
            Write::Apply(op, operand) => Write::Apply(op, operand.map(change)),
            Write::Scatter(at, combine, operand) => {
                Write::Scatter(at, combine, operand.map(change))
            }
            Write::AddProduct(scalars) => Write::AddProduct(scalars),
        }
    }
}

#[inline(always)]
pub(crate) fn update(
    Update { target, region, write, caller }: Update<'_>,
    inputs: &[Arg<'_>],
) -> Result<()> {
    let lost_at = target.node().and_then(|node| would_be_lost(node, caller));
    if let Some(operand) = write.array() {
        operand.note_read();
    }
    match write {
        Write::Assign(operand) if update_small(target, region, None, &operand) => {}
        Write::Assign(operand) => assign(target, region, operand)?,
        Write::Apply(op, operand) if update_small(target, region, Some(op), &operand) => {}
        Write::Apply(op, operand) => apply(target, region, op, operand)?,
        Write::Scatter(selection, combine, operand) => {
            scatter(target, region, (selection, inputs), combine, operand)?
        }
        Write::AddProduct(scalars) => add_product(target, region, scalars, inputs)?,
    }
    if let Some(caller) = lost_at {
        watch(target, caller);
    }
    Ok(())
}

/// Where the write was that is lost unless `node` is read, if it is a view of another array.
fn would_be_lost(
    node: &Node,
    caller: Option<&'static Location<'static>>,
) -> Option<&'static Location<'static>> {
    let is_shared = || !matches!(&*node.read(), State::Ready(listed) if !listed.has_parent());
    let is_watched = node.watch.is_written() || node.watch.is_view() && is_shared();
    let at = caller.filter(|_| is_watched && node.header.size() > 0);
    let at = at.map(|caller| node.watch.unread().unwrap_or(caller));
    // The write may replace this node, which must then go quietly.
    node.watch.note_read();
    at
}

fn watch(target: &mut Value, caller: &'static Location<'static>) {
    if let Held::Node(node) = &mut target.0
        && let Some(node) = Arc::get_mut(node)
    {
        node.watch = Watch::written(caller);
    } else if let Some(stored) = target.ready() {
        *target =
            Node::new(Header::clone(target), State::from(stored), Watch::written(caller)).into();
    }
}

/// Writes a few elements that lie side by side, with no program. Says whether it could.
fn update_small(
    target: &mut Value,
    region: Option<&Layout>,
    op: Option<Op>,
    operand: &OwnedArg,
) -> bool {
    let (size, dtype) = (region.map_or_else(|| target.size(), Layout::size), target.dtype);
    if size == 0 || !policy::runs_at_once(size, target) || !region.is_none_or(Layout::is_row_major)
    {
        return false;
    }
    let shape = dims(region.map_or(&target.shape, |region| &region.shape));
    let Some(claim) = claim(target) else { return false };
    let (Some(first), Some(buffer)) = (claim.start(), claim.buffer.host_mut()) else {
        return false;
    };
    let start = first + region.map_or(0, |region| region.offset);
    small::Input::new(&operand.arg(), dtype)
        .is_some_and(|input| small::update((buffer, start), &shape, op, &input))
}

fn apply(target: &mut Value, region: Option<&Layout>, op: Op, operand: OwnedArg) -> Result<()> {
    let is_formula = region.is_none() && target.is_pending();
    let old = match region {
        Some(region) => target.eval().and_then(|()| view(target, region))?,
        None => target.clone(),
    };
    let new = map(op, &[Arg::Array(&old), operand.arg()])?;
    drop((old, operand));
    // A formula has no memory to write to, so it grows by one more operation.
    if is_formula && new.is_pending() {
        let kept = cast(&new, target.dtype);
        // One that is neither pending nor stored has run out of memory.
        if !kept.is_pending() {
            kept.eval()?;
        }
        *target = kept;
        return Ok(());
    }
    // A small result is seldom pending, and a target that is shared needs new memory anyway.
    let is_ready = policy::runs_at_once(new.size(), &new) && new.dtype == target.dtype;
    if is_ready && region.is_none() && claim(target).is_none() {
        new.eval()?;
        *target = new;
        return Ok(());
    }
    assign(target, region, OwnedArg::Array(new))
}

/// The job that gives `operand` to `shape` elements of `target`. After this, only the job holds buffers.
#[inline]
fn values(operand: OwnedArg, shape: &[usize], target: &Header) -> Result<Job> {
    job(operand.arg(), shape, target.dtype, target.context)
}

fn assign(target: &mut Value, region: Option<&Layout>, operand: OwnedArg) -> Result<()> {
    let is_whole = |region: &&Layout| same(&region.shape, &target.shape) && region.is_row_major();
    let region = region.filter(|region| !is_whole(region));
    // It must be stored anyway. Until the job reads its inputs, it can take over one of their buffers.
    if let Some(region) = region.filter(|_| target.is_pending()) {
        target.eval_as(!region.follows_axes(&target.shape))?;
    }
    outstanding::make_way_for(target);
    let mut job = values(operand, region.map_or(&target.shape, |region| &region.shape), target)?;
    match region {
        _ if job.program.size() == 0 => Ok(()),
        None => overwrite(target, &mut job),
        Some(region) => write_region(target, region, &mut job),
    }
}

/// Replaces all of `target` by what `job` gives, in its own memory if possible.
fn overwrite(target: &mut Value, job: &mut Job) -> Result<()> {
    // Once unshared, no other thread can move the elements that the job's layouts describe.
    let stored = unshare(target).then(|| target.stored()).transpose()?;
    if let Some(aliases) = stored.and_then(|stored| job.release(&stored.storage, &stored.layout)) {
        let whole = target.whole();
        if let Some(claim) = claim(target) {
            let place = claim.place(&whole).expect("the whole follows its own axes");
            return job.store((claim.buffer, &place));
        }
        let storage = target.stored()?.storage;
        aliases.into_iter().for_each(|input| job.inputs[input] = Some(storage.clone()));
    }
    *target = job.evaluate_naturally()?.into();
    Ok(())
}

/// Replaces the elements of `target` in `region` by what `job` gives.
fn write_region(target: &mut Value, region: &Layout, job: &mut Job) -> Result<()> {
    // If the memory can be claimed, the job doesn't read it.
    if let Some(claim) = claim(target)
        && let Some(place) = claim.place(region).filter(|place| !place.may_overlap())
    {
        return job.store((claim.buffer, &place));
    }
    target.eval_as(!region.follows_axes(&target.shape))?;
    unshare(target);
    let overlaps = region.may_overlap();
    {
        let old @ Stored { storage, layout } = &target.stored()?;
        // Released inputs read whichever buffer is written, and a copy holds the same values.
        let place = layout.compose(region).filter(|_| !overlaps);
        if place.and_then(|place| job.release(storage, &place)).is_none() {
            finish_if_reading(job, storage, target)?;
            if job.readers_of(storage).next().is_some()
                && layout.is_row_major()
                && policy::copies_margins(target)
                && let Some(margins) = region.margins(&target.shape)
            {
                *target = create(Header::clone(target), |buffer, _| {
                    for margin in &margins {
                        Job::reading(&old.view(margin)?).store((buffer, margin))?;
                    }
                    job.store((buffer, region))
                })?;
                return Ok(());
            }
        }
    }
    let suits = |place: &Layout| overlaps || !place.may_overlap();
    let row_major = writable(target, false)?.place(region).filter(suits).is_none();
    let claim = writable(target, row_major)?;
    let place = claim.place(region).expect("any window composes with a row-major layout");
    if overlaps {
        return Places::of(&place, job.context)?.scatter(job, claim.buffer, Combine::Replace);
    }
    job.store((claim.buffer, &place))
}

/// Runs a job that reads its `target`'s memory into a temporary, if that is cheaper than to copy the
/// target from under it. Memory that someone else owns must take the write where it is.
fn finish_if_reading(job: &mut Job, storage: &Storage, target: &Header) -> Result<()> {
    if job.readers_of(storage).next().is_some()
        && (storage.buffer.is_foreign() || policy::writes_by_temporary(job.program.size(), target))
    {
        *job = Job::reading(&job.evaluate_naturally()?);
    }
    Ok(())
}

/// Has `write` change the elements of `target` in `region`, which follows its axes.
fn in_region(
    target: &mut Value,
    region: Option<&Layout>,
    write: impl FnOnce(Target<'_>) -> Result<()>,
) -> Result<()> {
    let whole = target.whole();
    let claim = writable(target, false)?;
    let place = claim.place(region.unwrap_or(&whole)).expect("the window follows the axes");
    write((claim.buffer, &place))
}

fn scatter(
    target: &mut Value,
    region: Option<&Layout>,
    (selection, indices): (&Selection, &[Arg<'_>]),
    combine: Combine,
    operand: OwnedArg,
) -> Result<()> {
    if target.is_pending() {
        target.eval()?;
    }
    let mut job = values(operand, &selection.at_zero.shape, target)?;
    if job.program.size() == 0 {
        return Ok(());
    }
    finish_if_reading(&mut job, &target.stored()?.storage, target)?;
    in_region(target, region, |(buffer, layout)| {
        Places::chosen(selection, indices, layout, job.context)?.scatter(&job, buffer, combine)
    })
}

fn add_product(
    target: &mut Value,
    region: Option<&Layout>,
    scalars: [Scalar; 2],
    factors: &[Arg<'_>],
) -> Result<()> {
    let context = target.context;
    let factor = |k: usize| {
        let factor = factors[k].array().expect("a factor");
        context.shared_with(factor.context).and_then(|_| factor.stored())
    };
    // Factors that are small views of the target move out of it now, before they are held still.
    claim(target);
    let (a, b) = (factor(0)?, factor(1)?);
    in_region(target, region, |place| gemm(context, scalars, [a.array(), b.array()], place))
}

impl Job {
    /// Lets go of `storage`, and reads it through the output instead. Returns the inputs
    /// changed, or `None`, changing nothing, if one reads anything but exactly `place`.
    pub(super) fn release(
        &mut self,
        storage: &Storage,
        place: &Layout,
    ) -> Option<SmallVec<[usize; 2]>> {
        let aliases: SmallVec<[usize; 2]> = self.readers_of(storage).collect();
        if !aliases.iter().all(|&input| self.layout_of(input).coincides(place)) {
            return None;
        }
        aliases.iter().for_each(|&input| self.inputs[input] = None);
        Some(aliases)
    }
}
