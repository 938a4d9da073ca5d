//! Taking floats apart, and dealing with those that are not finite.

use ndweave_core::dtype::{inexact, promote, real, working};
use ndweave_core::number::{bf16, f16};
use ndweave_core::{DType, Kind, Op};
use ndweave_engine::{common_context, common_dtype};

use super::{apply, select};
use crate::array::{Arg, NdArray, Operand};
use crate::error::{Result, ensure, named};

/// The operands as arrays of one `dtype`.
pub(crate) fn as_arrays<const N: usize>(args: [Arg<'_>; N], dtype: DType) -> Result<[NdArray; N]> {
    let spec = (dtype, common_context(&args)?).into();
    let arrays: Vec<_> =
        args.into_iter().map(|arg| NdArray::from_arg(arg, spec)).collect::<Result<_>>()?;
    Ok(arrays.try_into().expect("there are as many"))
}

/// A `formula` of real operands, which become floats as they do for `hypot`. Half floats are rounded once.
pub(super) fn in_working_precision<const N: usize>(
    args: [Arg<'_>; N],
    formula: impl FnOnce([NdArray; N]) -> Result<NdArray>,
) -> Result<NdArray> {
    let common = common_dtype(&args);
    ensure!(Kind::of(common) != Kind::Complex, DType, "not defined for {common}");
    let each = args.iter().filter_map(|arg| Some(inexact(arg.array()?.dtype)));
    let dtype = each
        .reduce(promote)
        .filter(|_| args.iter().all(|arg| arg.array().is_some()))
        .unwrap_or(inexact(common));
    Ok(formula(as_arrays(args, dtype)?.map(|x| x.cast(working(dtype))))?.cast(dtype))
}

impl NdArray {
    /// Each element times 2 to the power of an integer `exponent`, rounded once.
    ///
    /// # Errors
    ///
    /// Fails if the array is complex, if the exponent is no integer, or if the shapes don't broadcast.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![3.0].ldexp(array![-1, 4])?, array![1.5, 48.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn ldexp(&self, exponent: impl Operand) -> Result<NdArray> {
        ldexp([self.arg(), exponent.arg()])
    }

    /// The significands, whose magnitudes are from ½ up to 1, and the `I32` exponents that `ldexp` would join
    /// them with. Zero, infinity and NaN stay, with the exponent 0.
    ///
    /// # Errors
    ///
    /// Fails for a complex array.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![48.0].frexp()?, [array![0.75], array![6]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn frexp(&self) -> Result<[NdArray; 2]> {
        named("frexp", || {
            let x = in_working_precision([self.arg()], |[x]| Ok(x))?;
            let size = x.stop_gradient().cast(DType::F64).abs();
            let is_plain = size.isfinite().try_bitand(size.greater(0)?)?;
            // The logarithm may be rounded across a whole number.
            let guess = select(&is_plain, size.log2().round(), 0)?.cast(DType::I32);
            let is_short = is_plain.try_bitand(size.ldexp(-&guess)?.greater_equal(1)?)?;
            let exponent = guess.try_add(is_short)?;
            Ok([x.ldexp(-&exponent)?, exponent])
        })
    }

    /// The fractional and the whole part of each element, both with its sign.
    ///
    /// # Errors
    ///
    /// Fails for a complex array.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![-2.5].modf()?, [array![-0.5], array![-2.0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn modf(&self) -> Result<[NdArray; 2]> {
        named("modf", || {
            let x = in_working_precision([self.arg()], |[x]| Ok(x))?;
            let (whole, rest) = (x.trunc(), x.try_sub(x.trunc())?);
            Ok([select(x.isinf(), 0, &rest)?.copysign(&x)?.with_gradient_of(|| Ok(rest))?, whole])
        })
    }

    /// The step from each element to the next float away from zero, or as in NumPy upwards for `F16`. It is
    /// NaN for an infinity.
    ///
    /// # Errors
    ///
    /// Fails for a complex array.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1.0, -1.0].spacing()?, array![f64::EPSILON, -f64::EPSILON]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn spacing(&self) -> Result<NdArray> {
        named("spacing", || {
            let x = in_working_precision([self.arg()], |[x]| Ok(x))?.stop_gradient();
            let goes_down = x.less(0)?.try_bitand(x.dtype() != DType::F16)?;
            let next =
                select(goes_down, x.nextafter(f64::NEG_INFINITY)?, x.nextafter(f64::INFINITY)?)?;
            select(x.isinf(), f64::NAN, next.try_sub(&x)?)
        })
    }

    /// The greater of two elements, or if one is NaN the other.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![f64::NAN, 5.0].fmax(3)?, array![3, 5]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn fmax(&self, other: impl Operand) -> Result<NdArray> {
        fmax([self.arg(), other.arg()])
    }

    /// The lesser of two elements, or if one is NaN the other.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![f64::NAN, 1.0].fmin(3)?, array![3, 1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn fmin(&self, other: impl Operand) -> Result<NdArray> {
        fmin([self.arg(), other.arg()])
    }

    /// Puts numbers in the places of NaN and of the positive and the negative infinity, in each part of a
    /// complex element. A finite number beyond the dtype's range stands for the end of that range.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// let a = array![f32::NAN, f32::INFINITY, 1.0];
    /// assert_eq!(a.nan_to_num(0.0, f64::MAX, f64::MIN), array![0.0, f32::MAX, 1.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn nan_to_num(&self, nan: f64, positive: f64, negative: f64) -> NdArray {
        let most = match real(self.dtype()) {
            DType::F16 => f16::MAX.into(),
            DType::BF16 => bf16::MAX.into(),
            DType::F32 => f32::MAX.into(),
            DType::F64 => f64::MAX,
            _ => return self.clone(),
        };
        let [nan, positive, negative] =
            [nan, positive, negative].map(|x| if x.is_finite() { x.clamp(-most, most) } else { x });
        let result = self.each_part(|x| {
            let below = select(x.equal(f64::NEG_INFINITY)?, negative, x)?;
            select(x.isnan(), nan, select(x.equal(f64::INFINITY)?, positive, below)?)
        });
        NdArray::or_failed(self.shape(), self, result)
    }
}

pub(crate) fn ldexp([x, exponent]: [Arg<'_>; 2]) -> Result<NdArray> {
    named("ldexp", || {
        let [own, of_exponent] = [x, exponent].map(|arg| common_dtype(&[arg]));
        ensure!(Kind::of(own) != Kind::Complex, DType, "not defined for {own}");
        ensure!(
            Kind::of(of_exponent) < Kind::Float,
            DType,
            "the exponent must be an integer, not {of_exponent}"
        );
        let [x, exponent] = as_arrays([x, exponent], working(inexact(own)))?;
        Ok(apply(Op::Ldexp, &[x.arg(), exponent.arg()])?.cast(inexact(own)))
    })
}

pub(crate) fn fmax(args: [Arg<'_>; 2]) -> Result<NdArray> {
    named("fmax", || skipping_nan(Op::Maximum, args))
}

pub(crate) fn fmin(args: [Arg<'_>; 2]) -> Result<NdArray> {
    named("fmin", || skipping_nan(Op::Minimum, args))
}

fn skipping_nan(op: Op, args: [Arg<'_>; 2]) -> Result<NdArray> {
    let [a, b] = as_arrays(args, common_dtype(&args))?;
    select(b.isnan(), &a, select(a.isnan(), &b, apply(op, &[a.arg(), b.arg()])?)?)
}
