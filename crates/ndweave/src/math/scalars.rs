//! Operations on single elements that make no array. Python's loops over elements rest on them.

use ndweave_core::dtype::{promote, promote_weak};
use ndweave_core::{DType, Kind, Number, Op, Scalar};
use ndweave_engine::cpu::on_scalars;
use ndweave_engine::fit;

use super::binary::dtype_for_products;

/// An operand with no axes.
#[derive(Clone, Copy)]
pub enum Single {
    /// An element, which has a dtype.
    Element(Scalar),
    /// A number, which is weak.
    Number(Number),
}

impl Single {
    /// What `op` gives for an array of rank 0 with this value. `None` means that it takes such an array.
    #[inline]
    pub fn unary(self, op: Op) -> Option<Scalar> {
        let dtype = op.signature(self.dtype())?.operand;
        on_scalars(op, [&self.to(dtype)?])
    }

    /// As [`unary`](Single::unary), with two operands.
    #[inline]
    pub fn binary(self, op: Op, other: Single) -> Option<Scalar> {
        let common = match (self, other) {
            (Single::Element(a), Single::Number(_)) => {
                promote_weak(a.dtype(), Kind::of(other.dtype()))
            }
            (Single::Number(_), Single::Element(b)) => {
                promote_weak(b.dtype(), Kind::of(self.dtype()))
            }
            _ => promote(self.dtype(), other.dtype()),
        };
        let dtype = op.signature(common)?.operand;
        // Some operations have rules of their own for integers of two dtypes that meet in a float.
        if Kind::of(dtype) == Kind::Float
            && op != Op::Divide
            && Kind::of(self.dtype()).max(Kind::of(other.dtype())) < Kind::Float
        {
            return None;
        }
        let (a, b) = (self.to(dtype)?, other.to(dtype)?);
        match op {
            Op::Pow => power(a, b, other),
            Op::Ldexp => None,
            _ => on_scalars(op, [&a, &b]),
        }
    }

    #[inline(always)]
    fn dtype(self) -> DType {
        match self {
            Single::Element(scalar) => scalar.dtype(),
            Single::Number(Number::Bool(_)) => DType::Bool,
            Single::Number(Number::Int(_)) => DType::I64,
            Single::Number(Number::Float(_)) => DType::F64,
            Single::Number(Number::Complex(_)) => DType::C128,
        }
    }

    /// Its value as `dtype`, unless it is a number that doesn't fit.
    #[inline(always)]
    pub fn to(self, dtype: DType) -> Option<Scalar> {
        match self {
            Single::Element(scalar) if scalar.dtype() == dtype => Some(scalar),
            Single::Element(scalar) => Some(Scalar::new(scalar.number(), dtype)),
            Single::Number(number) => fit(number, dtype).ok(),
        }
    }
}

/// Takes the steps that an array's power does. The exponent is `given`, converted.
fn power(base: Scalar, exponent: Scalar, given: Single) -> Option<Scalar> {
    let n = match (given, exponent.number()) {
        (_, Number::Int(..0)) => return None,
        (Single::Number(Number::Int(n)), _) => n as f64,
        (Single::Number(Number::Float(n)), _) => n,
        _ => return on_scalars(Op::Pow, [&base, &exponent]),
    };
    match (n, dtype_for_products(base.dtype(), n)) {
        (2.0, _) => on_scalars(Op::Square, [&base]),
        (3.0, Some(dtype)) if dtype == base.dtype() => {
            on_scalars(Op::Multiply, [&on_scalars(Op::Square, [&base])?, &base])
        }
        (0.5, _) if matches!(base.number(), Number::Float(x) if x > 0.0) => {
            on_scalars(Op::Sqrt, [&base])
        }
        (0.5, _) | (_, Some(_)) => None,
        _ => on_scalars(Op::Pow, [&base, &exponent]),
    }
}
