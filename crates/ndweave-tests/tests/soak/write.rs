//! The steps that change an array. No other array may change, and nor may that one if they fail.

use std::sync::Arc;

use ndweave::DType::{Bool, F64, I32, U8};
use ndweave::{Element, NdArray, Result};
use ndweave_tests::model::{Naive, Value, indices, random};

use crate::compute::{changed, scattered};
use crate::counts::Event;
use crate::pair::{Pair, every_position, patiently, spread, whole};
use crate::program::Program;

/// Applies `op` to the array and, if that succeeds, `naive` to the model.
fn write(
    p: &mut Program,
    mut target: Pair,
    op: impl FnOnce(&mut NdArray) -> Result<()>,
    naive: impl FnOnce(&mut Naive),
) -> Result<()> {
    let outcome = op(&mut target.array);
    if outcome.is_ok() {
        p.counts.note(Event::Write);
        naive(Arc::make_mut(&mut target.model));
    } else {
        p.counts.note(Event::FailedWrite);
        patiently(|| target.check());
    }
    // An error other than the lack of memory must not be hidden by one from `keep`.
    outcome.and(p.keep(target))
}

fn shape_of(positions: &[Vec<usize>]) -> Vec<usize> {
    positions.iter().map(Vec::len).collect()
}

/// Replaces the element at each combination of `positions` by `combine` of it and one of `values`.
fn scatter(
    model: &mut Naive,
    positions: &[Vec<usize>],
    values: &Naive,
    combine: impl Fn(Value, Value) -> Value,
) {
    for index in indices(&shape_of(positions)) {
        let place =
            (0..index.len()).fold(0, |place, k| place * model.shape[k] + positions[k][index[k]]);
        model.values[place] = combine(model.values[place], values.at(&index)).cast(model.dtype);
    }
}

fn sum(x: Value, y: Value) -> Value {
    Value::Int(whole(x) + whole(y))
}

/// A value to write all over `target`. It often reads `target`, in the same order or in another.
fn value_for(p: &mut Program, target: &Pair) -> Result<Pair> {
    match p.rng.u8(..4) {
        0 => changed(p, target.clone()),
        1 => target.clone().flip(p.axis(target)),
        _ => p.partner(target.shape()),
    }
}

pub fn set(p: &mut Program) -> Result<()> {
    let target = p.operand();
    set_in(p, target)
}

pub fn set_in(p: &mut Program, target: Pair) -> Result<()> {
    let (region, positions, Pair { array, model }) = if p.rng.bool() {
        let (region, positions) = random::region(&mut p.rng, target.shape());
        let value = p.partner(&shape_of(&positions))?;
        (region, positions, value)
    } else {
        ((..).into(), every_position(target.shape()), value_for(p, &target)?)
    };
    write(p, target, |a| a.set(region, array), |a| scatter(a, &positions, &model, |_, new| new))
}

pub fn update(p: &mut Program) -> Result<()> {
    let target = p.operand();
    let (region, positions) = random::region(&mut p.rng, target.shape());
    let (before, axis) = (random::take(&target.model, &positions), p.axis(&target));
    // Reversed, the new values come from other elements than the ones that they replace.
    let (mut mirrored, flips) = (positions.clone(), p.rng.bool());
    if flips {
        mirrored[axis].reverse();
    }
    let change = |part: NdArray| if flips { part.flip(axis)? } else { part }.try_add(1);
    let naive = |a: &mut Naive| scatter(a, &mirrored, &before, |_, old| sum(old, Value::Int(1)));
    write(p, target, |a| a.update(region, change), naive)
}

pub fn add_assign(p: &mut Program) -> Result<()> {
    let target = p.operand();
    let Pair { array, model } = value_for(p, &target)?.cast(target.model.dtype);
    let naive = |a: &mut Naive| {
        for (x, &y) in a.values.iter_mut().zip(&*spread(&model, &a.shape)) {
            *x = sum(*x, y).cast(a.dtype);
        }
    };
    write(p, target, |a| a.try_add_assign(array), naive)
}

pub fn set_where(p: &mut Program) -> Result<()> {
    let target = p.operand();
    let (mask, value) = (p.partner(target.shape())?.cast(Bool), value_for(p, &target)?);
    let naive = |a: &mut Naive| {
        let (mask, values) = (spread(&mask.model, &a.shape), spread(&value.model, &a.shape));
        for i in (0..mask.len()).filter(|&i| mask[i].is_true()) {
            a.values[i] = values[i].cast(a.dtype);
        }
    };
    write(p, target, |a| a.set_where(mask.array, value.array), naive)
}

pub fn put(p: &mut Program) -> Result<()> {
    let target = p.operand();
    let (axis, positions) = scattered(p, &target);
    let Pair { array, model } = p.partner(&shape_of(&positions))?.cast(target.model.dtype);
    if p.rng.bool() {
        let naive = |a: &mut Naive| scatter(a, &positions, &model, |_, new| new);
        write(p, target, |a| a.put(&positions[axis], array, axis), naive)
    } else {
        let naive = |a: &mut Naive| scatter(a, &positions, &model, sum);
        write(p, target, |a| a.put_add(&positions[axis], array, axis), naive)
    }
}

pub fn as_mut_slice(p: &mut Program) -> Result<()> {
    fn rotate<T: Element>(p: &mut Program, target: Pair) -> Result<()> {
        let target = p.sound(target.cast(T::DTYPE))?;
        let by = p.rng.usize(..target.array.size());
        let op = |a: &mut NdArray| a.as_mut_slice::<T>().map(|values| values.rotate_left(by));
        write(p, target, op, |a| a.values.rotate_left(by))
    }
    let target = p.operand();
    match target.model.dtype {
        U8 => rotate::<u8>(p, target),
        I32 => rotate::<i32>(p, target),
        F64 => rotate::<f64>(p, target),
        _ => rotate::<f32>(p, target),
    }
}
