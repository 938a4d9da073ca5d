//! Turning a `Program` into calls of kernels, once for all its tiles.

use ndweave_core::{DType, Instr, Op, Program, Value, dtype};
use smallvec::SmallVec;

use super::load::Load;
use super::{TILE, Walk, copy};
use crate::kernels::{self, Kernel};
use crate::simd::Level;

/// The number of a pointer that a machine keeps: to a load's tile, or to a step's result.
pub(super) type Slot = usize;

/// One call of a kernel.
pub(super) struct Step {
    pub kernel: Kernel,
    pub out: Slot,
    pub operands: [Slot; 3],
    /// Whether it makes one element rather than a tile, from operands that are all scalars.
    pub scalar: bool,
}

/// A program, lowered for one order of iteration and one instruction set.
pub(crate) struct Plan<'a> {
    pub(super) loads: Vec<(Slot, Load<'a>)>,
    pub(super) steps: Vec<Step>,
    pub(super) result: Slot,
    /// The register behind each slot. A step's differs from those of its operands.
    pub(super) registers: Vec<usize>,
    /// The widest element in any register.
    pub(super) widest: usize,
    /// The slots and widths of the loads whose next tiles are fetched during the arithmetic.
    pub(super) streams: Vec<(Slot, usize)>,
    /// How many elements of a whole tile are fetched before each step.
    pub(super) portion: usize,
    pub(super) size: usize,
    pub(super) period: usize,
    pub(super) dtype: DType,
    cost: usize,
}

impl<'a> Plan<'a> {
    /// Lowers `program` for tiles that never cross a multiple of `period`.
    pub fn new(program: &'a Program, walks: &[Walk<'a>], period: usize) -> Plan<'a> {
        let mut forms = vec![Forms::default(); program.instrs().len()];
        for (value, (instr, _)) in program.instrs().iter().enumerate() {
            instr.operands().iter().for_each(|&operand| forms[operand].uses += 1);
            forms[value].uniform = match instr {
                Instr::Load(k) => {
                    walks[*k].axes[0].stride == 0 && walks[*k].row().is_multiple_of(period)
                }
                _ => instr.operands().iter().all(|&operand| forms[operand].uniform),
            };
        }
        let (size, dtype) = (program.size(), program.dtype());
        let plan = Plan {
            loads: Vec::with_capacity(forms.len()),
            steps: Vec::with_capacity(forms.len()),
            result: 0,
            registers: Vec::with_capacity(forms.len()),
            widest: dtype::working(dtype).size(),
            streams: Vec::new(),
            portion: 0,
            size,
            period,
            dtype,
            cost: 1,
        };
        let mut lowering = Lowering { program, walks, level: Level::current(), forms, plan };
        lowering.plan.result =
            lowering.slot(program.result(), Form { scalar: false, widened: false });
        lowering.plan.share_registers();
        lowering.plan.choose_streams();
        lowering.plan
    }

    /// The work of running every tile, in additions.
    pub fn work(&self) -> usize {
        self.size.saturating_mul(self.cost)
    }

    /// Whether the next tile is fetched during the arithmetic on this one.
    pub fn prefetches(&self) -> bool {
        !self.streams.is_empty()
    }

    /// Picks the loads to prefetch. With little arithmetic to hide behind, the CPU does better alone.
    fn choose_streams(&mut self) {
        /// A smaller operand is likely to be in cache.
        const MIN_BYTES: usize = 2 << 20;
        // In the benchmark GELU gains a tenth, and AdaGrad and every cheaper row lose.
        const MIN_STEPS: usize = 4;
        const MIN_COST: usize = 20;
        if self.steps.len() < MIN_STEPS || self.cost < MIN_COST {
            return;
        }
        let large = |walk: &Walk<'_>| {
            walk.has_dense_rows() && walk.row() >= TILE && walk.footprint() >= MIN_BYTES
        };
        let loads = self.loads.iter().filter(|(_, load)| large(&load.walk));
        let leads = |walk: &Walk<'_>| !loads.clone().any(|(_, other)| walk.trails(&other.walk));
        let leaders = loads.clone().filter(|(_, load)| leads(&load.walk));
        self.streams = leaders.map(|(slot, load)| (*slot, load.walk.width)).collect();
        self.portion = TILE.div_ceil(self.steps.len());
    }

    /// Lets each step write over a value that is dead by then. Loads keep their own registers.
    fn share_registers(&mut self) {
        let mut last_use: SmallVec<[usize; 32]> =
            smallvec::smallvec![usize::MAX; self.registers.len()];
        for (time, step) in self.steps.iter().enumerate() {
            step.operands.iter().for_each(|&slot| last_use[slot] = time);
        }
        for (register, &(slot, _)) in self.loads.iter().enumerate() {
            (self.registers[slot], last_use[slot]) = (register, usize::MAX);
        }
        let (mut free, mut fresh) = (SmallVec::<[usize; 8]>::new(), self.loads.len()..);
        for (time, step) in self.steps.iter().enumerate() {
            self.registers[step.out] =
                free.pop().or_else(|| fresh.next()).expect("an endless range");
            for slot in step.operands {
                if last_use[slot] == time {
                    last_use[slot] = usize::MAX;
                    free.push(self.registers[slot]);
                }
            }
        }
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

/// What is known of a value, and the slots of the forms made so far.
#[derive(Clone, Default)]
struct Forms {
    uses: usize,
    /// Whether it is the same throughout each tile.
    uniform: bool,
    slots: [[Option<Slot>; 2]; 2],
}

struct Lowering<'a, 'w> {
    program: &'a Program,
    walks: &'w [Walk<'a>],
    level: Level,
    forms: Vec<Forms>,
    plan: Plan<'a>,
}

impl<'a> Lowering<'a, '_> {
    /// The slot that holds `value` in `form`, adding whatever makes it.
    fn slot(&mut self, value: Value, form: Form) -> Slot {
        let dtype = self.program.dtype_of(value);
        let form = Form { widened: form.widened && dtype::working(dtype) != dtype, ..form };
        let (row, column) = (usize::from(form.scalar), usize::from(form.widened));
        if let Some(slot) = self.forms[value].slots[row][column] {
            return slot;
        }
        let slot = self.make(value, form);
        self.forms[value].slots[row][column] = Some(slot);
        slot
    }

    fn make(&mut self, value: Value, form: Form) -> Slot {
        let (instr, dtype) = &self.program.instrs()[value];
        let (dtype, scalar) = (*dtype, form.scalar);
        if form.widened {
            let narrow = self.slot(value, Form { widened: false, ..form });
            return self.cast(narrow, dtype, DType::F32, scalar);
        }
        match instr {
            Instr::Load(input) => self.load(self.walks[*input].clone(), scalar),
            Instr::Const(number) => self.load(Walk::repeating(number, self.plan.size), scalar),
            _ if self.forms[value].uniform && !scalar => {
                let element = self.slot(value, Form { scalar: true, ..form });
                self.step(copy::splat(dtype.size()), &[element], dtype, false)
            }
            Instr::Cast(source) => {
                let slot = self.slot(*source, form);
                self.cast(slot, self.program.dtype_of(*source), dtype, scalar)
            }
            Instr::Apply(op, operands) => {
                self.plan.cost += op.cost() as usize;
                let working = dtype::working(dtype);
                let slot = self.pair(*op, operands, dtype, scalar).unwrap_or_else(|| {
                    let (level, operand) = (self.level, self.operand_dtype(operands));
                    let find = |scalars| kernels::apply(level, *op, operand, scalars);
                    self.call(find, operands, working, scalar).expect("every operation has a loop")
                });
                if working == dtype { slot } else { self.cast(slot, working, dtype, scalar) }
            }
        }
    }

    fn operand_dtype(&self, operands: &[Value]) -> DType {
        dtype::working(self.program.dtype_of(operands[operands.len() - 1]))
    }

    /// Computes `second` and one of its operands in one loop, saving a trip through a register.
    fn pair(&mut self, second: Op, operands: &[Value], dtype: DType, scalar: bool) -> Option<Slot> {
        if scalar || !matches!(dtype, DType::F32 | DType::F64) || operands.len() > 2 {
            return None;
        }
        (0..operands.len()).find_map(|side| {
            let (inner, other) = (operands[side], operands[operands.len() - 1 - side]);
            let Instr::Apply(first, sources) = &self.program.instrs()[inner].0 else { return None };
            let uses_here = operands.iter().filter(|&&operand| operand == inner).count();
            if self.forms[inner].uses > uses_here || self.forms[inner].uniform || sources.len() > 2
            {
                return None;
            }
            // An operand that a loop ignores is passed as a copy of the first.
            let (second, c) = match second {
                _ if inner != other => (second, other),
                Op::Multiply | Op::Square => (Op::Square, sources[0]),
                _ => return None,
            };
            let (level, operand) = (self.level, self.operand_dtype(sources));
            let used = 1 | u8::from(sources.len() == 2) << 1 | u8::from(inner != other) << 2;
            let find = |scalars: u8| match scalars & !used {
                0 => kernels::pair(level, *first, second, side == 1, operand, scalars),
                _ => None,
            };
            let slot =
                self.call(find, &[sources[0], sources[sources.len() - 1], c], dtype, false)?;
            self.plan.cost += first.cost() as usize;
            Some(slot)
        })
    }

    /// Adds a step with the kernel from `find` that takes the most uniform operands as scalars.
    fn call(
        &mut self,
        find: impl Fn(u8) -> Option<Kernel>,
        operands: &[Value],
        dtype: DType,
        scalar: bool,
    ) -> Option<Slot> {
        let is_uniform = |k: usize| u8::from(self.forms[operands[k]].uniform && !scalar) << k;
        let uniform: u8 = (0..operands.len()).map(is_uniform).sum();
        let subsets = [0b110, 0b101, 0b011, 0b100, 0b010, 0b001, 0]
            .into_iter()
            .filter(|set| set & !uniform == 0);
        let (kernel, scalars) = subsets.into_iter().find_map(|set| Some((find(set)?, set)))?;
        let form = |k: usize| Form { scalar: scalar || scalars >> k & 1 == 1, widened: true };
        let slots: SmallVec<[Slot; 3]> =
            (0..operands.len()).map(|k| self.slot(operands[k], form(k))).collect();
        Some(self.step(kernel, &slots, dtype, scalar))
    }

    fn cast(&mut self, slot: Slot, from: DType, to: DType, scalar: bool) -> Slot {
        self.plan.cost += 1;
        self.step(kernels::cast(self.level, from, to), &[slot], to, scalar)
    }

    fn step(&mut self, kernel: Kernel, operands: &[Slot], dtype: DType, scalar: bool) -> Slot {
        let out = self.new_slot(dtype.size());
        let operands = [0, 1, 2].map(|k| operands[k.min(operands.len() - 1)]);
        self.plan.steps.push(Step { kernel, out, operands, scalar });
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
