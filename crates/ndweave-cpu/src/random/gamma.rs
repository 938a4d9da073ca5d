//! The gamma distribution, by rejection. `libm`'s functions give the same bits on every machine.

use std::f64::consts::{E, LN_2};

use super::exact::{Real, log};
use super::philox::Reader;

/// Element `i` is made from 64-bit words `2i` and `2i + 1`.
pub(super) fn gamma(
    bits: &mut Reader,
    first: usize,
    shape: &[f64],
    scale: &[f64],
    out: &mut [f64],
) {
    let (stream, words) = (bits.stream, bits.words(first, shape.len()));
    for (i, &words) in words.iter().enumerate() {
        let standard = stream.accepted(first + i, words, |words: [u64; 2]| {
            let (u, v) = (f64::fine_fraction(words), 1.0 - f64::fraction(words[1]));
            if shape[i] < 1.0 { below_one(shape[i], u, v) } else { from_one(shape[i], u, v) }
        });
        out[i] = standard * scale[i];
    }
}

/// Algorithm GS from Ahrens and Dieter, "Computer methods for sampling from gamma, beta, Poisson and
/// binomial distributions" (1974). It accepts over 70% of its candidates.
fn below_one(shape: f64, u: f64, v: f64) -> Option<f64> {
    let area = 1.0 + shape / E;
    if shape == 0.0 {
        Some(0.0)
    } else if area * u <= 1.0 {
        let x = libm::exp(log(area * u) / shape);
        (v <= 1.0 - x || log(v) <= -x).then_some(x)
    } else {
        let x = -libm::log(area * (1.0 - u) / shape);
        (u < 1.0 && log(v) <= (shape - 1.0) * log(x)).then_some(x)
    }
}

/// Algorithm GB from Cheng, "The generation of gamma variables with non-integral shape parameter" (1977).
/// It accepts over two thirds of its candidates. The test is arranged so that a large shape costs no digits.
fn from_one(shape: f64, u: f64, v: f64) -> Option<f64> {
    if u == 1.0 {
        return None;
    }
    let logit = log(u / (1.0 - u));
    let step = logit / (shape.sqrt() * (2.0 - 1.0 / shape).sqrt());
    let growth = libm::exp(step);
    let excess = match step.abs() < 1e-3 {
        true => step * step * (0.5 + step * (1.0 / 6.0 + step / 24.0)),
        false => growth - 1.0 - step,
    };
    (log(u * u * v) <= logit - 2.0 * LN_2 - shape * excess).then_some(shape * growth)
}
