//! The derivatives of writes, which cost their region and not the array.

use std::panic::Location;

use ndweave_core::kernel::Combine;
use ndweave_core::{DType, Kind, Layout, Native, Op, Scalar};
use ndweave_engine::{Header, Primitive, Selection, Write};

use super::{ZERO, kept};
use crate::array::trace::{Flow, Mark, innermost, positions};
use crate::array::{Arg, NdArray, OwnedArg, empty, ones, zeros};
use crate::error::Result;
use crate::math::{primitive, select};
use crate::s;

type Caller = Option<&'static Location<'static>>;

/// A write that is linear in its target and its operand, without those.
struct Edit {
    region: Option<Layout>,
    action: Action,
}

enum Action {
    Assign,
    /// Adds or subtracts.
    Apply(Op),
    Scatter(Selection, Combine, Vec<NdArray>),
}

impl NdArray {
    /// As [`NdArray::write`], for arrays that may be traced.
    #[cold]
    #[inline(never)]
    pub(crate) fn write_traced(
        &mut self,
        region: Option<&Layout>,
        write: Write<'_, NdArray>,
        inputs: &[Arg<'_>],
        caller: Caller,
    ) -> Result<()> {
        let arrays = [self.arg()].into_iter().chain(write.array().map(NdArray::arg));
        let level = innermost(arrays.chain(inputs.iter().copied()));
        let Some(level) = level.filter(|_| Kind::of(self.dtype()) >= Kind::Float) else {
            self.forget_closed_levels();
            let inputs: Vec<_> = kept(inputs)?.iter().map(NdArray::stop_gradient).collect();
            let write = write.map(|operand| NdArray::plain(operand.into_value()));
            return self.write(
                region,
                write,
                &Vec::from_iter(inputs.iter().map(NdArray::arg)),
                caller,
            );
        };
        let old = || match region {
            Some(region) => self.eval().map(|()| self.view(region)),
            None => Ok(self.clone()),
        };
        let (action, mut operand) = match write {
            Write::Assign(operand) => (Action::Assign, operand),
            Write::Apply(op @ (Op::Add | Op::Subtract), operand) => (Action::Apply(op), operand),
            Write::Apply(op, operand) => {
                (Action::Assign, OwnedArg::Array(primitive(op, &[old()?.arg(), operand.arg()])?))
            }
            Write::Scatter(selection, combine, operand) => {
                (Action::Scatter(selection.clone(), combine, kept(inputs)?), operand)
            }
            Write::AddProduct([alpha, beta]) => {
                let scaled = |by: Scalar, x: NdArray| {
                    primitive(Op::Multiply, &[x.arg(), Arg::Number(by.number(), by.dtype())])
                };
                let mut sum = scaled(alpha, NdArray::call(Primitive::MatMul, inputs)?)?;
                if bool::from_number(beta.number()) {
                    sum = sum.try_add(scaled(beta, old()?)?)?;
                }
                (Action::Assign, OwnedArg::Array(sum))
            }
        };
        let edit = Edit { region: region.cloned(), action };
        let source = match &mut operand {
            OwnedArg::Array(array) => {
                array.unmark(&level).map(|mark| (mark, Header::clone(&array.value)))
            }
            OwnedArg::Number(..) => None,
        };
        let target = self.unmark(&level);
        if let Err(error) = edit.make(self, operand, caller) {
            target.into_iter().for_each(|mark| self.mark(&level, mark));
            return Err(error);
        }

        let target =
            target.filter(|_| edit.region.is_some() || !matches!(edit.action, Action::Assign));
        if target.is_none() && source.is_none() {
            return Ok(());
        }
        let mark = if level.is_forward {
            let tangents = [target, source.map(|(mark, _)| mark)].map(|mark| mark?.into_tangent());
            // The write has happened, so only whoever reads the tangent can be told of a failure.
            Mark::Tangent(NdArray::or_failed(self.shape(), &*self, edit.push(self, tangents)))
        } else {
            let inputs = [target.map(|mark| (mark, Header::clone(&self.value))), source];
            let slot = |input| {
                if let Some((Mark::Slot(slot), like)) = input { Some((slot, like)) } else { None }
            };
            let mut slots =
                level.push(inputs.into_iter().map(slot), 1, Box::new(move |flow| edit.pull(flow)));
            Mark::Slot(slots.next().expect("there is one result"))
        };
        self.mark(&level, mark);
        Ok(())
    }
}

impl Edit {
    fn make(&self, target: &mut NdArray, operand: OwnedArg, caller: Caller) -> Result<()> {
        let (write, indices) = match &self.action {
            Action::Assign => (Write::Assign(operand), Vec::new()),
            Action::Apply(op) => (Write::Apply(*op, operand), Vec::new()),
            Action::Scatter(selection, combine, indices) => (
                Write::Scatter(selection, *combine, operand),
                indices.iter().map(NdArray::arg).collect(),
            ),
        };
        target.write(self.region.as_ref(), write, &indices, caller)
    }

    /// The tangent of `written`, given those that it and the operand had.
    fn push(&self, written: &NdArray, [target, operand]: [Option<NdArray>; 2]) -> Result<NdArray> {
        let mut tangent = target.map_or_else(|| zeros(written.shape(), written), Ok)?;
        self.make(&mut tangent, operand.map_or(ZERO.into(), OwnedArg::Array), None)?;
        Ok(tangent)
    }

    fn pull(&self, flow: &mut Flow<'_>) -> Result<()> {
        let mut g = flow.cotangent()?;
        if self.region.is_some() && flow.like(0).is_some() {
            // It is about to be written in place, and its part must not be computed apart from it.
            g.eval()?;
        }
        flow.give(1, || self.read(&g))?;
        flow.give(0, || match self.action {
            Action::Assign | Action::Scatter(_, Combine::Replace, _) => {
                self.make(&mut g, ZERO.into(), None).map(|()| g)
            }
            _ => Ok(g),
        })
    }

    /// The cotangent of the operand, as it was broadcast, from that of the array.
    fn read(&self, g: &NdArray) -> Result<NdArray> {
        let part = self.region.as_ref().map_or_else(|| g.clone(), |region| g.view(region));
        match (&self.action, &self.region) {
            (Action::Apply(Op::Subtract), _) => Ok(-part),
            (Action::Assign, Some(region)) if region.may_overlap() => {
                lasting(&positions(region, g.context())?, part)
            }
            (Action::Scatter(selection, ..), _) if selection.at_zero.size() == 0 => {
                zeros(&selection.at_zero.shape[..], g)
            }
            (Action::Scatter(selection, combine, indices), _) => {
                let inputs: Vec<_> = [&part].into_iter().chain(indices).map(NdArray::arg).collect();
                let chosen = NdArray::call(Primitive::Gather(selection), &inputs)?;
                match combine {
                    Combine::Add => Ok(chosen),
                    Combine::Apply(_) => unreachable!("it is refused for a traced array"),
                    Combine::Replace => lasting(&places(selection, indices, &part)?, chosen),
                }
            }
            _ => Ok(part),
        }
    }
}

/// Where in `array` the elements of a selection are, with length 1 on each axis along which none can collide.
fn places(selection: &Selection, indices: &[NdArray], array: &NdArray) -> Result<NdArray> {
    let (mut at_zero, strides) = (selection.at_zero.clone(), array.window().strides);
    let rank = at_zero.shape.len();
    for axis in 0..rank {
        let varies = |list: &NdArray| list.with_rank(rank).shape()[axis] > 1;
        if at_zero.strides[axis] != 0 && !indices.iter().any(varies) {
            at_zero.shape[axis] = 1;
        }
    }
    let add = |sum: NdArray, (list, &stride): (&NdArray, _)| {
        sum.try_add(list.try_mul(stride)?.to(array.context())?)
    };
    indices
        .iter()
        .zip(&strides[selection.axis..])
        .try_fold(positions(&at_zero, array.context())?, add)
}

/// `values`, but zero where a later one was written to the same of `places`.
fn lasting(places: &NdArray, values: NdArray) -> Result<NdArray> {
    if places.size() == 1 {
        return Ok(values);
    }
    let (flat, spec) = (places.ravel(), places.spec(DType::Bool));
    let order = flat.argsort(0)?;
    let sorted = flat.take(&order, 0)?;
    let (mut ends_a_run, mut is_last) = (ones(flat.size(), spec)?, empty(flat.size(), spec)?);
    ends_a_run.set(s![..-1], sorted.slice(s![..-1])?.not_equal(sorted.slice(s![1..])?)?)?;
    is_last.put(order, ends_a_run, 0)?;
    select(is_last.reshape_to(places.shape())?, values, false)
}
