//! Seeing that a pending `F32` factor is narrow elements, converted and perhaps scaled, which a product on the CPU
//! can read as they are.

use ndweave_core::DType::{self, BF16, F16, F32, I8};
use ndweave_core::{Instr, Op, Value as Register};
use smallvec::SmallVec;

use super::flatten::Flattener;
use crate::error::Result;
use crate::value::{Expr, Job, State, Stored, Term, Value};

/// Fewer elements are stored, which takes no longer than converting them for one product.
const LEAST: usize = 1 << 13;

/// Stored elements, and any `F32`s that multiply them. Those are the same along one of the last two axes, and
/// gapless or the same along the other.
pub(crate) struct Factor {
    pub elements: Stored,
    pub scales: Option<Stored>,
}

fn is_narrow(dtype: DType) -> bool {
    matches!(dtype, F16 | BF16 | I8)
}

/// The narrow elements and the scales that give `value`, if it is still to be computed from such.
#[inline]
pub(crate) fn factor(value: &Value) -> Result<Option<Factor>> {
    let may_be = value.dtype == F32 && value.size() >= LEAST && value.context.device().is_none();
    if may_be && value.is_pending() { of_pending(value) } else { Ok(None) }
}

fn of_pending(value: &Value) -> Result<Option<Factor>> {
    let mut inputs = SmallVec::new();
    if !find_inputs(value, true, &mut inputs) {
        return Ok(None);
    }
    inputs.iter().try_for_each(Value::eval)?;

    // Flattening moves any views down to the inputs. Another thread may have stored a part meanwhile.
    let mut job = Job::new(&value.shape, value.context);
    if Flattener::new(&mut job).root(value).is_err() {
        return Ok(None);
    }
    let elements = |register| input(&job, register).filter(|stored| is_narrow(stored.dtype()));
    let (Instr::Apply(Op::Multiply, operands), _) = &job.program.instrs()[job.program.result()]
    else {
        return Ok(elements(job.program.result()).map(|elements| Factor { elements, scales: None }));
    };
    for [weights, scale] in [[operands[0], operands[1]], [operands[1], operands[0]]] {
        if let Some(elements) = elements(weights)
            && let Some(scales) = scales(&job, scale)?
        {
            return Ok(Some(Factor { elements, scales: Some(scales) }));
        }
    }
    Ok(None)
}

/// Whether `value` is exact conversions and views of narrow elements, with a product by a smaller array if it
/// `may_scale`. Those elements and that array are added to `inputs`.
fn find_inputs(value: &Value, may_scale: bool, inputs: &mut SmallVec<[Value; 2]>) -> bool {
    let state = value.node().map(|node| node.read());
    match state.as_deref() {
        Some(State::Pending(Expr::View(source, _), _)) => find_inputs(source, may_scale, inputs),
        Some(State::Pending(Expr::Cast(source), _))
            if matches!((source.dtype, value.dtype), (I8, F16 | BF16) | (I8 | F16 | BF16, F32)) =>
        {
            find_inputs(source, false, inputs)
        }
        Some(State::Pending(Expr::Apply(Op::Multiply, F32, [a, b, _]), _)) if may_scale => {
            [(a, b), (b, a)].into_iter().any(|terms| match terms {
                (Term::Array(weights), Term::Const(_)) => find_inputs(weights, false, inputs),
                (Term::Array(weights), Term::Array(scales)) if scales.size() < weights.size() => {
                    inputs.push(scales.clone());
                    find_inputs(weights, false, inputs)
                }
                _ => false,
            })
        }
        _ => {
            inputs.push(value.clone());
            is_narrow(value.dtype)
        }
    }
}

/// The stored elements that `register` is, or is converted from.
fn input(job: &Job, register: Register) -> Option<Stored> {
    match job.program.instrs()[register].0 {
        Instr::Cast(source) => input(job, source),
        Instr::Load(k) => {
            Some(Stored { storage: job.inputs[k].clone()?, layout: job.layout_of(k).clone() })
        }
        _ => None,
    }
}

/// What `register` holds as the scales of a [`Factor`], if it can be those.
fn scales(job: &Job, register: Register) -> Result<Option<Stored>> {
    let mut distinct = Job::new(&[], job.context);
    if let (Instr::Const(scalar), _) = job.program.instrs()[register] {
        distinct.constant(scalar);
    } else if let Some(Stored { storage, layout }) = input(job, register) {
        distinct = Job::reading(&Stored { storage, layout: layout.without_repeats() });
    } else {
        return Ok(None);
    }
    if matches!(*distinct.program.shape(), [.., rows, columns] if rows > 1 && columns > 1) {
        return Ok(None);
    }
    let stored = input(&distinct, distinct.program.result());
    distinct.cast(F32);
    let Stored { storage, layout } = match stored {
        Some(stored) if stored.dtype() == F32 && stored.layout.is_row_major() => stored,
        _ => distinct.evaluate()?,
    };
    Ok(Some(Stored { storage, layout: layout.broadcast(job.program.shape()) }))
}
