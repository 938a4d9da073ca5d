//! Operations on real numbers where NumPy's meaning is not Rust's.

use num_traits::{CheckedDiv, Float, PrimInt, WrappingNeg};

use super::elementary::Real;

/// NaN if either is. Of two zeros it gives `b`, as NumPy does on x86-64.
#[inline(always)]
pub(super) fn maximum<T: Float>(a: T, b: T) -> T {
    let greater = if a > b { a } else { b };
    if a.is_nan() { a } else { greater }
}

/// NaN if either is. Of two zeros it gives `b`, as NumPy does on x86-64.
#[inline(always)]
pub(super) fn minimum<T: Float>(a: T, b: T) -> T {
    let lesser = if a < b { a } else { b };
    if a.is_nan() { a } else { lesser }
}

/// -1, 1, NaN, or +0 for either zero.
#[inline(always)]
pub(super) fn sign<T: Float>(a: T) -> T {
    if a.abs() > T::zero() { T::one().copysign(a) } else { a + T::zero() }
}

/// The quotient rounded down and the remainder, both 0 for a zero divisor.
#[inline]
pub(super) fn integer_divmod<T: PrimInt + WrappingNeg>(a: T, b: T) -> (T, T) {
    let zero = T::zero();
    let Some(quotient) = CheckedDiv::checked_div(&a, &b) else {
        // The only other failure is `MIN / -1`.
        return (if b == zero { zero } else { a.wrapping_neg() }, zero);
    };
    let remainder = a - quotient * b;
    // No branch, since the signs may be random.
    let is_over = (remainder != zero) & ((remainder < zero) != (b < zero));
    let over = if is_over { T::one() } else { zero };
    (quotient - over, remainder + over * b)
}

/// The low 32 bits of [`integer_divmod`], for integers of at most half the size of `F`. Unlike integers,
/// floats are divided in vectors, and such a quotient is never near enough a whole number to round to it.
#[inline(always)]
pub(super) fn narrow_divmod<F: Real>(a: F, b: F) -> (u32, u32) {
    let (quotient, keep) = (Float::floor(a / b), if b == F::zero() { 0 } else { u32::MAX });
    (quotient.low_bits() & keep, (a - quotient * b).low_bits() & keep)
}

/// The quotient rounded down and the remainder, which has the sign of `b`. With an infinite operand
/// the quotient is `a / b`, as in the Array API standard.
///
/// The quotient comes from the exact remainder, since `a / b` may round up to a whole number.
#[inline]
pub(super) fn float_divmod<T: Float>(a: T, b: T) -> (T, T) {
    let (zero, one) = (T::zero(), T::one());
    let mut remainder = a % b;
    if b == zero {
        return (a / b, remainder);
    }
    let mut quotient = (a - remainder) / b;
    if remainder == zero {
        remainder = zero.copysign(b);
    } else if (remainder < zero) != (b < zero) {
        (quotient, remainder) = (quotient - one, remainder + b);
    }
    if a.is_infinite() || b.is_infinite() {
        return (a / b, remainder);
    } else if quotient == zero {
        return (zero.copysign(a / b), remainder);
    }
    // Rounding may have left the quotient just off a whole number.
    let floor = quotient.floor();
    (if quotient - floor > (one + one).recip() { floor + one } else { floor }, remainder)
}

/// The low 64 bits of a power of two integers of at most 64 bits, truncated towards zero.
#[inline]
pub(super) fn pow(base: i128, exponent: i128) -> u64 {
    if exponent < 0 && base.abs() != 1 {
        return 0;
    }
    let (mut square, mut bits, mut power) = (base as u64, exponent.unsigned_abs() as u64, 1u64);
    while bits != 0 {
        if bits & 1 != 0 {
            power = power.wrapping_mul(square);
        }
        square = square.wrapping_mul(square);
        bits >>= 1;
    }
    power
}

/// The greatest common divisor of two integers of at most 64 bits, by Stein's algorithm.
pub(super) fn gcd(a: i128, b: i128) -> u64 {
    let (mut a, mut b) = (a.unsigned_abs() as u64, b.unsigned_abs() as u64);
    if a == 0 || b == 0 {
        return a | b;
    }
    let twos = (a | b).trailing_zeros();
    a >>= a.trailing_zeros();
    while b != 0 {
        b >>= b.trailing_zeros();
        (a, b) = (a.min(b), a.abs_diff(b));
    }
    a << twos
}
