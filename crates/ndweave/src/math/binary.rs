//! Element-wise functions of several operands.

use ndweave_core::number::{bf16, f16};
use ndweave_core::{DType, Kind, Native, Number, Op, dtype};

use super::{apply, primitive};
use crate::array::{Arg, NdArray, Operand};
use crate::error::{Result, ensure, named};
use ndweave_engine::{common_context, common_dtype, fit};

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
    primitive;
    /// The quotient, rounded down. An integer zero divisor gives 0.
    ///
    /// With an infinite operand it is the plain quotient, as the Array API standard has it.
    floor_divide = FloorDivide, [7, -7], 2 => [3, -4];
    /// The greater of each pair; NaN if either is.
    maximum = Maximum, [1, 5], 3 => [3, 5];
    /// The lesser of each pair; NaN if either is.
    minimum = Minimum, [1, 5], 3 => [1, 3];
    /// The angle of the point (`other`, `self`), from -π to π. Not for complex numbers.
    #[doc(alias = "arctan2")]
    atan2 = Atan2, [0, 1], -1 => [3.141593, 2.356194];
    /// `sqrt(x² + y²)`, which overflows only if the result does. Not for complex numbers.
    hypot = Hypot, [3, 0], 4 => [5, 4];
    /// `log(exp(x) + exp(y))`, which overflows only if the result does. Not for complex numbers.
    logaddexp = LogAddExp, [0, 1000], 0 => [0.693147, 1000.0];
    /// Each magnitude with the sign of `other`. Not for complex numbers.
    copysign = CopySign, [1, -2], -0.0 => [-1, -2];
}

binary! {
    logical;
    /// Whether both are true or non-zero.
    logical_and = BitAnd, [0, 1], 2 => [false, true];
    /// Whether either is true or non-zero.
    logical_or = BitOr, [0, 2], 0 => [false, true];
    /// Whether just one is true or non-zero.
    logical_xor = BitXor, [0, 1], 2 => [true, false];
}

pub(crate) fn logical(op: Op, args: &[Arg<'_>; 2]) -> Result<NdArray> {
    let name = match op {
        Op::BitAnd => "logical_and",
        Op::BitOr => "logical_or",
        _ => "logical_xor",
    };
    named(name, || {
        let spec = (DType::Bool, common_context(args)?).into();
        let [a, b] = args.map(|arg| NdArray::from_arg(arg, spec));
        apply(op, &[a?.arg(), b?.arg()])
    })
}

/// `a - b`, or for integers its exact magnitude, rounded to `F64`.
pub(crate) fn gaps(a: &NdArray, b: &NdArray) -> Result<NdArray> {
    if [a, b].iter().any(|x| Kind::of(x.dtype()) >= Kind::Float) {
        return a.try_sub(b);
    }
    let [x, y] = [a, b].map(|x| x.cast(DType::U64));
    let exact = select(a.less(b)?, y.try_sub(&x)?, x.try_sub(&y)?)?.cast(DType::F64);
    if dtype::promote(a.dtype(), b.dtype()) != DType::F64 {
        return Ok(exact);
    }
    // From a `U64` to a negative number it may be too far for 64 bits, but then nothing cancels.
    select(a.minimum(b)?.less(0)?, a.try_sub(b)?.abs(), exact)
}

/// Applies an operation that is defined for real floats alone.
pub(super) fn between_floats(op: Op, args: &[Arg<'_>; 2]) -> Result<NdArray> {
    // Each integer becomes a float before they meet: `I8` and `U8` give `F16`, not that of `I16`.
    if let [Arg::Array(a), Arg::Array(b)] = *args
        && [a, b].iter().all(|x| Kind::of(x.dtype()).is_integer())
    {
        let [a, b] = [a, b].map(|x| x.clone().cast(dtype::inexact(x.dtype())));
        return between_floats(op, &[a.arg(), b.arg()]);
    }
    let dtype = dtype::inexact(common_dtype(args));
    let limits = match (op, dtype) {
        (Op::NextAfter, DType::F16) => [f16::EPSILON, f16::from_bits(1), f16::MAX].map(f64::from),
        (Op::NextAfter, DType::BF16) => {
            [bf16::EPSILON, bf16::from_bits(1), bf16::MAX].map(f64::from)
        }
        _ => return apply(op, args),
    };
    named(op.name(), || {
        let next = next_half(*args, dtype, limits)?;
        let (shape, spec) = (next.shape().clone(), (&next).into());
        next.with_gradient_of(|| NdArray::from_arg(args[0], spec)?.broadcast_to(shape))
    })
}

/// `nextafter` for a half float, given its epsilon, least positive value and greatest value.
fn next_half(
    args: [Arg<'_>; 2],
    dtype: DType,
    [epsilon, least, most]: [f64; 3],
) -> Result<NdArray> {
    let spec = (dtype, common_context(&args)?).into();
    let [x, y] = args.map(|arg| NdArray::from_arg(arg, spec).map(|a| a.cast(DType::F64)));
    let (x, y) = (x?, y?);
    // This is between a half and one and a half of either gap, so the sum rounds to the neighbour.
    let step = x.abs().try_mul(0.625 * epsilon)?.maximum(least)?;
    let moved = x.try_add(y.try_sub(&x)?.sign().try_mul(step)?)?;
    let moved = select(x.isinf(), most, moved)?;
    let moved = select(x.equal(0)?, &moved, moved.copysign(&x)?)?;
    Ok(select(x.equal(&y)?.try_bitor(y.isnan())?, y, moved)?.cast(dtype))
}

impl NdArray {
    /// Each element to the power `exponent`; see [`pow`].
    ///
    /// # Errors
    ///
    /// Fails as [`pow`] does.
    ///
    /// ```
    /// assert_eq!(ndweave::array![2, 3].pow(2)?, ndweave::array![4, 9]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn pow(&self, exponent: impl Operand) -> Result<NdArray> {
        pow(self, exponent)
    }

    /// The nearest other value of the dtype in the direction of `towards`, or that if they are equal.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast, or if an operand is complex.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1.0f32].nextafter(2)?, ndweave::array![1.0 + f32::EPSILON]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nextafter(&self, towards: impl Operand) -> Result<NdArray> {
        primitive(Op::NextAfter, &[self.arg(), towards.arg()])
    }

    /// Moves each element into `low..=high`. NaN stays, and `high` wins if the bounds cross.
    ///
    /// An integer `low` below the dtype's range, or `high` above it, has no effect.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast, or if no value of the dtype is within a bound.
    ///
    /// ```
    /// assert_eq!(ndweave::array![-5, 2, 9].clip(0, 3)?, ndweave::array![0, 2, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("clamp", "SetRange"))]
    pub fn clip(&self, low: impl Operand, high: impl Operand) -> Result<NdArray> {
        fn body(a: &NdArray, low: Arg<'_>, high: Arg<'_>) -> Result<NdArray> {
            let dtype = common_dtype(&[a.arg(), low, high]);
            let limit = |a: NdArray, op, bound, side| match bound {
                Arg::Number(number @ Number::Int(n), _)
                    if n.signum() == side && fit(number, dtype).is_err() =>
                {
                    Ok(a)
                }
                // An element on a number has no gradient. On an array's bound, the two share it.
                Arg::Number(..) => apply(op, &[a.arg(), bound])?.with_gradient_of(|| {
                    let reaches = if side < 0 { Op::LessEqual } else { Op::GreaterEqual };
                    apply(Op::Select, &[apply(reaches, &[a.arg(), bound])?.arg(), bound, a.arg()])
                }),
                _ => apply(op, &[a.arg(), bound]),
            };
            limit(limit(a.cast(dtype), Op::Maximum, low, -1)?, Op::Minimum, high, 1)
        }
        named("clip", || body(self, low.arg(), high.arg()))
    }
}

/// The numbers `re + im i`, in the narrowest complex dtype that holds both parts.
///
/// Unlike that sum, it keeps infinities and the signs of zeros.
///
/// # Errors
///
/// Fails if the shapes don't broadcast, or if a part is complex.
///
/// ```
/// use ndweave::{Complex, array};
///
/// assert_eq!(ndweave::complex(array![1.0f32], 2)?, array![Complex::new(1.0f32, 2.0)]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn complex(re: impl Operand, im: impl Operand) -> Result<NdArray> {
    primitive(Op::Complex, &[re.arg(), im.arg()])
}

/// `base` to the power `exponent`.
///
/// # Errors
///
/// Fails if the shapes don't broadcast, if a number doesn't fit the dtype, or if both are integers
/// and an exponent is negative. To find that out, an array of signed exponents is read at once.
///
/// ```
/// assert_eq!(ndweave::pow(2.0, ndweave::array![3, -1])?, ndweave::array![8.0, 0.5]);
/// assert!(ndweave::pow(2, ndweave::array![3, -1]).is_err());
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "power")]
pub fn pow(base: impl Operand, exponent: impl Operand) -> Result<NdArray> {
    primitive(Op::Pow, &[base.arg(), exponent.arg()])
}

pub(super) fn power(args: &[Arg<'_>; 2]) -> Result<NdArray> {
    let power = unchecked_power(args)?;
    if Kind::of(power.dtype()).is_integer() && power.size() > 0 {
        let least = match args[1] {
            Arg::Number(Number::Int(n), _) => n,
            Arg::Array(node) if Kind::of(node.dtype()) == Kind::Signed => {
                node.clone().min(..)?.item::<i64>()?.into()
            }
            _ => 0,
        };
        ensure!(
            least >= 0,
            Value,
            "an integer to the power {least} is a fraction: make either a float"
        );
    }
    Ok(power)
}

fn unchecked_power(args: &[Arg<'_>; 2]) -> Result<NdArray> {
    let [Arg::Array(base), Arg::Number(exponent @ (Number::Int(_) | Number::Float(_)), _)] = *args
    else {
        return apply(Op::Pow, args);
    };
    let (dtype, n) = (common_dtype(args), f64::from_number(exponent));
    let base = || base.clone().cast(dtype);
    if let Some(wide) = dtype_for_products(dtype, n) {
        let factor = if n < 0.0 { base().cast(wide).reciprocal() } else { base().cast(wide) };
        let power = product(factor, n.abs() as u8)?.cast(dtype);
        // The general complex power gives zero no sign.
        return if wide == DType::C128 && n > 2.0 {
            select(base().cast(DType::Bool), power, 0)?.with_gradient_of(|| apply(Op::Pow, args))
        } else {
            Ok(power)
        };
    }
    if n == 0.5 && Kind::of(dtype) == Kind::Float {
        // Unlike the root, the power takes -0 and -∞ to be positive.
        let base = base();
        let root = select(base.equal(f64::NEG_INFINITY)?, f64::INFINITY, base.sqrt().abs())?;
        return root.with_gradient_of(|| Ok(base.sqrt()));
    }
    apply(Op::Pow, args)
}

/// The dtype in which a few products give power `n` within 4 ULP, far sooner than the general power.
pub(super) fn dtype_for_products(dtype: DType, n: f64) -> Option<DType> {
    let kind = Kind::of(dtype);
    match (n as i8, dtype) {
        (whole, _) if f64::from(whole) != n => None,
        (2, _) => Some(dtype),
        // Any more products could overflow.
        (3..=7, DType::C64) => Some(DType::C128),
        _ if kind == Kind::Complex => None,
        // Integers don't round.
        (3..=64, _) if kind.is_integer() => Some(dtype),
        (-64..=-2 | 3..=64, DType::F16 | DType::BF16) => Some(DType::F32),
        (3 | 4, _) | (5, DType::F64) => Some(dtype),
        (-2 | -1, _) if kind == Kind::Float => Some(dtype),
        (-64..=-3 | 5..=64, DType::F32) => Some(DType::F64),
        _ => None,
    }
}

/// The product of `count` copies of `base`, by squaring.
fn product(base: NdArray, count: u8) -> Result<NdArray> {
    match count {
        1 => Ok(base),
        _ if count.is_multiple_of(2) => product(base.square(), count / 2),
        _ => product(base.square(), count / 2)?.try_mul(base),
    }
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
