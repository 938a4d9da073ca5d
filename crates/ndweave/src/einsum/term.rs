//! Arrays with labelled axes, and the product of two.

use std::cmp::Reverse;

use ndweave_core::{DType, Layout};

use super::labels::{Label, Labels};
use crate::array::NdArray;
use crate::error::Result;
use crate::vocabulary::Shape;

/// Matrices with fewer rows than this are slower to multiply one by one than to copy into one.
const FEWEST_ROWS: usize = 16;

/// An array with a different label on each axis. Every axis is longer than 1.
pub(super) struct Term {
    array: NdArray,
    labels: Vec<Label>,
}

impl Term {
    /// Drops the axes of length 1 from an `array` that is not empty, and takes its diagonals.
    pub fn new(array: &NdArray, labels: &[Label]) -> Result<Term> {
        let long = labels.iter().zip(array.shape()).filter(|&(_, &len)| len > 1);
        let mut labels: Vec<_> = long.map(|(&label, _)| label).collect();
        let mut array =
            if labels.len() < array.ndim() { array.squeeze(..)? } else { array.clone() };
        while let Some([first, second]) = repeat(&labels) {
            array = array.moveaxis(second, -1)?.moveaxis(first, -1)?.diagonal(0)?;
            labels.remove(second);
            labels[first..].rotate_left(1);
        }
        Ok(Term { array, labels })
    }

    pub fn labels(&self) -> Labels {
        self.labels.iter().copied().collect()
    }

    pub fn cast(self, dtype: DType) -> Term {
        Term { array: self.array.cast(dtype), ..self }
    }

    /// The array with an axis for each of `labels`, of length 1 where this has no such label.
    pub fn aligned(&self, labels: &[Label]) -> NdArray {
        self.array.arrange(labels.iter().map(|&label| self.axis(label)))
    }

    /// Sums over every label but those `kept`.
    pub fn sum_to(mut self, kept: Labels) -> Result<Term> {
        let summed = |&axis: &usize| !kept.contains(self.labels[axis]);
        let axes: Vec<_> = (0..self.labels.len()).filter(summed).collect();
        if !axes.is_empty() {
            self.array = self.array.sum_as(axes, self.array.dtype())?;
            self.labels.retain(|&label| kept.contains(label));
        }
        Ok(self)
    }

    /// The product, summed over every label but those `kept`. Both terms have those labels.
    ///
    /// If there is a choice, `innermost` becomes the label that varies fastest in memory.
    pub fn times(self, other: Term, kept: Labels, innermost: Option<Label>) -> Result<Term> {
        let (ours, theirs) = (self.labels(), other.labels());
        // With nothing to sum, or no element used twice, a matrix product has nothing to gain.
        if (ours | theirs) == kept || ours == theirs {
            let labels: Vec<_> = if self.array.size() >= other.array.size() {
                self.labels.iter().copied().chain(theirs.without(ours).iter()).collect()
            } else {
                other.labels.iter().copied().chain(ours.without(theirs).iter()).collect()
            };
            let array = self.aligned(&labels).try_mul(other.aligned(&labels))?;
            return Term { array, labels }.sum_to(kept);
        }
        if innermost.is_some_and(|label| ours.without(theirs).contains(label)) {
            other.matmul(&self, kept)
        } else {
            self.matmul(&other, kept)
        }
    }

    /// The product as a batch of matrix products, with the rows from this term.
    fn matmul(&self, other: &Term, kept: Labels) -> Result<Term> {
        let (ours, theirs) = (self.labels(), other.labels());
        let layouts = [self.array.value.layout()?, other.array.value.layout()?];
        // If the two disagree on the order of the summed axes, the smaller is the one to copy.
        let (larger, layout) = if self.array.size() >= other.array.size() {
            (self, &layouts[0])
        } else {
            (other, &layouts[1])
        };
        let summed = larger.nesting((ours & theirs).without(kept), layout);
        let mut batch = larger.nesting(ours & theirs & kept, layout);
        let rows = self.side(ours.without(theirs), &layouts[0], &mut batch);
        let columns = other.side(theirs.without(ours), &layouts[1], &mut batch);

        let labels = [&batch[..], &rows, &columns].concat();
        let len = |&label: &Label| self.len(label).max(other.len(label));
        let shape = labels.iter().map(len).collect::<Shape>().checked()?;
        let left = self.matrices(&batch, [&rows, &summed])?;
        let right = other.matrices(&batch, [&summed, &columns])?;
        Ok(Term { array: left.matmul(right)?.reshape_to(&shape)?, labels })
    }

    /// Those of `labels` that merge into one side of the matrices. Any that could merge only by
    /// copying join `batch`, unless that leaves too short a side.
    fn side(&self, labels: Labels, layout: &Layout, batch: &mut Vec<Label>) -> Vec<Label> {
        let mut labels = self.nesting(labels, layout);
        let stride = |label| self.stride(label, layout);
        let has_gap = |k: &usize| {
            let (outer, inner) = (labels[k - 1], labels[*k]);
            stride(outer) != stride(inner) * self.len(inner) as isize
        };
        if let Some(gap) = (1..labels.len()).rfind(has_gap)
            && self.volume(&labels[gap..]) >= FEWEST_ROWS
        {
            batch.extend(labels.drain(..gap));
        }
        labels
    }

    /// The array with an axis for each of `batch`, then one for each group of labels in `sides`.
    fn matrices(&self, batch: &[Label], sides: [&[Label]; 2]) -> Result<NdArray> {
        let batch_lengths = batch.iter().map(|&label| self.len(label));
        let shape = batch_lengths.chain(sides.map(|side| self.volume(side))).collect();
        let own = batch.iter().chain(sides[0]).chain(sides[1]).filter_map(|&l| self.axis(l));
        self.array.arrange(own.map(Some)).reshape_to(&shape)
    }

    /// Some of this term's labels, from the outermost in memory to the innermost.
    fn nesting(&self, labels: Labels, layout: &Layout) -> Vec<Label> {
        let mut labels: Vec<_> = labels.iter().collect();
        labels.sort_by_key(|&label| Reverse(self.stride(label, layout).abs()));
        labels
    }

    fn axis(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn len(&self, label: Label) -> usize {
        self.axis(label).map_or(1, |axis| self.array.shape()[axis])
    }

    fn stride(&self, label: Label, layout: &Layout) -> isize {
        self.axis(label).map_or(0, |axis| layout.strides[axis])
    }

    fn volume(&self, labels: &[Label]) -> usize {
        labels.iter().map(|&label| self.len(label)).product()
    }
}

/// Two positions, ascending, with the same label.
fn repeat(labels: &[Label]) -> Option<[usize; 2]> {
    let earlier = |k: usize| labels[..k].iter().position(|&label| label == labels[k]);
    (0..labels.len()).find_map(|second| Some([earlier(second)?, second]))
}
