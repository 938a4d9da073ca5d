//! How an array depends on those that are being differentiated.
//!
//! Each call of `grad`, `jvp` and their kin opens a [`Level`]. An array that depends on that call's inputs has
//! a [`Mark`] for it: in reverse mode a slot on the level's tape, and in forward mode its tangent. When calls
//! nest, an array has a mark for each. A rule for one level sees its operands with the marks of the outer
//! levels alone, so whatever it computes is differentiated by those in turn.

mod record;
mod sum;
mod tape;

use std::sync::Arc;

use ndweave_core::{DType, Number, Op};
use ndweave_engine::Primitive;

pub(crate) use record::{Call, Rule, is_inexact, record, with_rule};
pub(crate) use sum::positions;
pub(crate) use tape::{Flow, Level, Scope, Slot, Tape};

use super::{Arg, NdArray};
use crate::error::{Result, ensure};

/// An array's mark for its innermost level, and the list of its others.
#[derive(Clone)]
pub(crate) struct Trace {
    level: Arc<Level>,
    mark: Mark,
    outer: Option<Arc<Trace>>,
}

/// How an array depends on the inputs of one level.
#[derive(Clone)]
pub(crate) enum Mark {
    Slot(Slot),
    Tangent(NdArray),
}

impl Mark {
    pub fn slot(&self) -> Option<&Slot> {
        if let Mark::Slot(slot) = self { Some(slot) } else { None }
    }

    pub fn into_tangent(self) -> Option<NdArray> {
        if let Mark::Tangent(tangent) = self { Some(tangent) } else { None }
    }
}

impl NdArray {
    /// Whether it depends on an input of a [`grad`](crate::autodiff::grad), or of one of its kin, that is still
    /// running.
    ///
    /// ```
    /// let x = ndweave::array![1.0];
    /// let g = ndweave::autodiff::grad(&x, |x| {
    ///     assert!(x.exp().is_traced() && !x.floor().is_traced());
    ///     x.sum(..)
    /// })?;
    /// assert!(!g.is_traced());
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[inline]
    pub fn is_traced(&self) -> bool {
        self.level().is_some()
    }

    /// The same values, as a constant to every derivative that is being taken.
    ///
    /// ```
    /// let g = ndweave::autodiff::grad(&ndweave::array![3.0], |x| (x * x.stop_gradient()).sum(..))?;
    /// assert_eq!(g, ndweave::array![3.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("detach", "BlockGrad"))]
    pub fn stop_gradient(&self) -> NdArray {
        NdArray::plain(self.value.clone())
    }

    /// The one test that an untraced call pays. It also holds once all of an array's levels have closed.
    #[inline(always)]
    pub(crate) fn has_trace(&self) -> bool {
        self.trace.is_some()
    }

    /// Passes unless `what` would lose its gradient.
    pub(crate) fn check_untraced(&self, what: &str) -> Result<()> {
        ensure!(
            !self.is_traced(),
            Gradient,
            "the array is being differentiated, and {what} would lose its gradient: use array operations, \
             a custom rule, or `stop_gradient`"
        );
        Ok(())
    }

    /// The array, for a rule to hold until the backward pass.
    pub(crate) fn kept(&self) -> Result<NdArray> {
        self.value.keep().map(|()| self.clone())
    }

    /// The array, but infinite where it is zero, so that a rule's quotient by it is zero there.
    pub(crate) fn as_divisor(&self) -> Result<NdArray> {
        let infinity = Arg::Number(Number::Float(f64::INFINITY), DType::F64);
        NdArray::call(Primitive::Map(Op::Select), &[self.equal(0)?.arg(), infinity, self.arg()])
    }

    /// These values, with the derivatives of `surrogate` if they have any. That has the same shape and dtype,
    /// and is a simpler formula for the same function, or one that takes the right side at a kink.
    #[inline]
    pub(crate) fn with_gradient_of(
        mut self,
        surrogate: impl FnOnce() -> Result<NdArray>,
    ) -> Result<NdArray> {
        if self.is_traced() {
            self.trace = surrogate()?.trace.take();
        }
        Ok(self)
    }

    /// Its innermost level that is still open.
    #[inline]
    pub(crate) fn level(&self) -> Option<&Arc<Level>> {
        open(&self.trace).map(|trace| &trace.level)
    }

    /// Adds the mark for a `level` that is inside all its others.
    pub(crate) fn mark(&mut self, level: &Arc<Level>, mark: Mark) {
        let outer = open(&self.trace).cloned();
        self.trace = Some(Arc::new(Trace { level: Arc::clone(level), mark, outer }));
    }

    /// Takes off the mark for `level`.
    pub(crate) fn unmark(&mut self, level: &Level) -> Option<Mark> {
        remove(&mut self.trace, level)
    }

    /// Lets go of the marks of levels that have closed, once they all have.
    pub(crate) fn forget_closed_levels(&mut self) {
        self.trace = open(&self.trace).cloned();
    }
}

/// Whether `arg` is an array that [has a trace](NdArray::has_trace).
#[inline(always)]
pub(crate) fn has_trace(arg: &Arg<'_>) -> bool {
    matches!(arg, Arg::Array(array) if array.has_trace())
}

/// The innermost open level of any of `args`.
pub(crate) fn innermost<'a>(args: impl IntoIterator<Item = Arg<'a>>) -> Option<Arc<Level>> {
    let level = |arg| if let Arg::Array(array) = arg { NdArray::level(array) } else { None };
    args.into_iter().filter_map(level).max_by_key(|level| level.number).cloned()
}

/// `list` from its first open level on.
#[inline]
fn open(list: &Option<Arc<Trace>>) -> Option<&Arc<Trace>> {
    std::iter::successors(list.as_ref(), |trace| trace.outer.as_ref())
        .find(|trace| trace.level.is_open())
}

fn remove(list: &mut Option<Arc<Trace>>, level: &Level) -> Option<Mark> {
    let mut trace = Arc::unwrap_or_clone(list.take_if(|trace| trace.level.number >= level.number)?);
    if trace.level.number == level.number {
        *list = trace.outer;
        return Some(trace.mark);
    }
    let mark = remove(&mut trace.outer, level);
    *list = if trace.level.is_open() { Some(Arc::new(trace)) } else { trace.outer };
    mark
}
