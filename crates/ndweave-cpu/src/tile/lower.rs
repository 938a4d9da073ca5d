//! Turning a program's body into calls of kernels.

use ndweave_core::{DType, Instr, Op, Program, Value, dtype};
use smallvec::SmallVec;

use super::chains::{Facts, Finder, Found, Operand};
use super::copy;
use super::lowered::{Call, Leaf, Lowered, Slot, Step};
use crate::kernels::{self, Chain, Kernel, Link};
use crate::simd::Level;

/// The cost, in additions, from which an operation is a [`Call::Long`].
const LONG: u32 = 10;

/// All that lowering knows of a run, apart from the program's body.
#[derive(Clone, Copy)]
pub(crate) struct Variant {
    level: Level,
    /// A bit for each of the first 64 inputs that is the same throughout each tile.
    uniform: u64,
    /// The narrowest elements, in bytes, of which a tile fills a chain's block. A chain is slow on less.
    narrowest_chained: usize,
}

impl Variant {
    /// The variant for tiles of up to `period` elements. `uniform` has an item for each input.
    #[inline]
    pub fn new(level: Level, period: usize, uniform: impl Iterator<Item = bool>) -> Variant {
        let uniform = (0..64).zip(uniform).fold(0, |bits, (k, is)| bits | u64::from(is) << k);
        let fills_block = |width: usize| period >= kernels::BLOCK_BYTES / width;
        let narrowest_chained = if fills_block(4) {
            4
        } else if fills_block(8) {
            8
        } else {
            16
        };
        Variant { level, uniform, narrowest_chained }
    }

    /// A hash of this and `result`, whose high bits are the best mixed.
    #[inline]
    pub(super) fn hash(self, result: Value) -> u64 {
        let rest = (result << 8 | self.narrowest_chained << 2 | self.level.name() as usize) as u64;
        (self.uniform.rotate_left(20) ^ rest).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl PartialEq for Variant {
    #[inline]
    fn eq(&self, other: &Variant) -> bool {
        let key =
            |variant: &Variant| (variant.level.name(), variant.uniform, variant.narrowest_chained);
        key(self) == key(other)
    }
}

/// The code that gives `results`. It is right for any program with the same body.
#[inline(never)]
pub(super) fn lower(program: &Program, results: &[Value], variant: Variant) -> Lowered {
    let count = program.instrs().len();
    let mut facts = vec![Facts::default(); count];
    results.iter().for_each(|&result| facts[result].readers += 1);
    for (value, (instr, _)) in program.instrs().iter().enumerate() {
        for (k, &operand) in instr.operands().iter().enumerate() {
            facts[operand].readers += usize::from(!instr.operands()[..k].contains(&operand));
        }
        facts[value].uniform = match *instr {
            Instr::Load(input) => input < 64 && variant.uniform >> input & 1 == 1,
            _ => instr.operands().iter().all(|&operand| facts[operand].uniform),
        };
    }
    let mut lowering = Lowering {
        program,
        variant,
        facts,
        slots: vec![Default::default(); count],
        is_chained: vec![None; count],
        wanted: Vec::new(),
        code: Lowered::new(program.dtype_of(results[0])),
    };
    for &result in results {
        let slot = lowering.make_all(result);
        lowering.code.results.push(slot);
    }
    lowering.code.finish();
    lowering.code
}

/// A way to hold a value.
#[derive(Clone, Copy)]
struct Form {
    /// As one element, which needs the value to be uniform.
    scalar: bool,
    /// As `f32`, if it is a half float.
    widened: bool,
}

impl Form {
    /// An element for each result, in the value's own dtype.
    const PLAIN: Form = Form { scalar: false, widened: false };
}

/// A depth-first search with a stack of its own, so that a long formula needs no more of the thread's.
///
/// A method that gives `None` has put what it lacks on the stack, and is called again once that is
/// made. So it adds nothing to the code before it has all its operands.
struct Lowering<'a> {
    program: &'a Program,
    variant: Variant,
    facts: Vec<Facts>,
    /// The slots of the forms made so far of each value.
    slots: Vec<[[Option<Slot>; 2]; 2]>,
    /// Whether each value ends a chain, once that is decided.
    is_chained: Vec<Option<bool>>,
    /// What is still to be made, the last first.
    wanted: Vec<(Value, Form)>,
    code: Lowered,
}

impl Lowering<'_> {
    /// The slot that holds `result`, after adding whatever makes it.
    fn make_all(&mut self, result: Value) -> Slot {
        self.wanted.push((result, Form::PLAIN));
        while let Some(&(value, form)) = self.wanted.last() {
            let made = *self.entry(value, form);
            if let Some(slot) = made.or_else(|| self.make(value, form)) {
                *self.entry(value, form) = Some(slot);
                self.wanted.pop();
            }
        }
        self.entry(result, Form::PLAIN).expect("it was wanted")
    }

    fn entry(&mut self, value: Value, form: Form) -> &mut Option<Slot> {
        &mut self.slots[value][usize::from(form.scalar)][usize::from(form.widened)]
    }

    /// The slots that hold `operands`, which are made in this order if they are missing.
    fn slots(&mut self, operands: &[(Value, Form)]) -> Option<SmallVec<[Slot; 4]>> {
        let mut slots = SmallVec::new();
        for &(value, form) in operands.iter().rev() {
            let dtype = self.program.dtype_of(value);
            let form = Form { widened: form.widened && dtype::working(dtype) != dtype, ..form };
            match *self.entry(value, form) {
                Some(slot) => slots.push(slot),
                None => self.wanted.push((value, form)),
            }
        }
        slots.reverse();
        (slots.len() == operands.len()).then_some(slots)
    }

    fn slot(&mut self, value: Value, form: Form) -> Option<Slot> {
        Some(self.slots(&[(value, form)])?[0])
    }

    fn make(&mut self, value: Value, form: Form) -> Option<Slot> {
        let (instr, dtype) = &self.program.instrs()[value];
        let (dtype, scalar) = (*dtype, form.scalar);
        if form.widened {
            let narrow = self.slot(value, Form { widened: false, ..form })?;
            return Some(self.cast(narrow, dtype, DType::F32, scalar));
        }
        if !scalar
            && let Some((run, found)) = self.find_chain(value, dtype)
            && self.is_worth_chaining(value, &found)?
        {
            return self.chain(run, &found, dtype);
        }
        Some(match instr {
            Instr::Load(input) => {
                let leaf = self.leaf(*input, dtype, scalar);
                self.code.loads.push(leaf);
                leaf.slot
            }
            Instr::Const(_) => {
                let leaf = self.leaf(value, dtype, scalar);
                self.code.constants.push(leaf);
                leaf.slot
            }
            _ if self.facts[value].uniform && !scalar => {
                let element = self.slot(value, Form { scalar: true, ..form })?;
                self.step(copy::splat(dtype.itemsize()), &[element], dtype, false)
            }
            Instr::Cast(source) => {
                let slot = self.slot(*source, form)?;
                self.cast(slot, self.program.dtype_of(*source), dtype, scalar)
            }
            Instr::Apply(op, operands) => {
                let slot = self.apply(*op, operands, dtype, scalar)?;
                self.code.cost += op.cost() as usize;
                slot
            }
        })
    }

    /// The arithmetic that leads to `value`, if any can run with it in one loop, and that loop.
    fn find_chain(&self, value: Value, dtype: DType) -> Option<(Chain, Found)> {
        let fills_block = dtype.itemsize() >= self.variant.narrowest_chained;
        if !fills_block || self.facts[value].uniform || self.is_chained[value] == Some(false) {
            return None;
        }
        let run = kernels::chain(self.variant.level, dtype)?;
        Some((run, Finder { program: self.program, facts: &self.facts }.ending_in(value)?))
    }

    /// With no chain to join, one operation is quicker in its own loop.
    fn is_worth_chaining(&mut self, value: Value, found: &Found) -> Option<bool> {
        if self.is_chained[value].is_none() {
            let is_needed = found.operations > 1 || self.facts[value].feeds_chain;
            self.facts[found.head].feeds_chain |= is_needed;
            self.slot(found.head, Form::PLAIN)?;
            for (operand, _) in found.links.iter().flat_map(|link| link.operands).flat_map(needs) {
                self.facts[operand].feeds_chain |= is_needed;
            }
            let last = self.code.steps.last();
            let follows_chain = matches!(last, Some(Step { call: Call::Chain { .. }, .. }));
            self.is_chained[value] = Some(is_needed || follows_chain);
        }
        self.is_chained[value]
    }

    fn chain(&mut self, run: Chain, found: &Found, dtype: DType) -> Option<Slot> {
        let head = self.slot(found.head, Form::PLAIN)?;
        let operands = found.links.iter().flat_map(|link| link.operands);
        let operands = operands.map(|operand| needs(operand).unwrap_or((found.head, Form::PLAIN)));
        let slots = self.slots(&operands.collect::<Vec<_>>())?;
        let links = found.links.iter().zip(slots.as_chunks().0);
        let links = links.map(|(link, &operands)| Link { code: link.code, operands }).collect();
        self.code.cost += found.cost;
        Some(self.push(Call::Chain { run, dtype, head, links }, dtype))
    }

    /// Adds a step with the kernel that takes the most uniform operands as scalars.
    fn apply(&mut self, op: Op, operands: &[Value], dtype: DType, scalar: bool) -> Option<Slot> {
        let (level, working) = (self.variant.level, dtype::working(dtype));
        if working != dtype
            && let Some(kernel) = kernels::on_halves(level, op)
        {
            let operand = self.slot(operands[0], Form { scalar, widened: false })?;
            return Some(self.step(kernel, &[operand], dtype, scalar));
        }
        let operand = dtype::working(self.program.dtype_of(operands[operands.len() - 1]));
        let is_uniform = |k: usize| u8::from(self.facts[operands[k]].uniform && !scalar) << k;
        let uniform: u8 = (0..operands.len()).map(is_uniform).sum();
        let (kernel, scalars) = [0b110, 0b101, 0b011, 0b100, 0b010, 0b001, 0]
            .into_iter()
            .filter(|set| set & !uniform == 0)
            .find_map(|set| Some((kernels::apply(level, op, operand, set)?, set)))
            .expect("every operation has a loop without scalars");
        let form = |k: usize| Form { scalar: scalar || scalars >> k & 1 == 1, widened: true };
        let forms: SmallVec<[_; 3]> = (0..operands.len()).map(|k| (operands[k], form(k))).collect();
        let slots = self.slots(&forms)?;
        let slot = match slots[..] {
            [operand] if !scalar && op.cost() >= LONG => {
                self.push(Call::Long(kernel, operand), working)
            }
            _ => self.step(kernel, &slots, working, scalar),
        };
        Some(if working == dtype { slot } else { self.cast(slot, working, dtype, scalar) })
    }

    fn cast(&mut self, slot: Slot, from: DType, to: DType, scalar: bool) -> Slot {
        self.code.cost += 1;
        self.step(kernels::cast(self.variant.level, from, to), &[slot], to, scalar)
    }

    fn step(&mut self, kernel: Kernel, operands: &[Slot], dtype: DType, scalar: bool) -> Slot {
        let operands = [0, 1, 2].map(|k| operands[k.min(operands.len() - 1)]);
        self.push(
            if scalar { Call::Scalar(kernel, operands) } else { Call::Tile(kernel, operands) },
            dtype,
        )
    }

    fn push(&mut self, call: Call, dtype: DType) -> Slot {
        let out = self.new_slot(dtype.itemsize());
        self.code.steps.push(Step { call, out });
        out
    }

    fn leaf(&mut self, source: usize, dtype: DType, scalar: bool) -> Leaf {
        let width = dtype.itemsize();
        Leaf { slot: self.new_slot(width), source, width, scalar }
    }

    fn new_slot(&mut self, width: usize) -> Slot {
        self.code.widest = self.code.widest.max(width);
        self.code.registers.push(0);
        self.code.registers.len() - 1
    }
}

/// The value that a link's operand is, and the form in which the link reads it.
fn needs(operand: Operand) -> Option<(Value, Form)> {
    match operand {
        Operand::Each(value) => Some((value, Form::PLAIN)),
        Operand::One(value) => Some((value, Form { scalar: true, widened: false })),
        Operand::Ignored => None,
    }
}
