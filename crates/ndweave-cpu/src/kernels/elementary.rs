//! `exp`, `log` and `tanh`, written once for both precisions and any vector width.
//!
//! All stay within 4 ULP, whether or not `mul_add` is fused. Where a function has a quick path for
//! vectors of ordinary lanes, the general path gives those lanes the same bits.
//!
//! The polynomials are minimax fits (Remez's algorithm), lowest degree first, weighted for the
//! relative error of the final result.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x4, f32x16, f64x2, f64x8};
use num_traits::{Float, FloatConst};

use super::adapter::{Ahead, Slices, Token, write};
use crate::memory::prefetch;

/// What the functions need to know of a floating-point format.
pub(crate) trait Real: SimdFloatElement + Float + FloatConst + 'static {
    /// 512 bits. Where that is several registers, their independent chains hide the latency.
    type Wide<S: Simd>: SimdFloat<S, Element = Self>;
    /// 128 bits.
    type Narrow<S: Simd>: SimdFloat<S, Element = Self>;

    /// The number of bits below the exponent.
    const FRACTION_BITS: u32;
    /// What is added to an exponent to store it.
    const BIAS: Self;
    const HALF: Self;
    /// Adding this rounds a small number to an integer, left in the low bits in two's complement.
    const SHIFTER: Self;
    /// ln 2 as a sum, whose first term is short enough to multiply by any exponent exactly.
    const LN_2_PARTS: [Self; 2];

    /// Up to this magnitude, exp x is a normal number.
    const EXP_NORMAL: Self;
    /// Outside these, exp x rounds to zero or infinity.
    const EXP_LIMITS: [Self; 2];
    /// From here on, tanh x rounds to 1.
    const TANH_LIMIT: Self;

    /// exp r ≈ 1 + r P(r) for |r| ≤ ln 2 / 2.
    const EXP: &[Self];
    /// 2 atanh s ≈ 2s + s³ P(s²) for |s| ≤ 3 - 2√2.
    const LOG: &[Self];
    /// tanh r ≈ r + r³ P(r²) for |r| ≤ ln 2 / 4.
    const TANH: &[Self];
}

impl Real for f32 {
    type Wide<S: Simd> = f32x16<S>;
    type Narrow<S: Simd> = f32x4<S>;

    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    const BIAS: f32 = 127.0;
    const HALF: f32 = 0.5;
    const SHIFTER: f32 = 1.5 / f32::EPSILON;
    const LN_2_PARTS: [f32; 2] = [0.69314575, 1.4286068e-6];

    const EXP_NORMAL: f32 = 87.0;
    const EXP_LIMITS: [f32; 2] = [-104.0, 89.0];
    const TANH_LIMIT: f32 = 10.0;

    // Relative errors: 2^-23.3, 2^-30.2 and 2^-24.1.
    const EXP: &[f32] = &[0.9999997, 0.49999145, 0.1666764, 0.04189839, 0.00829023];
    const LOG: &[f32] = &[0.66666776, 0.39977527, 0.29872152];
    const TANH: &[f32] = &[-0.33331266, 0.13110234];
}

impl Real for f64 {
    type Wide<S: Simd> = f64x8<S>;
    type Narrow<S: Simd> = f64x2<S>;

    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const BIAS: f64 = 1023.0;
    const HALF: f64 = 0.5;
    const SHIFTER: f64 = 1.5 / f64::EPSILON;
    const LN_2_PARTS: [f64; 2] = [0.6931471805601177, -1.7239444525614835e-13];

    const EXP_NORMAL: f64 = 708.0;
    const EXP_LIMITS: [f64; 2] = [-746.0, 710.0];
    const TANH_LIMIT: f64 = 20.0;

    // Relative errors: 2^-58.0, 2^-59.4 and 2^-57.7.
    const EXP: &[f64] = &[
        1.0,
        0.5000000000000012,
        0.16666666666666213,
        0.04166666666651664,
        0.008333333333551412,
        0.0013888888946696702,
        0.00019841269434390838,
        2.4801490250787247e-5,
        2.7557627908809226e-6,
        2.763118109225461e-7,
        2.4991316934018754e-8,
    ];
    const LOG: &[f64] = &[
        0.6666666666666734,
        0.39999999999413544,
        0.2857142874266419,
        0.2222219854246227,
        0.18183566037616045,
        0.15314003970387166,
        0.1479644252572325,
    ];
    const TANH: &[f64] = &[
        -0.33333333333332477,
        0.13333333332778824,
        -0.05396825277353186,
        0.021869370085023473,
        -0.008857287765265828,
        0.003444579281300017,
    ];
}

/// A function of each lane of a vector.
pub(super) trait Lanewise: Copy {
    fn of<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(self, x: V) -> V;
}

/// The loop that applies `F` to elements of type `T`.
#[derive(Clone, Copy)]
pub(super) struct Vectors<T, F>(F, PhantomData<T>);

impl<T, F> Vectors<T, F> {
    pub(super) fn new(f: F) -> Self {
        Vectors(f, PhantomData)
    }
}

impl<T: Real, F: Lanewise> Slices for Vectors<T, F> {
    type From = T;
    type To = T;

    // `F` is inlined only once per width, to keep the build quick.
    #[inline(always)]
    fn fill<S: Token>(self, simd: S, x: &[T], out: &mut [MaybeUninit<T>], mut ahead: Ahead) {
        let (wide, narrow) = (T::Wide::<S>::LEN, T::Narrow::<S>::LEN);
        let mut done = 0;
        if const { !S::EMULATED } {
            for (x, out) in x.chunks_exact(wide).zip(out.chunks_exact_mut(wide)) {
                for line in &mut ahead {
                    prefetch(*line, size_of_val(x));
                    *line = line.wrapping_add(size_of_val(x));
                }
                write(out, self.0.of(T::Wide::<S>::from_slice(simd, x)).as_slice());
            }
            done = x.len() - x.len() % wide;
        }
        while done < x.len() {
            // The last vector overlaps its neighbour. If it has none, elements go one at a time.
            let start = x.len().checked_sub(narrow).map(|last| last.min(done));
            let result = self.0.of(match start {
                Some(start) => T::Narrow::<S>::from_slice(simd, &x[start..][..narrow]),
                None => T::Narrow::<S>::splat(simd, x[done]),
            });
            match start {
                Some(start) => write(&mut out[start..][..narrow], result.as_slice()),
                None => out[done] = MaybeUninit::new(result[0]),
            }
            done += if start.is_some() { narrow } else { 1 };
        }
    }
}

#[inline(always)]
fn polynomial<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V, coefficients: &[T]) -> V {
    let degree = coefficients.len() - 1;
    let mut sum = V::splat(x.token(), coefficients[degree]);
    for i in (0..degree).rev() {
        sum = sum.mul_add(x, coefficients[i]);
    }
    sum
}

/// `x` 2ⁿ, where `shifted` is n + `SHIFTER`. Both `x` and the result must be normal.
#[inline(always)]
fn scale<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V, shifted: V) -> V {
    V::from_bits(x.to_bits() + (shifted.to_bits() << T::FRACTION_BITS))
}

/// exp x = 2ⁿ exp r, where x = n ln 2 + r.
#[derive(Clone, Copy)]
pub(super) struct Exp;

impl Exp {
    /// exp r, and n + `SHIFTER`.
    #[inline(always)]
    fn split<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V) -> (V, V) {
        let shifted = x.mul_add(T::LOG2_E(), T::SHIFTER);
        let n = shifted - T::SHIFTER;
        let [high, low] = T::LN_2_PARTS;
        let r = n.mul_add(-low, n.mul_add(-high, x));
        (polynomial(r, T::EXP).mul_add(r, T::one()), shifted)
    }
}

impl Lanewise for Exp {
    #[inline(always)]
    fn of<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(self, x: V) -> V {
        let (fraction, shifted) = Exp::split(x);
        let quick = scale(fraction, shifted);
        let normal = x.abs().simd_le(T::EXP_NORMAL);
        if normal.all_true() {
            return quick;
        }
        // A masked softmax is full of lanes that vanish. They are cleared rather than left to
        // underflow, which is slow on some CPUs.
        let [min, max] = T::EXP_LIMITS;
        let (zero, vanishes) = (V::splat(x.token(), T::zero()), x.simd_lt(min));
        if (normal | vanishes).all_true() {
            return vanishes.select(zero, quick);
        }
        rarely();
        let (fraction, shifted) = Exp::split(vanishes.select(zero, x.min(max)));
        // 2ⁿ may be out of range, so it goes in as two halves.
        let n = shifted - T::SHIFTER;
        let first = n.mul_add(T::HALF, T::SHIFTER);
        let second = n - (first - T::SHIFTER) + T::SHIFTER;
        let product = scale(fraction, first) * scale(zero + T::one(), second);
        vanishes.select(zero, x.is_nan().select(x, product))
    }
}

/// Marks a path as unlikely, so that its constants don't take registers from the others.
#[cold]
fn rarely() {}

/// log x = n ln 2 + log(1 + f), where x = 2ⁿ (1 + f) and √½ ≤ 1 + f < √2.
#[derive(Clone, Copy)]
pub(super) struct Log;

impl Log {
    /// The logarithm of a positive, normal `x`, taking its exponent to be stored with `bias`.
    #[inline(always)]
    fn of_normal<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V, bias: V) -> V {
        let simd = x.token();
        let (one, shifter) = (V::splat(simd, T::one()), V::splat(simd, T::SHIFTER));
        // The offset carries into the exponent just when the significand reaches √2.
        let offset = one.to_bits() - V::splat(simd, T::FRAC_1_SQRT_2()).to_bits();
        let exponent = (x.to_bits() + offset) & V::splat(simd, T::infinity()).to_bits();
        let n = V::from_bits((exponent >> T::FRACTION_BITS) | shifter.to_bits()) - (shifter + bias);
        let f = V::from_bits(x.to_bits() + one.to_bits() - exponent) - one;

        // log(1 + f) = 2 atanh s. Writing 2s as f - sf keeps the leading term exact.
        let s = f / (f + (one + one));
        let square = s * s;
        let correction = polynomial(square, T::LOG).mul_sub(square, f);
        let [high, low] = T::LN_2_PARTS;
        n.mul_add(high, s.mul_add(correction, n * low) + f)
    }
}

impl Lanewise for Log {
    #[inline(always)]
    fn of<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(self, x: V) -> V {
        let simd = x.token();
        let bias = V::splat(simd, T::BIAS);
        let (not_tiny, finite) = (x.simd_ge(T::min_positive_value()), x.simd_lt(T::infinity()));
        if (not_tiny & finite).all_true() {
            return Log::of_normal(x, bias);
        }
        let extra_bias = <T as From<u8>>::from(T::FRACTION_BITS as u8);
        let result = Log::of_normal(
            not_tiny.select(x, x * T::epsilon().recip()),
            not_tiny.select(bias, bias + extra_bias),
        );
        let result = finite.select(result, x);
        let result = x.simd_eq(T::zero()).select(V::splat(simd, T::neg_infinity()), result);
        x.simd_lt(T::zero()).select(V::splat(simd, T::nan()), result)
    }
}

/// The addition formula for tanh(a + r), where a = n ln 2 / 2, so that tanh a = (2ⁿ - 1) / (2ⁿ + 1).
///
/// It takes one division and no branch, and for n = 0 it is exactly tanh r, so nothing cancels.
#[derive(Clone, Copy)]
pub(super) struct Tanh;

impl Lanewise for Tanh {
    #[inline(always)]
    fn of<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(self, x: V) -> V {
        let (one, limit) = (V::splat(x.token(), T::one()), V::splat(x.token(), T::TANH_LIMIT));
        // `min` need not keep a NaN.
        let size = x.abs().simd_gt(limit).select(limit, x.abs());
        // With the bias in it, `shifted` ends in the exponent field of 2ⁿ.
        let shifter = T::SHIFTER + T::BIAS;
        let shifted = size.mul_add(T::LOG2_E() / T::HALF, shifter);
        // One term of ln 2 is enough: its error grows as n, but the slope of tanh falls as 2⁻ⁿ.
        let r = (shifted - shifter).mul_add(-T::LN_2() * T::HALF, size);
        let square = r * r;
        let tanh_r = polynomial(square, T::TANH).mul_add(square * r, r);
        let power = V::from_bits(shifted.to_bits() << T::FRACTION_BITS);
        let (below, above) = (power - one, power + one);
        let magnitude = above.mul_add(tanh_r, below) / below.mul_add(tanh_r, above);
        V::from_bits(magnitude.to_bits() | (x.to_bits() ^ x.abs().to_bits()))
    }
}
