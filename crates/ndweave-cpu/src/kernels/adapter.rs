//! Turns safe loops into [`Kernel`]s.

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::{array, ptr, slice};

use super::elementary::{Function, Guarded, Real};
use crate::simd::Isa;

/// A loop that writes `len` results to `out`.
///
/// # Safety
///
/// `out` has room for `len` results and overlaps no operand; it may be uninitialised. Each operand
/// that the loop uses points to `len` initialised elements, or to one if it is a scalar. The others
/// may be any address: a long unary loop prefetches from them. Pointers are aligned for their
/// dtype, and a `Bool` operand is 0 or 1.
pub(crate) type Kernel =
    unsafe fn(len: usize, out: *mut u8, a: *const u8, b: *const u8, c: *const u8);

/// The body of a [`Kernel`]. It must have no size, since a function pointer can't carry data.
pub(super) trait Loop: Copy {
    /// # Safety
    ///
    /// As for [`Kernel`], and `len` is not 0.
    unsafe fn run<S: Isa>(self, simd: S, len: usize, out: *mut u8, operands: [*const u8; 3]);
}

/// Compiles `body` for the instruction set `S`. If `flip`, it gets `b` for `a` and `a` for `b`.
#[inline(always)]
pub(super) fn compile<S: Isa, L: Loop>(_proof: S, _body: L, flip: bool) -> Kernel {
    const { assert!(size_of::<L>() == 0, "a kernel's closure must capture nothing") };
    if flip { flipped::<S, L> } else { entry::<S, L> }
}

/// The [`Kernel`] that runs `L`, on a CPU that has `S`.
// Not inlined, so that `flipped` shares the loop.
#[inline(never)]
unsafe fn entry<S: Isa, L: Loop>(n: usize, out: *mut u8, a: *const u8, b: *const u8, c: *const u8) {
    if n == 0 {
        return;
    }
    // SAFETY: only `compile` hands this function out, and it was given an `S` and an `L`. `L` is
    // `Copy` and has no bytes, so this is a copy of that value.
    let (simd, body) = unsafe { (S::assume(), mem::zeroed::<L>()) };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller keeps the contract of `Kernel`.
        move || unsafe { body.run(simd, n, out, [a, b, c]) },
    );
}

/// As [`entry`], with `a` and `b` exchanged.
unsafe fn flipped<S: Isa, L: Loop>(
    len: usize,
    out: *mut u8,
    a: *const u8,
    b: *const u8,
    c: *const u8,
) {
    // SAFETY: the caller keeps the contract of `Kernel`, in which `a` and `b` have changed places.
    unsafe { entry::<S, L>(len, out, b, a, c) }
}

/// How a [`Map`] reads one of its operands.
pub(super) trait Operand: Copy {
    type Item;

    /// Whether the operand is a scalar; `None` if that makes no difference.
    const SCALAR: Option<bool>;

    /// The operand's value at each index below `len`.
    ///
    /// # Safety
    ///
    /// `start` is an operand as [`Kernel`] describes, and stays so while the result lives.
    unsafe fn read(start: *const u8, len: usize) -> impl Fn(usize) -> Self::Item;
}

/// An operand with an element for each result.
#[derive(Clone, Copy)]
pub(super) struct Each<T>(PhantomData<T>);

/// An operand with one element for all results.
#[derive(Clone, Copy)]
pub(super) struct One<T>(PhantomData<T>);

/// An operand that is ignored.
#[derive(Clone, Copy)]
pub(super) struct Unused;

impl<T: Copy + 'static> Operand for Each<T> {
    type Item = T;
    const SCALAR: Option<bool> = Some(false);

    #[inline(always)]
    unsafe fn read(start: *const u8, len: usize) -> impl Fn(usize) -> T {
        // SAFETY: the caller promises `len` aligned, initialised elements.
        let elements = unsafe { slice::from_raw_parts(start.cast::<T>(), len) };
        #[inline(always)]
        move |i| elements[i]
    }
}

impl<T: Copy + 'static> Operand for One<T> {
    type Item = T;
    const SCALAR: Option<bool> = Some(true);

    #[inline(always)]
    unsafe fn read(start: *const u8, _: usize) -> impl Fn(usize) -> T {
        // SAFETY: the caller promises one aligned, initialised element.
        let element = unsafe { start.cast::<T>().read() };
        #[inline(always)]
        move |_| element
    }
}

impl Operand for Unused {
    type Item = ();
    const SCALAR: Option<bool> = None;

    #[inline(always)]
    unsafe fn read(_: *const u8, _: usize) -> impl Fn(usize) {
        #[inline(always)]
        |_| ()
    }
}

/// Applies a function of single elements, and leaves vectorising it to the compiler.
#[derive(Clone, Copy)]
pub(super) struct Map<Operands, F>(pub F, pub PhantomData<Operands>);

impl<A: Operand, B: Operand, C: Operand, R, F> Loop for Map<(A, B, C), F>
where
    F: Copy + Fn(A::Item, B::Item, C::Item) -> R,
{
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "iterators cost more to compile")]
    unsafe fn run<S: Isa>(self, _: S, len: usize, out: *mut u8, [a, b, c]: [*const u8; 3]) {
        // SAFETY: the contract of `Kernel` gives the operands and room for `len` results.
        let (out, a, b, c) = unsafe {
            let out = slice::from_raw_parts_mut(out.cast::<MaybeUninit<R>>(), len);
            (out, A::read(a, len), B::read(b, len), C::read(c, len))
        };
        for i in 0..len {
            out[i] = MaybeUninit::new(self.0(a(i), b(i), c(i)));
        }
    }
}

/// Two addresses that will be wanted soon.
pub(crate) type Ahead = [*const u8; 2];

/// A unary loop that is vectorised by hand.
pub(super) trait Slices: Copy {
    type From;
    type To;

    /// Fills `out`, which is as long as `x`. Meanwhile it may prefetch as much from `ahead`.
    fn fill<S: Isa>(
        self,
        simd: S,
        x: &[Self::From],
        out: &mut [MaybeUninit<Self::To>],
        ahead: Ahead,
    );
}

impl<L: Slices> Loop for L {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S, len: usize, out: *mut u8, [a, b, c]: [*const u8; 3]) {
        // SAFETY: the contract of `Kernel` gives `len` elements and separate room for `len` results.
        let (x, out) = unsafe {
            (slice::from_raw_parts(a.cast(), len), slice::from_raw_parts_mut(out.cast(), len))
        };
        self.fill(simd, x, out, [b, c]);
    }
}

impl<T: Real, F: Function<N>, const N: usize> Loop for Guarded<T, F, N> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S, len: usize, out: *mut u8, operands: [*const u8; 3]) {
        // SAFETY: the contract of `Kernel` gives `len` elements of each of the `N` operands, and
        // separate room for `len` results.
        let (x, out) = unsafe {
            let x = array::from_fn(|k| slice::from_raw_parts(operands[k].cast(), len));
            (x, slice::from_raw_parts_mut(out.cast(), len))
        };
        Self::fill(simd, x, out, [operands[1], operands[2]]);
    }
}

/// Copies `values` to `out`, which is as long.
#[inline(always)]
pub(super) fn write<T: Copy>(out: &mut [MaybeUninit<T>], values: &[T]) {
    // SAFETY: `MaybeUninit<T>` has the layout of `T`, and nothing is written through the reference.
    out.copy_from_slice(unsafe { &*(ptr::from_ref(values) as *const [MaybeUninit<T>]) });
}
