//! Loads and stores, which touch no byte beyond their elements.

use super::encode::{Opcode, Place, UNUSED};
use super::{TAIL_MASKS, X86};
use crate::assembler::{Address, Elements, Fill, Register};
use crate::op::{Element, Width};

pub(super) const VMOVUPS: Opcode = Opcode::new(0x0f_10);
pub(super) const VCVTPH2PS: Opcode = Opcode::new(0x66_0f_38_13).fraction(2);
pub(super) const VCVTPS2PH: Opcode = Opcode::new(0x66_0f_3a_1d).immediate(0).fraction(2);
const VMOVUPS_STORE: Opcode = Opcode::new(0x0f_11);
const VMOVQ_STORE: Opcode = Opcode::new(0x66_0f_d6);
const VPACKUSDW: Opcode = Opcode::new(0x66_0f_38_2b);
const VPACKUSWB: Opcode = Opcode::new(0x66_0f_67);

/// The instruction that makes lanes of elements.
fn extension(element: Element) -> Opcode {
    match element {
        Element::I8 => Opcode::new(0x66_0f_38_21).fraction(4),
        Element::U8 => Opcode::new(0x66_0f_38_31).fraction(4),
        Element::I16 => Opcode::new(0x66_0f_38_23).fraction(2),
        Element::U16 => Opcode::new(0x66_0f_38_33).fraction(2),
        Element::F16 => VCVTPH2PS,
        Element::Lane(Width::Single) => VMOVUPS,
        Element::Lane(Width::Double) => Opcode::new(0x66_0f_10).wide(true),
    }
}

/// The instruction that makes elements of lanes. For narrow integers only AVX-512 has one.
fn truncation(element: Element) -> Opcode {
    match element {
        Element::I8 | Element::U8 => Opcode::new(0xf3_0f_38_31).fraction(4),
        Element::I16 | Element::U16 => Opcode::new(0xf3_0f_38_33).fraction(2),
        Element::F16 => VCVTPS2PH,
        Element::Lane(Width::Single) => VMOVUPS_STORE,
        Element::Lane(Width::Double) => Opcode::new(0x66_0f_11).wide(true),
    }
}

/// The opmask register for the lanes from `offset` on.
fn mask(fill: Fill, offset: isize) -> u8 {
    if fill == Fill::All { 0 } else { TAIL_MASKS[offset as usize / 8] }
}

impl X86 {
    /// Fills `to` with the one element at `from`.
    pub(super) fn broadcast(&mut self, to: Register, from: Place, element: Element) {
        let opcode = match element.bytes() {
            1 => Opcode::new(0x66_0f_38_78),
            2 => Opcode::new(0x66_0f_38_79),
            4 => Opcode::new(0x66_0f_38_58),
            _ => Opcode::new(0x66_0f_38_59).wide(self.is_avx512),
        };
        self.vector(opcode.fraction(0), to, UNUSED, from);
        if element.bytes() < 4 {
            self.vector(extension(element), to, UNUSED, Place::Register(to));
        }
    }

    pub(super) fn load_lanes(&mut self, to: Register, from: Address, fill: Fill) {
        let place = self.address(from);
        let Address::Stream(elements @ Elements { element, offset, .. }) = from else {
            return self.vector(VMOVUPS, to, UNUSED, place);
        };
        if fill != Fill::All {
            let first = self.address(Address::Stream(Elements { offset: 0, ..elements }));
            self.broadcast(to, first, element);
        }
        if fill != Fill::One {
            self.vector(extension(element).masked(mask(fill, offset)), to, UNUSED, place);
        }
    }

    pub(super) fn store_lanes(&mut self, to: Address, from: Register, fill: Fill) {
        let (place, scratch) = (self.address(to), self.scratch());
        let Address::Stream(Elements { element, offset, .. }) = to else {
            return self.vector(VMOVUPS_STORE, from, UNUSED, place);
        };
        match (fill, element) {
            (Fill::One, Element::F16) if !self.is_avx512 => {
                self.vector(VCVTPS2PH, from, UNUSED, Place::Register(scratch));
                self.store_first(place, scratch, 2);
            }
            (Fill::One, _) if !self.is_avx512 => self.store_first(place, from, element.bytes()),
            (_, Element::U8 | Element::U16) if !self.is_avx512 => {
                let upper = self.upper_half(Place::Register(from));
                self.code.vex(VPACKUSDW, 16, scratch, from, upper);
                if element == Element::U8 {
                    self.code.vex(VPACKUSWB, 16, scratch, scratch, Place::Register(scratch));
                }
                let opcode = if element == Element::U8 { VMOVQ_STORE } else { VMOVUPS_STORE };
                self.code.vex(opcode, 16, scratch, UNUSED, place);
            }
            _ => self.vector(truncation(element).masked(mask(fill, offset)), from, UNUSED, place),
        }
    }

    /// Stores the first `bytes` of a vector.
    fn store_first(&mut self, to: Place, from: Register, bytes: usize) {
        let extract = match bytes {
            1 => Opcode::new(0x66_0f_3a_14),
            2 => Opcode::new(0x66_0f_3a_15),
            _ => Opcode::new(0x66_0f_3a_16).wide(bytes == 8),
        };
        self.code.vex(extract.immediate(0), 16, from, UNUSED, to);
    }
}
