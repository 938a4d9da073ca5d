//! Operations on integers, composed from the few that every instruction set has.

use ndweave_codegen::{Op as Lane, Width};
use ndweave_core::{DType, Kind, Op};

use super::casts::{cast, small_to_integer, wrap};
use super::trace::Bits;
use crate::kernels::elementary::Lanes;

/// `op` of `a`, and of `b` if it takes two operands.
pub(super) fn apply<'a>(op: Op, dtype: DType, a: Bits<'a>, b: Bits<'a>) -> Option<Bits<'a>> {
    let (zero, is_signed) = (a.literal(0), Kind::of(dtype) == Kind::Signed);
    // Flipping the sign bits turns an unsigned comparison into a signed one.
    let ordered = |x: Bits<'a>| if is_signed { x } else { x ^ x.literal(x.width().sign()) };
    let greater = |a, b| ordered(a).apply(Lane::IntGreater, &[ordered(b)]);
    let negative = if is_signed { a.is_negative() } else { zero };
    let shift = |x: Bits<'a>, direction| {
        let is_in_range = (b & b.literal(!(8 * dtype.itemsize() as u64 - 1))).is_zero();
        x.apply(direction, &[b]) & is_in_range
    };
    Some(match op {
        Op::Equal => a.apply(Lane::IntEqual, &[b]),
        Op::NotEqual => !a.apply(Lane::IntEqual, &[b]),
        Op::Less => greater(b, a),
        Op::LessEqual => !greater(a, b),
        Op::Greater => greater(a, b),
        Op::GreaterEqual => !greater(b, a),
        Op::IsNan | Op::IsInf => zero,
        Op::IsFinite => !zero,
        Op::SignBit => negative,

        Op::Add => wrap(a + b, dtype),
        Op::Subtract => wrap(a - b, dtype),
        Op::Multiply | Op::Square => wrap(multiply(a, b), dtype),
        Op::FloorDivide | Op::Remainder => divide(op, dtype, a, b)?,
        Op::Maximum => greater(a, b).choose(a, b),
        Op::Minimum => greater(a, b).choose(b, a),
        Op::Negative => wrap(zero - a, dtype),
        Op::Abs if is_signed => wrap((a ^ negative) - negative, dtype),
        Op::Abs | Op::Floor | Op::Ceil | Op::Round | Op::Trunc => a,
        Op::Sign => negative - greater(a, zero),
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::BitNot => wrap(!a, dtype),
        Op::ShiftLeft => wrap(shift(a, Lane::ShiftLeft), dtype),
        // The complement of a negative number has zeros to shift in.
        Op::ShiftRight if is_signed => shift(a ^ negative, Lane::ShiftRight) ^ negative,
        Op::ShiftRight => shift(a, Lane::ShiftRight),
        _ => return None,
    })
}

fn multiply<'a>(a: Bits<'a>, b: Bits<'a>) -> Bits<'a> {
    let of_low_bits = |a: Bits<'a>, b| a.apply(Lane::IntMul, &[b]);
    match a.width() {
        Width::Single => of_low_bits(a, b),
        Width::Double => {
            of_low_bits(a, b) + ((of_low_bits(a >> 32, b) + of_low_bits(a, b >> 32)) << 32)
        }
    }
}

/// Divides as `f64`s. With operands under 2⁵⁰, a quotient is never near enough a whole number to round
/// to it, and the remainder is exact.
fn divide<'a>(op: Op, dtype: DType, a: Bits<'a>, b: Bits<'a>) -> Option<Bits<'a>> {
    let (x, y) = (
        cast(a, dtype, DType::F64)?.as_float::<f64>(),
        cast(b, dtype, DType::F64)?.as_float::<f64>(),
    );
    if a.width() == Width::Double {
        [x, y].into_iter().for_each(|operand| operand.abs().is_lt(2f64.powi(50)).guard());
    }
    let quotient = (x / y).floor();
    let result = small_to_integer(if op == Op::Remainder { x - quotient * y } else { quotient });
    Some(cast(result, DType::I64, dtype)? & !b.is_zero())
}
