//! A program as a list of kernel calls over registers.

use ndweave_core::DType;
use smallvec::SmallVec;

use super::load::Load;
use super::{TILE, Walk};
use crate::kernels::{Chain, Code, Kernel, Link};

/// The number of a pointer that a machine keeps: to a load's tile, or to a step's result.
pub(super) type Slot = usize;

/// One call of a kernel.
pub(super) struct Step {
    pub call: Call,
    pub out: Slot,
}

pub(super) enum Call {
    /// One operation on a tile.
    Tile(Kernel, [Slot; 3]),
    /// A unary operation that takes long enough to prefetch behind.
    Long(Kernel, Slot),
    /// One operation on scalars, which gives a scalar.
    Scalar(Kernel, [Slot; 3]),
    /// Several operations on a tile.
    Chain { run: Chain, dtype: DType, head: Slot, links: Vec<Link<Slot>> },
}

impl Call {
    fn operands(&self) -> impl Iterator<Item = Slot> {
        let (slots, links) = match self {
            Call::Tile(_, slots) | Call::Scalar(_, slots) => (&slots[..], &[][..]),
            Call::Long(_, slot) => (std::slice::from_ref(slot), &[][..]),
            Call::Chain { head, links, .. } => (std::slice::from_ref(head), &links[..]),
        };
        slots.iter().copied().chain(links.iter().flat_map(|link| link.operands))
    }
}

/// A program, lowered for one order of iteration and one instruction set.
pub(crate) struct Plan<'a> {
    pub(super) loads: Vec<(Slot, Load<'a>)>,
    pub(super) steps: Vec<Step>,
    pub(super) results: SmallVec<[Slot; 2]>,
    /// The register behind each slot. A step's differs from those of its operands.
    pub(super) registers: Vec<usize>,
    /// The widest element in any register.
    pub(super) widest: usize,
    /// The slots and widths of the loads whose next tiles are fetched during the arithmetic.
    pub(super) streams: Vec<(Slot, usize)>,
    /// Whether a tile must fit a register, even if the result goes straight to its place.
    pub(super) needs_registers: bool,
    pub size: usize,
    pub(super) period: usize,
    pub(super) dtype: DType,
    /// The time per element, in additions.
    pub(super) cost: usize,
}

impl Plan<'_> {
    /// The work of running every tile, in additions.
    pub fn work(&self) -> usize {
        self.size.saturating_mul(self.cost)
    }

    /// Whether the last step may write over one of its operands.
    pub(super) fn may_overwrite(&self) -> bool {
        matches!(self.steps.last(), Some(Step { call: Call::Chain { .. }, .. }))
    }

    /// The number of calls per tile.
    pub fn calls(&self) -> usize {
        self.steps.len()
    }

    /// Whether a tile passes from one loop to another.
    pub(super) fn has_stages(&self) -> bool {
        self.steps.iter().filter(|step| !matches!(step.call, Call::Scalar(..))).count() > 1
    }

    /// Whether the plan [has stages](Plan::has_stages), but waits for memory more than it computes.
    pub fn is_light_and_staged(&self) -> bool {
        self.has_stages() && self.cost < 16
    }

    /// Picks the loads to prefetch. With no long loop to hide behind, the CPU does better alone.
    pub(super) fn choose_streams(&mut self) {
        /// A smaller operand is likely to be in cache.
        const MIN_BYTES: usize = 1 << 20;
        if !self.has_stages() || !self.steps.iter().any(|step| matches!(step.call, Call::Long(..)))
        {
            return;
        }
        let large = |walk: &Walk<'_>| {
            walk.has_dense_rows() && walk.row() >= TILE && walk.footprint() >= MIN_BYTES
        };
        let loads = self.loads.iter().filter(|(_, load)| large(&load.walk));
        let leads = |walk: &Walk<'_>| !loads.clone().any(|(_, other)| walk.trails(&other.walk));
        let leaders = loads.clone().filter(|(_, load)| leads(&load.walk));
        self.streams = leaders.map(|(slot, load)| (*slot, load.walk.width)).collect();
    }

    /// Lets each step write over a value that is dead by then. Loads keep their own registers.
    pub(super) fn share_registers(&mut self) {
        let in_place = |(_, load): &(Slot, Load<'_>)| {
            load.scalar || load.walk.has_dense_rows() && load.walk.row().is_multiple_of(self.period)
        };
        self.needs_registers =
            self.has_stages() || self.results.len() > 1 || !self.loads.iter().all(in_place);
        let mut last_use: SmallVec<[usize; 32]> =
            smallvec::smallvec![usize::MAX; self.registers.len()];
        for (time, step) in self.steps.iter().enumerate() {
            step.call.operands().for_each(|slot| last_use[slot] = time);
        }
        for (register, &(slot, _)) in self.loads.iter().enumerate() {
            (self.registers[slot], last_use[slot]) = (register, usize::MAX);
        }
        // Joined chains take turns, so a later one must not write over an earlier one's scalar.
        let scalars = self.steps.iter().filter(|step| matches!(step.call, Call::Scalar(..)));
        let lasting = scalars.map(|step| &step.out).chain(&self.results);
        lasting.for_each(|&slot| last_use[slot] = usize::MAX);
        let (mut free, mut fresh) = (SmallVec::<[usize; 8]>::new(), self.loads.len()..);
        for (time, step) in self.steps.iter().enumerate() {
            self.registers[step.out] =
                free.pop().or_else(|| fresh.next()).expect("an endless range");
            for slot in step.call.operands() {
                if last_use[slot] == time {
                    last_use[slot] = usize::MAX;
                    free.push(self.registers[slot]);
                }
            }
        }
    }

    /// Makes each run of chains on one dtype into one chain. Registers must be shared first, since a
    /// joined chain does not show what it writes on the way.
    pub(super) fn join_chains(&mut self) {
        /// With more steps there is little memory traffic to hide, and they run a tenth faster apart.
        const MOST: usize = 8;
        if self.steps.len() > MOST {
            return;
        }
        self.steps.dedup_by(|later, earlier| match (&mut earlier.call, &later.call) {
            (
                Call::Chain { dtype, links, .. },
                Call::Chain { dtype: same, head, links: more, .. },
            ) if dtype == same => {
                links.push(Link { code: Code::Next, operands: [*head, earlier.out] });
                links.extend(more);
                earlier.out = later.out;
                true
            }
            _ => false,
        });
    }
}
