//! Giving registers to straight-line code, in one scan.
//!
//! When none is free, the vector whose next use is farthest away gives up its own (Belady, 1966). It is
//! spilled only if it is not in memory already.

use crate::assembler::{Address, Assembler, Fill, Operand, Register};
use crate::unroll::{Action, Instruction, Vector};

/// The next use of a vector that has no more.
const NEVER: usize = usize::MAX;
/// A vector in memory gets a register if it is used again within so many instructions. Otherwise the
/// instruction reads it where it is.
const SOON: usize = 8;

#[derive(Clone, Copy, Default)]
struct State {
    register: Option<Register>,
    /// Where it is in memory.
    home: Option<Address>,
    next_use: usize,
    /// Whether its register is the allocator's to take back.
    is_owned: bool,
}

struct Allocator<'a, A> {
    assembler: &'a mut A,
    states: Vec<State>,
    /// The vectors that have one of our registers.
    active: Vec<Vector>,
    /// The last to be freed is taken first, so a result tends to overwrite an operand that is done with.
    /// That saves a move where an instruction must overwrite one.
    free: Vec<Register>,
    free_spills: Vec<usize>,
    /// The places to spill to that have ever been used, counting the caller's.
    spills: usize,
    reserved_spills: usize,
}

/// Assembles `code` with these `registers`. The first `reserved_spills` places to spill to are the
/// caller's. Returns the number of places needed in all.
pub(crate) fn allocate(
    assembler: &mut impl Assembler,
    code: &[Instruction],
    registers: &[Register],
    reserved_spills: usize,
) -> usize {
    // Going backwards finds, for each use of a vector, its next.
    let (mut states, mut later) = (Vec::new(), vec![[NEVER; 3]; code.len()]);
    states.resize(code.len(), State { next_use: NEVER, ..State::default() });
    for (now, instruction) in code.iter().enumerate().rev() {
        for (later, &operand) in later[now].iter_mut().zip(instruction.operands()) {
            *later = states[operand].next_use;
        }
        instruction.operands().iter().for_each(|&operand| states[operand].next_use = now);
    }
    let mut allocator = Allocator {
        assembler,
        states,
        active: Vec::new(),
        free: registers.iter().rev().copied().collect(),
        free_spills: Vec::new(),
        spills: reserved_spills,
        reserved_spills,
    };
    code.iter()
        .enumerate()
        .for_each(|(now, instruction)| allocator.emit(now, instruction, later[now]));
    allocator.spills
}

/// The most computed vectors that are alive at once.
pub(crate) fn pressure(code: &[Instruction]) -> usize {
    let (mut is_alive, mut alive, mut most) = (vec![false; code.len()], 0, 1);
    for (now, instruction) in code.iter().enumerate().rev() {
        alive -= usize::from(is_alive[now]);
        for &operand in instruction.operands() {
            if !is_alive[operand] && !matches!(code[operand].action, Action::Find(_)) {
                is_alive[operand] = true;
                alive += 1;
            }
        }
        most = most.max(alive);
    }
    most
}

impl<A: Assembler> Allocator<'_, A> {
    fn emit(&mut self, now: usize, instruction: &Instruction, later: [usize; 3]) {
        let vectors = instruction.operands();
        let mut may_fold = matches!(instruction.action, Action::Apply(_));
        let mut operands = [Operand::Register(0); 3];
        for (k, &vector) in vectors.iter().enumerate().rev() {
            let is_alone = vectors.iter().filter(|&&other| other == vector).count() == 1;
            operands[k] = match self.states[vector] {
                State { register: Some(register), .. } => Operand::Register(register),
                State { home: Some(home), .. } if may_fold && is_alone && later[k] > now + SOON => {
                    may_fold = false;
                    Operand::Memory(home)
                }
                _ => Operand::Register(self.reload(vector)),
            };
        }
        for (&vector, later) in vectors.iter().zip(later) {
            self.states[vector].next_use = later;
            if later == NEVER {
                self.release(vector);
            }
        }

        match (instruction.action, operands[0]) {
            (Action::Find(Operand::Register(register)), _) => {
                self.states[now].register = Some(register)
            }
            (Action::Find(Operand::Memory(home)), _) => self.states[now].home = Some(home),
            (Action::Parameter(stream, element), _) => {
                let to = self.assign(now);
                self.assembler.parameter(to, stream, element);
            }
            (Action::Load(from, fill), _) => {
                let to = self.assign(now);
                self.assembler.load(to, from, fill);
            }
            (Action::Apply(operation), _) => {
                let to = self.assign(now);
                self.assembler.apply(operation, to, &operands[..vectors.len()]);
            }
            (Action::Store(to, fill), Operand::Register(from)) => {
                self.assembler.store(to, from, fill)
            }
            (Action::Guard, Operand::Register(mask)) => self.assembler.guard(mask),
            _ => unreachable!("only an operation reads memory"),
        }

        // Not before now, or making room for the result could spill over an operand.
        for &vector in vectors {
            if self.states[vector].next_use == NEVER
                && let Some(Address::Spill(place)) = self.states[vector].home.take()
                && place >= self.reserved_spills
            {
                self.free_spills.push(place);
            }
        }
    }

    fn reload(&mut self, vector: Vector) -> Register {
        let (register, home) = (self.assign(vector), self.states[vector].home);
        self.assembler.load(register, home.expect("it has no register"), Fill::All);
        register
    }

    /// Gives `vector` a register. The current instruction's operands keep theirs until they have been looked at,
    /// since no use is nearer.
    fn assign(&mut self, vector: Vector) -> Register {
        if self.free.is_empty() {
            let farthest = self.active.iter().max_by_key(|&&vector| self.states[vector].next_use);
            self.evict(*farthest.expect("there are registers"));
        }
        let register = self.free.pop().expect("one was just freed");
        self.states[vector] =
            State { register: Some(register), is_owned: true, ..self.states[vector] };
        self.active.push(vector);
        register
    }

    fn evict(&mut self, vector: Vector) {
        if let State { register: Some(register), home: None, .. } = self.states[vector] {
            let place = self.free_spills.pop().unwrap_or(self.spills);
            self.spills = self.spills.max(place + 1);
            self.states[vector].home = Some(Address::Spill(place));
            self.assembler.store(Address::Spill(place), register, Fill::All);
        }
        self.release(vector);
    }

    fn release(&mut self, vector: Vector) {
        if self.states[vector].is_owned
            && let Some(register) = self.states[vector].register.take()
        {
            self.active.retain(|&other| other != vector);
            self.free.push(register);
        }
    }
}
