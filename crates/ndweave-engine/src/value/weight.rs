//! How large a pending formula is.

use ndweave_core::Layout;

use super::storage::Storage;

/// Upper bounds on a formula's size. They may count a shared part once for each use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Weight {
    pub operations: u32,
    pub inputs: u16,
    /// The most operations on a path from an input.
    pub depth: u8,
    /// Whether it views a pending value, which it may then compute at many offsets.
    pub has_views: bool,
    /// The size of the buffers that it keeps alive.
    pub bytes: usize,
}

/// An input of a formula, known well enough to tell it from the others. It keeps nothing alive.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Leaf {
    storage: usize,
    /// A hash of the layout, which broadcasting leaves as it is.
    layout: usize,
    bytes: usize,
}

impl Leaf {
    /// The elements at `layout` in `storage`, which keep so many `bytes` alive.
    pub fn new(storage: &Storage, layout: &Layout, bytes: usize) -> Leaf {
        let axes = layout.shape.iter().zip(&layout.strides).rev().enumerate();
        let moving = axes.filter(|&(_, (&len, &stride))| len > 1 && stride != 0);
        let mix = |hash: usize, word: usize| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9);
        let words = moving.flat_map(|(axis, (_, &stride))| [axis, stride as usize]);
        let layout = words.fold(mix(0, layout.offset), mix);
        Leaf { storage: std::ptr::from_ref(storage).addr(), layout, bytes }
    }
}

impl Weight {
    /// That of one operation on `sources`. A number weighs nothing.
    #[inline(always)]
    pub fn of<const N: usize>(sources: [Weight; N]) -> Weight {
        let mut total = Weight { operations: 1, ..Weight::default() };
        for Weight { operations, inputs, depth, has_views, bytes } in sources {
            total.operations += operations;
            total.inputs += inputs;
            total.depth = total.depth.max(depth.saturating_add(1));
            total.has_views |= has_views;
            total.bytes = total.bytes.saturating_add(bytes);
        }
        total
    }

    /// This weight, for a formula that has just these inputs.
    pub fn with(self, leaves: &[Leaf]) -> Weight {
        let bytes = leaves.iter().map(|leaf| leaf.bytes).sum();
        Weight { inputs: leaves.len() as u16, bytes, ..self }
    }
}
