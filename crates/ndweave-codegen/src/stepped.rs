//! Loading elements that are not side by side, such as one colour of an image or a reversed row.
//!
//! With a step of `n`, a vector's elements lie within `|n|` vectors' worth of memory, called *parts*.
//! Each part is loaded whole and permuted, and the lanes that it supplies are selected from it.

use crate::op::Width;

/// Whether a stream can be loaded with this step, in elements.
pub fn is_loadable(step: isize) -> bool {
    matches!(step, -1 | 1..=4)
}

/// One of the loads that a vector takes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub step: isize,
    pub number: usize,
}

impl Part {
    /// Where it starts, counting from the first of the vector's `lanes` elements. The last part ends with
    /// the last element in memory, so nothing beyond that is read.
    pub fn start(self, lanes: usize) -> isize {
        let (last, lanes) = ((lanes as isize - 1) * self.step, lanes as isize);
        (last.min(0) + self.number as isize * lanes).min(last.max(0) + 1 - lanes)
    }

    /// For each lane, its place in this part if this part supplies it.
    fn places(self, lanes: usize) -> impl Iterator<Item = Option<usize>> {
        let place = move |lane: usize| lane as isize * self.step - self.start(lanes);
        (0..lanes).map(move |lane| usize::try_from(place(lane)).ok().filter(|&place| place < lanes))
    }

    /// The bytes of the mask of the lanes that it supplies.
    pub fn mask(self, width: Width, vector_bytes: usize) -> impl Iterator<Item = u8> {
        let places = self.places(vector_bytes / width.bytes());
        places.flat_map(move |place| {
            std::iter::repeat_n(if place.is_some() { u8::MAX } else { 0 }, width.bytes())
        })
    }

    /// The bytes of the indices that permute it, where an index counts and moves `unit` bytes.
    pub fn indices(
        self,
        width: Width,
        vector_bytes: usize,
        unit: usize,
    ) -> impl Iterator<Item = u8> {
        let (places, units) = (self.places(vector_bytes / width.bytes()), width.bytes() / unit);
        let indices =
            places.flat_map(move |place| (0..units).map(move |k| place.unwrap_or(0) * units + k));
        indices.flat_map(move |index| index.to_le_bytes().into_iter().take(unit))
    }
}
