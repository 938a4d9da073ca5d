//! Single values, and the conversions that define `cast`.

use std::fmt;

pub use half::{bf16, f16};
pub use num_complex::Complex;

use crate::DType;
use crate::dtype::ALL;

/// Evaluates `$body` with `$T` naming the Rust type of a [`DType`].
#[macro_export]
macro_rules! with_native {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_native!(@match $dtype, $T, $body,
            Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
            F16 $crate::number::f16, BF16 $crate::number::bf16, F32 f32, F64 f64,
            C64 $crate::number::Complex<f32>, C128 $crate::number::Complex<f64>)
    };
    (@match $dtype:expr, $T:ident, $body:expr, $($variant:ident $native:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $T = $native;
                $body
            })*
            #[allow(unreachable_patterns)]
            other => unreachable!("{other} has no Rust type"),
        }
    };
}

/// A value of any dtype, held exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A truth value.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A real number.
    Float(f64),
    /// A complex number.
    Complex(Complex<f64>),
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Bool(x) => write!(f, "{x}"),
            Number::Int(x) => write!(f, "{x}"),
            Number::Float(x) => write!(f, "{x:?}"),
            Number::Complex(z) => write!(f, "{:?}{:+?}i", z.re, z.im),
        }
    }
}

/// The bytes of one element of a known dtype, aligned for any dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    words: [u64; 2],
    /// Its dtype's position in [`ALL`]. A whole word leaves no padding, whose copies stall the CPU.
    dtype: usize,
}

impl Scalar {
    /// Converts `number` to `dtype` as `cast` does.
    #[inline(always)]
    pub fn new(number: Number, dtype: DType) -> Scalar {
        #[inline(never)]
        fn convert(number: Number, dtype: DType) -> u128 {
            let mut bits = 0;
            with_native!(dtype, T => bytemuck::bytes_of_mut(&mut bits)[..size_of::<T>()]
                .copy_from_slice(bytemuck::bytes_of(&T::from_number(number))));
            bits
        }
        // The commonest numbers stay in registers.
        let words = match (number, dtype) {
            (Number::Float(x), DType::F64) => [x.to_bits(), 0],
            (Number::Float(x), DType::F32) => [bytemuck::cast([x as f32, 0.0]), 0],
            (Number::Int(n), DType::F64) if n as i64 as i128 == n => {
                [(n as i64 as f64).to_bits(), 0]
            }
            (Number::Int(n), DType::I64) => [n as u64, 0],
            (Number::Bool(x), DType::Bool) => {
                [u64::from_ne_bytes([x.into(), 0, 0, 0, 0, 0, 0, 0]), 0]
            }
            _ => bytemuck::cast(convert(number, dtype)),
        };
        Scalar { words, dtype: dtype as usize }
    }

    /// The element of `dtype` that `words` start with. The rest of them is zero.
    #[inline]
    pub const fn from_words(words: [u64; 2], dtype: DType) -> Scalar {
        Scalar { words, dtype: dtype as usize }
    }

    /// What [`from_words`](Scalar::from_words) takes.
    #[inline]
    pub fn words(&self) -> [u64; 2] {
        self.words
    }

    /// The element's dtype.
    #[inline]
    pub fn dtype(&self) -> DType {
        ALL[self.dtype]
    }

    /// The element as it is stored.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::bytes_of(&self.words)[..self.dtype().itemsize()]
    }

    /// The element's value.
    #[inline(always)]
    pub fn number(&self) -> Number {
        fn read(scalar: &Scalar) -> Number {
            with_native!(scalar.dtype(), T => bytemuck::checked::from_bytes::<T>(scalar.bytes()).to_number())
        }
        match self.dtype() {
            DType::F64 => Number::Float(f64::from_bits(self.words[0])),
            DType::I64 => Number::Int(self.words[0].cast_signed().into()),
            DType::Bool => Number::Bool(self.words[0] != 0),
            _ => read(self),
        }
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A Rust type with the size, alignment and valid bit patterns of [`Native::STORED_AS`].
///
/// The trait is sealed, so unsafe code may rely on that. Users' bounds imply its supertraits, so
/// none of those may be another library's.
pub trait Native:
    sealed::Sealed + Copy + Default + PartialEq + fmt::Debug + Send + Sync + 'static
{
    /// The same type, known to have no padding.
    #[doc(hidden)]
    type Unpadded: bytemuck::NoUninit;

    /// `values`, in a form that `bytemuck` can cast.
    #[doc(hidden)]
    fn unpadded(values: &[Self]) -> &[Self::Unpadded];

    /// The dtype of an array of these.
    #[doc(hidden)]
    const STORED_AS: DType;

    /// The value, exactly.
    #[doc(hidden)]
    fn to_number(self) -> Number;

    /// Converts as `cast` does: integers wrap, floats round once to nearest, a float saturates an
    /// integer with NaN giving 0, and a complex number loses its imaginary part.
    #[doc(hidden)]
    fn from_number(number: Number) -> Self;
}

macro_rules! native {
    ($T:ty, $dtype:expr, |$x:ident| $to:expr, |$number:ident| $from:expr) => {
        impl sealed::Sealed for $T {}

        impl Native for $T {
            type Unpadded = Self;

            const STORED_AS: DType = $dtype;

            #[inline(always)]
            fn unpadded(values: &[Self]) -> &[Self] {
                values
            }

            #[inline]
            fn to_number(self) -> Number {
                let $x = self;
                $to
            }

            #[inline]
            fn from_number($number: Number) -> Self {
                $from
            }
        }
    };
}

macro_rules! primitives {
    ($variant:ident($Wide:ty): $($T:ty => $dtype:expr),*) => {$(
        native!($T, $dtype, |x| Number::$variant(x as $Wide), |number| match number {
            Number::Bool(x) => u8::from(x) as $T,
            Number::Int(x) => x as $T,
            Number::Float(x) | Number::Complex(Complex { re: x, .. }) => x as $T,
        });
    )*};
}

primitives!(Int(i128):
    i8 => DType::I8, i16 => DType::I16, i32 => DType::I32, i64 => DType::I64,
    u8 => DType::U8, u16 => DType::U16, u32 => DType::U32, u64 => DType::U64,
    isize => if isize::BITS == 64 { DType::I64 } else { DType::I32 },
    usize => if usize::BITS == 64 { DType::U64 } else { DType::U32 });
primitives!(Float(f64): f32 => DType::F32, f64 => DType::F64);

native!(bool, DType::Bool, |x| Number::Bool(x), |number| match number {
    Number::Bool(x) => x,
    Number::Int(x) => x != 0,
    Number::Float(x) => x != 0.0,
    Number::Complex(z) => z.re != 0.0 || z.im != 0.0,
});
native!(f16, DType::F16, |x| Number::Float(x.to_f64()), |n| f16::from_f32(round_to_odd(n)));
native!(bf16, DType::BF16, |x| Number::Float(x.to_f64()), |n| bf16::from_f32(round_to_odd(n)));

macro_rules! complexes {
    ($($Part:ty => $dtype:expr),*) => {$(
        native!(
            Complex<$Part>,
            $dtype,
            |z| Number::Complex(Complex::new(z.re.into(), z.im.into())),
            |number| match number {
                Number::Complex(z) => Complex::new(z.re as $Part, z.im as $Part),
                real => Complex::new(<$Part>::from_number(real), 0.0),
            }
        );
    )*};
}

complexes!(f32 => DType::C64, f64 => DType::C128);

/// Rounds to whichever neighbouring `f32` has its last bit set, unless `number` is exact.
///
/// Rounding that to a half float gives the same result as rounding once (Boldo and Melquiond,
/// "When double rounding is odd", 2005). `half`'s own conversions from `f64` round twice.
#[inline]
fn round_to_odd(number: Number) -> f32 {
    let nearest = f32::from_number(number);
    let (inexact, overshot) = match number {
        Number::Bool(_) => (false, false),
        Number::Int(x) => (nearest as i128 != x, (nearest as i128).abs() > x.abs()),
        Number::Float(x) | Number::Complex(Complex { re: x, .. }) => {
            (f64::from(nearest) != x, f64::from(nearest).abs() > x.abs())
        }
    };
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | u32::from(inexact))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_floats_round_once() {
        // Just above the tie between two neighbours, by less than an `f32` can show.
        let above_tie = Number::Float(1.0 + 2f64.powi(-11) + 2f64.powi(-40));
        assert_eq!(f16::from_number(above_tie).to_f64(), 1.0 + 2f64.powi(-10));
        let above_tie = Number::Int((1 << 40) + (1 << 32) + 1);
        assert_eq!(bf16::from_number(above_tie).to_f64(), 2f64.powi(40) + 2f64.powi(33));
        assert_eq!(bf16::from_number(Number::Float(1e300)), bf16::INFINITY);
        assert_eq!(bf16::from_number(Number::Float(-1e-300)).to_bits(), 0x8000);
        assert!(f16::from_number(Number::Float(f64::NAN)).is_nan());
    }
}
