//! A chain of arithmetic on one running value, which stays in vector registers throughout.
//!
//! A block of 256 bytes goes through every link before the next block is read. The jump per link is
//! predicted, and all operands stream from memory at once, so this runs as fast as a loop fused by
//! hand. Each link rounds, so the bits are those of separate loops.
//!
//! Several strands, joined by [`Code::Next`], take turns on each block. So a whole expression can
//! overlap its arithmetic with its reads and writes.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::prelude::*;
use ndweave_core::DType;
use smallvec::SmallVec;

use super::adapter::Token;
use super::elementary::Real;
use super::link::{Code, Link, Operands};
use crate::simd::{Level, with_token};

/// The number of 512-bit vectors in a block: half of AVX2's registers.
const VECTORS: usize = 4;
pub(crate) const BLOCK_BYTES: usize = VECTORS * 64;

type Links = [Link<*mut u8>];

/// Takes `len` elements from `head` through `links`, and writes them to `out`.
///
/// # Safety
///
/// As for a [`Kernel`](super::Kernel), except that what is written may be exactly an operand that
/// varies, if no later link reads that.
pub(crate) type Chain = unsafe fn(len: usize, out: *mut u8, head: *const u8, links: &Links);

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

/// A [`Chain`] on these bytes of its operands: whole blocks, or for one strand any that fill a block.
type Blocks = unsafe fn(Range<usize>, *mut u8, *const u8, &Links);

/// The [`Chain`] on `T`, on a CPU that has `S`.
unsafe fn entry<S: Token, T: Real>(len: usize, out: *mut u8, head: *const u8, links: &Links) {
    let bytes = len * size_of::<T>();
    let is_joined = || links.iter().any(|link| link.code == Code::Next);
    // SAFETY: only `chain` hands this function out, and it had an `S`. The rest is the caller's.
    unsafe {
        if bytes >= BLOCK_BYTES && (bytes.is_multiple_of(BLOCK_BYTES) || !is_joined()) {
            blocks::<S, T>(0..bytes, out, head, links)
        } else {
            ragged(blocks::<S, T>, bytes, out, head, links)
        }
    }
}

/// Finishes one strand at a time, since blocks that overlap could read what a later strand wrote.
///
/// # Safety
///
/// As for a [`Chain`] on `bytes` of elements, whose dtype is that of `blocks`.
unsafe fn ragged(blocks: Blocks, bytes: usize, out: *mut u8, mut head: *const u8, links: &Links) {
    let together = (bytes / BLOCK_BYTES).saturating_sub(1) * BLOCK_BYTES;
    // SAFETY: passed on to the caller. Each strand gets the head and result that its neighbours name.
    unsafe {
        if together > 0 {
            blocks(0..together, out, head, links);
        }
        for strand in links.split_inclusive(|link| link.code == Code::Next) {
            let (strand, [next, to]) = match strand {
                [strand @ .., Link { code: Code::Next, operands }] => (strand, *operands),
                _ => (strand, [out; 2]),
            };
            if bytes < BLOCK_BYTES {
                padded(blocks, bytes, to, head, strand);
            } else {
                blocks(together..bytes, to, head, strand);
            }
            head = next;
        }
    }
}

/// One block's bytes, aligned for any element.
type Block = [u64; BLOCK_BYTES / 8];

/// The [`Blocks`] on `T`, on a CPU that has `S`.
#[inline(never)]
unsafe fn blocks<S: Token, T: Real>(
    Range { start, end }: Range<usize>,
    out: *mut u8,
    head: *const u8,
    links: &Links,
) {
    // SAFETY: as in `entry`. Each block is within the bytes that the operands and `out` have, and is
    // read whole before it is written.
    unsafe {
        let simd = S::assume();
        simd.vectorize(
            #[inline(always)]
            move || {
                // A last block that overlaps its neighbour goes first and is stored last, as `out`
                // may be read.
                let (whole, last) = (end - (end - start) % BLOCK_BYTES, end - BLOCK_BYTES);
                let mut aside = std::mem::MaybeUninit::<Block>::uninit();
                let aside = aside.as_mut_ptr().cast::<u8>();
                let (mut at, mut to, mut next) = if whole < end {
                    (last, aside, start)
                } else {
                    (start, out.add(start), start + BLOCK_BYTES)
                };
                loop {
                    let mut block = [T::Wide::<S>::splat(simd, T::zero()); VECTORS];
                    for (k, vector) in block.iter_mut().enumerate() {
                        *vector = load::<S, T>(simd, head.add(at), k);
                    }
                    for Link { code, operands } in links {
                        let from = At::<S, T> { simd, operands, at, element: PhantomData };
                        code.apply(&mut block, from);
                    }
                    for (k, vector) in block.into_iter().enumerate() {
                        store::<S, T>(to, k, vector);
                    }
                    if next == whole {
                        break;
                    }
                    (at, to, next) = (next, out.add(next), next + BLOCK_BYTES);
                }
                if whole < end {
                    out.add(last).copy_from_nonoverlapping(aside, BLOCK_BYTES);
                }
            },
        )
    }
}

/// The block `at` bytes into a link's operands, which only [`blocks`] makes, for that link's code.
struct At<'a, S, T> {
    simd: S,
    operands: &'a [*mut u8; 2],
    at: usize,
    element: PhantomData<T>,
}

impl<S: Simd, T: Real> Operands<T::Wide<S>> for At<'_, S, T> {
    #[inline(always)]
    fn each(&self, operand: usize, k: usize) -> T::Wide<S> {
        // SAFETY: a code asks this of an operand that varies, and so has the whole block.
        unsafe { load::<S, T>(self.simd, self.operands[operand].add(self.at), k) }
    }

    #[inline(always)]
    fn one(&self, operand: usize) -> T::Wide<S> {
        // SAFETY: every operand has an element.
        T::Wide::<S>::splat(self.simd, unsafe { self.operands[operand].cast::<T>().read() })
    }

    #[inline(always)]
    fn keep(&self, operand: usize, k: usize, vector: T::Wide<S>) {
        // SAFETY: only `Code::Next` asks this, of an operand that is there to be written.
        unsafe { store::<S, T>(self.operands[operand].add(self.at), k, vector) }
    }
}

/// Vector `k` of the block at `start`.
///
/// # Safety
///
/// `start` has a whole block of initialised elements, and `k` is below [`VECTORS`].
#[inline(always)]
unsafe fn load<S: Simd, T: Real>(simd: S, start: *const u8, k: usize) -> T::Wide<S> {
    let lanes = T::Wide::<S>::LEN;
    // SAFETY: the caller has a whole block there.
    let elements = unsafe { std::slice::from_raw_parts(start.cast::<T>().add(k * lanes), lanes) };
    T::Wide::<S>::from_slice(simd, elements)
}

/// Overwrites vector `k` of the block at `start`.
///
/// # Safety
///
/// `start` has room for a whole block that nothing else touches, and `k` is below [`VECTORS`].
#[inline(always)]
unsafe fn store<S: Simd, T: Real>(start: *mut u8, k: usize, vector: T::Wide<S>) {
    let (lanes, from) = (T::Wide::<S>::LEN, vector.as_slice().as_ptr());
    // SAFETY: the caller has a whole block there.
    unsafe { start.cast::<T>().add(k * lanes).copy_from_nonoverlapping(from, lanes) }
}

/// Runs one strand on less than a block, by way of copies that are a block long.
///
/// # Safety
///
/// As for [`ragged`]. `bytes` is below [`BLOCK_BYTES`], and no link is a [`Code::Next`].
#[cold]
unsafe fn padded(blocks: Blocks, bytes: usize, out: *mut u8, head: *const u8, links: &Links) {
    let mut copies = SmallVec::<[Block; 8]>::from_elem([0; _], 1 + 2 * links.len());
    let mut copies = copies.iter_mut().map(|copy| copy.as_mut_ptr().cast::<u8>());
    let mut links = SmallVec::<[_; 8]>::from_slice(links);
    // SAFETY: each operand that is copied has `bytes`, and each copy a whole block.
    unsafe {
        let mut pad = |operand: *const u8| {
            let copy = copies.next().expect("a copy for the head and each operand");
            copy.copy_from_nonoverlapping(operand, bytes);
            copy
        };
        let head = pad(head);
        for link in &mut links {
            for (operand, varies) in link.operands.iter_mut().zip(link.code.varies()) {
                if varies {
                    *operand = pad(*operand);
                }
            }
        }
        blocks(0..BLOCK_BYTES, head, head, &links);
        out.copy_from_nonoverlapping(head, bytes);
    }
}
