//! The text of each element. All the elements of an array get the same width and notation.

use ndweave_core::number::Complex;
use ndweave_core::{DType, Kind, Native, Number, dtype};

use super::digits::{Digits, round};
use super::flags::Flags;

/// The most decimals that an element of an array shows unless more are asked for.
const PRECISION: usize = 8;

/// Below this size, numbers are written with an exponent.
const SMALL: f64 = 1e-4;

/// From this size on a float of `dtype` is written with an exponent, as its last digits before the
/// point would mean nothing.
fn large(dtype: DType) -> f64 {
    match dtype {
        DType::BF16 => 1e2,
        DType::F16 => 1e3,
        DType::F32 => 1e6,
        _ => 1e16,
    }
}

/// Formats elements so that they line up.
pub(super) fn aligned(values: &[Number], dtype: DType, flags: Flags) -> Vec<String> {
    let part = |pick: fn(Complex<f64>) -> f64, plus| {
        let parts: Vec<_> = values.iter().map(|&x| pick(Complex::from_number(x))).collect();
        floats(&parts, dtype::real(dtype), flags, plus)
    };
    match Kind::of(dtype) {
        Kind::Float => part(|z| z.re, flags.plus),
        Kind::Complex => {
            let join = |(re, im): (String, String)| {
                let (im, padding) = im.split_at(im.trim_end().len());
                format!("{re}{im}j{padding}")
            };
            part(|z| z.re, flags.plus).into_iter().zip(part(|z| z.im, "+")).map(join).collect()
        }
        kind => {
            let words: Vec<_> = values.iter().map(|&x| alone(x, dtype, flags)).collect();
            let width = if kind == Kind::Bool { "False".len() } else { widest(&words) };
            words.iter().map(|word| format!("{word:>width$}")).collect()
        }
    }
}

/// Formats a value as NumPy does a scalar, with all the digits that it needs.
pub(super) fn alone(value: Number, dtype: DType, flags: Flags) -> String {
    let Flags { decimals, exponent, plus, .. } = flags;
    let float = |x: f64, plus, whole_suffix| {
        let dtype = dtype::real(dtype);
        let size = match decimals {
            _ if !x.is_finite() => return non_finite(x, plus),
            Some(decimals) if !exponent => format!("{:.decimals$}", x.abs()),
            None if !exponent && (x == 0.0 || (SMALL..large(dtype)).contains(&x.abs())) => {
                match Digits::shortest(x, dtype).positional() {
                    (whole, fraction) if fraction.is_empty() => whole + whole_suffix,
                    (whole, fraction) => format!("{whole}.{fraction}"),
                }
            }
            _ => {
                let digits =
                    decimals.map_or_else(|| Digits::shortest(x, dtype), |n| Digits::rounded(x, n));
                let (first, rest) = digits.mantissa();
                let point = if rest.is_empty() { "" } else { "." };
                format!("{first}{point}{rest}e{:+03}", digits.exponent)
            }
        };
        format!("{}{size}", sign(x, plus))
    };
    match value {
        Number::Bool(true) => "True".to_owned(),
        Number::Bool(false) => "False".to_owned(),
        Number::Int(n) if n < 0 => n.to_string(),
        Number::Int(n) => format!("{plus}{n}"),
        Number::Float(x) => float(x, plus, ".0"),
        Number::Complex(z) if z.re.to_bits() == 0 => format!("{}j", float(z.im, plus, "")),
        Number::Complex(z) => format!("({}{}j)", float(z.re, plus, ""), float(z.im, "+", "")),
    }
}

/// Formats floats so that their points line up. `plus` is the sign of positive ones.
fn floats(values: &[f64], dtype: DType, flags: Flags, plus: &str) -> Vec<String> {
    let decimals = flags.decimals;
    let finite: Vec<_> = values.iter().copied().filter(|x| x.is_finite()).collect();
    let exponents = flags.exponent || decimals.is_none() && needs_exponents(&finite, dtype);
    let (wholes, tails): (Vec<_>, Vec<_>) = if exponents {
        scientific(&finite, dtype, decimals).into_iter().unzip()
    } else {
        finite.iter().map(|&x| positional(x, dtype, decimals)).unzip()
    };
    let tail_width = widest(&tails);
    let mut sizes = wholes.iter().zip(&tails);
    let words: Vec<_> = values
        .iter()
        .map(|&x| match x.is_finite().then(|| sizes.next()).flatten() {
            Some((whole, tail)) => {
                format!("{}{whole}.{tail}{}", sign(x, plus), " ".repeat(tail_width - tail.len()))
            }
            None => non_finite(x, plus),
        })
        .collect();
    let width = widest(&words);
    words.iter().map(|word| " ".repeat(width - word.len()) + word).collect()
}

/// Whether the values are too large, too small or too far apart to write without exponents.
fn needs_exponents(finite: &[f64], dtype: DType) -> bool {
    let sizes = finite.iter().map(|x| x.abs()).filter(|&size| size != 0.0);
    let (min, max) = sizes.fold((f64::INFINITY, 0.0), |(min, max), x| (x.min(min), x.max(max)));
    max >= large(dtype).min(1e8) || min < round(SMALL, dtype) || round(max / min, dtype) > 1e3
}

/// What comes before and after the point of a number without an exponent.
fn positional(x: f64, dtype: DType, decimals: Option<usize>) -> (String, String) {
    let fixed = |decimals: usize| {
        let text = format!("{:.decimals$}", x.abs());
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        (whole.to_owned(), fraction.to_owned())
    };
    if let Some(decimals) = decimals {
        return fixed(decimals);
    }
    let shortest = Digits::shortest(x, dtype).positional();
    let (whole, fraction) = if shortest.1.len() <= PRECISION { shortest } else { fixed(PRECISION) };
    (whole, fraction.trim_end_matches('0').to_owned())
}

/// What comes before and after the point of each number, with so many `decimals`, or else as many
/// as the longest needs.
fn scientific(finite: &[f64], dtype: DType, decimals: Option<usize>) -> Vec<(String, String)> {
    let capped = |&x: &f64| match Digits::shortest(x, dtype) {
        digits if digits.mantissa().1.len() <= PRECISION => digits,
        _ => Digits::rounded(x, PRECISION),
    };
    let digits = |x: &f64| decimals.map_or_else(|| capped(x), |n| Digits::rounded(*x, n));
    let own: Vec<_> = finite.iter().map(digits).collect();
    let needed = own.iter().map(|digits| digits.mantissa().1.trim_end_matches('0').len());
    let decimals = decimals.or(needed.max()).unwrap_or(0);
    let signed_width = if own.iter().any(|digits| digits.exponent.abs() >= 100) { 4 } else { 3 };
    let write = |(&x, own): (&f64, Digits)| {
        let digits =
            if own.mantissa().1.len() == decimals { own } else { Digits::rounded(x, decimals) };
        let (first, rest) = digits.mantissa();
        (first.to_owned(), format!("{rest}e{:+0signed_width$}", digits.exponent))
    };
    finite.iter().zip(own).map(write).collect()
}

fn non_finite(x: f64, plus: &str) -> String {
    if x.is_nan() { format!("{plus}nan") } else { format!("{}inf", sign(x, plus)) }
}

fn sign(x: f64, plus: &str) -> &str {
    if x.is_sign_negative() { "-" } else { plus }
}

fn widest(words: &[String]) -> usize {
    words.iter().map(String::len).max().unwrap_or(0)
}
