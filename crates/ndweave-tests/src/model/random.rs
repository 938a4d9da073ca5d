//! Seeded shapes, values and layouts that favour the awkward cases.

use fastrand::Rng;
use ndweave::{DType, Index, NdArray, s};

use super::{C, Naive, Value, is_exact};

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Up to five axes, with lengths around the edges of vectors and tiles, and at most `most` elements.
pub fn shape(rng: &mut Rng, most: usize) -> Vec<usize> {
    const EDGES: [usize; 13] = [4, 8, 16, 16, 32, 48, 64, 128, 256, 512, 1024, 2048, 4096];
    let len = |rng: &mut Rng| match rng.u8(..40) {
        0 => 0,
        1..16 => rng.usize(1..6),
        16..20 => rng.usize(1..most),
        _ => pick(rng, &EDGES) + rng.usize(..3) - 1,
    };
    let rank = pick(rng, &[0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5]);
    loop {
        let shape: Vec<usize> = (0..rank).map(|_| len(rng)).collect();
        if shape.iter().fold(1usize, |size, &len| size.saturating_mul(len.max(1))) <= most {
            return shape;
        }
    }
}

/// A shape that broadcasts to `shape`, and is often the same.
pub fn narrower(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    if rng.bool() {
        return shape.to_vec();
    }
    let skip = rng.usize(..=shape.len()).min(rng.usize(..=shape.len()));
    shape[skip..].iter().map(|&len| if rng.u8(..3) == 0 { 1 } else { len }).collect()
}

/// Some axes, in any order.
pub fn axes(rng: &mut Rng, rank: usize) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..rank).filter(|_| rng.u8(..5) < 3).collect();
    rng.shuffle(&mut axes);
    axes
}

/// Ordinary values, with one in every `rarity` an extreme, a zero, an infinity or NaN.
pub fn values(rng: &mut Rng, shape: &[usize], dtype: DType, rarity: u32) -> Naive {
    let top = 1i128 << (8 * dtype.itemsize().min(8) - 1);
    let float = |rng: &mut Rng| match rng.u32(..rarity) {
        0 => pick(
            rng,
            &[0.0, -0.0, 1.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e-40, 3e38, -7e4],
        ),
        _ => 8.0 * rng.f64() - 4.0,
    };
    Naive::from_fn(shape, dtype, |_| match dtype {
        DType::Bool => Value::Int(rng.bool().into()),
        _ if is_exact(dtype) && rng.u32(..rarity) == 0 => {
            Value::Int(pick(rng, &[top, top - 1, -1, 0, top / 3]))
        }
        _ if is_exact(dtype) => Value::Int(rng.i128(-9..40)),
        _ => Value::Float(C::new(float(rng), float(rng))),
    })
}

/// An array of `naive`'s elements, in memory that may be permuted, stepped, reversed and padded.
pub fn layout(rng: &mut Rng, naive: &Naive) -> NdArray {
    let rank = naive.shape.len();
    if rng.u8(..3) == 0 {
        return naive.array();
    }
    let mut order: Vec<usize> = (0..rank).collect();
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let steps: Vec<isize> = (0..rank).map(|_| pick(rng, &[1, 1, 1, 1, 1, -1, 2, -2])).collect();
    let pads: Vec<usize> = (0..rank).map(|_| pick(rng, &[0, 0, 0, 1])).collect();
    let span = |k: usize| naive.shape[k] * steps[k].unsigned_abs();
    let parent_shape: Vec<usize> = order.iter().map(|&k| pads[k] + span(k)).collect();
    let parent = Naive::from_fn(&parent_shape, naive.dtype, |place| {
        let mut index = vec![0; rank];
        for (&k, &place) in order.iter().zip(place) {
            let Some(along) = place.checked_sub(pads[k]) else { return Value::Int(99) };
            let along = if steps[k] < 0 { span(k) - 1 - along } else { along };
            if !along.is_multiple_of(steps[k].unsigned_abs()) {
                return Value::Int(99);
            }
            index[k] = along / steps[k].unsigned_abs();
        }
        naive.at(&index)
    });
    let inverse: Vec<usize> =
        (0..rank).map(|k| order.iter().position(|&axis| axis == k).unwrap()).collect();
    let unpadded: Index = pads.iter().map(|&pad| s![pad..]).collect();
    let stepped: Index = steps.iter().map(|&step| s![..;step]).collect();
    parent.array().permute(inverse).unwrap().slice(unpadded).unwrap().slice(stepped).unwrap()
}

/// A slice of every axis of `shape`, and the positions that it takes along each.
pub fn region(rng: &mut Rng, shape: &[usize]) -> (Index, Vec<Vec<usize>>) {
    let part = |&len: &usize| {
        let (a, b, step) = (rng.usize(..len.max(1)), rng.usize(..len.max(1)), rng.usize(1..4));
        let (low, high) = (a.min(b), a.max(b));
        match rng.u8(..6) {
            _ if len == 0 => (s![..], vec![]),
            0 => (s![low..high;step], (low..high).step_by(step).collect()),
            1 => (s![high..=low;-(step as isize)], (low..=high).rev().step_by(step).collect()),
            2 => (s![a..=a], vec![a]),
            3 => (s![..;-1], (0..len).rev().collect()),
            _ => (s![..], (0..len).collect()),
        }
    };
    let (parts, positions): (Vec<Index>, Vec<Vec<usize>>) = shape.iter().map(part).unzip();
    (parts.into_iter().collect(), positions)
}

/// The elements of `naive` at every combination of `positions`.
pub fn take(naive: &Naive, positions: &[Vec<usize>]) -> Naive {
    let shape: Vec<usize> = positions.iter().map(Vec::len).collect();
    Naive::from_fn(&shape, naive.dtype, |index| naive.at(&source(index, positions)))
}

/// Where `index` of a region is in the whole.
pub fn source(index: &[usize], positions: &[Vec<usize>]) -> Vec<usize> {
    index.iter().zip(positions).map(|(&i, positions)| positions[i]).collect()
}
