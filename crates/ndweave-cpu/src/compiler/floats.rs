//! Operations on floats. The elementary functions are the interpreter's own, traced.

use ndweave_codegen::Rounding;
use ndweave_core::Op;

use super::trace::{Bits, Float};
use crate::kernels::elementary::{self as math, Function, Lanes, Lanewise, Mask, Operand, Real};

/// `op` of `a`, and of `b` if it takes two operands.
pub(super) fn apply<'a, T: Real>(op: Op, a: Float<'a, T>, b: Float<'a, T>) -> Option<Bits<'a>> {
    let (zero, infinity) = (a.like(T::zero()), T::infinity());
    let number = match op {
        Op::Equal => return Some(a.is_eq(b)),
        Op::NotEqual => return Some(!a.is_eq(b)),
        Op::Less => return Some(a.is_lt(b)),
        Op::LessEqual => return Some(a.is_le(b)),
        Op::Greater => return Some(a.is_gt(b)),
        Op::GreaterEqual => return Some(a.is_ge(b)),
        Op::IsNan => return Some(a.is_nan()),
        Op::IsFinite => return Some(a.abs().is_lt(infinity)),
        Op::IsInf => return Some(a.abs().is_eq(infinity)),
        Op::SignBit => return Some(a.is_sign_negative()),

        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply => a * b,
        Op::Divide => a / b,
        Op::Maximum => a.is_nan().select(a, a.is_gt(b).select(a, b)),
        Op::Minimum => a.is_nan().select(a, a.is_lt(b).select(a, b)),
        Op::Negative => -a,
        Op::Abs => a.abs(),
        Op::Square => a * a,
        Op::Sqrt => a.sqrt(),
        Op::Floor => a.round(Rounding::Down),
        Op::Ceil => a.round(Rounding::Up),
        Op::Round => a.round(Rounding::TiesToEven),
        Op::Trunc => a.round(Rounding::TowardsZero),
        Op::Sign => a.abs().is_gt(zero).select(a.like(T::one()).copysign(a), a + zero),
        Op::CopySign => a.copysign(b),

        Op::Exp => math::Exp.of(a),
        Op::Log => math::Log.of(a),
        Op::Tanh => math::Tanh.of(a),
        Op::Expm1 => guarded(math::Expm1, [a]),
        Op::Log1p => guarded(math::Log1p, [a]),
        Op::Log2 => guarded(math::Log2, [a]),
        Op::Log10 => guarded(math::Log10, [a]),
        Op::Sin => guarded(math::Sin, [a]),
        Op::Cos => guarded(math::Cos, [a]),
        Op::Tan => guarded(math::Tan, [a]),
        Op::Asin => guarded(math::Asin, [a]),
        Op::Acos => guarded(math::Acos, [a]),
        Op::Atan => guarded(math::Atan, [a]),
        Op::Sinh => guarded(math::Sinh, [a]),
        Op::Cosh => guarded(math::Cosh, [a]),
        Op::Asinh => guarded(math::Asinh, [a]),
        Op::Acosh => guarded(math::Acosh, [a]),
        Op::Atanh => guarded(math::Atanh, [a]),
        Op::Erf => guarded(math::Erf, [a]),
        Op::Sigmoid => guarded(math::Sigmoid, [a]),
        Op::SigmoidDerivative => guarded(math::SigmoidDerivative, [a]),
        Op::FloorDivide => guarded(math::FloorDivide, [a, b]),
        Op::Remainder => guarded(math::Remainder, [a, b]),
        Op::Pow => guarded(math::Pow, [a, b]),
        Op::Atan2 => guarded(math::Atan2, [a, b]),
        Op::Hypot => guarded(math::Hypot, [a, b]),
        Op::LogAddExp => guarded(math::LogAddExp, [a, b]),
        _ => return None,
    };
    Some(number.to_bits())
}

/// The vector form of `F`, which leaves the elements that it gets wrong to the interpreter.
fn guarded<'a, T: Real, F: Function<N>, const N: usize>(
    _: F,
    x: [Float<'a, T>; N],
) -> Float<'a, T> {
    let (result, is_right) = F::vector(x);
    is_right.guard();
    result
}
