//! Reductions. Each is one kernel with its pending operand.

use ndweave_core::dtype::working;
use ndweave_core::{AxisSet, DType, Kind, Number, Reduction, Scalar};
use ndweave_engine::Primitive;

use super::{in_blocks, select};
use crate::array::{Arg, NdArray, Spec, filled};
use crate::error::{Result, failure, named};
use crate::vocabulary::{Axes, Shape};

/// Declares reductions without options, each with an example that asserts.
macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident = $reduction:ident, $input:tt, $axes:expr => $output:tt;)*) => {
        impl NdArray {$(
            $(#[$doc])*
            ///
            /// # Errors
            ///
            /// Fails if an axis is out of range or repeated.
            ///
            /// ```
            /// # use ndweave::*;
            #[doc = concat!("let a = array!", stringify!($input), ";")]
            #[doc = concat!("assert_eq!(a.", stringify!($name), "(", stringify!($axes), ")?, array!", stringify!($output), ");")]
            /// # Ok::<(), Error>(())
            /// ```
            pub fn $name(&self, axes: impl Into<Axes>) -> Result<NdArray> {
                named(stringify!($name), || self.reduce(&axes.into(), &|_| Reduction::$reduction))
            }
        )*}
    };
}

reductions! {
    /// Sums along `axes`; 0 if they are empty. `Bool` and integers give 64-bit integers.
    ///
    /// Floats are summed pairwise along every axis, and half floats in `f32`. Nothing overflows on
    /// the way, here or in any other reduction, unless the result does.
    sum = Sum, [[1, 2], [3, 4]], -1 => [3, 7];
    /// Multiplies along `axes`; 1 if they are empty. `Bool` and integers give 64-bit integers.
    prod = Prod, [[1, 2], [3, 4]], 0 => [3, 8];
    /// The mean along `axes`; NaN if they are empty. `Bool` and integers give `F64`.
    mean = Mean, [[1, 2], [3, 4]], 1 => [1.5, 3.5];
    /// The greatest value along `axes`, or NaN if there is one. Empty axes are an error.
    max = Max, [[1, 5], [3, 4]], keep(0) => [[3, 5]];
    /// The least value along `axes`, or NaN if there is one. Empty axes are an error.
    min = Min, [[1, 5], [3, 4]], 0 => [1, 4];
    /// The first position, as `I64`, of the greatest value or of a NaN. Empty axes are an error.
    ///
    /// Over several axes, positions count through them in row-major order.
    #[doc(alias = "IAMax")]
    argmax = ArgMax, [[1, 5], [3, 3]], 1 => [1, 0];
    /// As [`argmax`](NdArray::argmax), for the least value.
    argmin = ArgMin, [[1, 5], [3, 3]], 0 => [0, 1];
}

impl NdArray {
    /// The [`sum`](NdArray::sum) of the elements cast to `dtype`, in that dtype: NumPy's `dtype=`.
    /// Integers wrap, and `Bool` gives whether any is true. No wider result is ever stored whole.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// use ndweave::{DType::U8, array};
    ///
    /// assert_eq!(array![[200u8, 100], [1, 2]].sum_as(1, U8)?, array![44, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn sum_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<NdArray> {
        named("sum", || match dtype {
            DType::Bool => self.any(axes),
            _ => self.cast(dtype).reduce_as(&axes.into(), Some(dtype), &|_| Reduction::Sum),
        })
    }

    /// As [`sum_as`](NdArray::sum_as), for the [`prod`](NdArray::prod).
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// use ndweave::{DType::U8, array};
    ///
    /// assert_eq!(array![[20u8, 13], [1, 2]].prod_as(1, U8)?, array![4, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn prod_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<NdArray> {
        named("prod", || {
            self.cast(dtype).reduce_as(&axes.into(), Some(dtype), &|_| Reduction::Prod)
        })
    }

    /// The squared deviations from the mean along `axes`, summed and divided by `n - ddof`.
    ///
    /// `ddof` is 0 for NumPy's default and 1 for ND4J's. The result is real, and is accurate under
    /// a large mean. It is NaN or infinite unless `n > ddof`.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// assert_eq!(ndweave::array![10001.0f32, 10002.0, 10003.0].var(0, 1)?.item::<f32>()?, 1.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "Variance")]
    pub fn var(&self, axes: impl Into<Axes>, ddof: usize) -> Result<NdArray> {
        named("var", || self.spread(&axes.into(), ddof, false))
    }

    /// The square root of [`var`](NdArray::var), even where that is out of range.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 5].std(0, 0)?.item::<f64>()?, 2.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "StandardDeviation")]
    pub fn std(&self, axes: impl Into<Axes>, ddof: usize) -> Result<NdArray> {
        named("std", || self.spread(&axes.into(), ddof, true))
    }

    /// Whether any element along `axes` is true or non-zero; false if they are empty.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[0, 2], [0, 0]].any(1)?, ndweave::array![true, false]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn any(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("any", || self.test(&axes.into(), Reduction::Max))
    }

    /// Whether every element along `axes` is true or non-zero; true if they are empty.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[0, 2], [1, 2]].all(1)?, ndweave::array![false, true]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn all(&self, axes: impl Into<Axes>) -> Result<NdArray> {
        named("all", || self.test(&axes.into(), Reduction::Min))
    }

    fn spread(&self, axes: &Axes, ddof: usize, root: bool) -> Result<NdArray> {
        if Kind::of(self.dtype()) == Kind::Complex {
            let [re, im] = [self.real(), self.imag()].map(|part| part.spread(axes, ddof, root));
            let (re, im) = (re?, im?);
            let sum = re.try_add(&im)?;
            if !root {
                return Ok(sum);
            }
            // `hypot` would prefer an infinity to a NaN, and its bits differ between devices.
            let (most, least) = (re.maximum(&im)?, re.minimum(&im)?);
            let length = least.try_div(&most)?.square().try_add(1)?.sqrt().try_mul(&most)?;
            return select(length.isnan(), &sum, &length)?.with_gradient_of(|| re.hypot(&im));
        }
        let reduction = if root { Reduction::Std } else { Reduction::Var };
        self.reduce(axes, &|len| reduction(len.saturating_sub(ddof) as f64))
    }

    fn test(&self, axes: &Axes, reduction: Reduction) -> Result<NdArray> {
        let lanes = Lanes::new(self.shape(), axes)?;
        match lanes.len {
            0 => lanes.fill(Number::Bool(reduction == Reduction::Min), self.spec(DType::Bool)),
            _ => self.apply(Primitive::Reduce {
                reduction,
                axes: lanes.axes,
                keep: lanes.keep,
                operand: DType::Bool,
            }),
        }
    }

    /// Folds with the reduction that `choose` gives for the lanes' length.
    pub(super) fn reduce(
        &self,
        axes: &Axes,
        choose: &dyn Fn(usize) -> Reduction,
    ) -> Result<NdArray> {
        self.reduce_as(axes, None, choose)
    }

    /// As [`reduce`](NdArray::reduce), with the result in `dtype` if there is one.
    fn reduce_as(
        &self,
        axes: &Axes,
        dtype: Option<DType>,
        choose: &dyn Fn(usize) -> Reduction,
    ) -> Result<NdArray> {
        let lanes = Lanes::new(self.shape(), axes)?;
        let reduction = choose(lanes.len);
        let wide = reduction.result(reduction.operand(self.dtype()));
        // Half floats are folded in `f32`.
        let dtype =
            dtype.unwrap_or(if wide == working(self.dtype()) { self.dtype() } else { wide });
        let (axes, operand, spec) = (lanes.axes, self.dtype(), self.spec(dtype));
        let fold =
            |x: &NdArray, keep| x.apply(Primitive::Reduce { reduction, axes, keep, operand });
        match (lanes.len, reduction) {
            (1.., _) if dtype != wide => {
                let bytes = |lengths: &[usize]| lengths.iter().product::<usize>() * wide.itemsize();
                let results = in_blocks(&lanes.results(true), spec, &bytes, &|block| {
                    fold(&block.of(self, |_| false), true)
                })?;
                results.eval()?;
                results.reshape_to(&lanes.results(lanes.keep))
            }
            (1.., _) => fold(self, lanes.keep),
            (_, Reduction::Sum) => lanes.fill(Number::Int(0), spec),
            (_, Reduction::Prod) => lanes.fill(Number::Int(1), spec),
            (_, Reduction::Max | Reduction::Min | Reduction::ArgMax | Reduction::ArgMin) => {
                Err(failure!(
                    Shape,
                    "shape {} has no elements to choose from along the reduced axes",
                    self.shape()
                ))
            }
            _ => lanes.fill(Number::Complex(crate::Complex::new(f64::NAN, f64::NAN)), spec),
        }
    }
}

/// The lanes of an array along some axes.
pub(super) struct Lanes<'a> {
    shape: &'a Shape,
    pub axes: AxisSet,
    /// The number of elements in each.
    pub len: usize,
    keep: bool,
}

impl Lanes<'_> {
    pub fn new<'a>(shape: &'a Shape, axes: &Axes) -> Result<Lanes<'a>> {
        let set: AxisSet = axes.resolve(shape.rank())?.into_iter().collect();
        Ok(Lanes { shape, axes: set, len: set.volume(shape), keep: axes.are_kept() })
    }

    /// The shape with one element for each lane, which may `keep` the lanes' axes at length 1.
    fn results(&self, keep: bool) -> Shape {
        let len = |(axis, &len): (usize, &usize)| {
            if self.axes.contains(axis) { keep.then_some(1) } else { Some(len) }
        };
        self.shape.iter().enumerate().filter_map(len).collect()
    }

    /// The result if each lane gives `value`.
    fn fill(&self, value: Number, spec: Spec) -> Result<NdArray> {
        let value = Scalar::new(value, spec.dtype).number();
        filled(self.results(self.keep), Arg::Number(value, spec.dtype), spec)
    }
}
