//! Functions that give the same bits on every machine.
//!
//! The engine's own `log`, `sin` and `cos` fuse multiplications and additions where they can. These
//! are Taylor series in operations that IEEE 754 rounds exactly, and Rust never fuses those.

use bytemuck::Pod;
use ndweave_core::Native;
use num_traits::{Float, FloatConst};

/// A float, and how it is made from words of random bits as wide as itself.
pub(super) trait Real: Float + FloatConst + Native {
    type Word: Pod;
    /// How many terms of each series reach full precision.
    const TERMS: usize;

    fn of(x: f64) -> Self;

    /// The next number down.
    fn below(self) -> Self;

    /// `n` and `m` such that this positive, normal number is 2ⁿ m, and √½ ≤ m < √2.
    fn factor(self) -> (Self, Self);

    /// A fraction in [0, 1), from as many of the word's high bits as a significand holds.
    fn fraction(word: Self::Word) -> Self;

    /// A fraction in (0, 1]: that of the first word, refined by the bits that both words' fractions
    /// leave over, and by half of the last of them.
    fn fine_fraction(words: [Self::Word; 2]) -> Self;
}

macro_rules! reals {
    ($($T:ident $Word:ident $Signed:ident $terms:literal),*) => {$(
        impl Real for $T {
            type Word = $Word;
            const TERMS: usize = $terms;

            #[inline(always)]
            fn of(x: f64) -> $T {
                x as $T
            }

            #[inline(always)]
            fn below(self) -> $T {
                self.next_down()
            }

            #[inline(always)]
            fn factor(self) -> ($T, $T) {
                const SHIFT: u32 = $T::MANTISSA_DIGITS - 1;
                let above = self.to_bits().wrapping_sub($T::FRAC_1_SQRT_2().to_bits());
                let n = above as $Signed >> SHIFT;
                (n as i32 as $T, $T::from_bits(self.to_bits().wrapping_sub((n << SHIFT) as $Word)))
            }

            #[inline(always)]
            fn fraction(word: $Word) -> $T {
                (word >> ($Word::BITS - $T::MANTISSA_DIGITS)) as $T * ($T::EPSILON / 2.0)
            }

            #[inline(always)]
            fn fine_fraction([first, second]: [$Word; 2]) -> $T {
                const SPARE: u32 = $Word::BITS - $T::MANTISSA_DIGITS;
                const MASK: $Word = (1 << SPARE) - 1;
                const UNIT: $T = $T::EPSILON / 4.0 / (1 << (2 * SPARE)) as $T;
                let spare = (first & MASK) << SPARE | second & MASK;
                Self::fraction(first) + (2 * spare + 1) as i32 as $T * UNIT
            }
        }
    )*};
}

reals!(f32 u32 i32 5, f64 u64 i64 10);

/// 1 / k!
const INVERSE_FACTORIALS: [f64; 20] = {
    let (mut table, mut k, mut factorial) = ([1.0; 20], 1, 1.0);
    while k < table.len() {
        factorial *= k as f64;
        table[k] = 1.0 / factorial;
        k += 1;
    }
    table
};

/// The sum of `coefficient(k)` xᵏ over the first `terms` of k, by Horner's rule.
#[inline(always)]
fn series<T: Real>(x: T, terms: usize, coefficient: impl Fn(usize) -> f64) -> T {
    let mut sum = T::of(coefficient(terms - 1));
    for k in (0..terms - 1).rev() {
        sum = sum * x + T::of(coefficient(k));
    }
    sum
}

/// The logarithm of a positive, normal number.
#[inline(always)]
pub(super) fn log<T: Real>(x: T) -> T {
    let (n, m) = x.factor();
    // log m = 2 atanh s
    let s = (m - T::one()) / (m + T::one());
    n * T::LN_2() + s * series(s * s, T::TERMS, |k| 2.0 / (2 * k + 1) as f64)
}

/// log(1 + x), for x above -1.
pub(super) fn log1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    log(sum) + (x - (sum - 1.0)) / sum
}

/// exp x, for |x| up to 16. The squarings cost it a few bits.
pub(super) fn exp(x: f64) -> f64 {
    let root = series(x / 16.0, INVERSE_FACTORIALS.len(), |k| INVERSE_FACTORIALS[k]);
    (0..4).fold(root, |power, _| power * power)
}

/// The sine and cosine of an angle within ±π/4.
#[inline(always)]
pub(super) fn sin_cos<T: Real>(x: T) -> (T, T) {
    (
        x * series(-(x * x), T::TERMS, |k| INVERSE_FACTORIALS[2 * k + 1]),
        series(-(x * x), T::TERMS, |k| INVERSE_FACTORIALS[2 * k]),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks `f` on an even grid over `ends`, to a relative error of so many `epsilons`.
    fn check<T: Real>(ends: [f64; 2], epsilons: f64, f: impl Fn(T) -> T, exact: fn(f64) -> f64) {
        let wide = |x: T| x.to_f64().unwrap();
        for step in 0..=10_000 {
            let x = T::of(ends[0] + (ends[1] - ends[0]) * f64::from(step) / 1e4);
            let (found, wanted) = (wide(f(x)), exact(wide(x)));
            let bound = epsilons * wide(T::epsilon()) * wanted.abs();
            assert!((found - wanted).abs() <= bound, "at {x:?}: {found}, not {wanted}");
        }
    }

    #[test]
    fn the_series_reach_full_precision() {
        fn both<T: Real>() {
            for ends in [[1e-23, 1e-20], [1e-4, 1.0], [0.9999, 1.0001], [1.0, 1e19]] {
                check::<T>(ends, 3.0, log, libm::log);
            }
            let eighth = std::f64::consts::FRAC_PI_4;
            check::<T>([-eighth, eighth], 2.0, |x| sin_cos(x).0, libm::sin);
            check::<T>([-eighth, eighth], 2.0, |x| sin_cos(x).1, libm::cos);
        }
        both::<f32>();
        both::<f64>();
        for ends in [[-0.999, 5.0], [-1e-12, 1e-12], [-1e-19, 1e-19]] {
            check(ends, 4.0, log1p, libm::log1p);
        }
        check([-16.0, 0.0], 16.0 * 3.0, exp, libm::exp);
    }

    #[test]
    fn fractions_stay_within_their_ends() {
        assert_eq!([0, !0].map(f32::fraction), [0.0, 1f32.next_down()]);
        assert_eq!([0, !0].map(f64::fraction), [0.0, 1f64.next_down()]);
        assert_eq!([[0; 2], [!0; 2]].map(f32::fine_fraction), [2f32.powi(-41), 1.0]);
        assert_eq!([[0; 2], [!0; 2]].map(f64::fine_fraction), [2f64.powi(-76), 1.0]);
    }
}
