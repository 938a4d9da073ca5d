//! A program as a list of kernel calls over registers.

use ndweave_core::{DType, dtype};
use smallvec::SmallVec;

use crate::kernels::Kernel;
use crate::{compiler, tuning};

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
}

impl Call {
    fn operands(&self) -> impl Iterator<Item = Slot> {
        let slots = match self {
            Call::Tile(_, slots) | Call::Scalar(_, slots) => &slots[..],
            Call::Long(_, slot) => std::slice::from_ref(slot),
        };
        slots.iter().copied()
    }
}

/// One loop that does the work of all the steps, but for elements that fail its guards. Its streams are
/// numbered as the slots are.
pub(super) struct Compiled {
    pub kernel: compiler::Kernel,
    /// The slot in which the steps leave each result, and the size of its elements.
    pub interpreted: Vec<(Slot, usize)>,
    /// The slots of the memory that it fetches for later.
    pub fetched: SmallVec<[Slot; 2]>,
}

/// A slot that no step computes.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub slot: Slot,
    /// The number of an input, or of a constant's instruction.
    pub source: usize,
    /// The size of an element.
    pub width: usize,
    /// The distance between the elements that it must be bound to. It is 0 for a scalar, and only compiled
    /// code takes any other but 1.
    pub step: isize,
}

impl Leaf {
    /// Whether every tile repeats one element.
    #[inline]
    pub fn is_scalar(&self) -> bool {
        self.step == 0
    }

    /// Its step in bytes.
    #[inline]
    pub fn stride(&self) -> isize {
        self.step * self.width as isize
    }
}

/// A program's body, lowered for one instruction set. It holds no lengths, addresses or numbers.
pub(crate) struct Lowered {
    pub loads: Vec<Leaf>,
    pub(super) constants: Vec<Leaf>,
    pub(super) steps: Vec<Step>,
    pub(super) compiled: Option<Compiled>,
    pub(super) results: SmallVec<[Slot; 2]>,
    /// The register behind each slot. A step's differs from its operands', and a scalar constant's is unused.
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
            compiled: None,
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

    /// Whether the result may be written over an operand.
    #[inline]
    pub fn may_overwrite(&self) -> bool {
        self.compiled.is_some()
    }

    /// The number of calls per tile.
    #[inline]
    pub fn calls(&self) -> usize {
        if self.compiled.is_some() { 1 } else { self.steps.len() }
    }

    /// Whether a run on `size` elements may gain by prefetching its inputs. With no long loop to hide
    /// behind, the CPU does better alone.
    #[inline]
    pub fn prefetches(&self, size: usize) -> bool {
        self.has_long_stage && size.saturating_mul(self.widest) >= tuning::MIN_PREFETCHED_BYTES
    }

    /// Whether `slot` is a load or a constant.
    pub(super) fn is_leaf(&self, slot: Slot) -> bool {
        self.loads.iter().chain(&self.constants).any(|leaf| leaf.slot == slot)
    }

    /// Completes the code once it has all its steps.
    pub(super) fn finish(&mut self) {
        let loops = self.steps.iter().filter(|step| !matches!(step.call, Call::Scalar(..)));
        self.has_stages = loops.count() > 1;
        self.has_long_stage =
            self.has_stages && self.steps.iter().any(|step| matches!(step.call, Call::Long(..)));
        self.needs_registers = self.has_stages
            || self.results.len() > 1
            || self.constants.iter().any(|constant| !constant.is_scalar());
        self.share_registers();
    }

    /// A new slot in finished code, with a register that no step uses.
    pub(super) fn lasting_slot(&mut self) -> Slot {
        self.registers.push(self.register_count);
        self.register_count += 1;
        self.registers.len() - 1
    }

    /// The code with a `compiled` loop, which gives its results.
    pub(super) fn with(self, compiled: Compiled) -> Lowered {
        Lowered {
            compiled: Some(compiled),
            needs_registers: self.results.len() > 1,
            has_stages: false,
            has_long_stage: false,
            ..self
        }
    }

    /// Lets each step write over a value that is dead by then. Leaves keep their own registers.
    fn share_registers(&mut self) {
        let mut last_use = vec![usize::MAX; self.registers.len()];
        for (time, step) in self.steps.iter().enumerate() {
            step.call.operands().for_each(|slot| last_use[slot] = time);
        }
        let (mut free, mut fresh) = (Vec::new(), 0..);
        let held =
            self.loads.iter().chain(self.constants.iter().filter(|constant| !constant.is_scalar()));
        held.zip(&mut fresh).for_each(|(leaf, register)| self.registers[leaf.slot] = register);
        self.loads.iter().chain(&self.constants).for_each(|leaf| last_use[leaf.slot] = usize::MAX);
        self.results.iter().for_each(|&slot| last_use[slot] = usize::MAX);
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
}
