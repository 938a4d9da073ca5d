//! Element-wise operations and views, which are deferred unless they are small.

use ndweave_core::{DType, Layout, Native, Op, Signature, same};

use super::kernel::{job, result};
use crate::backend::{Custom, Kernel};
use crate::context::Context;
use crate::error::{Result, failure};
use crate::schedule::{policy, record, small};
use crate::shape::Shape;
use crate::value::{
    Arg, AsValue, Expr, Header, Held, Node, State, Stored, Term, Value, Watch, Weight,
    common_context, common_dtype, fit, run,
};

/// With a copy for each number of operands, no loop over them is left.
#[inline(always)]
pub(crate) fn map<A: AsValue>(op: Op, args: &[Arg<'_, A>]) -> Result<Value> {
    use Arg::{Array, Number};
    use ndweave_core::Number::{Float, Int};

    // Copying a whole operand would wait for the narrower stores that have just made it.
    match *args {
        [Array(a)] => map_one(op, &[Array(a.value())]),
        [Array(a), Array(b)] => map_two(op, &[Array(a.value()), Array(b.value())]),
        [Array(a), Number(Float(b), dtype)] => {
            map_two(op, &[Array(a.value()), Number(Float(b), dtype)])
        }
        [Array(a), Number(Int(b), dtype)] => {
            map_two(op, &[Array(a.value()), Number(Int(b), dtype)])
        }
        [Number(Float(a), dtype), Array(b)] => {
            map_two(op, &[Number(Float(a), dtype), Array(b.value())])
        }
        [a] => map_one(op, &[a.plain()]),
        [a, b] => map_two(op, &[a.plain(), b.plain()]),
        _ => map_three(op, &[args[0].plain(), args[1].plain(), args[2].plain()]),
    }
}

/// Instances that are compiled here, where what they call can be inlined.
macro_rules! instances {
    ($($name:ident: $N:literal),*) => {$(
        #[inline(never)]
        fn $name(op: Op, args: &[Arg<'_>; $N]) -> Result<Value> {
            map_of(op, args)
        }
    )*};
}

instances!(map_one: 1, map_two: 2, map_three: 3);

#[inline(always)]
fn map_of<const N: usize>(op: Op, args: &[Arg<'_>; N]) -> Result<Value> {
    let common = common_dtype(if N == 3 { &args[op.conditions()..] } else { args });
    match small::apply(op, common, args) {
        Some(value) => Ok(value),
        None => defer(op, common, args),
    }
}

#[inline(never)]
fn defer<const N: usize>(op: Op, common: DType, args: &[Arg<'_>; N]) -> Result<Value> {
    let Some(signature) = op.signature(common) else {
        return Err(failure!(DType, "not defined for {common}"));
    };
    let (mut first, mut are_alike) = (None::<&Header>, true);
    for array in args.iter().filter_map(|arg| arg.array()) {
        let first = *first.get_or_insert(array);
        are_alike &= same(&first.shape, &array.shape) && first.context == array.context;
    }
    let stretched;
    let (shape, context) = match first.filter(|_| are_alike) {
        Some(first) => (&first.shape, first.context),
        None => {
            stretched = broadcast(op, signature, args)?;
            (&stretched.0, stretched.1)
        }
    };
    let mut weights = [Weight::default(); N];
    for (weight, arg) in weights.iter_mut().zip(args) {
        if let Arg::Array(array) = arg {
            *weight = array.weight();
        }
    }
    let (weight, mut outcome) = (Weight::of(weights), Ok(()));
    let node = Node::operation(
        (shape, signature.result, context),
        (op, signature.operand, weight),
        |terms| {
            for k in 0..N {
                match args[k] {
                    Arg::Array(array) => terms[k] = Term::Array(array.clone()),
                    Arg::Number(number, _) => {
                        match fit(number, op.operand_dtype(k, signature.operand)) {
                            Ok(scalar) => terms[k] = Term::Const(scalar),
                            Err(error) => return outcome = Err(error),
                        }
                    }
                }
            }
        },
    );
    outcome.map(|()| record(node, weight))
}

/// The shape and the context in which operands that differ meet. They are checked from left to right.
fn broadcast(op: Op, signature: Signature, args: &[Arg<'_>]) -> Result<(Shape, Context)> {
    let mut shape = Shape::default();
    for (k, arg) in args.iter().enumerate() {
        match *arg {
            Arg::Number(number, _) => _ = fit(number, op.operand_dtype(k, signature.operand))?,
            Arg::Array(array) => shape = shape.broadcast(&array.shape)?,
        }
    }
    Ok((shape, common_context(args)?))
}

pub(crate) fn cast(value: &Value, dtype: DType) -> Value {
    if value.dtype == dtype {
        return value.clone();
    }
    let (header, weight) = (Header { dtype, ..Header::clone(value) }, Weight::of([value.weight()]));
    record(
        Node::new(header, State::Pending(Expr::Cast(value.clone()), weight), Watch::default()),
        weight,
    )
}

#[inline]
pub(crate) fn view(value: &Value, window: &Layout) -> Result<Value> {
    match &value.0 {
        Held::Whole(storage) => Ok(Node::view(storage, 0, window).into()),
        Held::Node(_) => view_of_node(value, window),
    }
}

fn view_of_node(value: &Value, window: &Layout) -> Result<Value> {
    let header =
        || Header { shape: window.shape[..].into(), dtype: value.dtype, context: value.context };
    let state = value.node().expect("the caller checked").read();
    let pending = |source: &Value, window, weight| {
        let is_small = policy::stores_view(header().bytes(), source.bytes(), weight);
        let state = State::Pending(
            Expr::View(source.clone(), window),
            Weight { has_views: true, ..weight },
        );
        (Value::from(Node::new(header(), state, Watch::of_view())), is_small)
    };
    let deferred = match &*state {
        State::Failed(error) => return Ok(Value::failed(header(), error.clone())),
        State::Pending(Expr::View(source, inner), weight) => (inner.compose(window))
            .filter(|window| source.is_pending() && policy::skips_view(window, source))
            .map(|window| pending(source, window, *weight)),
        State::Pending(_, weight) => Some(pending(value, window.placed(0, 1), *weight)),
        State::Ready(listed) if listed.stored.layout.is_row_major() => {
            return Ok(
                Node::view(&listed.stored.storage, listed.stored.layout.offset, window).into()
            );
        }
        State::Ready(_) => None,
    };
    drop(state);
    if let Some((view, is_small)) = deferred {
        if is_small {
            // This only frees memory, so it doesn't matter if there is no room.
            let _ = view.eval();
        }
        return Ok(view);
    }
    let Stored { storage, layout } = value.stored()?.view(window)?;
    Ok(Node::view(&storage, 0, &layout).into())
}

pub(crate) fn compact(value: &Value) -> Result<Value> {
    let stored = value.row_major()?;
    // A value that is row-major already may be a small view, which must stay listed.
    let is_same = value.ready().is_some_and(|own| own.storage.is(&stored.storage));
    Ok(if is_same { value.clone() } else { stored.into() })
}

/// A function of the user's, with the dtypes that it takes and gives.
#[derive(Clone)]
pub struct Closure<'a> {
    operands: [DType; 2],
    result: DType,
    kernel: Custom<'a>,
}

impl Closure<'_> {
    /// Lends `f` to `body` as a closure.
    pub fn unary<A: Native, R: Native, T>(
        f: impl Fn(A) -> R + Sync,
        body: impl FnOnce(Closure<'_>) -> T,
    ) -> T {
        let kernel: Custom<'_> = &|values| ndweave_cpu::map(values[0], &f);
        body(Closure { operands: [A::STORED_AS; 2], result: R::STORED_AS, kernel })
    }

    /// As [`Closure::unary`], for a function of two elements.
    pub fn binary<A: Native, B: Native, R: Native, T>(
        f: impl Fn(A, B) -> R + Sync,
        body: impl FnOnce(Closure<'_>) -> T,
    ) -> T {
        let kernel: Custom<'_> = &|values| ndweave_cpu::zip_map(values[0], values[1], &f);
        body(Closure { operands: [A::STORED_AS, B::STORED_AS], result: R::STORED_AS, kernel })
    }
}

pub(crate) fn custom(closure: Closure<'_>, shape: &Shape, args: &[Arg<'_>]) -> Result<Value> {
    let context = common_context(args)?;
    let jobs =
        args.iter().zip(closure.operands).map(|(&arg, dtype)| job(arg, shape, dtype, context));
    let jobs: Vec<_> = jobs.collect::<Result<_>>()?;
    let outputs =
        run(context, Kernel::Custom(closure.kernel), &jobs.iter().collect::<Vec<_>>(), &[], None);
    result(outputs, shape, closure.result, context)
}
