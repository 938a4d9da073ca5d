//! The derivatives of element-wise operations. At kinks and ties they are PyTorch's.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use ndweave_core::kernel::Distribution;
use ndweave_core::{DType, Kind, Native, Number, Op};
use ndweave_engine::cpu::Stream;
use ndweave_engine::{Header, Primitive};
use smallvec::SmallVec;

use super::ZERO;
use crate::array::trace::{Call, Rule};
use crate::array::{Arg, NdArray, OwnedArg};
use crate::error::{Result, ensure};
use crate::math::{pow, primitive, select};

const ONE: Arg<'static> = Arg::Number(Number::Bool(true), DType::Bool);

/// What an operation does to a small change in one operand.
///
/// A large array in it is a pending formula, so it holds just the inputs that it needs, and is computed
/// within the kernel that uses it.
enum Slope {
    Zero,
    One,
    MinusOne,
    Times(OwnedArg),
    Over(OwnedArg),
    /// One where the mask has this value, and otherwise zero, even for a change that is not finite.
    Where(NdArray, bool),
    /// Zero where the operand has lost to the other, a half where they are tied, and otherwise one.
    Share {
        lost: NdArray,
        tied: NdArray,
    },
    Conjugate,
    /// That of a complex number's `sign`, which only turns. Its `length` is infinite in place of zero.
    Turn {
        sign: NdArray,
        length: NdArray,
    },
}

impl Slope {
    /// The change in the result, or for the `adjoint` the cotangent of the operand.
    fn apply(&self, change: &NdArray, adjoint: bool) -> Result<NdArray> {
        let by = |op, factor: &OwnedArg| match factor {
            OwnedArg::Array(array) if adjoint => primitive(op, &[change.arg(), array.conj().arg()]),
            &OwnedArg::Number(Number::Complex(z), dtype) if adjoint => {
                primitive(op, &[change.arg(), Arg::Number(Number::Complex(z.conj()), dtype)])
            }
            _ => primitive(op, &[change.arg(), factor.arg()]),
        };
        match self {
            Slope::Zero => unreachable!("it is left out"),
            Slope::One => Ok(change.clone()),
            Slope::MinusOne => Ok(-change),
            Slope::Times(factor) => by(Op::Multiply, factor),
            Slope::Over(divisor) => by(Op::Divide, divisor),
            Slope::Where(mask, true) => select(mask, change, false),
            Slope::Where(mask, false) => select(mask, false, change),
            Slope::Share { lost, tied } => {
                select(lost, false, select(tied, change.try_mul(0.5)?, change)?)
            }
            Slope::Conjugate => Ok(change.conj()),
            Slope::Turn { sign, length } => {
                change.try_sub(sign.square().try_mul(change.conj())?)?.try_div(length.try_mul(2)?)
            }
        }
    }
}

fn times(factor: NdArray) -> Slope {
    Slope::Times(OwnedArg::Array(factor))
}

fn over(divisor: NdArray) -> Slope {
    Slope::Over(OwnedArg::Array(divisor))
}

pub(super) fn of_op(op: Op, call: &Call<'_>) -> Result<Rule> {
    rule(call, |k| slope(op, k, call))
}

/// The slope of `op` for operand `k`.
fn slope(op: Op, k: usize, call: &Call<'_>) -> Result<Slope> {
    use Op::*;

    let result = &call.results[0];
    let operand = |k: usize| match call.inputs[k] {
        Arg::Array(array) => array.kept().map(OwnedArg::Array),
        number => Ok(number.into()),
    };
    // The result may be real where the operands are not.
    let array = |k: usize| match call.inputs[k] {
        Arg::Array(array) if op.arity() == 1 || array.dtype() == result.dtype() => array.kept(),
        _ => NdArray::from_arg(operand(k)?.arg(), result.into()),
    };
    let (x, other, y) = (|| array(k), || array(1 - k), || result.kept());
    let test = |op| primitive(op, &[operand(k)?.arg(), operand(1 - k)?.arg()]);
    let one_less_square = || (1.0 - x()?).try_mul(x()?.try_add(1)?);
    let is_complex = Kind::of(call.input(k).dtype()) == Kind::Complex;
    let i =
        |sign: f64| OwnedArg::Number(Number::Complex(crate::Complex::new(0.0, sign)), DType::C128);

    Ok(match (op, k) {
        (Add | Real, _) | (Subtract | Remainder | NextAfter | Complex, 0) => Slope::One,
        (Subtract | Negative, _) => Slope::MinusOne,
        (Multiply, _) => Slope::Times(operand(1 - k)?),
        (Divide, 0) => Slope::Over(operand(1)?),
        (Divide, _) => times(-y()?.try_div(x()?)?),
        (Remainder, _) => times(-other()?.floor_divide(x()?)?),
        (Pow, 0) => of_base(&x()?, operand(1)?)?,
        (Pow, _) => {
            let base = other()?;
            let is_flat = base.equal(0)?.try_bitand(x()?.real().greater_equal(0)?)?;
            times(y()?.try_mul(select(is_flat, 1, base)?.log())?)
        }
        (Maximum, _) => Slope::Share { lost: test(Less)?, tied: test(Equal)? },
        (Minimum, _) => Slope::Share { lost: test(Greater)?, tied: test(Equal)? },
        (Select, 1..) => {
            Slope::Where(NdArray::from_arg(operand(0)?.arg(), result.spec(DType::Bool))?, k == 1)
        }
        (Abs, _) => times(x()?.sign().conj()),
        (Square, _) => times(x()?.try_mul(2)?),
        (Sqrt, _) => over(y()?.try_mul(2)?),
        (Cbrt, _) => over(y()?.square().try_mul(3)?),
        (Exp, _) => times(y()?),
        (Expm1, _) => times(x()?.exp()),
        (Log, _) => over(x()?),
        (Log1p, _) => over(x()?.try_add(1)?),
        (Log2, _) => over(x()?.try_mul(LN_2)?),
        (Log10, _) => over(x()?.try_mul(LN_10)?),
        (LogAddExp, _) => {
            let (x, lead) =
                (x()?, primitive(Subtract, &[operand(k)?.arg(), operand(1 - k)?.arg()])?);
            times(select(x.isinf().try_bitand(test(Equal)?)?, 0, lead)?.sigmoid())
        }
        (Sin, _) => times(x()?.cos()),
        (Cos, _) => times(-x()?.sin()),
        (Tan, _) => times(y()?.square().try_add(1)?),
        (Asin, _) => over(one_less_square()?.sqrt()),
        (Acos, _) => over(-one_less_square()?.sqrt()),
        (Atan, _) => over(x()?.square().try_add(1)?),
        (Atan2, _) => {
            let length = x()?.hypot(other()?)?.as_divisor()?;
            let slope = other()?.try_div(&length)?.try_div(length)?;
            times(if k == 0 { slope } else { -slope })
        }
        (Hypot, _) => times(x()?.try_div(y()?.as_divisor()?)?),
        (Sinh, _) => times(x()?.cosh()),
        (Cosh, _) => times(x()?.sinh()),
        (Tanh, _) => times(1.0 - y()?.square()),
        (Asinh, _) if is_complex => over(x()?.square().try_add(1)?.sqrt()),
        (Asinh, _) => over(x()?.hypot(1)?),
        (Acosh, _) => over(x()?.try_sub(1)?.sqrt().try_mul(x()?.try_add(1)?.sqrt())?),
        (Atanh, _) => over(one_less_square()?),
        (Erf, _) => times((-x()?.square()).exp().try_mul(FRAC_2_SQRT_PI)?),
        (Erfc, _) => times((-x()?.square()).exp().try_mul(-FRAC_2_SQRT_PI)?),
        (Lgamma, _) => times(x()?.digamma()?),
        (Ldexp, 0) => times(other()?.exp2()),
        (Sigmoid, _) => times((1.0 - y()?).try_mul(y()?)?),
        (SigmoidDerivative, _) => times(x()?.try_mul(-0.5)?.tanh().try_mul(y()?)?),
        (CopySign, 0) => times(x()?.sign().try_mul(y()?.sign())?),
        (Sign, _) if is_complex => Slope::Turn { sign: y()?, length: x()?.abs().as_divisor()? },
        (Complex, _) => Slope::Times(i(1.0)),
        (Imag, _) if is_complex => Slope::Times(i(-1.0)),
        (Conj, _) => Slope::Conjugate,
        (
            Floor | Ceil | Round | Trunc | FloorDivide | Sign | CopySign | NextAfter | Ldexp | Imag
            | Select,
            _,
        ) => Slope::Zero,
        (Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual, _)
        | (IsNan | IsFinite | IsInf | SignBit, _)
        | (BitAnd | BitOr | BitXor | BitNot | ShiftLeft | ShiftRight | Gcd, _) => Slope::Zero,
    })
}

/// The slope of a power for its `base`. It is 0 wherever the exponent is, even at a base of 0.
fn of_base(base: &NdArray, exponent: OwnedArg) -> Result<Slope> {
    if let OwnedArg::Number(number @ (Number::Bool(_) | Number::Int(_) | Number::Float(_)), _) =
        exponent
    {
        return Ok(match f64::from_number(number) {
            0.0 => Slope::Zero,
            1.0 => Slope::One,
            2.0 => times(base.try_mul(2)?),
            n => times(pow(base, n - 1.0)?.try_mul(n)?),
        });
    }
    let exponent = NdArray::from_arg(exponent.arg(), base.into())?;
    let is_flat = exponent.equal(0)?.try_bitand(base.reciprocal().isfinite().try_not()?)?;
    Ok(times(pow(base, select(is_flat, 1, exponent.try_sub(1)?)?)?.try_mul(exponent)?))
}

/// A draw is its two parameters, combined with a draw from the same stream for the parameters 0 and 1.
pub(super) fn of_draw(stream: Stream, distribution: Distribution, call: &Call<'_>) -> Result<Rule> {
    if matches!(
        distribution,
        Distribution::Integers | Distribution::Binomial | Distribution::Poisson
    ) {
        return Ok(Rule::Constant);
    } else if matches!(distribution, Distribution::Gamma) {
        ensure!(
            !call.is_traced(0),
            Gradient,
            "a draw has no derivative by the shape of a gamma distribution"
        );
        let (header, shape) = (Header::clone(&call.results[0].value), call.inputs[0]);
        let unit = NdArray::call(
            Primitive::Random { result: header, stream, distribution },
            &[shape, ONE],
        )?;
        return rule(call, |_| Ok(times(unit.clone())));
    }
    let draw =
        Primitive::Random { result: Header::clone(&call.results[0].value), stream, distribution };
    let unit = NdArray::call(draw, &[ZERO, ONE])?;
    rule(call, |k| match (distribution, k) {
        (Distribution::Uniform, 0) => Ok(times(1.0 - &unit)),
        (_, 0) => Ok(Slope::One),
        _ => Ok(times(unit.clone())),
    })
}

/// The rule of a `call` that has these slopes.
fn rule(call: &Call<'_>, slope: impl Fn(usize) -> Result<Slope>) -> Result<Rule> {
    let mut slopes = SmallVec::<[_; 2]>::new();
    for k in (0..call.inputs.len()).filter(|&k| call.is_traced(k)) {
        slopes.extend(Some((k, slope(k)?)).filter(|(_, slope)| !matches!(slope, Slope::Zero)));
    }
    let changes =
        slopes.iter().filter_map(|(k, slope)| Some(slope.apply(call.tangent(*k)?, false)));
    if let Some(tangent) = changes.reduce(|a, b| a?.try_add(b?)) {
        return tangent.map(Rule::Tangent);
    } else if slopes.is_empty() {
        return Ok(Rule::Constant);
    }
    // The sum for an operand that was broadcast runs at once, and the other would compute its terms again.
    let is_summed = |&(k, _): &(usize, _)| call.input(k).size() < call.results[0].size();
    let is_read_twice = slopes.len() > 1 && slopes.iter().any(is_summed);
    Ok(Rule::pullback(move |flow| {
        let g = flow.cotangent()?;
        if is_read_twice {
            g.eval()?;
        }
        slopes.iter().try_for_each(|(k, slope)| flow.give(*k, || slope.apply(&g, true)))
    }))
}
