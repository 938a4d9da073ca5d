//! Conversions between dtypes.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use half::slice::HalfFloatSliceExt;
use ndweave_core::number::{Native, bf16, f16};
use ndweave_core::{DType, with_native};

use super::adapter::{Kernel, Slices, Token, write};
use super::form::Form;
use crate::simd::Level;

/// The loop that converts as [`Native::from_number`] does, but for the payloads of NaNs.
pub(crate) fn cast(level: Level, from: DType, to: DType) -> Kernel {
    use DType::*;

    let hot = Form::hot(level, 0);
    let kernel = match (from, to) {
        (F32, F64) => hot.unary(convert::<f32, f64>),
        (F64, F32) => hot.unary(convert::<f64, f32>),
        (Bool | U8, F32) => hot.unary(convert::<u8, f32>),
        (Bool | U8, F64) => hot.unary(convert::<u8, f64>),
        (I16, F32) => hot.unary(convert::<i16, f32>),
        (I32, F32) => hot.unary(convert::<i32, f32>),
        (I32, F64) => hot.unary(convert::<i32, f64>),
        (I64, F32) => hot.unary(convert::<i64, f32>),
        (I64, F64) => hot.unary(convert::<i64, f64>),

        (Bool | U8, I32 | U32) => hot.unary(convert::<u8, u32>),
        (Bool | U8, I64 | U64) => hot.unary(convert::<u8, u64>),
        (I32, I64 | U64) => hot.unary(convert::<i32, u64>),
        (I64 | U64, I32 | U32) => hot.unary(convert::<u64, u32>),

        (F32, Bool) => hot.unary(|x: f32| x != 0.0),
        (F64, Bool) => hot.unary(|x: f64| x != 0.0),
        (F32, U8) => hot.unary(|x: f32| saturate(x.into(), u8::MIN, u8::MAX) as u8),
        (F64, U8) => hot.unary(|x: f64| saturate(x, u8::MIN, u8::MAX) as u8),
        (F32, I32) => hot.unary(|x: f32| saturate(x.into(), i32::MIN, i32::MAX)),
        (F64, I32) => hot.unary(|x: f64| saturate(x, i32::MIN, i32::MAX)),

        (F16, F32) => hot.by_hand(FromF16),
        (F32, F16) => hot.by_hand(ToF16::<f32>(PhantomData)),
        (Bool | U8, F16) => hot.by_hand(ToF16::<u8>(PhantomData)),
        (BF16, F32) => hot.unary(|x: bf16| f32::from_bits(u32::from(x.to_bits()) << 16)),
        (F32, BF16) => hot.unary(to_bf16),
        (Bool | U8, BF16) => hot.unary(|x: u8| to_bf16(x.into())),

        _ => with_native!(from, A => with_native!(to, B => hot.cold().unary(convert::<A, B>))),
    };
    kernel.expect("a unary loop always has the form without scalars")
}

#[inline(always)]
fn convert<A: Native, B: Native>(x: A) -> B {
    B::from_number(x.to_number())
}

/// The bits of `x as T`, for a `T` of at most 32 bits. On x86-64, `as` does not vectorise.
#[inline(always)]
fn saturate<T: Into<f64>>(x: f64, min: T, max: T) -> u32 {
    /// Adding this leaves a small integer in the low bits, in two's complement.
    const SHIFTER: f64 = 1.5 / f64::EPSILON;
    let clamped = if x.is_nan() { 0.0 } else { x.clamp(min.into(), max.into()) };
    (clamped.trunc() + SHIFTER).to_bits() as u32
}

/// Rounds to nearest, ties to even, without a branch.
#[inline(always)]
fn to_bf16(x: f32) -> bf16 {
    const QUIET: u32 = 1 << 22;
    let bits = x.to_bits();
    let rounded = if x.is_nan() { bits | QUIET } else { bits + 0x7fff + ((bits >> 16) & 1) };
    bf16::from_bits((rounded >> 16) as u16)
}

/// How many elements `half` converts per check of the CPU's features: few enough for registers.
const BLOCK: usize = 16;

/// Applies `f` to whole blocks, padding the last.
#[inline(always)]
fn by_blocks<A: Copy + Default, B: Copy>(
    x: &[A],
    out: &mut [MaybeUninit<B>],
    f: impl Fn(&[A; BLOCK]) -> [B; BLOCK],
) {
    let (blocks, rest) = x.as_chunks();
    let (out_blocks, out_rest) = out.as_chunks_mut::<BLOCK>();
    for (block, out) in blocks.iter().zip(out_blocks) {
        write(out, &f(block));
    }
    if !rest.is_empty() {
        let mut block = [A::default(); BLOCK];
        block[..rest.len()].copy_from_slice(rest);
        write(out_rest, &f(&block)[..rest.len()]);
    }
}

#[derive(Clone, Copy)]
struct FromF16;

impl Slices for FromF16 {
    type From = f16;
    type To = f32;

    #[inline(always)]
    fn fill<S: Token>(self, _: S, x: &[f16], out: &mut [MaybeUninit<f32>]) {
        by_blocks(
            x,
            out,
            #[inline(always)]
            |block| {
                let mut wide = [0.0; BLOCK];
                block.convert_to_f32_slice(&mut wide);
                wide
            },
        );
    }
}

/// From a type that `f32` holds exactly, so that there is one rounding.
#[derive(Clone, Copy)]
struct ToF16<T>(PhantomData<T>);

impl<T: Copy + Default + Into<f32>> Slices for ToF16<T> {
    type From = T;
    type To = f16;

    #[inline(always)]
    fn fill<S: Token>(self, _: S, x: &[T], out: &mut [MaybeUninit<f16>]) {
        by_blocks(
            x,
            out,
            #[inline(always)]
            |block| {
                let mut narrow = [f16::ZERO; BLOCK];
                narrow.convert_from_f32_slice(&block.map(T::into));
                narrow
            },
        );
    }
}
