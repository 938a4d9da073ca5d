//! Conversions between dtypes.

use std::mem::MaybeUninit;

use half::slice::HalfFloatSliceExt;
use ndweave_core::number::{Native, bf16, f16};
use ndweave_core::{DType, Kind, with_native};

use super::adapter::{Ahead, Kernel, Slices, write};
use super::form::Form;
use crate::simd::{Isa, Level};

/// The loop that converts as [`Native::from_number`] does, but for the payloads of NaNs.
pub(crate) fn cast(level: Level, from: DType, to: DType) -> Kernel {
    use DType::*;

    let hot = Form::hot(level, 0);
    // Baseline x86-64 has no instruction for the `trunc` in `saturate`, or for `f16`.
    let is_vector = !matches!(level, Level::Portable(_));
    let kernel = match (from, to) {
        (F32, F64) => hot.unary(convert::<f32, f64>),
        (F64, F32) => hot.unary(convert::<f64, f32>),
        (Bool | U8, F32) => hot.unary(convert::<u8, f32>),
        (Bool | U8, F64) => hot.unary(convert::<u8, f64>),
        (I8, F32) => hot.unary(convert::<i8, f32>),
        (I16, F32) => hot.unary(convert::<i16, f32>),
        (I32, F32) => hot.unary(convert::<i32, f32>),
        (I32, F64) => hot.unary(convert::<i32, f64>),
        (I64, F32) => hot.unary(convert::<i64, f32>),
        (I64, F64) => hot.unary(convert::<i64, f64>),

        (Bool | U8, I32 | U32) => hot.unary(convert::<u8, u32>),
        (Bool | U8, I64 | U64) => hot.unary(convert::<u8, u64>),
        (I8, I64 | U64) => hot.unary(convert::<i8, u64>),
        (I16, I64 | U64) => hot.unary(convert::<i16, u64>),
        (I32, I64 | U64) => hot.unary(convert::<i32, u64>),
        (I64 | U64, I32 | U32) => hot.unary(convert::<u64, u32>),

        (F32, Bool) => hot.unary(|x: f32| x != 0.0),
        (F64, Bool) => hot.unary(|x: f64| x != 0.0),
        (F32, U8) if is_vector => hot.unary(|x: f32| saturate(x.into(), u8::MIN, u8::MAX) as u8),
        (F64, U8) if is_vector => hot.unary(|x: f64| saturate(x, u8::MIN, u8::MAX) as u8),
        (F32, I32) if is_vector => hot.unary(|x: f32| saturate(x.into(), i32::MIN, i32::MAX)),
        (F64, I32) if is_vector => hot.unary(|x: f64| saturate(x, i32::MIN, i32::MAX)),

        #[cfg(target_arch = "x86_64")]
        (F16, F32) if is_vector => Some(f16c::widen as Kernel),
        (F16, F32) => hot.cold().by_hand(FromF16),
        #[cfg(target_arch = "x86_64")]
        (F32, F16) if is_vector => Some(f16c::narrow as Kernel),
        (F32, F16) => hot.cold().unary(to_f16),
        (Bool | U8, F16) => hot.unary(|x: u8| to_f16(x.into())),
        // An integer that `f32` has to round is far beyond `f16`, so rounding twice does no harm.
        (_, F16) if Kind::of(from).is_integer() => {
            with_native!(from, A => hot.cold().unary(|x: A| to_f16(convert(x))))
        }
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

/// The bits of `x as T`, for a `T` of at most 32 bits.
#[inline(always)]
fn saturate<T: Into<f64>>(x: f64, min: T, max: T) -> u32 {
    let clamped = if x.is_nan() { 0.0 } else { x.clamp(min.into(), max.into()) };
    super::elementary::Real::low_bits(clamped.trunc())
}

/// Rounds to nearest, ties to even, without a branch.
#[inline(always)]
fn to_bf16(x: f32) -> bf16 {
    const QUIET: u32 = 1 << 22;
    let bits = x.to_bits();
    let rounded = if x.is_nan() { bits | QUIET } else { bits + 0x7fff + ((bits >> 16) & 1) };
    bf16::from_bits((rounded >> 16) as u16)
}

/// Rounds to nearest, ties to even, without a branch.
///
/// `half` has a slice form of this, but it is too large to be inlined, and then calls a function for
/// every eight elements.
#[inline(always)]
fn to_f16(x: f32) -> f16 {
    /// The difference between the two formats' exponent biases, in place.
    const REBIAS: u32 = (127 - 15) << 23;
    let (size, bits) = (x.abs(), x.abs().to_bits());
    let normal = (bits + 0xfff + ((bits >> 13) & 1)).wrapping_sub(REBIAS) >> 13;
    // From 0.5 up, `f32`s are as far apart as the subnormal `f16`s, so the addition rounds.
    let subnormal = (size + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let rounded = if size < f16::MIN_POSITIVE.to_f32_const() { subnormal } else { normal };
    let rounded = rounded.min(f16::INFINITY.to_bits().into());
    let magnitude = if x.is_nan() { f16::NAN.to_bits().into() } else { rounded };
    f16::from_bits((magnitude | ((x.to_bits() >> 16) & 0x8000)) as u16)
}

/// Widens with the CPU's own instruction, if it has one.
#[derive(Clone, Copy)]
struct FromF16;

impl Slices for FromF16 {
    type From = f16;
    type To = f32;

    #[inline(always)]
    fn fill<S: Isa>(self, _: S, x: &[f16], out: &mut [MaybeUninit<f32>], _: Ahead) {
        /// How many elements `half` converts per check of the CPU's features.
        const BLOCK: usize = 16;
        let (blocks, rest) = x.as_chunks::<BLOCK>();
        let (out_blocks, out_rest) = out.as_chunks_mut::<BLOCK>();
        for (block, out) in blocks.iter().zip(out_blocks) {
            let mut wide = [0.0; BLOCK];
            block.convert_to_f32_slice(&mut wide);
            write(out, &wide);
        }
        for (x, out) in rest.iter().zip(out_rest) {
            out.write(x.to_f32());
        }
    }
}

/// x86-64's own conversions, which every level but the portable one has.
#[cfg(target_arch = "x86_64")]
mod f16c {
    use std::arch::x86_64::*;

    /// Declares a [`Kernel`](super::Kernel) from the conversion of eight elements. It needs a CPU
    /// with F16C.
    macro_rules! by_eights {
        ($($name:ident: $From:ty => $To:ty, $convert:expr;)*) => {$(
            #[target_feature(enable = "avx,f16c")]
            pub(super) unsafe fn $name(len: usize, out: *mut u8, a: *const u8, _: *const u8, _: *const u8) {
                let (from, to, whole) = (a.cast::<$From>(), out.cast::<$To>(), len / 8 * 8);
                let convert = |x: [$From; 8]| bytemuck::cast::<_, [$To; 8]>($convert(bytemuck::cast(x)));
                // SAFETY: by the contract of `Kernel`, `from` and `to` each have `len` elements.
                unsafe {
                    for i in (0..whole).step_by(8) {
                        *to.add(i).cast() = convert(*from.add(i).cast());
                    }
                    (whole..len).for_each(|i| *to.add(i) = convert([*from.add(i); 8])[0]);
                }
            }
        )*};
    }

    by_eights! {
        widen: u16 => f32, _mm256_cvtph_ps;
        narrow: f32 => u16, _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>;
    }
}
