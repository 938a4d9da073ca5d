//! Operands, which are arrays or numbers, and where they meet.

use ndweave_core::dtype::{promote, promote_weak};
use ndweave_core::{DType, Kind, Number, Scalar};

use super::node::Value;
use crate::context::Context;
use crate::error::{Result, ensure};

/// An array as a caller holds it: a value, and perhaps more that the engine doesn't look at.
pub trait AsValue {
    /// Its value.
    fn value(&self) -> &Value;
}

impl AsValue for Value {
    #[inline(always)]
    fn value(&self) -> &Value {
        self
    }
}

/// An operand as the user gave it.
pub enum Arg<'a, A = Value> {
    /// An array.
    Array(&'a A),
    /// A Rust number, and the dtype of its type.
    Number(Number, DType),
}

/// An [`Arg`] that a write owns, and lets go of before it claims its target's memory.
#[derive(Clone)]
pub enum OwnedArg<A = Value> {
    /// An array.
    Array(A),
    /// A Rust number, and the dtype of its type.
    Number(Number, DType),
}

impl<A> Clone for Arg<'_, A> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for Arg<'_, A> {}

impl<'a, A: AsValue> Arg<'a, A> {
    /// The value, if it is an array.
    #[inline(always)]
    pub fn array(self) -> Option<&'a Value> {
        if let Arg::Array(array) = self { Some(array.value()) } else { None }
    }

    /// The operand as the engine sees it.
    #[inline(always)]
    pub(crate) fn plain(&self) -> Arg<'a> {
        match *self {
            Arg::Array(array) => Arg::Array(array.value()),
            Arg::Number(number, dtype) => Arg::Number(number, dtype),
        }
    }
}

impl<A> OwnedArg<A> {
    /// Borrows it.
    #[inline(always)]
    pub fn arg(&self) -> Arg<'_, A> {
        match self {
            OwnedArg::Array(array) => Arg::Array(array),
            &OwnedArg::Number(number, dtype) => Arg::Number(number, dtype),
        }
    }

    /// The same number, or what `change` makes of the array.
    #[inline(always)]
    pub fn map<B>(self, change: impl FnOnce(A) -> B) -> OwnedArg<B> {
        match self {
            OwnedArg::Array(array) => OwnedArg::Array(change(array)),
            OwnedArg::Number(number, dtype) => OwnedArg::Number(number, dtype),
        }
    }
}

impl<A: Clone> From<Arg<'_, A>> for OwnedArg<A> {
    #[inline]
    fn from(arg: Arg<'_, A>) -> OwnedArg<A> {
        match arg {
            Arg::Array(array) => OwnedArg::Array(array.clone()),
            Arg::Number(number, dtype) => OwnedArg::Number(number, dtype),
        }
    }
}

/// The dtype in which `args` meet. Numbers are weak beside arrays.
#[inline(always)]
pub fn common_dtype<A: AsValue>(args: &[Arg<'_, A>]) -> DType {
    match *args {
        [Arg::Array(a), Arg::Array(b)] if a.value().dtype == b.value().dtype => a.value().dtype,
        [Arg::Array(a), Arg::Number(_, dtype)] | [Arg::Number(_, dtype), Arg::Array(a)] => {
            promote_weak(a.value().dtype, Kind::of(dtype))
        }
        _ => promote_all(args),
    }
}

fn promote_all<A: AsValue>(args: &[Arg<'_, A>]) -> DType {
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
pub fn common_context<A: AsValue>(args: &[Arg<'_, A>]) -> Result<Context> {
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
