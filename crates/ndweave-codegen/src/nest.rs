//! From a body to the loops that run it.
//!
//! An *invariant* is a value that is the same for every element. Those are computed once, and kept in
//! registers as far as there is room. Then come an unrolled loop, a loop of one vector, and the tail.

use crate::allocate::{allocate, pressure};
use crate::assembler::{Address, Assembler, Elements, Fill, Operand, Register};
use crate::body::{Body, Instr, Node, Value};
use crate::schedule::schedule;
use crate::stepped::Part;
use crate::unroll::{Instruction, Unroller};

/// The most vectors to spill. Within that, every offset is in reach.
const MAX_SPILLS: usize = 4096;
/// The most copies of a body that are interleaved, to hide the latency of each one's instructions.
const MAX_COPIES: usize = 4;
/// A loop is not unrolled beyond this many instructions, to stay in the CPU's cache of decoded ones.
const MAX_UNROLLED: usize = 1600;
/// The registers that are left for invariants on their way from memory.
const TRANSIT: usize = 2;

/// A loop with so many values for each stream prefetches, this many bytes ahead. On a Xeon that saved such
/// a loop an eighth of its time on large arrays, and cost a light one as much on small arrays.
const HEAVY: usize = 8;
const AHEAD: usize = 1024;
const LINE: usize = 64;

/// Machine code.
pub(crate) struct Code {
    pub bytes: Vec<u8>,
    pub entry: usize,
    /// The size of the memory that it spills to.
    pub spill_bytes: usize,
}

pub(crate) fn generate(body: &Body, mut assembler: impl Assembler) -> Option<Code> {
    if body.is_too_long() {
        return None;
    }
    let (varying, invariants): (Vec<_>, Vec<_>) =
        body.live().iter().partition(|&&value| body.node(value).varies);
    let varying = schedule(body, &varying);
    let wanted = wanted_invariants(body, &varying);
    let mut nest = Nest {
        body,
        streams: streams(body, &varying),
        varying,
        homes: vec![None; body.nodes.len()],
        registers: assembler.registers(),
        vector_bytes: assembler.vector_bytes(),
        kept: 0,
        spills: 0,
    };
    let lanes = nest.lanes();
    let literals = nest.place_literals(&invariants, assembler.index_bytes());
    let numbers = nest.streams.iter().map(|elements| elements.stream);
    let numbers = numbers.chain(body.fetched.iter().map(|&(stream, _)| stream));
    let entry = assembler.begin(literals, &Vec::from_iter(numbers));
    nest.prologue(&mut assembler, &invariants, &wanted);

    let turn = nest.turn(lanes, Fill::All);
    let needed = pressure(&turn);
    let copies = copies(needed, turn.len(), nest.registers.len());
    let spare = nest.registers.len().saturating_sub(copies * needed + TRANSIT);
    wanted.iter().take(spare).for_each(|&value| nest.pin(&mut assembler, value));

    let is_heavy = nest.varying.len() >= HEAVY * nest.streams.len() && body.fetched.is_empty();
    nest.repeat(&mut assembler, copies * lanes, Fill::All, is_heavy);
    if copies > 1 {
        nest.repeat(&mut assembler, lanes, Fill::All, false);
    }
    if assembler.has_masks() && nest.streams.iter().all(|elements| elements.step == 1) {
        nest.repeat(&mut assembler, lanes, Fill::Masked, false);
    } else {
        if !body.overwrites {
            assembler.overlap(lanes);
        }
        nest.repeat(&mut assembler, 1, Fill::One, false);
    }
    let spill_bytes = nest.spills * nest.vector_bytes;
    (nest.spills <= MAX_SPILLS).then(|| Code { bytes: assembler.end(), entry, spill_bytes })
}

struct Nest<'a> {
    body: &'a Body,
    /// The values that the loops compute, in order.
    varying: Vec<Value>,
    streams: Vec<Elements>,
    /// Where each invariant is.
    homes: Vec<Option<Operand>>,
    /// The registers that no invariant has.
    registers: Vec<Register>,
    vector_bytes: usize,
    /// The places to spill to: those that hold invariants, which come first, and all.
    kept: usize,
    spills: usize,
}

impl Nest<'_> {
    /// The elements that fill a vector of the narrowest lanes.
    fn lanes(&self) -> usize {
        let values = self.body.stores.iter().map(|(.., value)| value).chain(&self.varying);
        self.vector_bytes / values.map(|&value| self.body.width(value).bytes()).min().unwrap_or(4)
    }

    /// Gives the literals among `invariants` their homes, and returns their bytes.
    fn place_literals(&mut self, invariants: &[Value], index_bytes: usize) -> Vec<u8> {
        let (mut bytes, size) = (Vec::new(), self.vector_bytes);
        for &value in invariants {
            let (&Node { instr, width, .. }, home) =
                (self.body.node(value), Address::Literal(bytes.len() / size));
            match instr {
                Instr::Literal(bits) => {
                    bytes.extend(bits.to_le_bytes()[..width.bytes()].iter().cycle().take(size))
                }
                Instr::Indices(part) => bytes.extend(part.indices(width, size, index_bytes)),
                Instr::Supplied(part) => bytes.extend(part.mask(width, size)),
                _ => continue,
            }
            self.homes[value.number()] = Some(Operand::Memory(home));
        }
        bytes
    }

    /// Computes the other `invariants`, and keeps those that are `wanted` in memory.
    fn prologue(&mut self, assembler: &mut impl Assembler, invariants: &[Value], wanted: &[Value]) {
        let literals = self.homes.clone();
        let mut unroller = Unroller::new(self.body, &literals, self.vector_bytes, 1, Fill::One);
        unroller.compute(invariants);
        for &value in wanted.iter().filter(|value| literals[value.number()].is_none()) {
            unroller.keep(value, Address::Spill(self.kept));
            self.homes[value.number()] = Some(Operand::Memory(Address::Spill(self.kept)));
            self.kept += 1;
        }
        self.spills = allocate(assembler, &unroller.finish(), &self.registers, self.kept);
    }

    /// Gives an invariant a register of its own.
    fn pin(&mut self, assembler: &mut impl Assembler, value: Value) {
        let register = self.registers.pop().expect("one is spare");
        if let Some(Operand::Memory(home)) =
            self.homes[value.number()].replace(Operand::Register(register))
        {
            assembler.load(register, home, Fill::All);
        }
    }

    /// The code for `count` elements.
    fn turn(&self, count: usize, fill: Fill) -> Vec<Instruction> {
        let mut unroller = Unroller::new(self.body, &self.homes, self.vector_bytes, count, fill);
        unroller.compute(&self.varying);
        unroller.store();
        unroller.finish()
    }

    /// Adds a loop that does `count` elements at each turn.
    fn repeat(
        &mut self,
        assembler: &mut impl Assembler,
        count: usize,
        fill: Fill,
        prefetches: bool,
    ) {
        assembler.repeat(count, fill, |assembler| {
            self.streams
                .iter()
                .filter(|_| prefetches)
                .for_each(|&elements| prefetch(assembler, elements, count, AHEAD));
            for &(stream, element) in self.body.fetched.iter().filter(|_| fill != Fill::One) {
                prefetch(assembler, Elements { stream, element, step: 1, offset: 0 }, count, 0);
            }
            let spills = allocate(assembler, &self.turn(count, fill), &self.registers, self.kept);
            self.spills = self.spills.max(spills);
        });
    }
}

/// Asks for each cache line of `count` elements of a stream, so many bytes `ahead`.
fn prefetch(assembler: &mut impl Assembler, elements: Elements, count: usize, ahead: usize) {
    let (size, step) = (elements.element.bytes(), elements.step);
    for bytes in (ahead..ahead + count * size * step.unsigned_abs()).step_by(LINE) {
        let offset = (bytes / size) as isize * step.signum();
        assembler.prefetch(Elements { offset, ..elements });
    }
}

/// How many copies to interleave, of a body of `size` instructions that has `needed` registers in use at
/// its fullest. That is seldom for long, so a few may spill.
fn copies(needed: usize, size: usize, registers: usize) -> usize {
    let fits =
        |&copies: &usize| copies * needed <= registers * 3 / 2 && copies * size <= MAX_UNROLLED;
    (1..=MAX_COPIES).rev().filter(|copies| copies.is_power_of_two()).find(fits).unwrap_or(1)
}

/// The invariants that the loop reads, the most used first.
fn wanted_invariants(body: &Body, varying: &[Value]) -> Vec<Value> {
    let operands = varying.iter().flat_map(|&value| body.node(value).operands());
    let read = operands.chain(body.stores.iter().map(|(.., value)| value));
    let (mut uses, mut wanted) = (vec![0; body.nodes.len()], Vec::new());
    for &value in read.filter(|&&value| !body.node(value).varies) {
        uses[value.number()] += 1;
        wanted.extend((uses[value.number()] == 1).then_some(value));
    }
    wanted.sort_by_key(|value| -uses[value.number()]);
    wanted
}

/// The streams that the loop stores to and loads from.
fn streams(body: &Body, varying: &[Value]) -> Vec<Elements> {
    let stored = body.stores.iter().map(|&(stream, element, _)| (stream, element, 1));
    let loaded = varying.iter().filter_map(|&value| match body.node(value).instr {
        Instr::Load(stream, element, Part { step, number: 0 }) => Some((stream, element, step)),
        _ => None,
    });
    stored
        .chain(loaded)
        .map(|(stream, element, step)| Elements { stream, element, step, offset: 0 })
        .collect()
}
