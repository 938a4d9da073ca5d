//! A chain of arithmetic on one running value, which stays in vector registers throughout.
//!
//! A block of 256 bytes goes through every link before the next block is read. The jump per link is
//! predicted, and all operands stream from memory at once, so this runs as fast as a loop fused by
//! hand. Each link rounds, so the bits are those of separate loops.

use fearless_simd::prelude::*;
use ndweave_core::{DType, Op};

use super::adapter::Token;
use super::elementary::Real;
use crate::simd::{Level, with_token};

/// The most links in a chain.
pub(crate) const MAX_LINKS: usize = 12;

/// The number of 512-bit vectors in a block: half of AVX2's registers.
const VECTORS: usize = 4;
const BLOCK_BYTES: usize = VECTORS * 64;

/// Where a link's second operand comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// An element for each result.
    Each,
    /// One element for all results.
    One,
    /// The product of those two.
    Scaled,
}

/// One operation and its operands. If its [`Source`] has no use for `each`, that is the chain's head.
#[derive(Clone, Copy)]
pub(crate) struct Link<P> {
    pub code: Code,
    pub each: P,
    pub one: P,
}

/// Takes `len` elements from `head` through `links`, and writes them to `out`.
///
/// # Safety
///
/// As for a [`Kernel`](super::Kernel), except that `out` may be exactly an operand.
pub(crate) type Chain =
    unsafe fn(len: usize, out: *mut u8, head: *const u8, links: &[Link<*const u8>]);

macro_rules! links {
    (|$x:ident, $y:ident|
     binary { $($op:pat => $each:ident, $one:ident, $scaled:ident: $binary:expr;)* }
     unary { $($unary:ident: $result:expr;)* }) => {
        /// What a link does. The list is flat, so that one jump picks the loop.
        #[derive(Clone, Copy)]
        pub(crate) enum Code {
            $($each, $one, $scaled,)*
            $($unary,)*
            /// `(x - each)²`, the heart of distances and squared errors.
            SquaredGap,
        }

        impl Code {
            /// The link for `op`. If `swapped`, the running value is its second operand.
            pub fn new(op: Op, swapped: bool, source: Source) -> Option<Code> {
                match ((op, swapped), source) {
                    $(($op, Source::Each) => Some(Code::$each),
                      ($op, Source::One) => Some(Code::$one),
                      ($op, Source::Scaled) => Some(Code::$scaled),)*
                    $(((Op::$unary, _), _) => Some(Code::$unary),)*
                    _ => None,
                }
            }

            #[inline(always)]
            fn apply<S: Simd, V: SimdFloat<S>>(
                self,
                block: &mut [V; VECTORS],
                each: impl Fn(usize) -> V,
                one: impl Fn() -> V,
            ) {
                match self {
                    $(Code::$each => for (k, vector) in block.iter_mut().enumerate() {
                        let ($x, $y) = (*vector, each(k));
                        *vector = $binary;
                    },
                    Code::$one => for vector in block {
                        let ($x, $y) = (*vector, one());
                        *vector = $binary;
                    },
                    Code::$scaled => for (k, vector) in block.iter_mut().enumerate() {
                        let ($x, $y) = (*vector, each(k) * one());
                        *vector = $binary;
                    },)*
                    $(Code::$unary => for vector in block {
                        let $x = *vector;
                        *vector = $result;
                    },)*
                    Code::SquaredGap => for (k, vector) in block.iter_mut().enumerate() {
                        let gap = *vector - each(k);
                        *vector = gap * gap;
                    },
                }
            }
        }
    };
}

links! {
    |x, y|
    binary {
        (Op::Add, _) => AddEach, AddOne, AddScaled: x + y;
        (Op::Multiply, _) => TimesEach, TimesOne, TimesScaled: x * y;
        (Op::Subtract, false) => LessEach, LessOne, LessScaled: x - y;
        (Op::Subtract, true) => EachLess, OneLess, ScaledLess: y - x;
        (Op::Divide, false) => OverEach, OverOne, OverScaled: x / y;
        (Op::Divide, true) => EachOver, OneOver, ScaledOver: y / x;
    }
    unary {
        Negative: -x;
        Abs: x.abs();
        Square: x * x;
        Sqrt: x.sqrt();
    }
}

/// The loop for chains on `dtype`. Without real vectors, separate loops are faster.
pub(crate) fn chain(level: Level, dtype: DType) -> Option<Chain> {
    fn compile<S: Token, T: Real>(_proof: S) -> Option<Chain> {
        if const { S::EMULATED } { None } else { Some(entry::<S, T>) }
    }
    match dtype {
        DType::F32 => with_token!(level, simd => compile::<_, f32>(simd)),
        DType::F64 => with_token!(level, simd => compile::<_, f64>(simd)),
        _ => None,
    }
}

unsafe fn entry<S: Token, T: Real>(
    len: usize,
    out: *mut u8,
    head: *const u8,
    links: &[Link<*const u8>],
) {
    let bytes = len * size_of::<T>();
    // SAFETY: only `chain` hands this function out, and it had an `S`. The rest is the caller's.
    unsafe {
        if bytes < BLOCK_BYTES {
            return padded(entry::<S, T>, size_of::<T>(), bytes, out, head, links);
        }
        let simd = S::assume();
        simd.vectorize(
            #[inline(always)]
            move || blocks::<S, T>(simd, bytes, out, head, links),
        );
    }
}

/// One block's bytes, aligned for any element.
type Block = [u64; BLOCK_BYTES / 8];

/// Runs a chain on at least one block.
#[inline(always)]
unsafe fn blocks<S: Simd, T: Real>(
    simd: S,
    bytes: usize,
    out: *mut u8,
    head: *const u8,
    links: &[Link<*const u8>],
) {
    let lanes = T::Wide::<S>::LEN;
    // A last block that overlaps its neighbour goes first and is stored last, as `out` may be read.
    let (whole, last) = (bytes - bytes % BLOCK_BYTES, bytes - BLOCK_BYTES);
    let mut aside = std::mem::MaybeUninit::<Block>::uninit();
    let aside = aside.as_mut_ptr().cast::<u8>();
    let (mut at, mut to, mut next) =
        if whole < bytes { (last, aside, 0) } else { (0, out, BLOCK_BYTES) };
    // SAFETY: each block is within the `bytes` that the operands and `out` have, and is read whole
    // before it is written.
    unsafe {
        loop {
            let mut block = [T::Wide::<S>::splat(simd, T::zero()); VECTORS];
            for (k, vector) in block.iter_mut().enumerate() {
                *vector = load::<S, T>(simd, head.add(at), k);
            }
            for link in links {
                link.code.apply(
                    &mut block,
                    #[inline(always)]
                    |k| load::<S, T>(simd, link.each.add(at), k),
                    #[inline(always)]
                    || T::Wide::<S>::splat(simd, link.one.cast::<T>().read()),
                );
            }
            for (k, vector) in block.into_iter().enumerate() {
                to.cast::<T>()
                    .add(k * lanes)
                    .copy_from_nonoverlapping(vector.as_slice().as_ptr(), lanes);
            }
            if next == whole {
                break;
            }
            (at, to, next) = (next, out.add(next), next + BLOCK_BYTES);
        }
        if whole < bytes {
            out.add(last).copy_from_nonoverlapping(aside, BLOCK_BYTES);
        }
    }
}

/// Vector `k` of the block at `start`.
#[inline(always)]
unsafe fn load<S: Simd, T: Real>(simd: S, start: *const u8, k: usize) -> T::Wide<S> {
    let lanes = T::Wide::<S>::LEN;
    // SAFETY: the caller has a whole block there.
    let elements = unsafe { std::slice::from_raw_parts(start.cast::<T>().add(k * lanes), lanes) };
    T::Wide::<S>::from_slice(simd, elements)
}

/// Runs `chain` on less than a block, by way of copies that are a block long.
#[cold]
unsafe fn padded(
    chain: Chain,
    width: usize,
    bytes: usize,
    out: *mut u8,
    head: *const u8,
    links: &[Link<*const u8>],
) {
    let mut copies: [Block; MAX_LINKS + 1] = [[0; _]; _];
    let mut copies = copies.iter_mut().map(|copy| copy.as_mut_ptr().cast::<u8>());
    // SAFETY: each operand that is copied has `bytes`, and each copy a whole block.
    unsafe {
        let mut pad = |operand: *const u8| {
            let copy = copies.next().expect("a copy for the head and each link");
            copy.copy_from_nonoverlapping(operand, bytes);
            copy
        };
        let head = pad(head);
        let links: smallvec::SmallVec<[_; MAX_LINKS]> =
            links.iter().map(|link| Link { each: pad(link.each).cast_const(), ..*link }).collect();
        chain(BLOCK_BYTES / width, head, head, &links);
        out.copy_from_nonoverlapping(head, bytes);
    }
}
