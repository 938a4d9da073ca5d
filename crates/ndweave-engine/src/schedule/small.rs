//! The one way to run a small operation: by calling its loop, with no program.
//!
//! It serves operands in main memory that are gapless and have the result's shape, or are one element.
//! At this size moving a struct costs as much as the arithmetic, so each is built where it stays.

use std::sync::RwLockReadGuard;

use ndweave_core::kernel::Distribution;
use ndweave_core::{DType, Layout, Op, Scalar, same, volume};
use ndweave_cpu::random::{self, Parameter, Stream};
use ndweave_cpu::{Buffer, Call, Operand};

use super::policy;
use crate::context::Context;
use crate::profile::{self, Counts};
use crate::value::{Arg, Expr, Header, Held, Share, State, Stored, Term, Value, fit};

/// An operand, held still while a loop reads it.
pub(crate) enum Input<'a> {
    Scalar(Scalar),
    Whole(&'a Share),
    Node(RwLockReadGuard<'a, State>),
}

impl<'a> Input<'a> {
    #[inline(always)]
    pub fn new(arg: &Arg<'a>, dtype: DType) -> Option<Input<'a>> {
        match *arg {
            Arg::Number(number, _) => fit(number, dtype).ok().map(Input::Scalar),
            Arg::Array(value) => Input::array(value),
        }
    }

    #[inline(always)]
    fn array(value: &'a Value) -> Option<Input<'a>> {
        match &value.0 {
            Held::Whole(storage) => Some(Input::Whole(storage)),
            // Only tried, because these locks are in no particular order.
            Held::Node(node) => node.state.try_read().ok().map(Input::Node),
        }
    }

    /// The operand of a loop whose result has this `shape`, if it can be one.
    #[inline(always)]
    pub fn operand(&self, shape: &[usize]) -> Option<Operand<'_>> {
        let (storage, own, start) = match self {
            Input::Scalar(scalar) => return Some(Operand::Scalar(scalar)),
            Input::Whole(storage) => (*storage, &storage.header.shape[..], 0),
            Input::Node(state) => {
                let Stored { storage, layout } =
                    state.stored().filter(|stored| stored.layout.is_row_major())?;
                (storage, &layout.shape[..], layout.offset)
            }
        };
        let buffer = storage.buffer.host()?;
        if same(own, shape) {
            Some(Operand::Run(buffer, start))
        } else {
            own.is_empty().then_some(Operand::Element(buffer, start))
        }
    }
}

/// Applies `op` at its call, if the arrays are small and have a `dtype` that it works in.
#[inline(always)]
pub(crate) fn apply<const N: usize>(op: Op, dtype: DType, args: &[Arg<'_>; N]) -> Option<Value> {
    let like = match args[..] {
        [Arg::Array(first), ..] if first.shape.rank() > 0 => first,
        _ => args.iter().filter_map(|arg| arg.array()).max_by_key(|array| array.shape.rank())?,
    };
    let shape = &like.shape[..];
    if !policy::runs_at_once(volume(shape), like) {
        return None;
    }
    // A constant `N` leaves only the lines that apply, and no array of guards to drop.
    let (a, b, c);
    a = Input::new(&args[0], if N == 3 { op.operand_dtype(0, dtype) } else { dtype })?;
    let mut operands = [a.operand(shape)?; N];
    if N > 1 {
        b = Input::new(&args[1], dtype)?;
        operands[1] = b.operand(shape)?;
    }
    if N > 2 {
        c = Input::new(&args[2], dtype)?;
        operands[2] = c.operand(shape)?;
    }
    run(op, dtype, shape, &operands).map(|storage| Value(Held::Whole(storage)))
}

/// Computes a pending value from its `expr`, if that is one operation with little work.
pub(super) fn evaluate(header: &Header, expr: &Expr) -> Option<Stored> {
    let Expr::Apply(op, dtype, terms) = expr else { return None };
    // A program could write over an operand that nothing else holds.
    let is_spare = |source: &Value| match &source.0 {
        Held::Whole(storage) => storage.holders() == 1,
        Held::Node(node) => {
            std::sync::Arc::strong_count(node) == 1
                && node.read().stored().is_none_or(|stored| stored.storage.holders() == 1)
        }
    };
    if !policy::runs_alone(header.size(), op.cost()) || expr.sources().any(is_spare) {
        return None;
    }
    let inputs = terms.each_ref().map(|term| match term {
        Term::Const(scalar) => Some(Input::Scalar(*scalar)),
        Term::Array(value) => Input::array(value),
        Term::Absent => None,
    });
    let mut operands = [inputs[0].as_ref()?.operand(&header.shape)?; 3];
    for k in 1..op.arity() {
        operands[k] = inputs[k].as_ref()?.operand(&header.shape)?;
    }
    let storage = run(*op, *dtype, &header.shape, &operands[..op.arity()])?;
    Some(Stored { storage, layout: header.whole() })
}

/// Calls `op`'s loop for `dtype` once, for a result of this `shape`.
#[inline(always)]
fn run(op: Op, dtype: DType, shape: &[usize], operands: &[Operand<'_>]) -> Option<Share> {
    let size = volume(shape);
    let call = Call::new(op, dtype, size, operands)?;
    let storage = Share::filled(shape, call.dtype(), |out| call.run(out))?;
    count(size);
    Some(storage)
}

/// The sum of the products of two short vectors of one dtype.
pub(crate) fn dot(a: &Value, b: &Value) -> Option<Value> {
    if !policy::runs_at_once(a.size(), a) {
        return None;
    }
    let (left, right) = (Input::array(a)?, Input::array(b)?);
    let (Operand::Run(x, i), Operand::Run(y, j)) =
        (left.operand(&a.shape)?, right.operand(&a.shape)?)
    else {
        return None;
    };
    let run = |offset| Layout { offset, ..Layout::row_major(&[a.size()]) };
    let sum = ndweave_cpu::matmul::dot((x, &run(i)), (y, &run(j))).ok()?;
    let storage =
        Share::filled(&[], a.dtype, |out| _ = out.update(0..1, None, Operand::Run(&sum, 0)))?;
    count(0);
    Some(Value(Held::Whole(storage)))
}

/// A few elements of a distribution whose parameters are numbers.
pub(crate) fn draw(
    result: &Header,
    stream: Stream,
    distribution: Distribution,
    parameters: &[Arg<'_>],
) -> Option<Value> {
    let [Arg::Number(a, _), Arg::Number(b, _)] = *parameters else { return None };
    if result.size() == 0
        || result.context != Context::cpu()
        || !policy::runs_at_once(result.size(), result)
    {
        return None;
    }
    let [first, second] = distribution.parameters(result.dtype);
    let parameters =
        [Parameter::Same(Scalar::new(a, first)), Parameter::Same(Scalar::new(b, second))];
    let storage = Share::filled(&result.shape, result.dtype, |out| {
        random::fill(out, stream, distribution, parameters)
    })?;
    count(0);
    Some(Value(Held::Whole(storage)))
}

/// Replaces the elements of `target` from `start` on, which are an array of `shape`, by `op` of them
/// and `input`, or with no `op` by `input`. Says whether it could.
#[inline(always)]
pub(crate) fn update(
    (target, start): (&mut Buffer, usize),
    shape: &[usize],
    op: Option<Op>,
    input: &Input<'_>,
) -> bool {
    let (size, dtype) = (volume(shape), target.dtype());
    let Some(operand) = input.operand(shape) else { return false };
    let is_done = target.update(start..start + size, op, operand);
    match op {
        _ if !is_done => {}
        Some(_) => count(size),
        None if shape.is_empty() => {}
        None => profile::count(|| {
            Counts::of_copy(if let Operand::Run(..) = operand {
                size * dtype.itemsize()
            } else {
                0
            })
        }),
    }
    is_done
}

#[inline(always)]
pub(crate) fn count(operations: usize) {
    profile::count(|| Counts { kernels: 1, operations, ..Counts::default() });
}
