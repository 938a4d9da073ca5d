//! What a loop does to one element, in static single assignment form.

use std::collections::HashMap;

use crate::op::{Element, Op, Width};
use crate::stepped::{Part, is_loadable};

/// A lane: the number of the instruction that gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(u32);

impl Value {
    pub(crate) fn number(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Instr {
    Literal(u64),
    /// The first element of a stream.
    Parameter(usize, Element),
    /// The current elements of a stream, or some of them and their neighbours.
    Load(usize, Element, Part),
    /// The constants that put such a part in its place.
    Indices(Part),
    Supplied(Part),
    /// An operation, whose last operand is repeated to make three.
    Apply(Op, [Value; 3]),
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub instr: Instr,
    pub width: Width,
    /// Whether it may differ from one element to the next.
    pub varies: bool,
}

impl Node {
    pub fn operands(&self) -> &[Value] {
        if let Instr::Apply(op, operands) = &self.instr { &operands[..op.arity()] } else { &[] }
    }
}

/// The body of a loop over *streams*, which are arrays that it knows by number.
///
/// An element is loaded from every stream, and its guards are checked, before any is stored. Common
/// subexpressions merge, and the methods panic on operands of the wrong width.
#[derive(Default)]
pub struct Body {
    pub(crate) nodes: Vec<Node>,
    pub(crate) guards: Vec<Value>,
    pub(crate) stores: Vec<(usize, Element, Value)>,
    pub(crate) fetched: Vec<(usize, Element)>,
    /// Whether a stream that is stored to may be one that is loaded, so that no element may be done twice.
    pub overwrites: bool,
    known: HashMap<(Instr, Width), Value>,
}

impl Body {
    /// A constant.
    pub fn literal(&mut self, width: Width, bits: u64) -> Value {
        self.push(Instr::Literal(bits & width.ones()), width, false)
    }

    /// The one element of `stream`, which is read once for each run of the loop.
    pub fn parameter(&mut self, stream: usize, element: Element) -> Value {
        self.push(Instr::Parameter(stream, element), element.width(), false)
    }

    /// The current element of `stream`, whose elements are `step` apart. That [`is_loadable`].
    pub fn load(&mut self, stream: usize, element: Element, step: isize) -> Value {
        assert!(is_loadable(step));
        let (width, mut lanes) = (element.width(), None);
        for part in (0..step.unsigned_abs()).map(|number| Part { step, number }) {
            let mut loaded = self.push(Instr::Load(stream, element, part), width, true);
            if step != 1 {
                let indices = self.push(Instr::Indices(part), width, false);
                loaded = self.apply(Op::Permute, &[indices, loaded]);
            }
            lanes = Some(lanes.map_or(loaded, |others| {
                let supplied = self.push(Instr::Supplied(part), width, false);
                self.apply(Op::Select, &[supplied, loaded, others])
            }));
        }
        lanes.expect("there is a part")
    }

    /// Overwrites the current element of `stream`.
    pub fn store(&mut self, stream: usize, element: Element, value: Value) {
        assert!(self.width(value) == element.width());
        assert!(!matches!(element, Element::I8 | Element::I16));
        self.stores.push((stream, element, value));
    }

    /// Asks for the current element of `stream` to be brought into cache. It need not exist.
    pub fn fetch(&mut self, stream: usize, element: Element) {
        self.fetched.push((stream, element));
    }

    /// Stops the loop short of any element whose `mask` is not set, so that the caller can compute that
    /// in another way.
    pub fn guard(&mut self, mask: Value) {
        if !self.is_literal(mask, u64::MAX) && !self.guards.contains(&mask) {
            self.guards.push(mask);
        }
    }

    /// Whether it has too many values to be compiled, since a jump might be out of reach.
    pub fn is_too_long(&self) -> bool {
        self.nodes.len() > 4096
    }

    /// The width of `value`.
    pub fn width(&self, value: Value) -> Width {
        self.node(value).width
    }

    /// Applies `op`.
    pub fn apply(&mut self, op: Op, operands: &[Value]) -> Value {
        let width = self.width(operands[0]);
        assert!(operands.len() == op.arity() && operands.iter().all(|&x| self.width(x) == width));
        let result = op.result(width).expect("the operation takes this width");
        let padded = [0, 1, 2].map(|k| operands[k.min(operands.len() - 1)]);
        let varies = operands.iter().any(|&operand| self.node(operand).varies);
        self.simplify(op, padded)
            .unwrap_or_else(|| self.push(Instr::Apply(op, padded), result, varies))
    }

    /// Flips every bit.
    pub fn not(&mut self, value: Value) -> Value {
        let ones = self.literal(self.width(value), u64::MAX);
        self.apply(Op::Xor, &[value, ones])
    }

    /// A cheaper way to the same bits, if there is one.
    fn simplify(&mut self, op: Op, [a, b, c]: [Value; 3]) -> Option<Value> {
        let (op, operands): (_, &[_]) = match (op, self.node(a).instr, self.negated(a)) {
            (Op::Xor, _, Some(twice)) if self.is_literal(b, u64::MAX) => return Some(twice),
            (Op::And, _, Some(a)) => (Op::AndNot, &[a, b]),
            (Op::And, ..) if self.negated(b).is_some() => (Op::And, &[b, a]),
            (Op::Select, _, Some(a)) => (Op::Select, &[a, c, b]),
            (Op::Select, ..) if self.is_literal(c, 0) => (Op::And, &[a, b]),
            (Op::Select, ..) if self.is_literal(b, 0) => (Op::AndNot, &[a, c]),
            (Op::Select, Instr::Apply(Op::Less, [x, y, _]), _) if [x, y] == [b, c] => {
                (Op::Min, &[b, c])
            }
            (Op::Select, Instr::Apply(Op::Less, [x, y, _]), _) if [x, y] == [c, b] => {
                (Op::Max, &[b, c])
            }
            _ => return None,
        };
        Some(self.apply(op, operands))
    }

    /// What `value` is the complement of.
    fn negated(&self, value: Value) -> Option<Value> {
        let Instr::Apply(Op::Xor, [a, b, _]) = self.node(value).instr else { return None };
        self.is_literal(b, u64::MAX).then_some(a)
    }

    fn is_literal(&self, value: Value, bits: u64) -> bool {
        self.node(value).instr == Instr::Literal(bits & self.width(value).ones())
    }

    pub(crate) fn node(&self, value: Value) -> &Node {
        &self.nodes[value.number()]
    }

    /// The values that a store or a guard depends on, in order.
    pub(crate) fn live(&self) -> Vec<Value> {
        let mut is_live = vec![false; self.nodes.len()];
        let stored = self.stores.iter().map(|(.., value)| value);
        stored.chain(&self.guards).for_each(|root| is_live[root.number()] = true);
        for (number, node) in self.nodes.iter().enumerate().rev() {
            if is_live[number] {
                node.operands().iter().for_each(|operand| is_live[operand.number()] = true);
            }
        }
        (0..)
            .map(Value)
            .zip(is_live)
            .filter_map(|(value, is_live)| is_live.then_some(value))
            .collect()
    }

    fn push(&mut self, instr: Instr, width: Width, varies: bool) -> Value {
        *self.known.entry((instr, width)).or_insert_with(|| {
            self.nodes.push(Node { instr, width, varies });
            Value(self.nodes.len() as u32 - 1)
        })
    }
}
