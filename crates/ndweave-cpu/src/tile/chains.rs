//! Finding the arithmetic in a program that can run as one chain.

use ndweave_core::{Instr, Op, Program, Value};
use smallvec::SmallVec;

use crate::kernels::{Code, Link, MAX_LINKS, Source};

/// What lowering knows of a value.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    /// The number of instructions that read it.
    pub readers: usize,
    /// Whether it is the same throughout each tile.
    pub uniform: bool,
}

/// The links that lead from a head to a value. An operand that a link ignores is `None`.
pub(super) struct Found {
    pub head: Value,
    pub links: SmallVec<[Link<Option<Value>>; 4]>,
    /// The time per element, in additions.
    pub cost: usize,
}

pub(super) struct Finder<'a> {
    pub program: &'a Program,
    pub facts: &'a [Facts],
}

impl Finder<'_> {
    /// The longest chain that ends in `last`, if it holds more than one operation.
    pub fn ending_in(&self, last: Value) -> Option<Found> {
        let mut found = Found { head: last, links: SmallVec::new(), cost: 0 };
        let mut operations = 0;
        while found.links.len() < MAX_LINKS
            && (found.head == last || self.is_inner(found.head))
            && let Some((op, link, before)) = self.link(found.head)
        {
            let scaled = usize::from(link.each.is_some() && link.one.is_some());
            operations += 1 + scaled;
            found.cost += op.cost() as usize + scaled;
            match (link.code, found.links.first_mut()) {
                (Code::LessEach | Code::EachLess, Some(next @ Link { code: Code::Square, .. })) => {
                    *next = Link { code: Code::SquaredGap, ..link }
                }
                _ => found.links.insert(0, link),
            }
            found.head = before;
        }
        (operations > 1).then_some(found)
    }

    /// Whether `value` may stay in vector registers, as it varies and has only one reader.
    fn is_inner(&self, value: Value) -> bool {
        self.facts[value].readers == 1 && !self.facts[value].uniform
    }

    /// The operation that gives `value`, if its operands have the same dtype.
    fn operation(&self, value: Value) -> Option<(Op, &[Value])> {
        let (Instr::Apply(op, operands), dtype) = &self.program.instrs()[value] else {
            return None;
        };
        (self.program.dtype_of(operands[0]) == *dtype).then_some((*op, operands))
    }

    /// The link that gives `value`, and the running value before it.
    fn link(&self, value: Value) -> Option<(Op, Link<Option<Value>>, Value)> {
        let unary = |op, a| {
            Some((op, Link { code: Code::new(op, false, Source::One)?, each: None, one: None }, a))
        };
        let (op, a, b) = match self.operation(value)? {
            (op, &[a]) => return unary(op, a),
            (Op::Multiply, &[a, b]) if a == b => return unary(Op::Square, a),
            (op, &[a, b]) if a != b => (op, a, b),
            _ => return None,
        };
        let swapped = self.appeal(b) > self.appeal(a);
        let (before, other) = if swapped { (b, a) } else { (a, b) };
        let (source, each, one) = match self.scaled(other) {
            Some([each, one]) => (Source::Scaled, Some(each), Some(one)),
            None if self.facts[other].uniform => (Source::One, None, Some(other)),
            None => (Source::Each, Some(other), None),
        };
        Some((op, Link { code: Code::new(op, swapped, source)?, each, one }, before))
    }

    /// How much is gained by going on through `value` rather than taking it as an operand.
    fn appeal(&self, value: Value) -> u8 {
        let links = |value| {
            self.is_inner(value)
                && self
                    .operation(value)
                    .is_some_and(|(op, _)| Code::new(op, false, Source::One).is_some())
        };
        match self.scaled(value) {
            _ if self.facts[value].uniform => 0,
            _ if !links(value) => 1,
            // This can be an operand for nothing.
            Some([each, _]) if !links(each) => 2,
            _ => 3,
        }
    }

    /// The factors of `value`, if it is a product of one that varies and one that doesn't.
    fn scaled(&self, value: Value) -> Option<[Value; 2]> {
        match self.operation(value).filter(|_| self.is_inner(value))? {
            (Op::Multiply, &[a, b]) if self.facts[b].uniform => Some([a, b]),
            (Op::Multiply, &[a, b]) if self.facts[a].uniform => Some([b, a]),
            _ => None,
        }
    }
}
