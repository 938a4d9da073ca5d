//! A program as a list of kernel calls over registers.

use ndweave_core::{DType, dtype};
use smallvec::SmallVec;

use crate::kernels::{Chain, Code, Kernel, Link};
use crate::tuning;

/// The number of a pointer that a frame keeps: to a load's tile, or to a step's result.
pub(crate) type Slot = usize;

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

/// A slot that no step computes.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub slot: Slot,
    /// The number of an input, or of a constant's instruction.
    pub source: usize,
    /// The size of an element.
    pub width: usize,
    /// Whether every tile repeats one element, which the kernels take as a scalar.
    pub scalar: bool,
}

/// A program's body, lowered for one instruction set. It holds no lengths, addresses or numbers.
pub(crate) struct Lowered {
    pub loads: Vec<Leaf>,
    pub(super) constants: Vec<Leaf>,
    pub(super) steps: Vec<Step>,
    pub(super) results: SmallVec<[Slot; 2]>,
    /// The register behind each slot. Leaves have the first, and a step's differs from its operands'.
    pub(super) registers: Vec<usize>,
    pub(super) register_count: usize,
    /// The widest element in any register.
    pub(super) widest: usize,
    /// Whether a tile must fit a register, even if all operands and results are used in place.
    pub needs_registers: bool,
    /// Whether a tile passes from one loop to another.
    pub(super) has_stages: bool,
    /// Whether one of those loops is a [`Call::Long`].
    has_long_stage: bool,
    /// The dtype of the first result.
    pub(super) dtype: DType,
    /// The time per element, in additions, if no input has to be gathered.
    pub cost: usize,
}

impl Lowered {
    /// Code with no steps yet, whose first result is of `dtype`.
    pub(super) fn new(dtype: DType) -> Lowered {
        Lowered {
            loads: Vec::new(),
            constants: Vec::new(),
            steps: Vec::new(),
            results: SmallVec::new(),
            registers: Vec::new(),
            register_count: 0,
            widest: dtype::working(dtype).itemsize(),
            needs_registers: true,
            has_stages: false,
            has_long_stage: false,
            dtype,
            cost: 1,
        }
    }

    /// Whether the last step may write over one of its operands.
    #[inline]
    pub fn may_overwrite(&self) -> bool {
        matches!(self.steps.last(), Some(Step { call: Call::Chain { .. }, .. }))
    }

    /// The number of calls per tile.
    #[inline]
    pub fn calls(&self) -> usize {
        self.steps.len()
    }

    /// Whether a run on `size` elements may gain by prefetching its inputs. With no long loop to hide
    /// behind, the CPU does better alone.
    #[inline]
    pub fn prefetches(&self, size: usize) -> bool {
        self.has_long_stage && size.saturating_mul(self.widest) >= tuning::MIN_PREFETCHED_BYTES
    }

    /// Whether `slot` is a load or a constant.
    pub(super) fn is_leaf(&self, slot: Slot) -> bool {
        self.registers[slot] < self.loads.len() + self.constants.len()
    }

    /// Completes the code once it has all its steps.
    pub(super) fn finish(&mut self) {
        let loops = |steps: &[Step]| {
            steps.iter().filter(|step| !matches!(step.call, Call::Scalar(..))).count()
        };
        self.needs_registers = loops(&self.steps) > 1
            || self.results.len() > 1
            || self.constants.iter().any(|constant| !constant.scalar);
        self.share_registers();
        self.join_chains();
        self.has_stages = loops(&self.steps) > 1;
        self.has_long_stage =
            self.has_stages && self.steps.iter().any(|step| matches!(step.call, Call::Long(..)));
    }

    /// Lets each step write over a value that is dead by then. Leaves keep their own registers.
    fn share_registers(&mut self) {
        let mut last_use = vec![usize::MAX; self.registers.len()];
        for (time, step) in self.steps.iter().enumerate() {
            step.call.operands().for_each(|slot| last_use[slot] = time);
        }
        for (register, &Leaf { slot, .. }) in self.loads.iter().chain(&self.constants).enumerate() {
            (self.registers[slot], last_use[slot]) = (register, usize::MAX);
        }
        // Joined chains take turns, so a later one must not write over an earlier one's scalar.
        let scalars = self.steps.iter().filter(|step| matches!(step.call, Call::Scalar(..)));
        let lasting = scalars.map(|step| &step.out).chain(&self.results);
        lasting.for_each(|&slot| last_use[slot] = usize::MAX);
        let (mut free, mut fresh) = (Vec::new(), self.loads.len() + self.constants.len()..);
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
        self.register_count = fresh.start;
    }

    /// Makes each run of chains on one dtype into one chain. Registers must be shared first, since a
    /// joined chain does not show what it writes on the way.
    fn join_chains(&mut self) {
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
