//! Ordering a body's values so that few are alive at once.
//!
//! Values keep their order, except that one goes ahead as soon as it can if it is the last to read some
//! value. That frees a register for the one that it takes, so it never makes things worse. Without it, a
//! running total over the steps of a recurrence would keep every step alive.

use crate::body::{Body, Instr, Value};

/// Reorders `values`, which are all those of `body` that vary.
pub(crate) fn schedule(body: &Body, values: &[Value]) -> Vec<Value> {
    // A load can be done at any time.
    let computed = |value: Value| {
        let operands = body.node(value).operands().iter().copied();
        operands.filter(|&operand| {
            body.node(operand).varies && !matches!(body.node(operand).instr, Instr::Load(..))
        })
    };
    // Those of each value's readers that are still to come.
    let mut readers = vec![Vec::new(); body.nodes.len()];
    for &value in values {
        computed(value).for_each(|operand| readers[operand.number()].push(value));
    }
    let (mut order, mut is_done) =
        (Vec::with_capacity(values.len()), vec![false; body.nodes.len()]);
    let mut next: Vec<_> = values.iter().rev().copied().collect();
    while let Some(value) = next.pop() {
        if is_done[value.number()] {
            continue;
        }
        let loads =
            body.node(value).operands().iter().filter(|&&operand| body.node(operand).varies);
        for &value in loads.chain([&value]) {
            if !std::mem::replace(&mut is_done[value.number()], true) {
                order.push(value);
            }
        }
        computed(value)
            .for_each(|operand| readers[operand.number()].retain(|&reader| reader != value));

        let is_last_of = |reader: Value, read: Value| {
            readers[read.number()].iter().all(|&other| other == reader)
        };
        let goes_ahead = |&reader: &Value| {
            computed(reader).all(|operand| is_done[operand.number()])
                && computed(reader).any(|operand| is_last_of(reader, operand))
        };
        let candidates =
            computed(value).chain([value]).flat_map(|read| readers[read.number()].iter().copied());
        next.extend(candidates.filter(goes_ahead));
    }
    order
}
