//! Checking a distribution's parameters, and running its kernel.

use std::fmt::Display;

use ndweave_core::kernel::Distribution;
use ndweave_core::{DType, Kind, Native, Number, Scalar};
use ndweave_engine::{Header, Primitive};

use super::Rng;
use crate::array::{Arg, NdArray, Spec, empty};
use crate::error::{Result, ensure, failure};
use crate::vocabulary::{Context, Shape};

/// A parameter's values. A number is not made into an array, which keeps small draws cheap.
pub(super) enum Parameter {
    Number(Scalar),
    Array(NdArray),
}

impl Parameter {
    pub fn dtype(&self) -> DType {
        match self {
            Parameter::Number(scalar) => scalar.dtype(),
            Parameter::Array(array) => array.dtype(),
        }
    }

    pub fn cast(&self, dtype: DType) -> Parameter {
        match self {
            Parameter::Number(scalar) => Parameter::Number(Scalar::new(scalar.number(), dtype)),
            Parameter::Array(array) => Parameter::Array(array.cast(dtype)),
        }
    }

    /// The next integer, modulo 2⁶⁴.
    pub fn successor(&self) -> Result<Parameter> {
        Ok(match self.cast(DType::U64) {
            Parameter::Number(scalar) => {
                let next = u64::from_number(scalar.number()).wrapping_add(1);
                Parameter::Number(Scalar::new(next.to_number(), DType::U64))
            }
            Parameter::Array(array) => Parameter::Array(array.try_add(1)?),
        })
    }

    pub fn array(&self, context: Context) -> Result<NdArray> {
        NdArray::from_arg(self.arg(), (self.dtype(), context).into())
    }

    fn arg(&self) -> Arg<'_> {
        match self {
            Parameter::Number(x) => Arg::Number(x.number(), x.dtype()),
            Parameter::Array(array) => array.arg(),
        }
    }
}

/// A result that is yet to be filled. Its memory is found before any parameter is read, since that
/// bounds the size of a broadcast one.
pub(super) struct Draw {
    out: Header,
}

impl Draw {
    pub fn new(shape: Shape, spec: Spec) -> Result<Draw> {
        let out = spec.header(shape.checked()?);
        // A draw that cannot fit is refused before its parameters, which may be as large, are read.
        if out.size() * spec.dtype.itemsize() > spec.context.capacity() {
            drop(empty(&out.shape, spec)?);
        }
        Ok(Draw { out })
    }

    /// Takes `arg` as the parameter called `name`, if it is real and broadcasts to the result, and
    /// if its values are `allowed`: an interval, which `rule` describes.
    pub fn parameter(
        &self,
        name: &str,
        arg: Arg<'_>,
        rule: impl Display,
        allowed: impl Fn(Number) -> bool,
    ) -> Result<Parameter> {
        let parameter = match arg {
            Arg::Number(number, dtype) => Parameter::Number(Scalar::new(number, dtype)),
            Arg::Array(node) => {
                self.out.context.shared_with(node.context())?;
                node.shape().check_stretches_to(&self.out.shape)?;
                Parameter::Array(node.clone())
            }
        };
        let parameter = match (Kind::of(parameter.dtype()), parameter) {
            (Kind::Complex, _) => return Err(failure!(DType, "{name} cannot be complex")),
            (Kind::Bool, flags) => flags.cast(DType::U8),
            (_, parameter) => parameter,
        };
        let check = |value| {
            ensure!(allowed(value), Value, "{name} must be {rule}, not {value}");
            Ok(())
        };
        match &parameter {
            Parameter::Number(scalar) => check(scalar.number())?,
            Parameter::Array(_) if self.out.size() == 0 => {}
            Parameter::Array(array) => {
                check(array.min(..)?.only_number()?)?;
                check(array.max(..)?.only_number()?)?;
            }
        }
        Ok(parameter)
    }

    /// Passes if `low` is everywhere below `high`, or equal to it where the range is `closed`. They
    /// are both integers, or both floats of one dtype.
    pub fn check_order(&self, low: &Parameter, high: &Parameter, closed: bool) -> Result<()> {
        let (low, high) = match (low, high) {
            (Parameter::Number(low), Parameter::Number(high)) => (low.number(), high.number()),
            _ if self.out.size() == 0 => return Ok(()),
            _ => {
                let (low, high) = (low.array(self.out.context)?, high.array(self.out.context)?);
                let fine = if closed { low.less_equal(&high) } else { low.less(&high) }?;
                if fine.all(..)?.item()? {
                    return Ok(());
                }
                let first = fine.argmin(..)?;
                let pick =
                    |x: NdArray| x.broadcast_like(&fine)?.ravel().take(&first, 0)?.only_number();
                (pick(low)?, pick(high)?)
            }
        };
        let below = match (low, high) {
            (Number::Int(low), Number::Int(high)) => low < high,
            _ => f64::from_number(low) < f64::from_number(high),
        };
        ensure!(
            below || (closed && low == high),
            Value,
            "there is no {} from low {low} up to high {high}",
            self.out.dtype
        );
        Ok(())
    }

    /// Fills the result from the generator's next stream.
    pub fn run(
        self,
        rng: &mut Rng,
        distribution: Distribution,
        [a, b]: [Parameter; 2],
    ) -> Result<NdArray> {
        let dtypes = distribution.parameters(self.out.dtype);
        let (a, b) = (a.cast(dtypes[0]), b.cast(dtypes[1]));
        let draw = Primitive::Random { result: self.out, stream: rng.take_stream(), distribution };
        NdArray::call(draw, &[a.arg(), b.arg()])
    }
}
