//! What an operation takes beside an array.

use std::fmt::Debug;

use ndweave_core::number::{Complex, bf16, f16};
use ndweave_core::{DType, Native};

use ndweave_engine::{AsValue, Value};

use super::{NdArray, SliceMut};

/// An array or a number.
pub type Arg<'a> = ndweave_engine::Arg<'a, NdArray>;

/// The same, owned.
pub type OwnedArg = ndweave_engine::OwnedArg<NdArray>;

#[doc(hidden)]
impl AsValue for NdArray {
    #[inline(always)]
    fn value(&self) -> &Value {
        &self.value
    }
}

/// An array, a [`SliceMut`], a number, or a reference to one of those.
///
/// A number is weak: it takes the dtype of the array beside it, unless it is of a higher kind, as
/// a float is beside integers. An integer that doesn't fit that dtype is an error.
///
/// ```
/// use ndweave::{DType, array};
///
/// assert_eq!((array![1.0f32] * 2.0f64).dtype(), DType::F32);
/// assert_eq!((array![1u8] * 0.5f32).dtype(), DType::F64);
/// assert!(array![1u8].try_add(300).is_err());
/// ```
///
/// Any operand can stand on the right of an operator. A number on the left must be an `f64`, an
/// `i64` or a `Complex<f64>`, or a `bool` for `&`, `|` and `^`: with `f32` too, Rust could not infer
/// the type of `(2.0 * &a).exp()`. So put an `f32` on the right, or widen it:
///
/// ```
/// let (a, rate) = (ndweave::array![4.0f32], 0.5f32);
/// assert_eq!(&a * rate, ndweave::array![2.0]);
/// assert_eq!((f64::from(rate) - &a).dtype(), ndweave::DType::F32);
/// ```
#[diagnostic::on_unimplemented(
    note = "an operand is an `NdArray`, a number or a reference to one; a `Result` needs a `?`",
    note = "wrap a list in `array![..]`"
)]
pub trait Operand: sealed::Sealed {}

/// A Rust type that arrays can hold: one per [`DType`], and `usize` and `isize`.
///
/// ```
/// use ndweave::{DType, Element};
///
/// assert_eq!(<ndweave::Complex<f32>>::DTYPE, DType::C64);
/// ```
#[diagnostic::on_unimplemented(
    note = "an element is a `bool`, an integer of up to 64 bits, a float or a `Complex`",
    note = "where the type cannot be inferred, name it: `item::<f64>()`, `to_vec::<f32>()`"
)]
pub trait Element:
    Operand + sealed::Stored + Copy + PartialEq + Default + Debug + Send + Sync + 'static
{
    /// The dtype of an array of these.
    const DTYPE: DType = Self::STORED_AS;
}

mod sealed {
    use super::*;

    pub trait Sealed {
        #[doc(hidden)]
        fn arg(&self) -> Arg<'_>;

        #[doc(hidden)]
        #[inline]
        fn into_arg(self) -> OwnedArg
        where
            Self: Sized,
        {
            self.arg().into()
        }
    }

    pub trait Stored: Native {}

    impl Operand for NdArray {}

    impl Sealed for NdArray {
        #[inline]
        fn arg(&self) -> Arg<'_> {
            Arg::Array(self)
        }

        #[inline]
        fn into_arg(self) -> OwnedArg {
            OwnedArg::Array(self)
        }
    }

    impl Operand for SliceMut<'_> {}

    impl Sealed for SliceMut<'_> {
        fn arg(&self) -> Arg<'_> {
            self.as_ref().arg()
        }
    }

    macro_rules! references {
        ($($Reference:ty),*) => {$(
            impl<T: Operand + ?Sized> Operand for $Reference {}

            impl<T: Operand + ?Sized> Sealed for $Reference {
                #[inline]
                fn arg(&self) -> Arg<'_> {
                    T::arg(self)
                }
            }
        )*};
    }

    references!(&T, &mut T);

    macro_rules! elements {
        ($($T:ty),*) => {$(
            impl Element for $T {}
            impl Operand for $T {}
            impl Stored for $T {}

            impl Sealed for $T {
                #[inline]
                fn arg(&self) -> Arg<'_> {
                    Arg::Number(self.to_number(), Self::DTYPE)
                }
            }
        )*};
    }

    elements!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
    elements!(f16, bf16, f32, f64, Complex<f32>, Complex<f64>);
}

impl NdArray {
    #[inline]
    pub(crate) fn arg(&self) -> Arg<'_> {
        Arg::Array(self)
    }
}
