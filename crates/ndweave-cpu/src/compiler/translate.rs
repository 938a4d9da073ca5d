//! From a program to the body of a loop.
//!
//! | dtype | its lane |
//! |---|---|
//! | `Bool` | a mask, of whichever width it was made in |
//! | a narrow integer | the same number in 32 bits |
//! | a half float | the same number as an `f32` |

use std::cell::RefCell;

use ndweave_codegen::{Body, Element, Width};
use ndweave_core::{DType, Instr, Kind, Op, Program, Value, dtype};

use super::casts::cast;
use super::trace::Bits;
use super::{floats, integers};

/// Where the loop finds a load or a constant.
#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub number: usize,
    /// The distance from each element to the next, which is 0 if there is one for the whole run.
    pub step: isize,
}

/// The body that stores each of `results` to its stream, or else the first value that has no translation.
/// Values that depend on a load or a constant that is not among the `leaves` are left out.
pub(super) fn translate(
    program: &Program,
    leaves: &[(Value, Stream)],
    results: &[(Value, usize)],
) -> Result<Body, Value> {
    let body = RefCell::new(Body::default());
    let (mut streams, mut lanes) =
        (vec![None; program.instrs().len()], Vec::<Option<Bits<'_>>>::new());
    leaves.iter().for_each(|&(value, stream)| streams[value] = Some(stream));
    for (value, (instr, dtype)) in program.instrs().iter().enumerate() {
        let operands: Option<Vec<_>> =
            instr.operands().iter().map(|&operand| lanes[operand]).collect();
        let source = instr.operands().last().map(|&operand| program.dtype_of(operand));
        lanes.push(match (instr, streams[value], operands.zip(source)) {
            (_, Some(stream), _) => Some(load(&body, stream, *dtype).ok_or(value)?),
            (Instr::Cast(_), _, Some((operands, from))) => {
                Some(cast(operands[0], from, *dtype).ok_or(value)?)
            }
            (Instr::Apply(op, _), _, Some((operands, working)))
                if Kind::of(*dtype) != Kind::Complex =>
            {
                Some(apply(*op, working, &operands).ok_or(value)?)
            }
            (_, _, Some(_)) => return Err(value),
            (_, _, None) => None,
        });
    }
    for &(value, stream) in results {
        store(lanes[value].expect("its leaves were given"), stream, program.dtype_of(value));
    }
    Ok(body.take())
}

pub(super) fn element(dtype: DType) -> Option<Element> {
    use DType::*;
    Some(match dtype {
        I8 => Element::I8,
        Bool | U8 => Element::U8,
        I16 => Element::I16,
        U16 | BF16 => Element::U16,
        F16 => Element::F16,
        I32 | U32 | F32 => Element::Lane(Width::Single),
        I64 | U64 | F64 => Element::Lane(Width::Double),
        _ => return None,
    })
}

fn load(body: &RefCell<Body>, stream: Stream, dtype: DType) -> Option<Bits<'_>> {
    let value = match stream.step {
        0 => body.borrow_mut().parameter(stream.number, element(dtype)?),
        step => body.borrow_mut().load(stream.number, element(dtype)?, step),
    };
    let lane = Bits { body, value };
    Some(match dtype {
        DType::Bool => lane.literal(0) - lane,
        DType::BF16 => lane << 16,
        _ => lane,
    })
}

fn store(lane: Bits<'_>, stream: usize, dtype: DType) {
    let (lane, stored) = match dtype {
        DType::Bool | DType::I8 => (cast(lane, dtype, DType::U8), DType::U8),
        DType::I16 => (cast(lane, dtype, DType::U16), DType::U16),
        DType::BF16 => (Some(lane >> 16), DType::U16),
        _ => (Some(lane), dtype),
    };
    let (lane, element) = lane.zip(element(stored)).expect("a dtype that has lanes can be stored");
    lane.body.borrow_mut().store(stream, element, lane.value);
}

/// `op` on operands of `dtype`.
fn apply<'a>(op: Op, dtype: DType, operands: &[Bits<'a>]) -> Option<Bits<'a>> {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let result = op.signature(dtype)?.result;
    match (op, dtype) {
        (Op::Select, DType::Bool) => Some(a.choose(operands[1], b.resized(operands[1].width()))),
        (Op::Select, _) => Some(a.choose(operands[1], b)),
        (Op::Real | Op::Conj, _) => Some(a),
        (Op::Imag, _) => Some(a.literal(0)),
        (_, DType::Bool) => logic(op, a, b.resized(a.width())),
        (_, DType::F64) => floats::apply::<f64>(op, a.as_float(), b.as_float()),
        _ if Kind::of(dtype) == Kind::Float => {
            let exact = matches!(op, Op::Abs | Op::Negative | Op::Maximum | Op::Minimum);
            let lane = floats::apply::<f32>(op, a.as_float(), b.as_float())?;
            if exact { Some(lane) } else { cast(lane, dtype::working(result), result) }
        }
        _ => integers::apply(op, dtype, a, b),
    }
}

/// `op` on masks.
fn logic<'a>(op: Op, a: Bits<'a>, b: Bits<'a>) -> Option<Bits<'a>> {
    Some(match op {
        Op::BitAnd | Op::Multiply | Op::Minimum => a & b,
        Op::BitOr | Op::Add | Op::Maximum => a | b,
        Op::BitXor | Op::NotEqual => a ^ b,
        Op::BitNot => !a,
        _ => {
            let [a, b] = [a, b].map(|mask| cast(mask, DType::Bool, DType::U8));
            cast(
                integers::apply(op, DType::U8, a?, b?)?,
                op.signature(DType::U8)?.result,
                DType::Bool,
            )?
        }
    })
}
