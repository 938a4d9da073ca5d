//! The instructions for each operation.

use super::{Arm, SCRATCH};
use crate::assembler::{Operation, Register};
use crate::op::{Op, Rounding, Width};

/// Makes an instruction on single lanes work on double ones, and one on half floats on single ones.
const DOUBLE: u32 = 1 << 22;
/// Makes an instruction that changes the width use the upper half of its narrow vector.
const UPPER: u32 = 1 << 30;

/// From 8, 16 and 32 bits to twice as many.
pub(super) const SXTL: [u32; 3] = [0x0f08_a400, 0x0f10_a400, 0x0f20_a400];
/// To 8, 16 and 32 bits from twice as many.
pub(super) const XTN: [u32; 3] = [0x0e21_2800, 0x0e61_2800, 0x0ea1_2800];
pub(super) const FCVTL: u32 = 0x0e21_7800;
pub(super) const FCVTN: u32 = 0x0e21_6800;
const FCMGT: u32 = 0x6ea0_e400;
const FCMGE: u32 = 0x6e20_e400;
const FMLA: u32 = 0x4e20_cc00;
const FNEG: u32 = 0x6ea0_f800;
const NEG: u32 = 0x6ea0_b800;
const USHL: u32 = 0x6ea0_4400;
const UMULL: u32 = 0x2ea0_c000;
const TBL: u32 = 0x4e00_0000;
const UZP1: u32 = 0x4e80_1800;
const ORR: u32 = 0x4ea0_1c00;
const BIC: u32 = 0x4e60_1c00;
const BSL: u32 = 0x6e60_1c00;
const BIT: u32 = 0x6ea0_1c00;
const BIF: u32 = 0x6ee0_1c00;

/// The instruction that does `op`, for those that take just one with the operands in order.
fn word(op: Op, double: u32) -> u32 {
    double
        | match op {
            Op::Add => 0x4e20_d400,
            Op::Sub => 0x4ea0_d400,
            Op::Mul => 0x6e20_dc00,
            Op::Div => 0x6e20_fc00,
            Op::Sqrt => 0x6ea1_f800,
            Op::Round(Rounding::TiesToEven) => 0x4e21_8800,
            Op::Round(Rounding::Down) => 0x4e21_9800,
            Op::Round(Rounding::Up) => 0x4ea1_8800,
            Op::Round(Rounding::TowardsZero) => 0x4ea1_9800,
            Op::Equal => 0x4e20_e400,
            Op::IntAdd => 0x4ea0_8400,
            Op::IntSub => 0x6ea0_8400,
            Op::IntMul => 0x4ea0_9c00,
            Op::IntEqual => 0x6ea0_8c00,
            Op::IntGreater => 0x4ea0_3400,
            Op::ShiftLeft => USHL,
            Op::IntToFloat => 0x4e21_d800,
            Op::FloatToInt => 0x4ea1_b800,
            // These have no width.
            Op::And => return 0x4e20_1c00,
            Op::Or => return ORR,
            Op::Xor => return 0x6e20_1c00,
            _ => unreachable!("{op:?} has an arm of its own"),
        }
}

impl Arm {
    pub(super) fn operate(&mut self, operation: Operation, to: Register, [a, b, c]: [Register; 3]) {
        let double = if operation.width == Width::Double { DOUBLE } else { 0 };
        let upper = if operation.upper { UPPER } else { 0 };
        match operation.op {
            Op::Less => self.emit(FCMGT | double, to, b, a),
            Op::LessEqual => self.emit(FCMGE | double, to, b, a),
            Op::AndNot => self.emit(BIC, to, b, a),
            Op::Permute => self.emit(TBL, to, b, a),
            Op::Select => self.select(to, [a, b, c]),
            op @ (Op::Min | Op::Max) => {
                let (greater, lesser) = if op == Op::Min { (b, a) } else { (a, b) };
                self.emit(FCMGT | double, SCRATCH, greater, lesser);
                self.select(to, [SCRATCH, a, b]);
            }
            op @ (Op::MulAdd | Op::MulSub) => {
                // The instruction adds to its result, which must not be a factor meanwhile.
                let is_in_place = op == Op::MulAdd && to == c;
                let sum = if is_in_place || to != a && to != b { to } else { SCRATCH };
                match op {
                    Op::MulSub => self.emit(FNEG | double, sum, c, 0),
                    _ => self.copy(sum, c),
                }
                self.emit(FMLA | double, sum, a, b);
                self.copy(to, sum);
            }
            Op::ShiftRight => {
                self.emit(NEG | double, SCRATCH, b, 0);
                self.emit(USHL | double, to, a, SCRATCH);
            }
            Op::IntMul if double != 0 => {
                self.emit(XTN[2], SCRATCH, b, 0);
                self.emit(XTN[2], to, a, 0);
                self.emit(UMULL, to, to, SCRATCH);
            }
            Op::RoundToHalf => {
                self.emit(FCVTN, to, a, 0);
                self.emit(FCVTL, to, to, 0);
            }
            Op::Widen => self.emit(FCVTL | DOUBLE | upper, to, a, 0),
            Op::IntWiden => self.emit(SXTL[2] | upper, to, a, 0),
            Op::IntNarrow => self.emit(UZP1, to, a, b),
            Op::Narrow => {
                let both = if to == b { SCRATCH } else { to };
                self.emit(FCVTN | DOUBLE, both, a, 0);
                self.emit(FCVTN | DOUBLE | UPPER, both, b, 0);
                self.copy(to, both);
            }
            op => self.emit(word(op, double), to, a, b),
        }
    }

    /// There is an instruction to overwrite each of the three operands.
    fn select(&mut self, to: Register, [mask, then, otherwise]: [Register; 3]) {
        if to == then {
            self.emit(BIF, to, otherwise, mask);
        } else if to == otherwise {
            self.emit(BIT, to, then, mask);
        } else {
            self.copy(to, mask);
            self.emit(BSL, to, then, otherwise);
        }
    }

    fn copy(&mut self, to: Register, from: Register) {
        if to != from {
            self.emit(ORR, to, from, from);
        }
    }
}
