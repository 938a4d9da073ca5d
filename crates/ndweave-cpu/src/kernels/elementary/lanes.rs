//! What the functions are written in: a vector of floats, which is either real or traced by the compiler.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

/// A vector that can take an `X` as an operand.
pub(crate) trait Operand<X>:
    Sized
    + Add<X, Output = Self>
    + Sub<X, Output = Self>
    + Mul<X, Output = Self>
    + Div<X, Output = Self>
{
    /// `x`, as a vector like this one.
    fn like(self, x: X) -> Self;
}

/// A truth value for each lane of a `V`.
pub(crate) trait Mask<V>:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    fn select(self, then: V, otherwise: V) -> V;

    /// Whether every lane is known to be true, which allows a short cut. A trace never knows.
    fn all(self) -> bool;

    /// As [`Mask::all`], where anything else is rare. A trace assumes it, under a guard.
    fn all_as_usual(self) -> bool;
}

/// A vector of `T`s.
pub(crate) trait Lanes<T>: Copy + Operand<T> + Operand<Self> + Neg<Output = Self> {
    type Mask: Mask<Self>;
    /// Unsigned integers.
    type Bits: Copy
        + Add<Output = Self::Bits>
        + Sub<Output = Self::Bits>
        + BitAnd<Output = Self::Bits>
        + BitOr<Output = Self::Bits>
        + BitXor<Output = Self::Bits>
        + Shl<u32, Output = Self::Bits>
        + Shr<u32, Output = Self::Bits>;

    fn to_bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn trunc(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn is_sign_negative(self) -> Self::Mask;
    /// True in every lane.
    fn everywhere(self) -> Self::Mask;

    fn mul_add<A, B>(self, a: A, b: B) -> Self
    where
        Self: Operand<A> + Operand<B>;

    fn mul_sub<A, B>(self, a: A, b: B) -> Self
    where
        Self: Operand<A> + Operand<B>;

    /// What a NaN gives depends on the instruction set.
    fn max(self, other: T) -> Self;
    fn min(self, other: T) -> Self;

    fn is_eq<X>(self, other: X) -> Self::Mask
    where
        Self: Operand<X>;

    fn is_lt<X>(self, other: X) -> Self::Mask
    where
        Self: Operand<X>;

    fn is_le<X>(self, other: X) -> Self::Mask
    where
        Self: Operand<X>;

    #[inline(always)]
    fn is_gt<X>(self, other: X) -> Self::Mask
    where
        Self: Operand<X>,
    {
        self.like(other).is_lt::<Self>(self)
    }

    #[inline(always)]
    fn is_ge<X>(self, other: X) -> Self::Mask
    where
        Self: Operand<X>,
    {
        self.like(other).is_le::<Self>(self)
    }

    #[inline(always)]
    fn is_nan(self) -> Self::Mask {
        !self.is_eq::<Self>(self)
    }
}
