//! NEON: the frame of a kernel, its loops, and its loads and stores.
//!
//! An instruction is a word, given here with its operands zero, as in chapter C4 of Arm's manual.
//!
//! | registers | hold |
//! |---|---|
//! | `x0` to `x3` | the arguments: the streams, the index, its end, and where to spill |
//! | `x4` to `x15` | the first streams' addresses |
//! | `x16`, `x17`, `v30`, `v31` | scratch |
//! | `v8` to `v15` | nothing, since they would have to be saved |

mod operations;
#[cfg(test)]
mod tests;

use self::operations::{FCVTL, FCVTN, SXTL, XTN};
use crate::assembler::{Address, Assembler, Elements, Fill, Operand, Operation, Register};
use crate::op::Element;

const STREAMS: u8 = 0;
const INDEX: u8 = 1;
const END: u8 = 2;
const SPILL: u8 = 3;
const POINTERS: std::ops::Range<u8> = 4..16;
const ADDRESS: u8 = 16;
const SPARE: u8 = 17;
const ZERO: u8 = 31;

/// Takes an operand from memory.
const FETCHED: Register = 30;
const SCRATCH: Register = 31;

const ADD: u32 = 0x8b00_0000;
const ADD_IMMEDIATE: u32 = 0x9100_0000;
const SUB_IMMEDIATE: u32 = 0xd100_0000;
const MOVZ: u32 = 0xd280_0000;
const MADD: u32 = 0x9b00_0000;
const MSUB: u32 = 0x9b00_8000;
const SUBS: u32 = 0xeb00_0000;
const ORR: u32 = 0xaa00_0000;
const LDR: u32 = 0xf940_0000;
const RET: u32 = 0xd65f_03c0;
const CSEL_LS: u32 = 0x9a80_9000;
const B_HS: u32 = 0x5400_0002;
const B_HI: u32 = 0x5400_0008;
const B_LS: u32 = 0x5400_0009;
const B_ALWAYS: u32 = 0x5400_000e;
const CBZ: u32 = 0x3400_0000;
const LDR_LITERAL: u32 = 0x9c00_0000;
const LD1R: u32 = 0x4d40_c000;
const UMINV: u32 = 0x6eb1_a800;
const FMOV_TO_GENERAL: u32 = 0x1e26_0000;
/// Turns `SXTL` into `UXTL`.
const UNSIGNED: u32 = 1 << 29;
/// Turns a vector's `STR` into `LDR`.
const LOADS: u32 = 1 << 22;

#[derive(Default)]
pub(crate) struct Arm {
    code: Vec<u8>,
    /// The stream in each of [`POINTERS`].
    pointers: Vec<usize>,
    /// The stream whose current element [`ADDRESS`] points to.
    addressed: Option<usize>,
    exit: usize,
    /// The start of the latest loop.
    top: usize,
}

impl Arm {
    /// An instruction with a result and two operands. Those that it lacks are 0.
    fn emit(&mut self, word: u32, to: u8, a: u8, b: u8) {
        let word = word | u32::from(b) << 16 | u32::from(a) << 5 | u32::from(to);
        self.code.extend(word.to_le_bytes());
    }

    /// An instruction that refers to the position `target`, before it in the code.
    fn refer(&mut self, word: u32, register: u8, target: usize) {
        let words = target.wrapping_sub(self.code.len()) as u32 >> 2;
        self.emit(word | (words & 0x7_ffff) << 5, register, 0, 0);
    }

    /// Makes the branch at `position` come here.
    fn land(&mut self, position: usize) {
        let words = (self.code.len() - position) as u32 >> 2;
        let branch = self.code[position..].first_chunk_mut().expect("it was emitted");
        *branch = (u32::from_le_bytes(*branch) | words << 5).to_le_bytes();
    }

    /// Compares the index, `count` further on, with its end.
    fn look_ahead(&mut self, count: usize) {
        self.emit(ADD_IMMEDIATE | (count as u32) << 10, ADDRESS, INDEX, 0);
        self.emit(SUBS, ZERO, ADDRESS, END);
    }

    /// The register that has the address of `stream`, until another is asked for.
    fn pointer(&mut self, stream: usize) -> u8 {
        if let Some(number) = self.pointers.iter().position(|&held| held == stream) {
            return POINTERS.start + number as u8;
        }
        self.addressed = None;
        self.load_pointer(ADDRESS, stream);
        ADDRESS
    }

    fn load_pointer(&mut self, to: u8, stream: usize) {
        assert!(stream < 1 << 12);
        self.emit(LDR | (stream as u32) << 10, to, STREAMS, 0);
    }

    /// Points [`ADDRESS`] at the current element of a stream.
    fn address(&mut self, Elements { stream, element, step, .. }: Elements) {
        if self.addressed != Some(stream) {
            let first = self.pointer(stream);
            if step == 1 {
                self.emit(ADD | element.bytes().ilog2() << 10, ADDRESS, first, INDEX);
            } else {
                self.emit(
                    MOVZ | ((step.unsigned_abs() * element.bytes()) as u32) << 5,
                    SPARE,
                    0,
                    0,
                );
                self.emit(
                    if step < 0 { MSUB } else { MADD } | u32::from(first) << 10,
                    ADDRESS,
                    INDEX,
                    SPARE,
                );
            }
            self.addressed = Some(stream);
        }
    }

    /// Stores or `LOADS` the first `bytes` of a vector, at a multiple of that from `base`.
    fn transfer(
        &mut self,
        direction: u32,
        vector: Register,
        bytes: usize,
        base: u8,
        offset: usize,
    ) {
        let size = if bytes == 16 { 1 << 23 } else { bytes.ilog2() << 30 };
        self.emit(
            0x3d00_0000 | size | direction | ((offset / bytes) as u32) << 10,
            vector,
            base,
            0,
        );
    }

    /// Stores or `LOADS` the elements for `lanes` lanes, as they are in memory.
    fn transfer_elements(
        &mut self,
        direction: u32,
        vector: Register,
        elements: Elements,
        lanes: usize,
    ) {
        let size = elements.element.bytes();
        let (bytes, offset) = (lanes * size, elements.offset.unsigned_abs() * size);
        self.address(elements);
        if elements.offset >= 0 && offset.is_multiple_of(bytes) {
            return self.transfer(direction, vector, bytes, ADDRESS, offset);
        }
        let word = if elements.offset < 0 { SUB_IMMEDIATE } else { ADD_IMMEDIATE };
        self.emit(word | (offset as u32) << 10, SPARE, ADDRESS, 0);
        self.transfer(direction, vector, bytes, SPARE, 0);
    }

    /// Fills `to` with the one element that `pointer` points to.
    fn broadcast(&mut self, to: Register, pointer: u8, element: Element) {
        self.emit(LD1R | element.bytes().ilog2() << 10, to, pointer, 0);
        self.extend(to, element);
    }

    /// Makes lanes of the elements at the start of `vector`.
    fn extend(&mut self, vector: Register, element: Element) {
        let words: &[u32] = match element {
            Element::I8 => &[SXTL[0], SXTL[1]],
            Element::U8 => &[SXTL[0] | UNSIGNED, SXTL[1] | UNSIGNED],
            Element::I16 => &[SXTL[1]],
            Element::U16 => &[SXTL[1] | UNSIGNED],
            Element::F16 => &[FCVTL],
            Element::Lane(_) => &[],
        };
        words.iter().for_each(|&word| self.emit(word, vector, vector, 0));
    }

    /// A register that starts with the elements that the lanes of `vector` become.
    fn truncate(&mut self, vector: Register, element: Element) -> Register {
        let words: &[u32] = match element {
            Element::I8 | Element::U8 => &[XTN[1], XTN[0]],
            Element::I16 | Element::U16 => &[XTN[1]],
            Element::F16 => &[FCVTN],
            Element::Lane(_) => &[],
        };
        words.iter().fold(vector, |from, &word| {
            self.emit(word, SCRATCH, from, 0);
            SCRATCH
        })
    }
}

fn lanes(element: Element, fill: Fill) -> usize {
    if fill == Fill::One { 1 } else { 16 / element.width().bytes() }
}

impl Assembler for Arm {
    fn vector_bytes(&self) -> usize {
        16
    }

    fn registers(&self) -> Vec<Register> {
        (0..8).chain(16..FETCHED).collect()
    }

    fn index_bytes(&self) -> usize {
        1
    }

    fn has_masks(&self) -> bool {
        false
    }

    fn begin(&mut self, literals: Vec<u8>, streams: &[usize]) -> usize {
        (self.exit, self.code) = (literals.len(), literals);
        self.emit(ORR, 0, ZERO, INDEX);
        self.emit(RET, 0, 0, 0);

        let entry = self.code.len();
        for (&stream, register) in streams.iter().zip(POINTERS) {
            self.load_pointer(register, stream);
            self.pointers.push(stream);
        }
        entry
    }

    fn repeat(&mut self, count: usize, _: Fill, body: impl FnOnce(&mut Arm)) {
        self.addressed = None;
        self.look_ahead(count);
        let skip = self.code.len();
        self.emit(B_HI, 0, 0, 0);
        self.top = self.code.len();
        body(self);
        self.emit(ADD_IMMEDIATE | (count as u32) << 10, INDEX, INDEX, 0);
        self.look_ahead(count);
        self.refer(B_LS, 0, self.top);
        self.land(skip);
    }

    fn overlap(&mut self, count: usize) {
        self.emit(SUBS, ZERO, INDEX, END);
        self.refer(B_HS, 0, self.exit);
        // With too few elements, this wraps around.
        self.emit(SUB_IMMEDIATE | (count as u32) << 10, ADDRESS, END, 0);
        self.emit(SUBS, ZERO, ADDRESS, END);
        self.emit(CSEL_LS, INDEX, ADDRESS, INDEX);
        self.refer(B_LS, 0, self.top);
    }

    fn end(mut self) -> Vec<u8> {
        self.refer(B_ALWAYS, 0, self.exit);
        self.code
    }

    fn apply(&mut self, operation: Operation, to: Register, operands: &[Operand]) {
        let registers = [0, 1, 2].map(|k| match operands.get(k) {
            Some(&Operand::Memory(address)) => {
                self.load(FETCHED, address, Fill::All);
                FETCHED
            }
            Some(&Operand::Register(register)) => register,
            None => 0,
        });
        self.operate(operation, to, registers);
    }

    fn parameter(&mut self, to: Register, stream: usize, element: Element) {
        let first = self.pointer(stream);
        self.broadcast(to, first, element);
    }

    fn load(&mut self, to: Register, from: Address, fill: Fill) {
        match from {
            Address::Literal(number) => self.refer(LDR_LITERAL, to, 16 * number),
            Address::Spill(number) => self.transfer(LOADS, to, 16, SPILL, 16 * number),
            Address::Stream(elements) if fill == Fill::One => {
                self.address(elements);
                self.broadcast(to, ADDRESS, elements.element);
            }
            Address::Stream(elements) => {
                self.transfer_elements(LOADS, to, elements, lanes(elements.element, fill));
                self.extend(to, elements.element);
            }
        }
    }

    fn store(&mut self, to: Address, from: Register, fill: Fill) {
        match to {
            Address::Literal(_) => unreachable!("literals are not writable"),
            Address::Spill(number) => self.transfer(0, from, 16, SPILL, 16 * number),
            Address::Stream(elements) => {
                let from = self.truncate(from, elements.element);
                self.transfer_elements(0, from, elements, lanes(elements.element, fill));
            }
        }
    }

    /// This is left to the CPU, since no gain has been measured on one.
    fn prefetch(&mut self, _: Elements) {}

    fn guard(&mut self, mask: Register) {
        self.addressed = None;
        self.emit(UMINV, SCRATCH, mask, 0);
        self.emit(FMOV_TO_GENERAL, ADDRESS, SCRATCH, 0);
        self.refer(CBZ, ADDRESS, self.exit);
    }
}
