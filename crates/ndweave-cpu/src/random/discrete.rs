//! Distributions of integers. They reject some words, and take another for that element alone.

use super::exact::{Real, exp, log, log1p};
use super::philox::Reader;

/// Element `i` is `low` plus the high half of the product of the span and 64-bit word `i`, by
/// Lemire, "Fast random integer generation in an interval" (2019).
///
/// The bounds wrap, so signed ones work too. Equal ones span all 2⁶⁴ values.
pub(super) fn integers(
    bits: &mut Reader,
    first: usize,
    low: &[u64],
    high: &[u64],
    out: &mut [u64],
) {
    let (stream, words) = (bits.stream, bits.words(first, low.len()));
    for (i, ((&word, &low), &high)) in words.iter().zip(low).zip(high).enumerate() {
        let span = high.wrapping_sub(low);
        out[i] = low.wrapping_add(stream.accepted(first + i, word, |word: u64| {
            let product = u128::from(word) * u128::from(span);
            // Rejecting 2⁶⁴ mod `span` of the words leaves as many for each value.
            match (span, product as u64) {
                (0, _) => Some(word),
                (_, rest) if rest < span && rest < span.wrapping_neg() % span => None,
                _ => Some((product >> 64) as u64),
            }
        }));
    }
}

/// Element `i` is made from the fractions of 64-bit words `2i` and `2i + 1`.
pub(super) fn binomial(bits: &mut Reader, first: usize, n: &[u64], p: &[f64], out: &mut [u64]) {
    let (stream, words) = (bits.stream, bits.words(first, n.len()));
    let mut method = Method::Coin(0.0);
    for (i, &words) in words.iter().enumerate() {
        // Every method counts the rarer outcome.
        let (flipped, rarer) = (p[i] > 0.5, p[i].min(1.0 - p[i]));
        if i == 0 || (n[i], p[i]) != (n[i - 1], p[i - 1]) {
            method = Method::new(n[i], rarer);
        }
        let count = stream.accepted(first + i, words, |words| method.count(words));
        out[i] = if flipped { n[i] - count } else { count };
    }
}

/// A way to count the successes in `n` trials of a chance `p` up to ½.
enum Method {
    /// One trial.
    Coin(f64),
    /// Adds up the chances of each count, from that of `none`, until they pass the first fraction.
    Inversion {
        n: f64,
        odds: f64,
        none: f64,
    },
    Rejection(Hat),
}

impl Method {
    #[inline]
    fn new(n: u64, p: f64) -> Method {
        match n as f64 {
            1.0 => Method::Coin(p),
            n if n * p < 10.0 => {
                Method::Inversion { n, odds: p / (1.0 - p), none: exp(n * log1p(-p)) }
            }
            n => Method::Rejection(Hat::new(n, p)),
        }
    }

    #[inline]
    fn count(&self, words: [u64; 2]) -> Option<u64> {
        let mut u = f64::fraction(words[0]);
        match *self {
            Method::Coin(p) => Some((u < p).into()),
            Method::Inversion { n, odds, none } => {
                let (mut count, mut chance) = (0.0, none);
                while u >= chance {
                    // Rounding can leave the chances just short of 1.
                    if chance == 0.0 {
                        return None;
                    }
                    u -= chance;
                    chance *= (n - count) * odds / (count + 1.0);
                    count += 1.0;
                }
                Some(count as u64)
            }
            Method::Rejection(ref hat) => hat.count(u - 0.5, 1.0 - f64::fraction(words[1])),
        }
    }
}

/// Algorithm BTRS from Hörmann, "The generation of binomial random variates" (1993), for a mean of
/// at least 10. It accepts over 70% of its candidates, whatever `n` is.
///
/// Counts are measured from the mode, so that an `n` beyond 2⁵³ costs them no digits.
struct Hat {
    n: f64,
    odds: f64,
    mode: f64,
    a: f64,
    b: f64,
    c: f64,
    alpha: f64,
    squeeze: f64,
}

impl Hat {
    fn new(n: f64, p: f64) -> Hat {
        let (std, mode) = ((n * p * (1.0 - p)).sqrt(), ((n + 1.0) * p).floor());
        let b = 1.15 + 2.53 * std;
        Hat {
            n,
            odds: p / (1.0 - p),
            mode,
            a: -0.0873 + 0.0248 * b + 0.01 * p,
            b,
            c: n * p - mode + 0.5,
            alpha: (2.83 + 5.1 / b) * std,
            squeeze: 0.92 - 4.2 / b,
        }
    }

    /// The candidate for `u` in [-½, ½), if `v` in (0, 1] accepts it.
    fn count(&self, u: f64, v: f64) -> Option<u64> {
        let Hat { n, mode, a, b, c, alpha, squeeze, .. } = *self;
        let margin = 0.5 - u.abs();
        let offset = ((2.0 * a / margin + b) * u + c).floor();
        let accepted = (margin >= 0.07 && v <= squeeze)
            || ((-mode..=n - mode).contains(&offset)
                && log(v * alpha / (a / (margin * margin) + b)) <= self.log_ratio(offset));
        accepted.then(|| (mode as u64).wrapping_add_signed(offset as i64))
    }

    /// The logarithm of the chance of `mode + offset` over that of the mode. No term is much
    /// larger than `offset`, where the usual form has terms as large as `n` that cancel.
    fn log_ratio(&self, offset: f64) -> f64 {
        let (wins, losses) = (self.mode, self.n - self.mode);
        let factorials = |k: f64, step: f64| {
            stirling_error(k) - stirling_error(k + step) - (k + 0.5) * log1p(step / (k + 1.0))
        };
        offset * log(self.odds * (losses - offset + 1.0) / (wins + offset + 1.0))
            + factorials(wins, offset)
            + factorials(losses, -offset)
    }
}

/// log k! less Stirling's (k + ½) log(k + 1) - (k + 1) + log √2π.
pub(super) fn stirling_error(k: f64) -> f64 {
    const FIRST: [f64; 10] = [
        0.08106146679532726,
        0.0413406959554093,
        0.02767792568499834,
        0.020790672103765093,
        0.016644691189821193,
        0.013876128823070748,
        0.01189670994589177,
        0.010411265261972096,
        0.009255462182712733,
        0.00833056343336287,
    ];
    FIRST.get(k as usize).copied().unwrap_or_else(|| {
        let x = 1.0 / (k + 1.0);
        (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / 1260.0 * (x * x)) * (x * x)) * x
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_of_chances_is_the_product_of_its_steps() {
        for (n, p) in [(20.0, 0.5), (1000.0, 0.011), (1e9, 0.3), (1e18, 2e-17), (1.8e19, 0.5)] {
            let hat = Hat::new(n, p);
            let mut wanted = 0.0;
            let lowest = -hat.mode.min(1000.0);
            for step in 0..(n - hat.mode).min(1000.0) as i32 - lowest as i32 {
                let offset = lowest + f64::from(step);
                wanted += libm::log(hat.odds * (n - hat.mode - offset) / (hat.mode + offset + 1.0));
                let found = hat.log_ratio(offset + 1.0) - hat.log_ratio(lowest);
                // Each of two series stops short of a term of at most 1 / (1680 × 11⁷).
                assert!((found - wanted).abs() < 1e-10, "{n} {p} {offset}: {found}, not {wanted}");
            }
        }
    }
}
