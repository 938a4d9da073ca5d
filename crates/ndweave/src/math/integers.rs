//! Divisors, multiples and bits.

use ndweave_core::{DType, Kind, Op};
use ndweave_engine::common_dtype;

use super::{apply, as_arrays, select};
use crate::array::{Arg, NdArray, Operand};
use crate::error::{Result, ensure, named};

impl NdArray {
    /// The greatest common divisor of the magnitudes. That of two zeros is 0.
    ///
    /// # Errors
    ///
    /// Fails unless both are integers, and their shapes broadcast.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![12, -8, 0].gcd(20)?, array![4, 4, 20]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn gcd(&self, other: impl Operand) -> Result<NdArray> {
        apply(Op::Gcd, &[self.arg(), other.arg()])
    }

    /// The least common multiple of the magnitudes, which wraps if it doesn't fit.
    ///
    /// # Errors
    ///
    /// Fails unless both are integers, and their shapes broadcast.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![12, -8, 0].lcm(20)?, array![60, 40, 0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn lcm(&self, other: impl Operand) -> Result<NdArray> {
        lcm([self.arg(), other.arg()])
    }

    /// What a division that is rounded towards zero leaves. It has the sign of `self`, where `%` has that
    /// of `other`.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast, or if either is complex.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![7, -7].fmod(3)?, array![1, -1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn fmod(&self, other: impl Operand) -> Result<NdArray> {
        fmod([self.arg(), other.arg()])
    }

    /// The number of ones in each element's magnitude, as `U8`.
    ///
    /// # Errors
    ///
    /// Fails unless the elements are integers or `Bool`s.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![7, -8].bitwise_count()?, array![3, 1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("popcount", "count_ones"))]
    pub fn bitwise_count(&self) -> Result<NdArray> {
        named("bitwise_count", || {
            ensure!(
                Kind::of(self.dtype()) < Kind::Float,
                DType,
                "not defined for {}",
                self.dtype()
            );
            let is_signed = Kind::of(self.dtype()) == Kind::Signed;
            let mut counts =
                if is_signed { self.cast(DType::I64).abs() } else { self.clone() }.cast(DType::U64);
            // Each turn adds the counts in neighbouring fields, until a field is a byte.
            for width in [1, 2, 4] {
                let mask = u64::MAX / ((1 << width) + 1);
                counts =
                    counts.try_bitand(mask)?.try_add(counts.try_shr(width)?.try_bitand(mask)?)?;
            }
            Ok(counts.try_mul(u64::MAX / 255)?.try_shr(56)?.cast(DType::U8))
        })
    }
}

pub(crate) fn lcm(args: [Arg<'_>; 2]) -> Result<NdArray> {
    named("lcm", || {
        let divisor = apply(Op::Gcd, &args)?;
        let [a, b] = as_arrays(args, divisor.dtype())?;
        a.floor_divide(divisor)?.abs().try_mul(b.abs())
    })
}

pub(crate) fn fmod(args: [Arg<'_>; 2]) -> Result<NdArray> {
    named("fmod", || {
        let dtype = common_dtype(&args);
        ensure!(Kind::of(dtype) != Kind::Complex, DType, "not defined for {dtype}");
        let [a, b] = as_arrays(args, dtype)?;
        if Kind::of(dtype) == Kind::Float {
            let rest = a.abs().try_rem(b.abs())?.copysign(&a)?;
            return rest.clone().with_gradient_of(|| {
                a.try_sub(a.try_sub(rest)?.try_div(&b)?.round().try_mul(&b)?)
            });
        }
        let rest = a.try_rem(&b)?;
        let is_over = rest.not_equal(0)?.try_bitand(a.less(0)?.not_equal(b.less(0)?)?)?;
        select(is_over, rest.try_sub(&b)?, &rest)
    })
}
