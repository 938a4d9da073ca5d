//! AVX2 and AVX-512: the frame of a kernel, and its loops.
//!
//! | registers | hold |
//! |---|---|
//! | `rdi`, `rsi`, `rdx`, `rcx` | the arguments: the streams, the index, its end, and where to spill |
//! | [`POINTERS`] | the first streams' addresses |
//! | `rax`, the last vector register, `k1` | scratch |
//! | `k2`, `k3` | which lanes of the tail have elements: from the first on, and from the ninth |

mod encode;
mod memory;
mod operations;
#[cfg(test)]
mod tests;

use self::encode::{Encoder, General, Opcode, Place, RAX, RCX, RDI, RDX, RSI, UNUSED};
use crate::assembler::{Address, Assembler, Elements, Fill, Operand, Operation, Register};
use crate::op::Element;

/// `r8` to `r11`, and then those that must be saved: `rbx`, `rbp` and `r12` to `r15`.
const POINTERS: [General; 10] = [8, 9, 10, 11, 3, 5, 12, 13, 14, 15];
const UNSAVED: usize = 4;

const SCRATCH_MASK: u8 = 1;
const TAIL_MASKS: [u8; 2] = [2, 3];

const MOV: &[u8] = &[0x8b];
const LEA: &[u8] = &[0x8d];
const CMP: &[u8] = &[0x3b];
const ADD: &[u8] = &[0x03];
const IMUL_BY_BYTE: &[u8] = &[0x6b];
const CMOVBE: &[u8] = &[0x0f, 0x46];
const SUB: &[u8] = &[0x2b];
const PREFETCH: &[u8] = &[0x0f, 0x18];
const INTO_EVERY_CACHE: u8 = 1;
const PUSH: u8 = 0x50;
const POP: u8 = 0x58;
const MOV_1_TO_EAX: [u8; 5] = [0xb8, 1, 0, 0, 0];
const INC_EAX: [u8; 2] = [0xff, 0xc0];
const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];
const RET: u8 = 0xc3;
const JMP: [u8; 1] = [0xe9];
const JAE: [u8; 2] = [0x0f, 0x83];
const JNE: [u8; 2] = [0x0f, 0x85];
const JBE: [u8; 2] = [0x0f, 0x86];
const JA: [u8; 2] = [0x0f, 0x87];

const VPMOVMSKB: Opcode = Opcode::new(0x66_0f_d7);
const VPMOVD2M: Opcode = Opcode::new(0xf3_0f_38_39);
const VPCMPGTD: Opcode = Opcode::new(0x66_0f_66);
const VPBROADCASTD_GENERAL: Opcode = Opcode::new(0x66_0f_38_7c);
const KORTESTW: Opcode = Opcode::new(0x0f_98);
const KSHIFTRW: Opcode = Opcode::new(0x66_0f_3a_30).wide(true);

pub(crate) struct X86 {
    code: Encoder,
    is_avx512: bool,
    /// The stream in each of [`POINTERS`].
    pointers: Vec<usize>,
    /// The stream that `rax` points into: to its start, or if it has a step, to its current element.
    in_rax: Option<usize>,
    /// The position of the numbers 0 to 15, which are compared with the length of the tail.
    lane_numbers: usize,
    exit: usize,
    /// The start of the latest loop.
    top: usize,
}

impl X86 {
    pub fn avx2() -> X86 {
        let (code, pointers) = Default::default();
        X86 { code, is_avx512: false, pointers, in_rax: None, lane_numbers: 0, exit: 0, top: 0 }
    }

    pub fn avx512() -> X86 {
        X86 { is_avx512: true, ..X86::avx2() }
    }

    fn scratch(&self) -> Register {
        if self.is_avx512 { 31 } else { 15 }
    }

    /// An instruction on whole vectors.
    fn vector(&mut self, opcode: Opcode, first: Register, second: Register, last: Place) {
        match self.is_avx512 {
            true => self.code.evex(opcode, first, second, last),
            false => self.code.vex(opcode, 32, first, second, last),
        }
    }

    /// The register that has the address of `stream`, until another is asked for.
    fn pointer(&mut self, stream: usize) -> General {
        if let Some(number) = self.pointers.iter().position(|&held| held == stream) {
            return POINTERS[number];
        }
        if self.in_rax.replace(stream) != Some(stream) {
            self.code.general(MOV, RAX, Place::at(RDI, 8 * stream));
        }
        RAX
    }

    fn address(&mut self, address: Address) -> Place {
        match address {
            Address::Literal(number) => Place::Code(number * self.vector_bytes()),
            Address::Spill(number) => Place::at(RCX, number * self.vector_bytes()),
            Address::Stream(Elements { stream, element, step, offset }) => {
                let (scale, offset) = (element.bytes(), offset * element.bytes() as isize);
                if step == 1 {
                    return Place::Memory { base: self.pointer(stream), scale, offset };
                }
                if self.in_rax.replace(stream) != Some(stream) {
                    self.code.general(IMUL_BY_BYTE, RAX, Place::Register(RSI));
                    self.code.0.push((step * scale as isize) as u8);
                    self.code.general(ADD, RAX, Place::at(RDI, 8 * stream));
                }
                Place::Memory { base: RAX, scale: 0, offset }
            }
        }
    }

    /// Compares the index, `count` further on, with its end.
    fn look_ahead(&mut self, count: usize) {
        self.code.general(LEA, RAX, Place::at(RSI, count));
        self.code.general(CMP, RAX, Place::Register(RDX));
    }

    /// Masks as many lanes as `rax` says.
    fn set_tail_masks(&mut self) {
        let ([all, upper], scratch) = (TAIL_MASKS, self.scratch());
        self.code.evex(VPBROADCASTD_GENERAL, scratch, UNUSED, Place::Register(RAX));
        self.code.evex(VPCMPGTD, all, scratch, Place::Code(self.lane_numbers));
        self.code.vex(KSHIFTRW.immediate(8), 16, upper, UNUSED, Place::Register(all));
    }
}

impl Assembler for X86 {
    fn vector_bytes(&self) -> usize {
        if self.is_avx512 { 64 } else { 32 }
    }

    fn registers(&self) -> Vec<Register> {
        (0..self.scratch()).collect()
    }

    fn index_bytes(&self) -> usize {
        4
    }

    fn has_masks(&self) -> bool {
        self.is_avx512
    }

    fn begin(&mut self, literals: Vec<u8>, streams: &[usize]) -> usize {
        self.lane_numbers = literals.len();
        self.code = Encoder(literals);
        self.code.0.extend((0..16u32).flat_map(u32::to_le_bytes));
        self.pointers = streams.iter().copied().take(POINTERS.len()).collect();
        let saved = POINTERS[..self.pointers.len()].iter().skip(UNSAVED);

        self.exit = self.code.0.len();
        self.code.general(MOV, RAX, Place::Register(RSI));
        saved.clone().rev().for_each(|&register| self.code.short(POP, register));
        self.code.0.extend(VZEROUPPER);
        self.code.0.push(RET);

        let entry = self.code.0.len();
        saved.for_each(|&register| self.code.short(PUSH, register));
        for (&stream, register) in self.pointers.iter().zip(POINTERS) {
            self.code.general(MOV, register, Place::at(RDI, 8 * stream));
        }
        entry
    }

    fn repeat(&mut self, count: usize, fill: Fill, body: impl FnOnce(&mut X86)) {
        self.in_rax = None;
        if fill == Fill::Masked {
            self.code.general(CMP, RSI, Place::Register(RDX));
            self.code.jump(&JAE, self.exit);
            self.code.general(MOV, RAX, Place::Register(RDX));
            self.code.general(SUB, RAX, Place::Register(RSI));
            self.set_tail_masks();
            body(self);
            return self.code.general(MOV, RSI, Place::Register(RDX));
        }
        if fill == Fill::One && self.is_avx512 {
            self.code.0.extend(MOV_1_TO_EAX);
            self.set_tail_masks();
        }
        self.look_ahead(count);
        self.top = self.code.jump(&JA, 0);
        body(self);
        self.code.general(LEA, RSI, Place::at(RSI, count));
        self.look_ahead(count);
        self.code.jump(&JBE, self.top);
        self.code.land(self.top);
    }

    fn overlap(&mut self, count: usize) {
        self.code.general(CMP, RSI, Place::Register(RDX));
        self.code.jump(&JAE, self.exit);
        // With too few elements, this wraps around.
        self.code.general(
            LEA,
            RAX,
            Place::Memory { base: RDX, scale: 0, offset: -(count as isize) },
        );
        self.code.general(CMP, RAX, Place::Register(RDX));
        self.code.general(CMOVBE, RSI, Place::Register(RAX));
        self.code.jump(&JBE, self.top);
    }

    fn end(mut self) -> Vec<u8> {
        self.code.jump(&JMP, self.exit);
        self.code.0
    }

    fn apply(&mut self, operation: Operation, to: Register, operands: &[Operand]) {
        let places = [0, 1, 2].map(|k| match operands.get(k) {
            Some(&Operand::Memory(address)) => self.address(address),
            Some(&Operand::Register(register)) => Place::Register(register),
            None => Place::Register(UNUSED),
        });
        self.operate(operation, to, places);
    }

    fn parameter(&mut self, to: Register, stream: usize, element: Element) {
        let first = Place::at(self.pointer(stream), 0);
        self.broadcast(to, first, element);
    }

    fn load(&mut self, to: Register, from: Address, fill: Fill) {
        self.load_lanes(to, from, fill);
    }

    fn store(&mut self, to: Address, from: Register, fill: Fill) {
        self.store_lanes(to, from, fill);
    }

    fn prefetch(&mut self, line: Elements) {
        let place = self.address(Address::Stream(line));
        self.code.general(PREFETCH, INTO_EVERY_CACHE, place);
    }

    fn guard(&mut self, mask: Register) {
        if self.is_avx512 {
            // The carry flag says that every bit is set.
            self.code.evex(VPMOVD2M, SCRATCH_MASK, UNUSED, Place::Register(mask));
            self.code.vex(KORTESTW, 16, SCRATCH_MASK, UNUSED, Place::Register(SCRATCH_MASK));
            self.code.jump(&JAE, self.exit);
        } else {
            self.in_rax = None;
            self.vector(VPMOVMSKB, RAX, UNUSED, Place::Register(mask));
            self.code.0.extend(INC_EAX);
            self.code.jump(&JNE, self.exit);
        }
    }
}
