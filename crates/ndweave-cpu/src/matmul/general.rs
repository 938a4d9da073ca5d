//! The kernel that takes any product: faer's, or a plain loop in a build without faer.

use ndweave_core::number::Complex;

use super::matrix::Matrix;

/// `f32`, `f64` and their complex forms.
pub(crate) trait Multiply: Copy {
    const ZERO: Self;
    const ONE: Self;

    /// Overwrites `out` with `alpha a b + beta out`. If `beta` is 0, `out` is not read.
    ///
    /// # Safety
    ///
    /// `out`, `a` and `b` are `[m, n]`, `[m, k]` and `[k, n]`, and address initialised elements.
    /// Those of `out` are distinct. Nothing else touches them, or writes to those of `a` and `b`,
    /// during the call.
    unsafe fn multiply_add(
        out: Matrix<Self>,
        alpha: Self,
        a: Matrix<Self>,
        b: Matrix<Self>,
        beta: Self,
    );
}

macro_rules! multiply {
    ($($T:ty: $zero:expr, $one:expr, $faer:ident;)*) => {$(
        impl Multiply for $T {
            const ZERO: Self = $zero;
            const ONE: Self = $one;

            unsafe fn multiply_add(out: Matrix<$T>, alpha: $T, a: Matrix<$T>, b: Matrix<$T>, beta: $T) {
                #[cfg(feature = "faer")]
                let (kernel, [out, a, b]) = {
                    crate::packing::offer([a.shape[0], a.shape[1], b.shape[1]]);
                    (ndweave_faer::product::$faer, [out, a, b].map(|m| (m.ptr, m.shape, m.strides)))
                };
                #[cfg(not(feature = "faer"))]
                let kernel = plainly;
                // SAFETY: passed on to the caller.
                unsafe { kernel(out, alpha, a, b, beta) }
            }
        }
    )*};
}

multiply! {
    f32: 0.0, 1.0, of_f32;
    f64: 0.0, 1.0, of_f64;
    Complex<f32>: Complex::ZERO, Complex::ONE, of_c32;
    Complex<f64>: Complex::ZERO, Complex::ONE, of_c64;
}

/// As [`Multiply::multiply_add`]. A few columns are summed together, so that no addition waits for the last.
#[cfg(any(test, not(feature = "faer")))]
pub(super) unsafe fn plainly<T>(out: Matrix<T>, alpha: T, a: Matrix<T>, b: Matrix<T>, beta: T)
where
    T: Multiply + num_traits::Num,
{
    const COLUMNS: usize = 8;

    let [m, n] = out.shape;
    for (left, i) in (0..n).step_by(COLUMNS).flat_map(|left| (0..m).map(move |i| (left, i))) {
        let sums = &mut [T::ZERO; COLUMNS][..COLUMNS.min(n - left)];
        // SAFETY: passed on to the caller. Every index is within its matrix.
        unsafe {
            for p in 0..a.shape[1] {
                let x = *a.at(i, p);
                (left..).zip(&mut *sums).for_each(|(j, sum)| *sum = *sum + x * *b.at(p, j));
            }
            for (j, &sum) in (left..).zip(&*sums) {
                let (to, new) = (out.at(i, j), alpha * sum);
                *to = if beta == T::ZERO { new } else { new + beta * *to };
            }
        }
    }
}
