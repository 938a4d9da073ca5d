//! Distributions of floats. A word here is as wide as the float.

use super::exact::{Real, log, sin_cos};
use super::philox::Reader;
use crate::simd::vectorize;

/// Element `i` is `low + u (high - low)`, where `u` is the fraction of word `i`. If that rounds to
/// `high`, it is the number below, unless the bounds are equal.
pub(super) fn uniform<T: Real>(
    bits: &mut Reader,
    first: usize,
    low: &[T],
    high: &[T],
    out: &mut [T],
) {
    let (level, words) = (bits.level, bits.words(first, low.len()));
    vectorize!(level, {
        for (((out, &word), &low), &high) in out.iter_mut().zip(words).zip(low).zip(high) {
            // A span that overflows is taken at half its size.
            let (shrink, grow) = if high - low < T::infinity() {
                (T::one(), T::one())
            } else {
                (T::of(0.5), T::of(2.0))
            };
            let x = (low * shrink + T::fraction(word) * (high * shrink - low * shrink)) * grow;
            *out = if x < high || low == high { x } else { high.below() };
        }
    });
}

/// Rounds down to a narrower float, which has this `epsilon` and `least` positive number. Rounding
/// to nearest would reach the end of a uniform range, and give its start half of its share.
pub(super) fn round_down(bits: &Reader, values: &mut [f32], [epsilon, least]: [f32; 2]) {
    vectorize!(bits.level, {
        for x in values {
            let gap = (f32::from_bits(x.to_bits() & f32::INFINITY.to_bits()) * epsilon).max(least);
            *x = (*x / gap).floor() * gap;
        }
    });
}

/// Elements `2i` and `2i + 1` are `mean + std z`, for the two coordinates that Box and Muller's
/// transform makes of words `2i` and `2i + 1`. `out` has room for a whole last pair.
pub(super) fn normal<T: Real>(
    bits: &mut Reader,
    first: usize,
    mean: &[T],
    std: &[T],
    out: &mut [T],
) {
    let (level, words) = (bits.level, bits.words(first / 2, mean.len().div_ceil(2)));
    vectorize!(level, {
        for (pair, &words) in out.as_chunks_mut().0.iter_mut().zip(words) {
            *pair = box_muller(words);
        }
        shift_and_scale(mean, std, out);
    });
}

/// The radius comes from the words' fine fraction, and the angle from the second one's fraction.
#[inline(always)]
fn box_muller<T: Real>(words: [T::Word; 2]) -> [T; 2] {
    let radius = (T::of(-2.0) * log(T::fine_fraction(words))).sqrt();
    // The first two bits choose a quarter of the circle, and the rest an angle from its middle.
    let (opposite, rest) = first_bit(T::fraction(words[1]));
    let (mirrored, rest) = first_bit(rest);
    let (sin, cos) = sin_cos((rest - (T::of(0.5) - T::epsilon())) * T::FRAC_PI_2());
    let radius = if opposite { -radius } else { radius };
    let (x, y) = if mirrored { (sin, cos) } else { (cos, sin) };
    [radius * x, radius * y]
}

/// The first bit of a fraction, and the fraction that the others make.
#[inline(always)]
fn first_bit<T: Real>(fraction: T) -> (bool, T) {
    let twice = fraction + fraction;
    (twice >= T::one(), twice - if twice >= T::one() { T::one() } else { T::zero() })
}

/// Element `i` is `start - scale log u`, where `u` is the fine fraction of words `2i` and `2i + 1`.
pub(super) fn exponential<T: Real>(
    bits: &mut Reader,
    first: usize,
    start: &[T],
    scale: &[T],
    out: &mut [T],
) {
    let (level, words) = (bits.level, bits.words(first, start.len()));
    vectorize!(level, {
        for (out, &words) in out.iter_mut().zip(words) {
            *out = -log(T::fine_fraction(words));
        }
        shift_and_scale(start, scale, out);
    });
}

#[inline(always)]
fn shift_and_scale<T: Real>(shift: &[T], scale: &[T], values: &mut [T]) {
    for ((x, &shift), &scale) in values.iter_mut().zip(shift).zip(scale) {
        *x = shift + scale * *x;
    }
}
