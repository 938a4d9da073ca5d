//! The interpreter's [`Lanes`], which are SIMD vectors.

use fearless_simd::{ExtractToken, Select, Simd, SimdBase, SimdFloat, SimdMask};

use super::lanes::{Lanes, Mask, Operand};

/// Methods that are `$Trait`'s of the same name.
macro_rules! forward {
    ($Trait:ident: $($name:ident($($operand:ident: $Type:ty),*) -> $Result:ty;)*) => {$(
        #[inline(always)]
        fn $name(self, $($operand: $Type),*) -> $Result {
            $Trait::$name(self, $($operand),*)
        }
    )*};
}

/// Methods whose operands are vectors or numbers.
macro_rules! forward_like {
    ($($name:ident($($operand:ident: $X:ident),*) -> $Result:ty = $function:path;)*) => {$(
        #[inline(always)]
        fn $name<$($X),*>(self, $($operand: $X),*) -> $Result
        where
            $(Self: Operand<$X>),*
        {
            $function(self, $(<Self as Operand<$X>>::like(self, $operand)),*)
        }
    )*};
}

macro_rules! vectors {
    ($($V:ident of $T:ty, $Mask:ident, $Bits:ident;)*) => {$(
        impl<S: Simd> Operand<$T> for fearless_simd::$V<S> {
            #[inline(always)]
            fn like(self, x: $T) -> Self {
                Self::splat(self.token(), x)
            }
        }

        impl<S: Simd> Operand<Self> for fearless_simd::$V<S> {
            #[inline(always)]
            fn like(self, x: Self) -> Self {
                x
            }
        }

        impl<S: Simd> Mask<fearless_simd::$V<S>> for fearless_simd::$Mask<S> {
            forward!(Select: select(a: fearless_simd::$V<S>, b: fearless_simd::$V<S>) -> fearless_simd::$V<S>;);

            #[inline(always)]
            fn all(self) -> bool {
                self.all_true()
            }

            #[inline(always)]
            fn all_as_usual(self) -> bool {
                self.all_true()
            }
        }

        impl<S: Simd> Lanes<$T> for fearless_simd::$V<S> {
            type Mask = fearless_simd::$Mask<S>;
            type Bits = fearless_simd::$Bits<S>;

            forward! { SimdBase:
                abs() -> Self;
                max(other: $T) -> Self;
                min(other: $T) -> Self;
            }

            forward! { SimdFloat:
                to_bits() -> Self::Bits;
                sqrt() -> Self;
                floor() -> Self;
                trunc() -> Self;
                copysign(sign: Self) -> Self;
                is_sign_negative() -> Self::Mask;
            }

            forward_like! {
                mul_add(a: A, b: B) -> Self = SimdFloat::mul_add;
                mul_sub(a: A, b: B) -> Self = SimdFloat::mul_sub;
                is_eq(other: X) -> Self::Mask = SimdBase::simd_eq;
                is_lt(other: X) -> Self::Mask = SimdBase::simd_lt;
                is_le(other: X) -> Self::Mask = SimdBase::simd_le;
            }

            #[inline(always)]
            fn from_bits(bits: Self::Bits) -> Self {
                SimdFloat::from_bits(bits)
            }

            #[inline(always)]
            fn everywhere(self) -> Self::Mask {
                SimdMask::splat(self.token(), true)
            }
        }
    )*};
}

vectors! {
    f32x4 of f32, mask32x4, u32x4;
    f32x16 of f32, mask32x16, u32x16;
    f64x2 of f64, mask64x2, u64x2;
    f64x8 of f64, mask64x8, u64x8;
}
