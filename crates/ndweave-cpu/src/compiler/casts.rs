//! Conversions between dtypes, as [`Native::from_number`](ndweave_core::Native::from_number) does them.
//!
//! AVX2 cannot convert 64-bit integers. They go by way of an `f64` whose exponent is so large that its
//! low bits are a whole number.

use ndweave_codegen::{Op, Width};
use ndweave_core::{DType, Kind};

use super::trace::{Bits, Float};
use crate::kernels::elementary::{Lanes, Mask, Operand, Real};

pub(super) fn cast(x: Bits<'_>, from: DType, to: DType) -> Option<Bits<'_>> {
    use DType::*;

    let width = if to.itemsize() == 8 { Width::Double } else { Width::Single };
    Some(match (from, to) {
        _ if from == to => x,
        (_, C64 | C128) => return None,
        (F16 | BF16, _) => cast(x, F32, to)?,
        (F32, F64) => x.apply(Op::Widen, &[]),
        (F64, F32) => x.apply(Op::Narrow, &[]),
        (F32, F16) => x.apply(Op::RoundToHalf, &[]),
        (F32, BF16) => round_to_bf16(x),
        // These would round twice. An integer that `f32` has to round is far beyond `f16`.
        (F64, F16 | BF16) | (I32 | U32 | I64 | U64, BF16) => return None,
        (_, F16 | BF16) => cast(cast(x, from, F32)?, F32, to)?,

        (F32, Bool) => !x.as_float::<f32>().is_eq(0f32),
        (F64, Bool) => !x.as_float::<f64>().is_eq(0f64),
        (_, Bool) => !x.is_zero(),
        (Bool, _) => {
            let mask = x.resized(width);
            mask & match to {
                F32 => mask.as_float::<f32>().number(1.0).to_bits(),
                F64 => mask.as_float::<f64>().number(1.0).to_bits(),
                _ => mask.literal(1),
            }
        }

        (F32, I8 | U8 | I16 | U16) => clamp(x.as_float::<f32>(), to).0.apply(Op::FloatToInt, &[]),
        (F32, I32) => {
            x.as_float::<f32>().abs().is_lt(2f32.powi(31)).guard();
            x.apply(Op::FloatToInt, &[])
        }
        (F32, _) => cast(cast(x, F32, F64)?, F64, to)?,
        (F64, I64 | U64) => {
            let x = x.as_float::<f64>();
            let limit = 2f64.powi(50);
            (x.is_gt(if to == I64 { -limit } else { -1.0 }) & x.is_lt(limit)).guard();
            small_to_integer(x.trunc())
        }
        (F64, _) => small_to_integer(clamp(x.as_float::<f64>(), to).trunc()).resized(width),

        (I64 | U64, F64) => long_to_float(x, from == I64),
        (_, F64) => {
            let x = cast(x, from, I64)?;
            let shifter = x.as_float::<f64>().like(f64::SHIFTER);
            ((x + shifter.to_bits()).as_float::<f64>() - shifter).to_bits()
        }
        (U32 | I64 | U64, F32) => {
            let wide = cast(x, from, F64)?;
            // Larger numbers would round twice.
            wide.as_float::<f64>().abs().is_lt(2f64.powi(53)).guard();
            cast(wide, F64, F32)?
        }
        (_, F32) => x.apply(Op::IntToFloat, &[]),

        (U32, I64 | U64) => {
            let extended = x.resized(width);
            extended & extended.literal(u32::MAX.into())
        }
        _ => wrap(x.resized(width), to),
    })
}

/// The integer of `dtype` that has the same low bits.
pub(super) fn wrap(x: Bits<'_>, dtype: DType) -> Bits<'_> {
    let bits = 8 * dtype.itemsize();
    if bits >= 32 {
        return x;
    }
    let (low, sign) = (x & x.literal((1 << bits) - 1), x.literal(1 << (bits - 1)));
    if Kind::of(dtype) == Kind::Signed { (low ^ sign) - sign } else { low }
}

/// A whole number of magnitude under 2⁵¹, as an `i64`.
pub(super) fn small_to_integer(x: Float<'_, f64>) -> Bits<'_> {
    (x + f64::SHIFTER).to_bits() - x.like(f64::SHIFTER).to_bits()
}

/// Each half converts exactly, so only their sum rounds.
fn long_to_float(x: Bits<'_>, is_signed: bool) -> Bits<'_> {
    let (high_unit, low_unit) = (2f64.powi(84), 2f64.powi(52));
    // A signed upper half is made unsigned by adding 2³¹.
    let (flip, bias) = if is_signed { (1 << 31, 2f64.powi(63)) } else { (0, 0.0) };
    let high = (x >> 32) ^ x.literal(high_unit.to_bits() | flip);
    let low = x & x.literal(u32::MAX.into()) | x.literal(low_unit.to_bits());
    (high.as_float::<f64>() - (high_unit + bias + low_unit) + low.as_float::<f64>()).to_bits()
}

/// The nearest number in the range of an integer `dtype`, whose ends must be `T`s. A NaN gives 0.
fn clamp<T: Real>(x: Float<'_, T>, dtype: DType) -> Float<'_, T> {
    let count = 2f64.powi(8 * dtype.itemsize() as i32);
    let least = if Kind::of(dtype) == Kind::Signed { -count / 2.0 } else { 0.0 };
    let [zero, least, most] = [0.0, least, least + count - 1.0].map(|end| x.number(end));
    let x = x.is_nan().select(zero, x);
    let x = x.is_gt(least).select(x, least);
    x.is_lt(most).select(x, most)
}

/// To nearest, with ties to even.
fn round_to_bf16(x: Bits<'_>) -> Bits<'_> {
    const QUIET: u64 = 1 << 22;
    let rounded = x + x.literal(0x7fff) + ((x >> 16) & x.literal(1));
    x.as_float::<f32>().is_nan().choose(x | x.literal(QUIET), rounded) & x.literal(0xffff_0000)
}
