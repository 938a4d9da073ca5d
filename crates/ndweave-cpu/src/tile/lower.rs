//! Turning a program's body into calls of kernels.

use ndweave_core::{DType, Instr, Op, Program, Value, dtype};
use smallvec::SmallVec;

use super::copy;
use super::lowered::{Call, Compiled, Leaf, Lowered, Slot, Step};
use super::variant::Variant;
use crate::compiler::{self, Stream};
use crate::kernels::{self, Kernel};

/// The cost, in additions, from which an operation is a [`Call::Long`].
const LONG: u32 = 10;
/// Beyond so many leaves, one that must be repeated to fill a tile gets no register of its own.
const MANY_LEAVES: usize = 32;

/// The interpreter's code that gives `results`. It is right for any program with the same body.
#[inline(never)]
pub(super) fn lower(program: &Program, results: &[Value], variant: Variant) -> Lowered {
    Lowering::new(program, results, variant, false).code
}

/// As [`lower`], with a compiled loop to go before the interpreter's, if there can be one.
#[inline(never)]
pub(super) fn compile(program: &Program, results: &[Value], variant: Variant) -> Option<Lowered> {
    let Lowering { mut code, leaves, .. } = Lowering::new(program, results, variant, true);
    let mut interpreted = Vec::new();
    for (k, &result) in results.iter().enumerate() {
        interpreted.push((code.results[k], program.dtype_of(result).itemsize()));
        code.results[k] = code.lasting_slot();
    }
    let stores: Vec<_> = results.iter().copied().zip(code.results.iter().copied()).collect();
    let fetched: SmallVec<_> =
        (0..if variant.fetches { 2 } else { 0 }).map(|_| code.lasting_slot()).collect();
    let kernel =
        compiler::compile(program, &leaves, &stores, &fetched, variant.level, variant.overwrites)?;
    Some(code.with(Compiled { kernel, interpreted, fetched }))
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
    /// Whether the code will be compiled. Each load and constant then has just one slot.
    is_compiled: bool,
    /// Whether each value is the same throughout each tile.
    is_uniform: Vec<bool>,
    leaves: Vec<(Value, Stream)>,
    /// The slots of the forms made so far of each value.
    slots: Vec<[[Option<Slot>; 2]; 2]>,
    /// What is still to be made, the last first.
    wanted: Vec<(Value, Form)>,
    code: Lowered,
}

impl<'a> Lowering<'a> {
    fn new(program: &'a Program, results: &[Value], variant: Variant, is_compiled: bool) -> Self {
        let mut is_uniform = Vec::with_capacity(program.instrs().len());
        for (instr, _) in program.instrs() {
            is_uniform.push(match *instr {
                Instr::Load(input) => variant.step(input) == 0,
                _ => instr.operands().iter().all(|&operand| is_uniform[operand]),
            });
        }
        let mut lowering = Lowering {
            program,
            variant,
            is_compiled,
            slots: vec![Default::default(); is_uniform.len()],
            is_uniform,
            leaves: Vec::new(),
            wanted: Vec::new(),
            code: Lowered::new(program.dtype_of(results[0])),
        };
        for &result in results {
            let slot = lowering.make_all(result);
            lowering.code.results.push(slot);
        }
        lowering.code.finish();
        lowering
    }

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
        // The interpreter's caller repeats a leaf less often than once for each tile.
        let is_repeated_here =
            self.is_compiled || !instr.operands().is_empty() || self.leaves.len() >= MANY_LEAVES;
        Some(match instr {
            _ if self.is_uniform[value] && !scalar && is_repeated_here => {
                let element = self.slot(value, Form { scalar: true, ..form })?;
                self.step(copy::splat(dtype.itemsize()), &[element], dtype, false)
            }
            Instr::Load(input) => {
                let leaf = self.leaf(value, *input, scalar);
                self.code.loads.push(leaf);
                leaf.slot
            }
            Instr::Const(_) => {
                let leaf = self.leaf(value, value, scalar);
                self.code.constants.push(leaf);
                leaf.slot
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
        let is_uniform = |k: usize| u8::from(self.is_uniform[operands[k]] && !scalar) << k;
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

    fn leaf(&mut self, value: Value, source: usize, scalar: bool) -> Leaf {
        let width = self.program.dtype_of(value).itemsize();
        let slot = self.new_slot(width);
        let step = match self.program.instrs()[value].0 {
            _ if scalar => 0,
            Instr::Load(input) if self.is_compiled => self.variant.step(input),
            _ => 1,
        };
        self.leaves.push((value, Stream { number: slot, step }));
        Leaf { slot, source, width, step }
    }

    fn new_slot(&mut self, width: usize) -> Slot {
        self.code.widest = self.code.widest.max(width);
        self.code.registers.push(0);
        self.code.registers.len() - 1
    }
}
