//! From the text of a number to a value of one dtype.

use ndweave_core::{DType, Kind, Native, Number, dtype};

use crate::cell::{self, MAX_NUMBER};
use crate::decimal::Decimal;

/// The value of a [plain](cell::plain) number, if `T` can hold it.
pub(crate) fn convert<T: Native>(plain: &str) -> Option<T> {
    if is_whole::<T>() {
        from_integer(cell::integer(plain)?)
    } else if plain.contains(['n', 'N']) {
        // `nan`, `inf` or `infinity`, as opposed to a number that overflows.
        plain.parse().ok().map(|x| T::from_number(Number::Float(x)))
    } else {
        leading_float(plain.as_bytes()).map(|(value, _)| value)
    }
}

/// The finite number at the start of `text` and its length, if it is of a common form and `T` can
/// hold it. Without a decimal `mark`, it stops at either.
#[inline(always)]
pub(crate) fn leading<T: Native>(text: &[u8], mark: Option<u8>) -> Option<(T, usize)> {
    let Some((decimal, len)) = Decimal::leading(text, mark) else {
        return if mark == Some(b'.') && !is_whole::<T>() { leading_float(text) } else { None };
    };
    let value = if is_whole::<T>() {
        let size = (decimal.scale == 0).then_some(i128::from(decimal.digits))?;
        from_integer(if decimal.is_negative { -size } else { size })
    } else if is_single::<T>() {
        from_float(decimal.to_f32().into())
    } else {
        from_float(decimal.to_f64())
    };
    Some((value?, len))
}

#[inline(never)]
fn leading_float<T: Native>(text: &[u8]) -> Option<(T, usize)> {
    let (x, len) = if is_single::<T>() {
        // Going through `f64` would round twice.
        fast_float2::parse_partial::<f32, _>(text).map(|(x, len)| (x.into(), len)).ok()?
    } else {
        fast_float2::parse_partial::<f64, _>(text).ok()?
    };
    (len <= MAX_NUMBER).then_some((from_float(x)?, len))
}

#[inline]
fn is_single<T: Native>() -> bool {
    dtype::real(T::STORED_AS) == DType::F32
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
