//! The bytes of x86-64 instructions, as volume 2, chapter 2 of Intel's manual lays them out.

/// The number of a general register.
pub(super) type General = u8;

pub(super) const RAX: General = 0;
pub(super) const RCX: General = 1;
pub(super) const RDX: General = 2;
pub(super) const RSI: General = 6;
pub(super) const RDI: General = 7;

/// What the r/m field names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Register(u8),
    /// `base + RSI * scale + offset`. A scale of 0 leaves the index out.
    Memory {
        base: General,
        scale: usize,
        offset: isize,
    },
    /// This position in the code.
    Code(usize),
}

impl Place {
    pub const fn at(base: General, offset: usize) -> Place {
        Place::Memory { base, scale: 0, offset: offset as isize }
    }

    /// The place so many `bytes` further on in memory.
    pub fn after(self, bytes: usize) -> Place {
        match self {
            Place::Memory { base, scale, offset } => {
                Place::Memory { base, scale, offset: offset + bytes as isize }
            }
            Place::Code(position) => Place::Code(position + bytes),
            Place::Register(_) => unreachable!("a register has no address"),
        }
    }

    /// The bits of a register's number that don't fit the ModRM byte.
    fn extension(self) -> u8 {
        match self {
            Place::Register(number) | Place::Memory { base: number, .. } => number >> 3,
            Place::Code(_) => 0,
        }
    }
}

/// A vector instruction, but for its operands.
#[derive(Clone, Copy)]
pub(super) struct Opcode {
    /// The `pp` field, which stands for no prefix, `66`, `F3` or `F2`.
    prefix: u8,
    /// The `mm` field, which stands for `0F`, `0F38` or `0F3A`.
    map: u8,
    byte: u8,
    wide: bool,
    immediate: Option<u8>,
    /// The opmask register that picks which lanes are written, or 0 for all.
    mask: u8,
    /// Its operand in memory is this fraction of a vector, or 0 if that is a single element.
    fraction: usize,
}

impl Opcode {
    /// Takes the bytes as the manual gives them, such as `0x66_0f_38_40`.
    pub const fn new(bytes: u32) -> Opcode {
        let (prefix, map) = match bytes >> 8 & 0xff {
            0x38 => (bytes >> 24, 2),
            0x3a => (bytes >> 24, 3),
            _ => (bytes >> 16, 1),
        };
        let prefix = match prefix {
            0x66 => 1,
            0xf3 => 2,
            0xf2 => 3,
            _ => 0,
        };
        Opcode {
            prefix,
            map,
            byte: bytes as u8,
            wide: false,
            immediate: None,
            mask: 0,
            fraction: 1,
        }
    }

    /// Sets the `W` bit.
    pub const fn wide(self, wide: bool) -> Opcode {
        Opcode { wide, ..self }
    }

    pub const fn immediate(self, byte: u8) -> Opcode {
        Opcode { immediate: Some(byte), ..self }
    }

    pub const fn masked(self, mask: u8) -> Opcode {
        Opcode { mask, ..self }
    }

    pub const fn fraction(self, fraction: usize) -> Opcode {
        Opcode { fraction, ..self }
    }
}

/// The second operand of an instruction that has none.
pub(super) const UNUSED: u8 = 0;

#[derive(Default)]
pub(super) struct Encoder(pub Vec<u8>);

impl Encoder {
    /// An instruction on vectors of `bytes`, up to 32, in the first 16 registers.
    pub fn vex(&mut self, opcode: Opcode, bytes: usize, first: u8, second: u8, last: Place) {
        assert!(bytes <= 32 && (first | second) < 16 && last.extension() < 2 && opcode.mask == 0);
        let extensions = (first >> 3) << 7 | last.extension() << 5;
        let size = u8::from(bytes == 32) << 2;
        self.0.extend([
            0xc4,
            !extensions & 0xe0 | opcode.map,
            u8::from(opcode.wide) << 7 | (!second & 15) << 3 | size | opcode.prefix,
            opcode.byte,
        ]);
        self.operands(first, last, Some(1), opcode.immediate);
    }

    /// An instruction on vectors of 64 bytes.
    pub fn evex(&mut self, opcode: Opcode, first: u8, second: u8, last: Place) {
        let extensions = (first & 8) << 4 | last.extension() << 5 | first & 16;
        self.0.extend([
            0x62,
            !extensions & 0xf0 | opcode.map,
            u8::from(opcode.wide) << 7 | (!second & 15) << 3 | 4 | opcode.prefix,
            0x40 | (!second & 16) >> 1 | opcode.mask,
            opcode.byte,
        ]);
        // A short offset counts whole operands.
        self.operands(first, last, 64usize.checked_div(opcode.fraction), opcode.immediate);
    }

    /// An instruction on 64-bit general registers.
    pub fn general(&mut self, opcode: &[u8], first: General, last: Place) {
        self.0.push(0x48 | (first >> 3) << 2 | last.extension());
        self.0.extend(opcode);
        self.operands(first, last, Some(1), None);
    }

    /// An instruction whose register is part of its opcode.
    pub fn short(&mut self, opcode: u8, register: General) {
        self.0.extend((register >= 8).then_some(0x41));
        self.0.push(opcode | register & 7);
    }

    /// A jump to `target`. Returns its end, for [`Encoder::land`].
    pub fn jump(&mut self, opcode: &[u8], target: usize) -> usize {
        self.0.extend(opcode);
        self.relative(target, 0);
        self.0.len()
    }

    /// Makes the jump that ends at `end` come here instead.
    pub fn land(&mut self, end: usize) {
        let distance = (self.0.len() - end) as u32;
        self.0[end - 4..end].copy_from_slice(&distance.to_le_bytes());
    }

    /// The distance to `target` from the end of an instruction that has `rest` more bytes after it.
    fn relative(&mut self, target: usize, rest: usize) {
        let end = self.0.len() + 4 + rest;
        self.0.extend((target.wrapping_sub(end) as u32).to_le_bytes());
    }

    /// The ModRM byte and all that follows. An offset may be one byte, if it is a multiple of `unit`.
    fn operands(&mut self, first: u8, last: Place, unit: Option<usize>, immediate: Option<u8>) {
        const HAS_INDEX: u8 = 4;
        const NO_INDEX: u8 = 4;
        const RELATIVE: u8 = 5;
        let first = (first & 7) << 3;
        match last {
            Place::Register(number) => self.0.push(0xc0 | first | number & 7),
            Place::Code(position) => {
                self.0.push(first | RELATIVE);
                self.relative(position, immediate.iter().len());
            }
            Place::Memory { base, scale, offset } => {
                let index = match scale {
                    0 => NO_INDEX << 3,
                    _ => (scale.ilog2() as u8) << 6 | RSI << 3,
                };
                let is_multiple = |&unit: &usize| offset % unit as isize == 0;
                let short = unit
                    .filter(is_multiple)
                    .and_then(|unit| i8::try_from(offset / unit as isize).ok());
                let mode = if short.is_some() { 0x40 } else { 0x80 };
                self.0.extend([mode | first | HAS_INDEX, index | base & 7]);
                match short {
                    Some(units) => self.0.push(units as u8),
                    None => self.0.extend((offset as u32).to_le_bytes()),
                }
            }
        }
        self.0.extend(immediate);
    }
}
