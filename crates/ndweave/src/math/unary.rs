//! Element-wise functions of one array.

use ndweave_core::{DType, Kind, Number, Op, dtype};

use super::{apply, fractional};
use crate::array::{Arg, NdArray};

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

pub(super) use unary;

unary! {
    /// The magnitude of each element. It is real for a complex array, and wraps for the least integer.
    abs = Abs, [-2, 3] => [2, 3];
    /// Each element times itself.
    square = Square, [-2, 3] => [4, 9];
    /// The square root; NaN for a negative real number.
    sqrt = Sqrt, [4, 9] => [2, 3];
    /// `e` to the power of each element.
    exp = Exp, [0, 1] => [1.0, 2.718282];
    /// `exp(x) - 1`, accurate near 0.
    expm1 = Expm1, [1e-20, 1.0] => [1e-20, 1.718282];
    /// The natural logarithm: -∞ at 0, and NaN for a negative real number.
    #[doc(alias = "ln")]
    log = Log, [1, 2] => [0.0, 0.693147];
    /// `log(1 + x)`, accurate near 0.
    log1p = Log1p, [1e-20, 1.0] => [1e-20, 0.693147];
    /// The logarithm to base 2.
    log2 = Log2, [1, 8] => [0, 3];
    /// The logarithm to base 10.
    log10 = Log10, [1, 1000] => [0, 3];
    /// The sine of an angle in radians.
    sin = Sin, [0, 1] => [0.0, 0.841471];
    /// The cosine of an angle in radians.
    cos = Cos, [0, 1] => [1.0, 0.5403023];
    /// The tangent of an angle in radians.
    tan = Tan, [0, 1] => [0.0, 1.557408];
    /// The inverse sine, from -π/2 to π/2; NaN for a real number beyond ±1.
    #[doc(alias = "arcsin")]
    asin = Asin, [0, 1] => [0.0, 1.570796];
    /// The inverse cosine, from 0 to π; NaN for a real number beyond ±1.
    #[doc(alias = "arccos")]
    acos = Acos, [0, 1] => [1.570796, 0.0];
    /// The inverse tangent, from -π/2 to π/2.
    #[doc(alias = "arctan")]
    atan = Atan, [0, 1] => [0.0, 0.785398];
    /// The hyperbolic sine.
    sinh = Sinh, [0, 1] => [0.0, 1.175201];
    /// The hyperbolic cosine.
    cosh = Cosh, [0, 1] => [1.0, 1.543081];
    /// The hyperbolic tangent.
    tanh = Tanh, [0, 1] => [0.0, 0.761594];
    /// The inverse hyperbolic sine.
    #[doc(alias = "arcsinh")]
    asinh = Asinh, [0, 1] => [0.0, 0.881374];
    /// The inverse hyperbolic cosine; NaN for a real number below 1.
    #[doc(alias = "arccosh")]
    acosh = Acosh, [1, 2] => [0.0, 1.316958];
    /// The inverse hyperbolic tangent: ±∞ at ±1, and NaN for a real number beyond.
    #[doc(alias = "arctanh")]
    atanh = Atanh, [0.0, 0.5] => [0.0, 0.549306];
    /// The error function, which extends to the whole complex plane.
    erf = Erf, [0, 1] => [0.0, 0.842701];
    /// Rounds down. Integers keep their dtype, and a complex number is rounded part by part.
    floor = Floor, [-1.5, 1.5] => [-2, 1];
    /// Rounds up. Integers keep their dtype, and a complex number is rounded part by part.
    #[doc(alias = "ceiling")]
    ceil = Ceil, [-1.5, 1.5] => [-1, 2];
    /// Rounds to the nearest whole number, and a tie to the even one. Integers keep their dtype,
    /// and a complex number is rounded part by part.
    ///
    /// ND4J rounds ties up, which is `a.floor() + (&a - a.floor()).greater_equal(0.5)?`.
    #[doc(alias = "rint")]
    round = Round, [0.5, 1.5, 2.6] => [0, 2, 3];
    /// Rounds towards zero. Integers keep their dtype, and a complex number is rounded part by part.
    #[doc(alias = "fix")]
    trunc = Trunc, [-1.5, 1.5] => [-1, 1];
    /// -1, 0, 1 or NaN. For a complex number it is `z / |z|`, or 0 at 0.
    #[doc(alias = "signum")]
    sign = Sign, [-2.5, 0.0, 7.0] => [-1, 0, 1];
    /// Whether the sign bit is set, as it is in -0. For a complex number, that of its real part.
    signbit = SignBit, [-0.0, 0.0] => [true, false];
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
    /// Whether each element is infinite, in either part.
    isinf = IsInf, [f64::NAN, f64::INFINITY] => [false, true];
}

impl NdArray {
    /// `1 / x`. As with `/`, integers give `F64`, where NumPy would truncate.
    ///
    /// ```
    /// assert_eq!(ndweave::array![2, -4].reciprocal(), ndweave::array![0.5, -0.25]);
    /// ```
    #[doc(alias = "recip")]
    pub fn reciprocal(&self) -> NdArray {
        let result = apply(Op::Divide, &[Arg::Number(Number::Bool(true), DType::Bool), self.arg()]);
        NdArray::or_failed(self.shape(), self.spec(fractional(self.dtype())), result)
    }

    /// The angle from the positive real axis, from -π to π. The result is real.
    ///
    /// ```
    /// use ndweave::{Complex, array};
    ///
    /// let z = array![Complex::new(2.0, 0.0), Complex::new(0.0, 2.0)];
    /// assert_eq!(z.angle(), array![0.0, std::f64::consts::FRAC_PI_2]);
    /// ```
    #[doc(alias("arg", "phase"))]
    pub fn angle(&self) -> NdArray {
        let result = self.imag().atan2(self.real());
        NdArray::or_failed(
            self.shape(),
            self.spec(dtype::real(dtype::inexact(self.dtype()))),
            result,
        )
    }

    /// Whether each element is false or zero.
    ///
    /// ```
    /// assert_eq!(ndweave::array![0.0, f64::NAN].logical_not(), ndweave::array![true, false]);
    /// ```
    pub fn logical_not(&self) -> NdArray {
        self.cast(DType::Bool).unary(Op::BitNot)
    }

    /// Applies an operation that is defined for every dtype.
    pub(super) fn unary(&self, op: Op) -> NdArray {
        if matches!(op, Op::Real | Op::Conj) && Kind::of(self.dtype()) != Kind::Complex {
            return self.clone();
        }
        apply(op, &[self.arg()]).unwrap_or_else(|error| {
            let dtype =
                op.signature(self.dtype()).map_or(self.dtype(), |signature| signature.result);
            NdArray::or_failed(self.shape(), self.spec(dtype), Err(error))
        })
    }
}
