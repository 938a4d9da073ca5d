//! Finding the arithmetic in a program that can run as one chain.

use ndweave_core::{DType, Instr, Op, Program, Value};
use smallvec::SmallVec;

use crate::kernels::{Code, Link, Source};

/// What lowering knows of a value.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    /// The number of instructions that read it.
    pub readers: usize,
    /// Whether it is the same throughout each tile.
    pub uniform: bool,
    /// Whether a chain is known to read it.
    pub feeds_chain: bool,
}

/// An operand of a link.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Each(Value),
    One(Value),
    Ignored,
}

/// The links that lead from a head to a value.
pub(super) struct Found {
    pub head: Value,
    pub links: SmallVec<[Link<Operand>; 4]>,
    pub operations: usize,
    /// The time per element, in additions.
    pub cost: usize,
}

type Operation<'a> = (Op, &'a [Value]);

pub(super) struct Finder<'a> {
    pub program: &'a Program,
    pub facts: &'a [Facts],
}

impl Finder<'_> {
    /// The longest chain that ends in `last`, if it holds any operation.
    pub fn ending_in(&self, last: Value) -> Option<Found> {
        let mut found = Found { head: last, links: SmallVec::new(), operations: 0, cost: 0 };
        while found.head == last || self.is_inner(found.head) {
            let (operation, choice) = match self.comparison(found.head) {
                Some((comparison, choice)) => (Some(comparison), Some(choice)),
                None => (self.operation(found.head), None),
            };
            let Some((op, operands)) = operation else { break };
            let Some((link, before)) = self.link(op, operands) else { break };
            let scaled = matches!(link.operands, [Operand::Each(_), Operand::One(_)]);
            let more = usize::from(scaled) + usize::from(choice.is_some());
            found.operations += 1 + more;
            found.cost += op.cost() as usize + more;
            found.links.insert_many(0, choice);
            match found.links.first().and_then(|&next| fuse(link, next)) {
                Some(both) => found.links[0] = both,
                _ => found.links.insert(0, link),
            }
            found.head = before;
        }
        (found.operations > 0).then_some(found)
    }

    /// Whether `value` may stay in vector registers, as it varies and has only one reader.
    fn is_inner(&self, value: Value) -> bool {
        self.facts[value].readers == 1 && !self.facts[value].uniform
    }

    /// The operation that gives `value`, if its operands have the same dtype.
    fn operation(&self, value: Value) -> Option<Operation<'_>> {
        let (Instr::Apply(op, operands), dtype) = &self.program.instrs()[value] else {
            return None;
        };
        (self.program.dtype_of(operands[0]) == *dtype).then_some((*op, operands))
    }

    /// If `value` is a comparison in its own dtype, cast or used to choose: that comparison, and the
    /// link that uses it.
    fn comparison(&self, value: Value) -> Option<(Operation<'_>, Link<Operand>)> {
        let (instr, dtype) = &self.program.instrs()[value];
        let (condition, choice) = match (instr, instr.operands()) {
            (Instr::Cast(_), &[condition]) => {
                (condition, Link { code: Code::Count, operands: [Operand::Ignored; 2] })
            }
            (Instr::Apply(Op::Select, _), &[condition, a, b]) => {
                let operands = [a, b].map(|value| self.operand(value));
                let code = match [a, b].map(|value| self.facts[value].uniform) {
                    [false, false] => Code::EachOrEach,
                    [false, true] => Code::EachOrOne,
                    [true, false] => Code::OneOrEach,
                    [true, true] => Code::OneOrOne,
                };
                (condition, Link { code, operands })
            }
            _ => return None,
        };
        let (Instr::Apply(op, operands), DType::Bool) = &self.program.instrs()[condition] else {
            return None;
        };
        (self.program.dtype_of(operands[0]) == *dtype && self.is_inner(condition))
            .then_some(((*op, operands), choice))
    }

    fn operand(&self, value: Value) -> Operand {
        if self.facts[value].uniform { Operand::One(value) } else { Operand::Each(value) }
    }

    /// The link that does `op`, and the running value before it.
    fn link(&self, op: Op, operands: &[Value]) -> Option<(Link<Operand>, Value)> {
        use Operand::{Each, Ignored, One};
        let unary = |op, a| {
            Some((Link { code: Code::new(op, false, Source::One)?, operands: [Ignored; 2] }, a))
        };
        let (a, b) = match (op, operands) {
            (_, &[a]) => return unary(op, a),
            (Op::Multiply, &[a, b]) if a == b => return unary(Op::Square, a),
            (_, &[a, b]) if a != b => (a, b),
            _ => return None,
        };
        let swapped = self.appeal(b) > self.appeal(a);
        let (before, other) = if swapped { (b, a) } else { (a, b) };
        let (source, operands) = match self.scaled(other) {
            Some([each, one]) => (Source::Scaled, [Each(each), One(one)]),
            None if self.facts[other].uniform => (Source::One, [One(other), Ignored]),
            None => (Source::Each, [Each(other), Ignored]),
        };
        Some((Link { code: Code::new(op, swapped, source)?, operands }, before))
    }

    /// How much is gained by going on through `value` rather than taking it as an operand.
    fn appeal(&self, value: Value) -> u8 {
        let links = |value| {
            self.is_inner(value)
                && (self.comparison(value).map(|(comparison, _)| comparison))
                    .or(self.operation(value))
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

/// The one link that does the work of these two.
fn fuse(first: Link<Operand>, second: Link<Operand>) -> Option<Link<Operand>> {
    let code = match (first.code, second.code) {
        (Code::LessEach | Code::EachLess, Code::Square) => Code::SquaredGap,
        (first, second) => first.then(second)?,
    };
    Some(Link { code, operands: [first.operands[0], second.operands[0]] })
}
