//! Signed integers that compare as elements do, with NaN last and the two zeros equal.

use bytemuck::Pod;
use ndweave_core::kernel::Direction;
use ndweave_core::{DType, Kind};
use num_traits::{AsPrimitive, PrimInt, WrappingSub};

use super::word::Word;
use crate::memory::Buffer;

/// What a key depends on, beside the element's width.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    /// The bits of a float's infinity, or 0 for integers.
    infinity: i64,
    /// The bits to invert: the top one of an unsigned integer, and all of them to descend.
    invert: i64,
}

impl Coding {
    pub fn new(dtype: DType, direction: Direction) -> Coding {
        let infinity = match dtype {
            DType::F16 => half::f16::INFINITY.to_bits().into(),
            DType::BF16 => half::bf16::INFINITY.to_bits().into(),
            DType::F32 | DType::C64 => f32::INFINITY.to_bits().into(),
            DType::F64 | DType::C128 => f64::INFINITY.to_bits() as i64,
            _ => 0,
        };
        let top =
            if Kind::of(dtype) == Kind::Unsigned { -1 << (8 * dtype.itemsize() - 1) } else { 0 };
        Coding { infinity, invert: if direction == Direction::Descending { !top } else { top } }
    }

    #[inline(always)]
    pub fn is_float(self) -> bool {
        self.infinity != 0
    }
}

/// An element of any dtype with this width and number of parts.
pub(super) trait Bits: Pod + PartialEq + Send + Sync {
    type Key: PrimInt + WrappingSub + AsPrimitive<i64> + Send + Sync;

    fn key(self, coding: Coding) -> Self::Key;

    fn is_nan(self, coding: Coding) -> bool;
}

/// An element that its key gives back, unless it is -0 or NaN.
pub(super) trait Real: Bits<Key: Word> {
    /// What every NaN comes back as. It leaves one key above it for complex numbers.
    const NAN: Self;

    fn from_key(key: Self::Key, coding: Coding) -> Self;
}

macro_rules! real {
    ($($T:ident: $Key:ident),*) => {$(
        impl Bits for $T {
            type Key = $Key;

            #[inline(always)]
            fn key(self, coding: Coding) -> $Key {
                let signed = if self < 0 { -(self & $T::MAX) } else { self };
                let float = if self.is_nan(coding) { Self::NAN } else { signed };
                (if coding.is_float() { float } else { self } ^ coding.invert as $T).into()
            }

            #[inline(always)]
            fn is_nan(self, coding: Coding) -> bool {
                coding.is_float() && self & $T::MAX > coding.infinity as $T
            }
        }

        impl Real for $T {
            const NAN: $T = $T::MAX - 1;

            #[inline(always)]
            fn from_key(key: $Key, coding: Coding) -> $T {
                let signed = key as $T ^ coding.invert as $T;
                if coding.is_float() && signed < 0 { signed.wrapping_neg() | $T::MIN } else { signed }
            }
        }
    )*};
}

real!(i8: i32, i16: i32, i32: i32, i64: i64);

macro_rules! complex {
    ($($T:ident: $Key:ident),*) => {$(
        impl Bits for [$T; 2] {
            type Key = $Key;

            /// Numbers without NaN come first, then those with a real part, then the rest.
            #[inline(always)]
            fn key(self, coding: Coding) -> $Key {
                let [re, im] = self.map(|part| part.key(Coding { invert: 0, ..coding }));
                let (high, low) = match (re, im) {
                    ($T::NAN, _) => ($T::MAX, im),
                    (_, $T::NAN) => ($T::NAN, re),
                    _ => (re, im),
                };
                (($Key::from(high) << $T::BITS) + $Key::from(low)) ^ $Key::from(coding.invert)
            }

            #[inline(always)]
            fn is_nan(self, coding: Coding) -> bool {
                self[0].is_nan(coding) || self[1].is_nan(coding)
            }
        }
    )*};
}

complex!(i32: i64, i64: i128);

/// Evaluates `$body` with `$E` naming the [`Bits`] of a dtype.
macro_rules! with_bits {
    ($dtype:expr, $E:ident => $body:expr) => {
        with_bits!(@match ($dtype.itemsize(), $dtype), $E, $body,
            (_, DType::C64) => [i32; 2], (_, DType::C128) => [i64; 2],
            (1, _) => i8, (2, _) => i16, (4, _) => i32, _ => i64)
    };
    (@match $subject:expr, $E:ident, $body:expr, $($pattern:pat => $T:ty),*) => {
        match $subject {
            $($pattern => {
                type $E = $T;
                $body
            })*
        }
    };
}

pub(super) use with_bits;

/// A buffer's elements. Panics unless `E` has their size and alignment.
pub(super) fn bits<E: Pod>(buffer: &Buffer) -> &[E] {
    assert_eq!(size_of::<E>(), buffer.dtype().itemsize());
    bytemuck::cast_slice(buffer.as_bytes())
}

/// As [`bits`]. Only 0 and 1 may be left in a `Bool` buffer.
pub(super) fn bits_mut<E: Pod>(buffer: &mut Buffer) -> &mut [E] {
    assert_eq!(size_of::<E>(), buffer.dtype().itemsize());
    bytemuck::cast_slice_mut(buffer.as_mut_bytes())
}

/// The elements of one lane, and how they become keys.
#[derive(Clone, Copy)]
pub(super) struct Lane<'a, E> {
    pub elements: &'a [E],
    pub coding: Coding,
}

impl<E: Bits> Lane<'_, E> {
    #[inline(always)]
    pub fn key(self, position: i64) -> E::Key {
        self.elements[position as usize].key(self.coding)
    }
}
