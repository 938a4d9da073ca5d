//! Comparisons. Those between integers are exact, whatever their dtypes.

use ndweave_core::{DType, Kind, Number, Op};

use super::binary::binary;
use super::operators::or_panic;
use super::{apply, gaps, primitive, select};
use crate::array::{Arg, NdArray, Operand, Spec, filled, full};
use crate::error::{Result, named};
use crate::vocabulary::Shape;
use ndweave_engine::{common_dtype, fit};

binary! {
    primitive;
    /// Whether each pair is equal. NaN equals nothing.
    #[doc(alias = "eq")]
    equal = Equal, [1, 2], 2 => [false, true];
    /// Whether each pair differs.
    #[doc(alias("neq", "notEqual"))]
    not_equal = NotEqual, [1, 2], 2 => [true, false];
    /// Whether each element is less. Complex numbers go by real part, then imaginary part.
    #[doc(alias("lt", "lesser"))]
    less = Less, [1, 2], 2 => [true, false];
    /// Whether each element is less or equal.
    #[doc(alias("lessThanOrEqual", "lesserEqual"))]
    less_equal = LessEqual, [2, 3], 2 => [true, false];
    /// Whether each element is greater.
    #[doc(alias = "gt")]
    greater = Greater, [2, 3], 2 => [false, true];
    /// Whether each element is greater or equal.
    #[doc(alias("greaterThanOrEqual", "greaterEqual"))]
    greater_equal = GreaterEqual, [1, 2], 2 => [false, true];
}

pub(super) fn compare(op: Op, args: &[Arg<'_>; 2]) -> Result<NdArray> {
    // The answer when the left side is known to be the lesser, or else the greater.
    let known = |less: bool| match op {
        Op::Less | Op::LessEqual => less,
        Op::Greater | Op::GreaterEqual => !less,
        _ => op == Op::NotEqual,
    };
    let common = common_dtype(args);
    named(op.name(), || match *args {
        [Arg::Array(a), Arg::Number(number @ Number::Int(n), _)]
            if fit(number, common).is_err() =>
        {
            full([], known(n > 0), (DType::Bool, a.context()))?.broadcast_to(a.shape())
        }
        [Arg::Number(number @ Number::Int(n), _), Arg::Array(b)]
            if fit(number, common).is_err() =>
        {
            full([], known(n < 0), (DType::Bool, b.context()))?.broadcast_to(b.shape())
        }
        // `U64` and a signed dtype meet in `F64`, which would round them.
        [Arg::Array(a), Arg::Array(b)]
            if common == DType::F64 && [a, b].iter().all(|x| Kind::of(x.dtype()).is_integer()) =>
        {
            let left_signed = a.dtype() != DType::U64;
            let [a, b] = [a, b].map(|node| node.clone());
            let negative = if left_signed { &a } else { &b }.less(0)?;
            select(
                negative,
                known(left_signed),
                apply(op, &[a.cast(DType::U64).arg(), b.cast(DType::U64).arg()])?,
            )
        }
        _ => apply(op, args),
    })
}

impl NdArray {
    /// Whether each element is within `atol + rtol * |other|` of `other`'s.
    ///
    /// An infinity is close only to itself, and NaN to nothing. Integers are subtracted exactly.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast.
    ///
    /// ```
    /// let close = ndweave::array![1.0, 1.5].isclose(1.001, 0.01, 0.0)?;
    /// assert_eq!(close, ndweave::array![true, false]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "eps")]
    pub fn isclose(&self, other: impl Operand, rtol: f64, atol: f64) -> Result<NdArray> {
        fn body(a: &NdArray, other: Arg<'_>, rtol: f64, atol: f64) -> Result<NdArray> {
            let dtype = super::fractional(common_dtype(&[a.arg(), other]));
            let own = common_dtype(&[other]);
            if Kind::of(a.dtype()).max(Kind::of(own)) < Kind::Float {
                let b = NdArray::from_arg(other, a.spec(own))?;
                let bound = b.cast(dtype).abs().try_mul(rtol)?.try_add(atol)?;
                return gaps(a, &b)?.less_equal(bound)?.try_bitor(a.equal(&b)?);
            }
            let a = a.cast(ndweave_core::dtype::working(dtype));
            let b = NdArray::from_arg(other, a.spec(dtype))?.cast(a.dtype());
            let near = a.try_sub(&b)?.abs().less_equal(b.abs().try_mul(rtol)?.try_add(atol)?)?;
            near.try_bitand(b.isfinite())?.try_bitor(a.equal(&b)?)
        }
        named("isclose", || body(self, other.arg(), rtol, atol))
    }

    /// Whether [`isclose`](NdArray::isclose) holds everywhere.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast.
    ///
    /// ```
    /// assert!((ndweave::array![0.1] + 0.2).allclose(0.3, 1e-12, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn allclose(&self, other: impl Operand, rtol: f64, atol: f64) -> Result<bool> {
        named("allclose", || self.isclose(other, rtol, atol)?.all(..)?.item())
    }

    /// An operand as an array of `dtype`.
    pub(crate) fn from_arg(arg: Arg<'_>, Spec { dtype, context }: Spec) -> Result<NdArray> {
        match arg {
            Arg::Array(node) => {
                context.shared_with(node.context()).map(|_| node.clone().cast(dtype))
            }
            Arg::Number(..) => filled(Shape::default(), arg, (dtype, context).into()),
        }
    }
}

/// Whether the shapes and all values are equal, whatever the dtypes and contexts. NaN equals
/// nothing.
///
/// # Panics
///
/// Panics if the values cannot be computed, for lack of memory or after a GPU's fault.
/// [`equal`](NdArray::equal) and [`all`](NdArray::all) return that error instead.
impl PartialEq for NdArray {
    #[track_caller]
    fn eq(&self, other: &NdArray) -> bool {
        let equal = || self.equal(other.to(self.context())?)?.all(..)?.item();
        self.shape() == other.shape() && or_panic(named("==", equal))
    }
}
