//! Element-wise functions of one array.

use ndweave_core::Op;

use super::apply;
use crate::array::NdArray;

/// Declares methods that apply one row of the op table, each with an example that asserts.
macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident = $op:ident, $input:tt => $output:tt;)*) => {
        impl NdArray {$(
            $(#[$doc])*
            ///
            /// ```
            /// # use ndweave::*;
            #[doc = concat!("let a = array!", stringify!($input), ".", stringify!($name), "();")]
            #[doc = concat!("assert!(a.allclose(array!", stringify!($output), ", 1e-6, 0.0)?);")]
            /// # Ok::<(), Error>(())
            /// ```
            pub fn $name(&self) -> NdArray {
                self.unary(Op::$op)
            }
        )*}
    };
}

unary! {
    /// The magnitude of each element. It is real for a complex array, and wraps for the least integer.
    abs = Abs, [-2, 3] => [2, 3];
    /// Each element times itself.
    square = Square, [-2, 3] => [4, 9];
    /// The square root; NaN for a negative real number.
    sqrt = Sqrt, [4, 9] => [2, 3];
    /// `e` to the power of each element.
    exp = Exp, [0, 1] => [1.0, 2.718282];
    /// The natural logarithm: -∞ at 0, and NaN for a negative real number.
    #[doc(alias = "ln")]
    log = Log, [1, 2] => [0.0, 0.693147];
    /// The hyperbolic tangent.
    tanh = Tanh, [0, 1] => [0.0, 0.761594];
    /// The real part of each element.
    real = Real, [Complex::new(1.0, 2.0)] => [1];
    /// The imaginary part of each element: zero unless the array is complex.
    imag = Imag, [Complex::new(1.0, 2.0)] => [2];
    /// The complex conjugate of each element.
    conj = Conj, [Complex::new(1.0, 2.0)] => [Complex::new(1.0, -2.0)];
    /// Whether each element is NaN, in either part.
    isnan = IsNan, [1.0, f64::NAN] => [false, true];
    /// Whether each element is neither NaN nor infinite, in either part.
    isfinite = IsFinite, [1.0, f64::INFINITY] => [true, false];
}

impl NdArray {
    /// Applies an operation that is defined for every dtype.
    pub(super) fn unary(&self, op: Op) -> NdArray {
        apply(op, &[self.arg()]).unwrap_or_else(|error| {
            let dtype =
                op.signature(self.dtype()).map_or(self.dtype(), |signature| signature.result);
            NdArray::or_failed(self.shape(), dtype, Err(error))
        })
    }
}
