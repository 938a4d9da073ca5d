//! The loop that divides complex numbers.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use ndweave_core::number::Complex;
use num_traits::AsPrimitive;

use super::{C128, divide, is_ordinary, smith_with, turns};
use crate::kernels::adapter::Loop;
use crate::simd::Isa;

/// [`divide`] for numbers `Z`. It takes all to be ordinary, which can be vectorised, and then mends the others.
#[derive(Clone, Copy)]
pub(in crate::kernels) struct Quotients<Z>(pub PhantomData<Z>);

impl<T: AsPrimitive<f64>> Loop for Quotients<Complex<T>>
where
    f64: AsPrimitive<T>,
{
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S, len: usize, out: *mut u8, [a, b, _]: [*const u8; 3]) {
        // SAFETY: the contract of `Kernel` gives `len` elements of each, and separate room for the results.
        let (out, [a, b]) = unsafe {
            let out = slice::from_raw_parts_mut(out.cast::<MaybeUninit<Complex<T>>>(), len);
            (out, [a, b].map(|start| slice::from_raw_parts(start.cast::<Complex<T>>(), len)))
        };
        let wide = |z: Complex<T>| C128::new(z.re.as_(), z.im.as_());
        let narrow = |z: C128| MaybeUninit::new(Complex::new(z.re.as_(), z.im.as_()));
        let mut are_ordinary = true;
        for i in 0..len {
            let (x, y) = (wide(a[i]), wide(b[i]));
            are_ordinary &= is_ordinary(x) & is_ordinary(y);
            out[i] = narrow(smith_with(x, y, turns(y)));
        }
        if !are_ordinary {
            for i in (0..len).filter(|&i| !(is_ordinary(wide(a[i])) && is_ordinary(wide(b[i])))) {
                out[i] = narrow(divide(wide(a[i]), wide(b[i])));
            }
        }
    }
}
