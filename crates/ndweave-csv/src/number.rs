//! From the text of a number to a value of one dtype.

use ndweave_core::{DType, Kind, Native, Number, dtype};

use crate::cell::{self, MAX_NUMBER};

/// The value of a [plain](cell::plain) number, if `T` can hold it.
pub(crate) fn convert<T: Native>(plain: &str) -> Option<T> {
    if is_whole::<T>() {
        from_integer(cell::integer(plain)?)
    } else if plain.contains(['n', 'N']) {
        // `nan`, `inf` or `infinity`, as opposed to a number that overflows.
        plain.parse().ok().map(|x| T::from_number(Number::Float(x)))
    } else {
        leading(plain.as_bytes()).map(|(value, _)| value)
    }
}

/// The finite number at the start of `text` and its length, if `T` can hold it.
#[inline(always)]
pub(crate) fn leading<T: Native>(text: &[u8]) -> Option<(T, usize)> {
    let (value, len) = if is_whole::<T>() {
        let sign = usize::from(text.first() == Some(&b'-'));
        // 19 digits always fit, and the caller sees that a 20th is left over.
        let digits = text[sign..].iter().take(19).take_while(|b| b.is_ascii_digit());
        let (size, len) =
            digits.fold((0, 0), |(n, len), b| (n * 10 + u64::from(b - b'0'), len + 1));
        let n = if sign == 1 { -i128::from(size) } else { i128::from(size) };
        (from_integer(n).filter(|_| len > 0)?, sign + len)
    } else if dtype::real(T::STORED_AS) == DType::F32 {
        // Going through `f64` would round twice.
        let (x, len) = fast_float2::parse_partial::<f32, _>(text).ok()?;
        (from_float(x.into())?, len)
    } else {
        let (x, len) = fast_float2::parse_partial::<f64, _>(text).ok()?;
        (from_float(x)?, len)
    };
    (len <= MAX_NUMBER).then_some((value, len))
}

/// As [`leading`], where a point is not the decimal mark, and a comma is if `has_comma`.
#[inline]
pub(crate) fn leading_without_point<T: Native>(text: &[u8], has_comma: bool) -> Option<(T, usize)> {
    if is_whole::<T>() {
        return leading(text);
    }
    let mut respelt = [0; 32];
    let len = text.len().min(respelt.len());
    respelt[..len].copy_from_slice(&text[..len]);
    let comma = if has_comma { b'.' } else { b',' };
    leading(&respelt.map(|b| match b {
        b',' => comma,
        b'.' => b',',
        _ => b,
    }))
}

#[inline]
fn is_whole<T: Native>() -> bool {
    Kind::of(T::STORED_AS) < Kind::Float
}

#[inline]
fn from_integer<T: Native>(n: i128) -> Option<T> {
    let value = T::from_number(Number::Int(n));
    let fits = match value.to_number() {
        Number::Bool(kept) => n == i128::from(kept),
        kept => kept == Number::Int(n),
    };
    fits.then_some(value)
}

#[inline]
fn from_float<T: Native>(x: f64) -> Option<T> {
    let value = T::from_number(Number::Float(x));
    f64::from_number(value.to_number()).is_finite().then_some(value)
}
