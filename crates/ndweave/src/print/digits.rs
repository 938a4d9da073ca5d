//! The decimal digits of one float.

use ndweave_core::{DType, Number, Scalar};

/// Rounds to the nearest value of a real floating-point dtype.
pub(super) fn round(x: f64, dtype: DType) -> f64 {
    match Scalar::new(Number::Float(x), dtype).number() {
        Number::Float(rounded) => rounded,
        _ => x,
    }
}

/// The size of a finite float, as `d.ddd` times ten to the `exponent`.
pub(super) struct Digits {
    digits: String,
    pub exponent: i32,
}

impl Digits {
    /// Rounds to `decimals` digits after the first.
    pub fn rounded(x: f64, decimals: usize) -> Digits {
        // No `f64` has more digits than this, and the formatter's precision is limited.
        let exact = decimals.min(767);
        let text = format!("{:.exact$e}", x.abs());
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let digits = mantissa.replace('.', "") + &"0".repeat(decimals - exact);
        Digits { digits, exponent: exponent.parse().unwrap_or(0) }
    }

    /// The fewest digits that read back as `x` in `dtype`, and of those the nearest.
    ///
    /// The standard library does this for `f32` and `f64` only, and breaks ties unlike NumPy.
    pub fn shortest(x: f64, dtype: DType) -> Digits {
        let reads_back = |candidate: &Digits| {
            let text = format!("0.{}e{}", candidate.digits, candidate.exponent + 1);
            let value = match dtype {
                DType::F32 => text.parse::<f32>().map(f64::from),
                _ => text.parse().map(|wide| round(wide, dtype)),
            };
            value == Ok(x.abs())
        };
        // Floats are twice as far apart above a power of two as below it, so there the nearest
        // decimal can miss while the next one up hits.
        let is_power_of_two = x.to_bits() << 12 == 0;
        (0..16)
            .map(|decimals| Digits::rounded(x, decimals))
            .flat_map(|nearest| {
                let above = is_power_of_two.then(|| nearest.next_up()).flatten();
                [Some(nearest), above]
            })
            .flatten()
            .find(reads_back)
            .unwrap_or_else(|| Digits::rounded(x, 16))
    }

    /// One more in the last place. A carry would give a shorter number, so that is `None`.
    fn next_up(&self) -> Option<Digits> {
        let (head, last) = self.digits.split_at(self.digits.len() - 1);
        let last = last.parse::<u8>().ok().filter(|&digit| digit < 9)?;
        Some(Digits { digits: format!("{head}{}", last + 1), exponent: self.exponent })
    }

    /// The first digit and the others.
    pub fn mantissa(&self) -> (&str, &str) {
        self.digits.split_at(1)
    }

    /// The digits before and after the decimal point, when written without an exponent.
    pub fn positional(&self) -> (String, String) {
        let Digits { digits, exponent } = self;
        let Ok(whole_len) = usize::try_from(*exponent).map(|exponent| exponent + 1) else {
            return ("0".to_owned(), "0".repeat(exponent.unsigned_abs() as usize - 1) + digits);
        };
        let (whole, fraction) = digits.split_at(whole_len.min(digits.len()));
        (format!("{whole:0<whole_len$}"), fraction.to_owned())
    }
}
