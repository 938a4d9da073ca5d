//! Moving elements to or from places that other arrays choose.

use ndweave_core::kernel::Combine;
use ndweave_core::{DType, Dims, Layout, Number, Op};

use super::create::{fill, transfer};
use super::elementwise::{map, view};
use super::kernel::{job, job_of, result};
use crate::backend::{Buffer, Fault, Kernel, Outputs};
use crate::context::Context;
use crate::error::Result;
use crate::schedule::{defer, grouping};
use crate::shape::Shape;
use crate::value::{Arg, Deferred, Header, Held, Job, Stored, Value, run};

/// Shorter runs are quicker to move element by element.
const MIN_RUN: usize = 8;

/// Which elements some arrays of indices choose. There is at least one such array.
///
/// They hold `I64`s in range, broadcast to the selection's shape, and are on any device.
#[derive(Clone)]
pub struct Selection {
    /// The window on the elements that would be chosen if every index were 0. It is not empty.
    pub at_zero: Layout,
    /// The axis that the first array indexes. The others take the axes after it.
    pub axis: usize,
}

/// The positions of a selection's elements in a buffer, in row-major order.
pub(super) struct Places {
    /// The first position of each run, before its shift.
    layout: Layout,
    /// It broadcasts to that layout's shape.
    shifts: Value,
    /// The number of consecutive elements in each.
    run: usize,
}

impl Places {
    /// The elements of `layout`, which may overlap itself. Runs could overlap in part, so it has none.
    pub fn of(layout: &Layout, context: Context) -> Result<Places> {
        let header = Header { shape: Shape::default(), dtype: DType::I64, context };
        let shifts = fill(header, Arg::Number(Number::Int(0), DType::I64))?;
        Ok(Places { layout: layout.clone(), shifts, run: 1 })
    }

    /// The elements that `indices` choose of an array with this `layout`.
    pub fn chosen(
        selection: &Selection,
        indices: &[Arg<'_>],
        layout: &Layout,
        context: Context,
    ) -> Result<Places> {
        let shift_along = |(&list, axis): (&Arg<'_>, usize)| match layout.strides[axis] {
            1 => transfer(list.array().expect("indices"), context),
            stride => transfer(
                &map(Op::Multiply, &[list, Arg::Number(Number::Int(stride as i128), DType::I64)])?,
                context,
            ),
        };
        let add =
            |a: Result<Value>, b: Result<Value>| map(Op::Add, &[Arg::Array(&a?), Arg::Array(&b?)]);
        let shift = indices
            .iter()
            .zip(selection.axis..)
            .map(shift_along)
            .reduce(add)
            .expect("a list of indices")?;
        let layout =
            layout.compose(&selection.at_zero).expect("the window follows the array's axes");

        let (rank, window) = (layout.shape.len(), shift.whole().broadcast(&layout.shape));
        let (mut outer, mut run) = (rank, 1);
        while let Some(axis) = outer.checked_sub(1)
            && window.strides[axis] == 0
            && (layout.shape[axis] == 1 || layout.strides[axis] == run as isize)
        {
            (outer, run) = (axis, run * layout.shape[axis]);
        }
        if run < MIN_RUN {
            return Ok(Places { shifts: shift, layout, run: 1 });
        }
        let [layout, window] = [layout, window].map(|all| all.arranged((0..outer).map(Some)));
        Ok(Places { layout, shifts: view(&shift, &window)?, run })
    }

    /// The job that gives each run's shift.
    fn shifts(&self) -> Result<Job> {
        job(Arg::Array(&self.shifts), &self.layout.shape, DType::I64, self.shifts.context)
    }

    /// Writes the elements of `target` from `values`, which has the selection's shape.
    pub fn scatter(&self, values: &Job, target: &mut Buffer, combine: Combine) -> Result<()> {
        let (kernel, all) = (
            Kernel::Scatter { layout: &self.layout, run: self.run, combine },
            Layout::row_major(&[target.size()]),
        );
        run(values.context, kernel, &[&self.shifts()?, values], &[], Some((target, &all)))
            .map(drop)
            .map_err(Fault::error)
    }
}

pub(crate) fn gather(source: &Value, selection: &Selection, indices: &[Arg<'_>]) -> Result<Value> {
    let stored = source.stored()?;
    let Some(order) = order_of_runs(&stored.layout, selection, indices) else {
        return gather_in_order(&stored, selection, indices);
    };
    let arranged = |layout: &Layout| layout.arranged(order.iter().copied().map(Some));
    let arrange_list = |list: &Value| {
        let missing = std::iter::repeat_n(1, order.len() - list.shape.rank());
        view(
            list,
            &arranged(&Layout::row_major(
                &missing.chain(list.shape.iter().copied()).collect::<Dims>(),
            )),
        )
    };
    let lists: Vec<_> =
        indices.iter().filter_map(|list| list.array()).map(arrange_list).collect::<Result<_>>()?;
    let nested = Selection { at_zero: arranged(&selection.at_zero), axis: selection.axis };
    let gathered =
        gather_in_order(&stored, &nested, &lists.iter().map(Arg::Array).collect::<Vec<_>>())?;
    let layout = Layout::dense(&selection.at_zero.shape, order.iter().copied());
    Ok(Stored { layout, ..gathered.stored()? }.into())
}

/// A nesting of the selection's axes in which it is long runs of `layout`, if row-major order has none.
/// The result then follows its source's order in memory, as the channels of a transposed image do.
fn order_of_runs(layout: &Layout, selection: &Selection, indices: &[Arg<'_>]) -> Option<Dims> {
    const LONG_RUN: usize = 256;
    if selection.at_zero.size() < LONG_RUN || layout.is_row_major() {
        return None;
    }
    let Layout { shape, strides, .. } = layout.compose(&selection.at_zero)?;
    let is_chosen = |axis: usize| {
        let mut lists = indices.iter().filter_map(|list| list.array());
        lists.any(|list| {
            list.shape.iter().nth_back(shape.len() - 1 - axis).is_some_and(|&len| len > 1)
        })
    };
    let mut order: Dims = (0..shape.len()).collect();
    order.sort_by_key(|&axis| (shape[axis] > 1 && !is_chosen(axis), -strides[axis]));
    let (inner, last) = (*order.last()?, shape.iter().rposition(|&len| len > 1)?);
    (inner != last && strides[inner] == 1 && shape[inner] >= LONG_RUN && !is_chosen(inner))
        .then_some(order)
}

fn gather_in_order(stored: &Stored, selection: &Selection, indices: &[Arg<'_>]) -> Result<Value> {
    let context = stored.context();
    let places = Places::chosen(selection, indices, &stored.layout, context)?;
    let header =
        Header { shape: selection.at_zero.shape[..].into(), dtype: stored.dtype(), context };
    if grouping::defers_gather(&header, places.run) {
        let (source, Places { layout: starts, shifts, run }) =
            (Value(Held::Whole(stored.storage.clone())), places);
        return defer(header, Deferred::Gather { source, starts, shifts, run });
    }
    let all = Layout::row_major(&[stored.buffer().size()]);
    let outputs = run(
        context,
        Kernel::Gather { layout: &places.layout, run: places.run },
        &[&places.shifts()?],
        &[(stored.buffer(), &all)],
        None,
    );
    result(outputs, &selection.at_zero.shape, stored.dtype(), context)
}

pub(crate) fn compress(values: &Value, mask: &Value) -> Result<Value> {
    let (context, mask) = (values.context.shared_with(mask.context)?, mask.row_major()?);
    let outputs =
        run(context, Kernel::Compress, &[&job_of(values, values.dtype)?], &[mask.array()], None);
    vector(outputs, values.dtype, context)
}

pub(crate) fn nonzero(mask: &Value) -> Result<Value> {
    vector(
        run(mask.context, Kernel::NonZero, &[], &[mask.row_major()?.array()], None),
        DType::I64,
        mask.context,
    )
}

/// The result of a kernel that finds out its length.
fn vector(outputs: Result<Outputs, Fault>, dtype: DType, context: Context) -> Result<Value> {
    let len = outputs
        .as_ref()
        .map_or_else(|fault| fault.bytes() / dtype.itemsize(), |all| all[0].buffer.size());
    result(outputs, &[len], dtype, context)
}
