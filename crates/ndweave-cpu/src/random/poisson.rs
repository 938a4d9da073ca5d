//! The Poisson distribution.

use std::f64::consts::TAU;

use super::discrete::stirling_error;
use super::exact::{Real, exp, log, log1p};
use super::philox::Reader;

/// Element `i` is `least` plus a count that is made from the fractions of 64-bit words `2i` and `2i + 1`.
pub(super) fn poisson(
    bits: &mut Reader,
    first: usize,
    least: &[u64],
    mean: &[f64],
    out: &mut [u64],
) {
    let (stream, words) = (bits.stream, bits.words(first, mean.len()));
    let mut none = 1.0;
    for (i, &words) in words.iter().enumerate() {
        if mean[i] < 10.0 && (i == 0 || mean[i] != mean[i - 1]) {
            none = exp(-mean[i]);
        }
        let count = stream.accepted(first + i, words, |words: [u64; 2]| {
            let [u, v] = words.map(f64::fraction);
            if mean[i] < 10.0 {
                by_inversion(mean[i], none, u)
            } else {
                by_rejection(mean[i], u - 0.5, 1.0 - v)
            }
        });
        out[i] = least[i] + count;
    }
}

/// Adds up the chances of each count, from that of `none`, until they pass `u`.
fn by_inversion(mean: f64, none: f64, mut u: f64) -> Option<u64> {
    let (mut count, mut chance) = (0.0, none);
    while u >= chance {
        // Rounding can leave the chances just short of 1.
        if chance == 0.0 {
            return None;
        }
        u -= chance;
        count += 1.0;
        chance *= mean / count;
    }
    Some(count as u64)
}

/// Algorithm PTRS from Hörmann, "The transformed rejection method for generating Poisson random
/// variables" (1993): the candidate for `u` in [-½, ½), if `v` in (0, 1] accepts it.
///
/// Counts are measured from the mode, so that a mean beyond 2⁵³ costs them no digits.
fn by_rejection(mean: f64, u: f64, v: f64) -> Option<u64> {
    let (b, mode, margin) = (0.931 + 2.53 * mean.sqrt(), mean.floor(), 0.5 - u.abs());
    let a = -0.059 + 0.02483 * b;
    let offset = ((2.0 * a / margin + b) * u + (mean - mode) + 0.43).floor();
    let log_chance = || {
        let (count, shortfall) = (mode + offset, mean - mode - offset - 1.0);
        count * log1p(shortfall / (count + 1.0))
            - shortfall
            - 0.5 * log(TAU * (count + 1.0))
            - stirling_error(count)
    };
    let height = || v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    let accepted = (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2.0))
        || (offset >= -mode && (margin >= 0.013 || v <= margin) && log(height()) <= log_chance());
    accepted.then(|| (mode as u64).wrapping_add_signed(offset as i64))
}
