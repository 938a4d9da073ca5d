//! How large a pending formula is.

use ndweave_core::Layout;

use super::storage::Header;

/// Upper bounds on a formula's size. They may count a shared part once for each use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Weight {
    pub operations: u16,
    pub inputs: u16,
    /// The most operations on a path from an input.
    pub depth: u8,
    /// Whether it views a pending value, which it may then compute at many offsets.
    pub has_views: bool,
    /// The most deferred kernels on a path from an input.
    pub kernels: u8,
    /// Whether one of its deferred kernels assembles pieces.
    pub has_pieces: bool,
    /// The size of the buffers that it keeps alive.
    pub bytes: usize,
}

/// An input of a formula, known well enough to tell it from the others. It keeps nothing alive.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Leaf {
    source: usize,
    /// A hash of the layout, which broadcasting leaves as it is.
    layout: usize,
    bytes: usize,
}

impl Leaf {
    /// The elements at `layout` in the buffer or the deferred kernel that has this very `header`. They keep
    /// so many `bytes` alive.
    pub fn new(header: &Header, layout: &Layout, bytes: usize) -> Leaf {
        let axes = layout.shape.iter().zip(&layout.strides).rev().enumerate();
        let moving = axes.filter(|&(_, (&len, &stride))| len > 1 && stride != 0);
        let mix = |hash: usize, word: usize| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9);
        let words = moving.flat_map(|(axis, (_, &stride))| [axis, stride as usize]);
        let layout = words.fold(mix(0, layout.offset), mix);
        Leaf { source: std::ptr::from_ref(header).addr(), layout, bytes }
    }
}

impl Weight {
    /// That of stored elements, which keep so many `bytes` alive.
    #[inline(always)]
    pub fn of_input(bytes: usize) -> Weight {
        Weight { inputs: 1, bytes, ..Weight::default() }
    }

    /// That of one operation on `sources`. A number weighs nothing.
    #[inline(always)]
    pub fn of<const N: usize>(sources: [Weight; N]) -> Weight {
        let mut total = Weight { operations: 1, ..Weight::default() };
        sources.into_iter().for_each(|source| total.add(source));
        total
    }

    /// That of a deferred kernel on `sources`. To a formula it is one more input.
    pub fn of_kernel(sources: impl Iterator<Item = Weight>, assembles: bool) -> Weight {
        let mut all = Weight::default();
        sources.for_each(|source| all.add(source));
        let (kernels, has_pieces) = (all.kernels + 1, all.has_pieces || assembles);
        Weight { operations: 0, inputs: 1, has_views: false, kernels, has_pieces, ..all }
    }

    #[inline(always)]
    fn add(&mut self, source: Weight) {
        self.operations = self.operations.saturating_add(source.operations);
        self.inputs += source.inputs;
        self.depth = self.depth.max(source.depth.saturating_add(1));
        self.has_views |= source.has_views;
        self.kernels = self.kernels.max(source.kernels);
        self.has_pieces |= source.has_pieces;
        self.bytes = self.bytes.saturating_add(source.bytes);
    }

    /// This weight, for a formula that has just these inputs.
    pub fn with(self, leaves: &[Leaf]) -> Weight {
        let bytes = leaves.iter().map(|leaf| leaf.bytes).sum();
        Weight { inputs: leaves.len() as u16, bytes, ..self }
    }
}
