//! The two kinds of integer that are sorted, and their 256-bit vectors.

use bytemuck::Pod;
use fearless_simd::{Simd, SimdBase, i32x8, i64x4, u8x32};
use ndweave_core::Native;
use num_traits::PrimInt;

/// For each byte of a vector, the byte that it is taken from.
pub(super) type Shuffle = [u8; 32];

pub(super) trait Word: Native + Pod + PrimInt {
    type Vector<S: Simd>: SimdBase<S, Element = Self, ByteVector = u8x32<S>>;

    const LANES: usize = size_of::<Shuffle>() / size_of::<Self>();

    /// For each set of lanes, the shuffle that puts them first and keeps the rest in order.
    fn splits() -> &'static [Shuffle];
}

macro_rules! words {
    ($($W:ident: $Vector:ident),*) => {$(
        impl Word for $W {
            type Vector<S: Simd> = $Vector<S>;

            #[inline(always)]
            fn splits() -> &'static [Shuffle] {
                static SPLITS: Aligned<[Shuffle; 1 << $W::LANES]> = Aligned(splits());
                &SPLITS.0
            }
        }
    )*};
}

words!(i32: i32x8, i64: i64x4);

#[repr(align(32))]
struct Aligned<T>(T);

const fn splits<const SETS: usize>() -> [Shuffle; SETS] {
    let width = size_of::<Shuffle>() / SETS.ilog2() as usize;
    let (mut table, mut set) = ([[0; 32]; SETS], 0);
    while set < SETS {
        // Where the next byte goes if its lane is outside the set, and if it is inside.
        let (mut next, mut byte) = ([set.count_ones() as usize * width, 0], 0);
        while byte < size_of::<Shuffle>() {
            let inside = set >> (byte / width) & 1;
            table[set][next[inside]] = byte as u8;
            next[inside] += 1;
            byte += 1;
        }
        set += 1;
    }
    table
}

/// As `vectorize!`, but with scalar code for the portable level, where shuffles are slow.
macro_rules! vector_or_scalar {
    ($level:expr, $simd:ident => $vector:expr, $scalar:expr) => {
        match $level {
            $crate::simd::Level::Portable(_) => $scalar,
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Level::Neon($simd) => $simd.vectorize(
                #[inline(always)]
                || $vector,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2($simd) => $simd.vectorize(
                #[inline(always)]
                || $vector,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512($simd) => $simd.vectorize(
                #[inline(always)]
                || $vector,
            ),
        }
    };
}

pub(super) use vector_or_scalar;
