//! The instructions for each operation. Only an instruction's last operand can be in memory.

use super::encode::{Opcode, Place, UNUSED};
use super::memory::{VCVTPH2PS, VCVTPS2PH, VMOVUPS};
use super::{SCRATCH_MASK, X86};
use crate::assembler::{Assembler, Operation, Register};
use crate::op::{Op, Width};

const VBLENDVPS: Opcode = Opcode::new(0x66_0f_3a_4a);
const VPTERNLOGD: Opcode = Opcode::new(0x66_0f_3a_25);
const VPMOVM2D: Opcode = Opcode::new(0xf3_0f_38_38);
const VPMOVQD: Opcode = Opcode::new(0xf3_0f_38_35);
const VCVTPD2PS: Opcode = Opcode::new(0x66_0f_5a).wide(true);
const VSHUFPS: Opcode = Opcode::new(0x0f_c6);
const VPERMPD: Opcode = Opcode::new(0x66_0f_3a_01).wide(true);

/// The instruction that does `op`, for those that take just one.
fn opcode(op: Op, width: Width) -> Opcode {
    let is_double = width == Width::Double;
    let by_width =
        |single, double| Opcode::new(if is_double { double } else { single }).wide(is_double);
    let float = |byte: u32| by_width(0x0f_00 | byte, 0x66_0f_00 | byte);
    match op {
        Op::Add => float(0x58),
        Op::Sub => float(0x5c),
        Op::Mul => float(0x59),
        Op::Div => float(0x5e),
        Op::Sqrt => float(0x51),
        Op::Min => float(0x5d),
        Op::Max => float(0x5f),
        // The directions are in the manual's order, and the 8 keeps it from signalling.
        Op::Round(rounding) => by_width(0x66_0f_3a_08, 0x66_0f_3a_09).immediate(8 | rounding as u8),
        Op::Equal => float(0xc2).immediate(0x00),
        Op::Less => float(0xc2).immediate(0x11),
        Op::LessEqual => float(0xc2).immediate(0x12),
        Op::IntAdd => by_width(0x66_0f_fe, 0x66_0f_d4),
        Op::IntSub => by_width(0x66_0f_fa, 0x66_0f_fb),
        Op::IntMul => by_width(0x66_0f_38_40, 0x66_0f_f4),
        Op::IntEqual => by_width(0x66_0f_76, 0x66_0f_38_29),
        Op::IntGreater => by_width(0x66_0f_66, 0x66_0f_38_37),
        Op::ShiftLeft => Opcode::new(0x66_0f_38_47).wide(is_double),
        Op::ShiftRight => Opcode::new(0x66_0f_38_45).wide(is_double),
        Op::And => Opcode::new(0x66_0f_db),
        Op::AndNot => Opcode::new(0x66_0f_df),
        Op::Or => Opcode::new(0x66_0f_eb),
        Op::Xor => Opcode::new(0x66_0f_ef),
        Op::Permute => Opcode::new(0x66_0f_38_36),
        Op::IntToFloat => Opcode::new(0x0f_5b),
        Op::FloatToInt => Opcode::new(0xf3_0f_5b),
        Op::Widen => Opcode::new(0x0f_5a).fraction(2),
        Op::IntWiden => Opcode::new(0x66_0f_38_25).fraction(2),
        _ => unreachable!("{op:?} has a function of its own"),
    }
}

impl X86 {
    pub(super) fn operate(&mut self, operation: Operation, to: Register, [a, b, c]: [Place; 3]) {
        let (Operation { op, width, upper }, scratch) = (operation, self.scratch());
        match op {
            Op::MulAdd | Op::MulSub => self.multiply_add(operation, to, [a, b, c]),
            Op::Select if self.is_avx512 => self.select_by_logic(to, [a, b, c]),
            Op::Select => {
                let (mask, otherwise) = (self.in_register(a), self.in_register(c));
                self.vector(VBLENDVPS.immediate(mask << 4), to, otherwise, b);
            }
            Op::Narrow | Op::IntNarrow => self.narrow(op, to, [a, b]),
            Op::Widen | Op::IntWiden => {
                let half = if upper { self.upper_half(a) } else { a };
                self.vector(opcode(op, width), to, UNUSED, half);
            }
            Op::RoundToHalf => {
                let a = self.in_register(a);
                self.vector(VCVTPS2PH, a, UNUSED, Place::Register(scratch));
                self.vector(VCVTPH2PS, to, UNUSED, Place::Register(scratch));
            }
            _ if op.arity() == 1 => self.vector(opcode(op, width), to, UNUSED, a),
            _ => {
                let (a, b) = if op.commutes() && !is_register(a) { (b, a) } else { (a, b) };
                let a = self.in_register(a);
                let compares = matches!(
                    op,
                    Op::Equal | Op::Less | Op::LessEqual | Op::IntEqual | Op::IntGreater
                );
                if compares && self.is_avx512 {
                    self.vector(opcode(op, width), SCRATCH_MASK, a, b);
                    let spread = VPMOVM2D.wide(width == Width::Double);
                    self.vector(spread, to, UNUSED, Place::Register(SCRATCH_MASK));
                } else {
                    self.vector(opcode(op, width), to, a, b);
                }
            }
        }
    }

    /// A fused multiply-add overwrites its first operand. Its three forms differ in which operands are
    /// the factors.
    fn multiply_add(&mut self, operation: Operation, to: Register, [a, b, c]: [Place; 3]) {
        const FIRST_BY_LAST: u32 = 0x98;
        const FIRST_BY_SECOND: u32 = 0xa8;
        const SECOND_BY_LAST: u32 = 0xb8;
        let ([first, second, last], order) = self.overwriting(to, [a, b, c]);
        let form = match order.iter().position(|&operand| operand == 2) {
            Some(0) => SECOND_BY_LAST,
            Some(1) => FIRST_BY_LAST,
            _ => FIRST_BY_SECOND,
        };
        let byte = form + if operation.op == Op::MulSub { 2 } else { 0 };
        let (first, second) = (self.in_register(first), self.in_register(second));
        let opcode = Opcode::new(0x66_0f_38_00 | byte).wide(operation.width == Width::Double);
        self.vector(opcode, first, second, last);
    }

    /// `vpternlogd` computes any function of three bits from its truth table.
    fn select_by_logic(&mut self, to: Register, operands: [Place; 3]) {
        const COLUMNS: [u8; 3] = [0xf0, 0xcc, 0xaa];
        let ([first, second, last], order) = self.overwriting(to, operands);
        let mut columns = [0; 3];
        (0..3).for_each(|k| columns[order[k]] = COLUMNS[k]);
        let [mask, then, otherwise] = columns;
        let (first, second) = (self.in_register(first), self.in_register(second));
        self.vector(VPTERNLOGD.immediate(mask & then | !mask & otherwise), first, second, last);
    }

    /// Orders `operands` so that the first is in `to`, moving one there if need be, and only the last is
    /// in memory. Also says which operand each is.
    fn overwriting(&mut self, to: Register, operands: [Place; 3]) -> ([Place; 3], [usize; 3]) {
        let mut order = [0, 1, 2];
        order.sort_by_key(|&k| (operands[k] != Place::Register(to), !is_register(operands[k])));
        if operands[order[0]] != Place::Register(to) {
            // A load takes the place of the move.
            order.rotate_right(1);
            self.vector(VMOVUPS, to, UNUSED, operands[order[0]]);
        }
        ([Place::Register(to), operands[order[1]], operands[order[2]]], order)
    }

    fn narrow(&mut self, op: Op, to: Register, [lower, upper]: [Place; 2]) {
        if op == Op::IntNarrow && !self.is_avx512 {
            // The first shuffle takes the even lanes, but keeps to each 128 bits.
            let lower = self.in_register(lower);
            self.vector(VSHUFPS.immediate(0b10_00_10_00), to, lower, upper);
            return self.vector(VPERMPD.immediate(0b11_01_10_00), to, UNUSED, Place::Register(to));
        }
        let scratch = self.scratch();
        for (half, mut from) in [(scratch, upper), (to, lower)] {
            if op == Op::Narrow {
                self.vector(VCVTPD2PS, half, UNUSED, from);
                continue;
            }
            if !is_register(from) {
                self.vector(VMOVUPS, half, UNUSED, from);
                from = Place::Register(half);
            }
            let from = self.in_register(from);
            self.vector(VPMOVQD, from, UNUSED, Place::Register(half));
        }
        let insert = Opcode::new(if self.is_avx512 { 0x66_0f_3a_1a } else { 0x66_0f_3a_18 });
        self.vector(insert.immediate(1), to, to, Place::Register(scratch));
    }

    /// A place whose lower half is the upper half of `vector`.
    pub(super) fn upper_half(&mut self, vector: Place) -> Place {
        let Place::Register(register) = vector else {
            return vector.after(self.vector_bytes() / 2);
        };
        let extract = Opcode::new(if self.is_avx512 { 0x66_0f_3a_1b } else { 0x66_0f_3a_19 });
        let scratch = Place::Register(self.scratch());
        self.vector(extract.immediate(1), register, UNUSED, scratch);
        scratch
    }

    /// The register of `place`, or else the scratch register, loaded from there.
    fn in_register(&mut self, place: Place) -> Register {
        if let Place::Register(register) = place {
            return register;
        }
        self.vector(VMOVUPS, self.scratch(), UNUSED, place);
        self.scratch()
    }
}

fn is_register(place: Place) -> bool {
    matches!(place, Place::Register(_))
}
