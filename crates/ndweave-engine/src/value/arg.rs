//! Operands, which are arrays or numbers, and where they meet.

use ndweave_core::dtype::{promote, promote_weak};
use ndweave_core::{DType, Kind, Number, Scalar};

use super::node::Value;
use crate::context::Context;
use crate::error::{Result, ensure};

/// An operand as the user gave it.
#[derive(Clone, Copy)]
pub enum Arg<'a> {
    /// An array.
    Array(&'a Value),
    /// A Rust number, and the dtype of its type.
    Number(Number, DType),
}

/// An [`Arg`] that a write owns, and lets go of before it claims its target's memory.
pub enum OwnedArg {
    /// An array.
    Array(Value),
    /// A Rust number, and the dtype of its type.
    Number(Number, DType),
}

impl<'a> Arg<'a> {
    /// The array, if it is one.
    #[inline]
    pub fn array(self) -> Option<&'a Value> {
        if let Arg::Array(array) = self { Some(array) } else { None }
    }
}

impl OwnedArg {
    /// Borrows it.
    #[inline(always)]
    pub fn arg(&self) -> Arg<'_> {
        match self {
            OwnedArg::Array(array) => Arg::Array(array),
            &OwnedArg::Number(number, dtype) => Arg::Number(number, dtype),
        }
    }
}

impl From<Arg<'_>> for OwnedArg {
    #[inline]
    fn from(arg: Arg<'_>) -> OwnedArg {
        match arg {
            Arg::Array(array) => OwnedArg::Array(array.clone()),
            Arg::Number(number, dtype) => OwnedArg::Number(number, dtype),
        }
    }
}

/// The dtype in which `args` meet. Numbers are weak beside arrays.
#[inline(always)]
pub fn common_dtype(args: &[Arg<'_>]) -> DType {
    match *args {
        [Arg::Array(a), Arg::Array(b)] if a.dtype == b.dtype => a.dtype,
        [Arg::Array(a), Arg::Number(_, dtype)] | [Arg::Number(_, dtype), Arg::Array(a)] => {
            promote_weak(a.dtype, Kind::of(dtype))
        }
        _ => promote_all(args),
    }
}

fn promote_all(args: &[Arg<'_>]) -> DType {
    let arrays = args.iter().filter_map(|arg| Some(arg.array()?.dtype));
    let numbers = args
        .iter()
        .filter_map(|arg| if let Arg::Number(_, dtype) = arg { Some(*dtype) } else { None });
    match arrays.reduce(promote) {
        Some(dtype) => numbers.fold(dtype, |dtype, number| promote_weak(dtype, Kind::of(number))),
        None => numbers.fold(DType::Bool, promote),
    }
}

/// The context that the arrays among `args` share, or the current one if there are only numbers.
#[inline(always)]
pub fn common_context(args: &[Arg<'_>]) -> Result<Context> {
    let mut contexts = args.iter().filter_map(|arg| Some(arg.array()?.context));
    let first = contexts.next().unwrap_or_else(Context::current);
    contexts.try_fold(first, Context::shared_with)
}

/// Converts a number that the user gave, unless that loses more than rounding or a fraction.
#[inline(always)]
pub fn fit(number: Number, dtype: DType) -> Result<Scalar> {
    if Kind::of(dtype) < Kind::Float || matches!(number, Number::Complex(_)) {
        check_fits(number, dtype)?;
    }
    Ok(Scalar::new(number, dtype))
}

fn check_fits(number: Number, dtype: DType) -> Result<()> {
    let scalar = Scalar::new(number, dtype);
    let fits = match (number, Kind::of(dtype)) {
        (Number::Complex(z), kind) if kind != Kind::Complex && kind != Kind::Bool => {
            z.im == 0.0 && check_fits(Number::Float(z.re), dtype).is_ok()
        }
        (Number::Int(_), kind) if kind.is_integer() => scalar.number() == number,
        (Number::Float(x), kind) if kind.is_integer() => {
            x.is_finite() && scalar.number() == Number::Int(x as i128)
        }
        _ => true,
    };
    ensure!(fits, Value, "the number {number} does not fit {dtype}");
    Ok(())
}
