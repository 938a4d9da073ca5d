//! From lanes to vectors: straight-line code for one turn of a loop.
//!
//! Each value becomes as many vectors as the turn's elements fill. Those follow each other in the code,
//! so the CPU always has independent work at hand.

use crate::assembler::{Address, Elements, Fill, Operand, Operation};
use crate::body::{Body, Instr, Value};
use crate::op::{Element, Op, Width};
use crate::stepped::Part;

/// A vector: the number of the instruction that gives it.
pub(crate) type Vector = usize;

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// Takes no code, since the vector is already there.
    Find(Operand),
    Parameter(usize, Element),
    Load(Address, Fill),
    Apply(Operation),
    Store(Address, Fill),
    Guard,
}

#[derive(Clone, Copy)]
pub(crate) struct Instruction {
    pub action: Action,
    operands: [Vector; 3],
    arity: usize,
}

impl Instruction {
    pub fn operands(&self) -> &[Vector] {
        &self.operands[..self.arity]
    }
}

pub(crate) struct Unroller<'a> {
    body: &'a Body,
    /// Where each value is that was computed before this code.
    homes: &'a [Option<Operand>],
    vector_bytes: usize,
    elements: usize,
    fill: Fill,
    code: Vec<Instruction>,
    /// Each value's first vector, and how many it has.
    vectors: Vec<Option<(Vector, usize)>>,
    is_guard: Vec<bool>,
    /// The conjunction of the guards so far. Lanes of any width will do, as every bit must be set.
    passed: Option<Vector>,
}

impl<'a> Unroller<'a> {
    /// Starts on the code for so many `elements`.
    pub fn new(
        body: &'a Body,
        homes: &'a [Option<Operand>],
        vector_bytes: usize,
        elements: usize,
        fill: Fill,
    ) -> Unroller<'a> {
        let mut is_guard = vec![false; body.nodes.len()];
        body.guards.iter().for_each(|guard| is_guard[guard.number()] = true);
        let (code, vectors) = (Vec::new(), vec![None; body.nodes.len()]);
        Unroller {
            body,
            homes,
            vector_bytes,
            elements,
            fill,
            code,
            vectors,
            is_guard,
            passed: None,
        }
    }

    /// Computes `values`, and checks those that are guards.
    pub fn compute(&mut self, values: &[Value]) {
        for &value in values {
            let node = self.body.node(value);
            node.operands().iter().for_each(|&operand| self.find(operand));
            let first = self.code.len();
            match self.homes[value.number()] {
                Some(_) => self.find(value),
                None => {
                    let count = self.count(node.width);
                    (0..count).for_each(|k| self.compute_part(value, k));
                    self.vectors[value.number()] = Some((first, count));
                }
            }
            if self.is_guard[value.number()] {
                (first..self.code.len()).for_each(|mask| self.require(mask));
            }
        }
        if let Some(passed) = self.passed {
            self.push(Action::Guard, &[passed]);
        }
    }

    /// Stores the body's results.
    pub fn store(&mut self) {
        for &(stream, element, value) in &self.body.stores {
            self.find(value);
            for k in 0..self.count(element.width()) {
                let to = self.address(stream, element, Part { step: 1, number: 0 }, k);
                self.push(Action::Store(to, self.fill), &[self.vector(value, k)]);
            }
        }
    }

    /// Stores an invariant.
    pub fn keep(&mut self, value: Value, to: Address) {
        self.push(Action::Store(to, Fill::All), &[self.vector(value, 0)]);
    }

    pub fn finish(self) -> Vec<Instruction> {
        self.code
    }

    /// Adds the instruction that gives vector `k` of `value`.
    fn compute_part(&mut self, value: Value, k: usize) {
        let node = self.body.node(value);
        match node.instr {
            Instr::Literal(_) | Instr::Indices(_) | Instr::Supplied(_) => {
                unreachable!("a literal has a home")
            }
            Instr::Parameter(stream, element) => self.push(Action::Parameter(stream, element), &[]),
            Instr::Load(stream, element, part) => {
                let from = self.address(stream, element, part, k);
                match (element, self.fill) {
                    (Element::Lane(_), Fill::All) => {
                        self.push(Action::Find(Operand::Memory(from)), &[])
                    }
                    _ => self.push(Action::Load(from, self.fill), &[]),
                }
            }
            Instr::Apply(op, operands) => {
                let action = Action::Apply(Operation { op, width: node.width, upper: k % 2 == 1 });
                let of = |operand: usize, k| self.vector(operands[operand], k);
                match op {
                    Op::Widen | Op::IntWiden => self.push(action, &[of(0, k / 2)]),
                    Op::Narrow | Op::IntNarrow => {
                        self.push(action, &[of(0, 2 * k), of(0, 2 * k + 1)])
                    }
                    _ => self.push(action, &[of(0, k), of(1, k), of(2, k)][..op.arity()]),
                }
            }
        };
    }

    fn require(&mut self, mask: Vector) {
        let and = Action::Apply(Operation { op: Op::And, width: Width::Single, upper: false });
        self.passed = Some(self.passed.map_or(mask, |passed| self.push(and, &[passed, mask])));
    }

    /// Gives `value` a vector, if it was computed before this code.
    fn find(&mut self, value: Value) {
        if self.vectors[value.number()].is_none() {
            let home = self.homes[value.number()].expect("an operand comes before its use");
            self.vectors[value.number()] = Some((self.push(Action::Find(home), &[]), 1));
        }
    }

    /// Vector `k` of `value`. A value that has just one is the same in every lane.
    fn vector(&self, value: Value, k: usize) -> Vector {
        let (first, count) = self.vectors[value.number()].expect("it was computed or found");
        first + k.min(count - 1)
    }

    fn count(&self, width: Width) -> usize {
        (self.elements * width.bytes()).div_ceil(self.vector_bytes)
    }

    /// Where a `part` of vector `k` is.
    fn address(&self, stream: usize, element: Element, part: Part, k: usize) -> Address {
        let lanes =
            if self.fill == Fill::One { 1 } else { self.vector_bytes / element.width().bytes() };
        let offset = (k * lanes) as isize * part.step + part.start(lanes);
        Address::Stream(Elements { stream, element, step: part.step, offset })
    }

    fn push(&mut self, action: Action, operands: &[Vector]) -> Vector {
        let mut instruction = Instruction { action, operands: [0; 3], arity: operands.len() };
        instruction.operands[..operands.len()].copy_from_slice(operands);
        self.code.push(instruction);
        self.code.len() - 1
    }
}
