//! The steps that make and read arrays.

use ndweave::DType::{F64, I32, U8};
use ndweave::{self as nd, Element, NdArray, Result};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{Naive, Value};

use crate::pair::{DTYPES, MAX_SIZE, Pair, every_position, spread, whole};
use crate::program::Program;
use crate::write;

type Unary = (fn(NdArray) -> Result<NdArray>, fn(i128) -> i128);
type Binary = (fn([NdArray; 2]) -> Result<NdArray>, fn([i128; 2]) -> i128);
type Reduction = (fn(&NdArray, &[usize]) -> Result<NdArray>, fn(Vec<i128>) -> i128);

const UNARY: [Unary; 5] = [
    (|a| Ok(-a), |x| -x),
    (|a| Ok(a.abs()), i128::abs),
    (|a| Ok(a.square()), |x| x * x),
    (|a| a.try_add(7), |x| x + 7),
    (|a| a.floor_divide(3), |x| x.div_euclid(3)),
];

const BINARY: [Binary; 7] = [
    (|[a, b]| a.try_add(b), |[x, y]| x + y),
    (|[a, b]| b.try_add(a), |[x, y]| y + x),
    (|[a, b]| a.try_sub(b), |[x, y]| x - y),
    (|[a, b]| b.try_sub(a), |[x, y]| y - x),
    (|[a, b]| a.try_mul(b), |[x, y]| x * y),
    (|[a, b]| a.maximum(b), |[x, y]| x.max(y)),
    (|[a, b]| a.less(b), |[x, y]| (x < y).into()),
];

const REDUCTIONS: [Reduction; 3] = [
    (|a, axes| a.sum(axes), |lane| lane.into_iter().sum()),
    (|a, axes| a.max(axes), |lane| lane.into_iter().max().unwrap()),
    (|a, axes| a.all(axes), |lane| (!lane.contains(&0)).into()),
];

pub fn create(p: &mut Program) -> Result<()> {
    let shape = p.shape();
    let pair = p.fresh(&shape)?;
    p.keep(pair)
}

/// `a` after one element-wise operation.
pub fn changed(p: &mut Program, a: Pair) -> Result<Pair> {
    let shape = a.shape().to_vec();
    let result = match p.rng.u8(..10) {
        0 => a.cast(pick(&mut p.rng, &DTYPES)),
        1..4 => {
            let (op, naive) = pick(&mut p.rng, &UNARY);
            a.map(op, naive)?
        }
        4 => Pair::zip(
            [p.partner(&shape)?, a, p.partner(&shape)?],
            &shape,
            |[condition, a, b]| nd::select(condition, a, b),
            |[condition, x, y]| if condition != 0 { x } else { y },
        )?,
        _ => {
            let (op, naive) = pick(&mut p.rng, &BINARY);
            Pair::zip([a, p.partner(&shape)?], &shape, op, naive)?
        }
    };
    result.tamed()
}

pub fn element_wise(p: &mut Program) -> Result<()> {
    let a = p.operand();
    let result = changed(p, a)?;
    p.keep(result)
}

/// Often more operations and inputs than one expression may have.
pub fn long_chain(p: &mut Program) -> Result<()> {
    let mut a = p.operand();
    for _ in 0..p.rng.usize(2..80).min(MAX_SIZE / a.array.size()) {
        a = changed(p, a)?;
        if p.rng.u8(..16) == 0 {
            p.keep(a.clone())?;
        }
    }
    p.keep(a)
}

pub fn slice(p: &mut Program) -> Result<()> {
    let part = p.operand().slice(&mut p.rng)?;
    p.keep(part)
}

pub fn transpose(p: &mut Program) -> Result<()> {
    let turned = p.operand().t();
    p.keep(turned)
}

pub fn broadcast(p: &mut Program) -> Result<()> {
    let a = p.operand();
    let copies = p.rng.usize(1..20).min((5000 / a.array.size()).max(2));
    let shape = [&[copies], a.shape()].concat();
    let values = spread(&a.model, &shape).into_owned();
    p.keep(Pair::of(a.array.broadcast_to(&shape)?, &shape, values))
}

pub fn reshape(p: &mut Program) -> Result<()> {
    let Pair { array, model } = p.operand();
    let (size, last) = (array.size(), array.dim(-1)?);
    let (array, shape) = match p.rng.u8(..3) {
        0 => (array.copy(), model.shape.clone()),
        1 => (array.ravel(), vec![size]),
        _ => (array.reshape((last, -1))?, vec![last, size / last]),
    };
    p.keep(Pair::new(array, Naive { shape, ..Naive::clone(&model) }))
}

fn lanes(a: &Pair, axes: &[usize]) -> (Vec<usize>, impl Iterator<Item = Vec<i128>>) {
    let (shape, lanes) = a.model.lanes(axes);
    (shape, lanes.into_iter().map(|lane| lane.into_iter().map(whole).collect()))
}

pub fn reduce(p: &mut Program) -> Result<()> {
    let (a, (op, naive)) = (p.operand(), pick(&mut p.rng, &REDUCTIONS));
    let axes = random::axes(&mut p.rng, a.array.ndim());
    let array = op(&a.array, &axes)?;
    let (shape, lanes) = lanes(&a, &axes);
    p.keep(Pair::of(array, &shape, lanes.map(naive).map(Value::Int)))
}

/// Compares each row with its greatest. With a large array, that is a group.
pub fn broadcast_back(p: &mut Program) -> Result<()> {
    let a = p.operand();
    let (shape, last) = (a.shape().to_vec(), a.array.ndim() - 1);
    let axes = [last];
    let (outer, rows) = lanes(&a, &axes);
    let greatest = rows.map(|row| Value::Int(row.into_iter().max().unwrap()));
    let tops = Pair::of(a.array.max(nd::keep(last))?, &[&outer[..], &[1]].concat(), greatest);
    let either = |[x, top]: [NdArray; 2]| x.less(&top)?.try_mul(top);
    let result = Pair::zip([a, tops], &shape, either, |[x, top]| i128::from(x < top) * top)?;
    p.keep(result)
}

pub fn roll(p: &mut Program) -> Result<()> {
    let a = p.operand();
    let (axis, mut positions) = (p.axis(&a), every_position(a.shape()));
    let shift = p.rng.usize(..a.shape()[axis]);
    positions[axis].rotate_right(shift);
    p.keep(Pair::new(a.array.roll(shift, axis)?, random::take(&a.model, &positions)))
}

/// Applies an operation that turns each lane along some axis into another of the same length.
fn by_lane(
    p: &mut Program,
    op: fn(&NdArray, usize) -> Result<NdArray>,
    naive: fn(&mut Vec<i128>),
) -> Result<()> {
    let a = p.operand();
    let axis = p.axis(&a);
    let array = op(&a.array, axis)?;
    let mut lanes: Vec<_> = lanes(&a, &[axis]).1.collect();
    lanes.iter_mut().for_each(naive);
    let (len, inner) = (a.shape()[axis], a.shape()[axis + 1..].iter().product::<usize>());
    let value = |i: usize| Value::Int(lanes[i / inner / len * inner + i % inner][i / inner % len]);
    p.keep(Pair::of(array, a.shape(), (0..a.array.size()).map(value)))
}

pub fn scan(p: &mut Program) -> Result<()> {
    by_lane(
        p,
        |a, axis| a.cumsum(axis),
        |lane| (1..lane.len()).for_each(|i| lane[i] += lane[i - 1]),
    )
}

pub fn sort(p: &mut Program) -> Result<()> {
    let argsort = |lane: &mut Vec<i128>| {
        let mut order: Vec<i128> = (0..lane.len() as i128).collect();
        order.sort_by_key(|&i| lane[i as usize]);
        *lane = order;
    };
    match p.rng.bool() {
        true => by_lane(p, |a, axis| a.sort(axis), |lane| lane.sort()),
        false => by_lane(p, |a, axis| a.argsort(axis), argsort),
    }
}

/// An axis of `a`, and the positions along every axis: random ones along that, with repeats.
pub fn scattered(p: &mut Program, a: &Pair) -> (usize, Vec<Vec<usize>>) {
    let (axis, mut positions) = (p.axis(a), every_position(a.shape()));
    let len = a.shape()[axis];
    positions[axis] = (0..p.rng.usize(1..len + 2)).map(|_| p.rng.usize(..len)).collect();
    (axis, positions)
}

pub fn take(p: &mut Program) -> Result<()> {
    let a = p.operand();
    let (axis, positions) = scattered(p, &a);
    p.keep(Pair::new(a.array.take(&positions[axis], axis)?, random::take(&a.model, &positions)))
}

pub fn matmul(p: &mut Program) -> Result<()> {
    // Any more terms might not add up exactly.
    const MAX_TERMS: usize = 1024;
    let mut a = p.operand();
    if a.array.dim(-1)? > MAX_TERMS {
        let shape = [p.rng.usize(1..60), p.rng.usize(1..60)];
        a = p.fresh(&shape)?;
    }
    let terms = a.array.dim(-1)?;
    let columns = p.rng.usize(1..=(MAX_SIZE / a.array.size()).min(40));
    let b = p.partner(&[terms, columns])?;
    let array = a.array.matmul(b.array.broadcast_to([terms, columns])?)?;

    let right = spread(&b.model, &[terms, columns]);
    let dot = |row: &[Value], j: usize| {
        Value::Int((0..terms).map(|k| whole(row[k]) * whole(right[k * columns + j])).sum())
    };
    let rows = a.model.values.chunks(terms);
    let shape = [&a.shape()[..a.array.ndim() - 1], &[columns]].concat();
    p.keep(Pair::of(array, &shape, rows.flat_map(|row| (0..columns).map(move |j| dot(row, j)))))
}

/// Evaluates `pairs` in one call. Even if that fails, each must still have its values.
fn eval_all(p: &mut Program, pairs: Vec<Pair>) -> Result<()> {
    let outcome = nd::eval(pairs.iter().map(|pair| &pair.array));
    assert!(!pairs.iter().any(Pair::is_lost), "evaluating lost an array's values: {outcome:?}");
    pairs.into_iter().try_for_each(|pair| p.keep(pair)).and(outcome)
}

pub fn eval(p: &mut Program) -> Result<()> {
    let pairs = (0..p.rng.usize(1..4)).map(|_| p.operand()).collect();
    eval_all(p, pairs)
}

/// Evaluates values that have work in common, and so may be stored in one pass.
pub fn eval_siblings(p: &mut Program) -> Result<()> {
    let parent = p.operand();
    let sibling = |_| changed(p, parent.clone()).and_then(|pair| p.sound(pair));
    let siblings = (0..3).map(sibling).collect::<Result<_>>()?;
    drop(parent);
    eval_all(p, siblings)
}

/// Borrows an array's elements, which must stay as they are while a clone is written to.
pub fn pin(p: &mut Program) -> Result<()> {
    fn pin_as<T: Element + Into<f64>>(p: &mut Program, a: Pair) -> Result<()> {
        let a = p.sound(a.cast(T::DTYPE))?;
        let borrowed = a.array.as_slice::<T>()?;
        let outcome = write::set_in(p, a.clone());
        a.assert_holds(borrowed);
        p.keep(a).and(outcome)
    }
    let a = p.operand();
    match a.model.dtype {
        U8 => pin_as::<u8>(p, a),
        I32 => pin_as::<i32>(p, a),
        F64 => pin_as::<f64>(p, a),
        _ => pin_as::<f32>(p, a),
    }
}
