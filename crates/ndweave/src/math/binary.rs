//! Element-wise functions of several operands.

use ndweave_core::{Kind, Native, Number, Op};

use super::apply;
use crate::array::{NdArray, Operand};
use crate::error::{Result, named};
use crate::graph::{Arg, common_dtype};

/// Declares methods with one more operand, each with an example that asserts.
macro_rules! binary {
    ($function:path; $($(#[$doc:meta])* $name:ident = $op:ident, $left:tt, $right:expr => $output:tt;)*) => {
        impl NdArray {$(
            $(#[$doc])*
            ///
            /// # Errors
            ///
            /// Fails if the shapes don't broadcast, or if the operation doesn't suit the dtypes.
            ///
            /// ```
            /// # use ndweave::*;
            #[doc = concat!("let a = array!", stringify!($left), ".", stringify!($name), "(", stringify!($right), ")?;")]
            #[doc = concat!("assert!(a.allclose(array!", stringify!($output), ", 1e-6, 0.0)?);")]
            /// # Ok::<(), Error>(())
            /// ```
            #[inline]
            pub fn $name(&self, other: impl Operand) -> Result<NdArray> {
                $function(Op::$op, &[self.arg(), other.arg()])
            }
        )*}
    };
}

pub(super) use binary;

binary! {
    apply;
    /// The quotient, rounded down. An integer zero divisor gives 0.
    floor_divide = FloorDivide, [7, -7], 2 => [3, -4];
    /// The greater of each pair; NaN if either is.
    maximum = Maximum, [1, 5], 3 => [3, 5];
    /// The lesser of each pair; NaN if either is.
    minimum = Minimum, [1, 5], 3 => [1, 3];
}

impl NdArray {
    /// Each element to the power `exponent`; see [`pow`].
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast, or if a number doesn't fit the dtype.
    ///
    /// ```
    /// assert_eq!(ndweave::array![2, 3].pow(2)?, ndweave::array![4, 9]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn pow(&self, exponent: impl Operand) -> Result<NdArray> {
        pow(self, exponent)
    }

    /// Moves each element into `low..=high`. NaN stays, and `high` wins if the bounds cross.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast, or if a number doesn't fit the dtype.
    ///
    /// ```
    /// assert_eq!(ndweave::array![-5, 2, 9].clip(0, 3)?, ndweave::array![0, 2, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("clamp", "SetRange"))]
    pub fn clip(&self, low: impl Operand, high: impl Operand) -> Result<NdArray> {
        named("clip", || self.maximum(low)?.minimum(high))
    }
}

/// `base` to the power `exponent`. Between integers, a negative exponent truncates towards zero.
///
/// # Errors
///
/// Fails if the shapes don't broadcast, or if a number doesn't fit the dtype.
///
/// ```
/// assert_eq!(ndweave::pow(2, ndweave::array![3, -1])?, ndweave::array![8, 0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "power")]
pub fn pow(base: impl Operand, exponent: impl Operand) -> Result<NdArray> {
    fn body(args: [Arg<'_>; 2]) -> Result<NdArray> {
        // A few products are far quicker than the general power, and within 2 ULP of it.
        let dtype = common_dtype(&args);
        if let [Arg::Node(base), Arg::Number(exponent @ (Number::Int(_) | Number::Float(_)), _)] =
            args
            && Kind::of(dtype) == Kind::Float
        {
            let base = || NdArray(base.clone()).cast(dtype);
            match f64::from_number(exponent) {
                2.0 => return Ok(base().square()),
                3.0 => return base().square().try_mul(base()),
                4.0 => return Ok(base().square().square()),
                _ => {}
            }
        }
        apply(Op::Pow, &args)
    }
    named("pow", || body([base.arg(), exponent.arg()]))
}

/// `then` where `condition` is true or non-zero, and `otherwise` elsewhere.
///
/// # Errors
///
/// Fails if the three shapes don't broadcast, or if a number doesn't fit the dtype.
///
/// ```
/// let a = ndweave::array![1, -2, 3];
/// assert_eq!(ndweave::select(a.greater(0)?, &a, 0)?, ndweave::array![1, 0, 3]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "where")]
pub fn select(
    condition: impl Operand,
    then: impl Operand,
    otherwise: impl Operand,
) -> Result<NdArray> {
    apply(Op::Select, &[condition.arg(), then.arg(), otherwise.arg()])
}
