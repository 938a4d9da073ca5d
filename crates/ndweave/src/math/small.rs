//! Small operations that make no view and no array of rank 0. Python's loops over elements and rows rest on them.
//!
//! Each gives just what the usual call would, or else `None` or `false`, and then the caller makes that call.

use ndweave_core::dtype::{promote, promote_weak, working};
use ndweave_core::{DType, Kind, Layout, Number, Op, Reduction, Scalar};
use ndweave_engine::cpu::on_scalars;
pub use ndweave_engine::parts::Found;
use ndweave_engine::parts::{self, Part};
use ndweave_engine::{Value, fit};

use super::binary::dtype_for_products;
use crate::array::NdArray;
use crate::vocabulary::Axes;

/// An operand.
#[derive(Clone, Copy)]
pub enum Small<'a> {
    /// An element, which has a dtype.
    Element(&'a Scalar),
    /// A number, which is weak.
    Number(&'a Scalar),
    /// A window on an array, or all of it.
    Array(&'a NdArray, Option<&'a Layout>),
}

impl<'a> Small<'a> {
    /// Its dtype, or for a number that which it has alone.
    #[inline(always)]
    pub fn dtype(self) -> DType {
        match self {
            Small::Element(scalar) | Small::Number(scalar) => scalar.dtype(),
            Small::Array(array, _) => array.dtype(),
        }
    }

    /// The dtype in which it meets `other`.
    #[inline(always)]
    fn meeting(self, other: Small<'_>) -> DType {
        match (self, other) {
            _ if self.dtype() == other.dtype() => self.dtype(),
            (Small::Number(a), Small::Number(b)) => promote(a.dtype(), b.dtype()),
            (Small::Number(number), strong) | (strong, Small::Number(number)) => {
                promote_weak(strong.dtype(), Kind::of(number.dtype()))
            }
            _ => promote(self.dtype(), other.dtype()),
        }
    }

    /// Its value as `dtype`, unless it is an array, or a number that doesn't fit.
    #[inline(always)]
    pub fn scalar(self, dtype: DType) -> Option<Scalar> {
        match self {
            Small::Element(scalar) | Small::Number(scalar) if scalar.dtype() == dtype => {
                Some(*scalar)
            }
            Small::Element(scalar) => Some(Scalar::new(scalar.number(), dtype)),
            Small::Number(number) => fit(number.number(), dtype).ok(),
            Small::Array(..) => None,
        }
    }

    /// The operand for the engine. A single one is converted to `dtype`, perhaps in `spare`.
    #[inline(always)]
    fn part(self, dtype: DType, spare: &'a mut Option<Scalar>) -> Option<Part<'a>> {
        match self {
            Small::Array(array, _) if array.has_trace() => None,
            Small::Array(array, window) => Some(Part::Of(&array.value, window)),
            Small::Element(scalar) | Small::Number(scalar) if scalar.dtype() == dtype => {
                Some(Part::Scalar(scalar))
            }
            _ => Some(Part::Scalar(spare.insert(self.scalar(dtype)?))),
        }
    }

    /// As [`part`](Small::part), for a write to `dtype`, which an element must fit as a number must.
    #[inline(always)]
    fn stored_as(self, dtype: DType, spare: &'a mut Option<Scalar>) -> Option<Part<'a>> {
        match self {
            _ if Kind::of(self.dtype()) == Kind::Complex && Kind::of(dtype) != Kind::Complex => {
                None
            }
            Small::Element(scalar) => Small::Number(scalar).part(dtype, spare),
            _ => self.part(dtype, spare),
        }
    }

    /// The elements, if they are an array of integers that an `I64` holds.
    #[inline(always)]
    fn indices(self) -> Option<Part<'a>> {
        let Small::Array(array, window) = self else { return None };
        (Kind::of(array.dtype()).is_integer() && array.dtype() != DType::U64)
            .then_some(Part::Of(&array.value, window))
    }

    /// A row-major copy as `dtype`, broadcast to `shape` if there is one.
    #[inline]
    pub fn copy(self, shape: Option<&[usize]>, dtype: DType) -> Option<NdArray> {
        parts::copy(self.part(dtype, &mut None)?, shape, dtype).map(NdArray::plain)
    }

    /// The matrix product of vectors or matrices.
    #[inline(always)]
    pub fn matmul(self, other: Small<'_>) -> Option<Found<NdArray>> {
        let dtype = self.meeting(other);
        parts::matmul([self.part(dtype, &mut None)?, other.part(dtype, &mut None)?], dtype)
            .map(as_array)
    }

    /// The fold of each lane of an array along `axes`, which is first made `Bool` for a `test`.
    pub fn reduce(self, reduction: Reduction, axes: &Axes, test: bool) -> Option<Found<NdArray>> {
        let Small::Array(array, window) = self else { return None };
        let (own, rank) = (
            if test { DType::Bool } else { array.dtype() },
            window.map_or(array.ndim(), |window| window.shape.len()),
        );
        let set = axes.resolve(rank).ok().filter(|_| own == working(own))?.into_iter().collect();
        parts::reduce(
            self.part(own, &mut None)?,
            reduction,
            (set, axes.are_kept()),
            reduction.operand(own),
        )
        .map(as_array)
    }

    /// What one or two `lists` of indices choose on the leading axes.
    #[inline(always)]
    pub fn take(self, lists: &[Small<'_>]) -> Option<NdArray> {
        let (dtype, spare) = (self.dtype(), &mut None);
        match *lists {
            [rows] => parts::take([self.part(dtype, spare)?, rows.indices()?], dtype),
            [rows, columns] => {
                parts::take([self.part(dtype, spare)?, rows.indices()?, columns.indices()?], dtype)
            }
            _ => None,
        }
        .map(NdArray::plain)
    }
}

#[inline(always)]
fn as_array(found: Found) -> Found<NdArray> {
    match found {
        Found::Element(element) => Found::Element(element),
        Found::Array(value) => Found::Array(NdArray::plain(value)),
    }
}

/// The dtype that the operands of `op` become, unless it has rules of its own for these.
#[inline(always)]
fn operand_dtype(op: Op, operands: &[Small<'_>]) -> Option<DType> {
    let (a, b) = match *operands {
        [a] if op.arity() == 1 => return Some(op.signature(a.dtype())?.operand),
        [.., a, b] if op.arity() == operands.len() && op != Op::Ldexp => (a, b),
        _ => return None,
    };
    let dtype = op.signature(a.meeting(b))?.operand;
    let are_whole = || Kind::of(a.dtype()).max(Kind::of(b.dtype())) < Kind::Float;
    (Kind::of(dtype) < Kind::Float || op == Op::Divide || !are_whole()).then_some(dtype)
}

/// An operation that gives the bits of an array's power: itself, a square, or none.
#[inline(always)]
fn power(dtype: DType, exponent: Small<'_>) -> Option<Op> {
    let n = match exponent {
        Small::Number(n) => match n.number() {
            Number::Int(n) => n as f64,
            Number::Float(n) => n,
            _ => return None,
        },
        Small::Element(n) if matches!(n.number(), Number::Int(0..)) => return Some(Op::Pow),
        // Negative integers are an error, and only a pass over them can tell.
        _ => return (Kind::of(dtype) >= Kind::Float).then_some(Op::Pow),
    };
    match n {
        2.0 => Some(Op::Square),
        _ if Kind::of(dtype) < Kind::Float => (n >= 0.0).then_some(Op::Pow),
        _ => (n != 0.5 && dtype_for_products(dtype, n).is_none()).then_some(Op::Pow),
    }
}

/// `op` of elements and numbers.
#[inline(never)]
pub fn on_elements<const N: usize>(op: Op, operands: [Small<'_>; N]) -> Option<Scalar> {
    let dtype = operand_dtype(op, &operands)?;
    match operands[..] {
        [base, exponent] if op == Op::Pow => {
            let x = base.scalar(dtype)?;
            let n = if let Small::Number(n) = exponent { Some(n.number()) } else { None };
            match (power(dtype, exponent), x.number(), n) {
                (Some(Op::Pow), ..) => on_scalars(op, [&x, &exponent.scalar(dtype)?]),
                (Some(square), ..) => on_scalars(square, [&x]),
                (None, Number::Float(x_value), Some(Number::Float(0.5))) if x_value > 0.0 => {
                    on_scalars(Op::Sqrt, [&x])
                }
                (None, Number::Float(_), Some(Number::Int(3))) => {
                    on_scalars(Op::Multiply, [&on_scalars(Op::Square, [&x])?, &x])
                }
                _ => None,
            }
        }
        [a] => on_scalars(op, [&a.scalar(dtype)?]),
        [a, b] => on_scalars(op, [&a.scalar(dtype)?, &b.scalar(dtype)?]),
        _ => None,
    }
}

/// `op` of any operands.
#[inline(always)]
pub fn apply<const N: usize>(op: Op, operands: [Small<'_>; N]) -> Option<NdArray> {
    let dtype = operand_dtype(op, &operands)?;
    let (first, [a, b, c]) = (op.operand_dtype(0, dtype), &mut [None; 3]);
    let first = operands[0].part(first, a)?;
    match N {
        1 => parts::apply(op, dtype, [first]),
        2 if op == Op::Pow && power(dtype, operands[1])? == Op::Square => square(dtype, first),
        2 => parts::apply(op, dtype, [first, operands[1].part(dtype, b)?]),
        _ => parts::apply(
            op,
            dtype,
            [first, operands[1].part(dtype, b)?, operands[2].part(dtype, c)?],
        ),
    }
    .map(NdArray::plain)
}

#[inline(never)]
fn square(dtype: DType, base: Part<'_>) -> Option<Value> {
    parts::apply(Op::Square, dtype, [base])
}

/// The element that is number `position` in row-major order.
#[inline(always)]
pub fn get(array: &NdArray, position: usize) -> Option<Scalar> {
    if array.has_trace() { None } else { parts::get(&array.value, position) }
}

/// Overwrites that element with one of its dtype.
#[inline(always)]
pub fn set(target: &mut NdArray, position: usize, element: Scalar) -> bool {
    !target.has_trace() && parts::set(&mut target.value, position, element)
}

/// Replaces the elements of `target` in `window` by `op` of them and `operand`, or with no `op` by `operand`.
#[inline]
pub fn update(
    target: &mut NdArray,
    window: Option<&Layout>,
    op: Option<Op>,
    operand: Small<'_>,
) -> bool {
    let (dtype, spare) = (target.dtype(), &mut None);
    let part = match op {
        _ if target.has_trace() => None,
        None => operand.stored_as(dtype, spare),
        Some(op)
            if op == Op::Pow
                || operand_dtype(op, &[Small::Array(target, None), operand]) != Some(dtype) =>
        {
            None
        }
        Some(_) => operand.part(dtype, spare),
    };
    part.is_some_and(|part| parts::update(&mut target.value, window, op, part))
}

/// Writes `values` to the slices at `indices` of the first axis of `window`.
pub fn put(
    target: &mut NdArray,
    window: Option<&Layout>,
    indices: Small<'_>,
    values: Small<'_>,
) -> bool {
    let spare = &mut None;
    let (Some(values), Some(indices)) =
        (values.stored_as(target.dtype(), spare), indices.indices())
    else {
        return false;
    };
    !target.has_trace() && parts::put(&mut target.value, window, [values, indices])
}
