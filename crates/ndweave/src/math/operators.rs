//! Rust's operators, and their twins that return an error instead of panicking.

use std::iter::Sum;
use std::ops;

use ndweave_core::number::Complex;
use ndweave_core::{Kind, Op, same};

use super::apply;
use crate::array::trace::has_trace;
use crate::array::{Arg, NdArray, Operand, SliceMut};
use crate::error::{Error, Result, ensure, named};
use ndweave_engine::{Primitive, Write, call, common_dtype};

#[inline]
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    #[cold]
    #[track_caller]
    fn fail(error: Error) -> ! {
        panic!("{error}")
    }
    match result {
        Ok(value) => value,
        Err(error) => fail(error),
    }
}

#[inline(always)]
fn between(op: Op, left: impl Operand, right: impl Operand) -> Result<NdArray> {
    // With a list of its own for each path, the usual one's is never written to memory.
    if has_trace(&left.arg()) || has_trace(&right.arg()) {
        return apply(op, &[left.arg(), right.arg()]);
    }
    named(op.name(), || call(Primitive::Map(op), &[left.arg(), right.arg()]))
        .map(|[value]| NdArray::plain(value))
}

impl SliceMut<'_> {
    /// Replaces the elements by `op` of them and `other`.
    #[inline(always)]
    fn compound(&mut self, op: Op, other: impl Operand) -> Result<()> {
        self.check_compound(op, &other.arg())?;
        self.write(Write::Apply(op, other.into_arg()), &[])
    }

    /// Passes if this can hold the result of `op` on itself and `other`.
    fn check_compound(&self, op: Op, other: &Arg<'_>) -> Result<()> {
        let (common, dtype) = (common_dtype(&[self.like(), *other]), self.dtype());
        let result = op.signature(common).map_or(dtype, |signature| signature.result);
        ensure!(
            Kind::of(result) <= Kind::of(dtype),
            DType,
            "the result is {result}, which an array of {dtype} cannot hold: cast it first{}",
            if op == Op::Divide && Kind::of(common).is_integer() {
                ", or use `floor_divide`"
            } else {
                ""
            }
        );
        if let Arg::Array(other) = other {
            let fits = same(other.shape(), self.dims())
                || self.shape().broadcast(other.shape())? == self.shape();
            ensure!(
                fits,
                Shape,
                "cannot broadcast {} to {}, the shape of the array written to{}",
                other.shape(),
                self.shape(),
                match other.shape().check_stretches_to(&self.shape()) {
                    Ok(()) => ": `squeeze` the operand's leading axes of length 1",
                    Err(_) => "",
                }
            );
        }
        Ok(())
    }
}

macro_rules! operator {
    ($op:ident $Trait:ident $method:ident [$($generics:tt)*] $Left:ty, $Right:ty) => {
        impl<$($generics)*> ops::$Trait<$Right> for $Left {
            type Output = NdArray;

            #[inline]
            #[track_caller]
            fn $method(self, other: $Right) -> NdArray {
                or_panic(between(Op::$op, self, other))
            }
        }
    };
}

macro_rules! operators {
    ($($symbol:tt $op:ident: $Trait:ident $method:ident $twin:ident,
       $AssignTrait:ident $assign:ident $assign_twin:ident, [$($Left:ty),*],
       $doc:literal, $example:literal => $answer:literal
       $(, aliases [$($alias:literal),*] [$($assign_alias:literal),*])?;)*) => {$(
        impl NdArray {
            #[doc = concat!("`self ", stringify!($symbol), " other`. ", $doc)]
            ///
            /// # Errors
            ///
            /// Fails if the shapes don't broadcast, if a number doesn't fit the dtype, or if the
            /// operation is not defined for it.
            ///
            /// ```
            #[doc = concat!("let a = ndweave::array![", $example, "].", stringify!($twin), "(2)?;")]
            #[doc = concat!("assert_eq!(a, ndweave::array![", $answer, "]);")]
            /// # Ok::<(), ndweave::Error>(())
            /// ```
            $($(#[doc(alias = $alias)])*)?
            #[inline]
            pub fn $twin(&self, other: impl Operand) -> Result<NdArray> {
                between(Op::$op, self, other)
            }

            #[doc = concat!("`self ", stringify!($symbol), "= other`, in place unless another array shares the memory.")]
            ///
            /// # Errors
            ///
            #[doc = concat!("Fails, changing nothing, as [`NdArray::", stringify!($twin), "`] does, or if the result")]
            /// has another shape or is of a higher kind: a float for an integer array, say.
            ///
            /// ```
            #[doc = concat!("let mut a = ndweave::array![", $example, "];")]
            #[doc = concat!("a.", stringify!($assign_twin), "(2)?;")]
            #[doc = concat!("assert_eq!(a, ndweave::array![", $answer, "]);")]
            /// # Ok::<(), ndweave::Error>(())
            /// ```
            $($(#[doc(alias = $assign_alias)])*)?
            #[inline]
            #[track_caller]
            pub fn $assign_twin(&mut self, other: impl Operand) -> Result<()> {
                self.whole_mut().$assign_twin(other)
            }
        }

        impl SliceMut<'_> {
            #[doc = concat!("`self ", stringify!($symbol), "= other`, in the array that this is a part of.")]
            ///
            /// # Errors
            ///
            #[doc = concat!("As for [`NdArray::", stringify!($assign_twin), "`].")]
            ///
            /// ```
            #[doc = concat!("let mut a = ndweave::array![", $example, ", ", $example, "];")]
            #[doc = concat!("a.slice_mut(1..)?.", stringify!($assign_twin), "(2)?;")]
            #[doc = concat!("assert_eq!(a, ndweave::array![", $example, ", ", $answer, "]);")]
            /// # Ok::<(), ndweave::Error>(())
            /// ```
            #[inline]
            pub fn $assign_twin(&mut self, other: impl Operand) -> Result<()> {
                named(Op::$op.name(), || self.compound(Op::$op, other))
            }
        }

        impl<R: Operand> ops::$AssignTrait<R> for NdArray {
            #[inline]
            #[track_caller]
            fn $assign(&mut self, other: R) {
                or_panic(self.$assign_twin(other));
            }
        }

        impl<R: Operand> ops::$AssignTrait<R> for SliceMut<'_> {
            #[inline]
            #[track_caller]
            fn $assign(&mut self, other: R) {
                or_panic(self.$assign_twin(other));
            }
        }

        operator!($op $Trait $method [R: Operand] NdArray, R);
        operator!($op $Trait $method [R: Operand] &NdArray, R);
        $(
            operator!($op $Trait $method [] $Left, NdArray);
            operator!($op $Trait $method [] $Left, &NdArray);
        )*
    )*};
}

// One float and one integer type on the left, so that `(2.0 * &a).exp()` infers its types.
operators! {
    + Add: Add add try_add, AddAssign add_assign try_add_assign, [f64, i64, Complex<f64>],
        "Integers wrap.", "7" => "9",
        aliases ["addRowVector", "addColumnVector"] ["addi", "addiRowVector", "addiColumnVector"];
    - Subtract: Sub sub try_sub, SubAssign sub_assign try_sub_assign, [f64, i64, Complex<f64>],
        "Integers wrap, and two `Bool`s give `I8`.", "7" => "5",
        aliases ["subRowVector", "subColumnVector", "rsub"] ["subi", "subiRowVector", "subiColumnVector"];
    * Multiply: Mul mul try_mul, MulAssign mul_assign try_mul_assign, [f64, i64, Complex<f64>],
        "Integers wrap.", "7" => "14",
        aliases ["mulRowVector", "mulColumnVector"] ["muli", "muliRowVector", "muliColumnVector"];
    / Divide: Div div try_div, DivAssign div_assign try_div_assign, [f64, i64, Complex<f64>],
        "Integers give `F64`; see [`NdArray::floor_divide`].", "7.0" => "3.5",
        aliases ["divRowVector", "divColumnVector", "rdiv"] ["divi", "diviRowVector", "diviColumnVector"];
    % Remainder: Rem rem try_rem, RemAssign rem_assign try_rem_assign, [f64, i64],
        "The result has the divisor's sign, and is 0 for an integer zero divisor.", "-7" => "1";
    & BitAnd: BitAnd bitand try_bitand, BitAndAssign bitand_assign try_bitand_assign, [bool, i64],
        "For `Bool` and integers.", "7" => "2";
    | BitOr: BitOr bitor try_bitor, BitOrAssign bitor_assign try_bitor_assign, [bool, i64],
        "For `Bool` and integers.", "5" => "7";
    ^ BitXor: BitXor bitxor try_bitxor, BitXorAssign bitxor_assign try_bitxor_assign, [bool, i64],
        "For `Bool` and integers.", "7" => "5";
    << ShiftLeft: Shl shl try_shl, ShlAssign shl_assign try_shl_assign, [i64],
        "For integers. A count that is negative, or at least the width, gives 0.", "7" => "28";
    >> ShiftRight: Shr shr try_shr, ShrAssign shr_assign try_shr_assign, [i64],
        "For integers; rounds down. A count that is negative, or at least the width, gives 0 or -1.",
        "-7" => "-2";
}

impl NdArray {
    /// `!self`: logical for `Bool`, and bitwise for integers.
    ///
    /// # Errors
    ///
    /// Fails for other dtypes.
    ///
    /// ```
    /// assert_eq!(ndweave::array![true, false].try_not()?, ndweave::array![false, true]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn try_not(&self) -> Result<NdArray> {
        apply(Op::BitNot, &[self.arg()])
    }
}

macro_rules! prefix_operators {
    ($($Array:ty),*) => {$(
        impl ops::Neg for $Array {
            type Output = NdArray;

            fn neg(self) -> NdArray {
                self.unary(Op::Negative)
            }
        }

        impl ops::Not for $Array {
            type Output = NdArray;

            #[track_caller]
            fn not(self) -> NdArray {
                or_panic(self.try_not())
            }
        }
    )*};
}

prefix_operators!(NdArray, &NdArray);

/// Adds the arrays in turn, as `+` does, so their shapes broadcast. The sum of none is an `F64` zero of
/// rank 0.
///
/// ```
/// use ndweave::array;
///
/// let terms = [array![1, 2], array![10, 20]];
/// assert_eq!(terms.iter().sum::<ndweave::NdArray>(), array![11, 22]);
/// ```
impl Sum for NdArray {
    #[track_caller]
    fn sum<I: Iterator<Item = NdArray>>(mut terms: I) -> NdArray {
        let first = terms.next().unwrap_or_else(|| crate::scalar(0.0));
        or_panic(terms.try_fold(first, |sum, term| sum.try_add(term)))
    }
}

impl<'a> Sum<&'a NdArray> for NdArray {
    #[track_caller]
    fn sum<I: Iterator<Item = &'a NdArray>>(terms: I) -> NdArray {
        terms.cloned().sum()
    }
}
