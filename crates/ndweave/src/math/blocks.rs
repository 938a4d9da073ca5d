//! Making a large result of a narrow dtype block by block, so that the wider values that it is
//! computed in never exist all at once.

use std::ops::Range;

use ndweave_core::{Dims, dims};
use smallvec::SmallVec;

use crate::array::{NdArray, Spec, empty};
use crate::error::Result;
use crate::s;
use crate::vocabulary::{Index, Shape};

/// A part of a result: a range of each axis that is cut.
pub(crate) struct Block(SmallVec<[Option<Range<usize>>; 4]>);

impl Block {
    /// The block's part of `axis`, unless that is all of it.
    pub fn range(&self, axis: usize) -> Option<Range<usize>> {
        self.0[axis].clone()
    }

    /// The part of `array`, which has the result's rank, that the block is made from. An axis stays
    /// whole if it broadcasts, or if `is_whole` says so.
    pub fn of(&self, array: &NdArray, is_whole: impl Fn(usize) -> bool) -> NdArray {
        (0..array.ndim()).fold(array.clone(), |part, axis| match self.range(axis) {
            Some(range) if array.shape()[axis] > 1 && !is_whole(axis) => {
                part.range(axis, range.start, range.len())
            }
            _ => part,
        })
    }
}

/// The bytes of wide values that a result of `shape` and `spec` may take at a time.
pub(crate) fn budget(shape: &[usize], Spec { dtype, context }: Spec) -> usize {
    let least = context.traits().saturation;
    least.max(shape.iter().product::<usize>() / 4).saturating_mul(dtype.itemsize())
}

/// The array of `shape` and `spec` whose blocks `compute` gives, in any dtype. `bytes` says what a
/// block of some lengths takes to compute, and they are halved until that is within the [`budget`].
pub(crate) fn in_blocks(
    shape: &Shape,
    spec: Spec,
    bytes: &dyn Fn(&[usize]) -> usize,
    compute: &dyn Fn(&Block) -> Result<NdArray>,
) -> Result<NdArray> {
    let lengths = block_lengths(shape, budget(shape, spec), bytes);
    if lengths[..] == shape[..] {
        return Ok(compute(&Block(shape.iter().map(|_| None).collect()))?.cast(spec.dtype));
    }
    let mut result = empty(shape, spec)?;
    let counts: Dims = shape.iter().zip(&lengths).map(|(all, &len)| all.div_ceil(len)).collect();
    for number in 0..counts.iter().product() {
        let range = |axis: usize| {
            let place = number / counts[axis + 1..].iter().product::<usize>() % counts[axis];
            let start = place * lengths[axis];
            (counts[axis] > 1).then(|| start..shape[axis].min(start + lengths[axis]))
        };
        let block = Block((0..shape.rank()).map(range).collect());
        let region: Index =
            block.0.iter().map(|range| range.clone().map_or(s![..], Index::from)).collect();
        result.set(region, compute(&block)?)?;
    }
    Ok(result)
}

/// Outer axes are cut first, which keeps rows long, but only while that saves a fifth or more.
fn block_lengths(shape: &[usize], budget: usize, bytes: &dyn Fn(&[usize]) -> usize) -> Dims {
    let mut lengths = dims(shape);
    while bytes(&lengths) > budget {
        let halved = |axis: usize| {
            let mut halved = lengths.clone();
            halved[axis] = halved[axis].div_ceil(2);
            halved
        };
        let saves = |halved: &Dims| bytes(halved) <= bytes(&lengths) / 5 * 4;
        let Some(smaller) = (0..shape.len()).map(halved).find(saves) else { break };
        lengths = smaller;
    }
    lengths
}
