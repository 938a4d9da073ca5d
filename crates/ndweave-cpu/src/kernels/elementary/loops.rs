//! Applying a function to slices, a vector at a time.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use fearless_simd::prelude::*;
use ndweave_core::number::Complex;
use ndweave_core::{Native, Number};

use super::{Function, Hypot, Lanewise, Real};
use crate::kernels::adapter::{Ahead, Slices, write};
use crate::memory::prefetch;
use crate::simd::Isa;

/// The loop that applies the [`Lanewise`] `F` to elements of type `T`.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<T, F>(F, PhantomData<T>);

impl<T, F> Vectors<T, F> {
    pub(crate) fn new(f: F) -> Self {
        Vectors(f, PhantomData)
    }
}

impl<T: Real, F: Lanewise> Slices for Vectors<T, F> {
    type From = T;
    type To = T;

    // `F` is inlined only once per width, to keep the build quick.
    #[inline(always)]
    fn fill<S: Isa>(self, simd: S, x: &[T], out: &mut [MaybeUninit<T>], mut ahead: Ahead) {
        let (wide, narrow) = (T::Wide::<S>::LEN, T::Narrow::<S>::LEN);
        let mut done = 0;
        if const { !S::EMULATED } {
            for (x, out) in x.chunks_exact(wide).zip(out.chunks_exact_mut(wide)) {
                advance(&mut ahead, size_of_val(x));
                write(out, self.0.of(T::Wide::<S>::from_slice(simd, x)).as_slice());
            }
            done = x.len() - x.len() % wide;
        }
        while done < x.len() {
            // The last vector overlaps its neighbour. If it has none, elements go one at a time.
            let start = x.len().checked_sub(narrow).map(|last| last.min(done));
            let result = self.0.of(match start {
                Some(start) => T::Narrow::<S>::from_slice(simd, &x[start..][..narrow]),
                None => T::Narrow::<S>::splat(simd, x[done]),
            });
            match start {
                Some(start) => write(&mut out[start..][..narrow], result.as_slice()),
                None => out[done] = MaybeUninit::new(result[0]),
            }
            done += if start.is_some() { narrow } else { 1 };
        }
    }
}

/// Prefetches `bytes` from each address, and moves past them.
#[inline(always)]
fn advance(ahead: &mut Ahead, bytes: usize) {
    for line in ahead {
        prefetch(*line, bytes);
        *line = line.wrapping_add(bytes);
    }
}

/// The loop that applies the [`Function`] `F` to elements of type `T`.
#[derive(Clone, Copy)]
pub(crate) struct Guarded<T, F, const N: usize>(PhantomData<(T, F)>);

/// The most lanes in a vector.
const LANES: usize = 16;

impl<T: Real, F, const N: usize> Guarded<T, F, N> {
    pub(crate) fn new(_: F) -> Self {
        Guarded(PhantomData)
    }

    /// Fills `out`, which is as long as each of `x`. A unary loop prefetches from `ahead`.
    // `F` is inlined only once, to keep the build quick.
    #[inline(always)]
    pub(in crate::kernels) fn fill<S: Isa>(
        simd: S,
        x: [&[T]; N],
        out: &mut [MaybeUninit<T>],
        mut ahead: Ahead,
    ) where
        F: Function<N>,
    {
        if const { S::EMULATED } {
            // The vector forms need a fused multiply-add.
            finish(F::scalar, &x, 0, &[], 0, out);
        } else {
            let lanes = T::Wide::<S>::LEN;
            let mut start = 0;
            while start < out.len() {
                let len = lanes.min(out.len() - start);
                let mut vectors = [T::Wide::<S>::splat(simd, T::zero()); N];
                for k in 0..N {
                    vectors[k] = if len == lanes {
                        T::Wide::<S>::from_slice(simd, &x[k][start..][..lanes])
                    } else {
                        T::Wide::<S>::from_slice(simd, &padded(&x[k][start..])[..lanes])
                    };
                }
                if N == 1 {
                    advance(&mut ahead, lanes * size_of::<T>());
                }
                let (results, right) = F::vector(vectors);
                if len == lanes && right.all_true() {
                    write(&mut out[start..][..lanes], results.as_slice());
                } else {
                    let (results, out) = (results.to_array(), &mut out[start..][..len]);
                    finish(F::scalar, &x, start, results.as_ref(), right.to_bitmask(), out);
                }
                start += lanes;
            }
        }
    }
}

/// The loop for the magnitudes of complex numbers `Z`: [`Hypot`] of their parts.
#[derive(Clone, Copy)]
pub(crate) struct Modulus<Z>(PhantomData<Z>);

impl<Z> Modulus<Z> {
    pub(crate) fn new() -> Self {
        Modulus(PhantomData)
    }
}

impl<T: Real> Slices for Modulus<Complex<T>> {
    type From = Complex<T>;
    type To = T;

    #[inline(always)]
    fn fill<S: Isa>(self, simd: S, x: &[Complex<T>], out: &mut [MaybeUninit<T>], ahead: Ahead) {
        const BLOCK: usize = 64;
        let (mut re, mut im) = ([T::zero(); BLOCK], [T::zero(); BLOCK]);
        for (x, out) in x.chunks(BLOCK).zip(out.chunks_mut(BLOCK)) {
            for ((re, im), z) in re.iter_mut().zip(&mut im).zip(x) {
                (*re, *im) = (z.re, z.im);
            }
            Guarded::<T, Hypot, 2>::fill(simd, [&re[..x.len()], &im[..x.len()]], out, ahead);
        }
    }
}

/// The last few elements, with copies of one of them after.
#[cold]
#[inline(never)]
fn padded<T: Copy>(rest: &[T]) -> [T; LANES] {
    let mut lanes = [rest[0]; LANES];
    lanes[..rest.len()].copy_from_slice(rest);
    lanes
}

/// Fills `out` with the `results` whose bit in `right` is set, and elsewhere applies `scalar` to
/// the elements of `x` from `start` on.
#[cold]
#[inline(never)]
fn finish<T: Native, const N: usize>(
    scalar: fn([f64; N]) -> f64,
    x: &[&[T]; N],
    start: usize,
    results: &[T],
    right: u64,
    out: &mut [MaybeUninit<T>],
) {
    for (i, out) in out.iter_mut().enumerate() {
        out.write(match results.get(i) {
            Some(&result) if right >> i & 1 == 1 => result,
            _ => {
                let operands = x.map(|x| f64::from_number(x[start + i].to_number()));
                T::from_number(Number::Float(scalar(operands)))
            }
        });
    }
}
