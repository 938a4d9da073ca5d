//! The names of axes, and sets of them.

use std::ops::{BitAnd, BitOr, Index};

use crate::array::NdArray;

/// A name for an axis, below 128. That is enough for every axis of two arrays.
pub(crate) type Label = u8;

/// A set of labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Labels(u128);

impl Labels {
    pub fn contains(self, label: Label) -> bool {
        self.0 >> label & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn without(self, other: Labels) -> Labels {
        Labels(self.0 & !other.0)
    }

    /// The labels in ascending order.
    pub fn iter(mut self) -> impl Iterator<Item = Label> {
        std::iter::from_fn(move || {
            let least = (!self.is_empty()).then(|| self.0.trailing_zeros() as Label)?;
            self.0 &= self.0 - 1;
            Some(least)
        })
    }

    /// The labels that are in two or more of `sets`.
    pub fn shared(sets: impl Iterator<Item = Labels>) -> Labels {
        let add = |(seen, shared): (Labels, Labels), set| (seen | set, shared | (seen & set));
        sets.fold(Default::default(), add).1
    }
}

impl FromIterator<Label> for Labels {
    fn from_iter<I: IntoIterator<Item = Label>>(labels: I) -> Labels {
        Labels(labels.into_iter().fold(0, |set, label| set | 1 << label))
    }
}

impl BitOr for Labels {
    type Output = Labels;

    fn bitor(self, other: Labels) -> Labels {
        Labels(self.0 | other.0)
    }
}

impl BitAnd for Labels {
    type Output = Labels;

    fn bitand(self, other: Labels) -> Labels {
        Labels(self.0 & other.0)
    }
}

/// The length of each label's axes.
pub(super) struct Lengths(pub [usize; 128]);

impl Lengths {
    /// Takes each length from the last axis with that label that is not of length 1.
    pub fn of(arrays: &[NdArray], inputs: &[Vec<Label>]) -> Lengths {
        let mut lengths = [1; 128];
        for (array, labels) in arrays.iter().zip(inputs) {
            for (&len, &label) in array.shape().iter().zip(labels).filter(|&(&len, _)| len != 1) {
                lengths[usize::from(label)] = len;
            }
        }
        Lengths(lengths)
    }

    /// The product of the lengths. It is a float, since a poor pairing may overflow any integer.
    pub fn volume(&self, labels: Labels) -> f64 {
        labels.iter().map(|label| self[label] as f64).product()
    }
}

impl Index<Label> for Lengths {
    type Output = usize;

    fn index(&self, label: Label) -> &usize {
        &self.0[usize::from(label)]
    }
}
