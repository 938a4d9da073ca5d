//! Turning a `Program` into calls of kernels, once for all its tiles.

use ndweave_core::{DType, Instr, Program, Value, dtype};
use smallvec::{SmallVec, smallvec};

use super::chains::{Facts, Finder, Operand};
use super::load::Load;
use super::plan::{Call, Plan, Slot, Step};
use super::{Walk, copy};
use crate::kernels::{self, Kernel, Link};
use crate::simd::Level;

/// The cost, in additions, from which an operation is a [`Call::Long`].
const LONG: u32 = 10;

impl<'a> Plan<'a> {
    /// Lowers `program` for tiles that never cross a multiple of `period`.
    pub fn new(program: &'a Program, walks: &[Walk<'a>], period: usize) -> Plan<'a> {
        Plan::with_results(program, &[program.result()], walks, period)
    }

    /// As [`Plan::new`], for any of the program's values.
    pub fn with_results(
        program: &'a Program,
        results: &[Value],
        walks: &[Walk<'a>],
        period: usize,
    ) -> Plan<'a> {
        let mut facts: SmallVec<[_; 16]> = smallvec![Facts::default(); program.instrs().len()];
        results.iter().for_each(|&result| facts[result].readers += 1);
        for (value, (instr, _)) in program.instrs().iter().enumerate() {
            for (k, &operand) in instr.operands().iter().enumerate() {
                facts[operand].readers += usize::from(!instr.operands()[..k].contains(&operand));
            }
            facts[value].uniform = match instr {
                Instr::Load(k) => {
                    walks[*k].axes[0].stride == 0 && walks[*k].row().is_multiple_of(period)
                }
                _ => instr.operands().iter().all(|&operand| facts[operand].uniform),
            };
        }
        let (size, dtype) = (program.size(), program.dtype_of(results[0]));
        let plan = Plan {
            loads: Vec::with_capacity(facts.len()),
            steps: Vec::with_capacity(facts.len()),
            results: SmallVec::new(),
            registers: Vec::with_capacity(facts.len()),
            widest: dtype::working(dtype).itemsize(),
            streams: Vec::new(),
            needs_registers: true,
            size,
            period,
            dtype,
            cost: 1,
        };
        let (level, slots) = (Level::current(), vec![Default::default(); facts.len()]);
        let mut lowering = Lowering { program, walks, level, facts, slots, plan };
        for &result in results {
            let slot = lowering.slot(result, Form { scalar: false, widened: false });
            lowering.plan.results.push(slot);
        }
        lowering.plan.share_registers();
        lowering.plan.join_chains();
        lowering.plan.choose_streams();
        lowering.plan
    }
}

/// A way to hold a value.
#[derive(Clone, Copy)]
struct Form {
    /// As one element, which needs the value to be uniform.
    scalar: bool,
    /// As `f32`, if it is a half float.
    widened: bool,
}

struct Lowering<'a, 'w> {
    program: &'a Program,
    walks: &'w [Walk<'a>],
    level: Level,
    facts: SmallVec<[Facts; 16]>,
    /// The slots of the forms made so far of each value.
    slots: Vec<[[Option<Slot>; 2]; 2]>,
    plan: Plan<'a>,
}

impl<'a> Lowering<'a, '_> {
    /// The slot that holds `value` in `form`, adding whatever makes it.
    fn slot(&mut self, value: Value, form: Form) -> Slot {
        let dtype = self.program.dtype_of(value);
        let form = Form { widened: form.widened && dtype::working(dtype) != dtype, ..form };
        let (row, column) = (usize::from(form.scalar), usize::from(form.widened));
        if let Some(slot) = self.slots[value][row][column] {
            return slot;
        }
        let slot = self.make(value, form);
        self.slots[value][row][column] = Some(slot);
        slot
    }

    fn make(&mut self, value: Value, form: Form) -> Slot {
        let (instr, dtype) = &self.program.instrs()[value];
        let (dtype, scalar) = (*dtype, form.scalar);
        if form.widened {
            let narrow = self.slot(value, Form { widened: false, ..form });
            return self.cast(narrow, dtype, DType::F32, scalar);
        }
        if !scalar
            && !self.facts[value].uniform
            && let Some(slot) = self.chain(value, dtype)
        {
            return slot;
        }
        match instr {
            Instr::Load(input) => self.load(self.walks[*input].clone(), scalar),
            Instr::Const(number) => self.load(Walk::repeating(number, self.plan.size), scalar),
            _ if self.facts[value].uniform && !scalar => {
                let element = self.slot(value, Form { scalar: true, ..form });
                self.step(copy::splat(dtype.itemsize()), &[element], dtype, false)
            }
            Instr::Cast(source) => {
                let slot = self.slot(*source, form);
                self.cast(slot, self.program.dtype_of(*source), dtype, scalar)
            }
            Instr::Apply(op, operands) => {
                self.plan.cost += op.cost() as usize;
                let (level, working) = (self.level, dtype::working(dtype));
                if working != dtype
                    && let Some(kernel) = kernels::on_halves(level, *op)
                {
                    let operand = self.slot(operands[0], form);
                    return self.step(kernel, &[operand], dtype, scalar);
                }
                let operand = dtype::working(self.program.dtype_of(operands[operands.len() - 1]));
                let find = |scalars| kernels::apply(level, *op, operand, scalars);
                let slot = self.call(find, operands, working, scalar);
                if let Some(Step { call, .. }) = self.plan.steps.last_mut()
                    && let Call::Tile(kernel, [operand, ..]) = *call
                    && op.arity() == 1
                    && op.cost() >= LONG
                {
                    *call = Call::Long(kernel, operand);
                }
                if working == dtype { slot } else { self.cast(slot, working, dtype, scalar) }
            }
        }
    }

    /// Computes `value` in one loop with the arithmetic that leads to it, if there is any.
    fn chain(&mut self, value: Value, dtype: DType) -> Option<Slot> {
        // A chain handles less than a block slowly.
        let fills_block = self.plan.period.saturating_mul(dtype.itemsize()) >= kernels::BLOCK_BYTES;
        let run = kernels::chain(self.level, dtype).filter(|_| fills_block)?;
        let found = Finder { program: self.program, facts: &self.facts }.ending_in(value)?;
        let is_needed = found.operations > 1 || self.facts[value].feeds_chain;
        let slot = |lowering: &mut Self, value: Value, scalar| {
            lowering.facts[value].feeds_chain |= is_needed;
            lowering.slot(value, Form { scalar, widened: false })
        };
        let head = slot(self, found.head, false);
        // With no chain to join, one operation is quicker in its own loop.
        if !is_needed
            && !matches!(self.plan.steps.last(), Some(Step { call: Call::Chain { .. }, .. }))
        {
            return None;
        }
        self.plan.cost += found.cost;
        let link = |link: &Link<_>| Link {
            code: link.code,
            operands: link.operands.map(|operand| match operand {
                Operand::Each(value) => slot(self, value, false),
                Operand::One(value) => slot(self, value, true),
                Operand::Ignored => head,
            }),
        };
        let links = found.links.iter().map(link).collect();
        Some(self.push(Call::Chain { run, dtype, head, links }, dtype))
    }

    /// Adds a step with the kernel from `find` that takes the most uniform operands as scalars.
    fn call(
        &mut self,
        find: impl Fn(u8) -> Option<Kernel>,
        operands: &[Value],
        dtype: DType,
        scalar: bool,
    ) -> Slot {
        let is_uniform = |k: usize| u8::from(self.facts[operands[k]].uniform && !scalar) << k;
        let uniform: u8 = (0..operands.len()).map(is_uniform).sum();
        let subsets = [0b110, 0b101, 0b011, 0b100, 0b010, 0b001, 0]
            .into_iter()
            .filter(|set| set & !uniform == 0);
        let found = subsets.into_iter().find_map(|set| Some((find(set)?, set)));
        let (kernel, scalars) = found.expect("every operation has a loop without scalars");
        let form = |k: usize| Form { scalar: scalar || scalars >> k & 1 == 1, widened: true };
        let slots: SmallVec<[Slot; 3]> =
            (0..operands.len()).map(|k| self.slot(operands[k], form(k))).collect();
        self.step(kernel, &slots, dtype, scalar)
    }

    fn cast(&mut self, slot: Slot, from: DType, to: DType, scalar: bool) -> Slot {
        self.plan.cost += 1;
        self.step(kernels::cast(self.level, from, to), &[slot], to, scalar)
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
        self.plan.steps.push(Step { call, out });
        out
    }

    fn load(&mut self, walk: Walk<'a>, scalar: bool) -> Slot {
        let slot = self.new_slot(walk.width);
        self.plan.cost +=
            2 * usize::from(!scalar && !walk.has_dense_rows() && walk.axes[0].stride != 0);
        self.plan.loads.push((slot, Load { walk, scalar }));
        slot
    }

    fn new_slot(&mut self, width: usize) -> Slot {
        self.plan.widest = self.plan.widest.max(width);
        self.plan.registers.push(0);
        self.plan.registers.len() - 1
    }
}
